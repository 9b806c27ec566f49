"""Sweeps from Python, here and on executors."""

import multiprocessing
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from pathlib import Path

import pytest
from conftest import ROOT, figures

catena = pytest.importorskip("catena", reason="the package is built where the tests' Python has nanobind")
MODEL = ROOT / "examples" / "networks" / "fashion.npz"
ARCH = MODEL.with_suffix(".toml")
GRID = {"chips": [1, 4, 9], "lmm_kib": (32, 128)}


class Flaky(Executor):
    """Runs each call at once, but loses the second."""

    calls = 0

    def submit(self, function, *arguments):
        self.calls += 1
        future = Future()
        future.set_exception(OSError("gone")) if self.calls == 2 else future.set_result(function(*arguments))
        return future


def test_the_table_is_the_command_s():
    seen = []
    table = catena.sweep(
        catena.load(MODEL, arch=ARCH), {"chips": range(1, 4)}, batch=2, progress=lambda *count: seen.append(count)
    )
    points = figures("sweep", MODEL, "--arch", ARCH, "--vary", "chips=1:3", "--batch", "2")["points"]
    assert [(row.chips, row.cycles) for row in table] == [(p["machine"]["chips"], p["cycles"]["total"]) for p in points]
    assert sum(row.cycles for row in table.layers()) == sum(row.cycles for row in table)
    assert seen == [(1, 3), (2, 3), (3, 3)]
    assert "Pareto" in table._repr_html_()


@pytest.mark.parametrize(
    "workload",
    [
        lambda: catena.load(MODEL, arch=ARCH),
        lambda: catena.Kernel.conv2d((1, 4, 30, 30), (8, 4, 3, 3), stride=(2, 1), pad=1),
    ],
)
def test_worker_processes_give_the_same_table(workload):
    local = catena.sweep(workload(), GRID)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert catena.sweep(workload(), GRID, executor=pool) == local
    assert [row.error is None for row in local] == [True] * 4 + [False] * 2


def test_a_dask_cluster_gives_the_same_files_without_the_model_s_file():
    distributed = pytest.importorskip("distributed")
    Path("model.npz").write_bytes(MODEL.read_bytes())
    model = catena.load("model.npz", arch=ARCH)
    Path("model.npz").unlink()
    local = catena.sweep(model, GRID, csv="local.csv", json="local.json")
    with (
        distributed.LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        distributed.Client(cluster) as client,
    ):
        assert catena.sweep(model, GRID, executor=client.get_executor(), csv="dask.csv", json="dask.json") == local
    for form in ("csv", "json"):
        assert Path(f"dask.{form}").read_bytes() == Path(f"local.{form}").read_bytes()


def test_a_lost_worker_costs_one_point_and_only_that_runs_again():
    kernel = catena.Kernel.matmul((30, 40), (40, 50))
    table = catena.sweep(kernel, {"chips": [1, 2, 3]}, executor=Flaky(), csv="t.csv")
    assert [row.error for row in table] == [None, "the worker failed: OSError('gone')", None]
    again = Flaky()
    assert catena.sweep(kernel, {"chips": [1, 2, 3]}, executor=again, csv="t.csv") == catena.sweep(
        kernel, {"chips": [1, 2, 3]}
    )
    assert again.calls == 1
    assert not Path("t.csv.resume").exists()


def test_a_journal_of_another_workload_is_not_used():
    catena.sweep(catena.Kernel.matmul((30, 40), (40, 50)), {"chips": [1, 2]}, executor=Flaky(), csv="t.csv")
    assert catena.sweep(catena.Kernel.matmul((3, 4), (4, 5)), {"chips": [1]}, csv="t.csv")[0].macs == 60
