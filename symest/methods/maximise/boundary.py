"""The samples for which an assumption of the argument fails."""

from __future__ import annotations

from collections.abc import Iterator

import sympy

from ...algebra.rewriting import shortest, size
from ...algebra.signs import Fact, Sign
from ...derivation import Phrase, sentence
from ...formula import tree as t
from ...judge.claims import Maximiser
from ..page import Refuted, Undecided
from .plan import Branch, Plan
from .script import Script
from .stages import Empty, Flat, Monotone, Rivals

MAX_CONDITION = 10  # symbols; a longer condition is a sum of squares in disguise, and only its zero is of interest
MAX_ROWS = 8


def tabulate(script: Script, plan: Plan, needed: list[Fact]) -> None:
    """One row for each way in which a condition can fail, while those before it hold."""
    detailed = all(len(branch.land.unknowns) == 1 for branch in plan.branches)
    rows = [row for k in range(len(plan.branches)) for row in _rows(script, plan, k, detailed)][:MAX_ROWS]
    if not rows:
        return
    script.section("boundary", "boundary_heading")
    script.say("boundary", conditions=script.relations(branch.condition for branch in plan.branches))
    columns = ("case", "function", "slope", "maximiser") if detailed else ("case", "maximiser")
    script.page.table([sentence(f"maximise.{column}_column") for column in columns], rows)
    if not plan.rest and not plan.fails:
        script.say(
            "formula_needs" if needed else "formula_covers", conditions=script.relations(needed), count=len(plan.stages)
        )
    script.page.paragraph()


def _rows(script: Script, plan: Plan, k: int, detailed: bool) -> Iterator[tuple[Phrase, ...]]:
    branch = plan.branches[k]
    for failure in branch.failures():
        if failure.zero or size(branch.condition[0]) <= MAX_CONDITION:
            case = branch.plan(failure)
            if case.stages and not case.rest:
                try:
                    yield _row(script, case, _case(plan.branches[:k], branch, failure, case), detailed)
                except Refuted:
                    raise
                except Undecided:
                    continue  # the judge finds no sample in this case, so perhaps there is none


def _case(earlier: tuple[Branch, ...], branch: Branch, failure: Sign, case: Plan) -> list[Fact]:
    alone = earlier[0].land.facts.assume((branch.condition[0], failure)) if earlier else None
    still = [(g, sign) for g, sign in (b.condition for b in earlier) if alone and alone.sign(g) not in sign]
    return [*still, (branch.condition[0], failure), *(inner.condition for inner in case.branches)]


def _row(script: Script, case: Plan, facts: list[Fact], detailed: bool) -> tuple[Phrase, ...]:
    page, stage = script.page, case.stages[0]
    with script.within(stage.land, stage.x, stage.span):
        function, slope = script.sum(stage.land.terms), None
        if isinstance(stage, Monotone) and detailed:
            score = script.write(shortest(sympy.Add(*stage.score)))
            page.checked(t.equal(t.Derivative(function, (script.name(stage.x),)), score))
            strict = stage.land.inside.sign(sympy.Add(*stage.score)).strict
            slope = page.checked(t.chain(score, (">" if stage.direction > 0 else "<") + ("" if strict else "="), 0))
        elif not case.fails and not any(isinstance(each, Flat) for each in case.stages):
            page.verify(Maximiser(function, {script.name(x): script.write(v) for x, v in case.solution.items()}))
        if detailed and not isinstance(stage, Empty):
            slope = slope or script.sum(stage.score)
    outcome = _outcome(script, case)
    if isinstance(stage, Empty) and detailed:
        return script.relations(facts), -t.INFINITY, None, outcome
    return (script.relations(facts), function, slope, outcome) if detailed else (script.relations(facts), outcome)


def _outcome(script: Script, case: Plan) -> Phrase:
    last = case.stages[-1]
    if isinstance(last, Empty):
        return sentence("maximise.none_possible")
    if isinstance(last, Monotone) and case.fails:
        end = script.write(last.span.end(last.direction).value)
        return sentence("maximise.none_towards", x=script.name(last.x), end=end, unbounded=last.summit == sympy.oo)
    if case.fails:
        return sentence("maximise.none")
    if any(case.solution[s.x] == s.x or isinstance(s, Rivals) and s.tied for s in case.stages):
        return sentence("maximise.not_unique")
    return tuple(t.equal(script.name(x), script.write(case.solution[x])) for x in case.start.unknowns)
