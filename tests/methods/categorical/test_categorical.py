import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate, stats

import symest

DATA = st.lists(st.integers(1, 4), min_size=1, max_size=12)


def results(model):
    return symest.derive(model).to_dict()["results"]


@settings(max_examples=8)
@given(DATA)
def test_the_estimate_beats_any_other_probabilities(x):
    found = results(f"x ~ Categorical(p); p: vector(4); x = {x}")["mle.p"]
    counts = np.bincount(x, minlength=5)[1:]
    rivals = stats.dirichlet(counts + 0.5).rvs(200, random_state=0)
    assert found["maximum"] == "global"
    assert sum(found["value"]) == approx(1)
    assert np.prod(found["value"] ** counts) >= np.prod(rivals**counts, axis=1).max()


@settings(max_examples=8)
@given(DATA, st.lists(st.integers(1, 5), min_size=4, max_size=4))
def test_posterior_against_scipy(x, alpha):
    found = results(f"x ~ Categorical(p); p ~ Dirichlet({alpha}); x = {x}")
    counts = np.bincount(x, minlength=5)[1:]
    law, marginals = stats.dirichlet(alpha + counts), stats.beta(alpha + counts, sum(alpha + counts) - alpha - counts)
    assert found["mmse.p"]["value"] == approx(law.mean())
    assert found["posterior_variance.p"]["value"] == approx(law.var())
    assert np.array(found["credible_interval.p"]["interval"]) == approx(np.transpose(marginals.interval(0.95)))
    # Bayes' rule at any one point gives the evidence.
    p = np.array([0.1, 0.2, 0.3, 0.4])
    log_evidence = counts @ np.log(p) + stats.dirichlet(alpha).logpdf(p) - law.logpdf(p)
    assert found["log_evidence"]["value"] == approx(log_evidence)
    assert found["evidence"]["value"] == approx(np.exp(log_evidence))
    exponents = alpha + counts - 1
    rivals = law.rvs(200, random_state=0)
    assert np.prod(found["map.p"]["value"] ** exponents) >= np.prod(rivals**exponents, axis=1).max()


def test_flat_prior_against_quadrature():
    found = results("x ~ Categorical(p); p ~ Flat; x = [1, 1, 2, 3]")

    def moment(k):
        return integrate.dblquad(lambda b, a: a ** (2 + k) * b * (1 - a - b), 0, 1, 0, lambda a: 1 - a)[0]

    assert found["mmse.p"]["value"][0] == approx(moment(1) / moment(0))


def test_jeffreys_prior_with_an_empty_category_has_no_mode():
    found = results("x ~ Categorical(p); p ~ Jeffreys; p: vector(3); x = [1, 1, 2]")
    assert found["mmse.p"]["value"] == approx(stats.dirichlet([2.5, 1.5, 0.5]).mean())
    assert found["map.p"]["status"] == "none"


def test_predictive_is_the_posterior_mean():
    derivation = symest.derive("x ~ Categorical(p); p ~ Dirichlet([1, 2, 2]); x = [1, 3, 3]; derive predictive")
    expression = derivation["predictive"].sympy
    (new,) = expression.free_symbols
    assert [float(expression.subs(new, k)) for k in (1, 2, 3, 4)] == approx([*stats.dirichlet([2, 2, 4]).mean(), 0])


def test_evidence_of_many_observations_keeps_its_logarithm():
    found = symest.derive("x ~ Categorical(p); p ~ Dirichlet([1, 1])", data={"x": [1, 2] * 3000}).to_dict()["results"]
    assert found["log_evidence"]["value"] == approx(-stats.beta(3001, 3001).logpdf(0.5) + 6000 * np.log(0.5))


@pytest.mark.parametrize("last", ["count(x = 3) = 3", "N = 20; p: vector(3)"])
def test_data_as_counts(last):
    found = results(f"x ~ Categorical(p); count(x = 1) = 12; count(x = 2) = 5; {last}")
    assert found["mle.p"]["value"] == approx([0.6, 0.25, 0.15])


def test_a_missing_count_is_named():
    with pytest.raises(symest.SymestError, match=r"count\(x = 2\)"):
        results("x ~ Categorical(p); count(x = 1) = 12; count(x = 3) = 5")


def test_standard_errors_and_bias():
    found = results("x ~ Categorical(p); x = [1, 1, 4, 2]; derive fisher, bias")
    assert found["standard_error.p"]["value"] == approx(
        np.sqrt(np.diag(stats.multinomial(4, [0.5, 0.25, 0, 0.25]).cov())) / 4
    )
    assert found["bias.p"]["value"] == [0] * 4


@pytest.mark.parametrize("extra", ["", "; p ~ Dirichlet(a); derive posterior, predictive"])
def test_the_number_of_categories_stays_a_symbol(extra):
    assert {result["status"] for result in results(f"x ~ Categorical(p){extra}").values()} == {"closed"}


def test_a_contrast_under_a_dirichlet_prior():
    found = symest.derive("x ~ Categorical(p); p ~ Dirichlet([1, 2, 3]); d = 2*p[1] - p[3] + 1; x = [1, 1, 3]")
    weights, posterior = np.array([2, 0, -1]), stats.dirichlet([3, 2, 4])
    assert found["mmse.d"].value == approx(weights @ posterior.mean() + 1)
    assert found["posterior_variance.d"].value == approx(weights @ posterior.cov() @ weights)
