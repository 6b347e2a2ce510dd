"""Bias and mean squared error against exact enumeration and simulation."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import symest

DRAWS = 200_000
X = np.array([1.0, 2, 4, 5, 7, 8, 9, 12])
N = len(X)


def line(y):
    slope = (y - y.mean(1, keepdims=True)) @ (X - X.mean()) / ((X - X.mean()) ** 2).sum()
    intercept = y.mean(1) - slope * X.mean()
    return {"a": intercept, "b": slope, "v": ((y - intercept[:, None] - slope[:, None] * X) ** 2).mean(1)}


# The model, the true values with those of derived quantities, its distribution, and the estimators on rows of data.
SIMULATED = [
    ("x ~ Normal(m, v)", {"m": 1, "v": 3}, stats.norm(1, 3**0.5), lambda x: {"m": x.mean(1), "v": x.var(1)}),
    ("x ~ Normal(m, sd=s)", {"m": 1, "s": 2}, stats.norm(1, 2), lambda x: {"s": x.std(1)}),
    ("x ~ Normal(m, 1); m >= 0", {"m": 0.25}, stats.norm(0.25), lambda x: {"m": np.maximum(x.mean(1), 0)}),
    (
        "x ~ Normal(m, 1); q = m^2; g = exp(m)",
        {"m": 0.5, "q": 0.25, "g": math.exp(0.5)},
        stats.norm(0.5),
        lambda x: {"q": x.mean(1) ** 2, "g": np.exp(x.mean(1))},
    ),
    (
        "x ~ Exponential(r); g = log(r)",
        {"r": 2, "g": math.log(2)},
        stats.expon(scale=0.5),
        lambda x: {"r": 1 / x.mean(1), "g": -np.log(x.mean(1))},
    ),
    ("x ~ Gamma(3, b)", {"b": 2}, stats.gamma(3, scale=0.5), lambda x: {"b": 3 / x.mean(1)}),
    ("x ~ Rayleigh(s)", {"s": 2}, stats.rayleigh(scale=2), lambda x: {"s": np.sqrt((x**2).mean(1) / 2)}),
    ("x ~ Beta(a, 1)", {"a": 2}, stats.beta(2, 1), lambda x: {"a": -1 / np.log(x).mean(1)}),
    ("x ~ Uniform(a, b)", {"a": 1, "b": 4}, stats.uniform(1, 3), lambda x: {"a": x.min(1), "b": x.max(1)}),
    ("x ~ Uniform(-t, t)", {"t": 2}, stats.uniform(-2, 4), lambda x: {"t": abs(x).max(1)}),
    ("x ~ Uniform(t, 2*t)", {"t": 2}, stats.uniform(2, 2), lambda x: {"t": x.max(1) / 2}),
    (
        "x ~ Pareto(m, a)",
        {"m": 2, "a": 3},
        stats.pareto(3, scale=2),
        lambda x: {"m": x.min(1), "a": 1 / np.log(x / x.min(1, keepdims=True)).mean(1)},
    ),
    ("y[i] ~ Normal(a + b*x[i], v)", {"a": 1, "b": 2, "v": 4}, stats.norm(1 + 2 * X, 2), line),
    ("y[i] ~ Poisson(r*x[i])", {"r": 0.5}, stats.poisson(0.5 * X), lambda y: {"r": y.sum(1) / X.sum()}),
]


@pytest.mark.parametrize(("model", "point", "law", "estimate"), SIMULATED, ids=[case[0] for case in SIMULATED])
def test_against_simulation(derived, model, point, law, estimate):
    results = derived(f"{model}; derive bias")
    for name, estimates in estimate(law.rvs((DRAWS, N), random_state=0)).items():
        for kind, errors in (("bias", estimates - point[name]), ("mse", (estimates - point[name]) ** 2)):
            exact = results[f"{kind}.{name}"].at(N=N, x=list(X), **point)
            assert exact == approx(errors.mean(), abs=5 * errors.std() / DRAWS**0.5), (kind, name)


# The model, the true values, each value's probability, the name, and the estimator.
ENUMERATED = [
    ("x ~ Bernoulli(p); v = p*(1 - p)", {"p": 0.3, "v": 0.21}, {0: 0.7, 1: 0.3}, "v", np.var),
    ("x ~ Bernoulli(p); p <= 1/2", {"p": 0.3}, {0: 0.7, 1: 0.3}, "p", lambda x: min(np.mean(x), 0.5)),
    ("x ~ DiscreteUniform(1, m)", {"m": 4}, dict.fromkeys(range(1, 5), 0.25), "m", max),
    ("x ~ Geometric(p)", {"p": 0.8}, {k: 0.8 * 0.2**k for k in range(14)}, "p", lambda x: 1 / (1 + sum(x) / 3)),
    (
        "x ~ Poisson(r); z = exp(-r)",
        {"r": 0.5, "z": math.exp(-0.5)},
        {k: stats.poisson.pmf(k, 0.5) for k in range(12)},
        "z",
        lambda x: math.exp(-sum(x) / 3),
    ),
    (
        "x ~ Discrete(0: (1-t)^2, 1: 2*t*(1-t), 2: t^2)",
        {"t": 0.3},
        {0: 0.49, 1: 0.42, 2: 0.09},
        "t",
        lambda x: sum(x) / 6,
    ),
]


@pytest.mark.parametrize(("model", "point", "law", "name", "estimate"), ENUMERATED, ids=[c[0] for c in ENUMERATED])
def test_against_enumeration(derived, model, point, law, name, estimate):
    results = derived(f"{model}; derive bias")
    errors = [(math.prod(map(law.get, x)), estimate(x) - point[name]) for x in itertools.product(law, repeat=3)]
    for order, kind in enumerate(("bias", "mse"), 1):
        expected = sum(chance * error**order for chance, error in errors)
        assert results[f"{kind}.{name}"].at(N=3, **point) == approx(expected, abs=1e-7)


@settings(max_examples=3)
@given(st.integers(1, 4), st.lists(st.integers(-3, 3), min_size=2, max_size=2).filter(any))
def test_any_quadratic_in_a_binomial_probability(trials, coefficients):
    a, b = coefficients
    model = f"x ~ Binomial({trials}, p); g = ({a})*p + ({b})*p^2; N = 2; derive bias"
    result = symest.derive(model)["mse.g"].sympy
    count = np.arange(2 * trials + 1)
    estimates = a * count / (2 * trials) + b * (count / (2 * trials)) ** 2
    expected = stats.binom.pmf(count, 2 * trials, 0.25) @ (estimates - a / 4 - b / 16) ** 2
    assert float(result.subs(dict.fromkeys(result.free_symbols, 0.25))) == approx(expected)


def test_pooled_variance(derived):
    results = derived("x[i] ~ Normal(a, v) for i in 1..m; y[j] ~ Normal(b, v) for j in 1..n; derive bias")
    law = stats.chi2(7, scale=3 / 9)
    assert results["bias.v"].at(m=4, n=5, v=3) == approx(law.mean() - 3)
    assert results["mse.v"].at(m=4, n=5, v=3) == approx(law.var() + (law.mean() - 3) ** 2)


def test_conditions_on_the_sample_size(derived):
    results = derived("x ~ Exponential(r); derive bias")
    assert (results["bias.r"]["conditions"], results["mse.r"]["conditions"]) == (["N > 1"], ["N > 2"])
    results = derived("x ~ Exponential(r); x = [1, 3]; derive bias")
    assert (results["bias.r"]["status"], results["mse.r"]["status"]) == ("closed", "none")


@pytest.mark.parametrize(
    "model", ["x ~ Bernoulli(p); g = p/(1 - p)", "x ~ Poisson(exp(g))", "x ~ Normal(m, 1); g = 1/m"]
)
def test_an_estimator_with_no_expectation(derived, model):
    results = derived(f"{model}; derive bias")
    assert (results["bias.g"]["status"], results["mse.g"]["status"]) == ("none", "none")


@pytest.mark.parametrize(
    "model",
    [
        "x ~ Laplace(m, b)",  # the median inside the estimator is random too
        "x ~ Gamma(b, 1)",
        "x[t] ~ Normal(b*x[t-1], 1)",
        "x[n] ~ Normal(m, 1); y[n] ~ Normal(x[n] + b, 1)",
    ],
)
def test_what_is_not_derived_is_undecided(derived, model):
    result = derived(f"{model}; derive bias")["bias.b"]
    assert result["status"] == "undecided"
    assert result["reason"]


def test_efficiency_is_claimed_only_where_the_bound_is_met():
    claim = "equals the Cramér–Rao bound"
    assert claim in symest.derive("x ~ Poisson(r); derive fisher, bias").to_markdown()
    assert claim not in symest.derive("x ~ Exponential(r); derive fisher, bias").to_markdown()
