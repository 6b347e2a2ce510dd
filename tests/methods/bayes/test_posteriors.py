"""Pairs of likelihood and prior against SciPy's densities and quadrature, with the data and without."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
import sympy
from scipy import integrate, optimize, special, stats

import symest

INF = math.inf


@dataclass(frozen=True)
class Pair:
    """The parameter is `t` and the data are `x`. `general` says whether the moments have formulas without data."""

    model: str
    x: tuple
    law: object
    prior: object
    ends: tuple
    general: bool = True

    def joint(self, t):
        law = self.law(t)
        return float(np.prod(law(self.x)) * self.prior(t))

    def integral(self, weight=lambda t: 1, high=None):
        low, high = self.ends[0], self.ends[1] if high is None else high
        cuts = [low, *(c for c in (0, 0.5, 1, 3) if low < c < high), high]
        parts = (integrate.quad(lambda t: weight(t) * self.joint(t), a, b, epsabs=0)[0] for a, b in zip(cuts, cuts[1:]))
        return sum(parts)


def bound(function, *before, **after):
    """t ↦ the density of the data, with t after the arguments `before`."""
    return lambda t: lambda x: function(np.array(x), *before, t, **after)


COIN, COUNTS, NORMAL = bound(stats.bernoulli.pmf), bound(stats.poisson.pmf), bound(stats.norm.pdf)
TIMES = lambda t: lambda x: stats.expon.pdf(x, scale=1 / t)  # noqa: E731
BELOW = lambda t: lambda x: stats.uniform.pdf(x, 0, t)  # noqa: E731
UNIT, POSITIVE, LINE = (0, 1), (0, INF), (-INF, INF)
SAMPLE = (1.2, 0.4, 3.0)


def gamma(shape, rate):
    return lambda t: stats.gamma.pdf(t, shape, scale=1 / rate)


def beta(a, b):
    return lambda t: stats.beta.pdf(t, a, b)


PAIRS = [
    Pair("x ~ Bernoulli(t); t ~ Beta(1/2, 3/2)", (1, 0, 1, 1), COIN, beta(0.5, 1.5), UNIT),
    Pair("x ~ Bernoulli(t); t ~ Uniform(0, 1/2)", (1, 0, 1, 1), COIN, lambda t: 2, (0, 0.5)),
    Pair("x ~ Bernoulli(t); t ~ Beta(2, 2); t >= 1/2", (1, 0, 0), COIN, lambda t: 2 * beta(2, 2)(t), (0.5, 1)),
    Pair("x ~ Bernoulli(t); t ~ density(1/2 + 3*t^2/2, 0 < t < 1)", (0, 1, 0), COIN, lambda t: 0.5 + 1.5 * t**2, UNIT),
    Pair(
        "x ~ Bernoulli(t); t ~ density(4*abs(t - 1/2), 0 < t < 1)",
        (1, 0, 1),
        COIN,
        lambda t: abs(4 * t - 2),
        UNIT,
        False,
    ),
    Pair(
        "x ~ Bernoulli(t/2 + 1/4); 0 <= t <= 1; t ~ Uniform(0, 1)",
        (1, 0, 1),
        lambda t: COIN(t / 2 + 0.25),
        beta(1, 1),
        UNIT,
    ),
    Pair("x ~ Binomial(10, t); t ~ Jeffreys()", (3, 5, 7), bound(stats.binom.pmf, 10), beta(0.5, 0.5), UNIT),
    Pair("x ~ Geometric(t); t ~ Beta(2, 3)", (3, 0, 7), bound(stats.nbinom.pmf, 1), beta(2, 3), UNIT),
    Pair("x ~ Poisson(t); t ~ Exponential(2)", (0, 0), COUNTS, gamma(1, 2), POSITIVE),
    Pair("x ~ Poisson(t); t ~ Uniform(0, 3)", (2, 5, 3), COUNTS, lambda t: 1 / 3, (0, 3)),
    Pair("x ~ Poisson(t); t ~ LogNormal(0, 1)", (2, 5, 3), COUNTS, lambda t: stats.lognorm.pdf(t, 1), POSITIVE, False),
    Pair("x ~ Exponential(t); t ~ ChiSquared(3)", SAMPLE, TIMES, gamma(1.5, 0.5), POSITIVE),
    Pair(
        "x ~ Exponential(scale=t); t ~ InverseGamma(2, 1)",
        SAMPLE,
        lambda t: TIMES(1 / t),
        lambda t: stats.invgamma.pdf(t, 2),
        POSITIVE,
    ),
    Pair("x ~ Normal(t, 1); t ~ Normal(2, 9)", SAMPLE, NORMAL, lambda t: stats.norm.pdf(t, 2, 3), LINE),
    Pair("x ~ Normal(t, 1); t ~ Normal(0, 1); t >= 0", (1.2, -3.0), NORMAL, lambda t: 2 * stats.norm.pdf(t), POSITIVE),
    Pair("x ~ Normal(t, 1); t ~ Laplace(0, 1)", SAMPLE, NORMAL, stats.laplace.pdf, LINE),
    Pair("x ~ Normal(t, 1); t ~ StudentT(3, 0, 1)", SAMPLE, NORMAL, lambda t: stats.t.pdf(t, 3), LINE, False),
    Pair(
        "x ~ Normal(2, precision=t); t ~ Gamma(1, 2)",
        SAMPLE,
        lambda t: lambda x: stats.norm.pdf(x, 2, t**-0.5),
        gamma(1, 2),
        POSITIVE,
    ),
    Pair("x ~ Uniform(0, t); t ~ Pareto(5, 1)", SAMPLE, BELOW, lambda t: 5 / t**2, (5, INF), False),
    Pair("x ~ Uniform(0, t); t ~ Gamma(2, 1)", SAMPLE, BELOW, gamma(2, 1), (3, INF), False),
    Pair("x ~ Pareto(1, t); t ~ Gamma(2, 1)", (1.2, 3.0), bound(stats.pareto.pdf), gamma(2, 1), POSITIVE),
    Pair(
        "x ~ Beta(t, 1); t ~ Gamma(2, 1)",
        (0.1, 0.5),
        lambda t: lambda x: stats.beta.pdf(x, t, 1),
        gamma(2, 1),
        POSITIVE,
    ),
    Pair("x ~ Laplace(t, 1); t ~ Normal(0, 1)", (1.0, 0.5, 3.0), bound(stats.laplace.pdf), stats.norm.pdf, LINE, False),
    Pair("x ~ Gamma(t, 1); t ~ Exponential(1)", SAMPLE, bound(stats.gamma.pdf), gamma(1, 1), (0, 60), False),
]


@cache
def derived(text):
    return symest.derive(text)


def with_data(pair, goals="posterior"):
    return derived(f"{pair.model}; x = {list(pair.x)}; derive {goals}")


def number(expression, x, **names):
    """A result's SymPy formula at these data."""
    names = {"N": len(x), **names}
    known = {s: sympy.Rational(str(names[s.name])) for s in expression.atoms(sympy.Symbol) if s.name in names}
    unrolled = expression.xreplace(known).replace(
        lambda e: isinstance(e, sympy.Sum | sympy.Product), lambda e: e.doit()
    )
    data = {item: sympy.Rational(str(x[item.indices[0] - 1])) for item in unrolled.atoms(sympy.Indexed)}
    return float(unrolled.xreplace(data).evalf(30))


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair.model)
def test_every_result_agrees_with_quadrature(pair):
    found, evidence = with_data(pair), pair.integral()
    mean = pair.integral(lambda t: t) / evidence
    assert found["evidence"].value == pytest.approx(evidence, rel=1e-6)
    assert found["log_evidence"].value == pytest.approx(math.log(evidence), rel=1e-6)
    assert found["mmse.t"].value == pytest.approx(mean, rel=1e-6)
    assert found["posterior_variance.t"].value == pytest.approx(
        pair.integral(lambda t: (t - mean) ** 2) / evidence, 1e-6
    )
    low, high = found["credible_interval.t"].interval
    assert [pair.integral(high=end) / evidence for end in (low, high)] == pytest.approx([0.025, 0.975], abs=1e-6)
    assert number(found["posterior"].sympy, pair.x, t=mean) == pytest.approx(pair.joint(mean) / evidence, rel=1e-6)
    assert pair.joint(found["map.t"].value) >= max(map(pair.joint, np.linspace(low, high, 41))) * (1 - 1e-9)


