"""Where tasks run: on this machine's cores or on a cluster, always on one thread each."""

import operator
import os
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from hepatica.core import DataError, FitError

from ._processes import new_process, spare_process

Task = Callable[[], Any]
OnResult = Callable[[int, Any], None]

MOST_DEFAULT_JOBS = 8
# A process costs seconds and some 300 MB, so by default each further one joins only long work.
SECONDS_BETWEEN_JOINS = 4.0


@dataclass(frozen=True)
class Workers:
    """``jobs`` local processes (None: as many as help), or the Dask scheduler at ``cluster``."""

    jobs: int | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise DataError(f"--jobs is {self.jobs}. Give 1 or more, or leave it out.")

    def run(self, tasks: Sequence[Task], on_result: OnResult) -> None:
        """Run every task, and pass its position and result to ``on_result``, one at a time."""
        if not tasks:
            return
        if self.cluster is not None:
            from ._cluster import run_on_cluster

            run_on_cluster(self.cluster, tasks, on_result)
            return
        pause_s = 0 if self.jobs else SECONDS_BETWEEN_JOINS
        _LocalRun(tasks, on_result).run(min(self._local_jobs, len(tasks)) - 1, pause_s)

    def head_start(self, name: str) -> AbstractContextManager[None]:
        """Have the first process that will join a run import ``name`` while this one prepares."""
        is_alone = self.cluster is not None or self._local_jobs == 1
        return nullcontext() if is_alone else spare_process(name)

    @property
    def _local_jobs(self) -> int:
        return self.jobs or min(cpu_count(), MOST_DEFAULT_JOBS)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums are rounded differently by different numbers of threads, so tasks always get one."""
    with ExitStack() as restore:
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        restore.enter_context(threadpool_limits(1))
        # For libraries that the task is the first to load.
        if "OMP_NUM_THREADS" not in os.environ:
            restore.callback(os.environ.pop, "OMP_NUM_THREADS")
        else:
            restore.callback(os.environ.update, OMP_NUM_THREADS=os.environ["OMP_NUM_THREADS"])
        os.environ["OMP_NUM_THREADS"] = "1"
        yield


def run_task(task: Task) -> Any:
    with one_thread():
        return task()


class _LocalRun:
    """This process and some others take tasks from one queue.

    Another process takes a task only once it has started, so short work never waits for it.
    """

    def __init__(self, tasks: Sequence[Task], on_result: OnResult) -> None:
        self.waiting = deque(enumerate(tasks))
        self.unfinished = len(tasks)
        self.on_result = on_result
        self.sample_task = tasks[-1]
        self.lock = threading.Lock()
        self.over = threading.Event()
        self.processes: list[ProcessPoolExecutor] = []
        self.error: BaseException | None = None

    def run(self, others: int, pause_s: float) -> None:
        # Loky replaces a process whose memory has grown between tasks, which loses nothing.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        with ThreadPoolExecutor(max(others, 1)) as feeders:
            try:
                for position in range(others):
                    feeders.submit(self._feed_process, position * pause_s)
                # Set once for all tasks: a Ctrl-C that lands in threadpoolctl's callback is lost.
                with one_thread():
                    self._take_tasks(operator.call)
                # Without a timeout, Ctrl-C cannot interrupt the wait on Windows.
                while not self.over.wait(0.2):
                    pass
            finally:
                with self.lock:
                    self.over.set()
                for process in self.processes:
                    process.shutdown(kill_workers=True)
        if isinstance(self.error, BrokenExecutor):
            raise FitError(
                "A worker process died, most likely for lack of memory. Finished folds are kept: "
                "run the same command again with a smaller --jobs."
            ) from self.error
        if self.error:
            raise self.error

    def _take_tasks(self, execute: Callable[[Task], Any]) -> None:
        while True:
            with self.lock:
                if self.over.is_set() or not self.waiting:
                    return
                position, task = self.waiting.popleft()
            result = execute(task)
            with self.lock:
                self.on_result(position, result)
                self.unfinished -= 1
                if not self.unfinished:
                    self.over.set()

    def _feed_process(self, delay_s: float) -> None:
        try:
            self.over.wait(delay_s)
            with self.lock:
                if self.over.is_set() or not self.waiting:
                    return
                process = new_process()
                self.processes.append(process)
                # Receiving a task makes the process import what the task needs.
                started = process.submit(bool, self.sample_task)
            started.result()
            self._take_tasks(lambda task: process.submit(run_task, task).result())
        except BaseException as error:
            if not self.over.is_set():
                self.error = error
                self.over.set()
