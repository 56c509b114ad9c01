#!/usr/bin/env python3
"""Runs DEVStone HI and HO as DEVS tables and on the xdevs crate, and times builds.

Both sides are timed over the simulation alone, in turns, each in a fresh model. Ours is the one
fmi2DoStep of the FMU from `fmi-master devs build`. Needs FMPy and cargo. Writes CSV.
"""

import argparse
import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import fmpy
from fmpy.fmi2 import FMU2Slave

HERE = Path(__file__).resolve().parent
Row = tuple[str, str, float]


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
    return (HERE / "devstone/relay.devs.toml").read_text() + top + levels


def timed(*command: str | Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return time.perf_counter() - start


def build_peer(folder: Path) -> Path:
    shutil.copy(HERE / "devstone/peer.toml", folder / "Cargo.toml")
    shutil.copy(HERE / "devstone/peer.rs", folder)
    manifest, target = folder / "Cargo.toml", folder / "target"
    timed(
        "cargo",
        "build",
        "--release",
        "--manifest-path",
        manifest,
        "--target-dir",
        target,
    )
    return target / "release/peer"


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


def stone(shape: str, options: argparse.Namespace, peer: Path, folder: Path) -> Iterator[Row]:
    width, depth = options.width, options.depth
    case = f"{shape} {width}x{depth}"
    model, fmu = folder / f"{shape}.devs.toml", folder / f"{shape}.fmu"
    model.write_text(devstone(shape, width, depth))
    yield (
        case,
        "build_s",
        timed(options.master, "devs", "build", model, "--output-file", fmu),
    )
    expected = 2 * (width * (width - 1) // 2 * (depth - 1) + 1)
    ours = Ours(fmu)
    our_times, their_times = [], []
    for _ in range(options.repeats):
        our_count, seconds = ours.run()
        our_times.append(seconds)
        printed = subprocess.check_output([peer, shape, str(width), str(depth)]).split()
        their_times.append(float(printed[1]))
        if not our_count == int(printed[0]) == expected:
            sys.exit(f"{case}: {our_count} and {int(printed[0])} transitions, not {expected}")
    our_time, their_time = statistics.median(our_times), statistics.median(their_times)
    yield case, "transitions", expected
    yield case, "transitions_per_s", round(expected / our_time)
    yield case, "xdevs_transitions_per_s", round(expected / their_time)
    yield case, "speedup", their_time / our_time


def small_model(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    bank = HERE.parent / "devs/models/bank.devs.toml"
    command = (options.master, "run", bank, "--stop-time", "10")
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    yield "bank", "build_and_run_s", timed(*command)
    cached = statistics.median(timed(*command) for _ in range(options.repeats))
    yield "bank", "cached_run_s", cached


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--master", default="fmi-master", help="the program to measure")
    parser.add_argument("--peer", type=Path, help="a peer that is built already")
    parser.add_argument("--width", type=int, default=100, help="at least 3")
    parser.add_argument("--depth", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=11)
    options = parser.parse_args()
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["case", "measure", "value"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peer = options.peer or build_peer(folder)
        parts = [stone(shape, options, peer, folder) for shape in ("HI", "HO")]
        for part in [*parts, small_model(options, folder)]:
            table.writerows((case, measure, round(value, 4)) for case, measure, value in part)


if __name__ == "__main__":
    main()
