#!/usr/bin/env python3
"""Uses a report in headless Chromium as a person would, at laptop and phone width.

Needs Playwright for Python, and `chromium` on PATH.
"""

import argparse
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from browser import usage
from browser.findings import make_pages
from browser.tester import CHROMIUM_FLAGS, SCREENS, Check, Tester


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="a report that has a replay")
    parser.add_argument(
        "--hostile", type=Path, help="a report with `<img ...>` in a variable's name"
    )
    parser.add_argument("--sweep", type=Path, help="the overlay page of a sweep")
    parser.add_argument(
        "--bin", type=Path, help="the programs' folder, to check more pages beside the report"
    )
    parser.add_argument("--screenshots", type=Path, help="a folder for pictures")
    options = parser.parse_args()
    chromium = shutil.which("chromium")
    if not chromium:
        parser.error("chromium is not on PATH; install it, or add its folder to PATH")

    common: list[Check] = [usage.draws_curves, usage.zooms_and_resets, usage.zooms_with_keys]
    common += [usage.picks_a_variable]
    of_a_run: list[Check] = [usage.shares_the_cursor, usage.keeps_plots_in_place]
    of_a_run += [usage.plays_the_replay, usage.ties_the_replay_to_the_cursor]
    pages: dict[Path, list[Check]] = {
        options.report: [*common, *of_a_run, usage.has_controls_in_reach],
        options.hostile: [usage.keeps_markup_as_text],
        options.sweep: common,
    }
    findings = make_pages(options.bin, options.report.parent) if options.bin else {}
    with sync_playwright() as playwright:
        tester = Tester(playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS))
        for path, checks in (pages | findings).items():
            for screen in SCREENS if path else ():
                # What a page says is the same on every screen, so it is checked on the narrowest.
                is_checked = path in pages or screen == "phone"
                tester.run(path, screen, [usage.fits_the_screen, *checks] if is_checked else [])
                if options.screenshots:
                    tester.photograph(path, screen, options.screenshots)
    print(f"{tester.passed} passed, {tester.failed} failed")
    return 1 if tester.failed else 0


if __name__ == "__main__":
    sys.exit(main())
