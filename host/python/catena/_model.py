"""Trained networks, and lists of layers."""

import os
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._kernels import Checks, floats, options
from ._machine import MachineLike, PathLike, native
from ._result import Result, checked


def _data(values: ArrayLike | None) -> NDArray[Any] | None:
    if values is None:
        return None
    array = np.asarray(values)
    return np.ascontiguousarray(array) if array.dtype == np.uint8 else floats(array)


def _per_channel(values: ArrayLike) -> list[float]:
    return [float(value) for value in np.ravel(values)]


class Model:
    """What `load` gives. It keeps its plans and packed weights while it runs on the same machine."""

    def __init__(self, native_model: _core.Model, name: str) -> None:
        self._native = native_model
        self._name = name

    @property
    def input_shape(self) -> tuple[int, ...]:
        """With the model's own batch axis. For a list of layers, that of the first."""
        return tuple(self._native.input_shapes()[0])

    def run(
        self,
        x: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        *,
        scale: float | None = None,
        mean: ArrayLike = (),
        std: ArrayLike = (),
        layout: Literal["nchw", "nhwc"] | None = None,
        bgr: bool = False,
        batch: int | None = None,
        machine: MachineLike = "imax2",
        check: Checks = (),
        tolerance: float = 1e-4,
        threads: int | None = None,
        timing_only: bool = False,
    ) -> Result:
        """Runs the images `x` on the array, as `catena run` does; without them, one batch of random input.

        It feeds (x × scale − mean) / std. The scale is 1/255 for uint8, unless the model rescales for itself, and
        otherwise 1. `labels` give the result an `accuracy`. The last five options are those of `conv2d`.
        """
        feeding = _core.Feeding(scale, _per_channel(mean), _per_channel(std), layout or "", bgr)
        settings = options(check, tolerance, threads, timing_only)
        return checked(*self._native.run(native(machine), _data(x), _data(labels), feeding, batch or 0, settings))

    def __repr__(self) -> str:
        return f"<Model {self._name}, input {self.input_shape}>"


def load(
    path: PathLike,
    *,
    arch: PathLike | None = None,
    input_shape: Sequence[int] = (),
    axes: Literal["keras", "keras-reversed", "chainer", "pytorch", "paddle"] | None = None,
    flatten: Literal["chw", "hwc"] | None = None,
    theano: bool | None = None,
) -> Model:
    """Reads a model in any format that `catena run` takes, or a list of layers.

    `input_shape` settles the sizes that a model leaves open. The other options are those of the command.
    """
    return Model(_core.Model(path, arch, input_shape, axes or "", flatten or "", theano, True), os.fspath(path))
