"""Which assumptions can be dropped, because the general formulas give the maximiser without them too."""

from __future__ import annotations

from collections.abc import Iterator

import sympy
from sympy import Expr

from ....algebra.rewriting import factored
from ....algebra.signs import Facts, Sign, SignCondition
from ....rules import rule
from .plan import Branch, Plan
from .stages import Candidates, Flat

MAX_CASES = 40


@rule
def needed(plan: Plan) -> list[SignCondition]:
    """The conditions that cannot be dropped, or that come down to a formula's denominator not being zero."""
    if plan.rest or plan.fails:
        return [branch.condition for branch in plan.branches]
    kept: list[SignCondition] = []
    allowance = iter(range(MAX_CASES))
    for branch in reversed(plan.branches):
        divisors = _exceptions(plan, branch, kept, allowance)
        signs = [(g, plan.stages[-1].program.facts.sign(g) & Sign.NONZERO) for g in divisors or ()]
        kept[:0] = [branch.condition] if divisors is None else signs
    return list(dict.fromkeys(kept))


def is_assumed(plan: Plan, condition: SignCondition) -> bool:
    """Whether it is a condition of the plan, or gives a denominator the sign that those conditions do."""
    g, sign = condition
    if condition in (branch.condition for branch in plan.branches):
        return True
    divides = any(g in _divisors(formula) for formula in plan.solution.values())
    return divides and plan.stages[-1].program.facts.sign(g) & Sign.NONZERO in sign


def _exceptions(plan: Plan, branch: Branch, kept: list[SignCondition], allowance: Iterator[int]) -> list[Expr] | None:
    """The denominators that vanish in some case of the branch. None if the formulas fail in another way."""
    found, formulas = [], plan.solution
    for failure in branch.failures():
        if next(allowance, None) is None:
            return None
        case = branch.plan(failure)
        there = case.start.there
        if vanishing := [g for formula in formulas.values() for g in _divisors(formula) if there(g) == 0]:
            found.append(vanishing[0])
            continue
        if case.rest or case.fails or any(isinstance(stage, Candidates) for stage in case.stages):
            return None
        facts = case.stages[-1].program.facts
        if not all(_same(there(formulas[x]), there(case.solution[x]), facts) for x in case.origin.unknowns):
            return None
        if not all(_same(there(a), there(b), facts) for a, b in zip(_ends(plan), _ends(case))):
            return None
        for inner in (inner for inner in case.branches if inner.condition not in kept):
            if (more := _exceptions(plan, inner, kept, allowance)) is None:
                return None
            found += more
    return found


def _ends(plan: Plan) -> list[Expr]:
    """Of each interval of maximisers."""
    spans = (stage.span for stage in plan.eliminations if isinstance(stage, Flat))
    return [end.value.xreplace(plan.solution) for span in spans for end in (span.low, span.high)]


def _divisors(formula: Expr) -> list[Expr]:
    return [power.base for power in sympy.ordered(formula.atoms(sympy.Pow)) if power.exp.is_negative]


def _same(formula: Expr, value: Expr, facts: Facts) -> bool:
    if formula.has(sympy.nan, sympy.zoo, sympy.I):
        return False
    if not all(facts.sign(divisor).nonzero for divisor in _divisors(formula)):
        return False
    return formula == value or factored(formula - value) == 0 or facts.sign(formula - value).zero
