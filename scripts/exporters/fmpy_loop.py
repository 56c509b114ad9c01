"""Steps coupled FMUs through FMPy in a plain loop, and writes every variable as CSV."""

import argparse
import csv
import tempfile
from itertools import pairwise
from pathlib import Path

import fmpy


class Model:
    def __init__(self, path: Path, folder: Path, stop: float) -> None:
        description = fmpy.read_model_description(str(path), validate=False)
        self.variables = {variable.name: variable for variable in description.modelVariables}
        unpacked = fmpy.extract(str(path), str(folder / path.stem))
        self.fmu = fmpy.instantiate_fmu(unpacked, description, fmi_type="CoSimulation")
        tolerance = description.defaultExperiment and description.defaultExperiment.tolerance
        self.fmu.setupExperiment(
            tolerance=tolerance and float(tolerance), startTime=0, stopTime=stop
        )
        self.fmu.enterInitializationMode()

    def get(self, name: str) -> object:
        variable = self.variables[name]
        getter = getattr(self.fmu, "get" + variable.type.replace("Enumeration", "Integer"))
        value = getter([variable.valueReference])[0]
        return value.decode() if isinstance(value, bytes) else value

    def set(self, name: str, value: object) -> None:
        self.fmu.setReal([self.variables[name].valueReference], [value])


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--step", type=float, required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--algorithm", choices=["jacobi", "gauss-seidel"], required=True)
    parser.add_argument(
        "--connect", action="append", default=[], metavar="a.y=b.u", help="of Reals"
    )
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("fmus", nargs="+", type=Path, help="in stepping order")
    arguments = parser.parse_args()
    times = [round(point * arguments.step, 12) for point in range(arguments.steps + 1)]
    stop = max(times[-1], times[-2] + arguments.step)
    models = {path.stem: Model(path, folder, stop) for path in arguments.fmus}
    connections = [[end.split(".", 1) for end in text.split("=")] for text in arguments.connect]

    def read(name: str) -> dict[str, object]:
        return {
            f"{name}.{variable}": models[name].get(variable) for variable in models[name].variables
        }

    for _ in models:
        for (source, output), (target, variable) in connections:
            models[target].set(variable, models[source].get(output))
    row: dict[str, object] = {"time": 0.0}
    for name, model in models.items():
        model.fmu.exitInitializationMode()
        row |= read(name)
    rows = [row]
    for time, end in pairwise(times):
        row = rows[-1] | {"time": end}
        sources = row if arguments.algorithm == "gauss-seidel" else rows[-1]
        for name, model in models.items():
            for (source, output), (target, variable) in connections:
                if target == name:
                    model.set(variable, sources[f"{source}.{output}"])
            model.fmu.doStep(time, arguments.step)
            row |= read(name)
        rows.append(row)
    with arguments.output.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(row))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
