"""Tries a step under each reading, and each way of writing out the page's definitions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...formula.tree import Formula
from ..meaning.grounding import Setting
from ..meaning.scope import Scope
from ..meaning.unfolding import unfoldings
from ..names import size
from .sketch import TOO_LONG
from .trial import Effort, Question, Trial

EFFORT = 300_000
FAR = 4  # sides that differ in more things than this have nothing to do with each other


@dataclass
class Answer:
    """The trial that held, if one did, and those that did not."""

    held: Trial | None = None
    others: list[Trial] = field(default_factory=list)
    exhausted: bool = True  # whether every reading was tried
    scope: Scope | None = None

    @cached_property
    def nearest(self) -> list[Trial]:
        """A few trials of the usual reading: those whose sides come closest to depending on the same things."""
        usual = [trial for trial in self.others if trial.question is self.others[0].question]
        ranked = sorted(usual, key=lambda trial: trial.distance + trial.unfolding.is_varied)
        best = [trial for trial in ranked if trial.distance == ranked[0].distance and not trial.unfolding.is_varied]
        return list(dict.fromkeys([*best[:4], *best[-1:], *[trial for trial in ranked if trial not in best][:3]]))

    @property
    def obstacle(self) -> str:
        """Why a trial that might have held could not be decided."""
        for trial in self.others:
            if trial.verdict and trial.verdict.kind == "unchecked" and not trial.is_void:
                reason = trial.verdict.reason or "it could not be evaluated"
                if trial is self.nearest[0] or (trial.distance == 0 and reason == TOO_LONG):
                    return reason
        return ""


def inquire(questions: Sequence[Question], scope: Scope, setting: Setting, effort: Effort) -> Answer:
    """The first question is the usual reading."""
    answer = Answer(scope=scope)
    effort.allow(EFFORT)
    seen: set[tuple[Formula, str, Formula]] = set()
    for question in questions:
        kept = frozenset([question.unknown] if question.unknown else [])
        for unfolding in unfoldings(scope, question.source, question.written, kept, question is questions[0]):
            trial = Trial(question, unfolding, setting, effort)
            if (trial.left, question.sign, trial.right) in seen:
                continue
            seen.add((trial.left, question.sign, trial.right))
            answer.others.append(trial)
            effort.spent += 10 * size(trial.left + trial.right)
            if effort.is_spent:
                answer.exhausted &= trial.distance > 0 or unfolding.is_varied
                break
            if _is_worth_trying(trial) and trial.run():
                return Answer(trial)
        if question is questions[0] and min(trial.distance for trial in answer.others) > FAR:
            break
    effort.allow(EFFORT // 4)
    for trial in answer.nearest[:5] if answer.others else ():
        if (
            trial.claim
            and not effort.is_spent
            and trial.distance <= 1
            and any(map(trial.run, trial.grounding.variants()))
        ):
            return Answer(trial)
    return answer


def _is_worth_trying(trial: Trial) -> bool:
    """Sides that each depend on something that the other lacks are not equal."""
    if trial.unfolding.is_varied:
        return trial.distance <= (1 if trial.strange else 5)
    return trial.distance <= (2 if trial.strange and trial.lost else 6)
