"""The operation `maximise`, on each form that it knows, against plain linear algebra and SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

import symest
from symest.calculus.joint import joint
from symest.calculus.maximise.operation import maximise
from symest.formula import tree as t
from symest.formula.context import Variable, integers
from symest.kernel.data import Data
from symest.kernel.estimates import estimate
from symest.kernel.facts import Refuted, Undecided
from symest.kernel.maxima import unmaximised
from symest.kernel.optima import completed_square, gibbs_inequality, log_det_against_trace
from symest.model import read_model
from symest.narrate.page import Page

X = [[0.1, -0.1], [0.4, 1.3], [-0.6, 0], [-0.7, -0.5], [-0.1, 1.4], [0.1, -0.7], [-1, -0.2], [0.4, -0.7]]
Y, C = [2.8, 1.4, 2, 6, 2, 4.6, 1.3, 6.2], [1, 2, 1, 2, 1, 2, 1, 1]
REGRESSION = "w: vector(d); y[i] ~ Normal(w'*x[i] + b, v)"


def maximised(text, **data):
    problem = read_model(text, data)
    page = Page(problem.context)
    found = maximise(
        page, joint(page, problem), problem.parameters, where=problem.null, data=Data(problem, page.context)
    )
    return {name.text: estimate(page.context, found, name, "").claim.result for name in problem.parameters}


def values(text, **data):
    return {name: result.value for name, result in maximised(text, **data).items()}


def test_a_bound_on_one_coefficient_leaves_least_squares_for_the_others():
    found = values(f"{REGRESSION}; b >= 5", x=X, y=Y)
    best = optimize.lsq_linear(np.column_stack([X, np.ones(len(Y))]), Y, ([-np.inf, -np.inf, 5], np.inf), tol=1e-14)
    assert [*found["w"], found["b"], found["v"]] == pytest.approx([*best.x, 2 * best.cost / len(Y)])


def test_a_null_hypothesis_on_an_entry():
    found = values(f"{REGRESSION}; test w[1] = 0", x=X, y=Y)
    line = stats.linregress(np.array(X)[:, 1], Y)
    assert [*found["w"], found["b"]] == pytest.approx([0, line.slope, line.intercept])
    assert values("x ~ Categorical(p); test p[1] = p[2]", x=[1, 2, 1, 3, 1])["p"] == pytest.approx([0.4, 0.4, 0.2])


def test_a_null_hypothesis_on_numbers():
    assert values("x ~ Normal(mu, v); test mu = 1", x=Y) == pytest.approx(
        {"mu": 1, "v": np.mean((np.array(Y) - 1) ** 2)}
    )
    assert values("x ~ Bernoulli(p); test p <= 1/2", x=[1, 1, 0, 1]) == {"p": 0.5}


@pytest.mark.parametrize(
    "law, fit",
    [
        ("Uniform(0, a[c[n]])", max),
        ("Exponential(a[c[n]])", lambda x: 1 / np.mean(x)),
        ("Laplace(a[c[n]], 1)", np.median),
        ("Gamma(a[c[n]], b[c[n]])", lambda x: stats.gamma.fit(x, floc=0)[0]),
    ],
)
def test_each_class_is_fitted_on_its_own_observations(law, fit):
    found = values(f"c[n] ~ Categorical(p); x[n] ~ {law}", c=C, x=Y)
    assert found["a"] == pytest.approx([fit(np.array(Y)[np.array(C) == k]) for k in (1, 2)])
    assert found["p"] == pytest.approx([5 / 8, 3 / 8])


def test_a_mode_whose_mean_and_variance_are_coupled():
    found = maximised("w: vector(d); y[i] ~ Normal(w'*x[i], v); w ~ MVN(0, I); v ~ InverseGamma(2, 1)", x=X, y=Y)

    def cost(p):
        fit = stats.norm.logpdf(Y, X @ p[:2], p[2] ** 0.5).sum()
        return -fit - stats.norm.logpdf(p[:2]).sum() - stats.invgamma.logpdf(p[2], 2)

    best = optimize.minimize(cost, [0, 0, 5], method="Nelder-Mead", options={"xatol": 1e-9, "fatol": 1e-12}).x
    assert [*found["w"].value, found["v"].value] == pytest.approx(best, rel=1e-5)
    assert found["v"].maximum != "global"


def start(text):
    problem = read_model(text, {})
    page = Page(problem.context)
    return page, unmaximised(page.context, joint(page, problem), problem.parameters)


N, INDEX, ONE, ZERO = t.Name("N"), t.Name("n"), t.number(1), t.number(0)
TOTAL = t.Fold("sum", t.Name("x")[INDEX], INDEX, ONE, N)


@pytest.mark.parametrize(
    "text, best, curvature",
    [
        ("x ~ Normal(mu, 1)", TOTAL / (2 * N), N),
        ("x ~ Normal(mu, 1)", TOTAL / N, -N),
        ("x ~ Normal(mu, 1); mu > 0", TOTAL / N, N),
    ],
    ids=["another point", "a minimum", "a restricted range"],
)
def test_the_square_is_refused(text, best, curvature):
    page, posed = start("x ~ Normal(mu, 1)")
    assert completed_square(page.context, posed, t.Name("mu"), TOTAL / N, N, ONE, ZERO).claim.estimates
    page, posed = start(text)
    with pytest.raises((Refuted, Undecided)):
        completed_square(page.context, posed, t.Name("mu"), best, curvature, ONE, ZERO)


def test_the_log_determinant_states_its_own_proviso_and_refuses_a_bounded_variance():
    scatter, v = t.Name("Q"), t.Name("v")
    for text in ("x ~ Normal(0, v)", "x ~ Normal(0, v); v >= 1"):
        page, posed = start(text)
        page.let(scatter, replace(TOTAL, body=TOTAL.body**2))
        arguments = (page.context, posed, v, N, scatter, scatter / N, -(N / 2 * t.call("log", 2 * t.PI)))
        if ">=" in text:
            with pytest.raises(Refuted):
                log_det_against_trace(*arguments)
        else:
            assert log_det_against_trace(*arguments).claim.provisos == {t.chain(scatter, ">", 0): "unbounded"}


def test_the_weights_on_the_simplex_must_have_their_total():
    page, posed = start("x ~ Categorical(p)")
    page.declare(Variable(k := t.Name("k"), integers(1, t.Name("K")), "index"))
    count = replace(TOTAL, body=t.call("indicator", t.equal(TOTAL.body, k)))
    assert gibbs_inequality(page.context, posed, t.Name("p"), k, count, N, ZERO).claim.indices
    with pytest.raises(Refuted):
        gibbs_inequality(page.context, posed, t.Name("p"), k, count, N + 1, ZERO)


def test_many_named_covariates_are_one_vector():
    design = np.random.default_rng(0).normal(size=(len(Y), 4)).round(1)
    model = "y[i] ~ Normal(b0 + b1*x1[i] + b2*x2[i] + b3*x3[i] + b4*x4[i], v)"
    found = symest.derive(model, {"y": Y, **{f"x{k + 1}": column.tolist() for k, column in enumerate(design.T)}})
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(Y)), design]), Y, rcond=None)[0]
    assert [found[f"mle.b{k}"].value for k in range(5)] == pytest.approx(expected)


def test_a_normal_density_typed_out_gives_what_its_name_gives():
    typed = "w: vector(d); y[i] ~ density(exp(-(y[i] - w'*x[i] - b)^2/(2*v))/sqrt(2*pi*v)); v > 0"
    named, own = (symest.derive(model, {"x": X, "y": Y}) for model in (REGRESSION, typed))
    assert all(own[f"mle.{x}"].latex == named[f"mle.{x}"].latex for x in "wbv")
    assert all(own[f"mle.{x}"].value == named[f"mle.{x}"].value for x in "wbv")


@pytest.mark.parametrize(
    "model, data, log_density",
    [
        (
            "x[n] ~ Cauchy(a*n, 1) for n in 0..N-1",
            [0.3, 1, 2.5, 2.9],
            lambda x, a: stats.cauchy.logpdf(x, a * np.arange(4)),
        ),
        (
            "x ~ MVN(0, C + a*I); C = [[2, 1], [1, 2]]; a > 0",
            (4 * np.array(X)).round(1).tolist(),
            lambda x, a: stats.multivariate_normal.logpdf(x, cov=np.array([[2, 1], [1, 2]]) + a * np.eye(2)),
        ),
    ],
    ids=["an index from zero", "a structured covariance"],
)
def test_a_number_with_no_closed_form(model, data, log_density):
    best = optimize.minimize_scalar(lambda a: -log_density(data, a).sum(), bounds=(0.5, 20), options={"xatol": 1e-9})
    assert symest.derive(model, {"x": data})["mle.a"].value == pytest.approx(best.x, rel=1e-5)


def test_data_may_fix_an_estimate_whatever_a_known_number_is():
    model = "H = [[1, 1], [1, 1], [1, 1 + e1]]; known e1; e1 > 0; x ~ MVN(H*theta, I); N = 1"
    assert symest.derive(model, {"x": [[2, 2, 2]]})["mle.theta"].value == [2, 0]
    assert symest.derive(model, {"x": [[2, 2, 3]]})["mle.theta"].value is None


def test_collinear_data_that_fit_exactly():
    found = symest.derive(REGRESSION, {"x": [[0, 0], [1, 0]], "y": [0, 0]})
    assert (found["mle.w"].status, found["mle.v"].status) == ("not unique", "none")


def test_a_limit_on_every_row_is_kept():
    x, y = np.array([0, 1, 2, 3, 4]), [2, 1, 4, 3, 7]
    found = symest.derive("y[i] ~ Poisson(a + b*x[i])", {"x": x.tolist(), "y": y})
    best = optimize.minimize(lambda p: -stats.poisson.logpmf(y, p[0] + p[1] * x).sum(), [2, 1], tol=1e-10).x
    assert [found["mle.a"].value, found["mle.b"].value] == pytest.approx(best, rel=1e-4)


def test_a_line_about_the_middle_of_its_record():
    """The sums over the index are worked out, so nothing is assumed of them."""
    found = symest.derive("x[n] = A + B*n + w[n] for n in -M..M; w ~ Normal(0, v); x = [1, 2, 4, 3, 9]")
    (slope, level), (squares,), *_ = np.polyfit(np.arange(-2, 3), [1, 2, 4, 3, 9], 1, full=True)
    assert [found[f"mle.{name}"].value for name in "ABv"] == pytest.approx([level, slope, squares / 5])
    assert r"\sum_{n=-M}^{M} n = 0" in found.to_markdown()
