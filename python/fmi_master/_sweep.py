"""Many cases of one system."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack, overload

from . import _native
from ._keywords import Path, SweepOptions, flags
from ._native import Error, Host
from ._results import Report, Result
from ._system import System, source

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Sweep(Sequence[Result]):
    """The result of each case, which is read when it is asked for. A notebook shows its page."""

    summary: Result
    """A row for each case: its values, `status`, and fields such as `final(x)` and `rms(x)`."""
    folder: str
    """Where the files are. Without `output_dir`, they go when this object does."""

    def __init__(self, folder: str, variables: str, keeper: Host | None) -> None:
        self.folder, self._variables, self._keeper = folder, variables, keeper
        self.summary = Result._of(_native.read_summary(os.path.join(folder, "summary.csv")))

    @property
    def report(self) -> Report:
        """The page that draws every case."""
        return Report._read(os.path.join(self.folder, "sweep.html"))

    def __len__(self) -> int:
        return len(self.summary)

    @overload
    def __getitem__(self, case: int) -> Result: ...
    @overload
    def __getitem__(self, case: slice) -> list[Result]: ...
    def __getitem__(self, case: int | slice) -> Result | list[Result]:
        if isinstance(case, slice):
            return [self[index] for index in range(len(self))[case]]
        path = os.path.join(self.folder, f"{self.summary['case'][case]}.csv")
        return Result._of(_native.read_case(path, self._variables))

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def sweep(
    filename: Path | System, *, executor: "Executor | None" = None, **options: Unpack[SweepOptions]
) -> Sweep:
    """Runs many cases on every core, as `fmi-master sweep` does.

    `vary` maps each name to its values, or to a text such as `"50:200:10"`. `cases` is a table with
    a case in each row. If a case fails, the others still run, and the `Error` has the whole sweep
    as its `result`.

    `executor` is any `concurrent.futures` executor, such as a Dask client's `get_executor()`. Its
    workers need this package, and are sent the system's files if they cannot read them.
    """
    keeper = None if options.get("output_dir") else Host()
    folder = keeper.path("sweep") if keeper else os.path.abspath(options["output_dir"] or "")
    keywords: dict[str, Any] = {**options, "output_dir": folder}
    with Host() as host:
        given = flags(host, keywords)
        cases, found = host.sweep(source(filename), given), None
        try:
            try:
                if executor is None:
                    cases.run()
                else:
                    from ._executor import distribute

                    distribute(cases, host, filename, given, executor)
            finally:
                found = Sweep(folder, cases.finish(), keeper)
            cases.check()
        except (Error, KeyboardInterrupt) as error:
            vars(error)["result"] = found
            raise
        return found


sweep.__doc__ = f"{sweep.__doc__}\n{_native.describe('sweep')}"
