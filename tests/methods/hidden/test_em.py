"""EM's updates against the textbook's in NumPy, and its limits against SciPy's maximum of the marginal likelihood."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

import symest

RANDOM = np.random.default_rng(1)
REAL = np.round(np.r_[RANDOM.normal(-1, 0.7, 25), RANDOM.normal(2.5, 1, 35)], 2)
COUNTS = np.r_[RANDOM.poisson(1, 30), RANDOM.poisson(7, 20)]
TIMES = np.round(np.r_[RANDOM.gamma(4, 0.25, 40), RANDOM.gamma(9, 1, 40)], 3)
POINTS = np.round(np.r_[RANDOM.normal(0, 1, (20, 2)), RANDOM.normal(3, 0.7, (20, 2))], 2)
LABEL = "z[n] ~ Categorical(p); latent z; start p = [0.4, 0.6]; "


def derive(model, **data):
    return symest.derive(model, data={k: np.asarray(v).tolist() for k, v in data.items()})


def results(model, **data):
    return derive(model, **data).to_dict()["results"]


def mixed(p, first, second):
    return np.logaddexp(np.log(p) + first, np.log1p(-p) + second)


SEEN = COUNTS < 7
# The model, its data, the log-density of each observation, and how its arguments are read off the limits.
LIMITS = {
    "Poisson mixture": (
        LABEL + "x[n] ~ Poisson(l[z[n]]); start l = [1, 3]",
        {"x": COUNTS},
        lambda p, a, b: mixed(p, stats.poisson.logpmf(COUNTS, a), stats.poisson.logpmf(COUNTS, b)),
        lambda f: [f["p"][0], *f["l"]],
    ),
    "shared variance, no start": (
        "z[n] ~ Categorical(p); latent z; x[n] ~ Normal(mu[z[n]], v); K = 2",
        {"x": REAL},
        lambda p, a, b, v: mixed(p, stats.norm.logpdf(REAL, a, v**0.5), stats.norm.logpdf(REAL, b, v**0.5)),
        lambda f: [f["p"][0], *f["mu"], f["v"]],
    ),
    "own density": (
        LABEL + "x[n] ~ density(t[z[n]]^2*x[n]*exp(-t[z[n]]*x[n]), x[n] > 0); t > 0; start t = [2, 0.3]",
        {"x": TIMES},
        lambda p, a, b: mixed(p, stats.gamma.logpdf(TIMES, 2, 0, 1 / a), stats.gamma.logpdf(TIMES, 2, 0, 1 / b)),
        lambda f: [f["p"][0], *f["t"]],
    ),
    "no closed M step": (
        LABEL + "x[n] ~ Gamma(a[z[n]], 2); start a = [2, 9]",
        {"x": TIMES},
        lambda p, a, b: mixed(p, stats.gamma.logpdf(TIMES, a, 0, 1 / 2), stats.gamma.logpdf(TIMES, b, 0, 1 / 2)),
        lambda f: [f["p"][0], *f["a"]],
    ),
    "zero inflation": (
        "z[n] ~ Bernoulli(p); x[n] ~ Poisson(z[n]*l); latent z",
        {"x": COUNTS},
        lambda p, rate: np.log(p * stats.poisson.pmf(COUNTS, rate) + (1 - p) * (COUNTS == 0)),
        lambda f: [f["p"], f["l"]],
    ),
    "written as a mixture": (
        "x ~ p*Exponential(a) + (1 - p)*Normal(b, 4); start a = 1; start b = 9; start p = 0.5; derive em",
        {"x": TIMES},
        lambda p, a, b: mixed(p, stats.expon.logpdf(TIMES, 0, 1 / a), stats.norm.logpdf(TIMES, b, 2)),
        lambda f: [f["p"], f["a"], f["b"]],
    ),
    "hidden scale": (
        "u[n] ~ Gamma(2, 2); x[n] ~ Normal(mu, v/u[n]); latent u",
        {"x": REAL},
        lambda mu, v: stats.t.logpdf(REAL, 4, mu, v**0.5),
        lambda f: [f["mu"], f["v"]],
    ),
    "detection limits": (
        "x ~ censored(Normal(mu, v), low=-1, high=3); derive em",
        {"x": REAL.clip(-1, 3)},
        lambda mu, v: np.select(
            [REAL <= -1, REAL >= 3],
            [stats.norm.logcdf(-1, mu, v**0.5), stats.norm.logsf(3, mu, v**0.5)],
            stats.norm.logpdf(REAL, mu, v**0.5),
        ),
        lambda f: [f["mu"], f["v"]],
    ),
    "censored lifetimes": (
        "t ~ censored(Exponential(l), event=d); derive em",
        {"t": TIMES[:50], "d": SEEN * 1},
        lambda rate: np.where(SEEN, np.log(rate), 0) - rate * TIMES[:50],
        lambda f: [f["l"]],
    ),
}


@pytest.mark.parametrize("kind", LIMITS)
def test_the_limit_is_a_peak_of_the_likelihood(kind):
    model, data, log_densities, arguments = LIMITS[kind]
    found = results(model, **data)
    limit = arguments({key[9:]: each["value"] for key, each in found.items() if key.startswith("em_limit.")})
    options = {"xatol": 1e-9, "fatol": 1e-13, "maxiter": 5000}
    peak = optimize.minimize(
        lambda x: -log_densities(*x).sum(), 1.02 * np.array(limit), method="Nelder-Mead", options=options
    )
    assert limit == approx(peak.x, rel=1e-5)
    assert all(each.get("maximum") != "global" for each in found.values())


@pytest.mark.parametrize("shared", [False, True], ids=["own", "shared"])
def test_one_step_for_normal_vectors(shared):
    means, identity = np.array([[0, 1], [2, 2]]), np.eye(2).tolist()
    covariance = f"Sigma); start Sigma = {identity}" if shared else f"Sigma[z[n]]); start Sigma = {[identity] * 2}"
    found = results(f"{LABEL}x[n] ~ MVN(mu[z[n]], {covariance}; start mu = {means.tolist()}", x=POINTS)
    r = special.softmax([np.log(p) + stats.multivariate_normal.logpdf(POINTS, m) for p, m in zip([0.4, 0.6], means)], 0)
    own = [np.cov(POINTS.T, aweights=weights, bias=True) for weights in r]
    assert found["em_step.p"]["value"] == approx(r.mean(1))
    assert np.allclose(found["em_step.mu"]["value"], r @ POINTS / r.sum(1, keepdims=True))
    assert np.allclose(found["em_step.Sigma"]["value"], np.average(own, 0, r.sum(1)) if shared else own)


def test_an_outlier_does_not_underflow():
    x = np.r_[REAL, 500]
    found = results(LABEL + "x[n] ~ Normal(mu[z[n]], 1); start mu = [-1, 2]", x=x)
    r = special.softmax(np.log([[0.4], [0.6]]) + stats.norm.logpdf(x, [[-1], [2]]), 0)
    assert found["em_step.mu"]["value"] == approx(r @ x / r.sum(1))


def test_a_collapse_is_named():
    lonely = 10.3
    model = LABEL + f"x[n] ~ Normal(mu[z[n]], v[z[n]]); start mu = [5, {lonely + 0.1}]; start v = [1, 1]"
    found = results(model, x=[4.1, 5.2, 4.7, 5.9, 5.5, lonely, lonely, lonely])
    assert found["em_limit.v"]["status"] == "undecided"
    assert "$v_2$ collapses" in found["em_limit.v"]["reason"]


@pytest.mark.parametrize(
    ("law", "unbounded"),
    [
        ("Laplace(m[z[n]], s[z[n]])", True),
        ("LogNormal(m[z[n]], v[z[n]])", True),
        ("Normal(m[z[n]], v)", False),
        ("Normal(0, v[z[n]])", False),
        ("Normal(m[z[n]], v[z[n]]); v >= 1/10", False),
        ("Normal(m[z[n]], v[z[n]]); K = 1", False),
        ("Exponential(l[z[n]])", False),
    ],
)
def test_only_an_unbounded_likelihood_is_called_so(law, unbounded):
    found = results(f"z[n] ~ Categorical(p); latent z; x[n] ~ {law}; derive mle")
    assert found["mle.p"]["status"] == ("none" if unbounded else "undecided")


@pytest.mark.parametrize(
    "model",
    [
        "z[n] ~ Categorical(p); x[n] ~ Uniform(0, t[z[n]]); latent z",
        "u[n] ~ Normal(m, 1); x[n] ~ Poisson(exp(u[n])); latent u",
        "t ~ censored(Weibull(k, s), event=d); derive em",
    ],
)
def test_what_is_not_tractable_is_undecided(model):
    assert {each["status"] for key, each in results(model).items() if key.startswith("em.")} == {"undecided"}
