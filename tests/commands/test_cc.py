import csv
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, build, catena, run, simulate
from imax_c import DRAIN, GET, HEAD, PLUS_ONE, PUT, program, region

RIGHT = "2025 2088\n"


def test_the_summary_names_each_region_and_sets_the_programs_own_time_apart():
    build(program(chips=1), "-Wall", "-Wextra", "-Werror", "-O2")
    done, result = simulate("--machine imax-28nm")
    assert done.stdout == RIGHT
    assert re.search(r"run +1 +3/64 +3/256 +2/512 +configuration", done.stderr)
    assert "own C is not modelled" in done.stderr
    assert result["machine"]["name"] == "imax-28nm"
    assert result["bytes"] == {"loaded": 256, "drained": 256}


def test_the_host_counts_are_those_of_the_authors_converter():
    with (ROOT / "bench/references/csim.csv").open() as file:
        rows = {row["program"]: row for row in csv.DictReader(file) if row["chips"] == "2"}
    for name, row in rows.items():
        build((ROOT / f"examples/imax/{name}.c").read_text(), *row["defines"].split())
        result = simulate()[1]
        assert result["machine"]["chips"] == 2
        columns = ["regv_words", "range_words", "load_descriptors", "drain_descriptors"]
        assert list(result["regions"][0]["per_launch"].values()) == [int(row[column]) for column in columns]


def test_several_files_of_old_c_build_apart_and_link():
    Path("inc").mkdir()
    Path("src").mkdir()
    Path("inc/kernel.h").write_text(HEAD.replace('"emax6', '"../../far/conv-c2c/emax6').replace(", n = 64", ", n"))
    Path("src/kernel.c").write_text('#include "kernel.h"\n#include "body.c"\n')
    Path("src/body.c").write_text(region("run", [GET, "ADD(&v, u, STEP);", PUT]))
    Path("main.c").write_text(
        "#define NO_EMAX6LIB_BODY\n#include <kernel.h>\nUint in[64], out[64];\ninline one() { return 1; }\n"
        "int unused(p, q);\nearly(x) { if (x) return; }\n"
        f'main(argc) int argc; {{ a = in; b = out; n = 64; run();{DRAIN}printf("%d", out[9] * one()); exit(0); }}\n'
    )
    assert catena("cc", "-c", "-MMD", "-mstrict-align", "-Iinc", "-D", "STEP=7", "src/kernel.c").returncode == 0
    assert catena("cc", "-I", "inc", "main.c", "kernel.o", "-lm").returncode == 0
    assert run("./a.out").stdout == "7"
    assert Path("kernel.d").read_text().replace("\\", "").split() == [
        "kernel.o:",
        "src/kernel.c",
        "inc/kernel.h",
        "src/body.c",
    ]


def test_the_authors_own_header_is_passed_over_where_it_exists():
    Path("emax6.h").write_text("#error not this one\n")
    build(program())
    assert run("./prog").stdout == RIGHT


def test_a_source_saved_on_windows_under_an_odd_name_builds():
    name = 'my "k" $(x).c'
    Path(name).write_bytes(b"\xef\xbb\xbf/* \xa4\xa2 */\r\n" + program(main="run();").replace("\n", "\r\n").encode())
    assert catena("cc", name).returncode == 0
    assert re.search(r"^my .* \$\(x\)\.c:\d+: row 2", run("./a.out").stderr, re.MULTILINE)


def test_the_compilers_messages_and_debug_lines_name_the_users_source():
    source = program([GET, "ADD(&v, u, missing);", PUT], "run(); also_missing++;")
    Path("prog.c").write_text(source)
    done = catena("cc", "prog.c")
    assert done.returncode == 1
    for word in ("missing);", "also_missing"):
        assert f"prog.c:{source[: source.index(word)].count(chr(10)) + 1}:" in done.stderr
    build(program(), "-g")
    assert "catena-" not in "".join(re.findall(r"DW_AT_name.*", run("readelf", "--debug-dump=info", "prog").stdout))
    lines = run("readelf", "--debug-dump=decodedline", "prog").stdout
    assert re.search(rf"^prog\.c +{program().splitlines().index('  a = memory + 1024;') + 1} ", lines, re.MULTILINE)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (program([GET, "ADD(&AR[0][3], u, 1);"]), "prog.c:16: row 0, column 3: u is made in row 1"),
        (program().replace("//EMAX5A end", " //EMAX5A end"), "prog.c:11: this region has no //EMAX5A end"),
        (program(more=region("run", [GET]).replace("void run", "void again")), "already named run"),
    ],
    ids=["rule", "marker", "name"],
)
def test_an_illegal_region_gives_status_2_and_no_output(source, message):
    Path("prog.c").write_text(source)
    done = catena("cc", "prog.c", "-o", "prog")
    assert (done.returncode, os.listdir()) == (2, ["prog.c"])
    assert message in done.stderr


