"""What a page must say of particular runs, which are made here with the real program."""

import csv
import re
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import Page, expect

from .tester import NEXT_FRAME, Check
from .usage import curves, drag_over_plot, draws_curves, picture, time_range

LONG_NAME = "rear_left_suspension_damper_of_the_second_trailer"
SWEEP = "sweep bouncingBall.fmu --vary e=0.5,0.9,0.95 --vary g=1,1.62,10 --output-dir cases"
GREEN_PIXELS = """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
  .data.filter((green, at, all) => at % 4 === 1 && green > all[at - 1] + 80 && green > all[at + 1])
  .length"""


def head(page: Page) -> str:
    return page.locator(".headline").inner_text()


def looks_like_no_success(page: Page) -> None:
    expect(page.locator(".headline .badge.done")).to_have_count(0)
    expect(page.locator("main > .alert").first).to_be_in_viewport()


def blames_the_overloaded_node(page: Page) -> None:
    expect(page.locator("#timing .verdict")).to_contain_text(
        "Node crowded is the bottleneck: its 10 models do 83%"
    )


def says_that_deadlines_were_missed(page: Page) -> None:
    looks_like_no_success(page)
    assert "Missed 200 of 200 deadlines" in head(page), head(page)
    expect(page.locator("#timing")).to_contain_text(re.compile("wall clock.*simulated time"))


def says_that_a_case_is_not_finite(page: Page) -> None:
    assert "1 in doubt" in head(page) and "1 done" in head(page), head(page)
    expect(page.locator("main > .alert")).to_contain_text(re.compile("case-0002.*became inf"))


def says_that_the_run_is_unstable(page: Page) -> None:
    looks_like_no_success(page)
    assert "Unstable" in head(page), head(page)


def gives_each_error_and_a_step(page: Page) -> None:
    assert "Error not within 1%" in head(page), head(page)
    expect(page.locator("#error .verdict")).to_contain_text("--step-size 0.002")
    expect(page.locator("#error tbody tr")).to_have_count(3)
    expect(page.locator("#error tbody tr").first).to_contain_text(re.compile(r"0\.2 N.*4\.5%"))


def cuts_no_name(page: Page) -> None:
    is_cut = "all => all.some(name => name.scrollWidth > name.clientWidth + 1)"
    assert not page.locator(".name").evaluate_all(is_cut), "a name in a list is cut"
    lines = page.locator(".vertex .label").all_text_contents()
    assert LONG_NAME in "".join(lines), f"a name in the graph is cut: {lines}"


def draws_the_band_and_the_difference(page: Page) -> None:
    looks_like_no_success(page)
    expect(page.locator("main > .alert")).to_contain_text("plant.x differs by")
    assert curves(page).evaluate(GREEN_PIXELS) > 1000, "there is no band"
    expect(page.locator("#comparison .legend").first).to_contain_text(
        re.compile("result.*reference.*tolerance")
    )


