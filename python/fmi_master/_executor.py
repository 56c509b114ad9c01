"""Runs a sweep's cases on an executor.

An executor cannot be told which worker is to take a task. So tasks go out without the system's
files, and only when a worker answers that it lacks them does one task take them along.
"""

import hashlib
import os
import threading
import uuid
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any, NamedTuple

from . import _native
from ._keywords import Flags, Path
from ._native import Cases, Error, Host, Worker
from ._system import System, source

MOST_TASKS = 1024
"""That are with the executor at once."""
KEPT_JOBS = 4
WORKER_FLAGS = {"step_timeout", "debug_logging", "log_fmi_calls", "quiet"}


class Job(NamedTuple):
    """What all cases of a sweep share."""

    id: str
    version: str
    system: str | System
    flags: Flags
    inputs: str | None
    hashes: dict[str, str]
    """Of each file, by its absolute path."""


class Lacking(NamedTuple):
    """A worker's answer that it does not have the files."""

    worker: str


class Shelf:
    """The systems that this process has loaded as a worker."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.name, self.lock = uuid.uuid4().hex, threading.Lock()
        self.workers: dict[str, Worker] = {}


shelf = Shelf()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=shelf.clear)


def sha256(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def load(job: Job, contents: dict[str, bytes] | None) -> Worker | None:
    if job.version != _native.__version__:
        raise Error(f"a worker has fmi-master {_native.__version__}\n  install {job.version} on it")
    if contents is None and any(sha256(path) != known for path, known in job.hashes.items()):
        return None
    with Host() as host:

        def place(path: str) -> str:
            within = os.path.normpath(path).replace(":", "").lstrip("/\\")
            return path if contents is None else os.path.join(host.path("files"), within)

        for path, data in (contents or {}).items():
            os.makedirs(os.path.dirname(place(path)), exist_ok=True)
            with open(place(path), "wb") as file:
                file.write(data)
        given = job.system
        system = given._with_paths(place) if isinstance(given, System) else place(given)
        worker = host.worker(source(system), job.flags, job.inputs and place(job.inputs))
    # An absolute path in a system file does not lead to what was sent.
    for path in worker.files():
        if sha256(path) not in job.hashes.values():
            raise Error(f"a worker has another {path}\n  name it by a path relative to its system")
    return worker


def run_case(job: Job, settings: bytes, contents: dict[str, bytes] | None) -> bytes | Lacking:
    with shelf.lock:
        if not (worker := shelf.workers.pop(job.id, None) or load(job, contents)):
            return Lacking(shelf.name)
        shelf.workers = dict([*shelf.workers.items(), (job.id, worker)][-KEPT_JOBS:])
    return worker.run_case(settings)


def distribute(
    cases: Cases, host: Host, system: Path | System, flags: Flags, executor: Executor
) -> None:
    inputs = cases.write_inputs(host.path("inputs"))
    files = [os.path.abspath(path) for path in [*cases.files(), *filter(None, [inputs])]]
    job = Job(
        uuid.uuid4().hex,
        _native.__version__,
        system if isinstance(system, System) else os.path.abspath(system),
        [flag for flag in flags if flag[0] in WORKER_FLAGS],
        inputs,
        {path: sha256(path) or "" for path in files},
    )
    ready, turned_back = deque(cases.pending()), list[int]()
    # Each task's case, and the worker for whose sake it has the files along.
    tasks: dict[Future[Any], tuple[int, str | None]] = {}
    contents: dict[str, bytes] = {}

    def submit(case: int, lacking: str | None) -> None:
        if lacking and not contents:
            contents.update({path: read(path) for path in files})
        along = contents if lacking else None
        tasks[executor.submit(run_case, job, cases.settings(case), along)] = case, lacking

    try:
        while ready or tasks:
            while ready and len(tasks) < MOST_TASKS:
                submit(ready.popleft(), None)
            for task in wait(tasks, return_when=FIRST_COMPLETED).done:
                (case, lacking), answer = tasks.pop(task), task.result()
                if not isinstance(answer, Lacking):
                    cases.accept(case, answer)
                elif any(worker == answer.worker for _, worker in tasks.values()):
                    turned_back.append(case)
                else:
                    submit(case, answer.worker)
                if lacking:
                    ready.extend(turned_back)
                    turned_back.clear()
    except Error:
        raise
    except Exception as error:
        raise Error(
            f"the executor failed: {type(error).__name__}: {error}\n"
            "  a sweep with the same `output_dir` goes on from here"
        ) from error
    finally:
        for task in tasks:
            task.cancel()
        with shelf.lock:
            shelf.workers.pop(job.id, None)
