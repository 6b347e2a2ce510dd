"""The whole argument: the general case, the degenerate samples, and the data at hand."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sympy import Expr

from ....algebra.signs import SignCondition
from ....derivation import Result, sentence
from ....kernel.facts import Fact, Refuted, Undecided
from ....narrate.page import Page
from .boundary import tabulate
from .certificates import certified
from .coverage import is_assumed, needed
from .data import GivenNumbers
from .estimates import estimates
from .narration import narrate
from .narrator import Narrator
from .objective import Findings, Objective
from .plan import Plan, make_plan
from .posing import posed
from .stages import SinglePeak

MAX_FAILURES = 8  # conditions that one sample may break


def maximise(page: Page, objective: Objective) -> Findings:
    program = posed(page, objective)
    data = GivenNumbers(page.context, objective.values)
    facts: list[Fact[Any]] = []
    program = replace(program, with_data=data.put, certify=lambda *found: facts.extend(certified(narrator, *found)))
    noun = sentence(f"maximise.log_{objective.name}")
    narrator = Narrator(
        page, objective, page.context, program, objective.head, noun, program.unknowns, len(program.unknowns) == 1
    )
    with page.scope():
        page.let(objective.head, objective.body)
        results = _results(narrator, make_plan(program), data)
    return Findings({narrator.name(x): result for x, result in results.items()}, tuple(facts))


def _results(narrator: Narrator, general: Plan, data: GivenNumbers) -> dict[Expr, Result]:
    plan, held = _for_data(general, data)
    conditions = list(dict.fromkeys([*plan.case, *held, *plan.assumed]))
    if narrator.objective.kind == "posterior" and data.settles(conditions, narrator.start.facts):
        # The general case is no concern of a posterior that already has its numbers.
        if plan.case:
            narrator.say("here", conditions=narrator.relations(plan.case))
        start = plan.origin if plan.inherited else plan.start
        whole = replace(plan, start=start, stages=plan.all_stages, inherited=())
        return estimates(narrator, plan, conditions, data, narrate(narrator, whole, data, settled=True))
    untold = narrator.page.draft and not (plan.case or general.rest) and [*map(type, general.stages)] == [SinglePeak]
    solved = {} if untold else narrate(narrator, general, None if plan.case else data)
    kept = needed(general)
    if not all(is_assumed(general, condition) for condition in kept):
        raise Refuted("a condition is kept that the argument never assumed")
    shown = [] if untold else tabulate(narrator, general, kept)
    if not plan.case:
        return estimates(narrator, general, kept, data, solved)
    covered = not general.rest and all(data.sign(g, narrator.start.facts) in sign for g, sign in kept)
    if covered or plan in shown:
        narrator.say("data_in_case", case=narrator.relations(plan.case))
        narrator.page.paragraph()
        return (
            estimates(narrator, general, kept, data, {}) if covered else estimates(narrator, plan, conditions, data, {})
        )
    narrator.section("data", "data_heading")
    with narrator.page.scope(narrator.page.context.fix(narrator.objective.values)):
        narrator.say("degenerate", case=narrator.relations(plan.case))
        solved = narrate(replace(narrator, headed=False), plan, data, settled=True, inline=True)
    return estimates(narrator, plan, conditions, data, solved)


def _for_data(plan: Plan, data: GivenNumbers) -> tuple[Plan, list[SignCondition]]:
    """The plan of the case that the data are in, and what it took over from a stage that broke off."""
    if len(plan.case) > MAX_FAILURES:
        raise Undecided(sentence("maximise.too_degenerate"))
    for k, branch in enumerate(plan.branches):
        g, wanted = branch.condition
        found = data.sign(g, branch.program.facts)
        if not found & wanted and (found.strict or found.zero):
            case, later = _for_data(branch.plan(found), data)
            held = (each.condition for each in plan.branches[:k] if each.done == branch.done)
            return case, [*(each for each in held if each in case.start.facts.known), *later]
    return plan, []
