"""Looks for the small edit that turns a refuted step into a true one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from ...formula import tree as t
from ...formula.tree import Formula
from ...frozen import frozen
from ..meaning.unfolding import atoms
from ..names import size, without_hats
from .edits import Edit, edits
from .trial import Trial

EFFORT, EDIT = 200_000, 120  # for one trial, and for making one edit
RESERVE = 100_000  # left for the edits, however long the readings took


@frozen
class Slip:
    """`edit` mends the written side or, if `in_source`, what it was compared with. `shown` has the counter-example."""

    trial: Trial
    edit: Edit | None = None
    in_source: bool = False
    shown: Trial | None = None

    @property
    def kind(self) -> str:
        return self.edit.kind if self.edit else ""

    @property
    def adds(self) -> bool:
        """Whether the edit makes its side longer."""
        before = self.trial.question.source if self.in_source else self.trial.question.written
        return self.edit is not None and size(self.edit.formula) > size(before)

    @property
    def restores_a_copy(self) -> bool:
        """Whether the mended side is the very formula that the page gave before."""
        return self.edit is not None and _sorted(self.edit.formula) == _sorted(_stated(self.trial))

    @property
    def may_swap_roots(self) -> bool:
        calls = (node.function for node in self.trial.question.written.walk() if isinstance(node, t.Call))
        return self.kind == "sign" and "sqrt" in calls

    @property
    def removed(self) -> frozenset[str]:
        """What only the edited side depended on, and no longer does. A step may have a reason to bring that in."""
        trial = self.trial
        before, other = (trial.left, trial.right) if self.in_source else (trial.right, trial.left)
        return atoms(before) - atoms(other) - atoms(trial.unfolding(self.edit.formula)) if self.edit else frozenset()

    @property
    def restored(self) -> frozenset[str]:
        """What the edit brings back. A step may have a reason to lose that, such as a value given in words."""
        trial = self.trial
        before = trial.left if self.in_source else trial.right
        return atoms(trial.unfolding(self.edit.formula)) - atoms(before) if self.edit else frozenset()


def find(trials: list[Trial], admits: Callable[[Slip], bool], source_too: bool) -> Slip | None:
    listed = cache(lambda formula, other: list(edits(formula, other)))
    for trial in trials:
        trial.effort.allow(EFFORT, RESERVE)
        if not (trial.is_refuted or trial.is_void):
            continue
        for slip in _candidates(trial, source_too, listed):
            assert slip.edit is not None
            trial.effort.spent += EDIT
            if trial.effort.is_spent and not slip.restores_a_copy:
                break
            edited = trial.unfolding(slip.edit.formula)
            left, right = (edited, trial.right) if slip.in_source else (trial.left, edited)
            if atoms(right) <= atoms(left) and admits(slip) and trial.is_mended(left, right):
                return slip
    return None


def _sorted(formula: Formula) -> Formula:
    """Without hats, and with the terms of a sum in one order."""
    bare = without_hats(formula)
    return t.Add(tuple(sorted(bare.terms, key=repr))) if isinstance(bare, t.Add) else bare


def _stated(trial: Trial) -> Formula:
    """The source, or the formula that the page gives for it."""
    source = trial.question.source
    for _ in trial.unfolding.chosen:
        source = meaning.body if (meaning := trial.unfolding.chosen.get(source)) else source
    return source


def _candidates(trial: Trial, source_too: bool, listed: Callable[[Formula, Formula], list[Edit]]) -> Iterator[Slip]:
    source, written = _stated(trial), trial.question.written
    found = [Slip(trial, edit) for edit in listed(written, t.Listing((source, trial.left)))]
    yield from [slip for slip in found[:100] if slip.restores_a_copy] + found
    if source_too:
        yield from (Slip(trial, edit, True) for edit in listed(source, written) if edit.kind not in ("term", "omitted"))
