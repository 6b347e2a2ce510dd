"""Exercises in the manner of a first course in mathematical statistics, with answers from SciPy or by hand."""

import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import symest

A = np.array([4.1, 5.3, 3.8, 6.0, 4.9, 5.6])
B = np.array([3.2, 4.4, 2.9, 3.6, 4.8])
WAITS = np.array([0.6, 2.4, 1.1, 0.3, 3.9, 1.7])
SHARES = np.array([0.62, 0.91, 0.48, 0.77, 0.85])
DOSE, GROWTH = np.array([1.0, 2, 3, 4, 6, 8]), np.array([2.3, 2.9, 4.4, 4.6, 7.1, 8.2])
COUNTS = np.array([1, 0, 3, 4, 6, 13])
TWO = "x ~ Normal(a, {}); y[m] ~ Normal(b, {}) for m in 1..M"
TAILS = np.array([0.025, 0.975])


def derived(model, **data):
    found = symest.derive(model, {name: np.asarray(values).tolist() for name, values in data.items()})
    assert not found.to_dict()["warnings"]
    return found


def at(result, **point):
    return float(result.sympy.subs({symbol: point[symbol.name] for symbol in result.sympy.free_symbols}))


def test_sufficiency_for_an_interval_that_stretches():
    assert derived("x ~ Uniform(t, 2*t); derive sufficiency")["sufficient_dimension"].value == 2


def test_sufficiency_for_a_lomax_density():
    found = derived("x ~ density(t/(1 + x)^(1 + t), x > 0); t > 0; derive sufficiency", x=WAITS)
    assert abs(found["sufficient"].value) == pytest.approx(np.log1p(WAITS).sum())


def test_umvue_of_a_reciprocal_shape():
    found = derived("x ~ density(t*x^(t - 1), 0 < x < 1); t > 0; r = 1/t; derive umvue", x=SHARES)
    total = -np.log(SHARES).sum()
    assert (found["umvue.t"].value, found["umvue.r"].value) == pytest.approx((4 / total, total / 5))


def test_umvue_of_a_negative_binomial_chance():
    assert derived("x ~ NegativeBinomial(3, p); derive umvue", x=[2, 5, 0, 4])["umvue.p"].value == pytest.approx(
        11 / 22
    )


def test_umvue_of_a_fourth_power():
    found = derived("x ~ Normal(mu, sigma^2); k = sigma^4; derive umvue", x=A)
    assert found["umvue.k"].value == pytest.approx((5 * A.var(ddof=1)) ** 2 / (5 * 7))


def test_delta_method_for_the_log_odds():
    found = derived("x ~ Bernoulli(p); psi = log(p/(1 - p)); derive asymptotics")
    assert at(found["asymptotic_variance.psi"], p=0.3) == pytest.approx(1 / 0.21)


def test_asymptotic_variances_with_no_closed_estimate():
    found = derived("x ~ Gamma(a, b); derive asymptotics")
    information = np.array([[special.polygamma(1, 2.5), -1 / 1.5], [-1 / 1.5, 2.5 / 1.5**2]])
    variances = [at(found[f"asymptotic_variance.{name}"], a=2.5, b=1.5) for name in "ab"]
    assert variances == pytest.approx(np.diag(np.linalg.inv(information)))


def test_limit_of_a_shifted_minimum():
    found = derived("x ~ density(2*exp(-2*(x - t)), x >= t); derive asymptotics")
    assert found["asymptotic_variance.t"].status == "none"
    assert found["limit_law.t"].latex.endswith(r"- t) \to \mathrm{Exponential}(2)")


def test_interval_for_a_mean_life_and_a_reliability():
    found = derived("x ~ Exponential(mean=m); r = P(x > 2); derive interval", x=WAITS)
    ends = 2 * WAITS.sum() / stats.chi2.ppf(TAILS[::-1], 12)
    assert found["exact_interval.m"].interval == pytest.approx(ends)
    assert found["exact_interval.r"].interval == pytest.approx(np.exp(-2 / ends))


def test_interval_for_a_ratio_of_variances():
    found = derived(TWO.format("u", "v") + "; r = u/v; level 0.9; derive interval", x=A, y=B)
    assert found["exact_interval.r"].interval == pytest.approx(
        A.var(ddof=1) / B.var(ddof=1) / stats.f.ppf([0.95, 0.05], 5, 4)
    )


