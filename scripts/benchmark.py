#!/usr/bin/env python3
"""Times every feature through the command that users call, beside its best peer or its floor.

It needs cargo, a C compiler, iproute2, Cyclone DDS with idlc, omc, and the packages of requirements.txt.
The sections about Python need `pip install .` too.
The section `wine` also needs Wine, and the programs of scripts/build-windows.
It runs in a network namespace of its own, because DDS peers announce themselves everywhere.
The table goes to standard output as Markdown.
"""

import argparse
import csv
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import (
    commands,
    coupling,
    dds,
    devs,
    editor,
    editor_devs,
    editor_run,
    exchange,
    pacing,
    python,
    rings,
    sweep,
    systems,
    versions,
    wine,
)
from benchmarks.harness import SCRIPTS, Bench, Row

SECTIONS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "ring": rings.ring,
    "sizes": rings.sizes,
    "dds-hops": dds.hops,
    "dds-start-up": dds.start_up,
    "dds-samples": dds.samples,
    "dds-real-time": dds.real_time,
    "chain": rings.chain,
    "samples": systems.samples,
    "light": systems.light,
    "exported": systems.exported,
    "recording": systems.recording,
    "heavy": systems.heavy,
    "coupling": coupling.quarter_car,
    "coupling-modelica": coupling.modelica,
    "start-up": commands.start_up,
    "input-file": commands.input_file,
    "check": commands.check,
    "report": commands.report,
    "sweep": sweep.sweep,
    "editor": editor.large_system,
    "editor-devs": editor_devs.edits,
    "editor-run": editor_run.long_run,
    "devs": devs.devs,
    "model-exchange": exchange.small,
    "stiff": exchange.stiff,
    "fmi3": versions.versions,
    "python-loop": python.loop,
    "python-calls": python.calls,
    "python-rows": python.rows,
    "python-import": python.importing,
    "lateness": pacing.lateness,
    "rates": pacing.rates,
    "wine": wine.wine,
}
HEADER = ["section", "case", "unit", "ours", "beside", "theirs", "ratio", "target"]
ISOLATED = "FMI_BENCHMARK_ISOLATED"


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def cells(section: str, row: Row) -> list[str]:
    target = figure(row.target)
    if row.target and row.ratio is not None and row.ratio < row.target:
        target += ", missed"
    return [
        section,
        row.case,
        row.unit,
        figure(row.ours),
        row.beside,
        figure(row.theirs),
        figure(row.ratio),
        target,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(SECTIONS)}")
    parser.add_argument("--bin", type=Path, default=SCRIPTS.parent / "target" / "release")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--csv", type=Path, help="also write the table to this file")
    parser.add_argument(
        "--exported",
        nargs=3,
        action="append",
        default=[],
        metavar=("FMU", "OUTPUT", "INPUT"),
        help="an FMU of another tool for the section `exported`; repeatable",
    )
    parser.add_argument("--figures", type=Path, help="write the sections' plots to this folder")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if ISOLATED not in os.environ:
        if "devs" in (args.sections or SECTIONS):
            devs.build_peer()
        isolate = [
            "unshare",
            "--map-root-user",
            "--net",
            "sh",
            "-c",
            'ip link set lo up && exec "$@"',
            "sh",
        ]
        os.execvpe("unshare", [*isolate, sys.executable, *sys.argv], os.environ | {ISOLATED: "1"})

    table = [HEADER]
    print(f"| {' | '.join(HEADER)} |\n{'|---' * len(HEADER)}|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.bin.resolve(), Path(folder), args.repeats, args.exported, args.figures)
        for example in ("ball", "test-models"):
            bench.output(bench.command(f"example {example}"))
        for section in args.sections or SECTIONS:
            for row in SECTIONS[section](bench):
                table.append(cells(section, row))
                print(f"| {' | '.join(table[-1])} |", flush=True)
            if args.csv:
                with args.csv.open("w", newline="") as file:
                    csv.writer(file, lineterminator="\n").writerows(table)


if __name__ == "__main__":
    main()
