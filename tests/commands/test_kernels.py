import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import CATENA, catena, figures

SMALL = ["conv", "--input", "1x2x8x8", "--weights", "3x2x3x3"]


@pytest.mark.parametrize("backend", ["cgra", "cpu"])
def test_conv_agrees_with_numpy(backend):
    random = np.random.default_rng(1)
    x, w, b = random.normal(size=(2, 5, 11, 9)), random.normal(size=(7, 5, 3, 3)), random.normal(size=7)
    np.save("x.npy", np.asfortranarray(x))
    np.save("w.npy", w.astype(">f4"))
    np.save("b.npy", b)
    arguments = ["--input", "x.npy", "--weights", "w.npy", "--bias", "b.npy", "--pad", "1,2", "--output", "y.npy"]
    figures("conv", *arguments, "--backend", backend)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (2, 2)]), (3, 3), (2, 3))
    expected = np.einsum("nchwij,ocij->nohw", windows, w) + b[:, None, None]
    np.testing.assert_allclose(np.load("y.npy"), expected, atol=1e-4)


@pytest.mark.parametrize(("left", "right"), [((13, 70), (70, 9)), ((70,), (70, 9)), ((13, 70), (70,))])
def test_matmul_agrees_with_numpy_exactly_on_small_integers(left, right):
    random = np.random.default_rng(2)
    a, b = random.integers(-9, 9, left, dtype=np.int8), random.integers(-9, 9, right)
    np.save("a.npy", a)
    np.save("b.npy", b)
    figures("matmul", "--a", "a.npy", "--b", "b.npy", "--output", "c.npy", "--set", "chips=3")
    np.testing.assert_array_equal(np.load("c.npy"), (a @ b).astype(np.float32), strict=True)


def test_the_figures_agree_with_each_other():
    result = figures(*SMALL)
    cycles = result["cycles"]
    total = cycles.pop("total")
    assert sorted(cycles) == ["conf", "drain", "exec", "host", "load", "range", "regv"]
    assert sum(cycles.values()) == total
    assert result["macs"] == 3 * 6 * 6 * 2 * 9
    assert result["utilization"] == pytest.approx(result["macs"] / (128 * total))
    assert result["modeled_seconds"] == pytest.approx(total / 150e6)
    assert result["checks"]["cpu"]["max_error"] < 1e-6
    assert {"unavailable", "max_error"} & set(result["checks"]["cudnn"])
    assert figures(*SMALL, "--timing-only")["cycles"]["total"] == total


def test_the_table_has_a_row_for_each_backend_and_machine():
    rows = [line.split()[0] for line in catena(*SMALL, "--beside", "imax2-vu440").stdout.splitlines() if line]
    assert [row for row in rows if row in ("array", "cpu", "gpu", "simulation")] == [
        "array",
        "array",
        "cpu",
        "gpu",
        "simulation",
    ]


def test_a_failed_cross_check_gives_status_1():
    done = catena("matmul", "--a", "8x3000", "--b", "3000x8", "--tolerance", "0")
    assert done.returncode == 1
    assert "cgra and cpu disagree" in done.stderr


def test_the_trace_holds_the_chosen_window_in_the_order_of_the_clock():
    shape = ["conv", "--input", "3x1x8x8", "--weights", "4x1x3x3", "--mapping", "classic"]
    figures(*shape, "--output", "plain.npy")
    window = ["--trace-launches", "1:2", "--trace-iterations", "5"]
    figures(*shape, "--output", "traced.npy", "--trace", "t.txt", *window)
    lines = [line.split() for line in Path("t.txt").read_text().splitlines()]
    assert [words[2] for words in lines if words[1] == "launch"] == ["1", "2"]
    operations = [words for words in lines if words[0] != "#"]
    assert {words[3] for words in operations} == {"5"}
    assert [int(words[0]) for words in operations] == sorted(int(words[0]) for words in operations)
    stored = [int(words[-1].split("_")[1], 16) for words in operations if words[4] == "STWR"]
    assert stored == np.load("plain.npy")[1:, :, 0, 5].view(np.uint32).ravel().tolist()
    assert Path("plain.npy").read_bytes() == Path("traced.npy").read_bytes()


def test_a_printed_machine_can_be_edited_and_used():
    Path("mine.toml").write_text(catena("machines", "imax2").stdout.replace("clock_mhz = 150", "clock_mhz = 300"))
    assert figures(*SMALL, "--machine", "mine.toml")["modeled_seconds"] == figures(*SMALL)["modeled_seconds"] / 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["conv", "--input", "1x3x8x8", "--weights", "4x2x3x3"], "has 3 channels, but --weights 4x2x3x3 expects 2"),
        (["conv", "--input", "1x2x2x8", "--weights", "4x2x3x3"], "the filter spans 3×3"),
        (["conv", "--input", "0x2x8x8", "--weights", "4x2x3x3"], "batch size"),
        (["conv", "--input", "9999x9999x9999x9", "--weights", "4x9999x3x3"], "the limit is"),
        (["conv", "--input", "nothing.npy", "--weights", "4x2x3x3"], "no such file"),
        (["conv", "--input", "cut.npy", "--weights", "4x2x3x3"], "cut.npy: it is cut off"),
        (["matmul", "--a", "3x4", "--b", "5x6"], "has 4 columns, but --b 5x6 has 5 rows"),
        ([*SMALL, "--bias", "4"], "each of the 3 filters"),
        ([*SMALL, "--stride", "0"], "stride"),
        ([*SMALL, "--colour"], "unknown argument '--colour'"),
        ([*SMALL, "--set", "chip=2"], "no key 'chip'"),
        ([*SMALL, "--machine", "imax9"], "neither a file nor a preset"),
        ([*SMALL, "--trace", "t.txt", "--trace-launches", "x"], "--trace-launches takes"),
        ([*SMALL, "--json", "no/folder.json"], "cannot write no/folder.json"),
        ([*SMALL, "--timing-only"], "computes no values"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_files_alone(arguments, message):
    np.save("cut.npy", np.ones((1, 2, 8, 8)))
    os.truncate("cut.npy", 300)
    Path("out.npy").write_text("precious")
    done = catena(*arguments, "--output", "out.npy")
    assert (done.returncode, done.stdout, done.stderr.count("catena:")) == (2, "", 1)
    assert message in done.stderr
    assert sorted(os.listdir()) == ["cut.npy", "out.npy"]
    assert Path("out.npy").read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "floats"),
    [
        (["conv", "--input", "1x18x700x700", "--weights", "16x18x3x3", "--pad", "1"], (18 + 16) * 700 * 700),
        (["matmul", "--a", "480x480", "--b", "480x480", "--set", "chips=8"], 3 * 480 * 480),
    ],
)
def test_memory_stays_under_three_times_the_tensors_plus_64_mib(arguments, floats):
    # GNU time measures from a small process of its own; a child of this one would start with its peak.
    command = ["/usr/bin/time", "-f", "%M", CATENA, *arguments, "--check", "cpu"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert int(done.stderr) * 1024 < 3 * 4 * floats + (64 << 20)
