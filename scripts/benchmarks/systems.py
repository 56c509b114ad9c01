"""Systems of many FMUs beside libcosim, and large samples beside one process."""

import contextlib
import json
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from .harness import SCRIPTS, TRANSPORTS, Bench, Row, background, pinned

Connection = tuple[int, str, int, str]


@dataclass
class System:
    fmu: str
    count: int
    connections: list[Connection]
    #: Further lines for some models' tables.
    extras: dict[int, str] = field(default_factory=dict)
    #: Further lines for the connections into some models.
    into: dict[int, str] = field(default_factory=dict)

    def write(self, bench: Bench, name: str = "system.toml") -> str:
        models = [
            f'[models.m{model}]\nfmu = "{self.fmu}"\n{self.extras.get(model, "")}\n'
            for model in range(self.count)
        ]
        connections = [
            f'[[connections]]\nfrom = "m{source}.{output}"\n'
            f'{self.into.get(target, "")}to = "m{target}.{name}"\n'
            for source, output, target, name in self.connections
        ]
        (bench.folder / name).write_text("".join(models + connections))
        return name


def chain(count: int, fmu: str = "passThrough.fmu") -> System:
    connections = [(model, "y", model + 1, "u") for model in range(count - 1)]
    return System(fmu, count, connections, {0: "start-values = { u = 1.2345678901234567 }"})


def star(count: int) -> System:
    connections = [(0, "y", model, "u") for model in range(1, count)]
    return System("passThrough.fmu", count, connections, chain(1).extras)


def mesh(count: int) -> System:
    """Every model has two sources, chosen at random among those before it."""
    choose = random.Random(count)
    connections = [
        (choose.randrange(model), f"y[{choose.randint(1, 2)}]", model, f"u[{port}]")
        for model in range(1, count)
        for port in (1, 2)
    ]
    return System("wide2.fmu", count, connections)


def libcosim(bench: Bench, system: System, steps: int, *flags: str) -> float:
    script = str(SCRIPTS / "peers" / "libcosim_system.py")
    graph = json.dumps({"count": system.count, "connections": system.connections})
    return float(
        bench.output([sys.executable, script, system.fmu, f"--steps={steps}", *flags], graph)
    )


