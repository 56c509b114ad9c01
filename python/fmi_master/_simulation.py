"""A system that Python steps. The calls of a loop go straight to the native class."""

import atexit
import contextlib
import weakref
from collections.abc import Mapping
from typing import Any, Self, Unpack

from . import _native
from ._keywords import Path, StepOptions, flags
from ._native import Error, Host
from ._results import Result, keeping
from ._system import System, source

unclosed: "weakref.WeakSet[Simulation]" = weakref.WeakSet()


class Simulation(_native.Stepped):
    """An FMU, a system file or a `System`, which the caller sets, steps and gets.

    The models leave initialization at the first `get` or `step`. Until then, their fixed
    parameters and their states can be set too.

    The FMUs run in processes of their own, which `close` or the end of a `with` block ends. With
    `isolated=False` they run in this one, which is faster, but a crash of theirs ends Python.
    """

    def __init__(
        self, filename: Path | System, *, isolated: bool = True, **options: Unpack[StepOptions]
    ) -> None:
        with Host() as host:
            self._open(host, source(filename), flags(host, options), isolated)
        unclosed.add(self)

    def reset(self, start_values: Mapping[str, Any] | None = None) -> None:
        """Begins again at the start time with new instances, also after a failure.

        What has been set is forgotten, and `start_values` are set in its place.
        """
        self._reset()
        self.set(start_values or {})

    def run(self) -> Result:
        """Steps to the end, and gives the rows from the present one on."""

        def so_far() -> Result | None:
            if not (columns := self._take_rows()):
                return None
            result = Result._of(columns)
            result.models = self.models
            return result

        with keeping(so_far):
            self._run()
        result = so_far()
        assert result is not None
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


Simulation.__doc__ = f"{Simulation.__doc__}\n{_native.describe('step')}"


@atexit.register
def close_all() -> None:
    for simulation in list(unclosed):
        # A daemon thread may still be in a call of it.
        with contextlib.suppress(Error):
            simulation.close()