def reads_one_row_at_its_own_time(page: Page) -> None:
    """In the table, `count` is a third of the row's number, and the rows are 0.25 s apart."""
    start, end = time_range(page)
    assert (start, end) == (1_700_000_000, 1_700_000_010)
    expect(page.locator(".facts")).to_contain_text("1700000000 to 1700000010 s")
    for share in (0.31, 0.47, 0.62, 0.83):
        drag_over_plot(page, share, share)
        row = (float(page.locator(".plot .clock").first.inner_text().split()[2]) - start) * 4
        assert row == int(row), f"the cursor is between rows, at {row}"
        values = page.locator(".plot .entry output").all_inner_texts()
        assert values == [str(int(row) // 3), str(row + 0.5)], f"{values} in row {row}"


def case_numbers(page: Page) -> list[int]:
    return [int(cell[5:]) for cell in page.locator("#cases td:first-child").all_inner_texts()]


def filters_cases_by_value(page: Page) -> None:
    before = picture(curves(page))
    for query, cases in {
        "g = 1": [1, 4, 7],
        "e=.9": [4, 5, 6],
        "e=0.90": [4, 5, 6],
        "e=0.9, g=1": [4],
        "e=0.9,g=1e1": [6],
        "e=0.5,0.95 g>1": [2, 3, 8, 9],
        "g>=1.62 g<10 e!=0.9": [2, 8],
        "e=0.9* done": [4, 5, 6, 7, 8, 9],
        "x=1": [],
        "case-0007": [7],
    }.items():
        page.get_by_label("Filter cases").fill(query)
        assert case_numbers(page) == cases, f"{query} finds {case_numbers(page)}"
    assert picture(curves(page)) != before, "filtering did not redraw the plot"
    drag_over_plot(page, 0.5, 0.5)
    expect(page.locator(".plot .legend").first).to_contain_text("case-0007")


def keeps_the_order_and_no_highlight(page: Page) -> None:
    for _ in range(2):
        page.get_by_role("button", name="g", exact=True).click()
    page.get_by_label("Filter cases").fill("e=0.9")
    assert case_numbers(page) == [6, 5, 4], case_numbers(page)
    legend = page.locator(".plot .legend").first
    for place in (page.locator("#cases tbody tr").first, page.locator(".plot .area").first):
        place.hover()
        expect(legend).to_contain_text("case-")
        page.locator("h1").hover()
        expect(legend).to_be_empty()


def shows_the_summarys_figures(page: Page) -> None:
    with Path(page.url.removeprefix("file://")).with_name("summary.csv").open() as file:
        first = next(csv.DictReader(file))
    scatter = page.locator(".scatter canvas").first
    before = picture(scatter)
    page.get_by_label("Variable", exact=True).select_option(index=1)
    page.get_by_label("Figure", exact=True).select_option("RMS")
    assert picture(scatter) != before, "the dots did not move"
    page.evaluate(NEXT_FRAME)
    cells = page.locator("#cases tbody tr").first.locator("td").all_inner_texts()[3:8]
    for figure, cell in zip(["final", "min", "max", "mean", "rms"], cells, strict=True):
        exact = float(first[f"{figure}(v)"])
        assert abs(float(cell) - exact) <= 1e-6 * abs(exact), f"{figure}: {cell} is not {exact}"


def make_pages(programs: Path, folder: Path) -> dict[Path, list[Check]]:
    """Writes the pages into `folder`, where the report's own tests have left theirs."""

    def master(arguments: str, status: int = 0) -> None:
        command = [str(programs.resolve() / "fmi-master"), *arguments.split()]
        ended = subprocess.run(command, cwd=runs, capture_output=True, timeout=120, check=False)
        assert ended.returncode == status, ended.stderr.decode()

    runs = folder / "runs"
    shutil.rmtree(runs, ignore_errors=True)
    runs.mkdir()
    master("example pi")
    master("example ball")
    master(f"{SWEEP} --output-variable h --output-variable v")
    master("sweep pi.fmu --start-value r=1e200 --vary kp=1,1e200 --output-dir overflow")
    system = (runs / "system.toml").read_text()
    (runs / "long.toml").write_text(re.sub(r'(?<=[."])plant(?!\.fmu)', LONG_NAME, system))
    master("run long.toml --estimate-error --report estimate.html")
    master("run system.toml --step-size 0.5 --estimate-error --report unstable.html")
    master("run system.toml --output-file reference.csv --step-size 0.003")
    master("run system.toml --output-file result.csv --start-value kp=14")
    master("compare result.csv reference.csv --tolerance 0.02 --report compare.html", 1)
    rows = (f"{1_700_000_000 + row / 4},{row // 3},{row + 0.5}\n" for row in range(41))
    (runs / "epoch.csv").write_text("time,count,level\n" + "".join(rows))
    master("report epoch.csv")
    return {
        folder / "overloaded.html": [blames_the_overloaded_node, says_that_deadlines_were_missed],
        runs / "estimate.html": [gives_each_error_and_a_step, cuts_no_name],
        runs / "unstable.html": [says_that_the_run_is_unstable],
        runs / "compare.html": [draws_curves, draws_the_band_and_the_difference],
        runs / "epoch.html": [reads_one_row_at_its_own_time],
        runs / "overflow/sweep.html": [says_that_a_case_is_not_finite],
        runs / "cases/sweep.html": [
            filters_cases_by_value,
            keeps_the_order_and_no_highlight,
            shows_the_summarys_figures,
        ],
    }
