"""From a finished plan to a result for each parameter."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from sympy import Expr

from ....algebra.asymptotes import INFINITE
from ....algebra.signs import Sign, SignCondition
from ....derivation import Result, sentence
from ....formula import tree as t
from ....formula.values import Value
from ....kernel.facts import Undecided
from .candidates import lead
from .data import GivenNumbers
from .narrator import Narrator
from .plan import Plan
from .program import unabridged
from .stages import Candidates, Flat, Median, Stage
from .steps import no_maximum
from .uniqueness import several

NEGLIGIBLE = 1e-12  # at a solution that was found in floating point


def estimates(
    narrator: Narrator, plan: Plan, needed: list[SignCondition], data: GivenNumbers, solved: Mapping[Expr, Result]
) -> dict[Expr, Result]:
    """`solved` has the results for the unknowns that the plan leaves to numerical work.

    Where those are not unique, their values are those of one maximiser.
    """
    unknowns = narrator.start.unknowns
    needed = [(unabridged(g), sign) for g, sign in needed]
    if plan.fails:
        reason = no_maximum(narrator, plan.stages[-1])
        if not data.settles(needed, narrator.start.facts):
            reason = sentence("maximise.whenever", conditions=narrator.relations(needed), reason=reason)
        return dict.fromkeys(unknowns, Result("none", reason=reason))
    if failed := next((result for result in solved.values() if result.status == "none"), None):
        return dict.fromkeys(unknowns, failed)
    at = _values(solved)
    for g, sign in plan.provisos:
        if (value := data.value(g, at)) is not None and abs(value) <= NEGLIGIBLE * bool(at):
            raise Undecided(sentence("maximise.proviso_fails", condition=narrator.relation((g, sign))))
    conditions = narrator.relations([*needed, *(fact for fact in plan.provisos if not narrator.start.varies(fact[0]))])
    results = dict(solved)
    for stage in reversed(plan.eliminations):
        results[stage.x] = several(narrator, plan, stage, data, results) or _single(
            narrator, plan, stage, data, results
        )
        if results[stage.x].status in ("closed", "numeric"):
            results[stage.x] = replace(results[stage.x], conditions=conditions + results[stage.x].conditions)
        elif results[stage.x].formula and (own := _of_ends(narrator, stage, needed)):
            reason = sentence("maximise.whenever", conditions=own, reason=results[stage.x].reason)
            results[stage.x] = replace(results[stage.x], conditions=own, reason=reason)
    return {x: replace(results[x], value=None) if results[x].status == "not unique" else results[x] for x in unknowns}


def _of_ends(narrator: Narrator, stage: Stage, needed: list[SignCondition]) -> tuple[t.Relation, ...]:
    """What makes the ends of an interval of maximisers the tightest, besides that it is not empty."""
    width = stage.span.high.value - stage.span.low.value
    others = (each for each in needed if (each[0] / width).cancel().free_symbols)
    return narrator.relations(others) if isinstance(stage, Flat) else ()


def _values(results: Mapping[Expr, Result]) -> dict[str, Value]:
    return {x.name: result.value for x, result in results.items() if result.value is not None}


def _single(narrator: Narrator, plan: Plan, stage: Stage, data: GivenNumbers, later: Mapping[Expr, Result]) -> Result:
    best = plan.solution[stage.x]
    best = stage.span.low.value.xreplace(plan.solution) if best == stage.x else best
    if best.has(*(x for x in later if x not in plan.unsolved)) and not narrator.start.varies(data.put(best)):
        best = data.put(best)  # S/(Nb) is 0 for every b if S is
    formula, value = narrator.write(best), data.value(best, at := _values(later))
    if value is None and data.fixes(best, tuple(x for x in plan.unsolved if x.name in at)):
        raise Undecided(sentence("maximise.no_value", x=narrator.name(stage.x)))
    if best.has(*plan.unsolved):
        maximum = later[plan.unsolved[0]].maximum
        return Result("numeric", t.equal(narrator.name(stage.x), formula), value=value, maximum=maximum)
    if isinstance(stage, Median):
        formula = t.substitute(formula, {stage.name: narrator.general.definitions[stage.name]})
    return Result("closed", formula, value=value, maximum="global", conditions=_margins(narrator, stage))


def _margins(narrator: Narrator, stage: Stage) -> tuple[t.Relation, ...]:
    """Where the data chose among candidates, what it is about them that does so."""
    if not isinstance(stage, Candidates) or len(stage.winners) > 1:
        return ()
    facts, winner = stage.program.facts, stage.winners[0]
    beaten = [other for other in stage.candidates if other != winner and other.height not in INFINITE]
    leads = [unabridged(lead(winner, other, facts)) for other in beaten]
    return narrator.relations((g, Sign.NONNEGATIVE) for g in leads if g.free_symbols and not facts.sign(g).nonnegative)
