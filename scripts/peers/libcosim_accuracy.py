#!/usr/bin/env python3
"""Runs an OSP system in libcosim, through libcosimpy: a benchmark peer.

It prints JSON. Without variables, nothing is recorded, and that has the seconds that loading and
stepping took. With variables, it has their values at about a thousand of the steps.
"""

import argparse
import json
import time

from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimLogging import CosimLogLevel, log_output_level
from libcosimpy.CosimObserver import CosimObserver

SAMPLES = 1000


def record(execution: CosimExecution, names: list[str], stop: float) -> dict[str, list[float]]:
    """A step is never cut short, so each sample has the time at which its step has ended."""
    observer = CosimObserver.create_last_value()
    execution.add_observer(observer)
    places = []
    for name in names:
        model, variable = name.split(".")
        index = execution.slave_index_from_instance_name(model)
        variables = execution.slave_variables(index)
        places.append((index, next(it.reference for it in variables if it.name.decode() == variable)))
    columns: dict[str, list[float]] = {name: [] for name in ["time", *names]}
    for sample in range(1, SAMPLES + 1):
        if not execution.simulate_until(round(stop * 1e9 * sample / SAMPLES)):
            raise SystemExit("libcosim failed")
        columns["time"].append(execution.status().current_time / 1e9)
        for name, (index, reference) in zip(names, places, strict=True):
            columns[name] += observer.last_real_values(index, [reference])
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system")
    parser.add_argument("stop", type=float)
    parser.add_argument("variables", nargs="*")
    args = parser.parse_args()
    log_output_level(CosimLogLevel.FATAL)
    start = time.perf_counter()
    execution = CosimExecution.from_osp_config_file(args.system)
    if args.variables:
        print(json.dumps(record(execution, args.variables, args.stop)))
        return
    has_begun = execution.step(1)
    loaded = time.perf_counter()
    if not (has_begun and execution.simulate_until(round(args.stop * 1e9))):
        raise SystemExit("libcosim failed")
    print(json.dumps({"setup": loaded - start, "stepping": time.perf_counter() - loaded}))


if __name__ == "__main__":
    main()
