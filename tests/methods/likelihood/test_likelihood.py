"""The likelihood in its statistics equals the product of SciPy's densities, and what we say of them is true."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symest
from symest.calculus.joint import Likelihood, likelihood
from symest.calculus.joint.numbers import is_true
from symest.errors import ModelError
from symest.formula.evaluate import evaluate
from symest.formula.tree import Formula, Name
from symest.model import read_model
from symest.narrate.page import Page

X = np.array([0.5, 1.25, 2.0, 0.75, 3.5])
Y = np.array([1.5, 0.25, 2.5, 4.0, 1.0])
K = np.array([2, 0, 3, 1, 1])
B = np.array([1, 0, 0, 1, 1])
COLUMNS = {"x": X, "y": Y, "k": K, "z": B}
a, b, v = 0.75, 0.25, 1.5

MODELS: dict[str, Callable[[], Any]] = {
    "y[i] ~ Normal(a + b*x[i], v)": lambda: stats.norm.logpdf(Y, a + b * X, v**0.5),
    "y[i] ~ Normal(a + b*log(x[i]) + k[i], v); x > 0": lambda: stats.norm.logpdf(Y, a + b * np.log(X) + K, v**0.5),
    "y[i] ~ Normal(a + b*x[i] + v*k[i], 2)": lambda: stats.norm.logpdf(Y, a + b * X + v * K, 2**0.5),
    "y[i] ~ Normal(a + b*k[i], v*x[i]); x > 0": lambda: stats.norm.logpdf(Y, a + b * K, (v * X) ** 0.5),
    "y[i] ~ Normal(b*x[i], v*x[i]^2); x > 0": lambda: stats.norm.logpdf(Y, b * X, v**0.5 * X),
    "y[i] ~ Normal(a*exp(b*x[i]), v)": lambda: stats.norm.logpdf(Y, a * np.exp(b * X), v**0.5),
    "x[t] ~ Normal(a + b*(x[t-1] - a), v)": lambda: stats.norm.logpdf(X[1:], a + b * (X[:-1] - a), v**0.5),
    "x[i] ~ Normal(a, v) for i in 1..m; y[j] ~ Normal(a, 2*v) for j in 1..n": lambda: (
        stats.norm.logpdf(X, a, v**0.5) + stats.norm.logpdf(Y, a, (2 * v) ** 0.5)
    ),
    "x[i] ~ Exponential(a); k[i] ~ Poisson(b*x[i])": lambda: (
        stats.expon.logpdf(X, 0, 1 / a) + stats.poisson.logpmf(K, b * X)
    ),
    "k[i] ~ Poisson(exp(a + b*x[i]))": lambda: stats.poisson.logpmf(K, np.exp(a + b * X)),
    "z[i] ~ Bernoulli(sigmoid(a - b*x[i]))": lambda: stats.bernoulli.logpmf(B, stats.logistic.cdf(a - b * X)),
    "z ~ Bernoulli(1 - exp(-a)); a > 0": lambda: stats.bernoulli.logpmf(B, 1 - np.exp(-a)),
    "k ~ Geometric(1/(1 + v)); v > 0": lambda: stats.nbinom.logpmf(K, 1, 1 / (1 + v)),
    "k ~ NegativeBinomial(v, a)": lambda: stats.nbinom.logpmf(K, v, a),
    "k ~ Discrete(0: 1/2 + a/4, 1: (1-a)/4, 2: (1-a)/4, 3: a/4)": lambda: np.log(
        np.array([2 + a, 1 - a, 1 - a, a])[K] / 4
    ),
    "y[i] ~ Uniform(0, 12*a*x[i]); x > 0": lambda: stats.uniform.logpdf(Y, 0, 12 * a * X),
    "x ~ density(a*exp(-a*(x - b)), x > b); a > 0": lambda: stats.expon.logpdf(X, b, 1 / a),
    "x ~ density(exp(-(x - a) - exp(-(x - a))))": lambda: stats.gumbel_r.logpdf(X, a),
    "x ~ Normal(a, a)": lambda: stats.norm.logpdf(X, a, a**0.5),
    "y[t] ~ Normal(a + b*t, 1 + v)": lambda: stats.norm.logpdf(Y, a + b * np.arange(1, 6), (1 + v) ** 0.5),
    "x[t] ~ Normal(a*x[t-1] + b*x[t-2], v)": lambda: stats.norm.logpdf(X[2:], a * X[1:-1] + b * X[:-2], v**0.5),
    "z[t] ~ Bernoulli(a*z[t-1] + b*(1 - z[t-1])); 0 < a < 1; 0 < b < 1": lambda: stats.bernoulli.logpmf(
        B[1:], np.where(B[:-1], a, b)
    ),
    "z[i] ~ Poisson(a*k[i])": lambda: stats.poisson.logpmf(B, a * K),
    "k ~ pmf(-a^(k + 1)/((k + 1)*log(1 - a)), k >= 0); 0 < a < 1": lambda: stats.logser.logpmf(K + 1, a),
    "x ~ StudentT(v, a, b)": lambda: stats.t.logpdf(X, v, a, b),
    "x, y ~ density(a*b*exp(-a*x - b*y), x > 0, y > 0); a > 0; b > 0": lambda: (
        stats.expon.logpdf(X, 0, 1 / a) + stats.expon.logpdf(Y, 0, 1 / b)
    ),
}


def derived(model: str, data: dict[str, Any] | None = None) -> Likelihood:
    problem = read_model(model, data)
    return likelihood(Page(problem.context), problem)


def with_columns(model: str) -> Likelihood:
    names = read_model(model).named("observed", "covariate")
    return derived(model, {name.text: COLUMNS[name.text].tolist() for name in names})


def at_point(found: Likelihood, formula: Formula) -> float:
    return float(evaluate(formula, found.context.fix(found.values), {"a": a, "b": b, "v": v}))


def assert_claims_hold(found: Likelihood) -> None:
    ranges = (statistic.range.relation(statistic.name) for statistic in found.statistics)
    for relation in (*filter(None, ranges), *found.facts):
        assert is_true(found, relation), relation


@pytest.mark.parametrize("model", MODELS)
def test_product_and_logarithm(model: str) -> None:
    found, expected = with_columns(model), MODELS[model]().sum()
    assert at_point(found, found.log) == pytest.approx(expected)
    assert np.log(at_point(found, found.head)) == pytest.approx(expected)
    assert_claims_hold(found)


@pytest.mark.parametrize(
    "family", ["Gamma(a, b)", "InverseGaussian(a, b)", "Pareto(a, b)", "Beta(a, b)", "Uniform(a, b)"]
)
@settings(max_examples=6)
@given(data=st.lists(st.integers(1, 9).map(lambda k: k / 10), min_size=1, max_size=5))
def test_ranges_and_facts_hold_for_any_data(family: str, data: list[float]) -> None:
    assert_claims_hold(derived(f"x ~ {family}", {"x": data}))


def test_likelihood_is_zero_outside_a_moving_support() -> None:
    found = with_columns("x ~ Uniform(0, v)")
    assert at_point(found, found.head) == 0


@pytest.mark.parametrize(
    ("model", "names"),
    [
        ("x ~ Bernoulli(p)", ["S"]),
        ("x ~ Bernoulli(S)", ["S_x"]),
        ("x ~ Normal(m, v)", ["bar:x", "S_xx"]),
        ("x ~ Normal(m, v); known m", ["Q"]),
        ("x ~ Uniform(a, b)", ["x_(1)", "x_(N)"]),
        ("x ~ Discrete(0: 1 - p, 5: p)", ["N_0", "N_5"]),
        ("x ~ Discrete(0.5: 1 - p, 1.5: p)", ["N_1", "N_2"]),
        ("x ~ Normal(t, t)", ["Q", "S"]),
        ("height ~ Normal(m, v)", ["bar:height", "S_hh"]),
        ("x1 ~ Poisson(a); x2 ~ Poisson(b)", ["S_1", "S_2"]),
        ("x ~ Cauchy(m, 1)", []),
    ],
)
def test_statistics_have_their_usual_names(model: str, names: list[str]) -> None:
    assert [statistic.name.text for statistic in derived(model).statistics] == names


@pytest.mark.parametrize(
    ("model", "sufficient"),
    [
        ("x ~ Normal(m, 1)", r"$\bar x$, the sample mean"),
        ("x ~ Normal(t, t)", "$Q$, the sum of their squares"),
        ("x ~ Gamma(a, 1)", "$T$, the sum of their logarithms"),
        ("y[i] ~ Poisson(r*t[i])", "$S_y$, their total"),
        ("y[i] ~ Normal(a + b*x[i], 1)", r"$\bar y$ and $S_{xy}$"),
    ],
)
def test_only_what_meets_a_parameter_is_called_sufficient(model: str, sufficient: str) -> None:
    assert f"only through {sufficient}, so" in symest.derive(model).to_markdown()


def test_data_that_no_parameter_allows_are_refused() -> None:
    with pytest.raises(ModelError, match="whatever the parameters"):
        derived("y[i] ~ Poisson(a*t[i]); t = [0, 1]; y = [1, 2]")


def test_centred_statistics_follow_from_raw_sums() -> None:
    found = derived("x ~ Normal(m, v); N = 4; sum(x) = 10; sum(x^2) = 30")  # the sample 1, 2, 3, 4
    assert (found.values["bar:x"], found.values["S_xx"]) == (Fraction(5, 2), 5)


def test_a_missing_summary_is_named_only_when_it_is_needed() -> None:
    found = derived("x ~ Normal(m, v); N = 4; sum(x) = 10")
    found.require(Name("bar:x"))
    with pytest.raises(ModelError, match=r"sum\(x\^2\)"):
        found.require(Name("S_xx"))


@pytest.mark.parametrize(
    "model",
    [
        "x ~ Bernoulli(p); N = 10; sum(x) = 12",
        "x ~ Bernoulli(p); N = 10; mean(x) = 0.25",
        "x ~ Normal(m, v); N = 4; sum(x) = 10; sum(x^2) = 20",
        "x ~ Gamma(a, b); N = 4; sum(x) = 4; sum(log(x)) = 1",
    ],
)
def test_summaries_of_no_sample_are_refused(model: str) -> None:
    with pytest.raises(ModelError):
        derived(model)