def test_interval_for_a_slope():
    line, found = stats.linregress(DOSE, GROWTH), derived("y ~ Normal(a + b*x, v); derive interval", x=DOSE, y=GROWTH)
    assert found["exact_interval.b"].interval == pytest.approx(line.slope + line.stderr * stats.t.ppf(TAILS, 4))


def test_interval_when_no_event_was_seen():
    found = derived("x ~ Poisson(l); derive interval", x=[0, 0, 0, 0])
    assert found["exact_interval.l"].interval == pytest.approx((0, -math.log(0.025) / 4))
    assert found["wald_interval.l"].status == "none"


def test_pooled_t_test():
    found, reference = derived(TWO.format("v", "v") + "; test a = b", x=A, y=B), stats.ttest_ind(A, B)
    assert found["exact.p_value"].value == pytest.approx(reference.pvalue)
    assert found["lrt.statistic"].value == pytest.approx(11 * math.log(1 + reference.statistic**2 / 9))


def test_one_sided_test_of_a_variance():
    found = derived("x ~ Normal(mu, v); test v <= 0.25", x=A)
    assert found["exact.p_value"].value == pytest.approx(stats.chi2.sf(6 * A.var() / 0.25, 5))
    assert at(found["power"], v=0.6, N=6) == pytest.approx(stats.chi2.sf(stats.chi2.isf(0.05, 5) * 0.25 / 0.6, 5))


def test_two_proportions():
    found, table = (
        derived("x ~ Binomial(80, p); y ~ Binomial(120, q); test p = q", x=[30], y=[28]),
        [[30, 50], [28, 92]],
    )
    assert found["score_test.statistic"].value == pytest.approx(stats.chi2_contingency(table, correction=False)[0])
    likelihood_ratio = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    assert found["lrt.p_value"].value == pytest.approx(likelihood_ratio[1])


def test_two_simple_hypotheses():
    found = derived("x ~ Exponential(l); l in {1, 0.5}; test l = 1", x=WAITS)
    assert found["exact.p_value"].value == pytest.approx(stats.gamma.sf(WAITS.sum(), 6))
    assert at(found["power"], l=0.5, N=6) == pytest.approx(stats.gamma.sf(stats.gamma.isf(0.05, 6), 6, scale=2))
    assert "Neyman and Pearson" in found.to_text()


def test_whether_a_weibull_law_is_exponential():
    shape, _, scale = stats.weibull_min.fit(WAITS, floc=0)
    gain = stats.weibull_min.logpdf(WAITS, shape, 0, scale).sum() - stats.expon.logpdf(WAITS, 0, WAITS.mean()).sum()
    found = derived("x ~ Weibull(k, s); test k = 1", x=WAITS)
    assert found["lrt.p_value"].value == pytest.approx(stats.chi2.sf(2 * gain, 1), rel=1e-5)


def test_slope_of_a_poisson_regression():
    design = np.column_stack([np.ones(6), DOSE])
    best = optimize.root(lambda w: design.T @ (COUNTS - np.exp(design @ w)), [0, 0.3], tol=1e-13).x
    variance = np.linalg.inv(design.T @ (np.exp(design @ best)[:, None] * design))[1, 1]
    found = derived("y ~ Poisson(exp(a + b*x)); test b = 0; derive interval", x=DOSE, y=COUNTS)
    assert found["wald.statistic"].value == pytest.approx(best[1] ** 2 / variance)
    assert found["wald_interval.b"].interval == pytest.approx(best[1] + variance**0.5 * stats.norm.ppf(TAILS))
    score = (DOSE @ (COUNTS - COUNTS.mean())) ** 2 / (COUNTS.mean() * 6 * DOSE.var())
    assert found["score_test.statistic"].value == pytest.approx(score)


def test_a_shape_beside_an_unknown_end_is_as_if_the_end_were_known():
    found = derived("x ~ Pareto(m, a); derive asymptotics")
    assert at(found["asymptotic_variance.a"], a=3) == pytest.approx(9)
    assert found["asymptotic_variance.m"].status == "none"


def test_umvue_of_a_mean_needs_no_law():
    assert derived("x ~ InverseGaussian(m, l); derive umvue", x=WAITS)["umvue.m"].value == pytest.approx(WAITS.mean())


def test_a_hypothesis_on_a_probability_is_one_on_the_parameter():
    found = derived("x ~ Poisson(l); q = P(x = 0); test q >= 0.5", x=[1, 2, 0])
    gain = stats.poisson.logpmf([1, 2, 0], 1).sum() - stats.poisson.logpmf([1, 2, 0], math.log(2)).sum()
    assert found["lrt.statistic"].value == pytest.approx(2 * gain)
    assert found["exact.p_value"].value == pytest.approx(stats.poisson.sf(2, 3 * math.log(2)))


