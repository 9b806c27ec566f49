"""Measures what a call from Python costs beyond the simulation that C++ times inside it."""

import statistics
import time

import catena
import numpy as np


def measure(name: str, x_shape: tuple[int, ...], w_shape: tuple[int, ...], calls: int) -> None:
    random = np.random.default_rng()
    x, w = (random.standard_normal(shape, np.float32) for shape in (x_shape, w_shape))
    whole, inside = [], []
    for _ in range(calls):
        start = time.perf_counter()
        result = catena.conv2d(x, w, threads=1)
        whole.append(time.perf_counter() - start)
        inside.append(result.simulation_seconds)
    extra = statistics.median(a - b for a, b in zip(whole, inside, strict=True))
    call, simulation = statistics.median(whole), statistics.median(inside)
    print(
        f"| {name} | {call * 1e3:.3f} ms | {simulation * 1e3:.3f} ms | {extra * 1e6:.0f} µs, {extra / simulation:.1%} |"
    )


if __name__ == "__main__":
    print("| convolution | the call | the simulation | the rest |\n| --- | --- | --- | --- |")
    measure("1×18×242×242 * 16×18×3×3", (1, 18, 242, 242), (16, 18, 3, 3), 201)
    measure("1×1×8×8 * 1×1×3×3", (1, 1, 8, 8), (1, 1, 3, 3), 2001)
