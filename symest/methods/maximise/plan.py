"""The order in which the unknowns are eliminated, and what happens where an assumption about the data fails."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy

from ...algebra.concavity import is_smooth
from ...algebra.rewriting import factored, shortest, size
from ...algebra.signs import Fact, Sign
from .climb import climb
from .landscape import Landscape
from .stages import Flat, Rivals, Stage

MAX_CLIMBS = 24  # for one plan
MAX_CASES = 40  # to show that one formula covers the degenerate samples


@dataclass(frozen=True, eq=False)
class Plan:
    """Each stage maximises the profile that the one before leaves. `rest` has the unknowns that none could solve for."""

    start: Landscape
    stages: tuple[Stage, ...]
    rest: Landscape | None = None

    @property
    def fails(self) -> bool:
        """Whether the last stage shows that there is no maximum."""
        return bool(self.stages) and self.stages[-1].best is None

    @property
    def unsolved(self) -> tuple[Any, ...]:
        return self.rest.unknowns if self.rest else ()

    @cached_property
    def solution(self) -> dict[Any, Any]:
        """By back-substitution. An unknown that is unsolved, or free to take any value, stands for itself."""
        values: dict[Any, Any] = {}
        for stage in () if self.fails else reversed(self.stages):
            best = stage.best.xreplace(values)
            if isinstance(stage, Flat):
                low, high = (end.value.xreplace(values) for end in (stage.span.low, stage.span.high))
                best = low if stage.span.low.closed and stage.span.high.closed and factored(high - low) == 0 else best
            values[stage.x] = best if best == stage.best or best.has(sympy.Piecewise) else shortest(best)
        return values

    @cached_property
    def branches(self) -> tuple[Branch, ...]:
        found = []
        for k, stage in enumerate(self.stages):
            land = self.stages[k - 1].profile if k else self.start
            for g, sign in stage.conditions:
                if not land.varies(g):
                    found.append(Branch(self.stages[:k], land, (g, sign)))
                land = land.assuming((g, sign))
        return tuple(found)

    @property
    def provisos(self) -> list[Fact]:
        """The conditions that involve an unknown, at the solution."""
        varying = [fact for stage in self.stages for fact in stage.conditions if stage.land.varies(fact[0])]
        return [(g.xreplace(self.solution), sign) for g, sign in varying]


@dataclass(frozen=True, eq=False)
class Branch:
    """A condition, with the stages that were done and the landscape as it stood when the condition was assumed."""

    before: tuple[Stage, ...]
    land: Landscape
    condition: Fact

    def failures(self) -> list[Sign]:
        g, sign = self.condition
        possible = self.land.facts.sign(g) & ~sign
        return [failure for failure in (Sign.ZERO, Sign.NEGATIVE, Sign.POSITIVE) if failure & possible]

    def plan(self, failure: Sign) -> Plan:
        if failure not in self._plans:
            g = self.condition[0]
            self._plans[failure] = make_plan(self.land.on_edge(g) if failure.zero else self.land.assuming((g, failure)))
        return self._plans[failure]

    @cached_property
    def _plans(self) -> dict[Sign, Plan]:
        return {}


def make_plan(land: Landscape) -> Plan:
    """The first order of elimination that leaves at most one unknown unsolved, or else the one that leaves fewest."""
    best = None
    for plan in _plans(land, iter(range(MAX_CLIMBS))):
        if best is None or len(plan.unsolved) < len(best.unsolved):
            best = plan
        if len(best.unsolved) <= 1:
            break
    assert best is not None
    return best


def _plans(land: Landscape, allowance: Iterator[int]) -> Iterator[Plan]:
    if not land.unknowns:
        yield Plan(land, ())
        return
    for stage in _stages(land, allowance):
        if stage.best is None:
            yield Plan(land, (stage,))
        else:
            for plan in _plans(stage.profile, allowance):
                yield replace(plan, start=land, stages=(stage, *plan.stages))
    yield Plan(land, (), land)


def _stages(land: Landscape, allowance: Iterator[int]) -> Iterator[Stage]:
    """The simplest first, and last those that assume something of the other unknowns or find no maximum."""

    def effort(x: Any) -> tuple[int, int]:
        terms = [term for term in land.terms if term.has(x)]
        return len(terms), sum(term.count(x) for term in terms)

    postponed = []
    for x, _ in zip(sorted(land.unknowns, key=effort), allowance):
        stage = climb(land, x)
        if stage is None or not _can_be_carried_on(stage):
            continue
        if stage.best is None or isinstance(stage, Rivals) or any(land.varies(g) for g, _ in stage.conditions):
            postponed.append(stage)
        else:
            yield stage
    yield from sorted(postponed, key=lambda stage: stage.best is None)


def _can_be_carried_on(stage: Stage) -> bool:
    others = [x for x in stage.land.unknowns if x != stage.x]
    if stage.best is None:
        # At a closed end of another unknown this one may drop out, and then a maximum may exist after all.
        closed = [g for g, sign in stage.span.limits if not sign.nonzero and g.has(*others)]
        weak = stage.land.facts.assume(*((g, s if g in closed else s & Sign.NONZERO) for g, s in stage.land.limits))
        score = sympy.Add(*stage.score)
        return not closed or not score.has(*others) or bool(weak.sign(score).strict)
    return not others or is_smooth(stage.best, others) and size(stage.best) < 200


class Coverage:
    """Finds the conditions without which a plan's formulas still hold."""

    def __init__(self) -> None:
        self.cases = 0

    def needed(self, plan: Plan) -> list[Fact]:
        kept: list[Fact] = []
        for branch in reversed(plan.branches):
            if plan.rest or plan.fails or not self.covers(plan.solution, branch, kept):
                kept.insert(0, branch.condition)
        return kept

    def covers(self, formulas: dict[Any, Any], branch: Branch, kept: list[Fact]) -> bool:
        for failure in branch.failures():
            self.cases += 1
            if self.cases > MAX_CASES:
                return False
            case = branch.plan(failure)
            if case.rest or case.fails or any(isinstance(stage, Flat | Rivals) for stage in case.stages):
                return False
            there = {x: case.start.there(formulas[x]) for x in case.solution}
            facts = case.stages[-1].land.facts
            if not all(_same(there[x], value, facts) for x, value in case.solution.items()):
                return False
            if not all(inner.condition in kept or self.covers(formulas, inner, kept) for inner in case.branches):
                return False
        return True


def _same(formula: Any, value: Any, facts: Any) -> bool:
    if formula.has(sympy.nan, sympy.zoo, sympy.I):
        return False
    divisors = [power.base for power in formula.atoms(sympy.Pow) if power.exp.is_negative]
    return all(facts.sign(divisor).nonzero for divisor in divisors) and (
        factored(formula - value) == 0 or facts.sign(formula - value).zero
    )
