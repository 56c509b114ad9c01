"""Starts `fmi-master edit`, and uses its page as a person would."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, Route

from browser.tester import NEXT_FRAME

# Given the browser, the programs' folder, and an empty folder to work in.
Check = Callable[[Browser, Path, Path], None]


def master(programs: Path, folder: Path, *arguments: str) -> str:
    """Runs a command that must succeed, and gives its output."""
    command = [str(programs / "fmi-master"), *arguments]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def editor(browser: Browser, programs: Path, folder: Path, file: str) -> Iterator[Page]:
    """Opens a file. A script error, or a request to anywhere else, fails.

    If EDITOR_ASSETS names a checkout, the page's files come from there, with no need to compile.
    """
    command = [str(programs / "fmi-master"), "edit", file, "--no-browser"]
    with (
        subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server,
        browser.new_context(viewport={"width": 1440, "height": 860}) as context,
    ):
        try:
            assert server.stdout
            address = server.stdout.readline().strip()
            page = context.new_page()
            page.set_default_timeout(30_000)
            problems: list[str] = []
            page.on("pageerror", lambda error: problems.append(error.stack or error.message))
            page.on("dialog", lambda dialog: problems.append(f"dialog: {dialog.message}"))
            page.on("request", lambda it: None if address in it.url else problems.append(it.url))
            if checkout := os.environ.get("EDITOR_ASSETS"):
                serve_from(page, address, Path(checkout))
            page.goto(address)
            try:
                settle(page)
                yield page
            finally:
                assert not problems, problems
        finally:
            server.terminate()


def serve_from(page: Page, address: str, checkout: Path) -> None:
    def serve(route: Route) -> None:
        name = route.request.url.removeprefix(address).split("?")[0]
        route.fulfill(path=checkout / (name or "master/assets/index.html"))

    page.route(re.compile(re.escape(address) + r"(\w+/assets/|\?|$)"), serve)


def settle(page: Page) -> None:
    """Waits until the page shows the answer to every edit."""
    page.evaluate(NEXT_FRAME)
    page.wait_for_selector('body[aria-busy="false"]')


def choose(page: Page, query: str) -> None:
    """Takes the first match in the list that is open, and waits until that has closed."""
    dialog = page.wait_for_selector("dialog input")
    assert dialog
    dialog.fill(query)
    dialog.press("Enter")
    dialog.wait_for_element_state("hidden")
    settle(page)


def fill(page: Page, label: str, text: str) -> None:
    field = page.locator(".side").get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")
    settle(page)


def save(page: Page) -> None:
    page.keyboard.press("Control+s")
    page.get_by_text("Saved", exact=True).wait_for()
    settle(page)


def middle(element: Locator) -> tuple[float, float]:
    box = element.bounding_box()
    assert box
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page: Page, start: Locator, end: Locator, release: bool = True) -> None:
    page.mouse.move(*middle(start))
    page.mouse.down()
    page.mouse.move(*middle(end), steps=4)
    if release:
        page.mouse.up()
        settle(page)
