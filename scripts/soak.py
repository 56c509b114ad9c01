#!/usr/bin/env python3
"""Long checks of the real programs: random kills, many launches, and peak memory.

    scripts/soak.py --bin target/release kills
    scripts/soak.py --bin target/release launches
    scripts/soak.py --bin target/release memory

Everything stays on loopback. The exit status is 1 if a check failed.
"""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

TRANSPORTS = ["dds", "shm", "hla"]
HANG_SECONDS = 60
WIDTH = 1000
Process = subprocess.Popen[bytes]


class Failed(Exception):
    """A promise was not kept."""


def wait_for(what: str, condition: Callable[[], object]) -> float:
    """Returns how many seconds it took."""
    began = time.monotonic()
    while not condition():
        if time.monotonic() > began + HANG_SECONDS:
            raise Failed(f"gave up waiting for {what}")
        time.sleep(0.005)
    return time.monotonic() - began


@dataclass
class Bench:
    """A working folder, and the programs that have been started in it."""

    programs: Path
    folder: Path
    started: list[Process] = field(default_factory=list)

    def start(self, command: str, stdout: int = subprocess.DEVNULL) -> Process:
        program, *arguments = command.split()
        with (self.folder / "stderr").open("ab") as stderr:
            process = subprocess.Popen(
                [self.programs / program, *arguments],
                cwd=self.folder,
                env=os.environ | {"TMPDIR": str(self.folder / "tmp")},
                stdout=stdout,
                stderr=stderr,
            )
        self.started.append(process)
        return process

    def run(self, command: str) -> None:
        self.start(command)
        self.finish(0)

    def processes(self) -> dict[int, str]:
        """All that work in the folder, launched nodes too, with their command lines."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (entry / "cwd").readlink() == self.folder:
                    found[int(entry.name)] = (entry / "cmdline").read_text()
        return found

    def have_ended(self) -> bool:
        return all(process.poll() is not None for process in self.started)

    def finish(self, *statuses: int) -> float:
        """Waits until nothing is left, and returns how long that took."""
        took = wait_for("the end", lambda: self.have_ended() and not self.processes())
        ended = [process.returncode for process in self.started]
        if not set(ended) <= set(statuses):
            raise Failed(f"exit statuses {ended}")
        if left := list((self.folder / "tmp").iterdir()):
            raise Failed(f"left behind: {left}")
        self.started.clear()
        (self.folder / "stderr").unlink()
        return took


@contextlib.contextmanager
def new_bench(programs: Path) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(programs.resolve(), Path(name).resolve())
        (bench.folder / "tmp").mkdir()
        try:
            bench.run("fmi-master example ball")
            yield bench
        except Failed as failure:
            sys.exit(f"FAILED: {failure}\n{(bench.folder / 'stderr').read_text()[-2000:]}")
        finally:
            for process in bench.started:
                process.kill()


def kill_one(bench: Bench, chance: random.Random, whole: list[list[str]]) -> tuple[str, float]:
    """Kills one process of a ring at full speed. Returns which kind, and the time to the end."""
    flags = f"--nodes 3 --transport {chance.choice(TRANSPORTS)} --step-size 0.001 --stop-time 1e6"
    if chance.random() < 0.25:
        results = [bench.folder / f"node{rank}.csv" for rank in (1, 2, 3)]
        flags += f" --fmu bouncingBall.fmu --name-prefix soak{os.getpid()}"
        for rank, result in enumerate(results, 1):
            bench.start(f"fmi-node {flags} --rank {rank} --output-file {result.name}")
    else:
        results = [bench.folder / "result.csv"]
        bench.start(f"fmi-master ring {flags} --output-file result.csv")
    wait_for("rows", lambda: all(path.exists() and path.stat().st_size for path in results))
    time.sleep(chance.uniform(0, 0.05))
    victim, command = chance.choice(sorted(bench.processes().items()))
    os.kill(victim, signal.SIGKILL)
    took = bench.finish(1, -signal.SIGKILL)

    for path in results:
        text = path.read_text()
        rows = [line.split(",") for line in text.splitlines()]
        columns = [whole[0].index(name) for name in rows[0]]
        is_whole = text.endswith("\n") and all(len(row) == len(columns) for row in rows)
        if not is_whole or any(
            row != [right[i] for i in columns] for row, right in zip(rows, whole, strict=False)
        ):
            raise Failed(f"a torn or wrong row in {path.name} after killing {command!r}")
        path.unlink()
    if "--rank" in command:
        return "a node started by hand", took
    return "the master" if "\0ring\0" in command else "a launched process", took


def kills(bench: Bench, options: argparse.Namespace) -> None:
    bench.run(
        "fmi-master ring --transport shm --step-size 0.001 --stop-time 20 --output-file whole.csv"
    )
    whole = [line.split(",") for line in (bench.folder / "whole.csv").read_text().splitlines()]
    chance = random.Random(options.seed)
    times: dict[str, list[float]] = {}
    for _ in range(options.count):
        kind, took = kill_one(bench, chance, whole)
        times.setdefault(kind, []).append(took)
    for kind, seconds in sorted(times.items()):
        print(f"{len(seconds)} kills of {kind}: all had ended after at most {max(seconds):.2f} s")


def launches(bench: Bench, options: argparse.Namespace) -> None:
    results = set()
    for transport in options.transport or TRANSPORTS:
        seconds = []
        for _ in range(options.count):
            bench.start(
                f"fmi-master ring --nodes 7 --transport {transport} --output-file result.csv"
            )
            seconds.append(bench.finish(0))
            results.add((bench.folder / "result.csv").read_bytes())
            (bench.folder / "result.csv").unlink()
            if len(results) > 1:
                raise Failed(f"a launch on {transport} gave other bytes")
        print(f"{len(seconds)} launches on {transport}: the longest took {max(seconds):.2f} s")


@dataclass
class Case:
    commands: list[str]
    limit_megabytes: int
    is_endless: bool = True
    reads_slowly: bool = False


def memory_cases() -> dict[str, Case]:
    prefix = f"--name-prefix soak{os.getpid()}"
    wide = "fmi-master run wide.toml --stop-time 1e8"
    remote = [
        f"{wide} --remote rig {prefix}",
        f"fmi-node --system wide.toml --name rig {prefix}",
    ]
    ring = "fmi-master ring --transport"
    return {
        "shm": Case([f"{ring} shm --nodes 2 --stop-time 1e6"], 30, is_endless=False),
        "dds": Case([f"{ring} dds --nodes 7 --stop-time 1e8"], 30),
        "wide": Case([f"{wide} --transport dds"], 50),
        "remote": Case(remote, 50),
        "slow-reader": Case(remote, 50, reads_slowly=True),
    }


def write_wide_system(bench: Bench) -> None:
    """Two models that send each other 1,000 reals a step. The gain lets initialization settle."""
    bench.run("fmi-master example test-models")
    lines = [
        f"models.{name} = {{ fmu = 'wide{WIDTH}.fmu', node = '{name}' }}"
        for name in ("desk", "rig")
    ]
    for source, target, gain in [("desk", "rig", 1), ("rig", "desk", 0)]:
        for i in range(1, WIDTH + 1):
            lines += [
                "[[connections]]",
                f"from = '{source}.y[{i}]'",
                f"to = '{target}.u[{i}]'",
                f"gain = {gain}",
            ]
    (bench.folder / "wide.toml").write_text("\n".join(lines))


def peak_megabytes(bench: Bench) -> Iterator[float]:
    for pid in bench.processes():
        with contextlib.suppress(OSError, IndexError):
            status = Path(f"/proc/{pid}/status").read_text()
            yield int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def measure(bench: Bench, case: Case, seconds: float) -> float:
    """The highest peak of any one process."""
    output = subprocess.PIPE if case.reads_slowly else subprocess.DEVNULL
    master, *_ = [bench.start(command, output) for command in case.commands]
    peak, end = (
        0.0,
        time.monotonic() + (seconds if case.is_endless else 30 * HANG_SECONDS),
    )
    while time.monotonic() < end and master.poll() is None:
        peak = max([peak, *peak_megabytes(bench)])
        if master.stdout:
            master.stdout.read(16 << 10)
        time.sleep(0.1)
    if case.is_endless:
        if master.poll() is not None:
            raise Failed("the run ended by itself")
        master.terminate()
        master.communicate(timeout=HANG_SECONDS)
    print("   ", (bench.folder / "stderr").read_text().splitlines()[-1].strip())
    bench.finish(*([130, 1] if case.is_endless else [0]))
    return peak


def memory(bench: Bench, options: argparse.Namespace) -> None:
    write_wide_system(bench)
    cases = memory_cases()
    for name in options.cases or cases:
        print(f"{name}:")
        peak, limit = (
            measure(bench, cases[name], options.seconds),
            cases[name].limit_megabytes,
        )
        print(f"    the largest process peaked at {peak:.1f} MB; the limit is {limit} MB")
        if peak > limit:
            sys.exit("FAILED: too much memory")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--bin", type=Path, required=True, help="the folder of fmi-master and fmi-node"
    )
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("kills", help="kill a random process of a running ring")
    command.add_argument("--count", type=int, default=300)
    command.add_argument("--seed", type=int, default=1)
    command.set_defaults(check=kills)

    command = commands.add_parser("launches", help="launch a ring again and again")
    command.add_argument("--count", type=int, default=200)
    command.add_argument("--transport", choices=TRANSPORTS, action="append")
    command.set_defaults(check=launches)

    command = commands.add_parser("memory", help="watch the peak memory of every process")
    command.add_argument("--case", dest="cases", choices=list(memory_cases()), action="append")
    command.add_argument("--seconds", type=float, default=60)
    command.set_defaults(check=memory)

    options = parser.parse_args()
    with new_bench(options.bin) as bench:
        options.check(bench, options)


if __name__ == "__main__":
    main()
