"""Empirical Bayes against SciPy's marginal laws, and posterior means by quadrature."""

import numpy as np
from pytest import approx
from scipy import integrate, optimize, stats

import symest

COUNTS, EXPOSURES = np.array([0, 3, 1, 9, 2, 14, 0, 5]), np.array([1, 2, 1, 3, 2, 2, 4, 1])
GROUPS = np.array([[1.2, 0.4, 2.0], [-2.1, -1.0, -2.6], [0.3, 0.9, -0.5], [3.3, 2.4, 4.1]])


def derive(model, **data):
    return symest.derive(f"{model}; derive mle, mmse", data={name: value.tolist() for name, value in data.items()})


def test_rates_are_pulled_towards_their_mean():
    page = derive("l[j] ~ Gamma(a, b); y[j] ~ Poisson(l[j]*e[j]); latent l", y=COUNTS, e=EXPOSURES)
    found = page.to_dict()["results"]
    a, b = optimize.minimize(
        lambda x: -stats.nbinom.logpmf(COUNTS, x[0], x[1] / (x[1] + EXPOSURES)).sum(),
        [1, 1],
        method="Nelder-Mead",
        options={"xatol": 1e-9, "fatol": 1e-13},
    ).x
    assert [found["mle.a"]["value"], found["mle.b"]["value"]] == approx([a, b], rel=1e-5)

    def moment(power):
        weight = lambda rate: stats.gamma.pdf(rate, a, scale=1 / b) * stats.poisson.pmf(COUNTS[3], rate * EXPOSURES[3])  # noqa: E731
        return integrate.quad(lambda rate: rate**power * weight(rate), 0, 30)[0]

    assert found["mmse.l"]["value"][3] == approx(moment(1) / moment(0), rel=1e-5)
    assert r"B_j = \frac{b}{e_j + b}" in page.to_markdown()


def test_a_one_way_layout_has_the_estimates_of_its_analysis_of_variance():
    model = "theta[i] ~ Normal(mu, t); y[i,j] ~ Normal(theta[i], v) for i in 1..k, j in 1..n; latent theta"
    found, means = derive(model, y=GROUPS).to_dict()["results"], GROUPS.mean(1)
    within = GROUPS.var(1, ddof=1).mean()
    between = means.var() - within / 3
    assert [found[f"mle.{name}"]["value"] for name in ("mu", "t", "v")] == approx([means.mean(), between, within])
    assert found["mmse.theta"]["value"] == approx(means + within / 3 / means.var() * (means.mean() - means))


def test_no_means_are_given_at_an_estimate_that_does_not_exist():
    model = "theta[j] ~ Normal(0, t); y[j] ~ Normal(theta[j], 1); latent theta"
    found = derive(model, y=np.array([0.1, -0.3, 0.2])).to_dict()["results"]
    assert found["mle.t"]["status"] == found["mmse.theta"]["status"] == "none"
