"""Seven balls in real time, beside a loop that only sleeps."""

import resource
from collections.abc import Iterator

from .harness import TRANSPORTS, Bench, Row

RATES = [1000, 2000, 5000, 10_000, 20_000, 40_000]


def paced(
    bench: Bench, transport: str, hertz: int, seconds: int, nodes: int = 7
) -> list[dict[str, str]]:
    experiment = f"--real-time --step-size {1 / hertz} --stop-time {seconds}"
    files = "--output-file result.csv --timings-file timings.csv"
    ring = f"ring --nodes {nodes} --transport {transport}"
    bench.wall(bench.command(f"{ring} {experiment} {files}"))
    return list(bench.timings().values())


def missed(nodes: list[dict[str, str]]) -> float:
    """In percent, at the worst node."""
    return max(100 * int(node["missed_deadlines"]) / int(node["steps"]) for node in nodes)


def sleep_loop(bench: Bench, hertz: int, seconds: int) -> tuple[float, float]:
    """Its p99 lateness in µs, and the percentage of wake-ups that came a whole period late."""
    p99, late = bench.output([bench.compile("sleep_loop"), str(hertz), str(seconds)]).split()
    return float(p99), float(late)


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def lateness(bench: Bench) -> Iterator[Row]:
    """30 s at 1 kHz, and 5 s at 100 Hz."""
    floor, _ = sleep_loop(bench, 1000, 30)
    for transport in ("shm", "dds"):
        nodes = paced(bench, transport, 1000, 30)
        p99 = max(float(node["lateness_p99"]) for node in nodes) * 1e6
        yield Row(
            f"{transport}, 1 kHz, p99 lateness of the worst node",
            "µs",
            p99,
            "a sleep loop",
            floor,
            0.5,
        )
        drift = max(abs(float(node["stepping"]) - 30) for node in nodes) * 1e3
        yield Row(f"{transport}, 1 kHz, off the wall clock after 30 s", "ms", drift, "limit", 5, 1)
    for transport, name in TRANSPORTS.items():
        before = processor_seconds()
        paced(bench, transport, 100, 5)
        share = (processor_seconds() - before) / 5 / 7 * 100
        yield Row(f"{name}, 100 Hz, all processes", "% of a core a node", share, "limit", 5, 1)


def rates(bench: Bench) -> Iterator[Row]:
    """Missed deadlines over 3 s at rising rates, until a transport misses most."""
    floors = {hertz: sleep_loop(bench, hertz, 3)[1] for hertz in RATES}
    for transport, name in TRANSPORTS.items():
        for hertz in RATES:
            share = missed(paced(bench, transport, hertz, 3))
            yield Row(
                f"{name}, {hertz // 1000} kHz",
                "% missed",
                share,
                "a sleep loop",
                floors[hertz],
            )
            if share > 50:
                break
