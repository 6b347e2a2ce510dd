"""From a finished plan to a result for each parameter."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy

from ...algebra.rewriting import expanded
from ...algebra.signs import Fact
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.evaluate import evaluate
from ...formula.numerals import numeral
from ...formula.values import Undefined, Value, compare, plain
from ..page import Undecided
from .data import Data
from .plan import Plan
from .script import Script
from .stages import Flat, Median, Rivals, Stage
from .steps import no_maximum, tie


def estimates(
    script: Script, plan: Plan, needed: list[Fact], data: Data, solved: Mapping[Any, Result]
) -> dict[Any, Result]:
    """`solved` has the results for the unknowns that the plan leaves to numerical work."""
    unknowns = script.start.unknowns
    if plan.fails:
        failed = Result("none", conditions=script.relations(needed), reason=no_maximum(script, plan.stages[-1]))
        return dict.fromkeys(unknowns, failed)
    if failed := next((result for result in solved.values() if result.status == "none"), None):
        return dict.fromkeys(unknowns, failed)
    at = {x.name: result.value for x, result in solved.items() if result.value is not None}
    for g, sign in plan.provisos:
        if (value := data.value(g, at)) is not None and abs(value) < 1e-20 * bool(at) or value == 0:
            raise Undecided(sentence("maximise.proviso_fails", condition=script.relation((g, sign))))
    provisos = [fact for fact in plan.provisos if not script.start.varies(fact[0])]
    conditions = script.relations([*needed, *provisos])
    results = dict(solved)
    for k, stage in reversed(list(enumerate(plan.stages))):
        results[stage.x] = _several(script, plan, stage, data) or _single(script, plan, k, data, results, conditions)
    return {x: results[x] for x in unknowns}


def _single(
    script: Script, plan: Plan, k: int, data: Data, later: Mapping[Any, Result], conditions: tuple[t.Relation, ...]
) -> Result:
    stage = plan.stages[k]
    x, best = script.name(stage.x), plan.solution[stage.x]
    best = stage.span.low.value.xreplace(plan.solution) if best == stage.x else best
    for other, result in later.items():
        if result.status == "not unique" and stage.best.has(other) and _moves_with(plan, stage, other):
            return Result("not unique", reason=sentence("maximise.depends", x=x, other=script.name(other)))
        if result.status == "undecided":
            return result
    at = {other.name: result.value for other, result in later.items() if result.value is not None}
    if _drops_out(stage, data, at):
        return Result("not unique", reason=sentence("maximise.drops_out", x=x))
    formula, value = script.write(best), data.value(best, at)
    strengths = {result.maximum for result in later.values()}
    maximum = "unproved" if "unproved" in strengths else "local" if "local" in strengths else "global"
    if plan.unsolved and best.has(*plan.unsolved):
        return Result("numeric", t.equal(x, formula), value=value, maximum=maximum, conditions=conditions)  # type: ignore[arg-type]
    if isinstance(stage, Median):
        formula = t.substitute(formula, {name: script.general.definitions[name] for name in [_median_name(stage)]})
    if isinstance(stage, Rivals) and len(stage.winners) == 1:
        rivals = [(stage.winners[0].height - c.height) for c in stage.candidates if c != stage.winners[0]]
        open_ = [margin for margin in rivals if margin.free_symbols and not stage.land.facts.sign(margin).nonnegative]
        conditions += tuple(t.chain(script.write(margin), ">=", 0) for margin in open_ if margin.is_finite is not False)
    return Result("closed", formula, value=value, maximum="global", conditions=conditions)


def _moves_with(plan: Plan, stage: Stage, other: Any) -> bool:
    """Whether the unknown takes different values at the different maximisers of the other."""
    source = next((each for each in plan.stages if each.x == other), None)
    if isinstance(source, Rivals):
        return len({expanded(stage.best.xreplace({other: winner.point})) for winner in source.winners}) > 1
    return not isinstance(source, Flat) or bool(plan.solution[stage.x].has(*plan.start.unknowns))


def _drops_out(stage: Stage, data: Data, later: Mapping[str, Value]) -> bool:
    """With λ at 0, the function is the same for every ρ that appears only in λρ."""
    others = [x for x in stage.land.unknowns if x != stage.x]
    values = {
        x: sympy.Rational(*later[x.name].as_integer_ratio())
        for x in others
        if hasattr(later.get(x.name), "denominator")
    }
    return (
        bool(values)
        and not isinstance(stage, Flat)
        and expanded(data.put(sympy.Add(*stage.score)).xreplace(values)) == 0
    )


def _median_name(stage: Median) -> t.Name:
    return t.Name(stage.land.medians[stage.deviations].name)


def _several(script: Script, plan: Plan, stage: Stage, data: Data) -> Result | None:
    """The result if the unknown has more than one maximiser."""
    x = script.name(stage.x)
    if isinstance(stage, Rivals) and stage.tied:
        return Result("not unique", maximum="global", reason=tie(script, stage.x, (w.point for w in stage.winners)))
    if isinstance(stage, Median) and (middle := _middle_values(script, stage, data)):
        ends = t.Listing(tuple(numeral(end, decimals=True) for end in middle), "[]")
        reason = sentence("maximise.between_middles", x=x, ends=ends)
        return Result(
            "not unique", ends, interval=(plain(middle[0]), plain(middle[1])), maximum="global", reason=reason
        )
    if not isinstance(stage, Flat) or plan.solution[stage.x] != stage.x:
        return None
    low, high = (end.value.xreplace(plan.solution) for end in (stage.span.low, stage.span.high))
    values = data.value(low), data.value(high)
    if None not in values and compare(*values) == 0:
        return None
    if not (stage.span.low.finite and stage.span.high.finite) or script.start.varies(low + sympy.I * high):
        return Result("not unique", maximum="global", reason=sentence("maximise.unidentified", x=x))
    brackets = "(["[stage.span.low.closed] + ")]"[stage.span.high.closed]
    ends = t.Listing((script.write(low), script.write(high)), brackets)
    interval = None if None in values else (plain(values[0]), plain(values[1]))
    reason = sentence("maximise.whole_interval", x=x, ends=ends, integer=stage.x in stage.land.integers)
    return Result("not unique", ends, interval=interval, maximum="global", reason=reason)


def _middle_values(script: Script, stage: Median, data: Data) -> tuple[Value, Value] | None:
    """The allowed part of the interval between the two middle observations, unless it is a single point."""
    median, name = script.general.definitions[_median_name(stage)], _median_name(stage)
    assert isinstance(median, t.Fold)
    try:
        context = data.context.fix({name.text: evaluate(name, data.context)})
        below = evaluate(replace(median, operator="max", where=t.chain(median.body, "<=", name)), context)
        above = evaluate(replace(median, operator="min", where=t.chain(median.body, ">=", name)), context)
    except Undefined:
        return None
    low, high = (data.value(end.value) if end.finite else None for end in (stage.span.low, stage.span.high))
    below = low if low is not None and compare(low, below) > 0 else below
    above = high if high is not None and compare(high, above) < 0 else above
    return (below, above) if compare(below, above) < 0 else None
