"""DDS beside Cyclone DDS, plain UDP and shared memory."""

import json
from collections.abc import Iterator
from functools import partial

from .harness import SCRIPTS, Bench, Row, pinned
from .pacing import missed, paced
from .rings import cyclone, floor, hop, hop_by_hand, unpacked
from .systems import across_namespaces, beside_far, ping_pong

SIZES = (2, 7, 32)


def hops(bench: Bench) -> Iterator[Row]:
    """A hop of rings that are launched whole, and that are started by hand."""
    for nodes in SIZES:
        peer = partial(cyclone, bench, nodes, 35_000 // nodes)
        costs = bench.medians(
            {
                "launched": partial(hop, bench, "dds", nodes),
                "by hand": partial(hop_by_hand, bench, "dds", nodes),
                "Cyclone": peer,
                "Cyclone, pinned": pinned(peer),
                "C ring on UDP, pinned": pinned(partial(floor, bench, "udp", nodes)),
            }
        )
        targets = {"Cyclone": 2, "Cyclone, pinned": 1.1, "C ring on UDP, pinned": 1 / 1.2}
        for start in ("launched", "by hand"):
            for name, target in targets.items():
                case = f"{nodes} nodes, {start}"
                yield Row(case, "µs a hop", costs[start], name, costs[name], target)


def start_up(bench: Bench) -> Iterator[Row]:
    """100 steps, from launch to exit."""
    for nodes in SIZES:
        ours, peer = (
            f"ring --nodes {nodes} --transport",
            partial(cyclone, bench, nodes, 100, "wall"),
        )
        walls = bench.medians(
            {name: partial(bench.simulate, f"{ours} {name}", 100) for name in ("dds", "hla")}
            | {"cyclone": peer, "pinned": pinned(peer)}
        )
        case, millis = f"{nodes} nodes", walls["dds"] * 1e3
        best = min(walls["cyclone"], walls["pinned"])
        yield Row(case, "ms", millis, "Cyclone's best", best * 1e3, 1)
        yield Row(case, "ms", millis, "our hla (mock)", walls["hla"] * 1e3, 1.14)
    walls = bench.medians({"open": partial(bench.simulate, "ring --nodes 64 --domain 0", 100)})
    yield Row("64 nodes with `--domain`", "ms", walls["open"] * 1e3, "limit", 1000, 1)


def cyclone_across_namespaces(bench: Bench, width: int, steps: int) -> float:
    """Seconds a step."""
    bench.output(["idlc", str(SCRIPTS / "peers" / "ring.idl")])
    program = bench.compile("cyclone_wide", "ring.c", "-lddsc")
    command = [program, *unpacked(bench, f"wide{width}"), str(width)]
    with beside_far(bench, [*command, "1", str(steps)]):
        return float(json.loads(bench.output([*command, "0", str(steps)]))["hop_us"]) * 2e-6


def samples(bench: Bench) -> Iterator[Row]:
    """Two nodes in turn, in two network namespaces."""
    for size, width, steps in [("8 KB", 1000, 4000), ("1 MB", 131_072, 100)]:
        _, apart = ping_pong(bench, width)
        costs = bench.medians(
            {
                "ours": partial(across_namespaces, bench, f"run {apart}", steps),
                "peer": partial(cyclone_across_namespaces, bench, width, steps),
            }
        )
        yield Row(size, "µs a hop", costs["ours"] * 5e5, "Cyclone", costs["peer"] * 5e5, 2)


def real_time(bench: Bench) -> Iterator[Row]:
    """Missed deadlines over 2 s."""

    def share(transport: str, hertz: int, nodes: int) -> float:
        return missed(paced(bench, transport, hertz, 2, nodes))

    for nodes, hertz in [(2, 1000), (2, 5000), (7, 1000), (7, 5000), (32, 1000)]:
        shares = bench.medians(
            {name: partial(share, name, hertz, nodes) for name in ("dds", "shm")}
        )
        case = f"{nodes} nodes, {hertz // 1000} kHz"
        yield Row(case, "% missed", shares["dds"], "our shm", shares["shm"])
