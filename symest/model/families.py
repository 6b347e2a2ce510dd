"""The named distributions, each as a textbook's table gives it. The formulas are in the model language, in `x`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import field
from itertools import product

from ..frozen import frozen


@frozen
class Alternative:
    """A keyword that `replaces` an argument, which then equals `meaning`. It may have a tidier `density` of its own."""

    replaces: str
    meaning: str
    density: str = ""


@frozen
class Family:
    """`arguments` maps each keyword, in order, to the letter that the density uses for it.

    An alternative has the limits of the argument that it replaces. `shift` lists the arguments that move when a
    constant is added to the variate, and `whole` those that are integers. `synonyms` are keywords
    that have one meaning only in this family. In `sentences/*/family.toml`, an argument is
    named under its keyword or under its entry in `nouns`, and `remark` says what an observation stands for.
    """

    name: str
    arguments: Mapping[str, str]
    density: str
    support: str = ""
    limits: str = ""
    discrete: bool = False
    alternatives: Mapping[str, Alternative] = field(default_factory=dict)
    spellings: str = ""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    shift: tuple[str, ...] = ()
    whole: tuple[str, ...] = ()
    nouns: Mapping[str, str] = field(default_factory=dict)
    remark: str = ""

    @property
    def forms(self) -> list[tuple[str, ...]]:
        """Every parametrisation, the standard one first."""
        choices = [
            [keyword, *(word for word, other in self.alternatives.items() if other.replaces == keyword)]
            for keyword in self.arguments
        ]
        return list(product(*choices))


def _table(*families: Family) -> dict[str, Family]:
    return {family.name: family for family in families}


# fmt: off
_SD = {"sd": Alternative("variance", "sd^2")}
_LOCATION_SCALE = {"location": "m", "scale": "s"}
_MULTIVARIATE_GAMMA = "pi^(d*(d - 1)/4)*prod(gamma((nu + 1 - k)/2))"
FAMILIES = _table(
    Family("Bernoulli", {"p": "p"}, "p^x*(1 - p)^(1 - x)", "0 <= x <= 1", "0 <= p <= 1", True, spellings="Bern Ber"),
    Family("Binomial", {"n": "n", "p": "p"}, "binomial(n, x)*p^x*(1 - p)^(n - x)", "0 <= x <= n",
           "n >= 1; 0 <= p <= 1", True, spellings="Bin Binom", whole=("n",)),
    Family("Poisson", {"rate": "lambda"}, "lambda^x*exp(-lambda)/x!", "x >= 0", "lambda >= 0", True,
           spellings="Pois Poiss Poi Po", synonyms={"mean": "rate"}, nouns={"rate": "mean"}),
    Family("Geometric", {"p": "p"}, "(1 - p)^x*p", "x >= 0", "0 < p <= 1", True,
           spellings="Geom Geo", remark="failures"),
    Family("NegativeBinomial", {"r": "r", "p": "p"}, "binomial(x + r - 1, x)*p^r*(1 - p)^x", "x >= 0",
           "r > 0; 0 < p <= 1", True, spellings="NegBin NegBinom NegBinomial NBinom NB", remark="failures_before_r"),
    Family("DiscreteUniform", {"low": "a", "high": "b"}, "1/(b - a + 1)", "a <= x <= b", "a <= b", True,
           spellings="DUnif DiscreteUnif", shift=("low", "high"), whole=("low", "high")),
    Family("Uniform", {"low": "a", "high": "b"}, "1/(b - a)", "a <= x <= b", "a < b",
           spellings="Unif U", shift=("low", "high")),
    Family("Normal", {"mean": "mu", "variance": "v"}, "1/sqrt(2*pi*v)*exp(-(x - mu)^2/(2*v))", "", "v > 0",
           alternatives=_SD | {"precision": Alternative(
               "variance", "1/precision", "sqrt(precision/(2*pi))*exp(-precision*(x - mu)^2/2)")},
           spellings="N Gaussian Gauss Norm", synonyms={"location": "mean", "scale": "sd"}, shift=("mean",)),
    Family("LogNormal", {"mean": "mu", "variance": "v"}, "1/(x*sqrt(2*pi*v))*exp(-(log(x) - mu)^2/(2*v))", "x > 0",
           "v > 0", alternatives=_SD | {"precision": Alternative(
               "variance", "1/precision", "1/x*sqrt(precision/(2*pi))*exp(-precision*(log(x) - mu)^2/2)")},
           spellings="LogNorm LNorm LogN LN",
           nouns={word: f"log_{word}" for word in ("mean", "variance", "sd", "precision")}),
    Family("Exponential", {"rate": "lambda"}, "lambda*exp(-lambda*x)", "x >= 0", "lambda > 0",
           alternatives={"scale": Alternative("rate", "1/scale", "1/scale*exp(-x/scale)")},
           spellings="Exp Expo Expon", synonyms={"mean": "scale"}),
    Family("Gamma", {"shape": "a", "rate": "b"}, "b^a/gamma(a)*x^(a - 1)*exp(-b*x)", "x > 0", "a > 0; b > 0",
           alternatives={"scale": Alternative("rate", "1/scale", "1/(gamma(a)*scale^a)*x^(a - 1)*exp(-x/scale)")},
           spellings="Gam Ga"),
    Family("InverseGamma", {"shape": "a", "scale": "b"}, "b^a/gamma(a)*x^(-a - 1)*exp(-b/x)", "x > 0", "a > 0; b > 0",
           spellings="InvGamma"),
    Family("Weibull", {"shape": "k", "scale": "s"}, "k/s*(x/s)^(k - 1)*exp(-(x/s)^k)", "x > 0", "k > 0; s > 0",
           spellings="Weib"),
    Family("Beta", {"a": "a", "b": "b"}, "x^(a - 1)*(1 - x)^(b - 1)/beta(a, b)", "0 < x < 1", "a > 0; b > 0",
           nouns={"a": "first_shape", "b": "second_shape"}),
    Family("ChiSquared", {"df": "k"}, "x^(k/2 - 1)*exp(-x/2)/(2^(k/2)*gamma(k/2))", "x > 0", "k > 0",
           spellings="ChiSquare ChiSq Chi2"),
    Family("Rayleigh", {"scale": "s"}, "x/s^2*exp(-x^2/(2*s^2))", "x > 0", "s > 0"),
    Family("Laplace", _LOCATION_SCALE, "1/(2*s)*exp(-abs(x - m)/s)", "", "s > 0",
           spellings="DoubleExponential Lap", shift=("location",)),
    Family("Cauchy", _LOCATION_SCALE, "1/(pi*s*(1 + ((x - m)/s)^2))", "", "s > 0", shift=("location",)),
    Family("Logistic", _LOCATION_SCALE, "exp(-(x - m)/s)/(s*(1 + exp(-(x - m)/s))^2)", "", "s > 0",
           shift=("location",)),
    Family("StudentT", {"df": "nu", **_LOCATION_SCALE},
           "gamma((nu + 1)/2)/(gamma(nu/2)*sqrt(nu*pi)*s)*(1 + (x - m)^2/(nu*s^2))^(-(nu + 1)/2)", "", "nu > 0; s > 0",
           spellings="Student T", shift=("location",)),
    Family("Pareto", {"minimum": "m", "shape": "a"}, "a*m^a/x^(a + 1)", "x >= m", "m > 0; a > 0"),
    Family("InverseGaussian", {"mean": "mu", "shape": "lambda"},
           "sqrt(lambda/(2*pi*x^3))*exp(-lambda*(x - mu)^2/(2*mu^2*x))", "x > 0", "mu > 0; lambda > 0",
           spellings="InvGaussian InvGauss Wald"),
    # In these, d is the dimension and k runs over the entries.
    Family("MultivariateNormal", {"mean": "mu", "covariance": "Sigma"},
           "(2*pi)^(-d/2)*det(Sigma)^(-1/2)*exp(-(1/2*(x - mu)'*Sigma^-1*(x - mu)))",
           alternatives={"precision": Alternative(
               "covariance", "precision^-1",
               "(2*pi)^(-d/2)*det(precision)^(1/2)*exp(-(1/2*(x - mu)'*precision*(x - mu)))")},
           spellings="MVN MVNormal MultiNormal MultivariateGaussian", shift=("mean",),
           nouns={"precision": "precision_matrix"}),
    Family("Categorical", {"p": "p"}, "p[x]", "1 <= x <= d", discrete=True, spellings="Cat",
           nouns={"p": "probabilities"}),
    Family("Dirichlet", {"concentration": "alpha"},
           "gamma(sum(alpha[k]))/prod(gamma(alpha[k]))*prod(x[k]^(alpha[k] - 1))", "0 < x < 1", "alpha > 0",
           spellings="Dir"),
    Family("Multinomial", {"n": "n", "p": "p"}, "n!/prod(x[k]!)*prod(p[k]^x[k])", "0 <= x <= n", "n >= 1", True,
           spellings="Multinom Multi Mult", whole=("n",), nouns={"p": "probabilities"}),
    Family("Wishart", {"df": "nu", "scale": "V"},
           f"det(x)^((nu - d - 1)/2)*exp(-(1/2*tr(V^-1*x)))/(2^(nu*d/2)*det(V)^(nu/2)*{_MULTIVARIATE_GAMMA})", "",
           "nu > d - 1", nouns={"scale": "scale_matrix"}),
    Family("InverseWishart", {"df": "nu", "scale": "V"},
           f"det(V)^(nu/2)/(2^(nu*d/2)*{_MULTIVARIATE_GAMMA})*det(x)^(-(nu + d + 1)/2)*exp(-(1/2*tr(V*x^-1)))", "",
           "nu > d - 1", spellings="InvWishart IW", nouns={"scale": "scale_matrix"}),
    # These have no formula of their own.
    Family("Moments", {"mean": "mu", "variance": "v"}, "", "", "v > 0", alternatives=_SD,
           synonyms={"covariance": "variance"}, shift=("mean",)),
    Family("Discrete", {}, "", discrete=True),
    Family("Point", {"value": "c"}, "", discrete=True, spellings="Dirac Delta PointMass"),
    Family("Flat", {}, "1"),
    Family("Jeffreys", {}, ""),
)
# fmt: on
OWN = ("density", "pmf")
WRITTEN = (*OWN, "cdf", "improper")  # given by a formula in the variate
BUILT = ("truncated", "censored")  # from another distribution
SIMPLICES = ("Categorical", "Dirichlet", "Multinomial")
WISHARTS = ("Wishart", "InverseWishart")

_SPELLINGS = {word.lower(): family for family in FAMILIES.values() for word in (family.name, *family.spellings.split())}
_AMBIGUOUS = {
    "b": "Binomial Beta", "be": "Bernoulli Beta", "e": "Exponential", "g": "Gamma Geometric", "p": "Poisson",
    "ig": "InverseGamma InverseGaussian", "chi": "ChiSquared",
}  # fmt: skip


def find_family(spelling: str) -> Family | None:
    return _SPELLINGS.get(re.sub("[-_ ^]", "", spelling).lower())


def nearest_families(spelling: str) -> list[str]:
    """Those that an unknown name may stand for."""
    import difflib

    word = spelling[:50].lower()
    if word in _AMBIGUOUS:
        return _AMBIGUOUS[word].split()
    names = {word: family.name for word, family in _SPELLINGS.items() if len(word) > 2} | {
        own: own for own in (*WRITTEN, *BUILT)
    }
    unprefixed = [word[1:]] if word[0] in "dr" and word[1:] in names else []  # R's dnorm and rnorm
    return [names[match] for match in unprefixed or difflib.get_close_matches(word, names, 1)]
