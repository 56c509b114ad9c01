#!/usr/bin/env python3
"""Uses a report in headless Chromium as a person would, at laptop and phone width.

Needs Playwright for Python, and `chromium` on PATH.
"""

import argparse
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Error, Locator, Page, expect, sync_playwright

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SCREENS = {"laptop": (1366, 800), "phone": (390, 844)}
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
COLORED_PIXELS = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, at) => at % 4 === 0 && Math.abs(red - data[at + 2]) > 60).length;
}"""

Check = Callable[[Page], None]


def picture(canvas: Locator) -> str:
    canvas.page.evaluate(NEXT_FRAME)
    return str(canvas.evaluate("canvas => canvas.toDataURL()"))


def curves(page: Page) -> Locator:
    return page.locator(".plot canvas").first


def time_range(page: Page) -> tuple[float, float]:
    start, _, end, _ = page.locator(".range").inner_text().split()
    return float(start), float(end)


def drag_over_plot(page: Page, start: float, end: float) -> None:
    """Drags between two shares of the first plot's width, with a finger if the screen takes one."""
    curves(page).scroll_into_view_if_needed()
    box = curves(page).bounding_box()
    assert box, "the plot is not visible"
    y = box["y"] + box["height"] / 2
    xs = [box["x"] + box["width"] * (start + (end - start) * i / 5) for i in range(6)]
    if page.evaluate("navigator.maxTouchPoints"):
        touch = page.context.new_cdp_session(page)
        for kind, x in zip(["touchStart"] + ["touchMove"] * 5, xs, strict=True):
            event = {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            touch.send("Input.dispatchTouchEvent", event)
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    else:
        page.mouse.move(xs[0], y)
        page.mouse.down()
        page.mouse.move(xs[-1], y, steps=5)
        page.mouse.up()


def draws_curves(page: Page) -> None:
    assert curves(page).evaluate(COLORED_PIXELS) > 100, "the first plot has no curve"


def fits_the_screen(page: Page) -> None:
    width = page.evaluate("document.documentElement.scrollWidth")
    assert page.viewport_size and width <= page.viewport_size["width"], f"{width} px"


def zooms_and_resets(page: Page) -> None:
    whole, before = time_range(page), picture(curves(page))
    drag_over_plot(page, 0.4, 0.6)
    reset = page.get_by_role("button", name="Reset zoom")
    expect(reset).to_be_enabled()
    start, end = time_range(page)
    assert whole[0] < start < end < whole[1], f"{start} to {end} is not within {whole}"
    assert 0.18 < (end - start) / (whole[1] - whole[0]) < 0.28, "not the range dragged"
    assert picture(curves(page)) != before, "zooming did not redraw the plot"
    reset.click()
    assert time_range(page) == whole, "resetting did not restore the range"


def shares_the_cursor(page: Page) -> None:
    drag_over_plot(page, 0.5, 0.5)
    clocks = page.locator(".plot .clock")
    expect(clocks.first).to_have_text(re.compile(r"^t = "))
    assert len(set(clocks.all_inner_texts())) == 1, "the plots show different times"


def picks_a_variable(page: Page) -> None:
    listed = page.locator(".variables label")
    name = listed.last.locator(".name").inner_text()
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#results .plot")).to_have_count(0)
    search = page.get_by_label("Search variables")
    search.fill("no variable has this name")
    expect(listed).to_have_count(0)
    search.fill(name)
    listed.get_by_text(name, exact=True).click()
    expect(page.locator("#results .plot b")).to_contain_text([name])
    page.evaluate(NEXT_FRAME)
    draws_curves(page)


def plays_the_replay(page: Page) -> None:
    bodies, clock = page.locator("#replay canvas").last, page.locator("#replay .clock")
    slider = page.get_by_role("slider", name="Time")
    before = picture(bodies)
    # At the slowest speed, a busy machine still has time to pause before the end.
    page.get_by_label("Speed", exact=True).select_option(index=0)
    page.get_by_role("button", name="Play", exact=True).click()
    expect(slider).not_to_have_value("0")
    deadline = time.monotonic() + 15
    while picture(bodies) == before and time.monotonic() < deadline:
        page.wait_for_timeout(100)
    page.get_by_role("button", name="Pause").click()
    paused, moved = clock.inner_text(), picture(bodies)
    assert moved != before, "nothing moved"
    assert (picture(bodies), clock.inner_text()) == (moved, paused), "it did not pause"
    slider.fill("0")
    assert picture(bodies) == before, "the slider did not go back to the start"


def keeps_markup_as_text(page: Page) -> None:
    names = page.locator(".variables .name").all_inner_texts()
    assert any("<img" in name for name in names), "no variable shows `<img` as text"
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)


