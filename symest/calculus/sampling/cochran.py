"""Linear statistics of normal samples, and sums of squared residuals by Cochran's theorem."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...algebra.signs import sign
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS
from ...formula.tree import Formula
from ...kernel.facts import Fact
from ...kernel.normal_samples import NormalSample, cochran, normal_combination
from ...kernel.sampling import Distributed, is_plain
from ...kernel.standard import Standard
from ...model.problem import Sample
from ...narrate.page import Page
from ...rules import NoMatch, first_match, rule
from .images import standard_image
from .sums import Design

MAX_FITTED = 4

Columns = list[list[Expr]]  # each with an entry for each sample


@rule
def as_normal(page: Page, sample: Sample) -> NormalSample:
    """The logarithm of a normal density has the slope (m - u)/v."""
    law, u = sample.distribution, sympy.Dummy(real=True)
    if (
        not is_plain(sample)
        or law.support[0] not in (REALS, POSITIVE)
        or page.context.variables[sample.names[0].text].shape
    ):
        raise NoMatch
    assert law.density is not None
    x, logged = law.variates[0], law.support[0] == POSITIVE
    density = page.sympy(law.density).xreplace({page.sympy(x): sympy.exp(u) if logged else u})
    slope = sympy.cancel(sympy.powsimp(sympy.expand_mul(density.diff(u) / density)) + int(logged))
    if not slope.is_polynomial(u) or sympy.degree(slope, u) != 1:
        raise NoMatch
    variance = neat(-1 / slope.diff(u))
    mean = sympy.expand(sympy.cancel(slope.subs(u, 0) * variance))
    return NormalSample(sample, t.call("log", x) if logged else x, page.write(mean), page.write(variance))


def linear_in_normal(page: Page, design: Design, statistic: Formula) -> Fact[Distributed]:
    samples, weights, law = _combination(page, design, statistic)
    fact = normal_combination(page.context, design.problem, statistic, samples, weights, law)
    terms = tuple(each.quantity for each in samples)
    page.say("sampling.linear", statistic=statistic, terms=terms, weights=tuple(weights))
    page.state(fact)
    return fact


@rule
def _combination(page: Page, design: Design, statistic: Formula) -> tuple[list[NormalSample], list[Formula], Standard]:
    parts, mean = design.summands(statistic)
    samples, weights, variance = [as_normal(page, part.sample) for part in parts], [], sympy.S.Zero
    for part, each in zip(parts, samples):
        weight = neat(sympy.cancel(part.term / page.sympy(each.quantity)))
        if design.is_random(design.written(weight + mean)):
            raise NoMatch
        mean += design.total(each.sample, weight * page.sympy(each.mean))
        variance += design.total(each.sample, weight**2 * page.sympy(each.variance))
        weights.append(design.written(weight))
    return samples, weights, Standard("Normal", tuple(design.written(neat(sympy.cancel(e))) for e in (mean, variance)))


def residual_squares(page: Page, design: Design, statistic: Formula) -> Fact[Distributed]:
    opened = sympy.cancel(design.opened(statistic))
    used = {design.raw[symbol].sample.names for symbol in design.random_sums(opened)}
    samples = [as_normal(page, sample) for sample in design.problem.samples if sample.names in used]
    fits = (partial(_fitted, page, design, opened, samples, columns) for columns in _designs(design, samples))
    columns, coefficients, law = first_match(fits if samples else ())
    fact = cochran(page.context, design.problem, statistic, samples, columns, coefficients, law)
    scaled = standard_image(page, fact)
    normal = tuple(each.quantity for each in samples)
    page.say("sampling.cochran", statistic=scaled.claim.statistic, normal=normal, fitted=len(columns))
    page.state(scaled)
    return fact


def _designs(design: Design, samples: Sequence[NormalSample]) -> Iterator[Columns]:
    """What may have been fitted: the parameters of the means, a constant for each sample, or nothing."""
    page = design.page
    means = [page.sympy(each.mean) for each in samples]
    columns = ([mean.diff(page.sympy(name)) for mean in means] for name in design.problem.parameters)
    yield [column for column in columns if any(column)]
    yield sympy.eye(len(samples)).tolist()
    yield []


@rule
def _fitted(
    page: Page, design: Design, statistic: Expr, samples: Sequence[NormalSample], columns: Columns
) -> tuple[list[list[Formula]], list[Formula], Standard]:
    """Least squares on the deviations from the means. The statistic must be a multiple of what is left."""

    def inner(left: Sequence[Expr], right: Sequence[Expr]) -> Expr:
        terms = zip(left, right, samples)
        return sympy.Add(*(design.total(each.sample, a * b / page.sympy(each.variance)) for a, b, each in terms))

    if len(columns) > MAX_FITTED:
        raise NoMatch
    deviations = [page.sympy(each.quantity - each.mean) for each in samples]
    squares, coefficients = inner(deviations, deviations), []
    if columns:
        gram = sympy.Matrix([[inner(left, right) for right in columns] for left in columns])
        if (determinant := sympy.cancel(gram.det(method="laplace"))) == 0:
            raise NoMatch
        pulls = sympy.Matrix([inner(column, deviations) for column in columns])
        coefficients = [sympy.cancel(each / determinant) for each in gram.adjugate(method="laplace") * pulls]
        squares -= sympy.Add(*(c * pull for c, pull in zip(coefficients, pulls)))
    rate = neat(sympy.cancel(sympy.cancel(squares) / statistic / 2))
    if design.random_sums(rate) or design.is_random(design.written(rate)) or not sign(rate, page.context).positive:
        raise NoMatch
    shape = (page.sympy(t.add(*(each.sample.count for each in samples))) - len(columns)) / 2
    law = Standard("Gamma", (page.write(sympy.together(shape)), design.written(rate)))
    return [list(map(page.write, column)) for column in columns], list(map(design.written, coefficients)), law
