"""Checks of the editor's view of a DEVS file."""

import re
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect

from browser.edit_run import download, run
from browser.editing import Check, choose, drag, editor, fill, master, middle, save, settle

BY_HAND = """\
top = "Plant"

[experiment]
stop-time = 12
step-size = 0.5

[atomic.Tank]
inputs = { drain = "event" }
outputs = { full = "real" }
state = { level = 0.0 }
initial = "FILLING"
phases.FILLING = { rates = { level = 2 }, ignore = ["drain"] }
phases.FULL = {}
external = [
    { from = "FULL", on = "drain", do = "level = 0", to = "FILLING" },
]
internal = [
    { from = "FILLING", when = "level >= 5", send = { full = "level" }, to = "FULL" },
]

[atomic.Worker]
inputs = { call = "event" }
outputs = { done = "event" }
initial = "IDLE"
phases.IDLE = {}
phases.BUSY = { advance = 1.5, ignore = ["call"] }
external = [
    { from = "IDLE", on = "call", to = "BUSY" },
]
internal = [
    { from = "BUSY", send = { done = "" }, to = "IDLE" },
]

[coupled.Plant]
models = { tank = "Tank", worker = "Worker" }
couplings = ["tank.full -> worker.call", "worker.done -> tank.drain"]
select = ["worker", "tank"]
"""


def shape(page: Page, trace_id: str) -> Locator:
    return page.locator(f'.canvas [data-id="{trace_id}"]')


def row(page: Page, trace_id: str) -> Locator:
    return page.locator(f'.devs-table [data-id="{trace_id}"]').first


def pin(page: Page, part: str, name: str) -> Locator:
    return shape(page, part).locator(".pin", has_text=name)


def has_class(name: str) -> re.Pattern[str]:
    return re.compile(rf"\b{name}\b")


def press(page: Page, key: str, *answers: str) -> None:
    """Gives a command by its key, and answers its questions."""
    page.locator(".canvas").press(key)
    answer(page, *answers)


def answer(page: Page, *answers: str) -> None:
    for text in answers:
        choose(page, text)
    settle(page)


def click(page: Page, element: Locator) -> None:
    element.click()
    settle(page)


def tick(page: Page, label: str) -> None:
    click(page, page.get_by_label(label, exact=True))


def written(page: Page, file: Path) -> str:
    save(page)
    return file.read_text()


def bank(programs: Path, folder: Path) -> Path:
    master(programs, folder, "example", "bank", "--output-dir", ".")
    return folder / "bank.devs.toml"


def draw_tank(page: Page) -> None:
    click(page, page.get_by_role("button", name="New atomic model"))
    answer(page, "Tank")
    click(page, shape(page, "AM1.SP1"))
    fill(page, "Name", "FILLING")
    press(page, "v", "state", "level", "0.0")
    press(page, "o", "full", "real")
    page.mouse.move(*middle(shape(page, "AM1.SP1")))
    page.mouse.down()
    page.mouse.move(*middle(shape(page, "AM1")), steps=3)
    page.mouse.up()
    answer(page, "FULL", "State event", "level >= 5")
    fill(page, "Send on full", "level")
    drag(page, shape(page, "AM1.SP2"), shape(page, "AM1.SP1"))
    answer(page, "New input", "drain", "event")
    fill(page, "Action", "level = 0")
    click(page, row(page, "AM1.SP1"))
    tick(page, "drain")
    fill(page, "level'", "2")


def draw_worker_by_keys(page: Page) -> None:
    press(page, "Enter")
    press(page, "i", "call", "event")
    press(page, "o", "done", "event")
    press(page, "c", "IDLE", "New phase", "BUSY", "call?")
    press(page, "c", "BUSY", "IDLE", "Timeout", "1.5")
    page.get_by_label("Send on done").press("Space")
    settle(page)
    for _ in range(4):
        page.locator(".devs-table").press("ArrowUp")
        if shape(page, "AM2.SP2").evaluate("it => it.matches('.selected')"):
            break
    page.get_by_label("call", exact=True).press("Space")
    settle(page)
    press(page, "u")