def filters_cases(page: Page) -> None:
    rows = page.locator("#cases tbody tr")
    label, before = rows.first.locator("td").first.inner_text(), picture(curves(page))
    page.get_by_label("Filter cases").fill(label)
    expect(rows.filter(has_not_text=label)).to_have_count(0)
    assert picture(curves(page)) != before, "filtering did not redraw the plot"
    drag_over_plot(page, 0.5, 0.5)
    expect(page.locator(".plot .legend").first).to_contain_text(label)


@dataclass
class Tester:
    browser: Browser
    passed: int = 0
    failed: int = 0

    @contextmanager
    def visit(self, path: Path, screen: str) -> Iterator[Page]:
        """Opens a page offline. Any request, dialog or console error while it is open fails."""
        width, height = SCREENS[screen]
        phone = screen == "phone"
        with self.browser.new_context(
            viewport={"width": width, "height": height},
            device_scale_factor=2 if phone else 1,
            has_touch=phone,
            is_mobile=phone,
            offline=True,
        ) as context:
            page = context.new_page()
            page.set_default_timeout(15_000)
            address = path.resolve().as_uri()
            requests: list[str] = []
            errors: list[str] = []
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: errors.append(message.text))
            page.on("pageerror", lambda error: errors.append(error.message))
            page.on("dialog", lambda dialog: dialog.dismiss())
            page.on("dialog", lambda dialog: errors.append(f"dialog: {dialog.message}"))
            started = time.perf_counter()
            page.goto(address)
            page.evaluate(NEXT_FRAME)
            page.evaluate(f"window.drawnAfter = {time.perf_counter() - started}")
            yield page
            assert not errors, f"errors: {errors}"
            assert requests == [address], f"requests: {requests}"

    def run(self, path: Path, screen: str, checks: list[Check]) -> None:
        for check in checks:
            name = f"{path.name}, {screen}: {check.__name__.replace('_', ' ')}"
            try:
                with self.visit(path, screen) as page:
                    check(page)
            except (AssertionError, Error) as error:
                self.failed += 1
                print(f"FAIL {name}: {error}")
            else:
                self.passed += 1
                print(f"ok   {name}")

    def photograph(self, path: Path, screen: str, folder: Path) -> None:
        with self.visit(path, screen) as page:
            seconds, size = page.evaluate("drawnAfter"), path.stat().st_size / 1e6
            print(f"     {path.name}, {screen}: {size:.2f} MB, drawn in {seconds:.2f} s")
            page.screenshot(path=folder / f"{path.stem}-{screen}.png", full_page=True)
            page.emulate_media(color_scheme="dark")
            page.evaluate(NEXT_FRAME)
            dark = folder / f"{path.stem}-{screen}-dark.png"
            page.screenshot(path=dark, full_page=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="a report that has a replay")
    parser.add_argument(
        "--hostile", type=Path, help="a report with `<img ...>` in a variable's name"
    )
    parser.add_argument("--sweep", type=Path, help="the overlay page of a sweep")
    parser.add_argument("--screenshots", type=Path, help="a folder for pictures")
    options = parser.parse_args()
    chromium = shutil.which("chromium")
    if not chromium:
        parser.error("chromium is not on PATH; install it, or add its folder to PATH")

    common = [draws_curves, fits_the_screen, zooms_and_resets, picks_a_variable]
    pages: list[tuple[Path, list[Check]]] = [
        (options.report, [*common, shares_the_cursor, plays_the_replay]),
        (options.hostile, [keeps_markup_as_text, fits_the_screen]),
        (options.sweep, [*common, filters_cases]),
    ]
    with sync_playwright() as playwright:
        tester = Tester(playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS))
        for path, checks in pages:
            for screen in SCREENS if path else ():
                tester.run(path, screen, checks)
                if options.screenshots:
                    tester.photograph(path, screen, options.screenshots)
    print(f"{tester.passed} passed, {tester.failed} failed")
    return 1 if tester.failed else 0


if __name__ == "__main__":
    sys.exit(main())
