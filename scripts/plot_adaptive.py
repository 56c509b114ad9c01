#!/usr/bin/env python3
"""Draws step size and lag under --sync adaptive, from two real runs, and prints the lasting lag."""

import argparse
import csv
import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

Points = list[tuple[float, float]]

SECONDS = 5
# The slow model: what a step costs, its nominal size, and the time between global times.
COST, NOMINAL, INTERVAL = 0.015, 0.01, 0.1
WIDTH, HEIGHT, LEFT, TOP = 380, 150, 60, 60
COLORS = ["#2563eb", "#ea580c"]


@dataclass
class Trace:
    """Step sizes and lags in seconds, each from a simulated time on."""

    sizes: Points
    lags: Points

    def lasting_lag(self) -> float:
        return statistics.mean(lag for time, lag in self.lags if time > SECONDS / 2)


def measure(master: Path, fmu: Path, *flags: str) -> Trace:
    timings = fmu.with_suffix(".csv")
    command = [str(master), "run", str(fmu), "--sync=adaptive", f"--stop-time={SECONDS}", *flags]
    command += ["--log-fmi-calls", f"--timings-file={timings}"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    steps = re.findall(r"fmi2DoStep\(time=(\S+), step=(\S+)\)", log)
    with timings.open(newline="") as file:
        lags = [(float(row["time"]), float(row["lag"])) for row in csv.DictReader(file)]
    return Trace([(float(time), float(size)) for time, size in steps], lags)


def uncapped() -> Trace:
    """The slow model under the rule without its cap on R, computed on an ideal clock."""
    trace, time, clock, size, tick = Trace([], []), 0.0, 0.0, NOMINAL, 1
    while time < SECONDS:
        if clock >= tick * INTERVAL:
            size = (INTERVAL + tick * INTERVAL - time) / (INTERVAL / NOMINAL)
            trace.lags.append((time, clock - time))
            tick += 1
        trace.sizes.append((time, size))
        time, clock = time + size, clock + COST
    return trace


def panel(column: int, row: int, title: str, lines: list[Points], has_stairs: bool) -> str:
    highest = 1e3 * max(value for line in lines for _, value in line)
    unit = next(
        n * 10**power for power in range(9) for n in (1, 2, 5) if 4 * n * 10**power > highest
    )
    x, y = LEFT + column * (WIDTH + LEFT), TOP + row * (HEIGHT + TOP)
    parts = [f'<g transform="translate({x} {y})"><text y="-10" font-weight="bold">{title}</text>']
    for tick in range(5):
        level = HEIGHT * (1 - tick / 4)
        parts.append(f'<path d="M0 {level}h{WIDTH}" stroke="#e2e8f0"/>')
        parts.append(f'<text x="-6" y="{level + 4}" text-anchor="end">{tick * unit}</text>')
    for second in range(SECONDS + 1):
        place = WIDTH * second / SECONDS
        parts.append(f'<text x="{place}" y="{HEIGHT + 16}" text-anchor="middle">{second} s</text>')
    for line, color in zip(lines, COLORS, strict=False):
        spots = [
            (WIDTH * time / SECONDS, HEIGHT * (1 - 250 * value / unit)) for time, value in line
        ]
        if has_stairs:
            path = (
                f"M0 {spots[0][1]:.1f}"
                + "".join(f"H{a:.1f}V{b:.1f}" for a, b in spots)
                + f"H{WIDTH}"
            )
            parts.append(f'<path d="{path}" fill="none" stroke="{color}" stroke-width="1.5"/>')
        else:
            parts += [
                f'<circle cx="{a:.1f}" cy="{b:.1f}" r="2.5" fill="{color}"/>' for a, b in spots
            ]
    return "\n".join([*parts, "</g>"])


def figure(stall: Trace, slow: Trace, model: Trace) -> str:
    width, height = 2 * (WIDTH + LEFT) + 24, 2 * (HEIGHT + TOP) + 60
    return f"""<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"
 font-family="sans-serif" font-size="12" fill="#1e293b">
<rect width="{width}" height="{height}" fill="#fff"/>
<text x="{LEFT}" y="24" font-size="15">A stall of 0.32 s, with a global time every second</text>
<text x="{2 * LEFT + WIDTH}" y="24" font-size="15">A model that needs 15 ms for a 10 ms step</text>
{panel(0, 0, "Step size, ms", [stall.sizes], True)}
{panel(0, 1, "Lag after each global time, ms", [stall.lags], False)}
{panel(1, 0, "Step size, ms", [slow.sizes, model.sizes], True)}
{panel(1, 1, "Lag after each global time, ms", [slow.lags, model.lags], False)}
<text x="{LEFT}" y="{height - 14}"><tspan fill="{COLORS[0]}">● measured</tspan>
<tspan dx="16" fill="{COLORS[1]}">● without the cap on R, computed</tspan></text>
</svg>
"""


def main() -> None:
    results = Path(__file__).resolve().parent.parent / "results"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, help="the folder of fmi-master [default: on the PATH]")
    parser.add_argument("--output-file", type=Path, default=results / "adaptive.svg")
    arguments = parser.parse_args()
    master = arguments.bin.resolve() / "fmi-master" if arguments.bin else Path("fmi-master")
    with tempfile.TemporaryDirectory() as folder:
        export = [str(master), "example", "test-models", f"--output-dir={folder}"]
        subprocess.run(export, capture_output=True, check=True)
        fault = [f"--start-value={value}" for value in ("fault=sleep", "at=1.7", "seconds=0.32")]
        stall = measure(
            master, Path(folder, "faulty.fmu"), "--step-size=0.1", "--sync-interval=1", *fault
        )
        pace = [f"--step-size={NOMINAL}", f"--sync-interval={INTERVAL}"]
        slow = measure(
            master, Path(folder, "load.fmu"), *pace, f"--start-value=micros={COST * 1e6}"
        )
    model = uncapped()
    arguments.output_file.parent.mkdir(exist_ok=True)
    arguments.output_file.write_text(figure(stall, slow, model))
    print(f"lasting lag of the 15 ms model, measured: {slow.lasting_lag() * 1e3:.1f} ms")
    print(f"lasting lag under the uncapped rule, computed: {model.lasting_lag() * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
