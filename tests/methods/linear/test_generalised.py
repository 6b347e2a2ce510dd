"""Regressions on a linear predictor against SciPy's densities and optimiser."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import expit

import symest

RANDOM = np.random.default_rng(6)
X = RANDOM.normal(size=(14, 2)).round(2)
ONES = np.column_stack([X, np.ones(14)])
BITS, COUNTS, SIZES = RANDOM.integers(0, 2, 14), RANDOM.integers(0, 6, 14), RANDOM.uniform(0.5, 4, 14).round(2)
ETA = "(w'*x[i] + b)"
LOGISTIC = f"w: vector(d); y[i] ~ Bernoulli(sigmoid{ETA})"


def results(model, **data):
    return symest.derive(model, data).to_dict()["results"]


def estimate(found, kind="mle"):
    return np.array([*found[f"{kind}.w"]["value"], found[f"{kind}.b"]["value"]])


def maximiser(objective):
    return optimize.minimize(lambda theta: -objective(theta), np.zeros(3), method="BFGS", jac="3-point", tol=1e-10).x


@pytest.mark.parametrize(
    "family, y, log_density, maximum",
    [
        (f"Bernoulli(1/(1 + exp(-{ETA})))", BITS, lambda y, eta: stats.bernoulli.logpmf(y, expit(eta)), "global"),
        (
            f"Bernoulli(1 - exp(-exp{ETA}))",
            BITS,
            lambda y, eta: stats.bernoulli.logpmf(y, -np.expm1(-np.exp(eta))),
            "global",
        ),
        (f"Binomial(6, sigmoid{ETA})", COUNTS, lambda y, eta: stats.binom.logpmf(y, 6, expit(eta)), "global"),
        (f"Poisson(3*exp{ETA})", COUNTS, lambda y, eta: stats.poisson.logpmf(y, 3 * np.exp(eta)), "global"),
        (f"Gamma(2, scale=exp{ETA})", SIZES, lambda y, eta: stats.gamma.logpdf(y, 2, scale=np.exp(eta)), "global"),
        (f"StudentT(4, {ETA}, 1)", SIZES, lambda y, eta: stats.t.logpdf(y - eta, 4), "local"),
    ],
)
def test_estimates(family, y, log_density, maximum):
    found = results(f"w: vector(d); y[i] ~ {family}", x=X, y=y)
    assert (found["mle.w"]["status"], found["mle.w"]["maximum"]) == ("numeric", maximum)
    assert_allclose(estimate(found), maximiser(lambda theta: log_density(y, ONES @ theta).sum()), atol=1e-6)


def test_the_general_derivation_has_the_gradient_the_hessian_and_concavity():
    derivation = symest.derive("w: vector(d); y[i] ~ Bernoulli(sigmoid(w'*x[i]))")
    assert (
        r"(y_i - \mathrm{sigmoid}(\mathbf w^\top \mathbf x_i)) \mathbf x_i"
        in derivation.to_dict()["results"]["score.w"]["latex"]
    )
    assert "negative semidefinite" in derivation.to_markdown()


def test_standard_errors_on_long_data_in_awkward_units():
    x = RANDOM.normal([2000, 0], [3, 1e-5], size=(400, 2))
    y = RANDOM.random(400) < expit((x[:, 0] - 2000) / 3)
    found, design = results(f"{LOGISTIC}; derive fisher", x=x, y=y * 1), np.column_stack([x, np.ones(400)])
    p = expit(design @ estimate(found))
    root = np.linalg.inv(np.linalg.qr(np.sqrt(p * (1 - p))[:, None] * design)[1])
    assert abs(root.T @ design.T @ (y - p)).max() < 1e-8
    assert_allclose(estimate(found, "standard_error"), np.linalg.norm(root, axis=1), rtol=1e-5)


def test_the_information_takes_the_mean_of_the_observation():
    found = results("w: vector(d); y[i] ~ Gamma(2, scale=exp(w'*x[i])); derive fisher", x=X, y=SIZES)
    assert_allclose(found["fisher"]["value"], 2 * X.T @ X)


def test_a_prior_gives_separable_data_a_mode():
    y = (X[:, 0] > 0) * 1
    found = results(f"{LOGISTIC}; w ~ MVN(0, 2*I); b ~ Normal(1, 4)", x=X, y=y)
    prior = stats.norm([0, 0, 1], np.sqrt([2, 2, 4]))
    best = maximiser(lambda theta: stats.bernoulli.logpmf(y, expit(ONES @ theta)).sum() + prior.logpdf(theta).sum())
    assert_allclose(estimate(found, "map"), best, atol=1e-6)
    assert found["mmse.w"]["status"] == "undecided"


@pytest.mark.parametrize(
    "model, x, y",
    [
        (LOGISTIC, X, (X @ [1, -2] > 0.3) * 1),
        (LOGISTIC, [[1, 0], [1, 1], [1, 1], [2, 5], [0, 3], [1, 0]], [0, 1, 0, 1, 0, 1]),  # rows on the boundary
        (LOGISTIC, [[1, 2]], [1]),
        (f"w: vector(d); y[i] ~ Poisson(exp{ETA})", [[0, 1], [0, 2], [1, 1], [1, 3], [0, 4]], [2, 3, 0, 0, 7]),
    ],
)
def test_separable_data_have_no_maximum(model, x, y):
    found = results(model, x=x, y=y)["mle.w"]
    assert found["status"] == "none" and "separable" in found["reason"]


def test_collinear_data_fix_only_the_intercept():
    x, y = np.array([1, 2, 3, 5]), np.array([1, 0, 1, 0])
    found = results(LOGISTIC, x=np.column_stack([x, 2 * x]), y=y)
    best = maximiser(lambda theta: stats.bernoulli.logpmf(y, expit(theta[0] * x + theta[1])).sum())
    assert found["mle.w"]["status"] == "not unique"
    assert found["mle.b"]["value"] == pytest.approx(best[1], abs=1e-5)


@pytest.mark.parametrize(
    "family, words",
    [
        (f"Laplace({ETA}, 1)", "corner"),
        (f"Poisson{ETA}", "in its range"),
        (f"Gamma(k, exp{ETA})", "Give $k$ a value"),
    ],
)
def test_other_regressions_stop_with_a_reason(family, words):
    found = results(f"w: vector(d); y[i] ~ {family}")["mle.w"]
    assert found["status"] == "undecided" and words in found["reason"]
