"""Prints the table of `bench/cc`. Every run is a fresh process on one core, and the two kinds take turns."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from calibration import Workshop

ROUNDS = 31
CASES = {
    "conv3x3": (
        "-O2 -DIC=18 -DOC=16 -DOH=240 -DOW=240 -DIMAP=6 -DRMGRP=16",
        "conv --input 1x18x242x242 --weights 16x18x3x3",
    ),
    "matmul": ("-O2 -DDIM_M=480 -DDIM_K=480 -DDIM_N=480 -DDEPTH=60 -DGROUP=15", "matmul --a 480x480 --b 480x480"),
}


def simulation_seconds(command: list[str], report: Path) -> float:
    subprocess.run(command, env=os.environ | {"CATENA_OPTS": f"--json '{report}'"}, capture_output=True, check=True)
    return float(json.loads(report.read_text())["simulation_seconds"])


def main(catena: Path) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("program  catena cc  built in  speed ratio")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "figures.json"
        workshop = Workshop(catena, Path(folder))
        for name, (defines, arguments) in CASES.items():
            program = [str(workshop.build({"program": name, "defines": defines}))]
            kernel = [
                str(catena),
                *f"{arguments} --mapping classic --threads 1 --check none --json".split(),
                str(report),
            ]
            times = [[simulation_seconds(command, report) for command in (program, kernel)] for _ in range(ROUNDS)]
            through_cc, built_in = (statistics.median(column) for column in zip(*times, strict=True))
            print(f"{name:7}  {through_cc * 1e3:6.1f} ms  {built_in * 1e3:5.1f} ms  {built_in / through_cc:11.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
