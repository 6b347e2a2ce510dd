"""Each kind of argument, on answers that were worked out independently."""

from __future__ import annotations

import math
import re

import numpy as np
import pytest
from scipy import optimize, special, stats

import symest

TWO_SAMPLES = "x[i] ~ {} for i in 1..m; y[j] ~ {} for j in 1..n; "
MIXTURE = "x ~ density(exp(-x^2/2)/sqrt(8*pi) + exp(-(x-m)^2/(2*v))/sqrt(8*pi*v)); v > 0; "


def estimates(model: str) -> dict[str, dict]:
    results = symest.derive(model).to_dict()["results"]
    return {key.partition(".")[2]: result for key, result in results.items() if key.startswith(("mle.", "map."))}


def values(model: str) -> dict[str, float]:
    return {name: result.get("value") for name, result in estimates(model).items()}


def prose(model: str, **options: str) -> str:
    return re.sub(r"\s+", " ", symest.derive(model).to_text(**options))


CLOSED = [
    # degenerate samples
    ("x ~ Bernoulli(p); x = [0, 0]", {"p": 0}),
    ("x ~ Discrete(0: (1-p)^2, 1: 2*p*(1-p), 2: p^2); x = [2, 2]", {"p": 1}),
    # supports that move
    ("x ~ Uniform(0, 1/t); x = [1, 4]", {"t": 1 / 4}),
    ("x ~ Uniform(t, 2*t); x = [3, 4]", {"t": 2}),
    ("x ~ Uniform(t, t^2); t > 1; x = [3, 5]", {"t": math.sqrt(5)}),
    ("x ~ Uniform(m - w, m + w); x = [1, 2, 5]", {"m": 3, "w": 2}),
    ("x ~ Uniform(t - 1/2, t + 1/2); x = [1, 2]", {"t": 1.5}),
    ("x ~ density(r*exp(-r*(x - t)), x >= t); r > 0; x = [1, 2, 6]", {"r": 1 / 2, "t": 1}),
    # integers and listed values
    ("x ~ DiscreteUniform(a, b); x = [3, 7, 4]", {"a": 3, "b": 7}),
    ("x ~ Uniform(0, k); k: integer; x = [3.2, 5.5]", {"k": 6}),
    ("x ~ Poisson(k); k: integer; k >= 1; x = [1, 1, 1, 2, 2, 1, 2, 2, 1, 1, 2]", {"k": 2}),  # the mean is below 1.5
    ("x ~ Bernoulli(p); p in {0, 1/2, 1}; x = [1, 1]", {"p": 1}),
    # kinks
    ("x ~ Laplace(m, b); x = [1, 2, 6]", {"m": 2, "b": 5 / 3}),
    ("x ~ Laplace(m, 1); m >= 0; x = [-1, -2, 3]", {"m": 0}),
    ("x ~ Normal(m, 1); m ~ Laplace(0, 1/2); x = [1, 2]; derive map", {"m": 1 / 2}),
    ("x ~ Normal(m, 1); m ~ Laplace(0, 1/2); x = [1, -2]; derive map", {"m": 0}),
    # constraints
    ("x ~ Bernoulli(1/4 + t/2); 0 <= t <= 1; x = [0, 0, 0, 0, 1]", {"t": 0}),
    ("x ~ Normal(m, v); m >= 0; x = [-1, -3]", {"m": 0, "v": 5}),
    ("x ~ Exponential(r); r <= 2; x = [0.1, 0.2]", {"r": 2}),
    (TWO_SAMPLES.format("Normal(a, 1)", "Normal(b, 1)") + "a <= b; x = [3, 4]; y = [1]", {"a": 8 / 3, "b": 8 / 3}),
    (TWO_SAMPLES.format("Normal(a, 1)", "Normal(b, 1)") + "a <= b; x = [3, 4]; y = [5]", {"a": 3.5, "b": 5}),
    # two roots, and a ridge that shrinks to a point
    ("x ~ Normal(t, t); t > 0; x = [1, 1, 2, 0, 2]", {"t": 1}),
    ("x ~ Bernoulli(p*q); 0 <= p <= 1; 0 <= q <= 1; x = [1, 1]", {"p": 1, "q": 1}),
]


@pytest.mark.parametrize(("model", "expected"), CLOSED)
def test_closed_forms(model, expected):
    found = estimates(model)
    assert {name: result["value"] for name, result in found.items()} == pytest.approx(expected)
    assert {(result["status"], result["maximum"]) for result in found.values()} == {("closed", "global")}


