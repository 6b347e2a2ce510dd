"""The statements of a whole course read to the right densities and quantities, by SciPy."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy import stats

import symest
from symest.errors import ModelError
from symest.formula.evaluate import evaluate
from symest.formula.tree import call
from symest.formula.values import Column, Matrix
from symest.model import read_model


def value(formula, problem, **at):
    return float(evaluate(formula, problem.context.fix(problem.values), at))


def log_likelihood(problem, **at):
    folds = (sample.fold("sum", call("log", sample.distribution.density)) for sample in problem.samples)
    return sum(value(fold, problem, **at) for fold in folds)


def column(*entries):
    return Column.of(map(Fraction, entries))


def vector(*entries):
    return Matrix.vector(map(Fraction, entries))


X = np.array([0.5, 2, 1.25])
DATA = f"; x = {X.tolist()}"
NORMAL, WEIBULL = stats.norm(0.5, 2), stats.weibull_min(1.5, scale=2)
LIKELIHOODS = {
    "x[n] = A*r^n + w[n] for n in 0..N-1; w ~ N(0, 1); r = 1/2" + DATA: (
        {"A": 3},
        stats.norm([3, 1.5, 0.75]).logpdf(X),
    ),
    "x[n] ~ N(a*n, 1) for n in -M..M" + DATA: ({"a": 2}, stats.norm([-2, 0, 2]).logpdf(X)),
    f"x[n] ~ N(a*n, 1) for n in 0..59; x = {list(range(60))}": ({"a": 1}, stats.norm.logpdf(np.zeros(60))),
    "x[t] ~ N(a*x[t-1], 1) for t in 0..N-1" + DATA: ({"a": 2}, stats.norm(2 * X[:-1]).logpdf(X[1:])),
    "x[t] ~ N(sum(a[k]*x[t-k] for k in 1..2), 1)" + DATA: ({"a": vector(1, 3)}, stats.norm(3.5).logpdf(1.25)),
    "x[n] ~ N(sum(b[k]*n^k for k in 0..p), 1); p = 1" + DATA: ({"b": vector(1, 2)}, stats.norm([3, 5, 7]).logpdf(X)),
    "x[n] ~ N(if(n < 2, a, b) + (n = 3), 1)" + DATA: ({"a": 1, "b": 4}, stats.norm([1, 4, 5]).logpdf(X)),
    "y[i,j] ~ Poisson(m[i]*t[j]); t = [1, 2, 3]; y = [[1, 0, 4], [2, 7, 5]]": (
        {"m": column(1, 2)},
        stats.poisson([[1, 2, 3], [2, 4, 6]]).logpmf([[1, 0, 4], [2, 7, 5]]),
    ),
    "x ~ N(a, 4); y ~ N(a, 4); y = [1, 3]" + DATA: ({"a": 0.5}, NORMAL.logpdf([*X, 1, 3])),
    "x ~ N(m, v*I)" + DATA: ({"m": vector(0.5, 0.5, 0.5), "v": 4}, NORMAL.logpdf(X)),
    "x ~ cdf(1 - exp(-(x/s)^k), x > 0); k > 0; s > 0" + DATA: ({"k": 1.5, "s": 2}, WEIBULL.logpdf(X)),
    "x ~ truncated(N(m, v), 0 < x < 3)" + DATA: ({"m": 0.5, "v": 4}, stats.truncnorm(-0.25, 1.25, 0.5, 2).logpdf(X)),
    "x ~ truncated(Laplace(m, 1), x > 0)" + DATA: ({"m": 1}, stats.laplace(1).logpdf(X) - stats.laplace(1).logsf(0)),
    "x ~ truncated(Poisson(r), x > c); c = 1.5; x = [2, 5]": (
        {"r": 3},
        stats.poisson(3).logpmf([2, 5]) - stats.poisson(3).logsf(1),
    ),
    "x ~ censored(Weibull(k, s), event=d); d = [1, 0, 1]" + DATA: (
        {"k": 1.5, "s": 2},
        np.where([1, 0, 1], WEIBULL.logpdf(X), WEIBULL.logsf(X)),
    ),
    "x ~ censored(Geometric(p), event=d); d = [1, 0]; x = [2, 3]": ({"p": 0.25}, np.log([0.75**2 * 0.25, 0.75**4])),
    "x ~ censored(N(m, v), low=0.5, high=2)" + DATA: (
        {"m": 0.5, "v": 4},
        [NORMAL.logcdf(0.5), NORMAL.logsf(2), NORMAL.logpdf(1.25)],
    ),
    "x ~ w*U(0, 1) + (1 - w)*Exp(r)" + DATA: ({"w": 0.25, "r": 1}, np.log(0.25 * (X < 1) + 0.75 * np.exp(-X))),
    "x ~ w*Point(0) + (1 - w)*Poisson(r); x = [0, 2]": (
        {"w": 0.25, "r": 1},
        np.log([0.25, 0] + 0.75 * stats.poisson(1).pmf([0, 2])),
    ),
    "x ~ Multinomial(n, [t/2, t/2, 1 - t]); x = [1, 2, 3]": (
        {"t": 0.5},
        stats.multinomial(6, [0.25, 0.25, 0.5]).logpmf([1, 2, 3]),
    ),
    "z ~ Bernoulli(p); x ~ N(m[z], 1); latent z" + DATA: (
        {"p": 0.5, "z": column(0, 1, 0), "m": column(1, 4)},
        stats.norm([1, 4, 1]).logpdf(X) + math.log(0.5),
    ),
    "z[0] ~ Cat(p); z[t] ~ Cat(A[z[t-1]]); y[t] ~ Poisson(r[z[t]]); latent z; y = [0, 6]; r = [1, 5]; "
    "A = [[0.9, 0.1], [0.3, 0.7]]": ({"z": column(2, 1, 2)}, stats.poisson([1, 5]).logpmf([0, 6]) + np.log([0.3, 0.1])),
}


@pytest.mark.parametrize("model", LIKELIHOODS, ids=range(len(LIKELIHOODS)))
def test_the_likelihood(model):
    at, terms = LIKELIHOODS[model]
    assert log_likelihood(read_model(model), **at) == pytest.approx(np.sum(terms))


def test_a_prior_on_the_entries():
    problem = read_model("y[i] ~ N(w'*x[i], 1); w[j] ~ Laplace(0, 2); x = [[1, 2]]; y = [3]")
    assert value(problem.priors[0].density, problem, w=vector(1, -3)) == pytest.approx(
        stats.laplace(0, 2).pdf([1, -3]).prod()
    )


CONTINUOUS = {
    "N(a, b)": stats.norm(3, 2**0.5),
    "LogNormal(b, 1/a)": stats.lognorm(3**-0.5, scale=math.exp(2)),
    "Weibull(a, b)": stats.weibull_min(3, scale=2),
    "Pareto(b, a)": stats.pareto(3, scale=2),
    "U(b, a)": stats.uniform(2, 1),
    "Logistic(a, b)": stats.logistic(3, 2),
    "truncated(Exp(a), x > b)": stats.expon(2, 1 / 3),
}
DISCRETE = {"Poisson(a*b)": stats.poisson(6), "Binomial(7, b/a)": stats.binom(7, 2 / 3)}


@pytest.mark.parametrize(("law", "oracle"), [*CONTINUOUS.items(), *DISCRETE.items()], ids=[*CONTINUOUS, *DISCRETE])
def test_quantities_of_one_observation(law, oracle):
    wanted = {"P(x > 2.5)": oracle.sf(2.5), "E(x)": oracle.mean(), "Var(x)": oracle.var()}
    if law in DISCRETE:
        wanted |= {"P(x = 2)": oracle.pmf(2), "P(x <= b + 1/2)": oracle.cdf(2), "P(x != 0)": oracle.sf(0)}
    else:
        wanted |= {"quantile(x, 0.9)": oracle.ppf(0.9), "P(x < 1.5)": oracle.cdf(1.5)}
    problem = read_model("; ".join([f"x ~ {law}", *(f"q_{k} = {text}" for k, text in enumerate(wanted))]))
    found = [value(formula, problem, a=3, b=2) for formula in problem.derived.values()]
    assert found == pytest.approx(list(wanted.values()))


def test_an_estimator():
    problem = read_model("x ~ N(m, v); S = sum((x_i - x̄)^2); T = c*S + x[1]/N; T estimates v" + DATA)
    (own,) = problem.estimators
    assert (own.target.text, [name.text for name in own.constants], problem.goals) == ("v", ["c"], ("bias",))
    assert value(own.formula, problem, c=2) == pytest.approx(6 * X.var() + X[0] / 3)


@pytest.mark.parametrize("null", ["-1 <= m <= 0", "(m - 1)/2 = 0", "|m| <= 1", "+1 = m"])
def test_a_null_hypothesis_may_open_with_a_sign_or_a_bracket(null):
    labelled = read_model(f"x ~ N(m, v); test H0: {null}").null
    assert labelled == read_model(f"x ~ N(m, v); test {null}; derive mle, test").null != ()
    assert read_model("x ~ N(test, 1); test - 1 > 0").null == ()


def test_the_names_of_a_model_win_over_the_new_words():
    problem = read_model("P(u) = u^3; x ~ N(P(level) + loss, start); test = 2*level; E = start; level > 0")
    assert [name.text for name in problem.parameters] == ["level", "loss", "start"]
    assert ([name.text for name in problem.derived], problem.goals) == (["test", "E"], ("mle",))


def test_a_start_fixes_the_number_of_components():
    problem = read_model("z ~ Cat(p); x ~ N(m[z], s[z]^2); latent z; start s = [1, 2, 3]")
    assert (problem.values["K"], list(problem.starts["s^2"]), problem.goals) == (3, [1, 4, 9], ("em",))


def test_python_says_the_same():
    x, m, c, d = sympy.symbols("x m c d")
    y, n, size = sympy.IndexedBase("y"), *sympy.symbols("n N")
    mixed = symest.Mixture((0.5, symest.Normal(0, 1)), (0.5, symest.Truncated(symest.Normal(0, 9), m > 0)))
    built = symest.Model(
        {y[n]: symest.Censored(symest.Normal(m * n, 1), low=0), m: mixed},
        sizes={n: (0, size - 1)},
        test=sympy.Eq(m, 1),
        level=0.9,
        loss=sympy.Lambda((m, d), abs(d - m)),
    )
    typed = """y[n] ~ censored(N(m*n, 1), low=0) for n in 0..N-1; m ~ 0.5*N(0, 1) + 0.5*truncated(N(0, 9), m > 0)
    test m = 1; level 0.9; loss(m, d) = abs(d - m)"""
    ours, theirs = read_model(str(built)), read_model(typed)
    for field in ("samples", "priors", "null", "level", "loss"):
        assert getattr(ours, field) == getattr(theirs, field)
    own = symest.Model({x: symest.Poisson(m), d: c * sympy.Function("mean")(x)}, estimates={d: m})
    assert read_model(own).estimators == read_model("x ~ Poisson(m); d = c*mean(x); d estimates m").estimators


@pytest.mark.parametrize("law", ["Normal(0, 1 - r^2)", "density(exp(-x^2/(2*r^2))/sqrt(2*pi*r^2))"])
def test_a_prior_keeps_both_signs(law):
    extent = read_model(f"x ~ {law}; r ~ Uniform(-1, 1)").variables["r"].range
    assert extent.low is None or evaluate(extent.low, read_model("x ~ Exp(r)").context) == -1


@pytest.mark.parametrize(
    "model",
    [
        "x ~ N(m, v); N = 1; sum(x) = 2; sum(x^2) = 5",
        "x ~ N(m, v); N = 1; min(x) = 2; max(x) = 5",
        "x ~ Bernoulli(p); N = 10; sum(x) = 3; sum(x^2) = 5",
        "x ~ Exp(r); N = 4; mean(x) = 1; sum(x^2) = 17",
        "x ~ Poisson(r); N = 4; sum(x) = 5; sum(x^2) = 10",
        "x ~ Gamma(a, b); N = 4; sum(x) = 4; sum(log(x)) = 1",
        "x ~ U(0, t); N = 4; sum(x) = 4; max(x) = 5",
        "y[i] ~ N(b*x[i], v); N = 5; sum(x*y) = 7; sum(x^2) = 4; sum(y^2) = 9",
    ],
)
def test_summaries_that_no_sample_has(model):
    with pytest.raises(ModelError, match="no sample has"):
        read_model(model)


@pytest.mark.parametrize("law", ["N(m, 1)", "Poisson(m)", "Binomial(4, m)"])
def test_the_summaries_of_a_real_sample_are_accepted(law):
    draw = random.Random(law)
    for _ in range(25):
        x = [draw.randint(0, 4) for _ in range(draw.randint(1, 4))]
        given = f"sum(x) = {sum(x)}; sum(x^2) = {sum(k * k for k in x)}"
        given += f"; min(x) = {min(x)}" * draw.randint(0, 1) + f"; max(x) = {max(x)}" * draw.randint(0, 1)
        assert sum(x) in read_model(f"x ~ {law}; N = {len(x)}; {given}").summaries.values()


def test_a_quantity_under_a_prior_is_not_dropped():
    assert "mmse.theta" in symest.derive("x ~ Normal(mu, 1); mu ~ Flat; theta = exp(mu)")


def test_one_observation_is_written_as_one():
    derivation = symest.derive("X ~ Binomial(n, p); p ~ Beta(a, b); N = 1")
    assert derivation["mmse.p"].latex == r"\frac{a + X_1}{n + a + b}"
    assert not any(sign in derivation.to_markdown() for sign in (r"\prod", r"\sum", "n N"))


def test_only_the_mean_of_the_whole_sample_has_a_bar():
    (own,) = read_model("x ~ N(m, 1); T = sum(x[i] for i in 1..N-1)/(N - 1); T estimates m").estimators
    assert own.written == own.formula


def test_a_signal_of_any_form_is_not_itself_estimated():
    problem = read_model("s: function; x[n] = s(n, theta) + w[n]; w ~ N(0, 1)")
    assert [name.text for name in problem.parameters] == ["theta"]
