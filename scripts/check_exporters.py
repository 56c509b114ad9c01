#!/usr/bin/env python3
"""Checks fmi-master against FMPy, on FMUs that OpenModelica and PythonFMU export here.

Needs `fmpy`, and uses `omc` and `pythonfmu` where they are installed. Further FMUs may be given.
"""

import argparse
import csv
import importlib.util
import io
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

MODELS = Path(__file__).resolve().parent / "exporters"
STEP = 0.01
STEPS = 100
PATIENCE = 300

Table = list[dict[str, str]]
Check = tuple[str, Callable[[], None]]


class Mismatch(Exception):
    pass


def run(*command: str | Path, status: int = 0) -> subprocess.CompletedProcess[str]:
    ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    if ended.returncode != status:
        raise Mismatch(
            f"{command[0]} ended with status {ended.returncode}:\n{ended.stderr}{ended.stdout[-500:]}"
        )
    return ended


def table(text: str) -> Table:
    return list(csv.DictReader(io.StringIO(text, newline="")))


def compare(ours: Table, theirs: Table) -> None:
    """Both run the same code on the same inputs, so only rounding may differ."""
    if len(ours) != len(theirs) or not ours or len(ours[0]) < 2:
        raise Mismatch(f"{len(ours)} rows against FMPy's {len(theirs)}")
    for row, expected in zip(ours, theirs, strict=True):
        for name, cell in row.items():
            wanted = {"True": "1", "False": "0"}.get(expected[name], expected[name])
            try:
                agrees = abs(float(cell) - float(wanted)) <= 1e-12 * max(1, abs(float(wanted)))
            except ValueError:
                agrees = cell == wanted
            if not agrees:
                raise Mismatch(f"{name} at t = {row['time']} is {cell}; FMPy has {wanted}")


def ours(file: Path, *flags: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    experiment = ["--start-time=0", f"--stop-time={STEP * STEPS}", f"--step-size={STEP}"]
    return run("fmi-master", "run", file, *experiment, *flags, status=status)


def theirs(fmus: Sequence[Path], connections: Sequence[tuple[str, str]], algorithm: str) -> Table:
    """In a process of its own, since an FMU may crash."""
    links = [f"--connect={source}={target}" for source, target in connections]
    loop = [sys.executable, str(MODELS / "fmpy_loop.py"), f"--step={STEP}", f"--steps={STEPS}"]
    run(*loop, f"--algorithm={algorithm}", "--output=theirs.csv", *links, *fmus)
    return table(Path("theirs.csv").read_text())


def alone(fmu: Path) -> None:
    rows = table(ours(fmu).stdout)
    named = [
        {name if name == "time" else f"{fmu.stem}.{name}": cell for name, cell in row.items()}
        for row in rows
    ]
    compare(named, theirs([fmu], [], "jacobi"))


def coupled(fmus: Sequence[Path], connections: Sequence[tuple[str, str]], algorithm: str) -> None:
    text = "".join(f"[models.{fmu.stem}]\nfmu = '{fmu}'\n" for fmu in fmus)
    text += "".join(
        f"[[connections]]\nfrom = '{source}'\nto = '{target}'\n" for source, target in connections
    )
    system = Path("system.toml")
    system.write_text(text)
    together, apart = (
        ours(system, f"--algorithm={algorithm}", f"--nodes={nodes}").stdout
        for nodes in (1, len(fmus))
    )
    if together != apart:
        raise Mismatch("the result depends on the number of nodes")
    compare(table(together), theirs(fmus, connections, algorithm))


def fails_at_045(fmu: Path, phrase: str) -> None:
    ended = ours(fmu, status=1)
    last = float(table(ended.stdout)[-1]["time"])
    if (
        f"error: {fmu.stem}" not in ended.stderr
        or phrase not in ended.stderr
        or not 0.43 < last < 0.47
    ):
        raise Mismatch(f"the last row is at {last}, after:\n{ended.stderr}")


def our_ball() -> None:
    run("fmi-master", "example", "ball", "--output-dir=.")
    ball = Path("bouncingBall.fmu")
    run(sys.executable, "-m", "fmpy.cli", "validate", ball)
    flags = [
        f"--stop-time={STEP * STEPS}",
        f"--output-interval={STEP}",
        "--output-file=simulated.csv",
    ]
    run(sys.executable, "-m", "fmpy.cli", "simulate", ball, *flags)
    compare(table(ours(ball).stdout), table(Path("simulated.csv").read_text()))


def export_modelica() -> None:
    shutil.copy(MODELS / "Models.mo", ".")
    names = ["Plant", "Pi", "Stops", "Asserts"]
    builds = (
        f'buildModelFMU({name}, version="2.0", fmuType="cs", platforms={{"static"}});'
        for name in names
    )
    Path("export.mos").write_text('loadFile("Models.mo");' + "".join(builds) + "getErrorString();")
    log = run("omc", "export.mos").stdout
    if not all(Path(f"{name}.fmu").exists() for name in names):
        raise Mismatch(log)


def export_python() -> None:
    run(sys.executable, "-m", "pythonfmu", "build", "-f", shutil.copy(MODELS / "lag.py", "."))


def checks(further: Sequence[Path]) -> Iterator[Check]:
    plant, pi, lag = Path("Plant.fmu"), Path("Pi.fmu"), Path("PyLag.fmu")
    systems = []
    yield "FMPy validates and simulates our ball", our_ball
    if shutil.which("omc"):
        yield "OpenModelica exports", export_modelica
        yield (
            "a failed assertion is told",
            partial(fails_at_045, Path("Asserts.fmu"), "x is 100% too large"),
        )
        yield "a crash keeps its rows", partial(fails_at_045, Path("Stops.fmu"), "fmi2DoStep")
        further = [plant, pi, *further]
        systems.append(([plant, pi], [("Plant.x", "Pi.x"), ("Pi.F", "Plant.F")]))
    else:
        print("skipped: omc is not on the PATH")
    if importlib.util.find_spec("pythonfmu"):
        yield "PythonFMU exports", export_python
        further = [lag, *further]
        if systems:
            systems.append(
                (
                    [plant, pi, lag],
                    [("Plant.x", "Pi.x"), ("Pi.F", "PyLag.u"), ("PyLag.y", "Plant.F")],
                )
            )
    else:
        print("skipped: pythonfmu is not installed")
    for fmu in further:
        yield f"{fmu} alone", partial(alone, fmu)
    for fmus, connections in systems:
        for algorithm in ("jacobi", "gauss-seidel"):
            yield (
                f"{', '.join(fmu.stem for fmu in fmus)}, {algorithm}",
                partial(coupled, fmus, connections, algorithm),
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, help="the folder of fmi-master [default: on the PATH]")
    parser.add_argument("fmus", nargs="*", type=Path, help="further FMUs, each to be run alone")
    arguments = parser.parse_args()
    # A Python FMU gets the libpython of the first python3 on the PATH, which is to be this one.
    folders = [Path(sys.executable).parent, os.environ["PATH"]]
    if arguments.bin:
        folders.insert(0, arguments.bin.resolve())
    os.environ["PATH"] = os.pathsep.join(map(str, folders))
    further = [fmu.resolve() for fmu in arguments.fmus]
    passed = failed = 0
    has_fmpy = importlib.util.find_spec("fmpy") is not None
    if not has_fmpy:
        print("skipped: fmpy is not installed")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, check in checks(further) if has_fmpy else ():
            try:
                check()
            except (Mismatch, OSError, subprocess.TimeoutExpired) as error:
                failed += 1
                print(f"FAILED  {name}: {error}", flush=True)
            else:
                passed += 1
                print(f"ok      {name}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
