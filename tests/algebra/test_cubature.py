"""Quadrature in log space, against SciPy's distributions."""

import math

import numpy as np
import pytest
from scipy import special, stats

from symest.algebra.integrals.axes import Interval, Points
from symest.algebra.integrals.cubature import tabulate

LINE = -math.inf, math.inf


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(1e4, 1e-3),
        stats.norm(-3, 1e5),
        stats.gamma(0.3, scale=7),
        stats.gamma(2e5, scale=1e-9),
        stats.beta(3001, 2001),
        stats.laplace(0.3, 2),
        stats.t(3.5, 2),
        stats.pareto(10, scale=3.7),
        stats.truncnorm(-np.inf, -2),
        stats.lognorm(2),
        stats.poisson(700),
        stats.nbinom(2, 0.01),
    ],
    ids=lambda law: law.dist.name,
)
def test_total_moments_and_quantiles(law):
    discrete = hasattr(law.dist, "pmf")
    log_density = law.logpmf if discrete else law.logpdf
    axis = (Points if discrete else Interval)(*map(float, law.support()))
    grid = tabulate(lambda places: log_density(places[0].x) - 5000, [axis])
    assert grid.log_total == pytest.approx(-5000, abs=1e-7)
    assert (grid.mean(0), grid.variance(0)) == pytest.approx(law.stats(), rel=1e-6)
    assert [grid.quantile(0, p) for p in (0.025, 0.975)] == pytest.approx(law.ppf([0.025, 0.975]), rel=1e-6)


def test_a_pole_at_an_end_that_floats_cannot_approach():
    grid = tabulate(lambda places: 2 * places[0].from_low - 0.95 * places[0].from_high, [Interval(0, 1)])
    assert grid.log_total == pytest.approx(special.betaln(3, 0.05), abs=1e-8)


@pytest.mark.parametrize(("df", "order"), [(1, 0), (2, 1), (3, 2)])
def test_a_moment_that_does_not_exist_is_not_given(df, order):
    assert tabulate(lambda places: stats.t.logpdf(places[0].x, df), [Interval(*LINE)]).orders == [order]


def test_a_divergent_integral_is_not_given():
    assert tabulate(lambda places: -np.log1p(abs(places[0].x)), [Interval(*LINE)]) is None


def test_a_distant_second_peak_is_found_from_a_landmark():
    def two_peaks(places):
        return np.logaddexp(stats.norm.logpdf(places[0].x), stats.norm.logpdf(places[0].x, 300))

    assert tabulate(two_peaks, [Interval(*LINE, [0.2, 300.5])]).mean(0) == pytest.approx(150)


def test_two_strongly_correlated_variables():
    law = stats.multivariate_normal([50, -20], [[4, 1.99], [1.99, 1]])

    def log_density(places):
        points = np.stack(np.broadcast_arrays(*(place.x for place in places)), axis=-1)
        return law.logpdf(points).reshape(points.shape[:-1])

    grid = tabulate(log_density, [Interval(*LINE), Interval(*LINE)])
    assert (grid.log_total, grid.mean(1), grid.variance(0)) == pytest.approx((0, -20, 4), abs=1e-7)
    assert grid.quantile(1, 0.975) == pytest.approx(stats.norm.ppf(0.975, -20))
