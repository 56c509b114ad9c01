#!/usr/bin/env python3
"""Times `fmi-master sweep` against FMPy in a process pool on the same cores. Prints one JSON line.

Both run the bouncing ball for many restitutions, and write a CSV for each case. FMPy gets the FMU
unpacked and its description parsed once, and its imports are not timed; fmi-master is timed from
launch to exit, with its summary and page. The results are compared.
"""

import argparse
import csv
import json
import math
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import fmpy
from fmpy.util import write_csv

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


def time_fmpy(fmu: Path, restitutions: list[float], output: Path, cores: int) -> float:
    start = time.perf_counter()
    output.mkdir()
    folder = fmpy.extract(fmu, unzipdir=output / "fmu")
    description = fmpy.read_model_description(folder, validate=False)
    unpacked.update(filename=folder, model_description=description)
    cases = [(value, result_file(output, case)) for case, value in enumerate(restitutions)]
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        pool.starmap(simulate, cases)
    return time.perf_counter() - start


def time_ours(master: Path, fmu: Path, restitutions: list[float], output: Path) -> float:
    table = output.with_suffix(".csv")
    table.write_text("e\n" + "".join(f"{value}\n" for value in restitutions))
    command: list[str | Path] = [master, "sweep", fmu, "--cases", table, "--output-dir", output]
    command += ["--stop-time", str(STOP_TIME), "--step-size", str(STEP)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return seconds


def heights(path: Path) -> list[float]:
    with path.open(newline="") as file:
        return [float(row["h"]) for row in csv.DictReader(file)]


def compare(ours: Path, theirs: Path, cases: int) -> None:
    for case in range(cases):
        columns = (heights(result_file(folder, case)) for folder in (ours, theirs))
        if not all(math.isclose(a, b, abs_tol=1e-9) for a, b in zip(*columns, strict=True)):
            raise SystemExit(f"the results of case {case + 1} differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="has fmi-master and fmi-node")
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3, help="the medians are reported")
    arguments = parser.parse_args()
    master = arguments.bin.resolve() / "fmi-master"
    cores = len(os.sched_getaffinity(0))
    restitutions = [0.5 + 0.45 * case / arguments.cases for case in range(arguments.cases)]
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([master, "example", "ball"], cwd=folder, capture_output=True, check=True)
        for repeat in range(arguments.repeats):
            ours.append(time_ours(master, folder / FMU, restitutions, folder / f"ours{repeat}"))
            theirs.append(time_fmpy(folder / FMU, restitutions, folder / f"fmpy{repeat}", cores))
        compare(folder / "ours0", folder / "fmpy0", arguments.cases)
    our_median, their_median = statistics.median(ours), statistics.median(theirs)
    figures = {
        "cases": arguments.cases,
        "steps": round(STOP_TIME / STEP),
        "cores": cores,
        "fmi_master_seconds": round(our_median, 4),
        "fmpy_seconds": round(their_median, 4),
        "speedup": round(their_median / our_median, 2),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
