"""The planner's options, and its plans as IMAX C."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import catena, figures, run, simulate

SMALL = ["conv", "--input", "1x2x8x8", "--weights", "3x2x3x3"]


def test_auto_is_the_default_and_beats_classic():
    layer = ["conv", "--input", "1x16x30x30", "--weights", "16x16x3x3", "--timing-only"]
    planned = figures(*layer)
    assert planned["mapping"].startswith("auto:")
    assert planned["roofline_cycles"] < planned["cycles"]["total"]
    assert planned["cycles"]["total"] < figures(*layer, "--mapping", "classic")["cycles"]["total"]
    assert planned["predicted_cycles"] == pytest.approx(planned["cycles"]["total"], rel=0.05)


@pytest.mark.parametrize(
    ("arguments", "bound"),
    [
        ("conv --input 1x18x242x242 --weights 16x18x3x3", "compute"),
        ("conv --input 1x18x242x242 --weights 16x18x3x3 --machine imax2-vu440", "transfer"),
        ("matmul --a 4x4 --b 4x4", "host"),
    ],
)
def test_explain_names_the_bound_and_the_roofline(arguments, bound):
    text = catena(*arguments.split(), "--timing-only", "--explain").stdout
    assert f"bound: {bound};" in text
    assert re.search(r"roofline: .* the plan takes [\d.]+× the larger", text)


def test_the_binary_product_multiplies_signs_with_zero_as_plus_one():
    random = np.random.default_rng(3)
    a, b = random.integers(-1, 2, (5, 1001)), random.integers(-1, 2, (1001, 7))
    np.save("a.npy", a)
    np.save("b.npy", b)
    figures("matmul", "--a", "a.npy", "--b", "b.npy", "--binary", "--output", "c.npy")
    np.testing.assert_array_equal(np.load("c.npy"), np.where(a < 0, -1, 1) @ np.where(b < 0, -1, 1))


def test_a_binary_product_is_held_against_the_peak_for_signs():
    result = figures("matmul", "--a", "512x2048", "--b", "2048x2048", "--binary", "--timing-only")
    assert result["utilization"] == pytest.approx(result["macs"] / (64 * 64 * result["cycles"]["total"]))


def test_relu_clears_the_negative_outputs():
    figures(*SMALL, "--output", "plain.npy")
    figures(*SMALL, "--relu", "--output", "relu.npy")
    np.testing.assert_allclose(np.load("relu.npy"), np.maximum(np.load("plain.npy"), 0), atol=1e-6)


@pytest.mark.parametrize(
    "arguments",
    [
        "conv --input 1x18x122x122 --weights 16x18x3x3 --set chips=4 --set lmm_kib=32 --seed 7",
        "conv --input 2x32x14x14 --weights 32x32x3x3 --pad 1 --bias 32 --relu",
        "conv --input 1x20x17x17 --weights 20x1x3x3 --groups 20 --pad 1 --stride 2 --bias 20 --set units=32",
        "conv --input 1x20x150x151 --weights 4x20x3x3 --pad 1 --bias 4 --relu --set chips=2",
        "conv --input 2x8x200x200 --weights 8x1x3x3 --groups 8 --pad 1 --stride 2",
        "conv --input 1x6x40x1920 --weights 8x6x3x3 --bias 8 --machine imax2-vu440 --set chips=1 --set lmm_kib=32",
        "matmul --a 300x700 --b 700x1",
        "matmul --a 30x1700 --b 1700x20 --binary",
        "conv --input 1x8x20x20 --weights 6x8x3x3 --pad 1 --bias 6 --mapping classic --set chips=2",
        "matmul --a 31x70 --b 70x21 --mapping classic --set chips=2 --set driver=2023",
    ],
)
def test_emitted_c_gives_the_same_bits_and_cycles(arguments):
    planned = figures(*arguments.split(), "--emit-c", "prog.c", "--output", "planned.npy")
    built = catena("cc", "-O1", "-DEMAX6", "prog.c", "-o", "prog")
    assert (built.returncode, built.stderr) == (0, "")
    options = re.search(r"CATENA_OPTS='(.*)'", Path("prog.c").read_text())[1]
    done, emitted = simulate(options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("passed")
    for phase in ["conf", "regv", "range", "load", "exec", "drain"]:
        assert emitted["cycles"][phase] == planned["cycles"][phase]
    assert run("./prog", "emitted.raw", options=options).returncode == 0
    assert Path("emitted.raw").read_bytes() == np.load("planned.npy").tobytes()


def test_emitted_c_notices_a_wrong_result():
    figures(*SMALL, "--emit-c", "right.c")
    Path("prog.c").write_text(Path("right.c").read_text().replace("OP_FMA", "OP_FMS", 1))
    assert catena("cc", "-DEMAX6", "prog.c", "-o", "prog").returncode == 0
    done = run("./prog")
    assert done.returncode == 1
    assert done.stdout.startswith("FAILED")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("matmul --a 512x512 --b 512x512 --set chips=8 --emit-c out.c", "IMAX C takes at most 4"),
        ("matmul --a 512x512 --b 512x512 --set lanes=2 --emit-c out.c", "--set lanes=1"),
        ("matmul --a 4x4 --b 4x4 --emit-c no/folder.c", "cannot write no/folder.c"),
        ("matmul --a 4x4 --b 4x4 --emit-c out.c --json out.c", "two outputs"),
        ("matmul --a 4x4 --b 4x4 --binary --mapping classic", "no binary product"),
        ("matmul --a 1x9000000 --b 9000000x1 --binary --timing-only", "not exact"),
        ("matmul --a 4x4 --b 4x4 --backend cpu --explain", "--explain needs the array"),
        ("conv --input 1x1x4x4 --weights 1x1x3x3 --relu --mapping classic", "no ReLU"),
    ],
)
def test_what_cannot_be_planned_or_emitted_gets_one_message(arguments, message):
    done = catena(*arguments.split())
    assert done.returncode == 2
    assert message in done.stderr
    assert not list(Path().iterdir())
