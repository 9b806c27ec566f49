"""Machines."""

import functools
import os
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._result import Record

PathLike = str | os.PathLike[str]


def _settings(keys: Mapping[str, object], table: str = "") -> Iterator[str]:
    for key, value in keys.items():
        if isinstance(value, Mapping):
            yield from _settings(value, f"{table}{key}.")
        else:
            yield f"{table}{key}={value}"


def _record(table: dict[str, Any]) -> Record:
    return Record({key: _record(value) if isinstance(value, dict) else value for key, value in table.items()})


class Machine:
    """A preset or a TOML file, with some keys changed: `Machine("imax2", chips=4, link={"lanes": 3})`.

    Its keys are attributes, and it never changes. It remembers the plans made for it, so keep one for many calls.
    """

    __slots__ = ("_keys", "_native")

    def __init__(self, base: PathLike = "imax2", /, **keys: object) -> None:
        self._adopt(_core.Machine.load(base, list(_settings(keys))))

    def _adopt(self, native: _core.Machine) -> None:
        self._native = native
        self._keys = _record(tomllib.loads(native.toml()))

    def replace(self, /, **keys: object) -> "Machine":
        """A machine like this one, but for `keys`."""
        other = object.__new__(Machine)
        other._adopt(_core.Machine.parse(self.to_toml(), list(_settings(keys))))
        return other

    def to_toml(self) -> str:
        """Every key, as a machine file."""
        return self._native.toml()

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        return getattr(self._keys, key)

    def __getstate__(self) -> str:
        return self.to_toml()

    def __setstate__(self, toml: str) -> None:
        self._adopt(_core.Machine.parse(toml, []))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Machine) and self.to_toml() == other.to_toml()

    def __hash__(self) -> int:
        return hash(self.to_toml())

    def __repr__(self) -> str:
        return f"<Machine {self._native.describe()}>"


MachineLike = Machine | PathLike

_preset = functools.cache(Machine)
_PRESETS = frozenset(_core.presets())


def native(machine: MachineLike) -> _core.Machine:
    """A preset's plans are kept between calls. A file is read anew, since it may have changed."""
    if not isinstance(machine, Machine):
        machine = _preset(machine) if isinstance(machine, str) and machine in _PRESETS else Machine(machine)
    return machine._native