@pytest.mark.parametrize("pair", [pair for pair in PAIRS if pair.general], ids=lambda pair: pair.model)
def test_the_general_formulas_give_the_same_numbers(pair):
    general = derived(f"{pair.model}; derive evidence, mmse")
    for key in ("evidence", "mmse.t"):
        assert general[key].status == "closed"
        assert number(general[key].sympy, pair.x) == pytest.approx(with_data(pair)[key].value, rel=1e-9)


@pytest.mark.parametrize(("k", "new"), [(0, 1), (7, 2), (8, 3), (11, 0.7), (13, -1.5), (18, 2.0), (18, 8.0), (21, 0.3)])
def test_the_predictive_density_averages_over_the_posterior(k, new):
    pair = PAIRS[k]
    low = max(pair.ends[0], new) if pair.law is BELOW else pair.ends[0]
    top = integrate.quad(lambda t: float(pair.law(t)(new)) * pair.joint(t), low, pair.ends[1], epsabs=0)[0]
    found = with_data(pair, "predictive")["predictive"].sympy
    assert number(found, pair.x, x_new=new) == pytest.approx(top / pair.integral(), rel=1e-6)


def on_a_grid(log_joint, first, second):
    """The evidence and the two means, by Simpson's rule."""
    a, b = np.meshgrid(first, second, indexing="ij")
    joint = np.exp(log_joint(a, b))
    totals = [integrate.simpson(integrate.simpson(w * joint, x=second), x=first) for w in (1, a, b)]
    return totals[0], totals[1] / totals[0], totals[2] / totals[0]


