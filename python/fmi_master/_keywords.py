"""Turns keywords into the flags of a command, which is where their meaning is written."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from ._native import Error, Host

Path: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = Any
"""A CSV file, a structured array, a DataFrame, a dict of columns, or a list of rows as dicts."""
Names: TypeAlias = str | Iterable[str]
Flags: TypeAlias = list[tuple[str, list[str] | None]]

# FMPy's names, and the plurals that a list calls for.
ALIASES = {
    "start_values": "start_value",
    "input": "input_file",
    "output": "output_variable",
    "output_variables": "output_variable",
    "relative_tolerance": "tolerance",
    "fmi_type": "interface_type",
}
FMI_TYPES = {"CoSimulation": "cs", "ModelExchange": "me"}
TABLES = {"input_file", "reference", "cases"}


class StepOptions(TypedDict, total=False):
    start_time: float | None
    stop_time: float | None
    step_size: float | None
    output_interval: float | None
    interface_type: Literal["cs", "me"] | None
    fmi_type: Literal["CoSimulation", "ModelExchange"] | None
    tolerance: float | None
    relative_tolerance: float | None
    solver: Literal["auto", "euler"] | None
    algorithm: Literal["jacobi", "gauss-seidel", "implicit", "ecco"] | None
    extrapolation: int | None
    coupling_tolerance: float | None
    min_step: float | None
    max_step: float | None
    allow_nan: bool
    nodes: int | None
    window: int | None
    start_values: Mapping[str, Any] | None
    parameter_set: Path | Iterable[Path] | None
    input: Table
    input_file: Table
    scenario: Path | None
    output: Names | None
    output_variable: Names | None
    step_timeout: float | None
    log_fmi_calls: bool
    debug_logging: bool
    quiet: bool


class BandOptions(TypedDict, total=False):
    absolute_tolerance: float | None
    time_tolerance: float | None
    compare_variable: Names | None
    report: Path | bool | None


class CompareOptions(BandOptions, total=False):
    tolerance: float | None


class RunOptions(StepOptions, BandOptions, total=False):
    real_time: float | bool | None
    sync: Literal["lockstep", "adaptive"] | None
    sync_interval: float | None
    max_lag: float | None
    output_file: Path | None
    timings_file: Path | None
    reference: Table
    reference_tolerance: float | None
    estimate_error: bool
    error_tolerance: float | None
    checkpoint: Path | None
    checkpoint_interval: float | None
    resume: Path | None
    command_log: Path | None
    replay: Path | None
    remote: Names | None
    transport: Literal["shm", "dds", "hla"] | None
    domain: int | None
    name_prefix: str | None
    interface: str | None
    peer: Names | None
    credentials: Path | None
    insecure: bool
    timeout: float | None


class SweepOptions(StepOptions, total=False):
    vary: Mapping[str, str | Iterable[Any]] | None
    cases: Table
    random: int | None
    latin_hypercube: int | None
    seed: int | None
    output_dir: Path | None
    jobs: int | None
    resume: Path | None


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def is_list(value: Any) -> bool:
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not is_scalar


def text(value: Any) -> str:
    """A value as a flag or a cell has it. A float's text reads back as the same float."""
    if is_list(value):
        return " ".join(map(text, value))
    if hasattr(value, "total_seconds"):
        value = value.total_seconds()
    elif isinstance(value, np.timedelta64):
        value = float(value / np.timedelta64(1, "s"))
    # The item of a date, or of a masked value, is a number that does not mean what it says.
    elif isinstance(value, np.generic | np.ndarray) and not hasattr(value, "mask"):
        value = value if value.dtype.kind == "M" else value.item()
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, int | float):
        return repr(float(value) if isinstance(value, float) else int(value))
    if is_path(value):
        return os.fsdecode(value)
    raise Error(f"{value!r} cannot be a value\n  give a number, a bool, a str or an array")


def columns(table: Table, keyword: str) -> dict[str, Any]:
    if names := getattr(getattr(table, "dtype", None), "names", None):
        return {name: table[name] for name in names}
    if hasattr(table, "reset_index"):
        # A DataFrame's index is a column if it has a name, such as `time`.
        table = table.reset_index(drop=table.index.name is None)
    if isinstance(table, list) and all(isinstance(row, Mapping) for row in table):
        titles = dict.fromkeys(name for row in table for name in row)
        return {name: [row.get(name, "") for row in table] for name in titles}
    if hasattr(table, "items"):
        return {str(name): column for name, column in table.items()}
    raise Error(
        f"`{keyword}` cannot be a {type(table).__name__} without names for its columns\n"
        "  give a CSV file, a structured array, a DataFrame, or a dict of columns"
    )


def as_file(host: Host, table: Table, keyword: str) -> str:
    """A table goes the way of a file, so that the same rules hold for both."""
    if is_path(table):
        return os.fsdecode(table)
    cells: list[tuple[str, Any]] = []
    for name, column in columns(table, keyword).items():
        if not is_list(column):
            raise Error(f"`{name}` of `{keyword}` is no column\n  give it a value for each row")
        is_float = getattr(column, "dtype", None) == np.float64 and column.ndim == 1
        is_float = is_float and not isinstance(column, np.ma.MaskedArray)
        plain = np.ascontiguousarray(column).tobytes() if is_float else list(map(text, column))
        cells.append((name, plain))
    return host.write_table(keyword.removesuffix("_file"), cells)


def variation(values: Any) -> str:
    if not is_list(values):
        return text(values)
    texts = list(map(text, values))
    if any("," in value for value in texts):
        raise Error("a value in `vary` cannot hold a comma\n  give it in `cases`")
    return ",".join(texts)


def flags(host: Host, options: Mapping[str, Any]) -> Flags:
    """Each flag with its values. A switch has none, and one that is left out has `None`."""
    found: Flags = []
    for keyword, value in options.items():
        name = ALIASES.get(keyword, keyword)
        if name == "report" and value is True:
            value = host.path("report.html")
        elif keyword == "fmi_type":
            value = FMI_TYPES.get(value, value)
        values: list[str] | None
        if value is None or isinstance(value, bool | np.bool_):
            values = [] if value else None
        elif name in TABLES:
            values = [as_file(host, value, name)]
        elif hasattr(value, "items"):
            write = variation if name == "vary" else text
            values = [f"{key}={write(item)}" for key, item in value.items()] or None
        else:
            values = list(map(text, value if is_list(value) else [value])) or None
        found.append((name, values))
    return found
