"""The tests run on the installed package, each in a folder that has the example FMUs."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest

os.environ["PATH"] = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name in ("pi", "ball", "test-models"):
        subprocess.run(["fmi-master", "example", name], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(autouse=True)
def folder(examples, tmp_path, monkeypatch):
    work = shutil.copytree(examples, tmp_path / "work", ignore=shutil.ignore_patterns("wide*"))
    monkeypatch.chdir(work)
    return work


@pytest.fixture(autouse=True)
def scratch(monkeypatch):
    """The temporary folder of this test's runs."""
    with tempfile.TemporaryDirectory(prefix="fmi-test-") as path:
        monkeypatch.setenv("TMPDIR", path)
        yield path


@pytest.fixture(params=[True, False], ids=["isolated", "in-process"])
def isolated(request):
    return request.param
