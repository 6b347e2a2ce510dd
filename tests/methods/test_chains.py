"""Filters and smoothers against conditioning on all the observations at once, and against summing over all paths."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import symest

RANDOM = np.random.default_rng(7)
F, B, H = (RANDOM.normal(size=shape).round(1) for shape in ((3, 3), (3, 2), (2, 3)))
Y, U, ROWS = (RANDOM.normal(size=shape).round(2) for shape in ((5, 2), (5, 2), (5, 3)))
R, ONE = np.array([[2.0, 1.0], [1.0, 3.0]]), np.eye(1)


def at_once(start, transition, inputs, noise, designs, error, observed):
    """The moments of each state given all the observations, and their log-density."""
    (mean, covariance), size, steps = start, len(transition), len(observed)
    loading, rows, forecast, states = np.eye(size, size * (steps + 1)), [], [], []
    for time, (push, design) in enumerate(zip(inputs, designs), 1):
        mean, loading = transition @ mean + push, transition @ loading + np.eye(size, size * (steps + 1), size * time)
        states.append((mean, loading))
        rows.append(design @ loading)
        forecast.append(design @ mean)
    shocks, rows = linalg.block_diag(covariance, *[noise] * steps), np.vstack(rows)
    marginal, surprise = rows @ shocks @ rows.T + np.kron(np.eye(steps), error), np.ravel(observed) - np.ravel(forecast)
    inverse = np.linalg.inv(marginal)
    gains = [loading @ shocks @ rows.T @ inverse for _, loading in states]
    return (
        np.array([mean + gain @ surprise for (mean, _), gain in zip(states, gains)]),
        np.array([(loading - gain @ rows) @ shocks @ loading.T for (_, loading), gain in zip(states, gains)]),
        stats.multivariate_normal(cov=marginal).logpdf(surprise),
    )


LONG = RANDOM.normal(size=120).round(2)
CASES = {
    "control and offset": (
        "z[0] ~ MVN(0, I); z[t] ~ MVN(F*z[t-1] + B*u[t], 0.5*I); y[t] ~ MVN(H*z[t] + c, R); c = [1, 2]",
        {"F": F, "B": B, "H": H, "R": R, "u": U, "y": Y},
        ((np.zeros(3), np.eye(3)), F, U @ B.T, np.eye(3) / 2, [H] * 5, R, Y - [1, 2]),
    ),
    "a changing row": (
        "z[0] ~ MVN(m, I); z[t] ~ MVN(z[t-1], I); y[t] ~ Normal(x[t]'*z[t], 2); m = [1, 0, 2]",
        {"x": ROWS, "y": Y[:, 0]},
        ((np.array([1, 0, 2]), np.eye(3)), np.eye(3), 0 * ROWS, np.eye(3), ROWS[:, None], 2 * ONE, Y[:, 0]),
    ),
    "two sensors": (
        "z[0] ~ Normal(1, 4); z[t] ~ Normal(0.9*z[t-1] + 1, 1); y[t] ~ Normal(z[t], 2); x[t] ~ Normal(-2*z[t], 3)",
        {"y": Y[:, 0], "x": Y[:, 1]},
        (([1], 4 * ONE), 0.9 * ONE, np.ones(5), ONE, [np.array([[1], [-2]])] * 5, np.diag([2, 3]), Y),
    ),
    "noise through a matrix": (
        "z[0] ~ MVN(0, I); z[t] = F*z[t-1] + B*w[t]; w ~ MVN(0, R); y[t] ~ MVN(H*z[t], I)",
        {"F": F, "B": B, "H": H, "R": R, "y": Y},
        ((np.zeros(3), np.eye(3)), F, 0 * ROWS, B @ R @ B.T, [H] * 5, np.eye(2), Y),
    ),
    "recursive least squares": (
        "z[0] ~ MVN(0, I); z[t] ~ MVN(z[t-1], 0); y[t] ~ Normal(x[t]'*z[t], 2)",
        {"x": ROWS, "y": Y[:, 0]},
        ((np.zeros(3), np.eye(3)), np.eye(3), 0 * ROWS, np.zeros((3, 3)), ROWS[:, None], 2 * ONE, Y[:, 0]),
    ),
    "densities typed out": (
        "z[0] ~ density(exp(-z[0]^2/2)/sqrt(2*pi)); z[t] ~ density(exp(-(z[t] - z[t-1]/2)^2/4)/sqrt(4*pi));"
        "y[t] ~ density(exp(-(y[t] - 3*z[t] - 1)^2/6)/sqrt(6*pi))",
        {"y": Y[:, 0]},
        (([0], ONE), ONE / 2, np.zeros(5), 2 * ONE, [3 * ONE] * 5, 3 * ONE, Y[:, 0] - 1),
    ),
    "a known start, into the steady state": (
        "z[0] ~ Point(2); z[t] ~ Normal(z[t-1], 1); y[t] ~ Normal(z[t], 1)",
        {"y": LONG},
        (([2], 0 * ONE), ONE, 0 * LONG, ONE, [ONE] * 120, ONE, LONG),
    ),
}


@pytest.mark.parametrize("model, data, parts", CASES.values(), ids=CASES)
def test_filter_and_smoother(model, data, parts):
    found = symest.derive(f"{model}; latent z; derive filter, smoother", data).to_dict()["results"]
    mean, covariance, evidence = at_once(*parts)
    assert len(found["filter.mean"]["value"]) == len(data["y"])
    assert_allclose(found["filter.mean"]["value"][-1], mean[-1].squeeze())
    assert_allclose(found["filter.variance"]["value"][-1], covariance[-1].squeeze())
    assert_allclose(found["smoother.mean"]["value"], mean.squeeze(), atol=1e-9)
    assert_allclose(found["smoother.variance"]["value"], covariance.squeeze(), atol=1e-9)
    assert found["log_evidence"]["value"] == pytest.approx(evidence)


def test_the_general_filter_is_brought_to_gain_form():
    derivation = symest.derive("z[0] ~ MVN(m, P); z[t] ~ MVN(F*z[t-1], Q); y[t] ~ MVN(H*z[t], R); latent z")
    assert derivation.to_dict()["results"]["filter.variance"]["latex"].startswith(
        r"(\mathbf I - \mathbf K_t \mathbf H)"
    )
    for words in ("Woodbury's identity", "both the MAP and the MMSE"):
        assert words in derivation.to_markdown()


def test_a_second_observation_updates_the_result_of_the_first():
    model = "z[0] ~ Normal(0, 1); z[t] ~ Normal(z[t-1], q); y[t] ~ Normal(z[t], r); u[t] ~ Normal(z[t], s); latent z"
    first, second = symest.derive(model).to_markdown().split("Update with")[1:]
    assert "The prediction is now the prior" in first
    assert "The result of the last update" in second


def test_a_nonlinear_chain_is_undecided():
    model = "z[0] ~ Normal(0, 1); z[t] ~ Normal(sin(z[t-1]), 1); y[t] ~ Normal(z[t], 1); latent z"
    assert symest.derive(model).to_dict()["results"]["filter.mean"]["status"] == "undecided"


@pytest.mark.parametrize(
    "emission, law",
    [("Poisson(m[z[t]])", stats.poisson), ("Normal(m[z[t]], 1)", stats.norm)],
    ids=["counts", "measurements"],
)
@pytest.mark.parametrize(
    "start, moves",
    [
        ([0.2, 0.5, 0.3], [[0.8, 0.1, 0.1], [0.3, 0.3, 0.4], [0.5, 0.25, 0.25]]),
        ([1, 0, 0], [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]),
    ],
    ids=["any move", "left to right"],
)
def test_a_finite_chain_against_all_its_paths(emission, law, start, moves):
    y, levels = [0, 2, 5, 4], np.array([1, 3, 6])
    model = f"z[0] ~ Categorical(p); z[t] ~ Categorical(A[z[t-1]]); y[t] ~ {emission}; latent z; derive smoother"
    found = symest.derive(model, {"y": y, "p": start, "A": moves, "m": levels})
    paths = np.array(list(product(range(3), repeat=len(y) + 1)))
    seen = law(levels[paths[:, 1:]])
    weights = np.array(start)[paths[:, 0]] * np.array(moves)[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    weights = weights * (seen.pmf(y) if law is stats.poisson else seen.pdf(y)).prod(axis=1)
    shares = [np.bincount(column, weights, 3) / weights.sum() for column in paths[:, 1:].T]
    assert_allclose(found["smoother.probabilities"].value, shares, atol=1e-12)
    assert_allclose(found["filter.probabilities"].value[-1], shares[-1], atol=1e-12)
    assert found["log_evidence"].value == pytest.approx(np.log(weights.sum()))
