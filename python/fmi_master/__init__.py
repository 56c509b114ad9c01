"""Runs, steps, couples and sweeps FMUs.

    result = fmi_master.simulate("system.toml", stop_time=10, start_values={"plant.m": 2})
    result["plant.x"]

Keywords are the flags of the `fmi-master` command, with underscores. Every failure is an `Error`,
and messages go to the loggers `fmi_master` and `fmi_master.fmu`.
"""

from ._commands import check, compare, info, report, simulate
from ._native import Error, State, __version__
from ._results import Comparison, Report, Result
from ._simulation import Simulation
from ._sweep import Sweep, sweep
from ._system import Model, System

__all__ = [
    "Comparison",
    "Error",
    "Model",
    "Report",
    "Result",
    "Simulation",
    "State",
    "Sweep",
    "System",
    "__version__",
    "check",
    "compare",
    "info",
    "report",
    "simulate",
    "sweep",
]
