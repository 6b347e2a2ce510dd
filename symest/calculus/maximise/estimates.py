"""From a finished plan to a result for each parameter."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...algebra.asymptotes import INFINITE
from ...algebra.signs import Fact, Sign
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.values import Value
from ...kernel.facts import Undecided
from .data import Data
from .landscape import unabridged
from .plan import Plan
from .rivals import lead
from .script import Script
from .stages import Median, Rivals, Stage
from .steps import no_maximum
from .uniqueness import several

NEGLIGIBLE = 1e-12  # at a solution that was found in floating point


def estimates(
    script: Script, plan: Plan, needed: list[Fact], data: Data, solved: Mapping[Any, Result]
) -> dict[Any, Result]:
    """`solved` has the results for the unknowns that the plan leaves to numerical work.

    Where those are not unique, their values are those of one maximiser.
    """
    unknowns = script.start.unknowns
    needed = [(unabridged(g), sign) for g, sign in needed]
    if plan.fails:
        reason = no_maximum(script, plan.stages[-1])
        if not data.settles(needed, script.start.facts):
            reason = sentence("maximise.whenever", conditions=script.relations(needed), reason=reason)
        return dict.fromkeys(unknowns, Result("none", reason=reason))
    if failed := next((result for result in solved.values() if result.status == "none"), None):
        return dict.fromkeys(unknowns, failed)
    at = _values(solved)
    for g, sign in plan.provisos:
        if (value := data.value(g, at)) is not None and abs(value) <= NEGLIGIBLE * bool(at):
            raise Undecided(sentence("maximise.proviso_fails", condition=script.relation((g, sign))))
    conditions = script.relations([*needed, *(fact for fact in plan.provisos if not script.start.varies(fact[0]))])
    results = dict(solved)
    for stage in reversed(plan.eliminations):
        results[stage.x] = several(script, plan, stage, data, results) or _single(script, plan, stage, data, results)
        if results[stage.x].status in ("closed", "numeric"):
            results[stage.x] = replace(results[stage.x], conditions=conditions + results[stage.x].conditions)
    return {x: replace(results[x], value=None) if results[x].status == "not unique" else results[x] for x in unknowns}


def _values(results: Mapping[Any, Result]) -> dict[str, Value]:
    return {x.name: result.value for x, result in results.items() if result.value is not None}


def _single(script: Script, plan: Plan, stage: Stage, data: Data, later: Mapping[Any, Result]) -> Result:
    best = plan.solution[stage.x]
    best = stage.span.low.value.xreplace(plan.solution) if best == stage.x else best
    if best.has(*(x for x in later if x not in plan.unsolved)) and not script.start.varies(data.put(best)):
        best = data.put(best)  # S/(Nb) is 0 for every b if S is
    formula, value = script.write(best), data.value(best, at := _values(later))
    if value is None and data.fixes(best, tuple(x for x in plan.unsolved if x.name in at)):
        raise Undecided(sentence("maximise.no_value", x=script.name(stage.x)))
    if best.has(*plan.unsolved):
        maximum = later[plan.unsolved[0]].maximum
        return Result("numeric", t.equal(script.name(stage.x), formula), value=value, maximum=maximum)
    if isinstance(stage, Median):
        formula = t.substitute(formula, {stage.name: script.general.definitions[stage.name]})
    return Result("closed", formula, value=value, maximum="global", conditions=_margins(script, stage))


def _margins(script: Script, stage: Stage) -> tuple[t.Relation, ...]:
    """Where the data chose among candidates, what it is about them that does so."""
    if not isinstance(stage, Rivals) or len(stage.winners) > 1:
        return ()
    facts, winner = stage.land.facts, stage.winners[0]
    beaten = [other for other in stage.candidates if other != winner and other.height not in INFINITE]
    leads = [unabridged(lead(winner, other, facts)) for other in beaten]
    return script.relations((g, Sign.NONNEGATIVE) for g in leads if g.free_symbols and not facts.sign(g).nonnegative)
