import filecmp
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from kit import assert_same, build_fmu, eventually, step_response
from test_system import Pi, loop

from fmi_master import Error, simulate, sweep


def assert_same_files(ours, theirs):
    names = [path.name for path in Path(ours).glob("*.csv")]
    assert len(names) > 2
    assert sorted(names) == sorted(path.name for path in Path(theirs).glob("*.csv"))
    assert filecmp.cmpfiles(ours, theirs, names, shallow=False)[0] == names


def test_a_sweep_is_the_commands():
    vary = {"m": np.array([1, 2.5]), "step-size": "0.01:0.02:0.01", "d": "1:4"}
    cases = sweep("plant.fmu", vary=vary, latin_hypercube=3, seed=7, start_values={"F": 5})
    flags = "--vary m=1.0,2.5 --vary step-size=0.01:0.02:0.01 --vary d=1:4 --latin-hypercube 3"
    flags += " --seed 7 --start-value F=5 --output-dir command"
    subprocess.run(["fmi-master", "sweep", "plant.fmu", *flags.split()], check=True)
    assert_same_files(cases.folder, "command")
    assert len(cases) == 12
    for row, case in zip(cases.summary, cases, strict=True):
        exact = step_response(case["time"], 5, m=row["m"], d=row["d"])
        np.testing.assert_allclose(case["x"], exact, atol=1e-5)
        assert (row["status"], row["max(x)"], row["message"]) == ("done", case["x"].max(), "")
    assert "case-0012" in cases._repr_html_()
    folder = cases.folder
    del cases
    assert not os.path.exists(folder)


def test_cases_keep_their_types():
    table = pd.DataFrame({"big": np.array([1, 2**64 - 2], np.uint64)})
    last = sweep(build_fmu("types.fmu"), cases=table)[-1]
    expected = simulate("types.fmu", start_values={"big": 2**64 - 2})
    assert (last.dtype, last.tolist()) == (expected.dtype, expected.tolist())


def test_a_failed_case_is_an_error_that_has_the_others():
    with pytest.raises(Error, match="1 of 3 cases failed") as failure:
        sweep("faulty.fmu", vary={"fault": ["none", "segfault", "terminate"]})
    cases = failure.value.result
    assert cases.summary["status"].tolist() == ["done", "failed", "ended early"]
    assert [len(case) for case in cases] == [101, 6, 6]


class Measured(Executor):
    """Notes the size of each task."""

    def __init__(self, executor):
        self.executor, self.sizes = executor, []

    def submit(self, function, *arguments):
        self.sizes.append(len(pickle.dumps(arguments)))
        return self.executor.submit(function, *arguments)

    def loads(self):
        return sum(size > os.path.getsize("plant.fmu") for size in self.sizes)


def test_workers_that_can_read_the_files_are_sent_none():
    keywords = {"vary": {"pi.kp": "1:8:1"}, "input": {"time": [0, 1], "pi.r": [1, 2]}}
    with ProcessPoolExecutor(2) as pool:
        spread = sweep(loop(Pi()), executor=(executor := Measured(pool)), **keywords)
    assert (len(executor.sizes), executor.loads()) == (8, 0)
    assert_same(spread.summary, sweep(loop(Pi()), **keywords).summary)


def test_a_broken_executor_leaves_a_sweep_to_go_on_with():
    class Breaking(Measured):
        def submit(self, function, *arguments):
            return super().submit(*((function, *arguments) if not self.sizes else (os._exit, 1)))

    keywords = {"vary": {"m": "1:4:1"}, "output_dir": "cases"}
    with ProcessPoolExecutor(1) as pool, pytest.raises(Error, match="executor failed") as failure:
        sweep("system.toml", executor=Breaking(pool), **keywords)
    assert "interrupted" in failure.value.result.summary["status"]
    assert set(sweep("system.toml", **keywords).summary["status"]) == {"done"}


def test_dask_gives_a_local_sweeps_results_though_a_worker_is_killed(folder, tmp_path, scratch):
    os.mkdir("private")
    for name in ("plant.fmu", "pi.fmu", "system.toml"):
        shutil.copy(name, "private")
    keywords = {
        "vary": {"plant.m": "1:2.95:0.05"},
        "input": {"time": [0, 5], "pi.r": [1, 2]},
        "step_size": 0.0002,
        "output_interval": 0.1,
    }
    sweep("private/system.toml", output_dir="local", **keywords)
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 0}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        # As on another machine, the workers find nothing where the system's files are.
        hide = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        hide += ['mount -t tmpfs none private && exec "$@"', "sh"]
        start = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        start += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(hide + start) for _ in range(2)]
        unfinished = []

        def kill():
            eventually(lambda: len(list(Path("spread").glob("case-????.csv"))) >= 8)
            workers[0].send_signal(signal.SIGKILL)
            unfinished.append(40 - len(list(Path("spread").glob("case-????.csv"))))

        try:
            client.wait_for_workers(2, timeout=90)
            (killer := threading.Thread(target=kill)).start()
            executor = Measured(client.get_executor())
            sweep("private/system.toml", output_dir="spread", executor=executor, **keywords)
            killer.join()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
            time.sleep(0.5)
    assert unfinished[0] > 0
    assert_same_files("spread", "local")
    # Usually 2, but it is the executor that chooses who takes the files.
    assert 1 <= executor.loads() <= 8
