import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from browser import ask_perfetto
from conftest import build, catena, figures, run, simulate
from imax_c import DRAIN, GET, PUT, program, region

PHASES = ["conf", "regv", "range", "load", "exec", "drain", "host"]
CONV = ["conv", "--input", "1x18x122x122", "--weights", "16x18x3x3", "--set", "lmm_kib=32", "--check", "none"]
SMALL = ["conv", "--input", "3x1x8x8", "--weights", "4x1x3x3", "--mapping", "classic"]
TWO_REGIONS = program(
    main=f"for (i = 0; i < 3; i++) {{ run();{DRAIN}twice();{DRAIN}}}",
    more=region("twice", [GET, "ADD(&v, u, u);", PUT]),
)


def phases(result):
    return {phase: result["cycles"][phase] for phase in PHASES if result["cycles"][phase]}


def tracks(path):
    """Each track's slices, by the track's name."""
    events = json.loads(Path(path).read_text())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    return {name: [e for e in events if e["ph"] == "X" and e["tid"] == tid] for tid, name in names.items()}


def cycles_by_name(slices):
    return sum((Counter({piece["name"]: piece["args"]["cycles"]}) for piece in slices), Counter())


def operations(path):
    return [line.split() for line in Path(path).read_text().splitlines() if not line.startswith("#")]


def test_perfetto_opens_the_timeline_and_its_tracks_add_up_to_the_figures():
    result = figures(
        *CONV,
        "--input",
        "1x18x242x242",
        "--set",
        "lmm_kib=128",
        "--set",
        "chips=2",
        "--trace",
        "t.json",
        "--trace-launches",
        "1:5",
    )
    slices = "slice s join thread_track k on s.track_id = k.id join thread t using (utid)"
    totals, overlaps, complaints = ask_perfetto(
        "t.json",
        f"select t.name a, s.name b, sum(extract_arg(s.arg_set_id, 'args.cycles')) c, sum(dur) d, max(depth) e "
        f"from {slices} group by 1, 2",
        f"select count(*) n from {slices} join slice p on p.name = 'prefetch' and p.ts between s.ts and s.ts + s.dur "
        "where t.name = 'chip 1'",
        "select name from stats where value > 0 and severity != 'info'",
    )

    def total(track):
        return sum(row[2] for row in totals if row[0] == track)

    assert {row[1]: row[2] for row in totals if row[0] == "host"} == phases(result)
    assert [total("layers"), total("DMA")] == [result["cycles"]["total"], result["busy"]["dma"]]
    assert total("chip 0") == total("chip 1") == result["busy"]["array"]
    assert sum(row[3] for row in totals if row[0] == "host") == round(result["modeled_seconds"] * 1e9)
    assert {row[4] for row in totals} == {0}
    assert overlaps[0][0] > 0
    assert complaints == []


@pytest.mark.parametrize("options", [["--timing-only"], ["--machine", "imax2-vu440", "--threads", "3"]])
def test_a_timeline_has_every_launch_and_byte_and_changes_no_cycle(options):
    result = figures(*CONV, *options, "--trace", "t.json")
    assert result["cycles"] == figures(*CONV, *options)["cycles"]
    found = tracks("t.json")
    assert cycles_by_name(found["host"]) == phases(result)
    assert [piece["args"]["launch"] for piece in found["launches"]] == list(range(result["launches"]))
    assert sum(piece["args"]["bytes"] for piece in found["DMA"]) == sum(result["bytes"].values())


def test_a_long_run_has_a_short_timeline_that_still_adds_up():
    result = figures(*SMALL, "--input", "50000x1x8x8", "--timing-only", "--trace", "t.json")
    found = tracks("t.json")
    assert len(found["launches"]) < result["launches"] / 10
    assert cycles_by_name(found["host"]) == phases(result)


def waveform(path):
    return pytest.importorskip("vcdvcd", reason="pip install vcdvcd").VCDVCD(path)


def high_time(signal):
    return sum(end - begin for (begin, level), (end, _) in zip(signal.tv, signal.tv[1:], strict=False) if level == "1")


def test_the_waveforms_phases_add_up_to_the_figures():
    result = figures(*CONV, "--trace", "t.vcd")
    wave = waveform("t.vcd")
    assert wave.endtime == result["cycles"]["total"]
    for phase in PHASES:
        assert high_time(wave[f"catena.phase.{phase}"]) == result["cycles"][phase]
        assert int(wave[f"catena.cycles.{phase}"][wave.endtime], 2) == result["cycles"][phase]
    assert {part: high_time(wave[f"catena.{part}_busy"]) for part in ("array", "dma")} == result["busy"]


