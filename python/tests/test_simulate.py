import html
import logging
import pickle
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kit import assert_same, build_fmu, command, eventually, read_csv, step_response

from fmi_master import Error, check, compare, info, report, simulate


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({}, ""),
        (
            {"step_size": 0.02, "output_interval": 0.1, "stop_time": np.float64(3.05)},
            "--step-size 0.02 --output-interval 0.1 --stop-time 3.05",
        ),
        (
            {"start_values": {"plant.m": 2, "kp": np.float32(0.5)}, "output": ["pi.*", "v"]},
            "--start-value plant.m=2 --start-value kp=0.5 --output-variable pi.* --output-variable v",
        ),
        ({"algorithm": "implicit", "start_time": -1}, "--algorithm implicit --start-time -1"),
        ({"coupling_tolerance": 1e-4, "allow_nan": False}, "--coupling-tolerance 1e-4"),
    ],
)
def test_the_result_is_the_commands(keywords, flags, isolated):
    result = simulate(Path("system.toml"), isolated=isolated, **keywords)
    assert_same(result, command(f"system.toml {flags}"))


def test_a_result_is_an_ordinary_structured_array():
    result = simulate("plant.fmu", start_values={"F": 5})
    np.testing.assert_allclose(result["x"], step_response(result["time"], 5), atol=1e-6)
    assert type(result["x"]) is np.ndarray
    assert result.units == {"x": "m", "v": "m/s"}
    assert_same(pickle.loads(pickle.dumps(result)), result)


def test_each_field_has_its_variables_type(isolated):
    result = simulate("mixer.fmu", start_values={"string1": "é,\n", "level1": "high"}, stop_time=1)
    assert [result.dtype[name].kind for name in result.dtype.names] == list("ffibOi")
    assert result["string"][1] == "4é,\n"
    values = {"A": np.arange(6).reshape(2, 3), "big": 2**64 - 2}
    result = simulate(build_fmu("types.fmu"), start_values=values, output="*", isolated=isolated)
    last = result[-1]
    assert result.dtype.names[:2] == ("time", "A[1,1]")
    assert (last["B[2,1]"], int(last["next"]), last["bytes"]) == (6, 2**64 - 1, b"a\0\xc0")
    assert last["tenth"] == np.float32(0.1)


def test_every_kind_of_table_gives_the_files_result():
    times, force = np.array([0, 1.234, 1.234, 4]), np.array([0, 1 / 3, 1.001, -2e-9])
    frame = pd.DataFrame({"time": times, "F": force})
    frame.to_csv("force.csv")
    expected = command("plant.fmu --input-file force.csv")
    tables = [frame, frame.set_index("time"), frame.to_records(index=False), frame.to_dict("list")]
    spans = np.array([0, 1234, 1234, 4000], "m8[ms]").astype("m8[ns]")
    tables += [frame.to_dict("records"), {"time": spans, "F": force}, frame.assign(time=spans)]
    for table in ["force.csv", *tables]:
        assert_same(simulate("plant.fmu", input=table), expected)


