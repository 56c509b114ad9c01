"""Runs from the editor's page, checked against what `fmi-master run` gives."""

import csv
import io
import re
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect

from browser.editing import Check, editor, master, settle
from browser.usage import COLORED_PIXELS, drag_over_plot, picture

# For a DEVS model to compile, or a million steps of a debug build.
LONG_MS = 240_000
FAULTY = """\
connections = [{ from = "sound.y", to = "weak.u" }]
[experiment]
stop-time = 2
[models.sound]
fmu = "faulty.fmu"
[models.weak]
fmu = "faulty.fmu"
start-values = { fault = "segfault", at = 1.0 }
"""


def press(page: Page, label: str) -> None:
    page.locator("header.top").get_by_role("button", name=label).click()


def has_stage(page: Page, text: str) -> None:
    expect(page.locator(".run-bar .badge")).to_have_text(re.compile(f"^{text}"), timeout=LONG_MS)


def run(page: Page, stage: str = "Done") -> None:
    """Presses Run, and waits until the new run has this stage."""
    with page.expect_response(re.compile("run/start")) as started:
        press(page, "Run")
    expect(page.locator(".run")).to_have_attribute("data-run", started.value.text())
    has_stage(page, stage)


def download(page: Page, label: str) -> str:
    with page.expect_download() as begun:
        page.locator(".run-bar").get_by_role("link", name=label).click()
    return begun.value.path().read_text()


def rows_so_far(page: Page) -> int:
    return int(page.locator(".run-progress").inner_text().split()[0].replace(",", ""))


def rewrite(page: Page, path: Path, old: str, new: str) -> None:
    """Changes the text in the page alone."""
    page.get_by_role("tab", name="Text").click()
    with page.expect_response(re.compile("api/edit")):
        page.locator(".source textarea").fill(path.read_text().replace(old, new))
    settle(page)


def legend(page: Page, name: str) -> Locator:
    return page.locator(".run .entry").filter(has=page.get_by_text(name, exact=True))


def shows_the_row(page: Page, result: str, name: str, entry: str) -> None:
    """The value in the legend is the result's, in the row of the cursor."""
    time = float(page.locator(".run .plot .clock").first.inner_text().split()[2])
    row = next(it for it in csv.DictReader(io.StringIO(result)) if float(it["time"]) == time)
    shown = float(legend(page, entry).locator("output").inner_text())
    assert abs(shown - float(row[name])) <= 1e-6 * abs(shown), f"{shown} is not {name} in {row}"


def runs_what_is_drawn_over_the_run_before(browser: Browser, programs: Path, folder: Path) -> None:
    master(programs, folder, "example", "pi")
    light = master(programs, folder, "run", "system.toml")
    heavy = master(programs, folder, "run", "system.toml", "--start-value", "m=2")
    with editor(browser, programs, folder, "system.toml") as page:
        run(page)
        assert download(page, "CSV") == light
        rewrite(page, folder / "system.toml", "m = 1.0", "m = 2.0")
        run(page)
        assert download(page, "CSV") == heavy
        assert "m = 1.0" in (folder / "system.toml").read_text(), "running has saved the file"
        assert '"name":"plant.x"' in download(page, "Report")
        drag_over_plot(page, 0.3, 0.3)
        shows_the_row(page, heavy, "plant.x", "plant.x")
        shows_the_row(page, light, "plant.x", "plant.x before")
        page.get_by_label("Previous run").uncheck()
        expect(legend(page, "plant.x before")).to_have_count(0)

        page.get_by_label("Record", exact=True).fill("pi.i, nothing")
        run(page, "Failed")
        expect(page.locator(".run-alerts")).to_contain_text("nothing")
        page.get_by_label("Record", exact=True).fill("pi.i, plant.x")
        run(page)
        page.reload()
        page.get_by_role("tab", name="Run").click()
        expect(page.locator(".run .variables .name")).to_have_text(["pi.i", "plant.x"])


