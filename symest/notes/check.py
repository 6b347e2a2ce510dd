"""Checks a document, or a bare formula."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import FileError, LimitError, Place
from ..files import read_text
from ..formula import tree as t
from ..formula.context import Context
from ..limits import TimeUp, time_limit
from .deciding.argument import Argument
from .deciding.step import Step
from .deciding.verdicts import decide
from .meaning.definitions import HAT
from .meaning.grounding import Grounding, Unsuited, Variant
from .meaning.unfolding import terms
from .reading import document
from .reading.find import ENDINGS, Passage, passages
from .reference import Reference, Seen
from .report import Finding, Report

__all__ = ["ENDINGS", "check_file", "check_formula", "check_text"]


STEP_SECONDS = 10.0  # the last resort: the work on a step is bounded by count


def check_file(path: str | os.PathLike[str], reference: Reference | None = None) -> Report:
    ending = Path(path).suffix
    if ending.lower() not in ENDINGS and not Path(path).is_dir() and Path(path).exists():
        raise FileError(f"only files that end in {', '.join(ENDINGS)} are checked", Place(str(path)))
    return check_text(read_text(path), ending, str(path), reference)


def check_text(text: str, ending: str = ".md", path: str = "-", reference: Reference | None = None) -> Report:
    found, unread = passages(text, ending, path)
    return Report(path, tuple(_findings(found, reference)), tuple(unread))


def check_formula(latex: str, reference: Reference | None = None) -> Report:
    found, _ = passages(latex, ".md", "-")
    if all(passage.kind == "macro" for passage in found):
        found = [Passage("display", latex)]
    shown = [replace(passage, kind="display") if passage.kind == "inline" else passage for passage in found]
    return Report("-", tuple(_findings(shown, reference)))


def _findings(found: list[Passage], reference: Reference | None) -> Iterator[Finding]:
    """A theorem is decided after its proof, so that a slip in the proof is not held against it too."""
    lines = document.read(found)
    argument, in_time = Argument(lines, reference.variables if reference else ()), True
    findings: dict[tuple[int, int], Finding] = {}
    for line in sorted(lines, key=lambda line: (line.section.topic, line.claimed)):
        for place in range(1, len(line.members)):
            step = Step(argument, line, place)
            finding = step.finding("unchecked", "the time limit was reached first")
            try:
                finding = _decided(step, reference) if in_time else finding
            except TimeUp:
                in_time = False
            argument.record(line, place, finding)
            if not line.inline or finding.holds or finding.verdict == "wrong":
                findings[line.position, place] = finding
        argument.conclude(line)
    return (findings[key] for key in sorted(findings))


def _decided(step: Step, reference: Reference | None) -> Finding:
    start = time.monotonic()
    try:
        with time_limit(STEP_SECONDS):
            finding = decide(step)
    except LimitError:
        if time.monotonic() - start < STEP_SECONDS:
            raise TimeUp from None  # the whole document's limit
        finding = step.finding("unchecked", "it takes too long to decide")
    except RecursionError:
        finding = step.finding("unchecked", "it is nested too deeply")
    except Exception as error:  # one odd formula must not cost the rest of the file; SYMEST_DEBUG lets our faults out
        if os.environ.get("SYMEST_DEBUG"):
            raise
        finding = step.finding("unchecked", f"symest failed on it ({type(error).__name__}); please report this")
    if reference is None or step.right.side.passage.switched_off:
        return finding
    head, left, right = (tuple(member.readings) for member in (step.line.members[0], step.left, step.right))
    return reference.review(Seen(head, left, step.sign, right, _context(step), finding)) or finding


def _context(step: Step) -> Context:
    """Declares the names on both sides of the step, and defines those that the page has defined."""
    scope = step.scope()
    definitions: dict[t.Formula, t.Formula] = {}
    waiting = [member.formula for member in (step.left, step.right) if member.formula is not None]
    formulas = list(waiting)
    while waiting and len(definitions) < 40:
        for term in terms(waiting.pop()):
            meanings = [m for m in scope.meanings(term) if not (m.basis == HAT or m.guessed or m.doubtful)]
            if meanings and term not in definitions and not isinstance(term, t.Derivative):
                body = meanings[0].body
                if term not in Context(definitions=definitions).unfolded(body):
                    definitions[term] = body
                    waiting.append(body)
                    formulas.append(body)
    try:
        context = Grounding(step.setting, [t.Listing(tuple(formulas), "")]).context(Variant())
    except Unsuited:
        context = Context()
    for head, body in definitions.items():
        context = context.define(head, body)
    return context
