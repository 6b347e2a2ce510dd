"""How a model is laid out changes no result: the range of its index, its rows, or a density that is given by cases."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import symest

SIZES, COUNTS, COVARIATE = [1.2, 0.7, 2.9, 0.4, 1.8, 2.2], [1, 0, 3, 2, 2, 5], [0.5, 1, 3, 0.2, 1.5, 2]
CLASSICAL = "derive mle, fisher, bias, sufficiency, umvue, interval"
# The law of x[n], in which {n} counts from 1; the data; and what else is said.
SUMMED = [
    ("Normal(mu, v)", SIZES, f"test mu = 0; {CLASSICAL}, test"),
    ("Uniform(0, b)", SIZES, f"test b = 3; {CLASSICAL}, test"),
    ("Poisson(l)", COUNTS, CLASSICAL),
    ("Uniform(0, b)", SIZES, "b ~ Pareto(2, 1)"),
    ("Gamma(a, b)", SIZES, "derive mle, sufficiency"),
]
BY_ROWS = [
    ("Normal(a + b*{n}, v)", SIZES, "derive mle, umvue, interval"),
    ("Cauchy(m*{n}, 1)", SIZES, "derive mle"),
    ("Cauchy(m*{n}, 1)", SIZES, "m ~ Normal(0, 4); derive mmse, evidence"),
    ("Weibull(c, b*z[n])", SIZES, f"z = {COVARIATE}; z > 0"),
    ("Poisson(a + b*z[n])", COUNTS, f"z = {COVARIATE}"),
    ("Laplace(m*{n}, 1)", SIZES, "derive mle"),
]


def numbers(text):
    results = symest.derive(text).to_dict()["results"]
    assert all(result["status"] != "undecided" for result in results.values()), text
    given = {key: result.get("interval") or result.get("value") for key, result in results.items()}
    return {key: np.ravel(value) for key, value in given.items() if value is not None and key != "sufficient"}


def assert_same(found, expected):
    assert expected and found.keys() >= expected.keys()
    for key, value in expected.items():
        assert found[key] == pytest.approx(value, rel=1e-5), key


@pytest.mark.parametrize(("law", "data", "rest"), SUMMED + BY_ROWS)
def test_an_index_may_start_anywhere(law, data, rest):
    expected = numbers(f"x[n] ~ {law.format(n='n')}; x = {data}; {rest}")
    for span, n in (("0..N-1", "(n + 1)"), ("3..N", "(n - 2)")):
        assert_same(numbers(f"x[n] ~ {law.format(n=n)} for n in {span}; x = {data}; {rest}"), expected)


@pytest.mark.parametrize(("law", "data", "rest"), SUMMED)
def test_a_sample_may_stand_in_rows(law, data, rest):
    in_rows = f"x[i,j] ~ {law} for i in 1..k, j in 1..n; x = {[data[:3], data[3:]]}; {rest}"
    assert_same(numbers(in_rows), numbers(f"x ~ {law}; x = {data}; {rest}"))


def test_a_level_in_noise_has_students_interval():
    found = numbers(f"x[n] ~ Normal(A, v) for n in 0..N-1; x = {SIZES}; derive interval, umvue")
    assert found["exact_interval.A"] == pytest.approx(stats.t.interval(0.95, 5, np.mean(SIZES), stats.sem(SIZES)))
    assert found["umvue.v"] == pytest.approx(np.var(SIZES, ddof=1))


@pytest.mark.parametrize("density", ["if(x < 1, t, 1 - t)", "if(x < 1, 2*t*x, 2*(1 - t)*(2 - x))"])
def test_a_density_by_cases_is_a_coin_that_chooses_the_case(density):
    model, tosses = f"x ~ density({density}, 0 < x < 2); x = [0.2, 1.5, 0.7]", "x ~ Bernoulli(t); x = [1, 0, 1]"
    goals = "0 <= t <= 1; derive mle, fisher, bias, umvue"
    assert_same(numbers(f"{model}; {goals}"), numbers(f"{tosses}; {goals}"))
    # With every observation in one case there is no estimate inside the range, so none has a mean.
    assert symest.derive(f"{model}; 0 < t < 1; derive bias").to_dict()["results"]["bias.t"]["status"] == "undecided"
    found = numbers(f"{model}; t ~ Beta(2, 2)")
    assert found["credible_interval.t"] == pytest.approx(stats.beta(4, 3).interval(0.95))


def test_three_shares_that_add_up_to_one():
    limits = "a > 0; b > 0; a + b < 1"
    for law, data in (
        ("Discrete(1: a, 2: b, 3: 1 - a - b)", [1, 2, 1, 3]),
        ("density(if(x < 1, a, if(x < 2, b, 1 - a - b)), 0 < x < 3)", [0.2, 1.5, 0.7, 2.5]),
    ):
        assert_same(numbers(f"x ~ {law}; {limits}; x = {data}"), {"mle.a": 0.5, "mle.b": 0.25})


def test_extra_zeros_are_counted():
    found = symest.derive("x ~ p*Point(0) + (1 - p)*Poisson(l); x = [0, 0, 0, 2, 3, 1]; derive mle, sufficiency")
    results = found.to_dict()["results"]
    rate = optimize.brentq(lambda rate: rate / -math.expm1(-rate) - 2, 0.1, 5)  # the mean of the counts above 0
    assert results["mle.l"]["value"] == pytest.approx(rate)
    assert sorted(results["sufficient"]["value"]) == [3, 6]


@pytest.mark.parametrize(
    ("model", "statistic"),
    [
        ("x[i] ~ censored(Exponential(l), event=d); x = [1, 2, 4]; d = [1, 0, 1]", [2, 7]),
        ("x[i] ~ censored(Normal(m, 1), low=0); x = [0, 2, 4, 0, 0]", [3, 6]),
    ],
)
def test_censoring_adds_a_count_to_the_sufficient_statistic(model, statistic):
    results = symest.derive(f"{model}; derive sufficiency, umvue").to_dict()["results"]
    assert sorted(results["sufficient"]["value"]) == statistic
    assert [result["status"] for key, result in results.items() if key.startswith("umvue")] == ["undecided"]
