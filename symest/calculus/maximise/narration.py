"""A plan told in order: each stage, and between two stages the profile."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy

from ...algebra.signs import Sign
from ...derivation import Result
from ...formula import tree as t
from ...formula.context import Variable
from ...judge.claims import Comparison
from .data import Data
from .landscape import Abbreviation, Landscape
from .plan import Plan
from .script import Script
from .stages import Binding, Change, Flat, Rivals, Slack, Stage
from .steps import argue


def narrate(
    script: Script, plan: Plan, data: Data | None, settled: bool = False, inline: bool = False
) -> dict[Any, Result]:
    """Writes the stages in turn, and returns the results for the unknowns that they leave unsolved.

    Without `data`, the argument is kept general even if some were given. With `settled`, the data are known to meet
    the conditions. With `inline`, it all goes into the section that is open.
    """
    idle = [x for stage in plan.stages if isinstance(stage, Change) for x in stage.idle]
    stages = [stage for stage in plan.stages if not (isinstance(stage, Flat) and stage.x in idle)]
    if plan.start.terms != script.start.terms or stages and isinstance(stages[0], Rivals):
        if stages and not inline:
            script.part("comparison" if plan.start.choices else "score")
        script = _named(script, plan.start)
    for k, stage in enumerate(stages):
        following = stages[k + 1].land if stages[k + 1 :] else plan.rest
        if isinstance(stage, Change):
            script = _changed(script, stage, following or stage.profile, inline)
            continue
        if isinstance(stage, Slack | Binding):
            script = _constrained(script, stage, inline)
            continue
        _open(script, stage, first=all(isinstance(earlier, Change | Slack) for earlier in stages[:k]), inline=inline)
        with script.page.scope():
            brief = _with_alias(script, stage)
            if asked := [fact for fact in stage.conditions if not settled or stage.land.varies(fact[0])]:
                brief.say("assume", conditions=brief.relations(asked))
            argue(brief, stage, data or Data(script.general, {}))
        if following and (not _is_separate(stage) or any(isinstance(s, Rivals) for s in stages[k + 1 : k + 2])):
            script = _profile(script, stage, following)
    if not plan.rest:
        return {}
    from .numerical import solve_numerically

    return solve_numerically(replace(script, headed=not inline), plan.rest, data)


def _open(script: Script, stage: Stage, first: bool, inline: bool) -> None:
    x, others = script.name(stage.x), tuple(script.name(other) for other in stage.land.unknowns if other != stage.x)
    if script.headed:
        script.part("comparison" if stage.x in stage.land.choices else "score")
    elif not inline:
        script.section("first-order", "over_heading", x=x)
    if others and _is_separate(stage):
        script.say("separate", x=x, others=others)
    elif others:
        script.say("hold", others=others, first=first and not inline)


def _is_separate(stage: Stage) -> bool:
    """Whether the other unknowns have terms of their own, which stay as they are."""
    others = [x for x in stage.land.unknowns if x != stage.x]
    parts = (*stage.land.terms, *(g for g, _ in stage.land.limits))
    return not any(part.has(stage.x) and part.has(*others) for part in parts)


def _with_alias(script: Script, stage: Stage) -> Script:
    """A sum that holds only other unknowns is a constant of this stage, and gets a letter."""
    terms = sympy.Tuple(*(term for term in stage.land.terms if term.has(stage.x)))
    sums = [total for total in terms.atoms(sympy.Sum) if stage.land.varies(total) and not total.has(stage.x)]
    if len(sums) != 1:
        return script
    letter = script.page.fresh("Q", "D", "W")
    script.say("alias", letter=letter, total=script.write(sums[0]))
    script.page.let(letter, script.write(sums[0]))
    return replace(script, aliases={sums[0]: sympy.Symbol(letter.text)})


def _named(script: Script, land: Landscape) -> Script:
    renamed = script.renamed(land, "remainder", "g", "h", "q")
    script.say("name_it")
    script.page.given(t.equal(renamed.head, script.sum(land.terms)))
    return renamed


def _changed(script: Script, stage: Change, land: Landscape, inline: bool) -> Script:
    page, u, combination = script.page, t.Name(stage.u.name), script.write(stage.combination)
    if not inline:
        script.section("first-order", "identifiability_heading")
    page.declare(Variable(u, role="parameter"))
    renamed = script.renamed(land, script.noun.key.removeprefix("maximise."), "g", "h", "q")
    script.say("combination", names=tuple(map(script.name, stage.involved)), combination=combination, u=u)
    with script.within(stage.land):
        body, varying = script.sum(land.terms), tuple(map(script.name, stage.land.unknowns))
        claim = Comparison(script.head, "=", t.substitute(body, {u: combination}) + t.CONST, varying)
        page.conclude([t.equal(renamed.head, body), t.equal(u, combination)], claim)
    return replace(renamed, headed=not inline and len(land.unknowns) == 1)


def _constrained(script: Script, stage: Slack | Binding, inline: bool) -> Script:
    constraint = script.relation((stage.wall, Sign.NONNEGATIVE))
    if not inline:
        script.section("constraint", "constraint_heading")
    if isinstance(stage, Slack):
        script.say("slack", constraint=constraint, conditions=script.relations(stage.conditions))
        script.page.paragraph()
        return script
    script.say("binding", constraint=constraint)
    script.page.given(t.equal(script.name(stage.x), script.write(stage.best)))
    return _profile(script, stage, stage.profile)


def _profile(script: Script, stage: Stage, land: Landscape) -> Script:
    page = script.page
    letter = getattr(script.objective.head, "function", None) if script.objective.kind == "likelihood" else None
    stem = letter.text if isinstance(letter, t.Name) else "g"
    profile = script.renamed(land, "profile", *(f"{stem}_{k}" for k in range(1, 9)))
    new = sympy.ordered(land.height.atoms(Abbreviation) - stage.land.height.atoms(Abbreviation))
    meanings = {t.Name(letter.name): script.write(letter.meaning) for letter in new}
    page.declare(*(Variable(name, role="statistic") for name in meanings))
    script.say("substitute", x=script.name(stage.x), first=script.noun != profile.noun)
    with script.within(land):
        medians = (t.Name(symbol.name) for symbol in land.medians.values())
        for name, meaning in {**{name: script.general.definitions[name] for name in medians}, **meanings}.items():
            page.let(name, meaning)
        body, varying = script.sum(land.terms), tuple(map(script.name, land.unknowns))
        claim = Comparison(script.at(stage.x, script.write(stage.best)), "=", body + t.CONST, varying)
        page.conclude([t.equal(profile.head, body), *(t.equal(*pair) for pair in meanings.items())], claim)
    for name, meaning in meanings.items():
        page.let(name, meaning)
    return profile
