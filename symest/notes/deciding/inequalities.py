"""An inequality usually leans on ranges that nobody wrote down, so it is wrong only if the opposite always holds."""

from __future__ import annotations

from dataclasses import replace

from ...formula import tree as t
from ...formula.context import REALS
from ...formula.tree import Formula, Name
from ..meaning.definitions import is_head
from ..meaning.grounding import Variant
from ..meaning.unfolding import atoms
from ..names import is_numeric, size
from ..reading import cues
from ..report import Finding
from .refutation import refuted
from .slips import Slip
from .step import Step
from .trial import Question, Trial

_OPPOSITE = {"<": ">", "<=": ">", ">": "<", ">=": "<"}


def decide(step: Step, left: Formula, right: Formula) -> Finding:
    sides = [side for side in (left, right) if not is_numeric(side) or side == t.PI]
    if sides and (step.place == 1 or len(step.line.members) == 3 and step.left.sign != "="):
        if all(isinstance(side, Name | t.Index | t.Constant) or is_head(side) and size(side) < 4 for side in sides):
            return step.finding("given", "a range")
        if cues.supposes(step.said) or step.line.statement.aside:
            return step.finding("given", "a condition")
    question = step.questions()[0]
    answer = step.inquire([question])
    if answer.held:
        return step.held(answer.held)
    if trial := _reversed(step, question):
        return refuted(step, Slip(trial), "the inequality goes the other way")
    return step.finding("unchecked", answer.obstacle or "it may lean on ranges or facts that are not written")


def _reversed(step: Step, question: Question) -> Trial | None:
    """The trial, if the opposite holds even when the letters with no stated range may be negative."""
    opposite = step.inquire([replace(question, sign=_OPPOSITE[step.sign])]).held
    if not opposite or cues.denies(step.line.sentence) or opposite.grounding.has_unknowns:
        return None
    ours, theirs = atoms(opposite.left), atoms(opposite.right)
    if ours - theirs and theirs - ours:
        return None  # a bound in other letters: which side is larger at random points says nothing
    meanings = opposite.unfolding.meanings
    if len(meanings) > 1 or any(meaning.is_value or meaning.doubtful for meaning in meanings):
        return None
    if is_numeric(opposite.left) and is_numeric(opposite.right) and step.place == 1:
        return None  # a test that fails, as in "is 0.08 < 0.05?"
    if not opposite.ask(opposite.left, opposite.right, Variant(default=REALS))[1].holds:
        return None
    trial = Trial(question, opposite.unfolding, step.setting, opposite.effort)
    return trial if trial.is_refuted else None
