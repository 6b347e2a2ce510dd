"""The whole argument: the general case, the degenerate samples, and the data at hand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy

from ...algebra.concavity import is_smooth
from ...algebra.rewriting import merged
from ...algebra.signs import Fact, differences, facts_of
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tree import Formula
from ...formula.values import Unevaluable
from ...judge.claims import Comparison
from ..page import Page, Undecided
from .boundary import tabulate
from .data import Data
from .estimates import estimates
from .landscape import Landscape
from .objective import Maximum, Objective
from .plan import Coverage, Plan, make_plan
from .script import Script
from .stages import Flat, Rivals, Stage, slope
from .steps import argue


def maximise(page: Page, objective: Objective) -> Maximum:
    try:
        land = _landscape(page, objective)
    except Unevaluable as error:
        raise Undecided(sentence("maximise.no_form")) from error
    data = Data(page.context, objective.values)
    land = replace(land, with_data=data.put)
    noun = sentence(f"maximise.log_{objective.kind}")
    script = Script(page, objective, page.context, land, objective.head, noun, len(land.unknowns) == 1)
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
    plan, done, case = _for_data(general, data)
    assumed = [fact for fact in (b.condition for b in plan.branches) if fact not in case]
    if script.objective.kind == "posterior" and script.objective.values:
        # The general case is no concern of a posterior that already has its numbers.
        solved = _narrate(script, plan, data, case + assumed)
        return estimates(script, plan, case + assumed, data, solved)
    needed = Coverage().needed(general)
    covered = not case or case[0] not in needed and not any(g in dict(needed) for g, _ in case) and not plan.fails
    solved = _narrate(script, general, data if not case else None, [branch.condition for branch in general.branches])
    tabulate(script, general, needed)
    if covered and not general.rest:
        if case:
            script.say("data_in_case", case=script.relations(case))
            script.page.paragraph()
        return estimates(script, general, needed, data, solved)
    if case:
        script.section("data", "data_heading")
        with script.page.scope(script.page.context.fix(script.objective.values)):
            rest = Plan(
                plan.stages[done].land if plan.stages[done:] else plan.rest or plan.start, plan.stages[done:], plan.rest
            )
            script.say("degenerate", case=script.relations(case))
            solved = _narrate(
                _introduced(replace(script, headed=False), rest.start, "remainder"), rest, data, [], inline=True
            )
    return estimates(script, plan, case + assumed, data, solved)


def _for_data(plan: Plan, data: Data) -> tuple[Plan, int, list[Fact]]:
    """The plan that the data call for, how many of its stages it shares with this one, and the case that they are in."""
    for branch in plan.branches:
        g, wanted = branch.condition
        found = data.sign(g, branch.land.facts)
        if not found & wanted and (found.strict or found.zero):
            inner, _, case = _for_data(branch.plan(found), data)
            return Plan(plan.start, branch.before + inner.stages, inner.rest), len(branch.before), [(g, found), *case]
    return plan, len(plan.stages), []


def _narrate(
    script: Script, plan: Plan, data: Data | None, assumed: list[Fact], inline: bool = False
) -> dict[Any, Result]:
    """Writes the stages in turn, and returns the results for the unknowns that they leave unsolved.

    Without `data`, the argument is kept general even if some were given.
    """
    page, several = script.page, len(plan.start.unknowns) > 1
    given = data or Data(script.general, {})
    if any(isinstance(stage, Rivals) for stage in plan.stages[:1]) and not inline:
        script = _introduced(script, plan.stages[0].land, "remainder", first=True)
    for k, stage in enumerate(plan.stages):
        if not inline:
            _open(script, stage, several, k, [fact for fact in assumed if not k or several], plan)
        argue(script, stage, given)
        following = plan.stages[k + 1].land if plan.stages[k + 1 :] else plan.rest
        if following and (
            not isinstance(stage, Flat)
            and _changed(stage.land, following)
            or isinstance((plan.stages[k + 1 :] or [None])[0], Rivals)
        ):
            script = _profile(script, stage, following)
    if not plan.rest:
        return {}
    from .numerical import solve_numerically

    return solve_numerically(script, plan.rest, data, inline)


def _open(script: Script, stage: Stage, several: bool, k: int, assumed: list[Fact], plan: Plan) -> None:
    x = script.name(stage.x)
    if several:
        script.section("first-order", "over_heading", x=x)
        others = tuple(script.name(other) for other in stage.land.unknowns if other != stage.x)
        if not k:
            script.say("one_at_a_time")
        if others:
            script.say("hold", others=others, x=x)
        assumed = [fact for fact in assumed if not k and not any(fact in s.conditions for s in plan.stages)] + list(
            stage.conditions
        )
    elif script.headed:
        script.part("comparison" if stage.x in stage.land.choices else "score")
    if assumed:
        script.say(
            "assume",
            conditions=script.relations(assumed),
            given=script.objective.kind == "posterior" and bool(script.objective.values),
        )


def _changed(before: Landscape, after: Landscape) -> bool:
    return set(after.terms) != {term for term in before.terms if after.varies(term)}


def _introduced(script: Script, land: Landscape, noun: str, first: bool = False) -> Script:
    if first:
        script.part("comparison" if land.choices else "score")
    renamed = script.renamed(land, noun, "g", "h", "q")
    script.say("name_it")
    script.page.given(t.equal(renamed.head, script.sum(land.terms)))
    return renamed


def _profile(script: Script, stage: Stage, land: Landscape) -> Script:
    page, x = script.page, script.name(stage.x)
    letter = getattr(script.objective.head, "function", None) if script.objective.kind == "likelihood" else None
    stem = letter.text if isinstance(letter, t.Name) else "g"
    profile = script.renamed(land, "profile", *(f"{stem}_{k}" for k in range(1, 9)))
    script.say("substitute", x=x, first=script.noun.key != profile.noun.key)
    with script.within(land):
        if not isinstance(stage, Flat):
            for name in (t.Name(symbol.name) for symbol in land.medians.values()):
                page.let(name, script.general.definitions[name])
        put = script.at(stage.x, script.write(stage.best))
        body = script.sum(land.terms)
        varying = tuple(map(script.name, land.unknowns))
        claim = Comparison(put, "=", body + t.CONST, varying)
        page.conclude([t.equal(profile.head, body)], claim)
    return profile


def _landscape(page: Page, objective: Objective) -> Landscape:
    """The unknowns get symbols of their own, so that SymPy knows no more of them than their signs."""
    context = page.context
    declared = {page.sympy(name): context.variables[name.text].range for name in objective.parameters}
    own = {s: sympy.Symbol(s.name, **{"positive" if s.is_nonnegative else "real": True}) for s in declared}
    terms = merged(page.sympy(term).xreplace(own) for term in _terms(objective.body))
    general = facts_of(context)
    stated = [*general.known, *(fact for relation in objective.support for fact in differences(relation, context))]
    limits = dict.fromkeys((g.xreplace(own), sign) for g, sign in stated if g.has(*own))
    unknowns = tuple(own.values())
    return Landscape(
        tuple(term for term in terms if term.has(*unknowns)),
        unknowns,
        tuple(limits),
        replace(general, known=tuple(fact for fact in general.known if not fact[0].has(*own))),
        frozenset(own[s] for s, range_ in declared.items() if range_.integer),
        {own[s]: tuple(map(page.sympy, range_.values)) for s, range_ in declared.items() if range_.values},
        dict(_medians(page, sympy.Add(*terms), unknowns)),
    )


def _terms(formula: Formula) -> list[Formula]:
    if isinstance(formula, t.Add):
        return [term for part in formula.terms for term in _terms(part)]
    return [formula]


def _medians(page: Page, height: Any, unknowns: tuple[Any, ...]) -> Iterator[tuple[Any, Any]]:
    """Defines the median of the t_n for each sum of |t_n - θ|."""
    for total in sympy.ordered(height.atoms(sympy.Sum)):
        inside = [x for x in unknowns if total.has(x)]
        if isinstance(total.function, sympy.Abs) and len(inside) == 1:
            distance = total.function.args[0]
            if (steepness := distance.diff(inside[0])).is_number:
                fold = page.write(sympy.Sum(-distance.xreplace({inside[0]: sympy.S.Zero}) / steepness, *total.limits))
                assert isinstance(fold, t.Fold)
                letter = fold.body.base if isinstance(fold.body, t.Index) else t.Name(inside[0].name)
                assert isinstance(letter, t.Name)
                name = page.fresh(letter.accented("tilde").text, "m")
                page.declare(Variable(name, role="statistic"))
                page.let(name, replace(fold, operator="median"))
                yield total, page.sympy(name)
