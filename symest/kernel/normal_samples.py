"""In normal samples, a linear statistic is normal, and a residual sum of squares is a multiple of a chi-squared one."""

from __future__ import annotations

from collections.abc import Sequence

from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS
from ..formula.tree import Formula, Name
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Problem, Sample
from .facts import Hypotheses, is_somewhere_nonzero, theorem
from .sampling import Distributed, in_model, is_plain, observed_in
from .standard import Standard


@frozen
class NormalSample:
    """A proposal: the `quantity`, which is x_n or log x_n, is normal with this mean and this variance."""

    sample: Sample
    quantity: Formula
    mean: Formula
    variance: Formula


def _normal(given: Hypotheses, problem: Problem, samples: Sequence[NormalSample], *fixed: Formula) -> None:
    in_model(given, problem, (each.sample for each in samples))
    given.demand(len({each.sample.names for each in samples}) == len(samples), "each sample counts once")
    for each in samples:
        law, x = each.sample.distribution, each.sample.distribution.variates[0]
        stretch = {(x, REALS): t.number(1), (t.call("log", x), POSITIVE): x}.get((each.quantity, law.support[0]))
        given.demand(stretch and is_plain(each.sample), "the quantity takes all real values")
        assert law.density and stretch
        density = Standard("Normal", (each.mean, each.variance)).density(each.quantity)
        given.check(Comparison(law.density * stretch, "=", density))
        fixed += (each.mean, each.variance)
    given.demand(not any(observed_in(part, problem, given.context) for part in fixed), "the coefficients are fixed")


def _sum(samples: Sequence[NormalSample], terms: Sequence[Formula]) -> Formula:
    return t.add(*(each.sample.fold("sum", term) for each, term in zip(samples, terms, strict=True)))


@theorem()
def normal_combination(
    given: Hypotheses,
    problem: Problem,
    statistic: Formula,
    samples: Sequence[NormalSample],
    weights: Sequence[Formula],
    law: Standard,
) -> Distributed:
    """Σ c_n x_n is normal, with the mean Σ c_n m_n and the variance Σ c_n² v_n; a constant moves the mean."""
    given.demand(law.family == "Normal", "the law is normal")
    _normal(given, problem, samples, *weights, *law.arguments)
    (mean, variance), pairs = law.arguments, list(zip(weights, samples))
    given.check(
        Comparison(statistic - mean, "=", _sum(samples, [c * (each.quantity - each.mean) for c, each in pairs])),
        Comparison(variance, "=", _sum(samples, [c**2 * each.variance for c, each in pairs])),
    )
    return Distributed(statistic, law, weights={each.sample.names[0]: c for c, each in pairs})


@theorem()
def cochran(
    given: Hypotheses,
    problem: Problem,
    statistic: Formula,
    samples: Sequence[NormalSample],
    columns: Sequence[Sequence[Formula]],
    coefficients: Sequence[Formula],
    law: Standard,
) -> Distributed:
    """Fit p independent columns to N standard normal deviations: the squared residuals add up to χ² with N - p.

    A column has a formula for each sample. The statistic is a multiple of that sum, so its law is a gamma law.
    """
    given.demand(law.family == "Gamma", "the law is a gamma law")
    _normal(given, problem, samples, *(entry for column in columns for entry in column), *law.arguments)
    names = [Name(f"any:c{k}") for k in range(len(columns))]
    for name, coefficient in zip(names, coefficients, strict=True):
        given.context = given.context.define(name, coefficient)
    fits = [t.add(*(name * column[k] for name, column in zip(names, columns))) for k in range(len(samples))]
    residuals = [each.quantity - each.mean - fit for each, fit in zip(samples, fits)]

    def inner(left: Sequence[Formula], right: Sequence[Formula]) -> Formula:
        return _sum(samples, [a * b / each.variance for a, b, each in zip(left, right, samples)])

    (shape, rate), count = law.arguments, t.add(*(each.sample.count for each in samples))
    if columns:
        given.suppose(t.chain(count, ">", len(columns)))
        gram = t.Array(tuple(tuple(inner(left, right) for right in columns) for left in columns))
        given.require(is_somewhere_nonzero(t.call("det", gram), given.context), sentence("sampling.collinear"))
    given.check(
        *(Comparison(inner(column, residuals), "=", t.number(0)) for column in columns),
        Comparison(2 * rate * statistic, "=", inner(residuals, residuals)),
        Comparison(2 * shape, "=", count - len(columns)),
    )
    written = (t.substitute(residual, dict(zip(names, coefficients))) for residual in residuals)
    return Distributed(statistic, law, residuals={each.sample.names[0]: r for each, r in zip(samples, written)})