def draws_a_model_from_nothing(browser: Browser, programs: Path, folder: Path) -> None:
    with editor(browser, programs, folder, "drawn.devs.toml") as page:
        draw_tank(page)
        press(page, "n", "Plant")
        press(page, "p", "Tank", "tank")
        press(page, "p", "New atomic", "Worker", "worker")
        draw_worker_by_keys(page)
        drag(page, pin(page, "CM1.MO1", "full"), pin(page, "CM1.MO2", "call"))
        press(page, "c", "worker.done", "tank.drain")
        click(page, shape(page, "CM1.PL1"))
        tick(page, "Move worker up")
        press(page, "x")
        fill(page, "Stop time", "12")
        fill(page, "Step size", "0.5")
        expect(page.get_by_role("tab", name="Findings")).to_contain_text("none")
        assert written(page, folder / "drawn.devs.toml") == BY_HAND

        run(page)
        from_page = download(page, "CSV")
        expect(page.locator(".devs-trace .count")).to_contain_text("12")
        steps_through_the_trace(page)

    (folder / "by-hand.devs.toml").write_text(BY_HAND)
    for name in "drawn", "by-hand":
        master(programs, folder, "run", f"{name}.devs.toml", "--output-file", f"{name}.csv")
    result = (folder / "drawn.csv").read_bytes()
    assert result == (folder / "by-hand.csv").read_bytes()
    assert result.decode() == from_page
    levels = dict(line.split(",") for line in from_page.splitlines()[1:])
    level = {float(time): float(value) for time, value in levels.items()}
    assert abs(level[3] - 5) < 1e-6 and abs(level[5] - 2) < 1e-6, level


def steps_through_the_trace(page: Page) -> None:
    line = page.get_by_label("Transition", exact=True)
    page.get_by_label("Step of the trace").fill("1")
    press(page, ",")
    expect(line).to_contain_text("FILLING → FULL")
    lit = "all => all.map(it => it.dataset.id)"
    assert page.locator(".canvas .active").evaluate_all(lit) == ["AM1.SP2", "AM1.TY1"]
    press(page, ".")
    assert page.locator(".canvas .active").evaluate_all(lit) == ["AM2.SP2", "AM2.TX1"]
    expect(row(page, "AM2.TX1")).to_have_class(has_class("active"))

    page.get_by_label("Follow").uncheck()
    press(page, "u")
    press(page, ".")
    expect(line).to_contain_text(re.compile(r"worker.*AM2\.TY1.*done!"))
    assert page.locator(".canvas .active").evaluate_all(lit) == ["CM1.MO2"]

    press(page, "F2", "helper")
    expect(line).to_contain_text("has changed since this run")
    expect(page.locator(".canvas .active")).to_have_count(0)


def traces_a_model_within_a_system(browser: Browser, programs: Path, folder: Path) -> None:
    (folder / "plant.devs.toml").write_text(BY_HAND)
    (folder / "system.toml").write_text("""\
experiment = { stop-time = 5, step-size = 1 }
models.empty = { devs = "plant.devs.toml" }
models.early = { devs = "plant.devs.toml", start-values = { tank.level = 4.0 } }
""")
    with editor(browser, programs, folder, "system.toml") as page:
        run(page)
        page.get_by_label("Model early", exact=True).locator(".title").dblclick()
        expect(page.locator(".devs-trace")).to_contain_text("Trace of early")
        press(page, ".")
        line = page.get_by_label("Transition", exact=True)
        expect(line).to_contain_text(re.compile(r"t = 0\.(5|4999).*FILLING → FULL"))
        click(page, row(page, "AM1.TX1"))
        press(page, "Delete")
        page.reload()
        expect(line).to_contain_text("has changed since this run")
        page.get_by_role("button", name="system.toml").click()
        expect(page.get_by_label("Model early", exact=True)).to_be_visible()


def marks_what_stopped_a_run(browser: Browser, programs: Path, folder: Path) -> None:
    file = folder / "plant.devs.toml"
    file.write_text(BY_HAND.replace('level = 0"', 'level = uniform(level, 0)"'))
    with editor(browser, programs, folder, file.name) as page:
        run(page, "Failed")
        expect(page.locator(".canvas .failed")).to_have_attribute("data-id", "CM1.MO1")
        shape(page, "CM1.MO1").dblclick()
        expect(page.locator(".canvas .failed")).to_have_attribute("data-id", "AM1.TX1")
        expect(page.locator(".canvas .failed .flag")).to_contain_text("has an empty range")


