"""Model Exchange: the Brusselator with 2 states beside whole commands, and stiff beside calls.

fmusim is taken from the PATH, and PyFMI from the interpreter that PYFMI_PYTHON names. A peer that
is not there is left out. Each stiff peer runs at a tolerance of 1e-6, and we run at the loosest
tolerance that gives no larger error. Our time is from launch to exit, and theirs is the call alone.
"""

import csv
import json
import os
import shutil
import sys
from collections.abc import Iterator
from functools import partial

from .commands import FMPY
from .harness import SCRIPTS, Bench, Row

STOP_TIME = 10
ROWS = 500
EXPERIMENT = f"--stop-time {STOP_TIME} --output-interval {STOP_TIME / ROWS}"


def description(cells: int) -> str:
    """The states, their derivatives, and the one output, which is u of the middle cell."""
    states, middle = 2 * cells, cells // 2 * 2

    def variable(name: str, reference: int, more: str = "", real: str = "") -> str:
        head = f'name="{name}" valueReference="{reference}" {more}'
        return f"<ScalarVariable {head}><Real {real}/></ScalarVariable>"

    def derivative(state: int) -> str:
        reaching = sorted(i for i in (state - 2, state, state ^ 1, state + 2) if 0 <= i < states)
        known = " ".join(str(i + 1) for i in reaching)
        return f'<Unknown index="{states + state + 1}" dependencies="{known}"/>'

    variables = [variable(f"x{i}", i) for i in range(states)]
    variables += [
        variable(f"dx{i}", states + i, "", f'derivative="{i + 1}"') for i in range(states)
    ]
    variables.append(variable("middle", middle, 'causality="output"'))
    initial = "".join(f'<Unknown index="{i + 1}"/>' for i in range(len(variables)))
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="brusselator" guid="b" numberOfEventIndicators="0">
<ModelExchange modelIdentifier="brusselator"/>
<ModelVariables>{"".join(variables)}</ModelVariables>
<ModelStructure>
<Outputs><Unknown index="{len(variables)}" dependencies="{middle + 1}"/></Outputs>
<Derivatives>{"".join(map(derivative, range(states)))}</Derivatives>
<InitialUnknowns>{initial}</InitialUnknowns>
</ModelStructure>
</fmiModelDescription>"""


def build(bench: Bench, cells: int) -> str:
    return bench.fmu("brusselator", description(cells), "linux64", f"-DCELLS={cells}")


def small(bench: Bench) -> Iterator[Row]:
    arguments = f"{EXPERIMENT} --output-file result.csv".split()
    fmu = build(bench, 1)
    peers = {"`fmpy simulate`": ([FMPY, "simulate", fmu, *arguments], 10)}
    if shutil.which("fmusim"):
        peers["fmusim with CVode"] = (["fmusim", "--solver", "cvode", *arguments, fmu], 2)
    commands = {"": [*bench.command(f"run {fmu}"), *arguments]}
    commands |= {name: command for name, (command, _) in peers.items()}
    walls = bench.medians({name: partial(bench.wall, it) for name, it in commands.items()})
    for name, (_, target) in peers.items():
        yield Row("2 states, 500 rows", "ms", walls[""] * 1e3, name, walls[name] * 1e3, target)


def ours(bench: Bench, fmu: str, tolerance: float) -> tuple[float, list[float]]:
    flags = f"{EXPERIMENT} --tolerance {tolerance} --output-file result.csv"
    seconds = bench.wall(bench.command(f"run {fmu} {flags}"))
    with (bench.folder / "result.csv").open(newline="") as file:
        return seconds, [float(row["middle"]) for row in csv.DictReader(file)]


def theirs(bench: Bench, peer: str, fmu: str) -> tuple[float, list[float]]:
    python = sys.executable if peer == "fmpy" else os.environ["PYFMI_PYTHON"]
    script = str(SCRIPTS / "peers" / "stiff_peer.py")
    text = bench.output([python, script, peer, fmu, "1e-6", str(STOP_TIME), str(ROWS)])
    found = json.loads(text.splitlines()[-1])
    return found["seconds"], found["values"]


def beside(bench: Bench, peer: str, fmu: str, case: str, exact: list[float]) -> Row:
    def error(values: list[float]) -> float:
        return max(abs(a - b) for a, b in zip(values, exact, strict=True))

    allowed = error(theirs(bench, peer, fmu)[1])
    tolerances = (10 ** (-exponent / 2) for exponent in range(6, 20))
    tolerance = next(it for it in tolerances if error(ours(bench, fmu, it)[1]) <= allowed)
    walls = bench.medians(
        {1: lambda: ours(bench, fmu, tolerance)[0], 2: lambda: theirs(bench, peer, fmu)[0]}
    )
    return Row(f"{case}, error under {allowed:.0e}", "ms", walls[1] * 1e3, peer, walls[2] * 1e3, 2)


def stiff(bench: Bench) -> Iterator[Row]:
    peers = [*(["pyfmi-sparse", "pyfmi"] if "PYFMI_PYTHON" in os.environ else []), "fmpy"]
    for cells in (100, 1000):
        fmu = build(bench, cells)
        exact = ours(bench, fmu, 1e-11)[1]
        for peer in peers:
            yield beside(bench, peer, fmu, f"{2 * cells:,} stiff states", exact)
