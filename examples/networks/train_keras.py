"""Trains a small convolutional network with Keras 3, and saves it twice: whole, and as a folder of .npy files."""

import keras
import numpy as np
from fashion_mnist import load, parse_options, report
from keras import layers


def main() -> None:
    options = parse_options(__doc__, "cnn.keras")
    train, test = load(options.data, "train", options.limit), load(options.data, "t10k")
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Conv2D(32, 3, activation="relu", name="conv1"),
            layers.Conv2D(40, 3, activation="relu", name="conv2"),
            layers.MaxPooling2D(2),
            layers.Dropout(0.25),
            layers.Flatten(),
            layers.Dense(128, activation="relu", name="dense1"),
            layers.Dropout(0.5),
            layers.Dense(10, activation="softmax", name="dense2"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy")
    model.fit(train.pixels[..., None], train.labels, batch_size=128, epochs=options.epochs, verbose=2)
    model.save(options.output)
    folder = options.output.with_suffix("")
    folder.mkdir(exist_ok=True)
    for layer in model.layers:
        for weight in layer.weights:
            np.save(folder / f"{layer.name}_{weight.name}.npy", weight.numpy())
    report(model.predict(test.pixels[..., None], verbose=0), test, options.output)


if __name__ == "__main__":
    main()
