"""Random models, composed from families, links, ranges and priors, each with its log-density from SciPy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np
from scipy import special, stats

INF = np.inf
SLACK = 1e-12  # so that rounding does not push an observation out of a support that ends at it


@dataclass(frozen=True)
class Span:
    low: float = -INF
    high: float = INF
    low_closed: bool = False
    high_closed: bool = False

    def holds(self, value: Any) -> Any:
        above = (value > self.low) | (value == self.low) & self.low_closed
        return above & ((value < self.high) | (value == self.high) & self.high_closed)

    def declared(self, name: str) -> list[str]:
        low = [f"{name} >{'=' * self.low_closed} {self.low}"] * bool(np.isfinite(self.low))
        return low + [f"{name} <{'=' * self.high_closed} {self.high}"] * bool(np.isfinite(self.high))

    def inner(self, random: Random) -> float:
        low = self.low if np.isfinite(self.low) else min(-2, self.high - 2)
        return low + (min(self.high, low + 4) - low) * random.choice([0.25, 0.5, 0.75])


REAL, POSITIVE, UNIT = Span(), Span(0), Span(0, 1, True, True)
OPEN_UNIT = Span(0, 1)

# The text, the kind of each argument, and SciPy's distribution.
FAMILIES: list[tuple[str, tuple[str, ...], Callable[..., Any]]] = [
    ("Bernoulli({})", ("unit",), stats.bernoulli),
    ("Binomial(4, {})", ("unit",), lambda p: stats.binom(4, p)),
    ("Geometric({})", ("open",), lambda p: stats.geom(p, loc=-1)),
    ("NegativeBinomial(2, {})", ("open",), lambda p: stats.nbinom(2, p)),
    ("Poisson({})", ("positive",), stats.poisson),
    ("Exponential({})", ("positive",), lambda rate: stats.expon(scale=1 / rate)),
    ("Exponential(scale={})", ("positive",), lambda scale: stats.expon(scale=scale)),
    ("Normal({}, {})", ("real", "positive"), lambda m, v: stats.norm(m, np.sqrt(v))),
    ("Normal({}, sd={})", ("real", "positive"), stats.norm),
    ("LogNormal({}, {})", ("real", "positive"), lambda m, v: stats.lognorm(np.sqrt(v), scale=np.exp(m))),
    ("Gamma({}, {})", ("positive", "positive"), lambda a, b: stats.gamma(a, scale=1 / b)),
    ("InverseGamma({}, {})", ("positive", "positive"), lambda a, b: stats.invgamma(a, scale=b)),
    ("Weibull({}, {})", ("positive", "positive"), lambda k, s: stats.weibull_min(k, scale=s)),
    ("Beta({}, {})", ("positive", "positive"), stats.beta),
    ("ChiSquared({})", ("positive",), stats.chi2),
    ("Rayleigh({})", ("positive",), lambda s: stats.rayleigh(scale=s)),
    ("Laplace({}, {})", ("real", "positive"), stats.laplace),
    ("Cauchy({}, {})", ("real", "positive"), stats.cauchy),
    ("Logistic({}, {})", ("real", "positive"), stats.logistic),
    ("StudentT(3, {}, {})", ("real", "positive"), lambda m, s: stats.t(3, m, s)),
    ("Pareto({}, {})", ("positive", "positive"), lambda m, a: stats.pareto(a, scale=m * (1 - SLACK))),
    ("InverseGaussian({}, {})", ("positive", "positive"), lambda m, s: stats.invgauss(m / s, scale=s)),
    ("Uniform(0, {})", ("positive",), lambda b: stats.uniform(0, b * (1 + SLACK))),
    ("Uniform({0}, {0} + {1})", ("real", "positive"), lambda a, w: stats.uniform(a - SLACK, w + 2 * SLACK)),
]
# For each kind of argument: the link's text, its function of a parameter and the covariate, and the parameter's range.
LINKS: dict[str, list[tuple[str, Callable[..., Any], Span]]] = {
    "real": [
        ("{}", lambda t, z: t, REAL),
        ("1 - 2*{}", lambda t, z: 1 - 2 * t, REAL),
        ("exp({})", lambda t, z: np.exp(t), REAL),
        ("log({})", lambda t, z: np.log(t), POSITIVE),
        ("1/{}", lambda t, z: 1 / t, POSITIVE),
        ("{0}*({0} - 1)", lambda t, z: t * (t - 1), REAL),
        ("{0}*{0}", lambda t, z: t**2, REAL),
        ("{0}^3 - 3*{0}", lambda t, z: t**3 - 3 * t, REAL),
        ("({} - z[i])^2", lambda t, z: (t - z) ** 2, REAL),
        ("{}*z[i]", lambda t, z: t * z, REAL),
        ("{} + z[i]", lambda t, z: t + z, REAL),
    ],
    "positive": [
        ("{}", lambda t, z: t, POSITIVE),
        ("1/{}", lambda t, z: 1 / t, POSITIVE),
        ("exp({})", lambda t, z: np.exp(t), REAL),
        ("1 + {}", lambda t, z: 1 + t, Span(0, INF, True)),
        ("sqrt({})", lambda t, z: np.sqrt(t), POSITIVE),
        ("{0}*({0} + 1)", lambda t, z: t * (t + 1), POSITIVE),
        ("1 + ({} - 1)^2", lambda t, z: 1 + (t - 1) ** 2, REAL),
        ("{0} + 1/{0}", lambda t, z: t + 1 / t, POSITIVE),
        ("{}*z[i]", lambda t, z: t * z, POSITIVE),
        ("exp({}*z[i])", lambda t, z: np.exp(t * z), REAL),
    ],
    "open": [
        ("{}", lambda t, z: t, OPEN_UNIT),
        ("sigmoid({})", lambda t, z: special.expit(t), REAL),
        ("1/(1 + {})", lambda t, z: 1 / (1 + t), POSITIVE),
        ("exp(-{})", lambda t, z: np.exp(-t), POSITIVE),
        ("1/4 + {}/2", lambda t, z: 1 / 4 + t / 2, UNIT),
        ("sigmoid({}*z[i])", lambda t, z: special.expit(t * z), REAL),
    ],
}
LINKS["unit"] = [
    ("{}", lambda t, z: t, UNIT),
    *LINKS["open"][1:],
    ("2*{0}*(1 - {0})", lambda t, z: 2 * t * (1 - t), UNIT),
]
BENT = [
    "{0}*({0} - 1)",
    "{0}*{0}",
    "{0}^3 - 3*{0}",
    "({} - z[i])^2",
    "1 + ({} - 1)^2",
    "{0} + 1/{0}",
    "2*{0}*(1 - {0})",
]
# The text, SciPy's distribution and its support.
PRIORS = [
    ("Normal(1, 2)", stats.norm(1, np.sqrt(2)), REAL),
    ("Laplace(0, 1/2)", stats.laplace(0, 1 / 2), REAL),
    ("Cauchy(0, 1)", stats.cauchy(), REAL),
    ("Gamma(3, 2)", stats.gamma(3, scale=1 / 2), POSITIVE),
    ("Gamma(1/2, 1)", stats.gamma(1 / 2), POSITIVE),
    ("InverseGamma(2, 1)", stats.invgamma(2), POSITIVE),
    ("Beta(2, 3)", stats.beta(2, 3), OPEN_UNIT),
    ("Beta(1/2, 2)", stats.beta(1 / 2, 2), OPEN_UNIT),
]


@dataclass(frozen=True)
class RandomModel:
    """`height` is the log-likelihood or the log-posterior, at points whose coordinates run along the first axis."""

    text: str
    goal: str
    spans: dict[str, Span]
    data: Any
    height: Callable[[Any], Any]


def random_model(seed: int, goal: str = "", bent: bool = False, cut: bool = False) -> RandomModel:
    """With a Bayesian goal, every parameter has a prior.

    If it is `bent`, no link is monotone where the kind allows. If it is `cut`, the law is censored or truncated.
    """
    random = Random(seed)
    family, kinds, law = random.choice(FAMILIES)
    spans: dict[str, Span] = {}
    arguments = [_argument(random, kind, spans, k == len(kinds) - 1, bent) for k, kind in enumerate(kinds)]
    priors = {name: [prior for prior in PRIORS if _within(prior[2], span)] for name, span in spans.items()}
    priors = {name: random.choice(found) for name, found in priors.items()} if goal or random.random() < 0.25 else {}
    spans = {name: priors[name][2] if priors else _narrowed(random, span) for name, span in spans.items()}
    size = random.choice([1, 2, 3, 4, 5, 8])
    z = np.array([random.choice([0.5, 1, 1.5, 2, 3]) for _ in range(size)])

    def distribution(point: Any) -> Any:
        at = {name: np.asarray(value)[..., None] for name, value in zip(spans, point)}
        return law(*(function(at, z) for _, function in arguments))

    x = _data(random, distribution([span.inner(random) for span in spans.values()]), size)
    declared = family.format(*(f"({text})" if "{0}" in family else text for text, _ in arguments))
    declared, x, log_density = _cut(random, declared, x) if cut else (declared, x, _log_density)

    def height(point: Any) -> Any:
        with np.errstate(all="ignore"):
            total = log_density(distribution(point), x).sum(axis=-1)
            total += sum(prior[1].logpdf(value) for prior, value in zip(priors.values(), point))
        allowed = np.all([span.holds(value) for span, value in zip(spans.values(), point)], axis=0)
        return np.where(allowed & (total < INF), total, -INF)

    lines = [f"x[i] ~ {declared}", f"x = {x.tolist()}", *[f"z = {z.tolist()}", "z > 0"] * ("z[" in declared)]
    lines += [f"{name} ~ {prior[0]}" for name, prior in priors.items()] + [f"derive {goal or 'map'}"] * bool(priors)
    lines += [line for name, span in spans.items() if not priors for line in span.declared(name)]
    return RandomModel("; ".join(lines), "map" if priors else "mle", spans, x, height)


def _log_density(law: Any, x: Any) -> Any:
    return (law.logpmf if hasattr(law, "logpmf") else law.logpdf)(x)


def _cut(random: Random, declared: str, x: Any) -> tuple[str, Any, Callable[..., Any]]:
    """At limits among the data."""
    low, high, whole = np.quantile(x, 0.25, method="lower"), np.quantile(x, 0.75, method="higher"), x.dtype.kind == "i"
    low, high = random.choice([(low, INF), (-INF, high), (low, high if high > low else INF)])
    limits = {side: end for side, end in (("low", low), ("high", high)) if np.isfinite(end)}

    def censored(law: Any, x: Any) -> Any:
        return np.where(x == low, law.logcdf(low), np.where(x == high, law.logsf(high - whole), _log_density(law, x)))

    def truncated(law: Any, x: Any) -> Any:
        if len(limits) == 1:  # in logarithms, since a far tail underflows
            return _log_density(law, x) - (law.logcdf(high) if "high" in limits else law.logsf(low - whole))
        below, above = law.cdf(high) - law.cdf(low - whole), law.sf(low - whole) - law.sf(high)
        mass = np.where(law.cdf(high) < 0.5, below, above)
        rounding = 1e-8 * np.minimum(law.cdf(high), law.sf(low - whole)) + 1e-300
        return _log_density(law, x) - np.log(np.where(mass > rounding, mass, np.nan))

    if random.random() < 0.6:
        text = ", ".join(f"{side}={end}" for side, end in limits.items())
        return f"censored({declared}, {text})", np.clip(x, low, high).astype(x.dtype), censored
    text = ", ".join(f"x[i] {'>=' if side == 'low' else '<='} {end}" for side, end in limits.items())
    return f"truncated({declared}, {text})", np.clip(x, low, high).astype(x.dtype), truncated


def _argument(
    random: Random, kind: str, spans: dict[str, Span], last: bool, bent: bool
) -> tuple[str, Callable[..., Any]]:
    """A number, or a link of a new parameter or of the one before."""
    if random.random() < 0.35 and (spans or not last):
        number = random.choice([0.5, 1, 2, 3])
        return str(number), lambda at, z: number + 0 * z
    text, link, span = LINKS[kind][0] if random.random() < 0.45 else random.choice(LINKS[kind])
    if bent and (choices := [each for each in LINKS[kind] if each[0] in BENT]):
        text, link, span = random.choice(choices)
    shared = "a" in spans and random.random() < 0.25
    name = "a" if shared or not spans else "b"
    spans[name] = span if not shared or _within(span, spans[name]) else spans[name]
    return text.format(name), lambda at, z: link(at[name], z) + 0 * z


def _within(inner: Span, outer: Span) -> bool:
    return (
        outer.low <= inner.low
        and inner.high <= outer.high
        and (outer.low_closed or not inner.low_closed or outer.low < 0)
    )


def _narrowed(random: Random, span: Span) -> Span:
    if random.random() < 0.25:
        span = replace(span, low=span.inner(random), low_closed=random.random() < 0.75)
    if random.random() < 0.25:
        span = replace(span, high=span.inner(random), high_closed=random.random() < 0.75)
    return span


def _data(random: Random, law: Any, size: int) -> Any:
    """To two places, and now and then all alike or with a tie."""
    drawn = np.clip(law.rvs(size, random_state=np.random.default_rng(random.randrange(10**6))), -50, 50)
    if hasattr(law, "logpdf"):
        low, high = law.support()
        drawn = np.round(np.clip(drawn, low + 0.015, high - 0.015), 2)
    if (chance := random.random()) < 0.2:
        drawn[: size if chance < 0.1 else 2] = drawn[0]
    return drawn