def edits_every_kind_of_element(browser: Browser, programs: Path, folder: Path) -> None:
    file = folder / "plant.devs.toml"
    file.write_text(BY_HAND)
    with editor(browser, programs, folder, file.name) as page:
        side = page.locator(".side")
        click(page, shape(page, "CM1.MO1").locator("text").first)
        fill(page, "level", "1.0")
        fill(page, "Instances", "2")
        assert 'tank = { model = "Tank", count = 2, set = { level = 1.0 } }' in written(page, file)
        fill(page, "level", "")
        fill(page, "Instances", "")
        assert written(page, file) == BY_HAND

        press(page, "x")
        click(page, side.get_by_role("button", name="Add a message"))
        answer(page, "Job")
        click(page, side.get_by_role("button", name="Add a field"))
        answer(page, "size")
        click(page, side.get_by_role("button", name="Add an enum"))
        answer(page, "Mode")
        fill(page, "Variants", "slow, fast")
        click(page, side.get_by_role("button", name="Add a look-up table"))
        answer(page, "pace")
        fill(page, "values", "[1, 2.5]")

        press(page, "g", "Worker")
        press(page, "v", "state", "jobs", "[]")
        side.get_by_label("Type", exact=True).select_option("queue<Job>")
        settle(page)
        press(page, "v", "parameter", "mode", "slow")
        fill(page, "Description", "How hard it works")
        click(page, row(page, "AM2.TA2"))
        click(page, side.get_by_role("button", name="Add a guard"))
        fill(page, "Guard 1", "mode == slow")
        click(page, side.get_by_role("button", name="Add a case"))
        fill(page, "Guard 2", "mode == fast")
        fill(page, "Time 2", "pace(0.5)")
        expect(page.get_by_role("tab", name="Findings")).to_contain_text("none")
        text = written(page, file)
    for line in [
        "[messages.Job]\nid = 0\nsize = 0.0\n",
        '[enums]\nMode = ["slow", "fast"]\n',
        "[tables.pace]\nx = [0, 1]\nvalues = [1, 2.5]\n",
        'jobs = { type = "queue<Job>", start = [] }',
        'mode = { start = "slow", description = "How hard it works" }',
        '{ guard = "mode == slow", time = 1.5 }',
        '{ guard = "mode == fast", time = "pace(0.5)" }',
    ]:
        assert line in text, text


def links_the_table_and_the_diagram(browser: Browser, programs: Path, folder: Path) -> None:
    with editor(browser, programs, folder, bank(programs, folder).name) as page:
        shape(page, "CM1.MO2").dblclick()
        shape(page, "CM2.MO1").dblclick()
        expect(page.get_by_label("Enclosing models")).to_have_text("DayBankQueue")
        expect(page.get_by_role("button", name="Add a phase")).to_be_enabled()
        click(page, row(page, "AM2.TX4"))
        expect(page.locator(".canvas .selected")).to_have_attribute("data-id", "AM2.TX4")
        expect(page.get_by_label("Guard", exact=True)).to_have_value("jobs.is_empty()")
        click(page, shape(page, "AM2.SP2"))
        expect(page.locator(".devs-table .selected th")).to_have_text(["SP2", "TA2"])
        press(page, "u")
        expect(page.locator(".canvas .selected")).to_have_attribute("data-id", "CM2.MO1")


