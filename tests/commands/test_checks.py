"""Each check of a run, on a small faulty program. The line to blame is marked."""

import pytest
from conftest import build, simulate
from imax_c import DRAIN, GET, PLUS_ONE, PUT, program, region

HERE = " /* here */"
IF_ODD = "cex(OP_CEXE, &ex0, 0, 0, 0, u, 0xaaaa);"
PREFETCH = "mop(OP_LDWR, 1, &u, a, x, MSK_W0, a, 64, 0, 0, c, 64);"
POST_DRAIN = "mop(OP_STWR, 1, &v, b, x, MSK_W0, b, 64, 0, 0, c, 64);"
UPDATE = ["LOAD(&BR[2][0][1], b, x, b, 64, {0});", "ADD(&AR[2][0], BR[2][0][1], 1);"]
UPDATE.append("STORE(1, &AR[2][0], b, x, b, 64, {0});")

ERRORS = {
    "range-too-large": program(["LOAD(&u, a, x, a, 40000, 0);" + HERE, PLUS_ONE, PUT]),
    "stray-load": program(["LOAD(&u, a, x, a, 60, 0);" + HERE, PLUS_ONE, PUT]),
    "stray-load, computed": program([GET, "LOAD(&w, a, u, a, 64, 1);" + HERE, "ADD(&v, w, 1);", PUT]),
    "stray-store": program([GET, PLUS_ONE, "STORE(1, &v, b, x, b, 60, 0);" + HERE]),
    "stale-input": program([GET + HERE, PLUS_ONE, PUT], "run(); a[5] = 0; run();" + DRAIN),
    "never-fetched": program([line.format(0) + HERE for line in UPDATE]),
    "unwritten-output": program([GET, PLUS_ONE, IF_ODD, "STORE(ex0, &v, b, x, b, 64, 0);" + HERE]),
    "host-write-lost": program([GET, PLUS_ONE, PUT + HERE], "run(); b[3] = 7;" + DRAIN),
    "overlapping-stores": program([GET, "ADD(&v, u, CHIP);", PUT + HERE], chips=2),
    "merged-ranges": program(["LOAD(&u, b, x, b, 64, 0);" + HERE, PLUS_ONE, PUT]),
    "merged-ranges, store": program([GET, PLUS_ONE, PUT + HERE, "LOAD(&BR[5][0][1], b, x, b, 64, 0);"]),
    "buffer-collision": program([PREFETCH + HERE, PLUS_ONE, PUT], "c = a + 32768 + 8; run();" + DRAIN),
    "wrong-post-drain": program([GET, PLUS_ONE, POST_DRAIN + HERE], "c = b - 64; run(); b += 64; run();" + DRAIN),
    "zero-iterations": program(main="n = 0; run();" + DRAIN).replace("mapdist=0", "mapdist=0" + HERE),
    "lost-results": program(
        [GET, PLUS_ONE, PUT + HERE], "run(); b += 64; other();" + DRAIN, more=region("other", [GET, PLUS_ONE, PUT])
    ),
    "never-drained": program([GET, PLUS_ONE, PUT + HERE], "run();"),
}

WARNINGS = {
    "unsaved-input": program(["LOAD(&u, a, x, a, 64, 1);" + HERE, PLUS_ONE, PUT], "b = a; run(); run();" + DRAIN),
    "invisible-store": program(
        [GET, PLUS_ONE, PUT, "LOAD(&BR[5][2][1], c, x, c, 64, 1);" + HERE], "c = b; run();" + DRAIN
    ),
    "overtaken-store": program([line.format(1).replace(" x,", " 0,") + HERE for line in UPDATE]),
    "results-refreshed": program(
        ["LOAD(&u, a, x, a, 64, 1);", PLUS_ONE, "STORE(1, &v, b, x, b, 64, w);" + HERE], "b = a; run(); run();" + DRAIN
    ).replace("STORE(1, &v, b, x, b, 64, w)", "STORE(1, &v, b, x, b, n, w)"),
    "mixed-folding": program([line.format(1).replace("[2][0]", "[2][1]") + HERE for line in UPDATE]),
    "unpaired-load": program(["mop(OP_LDR, 3, &u, a, x, MSK_W0, a, 66, 0, 0, NULL, 0);" + HERE, PLUS_ONE, PUT]),
    "ignored-load": program(["LOAD(&v, b, x, b, 64, 1);", "ADD(&v, v, 1);" + HERE, "STORE(1, &v, b, x, b, 64, 1);"]),
    "unwritten-tail": program(
        [
            GET,
            "exe(OP_NOP, &w, u, E, 0, E, 0, E, OP_AND, 3, OP_SLL, 2);",
            PLUS_ONE,
            "STORE(1, &v, b, w, b, 64, 0);" + HERE,
        ]
    ),
    "unaligned-range": program(
        ["LOAD(&u, a, x, c, 66, 0);" + HERE, PLUS_ONE, PUT], "c = (Uint *)((char *)a + 1); run();" + DRAIN
    ),
    "suppressed-load": program(["LOAD(&u, a, x, c, 64, 0);" + HERE, PLUS_ONE, PUT]),
}

