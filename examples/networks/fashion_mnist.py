"""What the training scripts share: their options and their data."""

import argparse
import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


@dataclass
class Images:
    pixels: NDArray[np.float32]
    """N×28×28, from 0 to 1."""
    labels: NDArray[np.int32]


def load(folder: Path, part: str, limit: int | None = None) -> Images:
    """Reads the part "train" or "t10k" of Fashion-MNIST, or of MNIST, whose files have the same names."""
    pixels = np.frombuffer(gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes()), np.uint8, offset=16)
    labels = np.frombuffer(gzip.decompress((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes()), np.uint8, offset=8)
    return Images((pixels.reshape(-1, 28, 28)[:limit] / 255).astype(np.float32), labels[:limit].astype(np.int32))


def parse_options(description: str | None, output: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--limit", type=int, help="train on this many images")
    parser.add_argument("--output", type=Path, default=Path(output))
    return parser.parse_args()


def report(outputs: NDArray[np.float32], test: Images, model: Path) -> None:
    """Prints the framework's own accuracy, and saves its outputs to compare with `catena run --output`."""
    np.save(model.with_suffix(".outputs.npy"), outputs)
    print(f"{model}: {np.mean(outputs.argmax(axis=1) == test.labels):.2%} of the test images")
