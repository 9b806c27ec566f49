"""A simulator and kernel library for linear-array CGRAs of the IMAX kind.

>>> result = catena.conv2d(x, w, stride=2, machine=catena.Machine("imax2", chips=4))
>>> result.output, result.cycles.total
"""

from ._core import Error, Program, Value, __version__, presets
from ._kernels import conv2d, matmul
from ._machine import Machine
from ._model import Model, load
from ._program import Device, ProgramBuilder
from ._result import CheckError, Record, Result
from ._sweep import Kernel, Table, sweep

__all__ = [
    "CheckError",
    "Device",
    "Error",
    "Kernel",
    "Machine",
    "Model",
    "Program",
    "ProgramBuilder",
    "Record",
    "Result",
    "Table",
    "Value",
    "__version__",
    "conv2d",
    "load",
    "matmul",
    "presets",
    "sweep",
]
