"""The `symest` process. It imports the rest only once it is ready for Ctrl-C."""

from __future__ import annotations

import atexit
import gc
import os
import sys

TYPE_CHECKING = False  # importing typing for this would take longer than all else before `main`
if TYPE_CHECKING:
    from collections.abc import Sequence

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        from .commands import execute

        return execute(argv)
    except BaseException as error:
        # An interrupt can come wrapped: as a RuntimeError from a class statement, or a library's ImportError.
        cause: BaseException | None = error
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__cause__ or cause.__context__
        if cause:
            return INTERRUPTED
        raise


def run() -> int:
    """`main` as a whole process, which is too short for collecting or freeing SymPy's long-lived objects to pay."""
    gc.set_threshold(600_000, 50, 100)
    status: list[int] = []
    if not atexit._ncallbacks():  # the first to be registered is the last to run, and only the last may leave
        atexit.register(_leave, status)
    status.append(main())
    gc.freeze()
    return status[0]


def _leave(status: list[int]) -> None:
    """After an exception, or if the output cannot be written, Python ends in its own way and reports it."""
    if status:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except (OSError, ValueError, AttributeError):
            return
        os._exit(status[0])
