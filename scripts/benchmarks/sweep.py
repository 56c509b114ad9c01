"""`sweep` of the ball's restitution, beside FMPy in a process pool on the same cores.

Both write a CSV for each case, and the results are compared. FMPy gets the FMU unpacked and its
description parsed once, and its imports are not timed. Ours is timed from launch to exit, with its
summary and page.
"""

import csv
import math
import multiprocessing
import os
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import fmpy
from fmpy.util import write_csv

from .harness import Bench, Row

FMU = "bouncingBall.fmu"
STOP_TIME = 12.5
# Exact in binary, so that both take the same steps: FMPy gets each by subtracting times.
STEP = 0.125

# Set before the pool is forked.
unpacked: dict[str, Any] = {}


def result_file(folder: Path, case: int) -> Path:
    return folder / f"case-{case + 1:04}.csv"


def simulate(restitution: float, path: Path) -> None:
    rows = fmpy.simulate_fmu(
        **unpacked,
        validate=False,
        stop_time=STOP_TIME,
        output_interval=STEP,
        start_values={"e": restitution},
    )
    write_csv(path, rows)


def time_fmpy(fmu: Path, restitutions: list[float], output: Path) -> float:
    shutil.rmtree(output, ignore_errors=True)
    start = time.perf_counter()
    output.mkdir()
    folder = fmpy.extract(fmu, unzipdir=output / "fmu")
    description = fmpy.read_model_description(folder, validate=False)
    unpacked.update(filename=folder, model_description=description)
    cases = [(value, result_file(output, case)) for case, value in enumerate(restitutions)]
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        pool.starmap(simulate, cases)
    return time.perf_counter() - start


def time_ours(bench: Bench, restitutions: list[float], output: Path) -> float:
    shutil.rmtree(output, ignore_errors=True)
    (bench.folder / "cases.csv").write_text("e\n" + "".join(f"{e}\n" for e in restitutions))
    flags = f"--output-dir {output.name} --stop-time {STOP_TIME} --step-size {STEP}"
    return bench.wall(bench.command(f"sweep {FMU} --cases cases.csv {flags}"))


def heights(path: Path) -> list[float]:
    with path.open(newline="") as file:
        return [float(row["h"]) for row in csv.DictReader(file)]


def compare(ours: Path, theirs: Path, cases: int) -> None:
    for case in range(cases):
        columns = (heights(result_file(folder, case)) for folder in (ours, theirs))
        if not all(math.isclose(a, b, abs_tol=1e-9) for a, b in zip(*columns, strict=True)):
            raise SystemExit(f"the results of case {case + 1} differ")


def sweep(bench: Bench) -> Iterator[Row]:
    ours, theirs = bench.folder / "our-cases", bench.folder / "their-cases"
    for cases in (1000, 10_000):
        restitutions = [0.5 + 0.45 * case / cases for case in range(cases)]
        walls = bench.medians(
            {
                ours: partial(time_ours, bench, restitutions, ours),
                theirs: partial(time_fmpy, bench.folder / FMU, restitutions, theirs),
            }
        )
        compare(ours, theirs, cases)
        yield Row(f"{cases:,} cases", "s", walls[ours], "FMPy in a process pool", walls[theirs], 2)
