"""Prints the table of `bench/models`. Catena, as a fresh process, and a warm onnxruntime take turns on one core."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
from onnx_models import Model

ROUNDS = 7
random = np.random.default_rng(1)


def conv(m: Model, x: str, channels: int, filters: int, size: int, stride: int = 1) -> str:
    weights = random.normal(0, (channels * size * size) ** -0.5, (filters, channels, size, size))
    return m("Conv", x, weights, random.normal(0, 0.1, filters), pads=[size // 2] * 4, strides=[stride] * 2)


def linear(m: Model, x: str, inputs: int, outputs: int) -> str:
    return m("Gemm", m("Flatten", x), random.normal(0, inputs**-0.5, (inputs, outputs)), random.normal(0, 0.1, outputs))


def mnist_network() -> Model:
    m, x = Model("n", 1, 28, 28), "x"
    for channels in (1, 16):
        x = m("MaxPool", m("Relu", conv(m, x, channels, 16, 3)), kernel_shape=[2, 2], strides=[2, 2])
    linear(m, m("Relu", linear(m, x, 784, 256)), 256, 10)
    return m


def resnet18() -> Model:
    m, channels = Model("n", 3, 224, 224), 64
    x = m("MaxPool", m("Relu", conv(m, "x", 3, 64, 7, 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for filters in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = filters // channels
        branch = conv(m, m("Relu", conv(m, x, channels, filters, 3, stride)), filters, filters, 3)
        x = m("Relu", m("Add", branch, x if stride == 1 else conv(m, x, channels, filters, 1, stride)))
        channels = filters
    linear(m, m("GlobalAveragePool", x), 512, 1000)
    return m


def compare(catena: str, model: str, images: int, batches: list[int], folder: Path) -> str:
    """onnxruntime gets the best of `batches`, and Catena its default."""
    cores = os.sched_getaffinity(0)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    given = session.get_inputs()[0]
    x = random.random((images, *given.shape[1:]), "f4")
    np.save(folder / "x.npy", x)
    if isinstance(given.shape[0], int):
        batches = given.shape[:1]

    def peer(batch: int) -> float:
        start = time.perf_counter()
        for first in range(0, images, batch):
            session.run(None, {given.name: x[first : first + batch]})
        return time.perf_counter() - start

    def simulation(threads: int) -> float:
        os.sched_setaffinity(0, sorted(cores)[:threads])
        command = [catena, "run", model, f"--input={folder}/x.npy", f"--threads={threads}", "--check=none", "--json=-"]
        return float(json.loads(subprocess.check_output(command))["simulation_seconds"])

    batch = min(batches, key=lambda size: min(peer(size), peer(size)))
    times = [(simulation(2), simulation(1), peer(batch)) for _ in range(ROUNDS)]
    os.sched_setaffinity(0, cores)
    two, one, theirs = (statistics.median(column) for column in zip(*times, strict=True))
    return f"{images:6}  {one * 1e3:7.0f} ms  {theirs * 1e3:8.0f} ms  {theirs / one:5.0%}  {one / two:10.2f}×"


def main(catena: str, files: list[str]) -> None:
    print(f"{'network':16}  images  simulation  onnxruntime  ratio  two threads")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = [
            (mnist_network().save(f"{folder}/mnist.onnx"), 10_000, [1, 16, 256]),
            (resnet18().save(f"{folder}/resnet18.onnx"), 8, [1, 8]),
            *((file, 8, [1, 8]) for file in files),
        ]
        for model, images, batches in cases:
            print(f"{Path(model).stem:16}  {compare(catena, model, images, batches, folder)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