CORRECT = {
    "plain": program(),
    "a stray value that is masked off": program(
        ["LOAD(&w, a, x, a, 8, 1);", GET, "exe(OP_CMOV, &v, 1, E, u, E, w, E, OP_NOP, 0, OP_NOP, 0);", PUT]
    ),
    "a range in unmapped memory": program(
        [GET, "LOAD(&w, c, x, c, 4096, 0);", PLUS_ONE, PUT], "c = (Uint *)4096; run();" + DRAIN
    ),
    "a change to a word that is not read": program(
        ["LOAD(&u, a, x, a, 99, 0);", PLUS_ONE, PUT], "run(); a[80] = 0; run();" + DRAIN
    ),
    "an update with force": program([line.format(1) for line in UPDATE], "run(); run();" + DRAIN),
    "the accumulation idiom": program(
        [line.format("w") for line in UPDATE], "w = 1; run(); w = 0; run(); run();" + DRAIN
    ),
    "a conditional store with force": program([GET, PLUS_ONE, IF_ODD, "STORE(ex0, &v, b, x, b, 64, 1);"]),
}


@pytest.mark.parametrize("name", [*ERRORS, *WARNINGS])
def test_a_fault_is_reported_once_with_its_line_and_cure(name):
    source = (ERRORS | WARNINGS)[name]
    build(source)
    done, result = simulate()
    check = name.split(",")[0]
    (hazard,) = (each for each in result["hazards"] if each["check"] == check)
    assert source.splitlines()[int(hazard["source"].removeprefix("prog.c:")) - 1].endswith(HERE)
    severity, status = ("error", 1) if name in ERRORS else ("warning", 0)
    assert done.returncode == status
    assert f"{hazard['source']}: row {hazard['row']}, column {hazard['column']}: {severity}: " in done.stderr
    assert "\n  " in hazard["message"]


@pytest.mark.parametrize("engine", ["vector", "step"])
@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_program_stays_quiet(name, engine):
    assert build(CORRECT[name]) == ""
    done, result = simulate(f"--engine {engine}")
    assert (done.returncode, result["hazards"]) == (0, [])


def test_the_memory_size_that_the_message_names_is_enough():
    build(program(["LOAD(&u, a, x, a, 40000, 0);", PLUS_ONE, PUT], "run(); run(); run();" + DRAIN))
    done, result = simulate()
    assert "lmm_kib=256" in done.stderr
    assert "[range-too-large, 3 times]" in done.stderr
    done, result = simulate("--set lmm_kib=256")
    assert (done.stdout, result["hazards"]) == ("2025 2088\n", [])


def test_a_forgotten_drain_leaves_the_host_with_its_old_values():
    build(ERRORS["never-drained"])
    assert simulate()[0].stdout == "101000 101063\n"


def test_only_the_stray_load_that_matters_is_blamed():
    harmless = "LOAD(&w, a, x, a, 8, 1);"
    keep_u = "exe(OP_CMOV, &v, 1, E, u, E, w, E, OP_NOP, 0, OP_NOP, 0);"
    source = program([harmless, "LOAD(&u, a, x, a, 60, 0);" + HERE, keep_u, PUT])
    build(source)
    (hazard,) = simulate()[1]["hazards"]
    assert source.splitlines()[int(hazard["source"].split(":")[1]) - 1].endswith(HERE)
