"""Unusual models on which a careless argument gives a false result. `reference/sound.json` has more."""

import numpy as np
import pytest
from scipy import integrate, stats

import symest

LINE = "x = [1, 2, 3]"


@pytest.mark.parametrize(
    ("model", "key", "status"),
    [
        ("x[t] ~ Bernoulli(p*x[t-1] + q*(1 - x[t-1])); x = [1, 1, 1, 0]", "mle.q", "not unique"),
        ("y[i] ~ Poisson(a*x[i] + b*(1 - x[i]) + 1); x = [1, 1, 1]; y = [2, 3, 5]", "mle.b", "not unique"),
        (f"y[i] ~ Laplace(a + b*x[i], s); {LINE}; y = [3, 5, 7]", "mle.s", "none"),
        (f"y[i] ~ Normal(x[i]^b, v); {LINE}; y = [1, 4, 9]", "mle.v", "none"),
        (f"y[i] ~ Normal(exp(b*x[i]), v); {LINE}; y = [2, 4, 8]", "mle.v", "undecided"),
        ("y[i] ~ Normal(b*cos(pi*x[i]/2), 1); x = [1, 3]; y = [1, 2]", "mle.b", "not unique"),
        ("x ~ Normal(m, 1); tau = exp(m^3); derive bias", "bias.tau", "none"),
        ("x ~ Poisson(l); tau = exp(l^2); derive bias", "bias.tau", "none"),
        ("x ~ Poisson(l); tau = sqrt(l); derive bias", "mse.tau", "numeric"),
        ("x ~ StudentT(nu, 0, 1); nu ~ Pareto(1, 1); x = [10, -20]; derive mmse", "mmse.nu", "none"),
        ("x ~ StudentT(nu, 0, 1); nu ~ Flat; x = [10, -20]; derive map", "map.nu", "none"),
    ],
)
def test_status(model, key, status):
    assert symest.derive(model)[key].status == status


def test_the_highest_peak_lies_beyond_a_pole():
    x, y = np.arange(1, 9), [9, 4, 2, 1, 1, 3, 2, 9]
    a, b = np.meshgrid(np.linspace(0.001, 6, 300), np.linspace(-2, 2, 400))
    heights = stats.poisson.logpmf(y, (a[..., None] + b[..., None] * x) ** 2).sum(-1)
    assert a.flat[heights.argmax()] == pytest.approx(3.87, abs=0.03)
    assert "3.87" in symest.derive(f"y[i] ~ Poisson((a + b*x[i])^2); x = {x.tolist()}; y = {y}")["mle.a"].reason


def test_a_posterior_with_dozens_of_peaks():
    t = np.linspace(-80, 90, 340001)
    shares = np.cumsum(stats.norm.pdf(0.5, np.sin(t), 0.1) * stats.norm.pdf(t, 3, 10))
    found = symest.derive("x ~ Normal(sin(t), 0.01); t ~ Normal(3, 100); x = [0.5]")["credible_interval.t"]
    assert found.interval == pytest.approx(np.interp([0.025, 0.975], shares / shares[-1], t), abs=1e-3)


def test_a_vague_prior_with_no_counts():
    found = symest.derive("x ~ Poisson(l); l ~ Gamma(0.001, 0.001); x = [0, 0]")["credible_interval.l"]
    assert found.interval == pytest.approx(
        stats.gamma.ppf([0.025, 0.975], 0.001, scale=1 / 2.001), rel=1e-6, abs=1e-300
    )


def test_a_pole_on_the_edge_of_the_range_is_no_peak():
    """Where the minimum is the one observation, the likelihood is b / 1.08, which has no bound."""
    derivation = symest.derive("x[i] ~ Pareto(1 + (a - 1)^2, b); x = [1.08]; a >= 1; a <= 2; b > 0")
    assert derivation["mle.b"].status in ("none", "undecided")


def test_a_point_that_is_left_out_is_no_peak():
    assert symest.derive("x ~ Normal(a, 1); a != 2; x = [1, 3]")["mle.a"].status in ("none", "undecided")


def test_listed_probabilities_may_have_a_name():
    """Five of six are in the two classes that share 2a."""
    found = symest.derive("x ~ Categorical(p); p = [a, a, 1 - 2*a]; x = [1, 2, 2, 3, 1, 1]")
    assert found["mle.a"].value == pytest.approx(5 / 12)