@pytest.mark.parametrize(
    ("model", "name", "conditions"),
    [
        ("x ~ Bernoulli(p)", "p", []),
        ("x ~ Discrete(1: a, 2: b, 3: 1 - a - b)", "a", []),
        ("x ~ Bernoulli(sigmoid(t))", "t", ["0 < S < N"]),
        ("x ~ Normal(m, v)", "v", ["S_{xx} > 0"]),
        ("x ~ Normal(m, v); v >= 1", "v", []),
        (TWO_SAMPLES.format("Poisson(a)", "Poisson(a*r)"), "r", ["S_x > 0"]),
    ],
)
def test_a_formula_keeps_just_the_conditions_that_it_needs(model, name, conditions):
    assert estimates(model)[name].get("conditions", []) == conditions


@pytest.mark.parametrize(
    "model",
    [
        "x ~ Normal(m, v); x = [2, 2]",
        "x ~ Pareto(m, a); x = [3, 3]",
        "x ~ Gamma(a, b); x = [2, 2]",
        "x ~ Weibull(k, s); x = [1.57, 1.57]",
        "x ~ Beta(a, b); x = [0.39]",
        "x ~ Cauchy(m, s); x = [1, 1, 1, 4]",
        MIXTURE + "x = [0.1, -0.5, 2.2]",
        "x ~ Bernoulli(p); 0 < p < 1; x = [1, 1]",
        "x ~ Poisson(exp(t)); x = [0, 0]",
        "x ~ Logistic(m, 1); m < 0; x = [1, 2]",
        "x ~ Bernoulli(p); p ~ Beta(1/2, 1/2); x = [1]; derive map",
        "y[i] ~ Normal(a + b*x[i], v); x = [1, 2, 3]; y = [2, 4, 6]",
        "y[i] ~ Bernoulli(sigmoid(a + b*x[i])); x = [1, 2, 2, 4]; y = [0, 0, 1, 1]",
        "y[i] ~ Poisson(exp(a + b*x[i])); x = [1, 2, 3]; y = [0, 0, 4]",
        TWO_SAMPLES.format("Poisson(a)", "Poisson(a*r)") + "x = [0, 0]; y = [1]",
    ],
)
def test_no_maximum(model):
    assert {result["status"] for result in estimates(model).values()} == {"none"}


@pytest.mark.parametrize(
    ("model", "name", "interval"),
    [
        ("x ~ Uniform(t, t + 1); t >= 0; x = [0.3, 0.5]", "t", [0, 0.3]),
        ("x ~ DiscreteUniform(k, k + 5); x = [3, 4, 6]", "k", [1, 3]),
        ("x ~ Laplace(2*t, 1); x = [3, 5, 4, 9]", "t", [2, 2.5]),
        ("y[i] ~ Laplace(w*x[i] + c, 1); x = [1, 2, 3, 4, 6]; y = [0, 1, 3, 4, 4]", "w", [0.75, 1]),
        ("x ~ Normal(k, 1); k: integer; x = [2, 3]", "k", None),
        ("x ~ Cauchy(m, 1); x = [-3, 3]", "m", None),
        ("x ~ Bernoulli(2*a*(1 - a)); 0 <= a <= 1; x = [0, 0]", "a", None),
        ("x ~ Bernoulli(p*q); 0 <= p <= 1; 0 <= q <= 1; x = [1, 0, 0]", "p", None),
        ("x ~ Poisson(a*b); a >= 0; b >= 0; x = [0, 0]", "a", None),
        ("y[i] ~ Normal(a + b*x[i], v); x = [1, 1, 1]; y = [2, 4, 7]", "a", None),
    ],
)
def test_several_maximisers(model, name, interval):
    result = estimates(model)[name]
    assert (result["status"], result.get("value")) == ("not unique", None)
    assert result.get("interval") == (interval and pytest.approx(interval))


def test_what_the_data_do_determine_is_still_estimated():
    assert values("x ~ Normal(m, u + v); u > 0; v > 0; x = [1, 2, 6]") == {"m": 3, "u": None, "v": None}
    assert values("x ~ Laplace(m, b); x = [1, 2, 4, 7]") == {"m": None, "b": 2}


DATA = [0.8, 2.3, 1.1, 3.7, 0.4, 1.9, 2.6]
SHARES = [0.62, 0.91, 0.35, 0.78, 0.55]


@pytest.mark.parametrize(
    ("family", "data", "fit", "maximum"),
    [
        ("Gamma(a, scale=s)", DATA, lambda x: stats.gamma.fit(x, floc=0)[::2], "global"),
        ("Weibull(k, s)", DATA, lambda x: stats.weibull_min.fit(x, floc=0)[::2], "global"),
        ("Weibull(k, s)", [1000, 1010, 990, 1003], lambda x: _weibull_in_thousands(x), "global"),
        ("Beta(a, b)", SHARES, lambda x: stats.beta.fit(x, floc=0, fscale=1)[:2], "global"),
        ("Logistic(m, s)", DATA, stats.logistic.fit, "global"),
        ("Cauchy(0, s)", DATA, lambda x: stats.cauchy.fit(x, floc=0)[1:], "global"),
        ("Cauchy(m, s)", DATA, stats.cauchy.fit, "local"),
    ],
)
def test_numerical_solutions_match_scipy(family, data, fit, maximum):
    found = estimates(f"x ~ {family}; x = {data}").values()
    assert [result["value"] for result in found] == pytest.approx(fit(data), rel=1e-3)
    assert {(result["status"], result["maximum"]) for result in found} == {("numeric", maximum)}


