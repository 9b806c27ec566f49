"""The second part of `bench/speed`: each feature through the command, `catena cc` and Python, beside a yardstick."""

import argparse
import json
import os
import pickle
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catena
import h5py
import network_models
import numpy as np
import onnxruntime
from onnx_models import Model

ROUNDS = 5
CORES = sorted(os.sched_getaffinity(0))
ALONE = ["--check=none", "--threads=1"]
Timer = Callable[[], float]


@dataclass
class Race:
    name: str
    interface: str
    ours: Timer
    yardstick: str
    theirs: Timer

    def run(self) -> tuple[float, str]:
        """They take turns, so that a busy moment slows both."""
        times = [(self.ours(), self.theirs()) for _ in range(ROUNDS)]
        ours, theirs = (statistics.median(column) for column in zip(*times, strict=True))
        cells = [self.name, self.interface, f"{ours * 1e3:,.2f} ms", self.yardstick, f"{theirs * 1e3:,.2f} ms"]
        return theirs / ours, f"| {' | '.join(cells)} | {theirs / ours:.0%} |"


def timer(work: Callable[[], object]) -> Timer:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return seconds


def warm(seconds: Timer) -> Timer:
    return lambda: min(seconds(), seconds())


def call(*words: object, cores: int = 1) -> str:
    command = ["taskset", "-c", ",".join(map(str, CORES[:cores])), *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout


def command(*words: object) -> Timer:
    """From the start of the process to its end."""
    return timer(lambda: call("catena", *words))


def simulation(*words: object, cores: int = 1) -> Timer:
    return lambda: float(json.loads(call("catena", *words, "--json=-", cores=cores))["simulation_seconds"])


def session(model: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def peer(model: str, x: Any) -> Timer:
    """A warm onnxruntime, at the batch size that suits it best."""
    ready = session(model)

    def batches(size: int) -> Timer:
        return timer(lambda: [ready.run(None, {"x": x[first : first + size]}) for first in range(0, len(x), size)])

    return min((batches(size) for size in {min(size, len(x)) for size in (1, 16, 256)}), key=lambda t: warm(t)())


def convolution(random: np.random.Generator, scale: int) -> Iterator[Race]:
    channels, filters, side = (int(size) * scale for size in random.integers(16, 32, 3))
    x, w = random.random((1, channels, side, side), "f4"), random.random((filters, channels, 3, 3), "f4")
    m = Model(*x.shape)
    m("Conv", "x", w, pads=[1] * 4)
    name, theirs = f"conv {channels}×{side}² → {filters}", warm(peer(m.save(), x))
    words = ["conv", f"--input={list(x.shape)}", f"--weights={list(w.shape)}", "--pad=1", *ALONE]
    yield Race(name, "command, cold", simulation(*words), "onnxruntime", theirs)
    yield Race(name, "Python call", warm(timer(lambda: catena.conv2d(x, w, pad=1, threads=1))), "onnxruntime", theirs)


def product(random: np.random.Generator, scale: int) -> Iterator[Race]:
    rows, depth, columns = (int(size) * scale for size in random.integers(100, 200, 3))
    a, b = random.random((rows, depth), "f4"), random.random((depth, columns), "f4")
    m = Model(*a.shape)
    m("MatMul", "x", b)
    ready = session(m.save())
    name, theirs = f"matmul {rows}×{depth}×{columns}", warm(timer(lambda: ready.run(None, {"x": a})))
    words = ["matmul", f"--a={rows}x{depth}", f"--b={depth}x{columns}", *ALONE]
    yield Race(name, "command, cold", simulation(*words), "onnxruntime", theirs)
    yield Race(name, "Python call", warm(timer(lambda: catena.matmul(a, b, threads=1))), "onnxruntime", theirs)


def python_overhead(shape: tuple[int, ...], filters: int) -> Iterator[Race]:
    x, w = np.ones(shape, "f4"), np.ones((filters, shape[1], 3, 3), "f4")
    inside: list[float] = []
    one = timer(lambda: inside.append(catena.conv2d(x, w, threads=1).simulation_seconds))
    calls = 41
    yield Race(
        f"conv {shape[1]}×{shape[2]}² → {filters}",
        "Python call",
        lambda: statistics.median(one() for _ in range(calls)),
        "the C++ inside it",
        lambda: statistics.median(inside[-calls:]),
    )


def network(name: str, model: Model, x: Any) -> Iterator[Race]:
    file = model.save()
    np.save("x.npy", x)
    name, theirs, loaded = f"{name}, {len(x):,} images", peer(file, x), catena.load(file)
    words = ["run", file, "--input=x.npy", "--check=none"]
    one = simulation(*words, "--threads=1")
    yield Race(name, "command, cold", one, "onnxruntime", theirs)
    yield Race(name, "Python call", timer(lambda: loaded.run(x, threads=1)), "onnxruntime", theirs)
    yield Race(name, "two threads", simulation(*words, "--threads=2", cores=2), "one thread", one)


def formats(random: np.random.Generator, scale: int) -> Iterator[Race]:
    """From the file to the result of one input."""
    width = int(random.integers(300, 600)) * scale
    w = random.random((width, 3 * width), "f4")
    m = Model(1, width)
    m("MatMul", "x", w)
    onnx_file = m.save()
    Path("arch.toml").write_text(f'input = [{width}]\nlayers = [{{ op = "linear", weights = "fc" }}]')
    arrays: dict[str, Any] = {"fc/W": w.T.copy()}
    np.savez("chainer.npz", **arrays)
    Path("paddle.pdparams").write_bytes(pickle.dumps({"fc.weight": w}))
    Path("folder").mkdir(exist_ok=True)
    np.save("folder/fc_kernel.npy", w)
    with h5py.File("keras.h5", "w") as file:
        file.attrs["layer_names"] = ["fc"]
        file["fc/kernel:0"] = w
        file["fc"].attrs["weight_names"] = ["kernel:0"]
    Path("list.csv").write_text(f"Layer,M,N,K\nfc,1,{3 * width},{width}")
    theirs = timer(lambda: session(onnx_file).run(None, {"x": w[None, :, 0]}))
    for name in (onnx_file, "list.csv", "chainer.npz", "paddle.pdparams", "keras.h5", "folder"):
        ours = command("run", name, *ALONE, *([] if name in (onnx_file, "list.csv") else ["--arch=arch.toml"]))
        yield Race(f"{name}, {w.nbytes / 1e6:.0f} MB", "whole command", ours, "onnxruntime, loading", theirs)


def program(name: str, pattern: int, launches: int, seed: int) -> Iterator[Race]:
    source = Path(__file__).with_name("patterns.c").read_text()
    checksums = set()

    def built(stem: str, text: str) -> Timer:
        Path(f"{stem}.c").write_text(text)
        call("catena", "cc", "-O2", "-DEMAX6", f"-DPATTERN={pattern}", f"{stem}.c", "-o", stem)

        def seconds() -> float:
            taken, checksum = call(f"./{stem}", launches, seed).split()
            checksums.add(checksum)
            if len(checksums) > 1:
                raise SystemExit(f"{name}: the array and functional mode disagree")
            return float(taken)

        return seconds

    functional = built("functional", re.sub("//EMAX5A.*", "", source))
    yield Race(f"{name}, {launches:,} launches", "catena cc", built("array", source), "functional mode", functional)


def recordings(name: str, words: list[str]) -> Iterator[Race]:
    for option in ("--trace=t.json", "--trace=t.vcd", "--trace=t.txt", "--report=t.html", "--why=0"):
        yield Race(f"{name} {option}", "whole command", command(*words, option), "without it", command(*words))


def sweeps(name: str, model: Model) -> Iterator[Race]:
    file, chips = model.save(), range(1, 5)
    theirs = timer(lambda: [call("catena", "run", file, "--timing-only", f"--set=chips={count}") for count in chips])
    name = f"sweep of {name} over 4 machines"
    yield Race(name, "whole command", command("sweep", file, "--vary=chips=1:4", "--threads=1"), "a run each", theirs)
    yield Race(
        name, "Python call", timer(lambda: catena.sweep(file, {"chips": chips}, threads=1)), "a run each", theirs
    )


def races(seed: int) -> Iterator[Race]:
    """Each is run before the next is made, so they may use the same files."""
    random = np.random.default_rng(seed)
    for scale in (1, 4):
        yield from convolution(random, scale)
        yield from product(random, scale)
        yield from formats(random, scale)
        for pattern, name in enumerate(["integer", "recurrent", "data-dependent"]):
            yield from program(name, pattern, int(random.integers(10, 20)) * scale**3, seed)
    yield from python_overhead((1, 18, 242, 242), 16)
    yield from python_overhead((1, 1, 8, 8), 1)
    yield from network("MNIST network", network_models.mnist(random), random.random((10_000, 1, 28, 28), "f4"))
    pictures = random.random((8, 3, 224, 224), "f4")
    resnet = network_models.resnet18(random)
    yield from network("ResNet-18", resnet, pictures)
    yield from network("MobileNet", network_models.mobilenet(random), pictures)
    yield from recordings("conv", ["conv", "--input=1x18x242x242", "--weights=16x18x3x3"])
    yield from recordings("ResNet-18", ["run", resnet.save()])
    yield from sweeps("ResNet-18", resnet)


def growth(random: np.random.Generator) -> Iterator[str]:
    mnist = network_models.mnist(random).save()
    for words, size in {
        "conv --input={}x18x242x242 --weights=16x18x3x3": 4,
        "conv --input=1x{}x56x56 --weights=64x{}x3x3 --pad=1": 256,
        "matmul --a={}x1000 --b=1000x1000": 500,
        "matmul --a=500x{} --b={}x1000": 1000,
        f"run {mnist} --input={{}}x1x28x28": 2000,
    }.items():
        figures = []
        for count in (size, 10 * size):
            given = [*words.replace("{}", str(count)).split(), *ALONE]
            call("time", "-f%M", "-opeak", "catena", *given)
            figures.append((min(command(*given)() for _ in range(ROUNDS)), int(Path("peak").read_text())))
        (seconds, peak), (more_seconds, more_peak) = figures
        yield f"| `{words.replace('{}', 'N')}` | {size:,} | {more_seconds / seconds:.1f}× | {more_peak / peak:.1f}× |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="")
    parser.add_argument("--seed", type=int, required=True)
    options = parser.parse_args()
    os.sched_setaffinity(0, CORES[:1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        rows = sorted(race.run() for race in races(options.seed) if options.filter in race.name)
        print("| feature | through | Catena | yardstick | its time | ratio |", "| --- " * 6 + "|", sep="\n")
        print(*(row for _, row in rows), sep="\n")
        if not options.filter:
            tiny = command("conv", "--input=8x8", "--weights=3x3")
            print(f"\nA tiny `catena conv` takes {statistics.median(tiny() for _ in range(21)) * 1e3:.0f} ms.\n")
            print("| at ten times N | N | time | peak memory |", "| --- " * 4 + "|", sep="\n")
            print(*growth(np.random.default_rng(options.seed)), sep="\n")


if __name__ == "__main__":
    main()
