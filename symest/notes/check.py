"""Checks a document, or a bare formula."""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..errors import FileError, LimitError, Place
from ..files import read_text
from ..limits import time_limit
from .deciding.step import Step
from .deciding.verdicts import decide
from .meaning.page import Page, table
from .reading.document import Topic, topics
from .reading.find import ENDINGS, Passage, passages, typed
from .reference import Reference, seen
from .report import Finding, Report, Symbol

Part = tuple[list[Finding], list[Symbol]]


@dataclass
class Document:
    """Its topics share no meanings, so they can be checked in any order. Each step has the time limit to itself."""

    path: str
    passages: list[Passage]
    unread: list[str]

    @staticmethod
    def in_file(path: str | os.PathLike[str]) -> Document:
        ending = Path(path).suffix
        if ending.lower() not in ENDINGS and os.path.isfile(path):
            raise FileError(f"only files that end in {', '.join(ENDINGS)} are checked", Place(str(path)))
        return Document.in_text(read_text(path), ending, str(path))

    @staticmethod
    def in_text(text: str, ending: str, path: str) -> Document:
        return Document(path, *passages(text, ending, path))

    @staticmethod
    def of_formula(latex: str) -> Document:
        found, _ = passages(latex, ".md", "-")
        if all(passage.kind == "macro" for passage in found):
            is_plain = not re.search(r"[\\{]", latex)
            is_page = is_plain and "\n" in latex.strip()
            found = list(typed(latex))[:-1] if is_page else [Passage("display", latex, plain=is_plain)]
        return Document("-", [replace(one, kind="display") if one.kind == "inline" else one for one in found], [])

    @cached_property
    def topics(self) -> list[Topic]:
        return topics(self.passages)

    def part(self, number: int, reference: Reference | None = None, timeout: float | None = None) -> Part:
        if gc.get_count()[1] > 1:  # the worlds of earlier topics are cycles, which the command seldom collects
            gc.collect(1)
        with time_limit(timeout):
            page = Page(self.topics[number].lines(), reference.variables if reference else ())
        return list(_findings(page, reference, timeout)), list(table(page))

    def report(self, parts: list[Part]) -> Report:
        findings, symbols = (x for part in parts for x in part[0]), (x for part in parts for x in part[1])
        return Report(self.path, tuple(findings), tuple(self.unread), tuple(symbols))

    def checked(self, reference: Reference | None = None, timeout: float | None = None) -> Report:
        return self.report([self.part(number, reference, timeout) for number in range(len(self.topics))])


def check_text(text: str, ending: str = ".md", path: str = "-") -> Report:
    return Document.in_text(text, ending, path).checked()


def _findings(page: Page, reference: Reference | None, timeout: float | None) -> Iterator[Finding]:
    """A theorem is decided after its proof, so that a slip in the proof is not held against it too."""
    findings: dict[tuple[int, int], Finding] = {}
    for line in (line for line in page.lines if line.claimed):
        page.conclude(line)  # the proof may use its conditions
    for line in sorted(page.lines, key=lambda line: line.claimed):
        for place in range(1, len(line.members)):
            step = Step(page, line, place)
            finding = _decided(step, reference, timeout)
            page.verified.update([step.right] if finding.holds else [])
            is_fragment = not (step.left.side.items and step.right.side.items)
            if not line.inline or finding.verdict != "given" and not is_fragment:
                findings[line.position, place] = finding
        if not line.claimed:
            page.conclude(line)
    return (findings[key] for key in sorted(findings))


def _decided(step: Step, reference: Reference | None, timeout: float | None) -> Finding:
    try:
        with time_limit(timeout):  # the last resort: the work on a step is bounded by count
            finding = decide(step)
            if reference is None or step.right.side.passage.switched_off:
                return finding
            return reference.review(seen(step, finding)) or finding
    except LimitError:
        return step.unchecked("the time limit was reached first")
    except RecursionError:
        return step.unchecked("it is nested too deeply")
    except Exception as error:  # one odd formula must not cost the rest of the file; SYMEST_DEBUG lets our faults out
        if os.environ.get("SYMEST_DEBUG"):
            raise
        return step.unchecked(f"symest failed on it ({type(error).__name__}); please report this")
