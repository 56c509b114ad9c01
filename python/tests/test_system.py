import os
import threading
from pathlib import Path

import numpy as np
import pytest
from kit import assert_same, command

from fmi_master import Error, Simulation, System, check, simulate, sweep


class Pi:
    """What pi.fmu computes."""

    inputs, outputs, parameters = ["x"], ["F"], {"r": 1, "kp": 10, "ki": 20}
    units = {"x": "m", "F": "N"}
    integral = 0

    def initialize(self, time):
        self.step(time, 0)

    def step(self, time, step_size):
        self.integral += step_size * (self.r - self.x)
        self.F = self.kp * (self.r - self.x) + self.ki * self.integral


def loop(controller, **settings):
    system = System(stop_time=2, step_size=0.01)
    system.add("plant", "plant.fmu", start_values={"m": np.float64(1)})
    system.add("pi", controller, **settings)
    system.connect("plant.x", "pi.x")
    system.connect("pi.F", "plant.F")
    return system


def test_a_saved_system_is_the_file_that_one_would_write(folder):
    system = System(stop_time=2)
    system.add("plant", folder / "plant.fmu", start_values={"m": 2})
    system.add("pi", "pi.fmu", step_size=0.02)
    system.connect("pi.F", "plant.F", gain=0.5, convert_units=False)
    os.mkdir("saved")
    system.save("saved/system.toml")
    assert Path("saved/system.toml").read_text() == (
        "[experiment]\nstop-time = 2\n\n"
        '[models.plant]\nfmu = "../plant.fmu"\nstart-values = { m = 2 }\n\n'
        '[models.pi]\nfmu = "../pi.fmu"\nstep-size = 0.02\n\n'
        '[[connections]]\nfrom = "pi.F"\nto = "plant.F"\ngain = 0.5\nconvert-units = false\n'
    )
    expected = command("saved/system.toml")
    loaded = System.load("saved/system.toml")
    os.chdir("saved")
    for each in (system, loaded):
        assert_same(simulate(each), expected)


def test_every_mistake_of_a_system_is_shown():
    system = loop(Pi(), stepsize=1)
    system.connect("plant.v", "pi.y")
    with pytest.raises(Error, match="(?s)`step-size`.*no variable `y`"):
        check(system)
    system = System()
    system.add("plant", "plant.fmu")
    system.add("pi", Pi())
    system.connect("plant.v", "pi.x")
    with pytest.raises(Error, match="m/s"):
        simulate(system)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"isolated": False},
        {"algorithm": "gauss-seidel", "start_values": {"pi.kp": 3}},
        {"algorithm": "implicit", "extrapolation": 0},
        {"algorithm": "implicit", "extrapolation": 0, "nodes": 2},
        {"nodes": 2, "real_time": 20},
        {"input": {"time": [0, 1, 1], "pi.r": [1, 1, 2]}},
    ],
)
def test_an_object_gives_the_result_of_the_same_fmu(keywords):
    assert_same(simulate(loop(Pi()), **keywords), simulate(loop("pi.fmu"), **keywords))


def test_an_object_takes_part_over_dds(caplog):
    assert_same(simulate(loop(Pi()), nodes=2, transport="dds"), simulate(loop(Pi())))
    assert "did not end properly" not in caplog.text


def test_an_object_has_a_step_of_its_own_an_estimate_and_a_sweep():
    assert_same(simulate(loop(Pi(), step_size=0.05)), simulate(loop("pi.fmu", step_size=0.05)))
    ours, theirs = (simulate(loop(it), estimate_error=True, report=True) for it in (Pi(), "pi.fmu"))
    assert ours.error_estimate == theirs.error_estimate
    assert ours.models["pi"].F == ours["pi.F"][-1]
    ours, theirs = (sweep(loop(it), vary={"pi.kp": [1, 2, 3]}) for it in (Pi(), "pi.fmu"))
    assert_same(ours.summary, theirs.summary)


def test_a_sweep_does_not_take_stored_cases_for_a_changed_object():
    controller = Pi()
    for ki in (20, 5):
        controller.ki = ki
        case = sweep(loop(controller), vary={"pi.kp": [1]}, output_dir="cases")[0]
        assert_same(case, simulate(loop(controller), start_values={"pi.kp": 1}))


def test_each_run_has_its_own_copy(isolated):
    system = loop(controller := Pi())
    expected = simulate(system)
    assert vars(controller) == {}
    with Simulation(system, isolated=isolated) as simulation:
        simulation.step(50)
        state, integral = simulation.save(), simulation.models["pi"].integral
        simulation.step(50)
        simulation.restore(state)
        assert simulation.models["pi"].integral == integral > 0
        assert_same(simulation.run(), expected[50:])
        simulation.reset()
        assert simulation.models["pi"].integral == 0
        assert_same(simulation.run(), expected)


class Counter:
    inputs = {"on": True}
    outputs = {"count": 0, "half": 0, "word": ""}
    count: int

    def step(self, time, step_size):
        assert threading.current_thread() is threading.main_thread()
        count = self.count + self.on
        return {"count": count, "half": count / 2, "word": "ab" * count}


def test_types_and_returned_outputs():
    system = System(stop_time=2, step_size=1)
    system.add("c", Counter())
    result = simulate(system)
    assert result.tolist() == [(0, 0, 0, ""), (1, 1, 0.5, "ab"), (2, 2, 1, "abab")]
    assert result.dtype["c.count"] == np.int32


@pytest.mark.parametrize(
    ("late_step", "words", "cause"),
    [
        (lambda it: 1 / 0, "ZeroDivisionError", ZeroDivisionError),
        (lambda it: 2.5, "it returned 2.5", TypeError),
        (lambda it: {"G": 1}, "it returned", TypeError),
        (lambda it: setattr(it, "F", None), "`F`: None is no Real", ValueError),
        (lambda it: {"F": np.nan}, "pi.F is NaN", type(None)),
    ],
)
def test_a_failing_object_is_named_and_loses_no_row(late_step, words, cause, isolated):
    class Failing(Pi):
        def step(self, time, step_size):
            return late_step(self) if time >= 1 else super().step(time, step_size)

    with pytest.raises(Error, match=f"^pi .*stopped at t = 1.*{words}") as failure:
        simulate(loop(Failing()), isolated=isolated)
    assert isinstance(failure.value.__cause__, cause)
    assert_same(failure.value.result, simulate(loop(Pi()))[:101])


@pytest.mark.parametrize("nodes", [1, 2])
def test_an_object_takes_the_last_step_of_a_run_that_an_fmu_ends(nodes):
    system = System(step_size=0.1, algorithm="gauss-seidel")
    system.add("faulty", "faulty.fmu", start_values={"fault": "terminate-at-end"})
    system.add("pi", Pi())
    system.connect("faulty.y", "pi.r")
    assert {len(simulate(system, nodes=nodes)) for _ in range(10)} == {7}


def test_what_an_object_cannot_do_is_refused_in_words():
    with pytest.raises(Error, match="`pi` is a Python object"):
        loop(Pi()).save("system.toml")
    with pytest.raises(Error, match="pi cannot"):
        simulate(loop(Pi()), checkpoint="run.checkpoint")
    with pytest.raises(Error, match="`pi` is in no file"):
        simulate(loop(Pi(), node="rig"), remote="rig")
    with pytest.raises(Error, match="is a class"):
        loop(Pi)
    with pytest.raises(Error, match="has no `inputs`"):
        loop(object())
    locked = Pi()
    locked.lock = threading.Lock()
    with pytest.raises(Error, match="cannot be copied"):
        loop(locked)
