"""DEVStone HI and HO as DEVS tables, beside the xdevs crate, and the time that building takes.

Both sides are timed over the simulation alone, each in a fresh model. Ours is the one fmi2DoStep of
the FMU from `fmi-master devs build`.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import fmpy
from fmpy.fmi2 import FMU2Slave

from .harness import SCRIPTS, Bench, Row

DEVSTONE = SCRIPTS / "peers" / "devstone"
PEER_TARGET = SCRIPTS.parent / "target" / "xdevs"


def level(shape: str, width: int, depth: int) -> str:
    models = f'inner = "{f"Level{depth - 1}" if depth > 1 else "Relay"}"'
    couplings = ["in -> inner.in", "inner.out -> out"]
    select = ["inner"]
    if depth > 1:
        models += f', a = {{ model = "Relay", count = {width - 1} }}'
        select.append("a")
        # The chain runs against the priorities, so each relay has fired before its next input.
        # That gives classic DEVS exactly the transitions that parallel DEVS makes.
        couplings.append(f"a[1..].out -> a[..{width - 2}].in")
        if shape == "HI":
            couplings.append("in -> a.in")
        else:
            couplings += ["in -> inner.in2", "in2 -> a.in", "a.out -> out2"]
    return f"""
[coupled.Level{depth}]
inputs = {{ in = "int", in2 = "int" }}
outputs = {{ out = "int", out2 = "int" }}
models = {{ {models} }}
couplings = {couplings}
select = {select}
"""


def devstone(shape: str, width: int, depth: int) -> str:
    top = f"""
[coupled.Stone]
models = {{ seeder = "Seeder", inner = "Level{depth}" }}
couplings = ["seeder.out -> inner.in", "seeder.out -> inner.in2"]
select = ["seeder", "inner"]
"""
    levels = "".join(level(shape, width, each) for each in range(1, depth + 1))
    return (DEVSTONE / "relay.devs.toml").read_text() + top + levels


def build_peer() -> None:
    """It needs the network for its crates, so it is built before the benchmarks are isolated."""
    PEER_TARGET.mkdir(parents=True, exist_ok=True)
    shutil.copy2(DEVSTONE / "peer.toml", PEER_TARGET / "Cargo.toml")
    shutil.copy2(DEVSTONE / "peer.rs", PEER_TARGET)
    build = ["cargo", "build", "--quiet", "--release", "--target-dir", "."]
    subprocess.run(build, cwd=PEER_TARGET, check=True)


class Ours:
    def __init__(self, fmu: Path) -> None:
        self.folder = fmpy.extract(fmu, fmu.with_suffix(""))
        self.description = fmpy.read_model_description(self.folder, validate=False)

    def run(self) -> tuple[int, float]:
        slave = FMU2Slave(
            guid=self.description.guid,
            unzipDirectory=self.folder,
            modelIdentifier=self.description.coSimulation.modelIdentifier,
        )
        slave.instantiate()
        slave.setupExperiment(startTime=0.0)
        slave.enterInitializationMode()
        slave.exitInitializationMode()
        start = time.perf_counter()
        slave.doStep(0.0, 1.0)
        seconds = time.perf_counter() - start
        variables = self.description.modelVariables
        counters = [v.valueReference for v in variables if v.name.endswith(".transitions")]
        transitions = sum(slave.getInteger(counters))
        slave.terminate()
        slave.freeInstance()
        return transitions, seconds


def theirs(bench: Bench, shape: str, width: int, depth: int) -> tuple[int, float]:
    peer = str(PEER_TARGET / "release" / "peer")
    transitions, seconds = bench.output([peer, shape, str(width), str(depth)]).split()[:2]
    return int(transitions), float(seconds)


def nanoseconds(run: Callable[[], tuple[int, float]], expected: int) -> float:
    transitions, seconds = run()
    if transitions != expected:
        raise SystemExit(f"DEVStone made {transitions} transitions, not {expected}")
    return seconds / transitions * 1e9


def devs(bench: Bench) -> Iterator[Row]:
    os.environ["XDG_CACHE_HOME"] = str(bench.folder / "cache")
    for shape, width, depth in [("HI", 100, 100), ("HO", 100, 100), ("HI", 316, 100)]:
        case, name = f"DEVStone {shape}, {width} x {depth}", f"{shape}{width}"
        (bench.folder / f"{name}.devs.toml").write_text(devstone(shape, width, depth))
        build = bench.wall(bench.command(f"devs build {name}.devs.toml --output-file {name}.fmu"))
        expected = 2 * (width * (width - 1) // 2 * (depth - 1) + 1)
        runs: dict[str, Callable[[], tuple[int, float]]] = {
            "ours": Ours(bench.folder / f"{name}.fmu").run,
            "peer": partial(theirs, bench, shape, width, depth),
        }
        costs = bench.medians(
            {key: partial(nanoseconds, run, expected) for key, run in runs.items()}
        )
        yield Row(case, "ns a transition", costs["ours"], "xdevs", costs["peer"], 2)
        yield Row(f"{case}, building", "s", build)
    bank = SCRIPTS.parent / "devs" / "models" / "bank.devs.toml"
    run = partial(bench.wall, [*bench.command("run --stop-time 10"), str(bank)])
    yield Row("the bank, built and run", "s", run())
    yield Row("the bank, run from the cache", "ms", bench.medians({1: run})[1] * 1e3)