X, Y = np.array([1.0, 2.0, 3.0, 5.0]), np.array([1.0, 2.2, 2.9, 4.0])
WIDE, SMALL = np.linspace(-14, 16, 601), np.linspace(1e-9, 6, 1201)


def normal(x, mean, precision):
    return sum(stats.norm.logpdf(each, centre, precision**-0.5) for each, centre in zip(x, mean))


@pytest.mark.parametrize(
    ("model", "log_joint", "second", "status"),
    [
        (
            "y ~ Normal(a, precision=b); a ~ Normal(1, precision=2*b); b ~ Gamma(3, 4)",
            lambda a, b: normal(Y, [a] * 4, b) + normal([a], [1], 2 * b) + stats.gamma.logpdf(b, 3, scale=1 / 4),
            SMALL,
            "closed",
        ),
        (
            "y ~ Normal(a, precision=b); a ~ Normal(1, 4); b ~ Gamma(3, 4)",
            lambda a, b: normal(Y, [a] * 4, b) + normal([a], [1], 1 / 4) + stats.gamma.logpdf(b, 3, scale=1 / 4),
            SMALL,
            "numeric",
        ),
        (
            "y ~ Normal(a, 1); a ~ Normal(b, 1); b ~ Normal(0, 4)",
            lambda a, b: normal(Y, [a] * 4, 1) + normal([a, b / 2], [b, 0], 1) - math.log(2),
            WIDE,
            "closed",
        ),
        (
            f"y[i] ~ Normal(a*x[i] + b, 1); a ~ Normal(0, 1); b ~ Normal(0, 1); x = {X.tolist()}",
            lambda a, b: normal(Y, [a * x + b for x in X], 1) + normal([a, b], [0, 0], 1),
            WIDE,
            "closed",
        ),
    ],
    ids=["normal-gamma", "semi-conjugate", "two-levels", "line"],
)
def test_two_parameters(model, log_joint, second, status):
    found = derived(f"{model}; y = {Y.tolist()}")
    assert {found[key].status for key in ("evidence", "mmse.a", "mmse.b")} == {status}
    expected = on_a_grid(log_joint, WIDE, second)
    assert [found[key].value for key in ("evidence", "mmse.a", "mmse.b")] == pytest.approx(expected, rel=1e-4)
    peak = optimize.minimize(lambda at: -log_joint(*at), [1, 1], bounds=[(None, None), (1e-3, None)], tol=1e-13).x
    assert [found["map.a"].value, found["map.b"].value] == pytest.approx(peak, rel=1e-4)


