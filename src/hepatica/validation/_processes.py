"""Starting the other processes of a local run."""

import gc
import os
import pkgutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from joblib.externals.loky import ProcessPoolExecutor

_spares: list[ProcessPoolExecutor] = []


def new_process() -> ProcessPoolExecutor:
    if _spares:
        return _spares.pop()
    return ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),))


@contextmanager
def spare_process(name: str) -> Iterator[None]:
    """Start a process for `new_process` to hand out. Its imports take as long as many a study."""
    process = new_process()
    try:
        process.submit(_load, name)
        _spares.append(process)
        yield
    finally:
        _spares.clear()
        process.shutdown(kill_workers=True)


def _load(name: str) -> None:
    # Libraries make a million objects that stay, and are not worth sweeping.
    gc.disable()
    pkgutil.resolve_name(name)
    gc.freeze()
    gc.enable()


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even when it is killed."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=end_with_parent, daemon=True).start()
