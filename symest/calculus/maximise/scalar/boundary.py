"""The samples for which an assumption of the argument fails."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import sympy

from ....algebra.rewriting import shortest, size
from ....algebra.signs import Sign, SignCondition
from ....derivation import Phrase, sentence
from ....formula import tree as t
from ....judge import judge
from ....judge.claims import Comparison, Maximiser
from ....kernel.facts import Undecided
from .narrator import Narrator
from .plan import Plan
from .program import Abbreviation, unabridged
from .stages import Candidates, ChangeOfVariable, Empty, Flat, Monotone

MAX_ROWS = 6
MAX_PLAIN = 4  # symbols in a condition that hides no sum of squares


def tabulate(narrator: Narrator, plan: Plan, needed: list[SignCondition]) -> list[Plan]:
    """One row for each way in which a condition can fail while those before it hold. Returns those told in full."""
    cases = list(islice(_cases(narrator, plan, []), MAX_ROWS + 1))
    solved = [(case, facts) for case, facts in cases[:MAX_ROWS] if case.stages and not case.rest]
    detailed = all(len(case.start.unknowns) == 1 and not isinstance(case.stages[0], Empty) for case, _ in solved)
    rows = {case: row for case, facts in solved if (row := _row(narrator, case, facts, detailed))}
    if not rows:
        return []
    narrator.section("boundary", "boundary_heading")
    narrator.say(
        "boundary", conditions=narrator.relations(plan.assumed), detailed=detailed, some=len(rows) < len(cases)
    )
    columns = ("case", "function", "slope", "maximiser") if detailed else ("case", "maximiser")
    narrator.page.table([sentence(f"maximise.{column}_column") for column in columns], rows.values())
    if not plan.rest and not plan.fails and not any(isinstance(stage, Flat) for stage in plan.stages):
        key = "formula_needs" if needed else "formula_covers"
        narrator.say(key, conditions=narrator.relations(needed), count=len(plan.stages), cases=len(rows))
    narrator.page.paragraph()
    return [case for case in rows if detailed and isinstance(case.stages[0], Monotone)]


def _cases(narrator: Narrator, plan: Plan, before: list[SignCondition]) -> Iterator[tuple[Plan, list[SignCondition]]]:
    """Each with the conditions that mark it out, but for those that the others imply."""
    for k, branch in enumerate(plan.branches):
        for failure in branch.failures():
            if failure.zero or _occurs(narrator, branch.condition[0], failure):
                case, fact = branch.plan(failure), (branch.condition[0], failure)
                given = plan.origin.facts.assume(*case.case)
                earlier = [b.condition for b in plan.branches[:k] if given.sign(b.condition[0]) not in b.condition[1]]
                facts = [*before, *earlier, fact]
                yield case, [*facts, *(inner.condition for inner in case.branches)]
                yield from _cases(narrator, case, facts)


def _occurs(narrator: Narrator, g: sympy.Expr, sign: Sign) -> bool:
    """Whether there are such samples. A sum of squares in disguise is never negative, proved or not."""
    if size(g) <= MAX_PLAIN and unabridged(g) == g:
        return True
    never = Comparison(narrator.plainly(unabridged(g)), "<=" if sign.positive else ">=", t.number(0))
    return judge(never, narrator.general).kind == "wrong"


def _row(narrator: Narrator, case: Plan, facts: list[SignCondition], detailed: bool) -> tuple[Phrase, ...] | None:
    page, stage = narrator.page, case.stages[0]
    if any(x.name not in page.context.variables for x in case.start.unknowns):
        return None  # it arose after a change of variable in another row, of which the reader was not told
    try:
        later = [(unabridged(g), sign) for each in case.stages[1:] for g, sign in each.conditions]
        with narrator.within(stage.program.assuming(*later), stage.x, stage.span):
            function, slope = narrator.sum(stage.program.terms), narrator.sum(stage.score if detailed else ())
            if isinstance(stage, Monotone) and detailed:
                score = shortest(sympy.Add(*stage.score))
                slope = narrator.write(score)
                page.checked(t.equal(t.Derivative(function, (narrator.name(stage.x),)), slope))
                slope = page.checked(t.chain(slope, stage.comparison, 0))
            elif not case.fails and not any(isinstance(each, Flat | ChangeOfVariable) for each in case.stages):
                for letter in sympy.ordered(stage.program.height.atoms(Abbreviation)):  # the solution spells it out
                    page.let(t.Name(letter.name), narrator.plainly(letter.meaning))
                best = {
                    narrator.name(x): narrator.write(case.start.there(case.solution[x])) for x in case.start.unknowns
                }
                page.verify(Maximiser(function, best))
    except Undecided:
        return None  # the judge finds no sample in this case, so perhaps there is none
    return narrator.relations(facts), *((function, slope) if detailed else ()), _outcome(narrator, case)


def _outcome(narrator: Narrator, case: Plan) -> Phrase:
    """Of all the unknowns, those that were eliminated before the case arose included, unless they were replaced."""
    last = case.stages[-1]
    if isinstance(last, Empty):
        return sentence("maximise.none_possible")
    if isinstance(last, Monotone) and case.fails and last.x.name in narrator.page.context.variables:
        end = narrator.write(last.span.end(last.direction).value)
        return sentence("maximise.none_towards", x=narrator.name(last.x), end=end, unbounded=last.supremum == sympy.oo)
    if case.fails:
        return sentence("maximise.none")
    replaced = any(isinstance(stage, ChangeOfVariable) for stage in case.inherited)
    stages, unknowns = (case.stages, case.start.unknowns) if replaced else (case.eliminations, case.origin.unknowns)
    if any(case.solution[s.x] == s.x or isinstance(s, Candidates) and s.tied for s in stages):
        return sentence("maximise.not_unique")
    return tuple(t.equal(narrator.name(x), narrator.write(case.start.there(case.solution[x]))) for x in unknowns)
