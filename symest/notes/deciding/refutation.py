"""The finding for a slip: the judge's counter-example, what it is a counter-example to, and the correction."""

from __future__ import annotations

from dataclasses import replace

from ...formula import tree as t
from ...judge.claims import Comparison
from .. import wording
from ..meaning.definitions import is_head
from ..report import Finding
from .grounds import restates
from .slips import Slip
from .step import Step, using
from .trial import Trial

_SIDES = ("the left side", "the right side")


def refuted(step: Step, slip: Slip, reason: str = "") -> Finding:
    trial = slip.shown or slip.trial
    verdict = trial.refutation()
    if verdict.kind != "wrong":
        return step.finding("unchecked", verdict.reason or "the judge's trials disagree")
    usual, *sides = _described(trial)
    reason = reason or usual
    if slip.edit and slip.in_source and not restates(trial) and step.left not in step.argument.verified:
        reason += f"; the step would hold with {wording.typeset(slip.edit.formula)} on the left"
    found = wording.refutation(step.finding("wrong", reason), verdict, reason, *sides)
    return replace(found, suggestion=_suggestion(step, slip))


def _described(trial: Trial) -> tuple[str, str, str]:
    """What is wrong, and what the counter-example's two values are values of."""
    question, source = trial.question, trial.question.source
    stated = [meaning.source for meaning in trial.unfolding.meanings if meaning.source]
    where = f" from line {stated[0].member.number}" if stated else ""
    if question.is_solving:
        sides = ("that equation's left side", "its right side") if question.sign != "follows" else _SIDES
        return "", *sides
    if question.sign == "primitive":
        return "the right side does not have the integrand as its derivative", "the integrand", "the derivative"
    if question.sign == "alike":
        return "the two objectives do not rise and fall together", "the ratio of their changes", ""
    if isinstance(trial.claim, Comparison) and trial.claim.varying:
        if trial.claim.sign == "propto":
            return "the two sides are not proportional" + using(trial), "their ratio", ""
        return "the two sides differ by more than a constant" + using(trial), "their difference", ""
    if isinstance(source, t.Derivative) and is_head(source):
        order = "second " * (len(source.variables) == 2)
        return f"this is not the {order}derivative of {wording.spoken(source.body)}{where}", "the derivative", _SIDES[1]
    if restates(trial) and where:
        return f"this differs from the formula for {wording.spoken(source)}{where}", "that formula", "this one"
    return "the two sides are not equal" + using(trial), *_SIDES


def _suggestion(step: Step, slip: Slip) -> str:
    if not slip.edit or slip.in_source:
        return ""
    mended, question, written = slip.edit.formula, slip.trial.question, step.right.formula
    if question.sign == "solves":
        if isinstance(step.left.formula, t.Pow):
            mended = mended.arguments[0] if isinstance(mended, t.Call) and mended.function == "sqrt" else mended**2
    elif isinstance(written, t.Optimum) and question.sign == "alike":
        mended = replace(written, operator="argmax", body=mended)
        if isinstance(mended.body, t.Neg):
            mended = replace(written, operator="argmin", body=mended.body.body)
    elif step.sign == "sim" and question.sign == "propto" and isinstance(mended, t.Apply):
        mended = t.Apply(mended.function, mended.given)
    elif written is not None and question.written in written.walk():
        mended = t.substitute(written, {question.written: mended})
    elif isinstance(written, t.Integral):
        mended = replace(written, body=mended)
    return wording.typeset(mended)
