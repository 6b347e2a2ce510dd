"""The Fisher information against the variance of a finite-difference score of SciPy's densities."""

import itertools

import numpy as np
import pytest
import sympy
from pytest import approx
from scipy import integrate, stats

import symest

STEP = 1e-5


def score(log_density, point):
    """By the names in alphabetical order."""
    shifted = (({**point, name: point[name] + STEP}, {**point, name: point[name] - STEP}) for name in sorted(point))
    return np.array([(log_density(**above) - log_density(**below)) / (2 * STEP) for above, below in shifted])


def information(family, point):
    law = family(**point)
    if discrete := hasattr(law, "pmf"):
        x = np.arange(law.support()[0], law.ppf(1 - 1e-12) + 1)
        weights = law.pmf(x)
    else:  # by quantiles, on each side of the median, with the points crowded towards the ends
        nodes, weights = np.polynomial.legendre.leggauss(40)
        s = (nodes + 1) / 2
        x, weights = np.concatenate([law.ppf(s**3 / 2), law.isf(s**3 / 2)]), np.tile(0.75 * s**2 * weights, 2)
    u = score(lambda **at: family(**at).logpmf(x) if discrete else family(**at).logpdf(x), point)
    return u * weights @ u.T


FAMILIES = {
    "Bernoulli(p)": (stats.bernoulli, {"p": 0.3}),
    "Binomial(7, p)": (lambda p: stats.binom(7, p), {"p": 0.3}),
    "Poisson(exp(b))": (lambda b: stats.poisson(np.exp(b)), {"b": 0.4}),
    "Geometric(p)": (lambda p: stats.geom(p, loc=-1), {"p": 0.4}),
    "NegativeBinomial(3, p)": (lambda p: stats.nbinom(3, p), {"p": 0.6}),
    "Normal(m, sd=s)": (lambda m, s: stats.norm(m, s), {"m": 1, "s": 2}),
    "Normal(t, t^2); t > 0": (lambda t: stats.norm(t, t), {"t": 2}),
    "LogNormal(m, v)": (lambda m, v: stats.lognorm(v**0.5, scale=np.exp(m)), {"m": 0.5, "v": 0.7}),
    "Gamma(a, b)": (lambda a, b: stats.gamma(a, scale=1 / b), {"a": 2.5, "b": 2}),
    "InverseGamma(a, b)": (lambda a, b: stats.invgamma(a, scale=b), {"a": 2.5, "b": 2}),
    "Weibull(k, s)": (lambda k, s: stats.weibull_min(k, scale=s), {"k": 1.5, "s": 2}),
    "Beta(a, b)": (stats.beta, {"a": 2, "b": 3}),
    "ChiSquared(df)": (stats.chi2, {"df": 3}),
    "Rayleigh(s)": (lambda s: stats.rayleigh(scale=s), {"s": 2}),
    "Laplace(m, b)": (lambda m, b: stats.laplace(m, b), {"m": 1, "b": 2}),
    "Cauchy(m, 2)": (lambda m: stats.cauchy(m, 2), {"m": 1}),
    "Logistic(1, s)": (lambda s: stats.logistic(1, s), {"s": 2}),
    "StudentT(5, m, 2)": (lambda m: stats.t(5, m, 2), {"m": 1}),
    "Pareto(2, a)": (lambda a: stats.pareto(a, scale=2), {"a": 3}),
    "InverseGaussian(m, k)": (lambda m, k: stats.invgauss(m / k, scale=k), {"m": 2, "k": 3}),
    "density(t^2*x*exp(-t*x), x > 0)": (lambda t: stats.gamma(2, scale=1 / t), {"t": 3}),
}


@pytest.mark.parametrize("declared", FAMILIES)
def test_information_and_bound(derived, declared):
    family, point = FAMILIES[declared]
    results, expected = derived(f"x ~ {declared}; derive fisher"), 5 * information(family, point)
    assert np.atleast_2d(results["fisher"].at(N=5, **point)) == approx(expected, rel=1e-3, abs=1e-4)
    bounds = [results[f"crlb.{name}"].at(N=5, **point) for name in sorted(point)]
    assert bounds == approx(np.diag(np.linalg.inv(expected)), rel=2e-3)


