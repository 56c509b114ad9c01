"""Error against wall time for each coupling method, beside libcosim's fixed step and its ECCO.

Both masters run the same OSP file. The systems are linear, so the error is measured against the
exact solution: it is the largest of any position, as a share of that position's range. Each method
takes ever finer settings, and its time for an error of 0.1% is interpolated between two of them.
We record a row every 10 ms. libcosim, at its best, has no threads and records nothing while timed.
"""

import csv
import json
import math
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from .harness import SCRIPTS, Bench, Row

GOAL = 1e-3
STEPS = [digit * 10.0**-power for power in range(3, 8) for digit in (10, 5, 2.5)]
TOLERANCES = [digit * 10.0**-power for power in range(2, 14) for digit in (10, 3)]
ENERGIES = [10.0**-power for power in range(16)]
EXPORTED = SCRIPTS.parent / "target" / "benchmark-fmus"
HELD, FIXED, ECCO = "held inputs", "libcosim, fixed step", "libcosim, ECCO"


@dataclass
class Case:
    name: str
    stop: float
    #: Each model's FMU and start values.
    models: dict[str, tuple[str, dict[str, float]]]
    #: Source, target, and the power bond if it is part of one.
    connections: list[tuple[str, str, str]]
    #: The positions q follow q'' = stiffness (q - rest) + damping q', from q = first and q' = 0.
    positions: list[str]
    stiffness: list[list[float]]
    damping: list[list[float]]
    first: list[float]
    rest: list[float]
    rolls_back: bool

    def error(self, columns: dict[str, list[float]]) -> float:
        matrix = np.block(
            [[np.zeros((2, 2)), np.eye(2)], [np.array(self.stiffness), np.array(self.damping)]]
        )
        rates, modes = np.linalg.eig(matrix)
        weights = np.linalg.solve(modes, [*np.subtract(self.first, self.rest), 0, 0])
        exact, course = (
            (np.exp(np.outer(times, rates)) * weights @ modes.T).real[:, :2]
            for times in (np.array(columns["time"]), np.linspace(0, self.stop, 10_000))
        )
        found = np.transpose([columns[name] for name in self.positions]) - self.rest
        return float(np.max(np.abs(found - exact) / np.ptp(course, axis=0)))

    def write(self, bench: Bench, step: float = 0.01, energy: float | None = None) -> str:
        """Given an `energy`, the algorithm is ECCO with that tolerance, and libcosim's usual gains."""

        def end(name: str, causality: str) -> str:
            model, variable = name.split(".")
            return f'<Variable simulator="{model}" name="{variable}" causality="{causality}"/>'

        simulators = "".join(
            f'<Simulator name="{name}" source="{fmu}"><InitialValues>'
            + "".join(
                f'<InitialValue variable="{variable}"><Real value="{value}"/></InitialValue>'
                for variable, value in values.items()
            )
            + "</InitialValues></Simulator>"
            for name, (fmu, values) in self.models.items()
        )
        connections = "".join(
            (f'<VariableConnection powerBond="{bond}">' if bond else "<VariableConnection>")
            + f"{end(source, 'output')}{end(target, 'input')}</VariableConnection>"
            for source, target, bond in self.connections
        )
        settings = {
            "SafetyFactor": 0.99,
            "StepSize": 1e-6,
            "MinimumStepSize": 1e-7,
            "MaximumStepSize": 0.01,
            "MinimumChangeRate": 0.2,
            "MaximumChangeRate": 1.5,
            "ProportionalGain": 0.2,
            "IntegralGain": 0.15,
            "RelativeTolerance": 1e-6,
            "AbsoluteTolerance": energy or 1,
        }
        ecco = "".join(f"<{name}>{value}</{name}>" for name, value in settings.items())
        (bench.folder / "OspSystemStructure.xml").write_text(
            '<OspSystemStructure xmlns="http://opensimulationplatform.com/MSMI/OSPSystemStructure"'
            f' version="0.1"><BaseStepSize>{step:g}</BaseStepSize>'
            f"<Algorithm>{'ecco' if energy else 'fixedStep'}</Algorithm>"
            f"<Simulators>{simulators}</Simulators><Connections>{connections}</Connections>"
            f"<EccoConfiguration>{ecco}</EccoConfiguration></OspSystemStructure>"
        )
        return "OspSystemStructure.xml"


