"""`catena sweep`"""

import csv
import json
import subprocess
import time
from pathlib import Path

import pytest
from conftest import CATENA, catena, figures

NAME = '=1+1<b>&"x"'
GRID = ["--vary", "chips=1,2,4", "--vary", "lmm_kib=32,128"]
CONV = ["conv", "--input", "1x6x40x40", "--weights", "8x6x3x3", "--pad", "1"]


@pytest.fixture(autouse=True)
def layer_list(in_scratch_folder):
    with open("list.csv", "w", newline="") as file:
        csv.writer(file).writerows([["Layer", "M", "N", "K"], [NAME, 200, 300, 100], ["last", 50, 60, 700]])


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines(keepends=True)))


@pytest.mark.parametrize(
    ("swept", "alone"),
    [
        (["list.csv", "--batch", "2"], ["run", "list.csv", "--batch", "2"]),
        (CONV, CONV),
        (["matmul", "--a", "48x48", "--b", "48x48", "--mapping", "classic"],) * 2,
    ],
)
def test_each_point_has_the_figures_of_a_run_on_its_machine(swept, alone):
    points = figures("sweep", *swept, "--vary", "chips=1:2", "--vary", "machine=imax2,imax3", "--set", "lmm_kib=64")
    assert [list(point["settings"].values()) for point in points["points"]] == [
        [chips, machine] for chips in (1, 2) for machine in ("imax2", "imax3")
    ]
    for point in points["points"]:
        chips, machine = point["settings"].values()
        run = figures(*alone, "--timing-only", "--machine", machine, "--set", f"chips={chips}", "--set", "lmm_kib=64")
        for key in ("machine", "cycles", "bytes", "macs", "utilization", "modeled_seconds"):
            assert point[key] == run[key]
        assert ("estimates" in point) == (machine == "imax2")


def test_the_fronts_hold_the_points_that_no_other_beats():
    rows = rows_of("t.csv") if catena("sweep", "list.csv", *GRID, "--csv", "t.csv").returncode == 0 else []
    assert float(rows[0]["estimated_mm2"]) == pytest.approx(7.3 + 7.3 / 2)
    for mark, price in (("pareto", "estimated_mm2"), ("pareto_energy", "estimated_joules")):
        places = [(float(row["modeled_seconds"]), float(row[price])) for row in rows]
        unbeaten = [not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in places) for a in places]
        assert [row[mark] == "true" for row in rows] == unbeaten
        assert not all(unbeaten)


def test_a_point_that_fails_is_reported_and_the_others_are_kept():
    done = catena("sweep", "list.csv", "--vary", "lmm_kib=48,64", "--csv", "t.csv")
    assert done.returncode == 1
    assert "lmm_kib=48 failed" in done.stderr
    bad, good = rows_of("t.csv")
    assert (bad["cycles"], good["error"]) == ("", "")
    assert "power of two" in bad["error"]
    assert int(good["cycles"]) > 0


def test_names_stay_text_in_a_spreadsheet_and_on_the_page():
    Path("list.csv").rename("<i>.csv")
    assert catena("sweep", "<i>.csv", *GRID, "--layers", "l.csv", "--json", "t.json", "--report", "p.html").stdout
    assert [row["layer"] for row in rows_of("l.csv")] == ["'" + NAME, "last"] * 6
    assert json.loads(Path("t.json").read_text())["points"][0]["layers"][0]["name"] == NAME
    page = Path("p.html").read_text()
    assert "<i>" not in page
    assert page.count("<circle") == 2 * 6


def test_a_killed_sweep_resumes_and_gives_the_same_table():
    words = ["sweep", "list.csv", "--vary", "units=16:64:8", "--vary", "clock_mhz=100:119", "--csv"]
    journal = Path("t.csv.resume")
    with subprocess.Popen([CATENA, *words, "t.csv", "--threads", "1"], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (journal.exists() and journal.read_text().count("\n") > 3):
            time.sleep(0.001)
        process.kill()
    assert not Path("t.csv").exists()
    journal.write_text(journal.read_text()[:-5])
    kept = journal.read_text().count("\n") - 1
    assert f"resuming with {kept} machines done" in catena(*words, "t.csv").stderr
    assert not journal.exists()
    assert Path("t.csv").read_text() == catena(*words, "-").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--vary", "chip=1,2"], "no key 'chip'"),
        (["--vary", "chips"], "expected KEY=VALUES"),
        (["--vary", "chips=4:1"], "goes upwards"),
        (["--vary", "chips=1", "--vary", "CHIPS=2"], "varied twice"),
        (["--vary", "clock_mhz=1:2000000000"], "at most 100,000"),
        (["--vary", "chips=9"], "ran on no machine"),
        (["--stride", "2"], "--stride does not go with a model"),
        (["--csv", "./list.csv"], "would overwrite"),
        (["--csv", "missing/t.csv"], "cannot write"),
    ],
)
def test_bad_usage_is_refused(words, cause):
    done = catena("sweep", "list.csv", *words)
    assert done.returncode == 2
    assert cause in done.stderr
