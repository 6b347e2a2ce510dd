"""The quantiles of the standard kernels against SciPy's."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from symest.numerics.quantiles import quantile

INF = math.inf
sizes = st.floats(-1, 6).map(lambda exponent: 10**exponent)
LAWS = {
    "Beta": lambda a, b: ([a, b], stats.beta(a, b)),
    "Gamma": lambda a, b: ([a, b], stats.gamma(a, scale=1 / b)),
    "InverseGamma": lambda a, b: ([a, b], stats.invgamma(a, scale=b)),
    "Normal": lambda a, b: ([-a, b], stats.norm(-a, b**0.5)),
    "StudentT": lambda a, b: ([a, 3, b], stats.t(a, 3, b)),
    "Pareto": lambda a, b: ([a, b], stats.pareto(b, scale=a)),
    "Uniform": lambda a, b: ([a, a + b], stats.uniform(a, b)),
}


@pytest.mark.parametrize("family", LAWS)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(sizes, sizes, st.sampled_from([0.025, 0.975]))
def test_whole_densities(family, a, b, level):
    arguments, law = LAWS[family](a, b)
    assert quantile(family, arguments, *law.support(), level) == pytest.approx(law.ppf(level), rel=1e-6)


@pytest.mark.parametrize(("low", "high"), [(0, 1), (-INF, -2), (60, INF), (-80, -79)])
def test_a_truncated_density_far_in_its_tail(low, high):
    assert quantile("Normal", [0, 1], low, high, 0.025) == pytest.approx(stats.truncnorm.ppf(0.025, low, high))
