"""Every family, in every parametrisation, has SciPy's density and support, and totals 1."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, stats

import symest
from symest.formula.context import Context
from symest.formula.evaluate import evaluate
from symest.formula.tree import Name, number
from symest.formula.values import Matrix
from symest.model import families_listing, read_model
from symest.model.distributions import distribution
from symest.model.families import FAMILIES, find_family

WITHOUT_DENSITY = {"Flat", "Jeffreys", "Moments"}
A, B = 2.5, 0.75
SCALAR = [
    ("Bernoulli", {"p": B}, stats.bernoulli(B)),
    ("Binomial", {"n": 7, "p": B}, stats.binom(7, B)),
    ("Poisson", {"rate": A}, stats.poisson(A)),
    ("Geometric", {"p": B}, stats.geom(B, loc=-1)),
    ("NegativeBinomial", {"r": A, "p": B}, stats.nbinom(A, B)),
    ("DiscreteUniform", {"low": -2, "high": 4}, stats.randint(-2, 5)),
    ("Point", {"value": 3}, stats.randint(3, 4)),
    ("Uniform", {"low": B, "high": A}, stats.uniform(B, A - B)),
    ("Normal", {"mean": B, "variance": A}, stats.norm(B, A**0.5)),
    ("Normal", {"mean": B, "sd": A}, stats.norm(B, A)),
    ("Normal", {"mean": B, "precision": A}, stats.norm(B, A**-0.5)),
    ("LogNormal", {"mean": A, "variance": B}, stats.lognorm(B**0.5, scale=math.exp(A))),
    ("LogNormal", {"mean": A, "sd": B}, stats.lognorm(B, scale=math.exp(A))),
    ("LogNormal", {"mean": A, "precision": B}, stats.lognorm(B**-0.5, scale=math.exp(A))),
    ("Exponential", {"rate": A}, stats.expon(scale=1 / A)),
    ("Exponential", {"scale": A}, stats.expon(scale=A)),
    ("Gamma", {"shape": A, "rate": B}, stats.gamma(A, scale=1 / B)),
    ("Gamma", {"shape": A, "scale": B}, stats.gamma(A, scale=B)),
    ("InverseGamma", {"shape": A, "scale": B}, stats.invgamma(A, scale=B)),
    ("Weibull", {"shape": A, "scale": B}, stats.weibull_min(A, scale=B)),
    ("Beta", {"a": A, "b": 1.5}, stats.beta(A, 1.5)),
    ("ChiSquared", {"df": 5}, stats.chi2(5)),
    ("Rayleigh", {"scale": A}, stats.rayleigh(scale=A)),
    ("Laplace", {"location": B, "scale": A}, stats.laplace(B, A)),
    ("Cauchy", {"location": B, "scale": A}, stats.cauchy(B, A)),
    ("Logistic", {"location": B, "scale": A}, stats.logistic(B, A)),
    ("StudentT", {"df": 3, "location": B, "scale": A}, stats.t(3, B, A)),
    ("Pareto", {"minimum": B, "shape": A}, stats.pareto(A, scale=B)),
    ("InverseGaussian", {"mean": B, "shape": A}, stats.invgauss(B / A, scale=A)),
]
MEAN, SPREAD, SHARES = [1, -2], [[2, 0.5], [0.5, 1]], [0.25, 0.625, 0.125]
VECTOR = [
    (
        "MultivariateNormal",
        {"mean": MEAN, "covariance": SPREAD},
        [0.5, -1],
        stats.multivariate_normal(MEAN, SPREAD).pdf,
    ),
    (
        "MultivariateNormal",
        {"mean": MEAN, "precision": SPREAD},
        [0.5, -1],
        stats.multivariate_normal(MEAN, np.linalg.inv(SPREAD)).pdf,
    ),
    ("Dirichlet", {"concentration": [2, 0.5, 3]}, SHARES, stats.dirichlet([2, 0.5, 3]).pdf),
    ("Categorical", {"p": SHARES}, 2, stats.rv_discrete(values=([1, 2, 3], SHARES)).pmf),
    ("Multinomial", {"n": 9, "p": SHARES}, [2, 6, 1], stats.multinomial(9, SHARES).pmf),
    ("Wishart", {"df": 3.5, "scale": SPREAD}, [[1, -0.25], [-0.25, 3]], stats.wishart(3.5, SPREAD).pdf),
    ("InverseWishart", {"df": 3.5, "scale": SPREAD}, [[1, -0.25], [-0.25, 3]], stats.invwishart(3.5, SPREAD).pdf),
]


def exact(value):
    if not isinstance(value, list):
        return Fraction(value)
    return Matrix.of([Fraction(entry) for entry in np.atleast_1d(row).tolist()] for row in value)


def density(law, arguments, x):
    values = {f"the_{word}": exact(value) for word, value in arguments.items()}
    return float(evaluate(law.density, Context(values={**values, "u": exact(x)})))


def named(family, arguments, **more):
    return distribution(family, Name("u"), **{word: Name(f"the_{word}") for word in arguments}, **more)


def test_no_family_or_parametrisation_is_missing():
    tried = {(family, tuple(arguments)) for family, arguments, *_ in SCALAR + VECTOR} | {("Discrete", ())}
    assert tried == {(name, form) for name in FAMILIES.keys() - WITHOUT_DENSITY for form in FAMILIES[name].forms}


@pytest.mark.parametrize(("family", "arguments", "oracle"), SCALAR, ids=[f"{f}({','.join(a)})" for f, a, _ in SCALAR])
def test_scalar(family, arguments, oracle):
    law = named(family, arguments)
    context = Context(values={f"the_{word}": exact(value) for word, value in arguments.items()})
    (support,) = law.support
    ends = (support.values * 2) or (support.low, support.high)
    low, high = (far if end is None else float(evaluate(end, context)) for end, far in zip(ends, (-np.inf, np.inf)))
    assert (low, high) == pytest.approx(oracle.support())
    assert law.discrete == hasattr(oracle, "pmf")
    for x in oracle.ppf([0.01, 0.3, 0.5, 0.8, 0.99]).tolist():
        assert density(law, arguments, x) == pytest.approx(oracle.pmf(x) if law.discrete else oracle.pdf(x), 1e-10)
    if law.discrete:
        total = sum(density(law, arguments, x) for x in range(int(low), int(min(high, 60)) + 1))
    else:
        halves = (low, oracle.median()), (oracle.median(), high)
        total = sum(integrate.quad(lambda x: density(law, arguments, x), *half)[0] for half in halves)
    assert total == pytest.approx(1, 1e-7)


@pytest.mark.parametrize(("family", "arguments", "x", "oracle"), VECTOR, ids=[family for family, *_ in VECTOR])
def test_vector(family, arguments, x, oracle):
    law = named(family, arguments, dimension=number(len([*arguments.values()][-1])))
    assert density(law, arguments, x) == pytest.approx(oracle(x), 1e-10)


def test_a_table():
    law = read_model("u ~ Discrete(-1: the_p, 2.5: 1 - the_p)").samples[0].distribution
    at = [
        evaluate(law.density, Context(values={"u": (exact(x),), "n": exact(1), "the_p": exact(B)})) for x in (-1, 2.5)
    ]
    assert at == [B, 1 - B]


@pytest.mark.parametrize(("family", "oracle"), [("Exp(1/s)", stats.expon(0, A)), ("N(0, 1/s)", stats.norm(0, A**-0.5))])
def test_a_reciprocal_argument(family, oracle):
    law = read_model(f"u ~ {family}").samples[0].distribution
    value = evaluate(law.density, Context(values={"u": (exact(B),), "n": exact(1), "s": exact(A)}))
    assert float(value) == pytest.approx(oracle.pdf(B))


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_is_listed_exported_and_found(name):
    assert f"\n{name}(" in "\n" + families_listing()
    assert name in symest.__all__ and getattr(symest, name).__name__ == name
    for spelling in (name.upper(), *FAMILIES[name].spellings.split()):
        assert find_family(spelling) is FAMILIES[name]
