"""Checks of the editor's view of a system."""

import re
import zipfile
from pathlib import Path

from fmpy.ssp.ssd import read_ssd
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimLogging import CosimLogLevel, log_output_level
from libcosimpy.CosimObserver import CosimObserver
from playwright.sync_api import Browser, Locator, Page, expect

from browser.edit_run import download, run
from browser.editing import Check, choose, drag, editor, fill, master, middle, save, settle

BY_HAND = """\
[experiment]
stop-time = 10
step-size = 0.01

[models.plant]
fmu = "plant.fmu"
start-values = { m = 2.0 }

[models.pi]
fmu = "pi.fmu"
step-size = 0.05

[[connections]]
from = "plant.x"
to = "pi.x"

[[connections]]
from = "pi.F"
to = "plant.F"
"""
UNCONNECTED = BY_HAND.split("\n[[")[0]
DROP = """([name, bytes, clientX, clientY]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    const event = new DragEvent("drop", { dataTransfer, clientX, clientY, bubbles: true });
    document.querySelector(".canvas").dispatchEvent(event);
}"""


def block(page: Page, name: str) -> Locator:
    return page.get_by_label(f"Model {name}", exact=True)


def title(page: Page, name: str) -> Locator:
    return block(page, name).locator(".title")


def port(page: Page, name: str) -> Locator:
    model, variable = name.split(".", 1)
    return block(page, model).locator(f'[data-port="{variable}"]')


def wait_for_wires(page: Page, count: int) -> None:
    expect(page.locator(".link")).to_have_count(count)
    settle(page)


def example(programs: Path, folder: Path, text: str) -> Path:
    master(programs, folder, "example", "pi", "--output-dir", ".")
    (folder / "system.toml").write_text(text)
    return folder / "system.toml"


def draws_a_system_from_nothing(browser: Browser, programs: Path, folder: Path) -> None:
    example(programs, folder, BY_HAND)
    drawn = folder / "drawn"
    drawn.mkdir()
    with editor(browser, programs, drawn, "loop.toml") as page:
        page.evaluate(DROP, ["plant.fmu", list((folder / "plant.fmu").read_bytes()), 300, 300])
        block(page, "plant").wait_for()
        fill(page, "m", "2.0")
        page.get_by_role("button", name="Add a model").click()
        with page.expect_file_chooser() as chooser:
            page.get_by_text("Browse…").click()
        chooser.value.set_files(folder / "pi.fmu")
        expect(page.locator(".inspector h2")).to_have_text("pi")
        fill(page, "Step size", "0.05")
        drag(page, port(page, "plant.x"), port(page, "pi.x"))
        wait_for_wires(page, 1)
        drag(page, port(page, "plant.F"), port(page, "pi.F"))
        wait_for_wires(page, 2)
        page.keyboard.press("Escape")
        fill(page, "Step size", "0.01")
        fill(page, "Stop time", "10")
        save(page)
        run(page)
        result = download(page, "CSV")
    assert (drawn / "loop.toml").read_bytes() == BY_HAND.encode()
    assert result == master(programs, folder, "run", "system.toml")


def draws_it_with_the_keyboard_alone(browser: Browser, programs: Path, folder: Path) -> None:
    file = example(programs, folder, "")

    def type_into(label: str, text: str) -> None:
        page.keyboard.press("p")
        for _ in range(10):
            if page.evaluate("document.activeElement.ariaLabel") != label:
                page.keyboard.press("Tab")
        page.keyboard.type(f"{text}\n")
        settle(page)
        page.keyboard.press("Escape")

    with editor(browser, programs, folder, "system.toml") as page:
        type_into("Stop time", "10")
        type_into("Step size", "0.01")
        for name, label, text in [("plant", "m", "2.0"), ("pi", "Step size", "0.05")]:
            page.keyboard.press("a")
            choose(page, f"{name}.fmu")
            type_into(label, text)
        page.keyboard.press("ArrowLeft")
        expect(block(page, "plant")).to_have_class(re.compile("selected"))
        page.keyboard.press("c")
        choose(page, "plant.x")
        choose(page, "pi.x")
        wait_for_wires(page, 1)
        page.keyboard.press("m")
        wait_for_wires(page, 2)
        save(page)
    assert file.read_text() == BY_HAND, file.read_text()


def says_why_a_connection_is_wrong(browser: Browser, programs: Path, folder: Path) -> None:
    file = example(programs, folder, UNCONNECTED)
    with editor(browser, programs, folder, "system.toml") as page:
        drag(page, port(page, "plant.x"), port(page, "plant.F"), release=False)
        expect(page.locator(".port.fit")).to_have_attribute("data-port", "x")
        expect(page.locator("div.tip")).to_contain_text("Cannot convert m")
        page.mouse.up()
        page.get_by_role("button", name="Pass the number on as it is").click()
        wait_for_wires(page, 1)
        drag(page, port(page, "pi.F"), port(page, "plant.F"))
        expect(page.locator(".toast")).to_contain_text("is connected to plant.x already")
        page.keyboard.press("/")
        choose(page, "plant.x plant.F")
        page.get_by_label("Convert units").click()
        expect(page.locator(".link.error .flag")).to_contain_text("cannot convert m")
        page.keyboard.press("Control+z")
        expect(page.locator(".link.error")).to_have_count(0)
        save(page)
    assert file.read_text().endswith('to = "plant.F"\nconvert-units = false\n')