def test_tables_hold_texts_booleans_arrays_and_big_integers():
    table = {"time": [0, 1], "string1": ["=a", ""], "boolean1": [True, False]}
    result = simulate("mixer.fmu", input=table, output=list(table)[1:], step_size=1, stop_time=2)
    assert result[1:].tolist() == [(1, "=a", True), (2, "", False)]
    table = {"time": [0], "A": np.ones((1, 2, 3)), "big": np.array([2**63 + 1], np.uint64)}
    last = simulate(build_fmu("types.fmu"), input=table)[-1]
    assert (last["B[2,3]"], int(last["next"])) == (2, 2**63 + 2)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"stoptime": 1}, "no keyword `stoptime`.*\n.*`stop_time`"),
        ({"watch": True}, "no keyword `watch`"),
        ({"step_size": 0}, "'step_size': give a positive number"),
        ({"stop_time": [1, 2]}, "'stop_time' cannot be used multiple times"),
        ({"stop_time": object()}, "cannot be a value"),
        ({"error_tolerance": 0.1}, "required.*\n.*estimate_error"),
        ({"start_values": {"mass": 1}}, "mass"),
        ({"start_values": {"m": None}}, "None cannot be a value"),
        ({"input": np.zeros((2, 2))}, "without names"),
        ({"input": {"time": [0, 1], "F": [1]}}, "`F` has 1 values, and `time` has more"),
        ({"input": {"time": [1, 0], "F": [1, 2]}}, "time goes back.*\n *--> input:3"),
        ({"input": {"time": [0, 1], "F": [1, np.nan]}}, "not a number"),
        ({"input": {"time": [0, 1], "F": np.ma.array([1.0, 2], mask=[0, 1])}}, "masked cannot"),
        ({"input": {"time": np.array([0, 1], "M8[ns]"), "F": [1, 2]}}, "datetime64.* cannot"),
        ({"output_file": "plant.fmu"}, "would be overwritten"),
        ({"isolated": False, "report": True}, "no keyword `report` here"),
        ({"isolated": False, "step_timeout": 1}, "make the simulation isolated"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(keywords, words):
    with pytest.raises(Error, match=words) as failure:
        simulate("plant.fmu", **keywords)
    assert failure.value.result is None


def test_files_and_findings_of_a_run(capfd):
    result = simulate(
        "system.toml",
        output_file="out.csv",
        timings_file="timings.csv",
        report="out.html",
        estimate_error=True,
    )
    assert_same(result, read_csv("out.csv"))
    assert pd.read_csv("timings.csv")["steps"].tolist() == [1000]
    assert result.report.html == Path("out.html").read_text()
    assert "plant.x" in str(result.error_estimate)
    assert capfd.readouterr() == ("", "")


def test_a_checkpoint_is_resumed():
    simulate("system.toml", stop_time=4, checkpoint="run.checkpoint")
    assert_same(simulate("system.toml", resume="run.checkpoint"), simulate("system.toml")[400:])


def test_a_run_in_real_time_takes_commands():
    with ThreadPoolExecutor() as pool:
        run = pool.submit(simulate, "plant.fmu", real_time=True, stop_time=100)
        eventually(lambda: subprocess.call(["fmi-master", "ctl", "status"]) == 0)
        time.sleep(0.2)
        subprocess.run(["fmi-master", "ctl", "stop"], check=True)
        assert run.result()["time"][-1] < 100


def test_an_fmu_that_is_exported_again_is_read_again():
    assert "x" in simulate("plant.fmu").dtype.names
    Path("bouncingBall.fmu").replace("plant.fmu")
    assert "h" in simulate("plant.fmu").dtype.names


def test_messages_go_to_logging(caplog, capfd, isolated):
    caplog.set_level(logging.INFO)
    simulate("faulty.fmu", start_values={"fault": "warning"}, isolated=isolated)
    warning = ("fmi_master.fmu", logging.WARNING, "faulty: Warning: injecting fault: warning")
    assert warning in caplog.record_tuples
    caplog.clear()
    simulate("faulty.fmu", start_values={"fault": "print"})
    assert "faulty prints to standard output" in caplog.messages
    caplog.clear()
    simulate("faulty.fmu", start_values={"fault": "print"}, quiet=True)
    assert {record.levelno for record in caplog.records} == {logging.WARNING}
    assert capfd.readouterr() == ("", "")


def test_check_and_info_say_what_the_commands_do():
    words = subprocess.check_output(["fmi-master", "check", "system.toml"], text=True)
    assert check("system.toml").strip() == words.strip()
    assert [it["name"] for it in info("plant.fmu")["variables"]] == list("Fxvmcd")
    with pytest.raises(Error, match="nothing.fmu"):
        info("nothing.fmu")


def test_a_comparison_names_what_differs():
    result = simulate("plant.fmu", start_values={"F": 5})
    times = np.linspace(0, 10, 777)
    exact = {"time": times, "x": step_response(times, 5)}
    assert compare(result, exact)
    verdict = compare(result, exact | {"x": exact["x"] + 0.1 * (times > 6)}, report=True)
    assert not verdict
    assert verdict.variables["x"]["deviation"] == pytest.approx(0.1, rel=1e-3)
    assert "differs" in verdict.report.html
    with pytest.raises(Error, match="x .*0.6"):
        verdict.check()
    assert not compare(result[:-50], exact)
    assert not compare(result, exact | {"y": times})
    assert len(simulate("plant.fmu", start_values={"F": 5}, reference=exact)) == 1001
    with pytest.raises(Error, match="x ") as failure:
        simulate("plant.fmu", start_values={"F": 6}, reference=exact)
    assert len(failure.value.result) == 1001


def test_a_report_shows_in_a_frame_and_names_stay_text():
    page = report({"time": [0, 1], '"></iframe><b>': [1, 2]})
    frame = page._repr_html_()
    assert frame.count("<") == 2
    assert html.unescape(frame.split('srcdoc="')[1].split('"')[0]).endswith(page.html[50:])
    page.save("page.html")
    assert Path("page.html").read_text() == page.html
    assert "x [m]" in report(simulate("plant.fmu")).html
    result = simulate("system.toml", report=True)
    assert report(result) is result.report
    assert "plant.fmu" in result.report.html
