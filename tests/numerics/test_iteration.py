"""Formulas over indices against NumPy, and what ends a run."""

import io
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from symest import progress
from symest.formula import tree as t
from symest.formula.context import Context
from symest.numerics.indexed import OverIndices
from symest.numerics.iteration import iterate

X, MU, SIGMA, R, N, K, J = map(t.Name, ("x", "mu", "Sigma", "r", "n", "k", "j"))
ONE = t.number(1)


@settings(max_examples=25)
@given(st.sampled_from([1, 2, 5, 40]), st.integers(1, 3), st.integers(1, 3), st.sampled_from([1, 100]))
def test_shares_and_scatter_for_any_sizes(rows, components, dimension, spread):
    random = np.random.default_rng(rows)
    x, mu = spread * random.normal(size=(rows, dimension)), random.normal(size=(components, dimension))
    roots = random.normal(size=(components, dimension, dimension))
    sigma = roots @ roots.transpose(0, 2, 1) + np.eye(dimension)
    gap, each_k = t.Group(X[N] - MU[K]), (K, ONE, t.number(components))
    weight = t.call("exp", -(t.Transpose(gap) * SIGMA[K] ** -1 * gap / 2)) / t.call("sqrt", t.call("det", SIGMA[K]))
    share = weight / t.Fold("sum", t.substitute(weight, {K: J}), J, *each_k[1:])
    numbers = OverIndices(Context().define(R[N, K], share))
    numbers.set({"x": x, "mu": mu, "Sigma": sigma})
    r = special.softmax([np.atleast_1d(stats.multivariate_normal.logpdf(x, m, s)) for m, s in zip(mu, sigma)], 0).T
    assert np.allclose(numbers.members(R[N, K], [(N, ONE, t.number(rows)), each_k]), r)
    scatter = t.Fold("sum", R[N, K] * gap * t.Transpose(gap), N, ONE, t.number(rows))
    gaps = x[:, None] - mu
    assert np.allclose(numbers.members(scatter, [each_k], 2), np.einsum("nk,nki,nkj->kij", r, gaps, gaps))


def run(update, rounds=100_000):
    at = {}

    def height(point):
        at.update(point)
        return -float((point["x"] - 1) ** 2)

    return iterate(lambda: {"x": update(at["x"])}, height, {"x": np.array(5.0)}, rounds)


def test_a_slow_run_is_not_taken_to_have_settled():
    found = run(lambda x: 1 + 0.99 * (x - 1))
    assert found.points[found.rounds]["x"] == pytest.approx(1, abs=1e-8)
    assert run(lambda x: 1 + 0.99 * (x - 1), 50).outcome == "unsettled"


def test_a_fall_ends_the_run():
    assert run(lambda x: 2 * x).outcome == "fell"


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_goes_only_to_a_terminal(terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "QUIET", 0)
    run(lambda x: (x + 1) / 2)
    assert ("iteration 1 of" in stream.getvalue()) == terminal
    assert not stream.getvalue().rpartition("\r")[2]