QUARTER_CAR = Case(
    name="quarter car",
    stop=4,
    models={"chassis": ("chassis.fmu", {"m": 400}), "wheel": ("wheel.fmu", {"road": 0.1})},
    connections=[
        ("wheel.z", "chassis.zw", ""),
        ("wheel.v", "chassis.vw", "suspension"),
        ("chassis.F", "wheel.F", "suspension"),
    ],
    positions=["chassis.z", "wheel.z"],
    stiffness=[[-15e3 / 400, 15e3 / 400], [15e3 / 40, -165e3 / 40]],
    damping=[[-1e3 / 400, 1e3 / 400], [1e3 / 40, -1e3 / 40]],
    first=[0, 0],
    rest=[0.1, 0.1],
    rolls_back=True,
)
MODELICA = Case(
    name="three OpenModelica FMUs",
    stop=0.5,
    models={
        "left": ("Mass.fmu", {"x0": 1}),
        "link": ("Link.fmu", {"c": 1000}),
        "right": ("Mass.fmu", {"x0": 0}),
    },
    # libcosim refuses a file with more than one power bond.
    connections=[
        ("left.x", "link.x1", ""),
        ("left.v", "link.v1", "left"),
        ("link.F1", "left.F", "left"),
        ("right.x", "link.x2", ""),
        ("right.v", "link.v2", ""),
        ("link.F2", "right.F", ""),
    ],
    positions=["left.x", "right.x"],
    stiffness=[[-1100, 1000], [1000, -1100]],
    damping=[[-2.2, 2], [2, -2.2]],
    first=[1, 0],
    rest=[0, 0],
    rolls_back=False,
)


@dataclass
class Point:
    """Seconds in all, and from the first step on."""

    error: float
    whole: float
    stepping: float


def ours(bench: Bench, case: Case, system: str, flags: str) -> Point:
    recorded = " ".join(f"--output-variable {name}" for name in case.positions)
    files = "--output-file result.csv --timings-file timings.csv"
    experiment = f"--stop-time {case.stop} --output-interval 0.01"
    command = bench.command(f"run {system} {experiment} {recorded} {files} {flags}")
    times = [
        (bench.wall(command), max(float(row["stepping"]) for row in bench.timings().values()))
        for _ in range(bench.repeats)
    ]
    with (bench.folder / "result.csv").open() as file:
        rows = list(csv.DictReader(file))
    columns = {name: [float(row[name]) for row in rows] for name in rows[0]}
    return Point(case.error(columns), *np.median(times, axis=0))


def libcosim(bench: Bench, case: Case, system: str) -> Point:
    """Python's own start is not timed."""
    preload = f"LD_PRELOAD={bench.compile('one_core', '-shared', '-fPIC')}"
    script = str(SCRIPTS / "peers" / "libcosim_accuracy.py")
    flags = [f"--stop={case.stop}", f"--repeats={bench.repeats}", "--output=peer.json"]
    bench.output(["env", preload, sys.executable, script, system, *case.positions, *flags])
    found = json.loads((bench.folder / "peer.json").read_text())
    return Point(case.error(found["columns"]), *np.median(found["times"], axis=0))


def refine(measure: Callable[[float], Point], settings: list[float], floor: float) -> list[Point]:
    """Stops at the first setting whose error is under `floor`."""
    points = []
    for setting in settings:
        points.append(measure(setting))
        if points[-1].error < floor:
            break
    return points


def curves(bench: Bench, case: Case) -> dict[str, list[Point]]:
    def fixed(flags: str, step: float) -> Point:
        return ours(bench, case, case.write(bench, step), flags)

    def controlled(flags: str, tolerance: float) -> Point:
        return ours(bench, case, case.write(bench), f"{flags} --coupling-tolerance {tolerance:g}")

    # Held inputs take ten times as long for each further digit, so they stop at the goal.
    first_order: dict[str, tuple[Callable[[float], Point], list[float]]] = {
        FIXED: (lambda step: libcosim(bench, case, case.write(bench, step)), STEPS),
        ECCO: (lambda it: libcosim(bench, case, case.write(bench, energy=it)), ENERGIES),
        HELD: (partial(fixed, ""), STEPS),
        "ecco": (lambda it: ours(bench, case, case.write(bench, energy=it), ""), ENERGIES),
    }
    higher_order = {
        "extrapolation 1": (partial(fixed, "--extrapolation 1"), STEPS),
        "extrapolation 2": (partial(fixed, "--extrapolation 2"), STEPS),
        "step control": (partial(controlled, ""), TOLERANCES),
        "step control, extrapolation 2": (partial(controlled, "--extrapolation 2"), TOLERANCES),
    }
    if case.rolls_back:
        higher_order["implicit"] = (partial(fixed, "--algorithm implicit"), STEPS)
    return {name: refine(*it, GOAL) for name, it in first_order.items()} | {
        name: refine(*it, GOAL / 10) for name, it in higher_order.items()
    }