def test_genotypes_in_equilibrium():
    found = derived("x ~ Discrete(0: p^2, 1: 2*p*(1 - p), 2: (1 - p)^2); derive interval", x=[0, 1, 1, 2, 2])
    assert found["exact_interval.p"].interval == pytest.approx(tuple(stats.binomtest(4, 10).proportion_ci()))


def test_the_peas_of_mendel_lose_three_dimensions():
    peas, shares = np.array([315, 101, 108, 32]), np.array([9, 3, 3, 1]) / 16
    found = derived("x ~ Multinomial(556, p); test p = [9/16, 3/16, 3/16, 1/16]", x=[peas])
    reference = stats.power_divergence(peas, 556 * shares, lambda_="log-likelihood")
    assert (found["lrt.statistic"].value, found["lrt.p_value"].value) == pytest.approx(tuple(reference))


def test_a_line_from_time_zero_has_its_own_ratio():
    found = derived("y[n] ~ Normal(A + B*n, 1) for n in 0..N-1; test A = 0", y=[1, 2, 4])
    assert found["lrt.statistic"].value == pytest.approx(5 / 6)
    assert found["wald.statistic"].value == pytest.approx(5 / 6)


def test_one_failure_refutes_certainty():
    found = derived("x ~ Bernoulli(p); test p = 1", x=[1, 0, 1, 1])
    power = found["power"].sympy
    values = {symbol: {"N": 4, "p": 0.5}[symbol.name] for symbol in power.free_symbols}
    assert (found["exact.p_value"].value, float(power.subs(values).doit())) == pytest.approx((0, 15 / 16))


def test_the_score_test_of_probabilities_is_pearsons():
    found = symest.derive("x ~ Categorical(p); x = [1, 2, 3, 3, 3, 3, 1, 3]; test p = [0.25, 0.25, 0.5]")
    for key, kind in (("score_test", "pearson"), ("wald", "neyman")):
        statistic, p_value = stats.power_divergence([2, 1, 5], [2, 2, 4], lambda_=kind)
        assert [found[f"{key}.{part}"].value for part in ("statistic", "p_value")] == pytest.approx(
            [statistic, p_value]
        )


def test_walds_statistic_for_a_mean_vector_is_hotellings_but_for_the_divisor():
    x = np.array([[-1, 2], [-3, 1], [0, 5], [1, 1]])
    found = symest.derive("x ~ MVN(mu, S); test mu = [0, 0]", {"x": x.tolist()})
    assert found["wald.statistic"].value == pytest.approx(
        4 * x.mean(0) @ np.linalg.solve(np.cov(x.T, ddof=0), x.mean(0))
    )


def test_the_score_test_of_a_logistic_slope_is_n_times_the_squared_correlation():
    x, y = np.arange(1, 6), [0, 1, 0, 1, 1]
    model = "w: vector(2); y[i] ~ Bernoulli(1/(1 + exp(-w'*x[i]))); test w[2] = 0"
    found = symest.derive(model, {"x": [[1, int(each)] for each in x], "y": y})
    assert found["score_test.statistic"].value == pytest.approx(5 * stats.pearsonr(x, y).statistic ** 2)


def test_a_tiny_coefficient_of_a_null_hypothesis_counts():
    """The gap is μ₁ - μ₂/10⁷, whose variance is (1 + 10⁻¹⁴)/N."""
    found = symest.derive("x ~ MVN(mu, I); test mu[1]/10^9 = mu[2]/10^16", {"x": [[1, 2], [0, 1], [3, 1]]})
    assert found["wald.statistic"].value == pytest.approx(3 * (4 / 3 - 4 / 3e7) ** 2, rel=1e-10)


def test_the_score_test_of_multinomial_counts_is_pearsons():
    found = symest.derive("x ~ Multinomial(10, p); x = [[2, 3, 5], [1, 1, 8]]; test p = [0.2, 0.2, 0.6]")
    pearson = stats.chisquare([3, 4, 13], [4, 4, 12])
    assert [found["score_test.statistic"].value, found["score_test.p_value"].value] == pytest.approx(list(pearson))


def test_moments_that_leave_a_sign_open_give_no_estimate():
    found = symest.derive("x ~ 0.5*Normal(m, 1) + 0.5*Normal(-m, 1); derive moments")
    assert found["moments.m"].status == "undecided"
