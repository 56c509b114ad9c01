#!/usr/bin/env python3
"""Draws, checks, saves and runs models in the editor, in headless Chromium.

Needs Playwright for Python, and `chromium` on PATH.
"""

import argparse
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

from playwright.sync_api import Error, expect, sync_playwright

from browser import edit_devs, edit_run, edit_system
from browser.tester import CHROMIUM_FLAGS

CHECKS = [*edit_system.CHECKS, *edit_devs.CHECKS, *edit_run.CHECKS]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the programs' folder")
    parser.add_argument("filter", nargs="?", default="", help="a part of the checks' names")
    options = parser.parse_args()
    chromium = shutil.which("chromium")
    if not chromium:
        parser.error("chromium is not on PATH; install it, or add its folder to PATH")

    checks = [it for it in CHECKS if options.filter in f"{it.__module__}.{it.__name__}"]
    failed = 0
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        for check in checks:
            name = check.__name__.replace("_", " ")
            with tempfile.TemporaryDirectory() as folder:
                try:
                    check(browser, options.bin.resolve(), Path(folder))
                except (AssertionError, Error):
                    failed += 1
                    print(f"FAIL {name}\n{traceback.format_exc()}", flush=True)
                else:
                    print(f"ok   {name}", flush=True)
    print(f"{len(checks) - failed} passed, {failed} failed")
    return 1 if failed or not checks else 0


if __name__ == "__main__":
    sys.exit(main())
