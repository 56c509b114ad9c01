"""The examples of docs/python.md run as they stand, and the stubs say what the module does."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from fmi_master import _keywords, _native

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text()


def test_the_examples_run(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    tests = [block for block in blocks if block.startswith("# test_")]
    (folder := tmp_path / "empty").mkdir()
    (folder / "examples.py").write_text("\n".join(it for it in blocks if it not in tests))
    (folder / "test_controller.py").write_text("\n".join(tests))
    outputs = [
        subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
        for words in (
            ["fmi-master", "example", "pi"],
            [sys.executable, "examples.py"],
            [sys.executable, "-m", "pytest", "-q"],
        )
    ]
    assert outputs[1].startswith("10.0 ")
    assert "2 passed" in outputs[2]


@pytest.mark.parametrize(
    ("command", "options", "left_out"),
    [
        ("run", _keywords.RunOptions, ""),
        ("compare", _keywords.CompareOptions, ""),
        ("sweep", _keywords.SweepOptions, "real_time sync sync_interval max_lag"),
        ("step", _keywords.StepOptions, "real_time sync sync_interval max_lag"),
    ],
)
def test_the_stubs_list_each_flag(command, options, left_out):
    flags = set(re.findall(r"^    (\w+): ", _native.describe(command), re.MULTILINE))
    typed = {_keywords.ALIASES.get(name, name) for name in options.__annotations__}
    assert typed == flags - set(left_out.split())


def test_the_wheel_has_both_programs():
    for program in ("fmi-master", "fmi-node"):
        path = Path(sys.executable).with_name(program)
        assert _native.__version__ in subprocess.check_output([path, "--version"], text=True)
        assert path.read_bytes().startswith(b"\x7fELF")
