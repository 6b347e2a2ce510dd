"""Priors on vectors, matrices and classes, against the joint laws of the unknowns and the data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import symest

RANDOM = np.random.default_rng(5)
X, y = RANDOM.normal(size=(6, 2)).round(2), RANDOM.normal(size=6).round(2)
M, S = np.array([1.0, -1.0]), np.array([[2.0, 1.0], [1.0, 3.0]])
ROWS = "w: vector(d); y[i] ~ Normal(w'*x[i], "


def results(model, **data):
    return symest.derive(model, data).to_dict()["results"]


def conditioned(design, noise, mean, covariance, observed):
    """By the gain, which shares no formula with completing the square."""
    marginal = design @ covariance @ design.T + noise
    gain = covariance @ design.T @ np.linalg.inv(marginal)
    return mean + gain @ (observed - design @ mean), covariance - gain @ design @ covariance, marginal


@pytest.mark.parametrize(
    "model, data, design, noise, mean, covariance",
    [
        (ROWS + "1/2); w ~ MVN(0, 3*I)", {"x": X, "y": y}, X, np.eye(6) / 2, 0 * M, 3 * np.eye(2)),
        (ROWS + "2); w ~ MVN(m, S)", {"x": X, "y": y, "m": M, "S": S}, X, 2 * np.eye(6), M, S),
        ("X: matrix(n, d); y ~ MVN(X*w, I); w ~ MVN(m, S)", {"X": X, "y": y, "m": M, "S": S}, X, np.eye(6), M, S),
        (
            "y ~ MVN(w, S); w ~ MVN(m, I)",
            {"y": y.reshape(3, 2), "m": M, "S": S},
            np.tile(np.eye(2), (3, 1)),
            np.kron(np.eye(3), S),
            M,
            np.eye(2),
        ),
    ],
)
def test_posterior_and_evidence(model, data, design, noise, mean, covariance):
    found, (centre, spread, marginal) = results(model, **data), conditioned(design, noise, mean, covariance, y)
    assert_allclose([found["map.w"]["value"], found["mmse.w"]["value"]], [centre, centre])
    assert_allclose(found["posterior_variance.w"]["value"], spread)
    assert_allclose(
        found["credible_interval.w"]["interval"],
        np.transpose(stats.norm(centre, np.diag(spread) ** 0.5).interval(0.95)),
    )
    assert found["log_evidence"]["value"] == pytest.approx(stats.multivariate_normal(design @ mean, marginal).logpdf(y))


def test_an_intercept_with_its_own_prior():
    found = results(
        "w: vector(d); y[i] ~ Normal(w'*x[i] + b, 1); w ~ MVN(0, I); b ~ Normal(2, 9); derive predictive", x=X, y=y
    )
    centre, spread, _ = conditioned(
        np.column_stack([X, np.ones(6)]), np.eye(6), np.array([0, 0, 2]), np.diag([1, 1, 9]), y
    )
    assert_allclose([*found["mmse.w"]["value"], found["mmse.b"]["value"]], centre)
    assert found["posterior_variance.b"]["value"] == pytest.approx(spread[2, 2])
    assert r"y_{\mathrm{new}}" in found["predictive"]["latex"]


def test_a_round_prior_is_called_ridge_regression():
    assert "ridge regression" in symest.derive(ROWS + "v); w ~ MVN(0, t*I); known v; derive map").to_markdown()


def test_a_flat_prior_on_collinear_data_has_no_posterior():
    found = results(ROWS + "1); w ~ Flat; x = [[1, 2], [2, 4]]; y = [1, 2]")
    assert [found[key]["status"] for key in ("posterior", "evidence", "map.w")] == ["none", "none", "not unique"]


@pytest.mark.parametrize(
    "variance, family, law", [("v", "InverseGamma", stats.invgamma), ("1/v", "Gamma", stats.gamma)]
)
def test_an_unknown_variance_or_precision(variance, family, law):
    found = results(ROWS + f"{variance}); w ~ MVN(m, {variance}*S); v ~ {family}(3, 2)", x=X, y=y, m=M, S=S)
    centre, spread, marginal = conditioned(X, np.eye(6), M, S, y)
    shape, rate = 3 + 6 / 2, 2 + (y - X @ M) @ np.linalg.solve(marginal, y - X @ M) / 2
    posterior, student = (
        law(shape, scale=rate if variance == "v" else 1 / rate),
        stats.t(2 * shape, centre, np.sqrt(rate / shape * np.diag(spread))),
    )
    assert found["log_evidence"]["value"] == pytest.approx(stats.multivariate_t(X @ M, 2 / 3 * marginal, 6).logpdf(y))
    assert_allclose([found["mmse.v"]["value"], found["posterior_variance.v"]["value"]], posterior.stats())
    assert_allclose(found["credible_interval.v"]["interval"], posterior.interval(0.95))
    assert_allclose(np.diag(found["posterior_variance.w"]["value"]), student.var())
    assert_allclose(found["credible_interval.w"]["interval"], np.transpose(student.interval(0.95)))
    grid = np.linspace(0.05, 5, 50_000)  # along the ridge w = centre, where the normal factor is 1/variance
    height = posterior.logpdf(grid) + (-1 if variance == "v" else 1) * np.log(grid)
    assert found["map.v"]["value"] == pytest.approx(grid[height.argmax()], abs=2e-4)


def test_the_result_says_when_the_moments_exist():
    text = symest.derive(ROWS + "v); w ~ MVN(0, v*I); v ~ InverseGamma(a, b)").to_markdown()
    assert all(f"if $a_N > {k}$" in text.split("## Result")[1] for k in (1, 2))


def test_a_missing_moment_is_reported():
    found = results(ROWS + "v); w ~ MVN(0, v*I); v ~ InverseGamma(1/4, 1); x = [[1, 2]]; y = [3]")
    assert [found[key]["status"] for key in ("mmse.w", "posterior_variance.w", "mmse.v")] == ["closed", "none", "none"]


def test_a_variance_that_does_not_scale_the_prior_points_to_gibbs():
    found = results(ROWS + "v); w ~ MVN(0, I); v ~ InverseGamma(1, 1)")["mmse.v"]
    assert found["status"] == "undecided" and "gibbs" in found["reason"]


def test_any_prior_on_the_common_variance():
    found = results(ROWS + "v); w ~ MVN(m, v*S); v ~ Exponential(1)", x=X, y=y, m=M, S=S)
    _, spread, marginal = conditioned(X, np.eye(6), M, S, y)
    evidence, first = (
        integrate.quad(
            lambda v, k=k: v**k * stats.multivariate_normal(X @ M, v * marginal).pdf(y) * np.exp(-v), 1e-3, 60, epsabs=0
        )[0]
        for k in (0, 1)
    )
    assert [found["evidence"]["value"], found["mmse.v"]["value"]] == pytest.approx([evidence, first / evidence])
    assert_allclose(found["posterior_variance.w"]["value"], first / evidence * spread, rtol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        "x ~ MVN(mu, C); mu ~ MVN(m, C/2); C ~ InverseWishart(5, S)",
        "x ~ MVN(mu, precision=C); mu ~ MVN(m, precision=2*C); C ~ Wishart(5, S^-1)",
    ],
)
def test_an_unknown_mean_and_covariance(model):
    found, centred, gap = results(model, x=X, m=M, S=S), X - X.mean(0), X.mean(0) - M
    centre, scatter = (2 * M + X.sum(0)) / 8, S + centred.T @ centred + 2 * 6 / 8 * np.outer(gap, gap)
    inverted = "Inverse" in model
    law = stats.invwishart(11, scatter) if inverted else stats.wishart(11, np.linalg.inv(scatter))
    assert_allclose([found["mmse.C"]["value"], found["posterior_variance.C"]["value"]], [law.mean(), law.var()])
    assert_allclose(found["map.C"]["value"], scatter / 15 if inverted else 9 * np.linalg.inv(scatter))
    student = stats.t(10, centre, np.sqrt(np.diag(scatter) / 80))
    assert_allclose(found["credible_interval.mu"]["interval"], np.transpose(student.interval(0.95)))
    assert_allclose(found["posterior_variance.mu"]["value"], scatter / 64)
    normal = stats.multivariate_normal  # the evidence is likelihood times prior over posterior, at any point
    above = normal(M, S).logpdf(X).sum() + normal(M, S / 2).logpdf(M) + stats.invwishart(5, S).logpdf(S)
    below = normal(centre, S / 8).logpdf(M) + stats.invwishart(11, scatter).logpdf(S)
    assert found["log_evidence"]["value"] == pytest.approx(above - below)


@pytest.mark.parametrize("seed", range(3))
def test_the_lasso_with_an_intercept(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(8, 4)).round(1)
    response = (x @ [2, 0, 0, -1] + 1 + random.normal(size=8)).round(1)
    found = results(
        "w: vector(d); y[i] ~ Normal(w'*x[i] + b, 2); w[j] ~ Laplace(0, 1/2); b ~ Flat; derive map", x=x, y=response
    )

    def cost(u):  # w is the difference of two vectors that are not negative
        return ((response - x @ (u[:4] - u[4:8]) - u[8]) ** 2).sum() / 4 + 2 * u[:8].sum()

    u = optimize.minimize(cost, np.zeros(9), bounds=[(0, None)] * 8 + [(None, None)], tol=1e-14).x
    assert_allclose([*found["map.w"]["value"], found["map.b"]["value"]], [*(u[:4] - u[4:8]), u[8]], atol=1e-4)
    assert 0 in found["map.w"]["value"] and found["map.w"]["maximum"] == "global"


def test_priors_on_class_parameters():
    model = "x[n] ~ Poisson(r[c[n]]); c ~ Categorical(p); r ~ Gamma(2, 1); p ~ Dirichlet(1, 1)"
    found, law = results(model, x=[1, 4, 6], c=[1, 2, 2]), stats.gamma([3, 12], scale=[1 / 2, 1 / 3])
    assert_allclose([found["mmse.r"]["value"], found["posterior_variance.r"]["value"]], law.stats())
    assert_allclose(found["credible_interval.r"]["interval"], np.transpose(law.interval(0.95)))
    assert_allclose(found["mmse.p"]["value"], [0.4, 0.6])


def test_a_contrast_of_the_weights():
    found = results(ROWS + "2); w ~ MVN(m, S); gap = w[1] - 2*w[2] + 1; q = P(w[1] > w[2])", x=X, y=y, m=M, S=S)
    centre, spread, _ = conditioned(X, 2 * np.eye(6), M, S, y)
    gap, order = (stats.norm(a @ centre + c, np.sqrt(a @ spread @ a)) for a, c in ((np.array([1, -2]), 1), (M, 0)))
    assert [found["mmse.gap"]["value"], found["posterior_variance.gap"]["value"]] == pytest.approx(gap.stats())
    assert found["credible_interval.gap"]["interval"] == pytest.approx(gap.interval(0.95))
    assert found["posterior_probability.q"]["value"] == pytest.approx(order.sf(0))
