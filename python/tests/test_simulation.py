import numpy as np
import pytest
from kit import assert_same, build_fmu, nodes, step_response

from fmi_master import Error, Simulation, simulate


def test_stepping_gives_a_runs_values(isolated):
    expected = simulate("system.toml", stop_time=1)
    names, out = expected.dtype.names[1:], np.empty(3)
    with Simulation("system.toml", stop_time=1, isolated=isolated) as simulation:
        for row in expected:
            assert simulation.get(names, out) is out
            assert (simulation.time, *out) == row.item()
            assert simulation.get("plant.x") == row["plant.x"]
            if not simulation.finished:
                simulation.step()
        with pytest.raises(Error, match="has ended at t = 1 s"):
            simulation.step()
    with pytest.raises(Error, match="closed"):
        simulation.get("plant.x")


def test_what_is_set_holds_from_the_next_step_on(isolated):
    with Simulation("plant.fmu", isolated=isolated) as plant:
        plant.set(["m", "d"], np.array([2, 1]))
        plant.step(100)
        plant.set({"F": 5})
        assert plant.get(["F", "m", "x", "c"]).tolist() == [5, 2, 0, 10]
        rest = plant.run()
    assert (rest["time"][0], len(rest)) == (1, 901)
    np.testing.assert_allclose(rest["x"], step_response(rest["time"] - 1, 5, m=2, d=1), atol=1e-6)


def test_values_of_every_type(isolated):
    with Simulation("mixer.fmu", isolated=isolated) as mixer:
        mixer.set({"string1": "a", "boolean1": np.True_, "integer1": np.int8(7), "level1": "high"})
        values = [mixer.get(name) for name in ("string1", "boolean", "integer", "level1")]
        assert list(map(repr, values)) == ["'a'", "True", "8", "3"]
    with Simulation(build_fmu("types.fmu"), isolated=isolated) as model:
        model.set({"A": [[1, 2, 3], [4, 5, 6]], "big": 2**64 - 2})
        model.step()
        assert model.get("B").tolist() == [[2, 4, 6], [8, 10, 12]]
        assert model.get(["A[2,1]", "B"]).tolist() == [4, 2, 4, 6, 8, 10, 12]
        assert (model.get("next"), model.get("bytes")) == (2**64 - 1, b"a\0\xc0")
        with pytest.raises(Error, match="shape"):
            model.set("A", np.ones((3, 2)))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda it: it.get("rael"), "did you mean `real`"),
        (lambda it: it.get(3), "neither a name"),
        (lambda it: it.get(["string"]), "is no number"),
        (lambda it: it.get(["real"], np.empty(2)), "array of 1 float64"),
        (lambda it: it.set("seed", 2), "only inputs and tunable parameters"),
        (lambda it: it.set("integer1", 0.5), "0.5 is no Integer"),
        (lambda it: it.set("integer1", 2**31), "is no Integer"),
        (lambda it: it.set("real1", [1, 2]), "is no Real"),
        (lambda it: it.set("real1", float("nan")), "NaN"),
        (lambda it: it.set("real1"), "no value"),
        (lambda it: it.set(["real1", "real2"], [1]), "2 values are needed"),
        (lambda it: it.step(0.1), "no number of steps"),
        (lambda it: it.restore(None), "is no state"),
    ],
)
def test_a_mistake_leaves_the_simulation_usable(call, words):
    with Simulation("mixer.fmu") as mixer:
        mixer.step()
        with pytest.raises(Error, match=words):
            call(mixer)
        assert_same(mixer.run(), simulate("mixer.fmu")[1:])


def test_a_state_is_restored_any_number_of_times(isolated):
    expected = simulate("system.toml")[300:]
    with Simulation("system.toml", isolated=isolated) as simulation:
        simulation.step(300)
        state = simulation.save()
        simulation.set("pi.r", 5)
        assert simulation.run()["plant.x"][-1] > 4
        for _ in range(2):
            simulation.restore(state)
            assert_same(simulation.run(), expected)
            simulation.reset()
    with Simulation("basicMass.fmu") as basic, pytest.raises(Error, match="cannot save"):
        basic.save()


def test_a_reset_needs_neither_the_file_nor_a_new_process(folder, scratch, isolated):
    expected = [simulate("plant.fmu", start_values={"F": 1, "m": m}) for m in (1, 2)]
    with Simulation("plant.fmu", start_values={"F": 1}, isolated=isolated) as plant:
        (folder / "plant.fmu").unlink()
        before = nodes(scratch)
        for run in range(200):
            plant.reset({"m": 2} if run % 2 else None)
            plant.step(run % 3)
        for m in (2, 1):
            plant.reset({"m": 2} if m == 2 else None)
            assert_same(plant.run(), expected[m - 1])
        assert nodes(scratch) == before


def test_a_parameter_is_set_before_initialization_as_a_start_value_is(isolated):
    with Simulation(build_fmu("types.fmu"), start_values={"gain": 5}, isolated=isolated) as model:
        model.set({"gain": 3, "A": 1})
        assert model.get("B[1,1]") == 3
        model.reset({"gain": 4, "A": 1})
        assert model.get("B[1,1]") == 4
        model.reset({"A": 1})
        with pytest.raises(Error, match="below the minimum"):
            model.set("gain", -1)
        assert model.get("B[1,1]") == 5


def test_static_variables_outlast_a_reset_only_in_process(isolated):
    with Simulation(build_fmu("counts.fmu", "-DCOUNTS"), isolated=isolated) as model:
        for _ in range(2):
            model.step()
            model.reset()
        assert model.get("instances") == (1 if isolated else 3)


def test_a_run_has_the_rows_of_a_model_that_ends_it(isolated):
    for fault in ("terminate", "terminate-at-end"):
        values = {"start_values": {"fault": fault}, "output_interval": 0.2, "step_size": 0.1}
        with Simulation("faulty.fmu", isolated=isolated, **values) as model:
            assert_same(model.run(), simulate("faulty.fmu", **values))
            assert model.finished


def test_a_value_that_is_not_finite_is_warned_of(caplog):
    with Simulation("faulty.fmu") as model:
        model.step()
        model.set("u", np.inf)
        model.step(3)
    assert "not every value is finite: y became inf at t = 0.2 s" in caplog.text
