"""The exact results for vectors, matrices and many coefficients, against least squares and SciPy's distributions."""

import numpy as np
import pytest
from scipy import stats

import symest

RANDOM = np.random.default_rng(7)
X = np.round(RANDOM.normal(size=(6, 3)), 1)
Y = np.round(X @ [1, -2, 0.5] + 3 + RANDOM.normal(size=6), 1)
DESIGN = np.column_stack([np.ones(6), X])
COLUMNS = "; ".join(f"{name} = {column.tolist()}" for name, column in zip("xzu", X.T))
# One regression, written three ways: the model, the names of its coefficients, and that the last two are zero.
REGRESSIONS = [
    (f"y[n] ~ Normal(w'*x[n], v); x = {DESIGN.tolist()}", "w", "w[3] = 0, w[4] = 0"),
    (f"y ~ MVN(X*w, v*I); X = {DESIGN.tolist()}", "w", "w[3] = 0, w[4] = 0"),
    (f"y[n] ~ Normal(a + b*x[n] + c*z[n] + d*u[n], v); {COLUMNS}", "abcd", "c = 0, d = 0"),
]


def results(text):
    return symest.derive(text).to_dict()["results"]


def residual_squares(design):
    return np.linalg.lstsq(design, Y, rcond=None)[1][0]


@pytest.mark.parametrize(("model", "names", "null"), REGRESSIONS, ids=["rows", "matrix", "named"])
def test_a_regression_has_students_intervals_and_fishers_test(model, names, null):
    found = results(f"{model}; y = {Y.tolist()}; test {null}; derive sufficiency, umvue, interval, test")
    fit, squares = np.linalg.lstsq(DESIGN, Y, rcond=None)[0], residual_squares(DESIGN)
    errors = np.sqrt(squares / 2 * np.diag(np.linalg.inv(DESIGN.T @ DESIGN)))
    intervals = np.ravel([found[f"exact_interval.{name}"]["interval"] for name in names])
    assert intervals == pytest.approx(np.ravel(stats.t.interval(0.95, 2, fit, errors), "F"))
    assert found["exact_interval.v"]["interval"] == pytest.approx(squares / stats.chi2.ppf([0.975, 0.025], 2))
    assert np.ravel([found[f"umvue.{name}"]["value"] for name in names]) == pytest.approx(fit)
    assert found["umvue.v"]["value"] == pytest.approx(squares / 2)
    assert found["sufficient_dimension"]["value"] == 5
    ratio = (residual_squares(DESIGN[:, :2]) - squares) / 2 / (squares / 2)
    assert found["exact.p_value"]["value"] == pytest.approx(stats.f.sf(ratio, 2, 2))


@pytest.mark.parametrize(("covariance", "dimension"), [("S", 9), ("diag(s)", 6)])
def test_each_coordinate_of_a_normal_vector_has_its_own_interval(covariance, dimension):
    found = results(f"x ~ MVN(mu, {covariance}); x = {X.tolist()}; level 0.9; derive sufficiency, umvue, interval")
    expected = stats.t.interval(0.9, 5, X.mean(0), stats.sem(X))
    assert np.ravel(found["exact_interval.mu"]["interval"]) == pytest.approx(np.ravel(expected, "F"))
    spread = found["umvue.S"]["value"] if covariance == "S" else np.diag(found["umvue.s"]["value"])
    assert np.diag(spread) == pytest.approx(X.var(0, ddof=1))
    assert found["sufficient_dimension"]["value"] == dimension


def test_with_the_variance_known_the_limit_laws_are_exact():
    found = results(f"x ~ MVN(mu, 2*I); x = {X.tolist()}; test mu = [0, 0, 0]; derive interval, test")
    expected = stats.norm.interval(0.95, X.mean(0), np.sqrt(1 / 3))
    assert np.ravel(found["exact_interval.mu"]["interval"]) == pytest.approx(np.ravel(expected, "F"))
    assert found["exact.p_value"]["value"] == pytest.approx(stats.chi2.sf(3 * X.mean(0) @ X.mean(0), 3))


def test_the_proportions_are_the_best_unbiased_estimates():
    found = results("x ~ Categorical(p); x = [1, 2, 3, 1, 1]; derive sufficiency, umvue")
    assert found["umvue.p"]["value"] == pytest.approx([0.6, 0.2, 0.2])
    assert found["sufficient_dimension"]["value"] == 2


@pytest.mark.parametrize(("limit", "moved"), [("b > 0", "bias"), ("v < 5", "bias.v"), ("v >= 1", "bias.v")])
def test_a_limit_on_a_parameter_is_not_taken_for_a_sum_of_squares_that_is_surely_positive(limit, moved):
    found = results(f"y[n] ~ Normal(b + w'*x[n], v); {limit}; derive bias, umvue")
    assert {result["status"] for key, result in found.items() if key.startswith((moved, "umvue"))} == {"undecided"}
