"""Puts one question to the judge, under each reading and each way of writing out the page's definitions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..formula import tree as t
from ..formula.tree import Formula, Name
from ..judge import judge
from ..judge.claims import Claim, Comparison, Consequence, Verdict
from .definitions import Scope
from .grounding import Grounding, Setting, Unsuited, Variant
from .names import CONSTANT, is_numeric, size
from .unfolding import Unfolding, atoms, unfoldings

WORK = 12_000  # nodes handed to the judge for one step; an integral counts for many
INTEGRAL_WORK = 700
USUAL = Variant()


@dataclass(frozen=True)
class Question:
    """Does `written` stand in this relation to `source`?

    Besides the signs of a comparison there are `const`, for equal up to a constant; `solves`, where `source` is an
    equation and `written` a value of `unknown`; and `follows`, where both are equations in `unknown`. Each of
    `varyings` is a guess at the names that a constant is free of.
    """

    source: Formula
    sign: str
    written: Formula
    varyings: tuple[tuple[Name, ...], ...] = ()
    unknown: Name | None = None


@dataclass(eq=False)
class Trial:
    """A question with some definitions written out."""

    question: Question
    unfolding: Unfolding
    setting: Setting
    verdict: Verdict | None = None
    claim: Claim | None = None
    variant: Variant = USUAL

    @cached_property
    def left(self) -> Formula:
        return self.unfolding(self.question.source)

    @cached_property
    def right(self) -> Formula:
        return self.unfolding(self.question.written)

    @property
    def strange(self) -> frozenset[str]:
        """What the written side depends on and the source does not."""
        return atoms(self.right) - atoms(self.left)

    @property
    def lost(self) -> frozenset[str]:
        may_vanish = self.question.sign not in ("=", "approx") or self.is_loose
        if may_vanish or any(isinstance(node, t.Derivative | t.Limit) for node in self.left.walk()):
            return frozenset()
        return atoms(self.left) - atoms(self.right)

    @cached_property
    def distance(self) -> int:
        return len(self.strange) + len(self.lost)

    @cached_property
    def is_loose(self) -> bool:
        return any(CONSTANT.text in t.free_names(side) for side in (self.left, self.right))

    @cached_property
    def work(self) -> int:
        integrals = sum(
            isinstance(node, t.Integral) for side in self.posed(self.left, self.right) for node in side.walk()
        )
        return size(self.left) + size(self.right) + INTEGRAL_WORK * integrals

    def posed(self, left: Formula, right: Formula) -> tuple[Formula, Formula]:
        unknown = self.question.unknown
        if self.question.sign == "solves" and unknown and isinstance(left, t.Relation):
            return t.At(left.sides[0], unknown, right), t.At(left.sides[1], unknown, right)
        return left, right

    @cached_property
    def varyings(self) -> list[tuple[Name, ...]]:
        present = t.free_names(self.left) | t.free_names(self.right)
        found = (
            sorted({text for name in option for text in t.free_names(self.unfolding(name))} & present)
            for option in self.question.varyings
        )
        return [tuple(map(Name, option)) for option in dict.fromkeys(map(tuple, found)) if option]

    @cached_property
    def grounding(self) -> Grounding:
        sides = self.posed(self.left, self.right)
        loose = self.is_loose or self.question.sign in ("propto", "const")
        varying = [name for option in self.varyings for name in option] if loose else []
        return Grounding(self.setting, [t.Listing(sides, "")] if self.question.sign == "follows" else sides, varying)

    def claims(self, left: Formula, right: Formula) -> Iterator[Claim]:
        """Any one of them would make the step right."""
        sign, unknown = self.question.sign, self.question.unknown
        left, right = map(self.grounding.ground, self.posed(left, right))
        if sign == "follows" and unknown and isinstance(left, t.Relation) and isinstance(right, t.Relation):
            yield Consequence(left, right, unknown)
            return
        loose = sign == "=" and self.is_loose and not isinstance(self.question.source, t.Derivative)
        for varying in self.varyings if loose or sign in ("propto", "const") else ():
            if sign != "propto":
                yield Comparison(left, "=", right + t.CONST, varying)
            if sign != "const":
                yield Comparison(left, "propto", right, varying)
        if sign in ("=", "approx") and is_numeric(right) and any(getattr(n, "decimals", 0) for n in right.walk()):
            yield Comparison(left, "approx", right)
        elif sign != "propto" or not self.varyings:
            yield Comparison(left, sign if sign[0] in "<>" else "=", right)

    def ask(self, left: Formula, right: Formula, variant: Variant = USUAL) -> tuple[Claim | None, Verdict]:
        """The first claim that holds; else the first that is undecided; else the first."""
        try:
            context, answers = self.grounding.context(variant), []
            for claim in self.claims(left, right):
                answers.append((claim, judge(claim, context, quick=True)))
                if answers[-1][1].holds:
                    return answers[-1]
        except Unsuited as error:
            return None, Verdict("unchecked", str(error))
        return next((answer for answer in answers[:1] if answer[1].kind == "unchecked"), answers[0])

    def run(self, variant: Variant = USUAL) -> bool:
        claim, verdict = self.ask(self.left, self.right, variant)
        if verdict.holds and claim:
            verdict = judge(claim, self.grounding.context(variant))
        if verdict.holds or self.verdict is None:
            self.claim, self.verdict, self.variant = claim, verdict, variant
        return verdict.holds

    def refutation(self) -> Verdict:
        """The verdict again, with its counter-example in small numbers."""
        assert self.claim is not None
        return judge(self.claim, self.grounding.context(USUAL))

    @property
    def is_refuted(self) -> bool:
        if self.verdict is None:
            self.run()
        return self.verdict is not None and self.verdict.kind == "wrong"


@dataclass
class Answer:
    """The trial that held, if one did, and those that did not, the nearest first."""

    held: Trial | None = None
    others: list[Trial] = field(default_factory=list)
    exhausted: bool = True  # whether every reading was tried

    @property
    def nearest(self) -> list[Trial]:
        """A few trials of the usual reading: those whose sides come closest to depending on the same things."""
        usual = [trial for trial in self.others if trial.question is self.others[0].question]
        ranked = sorted(usual, key=lambda trial: trial.distance)
        best = [trial for trial in ranked if trial.distance == ranked[0].distance]
        return list(dict.fromkeys([*best[:4], *best[-1:], *ranked[len(best) :][:1]]))

    @property
    def obstacle(self) -> str:
        """Why the nearest trial could not be decided."""
        for trial in self.others:
            is_near = trial is self.nearest[0] or (trial.distance == 0 and trial.claim is not None)
            if is_near and trial.verdict and trial.verdict.kind == "unchecked":
                if trial is self.nearest[0] or "shape" not in trial.verdict.reason:
                    return trial.verdict.reason or "it could not be evaluated"
        return "" if self.exhausted else "there are too many ways to read it"


def inquire(questions: Sequence[Question], scope: Scope, setting: Setting) -> Answer:
    """The first question is the usual reading."""
    answer, work = Answer(), 0
    seen: set[tuple[Formula, str, Formula]] = set()
    for question in questions:
        kept = frozenset([question.unknown] if question.unknown else [])
        for unfolding in unfoldings(scope, question.source, question.written, kept, question is questions[0]):
            trial = Trial(question, unfolding, setting)
            if (trial.left, question.sign, trial.right) in seen:
                continue
            seen.add((trial.left, question.sign, trial.right))
            answer.others.append(trial)
            if not _is_worth_trying(trial):
                continue
            if work > WORK:
                answer.exhausted &= trial.distance > 0
                continue
            work += trial.work
            if trial.run():
                return Answer(trial)
        if question is questions[0] and min(trial.distance for trial in answer.others) > 3:
            break
    for trial in answer.nearest[:2] if answer.others else ():
        if trial.claim and trial.distance <= 1 and any(map(trial.run, trial.grounding.variants())):
            return Answer(trial)
    return answer


def _is_worth_trying(trial: Trial) -> bool:
    """Sides that each depend on something that the other lacks are not equal."""
    return not (trial.strange and trial.lost) or trial.distance <= 2


def integrands(question: Question) -> Question | None:
    """The question about the integrands, if both sides are one integral, times factors, over the same range."""
    left, right = _integrand(question.source), _integrand(question.written)
    if left is None or right is None or (left.variable, left.low, left.high) != (right.variable, right.low, right.high):
        return None
    inner = replace(question, source=left.body, written=right.body)
    return integrands(inner) or inner


def _integrand(formula: Formula) -> t.Integral | None:
    *outside, last = formula.factors if isinstance(formula, t.Mul) else (formula,)
    if not isinstance(last, t.Integral) or last.variable.text in t.free_names(t.Listing(tuple(outside))):
        return None
    return replace(last, body=t.Mul((*outside, last.body))) if outside else last
