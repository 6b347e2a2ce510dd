"""The mean of a formula under a law: by linearity, from the means of the statistics that it holds."""

from __future__ import annotations

import sympy

from ..algebra.integrals import integrate, series
from ..algebra.matrices.expression import SCALAR
from ..algebra.matrices.reading import read
from ..algebra.rewriting import shortest
from ..density import Law, LogDensity
from ..density.split import split
from ..density.terms import Members, by_members, terms_of, written
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Variable
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name, Relation
from ..kernel.densities import is_finite, on_support, summed, total
from ..kernel.expectations import Expectation, expected_density, inner, linearity, mean_by_integral, normal_moment
from ..kernel.facts import Fact, Undecided
from ..model.distributions import distribution
from ..narrate.page import Page
from ..rules import NoMatch, rule
from .condition import index_over


def expect(page: Page, body: Formula, law: Law) -> Fact[Expectation]:
    """The body may hold the law's member, or a sum over all the members. Nothing is displayed."""
    under = law.claim
    context = on_support(page.context, under.density)
    try:
        is_sum = under.spans and not {span.index.text for span in under.spans} & t.free_names(body)
        own = by_members(body, under.name) if is_sum else Members((), body, t.number(0))
        found = split(own.body, under.variate, context)
    except NoMatch:
        raise Undecided(sentence("density.no_mean", statistic=body)) from None
    terms = [(coefficient, mean(page, statistic, law)) for statistic, coefficient in found.coefficients.items()]
    products = [_product(page, coefficient, each.claim.formula) for coefficient, each in terms]
    rest = tidy(own.rest + summed(found.remainder, own.spans))
    formula = written(terms_of(tidy(rest + summed(t.add(*products), own.spans))))
    return linearity(page.context, law, body, terms, rest, formula)


def expect_log(page: Page, density: LogDensity, law: Law) -> LogDensity:
    """The mean of a log-density over one of its variates, under a law that need not be its own."""
    return expected_density(page.context, density, expect(page, density.claim.formula, law))


def mean(page: Page, statistic: Formula, law: Law) -> Fact[Expectation]:
    under, support = law.claim, law.claim.law.support[0]
    if page.context.variables[under.name.text].shape:
        return normal_moment(page.context, law, statistic)
    if is_finite(support):
        used = (node for node in (statistic * under.formula).walk() if isinstance(node, Name))
        by_values = total(statistic * under.formula, under.variate, index_over(page, support, *used), support)
        return mean_by_integral(page.context, law, statistic, by_values)
    formula, conditions = _standard_mean(page, statistic, law)
    return mean_by_integral(page.context, law, statistic, formula, *conditions)


@rule
def _standard_mean(page: Page, statistic: Formula, law: Law) -> tuple[Formula, tuple[Relation, ...]]:
    """The integral is done once for any arguments of the family, however long these ones are."""
    under, x = law.claim, Name("any:x")
    arguments, support = list(under.law.standard.values()), under.law.support[0]
    letters = [Name(f"any:a{k}") for k in range(len(arguments))]
    ranges = (POSITIVE if _is_positive(page, law, argument) else REALS for argument in arguments)
    with page.scope():
        page.declare(Variable(x, support.interior()), *map(Variable, letters, ranges))
        density = distribution(under.law.family, x, *letters).density
        assert density is not None
        body = page.sympy(t.substitute(statistic, {under.variate: x}) * density)
        low, high = (
            page.sympy(end) if end else side * sympy.oo for end, side in ((support.low, -1), (support.high, 1))
        )
        found = (series if support.integer else integrate)(body, page.sympy(x), low, high)
        if found.status != "finite":
            raise Undecided(sentence("density.no_mean", statistic=statistic))
        parts = [page.write(each) for each in (shortest(found.reduced), *found.conditions)]
    formula, *positive = (page.scalars().simplified(t.substitute(p, dict(zip(letters, arguments)))) for p in parts)
    return formula, tuple(t.chain(each, ">", 0) for each in positive)


def _is_positive(page: Page, law: Law, argument: Formula) -> bool:
    with page.scope(law.context):
        return bool(page.scalars().holds(t.chain(argument, ">", 0)))


def _product(page: Page, coefficient: Formula, mean: Formula) -> Formula:
    rows, columns = read(mean, page.context, hold=True).shape
    if (rows, columns) == SCALAR:
        return tidy(coefficient * mean)
    return t.Transpose(coefficient) * mean if columns == t.number(1) else inner(coefficient, mean)
