"""The theorems behind information, bias and the linear estimators refuse a wrong value or a missing hypothesis.

Their conclusions are held against SciPy and simulation in tests/methods/quality.
"""

import pytest

from symest.calculus.averages import Observation
from symest.calculus.averages.two_moments import as_linear, two_moments
from symest.formula.tree import Derivative, Name, call, number
from symest.judge.claims import Comparison
from symest.kernel.divergence import no_mean_over_one
from symest.kernel.facts import Refuted, Undecided
from symest.kernel.information import information_of_one, regularity
from symest.kernel.linear_estimators import gauss_markov
from symest.kernel.means import mean_of_sum, mean_over_one, variance_of_sum
from symest.model import read_model
from symest.narrate.page import Page

M, N, U = Name("m"), Name("N"), Name("u")


def opened(model):
    problem = read_model(model)
    page, sample = Page(problem.context), problem.samples[-1]
    return page, problem, sample, sample.distribution.variates[0]


def test_a_mean_and_a_variance_of_a_sum_must_be_right():
    page, problem, sample, x = opened("x ~ Poisson(m)")
    observation, total = Observation(page, problem, sample), sample.fold("sum", x)
    moments = observation.average(page.sympy(x)), observation.variance(page.sympy(x))
    for theorem, moment in zip((mean_of_sum, variance_of_sum), moments):
        arguments = page.context, problem, total, [sample], [number(1)], [moment], number(0)
        assert theorem(*arguments, N * M).standing == "cited"
        with pytest.raises(Refuted):
            theorem(*arguments, (N - 1) * M)


def test_the_terms_of_a_sum_must_be_independent():
    page, problem, sample, y = opened("x[n] ~ Normal(m, 1); y[n] ~ Normal(x[n] + m, 1)")
    variance = Observation(page, problem, sample).variance(page.sympy(y))
    with pytest.raises(Undecided, match="dependent"):
        variance_of_sum(page.context, problem, sample.fold("sum", y), [sample], [number(1)], [variance], number(0), N)


def test_two_moments_say_nothing_of_a_third():
    page, problem, sample, x = opened("x ~ Moments(m, 1); derive blue")
    with pytest.raises(Refuted):
        mean_over_one(page.context, problem, sample.distribution, x**3, x**3, U, [M**3 + 3 * M])


def test_a_mean_that_exists_is_not_denied():
    page, problem, sample, x = opened("x ~ StudentT(3, m, 1)")
    assert no_mean_over_one(page.context, problem, sample, x**4).claim.statistic == x**4
    with pytest.raises(Undecided):
        no_mean_over_one(page.context, problem, sample, x**2)


def curvature(model, second):
    """The information, by way of the second derivative."""
    page, problem, sample, _ = opened(model)
    page.let(log := Name("ell")(M), call("log", sample.distribution.density))
    derivatives = {(0, 0): page.judged(Comparison(Derivative(log.function, (M, M)), "=", second))}
    mean = Observation(page, problem, sample).by_terms(-second, page.sympy(-second), -second)
    regular = regularity(page.context, problem, (M,))
    return information_of_one(page.context, problem, regular, sample, {}, log, derivatives, {(0, 0): mean}, Name("I"))


def test_the_information_needs_a_regular_model_and_no_corner():
    assert curvature("x ~ Exponential(m)", -1 / M**2).claim.formula == -(-1 / M**2)
    with pytest.raises(Refuted, match="regular"):
        curvature("x ~ Uniform(0, m)", 1 / M**2)
    with pytest.raises(Refuted, match="corner"):
        curvature("x ~ Laplace(m, 1)", number(0))


def test_equal_weights_are_not_best_for_unequal_variances():
    page, problem, sample, x = opened("x[n] ~ Moments(m, n); derive blue")
    moments = two_moments(page, problem, sample.distribution, sample)
    forms, spread = [as_linear(page, moments.claim.mean, [M])], 1 / sample.fold("sum", 1 / sample.index)
    assert gauss_markov(
        page.context, problem, (M,), [moments], forms, spread * sample.fold("sum", x / sample.index), spread, ()
    )
    with pytest.raises(Refuted):
        gauss_markov(page.context, problem, (M,), [moments], forms, sample.fold("sum", x) / N, spread, ())
