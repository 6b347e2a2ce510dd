"""The samples for which an assumption of the argument fails."""

from __future__ import annotations

from collections.abc import Iterator

import sympy

from ...algebra.rewriting import shortest
from ...algebra.signs import Fact, Sign
from ...derivation import Phrase, sentence
from ...formula import tree as t
from ...judge import judge
from ...judge.claims import Comparison, Maximiser
from ..page import Refuted, Undecided
from .landscape import unabridged
from .plan import Branch, Plan
from .script import Script
from .stages import Change, Empty, Flat, Monotone, Rivals

MAX_ROWS = 8


def tabulate(script: Script, plan: Plan, needed: list[Fact]) -> list[Plan]:
    """One row for each way in which a condition can fail while those before it hold. Returns those told in full."""
    cases = list(_cases(script, plan))[:MAX_ROWS]
    detailed = all(len(case.start.unknowns) == 1 and not isinstance(case.stages[0], Empty) for case, _ in cases)
    rows = {case: row for case, facts in cases if (row := _row(script, case, facts, detailed))}
    if not rows:
        return []
    script.section("boundary", "boundary_heading")
    script.say("boundary", conditions=script.relations(plan.assumed), detailed=detailed)
    columns = ("case", "function", "slope", "maximiser") if detailed else ("case", "maximiser")
    script.page.table([sentence(f"maximise.{column}_column") for column in columns], rows.values())
    if not plan.rest and not plan.fails and not any(isinstance(stage, Flat) for stage in plan.stages):
        key = "formula_needs" if needed else "formula_covers"
        script.say(key, conditions=script.relations(needed), count=len(plan.stages), cases=len(rows))
    script.page.paragraph()
    return [case for case in rows if detailed and isinstance(case.stages[0], Monotone)]


def _cases(script: Script, plan: Plan) -> Iterator[tuple[Plan, list[Fact]]]:
    for k, branch in enumerate(plan.branches):
        for failure in branch.failures():
            if failure.zero or _occurs(script, branch.condition[0], failure):
                case = branch.plan(failure)
                if case.stages and not case.rest:
                    yield case, [*_still(plan.branches[:k], case), *case.case, *(b.condition for b in case.branches)]


def _occurs(script: Script, g: sympy.Expr, sign: Sign) -> bool:
    """Whether the judge meets such a sample. A sum of squares in disguise is never negative, proved or not."""
    never = Comparison(script.plainly(unabridged(g)), "<=" if sign.positive else ">=", t.number(0))
    return judge(never, script.general).kind == "wrong"


def _still(earlier: tuple[Branch, ...], case: Plan) -> list[Fact]:
    """The earlier conditions, unless the case implies them."""
    facts = case.origin.facts.assume(*case.case)
    return [branch.condition for branch in earlier if facts.sign(branch.condition[0]) not in branch.condition[1]]


def _row(script: Script, case: Plan, facts: list[Fact], detailed: bool) -> tuple[Phrase, ...] | None:
    page, stage = script.page, case.stages[0]
    try:
        later = [(unabridged(g), sign) for each in case.stages[1:] for g, sign in each.conditions]
        with script.within(stage.land.assuming(*later), stage.x, stage.span):
            function, slope = script.sum(stage.land.terms), script.sum(stage.score if detailed else ())
            if isinstance(stage, Monotone) and detailed:
                score = shortest(sympy.Add(*stage.score))
                slope = script.write(score)
                page.checked(t.equal(t.Derivative(function, (script.name(stage.x),)), slope))
                slope = page.checked(t.chain(slope, stage.comparison, 0))
            elif not case.fails and not any(isinstance(each, Flat | Change) for each in case.stages):
                best = {script.name(x): script.write(case.start.there(case.solution[x])) for x in case.start.unknowns}
                page.verify(Maximiser(function, best))
    except Refuted:
        raise
    except Undecided:
        return None  # the judge finds no sample in this case, so perhaps there is none
    return script.relations(facts), *((function, slope) if detailed else ()), _outcome(script, case)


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
    return tuple(t.equal(script.name(x), script.write(case.start.there(case.solution[x]))) for x in case.start.unknowns)
