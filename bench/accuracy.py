"""Prints the tables of docs/accuracy.md, and fails if an error is beyond its limit. `bench/accuracy` runs this."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from calibration import PHASES, Fit, Point, Vector, Workshop

# The costs that the totals can tell apart. The others were measured phase by phase.
CSIM_KEYS = [
    f"host.warm.{key}" for key in ("register_word", "register_chip_word", "load_descriptor", "chip_descriptor")
]
BOARD_KEYS = [
    *(f"link.{key}" for key in ("load_beat", "drain_beat", "serial_load_beat", "serial_drain_beat", "serial_word")),
    *(f"host.warm.{key}" for key in ("register_word", "range_word", "load_descriptor")),
    "host.cold.conf",
    "host.between_descriptor",
]


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print()
    for cells in (heading, ["---", *["---:"] * (len(heading) - 1)], *rows):
        print("| " + " | ".join(cells) + " |")


def error(predicted: float, measured: float) -> float:
    return 100 * (predicted / measured - 1)


def launch_total(cycles: Vector) -> float:
    """The authors' simulator does not count the host's work between launches."""
    return float(cycles[:-1].sum())


def csim_errors(point: Point) -> tuple[bool, dict[str, float]]:
    """Whether everything that must be exact is, and the other errors in percent."""
    printed, figures = point.run(values=True)
    exact = {
        "launches": figures["launches"],
        **{f"{kind}_{way}": figures[kind][way] for kind in ("bytes", "transfers") for way in ("loaded", "drained")},
    }
    matches = printed.split() == ["checksum", point.row["checksum"]] and not figures["hazards"]
    matches = matches and all(int(point.row[name]) == value for name, value in exact.items())
    cycles = np.array([figures["cycles"][phase] for phase in PHASES], dtype=float)
    return matches, {
        "array busy": error(figures["busy"]["array"], float(point.row["hw_exec"])),
        "DMA busy": error(figures["busy"]["dma"], float(point.row["hw_dma"])),
        **{phase: error(cycles[index], point.measured[index]) for index, phase in enumerate(PHASES)},
        "total": error(launch_total(cycles), launch_total(point.measured)),
    }


def report_csim(points: Sequence[Point], fit: Fit | None) -> bool:
    results = [csim_errors(point) for point in points]
    errors = {name: np.abs([each[name] for _, each in results]) for name in results[0][1]}
    if fit is not None:
        pairs = zip(fit.left_out(), points, strict=True)
        errors["total, left out"] = np.abs([error(launch_total(own), launch_total(p.measured)) for own, p in pairs])
    exact = sum(matches for matches, _ in results)
    print(f"\nimax2: checksum, launches, bytes and transfers are exact at {exact} of {len(points)} points.")
    print_table(["error", "mean", "worst"], [[k, f"{v.mean():.1f}%", f"{v.max():.1f}%"] for k, v in errors.items()])
    rows = []
    for name in dict.fromkeys(point.row["program"] for point in points):
        own = errors["total"][[point.row["program"] == name for point in points]]
        rows.append([name, str(len(own)), f"{own.mean():.1f}%", f"{own.max():.1f}%"])
    print_table(["error of the total", "points", "mean", "worst"], rows)
    busy = max(errors["array busy"].max(), errors["DMA busy"].max())
    return bool(exact == len(points) and busy <= 1 and errors["total"].mean() <= 4 and errors["total"].max() <= 10)


def report_board(fit: Fit) -> bool:
    rows, worst = [], 0.0
    for point, preset, left_out in zip(fit.points, fit.base, fit.left_out(), strict=True):
        row = point.row
        totals = [error(cycles.sum(), point.measured.sum()) for cycles in (preset, left_out)]
        name = row["program"] + (", one value a slot" if point.iteration_factor > 1 else "")
        phases = [f"{error(left_out[index], point.measured[index]):+.0f}%" for index in range(len(PHASES) - 1)]
        rows.append(
            [name, row["lmm_kib"], row["link_lanes"], row["total_ms"], *(f"{e:+.1f}%" for e in totals), *phases]
        )
        worst = max(worst, *map(abs, totals))
    print("\nimax2-vu440: the phases are those of the fit that left the row out.")
    print_table(["program", "KiB", "lanes", "board, ms", "preset", "left out", *PHASES[:-1]], rows)
    return worst <= 10


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/accuracy", description=__doc__)
    parser.add_argument("catena", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--quick", action="store_true", help="skip the fits to the cycle-level simulator")
    parser.add_argument("--fit", action="store_true", help="also print the costs that fit best")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(arguments.catena, Path(folder))
        points = workshop.csim_points()
        csim = None if arguments.quick else Fit(points, workshop.preset("imax2", CSIM_KEYS))
        board = Fit(workshop.board_points(), workshop.preset("imax2-vu440", BOARD_KEYS))
        passed = [report_csim(points, csim), report_board(board)]
        for fit in (csim, board):
            if arguments.fit and fit is not None:
                print("", *(f"{k} = {v:.3g}" for k, v in zip(fit.keys, fit.costs(), strict=True)), sep="\n")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
