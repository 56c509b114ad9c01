"""How the editor keeps up with a large system, in headless Chromium without a GPU."""

import random
import shutil
from collections.abc import Iterator
from statistics import median, quantiles

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import Bench, Row
from browser.editing import editor, settle
from browser.tester import CHROMIUM_FLAGS, NEXT_FRAME

MODELS, PER_STAGE = 200, 10
EDITED = """async (text) => {
    const field = document.querySelector('[aria-label="gain"]');
    const start = performance.now();
    field.value = text;
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector(".block.error") == isNaN(text));
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - start;
}"""
DRAGGED = """async ([x, y]) => {
    const send = (to, type, by) => to.dispatchEvent(
        new PointerEvent(type, { clientX: x + by, clientY: y + by, isPrimary: true, bubbles: true }));
    const frames = [];
    send(document.elementFromPoint(x, y), "pointerdown", 0);
    for (let step = 1; step <= 100; step++) {
        frames.push(await new Promise(requestAnimationFrame));
        send(window, "pointermove", 2 * step);
    }
    send(window, "pointerup", 200);
    return frames.slice(1).map((time, index) => time - frames[index]);
}"""


def system() -> str:
    """Stages of mixers, each fed by two of the stage before."""
    chance = random.Random(1)
    text = "".join(f'[models.m{index}]\nfmu = "mixer.fmu"\n\n' for index in range(MODELS))
    for index in range(PER_STAGE, MODELS):
        for target in ("real1", "real2"):
            source = (index // PER_STAGE - 1) * PER_STAGE + chance.randrange(PER_STAGE)
            text += f'[[connections]]\nfrom = "m{source}.real"\nto = "m{index}.{target}"\n\n'
    return text


def slow_frame(page: Page) -> float:
    block = page.get_by_label("Model m105")
    place, box = block.get_attribute("transform"), block.locator(".body").bounding_box()
    assert box
    frames = page.evaluate(DRAGGED, [box["x"] + box["width"] / 2, box["y"] + box["height"] / 8])
    settle(page)
    assert block.get_attribute("transform") != place
    return float(quantiles(frames, n=20)[-1])


def large_system(bench: Bench) -> Iterator[Row]:
    """200 models of 15 ports each, with 380 connections."""
    (bench.folder / "large.toml").write_text(system())
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        openings = []
        for _ in range(bench.repeats):
            with editor(browser, bench.programs, bench.folder, "large.toml") as page:
                page.evaluate(NEXT_FRAME)
                openings.append(page.evaluate("performance.now()"))
                assert page.locator(".block").count() == MODELS
        yield Row("open and lay out 200 models", "ms", median(openings), "limit", 1000, 1)
        with editor(browser, bench.programs, bench.folder, "large.toml") as page:
            yield Row("drag one, all in view: p95 frame", "ms", slow_frame(page), "30 Hz", 34, 1)
            page.keyboard.press("/")
            page.keyboard.type("m105\n")
            yield Row("drag one, close up: p95 frame", "ms", slow_frame(page), "30 Hz", 34, 1)
            edits = [page.evaluate(EDITED, text) for text in ["wrong", "2"] * 5]
            yield Row("from an edit to its finding", "ms", median(edits), "limit", 100, 1)
