"""One workload on many machines."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from typing import Any

from . import _core
from ._kernels import MappingName, Size, options, pair
from ._machine import MachineLike, PathLike, native
from ._model import Model
from ._result import Record, inline, records

Progress = Callable[[int, int], object]


class Kernel:
    """A convolution or a product for `sweep`, known by its shapes. The options are those of `conv2d` and `matmul`."""

    def __init__(self, kernel: _core.Kernel, mapping: MappingName) -> None:
        self._workload = _core.kernel_workload(kernel, mapping)

    @classmethod
    def conv2d(
        cls,
        x: Sequence[int],
        weights: Sequence[int],
        bias: Sequence[int] | None = None,
        *,
        stride: Size = 1,
        pad: Size = 0,
        dilation: Size = 1,
        groups: int = 1,
        relu: bool = False,
        mapping: MappingName = "auto",
    ) -> "Kernel":
        """For example `Kernel.conv2d((1, 18, 242, 242), (16, 18, 3, 3))`."""
        return cls(_core.Kernel.conv(x, weights, bias, pair(stride), pair(pad), pair(dilation), groups, relu), mapping)

    @classmethod
    def matmul(
        cls, a: Sequence[int], b: Sequence[int], *, binary: bool = False, mapping: MappingName = "auto"
    ) -> "Kernel":
        """For example `Kernel.matmul((480, 480), (480, 480))`."""
        return cls(_core.Kernel.matmul(a, b, binary), mapping)


class Table(list[Record]):
    """A sweep's rows, with the columns of its CSV file. `pandas.DataFrame` takes it, and `print` shows a summary."""

    def __init__(self, finished: _core.Sweep) -> None:
        super().__init__(records(finished.rows(layers=False)))
        self._native = finished

    def layers(self) -> list[Record]:
        """A row for each layer on each machine."""
        return list(records(self._native.rows(layers=True)))

    def html(self) -> str:
        """The page with the Pareto fronts."""
        return self._native.page()

    def __str__(self) -> str:
        return self._native.text()

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def _repr_html_(self) -> str:
        return inline(self.html())


def _time_point(workload: str, machine: str) -> str:
    """What a worker runs. It needs no file, since the workload's shapes and the machine come with the call."""
    return _core.time_point(workload, machine)


def _run_elsewhere(work: _core.Sweep, workload: str, executor: Executor, progress: Progress) -> None:
    pending = work.pending()
    futures = {executor.submit(_time_point, workload, work.machine(point)): point for point in pending}
    try:
        for done, future in enumerate(as_completed(futures), work.size() - len(pending) + 1):
            try:
                costs = future.result()
            except _core.Error as error:
                work.record_error(futures[future], str(error), passing=False)
            except Exception as error:
                work.record_error(futures[future], f"the worker failed: {error!r}", passing=True)
            else:
                work.record(futures[future], costs)
            progress(done, work.size())
    finally:
        for future in futures:
            future.cancel()


def sweep(
    workload: Model | Kernel | PathLike,
    vary: Mapping[str, Iterable[object]],
    *,
    machine: MachineLike = "imax2",
    batch: int = 1,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: Progress = lambda done, machines: None,
    csv: PathLike | None = None,
    json: PathLike | None = None,
    layers: PathLike | None = None,
    report: PathLike | None = None,
) -> Table:
    """Times `workload` on every combination of `vary`, such as {"chips": [1, 2, 4], "lmm_kib": [32, 64]}.

    It runs on all local cores, or on any `executor`, such as a Dask client's `get_executor()`. A machine that fails has
    its reason under `error`, and no figures. `progress` gets the machines done and their number. The files are those of
    `catena sweep`; with any of them, a sweep that was stopped resumes.
    """
    if isinstance(workload, Kernel):
        if batch != 1:
            raise _core.Error("batch is for a model; a kernel has it in its shape")
        wire = workload._workload
    elif isinstance(workload, Model):
        wire = workload._native.workload(batch)
    else:
        wire = _core.Model(workload, None, (), "", "", None, False).workload(batch)
    axes = [(key, [values] if isinstance(values, str) else list(map(str, values))) for key, values in vary.items()]
    work = _core.Sweep(wire, native(machine), axes, csv, json, layers, report)

    def report_progress(done: int, machines: int) -> None:
        progress(done, machines)

    if executor is None:
        work.run(options((), 0, threads, timing_only=True), report_progress)
    else:
        _run_elsewhere(work, wire, executor, progress)
    work.finish()
    return Table(work)
