"""Simulates the Brusselator with FMPy or PyFMI, and prints the seconds and the result as JSON.

Usage: stiff_peer.py fmpy|pyfmi|pyfmi-sparse FMU TOLERANCE STOP_TIME ROWS
The time is that of loading and simulating. Python's start and a first, short run, which imports
what is still missing, are left out.
"""

import importlib
import json
import sys
import time
from types import ModuleType


def with_fmpy(
    module: ModuleType, fmu: str, tolerance: float, stop: float, rows: int
) -> list[float]:
    result = module.simulate_fmu(
        fmu,
        validate=False,
        stop_time=stop,
        output_interval=stop / rows,
        relative_tolerance=tolerance,
        output=["middle"],
    )
    return list(result["middle"])


def with_pyfmi(
    module: ModuleType, fmu: str, tolerance: float, stop: float, rows: int
) -> list[float]:
    model = module.load_fmu(fmu, log_level=0)
    options = model.simulate_options()
    options.update(ncp=rows, filter=["middle"], result_handling="memory", with_jacobian=True)
    options["CVode_options"].update(rtol=tolerance, verbosity=50)
    if sys.argv[1] == "pyfmi-sparse":
        options["CVode_options"]["linear_solver"] = "SPARSE"
    return list(model.simulate(final_time=stop, options=options)["middle"])


def main() -> None:
    peer, fmu, tolerance, stop, rows = sys.argv[1:]
    module = importlib.import_module(peer.removesuffix("-sparse"))
    simulate = with_fmpy if peer == "fmpy" else with_pyfmi
    simulate(module, fmu, 1e-2, 1e-6, 1)
    start = time.perf_counter()
    result = simulate(module, fmu, float(tolerance), float(stop), int(rows))
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "values": list(map(float, result))}))


if __name__ == "__main__":
    main()
