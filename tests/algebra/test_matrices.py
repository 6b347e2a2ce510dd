"""The matrix calculus, on random expressions in matrices of unequal sizes that do not commute."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from symest.algebra.matrices.calculus import gradient
from symest.algebra.matrices.expression import identity, symbol
from symest.algebra.matrices.lemmas import linear
from symest.algebra.matrices.nullspace import null_space
from symest.algebra.matrices.operations import held, inverse, log_det, trace
from symest.algebra.matrices.writing import write
from symest.formula.context import Context
from symest.formula.evaluate import evaluate
from symest.formula.tree import Name, number
from symest.formula.values import Matrix, plain
from symest.rules import NoMatch

RANDOM = np.random.default_rng(8)
SHAPES = {"X": (3, 2), "A": (3, 3), "B": (2, 3), "C": (2, 2)}
VALUES = {name: RANDOM.normal(size=shape) for name, shape in SHAPES.items()}
X, A, B, C = (symbol(Name(name), tuple(map(number, shape))) for name, shape in SHAPES.items())
UNKNOWN = X.terms[0].word[0].core


def value(expression, **changes):
    values = {name: Matrix.of(rows.tolist()).map(Fraction) for name, rows in (VALUES | changes).items()}
    return np.array(plain(evaluate(write(expression), Context(values=values))))


def definite(square):
    return square * square.T + identity(square.shape[0])


SQUARES = st.recursive(
    st.sampled_from([A, X * B, X * C * X.T]),
    lambda inner: st.one_of(
        st.builds(lambda a, b: held(a) * held(b), inner, inner),
        st.builds(lambda a, b: a - b.T * 2, inner, inner),
        st.builds(lambda a: inverse(definite(held(a))), inner),
    ),
    max_leaves=3,
)


@given(SQUARES, st.sampled_from([trace, lambda square: log_det(definite(held(square)))]))
def test_gradients_match_differences(square, reduce):
    function, direction = reduce(square), RANDOM.normal(size=(3, 2))
    after, before = (value(function, X=VALUES["X"] + step * direction) for step in (1e-6, -1e-6))
    assert (value(gradient(function, UNKNOWN)) * direction).sum() == pytest.approx(
        (after - before) / 2e-6, rel=1e-4, abs=1e-5
    )


def test_a_linear_equation_is_solved_on_both_sides():
    root = value(linear(A * X * C + A.T * X * C - B.T, UNKNOWN).root)
    assert_allclose((VALUES["A"] + VALUES["A"].T) @ root @ VALUES["C"], VALUES["B"].T)


def test_sylvesters_equation_is_refused():
    with pytest.raises(NoMatch):
        linear(A * X + X * C - B.T, UNKNOWN)


@given(st.lists(st.lists(st.integers(-2, 2), min_size=4, max_size=4), min_size=1, max_size=4))
def test_null_space(rows):
    gram = np.transpose(rows) @ rows
    basis = [plain(vector) for vector in null_space(Matrix.of(gram.tolist()).map(Fraction))]
    assert len(basis) == 4 - np.linalg.matrix_rank(gram)
    assert all(np.allclose(gram @ vector, 0) for vector in basis)
