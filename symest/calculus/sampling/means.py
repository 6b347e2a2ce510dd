"""Averages: over one observation, and over the law of a statistic."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy
from sympy import Expr

from ...algebra.integrals import Total, integrate, series
from ...algebra.neatness import neat
from ...algebra.signs import sides, sign
from ...derivation import sentence
from ...formula.context import POSITIVE, Context, Range, Variable
from ...formula.tree import Formula, Name, Relation, chain, substitute
from ...kernel.facts import Fact, Undecided
from ...kernel.sampling import (
    MAX_ADDED,
    Distributed,
    LimitOfAverage,
    Mean,
    is_identical,
    is_plain,
    large_numbers,
    mean_under_law,
)
from ...kernel.standard import Standard
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch, rule
from .sums import Design


class NoExpectation(Undecided):
    """The expectation is proved not to exist."""


def inside(context: Context, parameters: Iterable[Name]) -> Context:
    """Without the end points of the parameters' ranges."""
    for name in parameters:
        context = context.narrow(name, context.variables[name.text].range.interior())
    return context


def ends(page: Page, range: Range) -> tuple[Expr, Expr]:
    low = -sympy.oo if range.low is None else page.sympy(range.low) + int(range.integer and not range.low_closed)
    high = sympy.oo if range.high is None else page.sympy(range.high) - int(range.integer and not range.high_closed)
    return low, high


def total_over(page: Page, summand: Expr, variable: Expr, range: Range) -> Total:
    """The integral, or on integers the sum. Signs are those that the page can prove."""
    (low, high), side = ends(page, range), sides(page.context)
    if range.integer and high.is_Integer and high > MAX_ADDED:  # the form for any last term is quicker than the terms
        last = sympy.Dummy(integer=True, positive=True)
        general = series(summand.xreplace({high: last}), variable, low, last, side)
        if general.status == "finite" and not general.conditions:
            return Total("finite", general.reduced.xreplace({last: high}), sign=side)
    return (series if range.integer else integrate)(summand, variable, low, high, side)


def exceeds(page: Page, positive: Expr) -> Relation:
    """`N - 2` as the relation N > 2, and `1 - t` as t < 1."""
    constant, rest = sympy.expand(positive).as_coeff_Add()
    scale, rest = rest.as_content_primitive()
    if rest.could_extract_minus_sign() and not rest.is_Add:
        return chain(page.write(-rest), "<", page.write(constant / scale))
    return chain(page.write(rest), ">", page.write(-constant / scale))


def essential(page: Page, expression: Expr) -> Expr:
    """Without the factors whose sign is known, and with the sign of the whole wherever that is defined."""
    top, bottom = sympy.fraction(sympy.factor(expression))
    kept, side = [], 1
    for factor in (*sympy.Mul.make_args(top), *sympy.Mul.make_args(bottom)):
        known = sign(factor, page.context)
        if known.strict or factor in sympy.Mul.make_args(bottom) and (known.nonnegative or known.nonpositive):
            side *= 1 if known.nonnegative else -1
        else:
            base, power = factor.as_base_exp()
            kept.append(base if power.is_positive and sign(base, page.context).nonnegative else factor)
    return side * sympy.Mul(*kept)


@rule
def over_one(page: Page, sample: Sample, body: Expr, range: Range | None = None) -> Expr:
    """The mean of a function of one observation, or its part over `range`, where that needs no condition."""
    law, u = sample.distribution, Name("any:u")
    if not is_plain(sample):
        raise NoMatch
    assert law.density is not None
    x = page.sympy(law.variates[0])
    if law.table:
        return neat(sympy.Add(*(page.sympy(p) * body.subs(x, page.sympy(value)) for value, p in law.table)))
    with page.scope():
        page.declare(Variable(u, (range or law.support[0]).interior()))
        summand = (body * sympy.factor_terms(page.sympy(law.density))).xreplace({x: page.sympy(u)})
        total = total_over(page, summand, page.sympy(u), range or law.support[0])
    if total.status != "finite" or total.conditions:
        raise NoMatch
    return neat(total.reduced)


def average_of(page: Page, problem: Problem, total: Formula, power: int = 1) -> Fact[LimitOfAverage]:
    """The mean of a power of one term of a sum over a sample of identical observations. Nothing is displayed."""
    (part, *others), constant = Design(page, problem).summands(total)
    if others or not is_identical(part.sample):
        raise NoMatch
    term = neat(part.term + constant / page.sympy(part.sample.count)) ** power
    return large_numbers(
        page.context, problem, part.sample, page.write(term), page.write(over_one(page, part.sample, term))
    )


def mean_of(page: Page, problem: Problem, law: Fact[Distributed], x: Name, body: Formula) -> Fact[Mean]:
    """Of the function of the statistic that is `body` in the new name x. Nothing is displayed."""
    value, provided = integrated(page, law, x, body)
    return mean_under_law(page.context, problem, law, x, body, value, provided)


@rule
def integrated(page: Page, law: Fact[Distributed], x: Name, body: Formula) -> tuple[Formula, tuple[Relation, ...]]:
    """The mean, and the conditions under which it exists."""
    found, statistic, meanings = law.claim.law, substitute(body, {x: law.claim.statistic}), {}
    with page.scope():
        page.declare(Variable(x, found.support))
        page.assume(*law.conditions)
        variance = Name("any:v")  # its sign need not be evident
        if isinstance(found, Standard) and found.family == "Normal":
            page.declare(Variable(variance, POSITIVE))
            meanings, found = (
                {page.sympy(variance): page.sympy(found.arguments[1])},
                replace(found, arguments=(found.arguments[0], variance)),
            )
        total = total_over(page, page.sympy(body * found.density(x)), page.sympy(x), found.support)
        if total.status == "divergent":
            raise NoExpectation(sentence("sampling.infinite", statistic=statistic))
        if total.status == "unknown":
            raise Undecided(sentence("sampling.no_mean", statistic=statistic))
        return page.write(neat(total.reduced.xreplace(meanings))), tuple(
            exceeds(page, condition) for condition in total.conditions
        )
