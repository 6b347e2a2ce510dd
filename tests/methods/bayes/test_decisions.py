"""Derived quantities, probabilities, losses, risks, Bayes factors and Laplace's method, against SciPy."""

import math

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

import symest

RATE = "x ~ Exponential(l); l ~ Gamma(2, 1); x = [1, 2, 0.5]; "
POSTERIOR = stats.gamma(5, scale=1 / 4.5)
TWO_COINS = "x ~ Bernoulli(a); y ~ Bernoulli(b); a ~ Beta(1, 1); b ~ Beta(1, 1); x = [1, 0, 1, 1]; y = [0, 0, 1, 0]; "


def at(result, **values):
    return float(result.sympy.xreplace({s: values[s.name] for s in result.sympy.atoms(sympy.Symbol)}))


def test_a_derived_quantity_has_its_own_summaries_at_the_level():
    found, law = symest.derive(RATE + "m = 1/l; level 0.9"), stats.invgamma(5, scale=4.5)
    assert [found["mmse.m"].value, found["posterior_variance.m"].value] == pytest.approx(law.stats())
    assert found["credible_interval.m"].interval == pytest.approx(law.interval(0.9))
    assert found["credible_interval.l"].interval == pytest.approx(POSTERIOR.interval(0.9))


def test_a_quantity_with_a_pole_has_no_mean_and_is_not_monotone():
    found, law = symest.derive("x ~ Normal(m, 1); m ~ Normal(0, 1); r = 1/m; x = [1, 2]"), stats.norm(1, 3**-0.5)
    low, high = found["credible_interval.r"].interval
    assert found["mmse.r"].status == found["posterior_variance.r"].status == "none"
    assert [law.cdf(0) - law.cdf(1 / low), law.cdf(1 / high) - law.cdf(0)] == pytest.approx([0.025] * 2, abs=1e-6)


def test_two_coins():
    found, a, b = symest.derive(TWO_COINS + "gap = a - b; q = P(a > b); test a = b"), stats.beta(4, 2), stats.beta(2, 4)

    def below(gap):
        return integrate.quad(lambda t: a.cdf(t + gap) * b.pdf(t), 0, 1)[0]

    assert found["posterior_probability.q"].value == pytest.approx(1 - below(0), abs=1e-6)
    assert [below(end) for end in found["credible_interval.gap"].interval] == pytest.approx([0.025, 0.975], abs=1e-5)
    assert found["posterior_variance.gap"].value == pytest.approx(a.var() + b.var())
    assert found["bayes_factor"].value == pytest.approx(special.beta(5, 5) / special.beta(4, 2) / special.beta(2, 4))


@pytest.mark.parametrize(
    ("text", "loss"),
    [
        ("abs(d - l)", lambda t, d: abs(d - t)),
        ("if(d > l, 3*(d - l), l - d)", lambda t, d: max(3 * (d - t), t - d)),
        ("abs(d - l)/l", lambda t, d: abs(d - t) / t),
        ("(d - l)^2/l^2", lambda t, d: (d / t - 1) ** 2),
        ("exp(2*(d - l)) - 2*(d - l) - 1", lambda t, d: math.exp(2 * (d - t)) - 2 * (d - t)),
        ("l/d - log(l/d) - 1", lambda t, d: t / d + math.log(d)),
        ("(d - l)^4", lambda t, d: (d - t) ** 4),
    ],
)
def test_the_bayes_estimate_has_the_least_expected_loss(text, loss):
    def expected(d):
        return sum(
            integrate.quad(lambda t: loss(t, d) * t**4 * math.exp(-4.5 * t), *ends)[0] for ends in ((0, d), (d, 30))
        )

    best = optimize.minimize_scalar(expected, bounds=(0.3, 2), options={"xatol": 1e-6}).x
    assert symest.derive(f"{RATE}loss(l, d) = {text}")["bayes.l"].value == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("loss", ["(d != l)", "sqrt(abs(d - l))", "-(d - l)^2", "sin(d - l)^2"])
def test_a_loss_of_no_known_form_is_undecided(loss):
    assert symest.derive(f"{RATE}loss(l, d) = {loss}")["bayes.l"].status == "undecided"


def test_a_discrete_median_may_be_tied():
    model = "x ~ Bernoulli(t); t ~ Discrete(1/4: 1/2, 3/4: 1/2); loss(t, d) = abs(d - t); x = "
    assert [symest.derive(model + x)["bayes.t"].status for x in ("[1, 0]", "[1]")] == ["not unique", "numeric"]


def test_the_bayes_risk_is_the_mean_loss_over_prior_and_data():
    heads = np.arange(7)
    coin = stats.betabinom.pmf(heads, 6, 2, 3) @ stats.beta.var(2 + heads, 9 - heads)
    assert symest.derive("x ~ Bernoulli(p); p ~ Beta(2, 3); x = [1, 0, 0, 1, 1, 1]; derive risk")[
        "bayes_risk.p"
    ].value == pytest.approx(coin)
    waits = integrate.quad(lambda s: 7 / (2 + s) ** 2 * stats.betaprime.pdf(s, 4, 3, scale=2), 0, np.inf)[0]
    found = symest.derive("x ~ Exponential(l); l ~ Gamma(a, b); derive risk")["bayes_risk.l"]
    assert at(found, a=3, b=2, N=4) == pytest.approx(waits)
    assert symest.derive("x ~ Normal(m, 1); m ~ Flat; derive risk")["bayes_risk.m"].status == "none"


