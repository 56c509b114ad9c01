"""A Windows FMU under Wine, beside its Linux twin. It needs scripts/build-windows."""

import os
from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

from .harness import SCRIPTS, Bench, Row

LOOP = """experiment.algorithm = "gauss-seidel"
models.a = {{ fmu = "passThrough.fmu", node = "one" }}
models.b = {{ fmu = "{}/passThrough.fmu", node = "two" }}
connections = [{{ from = "a.y", to = "b.u" }}, {{ from = "b.y", to = "a.u" }}]
"""


def wine(bench: Bench) -> Iterator[Row]:
    """Two light FMUs in a loop, each in its own process. The second is for Linux or for Windows."""
    programs = bench.programs.parent / "x86_64-pc-windows-gnu" / bench.programs.name
    master = programs / "fmi-master.exe"
    if not master.exists():
        raise SystemExit(f"{master} is missing: run scripts/build-windows")
    home = bench.folder / "fmi-master" / "wine"
    settings = {
        "TMPDIR": str(home),
        "WINEPREFIX": str(home / "prefix"),
        "XDG_CACHE_HOME": str(bench.folder),
    }
    with patch.dict(os.environ, settings):
        examples = ["example", "test-models", "--output-dir", "windows"]
        bench.output([str(SCRIPTS / "wine" / "run"), str(master), *examples])
        (bench.folder / "linux.toml").write_text(LOOP.format("."))
        (bench.folder / "mixed.toml").write_text(LOOP.format("windows"))
        yield step(bench)
        yield from start_up(bench)
        bench.output(["wineserver", "--wait"])


def step(bench: Bench) -> Row:
    def micros(system: str) -> float:
        # Both of the runs that are compared then find Wine started.
        bench.simulate(f"run {system} --transport shm", 1)
        return bench.per_step(f"run {system} --transport shm", 200_000) * 1e6

    steps = bench.medians({name: partial(micros, f"{name}.toml") for name in ("mixed", "linux")})
    case = "a Windows FMU beside a Linux one"
    return Row(case, "µs a step", steps["mixed"], "two Linux FMUs", steps["linux"], 1 / 3)


def start_up(bench: Bench) -> Iterator[Row]:
    """Wine's server stays for a few seconds after its last program, so a second run is quicker."""
    warm = partial(bench.simulate, "run mixed.toml --transport shm", 10)

    def cold() -> float:
        bench.output(["wineserver", "--wait"])
        return warm()

    walls = bench.medians({"cold": cold, "warm": warm})
    yield Row("10 steps, launch to exit", "ms", walls["cold"] * 1e3, "a second", 1000, 1)
    yield Row("the same, while Wine still runs", "ms", walls["warm"] * 1e3, "a second", 1000, 1)