def shows_findings_where_they_arise(browser: Browser, programs: Path, folder: Path) -> None:
    file = bank(programs, folder)
    file.write_text(file.read_text().replace('to = "BUSY"', 'to = "<b>BSUY"'))
    with editor(browser, programs, folder, file.name) as page:
        click(page, page.get_by_role("button", name=re.compile("CIR4")))
        expect(shape(page, "AM3.TX1")).to_have_class(has_class("error"))
        expect(page.locator(".undeclared")).to_contain_text("<b>BSUY")
        drag(page, shape(page, "AM3.TX1").locator(".head"), shape(page, "AM3.SP2"))
        expect(page.get_by_role("tab", name="Findings")).to_contain_text("none")

        click(page, row(page, "AM3.TX1"))
        fill(page, "Guard", "served > 3")
        press(page, "Control+d")
        fill(page, "Guard", "served < 5")
        for name in "AM3.TX1", "AM3.TX2":
            expect(shape(page, name)).to_have_class(has_class("error"))
            expect(row(page, name)).to_have_class(has_class("is-error"))
        expect(page.locator(".side .finding")).to_contain_text("both hold for served = 4")
        fill(page, "Guard", "served <= 3")
        expect(page.locator(".canvas .error")).to_have_count(0)

    file.write_text('[atomic.A]\ninitial = "P"\nphases.P = {}\nphases.Q.invariant = "true"\n')
    with editor(browser, programs, folder, file.name) as page:
        expect(page.locator(".canvas .warning")).to_have_attribute("data-id", "AM1.SP2")


def refuses_a_coupling_that_cannot_be(browser: Browser, programs: Path, folder: Path) -> None:
    file = folder / "plant.devs.toml"
    file.write_text(BY_HAND.replace('drain = "event"', 'drain = "event", rate = "real"'))
    with editor(browser, programs, folder, file.name) as page:
        drag(page, pin(page, "CM1.MO2", "done"), pin(page, "CM1.MO1", "rate"), release=False)
        expect(page.locator(".fits")).to_have_text(["drain", "call"])
        page.mouse.up()
        expect(page.get_by_role("status")).to_contain_text("carries event, but tank.rate takes")
        expect(page.locator(".canvas .coupling")).to_have_count(2)


def follows_a_name_that_changes(browser: Browser, programs: Path, folder: Path) -> None:
    file = bank(programs, folder)
    # A variable that has the name of a field, which is once left out as in Rust.
    text = file.read_text().replace("id: sent", "id").replace("sent", "id")
    file.write_text(text)
    with editor(browser, programs, folder, file.name) as page:
        for model, trace_id, name, changes in [
            ("Generator", "AM1.SV2", "n", ["{ id = ", "{ n = ", "id,", "id: n,", "id +", "n +"]),
            ("Teller", "AM3.PY1", "left", ["done", "left"]),
            ("Queue", "AM2.CO1", "line", ["jobs", "line"]),
            ("Queue", "AM2.SP1", "EMPTY", ["IDLE", "EMPTY"]),
            ("Bank", "CM2.MO1", "row", ["q.", "row.", '"q"', '"row"', "q =", "row ="]),
        ]:
            press(page, "g", model)
            click(page, row(page, trace_id))
            fill(page, "Name", name)
            expect(row(page, trace_id)).to_have_class(has_class("selected"))
            for old, new in zip(changes[::2], changes[1::2], strict=True):
                text = text.replace(old, new)
            assert written(page, file) == text
        press(page, "x")
        fill(page, "Name of the message", "Client")
        assert written(page, file) == text.replace("Job", "Client")


def deletes_what_depends_on_an_element(browser: Browser, programs: Path, folder: Path) -> None:
    file = bank(programs, folder)
    before = file.read_text()
    with editor(browser, programs, folder, file.name) as page:
        press(page, "g", "Queue")
        click(page, row(page, "AM2.PX2"))
        press(page, "Delete")
        assert not re.search(r'ready =|"ready"|\.ready', written(page, file))
        click(page, shape(page, "AM2.SP2"))
        press(page, "Delete")
        assert "SEND" not in written(page, file)
        press(page, "g", "Teller")
        tick(page, "Delete the atomic model")
        assert not re.search(r'Teller|"t"|\bt\.(in|done)', written(page, file))
        master(programs, folder, "devs", "check", file.name)
        for _ in range(3):
            press(page, "Control+z")
        assert written(page, file) == before


CHECKS: list[Check] = [
    draws_a_model_from_nothing,
    traces_a_model_within_a_system,
    marks_what_stopped_a_run,
    edits_every_kind_of_element,
    links_the_table_and_the_diagram,
    shows_findings_where_they_arise,
    refuses_a_coupling_that_cannot_be,
    follows_a_name_that_changes,
    deletes_what_depends_on_an_element,
]
