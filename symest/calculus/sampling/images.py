"""From the laws of statistics to quantities whose laws are free of the parameters."""

from __future__ import annotations

import sympy

from ...algebra.neatness import neat
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula
from ...kernel.facts import Fact
from ...kernel.sampling import Distributed, ratio, standardised
from ...kernel.standard import STANDARD_NORMAL, UNIFORM, Extreme, Standard
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import NoMatch, rule


def standard_image(page: Page, fact: Fact[Distributed], squares: bool = False) -> Fact[Distributed]:
    """Standard normal, chi-squared, or for an extreme uniform, unless it is wanted among `squares`."""
    return standardised(page.context, fact, *_image(page, fact.claim, squares))


def standardise(page: Page, fact: Fact[Distributed], squares: bool = False) -> Fact[Distributed]:
    """The same, told. Cochran's theorem has already told its own."""
    image = standard_image(page, fact, squares)
    if not fact.claim.residuals:
        law = fact.claim.law
        kind = law.family if isinstance(law, Standard) else "logged" if squares else "extreme"
        page.say("sampling.standardise", kind=kind)
        page.state(image)
    return image


@rule
def _image(page: Page, found: Distributed, squares: bool) -> tuple[Formula, Standard]:
    statistic = found.statistic
    match found.law:
        case Standard("Normal", (mean, variance)):
            return tidy((statistic - mean) / _root(page, variance)), STANDARD_NORMAL
        case Standard("Gamma", (shape, rate)):
            factor = neat(2 * page.sympy(rate))
            top, bottom = map(page.write, sympy.fraction(factor))
            scaled = page.write(factor * page.sympy(statistic)) if isinstance(statistic, t.Neg) else None
            freedom = page.write(sympy.expand(2 * page.sympy(shape)))
            return scaled or tidy(top * statistic / bottom), Standard("ChiSquared", (freedom,))
        case Extreme() as law if not law.support.integer:
            inside = page.sympy(law.inside(statistic))
            if squares:
                logarithm = neat(sympy.expand_log(-2 * sympy.log(inside), force=True))
                return page.write(logarithm), Standard("ChiSquared", (t.number(2),))
            return page.write(inside) if inside.func is sympy.exp else law.inside(statistic), UNIFORM
    raise NoMatch


def _root(page: Page, variance: Formula) -> Formula:
    root = sympy.sqrt(page.sympy(variance))
    plain = all(power.exp.is_Integer for power in root.atoms(sympy.Pow)) and not root.has(sympy.Abs)
    return page.write(root) if plain else t.call("sqrt", variance)


def ratio_of(page: Page, problem: Problem, top: Fact[Distributed], bottom: Fact[Distributed]) -> Fact[Distributed]:
    """Student's, of a standard normal and a chi-squared variable; or Fisher's, of two chi-squared ones."""
    fact = ratio(page.context, problem, top, bottom, *_quotient(page, top.claim, bottom.claim))
    page.say(
        "sampling.ratio",
        student=top.claim.law == STANDARD_NORMAL,
        fit=bool(top.claim.weights and bottom.claim.residuals),
    )
    page.state(fact)
    return fact


@rule
def _quotient(page: Page, top: Distributed, bottom: Distributed) -> tuple[Formula, Standard]:
    assert isinstance(top.law, Standard) and isinstance(bottom.law, Standard)
    (k,) = bottom.law.arguments
    square = page.sympy(bottom.statistic / k)
    if top.law != STANDARD_NORMAL:
        (j,) = top.law.arguments
        quotient = page.sympy(top.statistic / j) / square
        return page.write(neat(quotient, quotient.atoms(sympy.Add))), Standard("F", (j, k))
    error, deviation = top.statistic.children() if isinstance(top.statistic, t.Div) else (top.statistic, t.number(1))
    variance = page.sympy(deviation) ** 2 * square
    variance = sympy.factor_terms(sympy.powsimp(variance))
    return error / t.call("sqrt", page.write(variance)), Standard("StudentT", (k,))
