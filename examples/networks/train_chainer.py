"""Trains the network of fashion.toml with Chainer, which needs NumPy 1.23 or older."""

import chainer
import chainer.functions as functions
import chainer.links as links
import numpy as np
from fashion_mnist import load, parse_options, report

BATCH = 100


class Network(chainer.Chain):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        with self.init_scope():
            self.conv1 = links.Convolution2D(1, 16, ksize=3, pad=1)
            self.conv2 = links.Convolution2D(16, 16, ksize=3, pad=1)
            self.l3 = links.Linear(16 * 7 * 7, 256)
            self.l4 = links.Linear(256, 10)

    def forward(self, x: chainer.Variable) -> chainer.Variable:
        for conv in self.conv1, self.conv2:
            x = functions.max_pooling_2d(functions.relu(conv(x)), 2)
        return self.l4(functions.relu(self.l3(x)))


def main() -> None:
    options = parse_options(__doc__, "fashion.npz")
    train, test = load(options.data, "train", options.limit), load(options.data, "t10k")
    np.random.seed(0)
    network = Network()
    optimizer = chainer.optimizers.Adam().setup(network)
    for _ in range(options.epochs):
        for batch in np.array_split(np.random.permutation(len(train.labels)), len(train.labels) // BATCH):
            network.cleargrads()
            functions.softmax_cross_entropy(network(train.pixels[batch, None]), train.labels[batch]).backward()
            optimizer.update()
    chainer.serializers.save_npz(str(options.output), network)
    with chainer.no_backprop_mode():
        outputs = [network(batch).array for batch in np.split(test.pixels[:, None], BATCH)]
    report(np.concatenate(outputs), test, options.output)


if __name__ == "__main__":
    main()