def test_a_pointer_that_steps_by_another_size_is_warned_of():
    assert "steps this ++ pointer" in build(program(["mop(OP_LDR, 3, &u, a++, 0, MSK_D0, a, 128, 0, 0, NULL, 0);"]))


def test_indented_markers_are_warned_of_and_the_run_says_that_no_region_ran():
    plain = program().replace("//EMAX5A", "  //EMAX5A").replace("MSK_W0", "MSK_D0").replace("x=0-4", "x=0xfffffffc")
    assert "only a comment" in build(plain)
    done = run("./prog")
    assert (done.returncode, done.stdout) == (0, RIGHT)
    assert "no region ran" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [("--frobnicate", "CATENA_OPTS"), ("--set chips=1", "runs on 2 chips"), ("--json no/x.json", "cannot write")],
)
def test_bad_options_give_status_2(options, message):
    build(program(chips=2))
    done = run("./prog", options=options)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_quad_operations_and_host_calls_run_in_a_region_as_in_plain_c():
    statements = [
        "mo4(OP_LDRQ, 1, BR[1][0], a, x, MSK_B0, a, 64, 0, 0, NULL, 0);",
        "ex4(OP_ADD, AR[2], BR[1][0], E, BR[1][0], EXP_H3232, BR[1][0], E, OP_NOP, 0, OP_NOP, 0);",
        "mo4(OP_STRQ, 1, AR[2], b, x, MSK_B0, b, 64, 0, 0, NULL, 0);",
        "ex4(OP_SFMA, &w, x, E, AR[2], E, AR[2], E, OP_NOP, 2, OP_NOP, 0);",
        "ADD(&AR[4][0], w, 0);",
        "mo4(OP_TR, 1, AR[4], 0, 0, 0, show, 0, 0, 0, NULL, 0);",
    ]
    source = program(statements).replace("void run", 'void show(Ull got) { printf("%llx ", got); }\nvoid run')
    build(source)
    simulated = run("./prog")
    build(source.replace("//EMAX5A", "// "))
    assert (simulated.returncode, simulated.stdout) == (0, run("./prog").stdout)
    assert len(set(simulated.stdout.split())) > 10


@pytest.mark.parametrize(("target", "label", "units"), [("ARMZYNQ", "usec:", 1000 / 150), ("ARMSIML", "SIML", 2)])
def test_builds_for_a_board_and_for_csim_find_the_device_and_read_modelled_time(target, label, units):
    main = f"""
#ifdef ARMZYNQ
  if (!emax6_open()) return 9;
  b = (Uint *)emax_info.ddr_mmap;
#else
  emax_info.reg_mmap = REG_BASE2_PHYS;
#endif
  emax6.reg_ctrl = emax_info.reg_mmap;
  ((struct reg_ctrl *)emax6.reg_ctrl)->i[0].cmd = CMD_RESET;
  printf("%llx ", ((struct reg_ctrl *)emax6.reg_ctrl)->i[0].stat);
  reset_nanosec(); run();{DRAIN}
  printf("%llu %llu\\n", nanosec[NANOS_EXEC], nanosec[NANOS_TOTAL]);
  show_nanosec();"""
    build(program(main=main), f"-D{target}")
    done, result = simulate("--set units=32 --set lmm_kib=64")
    status, execution, total, shown, *_ = done.stdout.split()
    assert (status, shown.startswith(label), done.stdout.endswith(RIGHT)) == ("1200", True, True)
    assert int(execution) == pytest.approx(result["cycles"]["exec"] * units, abs=1)
    assert int(total) == pytest.approx(result["cycles"]["total"] * units, abs=7)


def test_lanes_run_side_by_side_on_their_own_threads():
    body = region("run", [GET, PLUS_ONE, PUT]).replace(
        "void run(void) {", "void run(int LANE, Uint *a, Uint *b) { Ull CHIP, LOOP0, INIT0, x, u, v;"
    )
    source = f"""#include <pthread.h>
{HEAD.replace("emax6", "emax7")}{body}
Uint in[4][64], out[4][64];
void *work(void *lane) {{ int LANE = (long)lane, i; in[LANE][0] = 10 * LANE;
  for (i = 0; i < 100 * (LANE + 1); i++) run(LANE, in[LANE], out[LANE]);{DRAIN}return 0; }}
int main(void) {{ pthread_t t[4]; long i;
  for (i = 0; i < 4; i++) pthread_create(&t[i], 0, work, (void *)i);
  for (i = 0; i < 4; i++) {{ pthread_join(t[i], 0); printf("%u ", out[i][0]); }} }}"""
    build(source, "-pthread")
    done, result = simulate()
    assert (done.stdout, result["machine"]["lanes"], result["launches"]) == ("1 11 21 31 ", 4, 1000)
    assert result["cycles"] == result["regions"][3]["cycles"]
    assert "has lanes 0 to 1" in run("./prog", options="--set lanes=2").stderr