def time_to_goal(points: list[Point], field: str) -> float:
    """On a straight line in the logarithms. A setting that is coarse enough counts as it is."""
    if points[0].error <= GOAL:
        return float(getattr(points[0], field))
    for coarse, fine in pairwise(points):
        if fine.error <= GOAL:
            share = math.log(coarse.error / GOAL) / math.log(coarse.error / fine.error)
            return float(getattr(coarse, field) ** (1 - share) * getattr(fine, field) ** share)
    return math.inf


def draw(bench: Bench, case: Case, found: dict[str, list[Point]], name: str) -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    figure.suptitle(f"Error against wall time: {case.name}, {case.stop} s")
    titles = {"whole": "with loading the FMUs", "stepping": "from the first step on"}
    for axes, (field, title) in zip(
        figure.subplots(1, 2, sharey=True), titles.items(), strict=True
    ):
        for method, points in found.items():
            times = [getattr(point, field) * 1e3 for point in points]
            style = "s--" if method in (FIXED, ECCO) else "o-"
            axes.loglog(times, [point.error for point in points], style, markersize=4, label=method)
        axes.axhline(GOAL, color="gray", linewidth=0.8)
        axes.set(xlabel=f"ms, {title}", ylim=(GOAL / 100, 1))
    figure.axes[0].set_ylabel("largest error, as a share of the range")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    if bench.figures:
        with rc_context({"svg.fonttype": "none"}):
            figure.savefig(bench.figures / name, metadata={"Date": None, "Creator": None})


def compare(bench: Bench, case: Case, figure: str) -> Iterator[Row]:
    found = curves(bench, case)
    draw(bench, case, found, figure)
    for field, unit in [("whole", "ms to 0.1%, in all"), ("stepping", "ms to 0.1%, stepping")]:
        times = {name: time_to_goal(points, field) * 1e3 for name, points in found.items()}
        peer = min(FIXED, ECCO, key=times.__getitem__)
        own = [name for name in times if name not in (FIXED, ECCO)]
        best = min(own, key=times.__getitem__)
        for name in own:
            target = 10 if name == best else None
            yield Row(f"{case.name}, {name}", unit, times[name], peer, times[peer], target)
        yield Row(f"{case.name}, {best}", unit, times[best], f"our {HELD}", times[HELD], 5)


def quarter_car(bench: Bench) -> Iterator[Row]:
    bench.output(bench.command("example quarter-car --output-dir car"))
    for fmu in (bench.folder / "car").glob("*.fmu"):
        shutil.copy(fmu, bench.folder)
    yield from compare(bench, QUARTER_CAR, "coupling-quarter-car.svg")


def modelica(bench: Bench) -> Iterator[Row]:
    """The FMUs have CVODE inside. They are exported once, with the `omc` that is on the PATH."""
    names = ["Mass", "Link"]
    if not all((EXPORTED / f"{name}.fmu").exists() for name in names):
        EXPORTED.mkdir(parents=True, exist_ok=True)
        shutil.copy(SCRIPTS / "exporters" / "Link.mo", EXPORTED)
        script = 'loadFile("Link.mo"); setCommandLineOptions("--fmiFlags=s:cvode");' + "".join(
            f'buildModelFMU({name}, version="2.0", fmuType="cs", platforms={{"static"}});'
            for name in names
        )
        (EXPORTED / "export.mos").write_text(script)
        subprocess.run(["omc", "export.mos"], cwd=EXPORTED, check=True, stdout=sys.stderr)
    for name in names:
        shutil.copy(EXPORTED / f"{name}.fmu", bench.folder)
    yield from compare(bench, MODELICA, "coupling-openmodelica.svg")
