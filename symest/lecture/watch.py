"""Builds again whenever a file of the lecture is saved."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from ..errors import SymestError
from ..render.output import Output
from .build import Lecture

PAUSE = 0.03  # seconds between two looks


def watch(lecture: Lecture, build: Callable[[], Output], tell: Callable[[Sequence[str]], None]) -> NoReturn:
    """The output is written before the author's formulas are checked, which takes longer."""
    while True:
        before, started = _stamps(lecture.inputs), time.monotonic()
        try:
            (output := build()).save()
            tell([f"{output.target}: built in {time.monotonic() - started:.2f} s"])
            tell(lecture.checked(output).warnings)
        except SymestError as error:
            tell([f"symest: {error}"])
        seen = _stamps(lecture.inputs) | before  # a file that was saved meanwhile counts as changed
        while (now := _stamps(seen)) == seen:
            time.sleep(PAUSE)
        while now != seen:  # an editor saves in more than one step
            time.sleep(PAUSE)
            seen, now = now, _stamps(seen)


def _stamps(files: Iterable[Path]) -> dict[Path, tuple[int, int] | None]:
    def stamp(file: Path) -> tuple[int, int] | None:
        try:
            status = os.stat(file)
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    return {file: stamp(file) for file in files}
