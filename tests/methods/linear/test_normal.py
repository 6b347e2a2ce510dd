"""Linear normal models against NumPy's least squares and covariances."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

import symest
from symest.formula.evaluate import evaluate
from symest.formula.values import Matrix, plain
from symest.methods.plan import transcribe
from symest.model import read_model

RANDOM = np.random.default_rng(4)
X, Z, Y = (RANDOM.normal(size=shape).round(2) for shape in ((9, 3), (7, 3), (9, 2)))
y, u = RANDOM.normal(size=9).round(2), RANDOM.uniform(1, 3, size=9).round(1)
ONES = np.column_stack([X, np.ones(9)])
C = np.array([[2, 1, 0], [1, 2, 1], [0, 1, 3]])
LINE = "w: vector(d); y[i] ~ Normal(w'*x[i] + b, v)"

# Longley (1967), with the coefficients that NIST's Statistical Reference Datasets certify.
LONGLEY = np.array(
    [
        [60323, 83.0, 234289, 2356, 1590, 107608, 1947],
        [61122, 88.5, 259426, 2325, 1456, 108632, 1948],
        [60171, 88.2, 258054, 3682, 1616, 109773, 1949],
        [61187, 89.5, 284599, 3351, 1650, 110929, 1950],
        [63221, 96.2, 328975, 2099, 3099, 112075, 1951],
        [63639, 98.1, 346999, 1932, 3594, 113270, 1952],
        [64989, 99.0, 365385, 1870, 3547, 115094, 1953],
        [63761, 100.0, 363112, 3578, 3350, 116219, 1954],
        [66019, 101.2, 397469, 2904, 3048, 117388, 1955],
        [67857, 104.6, 419180, 2822, 2857, 118734, 1956],
        [68169, 108.4, 442769, 2936, 2798, 120445, 1957],
        [66513, 110.8, 444546, 4681, 2637, 121950, 1958],
        [68655, 112.6, 482704, 3813, 2552, 123366, 1959],
        [69564, 114.2, 502601, 3931, 2514, 125368, 1960],
        [69331, 115.7, 518173, 4806, 2572, 127852, 1961],
        [70551, 116.9, 554894, 4007, 2827, 130081, 1962],
    ]
)
CERTIFIED = [15.0618722713733, -0.035819179292591, -2.02022980381683, -1.03322686717359, -0.0511041056535807]
CERTIFIED += [1829.15146461355, -3482258.63459582]


def results(model, **data):
    return symest.derive(model, data).to_dict()["results"]


def fitted(design, response, weights=1):
    root = np.sqrt(weights * np.ones(len(design)))[:, None]
    return np.linalg.lstsq(root * design, root * response.reshape(len(design), -1), rcond=None)[0].squeeze()


def scatter(deviations, weights=1):
    return (deviations.T * weights) @ deviations / len(deviations)


OLS, WLS, OUTPUTS, LOGS = fitted(ONES, y), fitted(ONES, y, u), fitted(ONES, Y), fitted(X, np.log(u))
CENTRED, POOLED = X - X.mean(0), scatter(np.vstack([X - X.mean(0), Z - Z.mean(0)]))
TREND, LAGGED = fitted(np.column_stack([u, np.ones(9)]), Y), fitted(X[:-1], X[1:])
WHITE = np.linalg.inv(np.linalg.cholesky(C))
CASES = {
    "mean and covariance": ("x ~ MVN(mu, Sigma)", {"x": X}, {"mu": X.mean(0), "Sigma": scatter(CENTRED)}),
    "known mean": ("x ~ MVN(mu, Sigma); mu = [1, 0, 2]", {"x": X}, {"Sigma": scatter(X - [1, 0, 2])}),
    "round": ("x ~ MVN(mu, s^2*I)", {"x": X}, {"s^2": (CENTRED**2).mean()}),
    "diagonal": ("x ~ MVN(mu, diag(s))", {"x": X}, {"s": X.var(0)}),
    "precision": ("x ~ MVN(mu, L^-1)", {"x": X}, {"L": np.linalg.inv(scatter(CENTRED))}),
    "written mean": ("x ~ MVN([a, a, 1], I)", {"x": X}, {"a": X[:, :2].mean()}),
    "factored covariance": ("x ~ MVN(mu, A*C*A')", {"x": X, "A": X[:3], "C": C}, {"mu": X.mean(0)}),
    "weighted mean": (
        "x[i] ~ MVN(mu, Sigma/u[i])",
        {"x": X, "u": u},
        {"mu": u @ X / u.sum(), "Sigma": scatter(X - u @ X / u.sum(), u)},
    ),
    "shared covariance": (
        "x[i] ~ MVN(mu, Sigma) for i in 1..m; z[j] ~ MVN(mu + delta, Sigma) for j in 1..n",
        {"x": X, "z": Z},
        {"delta": Z.mean(0) - X.mean(0), "Sigma": POOLED},
    ),
    "weights": (
        "w: vector(d); y[i] ~ Normal(w'*x[i] + b, v/u[i])",
        {"x": X, "y": y, "u": u},
        {"w": WLS[:3], "b": WLS[3], "v": (u * (y - ONES @ WLS) ** 2).mean()},
    ),
    "two groups of covariates": (
        "w: vector(d); y[i] ~ Normal(w'*x[i] + a*t[i] + b, 1)",
        {"x": X[:, :2], "t": X[:, 2], "y": y},
        {"w": OLS[:2], "a": OLS[2], "b": OLS[3]},
    ),
    "generalised least squares": (
        "A: matrix(n, d); y ~ MVN(A*w, v*C)",
        {"A": X[:3, :2], "y": y[:3], "C": C},
        {"w": fitted(WHITE @ X[:3, :2], WHITE @ y[:3])},
    ),
    "several outputs": (
        "W: matrix(k, d); y[i] ~ MVN(W*x[i] + b, Sigma)",
        {"x": X, "y": Y},
        {"W": OUTPUTS[:3].T, "b": OUTPUTS[3], "Sigma": scatter(Y - ONES @ OUTPUTS)},
    ),
    "transposed": ("W: matrix(d, k); y[i] ~ MVN(W'*x[i], I)", {"x": X, "y": Y}, {"W": fitted(X, Y)}),
    "trend": (
        "a: vector(d); b: vector(d); y[i] ~ MVN(a + b*t[i], I)",
        {"t": u, "y": Y},
        {"b": TREND[0], "a": TREND[1]},
    ),
    "autoregression": ("x[t] ~ MVN(A*x[t-1], Q)", {"x": X}, {"A": LAGGED.T, "Q": scatter(X[1:] - X[:-1] @ LAGGED)}),
    "log-normal": (
        "w: vector(d); y[i] ~ LogNormal(w'*x[i], sd=s)",
        {"x": X, "y": u},
        {"w": LOGS, "s": np.sqrt(((np.log(u) - X @ LOGS) ** 2).mean())},
    ),
}


@pytest.mark.parametrize("model, data, expected", CASES.values(), ids=CASES)
def test_estimates(model, data, expected):
    found = results(model, **data)
    for name, value in expected.items():
        assert (found[f"mle.{name}"]["status"], found[f"mle.{name}"]["maximum"]) == ("closed", "global")
        assert np.shape(found[f"mle.{name}"]["value"]) == np.shape(value)
        assert_allclose(found[f"mle.{name}"]["value"], value, rtol=1e-10)


def test_longley_to_twelve_digits():
    found = results(LINE, x=LONGLEY[:, 1:], y=LONGLEY[:, 0])
    assert_allclose([*found["mle.w"]["value"], found["mle.b"]["value"]], CERTIFIED, rtol=1e-13)


def test_the_general_derivation_names_its_identities_and_conditions():
    derivation = symest.derive("x ~ MVN(mu, Sigma)")
    text = derivation.to_markdown()
    for words in ("Trace trick", "Jacobi's formula", "Global maximum", "only if $N > d$", "is biased"):
        assert words in text
    assert derivation.to_dict()["results"]["mle.Sigma"]["conditions"] == [r"\det \mathbf W > 0"]


def test_the_bias_of_a_variance_supposes_that_the_covariates_are_not_collinear():
    text = symest.derive("w: vector(d); y[i] ~ Normal(w'*x[i], v)").to_markdown()
    assert "provided that the covariates are not collinear, its expectation is" in text
    assert "collinear" not in symest.derive("x ~ MVN(mu, Sigma)").to_markdown()


def test_a_chain_of_vectors_is_conditioned_on_its_start():
    assert "We condition on the start" in symest.derive("x[t] ~ MVN(A*x[t-1], S); A: matrix(d, d)").to_markdown()


def test_a_mean_that_depends_on_the_covariance_is_found_by_alternation():
    direction = np.array([1, 2])
    found = results("x ~ MVN(a*u, Sigma); u = [1, 2]", x=Y)
    best = optimize.minimize_scalar(lambda a: np.linalg.slogdet(scatter(Y - a * direction))[1], tol=1e-12)
    assert (found["mle.a"]["status"], found["mle.a"]["maximum"]) == ("numeric", "unproved")
    assert found["mle.a"]["value"] == pytest.approx(best.x, abs=1e-6)


@settings(max_examples=8)
@given(st.integers(1, 5), st.integers(1, 3), st.data())
def test_small_designs_are_solved_or_found_degenerate(rows, columns, data):
    entries = st.lists(
        st.lists(st.integers(-1, 1), min_size=columns + 1, max_size=columns + 1), min_size=rows, max_size=rows
    )
    table = np.array(data.draw(entries))
    design, response = np.column_stack([table[:, 1:], np.ones(rows)]), table[:, 0]
    found = results(LINE, x=table[:, 1:].tolist(), y=response.tolist())
    variance = ((response - design @ fitted(design, response)) ** 2).mean()
    if np.linalg.matrix_rank(design) <= columns:
        assert found["mle.w"]["status"] == "not unique"
    elif variance > 1e-12:
        assert_allclose(found["mle.w"]["value"], fitted(design, response)[:-1], atol=1e-12)
    assert found["mle.v"].get("value") == (pytest.approx(variance) if variance > 1e-12 else None)


@pytest.mark.parametrize(
    "model, statuses",
    [
        ("x ~ MVN(mu, Sigma); x = [[1, 2], [2, 4], [3, 6], [5, 10]]", {"mu": "none", "Sigma": "none"}),
        ("x ~ MVN(mu, diag(s)); x = [[1, 2], [2, 2], [3, 2]]", {"s": "none"}),
        ("x ~ MVN(a + b, I); x = [[1, 2], [2, 2]]", {"a": "not unique", "b": "not unique"}),
        (f"{LINE}; x = [[1, 2], [2, 4], [3, 6], [5, 10]]; y = [1, 3, 2, 5]", {"w": "not unique", "b": "closed"}),
        (f"{LINE}; x = [[1, 1], [1, 2], [1, 4], [1, 3]]; y = [1, 3, 2, 5]", {"b": "not unique", "v": "closed"}),
        ("X: matrix(n, d); y ~ MVN(X*w, I); X = [[1, 1], [2, 2]]; y = [1, 3]; g = c'*w; c = [1, 1]", {"g": "closed"}),
    ],
)
def test_degenerate_data(model, statuses):
    found = results(model)
    assert {name: found[f"mle.{name}"]["status"] for name in statuses} == statuses


def test_another_model_stops_with_a_reason():
    found = results("X: matrix(n, d); y ~ MVN(X*w, I)")["mle.w"]
    assert found["status"] == "undecided" and "`known`" in found["reason"]


def test_information_and_errors_of_a_regression():
    found = results(f"{LINE}; derive fisher", x=X, y=y)
    variance = ((y - ONES @ OLS) ** 2).mean()
    errors = [*found["standard_error.w"]["value"], found["standard_error.b"]["value"]]
    assert_allclose(errors, np.sqrt(variance * np.diag(np.linalg.inv(ONES.T @ ONES))))
    assert found["standard_error.v"]["value"] == pytest.approx(variance * np.sqrt(2 / 9))


def test_known_covariances_fix_the_information_and_the_squared_error():
    found = results("w: vector(d); y[i] ~ Normal(w'*x[i] + b, 2); derive fisher, bias", x=X, y=y)
    alphabetical, covariance = ONES[:, [3, 0, 1, 2]], 2 * np.linalg.inv(ONES.T @ ONES)
    assert_allclose(found["fisher"]["value"], alphabetical.T @ alphabetical / 2)
    assert_allclose(found["crlb.w"]["value"], covariance[:3, :3])
    assert found["mse.w"]["value"] == pytest.approx(np.trace(covariance[:3, :3]))
    assert found["bias.w"]["value"] == [0, 0, 0]


def test_errors_of_matrices():
    found = results("W: matrix(k, d); y[i] ~ MVN(W*x[i] + b, Sigma); derive fisher", x=X, y=Y)
    sigma = scatter(Y - ONES @ OUTPUTS)
    variances = np.outer(np.diag(sigma), np.diag(np.linalg.inv(ONES.T @ ONES)))
    assert_allclose(np.column_stack([found[f"standard_error.{name}"]["value"] for name in "Wb"]) ** 2, variances)
    assert_allclose(np.square(found["standard_error.Sigma"]["value"]), stats.wishart(9, sigma / 9).var())


def test_bias_of_a_covariance_against_the_wishart_distribution():
    transcript = transcribe(read_model("x ~ MVN(mu, Sigma); derive bias"))
    at = {"N": 9, "d": 3, "Sigma": Matrix.of(C.tolist()).map(Fraction)}
    shift, error = (
        plain(evaluate(transcript.results[f"{key}.Sigma"].formula, transcript.context.free(*at), at))
        for key in ("bias", "mse")
    )
    law = stats.wishart(8, C / 9)
    assert_allclose(shift, law.mean() - C, atol=1e-12)
    assert error == pytest.approx((law.var() + (law.mean() - C) ** 2).sum())


def test_long_data_exactly_and_in_floats():
    design, noise = RANDOM.normal(size=(300, 3)).round(3), RANDOM.uniform(1, 2, size=300).round(5)
    response, whole = (design @ [1, 2, 3] + RANDOM.normal(size=300)).round(3), np.column_stack([design, np.ones(300)])
    assert_allclose(results(LINE, x=design, y=response)["mle.w"]["value"], fitted(whole, response)[:3])
    weighted = results("w: vector(d); y[i] ~ Normal(w'*x[i] + b, s[i]^2)", x=design, y=response, s=noise)
    assert_allclose(weighted["mle.w"]["value"], fitted(whole, response, noise**-2)[:3])
