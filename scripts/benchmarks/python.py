"""The installed Python package beside FMPy, and beside PyFMI if PYFMI_PYTHON names its interpreter.

Imports are timed only in the row that is about them. All contenders must end at the same position.
"""

import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial

from .harness import SCRIPTS, Bench, Row, background, pinned

STEPS = 100_000
NAMES = {"fmpy": "FMPy", "pyfmi": "PyFMI"}


def contest(
    bench: Bench, use: str, tools: list[str], *counts: int, cores: int | None = None
) -> dict[str, float]:
    positions = []

    def seconds(tool: str) -> float:
        python = os.environ["PYFMI_PYTHON"] if tool == "pyfmi" else sys.executable
        script = str(SCRIPTS / "peers" / "python_calls.py")
        text = bench.output([python, script, use, tool, *map(str, counts)])
        taken, position = json.loads(text.splitlines()[-1])
        positions.append(position)
        return float(taken)

    bench.output(bench.command("example pi"))
    runs: dict[str, Callable[[], float]] = {tool: partial(seconds, tool) for tool in tools}
    found = bench.medians({it: pinned(run, cores) if cores else run for it, run in runs.items()})
    if not all(math.isclose(position, positions[0], rel_tol=1e-9) for position in positions):
        raise SystemExit(f"the results differ: {positions}")
    return found


def loop(bench: Bench) -> Iterator[Row]:
    peers = ["fmpy", *(["pyfmi"] if "PYFMI_PYTHON" in os.environ else [])]

    def row(case: str, found: dict[str, float], ours: str, peer: str, target: float | None) -> Row:
        mine, theirs = (found[tool] / STEPS * 1e6 for tool in (ours, peer))
        return Row(f"set, step and get, {case}", "µs", mine, NAMES[peer], theirs, target)

    found = contest(bench, "loop", ["isolated", "in-process", *peers], STEPS)
    for peer in peers:
        yield row("isolated", found, "isolated", peer, 2 if peer == "fmpy" else 1)
    for peer in peers:
        yield row("in process", found, "in-process", peer, 4 if peer == "pyfmi" else None)
    found = contest(bench, "loop", ["isolated", "fmpy"], STEPS, cores=1)
    yield row("isolated, on one core", found, "isolated", "fmpy", None)
    with background(*[["sh", "-c", "while :; do :; done"]] * len(os.sched_getaffinity(0))):
        found = contest(bench, "loop", ["isolated", "fmpy"], STEPS)
    yield row("isolated, every core busy", found, "isolated", "fmpy", None)


def calls(bench: Bench) -> Iterator[Row]:
    found = contest(bench, "simulate", ["ours", "fmpy"], 500, 1000)
    yield Row("1,000 runs of 500 steps", "s", found["ours"], "FMPy", found["fmpy"], 5)


def rows(bench: Bench) -> Iterator[Row]:
    found = contest(bench, "simulate", ["ours", "fmpy"], 1_000_000, 1)
    yield Row("a million rows", "s", found["ours"], "FMPy", found["fmpy"], 10)


def importing(bench: Bench) -> Iterator[Row]:
    script = (
        "import numpy, time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
    )

    def seconds(module: str) -> float:
        return float(bench.output([sys.executable, "-c", script.format(module)]))

    found = bench.medians({it: partial(seconds, it) for it in ("fmi_master", "fmpy")})
    yield Row("import after NumPy", "ms", found["fmi_master"] * 1e3, "FMPy", found["fmpy"] * 1e3)
