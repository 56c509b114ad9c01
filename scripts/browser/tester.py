"""Opens pages offline at laptop and phone width, and runs checks on them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Error, Page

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

Check = Callable[[Page], None]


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
            page.screenshot(
                path=folder / f"{path.parent.name}-{path.stem}-{screen}.png", full_page=True
            )
            page.emulate_media(color_scheme="dark")
            page.evaluate(NEXT_FRAME)
            dark = folder / f"{path.parent.name}-{path.stem}-{screen}-dark.png"
            page.screenshot(path=dark, full_page=True)
