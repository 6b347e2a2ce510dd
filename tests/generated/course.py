"""EM, full conditionals, Laplace's method, likelihood ratios, mean field and smoothers, each against its definition."""

from random import Random

import numpy as np
from scipy import optimize, special, stats

from .case import against
from .posteriors import grid
from .scalars import OPEN_UNIT, POSITIVE, REAL

# A family with one unknown, SciPy's law, the unknown's range, and a conjugate prior with SciPy's law.
GAMMA, BETA = ("Gamma(3, 2)", stats.gamma(3, scale=1 / 2)), ("Beta(2, 3)", stats.beta(2, 3))
FAMILIES = [
    ("Poisson({})", stats.poisson, POSITIVE, GAMMA),
    ("Exponential({})", lambda t: stats.expon(scale=1 / t), POSITIVE, GAMMA),
    ("Gamma(2, {})", lambda t: stats.gamma(2, scale=1 / t), POSITIVE, GAMMA),
    ("Normal(0, {})", lambda t: stats.norm(0, np.sqrt(t)), POSITIVE, ("InverseGamma(3, 1)", stats.invgamma(3))),
    ("Normal({}, 2)", lambda t: stats.norm(t, np.sqrt(2)), REAL, ("Normal(1, 4)", stats.norm(1, 2))),
    ("Binomial(6, {})", lambda t: stats.binom(6, t), OPEN_UNIT, BETA),
    ("Geometric({})", lambda t: stats.geom(t, loc=-1), OPEN_UNIT, BETA),
]


class Sample:
    def __init__(self, seed):
        self.random = random = Random(seed)
        self.family, self.law, self.span, self.prior = random.choice(FAMILIES)
        drawn = self.law(self.span.inner(random)).rvs(random.choice([4, 7]), random_state=seed)
        self.x = np.append(np.ceil(drawn * 100) / 100, [1, 2])  # so that no estimate is at an end

    def logs(self, t):
        law = self.law(np.asarray(t)[..., None])
        return (law.logpmf if hasattr(law, "logpmf") else law.logpdf)(self.x)

    def peak(self, height):
        bounds = max(self.span.low, -50) + 1e-9, min(self.span.high, 200) - 1e-9
        return optimize.minimize_scalar(lambda t: -height(t), bounds=bounds, options={"xatol": 1e-11}).x

    def text(self, rest):
        return f"x ~ {self.family.format('t')}; x = {self.x.tolist()}; {rest}"


def em(seed):
    sample = Sample(seed)
    start = sample.span.inner(sample.random) + np.array([-0.125, 0.125])
    shares = special.softmax(np.log([[0.25], [0.75]]) + sample.logs(start), axis=0)
    steps = [sample.peak(lambda t, row=row: row @ sample.logs(t)) for row in shares]
    model = f"z[n] ~ Categorical(p); x[n] ~ {sample.family.format('t[z[n]]')}; latent z; x = {sample.x.tolist()}"
    expected = {"em_step.p": shares.mean(axis=1), "em_step.t": steps}
    return against(f"{model}; start p = [0.25, 0.75]; start t = {start.tolist()}", lambda: expected)(*expected)


def conditional_and_laplace(seed):
    sample = Sample(seed)
    text, prior = sample.prior

    def height(t):
        return sample.logs(t).sum(axis=-1) + prior.logpdf(t)

    points, weights = grid(sample.span, 20_001)
    mass = special.softmax(np.nan_to_num(height(points) + weights, nan=-np.inf))
    mode, step = sample.peak(height), 1e-4
    bend = (2 * height(mode) - height(mode + step) - height(mode - step)) / step**2
    expected = {"conditional_mean.t": mass @ points, "laplace_variance.t": 1 / bend}
    expected["laplace_log_evidence"] = height(mode) + np.log(2 * np.pi / bend) / 2
    return against(sample.text(f"t ~ {text}; derive gibbs, laplace"), lambda: expected, 1e-3)(*expected)


def likelihood_ratio(seed):
    sample = Sample(seed)
    null, best = sample.span.inner(sample.random), sample.peak(lambda t: sample.logs(t).sum())
    statistic = 2 * (sample.logs(best) - sample.logs(null)).sum()
    expected = {"lrt.statistic": statistic, "lrt.p_value": stats.chi2(1).sf(statistic)}
    return against(sample.text(f"test t = {null}"), lambda: expected, 1e-4)(*expected)


def mean_field(seed):
    """A normal sample with a normal mean and a gamma precision, by coordinate ascent."""
    random = Random(seed)
    m, v, a, b = (random.choice(values) for values in ([-2, 0, 1], [1, 4, 25], [0.5, 2, 3], [0.5, 1, 2]))
    x = np.random.default_rng(seed).normal(size=random.choice([1, 2, 5])).round(2) * (random.random() > 0.15) + 1
    shape, rate = a + len(x) / 2, b
    for _ in range(2000):
        variance = 1 / (1 / v + len(x) * shape / rate)
        mean = variance * (m / v + x.sum() * shape / rate)
        squares = ((x - mean) ** 2 + variance).sum()
        rate = b + squares / 2
    log_t = special.digamma(shape) - np.log(rate)
    elbo = (len(x) * (log_t - np.log(2 * np.pi)) - shape / rate * squares) / 2
    elbo += stats.norm.logpdf(mean, m, np.sqrt(v)) - variance / (2 * v) + stats.norm.entropy(0, np.sqrt(variance))
    elbo += a * np.log(b) - special.gammaln(a) + (a - 1) * log_t - b * shape / rate
    elbo += stats.gamma.entropy(shape, scale=1 / rate)
    expected = {"variational_mean.mu": mean, "variational_variance.mu": variance, "variational_mean.t": shape / rate}
    expected["elbo"] = elbo
    spread, prior = random.choice([("precision=t", f"Gamma({a}, {b})"), ("1/t", f"Gamma({a}, scale={1 / b})")])
    text = (
        f"x ~ Normal(mu, {spread}); mu ~ Normal({m}, {v}); t ~ {prior}; x = {x.round(2).tolist()}; derive variational"
    )
    return against(text, lambda: expected)(*expected)


def smoother(seed):
    random = Random(seed)
    a, c, q, r = (random.choice(values) for values in ([-1, 0.5, 1], [-2, 1], [0.5, 2], [0.25, 1]))
    y = np.random.default_rng(seed).normal(size=random.choice([1, 2, 5])).round(2)
    lags = np.subtract.outer(np.arange(1, len(y) + 1), np.arange(len(y) + 1))
    loading = np.where(lags >= 0, float(a) ** np.abs(lags), 0) * np.sqrt([3, *[q] * len(y)])
    states = loading @ loading.T
    expected = {"smoother.mean": c * states @ np.linalg.solve(c**2 * states + r * np.eye(len(y)), y)}
    text = f"z[0] ~ Normal(0, 3); z[t] ~ Normal({a}*z[t-1], {q}); y[t] ~ Normal({c}*z[t], {r}); latent z"
    return against(f"{text}; y = {y.tolist()}; derive smoother", lambda: expected)(*expected)
