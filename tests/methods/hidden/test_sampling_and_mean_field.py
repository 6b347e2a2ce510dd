"""Full conditionals and mean-field fixed points, against the textbook updates in NumPy and against simulation."""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import symest

X = np.array([-1.9, -1.1, -0.6, -1.4, 0.1, 2.2, 3.1, 2.6, 3.9])
COUNTS, LABELS = np.array([0, 2, 1, 7, 9, 4]), np.array([1, 1, 1, 2, 2, 2])


def results(model, **data):
    return symest.derive(model, data={k: np.asarray(v).tolist() for k, v in data.items()}).to_dict()["results"]


def test_the_conditionals_of_a_mixture():
    found = results(
        "z[n] ~ Categorical(p); x[n] ~ Poisson(l[z[n]]); latent z; p ~ Dirichlet([1, 3]); l[k] ~ Gamma(2, 1/2)\n"
        f"start z = {LABELS.tolist()}; derive gibbs",
        x=COUNTS,
    )
    rates = stats.gamma([2 + COUNTS[k == LABELS].sum() for k in (1, 2)], scale=1 / 3.5)
    assert found["conditional_mean.l"]["value"] == approx(rates.mean())
    assert found["conditional_variance.l"]["value"] == approx(rates.var())
    assert found["conditional_mean.p"]["value"] == approx(stats.dirichlet([4, 6]).mean())
    assert found["conditional_variance.p"]["value"] == approx(stats.dirichlet([4, 6]).var())
    assert found["conditional.z"]["status"] == "closed"


def test_the_conditionals_of_a_hierarchy():
    y = X.reshape(3, 3)
    found = results(
        "theta[i] ~ Normal(mu, 2); y[i,j] ~ Normal(theta[i], v) for i in 1..k, j in 1..n; latent theta\n"
        "mu ~ Flat(); v ~ InverseGamma(2, 1); start mu = 1; start v = 3; start theta = [-1, 0, 3]; derive gibbs",
        y=y,
    )
    assert found["conditional_mean.theta"]["value"] == approx((1 / 2 + y.sum(1) / 3) / (1 / 2 + 1))
    assert found["conditional_mean.mu"]["value"] == approx(2 / 3)
    law = stats.invgamma(2 + 9 / 2, scale=1 + ((y - np.c_[[-1, 0, 3]]) ** 2).sum() / 2)
    assert found["conditional_variance.v"]["value"] == approx(law.var())


def test_a_moment_that_does_not_exist_has_no_value():
    model = "x ~ Normal(mu, v); mu ~ Normal(0, 1); v ~ InverseGamma(1, 1); start mu = 0; derive gibbs"
    found = results(model, x=[1.0])
    assert found["conditional_mean.v"]["value"] == approx(stats.invgamma(1.5, scale=1.5).mean())
    assert found["conditional_variance.v"]["status"] == "undecided"


def test_a_conditional_that_is_no_standard_law_is_a_kernel():
    page = symest.derive("x ~ Gamma(a, b); a ~ Exponential(1); b ~ Gamma(1, 1); derive gibbs").to_markdown()
    assert "Metropolis" in page and r"\mathrm{Gamma}(a_b, b_b)" in page


def test_mean_field_for_a_mixture():
    found = results(
        "z[n] ~ Categorical(p); x[n] ~ Normal(mu[z[n]], 1); latent z; p ~ Dirichlet([1, 2]); mu[k] ~ Normal(0, 9)\n"
        "start mu = [3, -1]; derive variational",
        x=X,
    )
    m, s, alpha = np.array([3.0, -1]), np.zeros(2), np.ones(2)
    for _ in range(200):
        r = special.softmax(special.psi(alpha) - ((X[:, None] - m) ** 2 + s) / 2, axis=1)
        alpha, s = [1, 2] + r.sum(0), 1 / (1 / 9 + r.sum(0))
        m = s * (X @ r)
    assert found["variational_mean.mu"]["value"] == approx(m)
    assert found["variational_variance.mu"]["value"] == approx(s)
    assert found["variational_mean.p"]["value"] == approx(alpha / alpha.sum())
    assert np.allclose(found["variational_mean.z"]["value"], r)
    random = np.random.default_rng(0)
    p, mu = random.dirichlet(alpha, 40_000), random.normal(m, np.sqrt(s), (40_000, 2))
    complete = (r * (np.log(p)[:, None] + stats.norm.logpdf(X[:, None], mu[:, None]))).sum((1, 2))
    energy = complete + stats.dirichlet.logpdf(p.T, [1, 2]) + stats.norm.logpdf(mu, 0, 3).sum(1)
    entropy = stats.dirichlet.entropy(alpha) + stats.norm.entropy(m, np.sqrt(s)).sum() + special.entr(r).sum()
    assert found["elbo"]["value"] == approx(energy.mean() + entropy, abs=0.03)


