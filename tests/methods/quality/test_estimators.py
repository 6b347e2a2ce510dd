"""Own estimators against simulation, moment estimates against SciPy's moments, linear ones against least squares."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import symest
from symest.methods.plan import transcribe
from symest.model import read_model

DRAWS, N = 100_000, 6

# The model with its estimator T, the true values, the target's, the distribution, and T on rows of data.
OWN = [
    ("x ~ Uniform(0, t); T = 2*mean(x); T estimates t", {"t": 3}, 3, stats.uniform(0, 3), lambda x: 2 * x.mean(1)),
    (
        "x ~ Bernoulli(p); T = (sum(x) + 1)/(N + 2); T estimates p",
        {"p": 0.3},
        0.3,
        stats.bernoulli(0.3),
        lambda x: (x.sum(1) + 1) / (N + 2),
    ),
    (
        "x ~ Exponential(scale=b); T = N*min(x); T estimates b",
        {"b": 2},
        2,
        stats.expon(scale=2),
        lambda x: N * x.min(1),
    ),
    (
        "x ~ Uniform(a, b); r = b - a; T = max(x) - min(x); T estimates r",
        {"a": 1, "b": 4},
        3,
        stats.uniform(1, 3),
        lambda x: np.ptp(x, axis=1),
    ),
    (
        "x ~ Poisson(r); g = exp(-r); T = (x[1] = 0); T estimates g",
        {"r": 0.7},
        np.exp(-0.7),
        stats.poisson(0.7),
        lambda x: 1.0 * (x[:, 0] == 0),
    ),
]


@pytest.mark.parametrize(("model", "point", "target", "law", "estimate"), OWN, ids=[case[0] for case in OWN])
def test_own_estimators_against_simulation(derived, model, point, target, law, estimate):
    results, values = derived(f"{model}; derive bias"), estimate(law.rvs((DRAWS, N), random_state=1))
    draws = {"bias": values - target, "variance": (values - values.mean()) ** 2, "mse": (values - target) ** 2}
    for kind, each in draws.items():
        assert results[f"{kind}.T"].at(N=N, **point) == approx(each.mean(), abs=5 * each.std() / DRAWS**0.5), kind


@pytest.mark.parametrize(("estimator", "best"), [("c*sum(x)", 1 / (N + 1)), ("sum(x)/(N + c)", 1)])
def test_the_best_constant(derived, estimator, best):
    assert derived(f"x ~ Exponential(scale=b); T = {estimator}; T estimates b; derive bias")["best.c"].at(
        N=N
    ) == approx(best)


def test_no_constant_is_best_if_it_needs_the_parameter(derived):
    assert derived("x ~ Normal(m, 1); T = c*mean(x); T estimates m; derive bias")["best.c"]["status"] == "none"


def test_two_moments_do_not_give_the_variance_of_a_variance(derived):
    results = derived("x ~ Moments(m, v); T = sum((x - mean(x))^2)/N; T estimates v; derive bias")
    assert results["bias.T"].at(N=4, v=2) == approx(-0.5)
    assert results["variance.T"]["status"] == "undecided"


@pytest.mark.parametrize(
    ("model", "statuses"),
    [("x ~ Cauchy(m, 1)", ["none", "none"]), ("x ~ StudentT(2, m, 1)", ["closed", "none"])],
)
def test_a_mean_of_heavy_tails(derived, model, statuses):
    results = derived(f"{model}; T = mean(x); T estimates m; derive bias")
    assert [results[key]["status"] for key in ("bias.T", "variance.T")] == statuses


def test_a_condition_that_was_only_sufficient_denies_nothing(derived):
    """With one observation the range is 0, and has every moment; the joint density of two extremes needs two."""
    result = derived("x ~ Uniform(0, t); T = max(x) - min(x); T estimates t; N = 1; derive bias")["bias.T"]
    assert result["status"] == "undecided"


def test_estimators_are_compared_and_drawn():
    model = "x ~ Uniform(0, t); T = 2*mean(x); U = (N + 1)/N*max(x); T estimates t; U estimates t; derive bias"
    assert "$U$ is never above that of $T$, and is below it when $N > 1$" in symest.derive(model).to_markdown()
    (plot,) = transcribe(read_model(model)).plots
    for series, divisor in zip(plot.series, (30, 120), strict=True):
        assert [y for _, y in series.points] == approx([x**2 / divisor for x, _ in series.points])


X = [0.18, 0.53, 0.11, 0.87, 0.4, 0.19, 0.26]
FITTED = {
    "Gamma(a, b)": (lambda a, b: stats.gamma(a, scale=1 / b), (1, 2)),
    "Beta(a, b)": (stats.beta, (1, 2)),
    "Uniform(a, b)": (lambda a, b: stats.uniform(a, b - a), (1, 2)),
    "Laplace(0, a)": (lambda a: stats.laplace(0, a), (2,)),
    "Pareto(1/10, a)": (lambda a: stats.pareto(a, scale=0.1), (1,)),
}


@pytest.mark.parametrize("declared", FITTED)
def test_the_fitted_model_has_the_moments_of_the_sample(derived, declared):
    (family, orders), results = FITTED[declared], derived(f"x ~ {declared}; x = {X}; derive moments")
    law = family(*(results[f"moments.{name}"]["value"] for name in "ab"[: len(orders)]))
    assert [law.moment(k) for k in orders] == approx([np.mean(np.power(X, k)) for k in orders])


@pytest.mark.parametrize(
    "model",
    [
        "x ~ Cauchy(t, 1)",
        "x ~ density(t/x^2, x >= t); t > 0",
        "x ~ Gamma(t, b); x = [2, 2]",
        "x ~ Normal(sqrt(t), 1); t > 0; x = [-1, 0]",
    ],
)
def test_no_moment_estimate(derived, model):
    assert derived(f"{model}; derive moments")["moments.t"]["status"] == "none"


H, Y, V = np.array([[1, 0], [1, 1], [1, 3], [2, 1]]), np.array([1, 2, 4, 2]), np.array([1, 2, 1, 4])
DESIGN = f"t: vector(p); y[n] ~ Moments(h[n]'*t, v[n]); h = {H.tolist()}; y = {Y.tolist()}; v = {V.tolist()}"


def test_the_unbiased_estimator_of_a_vector_is_weighted_least_squares(derived):
    results = derived(f"{DESIGN}; derive blue")
    assert results["blue.t"]["value"] == approx(np.linalg.lstsq(H / V[:, None] ** 0.5, Y / V**0.5)[0])
    assert np.array(results["blue_variance.t"]["value"]) == approx(np.linalg.inv(H.T / V @ H))


def test_the_linear_estimator_of_a_vector_against_the_covariance_form(derived):
    mean, prior = np.array([1, -1]), np.array([[2, 1], [1, 3]])
    results = derived(f"{DESIGN}; t ~ Moments(m, P); m = {mean.tolist()}; P = {prior.tolist()}; derive lmmse")
    gain = prior @ H.T @ np.linalg.inv(H @ prior @ H.T + np.diag(V))
    assert results["lmmse.t"]["value"] == approx(mean + gain @ (Y - H @ mean))
    assert np.array(results["lmmse_mse.t"]["value"]) == approx(prior - gain @ H @ prior)


def test_a_line_and_a_point_on_it(derived):
    results = derived(f"x[n] ~ Moments(A + B*n, v) for n in 0..N-1; g = A + 5*B; x = {Y.tolist()}; derive blue")
    slope, intercept = np.polyfit(range(4), Y, 1)
    assert [results[f"blue.{name}"]["value"] for name in "ABg"] == approx([intercept, slope, intercept + 5 * slope])
    assert results["blue.v"]["status"] == "none"


def test_no_weights_are_best_if_they_need_a_parameter(derived):
    assert (
        derived("x[i] ~ Moments(m, v) for i in 1..a; y[j] ~ Moments(m, w) for j in 1..b; derive blue")["blue.m"][
            "status"
        ]
        == "none"
    )
