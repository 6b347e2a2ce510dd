"""A plan told in order: each stage, and between two stages the profile."""

from __future__ import annotations

from dataclasses import replace

import sympy
from sympy import Expr

from ....algebra.signs import Sign
from ....derivation import Result
from ....formula import tree as t
from ....formula.context import Variable
from ....judge.claims import Comparison
from .data import GivenNumbers
from .narrator import Narrator
from .plan import Plan
from .program import Abbreviation, Program
from .stages import ActiveConstraint, Candidates, ChangeOfVariable, Flat, Slack, Stage
from .steps import argue


def narrate(
    narrator: Narrator, plan: Plan, data: GivenNumbers | None, settled: bool = False, inline: bool = False
) -> dict[Expr, Result]:
    """Writes the stages in turn, and returns the results for the unknowns that they leave unsolved.

    Without `data`, the argument is kept general even if some were given. With `settled`, the data are known to meet
    the conditions. With `inline`, it all goes into the section that is open.
    """
    idle = [x for stage in plan.stages if isinstance(stage, ChangeOfVariable) for x in stage.idle]
    stages = [stage for stage in plan.stages if not (isinstance(stage, Flat) and stage.x in idle)]
    if plan.start.terms != narrator.start.terms or stages and isinstance(stages[0], Candidates):
        if stages and not inline:
            narrator.part("comparison" if plan.start.choices else "score")
        narrator = _named(narrator, plan.start)
    for k, stage in enumerate(stages):
        following = stages[k + 1].program if stages[k + 1 :] else plan.rest
        if isinstance(stage, ChangeOfVariable):
            narrator = _changed(narrator, stage, following or stage.profile, inline)
            continue
        if isinstance(stage, Slack | ActiveConstraint):
            narrator = _constrained(narrator, stage, inline)
            continue
        _open(
            narrator,
            stage,
            first=all(isinstance(earlier, ChangeOfVariable | Slack) for earlier in stages[:k]),
            inline=inline,
        )
        with narrator.page.scope():
            brief = _with_alias(narrator, stage)
            if asked := [fact for fact in stage.conditions if not settled or stage.program.varies(fact[0])]:
                brief.say("assume", conditions=brief.relations(asked))
            argue(brief, stage, data or GivenNumbers(narrator.general, {}))
        if following and (not _is_separate(stage) or any(isinstance(s, Candidates) for s in stages[k + 1 : k + 2])):
            narrator = _profile(narrator, stage, following)
    if not plan.rest:
        return {}
    from .numerical import solve_numerically

    return solve_numerically(replace(narrator, headed=not inline), plan.rest, data)


def _open(narrator: Narrator, stage: Stage, first: bool, inline: bool) -> None:
    x, others = (
        narrator.name(stage.x),
        tuple(narrator.name(other) for other in stage.program.unknowns if other != stage.x),
    )
    if narrator.headed:
        narrator.part("comparison" if stage.x in stage.program.choices else "score")
    elif not inline:
        narrator.section("first-order", "over_heading", x=x)
    if others and _is_separate(stage):
        narrator.say("separate", x=x, others=others)
    elif others:
        narrator.say("hold", others=others, first=first and not inline)


def _is_separate(stage: Stage) -> bool:
    """Whether the other unknowns have terms of their own, which stay as they are."""
    others = [x for x in stage.program.unknowns if x != stage.x]
    parts = (*stage.program.terms, *(g for g, _ in stage.program.limits))
    return not any(part.has(stage.x) and part.has(*others) for part in parts)


def _with_alias(narrator: Narrator, stage: Stage) -> Narrator:
    """A sum that holds only other unknowns is a constant of this stage, and gets a letter."""
    terms = sympy.Tuple(*(term for term in stage.program.terms if term.has(stage.x)))
    sums = [total for total in terms.atoms(sympy.Sum) if stage.program.varies(total) and not total.has(stage.x)]
    if len(sums) != 1:
        return narrator
    letter = narrator.page.fresh("Q", "D", "W")
    narrator.say("alias", letter=letter, total=narrator.write(sums[0]))
    narrator.page.let(letter, narrator.write(sums[0]))
    return replace(narrator, aliases={sums[0]: sympy.Symbol(letter.text)})


def _named(narrator: Narrator, program: Program) -> Narrator:
    renamed = narrator.renamed(program, "remainder", "g", "h", "q")
    narrator.say("name_it")
    narrator.page.given(t.equal(renamed.head, narrator.sum(program.terms)))
    return renamed


def _changed(narrator: Narrator, stage: ChangeOfVariable, program: Program, inline: bool) -> Narrator:
    page, u, combination = narrator.page, t.Name(stage.u.name), narrator.write(stage.combination)
    if not inline:
        narrator.section("first-order", "identifiability_heading")
    page.declare(Variable(u, role="parameter"))
    renamed = narrator.renamed(program, narrator.noun.key.removeprefix("maximise."), "g", "h", "q")
    narrator.say("combination", names=tuple(map(narrator.name, stage.involved)), combination=combination, u=u)
    with narrator.within(stage.program):
        body, varying = narrator.sum(program.terms), tuple(map(narrator.name, stage.program.unknowns))
        claim = Comparison(narrator.head, "=", t.substitute(body, {u: combination}) + t.CONST, varying)
        page.conclude([t.equal(renamed.head, body), t.equal(u, combination)], claim)
    return replace(renamed, headed=not inline and len(program.unknowns) == 1)


def _constrained(narrator: Narrator, stage: Slack | ActiveConstraint, inline: bool) -> Narrator:
    constraint = narrator.relation((stage.wall, Sign.NONNEGATIVE))
    if not inline:
        narrator.section("constraint", "constraint_heading")
    if isinstance(stage, Slack):
        narrator.say("slack", constraint=constraint, conditions=narrator.relations(stage.conditions))
        narrator.page.paragraph()
        return narrator
    narrator.say("binding", constraint=constraint)
    narrator.page.given(t.equal(narrator.name(stage.x), narrator.write(stage.best)))
    return _profile(narrator, stage, stage.profile)


def _profile(narrator: Narrator, stage: Stage, program: Program) -> Narrator:
    page = narrator.page
    letter = getattr(narrator.objective.head, "function", None) if narrator.objective.kind == "likelihood" else None
    stem = letter.text if isinstance(letter, t.Name) else "g"
    profile = narrator.renamed(program, "profile", *(f"{stem}_{k}" for k in range(1, 9)))
    new = sympy.ordered(program.height.atoms(Abbreviation) - stage.program.height.atoms(Abbreviation))
    meanings = {t.Name(letter.name): narrator.write(letter.meaning) for letter in new}
    page.declare(*(Variable(name, role="statistic") for name in meanings))
    narrator.say("substitute", x=narrator.name(stage.x), first=narrator.noun != profile.noun)
    with narrator.within(program):
        medians = (t.Name(symbol.name) for symbol in program.medians.values())
        for name, meaning in {**{name: narrator.general.definitions[name] for name in medians}, **meanings}.items():
            page.let(name, meaning)
        body, varying = narrator.sum(program.terms), tuple(map(narrator.name, program.unknowns))
        claim = Comparison(narrator.at(stage.x, narrator.write(stage.best)), "=", body + t.CONST, varying)
        page.conclude([t.equal(profile.head, body), *(t.equal(*pair) for pair in meanings.items())], claim)
    for name, meaning in meanings.items():
        page.let(name, meaning)
    return profile
