"""The commands of `fmi-master` that give one answer."""

import json
import os
from collections.abc import Mapping
from typing import Any, Unpack, cast

from . import _native
from ._keywords import CompareOptions, Path, RunOptions, Table, as_file, flags, is_path, text
from ._native import Host
from ._results import Comparison, Report, Result, keeping
from ._simulation import Simulation
from ._system import System, source


def simulate(
    filename: Path | System, *, isolated: bool = True, **options: Unpack[RunOptions]
) -> Result:
    """Runs an FMU, a system file or a `System` to its end, as `fmi-master run` does.

    `start_values` is a dict, `output` lists what to record, and `input` and `reference` are CSV
    files, structured arrays, DataFrames or dicts of columns. `report=True` keeps the run's page
    in the result, and no CSV is written without `output_file`.

    An `Error`, or a `KeyboardInterrupt`, has the finished rows as its `result`.

    With `isolated=False` the FMUs run in this process, and the keywords are a `Simulation`'s.
    """
    if not isolated:
        with Simulation(filename, isolated=False, **cast(Any, options)) as simulation:
            return simulation.run()
    with Host() as host:

        def so_far() -> Result | None:
            if not (columns := host.take_rows()):
                return None
            result = Result._of(columns)
            result.models, result.report = host.models, page(host, options)
            if estimate := host.estimate():
                result.error_estimate = json.loads(estimate)
            return result

        with keeping(so_far):
            host.run(source(filename), flags(host, options))
        return cast(Result, so_far())


def check(filename: Path | System, **options: Unpack[RunOptions]) -> str:
    """Says what `simulate` would do with the same arguments, or raises every mistake at once."""
    with Host() as host:
        return host.check(source(filename), flags(host, options))


def info(filename: Path) -> dict[str, Any]:
    """Describes an FMU and its variables, as `fmi-master info --json` does. No code of it runs."""
    return dict(json.loads(_native.info(text(filename))))


def compare(result: Table, reference: Table, **options: Unpack[CompareOptions]) -> Comparison:
    """Compares each column of `reference` with the result's, as `fmi-master compare` does.

    Each is a CSV file, a structured array, a DataFrame or a dict of columns, and their times may
    differ. In a test, call `check()` on what this returns.
    """
    with Host() as host:
        files = as_file(host, result, "result"), as_file(host, reference, "reference")
        agrees, words, found = host.compare(*files, flags(host, options))
        return Comparison(agrees, words, json.loads(found)["variables"], page(host, options))


def report(result: Table) -> Report:
    """Draws a result, or any table with a column `time`, as a page that shows in a notebook.

    A run that was given `report=True` has a page with its models and its timing too.
    """
    if isinstance(result, Result) and result.report:
        return result.report
    title = os.path.basename(result) if is_path(result) else "Result"
    if isinstance(result, Result):
        titles = {name: f"{name} [{unit}]" for name, unit in result.units.items()}
        result = {titles.get(name, name): result[name] for name in result.dtype.names or ()}
    with Host() as host:
        return Report(host.draw(as_file(host, result, "result"), title))


def page(host: Host, options: Mapping[str, Any]) -> Report | None:
    path = host.path("report.html") if options.get("report") is True else options.get("report")
    return Report._read(path) if path and os.path.isfile(path) else None


simulate.__doc__ = f"{simulate.__doc__}\n{_native.describe('run')}"
compare.__doc__ = f"{compare.__doc__}\n{_native.describe('compare')}"
