"""The ways in which an unknown can have more than one maximiser."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy
from sympy import Expr

from ....algebra.rewriting import expanded, shortest
from ....derivation import Result, Sentence, sentence
from ....formula import tree as t
from ....formula.evaluate import evaluate
from ....formula.numerals import numeral, stated
from ....formula.values import Undefined, Value, compare, minus, plain, plus
from .data import GivenNumbers
from .narrator import Narrator
from .plan import Plan
from .stages import Candidates, ChangeOfVariable, Flat, Median, Stage
from .steps import tie


def several(
    narrator: Narrator, plan: Plan, stage: Stage, data: GivenNumbers, later: Mapping[Expr, Result]
) -> Result | None:
    """None if the stage's unknown has one maximiser. `later` has the results of the later stages."""
    x = narrator.name(stage.x)
    if isinstance(stage, ChangeOfVariable):
        return _on_ridge(narrator, plan, stage, data, later)
    if isinstance(stage, Candidates) and stage.tied:
        return _not_unique(tie(narrator, stage, data))
    if isinstance(stage, Median) and (middle := _middle_values(narrator, stage, data)):
        limits = stage.span.low, stage.span.high
        allowed = (end.closed or not end.finite or data.value(end.value) != at for end, at in zip(limits, middle))
        ends = t.Listing(tuple(numeral(end, decimals=True) for end in middle), _brackets(*allowed))
        return _not_unique(sentence("maximise.between_middles", x=x, ends=ends), ends, middle)
    if isinstance(stage, Flat):
        return _flat(narrator, plan, stage, data, later) if plan.solution[stage.x] == stage.x else None
    for other, result in later.items():
        if result.status == "not unique" and stage.best.has(other) and _moves_with(plan, stage, other, data, result):
            reason = sentence("maximise.depends", x=x, other=narrator.name(other))
            return Result("not unique", maximum=result.maximum, reason=reason)
    return _not_unique(sentence("maximise.drops_out", x=x)) if _drops_out(stage, data, later) else None


def _not_unique(reason: Sentence, ends: t.Formula | None = None, values: tuple[Any, Any] = (None, None)) -> Result:
    interval = None if None in values else (plain(values[0]), plain(values[1]))
    return Result("not unique", ends, interval=interval, maximum="global", reason=reason)


def _brackets(low_closed: bool, high_closed: bool) -> str:
    return "(["[low_closed] + ")]"[high_closed]


def _flat(
    narrator: Narrator, plan: Plan, stage: Flat, data: GivenNumbers, later: Mapping[Expr, Result]
) -> Result | None:
    x, span = narrator.name(stage.x), stage.span
    low, high = (end.value.xreplace(plan.solution) for end in (span.low, span.high))
    at = {other.name: result.value for other, result in later.items() if result.value is not None}
    values = data.value(low, at), data.value(high, at)
    if None not in values and data.agree(*values):
        return None
    for change in plan.eliminations:
        if isinstance(change, ChangeOfVariable) and stage.x in change.idle:
            return _ridge(narrator, plan, change, later)
    if not (span.low.finite and span.high.finite) or narrator.start.varies(sympy.Tuple(low, high)):
        return _not_unique(sentence("maximise.unidentified", x=x))
    ends = t.Listing((narrator.write(low), narrator.write(high)), _brackets(span.low.closed, span.high.closed))
    whole = sentence("maximise.whole_interval", x=x, ends=ends, integer=stage.x in stage.program.integers)
    return _not_unique(whole, ends, values)


def _on_ridge(
    narrator: Narrator, plan: Plan, stage: ChangeOfVariable, data: GivenNumbers, later: Mapping[Expr, Result]
) -> Result | None:
    """With pq = 0, p must be 0 unless q may be."""
    loose = [x for x in (stage.u, *stage.idle) if later[x].status == "not unique"]
    may_vanish = not stage.program.edge_sign(stage.combination.diff(stage.x)).nonzero
    moves = data.put(plan.solution[stage.x]).has(*loose, *plan.unsolved)
    return _ridge(narrator, plan, stage, later) if loose and (moves or may_vanish) else None


def _ridge(narrator: Narrator, plan: Plan, stage: ChangeOfVariable, later: Mapping[Expr, Result]) -> Result:
    best, combination = later[stage.u], narrator.write(stage.combination)
    formula = [best.formula] if best.status == "closed" and best.formula else []
    equation = t.equal(combination, *formula) if formula else None
    if best.value is not None:
        equation = stated(combination, best.value, *formula)
    names = tuple(map(narrator.name, stage.involved))
    reason = sentence(
        "maximise.only_through", level=narrator.level, names=names, combination=combination, equation=equation
    )
    return replace(_not_unique(reason), maximum=best.maximum)


def _moves_with(plan: Plan, stage: Stage, other: Expr, data: GivenNumbers, result: Result) -> bool:
    """Whether the unknown takes different values at the different maximisers of the other."""
    source = next((each for each in plan.eliminations if each.x == other), None)
    if isinstance(source, Candidates) and source.tied:
        return len({expanded(data.put(stage.best.xreplace({other: w.point}))) for w in source.winners}) > 1
    if source is None and _is_level(plan, stage.best):
        return False
    return shortest(data.put(plan.solution[stage.x])).has(*plan.origin.unknowns) or isinstance(source, Median)


def _is_level(plan: Plan, expression: Expr) -> bool:
    """Whether it depends on the unsolved unknowns only through the height, as a scale does on the least misfit."""
    terms = plan.rest.terms if plan.rest else ()
    inner = [log.args[0] for log in terms[0].atoms(sympy.log)] if len(terms) == 1 else []
    return any(not shortest(expression / part).has(*plan.unsolved) for part in inner)


def _drops_out(stage: Stage, data: GivenNumbers, later: Mapping[Expr, Result]) -> bool:
    """With λ at 0, the function is the same for every ρ that appears only in λρ."""
    exact = {
        x: sympy.Rational(r.value) for x, r in later.items() if type(r.value) is Fraction and stage.program.varies(x)
    }
    return bool(exact) and expanded(data.put(sympy.Add(*stage.score)).xreplace(exact)) == 0


def _middle_values(narrator: Narrator, stage: Median, data: GivenNumbers) -> tuple[Value, Value] | None:
    """The allowed part of the interval between the two middle observations, unless it is a single point."""
    median, name = narrator.general.definitions[stage.name], stage.name
    assert isinstance(median, t.Fold)
    try:
        centre = evaluate(name, data.context)
        distance = replace(median, operator="min", body=t.call("abs", median.body - name))
        reach = evaluate(distance, data.context.fix({name.text: centre}))
    except Undefined:
        return None
    below, above = minus(centre, reach), plus(centre, reach)
    low, high = (data.value(end.value) if end.finite else None for end in (stage.span.low, stage.span.high))
    below = low if low is not None and compare(low, below) > 0 else below
    above = high if high is not None and compare(high, above) < 0 else above
    return (below, above) if compare(below, above) < 0 else None
