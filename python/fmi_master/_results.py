"""What the commands give back."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from ._keywords import Path
from ._native import Error

# Each column's name, NumPy type, unit and values, of which numbers are the bytes of 64-bit words.
Columns = list[tuple[str, str, str | None, Any]]


class Report:
    """A page that shows in a notebook. It needs no network, and `save` writes it to a file."""

    def __init__(self, html: str) -> None:
        self.html = html

    @classmethod
    def _read(cls, path: Path) -> "Report":
        with open(path, encoding="utf-8") as file:
            return cls(file.read())

    def save(self, path: Path) -> None:
        """Writes the page as one HTML file."""
        write(path, self.html)

    def _repr_html_(self) -> str:
        # Without it, a link within the page would load the notebook into the frame.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        page = page.replace("&", "&amp;").replace('"', "&quot;").replace("<", "&lt;")
        style = "width: 100%; height: 760px; border: 0; resize: vertical"
        allowed = "allow-scripts allow-downloads"
        return f'<iframe sandbox="{allowed}" style="{style}" srcdoc="{page}"></iframe>'


class Result(np.ndarray[Any, np.dtype[np.void]]):
    """A structured array with the field `time`, and a field for each recorded variable.

    The attributes belong to the whole result: slices and copies do not have them.
    """

    units: Mapping[str, str] = MappingProxyType({})
    """Of each variable that has one."""
    models: Mapping[str, Any] = MappingProxyType({})
    """The copies of the system's Python objects that took part, as the run left them."""
    report: Report | None = None
    """The run's page, if `report` was given."""
    error_estimate: dict[str, Any] | None = None
    """What `estimate_error` has found."""

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key] if isinstance(key, str) else super().__getitem__(key)

    @classmethod
    def _of(cls, columns: Columns) -> "Result":
        fields = {}
        for name, kind, _, values in columns:
            while name in fields:
                name += "_"
            words = kind if kind in ("i8", "u8") else "f8"
            fields[name] = kind, values if kind == "O" else np.frombuffer(values, words)
        rows = len(next(iter(fields.values()))[1])
        array = np.empty(rows, [(name, kind) for name, (kind, _) in fields.items()])
        for name, (_, values) in fields.items():
            array[name] = values
        result = array.view(cls)
        result.units = {name: unit for name, _, unit, _ in columns if unit}
        return result


class Comparison:
    """The verdict of `compare`. It is true if the two agree, and its text says where they do not."""

    agrees: bool
    variables: dict[str, dict[str, Any]]
    """For each column of the reference, what `fmi-master compare --json` says of it."""
    report: Report | None
    """Both curves with the tolerance band, if `report` was given."""

    def __init__(
        self, agrees: bool, text: str, variables: list[dict[str, Any]], report: Report | None
    ) -> None:
        self.agrees, self._text, self.report = agrees, text, report
        self.variables = {variable["name"]: variable for variable in variables}

    def check(self) -> None:
        """Raises an `Error` that names each difference, unless the two agree."""
        __tracebackhide__ = True
        if not self.agrees:
            raise Error(self._text)

    def __bool__(self) -> bool:
        return self.agrees

    def __repr__(self) -> str:
        return self._text


def write(path: Path, text: str) -> None:
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from error


@contextlib.contextmanager
def keeping(so_far: Callable[[], Result | None]) -> Iterator[None]:
    """Gives a failure or an interruption the rows that were finished, as its `result`."""
    try:
        yield
    except (Error, KeyboardInterrupt) as error:
        result = vars(error)["result"] = so_far()
        if isinstance(error, Error) and result is not None and len(result):
            rows = "1 row" if len(result) == 1 else f"{len(result)} rows"
            kept = f"this error's `result` has the {rows} up to t = {result['time'][-1]} s"
            error.args = (f"{error}\n  {kept}",)
        raise
