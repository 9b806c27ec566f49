import itertools
import re

import numpy as np
import pytest
from conftest import build, catena
from imax_c import DRAIN, GET, PLUS_ONE, PUT, program, region


def why(*arguments):
    done = catena("why", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def loads(tree, tensor):
    """Each load of the tensor, as its index and its bits."""
    found = re.findall(rf"([0-9a-f]{{8}})  [│├└─ ]*LD.* ← {tensor}\[([\d,]+)\]$", tree, re.MULTILINE)
    return sorted((tuple(map(int, index.split(","))), int(bits, 16)) for bits, index in found)


def elements(array, indices):
    return sorted((index, int(array[index].view(np.uint32))) for index in indices)


def value(tree):
    return np.float32(re.search(r" = (\S+), from", tree)[1])


def save(**shapes):
    random = np.random.default_rng(1)
    arrays = [random.normal(size=shape).astype(np.float32) for shape in shapes.values()]
    for name, array in zip(shapes, arrays, strict=True):
        np.save(name, array)
    return arrays


@pytest.mark.parametrize(
    "options",
    [[], ["--mapping", "classic"], ["--set", "chips=2", "--threads", "3"], ["--set", "units=16", "--set", "lmm_kib=8"]],
)
def test_an_output_of_a_convolution_comes_from_exactly_its_window_and_its_filter(options):
    x, w = save(x=(2, 14, 20, 20), w=(12, 14, 3, 3))
    tree = why(
        "1,10,0,7", "conv", "--input", "x.npy", "--weights", "w.npy", "--pad", "1", "--output", "y.npy", *options
    )
    assert value(tree) == np.load("y.npy")[1, 10, 0, 7]
    assert {index for index, _ in loads(tree, "output")} <= {(1, 10, 0, 7)}
    assert loads(tree, "input") == elements(x, itertools.product([1], range(14), [0, 1], [6, 7, 8]))
    # The padding's row is either multiplied as zeros or left out.
    padded = tree.count("← padding") >= 14 * 3
    assert loads(tree, "weights") == elements(w, itertools.product([10], range(14), range(not padded, 3), range(3)))


def test_a_product_is_followed_through_its_launches_at_the_cycles_of_the_stage_trace():
    a, b = save(a=(9, 150), b=(150, 24))
    window = ["--trace", "t.txt", "--trace-launches", "all", "--trace-iterations", "all"]
    tree = why(8 * 24 + 23, "matmul", "--a", "a.npy", "--b", "b.npy", "--output", "c.npy", *window)
    assert tree.startswith("output[8,23] = ")
    assert value(tree) == np.load("c.npy")[8, 23]
    assert loads(tree, "a") == elements(a, itertools.product([8], range(150)))
    assert loads(tree, "b") == elements(b, itertools.product(range(150), [23]))
    with open("t.txt") as trace:
        lines = [line.split() for line in trace if line[0] != "#"]
    results = {(*words[:3], lane, words[4]) for words in lines for lane in words[words.index("->") + 1].split("_")}
    steps = re.findall(r"^ +(\d+) +\d+ +(\d+) +(\d+) +(\d+) +\S+ +(\w{8})  [│├└─ ]*(\S+)", tree, re.MULTILINE)
    assert len({step[0] for step in steps}) > 1
    assert [step for step in steps if step[1:] not in results] == []


def test_a_programs_element_is_counted_from_its_pointers_first_place_and_names_its_source_lines():
    build(program(main="run(); a += 64; b += 64; run();" + DRAIN))
    lines = why("b[70]", "./prog").splitlines()
    assert lines[1] == "b[70] = 2095, from 1 operation and 1 load in 1 launch"
    assert re.fullmatch(r" +1 +0 +\d+ +2 +0 +2095 +0000082f +STWR b\[6\] ← v +prog.c:17", lines[3])
    assert re.search(r"2094 .* LDWR u ← a\[6\] +prog.c:15", lines[5])


def test_an_accumulator_is_followed_back_through_its_iterations():
    build(program([GET, "ADD(&v, v, u);", PUT], main="v = 5; run();" + DRAIN))
    tree = why("3", "./prog")
    assert f"b[3] = {5 + sum(range(2024, 2028))}, from 4 operations and 4 loads" in tree
    assert sorted(re.findall(r"← a\[(\d+)\]", tree)) == ["0", "1", "2", "3"]


def test_an_update_in_place_is_followed_into_earlier_launches_and_an_overwritten_value_is_not():
    update = [
        "mop(OP_LDWR, 1, &BR[1][0][1], b, x, MSK_W0, b, 64, 0, 1, NULL, 64);",
        "ADD(&AR[1][0], BR[1][0][1], 7);",
        "STORE(1, &AR[1][0], b, x, b, 64, 1);",
    ]
    main = f"run();{DRAIN}run();{DRAIN}update();{DRAIN}update();{DRAIN}"
    build(program(main=main, more=region("update", update)))
    assert "b[9] = 2048, from 3 operations and 3 loads in 3 launches" in why("b[9]", "./prog")


def test_a_load_outside_its_range_is_marked():
    build(program(["LOAD(&u, a, x, a, 60, 0);", PLUS_ONE, PUT]))
    done = catena("why", "b[62]", "./prog")
    assert done.returncode == 1
    assert "u ← a[62] (outside its range)" in done.stdout


CONV = ["conv", "--input", "1x2x8x8", "--weights", "3x2x3x3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (CONV, "why takes an element"),
        (["0,3,0,0", *CONV], "has the shape 1×3×6×6"),
        (["108", *CONV], "no element [108]"),
        (["first", *CONV], "'first' is not an element"),
        (["0", *CONV, "--timing-only"], "computes no values"),
        (["0", *CONV, "--trace-launches", "9"], "no launch of the window stores to output[0,0,0,0]"),
        (["0", "./absent"], "cannot run ./absent"),
    ],
)
def test_a_question_without_an_answer_says_why(arguments, message):
    done = catena("why", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_program_names_the_pointers_that_it_stores_through():
    build(program([GET, PLUS_ONE, PUT]))
    assert "no store goes through 'a'\n  these do: b" in catena("why", "a[0]", "./prog").stderr
    assert "no launch stores to b[64]" in catena("why", "b[64]", "./prog").stderr
