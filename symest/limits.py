"""The time limit, a last resort since all other work is bounded by size and count; and the collector's pace."""

from __future__ import annotations

import ctypes
import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import LimitError

DEFAULT_SECONDS = 45.0
UNCOLLECTED = 200_000  # new objects
MAX_UNSEARCHED = 1_000_000  # of which about a tenth are garbage
_unsearched = 0


class TimeUp(BaseException):
    """Not an `Exception`, so that no library's catch-all swallows it."""


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Most new objects live on in SymPy's cache, and searching them for cycles would take a fifth of the time."""
    before = gc.get_threshold()
    if slowed := 0 < before[0] < UNCOLLECTED:
        gc.set_threshold(UNCOLLECTED)
    try:
        yield
    finally:
        if slowed:
            _put_off_collecting()
            gc.set_threshold(*before)


def _put_off_collecting() -> None:
    """Makes the new objects old, unsearched. All are searched once those are many, and a quarter of the heap."""
    global _unsearched
    if gc.isenabled() and gc.get_freeze_count() < 1000:  # what the caller froze stays so; Python 3.12 freezes a few
        _unsearched += gc.get_count()[0]
        if _unsearched > MAX_UNSEARCHED and _unsearched > sys.getallocatedblocks() // 4:
            _unsearched = 0
            gc.collect()
        else:
            gc.freeze()
            gc.unfreeze()


@contextmanager
def time_limit(seconds: float | None = DEFAULT_SECONDS) -> Iterator[None]:
    """Raises `TimeUp` in the calling thread, which becomes a `LimitError` unless the block handles it.

    A signal would work only in the main thread, and only on POSIX. In a browser Python has no threads and so no
    limit; there the page ends the whole worker instead.
    """
    if seconds is not None and not 0 < seconds < threading.TIMEOUT_MAX:
        raise LimitError(f"the time limit is {seconds}; give a positive number of seconds")
    if seconds is None or sys.platform == "emscripten":
        yield
        return
    caller, done, lock = ctypes.c_ulong(threading.get_ident()), threading.Event(), threading.Lock()

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):
            with lock:
                if not done.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, ctypes.py_object(TimeUp))
            wait = max(seconds / 4, 2)  # again, should it have been raised where exceptions are ignored

    threading.Thread(target=watch, daemon=True).start()
    try:
        try:
            yield
        finally:
            with lock:
                done.set()
    except TimeUp:
        done.set()
        raise LimitError(f"no answer within the time limit of {seconds:g} s; allow more with --timeout") from None