def test_an_integral_with_no_written_form_is_taken_numerically():
    found = symest.derive("x ~ Binomial(4, exp(-a)); x = [1, 1, 0]; a ~ Gamma(3, 2); derive mmse")["mmse.a"]

    def moment(k):
        return integrate.quad(lambda a: a ** (2 + k) * np.exp(-4 * a) * (1 - np.exp(-a)) ** 10, 0, np.inf)[0]

    assert found.value == pytest.approx(moment(1) / moment(0))


def test_a_support_that_bends_with_the_parameter():
    """The posterior is the prior, cut to where a(a - 1) is at most the least observation."""
    found = symest.derive("x ~ Uniform(a*(a - 1), a*(a - 1) + 3); x = [0.36, 1.89]; a ~ Normal(1, 2); derive posterior")
    ends = (np.sort(np.roots([1, -1, -0.36])) - 1) / np.sqrt(2)
    assert found["credible_interval.a"].interval == pytest.approx(stats.truncnorm(*ends, 1, np.sqrt(2)).interval(0.95))


def test_a_support_that_is_monotone_in_the_parameter_is_solved_for_it():
    found = symest.derive("x ~ Uniform(exp(a), exp(a) + 1/2); x = [2.73, 3.18]; a ~ Normal(0, 1); derive mmse")
    assert found["mmse.a"].value == pytest.approx(stats.truncnorm(np.log(2.68), np.log(2.73)).mean())


def test_censoring_on_both_sides():
    found = symest.derive("x ~ censored(Normal(m, 2), low=0, high=3); x = [0, 1, 2, 3, 0.5]")["mle.m"]
    data = stats.CensoredData([1, 2, 0.5], left=[0], right=[3])
    assert found.value == pytest.approx(stats.norm.fit(data, fscale=np.sqrt(2))[0], rel=1e-3)


def test_a_width_that_can_shrink_to_nothing_has_no_estimate():
    """The likelihood is 1/b wherever a³ - 3a is the one observation."""
    found = symest.derive("x ~ Uniform(a^3 - 3*a, a^3 - 3*a + b); x = [0.45]; b > 0")
    assert found["mle.b"].status in ("none", "undecided")


def test_a_variance_must_exist_wherever_the_prior_has_mass():
    """That of Student's law is t/(t - 2) only for t > 2."""
    model = "x ~ StudentT(t, t, 1); t ~ Uniform({}); x = [2, 3]; derive lmmse"
    assert symest.derive(model.format("1.2, 1.8"))["lmmse.t"].status == "undecided"
    prior, noise = 1 / 12, (1 + 2 * np.log(2)) / 2
    assert symest.derive(model.format("3, 4"))["lmmse.t"].value == pytest.approx(3.5 - prior / (prior + noise))


def test_a_window_that_closes_to_within_rounding_has_one_position():
    found = symest.derive("x ~ Uniform(log(a), log(a) + 1 + b); x = [4.87, 1.97, 3.64]; a > 0; b >= 0")
    assert (found["mle.a"].value, found["mle.b"].value) == pytest.approx((np.exp(1.97), 4.87 - 1.97 - 1))


@pytest.mark.parametrize(("floor", "low"), [(-1, -0.5), (0, 0)])
def test_an_interval_of_maximisers_is_cut_by_the_range(floor, low):
    found = symest.derive(f"x ~ Uniform(a, a + 2); x = [1.43, 1.5]; a > {floor}")["mle.a"]
    assert found.status == "not unique" and found.interval == pytest.approx((low, 1.43))


def test_the_data_do_not_settle_a_case_in_which_they_do_not_fall():
    """Where the best scale is out of reach, the farther end a = 3 wins, though a = 0 is the higher for these data."""
    x = [2.48, 1.5, 1.12, 1.71]
    found = symest.derive(f"x ~ InverseGamma(2, 1 + (a - 1)^2); x = {x}; 0 <= a <= 3")["mle.a"]
    assert 1 + (found.value - 1) ** 2 == pytest.approx(stats.invgamma.fit(x, 2, fa=2, floc=0)[2], rel=1e-3)