def grows_pauses_takes_an_input_and_stops(browser: Browser, programs: Path, folder: Path) -> None:
    master(programs, folder, "example", "pi")
    system = folder / "system.toml"
    system.write_text(system.read_text().replace("stop-time = 10", "stop-time = 1000"))
    with editor(browser, programs, folder, "system.toml") as page:
        page.get_by_role("tab", name="Run").click()
        page.get_by_label("Pace").select_option("Real time")
        run(page, "Running")
        curves, progress = page.locator(".run .plot canvas").first, page.locator(".run-progress")
        expect(progress).to_contain_text(re.compile(r"t = [1-9]"))
        press(page, "Pause")
        has_stage(page, "Paused")
        page.get_by_role("tab", name="Inputs").click()
        set_point = page.get_by_label("pi.r", exact=True)
        set_point.fill("high")
        set_point.press("Enter")
        expect(page.locator(".run-inputs .wrong")).to_contain_text("high")
        rows, drawn = rows_so_far(page), picture(curves)
        assert curves.evaluate(COLORED_PIXELS) > 20, "no curve is drawn while the run goes on"
        set_point.fill("3")
        set_point.press("Enter")
        expect(page.locator(".run-inputs .wrong")).to_have_count(0)
        page.wait_for_timeout(300)
        assert rows_so_far(page) == rows, "the paused run went on"
        press(page, "Pause or resume")
        expect(legend(page, "plant.x").locator("output")).to_have_text(re.compile(r"^[23]\."))
        assert picture(curves) != drawn, "the plot has not grown"
        press(page, "Stop")
        has_stage(page, "Stopped")
        expect(set_point).to_be_disabled()
        (folder / "commands.csv").write_text(download(page, "Commands"))
        again = master(programs, folder, "run", "system.toml", "--replay", "commands.csv")
        assert download(page, "CSV") == again


def marks_the_model_that_failed(browser: Browser, programs: Path, folder: Path) -> None:
    master(programs, folder, "example", "test-models")
    (folder / "system.toml").write_text(FAULTY)
    with editor(browser, programs, folder, "system.toml") as page:
        run(page, "Failed")
        expect(page.locator(".run-alerts")).to_contain_text(re.compile("weak.*t = 1 s.*crashed"))
        expect(page.locator(".canvas .failed")).to_have_text([re.compile("weak")])
        assert download(page, "CSV").splitlines()[-1].startswith("1,"), "finished rows are lost"
        expect(page.locator(".run-messages")).to_contain_text("injecting fault")

        rewrite(page, folder / "system.toml", "segfault", "hang")
        expect(page.locator(".canvas .failed")).to_have_count(0)
        run(page, "Running")
        expect(page.locator(".run-progress")).to_contain_text("t = 1 s")
        run(page, "Running")
        press(page, "Stop")
        has_stage(page, "Stopped")


def replays_bodies_and_hands_on_the_trace(browser: Browser, programs: Path, folder: Path) -> None:
    master(programs, folder, "example", "field")
    with editor(browser, programs, folder, "system.toml") as page:
        page.get_by_role("tab", name="Run").click()
        page.get_by_label("Pace").select_option("Full speed")
        run(page)
        ground, bodies = page.locator(".run-replay canvas").all()
        assert ground.evaluate(COLORED_PIXELS.replace("> 60", "> 15")) > 2000, "no terrain"
        at_the_end = picture(bodies)
        page.locator(".run-replay").get_by_role("slider", name="Time").fill("0.25")
        assert picture(bodies) != at_the_end, "the bodies did not move"
        time = page.locator(".run-replay .clock").inner_text()
        expect(page.locator(".run .plot .clock").first).to_have_text(f"t = {time}")
        trace = page.evaluate("import('./master/assets/run/runs.js').then(it => it.runs.trace)")
        assert {"environment", "scout"} <= {step["model"] for step in trace}, trace[:5]
        expect(page.locator(".run-messages")).not_to_contain_text("trace ")


def zooms_to_each_of_a_million_rows(browser: Browser, programs: Path, folder: Path) -> None:
    """The model's `y` is the time."""
    master(programs, folder, "example", "test-models")
    system = '[experiment]\nstop-time = 1e6\nstep-size = 1\n[models.clock]\nfmu = "faulty.fmu"\n'
    (folder / "system.toml").write_text(system)
    with editor(browser, programs, folder, "system.toml") as page:
        sizes: list[int] = []
        page.on("response", lambda it: sizes.append(int(it.headers.get("content-length", 0))))
        run(page)
        assert rows_so_far(page) == 1_000_001
        for _ in range(3):
            with page.expect_response(re.compile("run/curves")):
                drag_over_plot(page, 0.5, 0.53)
        times = []
        for share in (0.4, 0.43, 0.46, 0.49, 0.52):
            drag_over_plot(page, share, share)
            time = page.locator(".run .plot .clock").first.inner_text().split()[2]
            expect(legend(page, "clock.y").locator("output")).to_have_text(time)
            times.append(int(time))
        assert 0 < times[-1] - times[0] < 100 and len(set(times)) == 5, times
        assert 10_000 < max(sizes) < 500_000, f"an answer has {max(sizes)} bytes"


CHECKS: list[Check] = [
    runs_what_is_drawn_over_the_run_before,
    grows_pauses_takes_an_input_and_stops,
    marks_the_model_that_failed,
    replays_bodies_and_hands_on_the_trace,
    zooms_to_each_of_a_million_rows,
]