def test_the_waveform_has_each_value_of_the_stage_trace_at_its_cycle():
    window = ["--set", "chips=2", "--trace-chips", "all", "--trace-launches", "2:3", "--trace-iterations", "7:12"]
    for file in ("t.txt", "t.vcd"):
        figures(*CONV, *window, "--trace-rows", "5:", "--threads", "2", "--trace", file)
    wave = waveform("t.vcd")
    stamps = [int(line[1:]) for line in Path("t.vcd").read_text().splitlines() if line.startswith("#")]
    assert stamps == sorted(set(stamps))
    checked = Counter()
    for line in Path("t.txt").read_text().splitlines():
        if heading := re.match(r"# launch .* chip (\d)", line):
            chip = heading[1]
        if line.startswith("#"):
            continue
        cycle, row, column, _, name = line.split()[:5]
        signals = {"LD": ["br0", "br1"], "ST": ["store"]}.get(name[:2], ["alu"])
        levels = [wave[f"catena.chip{chip}.row{int(row):02}.column{column}.{each}"][int(cycle)] for each in signals]
        assert f"{int(line.split(' -> ')[1].split()[0], 16):b}" in levels, line
        checked[chip, signals[0]] += 1
    assert len(checked) == 6
    assert "catena.chip0.row04.column0.alu" not in wave.signals


def test_threads_change_neither_a_trace_nor_the_output_and_stay_in_use():
    figures(*CONV, "--output", "plain.npy")
    window = ["--trace-launches", "all", "--trace-iterations", "1", "--trace-rows", "20:24"]
    for threads in (1, 3):
        done = catena(*CONV, *window, "--threads", threads, "--trace", f"{threads}.txt", "--output", "traced.npy")
        assert f"{threads} thread" in done.stdout
        assert np.array_equal(np.load("plain.npy"), np.load("traced.npy"))
    assert Path("1.txt").read_text() == Path("3.txt").read_text()
    assert {int(words[1]) for words in operations("1.txt")} == set(range(20, 25))


def test_a_programs_launches_are_counted_over_the_run_or_within_one_region():
    build(TWO_REGIONS)
    for window, heading in [("3", "3 of twice"), ("2 --trace-region twice", "2 of twice"), ("2", "2 of run")]:
        assert run("./prog", options=f"--trace t.txt --trace-launches {window}").stdout == "4048 4174\n"
        assert re.findall(r"# launch (.*?),", Path("t.txt").read_text()) == [heading]
    result = simulate("--trace t.json")[1]
    found = tracks("t.json")
    assert [piece["name"] for piece in found["regions"]] == ["run", "twice"] * 3
    assert cycles_by_name(found["regions"]) == {each["name"]: each["cycles"]["total"] for each in result["regions"]}
    assert (
        "nothing named 'x' ran on the array\n  these did: run, twice"
        in simulate("--trace t.vcd --trace-region x")[0].stderr
    )


def test_each_lane_has_its_own_part_of_the_output():
    def answers(element):
        options = [*CONV, "--input", "4x18x122x122", "--set", "lanes=2", "--trace-lane"]
        return ["--trace-lane" not in catena("why", element, *options, lane).stderr for lane in (0, 1)]

    assert (answers("0,0,0,0"), answers("3,15,119,119")) == ([True, False], [False, True])


def test_explain_draws_each_operation_of_the_listing_in_its_cell():
    text = catena(*CONV, "--explain", "--listing").stdout
    listed = re.findall(r"^ *(\d+) +(\d)  ([A-Z][A-Z0-9.]+) ", text, re.MULTILINE)
    drawn = [
        (str(row), str(column), name.rstrip("↺"))
        for first, last, cells in re.findall(r"^ *(\d+)(?:-(\d+))?  │(.*)│", text, re.MULTILINE)
        for row in range(int(first), int(last or first) + 1)
        for column, cell in enumerate(cells.split("│"))
        for name in cell.replace("·", "").split()
    ]
    assert len(listed) > 300
    assert sorted(drawn) == sorted(listed)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--trace", "t.csv"], 2, ".vcd a waveform"),
        (["--trace-rows", "3"], 2, "none of these is given"),
        (["--trace", "t.txt", "--timing-only"], 2, "computes no values"),
        (["--trace", "t.json", "--json", "t.json"], 2, "two outputs"),
        (["--report", "no/such.html"], 2, "cannot write no/such.html"),
        (["--report", "r.html", "--backend", "cpu"], 2, "need the array"),
        (["--trace", "t.vcd", "--trace-launches", "3"], 0, "beyond the run, which has 3 launches"),
        (["--trace", "t.txt", "--trace-rows", "63"], 0, "the trace is empty"),
    ],
)
def test_a_window_or_a_file_that_cannot_serve_gets_a_message(arguments, status, message):
    done = catena(*SMALL, *arguments)
    assert (done.returncode, message in done.stderr) == (status, True), done.stderr
    assert len(list(Path().iterdir())) == (status == 0)
