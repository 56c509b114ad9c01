"""Whole commands: start-up, input files, `check` and `report`."""

import csv
import math
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .harness import Bench, Row
from .systems import mesh

FMPY = str(Path(sys.executable).with_name("fmpy"))


def beside_fmpy(bench: Bench, case: str, arguments: str, target: float) -> Row:
    arguments += " --output-file result.csv"
    ours = partial(bench.wall, bench.command(f"run {arguments}"))
    walls = bench.medians({1: ours, 2: partial(bench.wall, [FMPY, "simulate", *arguments.split()])})
    return Row(case, "ms", walls[1] * 1e3, "`fmpy simulate`", walls[2] * 1e3, target)


def start_up(bench: Bench) -> Iterator[Row]:
    """One FMU, launch to exit."""
    yield beside_fmpy(bench, "the ball, 100 steps", "bouncingBall.fmu --output-interval 0.1", 10)
    experiment = "--output-interval 0.1 --stop-time 1"
    yield beside_fmpy(bench, "2,000 variables, 10 steps", f"wide1000.fmu {experiment}", 2)
    small, large = (bench.command(f"run wide{width}.fmu {experiment}") for width in (1000, 131_072))
    walls = bench.medians({1: partial(bench.wall, small), 2: partial(bench.wall, large)})
    linear = walls[1] * 131.072 * 1e3
    yield Row("262,144 variables, 10 steps", "ms", walls[2] * 1e3, "linear growth", linear)


def input_file(bench: Bench) -> Iterator[Row]:
    """A long table of two signals, over 1,000 steps."""
    for rows in (100_000, 1_000_000):
        lines = (f"{row * 100 / rows},{math.sin(row)},{math.cos(row)}\n" for row in range(rows))
        (bench.folder / "input.csv").write_text('"time","u[1]","u[2]"\n' + "".join(lines))
        arguments = "wide2.fmu --input-file input.csv --output-interval 0.1 --stop-time 100"
        yield beside_fmpy(bench, f"{rows:,} rows", arguments, 2)


def check(bench: Bench) -> Iterator[Row]:
    """No peer has it, so each size stands beside ten times the time of a tenth of it."""
    commands = {
        count: bench.command(f"check {mesh(count).write(bench, f'{count}.toml')}")
        for count in (100, 1000, 10_000)
    }
    walls = bench.medians(
        {count: partial(bench.wall, command) for count, command in commands.items()}
    )
    for count in (1000, 10_000):
        yield Row(
            f"mesh of {count:,}",
            "ms",
            walls[count] * 1e3,
            "linear growth",
            walls[count // 10] * 1e4,
        )


def report(bench: Bench) -> Iterator[Row]:
    """A page from a CSV of 20 balls."""

    def read() -> float:
        start = time.perf_counter()
        with (bench.folder / "long.csv").open() as file:
            sum(1 for _ in csv.reader(file))
        return time.perf_counter() - start

    for rows in (100_000, 1_000_000):
        experiment = f"--step-size {1 / rows} --stop-time 1 --output-file long.csv"
        bench.output(bench.command(f"ring --nodes 20 --open --transport shm {experiment}"))
        ours = partial(bench.wall, bench.command("report long.csv --output-file page.html"))
        walls = bench.medians({1: ours, 2: read})
        yield Row(
            f"{rows:,} rows",
            "ms",
            walls[1] * 1e3,
            "Python's csv, only splitting it",
            walls[2] * 1e3,
        )
