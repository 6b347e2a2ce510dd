"""A model built from SymPy objects is the model that the text declares."""

import numpy as np
import pytest
import sympy as sp

import symest
from symest import Bernoulli, Density, Discrete, Model, ModelError, MultivariateNormal, Normal, Pmf
from symest.model import read_model

x, y, theta, mu, a, b, v, p, i, j, n, m, t, tau, eps, N = sp.symbols("x y theta mu a b v p i j n m t tau eps N")
sigma, k = sp.Symbol("sigma", positive=True), sp.Symbol("k", integer=True, nonnegative=True)
X, Y, Z, C, Theta, Eps = map(sp.IndexedBase, ["x", "y", "z", "c", "theta", "eps"])
d = sp.Symbol("d", integer=True, positive=True)
w, Sigma = sp.MatrixSymbol("w", d, 1), sp.MatrixSymbol("Sigma", d, d)
POWER = "x ~ density(theta*x^(theta - 1), 0 < x < 1)"

SAME = [
    (Model({x: Normal(mu, sigma**2)}), "x ~ Normal(mu, sigma^2)"),
    (Model({x: Normal(mu, sd=sigma)}, known=sigma), "x ~ Normal(mu, sd=sigma); known sigma"),
    (Model({x: Normal(0, sigma**2), sigma**2: symest.Jeffreys}), "x ~ Normal(0, sigma^2); sigma^2 ~ Jeffreys()"),
    (Model({x: Bernoulli(p)}, where=[p <= sp.Rational(1, 4)]), "x ~ Bernoulli(p); p <= 1/4"),
    (Model({x: Bernoulli(p), p: Discrete({0.2: 0.5, 0.8: 0.5})}), "x ~ Bernoulli(p); p ~ Discrete(0.2: 0.5, 0.8: 0.5)"),
    (Model({x: Bernoulli(p), sp.Sum(X[i], (i, 1, N)): 7, N: 10}), "x ~ Bernoulli(p); sum(x) = 7; N = 10"),
    (
        Model({x: symest.Poisson(a), tau: sp.exp(-a)}, derive="mle, fisher"),
        "x ~ Poisson(a); tau = exp(-a); derive mle, fisher",
    ),
    (Model({x: Density(theta * x ** (theta - 1), sp.Interval.open(0, 1))}), POWER),
    (Model({x: Density(theta * x ** (theta - 1), (0, 1))}), POWER),
    (Model({x: Density(theta * x ** (theta - 1), (x > 0) & (x < 1))}), POWER),
    (Model({x: Density(sp.Piecewise((theta * x ** (theta - 1), (x > 0) & (x < 1)), (0, True)))}), POWER),
    (
        Model({x: Density(sp.exp(-((x - mu) ** 2) / 2) / sp.sqrt(2 * sp.pi))}),
        "x ~ density(1/sqrt(2*pi)*exp(-((x - mu)^2/2)))",
    ),
    (Model({k: Pmf(p * (1 - p) ** k)}), "k ~ pmf(p*(1 - p)^k, k >= 0)"),
    (Model({x: Pmf(p * (1 - p) ** x, sp.Naturals0)}), "x ~ pmf(p*(1 - p)^x, x >= 0)"),
    (
        Model({(x, y): Density(a**2 * sp.exp(-a * y), x > 0, y > x)}),
        "x, y ~ density(a^2*exp(-a*y), 0 < x < y)",
    ),
    (Model({Y[i]: a + b * X[i] + Eps[i], eps: Normal(0, v)}), "y[i] ~ Normal(a + b*x[i], v)"),
    (Model({Y[i]: Normal(sp.Function("f")(X[i]), 1)}), "f: function; y[i] ~ Normal(f(x[i]), 1)"),
    (
        Model({X[i]: Normal(a, v), Y[j]: Normal(b, v)}, sizes={i: m, j: n}),
        "x[i] ~ Normal(a, v) for i in 1..m; y[j] ~ Normal(b, v) for j in 1..n",
    ),
    (Model({x: MultivariateNormal(w, Sigma)}), "x ~ MVN(w, Sigma)"),
    (Model({x: MultivariateNormal(mu, np.eye(2))}), "x ~ MVN(mu, [[1, 0], [0, 1]])"),
    (Model({Y[i]: Normal(symest.dot(w, X[i]), v)}), "y[i] ~ Normal(w'*x[i], v)"),
    (
        Model({C[n]: Bernoulli(p), X[n]: symest.Geometric(Theta[C[n]])}, classify={x: 1}),
        "c[n] ~ Bernoulli(p); x[n] ~ Geometric(theta[c[n]]); classify x = 1",
    ),
    (
        Model({Z[0]: Normal(0, 1), Z[t]: Normal(a * Z[t - 1], v), Y[t]: Normal(Z[t], 1)}, latent=Z),
        "z[0] ~ N(0, 1); z[t] ~ N(a*z[t-1], v); y[t] ~ N(z[t], 1); latent z",
    ),
]


def meaning(model):
    problem = read_model(model)
    laws = [sample.distribution for sample in problem.samples] + list(problem.priors)
    parts = problem.variables, problem.derived, problem.values, problem.summaries, problem.goals, problem.classify
    return [(law.variates, law.density, law.support) for law in laws], parts


@pytest.mark.parametrize(("built", "text"), SAME, ids=[text for _, text in SAME])
def test_the_same_as_text(built, text):
    assert meaning(built) == meaning(text)


def test_the_coin():
    coin = Model({x: Bernoulli(theta), theta: Density(2 * theta, sp.Interval(0, 1))})
    results = symest.derive(coin, data={"x": [1, 0, 1, 1]}).to_dict()["results"]
    assert [results[key]["value"] for key in ("map.theta", "mmse.theta")] == pytest.approx([4 / 5, 5 / 7])  # Beta(5, 2)


def test_a_path_is_read_and_named(tmp_path):
    (path := tmp_path / "coin.model").write_text("\nx ~ Bernouli(p)")
    with pytest.raises(ModelError, match="coin.model:2:5"):
        read_model(path)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Model({x: Normal("mu + 1", 1)}), "is not a name"),
        (lambda: Model({x: Normal(sp.Symbol("a); y = (1"), 1)}), "is not a name"),
        (lambda: Model({x: Normal(mu * sp.I, 1)}), "imaginary"),
        (lambda: Model({x: Normal(None, 1)}), "cannot use None"),
        (lambda: Model({x: Normal(mu)}), "takes two arguments"),
        (lambda: Model({x: Bernoulli(p)}, where=(p < 0.2) | (p > 0.5)), "one interval"),
        (lambda: Model({x: Density(theta * x, sp.Interval(0, 1))}), "integrates to `theta/2`"),
        (lambda: Model([x]), "takes a mapping"),
        (lambda: None, "not NoneType"),
        (lambda: "coin.model", "pathlib.Path"),
    ],
)
def test_bad_models(build, message):
    with pytest.raises(ModelError, match=message):
        read_model(build())


def test_the_public_names():
    assert all(hasattr(symest, name) for name in symest.__all__)
    assert not hasattr(symest, "Law")