def test_the_reference_prior_gives_the_t_interval():
    found = derived(f"x ~ Normal(m, v); m ~ Flat(); v ~ Jeffreys(); x = {Y.tolist()}")
    assert found["credible_interval.m"].interval == pytest.approx(stats.t.interval(0.95, 3, Y.mean(), stats.sem(Y)))
    assert found["evidence"].status == "none"


@pytest.mark.parametrize(
    ("model", "values", "weights"),
    [
        (
            "x ~ Poisson(t); t ~ Discrete(1: 0.3, 3: 0.7)",
            [1, 3],
            lambda t: [0.3, 0.7] * stats.poisson.pmf([[2], [4]], t).prod(0),
        ),
        ("x ~ DiscreteUniform(1, t); t ~ DiscreteUniform(1, 6)", range(1, 7), lambda t: (t >= 4) / t**2 / 6),
        ("x ~ DiscreteUniform(1, t); t ~ DiscreteUniform(1, 90)", range(1, 91), lambda t: (t >= 4) / t**2 / 90),
    ],
)
def test_a_discrete_prior_is_summed(model, values, weights):
    found, t = derived(f"{model}; x = [2, 4]"), np.array(values, float)
    shares = weights(t) / weights(t).sum()
    assert found["evidence"].value == pytest.approx(weights(t).sum())
    assert found["map.t"].value == t[shares.argmax()]
    assert found["mmse.t"].value == pytest.approx(shares @ t)
    assert found["posterior_variance.t"].value == pytest.approx(shares @ t**2 - (shares @ t) ** 2)
    assert found["credible_interval.t"].interval == tuple(t[np.searchsorted(shares.cumsum(), [0.025, 0.975])])


def test_thousands_of_observations_do_not_underflow():
    x = np.random.default_rng(1).standard_cauchy(3000).round(3) + 2

    def log_joint(t):
        return stats.cauchy.logpdf(x[:, None], t).sum(0) + stats.norm.logpdf(t)

    t = np.linspace(1.7, 2.3, 601)
    found = symest.derive("x ~ Cauchy(t, 1); t ~ Normal(0, 1); derive evidence, mmse", {"x": x.round(3).tolist()})
    assert found["evidence"].value is None
    assert found["log_evidence"].value == pytest.approx(special.logsumexp(log_joint(t)) + math.log(1e-3), rel=1e-9)
    assert found["mmse.t"].value == pytest.approx(special.softmax(log_joint(t)) @ t, rel=1e-7)


def test_data_far_outside_a_truncated_prior():
    found = derived("x ~ Normal(t, 1); t ~ Uniform(0, 1); x = [100, 101, 99]; derive mmse")
    scale = 3**-0.5
    assert found["mmse.t"].value == pytest.approx(stats.truncnorm.mean(-100 / scale, -99 / scale, 100, scale), rel=1e-8)


def test_a_slow_series_is_not_cut_short():
    found = derived("x ~ DiscreteUniform(1, t); t ~ Flat(); x = [12, 60, 33, 7, 41, 2]")
    mean, second = (special.zeta(6 - k, 60) / special.zeta(6, 60) for k in (1, 2))
    assert [found["mmse.t"].value, found["posterior_variance.t"].value] == pytest.approx([mean, second - mean**2])


@pytest.mark.parametrize("seen", [0, 2])
def test_a_random_number_of_trials_may_be_none(seen):
    """By thinning, the successes and the failures are independent Poisson counts."""
    found = symest.derive(f"y ~ Binomial(n, 0.5); n ~ Poisson(3); y = {seen}")
    assert found["evidence"].value == pytest.approx(stats.poisson(1.5).pmf(seen))
    assert found["mmse.n"].value == pytest.approx(seen + 1.5)
