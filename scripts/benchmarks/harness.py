"""Runs the programs and their peers, and takes turns between those that are compared."""

import contextlib
import csv
import os
import shlex
import statistics
import subprocess
import time
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

SCRIPTS = Path(__file__).resolve().parent.parent
TIMEOUT = 300
STEP = 0.1
TRANSPORTS = {"shm": "shm", "dds": "dds", "hla": "hla (mock)"}
Key = TypeVar("Key")


@dataclass
class Row:
    """One figure of ours beside another. Less is better for both, so a ratio over 1 is a win."""

    case: str
    unit: str
    ours: float
    beside: str = ""
    theirs: float | None = None
    target: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.theirs / self.ours if self.theirs is not None and self.ours > 0 else None


@dataclass
class Bench:
    programs: Path
    folder: Path
    repeats: int
    #: FMUs of other tools, each with an output and an input to chain them by.
    exported: list[list[str]]
    figures: Path | None = None

    def command(self, arguments: str, program: str = "fmi-master") -> list[str]:
        return [str(self.programs / program), *shlex.split(arguments)]

    def output(self, command: list[str], text: str = "") -> str:
        done = subprocess.run(
            command,
            check=False,
            cwd=self.folder,
            input=text,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )
        if done.returncode != 0:
            raise SystemExit(f"{shlex.join(command)} failed:\n{done.stderr}")
        return done.stdout

    def wall(self, command: list[str]) -> float:
        """Seconds from launch to exit."""
        (self.folder / "result.csv").unlink(missing_ok=True)
        start = time.perf_counter()
        self.output(command)
        return time.perf_counter() - start

    def simulate(self, arguments: str, steps: int) -> float:
        """Seconds from launch to exit, with the result written to a file."""
        experiment = f"--step-size {STEP} --stop-time {steps * STEP:.1f} --output-file result.csv"
        return self.wall(self.command(f"{arguments} {experiment}"))

    def per_step(self, arguments: str, steps: int) -> float:
        """Seconds that each further step adds to the whole command."""
        return (self.simulate(arguments, steps + 1) - self.simulate(arguments, 1)) / steps

    def timings(self) -> dict[str, dict[str, str]]:
        """Each node's last row of timings.csv."""
        with (self.folder / "timings.csv").open() as file:
            return {row["node"]: row for row in csv.DictReader(file)}

    def medians(self, contenders: dict[Key, Callable[[], float]]) -> dict[Key, float]:
        """They take turns, so that a change in the machine's speed hits all alike."""
        rounds = [{key: run() for key, run in contenders.items()} for _ in range(self.repeats)]
        return {key: statistics.median(figures[key] for figures in rounds) for key in contenders}

    def compile(self, name: str, *extra: str) -> str:
        """Builds a peer of scripts/peers."""
        if not (self.folder / name).exists():
            source = str(SCRIPTS / "peers" / f"{name}.c")
            self.output(["cc", "-O2", "-I.", source, *extra, "-ldl", "-o", name])
        return str(self.folder / name)

    def fmu(self, name: str, description: str, platform: str, definition: str) -> str:
        """Builds an FMU from a source of scripts/peers, and gives it a new file name."""
        source = str(SCRIPTS / "peers" / f"{name}.c")
        self.output(["cc", "-O2", "-shared", "-fPIC", definition, source, "-lm", "-o", "fmu.so"])
        file = f"{name}{len(list(self.folder.glob('*.fmu')))}.fmu"
        with zipfile.ZipFile(self.folder / file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("modelDescription.xml", description)
            archive.write(self.folder / "fmu.so", f"binaries/{platform}/{name}.so")
        return file


def pinned(run: Callable[[], float], cores: int = 1) -> Callable[[], float]:
    """The same, with every process that it starts confined to that many cores."""

    def confined() -> float:
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(allowed)[-cores:])
        try:
            return run()
        finally:
            os.sched_setaffinity(0, allowed)

    return confined


@contextlib.contextmanager
def background(*commands: list[str], cwd: Path | None = None) -> Iterator[None]:
    """Runs the commands meanwhile, and ends them afterwards."""
    processes = [
        subprocess.Popen(command, cwd=cwd, stderr=subprocess.DEVNULL) for command in commands
    ]
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
            process.wait()
