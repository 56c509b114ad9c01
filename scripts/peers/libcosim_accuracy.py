#!/usr/bin/env python3
"""Runs an OSP system in libcosim, through libcosimpy: a benchmark peer.

It writes JSON. `columns` has the variables about every 10 ms. `times` has the seconds that further
runs took, which record nothing: in all, and from the first step on.
"""

import argparse
import json
import time
from pathlib import Path

from libcosimpy.CosimEnums import CosimVariableCausality, CosimVariableType
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimLogging import CosimLogLevel, log_output_level
from libcosimpy.CosimObserver import CosimObserver

INTERVAL = 0.01


def record(execution: CosimExecution, names: list[str], stop: float) -> dict[str, list[float]]:
    """A step is never cut short, so each sample has the time at which its step has ended."""
    observer = CosimObserver.create_last_value()
    execution.add_observer(observer)
    places = []
    for name in names:
        model, variable = name.split(".")
        index = execution.slave_index_from_instance_name(model)
        variables = execution.slave_variables(index)
        places.append(
            (index, next(it.reference for it in variables if it.name.decode() == variable))
        )
    columns: dict[str, list[float]] = {name: [] for name in ["time", *names]}
    for sample in range(1, round(stop / INTERVAL) + 1):
        if not execution.simulate_until(round(sample * INTERVAL * 1e9)):
            raise SystemExit("libcosim failed")
        columns["time"].append(execution.status().current_time / 1e9)
        for name, (index, reference) in zip(names, places, strict=True):
            columns[name] += observer.last_real_values(index, [reference])
    return columns


def measure(system: str, stop: float) -> tuple[float, float]:
    start = time.perf_counter()
    execution = CosimExecution.from_osp_config_file(system)
    if "<Algorithm>ecco" in Path(system).read_text():
        # ECCO reads the bonds' inputs, which fails unless an observer has asked for them.
        observer = CosimObserver.create_time_series(1)
        execution.add_observer(observer)
        for index in range(execution.num_slaves()):
            for variable in execution.slave_variables(index):
                if variable.causality == CosimVariableCausality.INPUT.value:
                    observer.start_time_series(index, variable.reference, CosimVariableType.REAL)
                    observer.stop_time_series(index, variable.reference, CosimVariableType.REAL)
    has_begun = execution.step(1)
    loaded = time.perf_counter()
    if not (has_begun and execution.simulate_until(round(stop * 1e9))):
        raise SystemExit("libcosim failed")
    end = time.perf_counter()
    return end - start, end - loaded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system")
    parser.add_argument("variables", nargs="+")
    parser.add_argument("--stop", type=float, required=True)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_intermixed_args()
    log_output_level(CosimLogLevel.FATAL)
    columns = record(CosimExecution.from_osp_config_file(args.system), args.variables, args.stop)
    times = [measure(args.system, args.stop) for _ in range(args.repeats)]
    args.output.write_text(json.dumps({"columns": columns, "times": times}))


if __name__ == "__main__":
    main()
