"""`check`: a person's documents, one or many, with or without a model to hold them against."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .errors import FileError, Place, SymestError
from .limits import DEFAULT_SECONDS, time_limit
from .notes import report
from .notes.check import ENDINGS, check_file, check_formula, check_text
from .notes.reading.project import without_chapters
from .notes.reference import Reference
from .render import findings

MAX_WORKERS = 60  # Windows cannot wait on more processes than this


class Report(report.Report):
    """The findings of one document, as `findings`, as `wrong`, or in `to_dict()`."""

    def __str__(self) -> str:
        return "".join(f"{message}\n" for message in self.unread) + findings.text([self])

    def __repr__(self) -> str:
        return f"<Report on {self.path}: {findings.summary([self])}>"

    def _repr_markdown_(self) -> str:
        return findings.markdown(self)


def check(path: str | os.PathLike[str], model: Any = None, *, timeout: float = DEFAULT_SECONDS) -> Report:
    """Checks each step of the derivations in a file.

    With `model`, as text or a `Model`, the likelihood, estimates and posterior are also held against the model's.
    """
    return Checker(model, timeout).file(Path(path))


class Checker:
    def __init__(self, model: Any, timeout: float, model_file: str = "") -> None:
        self.timeout = timeout
        self.reference: Callable[[], Reference] | None = None
        if model is not None:
            from .compare import reference

            with time_limit(timeout):
                self.reference = reference(model, model_file)

    def file(self, path: Path) -> Report:
        return self._run(check_file, path)

    def text(self, text: str) -> Report:
        """A document of unknown kind, or a bare formula."""
        if not any(mark in text for mark in ("$", r"\[", r"\(", r"\begin", "```")):
            return self.formula(text)
        return self._run(check_text, text, ".tex" if r"\documentclass" in text else ".md", "-")

    def formula(self, latex: str) -> Report:
        return self._run(check_formula, latex)

    def _run(self, read: Callable[..., report.Report], *source: Any) -> Report:
        with time_limit(self.timeout):
            found = read(*source, reference=self.reference() if self.reference else None)
        return Report(found.path, found.findings, found.unread)

    def files(self, paths: Sequence[Path], progress: bool = False) -> tuple[list[Report], list[str]]:
        """In the order given, on every core. A file that cannot be read does not stop the others."""
        with ExitStack() as stack:
            outcomes: Iterable[Report | str] = map(self._outcome, paths)
            if (workers := min(len(paths), os.cpu_count() or 1, MAX_WORKERS)) > 1:
                from multiprocessing import Pool

                pool = stack.enter_context(Pool(workers, signal.signal, (signal.SIGINT, signal.SIG_IGN)))
                outcomes = pool.imap(self._outcome, paths)
            if progress and len(paths) > 3:
                from rich.console import Console
                from rich.progress import track

                outcomes = track(outcomes, "Checking", len(paths), console=Console(stderr=True), transient=True)
            done = list(outcomes)
        return [one for one in done if isinstance(one, Report)], [one for one in done if isinstance(one, str)]

    def _outcome(self, path: Path) -> Report | str:
        try:
            return self.file(path)
        except SymestError as error:
            return str(error) if error.place.file else f"{path}: {error}"


def documents(names: Iterable[str]) -> list[Path]:
    """The files named, and those that we can read in the folders named."""
    paths: list[Path] = []
    for path in map(Path, names):
        found = sorted(_below(path)) if os.path.isdir(path) else [path]
        if not found:
            raise FileError(f"the folder has no file that ends in {', '.join(ENDINGS)}", Place(str(path)))
        paths += found
    return without_chapters(list(dict.fromkeys(paths)))


def _below(folder: Path) -> Iterator[Path]:
    endings = {ending.lower() for ending in ENDINGS}
    for root, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        yield from (path for name in files if (path := Path(root, name)).suffix.lower() in endings and path.is_file())
