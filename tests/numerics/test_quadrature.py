"""Quadrature in log space, against SciPy's distributions and its own quadrature."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate as scipy_integrate
from scipy import special, stats

from symest.formula.context import POSITIVE, REALS, Context, Range, integers
from symest.formula.tree import Name, call, chain, number
from symest.numerics.quadrature import average, integrate

x, y = Name("x"), Name("y")
UNIT = Range(number(0), number(1))


def n(value):
    return number(Fraction(str(value)))


def exp(z):
    return call("exp", z)


def bell(z, mean, deviation):
    return exp(-((z - n(mean)) ** 2) / n(2 * deviation**2)) / n(deviation * math.sqrt(math.tau))


def grid_of(kernel, *ranges):
    return integrate(kernel, Context(), dict(zip((x, y), ranges)))


LAWS = [
    (stats.norm(1e4, 1e-3), bell(x, 1e4, 1e-3), REALS),
    (stats.norm(-3, 1e5), bell(x, -3, 1e5), REALS),
    (stats.gamma(0.3, scale=7), x ** n(-0.7) * exp(-x / 7), POSITIVE),
    (stats.gamma(2e5, scale=1e-9), x**199999 * exp(-(10**9) * x), POSITIVE),
    (stats.beta(3001, 2001), x**3000 * (1 - x) ** 2000, UNIT),
    (stats.laplace(0.3, 2), exp(-call("abs", x - n(0.3)) / 2), REALS),
    (stats.t(3.5, 2), (1 + (x - 2) ** 2 / n(3.5)) ** n(-2.25), REALS),
    (stats.pareto(10, scale=3.7), x ** n(-11), Range(n(3.7))),
    (stats.truncnorm(-np.inf, -2), bell(x, 0, 1), Range(None, n(-2))),
    (stats.lognorm(2), bell(call("log", x), 0, 2) / x, POSITIVE),
    (stats.uniform(2, 3), call("indicator", chain(2, "<", x, "<", 5)), REALS),
    (stats.poisson(700), n(700) ** x / call("factorial", x), integers(0)),
    (stats.nbinom(2, 0.01), (x + 1) * n(0.99) ** x, integers(0)),
]


@pytest.mark.parametrize(("law", "kernel", "range"), LAWS, ids=[law.dist.name for law, _, _ in LAWS])
def test_moments_and_quantiles(law, kernel, range):
    grid = grid_of(kernel * exp(n(-5000)), range)
    assert (grid.mean(0), grid.variance(0)) == pytest.approx(law.stats(), rel=1e-6)
    assert [grid.quantile(0, p) for p in (0.025, 0.975)] == pytest.approx(law.ppf([0.025, 0.975]), rel=1e-6)
    assert grid.peaks(0) == 1


def test_a_pole_at_an_end_that_floats_cannot_approach():
    assert grid_of(x**2 * (1 - x) ** n(-0.95), UNIT).log_total == pytest.approx(special.betaln(3, 0.05), abs=1e-8)


@pytest.mark.parametrize(("df", "order"), [(1, 0), (2, 1), (3, 2)])
def test_a_moment_that_does_not_exist_is_not_given(df, order):
    assert grid_of((1 + x**2) ** n(-(df + 1) / 2), REALS).orders == [order]


@pytest.mark.parametrize(
    "kernel",
    [
        1 / (1 + call("abs", x)),
        exp(1000 / (1 + x**2)),  # levels out 1000 below its peak
        bell(x, 0, 1) / call("abs", x**3 - 2),
    ],
)
def test_a_divergent_integral_is_not_given(kernel):
    assert grid_of(kernel, REALS) is None


@pytest.mark.parametrize(("place", "width"), [(300, 1), (-7e5, 0.01), (0.5, 1e-6), (40, 1e-5)])
def test_a_second_peak_is_found_wherever_it_is(place, width):
    grid = grid_of(bell(3 * x, 0, 1) + bell(3 * x, place, width), REALS)
    assert (grid.log_total, grid.mean(0), grid.peaks(0)) == pytest.approx((math.log(2 / 3), place / 6, 2), rel=1e-6)


def test_a_second_peak_among_the_integers():
    assert grid_of(bell(x, 10, 2) + bell(2 * x, 10000, 4) * 2, integers(-100)).mean(0) == pytest.approx(2505)


def test_many_peaks():
    grid = grid_of(bell(call("sin", x), 0.5, 0.1) * bell(x, 3, 10), REALS)
    at = np.linspace(-100, 100, 400001)
    density = stats.norm.pdf(np.sin(at), 0.5, 0.1) * stats.norm.pdf(at, 3, 10)
    assert math.exp(grid.log_total) == pytest.approx(scipy_integrate.trapezoid(density, at), rel=1e-7)


def test_two_strongly_correlated_variables():
    grid = grid_of(bell(x, 50, 2) * bell(y - n(0.4975) * (x - 50), -20, math.sqrt(0.009975)), REALS, REALS)
    assert (grid.log_total, grid.mean(1), grid.variance(0)) == pytest.approx((0, -20, 4), abs=1e-7)
    assert grid.quantile(1, 0.975) == pytest.approx(stats.norm.ppf(0.975, -20))


def test_two_peaks_in_a_plane():
    kernel = bell(3 * x, 3, 0.1) * bell(2 * y, 4, 0.1) + bell(3 * x, -60, 0.1) * bell(2 * y, 30, 0.2)
    grid = grid_of(kernel * bell(x, 0, 1e4) * bell(y, 0, 1e4), REALS, REALS)
    assert (grid.mean(0), grid.mean(1)) == pytest.approx((-9.5, 8.5), rel=1e-5)


def test_an_average_is_given_only_if_it_converges():
    def mean_of(function):
        return average(function, x * exp(-x), Context(), {x: POSITIVE})

    assert mean_of(call("log", x)) == pytest.approx(special.digamma(2), rel=1e-7)
    assert mean_of(call("indicator", chain(x, ">", 3))) == pytest.approx(stats.gamma.sf(3, 2), rel=1e-6)
    assert mean_of(exp(x)) is None
