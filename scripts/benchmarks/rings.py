"""Rings and chains of balls, beside Cyclone DDS and the floor."""

import csv
import json
import os
import subprocess
import time
import zipfile
from collections.abc import Iterator
from functools import partial
from xml.etree import ElementTree

from .harness import SCRIPTS, STEP, TIMEOUT, TRANSPORTS, Bench, Row, background, pinned

HOPS = {"shm": 420_000, "dds": 70_000, "hla": 35_000}
# Cyclone is not run with more, since all of its participants have to meet.
MOST_CYCLONE_NODES = 32


def unpacked(bench: Bench, model: str) -> tuple[str, str]:
    """The path of a built-in FMU's library, and its GUID."""
    with zipfile.ZipFile(bench.folder / f"{model}.fmu") as archive:
        name = next(name for name in archive.namelist() if name.endswith(".so"))
        description = ElementTree.fromstring(archive.read("modelDescription.xml"))
        return archive.extract(name, bench.folder / model), description.attrib["guid"]


def peer_ring(bench: Bench, command: list[str], nodes: int, steps: int) -> dict[str, float]:
    """Rank 0's figures, and `wall`: seconds from the first launch to the last exit."""
    library, guid = unpacked(bench, "bouncingBall")
    with open(os.memfd_create("ring"), "wb") as shared:
        shared.truncate(1 << 16)
        start = time.perf_counter()
        ranks = [
            subprocess.Popen(
                [*command, library, guid, str(nodes), str(rank), str(steps)],
                env=os.environ | {"RING_FD": str(shared.fileno())},
                pass_fds=[shared.fileno()],
                stdout=subprocess.PIPE,
            )
            for rank in range(nodes)
        ]
        try:
            outputs = [rank.communicate(timeout=TIMEOUT)[0] for rank in ranks]
        finally:
            for rank in ranks:
                rank.kill()
        figures: dict[str, float] = json.loads(outputs[0])
        return figures | {"wall": time.perf_counter() - start}


def cyclone(bench: Bench, nodes: int, steps: int, figure: str = "hop_us") -> float:
    """Cyclone discovers by multicast. Ours is timed without, as on a user's loopback."""
    bench.output(["idlc", str(SCRIPTS / "peers" / "ring.idl")])
    program = bench.compile("cyclone_ring", "ring.c", "-ldl", "-lddsc")
    bench.output(["sh", "-c", "ip link set lo multicast on && ip route add 224.0.0.0/4 dev lo"])
    try:
        return peer_ring(bench, [program, "listener"], nodes, steps)[figure]
    finally:
        bench.output(["sh", "-c", "ip route del 224.0.0.0/4 && ip link set lo multicast off"])


