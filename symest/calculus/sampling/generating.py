"""The law of a sum of independent terms, through its generating function."""

from __future__ import annotations

from collections.abc import Sequence

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...algebra.signs import sign
from ...formula import tree as t
from ...formula.context import POSITIVE, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...kernel.facts import Fact
from ...kernel.sampling import UNIT, Distributed, sum_by_generating_function, transform_of_term
from ...kernel.standard import Standard
from ...narrate.page import Page
from ...rules import NoMatch, rule
from .means import ends, over_one
from .sums import Design, RawSum


def sum_of_terms(page: Page, design: Design, statistic: Formula) -> Fact[Distributed]:
    problem = design.problem
    parts, constant = design.summands(statistic)
    discrete = parts[0].sample.distribution.discrete
    if design.is_random(design.written(constant)) or any(p.sample.distribution.discrete != discrete for p in parts):
        raise NoMatch
    s, dummy = page.fresh(*("z", "t", "s")[not discrete :], "tau"), page.fresh("u", "w", "r")
    with page.scope():
        page.declare(Variable(s, UNIT if discrete else POSITIVE))
        image, parts = _from_zero(page, design, statistic, parts, constant)
        argument = page.sympy(s)
        kernels = (argument**part.term if discrete else sympy.exp(-argument * part.term) for part in parts)
        means = [over_one(page, part.sample, kernel) for part, kernel in zip(parts, kernels)]
        slope = sympy.Add(*(_summed(design, part, log_slope(mean, argument)) for part, mean in zip(parts, means)))
        law = (of_counts if discrete else of_measurements)(page, design.closed(sympy.cancel(slope)), argument)
        terms = [
            transform_of_term(page.context, problem, part.sample, design.written(part.term), s, dummy, page.write(mean))
            for part, mean in zip(parts, means)
        ]
        fact = sum_by_generating_function(page.context, problem, image, terms, law)
        condition = page.context.variables[s.text].range.relation(s)
        page.say("sampling.generating", statistic=image, discrete=discrete, condition=condition)
        for term in terms:
            page.state(term)
    tell_product(page, fact, s)
    return fact


def tell_product(page: Page, fact: Fact[Distributed], s: Name) -> None:
    law = fact.claim.law
    assert isinstance(law, Standard)
    product = page.write(neat(page.sympy(law.transform(s)), page.sympy(law.transform(s)).atoms(sympy.Add)))
    page.checked(t.equal(product, law.transform(s)))
    page.say("sampling.product", product=product, rate=law.family == "Gamma")
    page.state(fact)


def _from_zero(
    page: Page, design: Design, statistic: Formula, parts: Sequence[RawSum], constant: Expr
) -> tuple[Formula, list[RawSum]]:
    """Each term less its value at a finite end of the support, and with the sign that then makes it positive."""
    moved, sides = [], set()
    for part in parts:
        law = part.sample.distribution
        x = page.sympy(law.variates[0])
        at_ends = (part.term.subs(x, end) for end in ends(page, law.support[0]) if not law.support[0].values)
        least = next((value for value in at_ends if not value.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan)), 0)
        with page.scope():
            page.context = page.context.narrow(part.sample.names[0], law.support[0].interior())
            sides.add(-1 if sign(part.term - least, page.context).nonpositive else 1)
        moved.append(RawSum(part.sample, part.term - least))
        constant += design.total(part.sample, sympy.S.One * least)
    side = max(sides)
    image = design.written(side * (page.sympy(statistic) - sympy.expand(constant)))
    return image if side < 0 or constant != 0 else statistic, [RawSum(p.sample, side * p.term) for p in moved]


def _summed(design: Design, part: RawSum, slope: Expr) -> Expr:
    indices = (design.page.sympy(span.index) for span in part.sample.spans)
    factor, varying = sympy.factor(slope).as_independent(*indices, as_Add=False)
    return factor * design.total(part.sample, varying)


def log_slope(mean: Expr, s: Expr) -> Expr:
    return sympy.cancel(sympy.powsimp(sympy.expand_mul(mean.diff(s) / mean)))


def _is_line(expression: Expr, s: Expr) -> bool:
    hidden = any(total.has(s) for total in expression.atoms(sympy.Sum))
    return bool(not hidden and expression.is_polynomial(s) and sympy.degree(expression, s) <= 1)


def _law(page: Page, family: str, *arguments: Expr) -> Standard:
    return Standard(family, tuple(tidy(page.write(neat(argument))) for argument in arguments))


@rule
def of_measurements(page: Page, slope: Expr, s: Expr) -> Standard:
    """The logarithm of (1 + s/b)^(-a) has the slope -a/(b + s), and that of exp(-m s + v s²/2) the slope v s - m."""
    if _is_line(slope, s):
        return _law(page, "Normal", -slope.subs(s, 0), slope.diff(s))
    if not _is_line(line := sympy.cancel(-1 / slope), s):
        raise NoMatch
    shape = 1 / line.diff(s)
    if not sign(rate := neat(line.subs(s, 0) * shape), page.context).positive:
        raise NoMatch
    return _law(page, "Gamma", shape, rate)


@rule
def of_counts(page: Page, slope: Expr, s: Expr) -> Standard:
    """If G'/G = c/(1 - a s), then G is G(0) exp(c s) or G(0) (1 - a s)^(-c/a)."""
    if not _is_line(line := sympy.cancel(1 / slope), s) or line.subs(s, 0) == 0:
        raise NoMatch
    c = neat(1 / line.subs(s, 0))
    a = neat(-line.diff(s) * c)
    side = sign(a, page.context)
    if side.zero:
        return _law(page, "Poisson", c)
    if side.positive:
        return _law(page, "NegativeBinomial", c / a, 1 - a)
    if side.negative:
        return _law(page, "Binomial", -c / a, -a / (1 - a))
    raise NoMatch
