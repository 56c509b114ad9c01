"""How soon the editor shows what an edit of a DEVS model has broken, or mended."""

import shutil
from collections.abc import Iterator
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.harness import Bench, Row
from browser.edit_devs import bank, click, press, row
from browser.editing import editor
from browser.tester import CHROMIUM_FLAGS

PHASES = 30
EDITED = """async ([text, isWrong]) => {
    const field = document.querySelector('[aria-label="Guard"]');
    const start = performance.now();
    field.value = text;
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector(".canvas .error") == isWrong);
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - start;
}"""


def ladder() -> str:
    """Each phase goes one up or one down, as its message says."""
    phases = "".join(f"phases.P{at} = {{}}\n" for at in range(PHASES))
    steps = "".join(
        f'{{ from = "P{at}", on = "go", guard = "{guard}", to = "P{(at + by) % PHASES}" }},\n'
        for at in range(PHASES)
        for guard, by in [("msg > 0", 1), ("msg <= 0", -1)]
    )
    return f'[atomic.Ladder]\ninputs.go = "int"\ninitial = "P0"\n{phases}external = [\n{steps}]\n'


def edits(bench: Bench) -> Iterator[Row]:
    """A guard is made to overlap another, and is put back."""
    bank(bench.programs, bench.folder)
    (bench.folder / "ladder.devs.toml").write_text(ladder())
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        for name, model, transition, guard in [
            ("bank", "Queue", "AM2.TX4", "jobs.is_empty()"),
            ("ladder", "Ladder", "AM1.TX1", "msg > 0"),
        ]:
            with editor(browser, bench.programs, bench.folder, f"{name}.devs.toml") as page:
                press(page, "g", model)
                click(page, row(page, transition))
                times = [page.evaluate(EDITED, it) for it in [["true", True], [guard, False]] * 5]
                yield Row(f"{name}: edit to CIR1 finding", "ms", median(times), "limit", 100, 1)
