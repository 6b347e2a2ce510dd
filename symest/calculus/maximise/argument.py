"""The whole argument: the general case, the degenerate samples, and the data at hand."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...algebra.concavity import is_smooth
from ...derivation import Result, sentence
from ...kernel.facts import Undecided
from ...narrate.page import Page
from .boundary import tabulate
from .coverage import needed
from .data import Data
from .estimates import estimates
from .narration import narrate
from .objective import Maximum, Objective
from .plan import Plan, make_plan
from .script import Script
from .stages import slope
from .survey import survey

MAX_FAILURES = 8  # conditions that one sample may break


def maximise(page: Page, objective: Objective) -> Maximum:
    land = survey(page, objective)
    data = Data(page.context, objective.values)
    land = replace(land, with_data=data.put)
    noun = sentence(f"maximise.log_{objective.kind}")
    script = Script(page, objective, page.context, land, objective.head, noun, land.unknowns, len(land.unknowns) == 1)
    with page.scope():
        page.let(objective.head, objective.body)
        results = _results(script, make_plan(land), data)
        smooth = [x for x in land.unknowns if x not in land.choices]
        scores = {script.name(x): script.sum(slope(land.terms, x)) for x in smooth}
        curvature = None
        if len(smooth) == 1 == len(land.unknowns) and is_smooth(land.height, smooth):
            curvature = script.sum(slope(slope(land.terms, smooth[0]), smooth[0]))
    return Maximum({script.name(x): result for x, result in results.items()}, scores, curvature)


def _results(script: Script, general: Plan, data: Data) -> dict[Any, Result]:
    plan = _for_data(general, data)
    conditions = list(dict.fromkeys([*plan.case, *plan.assumed]))
    if script.objective.kind == "posterior" and data.settles(conditions, script.start.facts):
        # The general case is no concern of a posterior that already has its numbers.
        if plan.case:
            script.say("here", conditions=script.relations(plan.case))
        start = plan.origin if plan.inherited else plan.start
        whole = replace(plan, start=start, stages=plan.all_stages, inherited=())
        return estimates(script, plan, conditions, data, narrate(script, whole, data, settled=True))
    solved = narrate(script, general, None if plan.case else data)
    kept = needed(general)
    shown = tabulate(script, general, kept)
    if not plan.case:
        return estimates(script, general, kept, data, solved)
    covered = not general.rest and all(data.sign(g, script.start.facts) in sign for g, sign in kept)
    if covered or plan in shown:
        script.say("data_in_case", case=script.relations(plan.case))
        script.page.paragraph()
        return estimates(script, general, kept, data, {}) if covered else estimates(script, plan, conditions, data, {})
    script.section("data", "data_heading")
    with script.page.scope(script.page.context.fix(script.objective.values)):
        script.say("degenerate", case=script.relations(plan.case))
        solved = narrate(replace(script, headed=False), plan, data, settled=True, inline=True)
    return estimates(script, plan, conditions, data, solved)


def _for_data(plan: Plan, data: Data) -> Plan:
    if len(plan.case) > MAX_FAILURES:
        raise Undecided(sentence("maximise.too_degenerate"))
    for branch in plan.branches:
        g, wanted = branch.condition
        found = data.sign(g, branch.land.facts)
        if not found & wanted and (found.strict or found.zero):
            return _for_data(branch.plan(found), data)
    return plan
