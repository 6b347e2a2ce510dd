"""The operations on a log-density, against SciPy and plain linear algebra."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from symest.calculus.condition import condition
from symest.calculus.expect import expect
from symest.calculus.joint import joint
from symest.calculus.marginalise import marginalise
from symest.formula.evaluate import evaluate
from symest.formula.tree import Name, call
from symest.formula.values import plain
from symest.kernel.facts import Undecided
from symest.model import read_model
from symest.narrate.page import Page

X, ROWS = [1.5, 0.5, 2.25, 3], [[1, 0.5], [2, -1], [0, 1], [1, 3]]


def worked(text, **data):
    problem = read_model(text, data or {"x": X})
    page = Page(problem.context)
    return (
        page,
        joint(page, problem),
        lambda formula, **at: plain(evaluate(formula, page.context.fix(problem.values), at)),
    )


@pytest.mark.parametrize(
    "prior", ["mu ~ Normal(0, 9)", "mu ~ density(exp(-mu^2/18)/sqrt(18*pi))"], ids=["named", "typed out"]
)
def test_a_law_is_known_by_its_form(prior):
    page, density, value = worked(f"x ~ Normal(mu, v); {prior}; v ~ InverseGamma(3, 2)")
    mean, spread = (condition(page, density, Name(text)).claim.law for text in ("mu", "v"))
    assert (mean.family, spread.family) == ("Normal", "InverseGamma")
    precision = len(X) / 2 + 1 / 9
    assert [value(each, v=2) for each in mean.standard.values()] == pytest.approx(
        [sum(X) / 2 / precision, 1 / precision]
    )
    assert [value(each, mu=1) for each in spread.standard.values()] == pytest.approx(
        [5, 2 + sum((np.array(X) - 1) ** 2) / 2]
    )


def test_a_marginal_is_the_integral():
    page, density, value = worked("x ~ Exponential(r); r ~ Gamma(2, 3)")
    mass = integrate.quad(lambda r: stats.expon.pdf(X, scale=1 / r).prod() * stats.gamma.pdf(r, 2, scale=1 / 3), 0, 50)
    assert value(marginalise(page, density, Name("r")).claim.formula) == pytest.approx(np.log(mass[0]))


def test_an_expectation_follows_from_those_of_the_statistics():
    page, density, value = worked("x ~ Exponential(r); r ~ Gamma(2, 3)")
    r, (a, b) = Name("r"), (2 + len(X), 3 + sum(X))
    found = expect(page, (r - 1) ** 2 + 3 * call("log", r), condition(page, density, r))
    assert value(found.claim.formula) == pytest.approx(a / b**2 + (a / b - 1) ** 2 + 3 * (special.psi(a) - np.log(b)))


def test_vectors_and_numbers_are_conditioned_in_one_model():
    model = "w: vector(d); y[i] ~ Normal(w'*x[i], v); w ~ MVN(0, I); v ~ InverseGamma(2, 1)"
    page, density, value = worked(model, y=X, x=ROWS)
    mean, covariance = condition(page, density, Name("w")).claim.law.standard.values()
    expected = np.linalg.inv(np.transpose(ROWS) @ ROWS / 2 + np.eye(2))
    assert np.allclose(value(covariance, v=2), expected)
    assert np.allclose(value(mean, v=2), expected @ np.transpose(ROWS) @ X / 2)
    assert condition(page, density, Name("v")).claim.law.family == "InverseGamma"


def test_a_vector_is_integrated_out():
    page, density, value = worked("w: vector(d); y[i] ~ Normal(w'*x[i], 2); w ~ MVN(0, I)", y=X, x=ROWS)
    expected = stats.multivariate_normal.logpdf(X, cov=np.array(ROWS) @ np.transpose(ROWS) + 2 * np.eye(4))
    assert value(marginalise(page, density, Name("w")).claim.formula) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["x ~ Cauchy(m, 1); m ~ Normal(0, 1)", "x ~ Normal(m, 1); m ~ Uniform(0, 1)"])
def test_no_law_is_named_that_does_not_fit(text):
    page, density, _ = worked(text)
    with pytest.raises(Undecided):
        condition(page, density, Name("m"))
