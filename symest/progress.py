"""A line on a terminal that shows how far a long computation has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET, INTERVAL = 1.0, 0.1  # seconds before the first line, and between lines


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Gives a function that replaces the line. The line is erased at the end, and never goes to a file or a pipe."""
    due, width = time.monotonic() + QUIET, 0

    def show(line: str) -> None:
        nonlocal due, width
        if time.monotonic() >= due and sys.stderr.isatty():
            print("\r" + line.ljust(width), end="", file=sys.stderr, flush=True)
            due, width = time.monotonic() + INTERVAL, max(width, len(line))

    try:
        yield show
    finally:
        if width:
            print("\r" + " " * width, end="\r", file=sys.stderr, flush=True)
