"""The interpreter outlives every FMU, stays responsive, and finds nothing left behind."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import assert_same, eventually, nodes, python

from fmi_master import Error, Simulation, simulate


@pytest.mark.parametrize("fault", ["segfault", "abort", "exit", "fatal"])
def test_a_crash_is_an_error_with_the_rows_so_far(fault):
    words = f"(?s)^faulty .*t = 0.5 s.*fmi2DoStep.*injecting fault: {fault}"
    with pytest.raises(Error, match=f"{words}.*6 rows up to t = 0.5 s") as failure:
        simulate("faulty.fmu", start_values={"fault": fault})
    assert_same(pickle.loads(pickle.dumps(failure.value)).result, simulate("faulty.fmu")[:6])
    with Simulation("faulty.fmu") as model:
        model.set("fault", fault)
        for _ in range(2):
            with pytest.raises(Error, match=words):
                model.step(10)
        model.reset()
        assert_same(model.run(), simulate("faulty.fmu"))


HANGS = "'faulty.fmu', start_values={'fault': 'hang'}"
ENDLESS = "'plant.fmu', stop_time=1e9, output_interval=1e8, step_size=0.01"


@pytest.mark.parametrize(
    ("call", "rows"),
    [
        (f"fmi_master.simulate({HANGS})", 6),
        (f"fmi_master.simulate({ENDLESS})", 1),
        (f"fmi_master.simulate({ENDLESS}, isolated=False)", 1),
        (f"fmi_master.Simulation({HANGS}).run()", 6),
        (f"fmi_master.Simulation({ENDLESS}).step(10**10)", 0),
        (f"fmi_master.sweep({HANGS}, vary={{'at': [100, 0.5]}}, jobs=1)", 2),
        ("fmi_master.simulate(system)", 6),
    ],
)
def test_ctrl_c_ends_the_call_and_python_goes_on(call, rows, scratch):
    script = f"""
import time
class Sleeper:
    inputs, outputs = [], ["y"]
    def step(self, now, step_size):
        time.sleep(1000 * (now >= 0.5))
system = fmi_master.System()
system.add("sleeper", Sleeper())
try:
    print(flush=True)
    {call}
except KeyboardInterrupt as interruption:
    print(len(getattr(interruption, "result", [])), len(fmi_master.simulate("plant.fmu")))
"""
    # As a terminal does, the signal goes to the whole process group.
    with python(script, start_new_session=True) as process:
        process.stdout.readline()
        time.sleep(2)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == f"{rows} 1001\n"
    assert (nodes(scratch), os.listdir(scratch)) == ([], [])


@pytest.mark.parametrize("how", ["simulate", "isolated", "in-process"])
def test_other_threads_run_during_a_step(how):
    values, ticks = {"fault": "sleep", "at": 0, "seconds": 1}, 0
    with ThreadPoolExecutor() as pool:
        if how == "simulate":
            call = pool.submit(simulate, "faulty.fmu", start_values=values)
        else:
            options = {"start_values": values, "isolated": how == "isolated"}
            call = pool.submit(lambda: Simulation("faulty.fmu", **options).step())
        while not call.done():
            time.sleep(0.01)
            ticks += 1
        call.result()
    assert ticks > 20


def final_position(mass):
    return simulate("system.toml", start_values={"m": mass}, stop_time=1)["plant.x"][-1]


@pytest.mark.parametrize("method", ["threads", "fork", "spawn"])
def test_runs_go_on_side_by_side(method):
    masses = [1 + number / 10 for number in range(12)]
    with Simulation("system.toml") as held:
        held.step(10)
        is_threads = method == "threads"
        with (
            ThreadPoolExecutor(4)
            if is_threads
            else multiprocessing.get_context(method).Pool(2) as pool
        ):
            assert list(pool.map(final_position, masses)) == list(map(final_position, masses))
        assert_same(held.run(), simulate("system.toml")[10:])


def test_a_forked_interpreter_leaves_its_parents_simulation_alone():
    script = """
import os, sys
simulation = fmi_master.Simulation("plant.fmu")
if os.fork() == 0:
    try:
        simulation.step()
    except fmi_master.Error as error:
        print(error)
    sys.exit()
os.wait()
simulation.step()
simulation.reset()
print(len(simulation.run()))
"""
    lines = python(script).communicate()[0].splitlines()
    assert "forked" in lines[0]
    assert lines[-1] == "1001"


def test_nothing_is_left_behind(folder, scratch):
    def census():
        gc.collect()
        held = len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))
        return held, nodes(scratch), os.listdir(scratch), sorted(os.listdir(folder))

    before, handler = census(), signal.getsignal(signal.SIGINT)
    for _ in range(5):
        simulate("system.toml", report=True, nodes=2)
        Simulation("system.toml").step()
        Simulation("system.toml", isolated=False).step()
        with pytest.raises(Error):
            simulate("faulty.fmu", start_values={"fault": "segfault"})
    eventually(lambda: census() <= before and census()[1:] == before[1:])
    assert (signal.getsignal(signal.SIGINT), threading.active_count()) == (handler, 1)


@pytest.mark.parametrize("end", ["pass", "os.kill(os.getpid(), 9)"])
def test_an_open_simulation_ends_with_its_interpreter(end, scratch):
    script = "import os\ncycle = [fmi_master.Simulation('system.toml')]\ncycle.append(cycle)\n"
    assert python(f"{script}print(cycle[0].time, flush=True)\n{end}").communicate()[0] == "0.0\n"
    eventually(lambda: (nodes(scratch), os.listdir(scratch)) == ([], []))
