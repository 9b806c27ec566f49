"""Runs that cannot end well: a full disk, a closed pipe, Ctrl-C, absurd sizes, and values that are not numbers."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import imax_c
import numpy as np
import pytest
from conftest import CATENA, ROOT, build, catena, run
from onnx_models import Model

FASHION = [ROOT / "examples/networks/fashion.npz", "--arch", ROOT / "examples/networks/fashion.toml"]
CONV = ["conv", "--input", "1x4x40x40", "--weights", "8x4x3x3"]
WRITERS = [
    [*CONV, "--output", "old.npy"],
    [*CONV, "--emit-c", "old.c"],
    [*CONV, "--trace", "old.vcd"],
    [*CONV, "--trace", "old.json"],
    [*CONV, "--report", "old.html"],
    ["run", *FASHION, "--batch", "50", "--output", "old.npy"],
    ["run", *FASHION, "--json", "old.json"],
    ["sweep", *CONV, "--vary", "chips=1:8", "--csv", "old.csv"],
]


def capped(*command):
    """With 1 GiB and a second of processor time."""
    return run("prlimit", f"--as={1 << 30}", "--cpu=1", *command)


@pytest.mark.parametrize("words", WRITERS, ids=lambda words: f"{words[0]} {words[-1]}")
def test_a_disk_that_fills_up_leaves_the_old_file(words):
    old = Path(words[-1])
    old.write_text("old")
    done = run("prlimit", "--fsize=600", CATENA, *words)
    assert done.returncode == 2
    assert re.search(f"cannot write .*{old}.*: File too large", done.stderr)
    assert old.read_text() == "old"
    assert set(os.listdir()) <= {old.name, f"{old}.resume"}


def test_an_export_to_a_disk_that_fills_up_leaves_nothing():
    done = run("prlimit", "--fsize=6000", CATENA, "inspect", *FASHION, "--export", "folder")
    assert (done.returncode, os.listdir()) == (2, [])


def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        done = subprocess.run([CATENA, *CONV], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (2, "catena: cannot write to standard output\n")


def test_a_closed_pipe_ends_the_run_in_silence():
    words = [CATENA, *CONV, "--trace", "-", "--trace-iterations", "all", "--output", "y.npy"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert child.stderr.read() == b""
    assert (child.returncode, os.listdir()) == (-signal.SIGPIPE, [])


def test_ctrl_c_leaves_no_part_of_any_output():
    words = [CATENA, "run", *FASHION, "--input", "1000000x28x28", "--output", "y.npy", "--trace", "t.vcd"]
    with subprocess.Popen(words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
        while int(Path(f"/proc/{child.pid}/io").read_text().split()[3]) < 20_000 and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
    assert (child.returncode, os.listdir()) == (-signal.SIGINT, [])


def test_a_loop_count_of_2_to_the_63_is_refused():
    build(imax_c.program(main="n = 1ULL << 63; run();"))
    done = capped("./prog")
    assert done.returncode == 2
    assert "9,223,372,036,854,775,808 iterations are too many" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["conv", "--input", "99999x99999x99999x9", "--weights", "1x99999x1x1"], "elements"),
        (["conv", "--input", "9x9", "--weights", "3x3", "--pad", "4000000000"], "pad"),
        (["matmul", "--a", "60000x60000", "--b", "60000x60000"], "not enough memory"),
        (["matmul", "--a", "2x2", "--b", "2x2", "--machine", "deep.toml"], "deep.toml"),
        (["matmul", "--a", "2x2", "--b", "2x2", "--machine", "dotted.toml"], "dotted.toml"),
        (["matmul", "--a", "2x2", "--b", "2x2", "--machine", "/dev/zero"], "/dev/zero"),
        (["run", *FASHION, "--input", "1x28x28", "--labels", "empty.idx"], "empty.idx: it is empty, but claims"),
        (["inspect", "deep.i"], "deep.i"),
    ],
    ids=range(8),
)
def test_absurd_input_is_refused_at_once(words, cause):
    Path("deep.toml").write_text("chips = " + "[" * 30_000)
    Path("dotted.toml").write_text("a." * 30_000 + "a = 1")
    Path("empty.idx").write_bytes(b"\0\0\x0d\x02\0\0\0\0\xef\0\0\0")
    nest = "(" * 100_000 + "1" + ")" * 100_000
    call = f"exe(23, &x, {nest}, 0, x, 0, 0, 0, 0, 0, 0, 0);"
    Path("deep.i").write_text(f'# 1 "deep.i"\n__catena_begin "r" 0 while (n--) {{ {call} }} __catena_end')
    done = capped(CATENA, *words)
    assert done.returncode == 2, done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize("channels", [1, 300], ids=["one pass", "several"])
def test_relu_passes_a_nan_of_either_sign_and_the_run_says_so(channels):
    x = np.ones((1, channels, 2, 3), "f4")
    x[0, 0] = [[np.nan, -np.nan, np.inf], [-np.inf, -1000, 2]]
    np.save("x", x)
    np.save("w", np.ones((1, channels, 1, 1), "f4"))
    done = catena("conv", "--input", "x.npy", "--weights", "w.npy", "--relu", "--output", "y.npy", "--check", "cpu")
    assert done.returncode == 0
    assert "3 of 6 outputs are NaN or infinite" in done.stderr
    np.testing.assert_array_equal(np.load("y.npy"), np.maximum(x.sum(1, keepdims=True), 0))


@pytest.mark.parametrize("last", ["Relu", "Clip", "MaxPool"])
def test_a_nan_passes_through_a_network_on_the_array(last):
    model = Model(1, 1, 2, 4)
    x = model("Relu", "x") if last == "MaxPool" else "x"
    model(last, x, *([0.0, 6.0] if last == "Clip" else []), **({"kernel_shape": [2, 1]} if last == "MaxPool" else {}))
    np.save("x", np.array([[np.nan, -np.nan, -1, 2], [1, 1, 1, 1]], "f4"))
    assert catena("run", model.save(), "--input", "x.npy", "--output", "y.npy", "--check", "cpu").returncode == 0
    assert np.isnan(np.load("y.npy")).ravel().tolist()[:4] == [True, True, False, False]


@pytest.mark.parametrize("side", [2, 5], ids=["one pass", "several"])
def test_a_maximum_keeps_a_nan_of_either_sign_at_any_tap(side):
    taps = side * side
    x = np.random.default_rng(1).standard_normal((3, taps, taps)).astype("f4")
    x[:, range(taps), range(taps)] = np.array([[np.nan], [-np.nan], [-np.inf]], "f4")
    np.save("x", x.reshape(1, -1, side, side))
    model = Model(1, 3 * taps, side, side)
    model("MaxPool", "x", kernel_shape=[side, side])
    assert catena("run", model.save(), "--input", "x.npy", "--output", "y.npy", "--check", "cpu").returncode == 0
    np.testing.assert_array_equal(np.load("y.npy").ravel(), x.max(2).ravel())
