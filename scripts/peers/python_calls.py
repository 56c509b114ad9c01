"""Times one use of plant.fmu from Python, and prints the seconds and the last position as JSON.

    python_calls.py loop|simulate TOOL STEPS [RUNS]

Each peer has its quickest calls: value references, and arrays that are made once.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial

FMU = "plant.fmu"
# Exact in binary, so that all take the same steps.
STEP = 2**-10


def our_loop(steps: int, isolated: bool) -> tuple[float, float]:
    import fmi_master

    with fmi_master.Simulation(FMU, step_size=STEP, stop_time=1e6, isolated=isolated) as plant:
        x, start = plant.get("x"), time.perf_counter()
        for _ in range(steps):
            plant.set("F", 2 - x)
            plant.step()
            x = plant.get("x")
        return time.perf_counter() - start, x


def fmpy_loop(steps: int) -> tuple[float, float]:
    import fmpy

    description = fmpy.read_model_description(FMU)
    references = {it.name: [it.valueReference] for it in description.modelVariables}
    force, position = references["F"], references["x"]
    plant = fmpy.instantiate_fmu(fmpy.extract(FMU, os.path.abspath("unpacked")), description)
    plant.setupExperiment()
    plant.enterInitializationMode()
    plant.exitInitializationMode()
    x, start = plant.getReal(position)[0], time.perf_counter()
    for step in range(steps):
        plant.setReal(force, [2 - x])
        plant.doStep(step * STEP, STEP)
        x = plant.getReal(position)[0]
    return time.perf_counter() - start, x


def pyfmi_loop(steps: int) -> tuple[float, float]:
    import numpy as np
    import pyfmi

    plant = pyfmi.load_fmu(FMU, log_level=0)
    force, position = (np.array([plant.get_variable_valueref(it)], np.uint32) for it in "Fx")
    value = np.zeros(1)
    plant.initialize()
    x, start = plant.get_real(position)[0], time.perf_counter()
    for step in range(steps):
        value[0] = 2 - x
        plant.set_real(force, value)
        plant.do_step(step * STEP, STEP)
        x = plant.get_real(position)[0]
    return time.perf_counter() - start, x


def simulate(tool: str, steps: int, runs: int) -> tuple[float, float]:
    if tool == "fmpy":
        from fmpy import simulate_fmu as run
    else:
        from fmi_master import simulate as run

    start = time.perf_counter()
    for _ in range(runs):
        result = run(FMU, stop_time=steps * STEP, output_interval=STEP, start_values={"F": 2})
    assert len(result) == steps + 1
    return time.perf_counter() - start, result["x"][-1]


LOOPS: dict[str, Callable[[int], tuple[float, float]]] = {
    "isolated": partial(our_loop, isolated=True),
    "in-process": partial(our_loop, isolated=False),
    "fmpy": fmpy_loop,
    "pyfmi": pyfmi_loop,
}

if __name__ == "__main__":
    use, tool, *counts = sys.argv[1:]
    found = LOOPS[tool](*map(int, counts)) if use == "loop" else simulate(tool, *map(int, counts))
    print(json.dumps(list(map(float, found))))
