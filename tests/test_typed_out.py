"""A family typed out as a `density` or a `pmf` gives the same results as its name."""

import re

import numpy as np
import pytest

import symest
from symest.model.families import FAMILIES

COUNTS, SIZES, SHARES = [1, 0, 2, 1, 3], [1.5, 2.25, 1.25, 3, 4.5], [0.2, 0.7, 0.4, 0.55]
REAL, POSITIVE, UNIT = ("", "Normal(1, 4)"), ("t > 0", "Gamma(3, 2)"), ("0 < t < 1", "Beta(2, 3)")
# The arguments, the kind of the parameter t, and the data.
MODELS = {
    "Bernoulli": (["t"], UNIT, [1, 0, 1, 1]),
    "Binomial": (["4", "t"], UNIT, COUNTS),
    "Poisson": (["t"], POSITIVE, COUNTS),
    "Geometric": (["t"], UNIT, COUNTS),
    "NegativeBinomial": (["2", "t"], UNIT, COUNTS),
    "DiscreteUniform": (["0", "t"], ("t: integer; t >= 0", "Poisson(3)"), COUNTS),
    "Uniform": (["0", "t"], POSITIVE, SIZES),
    "Normal": (["t", "2"], REAL, SIZES),
    "LogNormal": (["t", "2"], REAL, SIZES),
    "Exponential": (["t"], POSITIVE, SIZES),
    "Gamma": (["2", "t"], POSITIVE, SIZES),
    "InverseGamma": (["3", "t"], POSITIVE, SIZES),
    "Weibull": (["2", "t"], POSITIVE, SIZES),
    "Beta": (["t", "1"], POSITIVE, SHARES),
    "ChiSquared": (["t"], POSITIVE, SIZES),
    "Rayleigh": (["2*t + 1"], POSITIVE, SIZES),
    "Laplace": (["0", "t"], POSITIVE, SIZES),
    "Cauchy": (["t", "1"], REAL, SIZES),
    "Logistic": (["t", "1"], REAL, SIZES),
    "StudentT": (["3", "t", "1"], REAL, SIZES),
    "Pareto": (["1", "t"], POSITIVE, SIZES),
    "InverseGaussian": (["t", "2"], POSITIVE, SIZES),
}
QUESTIONS = {
    "classical": "derive mle, fisher, bias",
    "bayesian": "t ~ {prior}; derive posterior",
}


def typed_out(name, arguments, variate="x"):
    family = FAMILIES[name]
    letters = {letter: f"({each})" for letter, each in zip(family.arguments.values(), arguments)} | {"x": variate}
    parts = (
        re.sub(r"[A-Za-z]+", lambda word: letters.get(word[0], word[0]), text)
        for text in (family.density, family.support)
    )
    return f"{'pmf' if family.discrete else 'density'}({', '.join(filter(None, parts))})"


def assert_same(named, typed):
    named, typed = (symest.derive(text).to_dict()["results"] for text in (named, typed))
    assert any(result["status"] != "undecided" for result in named.values())
    for key, result in named.items():
        assert (typed[key]["status"], typed[key].get("maximum")) == (result["status"], result.get("maximum")), key
        for field in result.keys() & {"value", "interval"}:
            np.testing.assert_allclose(typed[key][field], result[field], rtol=1e-6, atol=1e-12, err_msg=key)


def test_every_family_of_numbers_is_tried():
    arrays = {"MultivariateNormal", "Categorical", "Dirichlet", "Multinomial", "Wishart", "InverseWishart"}
    assert {name for name, family in FAMILIES.items() if family.density and family.arguments} - arrays == set(MODELS)


@pytest.mark.parametrize("question", QUESTIONS)
@pytest.mark.parametrize("name", MODELS)
def test_a_sample(name, question):
    arguments, (limits, prior), data = MODELS[name]
    rest = f"x = {data}; {limits}\n{QUESTIONS[question].format(prior=prior)}"
    assert_same(f"x ~ {name}({', '.join(arguments)}); {rest}", f"x ~ {typed_out(name, arguments)}; {rest}")