@pytest.mark.parametrize("ending", ["interrupt", "crash"])
def test_the_summary_is_printed_when_a_program_is_interrupted_or_crashes(ending):
    wait = 'puts("ready"); fflush(stdout); for (;;);' if ending == "interrupt" else 'puts("ready"); *c = 0;'
    build(program(main=f"run();{DRAIN}{wait}"))
    environment = os.environ | {"CATENA_OPTS": "--json out.json"}

    def let_it_be_interrupted():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["./prog"], text=True, env=environment, preexec_fn=let_it_be_interrupted, **pipes) as child:
        assert child.stdout.readline() == "ready\n"
        if ending == "interrupt":
            child.send_signal(signal.SIGINT)
        assert "1 launch" in child.communicate(timeout=20)[1]
    assert child.returncode == -(signal.SIGINT if ending == "interrupt" else signal.SIGSEGV)
    assert json.loads(Path("out.json").read_text())["launches"] == 1


def test_make_builds_with_the_authors_kind_of_makefile_and_then_has_nothing_to_do():
    Path("prog.c").write_text(program().replace('"emax6', '"../../src/conv-c2c/emax6'))
    Path("Makefile-csim").write_text("""\
PROJTOP = ../../
OPTION = -mstrict-align -DARMSIML -DEMAX6
prog: prog-emax6.o
\taarch64-elf-ld -static -M $(PROJTOP)/lib/_map -o $@ $(PROJTOP)/lib/_start.o $< --start-group -lm -lc --end-group
prog-emax6.o: prog-emax6.c ../../src/conv-c2c/emax6.h ../../src/conv-c2c/emax6lib.c
\taarch64-elf-gcc -O3 $(OPTION) -c $<
prog-emax6.c: prog.c
\t$(PROJTOP)/src/conv-mark/conv-mark $< > $<-mark.c
\taarch64-elf-cpp -P $(OPTION) $<-mark.c > $<-cppo.c
\t$(PROJTOP)/src/conv-c2c/conv-c2c -u8 $<-cppo.c
""")
    done = catena("make", "-f", "Makefile-csim")
    assert done.returncode == 0, done.stderr
    done, result = simulate()
    assert (done.stdout, result["machine"]["units"], result["regions"][0]["source"]) == (RIGHT, 8, "prog.c:11")
    assert catena("make", "-f", "Makefile-csim", "-q").returncode == 0


def test_calls_outside_a_region_give_every_vectors_result():
    vectors = Path(os.environ.get("CATENA_TEST_DATA", "")) / "imax/vectors"
    if not vectors.is_dir():
        pytest.skip("set CATENA_TEST_DATA to a folder that holds imax/vectors")
    checks = {
        "exe": "u = exe({op1}, &v, {s1}, {exp1}, {s2}, {exp2}, {s3}, {exp3}, {op2}, {s4}, {op3}, {s5});"
        "OK(v == {result} && u == {ret});",
        "cex": "cex({op}, &v, {c3}, {c2}, {c1}, {c0}, {pattern}); OK(v == {ex});",
        "mex": "mex({op2}, &p, (Uchar *){base2}, {step2}, {op1}, &q, (Uchar *){base1}, {step1}, {limit}, {s2}, {s1});"
        "OK((Ull)p == {next2} && (Ull)q == {next1});",
        "mop": "fill({d0}, {d1}, {d2}, {d3});"
        "mo4({op}, {ex}, r, (Ull)m + {base}, {offset}, {msk}, (Ull)m, 64, 0, 0, 0, 0);"
        "{{ Ull *got = \"{op}\"[3] == 'S' ? m + {addr} / 32 * 4 : r;"
        "OK(got[0] == {r0} && got[1] == {r1} && got[2] == {r2} && got[3] == {r3}); }}",
    }
    lines = [
        check.format(**row)
        for name, check in checks.items()
        for row in csv.DictReader((vectors / f"{name}.csv").open())
    ]
    build(f"""{HEAD}Uchar *p, *q; Ull m[32] __attribute__((aligned(32))), r[4];
#define OK(test) if (test) w++; else printf("line %d ", __LINE__)
void fill(Ull r0, Ull r1, Ull r2, Ull r3) {{ int k; r[0] = r0; r[1] = r1; r[2] = r2; r[3] = r3;
  for (k = 0; k < 256; k++) ((Uchar *)m)[k] = 167 * k + 13; }}
int main(void) {{ {chr(10).join(lines)} printf("%llu", w); }}""")
    assert run("./prog").stdout == str(len(lines))