def test_mean_field_for_a_regression():
    rows, y = np.array([[1, 0.5], [2, -1], [0, 1], [1, 3]]), np.array([1.5, 0.5, 2.25, 3])
    model = "w: vector(d); y[i] ~ Normal(w'*x[i], precision=tau); w ~ MVN(0, I); tau ~ Gamma(2, 1); derive variational"
    found, tau = results(model, x=rows, y=y), 1
    for _ in range(200):
        spread = np.linalg.inv(tau * rows.T @ rows + np.eye(2))
        w = tau * spread @ rows.T @ y
        tau = 4 / (1 + (((y - rows @ w) ** 2).sum() + np.trace(rows @ spread @ rows.T)) / 2)
    assert found["variational_mean.w"]["value"] == approx(w)
    assert np.allclose(found["variational_variance.w"]["value"], spread)
    assert found["variational_mean.tau"]["value"] == approx(tau)


def test_with_one_unknown_the_bound_is_the_evidence():
    found = results("x ~ Normal(mu, 2); mu ~ Normal(0, 9); derive variational", x=X)
    assert found["elbo"]["value"] == approx(stats.multivariate_normal.logpdf(X, cov=2 * np.eye(len(X)) + 9))


@pytest.mark.parametrize("prior", ["Cauchy(0, 1)", "Uniform(0, 1)"])
def test_no_factor_is_made_up(prior):
    found = results(f"x ~ Normal(mu, v); mu ~ {prior}; v ~ InverseGamma(2, 1); derive variational", x=X)
    assert found["variational.mu"]["status"] == "undecided"


@pytest.mark.parametrize("inverse", [False, True], ids=["Wishart", "inverse Wishart"])
def test_mean_field_for_a_mean_and_a_matrix(inverse):
    x, unit = np.array([[1, 2], [0.5, -1], [2, 2.5], [0, 1], [3, 1]]), np.eye(2)
    laws = "MVN(mu, L); L ~ InverseWishart(4, I)" if inverse else "MVN(mu, precision=L); L ~ Wishart(4, I)"
    found, scale = results(f"x ~ {laws}; mu ~ MVN(0, I); derive variational", x=x), unit
    for _ in range(100):
        spread = np.linalg.inv(5 * 9 * scale + unit)
        m = spread @ (9 * scale) @ x.sum(0)
        scale = np.linalg.inv(unit + 5 * spread + (x - m).T @ (x - m))
    assert found["variational_mean.mu"]["value"] == approx(m)
    assert np.allclose(found["variational_mean.L"]["value"], np.linalg.inv(scale) / 6 if inverse else 9 * scale)
    mean, precision, gaps = stats.multivariate_normal(m, spread), stats.wishart(9, scale), []
    for mu, each in zip(mean.rvs(1500, random_state=0), precision.rvs(1500, random_state=1)):
        data = stats.multivariate_normal.logpdf(x, mu, np.linalg.inv(each)).sum()
        prior = stats.norm.logpdf(mu).sum() + stats.wishart.logpdf(each, 4, unit)
        gaps.append(data + prior - mean.logpdf(mu) - precision.logpdf(each))
    assert found["elbo"]["value"] == approx(np.mean(gaps), abs=0.1)


@pytest.mark.parametrize(
    "model, law",
    [
        ("x ~ Normal(m, v); m ~ Uniform(0, 1); v ~ InverseGamma(2, 1)", r"\mathrm{Normal}\left(\dfrac{1}{N} \sum"),
        ("x ~ Exponential(a*b); a ~ Gamma(2, 1); b ~ Uniform(0, 3)", r"\mathrm{Gamma}\left(N + 1, a \sum"),
    ],
)
def test_a_conditional_on_a_smaller_range_is_named_as_truncated(model, law):
    (row,) = (
        line for line in symest.derive(f"{model}; derive gibbs").to_markdown().splitlines() if ", truncated |" in line
    )
    assert law in row
