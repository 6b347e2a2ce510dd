"""`check`: a person's documents, one or many, with or without a model to hold them against."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from .errors import FileError, Place, SymestError
from .limits import DEFAULT_SECONDS, time_limit
from .notes import report
from .notes.check import Document
from .notes.reading.find import ENDINGS
from .notes.reading.project import without_chapters
from .notes.reference import Reference
from .render import findings

MAX_WORKERS = 60  # Windows cannot wait on more processes than this
LONG = 1_500  # formulas
_WORK: list[Callable[[Any], Any]] = []  # in a worker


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

    def file(self, path: Path, progress: bool = False) -> Report:
        return self._checked(Document.in_file(path), progress)

    def text(self, text: str) -> Report:
        """A document of unknown kind, or a bare formula."""
        if not any(mark in text for mark in ("$", r"\[", r"\(", r"\begin", "```")):
            return self.formula(text)
        return self._checked(Document.in_text(text, ".tex" if r"\documentclass" in text else ".md", "-"))

    def formula(self, latex: str) -> Report:
        return self._checked(Document.of_formula(latex))

    def _checked(self, document: Document, progress: bool = False) -> Report:
        """A long document is shared among the cores, topic by topic."""
        numbers = range(len(document.topics))
        if self.reference or not _is_long(document):
            found = document.checked(self.reference() if self.reference else None, self.timeout)
        else:
            found = document.report(_each(partial(document.part, timeout=self.timeout), numbers, progress))
        return Report(found.path, found.findings, found.unread, found.symbols)

    def files(self, paths: Sequence[Path], progress: bool = False) -> tuple[list[Report], list[str]]:
        """In the order given, on every core. A file that cannot be read does not stop the others."""
        alone = len(paths) == 1
        done = [None] if alone else _each(partial(self._outcome, unless_long=True), paths, progress and len(paths) > 3)
        done = [one or self._outcome(path, progress) for one, path in zip(done, paths)]
        return [one for one in done if isinstance(one, Report)], [one for one in done if isinstance(one, str)]

    def _outcome(self, path: Path, progress: bool = False, unless_long: bool = False) -> Report | str | None:
        try:
            document = Document.in_file(path)
            return None if unless_long and _is_long(document) else self._checked(document, progress)
        except SymestError as error:
            return str(error) if error.place.file else f"{path}: {error}"


def _is_long(document: Document) -> bool:
    return len(document.passages) > LONG


def _each(work: Callable[[Any], Any], tasks: Sequence[Any], progress: bool) -> list[Any]:
    """Each worker is handed the work once, however large the document that it holds."""
    import multiprocessing

    with ExitStack() as stack:
        outcomes: Iterable[Any] = map(work, tasks)
        workers = min(len(tasks), os.cpu_count() or 1, MAX_WORKERS)
        # Where processes are spawned, they would run a calling script again; our own command is guarded against that.
        is_safe = sys.platform == "linux" or "symest.cli" in sys.modules
        if workers > 1 and is_safe and not multiprocessing.current_process().daemon:
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
            outcomes = stack.enter_context(context.Pool(workers, _start, (work,))).imap(_do, tasks)
        if progress:
            from rich.console import Console
            from rich.progress import track

            outcomes = track(outcomes, "Checking", len(tasks), console=Console(stderr=True), transient=True)
        return list(outcomes)


def _start(work: Callable[[Any], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # or collecting would copy, page by page, all that the worker shares with its parent
    _WORK.append(work)


def _do(task: Any) -> Any:
    return _WORK[-1](task)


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
