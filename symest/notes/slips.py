"""Looks for the small edit that turns a refuted step into a true one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from ..formula import tree as t
from ..formula import values as v
from ..formula.tree import Formula
from ..judge.claims import Comparison
from ..judge.points import Point
from ..judge.trials import paired
from .edits import Edit, edits
from .inquiry import USUAL, Answer, Trial
from .unfolding import atoms

WORK = 150_000  # nodes, over all the edits of one step


@dataclass(frozen=True)
class Slip:
    """`edit` mends the written side or, if `in_source`, what it was compared with."""

    trial: Trial
    edit: Edit | None = None
    in_source: bool = False

    @property
    def removed(self) -> frozenset[str]:
        """What only the edited side depended on, and no longer does. A step may have a reason to bring that in."""
        trial = self.trial
        before, other = (trial.left, trial.right) if self.in_source else (trial.right, trial.left)
        return atoms(before) - atoms(other) - atoms(trial.unfolding(self.edit.formula)) if self.edit else frozenset()


def find(answer: Answer, admits: Callable[[Slip], bool], source_too: bool) -> Slip | None:
    work = 0
    for trial in answer.nearest:
        if trial.distance > 3 or not trial.is_refuted:
            continue
        screen = _Screen(trial)
        for slip in _candidates(trial, source_too):
            assert slip.edit is not None
            edited = trial.unfolding(slip.edit.formula)
            left, right = (edited, trial.right) if slip.in_source else (trial.left, edited)
            if atoms(right) - atoms(left) or not admits(slip):
                continue
            if (work := work + trial.work) > WORK:
                return None
            if screen.passes(left, right) and trial.ask(left, right)[1].holds:
                return slip
    return None


def _candidates(trial: Trial, source_too: bool) -> Iterator[Slip]:
    source, written = trial.question.source, trial.question.written
    while source in trial.unfolding.chosen:
        source = trial.unfolding.chosen[source].body
    yield from (Slip(trial, edit) for edit in edits(written, t.Listing((source, trial.left))))
    if source_too:
        yield from (Slip(trial, edit, True) for edit in edits(source, written) if edit.kind != "symbol")


class _Screen:
    """Rules out most edits at the cost of one evaluation, at a point that keeps the values of unchanged sums."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.point: Point | None = None
        self.values: dict[Formula, v.Value] = {}
        claim = trial.claim
        if isinstance(claim, Comparison) and claim.sign == "=" and not claim.varying:
            context = trial.grounding.context(USUAL)
            for point in (Point(context, seed) for seed in range(8) if not context.assumptions):
                with suppress(v.Undefined, OverflowError):
                    self.values = {side: point.value(side) for side in (claim.left, claim.right)}
                    self.point = point
                    break

    def passes(self, left: Formula, right: Formula) -> bool:
        if self.point is None:
            return True
        self.point.evaluator.budget = 100_000
        sides = map(self.trial.grounding.ground, self.trial.posed(left, right))
        try:
            pairs = paired(*(self.values[s] if s in self.values else self.point.value(s) for s in sides))
        except v.Unevaluable:
            return False
        except (v.Undefined, OverflowError):
            return True
        return all(abs(v.real(a) - v.real(b)) <= 1e-8 * (abs(v.real(a)) + 1e-8) for a, b in pairs)