def copies_renames_moves_and_undoes(browser: Browser, programs: Path, folder: Path) -> None:
    original = f"# Mine.\n\n{BY_HAND}".replace("2.0 }", "2.0 }  # heavy").replace("\n", "\r\n")
    file = example(programs, folder, "")
    file.write_bytes(original.encode())
    with editor(browser, programs, folder, "system.toml") as page:
        page.keyboard.down("Shift")
        page.mouse.move(30, 130)
        page.mouse.down()
        page.mouse.move(1000, 740, steps=2)
        page.mouse.up()
        page.keyboard.up("Shift")
        page.keyboard.press("Control+c")
        page.keyboard.press("Control+v")
        wait_for_wires(page, 4)
        page.keyboard.press("0")
        title(page, "plant").click()
        fill(page, "Name", "mass")
        before = middle(title(page, "pi2"))
        page.mouse.move(*before)
        page.mouse.down()
        page.mouse.move(before[0] + 200, before[1], steps=3)
        page.mouse.up()
        settle(page)
        title(page, "pi").click()
        page.keyboard.press("Delete")
        wait_for_wires(page, 2)
        save(page)
        text = file.read_bytes().decode()
        assert "[models.mass]\r\n" in text and "# heavy" in text and "pi2 = [" in text, text
        assert 'from = "pi2.F"\r\nto = "plant2.F"' in text and "pi = [" not in text, text
        master(programs, folder, "check", "system.toml")
        for _ in range(4):
            page.keyboard.press("Control+z")
        expect(page.get_by_role("button", name="Undo")).to_be_disabled()
        save(page)
    assert file.read_bytes() == original.encode()


def searches_a_model_of_thousands(browser: Browser, programs: Path, folder: Path) -> None:
    master(programs, folder, "example", "test-models", "--output-dir", ".")
    file = folder / "system.toml"
    file.write_text('[models.a]\nfmu = "gain.fmu"\n[models.b]\nfmu = "wide1000.fmu"\n')
    with editor(browser, programs, folder, "system.toml") as page:
        assert block(page, "b").locator(".port").count() < 20
        drag(page, port(page, "a.y"), title(page, "b"))
        choose(page, "777")
        expect(block(page, "b").locator(".connected")).to_contain_text("777")
        title(page, "b").click()
        page.get_by_label("Search the variables").fill("999")
        page.locator(".start-values input").first.fill("5")
        save(page)
    assert re.search(r'(?s)start-values = \{ \S*999\S* = 5 \}.*to = "b\S*777', file.read_text())


def follows_the_disk_and_shows_mistakes(browser: Browser, programs: Path, folder: Path) -> None:
    file = example(programs, folder, BY_HAND.replace('"pi.fmu"', "pi.fmu"))
    with editor(browser, programs, folder, "system.toml") as page:
        expect(page.get_by_role("alert")).to_contain_text("not TOML at line 10")
        page.get_by_label("The text of the file").fill(BY_HAND.replace("2.0", '"heavy"'))
        expect(block(page, "plant")).to_have_class(re.compile("error"))
        file.write_text(UNCONNECTED)
        page.get_by_role("button", name="Load it from disk").click()
        wait_for_wires(page, 0)
        file.write_text(BY_HAND)
        wait_for_wires(page, 2)


def keeps_markup_as_text(browser: Browser, programs: Path, folder: Path) -> None:
    name = "<img src=x onerror=alert(1)>"
    example(programs, folder, f'[models."{name}"]\nfmu = "pi.fmu"\nnode = "{name}"\n"{name}" = 1\n')
    with editor(browser, programs, folder, "system.toml") as page:
        page.locator("button.finding").click()
        expect(page.locator(".inspector h2")).to_have_text(name)
        page.keyboard.press("t")
        page.keyboard.press("/")
        assert page.locator("img").count() == 0


def exports_ssp_that_others_read(browser: Browser, programs: Path, folder: Path) -> None:
    example(programs, folder, BY_HAND.replace("step-size = 0.05\n", "") + "gain = 0.5\n")
    with editor(browser, programs, folder, "system.toml") as page:
        with page.expect_download() as exported:
            page.get_by_role("button", name="Export as SSP").click()
        exported.value.save_as(folder / "loop.ssp")
    with editor(browser, programs, folder, "loop.ssp") as page:
        page.get_by_role("button", name="Make a TOML system of it").click()
        expect(page.get_by_text("Saved", exact=True)).to_be_visible()
        wait_for_wires(page, 2)
    ours = master(programs, folder, "run", "system.toml")
    assert master(programs, folder, "run", "loop.toml") == ours

    # FMPy checks it against the standard's schema, and libcosim runs it.
    assert len(read_ssd(folder / "loop.ssp", validate=True).system.connections) == 2
    zipfile.ZipFile(folder / "loop.ssp").extractall(folder / "unpacked")
    log_output_level(CosimLogLevel.WARNING)
    peer = CosimExecution.from_ssp_file(str(folder / "unpacked"))
    observer = CosimObserver.create_last_value()
    peer.add_observer(observer)
    peer.step(100)
    plant = peer.slave_index_from_instance_name("plant")
    x = next(it for it in peer.slave_variables(plant) if it.name == b"x")
    header, *rows = (line.split(",") for line in ours.splitlines())
    expected = float(rows[100][header.index("plant.x")])
    assert abs(observer.last_real_values(plant, [x.reference])[0] - expected) < 1e-12


CHECKS: list[Check] = [
    draws_a_system_from_nothing,
    draws_it_with_the_keyboard_alone,
    says_why_a_connection_is_wrong,
    copies_renames_moves_and_undoes,
    searches_a_model_of_thousands,
    follows_the_disk_and_shows_mistakes,
    keeps_markup_as_text,
    exports_ssp_that_others_read,
]