def test_bayes_factors():
    def factor(model):
        return symest.derive(model + "; derive test")["bayes_factor"]

    odds = [law.cdf(1) / law.sf(1) for law in (POSTERIOR, stats.gamma(2))]
    assert factor(RATE + "test l <= 1").value == pytest.approx(odds[0] / odds[1])
    evidence = integrate.quad(lambda m: stats.norm.pdf([1, 2], m).prod() * stats.cauchy.pdf(m), -20, 20)[0]
    point = factor("x ~ Normal(m, 1); m ~ Cauchy(0, 1); test m = 0; x = [1, 2]")
    assert point.value == pytest.approx(stats.norm.pdf([1, 2]).prod() / evidence)
    null, whole = (stats.multivariate_t([0, 0], (np.eye(2) + c) / 2, 4).pdf([1, 2]) for c in (0, 1))
    nuisance = factor("x ~ Normal(m, v); m ~ Normal(0, v); v ~ InverseGamma(2, 1); test m = 0; x = [1, 2]")
    assert nuisance.value == pytest.approx(null / whole)
    assert factor("x ~ Normal(m, 1); m ~ Flat; test m = 0; x = [1, 2]").status == "none"
    assert factor(TWO_COINS.replace("b ~ Beta(1", "b ~ Beta(2") + "test a = b").status == "undecided"


def test_a_mixture_prior_gives_a_mixture():
    found = symest.derive("x ~ Poisson(l); l ~ 0.3*Gamma(2, 1) + 0.7*Gamma(20, 2); x = [4, 6]; derive evidence, mmse")

    def joint(t):
        return stats.poisson.pmf([4, 6], t).prod() * (
            0.3 * stats.gamma.pdf(t, 2) + 0.7 * stats.gamma.pdf(t, 20, scale=0.5)
        )

    evidence, first = (integrate.quad(lambda t, k=k: t**k * joint(t), 0, 60, epsabs=0)[0] for k in (0, 1))
    assert [found["evidence"].value, found["mmse.l"].value] == pytest.approx([evidence, first / evidence])
    assert found["mmse.l"].status == "closed" and "again a mixture" in found.to_markdown()


def test_a_support_that_moves_with_another_parameter():
    found = symest.derive("x ~ Poisson(t); t ~ Uniform(0, c); c ~ Gamma(2, 1); x = [1, 2]; derive mmse")
    assert [found["mmse.t"].value, found["mmse.c"].value] == pytest.approx(
        [4 / 3, 7 / 3]
    )  # t is Gamma(4, 3), c - t is Exp(1)


def test_laplace_for_a_logistic_regression():
    x, y = np.array([[1, 2], [0, 1], [3, 1], [1, -1]]), np.array([1, 0, 0, 1])
    found = symest.derive(
        "w: vector(d); y[i] ~ Bernoulli(sigmoid(w'*x[i])); w ~ MVN(0, 4*I); derive laplace", {"x": x, "y": y}
    )

    def log_joint(w):
        return stats.bernoulli.logpmf(y, special.expit(x @ w)).sum() + stats.norm.logpdf(w, 0, 2).sum()

    mode = optimize.minimize(lambda w: -log_joint(w), [0, 0], tol=1e-12).x
    hessian = x.T * (special.expit(x @ mode) * special.expit(-x @ mode)) @ x + np.eye(2) / 4
    assert_allclose(found["laplace_variance.w"].value, np.linalg.inv(hessian), rtol=1e-5)
    expected = log_joint(mode) + math.log(2 * math.pi) - np.linalg.slogdet(hessian)[1] / 2
    assert found["laplace_log_evidence"].value == pytest.approx(expected)


@pytest.mark.parametrize(
    "model", ["x ~ Bernoulli(t); t ~ Uniform(0, 1); x = [1, 1]", "x ~ Normal(t, 1); t ~ Laplace(0, 1); x = [0.5]"]
)
def test_laplace_needs_a_smooth_peak_inside_the_range(model):
    assert symest.derive(model + "; derive laplace")["laplace_variance.t"].status == "undecided"


def test_a_posterior_with_no_closed_form_points_to_the_approximations():
    text = symest.derive("x ~ Normal(m, v); m ~ Normal(0, 4); v ~ InverseGamma(2, 1)").to_markdown()
    assert all(goal in text for goal in ("gibbs", "variational", "laplace")) and "no closed form found" not in text


def test_summaries_are_enough_for_the_curvature():
    found = symest.derive("x ~ Poisson(l); l ~ Gamma(2, 1); sum(x) = 12; N = 5; derive laplace")
    assert (found["laplace_variance.l"].value, found["laplace_log_evidence"].value) == (pytest.approx(13 / 36), None)


def test_the_bayes_factor_of_a_count():
    found = symest.derive("x ~ Binomial(n, 1/2); n ~ Poisson(4); x = [2]; test n = 4; derive test")
    after = stats.poisson.pmf(2, 2)  # the failures are Poisson(2)
    before = stats.poisson.pmf(4, 4)
    assert found["bayes_factor"].value == pytest.approx(after / (1 - after) * (1 - before) / before)


@pytest.mark.parametrize(
    ("line", "verdict"),
    [(r"\frac{a + \sum_{n=1}^N x_n - 1}{b + N}", False), (r"\frac{a + \sum_{n=1}^N x_n}{b + N}", True)],
)
def test_a_page_is_marked_against_the_loss(tmp_path, line, verdict):
    (page := tmp_path / "page.md").write_text(rf"$$\hat\lambda_{{\mathrm{{Bayes}}}} = {line}$$")
    model = "x ~ Poisson(lambda); lambda ~ Gamma(a, b); a > 1; loss(lambda, d) = (d - lambda)^2/lambda"
    (step,) = symest.check(page, model=model).to_dict()["steps"]
    assert step["verdict"] in (["wrong"] if verdict else ["proved", "sampled"])