def _weibull_in_thousands(x):
    shape, _, scale = stats.weibull_min.fit(np.array(x) / 1000, 150, floc=0)
    return shape, 1000 * scale


def test_a_huge_shape_is_not_lost_to_rounding():
    x = np.array([0.1, 0.2, 0.4])
    shape = values("x ~ Gamma(a, b); x = [10000000.1, 10000000.2, 10000000.4]")["a"]
    assert shape == pytest.approx(1e14 / x.var(), rel=1e-6)


@pytest.mark.parametrize("copies", [1, 4])
def test_the_search_goes_past_the_nearest_peak(copies):
    x = np.array([-9.0, -8.6, 1.0, 12.0, 12.3, 12.9] * copies)
    grid = np.linspace(-20, 20, 40001)
    result = estimates(f"x ~ Cauchy(m, 1); x = {x.tolist()}")["m"]
    assert result["value"] == pytest.approx(grid[stats.cauchy.logpdf(x, grid[:, None]).sum(1).argmax()], abs=1e-3)
    assert result["maximum"] == ("global" if copies == 1 else "local")


def test_logistic_regression_far_from_the_origin():
    x, y = np.arange(1990.0, 2020, 5), np.array([0, 0, 1, 0, 1, 1])
    found = values(f"y[i] ~ Bernoulli(sigmoid(a + b*x[i])); x = {x.tolist()}; y = {y.tolist()}")
    residuals = y - special.expit(found["a"] + found["b"] * x)
    assert [residuals.sum(), residuals @ x] == pytest.approx([0, 0], abs=1e-7)


def test_a_maximum_on_a_wall():
    """The first rate is 0, which leaves b(x - 1) and a Poisson estimate."""
    found = values("y[i] ~ Poisson(a + b*x[i]); x = [1, 2, 3, 4]; y = [0, 0, 3, 4]")
    assert found == pytest.approx({"a": -7 / 6, "b": 7 / 6})


def test_capture_and_recapture():
    model = "x ~ pmf(binomial(10, x)*binomial(M - 10, 8 - x)/binomial(M, 8), 0 <= x <= 8); M: integer; M >= 18; x = [3]"
    assert values(model) == {"M": 10 * 8 // 3}


def test_a_peak_between_kinks_is_found_to_full_precision():
    model = TWO_SAMPLES.format("Laplace(c, 1)", "Normal(c, 1)") + "x = [1, 5]; y = [2.1]"
    best = optimize.minimize_scalar(lambda c: abs(1 - c) + abs(5 - c) + (2.1 - c) ** 2 / 2).x
    assert values(model)["c"] == pytest.approx(round(best, 4), rel=1e-12)


def test_what_cannot_be_settled_keeps_its_steps_and_says_why():
    derivation = symest.derive("x ~ Cauchy(m, s); x = [1, 2]").to_dict()
    assert derivation["results"]["mle.m"]["status"] == "undecided"
    assert "ridge" in derivation["results"]["mle.m"]["reason"]
    assert any(r"\frac{\partial" in step["latex"] for step in derivation["steps"])


def test_a_plateau_towards_infinity_is_no_peak():
    result = estimates("x ~ Laplace(exp(a), b); b >= 1; b < 3; x = [1.66, -3.06, -0.12, -1.08, 2.41]")["a"]
    assert result["status"] in ("none", "undecided")


def test_the_first_order_condition_is_solved_in_steps():
    text = prose("x ~ Bernoulli(p)")
    steps = ["S/p − (N − S)/(1 − p) = 0", "Multiply both sides by p(1 − p)", "S − Np = 0", "p = S/N", "N − S > 0"]
    places = [text.index(step) for step in steps]
    assert places == sorted(places)


def test_a_residual_sum_gets_a_letter():
    text = prose("y[i] ~ Normal(w*x[i] + b, v)")
    assert "R = S_yy − S_xy²/Sₓₓ" in text
    assert "v = R/N" in text


def test_a_boundary_case_tells_of_every_parameter():
    chain = "z[t] ~ Bernoulli(a*z[t-1] + b*(1 - z[t-1])); 0 <= a <= 1; 0 <= b <= 1"
    rows = [line for line in symest.derive(chain).to_markdown().splitlines() if line.startswith("| $N_{11}")]
    assert len(rows) > 2
    for row in rows:  # with no step from state 1, every value of a does equally well
        free = "$N_{11} = 0$, $N_{10} = 0$" in row
        assert "not unique" in row if free else "$a = " in row and "$b = " in row