def test_an_integral_with_no_closed_form_stays_in_the_answer(derived):
    result = derived("x ~ density((1 + t*x)/2, -1 < x < 1); -1 < t < 1; derive fisher")["fisher"]
    assert result.at(N=1, t=0.5) == approx(integrate.quad(lambda x: x**2 / (2 + x), -1, 1)[0])


@pytest.mark.parametrize("declared", ["Uniform(0, t)", "Pareto(t, 2)", "DiscreteUniform(1, t)"])
def test_no_bound_where_the_support_moves(derived, declared):
    results = derived(f"x ~ {declared}; x = [2, 3]; derive fisher")
    assert [results[key]["status"] for key in ("fisher", "crlb.t", "standard_error.t")] == ["none"] * 3
    assert "possible observations" in results["crlb.t"]["reason"]


def test_only_an_identified_combination_has_a_bound(derived):
    results = derived("x ~ Normal(a + b, 4); s = a + b; d = a - b; derive fisher")
    assert [results[f"crlb.{name}"]["status"] for name in "abd"] == ["none"] * 3
    assert results["crlb.s"].at(N=8) == approx(0.5)


def test_bound_for_a_function_of_the_parameters(derived):
    result = derived("x ~ Normal(m, v); cv = sqrt(v)/m; derive fisher")["crlb.cv"]
    cv = 2 / 5
    assert result.at(N=10, m=5, v=4) == approx(cv**2 * (0.5 + cv**2) / 10)


def test_a_sample_that_depends_on_another_is_averaged_over_it(derived):
    result = derived("x[n] ~ Poisson(a); y[n] ~ Binomial(x[n], p); derive fisher")["fisher"]
    point, (x, y) = {"a": 2, "p": 0.3}, np.tril_indices(25)

    def log(a, p):
        return stats.poisson.logpmf(x, a) + stats.binom.logpmf(y, x, p)

    expected = score(log, point) * np.exp(log(**point)) @ score(log, point).T
    assert np.array(result.at(N=1, **point)) == approx(expected, abs=1e-6)


def test_markov_chain_by_enumeration(derived):
    result = derived("x[t] ~ Bernoulli(a*x[t-1] + b*(1 - x[t-1])); 0 < a < 1; 0 < b < 1; derive fisher")["fisher"]
    point, paths = {"a": 0.7, "b": 0.2}, np.array([(1, *rest) for rest in itertools.product((0, 1), repeat=4)])

    def log(a, b):
        return stats.bernoulli.logpmf(paths[:, 1:], np.where(paths[:, :-1], a, b)).sum(1)

    expected = score(log, point) * np.exp(log(**point)) @ score(log, point).T
    assert np.array(result.at(N=5, x=[1], **point)) == approx(expected, abs=1e-6)


def test_autoregression_by_the_recursion_for_its_moments(derived):
    result = derived("x[t] ~ Normal(c + phi*x[t-1], 2); derive fisher")["fisher"]
    mean, variance, expected = 3.0, 0.0, 0
    for _ in range(5):
        expected += np.array([[1, mean], [mean, mean**2 + variance]]) / 2
        mean, variance = 1 + 0.6 * mean, 0.36 * variance + 2
    assert np.array(result.at(N=6, x=[3], c=1, phi=0.6)) == approx(expected)


def test_standard_errors_of_a_line_match_least_squares(derived):
    x, y = [1, 2, 3, 4, 6], [1.2, 1.9, 3.4, 3.8, 6.5]
    results, fit = derived(f"y[i] ~ Normal(a + b*x[i], v); x = {x}; y = {y}; derive fisher"), stats.linregress(x, y)
    shrink = (3 / 5) ** 0.5  # the maximum likelihood variance divides by N, and not by N - 2
    assert results["standard_error.a"]["value"] == approx(fit.intercept_stderr * shrink)
    assert results["standard_error.b"]["value"] == approx(fit.stderr * shrink)


