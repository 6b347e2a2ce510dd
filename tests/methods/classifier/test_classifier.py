"""The class and its probability against Bayes' rule on SciPy's fits."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats

import symest
from symest.formula.evaluate import evaluate
from symest.methods.plan import transcribe
from symest.model.reader import read_model

EVEN = "c[n] ~ Discrete(1: 1/2, 2: 1/2)"
C = np.array([1, 1, 1, 2, 2, 2, 2, 2, 1, 1])
REAL = np.array([0.5, 1, 0.2, 2, 3, 5, 2.5, 7, 2.2, 1.4])
WHOLE = np.array([0, 1, 0, 2, 3, 5, 2, 7, 3, 1])
POINTS = np.array(
    [[1, 2.1], [2.3, 2.9], [0.4, 1.1], [3.2, 3], [1.9, 3.6], [2.7, 1.8], [4.1, 0.5], [3.3, 1.2], [5, 1.9], [4.4, 0.1]]
)


def derive(model, **data):
    return symest.derive(model, data={name: np.asarray(values).tolist() for name, values in data.items()})


def results(model, **data):
    return derive(model, **data).to_dict()["results"]


def assert_bayes(found, joints):
    best = max(joints, key=joints.get)
    assert found["class"]["value"] == best
    assert found["class_probability"]["value"] == approx(joints[best] / sum(joints.values()), rel=1e-4)


FITS = {
    "Geometric(t[c[n]])": (WHOLE, lambda x: stats.geom(1 / (1 + x.mean()), loc=-1).pmf),
    "Poisson(t[c[n]])": (WHOLE, lambda x: stats.poisson(x.mean()).pmf),
    "Binomial(9, t[c[n]])": (WHOLE, lambda x: stats.binom(9, x.mean() / 9).pmf),
    "Normal(m[c[n]], v[c[n]])": (REAL, lambda x: stats.norm(*stats.norm.fit(x)).pdf),
    "Uniform(0, t[c[n]])": (REAL, lambda x: stats.uniform(0, x.max()).pdf),
    "Laplace(m[c[n]], b[c[n]])": (REAL, lambda x: stats.laplace(*stats.laplace.fit(x)).pdf),
    "Pareto(m[c[n]], a[c[n]])": (REAL, lambda x: stats.pareto(*stats.pareto.fit(x, floc=0)).pdf),
    "Gamma(a[c[n]], b[c[n]])": (REAL, lambda x: stats.gamma(*stats.gamma.fit(x, floc=0)).pdf),
    "density(t[c[n]]^2*x*exp(-t[c[n]]*x), x > 0)": (REAL, lambda x: stats.gamma(*stats.gamma.fit(x, f0=2, floc=0)).pdf),
}


@pytest.mark.parametrize("declared", FITS)
def test_any_family(declared):
    x, fit = FITS[declared]
    found = results(f"c[n] ~ Discrete(1: 1/3, 2: 2/3); x[n] ~ {declared}; classify x = 2", c=C, x=x)
    assert_bayes(found, {k: k / 3 * fit(x[k == C])(2) for k in (1, 2)})


@settings(max_examples=5)
@given(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 40)), min_size=1, max_size=10), st.integers(1, 30))
def test_estimated_class_probabilities(rows, new):
    c, x = np.transpose([(1, 2), (2, 11), (3, 29), *rows])
    found = results(f"c[n] ~ Categorical(p); x[n] ~ Exponential(r[c[n]]); classify x = {new}", c=c, x=x)
    assert found["mle.r"]["value"] == approx([1 / x[c == k].mean() for k in (1, 2, 3)])
    assert_bayes(found, {k: np.mean(c == k) * stats.expon.pdf(new, scale=x[c == k].mean()) for k in (1, 2, 3)})


@pytest.mark.parametrize("covariance", ["Sigma", "Sigma[c[n]]", "v*I", "I"])
def test_normal_vectors(covariance):
    residuals = {k: POINTS[k == C] - POINTS[k == C].mean(0) for k in (1, 2)}
    pooled = sum(r.T @ r for r in residuals.values()) / len(C)
    shared = {"Sigma": pooled, "v*I": np.trace(pooled) / 2, "I": 1}
    laws = {
        k: stats.multivariate_normal(POINTS[k == C].mean(0), shared.get(covariance, r.T @ r / len(r)))
        for k, r in residuals.items()
    }
    derivation = derive(f"{EVEN}; x[n] ~ MVN(mu[c[n]], {covariance}); classify x = [2, 1]", c=C, x=POINTS)
    assert_bayes(derivation.to_dict()["results"], {k: law.pdf([2, 1]) for k, law in laws.items()})
    text = derivation.to_markdown()
    assert ("is linear" if covariance in shared else "is quadratic") in text
    assert text.count("## Identities used") == 1
    if covariance in shared:  # deviations from fitted means span fewer dimensions than N
        assert "with probability 1" not in text


def test_a_shared_parameter_that_ties_the_classes():
    def fit(shape):
        return {k: stats.gamma(shape, scale=REAL[k == C].mean() / shape) for k in (1, 2)}

    def loss(shape):
        return -sum(law.logpdf(REAL[k == C]).sum() for k, law in fit(shape).items())

    shape = optimize.minimize_scalar(loss, bounds=(0.5, 20), options={"xatol": 1e-9}).x
    found = results(f"{EVEN}; x[n] ~ Gamma(a, b[c[n]]); classify x = 2", c=C, x=REAL)
    assert found["mle.a"]["value"] == approx(shape, rel=1e-5)
    assert_bayes(found, {k: law.pdf(2) for k, law in fit(shape).items()})


def test_independent_features_multiply():
    model = f"{EVEN}; x[n] ~ Exponential(r[c[n]]); y[n] ~ Poisson(t[c[n]]); classify x = 2, y = 1"
    first = {k: stats.expon.pdf(2, scale=REAL[k == C].mean()) for k in (1, 2)}
    both = {k: first[k] * stats.poisson.pmf(1, WHOLE[k == C].mean()) for k in (1, 2)}
    assert_bayes(results(model, c=C, x=REAL, y=WHOLE), both)


def test_a_label_that_is_used_as_a_number():
    found = results("c[n] ~ Discrete(-1: 0.3, 1: 0.7); x[n] ~ Normal(c[n]*m, 1); classify x = -1", c=[-1, 1], x=[-1, 2])
    assert_bayes(found, {-1: 0.3 * stats.norm.pdf(-1, -1.5), 1: 0.7 * stats.norm.pdf(-1, 1.5)})


def test_the_threshold_is_where_the_classes_are_equally_probable():
    steps = derive(f"{EVEN}; x[n] ~ Exponential(r[c[n]]); classify x = 1", c=C, x=REAL).to_dict()["steps"]
    (step,) = (step for step in steps if "below the following threshold" in step["reason"])
    first, second = (stats.expon(scale=REAL[k == C].mean()).pdf for k in (1, 2))
    assert float(step["latex"].split()[-1]) == approx(optimize.brentq(lambda x: first(x) - second(x), 0, 9), rel=1e-3)
    assert re.search(r"class \$1\$ when \$x\$ is below", step["reason"])


def test_a_tie_is_not_unique():
    found = results(f"{EVEN}; x[n] ~ Normal(m[c[n]], 1); classify x = 1", c=[1, 1, 2, 2], x=[-1, 1, 1, 3])
    assert (found["class"]["status"], found["class_probability"]["value"]) == ("not unique", 0.5)


@pytest.mark.parametrize(
    ("declared", "c", "x", "estimate", "decision"),
    [
        ("Uniform(0, t[c[n]])", [1, 2], [1, 2], "closed", "none"),
        ("Poisson(t[c[n]])", [1, 1], [1, 2], "not unique", "undecided"),
        ("Laplace(t[c[n]], 1)", [1, 1, 2], [1, 2, 5], "not unique", "undecided"),
        ("Normal(m[c[n]], t[c[n]])", [1, 1, 2], [1, 2, 5], "none", "none"),
    ],
)
def test_no_class_is_made_up(declared, c, x, estimate, decision):
    found = results(f"{EVEN}; x[n] ~ {declared}; classify x = 3", c=c, x=x)
    assert (found["mle.t"]["status"], found["class"]["status"]) == (estimate, decision)


def test_an_estimate_at_the_end_of_its_range():
    found = results(f"{EVEN}; x[n] ~ Bernoulli(p[c[n]]); classify x = 1", c=[1, 1, 2, 2], x=[1, 1, 0, 1])
    assert_bayes(found, {1: 1, 2: 0.5})


def test_without_data_the_rule_is_general():
    derivation = symest.derive("c[n] ~ Categorical(p); x[n] ~ Poisson(t[c[n]]); classify x = 2")
    found = derivation.to_dict()["results"]
    assert found["mle.t"]["latex"] == r"\frac{S_k}{N_k}"
    assert "value" not in found["class"]
    assert "discriminant" in derivation.to_markdown()


def test_standard_errors_of_each_class():
    found = results("x[n] ~ Poisson(t[c[n]]); derive fisher", c=C, x=WHOLE)
    assert found["standard_error.t"]["value"] == approx([np.sqrt(WHOLE[k == C].mean() / 5) for k in (1, 2)])


def test_the_plot_has_each_class_times_its_probability():
    model = f"{EVEN}; x[n] ~ Poisson(t[c[n]]); classify x = 2; c = {C.tolist()}; x = {WHOLE.tolist()}"
    (plot,) = transcribe(read_model(model)).plots
    heights = [float(evaluate(curve.formula, plot.context, {"x": 4})) for curve in plot.curves]
    assert heights == approx([stats.poisson.pmf(4, WHOLE[k == C].mean()) / 2 for k in (1, 2)])
    assert (plot.kind, plot.marks[0][1], [len(points) for _, points in plot.clouds]) == ("classes", (2.0,), [5, 5])
