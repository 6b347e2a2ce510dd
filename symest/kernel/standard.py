"""The laws that statistics have: the standard ones, as a table gives them, and the law of an extreme."""

from __future__ import annotations

from ..formula import tree as t
from ..formula.context import POSITIVE, Range
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name
from ..frozen import frozen
from ..model.distributions import distribution

_LETTERS = {"ChiSquared": "chi^2", "StudentT": "rm:t", "F": "rm:F"}
_X = Name("any:x")


@frozen
class Standard:
    """A family of the model language, or `F`. The arguments of `StudentT` and `F` are their degrees of freedom."""

    family: str
    arguments: tuple[Formula, ...]

    @property
    def formula(self) -> Formula:
        if self.family in _LETTERS:
            return Name(_LETTERS[self.family])[self.arguments]
        return Name("cal:N" if self.family == "Normal" else f"rm:{self.family}")(*self.arguments)

    @property
    def parts(self) -> tuple[Formula, ...]:
        return self.arguments

    @property
    def support(self) -> Range:
        if self.family == "F":
            return POSITIVE
        return distribution(self.family, _X, *self._declared).support[0].interior()

    @property
    def _declared(self) -> tuple[Formula, ...]:
        return (*self.arguments, t.number(0), t.number(1)) if self.family == "StudentT" else self.arguments

    def density(self, x: Formula) -> Formula:
        if self.family == "F":
            a, b = self.arguments
            return (a / b) ** (a / 2) * x ** (a / 2 - 1) * (1 + a * x / b) ** -((a + b) / 2) / _beta(a / 2, b / 2)
        density = distribution(self.family, x, *self._declared).density
        assert density is not None
        return density

    def transform(self, s: Formula) -> Formula:
        """E[s^X] of a count, and otherwise E[exp(-s X)]."""
        match self.family, self.arguments:
            case "Normal", (mean, variance):
                return t.call("exp", variance * s**2 / 2 - mean * s)
            case "Gamma", (shape, rate):
                return (rate / (rate + s)) ** shape
            case "Poisson", (mean,):
                return t.call("exp", mean * (s - 1))
            case "Binomial", (n, p):
                return (1 - p + p * s) ** n
            case "NegativeBinomial", (r, p):
                return (p / (1 - (1 - p) * s)) ** r
        raise ValueError(self.family)

    def below(self, x: Formula) -> Formula:
        """P(X ≤ x)."""
        return self._tails(x + 1 if self.support.integer else x)[0]

    def above(self, x: Formula) -> Formula:
        """P(X ≥ x)."""
        return self._tails(x)[1]

    def dual(self, k: Formula) -> tuple[Formula, Standard]:
        """For a count X and k ≥ 1, a number v and a continuous law of Y with P(X ≥ k) = P(Y ≤ v)."""
        match self.family, self.arguments:
            case "Poisson", (mean,):
                return 2 * mean, Standard("ChiSquared", (2 * k,))
            case "Binomial", (n, p):
                return p, Standard("Beta", (k, n - k + 1))
            case "NegativeBinomial", (r, p):
                return 1 - p, Standard("Beta", (k, r))
        raise ValueError(self.family)

    def _tails(self, x: Formula) -> tuple[Formula, Formula]:
        """P(X < x) and P(X ≥ x). Each has its own formula, since 1 minus the other would lose a small one."""
        zero, one = t.number(0), t.number(1)
        match self.family, self.arguments:
            case "Normal", (mean, variance):
                z = tidy((x - mean) / t.call("sqrt", variance))
                return t.call("Phi", z), t.call("Phi", tidy(-z))
            case "Gamma", (shape, rate):
                whole, scaled = t.call("gamma", shape), tidy(rate * x)
                return t.call("lowergamma", shape, scaled) / whole, t.call("uppergamma", shape, scaled) / whole
            case "ChiSquared", (freedom,):
                return Standard("Gamma", (freedom / 2, t.number(1)))._tails(x / 2)
            case "Beta", (a, b):
                return t.call("incbeta", x, a, b) / _beta(a, b), t.call("incbeta", 1 - x, b, a) / _beta(a, b)
            case "StudentT", (freedom,):
                return Standard("Beta", (freedom / 2,) * 2)._tails((1 + x / t.call("sqrt", freedom + x**2)) / 2)
            case "F", (a, b):
                return Standard("Beta", (a / 2, b / 2))._tails(a * x / (a * x + b))
            case "Uniform", _:  # on the unit interval, at a point that is not negative
                return t.call("min", 1, x), t.call("max", 0, 1 - x)
        level, law = self.dual(x)
        reached, missed = law._tails(level)
        ends = [(zero, one, t.chain(x, "<=", 0))]
        ends += [(one, zero, t.chain(x, ">", last)) for last in filter(None, [self.support.high])]
        below, above = (tuple((end[k], end[2]) for end in ends) for k in (0, 1))
        return t.Cases((*below, (missed, None))), t.Cases((*above, (reached, None)))


@frozen
class Extreme:
    """The `max` or `min` of `count` independent terms, each on the inner side of `variable` with this `chance`."""

    kind: str
    variable: Name
    chance: Formula
    count: Formula
    support: Range
    own_density: Formula

    @property
    def parts(self) -> tuple[Formula, ...]:
        return self.chance, self.count, *self.support.formulas

    def density(self, x: Formula) -> Formula:
        return t.substitute(self.own_density, {self.variable: x})

    def inside(self, x: Formula) -> Formula:
        """The probability that every term is on the inner side of x, a point of the support."""
        return t.substitute(self.chance, {self.variable: x}) ** self.count

    def below(self, x: Formula) -> Formula:
        return self.inside(x) if self.kind == "max" else 1 - self.inside(x + 1 if self.support.integer else x)

    def above(self, x: Formula) -> Formula:
        return self.inside(x) if self.kind == "min" else 1 - self.inside(x - 1 if self.support.integer else x)


SamplingLaw = Standard | Extreme
STANDARD_NORMAL = Standard("Normal", (t.number(0), t.number(1)))
UNIFORM = Standard("Uniform", (t.number(0), t.number(1)))


def _beta(a: Formula, b: Formula) -> Formula:
    return t.call("beta", a, b)
