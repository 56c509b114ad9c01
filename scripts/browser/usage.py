"""What a person does with any page: zoom, point, choose and replay."""

import re

from playwright.sync_api import Locator, Page, expect

from .tester import NEXT_FRAME

COLORED_PIXELS = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, at) => at % 4 === 0 && Math.abs(red - data[at + 2]) > 60).length;
}"""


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
    before, start = picture(bodies), clock.inner_text()
    # At the slowest speed, a busy machine still has time to pause before the end.
    page.get_by_label("Speed", exact=True).select_option(index=0)
    page.get_by_role("button", name="Play", exact=True).click()
    expect(slider).not_to_have_value("0")
    # A pause goes back to the latest row, so the replay has to reach the second one.
    expect(clock).not_to_have_text(start, timeout=15_000)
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


def zooms_with_keys(page: Page) -> None:
    start, end = time_range(page)
    page.keyboard.press("+")
    left, right = time_range(page)
    assert abs((right - left) / (end - start) - 0.5) < 0.01, "+ did not halve the range"
    page.keyboard.press("-")
    assert time_range(page) == (start, end), "- did not zoom out again"
    page.get_by_label("Search variables").press("+")
    assert time_range(page) == (start, end), "typing in the search box zoomed"


def keeps_plots_in_place(page: Page) -> None:
    page.get_by_role("button", name="Plot all").click()
    titles, entries = page.locator("#results .plot b"), page.locator("#results .plot .entry")
    colors = "all => all.map(entry => [entry.textContent, entry.firstChild.style.background])"
    page.evaluate(NEXT_FRAME)
    before = titles.all_inner_texts(), entries.evaluate_all(colors)
    page.get_by_role("button", name="Clear").click()
    for box in reversed(page.locator(".variables input").all()):
        box.check()
    page.evaluate(NEXT_FRAME)
    assert (titles.all_inner_texts(), entries.evaluate_all(colors)) == before
    page.get_by_label("Search variables").fill(page.locator(".variables .name").last.inner_text())
    page.get_by_role("button", name="Plot matches").click()
    assert titles.all_inner_texts() == before[0], "plotting the matches removed other plots"


def ties_the_replay_to_the_cursor(page: Page) -> None:
    def agreed_time() -> str:
        time = page.locator("#replay .clock").inner_text()
        expect(page.locator("#results .plot .clock").first).to_have_text(f"t = {time}")
        return time

    bodies = page.locator("#replay canvas").last
    before = picture(bodies)
    drag_over_plot(page, 0.3, 0.3)
    page.mouse.move(0, 0)
    pointed = agreed_time()
    assert picture(bodies) != before, "the replay did not follow the pointer"
    page.get_by_role("slider", name="Time").fill("0.777")
    assert agreed_time() != pointed
    page.get_by_label("Speed", exact=True).select_option(index=0)
    page.get_by_role("button", name="Play", exact=True).click()
    page.wait_for_timeout(200)
    page.get_by_role("button", name="Pause").click()
    agreed_time()


def has_controls_in_reach(page: Page) -> None:
    width = page.evaluate("innerWidth")
    slider = page.get_by_role("slider", name="Time").bounding_box()
    assert slider and slider["width"] > 0.6 * min(width, 1280), f"the slider is short: {slider}"
    tools = [tool.bounding_box() for tool in page.locator("#results .tools button").all()]
    assert len({tool["y"] for tool in tools if tool}) == 1, "the zoom buttons are not in one row"
