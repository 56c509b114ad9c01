"""A system that is built in code. It is a system file's table, and is read as that file would be."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from . import _native
from ._keywords import Path, is_list, is_path
from ._native import Error
from ._results import write

FILE_KEYS = ("fmu", "devs")
KINDS = ("inputs", "outputs", "parameters")


class Model(Protocol):
    """A Python object that takes part in a system as an FMU does.

    Its variables are attributes. `inputs`, `outputs` and, if it has any, `parameters` list their
    names, or map them to start values. A variable is a real unless it starts as a bool or a str, or
    the class annotates it as `int`. `units`, if it has them, maps names to units such as `"m"`.

    An `initialize(time)` method, if it has one, computes the first outputs from the first inputs.
    It is called again if those change, as they do while a loop settles.
    """

    @property
    def inputs(self) -> Iterable[str]: ...

    @property
    def outputs(self) -> Iterable[str]: ...

    def step(self, time: float, step_size: float, /) -> Mapping[str, Any] | None:
        """Goes from `time` to `time + step_size`, and sets its outputs or returns them by name."""


class Supplied(NamedTuple):
    name: str
    template: Any
    # Each one's name, which list it is in, its start value and its unit.
    variables: list[tuple[str, str, Any, str | None]]


class Source(NamedTuple):
    """A file, or the text of one together with the objects that it names."""

    path: str
    text: str | None
    objects: list[Supplied]


class System:
    """Models and their connections, for `simulate`, `check`, `sweep` and `Simulation`.

    The keywords are the keys of a system file's `[experiment]`, such as `stop_time`. Names, types
    and units are checked when the system is used.
    """

    def __init__(self, **experiment: Any) -> None:
        self._table: dict[str, Any] = {"experiment": keys(experiment), "models": {}}
        self._objects: dict[str, Model] = {}

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a TOML system file, so that more can be added to it."""
        import tomllib

        system, folder = cls(), os.path.dirname(os.path.realpath(path))
        with _native.Host() as host:
            system._table |= tomllib.loads(host.read_system_file(path))
        return system._with_paths(lambda file: os.path.join(folder, file.replace("\\", "/")))

    def add(
        self,
        name: str,
        model: Path | Model,
        *,
        start_values: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        """Adds an `.fmu` file, a `.devs.toml` file, or a Python object that is a `Model`.

        Each run has its own deep copy of an object, so one run cannot affect the next. Further
        keywords are a model's keys in a system file: `step_size`, `interface_type`, `node` and
        `position`.
        """
        if name in self._table["models"]:
            raise Error(f"this system has a model `{name}` already\n  choose another name")
        table = {}
        if isinstance(model, str | os.PathLike):
            is_devs = os.fsdecode(model).lower().endswith(".devs.toml")
            table["devs" if is_devs else "fmu"] = os.path.abspath(model)
        else:
            supply(name, model)
            self._objects[name], table["fmu"] = model, f"<{type(model).__name__} object>"
        self._table["models"][name] = table | keys({"start_values": start_values, **settings})

    def connect(self, source: str, target: str, **settings: Any) -> None:
        """Feeds `target`, such as `"control.x"`, from `source`, and converts the unit.

        The keywords are a connection's keys in a system file, such as `gain` and `offset`.
        """
        connection = {"from": source, "to": target} | keys(settings)
        self._table.setdefault("connections", []).append(connection)

    def save(self, path: Path) -> None:
        """Writes the system file that `fmi-master run` reads, with paths relative to it."""
        for name in self._objects:
            raise Error(
                f"`{name}` is a Python object, which a system file cannot hold\n"
                "  save the system before adding it, or export it as an FMU"
            )
        folder = os.path.dirname(os.path.realpath(path))
        write(path, str(self._with_paths(lambda file: relative(file, folder))))

    def __str__(self) -> str:
        return _native.write_toml(self._table)

    def _with_paths(self, move: Callable[[str], str]) -> Self:
        moved = copy.copy(self)
        moved._table = copy.deepcopy(self._table)
        for name, model in moved._table["models"].items():
            if name not in self._objects:
                model |= {key: move(model[key]) for key in FILE_KEYS if key in model}
        return moved


def relative(file: str, folder: str) -> str:
    # `..` leads out of the folder that a link points to.
    real = os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file))
    is_reachable = os.path.splitdrive(real)[0] == os.path.splitdrive(folder)[0]
    return (os.path.relpath(real, folder) if is_reachable else real).replace(os.sep, "/")


def keys(keywords: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in keywords.items() if value is not None}
    return {key.replace("_", "-"): plain(value) for key, value in given.items()}


def plain(value: Any) -> Any:
    """A copy in the types that TOML has."""
    if hasattr(value, "items"):
        return {key: plain(item) for key, item in value.items()}
    if is_list(value):
        return list(map(plain, value))
    if isinstance(value, bytes):
        return value.hex()
    return value.item() if isinstance(value, np.generic | np.ndarray) else value


def supply(name: str, model: Any) -> Supplied:
    """Describes an object as it is now."""
    for needed in ("inputs", "outputs", "step"):
        if not hasattr(model, needed):
            raise Error(
                f"`{name}` is neither a file nor a model: {type(model).__name__} has no `{needed}`\n"
                "  give it `inputs`, `outputs` and a method `step(time, step_size)`"
            )
    if isinstance(model, type):
        raise Error(f"`{name}` is a class\n  give an object of it: {model.__name__}()")
    try:
        template = copy.deepcopy(model)
    except Exception as error:
        raise Error(
            f"`{name}` cannot be copied for a run: {error}\n"
            "  give it a method `__deepcopy__` that shares what cannot be copied"
        ) from error
    types: dict[str, Any] = {}
    for ancestor in reversed(type(model).__mro__):
        types |= getattr(ancestor, "__annotations__", {})
    units, variables = getattr(model, "units", {}), {}
    for kind in KINDS:
        declared = getattr(model, kind, ())
        for variable in [declared] if isinstance(declared, str) else declared:
            if variable in variables:
                raise Error(f"`{name}.{variable}` is listed twice\n  give each its own name")
            if not hasattr(template, variable):
                start = declared[variable] if isinstance(declared, Mapping) else 0.0
                setattr(template, variable, start)
            start = plain(getattr(template, variable))
            if not isinstance(start, int | float | str):
                raise Error(f"`{name}.{variable}` is {start!r}\n  give it a number, bool or str")
            if not isinstance(start, bool | str):
                start = int(start) if types.get(variable) in (int, "int") else float(start)
            variables[variable] = (variable, kind, start, units.get(variable))
    return Supplied(name, template, list(variables.values()))


def source(system: Path | System) -> Source:
    if isinstance(system, System):
        objects = [supply(name, model) for name, model in system._objects.items()]
        return Source("System", str(system), objects)
    if not is_path(system):
        raise Error(f"a {type(system).__name__} cannot be run\n  give a file's path, or a System")
    return Source(os.fsdecode(system), None, [])
