"""Maturin's build backend, with `fmi-master` and `fmi-node` added to the wheel.

Maturin packs either a module or programs, so these go in through its folder of data.
`pip install . --config-settings profile=dev` builds with another of Cargo's profiles.
"""

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import maturin

DATA = Path("python/programs")
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
Settings = Mapping[str, Any] | None


@contextlib.contextmanager
def data_folder() -> Iterator[None]:
    DATA.mkdir(exist_ok=True)
    try:
        yield
    finally:
        shutil.rmtree(DATA)


def build_programs(profile: str) -> list[Path]:
    # With the module's crate named too, Cargo picks the same features for both, and compiles once.
    command = "cargo build --locked --bins --package fmi-master --package fmi-master-python"
    flags = "--features fmi-master-python/extension --message-format json-render-diagnostics"
    words = [*command.split(), *flags.split(), "--profile", profile]
    lines = subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return [Path(path) for line in lines if (path := json.loads(line).get("executable"))]


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    profile = (config_settings or {}).get("profile", "wheel")
    with data_folder():
        for program in build_programs(profile):
            # The module has a node program of its own, since it cannot know where scripts go.
            is_node = program.stem == "fmi-node"
            for folder in ["scripts", "platlib/fmi_master"] if is_node else ["scripts"]:
                (DATA / folder).mkdir(parents=True, exist_ok=True)
                shutil.copy(program, DATA / folder)
        arguments = ["--profile", profile, *maturin.get_maturin_pep517_args(config_settings)]
        settings = {"maturin.build-args": arguments}
        return maturin.build_wheel(wheel_directory, settings, metadata_directory)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    with data_folder():
        return maturin.build_sdist(sdist_directory, config_settings)