def light(bench: Bench) -> Iterator[Row]:
    """Light FMUs. We record every output; libcosim, at its best, records nothing."""
    for shape in (chain, star, mesh):
        for count in (7, 100, 1000):
            system, steps = shape(count), 6_000_000 // count
            ours = partial(bench.per_step, f"run {system.write(bench)}", steps)
            peer = partial(libcosim, bench, system, steps // 5, "--workers=0")
            costs = bench.medians({"ours": ours, "peer": peer})
            nanos = {name: cost / count * 1e9 for name, cost in costs.items()}
            case = f"{shape.__name__} of {count}"
            yield Row(
                case, "ns an FMU-step", nanos["ours"], "libcosim, no threads", nanos["peer"], 2
            )
    for count in (2, 7, 100):
        run = f"run {chain(count).write(bench)} --algorithm gauss-seidel"
        costs = bench.medians(
            {
                flags: partial(bench.per_step, f"{run} {flags}", 6_000_000 // count)
                for flags in ("", "--nodes 1")
            }
        )
        ours_nanos, single = (cost / count * 1e9 for cost in costs.values())
        case = f"chain of {count}, gauss-seidel"
        yield Row(case, "ns an FMU-step", ours_nanos, "`--nodes 1`", single)


def exported(bench: Bench) -> Iterator[Row]:
    """Chains of each FMU that `--exported` names, beside libcosim at its best, recording nothing."""
    for fmu, output, name in bench.exported:
        for count in (7, 100):
            links = [(model, output, model + 1, name) for model in range(count - 1)]
            system, steps = System(str(Path(fmu).resolve()), count, links), 400_000 // count
            # As in libcosim, a number passes as it is, whatever the units.
            system.into = dict.fromkeys(range(count), "convert-units = false\n")
            run = f"run {system.write(bench)} --output-variable 'm{count - 1}.{output}'"
            costs = bench.medians(
                {
                    "ours": partial(bench.per_step, run, steps),
                    "no threads": partial(libcosim, bench, system, steps // 2, "--workers=0"),
                    "one worker": partial(libcosim, bench, system, steps // 8, "--workers=1"),
                }
            )
            nanos = {name: cost / count * 1e9 for name, cost in costs.items()}
            ours, best = nanos.pop("ours"), min(nanos, key=nanos.__getitem__)
            case = f"{Path(fmu).stem}, chain of {count}"
            yield Row(case, "ns an FMU-step", ours, f"libcosim, {best}", nanos[best], 2)


def recording(bench: Bench) -> Iterator[Row]:
    """Every variable, at every step."""
    for count in (7, 100):
        system, steps = chain(count), 4_000_000 // count
        # A signal that changes at every step, so that every cell has to be formatted anew.
        (bench.folder / "ramp.csv").write_text(f"time,m0.u\n0,0\n{steps},{steps / 3}\n")
        flags = "--output-variable '*' --input-file ramp.csv"
        ours = partial(bench.per_step, f"run {system.write(bench)} {flags}", steps)
        peer = partial(libcosim, bench, system, steps // 20, "--workers=0", "--csv")
        costs = bench.medians({"ours": ours, "peer": peer})
        nanos = {name: cost / count * 1e9 for name, cost in costs.items()}
        yield Row(
            f"chain of {count}", "ns an FMU-step", nanos["ours"], "libcosim", nanos["peer"], 2
        )


def heavy(bench: Bench) -> Iterator[Row]:
    """FMUs of 200 µs a step, or uneven ones of 20 to 600 µs, on two cores and on one."""
    cases = [
        ("8, jacobi", 8, False, ""),
        ("7 uneven, jacobi", 7, True, ""),
        ("100 uneven, jacobi", 100, True, ""),
        ("1000, jacobi", 1000, False, ""),
        ("chain of 8, gauss-seidel", 8, False, "--algorithm gauss-seidel"),
        ("chain of 100 uneven, gauss-seidel", 100, True, "--algorithm gauss-seidel"),
    ]
    for case, count, is_uneven, flags in cases:
        system, choose = chain(count, "load.fmu"), random.Random(count)
        if is_uneven:
            micros = (choose.choice([20, 50, 200, 600]) for _ in range(count))
            system.extras = {
                model: f"start-values = {{ micros = {us} }}" for model, us in enumerate(micros)
            }
        run = partial(bench.per_step, f"run {system.write(bench)} {flags}", max(4000 // count, 40))
        costs = bench.medians({cores: pinned(run, cores) for cores in (1, 2)})
        yield Row(case, "ms a step", costs[2] * 1e3, "ours on one core", costs[1] * 1e3, 1.8)


@contextlib.contextmanager
def beside_far(bench: Bench, command: list[str]) -> Iterator[None]:
    """Runs the command meanwhile, in a namespace whose interface `far` leads to our `near`."""
    setup = (
        "ip link add far type veth peer name near netns $PPID && ip addr add 10.77.0.2/24 dev far"
        " && ip link set far up && ip link set lo up"
        ' && until ip link show far | grep -q "state UP"; do sleep 0.01; done && exec "$@"'
    )
    with background(["unshare", "--net", "sh", "-c", setup, "sh", *command], cwd=bench.folder):
        wait = (
            "until ip addr add 10.77.0.1/24 dev near; do sleep 0.01; done; ip link set near up;"
            ' until ip link show near | grep -q "state UP"; do sleep 0.01; done'
        )
        bench.output(["sh", "-c", wait])
        yield
    bench.output(["sh", "-c", "while ip link del near; do :; done"])


def across_namespaces(bench: Bench, arguments: str, steps: int) -> float:
    """Seconds a step, with the node `far` in a namespace of its own."""
    node = bench.command("--system system.toml --name far --interface far --insecure", "fmi-node")
    with beside_far(bench, node):
        flags = "--remote far --interface near --insecure --timings-file timings.csv"
        bench.simulate(f"{arguments} {flags}", steps)
    return float(bench.timings()["near"]["stepping"]) / steps


def ping_pong(bench: Bench, width: int) -> tuple[str, str]:
    """Arguments for two models that take turns: in one node, and in the nodes `near` and `far`."""
    ports = range(1, width + 1)
    connections = [(0, f"y[{port}]", 1, f"u[{port}]") for port in ports]
    connections += [(1, f"y[{port}]", 0, f"u[{port}]") for port in ports]
    system = System(f"wide{max(width, 2)}.fmu", 2, connections)
    # What flows back is weakened, so that the loop has a fixed point to start from.
    system.into = {0: "gain = 0.001\n"}
    flags = "--algorithm gauss-seidel --window 1 --output-variable 'm0.y[1]'"
    together = system.write(bench, "together.toml")
    system.extras = {0: 'node = "near"', 1: 'node = "far"'}
    return f"{together} {flags}", f"{system.write(bench)} {flags}"


def samples(bench: Bench) -> Iterator[Row]:
    """Two nodes in turn, one sample there and one back; one column is recorded."""
    for size, width, steps in [("8 bytes", 1, 20_000), ("8 KB", 1000, 4000), ("1 MB", 131_072, 40)]:

        def stepping(arguments: str, steps: int = steps) -> float:
            bench.simulate(f"run {arguments} --timings-file timings.csv", steps)
            return max(float(row["stepping"]) for row in bench.timings().values()) / steps

        together, apart = ping_pong(bench, width)
        costs = bench.medians(
            {
                name: partial(stepping, f"{apart} --transport {flag}")
                for flag, name in TRANSPORTS.items()
            }
            | {"together": partial(stepping, together)}
        )
        floor = costs.pop("together") / 2 * 1e6
        for name, cost in costs.items():
            yield Row(f"{size}, {name}", "µs a hop", cost / 2 * 1e6, "one process", floor)
