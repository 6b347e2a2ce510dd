"""How these goals end: each answer reported, displayed, and worked out for the data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...calculus.joint.numbers import stated_value
from ...derivation import Sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Unevaluable, is_scalar
from ...kernel.answers import Answer, abbreviated_answer
from ...kernel.exact_tests import tail
from ...kernel.facts import Fact, Refuted, Undecided
from ...kernel.standard import Standard
from ...rules import NoMatch
from ..study import Study
from .sources import ranging


def targets(study: Study) -> tuple[Name, ...]:
    return (*study.problem.parameters, *study.problem.derived)


@contextmanager
def each(study: Study, *keys: str, otherwise: Sentence) -> Iterator[None]:
    """One part of a goal. Where it cannot be decided, the page says why, and the other parts go on."""
    page = study.page
    assumptions = page.context.assumptions
    try:
        with ranging(study, inside=True):
            yield
    except (NoMatch, Unevaluable, Undecided, Refuted) as stop:
        if isinstance(stop, Refuted) or isinstance(stop, Undecided) and stop.__cause__:
            with page.attempt():
                raise
        reason = stop.reason if isinstance(stop, Undecided | Refuted) else otherwise
        if not any(result.reason == reason for result in page.results.values()) and page.stopped != reason:
            page.say(reason.key, **reason.slots)
        for key in (key for key in keys if key not in page.results):
            page.undecided(key, reason)
    page.paragraph()
    page.context = replace(page.context, assumptions=assumptions)


def numbers_in(study: Study, *formulas: Formula) -> tuple[Relation, ...]:
    """The values of the statistics and the quantiles that stand in the formulas."""
    context, data = study.page.context, study.data
    nodes = (node for formula in formulas for node in _quantities(study, formula))
    values = {node: data.value(node) for node in dict.fromkeys(nodes)}
    told = sorted(values, key=lambda node: (isinstance(node, t.Index), bool(context.meaning(node))))
    return tuple(stated_value(node, value) for node in told if is_scalar(value := values[node]))


def _quantities(study: Study, formula: Formula) -> Iterator[Formula]:
    is_statistic = isinstance(formula, t.Fold) and formula.variable in study.problem.named("index")
    if (
        is_statistic
        or isinstance(formula, Name)
        or isinstance(formula, t.Index)
        and study.page.context.meaning(formula)
    ):
        yield formula
    else:
        for child in formula.children():
            yield from _quantities(study, child)


def named_in(study: Study, formula: Formula) -> list[Relation]:
    """The definitions of the letters that these goals gave to long statistics."""
    context = study.page.context
    names = (node for node in dict.fromkeys(formula.walk()) if isinstance(node, Name) and node in context.definitions)
    return [t.equal(name, context.definitions[name]) for name in names if name.text not in context.variables]


def in_chances(study: Study, answer: Fact[Answer], law: Standard, tails: Iterable[tuple[int, Formula]]) -> Fact[Answer]:
    """With P(χ² ≥ w) and the like in place of incomplete gamma and beta functions. The side 0 is both sides of 0."""
    page, heads = study.page, []
    for side, x in tails if law.family in ("ChiSquared", "StudentT", "F") else ():
        size = t.call("abs", x)
        event = (
            t.chain(law.formula, "<=" if side < 0 else ">=", x)
            if side
            else t.chain(t.call("abs", law.formula), ">=", size)
        )
        heads.append(Name("rm:P")(event))
        page.let(heads[-1], tail(law, side, x) if side else 2 * law.above(size))
    return abbreviated_answer(page.context, answer, *heads)
