"""Convolutions and matrix products."""

import os
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._machine import MachineLike, native
from ._result import Floats, Result, checked

Size = int | tuple[int, int]
MappingName = Literal["auto", "classic"]
Checks = str | Sequence[str]

NOTHING: Floats = np.empty(0, np.float32)


def floats(values: ArrayLike) -> Floats:
    """Dense float32, which is not copied if it is that already."""
    array = np.asarray(values).astype(np.float32, order="C", casting="same_kind", copy=False)
    return array if array.flags.aligned else array.copy()


def all_cores(threads: int | None) -> int:
    """By default, the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if threads is None else threads


def options(check: Checks, tolerance: float, threads: int | None, timing_only: bool) -> _core.Options:
    """The options that every kind of run takes."""
    return _core.Options([check] if isinstance(check, str) else check, tolerance, all_cores(threads), not timing_only)


def pair(size: Size) -> Sequence[int]:
    """Height and width."""
    return size if isinstance(size, Sequence) else (size, size)


def conv2d(
    x: ArrayLike,
    weights: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    stride: Size = 1,
    pad: Size = 0,
    dilation: Size = 1,
    groups: int = 1,
    relu: bool = False,
    machine: MachineLike = "imax2",
    mapping: MappingName = "auto",
    check: Checks = (),
    tolerance: float = 1e-4,
    threads: int | None = None,
    timing_only: bool = False,
) -> Result:
    """Cross-correlates NCHW `x` with OIHW `weights` on the array, as `catena conv` does.

    `check` names who cross-checks the output: "cpu", "cudnn" or both. A larger error than `tolerance` raises
    CheckError. With `timing_only` there are cycles but no output.
    """
    x, weights = floats(x), floats(weights)
    bias = None if bias is None else floats(bias)
    bias_shape = None if bias is None else bias.shape
    kernel = _core.Kernel.conv(
        x.shape, weights.shape, bias_shape, pair(stride), pair(pad), pair(dilation), groups, relu
    )
    output = NOTHING if timing_only else np.empty(kernel.output_shape, np.float32)
    settings = options(check, tolerance, threads, timing_only)
    report = kernel.run(native(machine), x, weights, NOTHING if bias is None else bias, output, settings, mapping)
    return checked(report, output)


def matmul(
    a: ArrayLike,
    b: ArrayLike,
    *,
    binary: bool = False,
    machine: MachineLike = "imax2",
    mapping: MappingName = "auto",
    check: Checks = (),
    tolerance: float = 1e-4,
    threads: int | None = None,
    timing_only: bool = False,
) -> Result:
    """Multiplies matrices or vectors on the array, as `catena matmul` does.

    `binary` multiplies their signs, with zero as +1. The other options are those of `conv2d`.
    """
    a, b = floats(a), floats(b)
    kernel = _core.Kernel.matmul(a.shape, b.shape, binary)
    output = NOTHING if timing_only else np.empty(kernel.output_shape, np.float32)
    settings = options(check, tolerance, threads, timing_only)
    return checked(kernel.run(native(machine), a, b, NOTHING, output, settings, mapping), output)