def test_standard_errors_of_a_logistic_regression(derived):
    x, y = [1, 2, 3, 4, 5, 6], [0, 1, 0, 1, 1, 1]
    results = derived(f"y[i] ~ Bernoulli(sigmoid(a + b*x[i])); x = {x}; y = {y}; derive fisher")
    design = np.column_stack([np.ones(6), x])
    p = 1 / (1 + np.exp(-design @ [results["mle.a"]["value"], results["mle.b"]["value"]]))
    errors = np.sqrt(np.diag(np.linalg.inv(design.T * (p * (1 - p)) @ design)))
    assert [results[f"standard_error.{name}"]["value"] for name in "ab"] == approx(errors)


def test_a_standard_error_needs_only_the_estimates_that_it_uses(derived):
    results = derived("x ~ Laplace(m, b); x = [1, 2, 4, 7]; derive fisher")
    assert results["mle.m"]["status"] == "not unique"
    assert results["standard_error.m"]["value"] == approx(2 / 4**0.5)
    assert derived("x ~ Poisson(exp(b)); x = [0, 0]; derive fisher")["standard_error.b"]["status"] == "none"


def test_an_estimate_at_an_end_is_flagged():
    assert "not to be trusted" in symest.derive("x ~ Bernoulli(p); x = [1, 1, 1]; derive fisher").to_markdown()


def test_a_line_in_noise_against_its_design_matrix(derived):
    results = derived("x[n] = A + B*n + w[n] for n in 0..N-1; w ~ Normal(0, v); known v; derive fisher")
    design = np.vander(np.arange(7), 2, increasing=True)
    assert [results[f"crlb.{name}"].at(N=7, v=3) for name in "AB"] == approx(
        3 * np.diag(np.linalg.inv(design.T @ design))
    )
    assert results["crlb.B"]["conditions"] == ["N > 1"]


def test_any_signal_at_one_of_them(derived):
    result = derived("s: function; x[n] ~ Normal(s(n, t), v); known v, s; derive fisher")["crlb.t"]
    result.expression = result.expression.replace(sympy.Function("s", real=True), lambda n, t: sympy.exp(n * t)).doit(
        sums=False
    )
    assert result.at(N=3, t=0.5, v=2) == approx(2 / sum((n * np.exp(n / 2)) ** 2 for n in (1, 2, 3)))


def test_a_regression_typed_by_hand_is_the_same(derived):
    data = "w: vector(d); x = [[1, 2], [2, 1], [3, 5], [0, 1]]; y = [1, 2, 4, 1]; derive fisher, bias"
    named, typed = (
        derived(f"y[i] ~ {law}; {data}")
        for law in ("Normal(w'*x[i] + b, 2)", "density(exp(-(y[i] - w'*x[i] - b)^2/4)/sqrt(4*pi))")
    )
    for key in ("fisher", "crlb.w", "mse.b"):
        assert np.array(typed[key]["value"]) == approx(np.array(named[key]["value"]))


def test_the_errors_of_classes_are_given_the_labels(derived):
    labels, values = "c[n] ~ Discrete(1: 1/2, 2: 1/2); c = [1, 2, 2, 2]", "x = [3, 4, 5, 9]"
    result = derived(f"{labels}; x[n] ~ Poisson(t[c[n]]); {values}; derive fisher")["standard_error.t"]
    assert result["value"] == approx([3**0.5, 2**0.5])


def test_collinear_covariates_give_no_standard_errors(derived):
    results = derived(
        "w: vector(d); y[i] ~ Normal(w'*x[i], v); x = [[1, 2], [2, 4], [3, 6]]; y = [1, 2, 4]; derive fisher"
    )
    assert (results["crlb.w"]["status"], results["standard_error.w"]["status"]) == ("undecided", "none")


def test_no_standard_error_comes_of_an_integral_at_the_edge():
    """The estimate is 1, where the information is the integral of u²/(2 + 2u) over (-1, 1), which diverges."""
    found = symest.derive("x ~ density((1 + t*x)/2, -1 < x < 1); x = [0.5, -0.2, 0.9, 0.1]; derive fisher")
    assert (found["mle.t"].value, found["standard_error.t"].status) == (1, "undecided")