def floor(bench: Bench, mode: str, nodes: int, hops: int = 70_000) -> float:
    return peer_ring(bench, [bench.compile("floor_ring"), mode], nodes, hops // nodes)["hop_us"]


def hop(bench: Bench, transport: str, nodes: int, flags: str = "", scale: int = 1) -> float:
    """Microseconds, with every height recorded."""
    steps = scale * HOPS[transport] // nodes
    return (
        bench.per_step(f"ring --nodes {nodes} --transport {transport} {flags}", steps) / nodes * 1e6
    )


def hop_by_hand(bench: Bench, transport: str, nodes: int) -> float:
    """The same, with each node started by itself, and timed by rank 1."""
    steps = HOPS[transport] // nodes

    def node(rank: int, flags: str = "") -> list[str]:
        own = f"--fmu bouncingBall.fmu --rank {rank} --output-file node{rank}.csv"
        return bench.command(f"{own} --transport {transport} {flags}", "fmi-node")

    experiment = f"--nodes {nodes} --step-size {STEP} --stop-time {steps * STEP:.1f}"
    with background(*(node(rank) for rank in range(2, nodes + 1)), cwd=bench.folder):
        bench.output(node(1, f"{experiment} --timings-file timings.csv"))
    return float(bench.timings()["node1"]["stepping"]) / steps / nodes * 1e6


def check_same_heights(bench: Bench) -> None:
    bench.simulate("ring --nodes 7", 100)
    with (bench.folder / "result.csv").open() as file:
        ours = sum(float(row["node7.h"]) for row in list(csv.DictReader(file))[1:])
    if abs(ours - cyclone(bench, 7, 100, "sum_h")) > 1e-9:
        raise SystemExit("the peer's ring computes other heights than ours")


def ring(bench: Bench) -> Iterator[Row]:
    """Seven balls."""
    check_same_heights(bench)
    peer = partial(cyclone, bench, 7, 10_000)
    hops = bench.medians(
        {
            **{transport: partial(hop, bench, transport, 7) for transport in TRANSPORTS},
            "shm by hand": partial(hop_by_hand, bench, "shm", 7),
            "cyclone": peer,
            "cyclone pinned": pinned(peer),
            "yield": pinned(partial(floor, bench, "yield", 7)),
        }
    )
    best = min(hops["cyclone"], hops["cyclone pinned"])
    yield Row("shm", "µs a hop", hops["shm"], "Cyclone, the better of pinned and not", best, 4)
    yield Row("shm", "µs a hop", hops["shm"], "C ring that yields, pinned", hops["yield"])
    yield Row("dds", "µs a hop", hops["dds"], "our hla (mock)", hops["hla"])
    yield Row("shm, started by hand", "µs a hop", hops["shm by hand"], "Cyclone", hops["cyclone"])

    peer = partial(cyclone, bench, 7, 100, "wall")
    walls = bench.medians(
        {
            name: partial(bench.simulate, f"ring --nodes 7 --transport {name}", 100)
            for name in TRANSPORTS
        }
        | {"cyclone": peer, "cyclone pinned": pinned(peer)}
    )
    best = min(walls["cyclone"], walls["cyclone pinned"])
    for transport, name in TRANSPORTS.items():
        case, target = f"{name}, 100 steps, launch to exit", 2 if transport == "shm" else None
        yield Row(case, "ms", walls[transport] * 1e3, "Cyclone's best", best * 1e3, target)

    spin = ["sh", "-c", "while :; do :; done"]
    with background(*(["taskset", "-c", str(core), *spin] for core in os.sched_getaffinity(0))):
        futex = pinned(partial(floor, bench, "futex", 7))
        busy = bench.medians({"shm": partial(hop, bench, "shm", 7), "floor": futex})
    case = "shm, a busy loop on every core"
    yield Row(case, "µs a hop", busy["shm"], "C ring on futexes, pinned", busy["floor"], 1 / 3)


def sizes(bench: Bench) -> Iterator[Row]:
    """Rings of other sizes."""
    for nodes in (2, 32, 256):
        contenders = {name: partial(hop, bench, name, nodes) for name in TRANSPORTS}
        peers = {"C ring on futexes, pinned": pinned(partial(floor, bench, "futex", nodes))}
        if nodes <= MOST_CYCLONE_NODES:
            peers["Cyclone"] = partial(cyclone, bench, nodes, 70_000 // nodes)
        hops = bench.medians({**contenders, **peers})
        for name, title in TRANSPORTS.items():
            beside = (
                "Cyclone" if name == "dds" and "Cyclone" in peers else "C ring on futexes, pinned"
            )
            yield Row(f"{title}, {nodes} nodes", "µs a hop", hops[name], beside, hops[beside])


def chain(bench: Bench) -> Iterator[Row]:
    """Open chains of N nodes, which run ahead, beside the paper's one ack per step."""
    for nodes, transport in [(2, "dds"), (7, "dds"), (32, "dds"), (7, "shm"), (7, "hla")]:
        ahead = partial(hop, bench, transport, nodes, "--open", 10 if transport == "shm" else 60)
        acked = partial(hop, bench, transport, nodes, "--open --window 1")
        hops = bench.medians({"ahead": ahead, "acked": acked})
        case, target = (
            f"{TRANSPORTS[transport]}, {nodes} nodes",
            10 if (nodes, transport) == (7, "dds") else None,
        )
        yield Row(case, "µs a hop", hops["ahead"], "`--window 1`", hops["acked"], target)
