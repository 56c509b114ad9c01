"""Drives our FMUs with FMPy: saved states, and input and output derivatives."""

import math
import random
import sys
from pathlib import Path

import fmpy
from fmpy.fmi1 import FMICallException
from fmpy.fmi2 import FMU2Slave
from fmpy.validation import validate_fmu


class Model:
    def __init__(self, file, started=True, **start_values):
        self.description = fmpy.read_model_description(file)
        self.variables = {v.name: v for v in self.description.modelVariables}
        self.fmu = FMU2Slave(
            guid=self.description.guid,
            unzipDirectory=fmpy.extract(file),
            modelIdentifier=self.description.coSimulation.modelIdentifier,
        )
        self.fmu.instantiate()
        self.time = 0.0
        if started:
            self.fmu.setupExperiment(startTime=0.0)
            self.fmu.enterInitializationMode()
            for name, value in start_values.items():
                self.set(name, value)
            self.fmu.exitInitializationMode()

    def call(self, verb, name, *values):
        variable = self.variables[name]
        kind = variable.type.replace("Enumeration", "Integer")
        return getattr(self.fmu, verb + kind)([variable.valueReference], *values)

    def set(self, name, value):
        self.call("set", name, [value])

    def get(self, name):
        return self.call("get", name)[0]

    def give(self, name, value, slope, bend):
        self.set(name, value)
        self.fmu.setRealInputDerivatives(
            [self.variables[name].valueReference] * 2, [1, 2], [slope, bend]
        )

    def derivative(self, name, order):
        return self.fmu.getRealOutputDerivatives([self.variables[name].valueReference], [order])[0]

    def step(self, size):
        self.fmu.doStep(self.time, size)
        self.time += size

    def named(self, causality, variability=None):
        chosen = (v for v in self.variables.values() if v.causality == causality)
        return [v.name for v in chosen if variability in (None, v.variability)]

    def wander(self, seed, steps):
        """Steps with random inputs, and returns every variable after each step."""
        draw, rows = random.Random(seed), []
        for count in range(steps):
            for name in self.named("input"):
                kind = self.variables[name].type
                if name == "events(in)":
                    self.set(
                        name, f"{self.time + draw.uniform(0, 3)} {seed * steps + count} {count}"
                    )
                elif kind == "Real":
                    self.set(name, draw.uniform(0.5, 2))
                elif kind == "Boolean":
                    self.set(name, draw.random() < 0.5)
            self.step(0.7)
            rows.append([self.get(name) for name in self.variables])
        return rows


def is_refused(call, *arguments):
    try:
        call(*arguments)
    except FMICallException:
        return True
    return False


def a_restored_state_repeats_what_followed_it(file):
    model = Model(file)
    model.wander(1, 25)
    time, state = model.time, model.fmu.getFMUstate()
    serialized = model.fmu.serializeFMUstate(state)
    expected = model.wander(2, 40)
    model.fmu.setFMUstate(state)
    assert model.fmu.serializeFMUstate(model.fmu.getFMUstate()) == serialized
    model.time = time
    assert model.wander(2, 40) == expected
    model.fmu.freeFMUstate(state)
    for other in (Model(file), Model(file, started=False)):
        other.fmu.setFMUstate(other.fmu.deSerializeFMUstate(serialized))
        other.time = time
        assert other.wander(2, 40) == expected
    return serialized


def damaged_bytes_are_refused(file, serialized):
    fmu, draw = Model(file).fmu, random.Random(3)
    damaged = [b"", serialized[:-1], serialized[1:], serialized + b"\0"]
    for at in draw.sample(range(len(serialized)), 20):
        damaged.append(
            serialized[:at]
            + bytes([serialized[at] ^ 1 << draw.randrange(8)])
            + serialized[at + 1 :]
        )
    assert all(is_refused(fmu.deSerializeFMUstate, some) for some in damaged)


