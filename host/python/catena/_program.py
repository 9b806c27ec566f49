"""Stage programs of your own, and a device to launch them on."""

import operator
import struct
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Error, Program, Value
from ._kernels import NOTHING
from ._machine import MachineLike, native
from ._result import Result, checked

Input = Value | int | float | None
Cell = tuple[int, int] | None


def _word(number: float) -> int:
    """An integer in two's complement, or a float32 in both halves."""
    if isinstance(number, float | np.floating):
        return int.from_bytes(struct.pack("<ff", number, number), "little")
    whole = operator.index(number)
    if not -(2**63) <= whole < 2**64:
        raise Error(f"{whole} does not fit in 64 bits")
    return whole % 2**64


def _input(given: Input) -> Value | int | None:
    return given if given is None or isinstance(given, Value) else _word(given)


class ProgramBuilder:
    """Builds a Program from `exe` and `mop` calls in source order. A call that breaks a rule raises Error.

    Operations have their names in IMAX C, with or without the prefix: "FMA" or "OP_FMA". A number stands for a literal:
    an int is 64 bits, and a float is a float32 in both halves. Without a `cell` (row, column), the next free one is
    taken. `mapdist` is how many rows the program moves along the ring when its input moves.
    """

    def __init__(
        self, name: str = "program", *, units: int = 64, chips: int = 1, outer_loop: bool = True, mapdist: int = 0
    ) -> None:
        self._native = _core.Builder(name, units, chips, outer_loop, mapdist)

    def _at_caller(self) -> _core.Builder:
        """Lets messages name the line of Python that made the statement."""
        frame = sys._getframe(2)
        self._native.set_source(f"{frame.f_code.co_filename}:{frame.f_lineno}")
        return self._native

    def argument(self, name: str, *, per_chip: bool = False) -> Value:
        """A value that each launch sets, once or for each chip."""
        return self._native.argument(name, per_chip)

    def exe(
        self,
        op: str,
        a: Input = None,
        b: Input = None,
        c: Input = None,
        *,
        expand: tuple[str, str, str] = ("H3210", "H3210", "H3210"),
        logic: str = "NOP",
        d: Input = None,
        shift: str = "NOP",
        e: Input = None,
        feedback: Literal["launch", "line"] | None = None,
        first_only: bool = False,
        cell: Cell = None,
    ) -> Value:
        """shift(logic(op(a, b, c), d), e). An input that is left out is 0.

        With `feedback`, the last result replaces `a` after the first iteration of the launch or of each line. With
        `first_only`, `b` is 0 after the first iteration of each line.
        """
        inputs = [_input(given) for given in (a, b, c, d, e)]
        return self._at_caller().exe(op, inputs, expand, logic, shift, feedback, first_only, cell)

    def cex(self, c3: Input, c2: Input, c1: Input, c0: Input, pattern: int) -> Value:
        """A condition for a store: the bit of `pattern` that the four inputs select."""
        return self._at_caller().cex([_input(given) for given in (c3, c2, c1, c0)], pattern)

    def mop(
        self,
        op: str,
        base: Input,
        offset: Input = None,
        *,
        data: Input = None,
        top: Value | None = None,
        length: Input = None,
        force: Input = None,
        other_top: Value | None = None,
        other_length: Input = None,
        mask: str = "D0",
        increment: bool = False,
        condition: Value | None = None,
        cell: Cell = None,
        port: int = 1,
    ) -> Value:
        """Loads from `base` + mask(`offset`), or stores `data` there.

        The driver keeps `length` words from the address `top` in local memory. `other_top` and `other_length` are what
        the next launch loads, or what the last one stored.
        """
        if not all(given is None or isinstance(given, Value) for given in (top, other_top)):
            raise Error("a top must be an argument: the driver never transfers a range whose top is a literal")
        bounds = [_input(given) for given in (top, length, force, other_top, other_length)]
        return self._at_caller().mop(
            op, _input(data), _input(base), _input(offset), mask, increment, condition, bounds, cell, port
        )

    def build(self) -> Program:
        """Verifies the program, and ends the builder's use."""
        return self._native.build()


class Device:
    """One lane of a machine, with its driver."""

    def __init__(self, machine: MachineLike = "imax2") -> None:
        self._native = _core.Device(native(machine))
        self._mapped: list[NDArray[np.uint8]] = []

    def map(self, array: NDArray[Any]) -> int:
        """Gives `array` an address. The device reads and writes it in place, or only reads it if it is read-only."""
        if not array.flags.c_contiguous or array.dtype.hasobject:
            raise Error("a device can map only a C-contiguous array of numbers")
        raw = array.reshape(-1).view(np.uint8)
        self._mapped.append(raw)
        return self._native.map_output(raw) if raw.flags.writeable else self._native.map_input(raw)

    def launch(
        self, program: Program, arguments: Mapping[Value, float | Sequence[float]], *, outer: int = 1, inner: int = 1
    ) -> None:
        """Runs `outer` lines of `inner` iterations. An argument that is per chip takes a list; one left out is 0."""
        words = [
            (argument, [_word(number) for number in (given if isinstance(given, Sequence) else [given])])
            for argument, given in arguments.items()
        ]
        self._native.launch(program, words, outer, inner)

    def drain(self) -> None:
        """Writes the last launch's results back to their arrays."""
        self._native.drain()

    def finish(self) -> Result:
        """The cycles, traffic and hazards so far. Raises CheckError if a mistake has corrupted a result."""
        return checked(self._native.finish(), NOTHING)
