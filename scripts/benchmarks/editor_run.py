"""How the editor's page keeps up with a long run, in headless Chromium without a GPU."""

import shutil
from collections.abc import Iterator
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

from benchmarks.harness import Bench, Row
from browser.editing import editor
from browser.tester import CHROMIUM_FLAGS

# The time between frames, from pressing Run until the page shows that this run is done.
RUN = """async (number) => {
    const frames = [await new Promise(requestAnimationFrame)];
    document.querySelector('button[aria-label="Run"]').click();
    const isDone = () => document.querySelector(`.run[data-run="${number}"] .run-downloads a`);
    while (!isDone()) frames.push(await new Promise(requestAnimationFrame));
    return frames.slice(1).map((time, index) => time - frames[index]);
}"""
# From a zoom until its detail is drawn.
ZOOM = """async (seconds) => {
    const { timeline } = (await import("./master/assets/run/runs.js")).runs;
    const start = performance.now();
    timeline.show([1, 1 + seconds]);
    await new Promise((done) => timeline.addEventListener("rows", done, { once: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""


def long_run(bench: Bench) -> Iterator[Row]:
    """A million rows of three variables. From the second run on, the one before is drawn too."""
    bench.output(bench.command("example pi --output-dir long"))
    system = bench.folder / "long" / "system.toml"
    system.write_text(system.read_text().replace("step-size = 0.01", "step-size = 0.00001"))
    command = bench.command("run long/system.toml --output-file result.csv")
    alone = median(bench.wall(command) for _ in range(bench.repeats))
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        with editor(browser, bench.programs, system.parent, system.name) as page:
            runs = [page.evaluate(RUN, number + 1) for number in range(bench.repeats)]
            zooms = [page.evaluate(ZOOM, seconds) for seconds in (8, 4, 1, 0.1, 0.001)]
    frames = [frame for run in runs for frame in run]
    yield Row("a million rows from the page", "s", median(map(sum, runs)) / 1000, "run", alone)
    yield Row("meanwhile: p95 frame", "ms", quantiles(frames, n=20)[-1], "limit", 100, 1)
    yield Row("meanwhile: worst frame", "ms", max(frames))
    yield Row("from a zoom to its detail", "ms", median(zooms), "limit", 100, 1)
