"""Runs the example programs at the reference points, and fits a machine's costs to what was measured there."""

import csv
import json
import os
import subprocess
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import lsq_linear

ROOT = Path(__file__).resolve().parent.parent
PHASES = ("conf", "regv", "range", "load", "exec", "drain", "host")
Vector = NDArray[np.float64]


@dataclass
class Point:
    """One measured run, and the program that repeats it."""

    row: dict[str, str]
    program: Path
    options: list[str]
    measured: Vector  # cycles by phase
    iteration_factor: int = 1

    def run(self, settings: Mapping[str, float] | None = None, values: bool = False) -> tuple[str, dict[str, Any]]:
        """Returns what the program prints, and its figures."""
        report = self.program.with_suffix(".json")
        options = [*self.options, "--json", f"'{report}'", *([] if values else ["--timing-only"])]
        options += [f"--set {key}={value}" for key, value in (settings or {}).items()]
        environment = os.environ | {"CATENA_OPTS": " ".join(options)}
        done = subprocess.run([self.program], env=environment, capture_output=True, text=True, check=True)
        return done.stdout, json.loads(report.read_text())

    def predict(self, settings: Mapping[str, float] | None = None) -> Vector:
        figures = self.run(settings)[1]
        cycles = np.array([figures["cycles"][phase] for phase in PHASES], dtype=float)
        cycles[PHASES.index("exec")] += (self.iteration_factor - 1) * 4 * figures["regions"][0]["iterations"]
        return cycles


class Workshop:
    """Builds the programs of the reference points in a scratch folder."""

    def __init__(self, catena: Path, folder: Path) -> None:
        self.catena = catena
        self.folder = folder
        self.built: dict[tuple[str, str], Path] = {}

    def build(self, row: Mapping[str, str]) -> Path:
        key = (row["program"], row["defines"])
        if key not in self.built:
            self.built[key] = self.folder / f"point{len(self.built)}"
            source = ROOT / "examples" / "imax" / f"{row['program']}.c"
            command = [self.catena, "cc", "-O1", "-DEMAX6", *row["defines"].split(), source, "-o", self.built[key]]
            subprocess.run([str(word) for word in command], check=True)
        return self.built[key]

    def csim_points(self) -> list[Point]:
        return [
            Point(row, self.build(row), ["--set driver=2023"], np.array([float(row[name]) for name in columns]))
            for row in read_rows("csim.csv")
            for columns in [(*PHASES[:-1], "between")]
        ]

    def board_points(self) -> list[Point]:
        points = []
        for row in read_rows("vu440.csv"):
            times = [float(row[f"{phase}_ms"]) for phase in PHASES[:-1]]
            cycles = np.array([*times, float(row["total_ms"]) - sum(times)]) * float(row["clock_mhz"]) * 1e3
            options = ["--machine imax2-vu440", f"--set link.lanes={row['link_lanes']}"]
            options += [f"--set {key}={row[key]}" for key in ("lmm_kib", "clock_mhz")]
            points.append(Point(row, self.build(row), options, cycles, int(row["iteration_factor"])))
        return points

    def preset(self, name: str, keys: Sequence[str]) -> dict[str, float]:
        """The values that a preset has for dotted keys."""
        text = subprocess.run([self.catena, "machines", name], capture_output=True, text=True, check=True).stdout
        values = {}
        for key in keys:
            node: Any = tomllib.loads(text)
            for part in key.split("."):
                node = node[part]
            values[key] = float(node)
        return values


def read_rows(name: str) -> list[dict[str, str]]:
    with (ROOT / "bench" / "references" / name).open(newline="") as file:
        return list(csv.DictReader(file))


class Fit:
    """Cycles are linear in the costs, so the simulator itself gives each cost's effect on each phase."""

    def __init__(self, points: Sequence[Point], start: Mapping[str, float]) -> None:
        self.points = points
        self.keys = list(start)
        self.start = np.array(list(start.values()))
        self.base = [point.predict() for point in points]
        self.effects = [
            np.column_stack([point.predict({key: start[key] + 1}) - base for key in self.keys])
            for point, base in zip(points, self.base, strict=True)
        ]

    def costs(self, without: int | None = None) -> Vector:
        """The costs with the least squared error in phases and totals, each as a share of its point's total.

        No cost is negative, and a beat takes at least a cycle.
        """
        matrix, target = [], []
        for index, point in enumerate(self.points):
            if index != without:
                wanted = point.measured - self.base[index] + self.effects[index] @ self.start
                scale = 1 / point.measured.sum()
                matrix += [self.effects[index] * scale, self.effects[index].sum(axis=0) * scale]
                target += [wanted * scale, wanted.sum() * scale]
        least = [1.0 if key in ("link.load_beat", "link.drain_beat") else 0.0 for key in self.keys]
        return np.asarray(lsq_linear(np.vstack(matrix), np.hstack(target), (least, np.inf), method="bvls").x)

    def left_out(self) -> list[Vector]:
        """Each point's cycles by phase, run with the costs of a fit to all the other points."""
        return [
            point.predict(dict(zip(self.keys, self.costs(without=index), strict=True)))
            for index, point in enumerate(self.points)
        ]
