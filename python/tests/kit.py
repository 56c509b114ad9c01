"""What several tests need: the command's own results, closed forms, and FMUs written in C."""

import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

SOURCES = Path(__file__).parent


def command(arguments):
    """The result of `fmi-master run`."""
    words = ["fmi-master", "run", *arguments.split(), "--output-file", "command.csv"]
    subprocess.run(words, check=True, capture_output=True)
    return read_csv("command.csv")


def read_csv(path):
    return pd.read_csv(path, dtype=str).map(float)


def assert_same(result, other):
    ours, theirs = pd.DataFrame(result), pd.DataFrame(other)
    assert list(ours.columns) == list(theirs.columns)
    assert len(ours) > 1
    for name in ours.columns:
        np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name)


def step_response(times, force, m=1.0, c=10.0, d=4.0):
    """The position of plant.fmu under a constant force."""
    decay = d / (2 * m)
    rate = np.sqrt(c / m - decay**2)
    swing = np.cos(rate * times) + decay / rate * np.sin(rate * times)
    return force / c * (1 - np.exp(-decay * times) * swing)


def python(script, **options):
    words = [sys.executable, "-c", f"import fmi_master\n{script}"]
    return subprocess.Popen(words, stdout=subprocess.PIPE, text=True, **options)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def nodes(scratch):
    """The ids of the launchers and nodes that were started with this TMPDIR."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_node = (process / "cmdline").read_bytes().startswith(b"fmi-node")
            if is_node and f"TMPDIR={scratch}\0".encode() in (process / "environ").read_bytes():
                found.append(int(process.name))
        except OSError:
            continue
    return found


def build_fmu(name, *definitions):
    """Compiles types.c, an FMI 3.0 model."""
    words = ["cc", "-shared", "-fPIC", *definitions, SOURCES / "types.c", "-o", "types.so"]
    subprocess.run(words, check=True)
    with zipfile.ZipFile(name, "w") as archive:
        archive.write(SOURCES / "types.xml", "modelDescription.xml")
        archive.write("types.so", "binaries/x86_64-linux/types.so")
    return name
