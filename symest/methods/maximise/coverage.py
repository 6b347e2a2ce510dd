"""Which assumptions can be dropped, because the general formulas give the maximiser without them too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import sympy

from ...algebra.rewriting import factored
from ...algebra.signs import Fact, Facts
from .plan import Branch, Plan
from .stages import Rivals

MAX_CASES = 40


def needed(plan: Plan) -> list[Fact]:
    """The conditions that cannot be dropped."""
    kept: list[Fact] = []
    allowance = iter(range(MAX_CASES))
    for branch in reversed(plan.branches):
        if plan.rest or plan.fails or not _covers(plan.solution, branch, kept, allowance):
            kept.insert(0, branch.condition)
    return kept


def _covers(formulas: Mapping[Any, Any], branch: Branch, kept: list[Fact], allowance: Iterator[int]) -> bool:
    for failure in branch.failures():
        if next(allowance, None) is None:
            return False
        case = branch.plan(failure)
        if case.rest or case.fails or any(isinstance(stage, Rivals) for stage in case.stages):
            return False
        there, facts = case.start.there, case.stages[-1].land.facts
        if not all(_same(there(formulas[x]), there(case.solution[x]), facts) for x in case.origin.unknowns):
            return False
        if not all(inner.condition in kept or _covers(formulas, inner, kept, allowance) for inner in case.branches):
            return False
    return True


def _same(formula: Any, value: Any, facts: Facts) -> bool:
    if formula.has(sympy.nan, sympy.zoo, sympy.I):
        return False
    divisors = [power.base for power in formula.atoms(sympy.Pow) if power.exp.is_negative]
    if not all(facts.sign(divisor).nonzero for divisor in divisors):
        return False
    return formula == value or factored(formula - value) == 0 or facts.sign(formula - value).zero
