"""The finding for a slip: which row slipped, a counter-example that can be redone, and the correction."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from ...formula import tree as t
from ..costs import TABLE, Change, cost
from ..meaning.definitions import is_head
from ..meaning.page import Equation
from ..meaning.unfolding import atoms
from ..names import contains
from ..report import Finding
from ..wording import spoken
from . import doubts
from .correction import corrected
from .search import Explanation, Search
from .step import Step
from .trial import Trial
from .witness import witness

_FAILURES = {
    "primitive": ("the right side does not have the integrand as its derivative", "the integrand", "the derivative"),
    "alike": ("the two sides do not rise and fall together", "the ratio of their changes", ""),
    "factor": ("the two sides are not proportional", "their ratio", ""),
    **dict.fromkeys(("term", "either"), ("the two sides differ by more than a constant", "their difference", "")),
}
RIVAL = 1.0  # an edit of the other side that costs this much more is as likely


def refuted(step: Step, slip: Explanation, search: Search) -> Finding | None:
    """None if no counter-example can be shown."""
    reason, *labels = _described(step, slip)
    fuller = [one for one in search.nearest[-1:] if one.question is slip.trial.question and not slip.trial.supposed]
    simpler = atoms(t.Listing(slip.trial.sides)) | {"n", "N"}
    fuller = [one for one in fuller if one.unfolding.cost < cost("guess") and atoms(t.Listing(one.sides)) < simpler]
    if not (shown := next(filter(None, (witness(trial, *labels) for trial in [*fuller, slip.trial])), None)):
        return None
    finding = replace(step.finding("wrong", reason), counterexample=shown[0], witness=shown[1])
    step.page.slipped.add(step.right)
    if slip.trial.question.premise:
        step.page.solved.add(step.line)
    is_anchored = step.place == 1 or step.left in step.page.verified or step.left in step.page.slipped
    rivals = [] if is_anchored else takewhile(lambda other: other.cost < slip.cost + RIVAL, search)
    edits = {one.on_left: one for one in reversed([slip, *rivals]) if one.mended is not None}
    right, left = edits.get(False), None if is_anchored else edits.get(True)
    if right and left and not doubts.agrees_with_next(step, right):
        mends = [f"{x} on the {side}" for side, x in (("left", _text(step, left)), ("right", _text(step, right))) if x]
        either = f": it would hold with {', or with '.join(mends)}" * bool(mends)
        return replace(finding, reason=f"{reason}; either row may have slipped{either}")
    if left and not right:
        is_near = step.left.side.passage.file == finding.file and step.left.side.passage.cell == finding.cell
        line = min(step.left.number, finding.line) if is_near else finding.line
        return replace(finding, line=line, reason=reason + _would_hold(step, left))
    return replace(finding, suggestion=_text(step, right) if right else "")


def suspected(step: Step, slip: Explanation, unsaid: str) -> Finding:
    reason = f"it fails as written{using(slip.trial)}, and is right only if {unsaid}"
    return step.unchecked(reason + _would_hold(step, slip), suspect=True)


def _would_hold(step: Step, slip: Explanation) -> str:
    return f"; it would hold with {text}" + " on the left" * slip.on_left if (text := _text(step, slip)) else ""


def _text(step: Step, slip: Explanation) -> str:
    """The author's side with the edit made. What was compared may be only a part of that side, such as an objective."""
    member, question = step.left if slip.on_left else step.right, slip.trial.question
    part, mended = question.left if slip.on_left else question.right, slip.mended
    if mended is None:
        return ""
    written = next((reading for reading in member.readings if part in reading.walk()), member.readings[0])
    if isinstance(written, t.Optimum) and written.operator == "argmin":  # a minimum was compared as a maximum
        part, mended = written.body, mended.body if isinstance(mended, t.Neg) else t.Neg(mended)
    elif step.sign == "sim" and isinstance(mended, t.Apply) and mended.given:
        part, mended = written, t.Apply(mended.function, mended.given)
    whole = t.substitute(written, {part: mended})
    return corrected(step.line, member, written, whole) if part in written.walk() else ""


def source_of(premise: Equation, step: Step) -> str:
    if premise.line is step.line:
        return f"the first-order condition of the {'posterior' if contains(premise.relation, t.Call) else 'likelihood'}"
    return f"the equation on line {premise.line.members[-1].number}"


def _described(step: Step, slip: Explanation) -> tuple[str, str, str]:
    """What is wrong, and what the counter-example's two values are values of."""
    trial, left = slip.trial, slip.trial.question.left
    stated = [meaning.source for meaning in trial.unfolding.chosen.values() if meaning.source]
    where, sides = f" from line {stated[0].member.number}" if stated else "", ("the left side", "the right side")
    if premise := trial.question.premise:
        source = source_of(premise, step)
        if trial.sense == "solves":
            return f"this does not satisfy {source}{using(trial)}", "that equation's left side", "its right side"
        return f"this does not follow from {source}", *sides
    if slip.slip == "direction":
        return "the inequality goes the other way" + using(trial), *sides
    if trial.sense in _FAILURES:
        reason, first, second = _FAILURES[trial.sense]
        return reason + using(trial), first, second
    if isinstance(left, t.Derivative) and is_head(left):
        derivative = "second " * (len(left.variables) == 2) + f"derivative of {spoken(left.body)}"
        return f"this is not the {derivative}{where or using(trial)}", "the derivative", sides[1]
    if (earlier := doubts.restated(trial)) and earlier.source:
        return f"this differs from the formula for {spoken(left)}{where}", "that formula", "this one"
    return "the two sides are not equal" + using(trial), *sides


def using(trial: Trial) -> str:
    """The definitions, conventions and readings that a trial rests on, as the end of a sentence."""
    meanings, equations = trial.unfolding.chosen.values(), trial.question.scope.page.equations
    imposed = {change.subject for change in trial.supposed}
    numbers = {meaning.source.member.number for meaning in meanings if meaning.source}
    numbers |= {equation.line.members[-1].number for equation in equations if equation.relation in imposed}
    used = [f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, sorted(numbers)))}"] if numbers else []
    used += dict.fromkeys(meaning.basis for meaning in meanings if meaning.basis)
    said = [f"using {' and '.join(used)}"] * bool(used)
    for change in trial.changes:
        row = TABLE[change.name]
        lead = ("given that " if change.stated else "even if ") * (row.kind == "assumption")
        said += [lead + worded(change)] if row.wording and row.kind != "custom" else []
    return "".join(f", {part}" for part in said)


def worded(change: Change) -> str:
    return TABLE[change.name].wording.format(change.subject and spoken(change.subject))
