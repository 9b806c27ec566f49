"""Trains the binary network of binary.toml with PaddlePaddle."""

from itertools import pairwise

import numpy as np
import paddle
from fashion_mnist import load, parse_options, report
from paddle import nn

BATCH = 200
WIDTHS = (784, 2048, 2048, 2048, 10)


def sign(x: paddle.Tensor) -> paddle.Tensor:
    """±1, with +1 at zero. The gradient passes straight through between -1 and 1."""
    clipped = x.clip(-1, 1)
    return 2 * (x >= 0).astype("float32") - 1 + (clipped - clipped.detach())


class Network(nn.Layer):  # type: ignore[misc]
    """The first layer is float. The others multiply the signs of their inputs and weights."""

    def __init__(self) -> None:
        super().__init__()
        self.fc1, self.fc2, self.fc3, self.fc4 = (nn.Linear(inputs, outputs) for inputs, outputs in pairwise(WIDTHS))
        self.bn1, self.bn2, self.bn3 = (nn.BatchNorm1D(width) for width in WIDTHS[1:-1])

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        x = self.fc1(x)
        for norm, layer in (self.bn1, self.fc2), (self.bn2, self.fc3), (self.bn3, self.fc4):
            x = nn.functional.linear(sign(norm(x)), sign(layer.weight), layer.bias)
        return x


def main() -> None:
    options = parse_options(__doc__, "binary.pdparams")
    train, test = load(options.data, "train", options.limit), load(options.data, "t10k")
    paddle.seed(0)
    random = np.random.default_rng(0)
    network = Network()
    optimizer = paddle.optimizer.Adam(1e-3, parameters=network.parameters())
    for _ in range(options.epochs):
        for batch in np.array_split(random.permutation(len(train.labels)), len(train.labels) // BATCH):
            # A sum of n signs spreads by √n.
            logits = network(paddle.to_tensor(train.pixels[batch].reshape(-1, 784))) / WIDTHS[-2] ** 0.5
            nn.functional.cross_entropy(logits, paddle.to_tensor(train.labels[batch], "int64")).backward()
            optimizer.step()
            optimizer.clear_grad()
    paddle.save(network.state_dict(), str(options.output))
    network.eval()
    with paddle.no_grad():
        report(network(paddle.to_tensor(test.pixels.reshape(-1, 784))).numpy(), test, options.output)


if __name__ == "__main__":
    main()