def output_derivatives_are_those_of_the_outputs(file):
    """Three short steps along parabolic inputs give central differences."""
    model, size = Model(file, **({"cc": 50.0, "dc": 2.0} if file == "mass.fmu" else {})), 1e-4
    outputs, rows = model.named("output", "continuous"), []
    for step in (0.3, size, size):
        for k, name in enumerate(model.named("input", "continuous"), 1):
            model.give(name, k + 2 * model.time - 1.5 * model.time**2, 2 - 3 * model.time, -3)
        model.step(step)
        rows.append(
            {
                name: (model.get(name), model.derivative(name, 1), model.derivative(name, 2))
                for name in outputs
            }
        )
    for name in outputs:
        for order in (1, 2):
            difference = (rows[2][name][order - 1] - rows[0][name][order - 1]) / (2 * size)
            assert math.isclose(rows[1][name][order], difference, rel_tol=1e-3, abs_tol=1e-6), (
                name,
                order,
            )


def inputs_follow_their_derivatives_for_one_step():
    """With u = 1 + 2 t + 3 t^2 for 2 s, u ends at 17, and its first two integrals at 14 and 26 / 3."""
    for file, start_values, given, expected in [
        ("mass.fmu", {"c": 0.0}, "F", {"v": 14, "x": 26 / 3}),
        ("plant.fmu", {"c": 0.0, "d": 0.0}, "F", {"v": 14, "x": 26 / 3}),
        ("wheel.fmu", {"c": 0.0, "m": 1.0}, "F", {"v": 14, "z": 26 / 3}),
        ("pi.fmu", {"r": 0.0}, "x", {"i": -14, "F": -10 * 17 - 20 * 14}),
        ("gain.fmu", {"k": 2.0}, "u", {"y": 34}),
        ("Barrel.fmu", {}, "inflow", {"level": 4, "barrels": 1}),
    ]:
        model = Model(file, **start_values)
        model.give(given, 1.0, 2.0, 6.0)
        model.step(2.0)
        assert all(
            math.isclose(model.get(name), value, rel_tol=1e-9) for name, value in expected.items()
        ), file
    model.step(1.0)
    assert math.isclose(model.get("level"), 5)


def what_is_not_declared_is_refused():
    assert is_refused(Model("basicMass.fmu").fmu.getFMUstate)
    assert is_refused(Model("basicMass.fmu").give, "F", 0, 1, 1)
    assert is_refused(Model("basicMass.fmu").derivative, "x", 1)
    assert is_refused(Model("mass.fmu").derivative, "x", 3)
    assert is_refused(Model("pi.fmu").give, "kp", 0, 1, 1)


def a_discarded_step_is_repeated_shorter():
    model = Model("mass.fmu", x=1.0, max_step=0.5)
    state = model.fmu.getFMUstate()
    assert is_refused(model.step, 1.0)
    model.fmu.setFMUstate(state)
    model.step(0.5)
    assert math.isclose(model.get("x"), math.cos(0.5), rel_tol=1e-8)


states = {}
for path in sorted(Path().glob("*.fmu")):
    print(path, file=sys.stderr)
    assert validate_fmu(path) == []
    offers = fmpy.read_model_description(path).coSimulation
    if path.name != "basicMass.fmu":
        assert offers.canGetAndSetFMUstate and offers.canSerializeFMUstate
        states[path.name] = a_restored_state_repeats_what_followed_it(path.name)
        damaged_bytes_are_refused(path.name, states[path.name])
    if offers.canInterpolateInputs and offers.maxOutputDerivativeOrder:
        output_derivatives_are_those_of_the_outputs(path.name)
assert is_refused(Model("gain.fmu").fmu.deSerializeFMUstate, states["passThrough.fmu"])
inputs_follow_their_derivatives_for_one_step()
what_is_not_declared_is_refused()
a_discarded_step_is_repeated_shorter()
print(f"{len(states)} models restore their state")
