"""The directions that a symmetric positive semidefinite matrix of numbers sends to zero."""

from __future__ import annotations

from fractions import Fraction

from ...formula.matrices import inverse, rank
from ...formula.values import Matrix, Value, negative, real, times

ROUNDED = 1e-9  # a share of a column so small that, in sums of floats, it may be only rounding error


def is_nearly_singular(matrix: Matrix) -> bool:
    """Whether, in a matrix that is not exact, the other columns explain all but a trace of one of them."""
    if matrix.whole:
        return False
    pairs = zip(matrix.rows, inverse(matrix).rows)
    return any(abs(real(times(row[k], inverted[k]))) * ROUNDED > 1 for k, (row, inverted) in enumerate(pairs))


def null_space(matrix: Matrix) -> list[Matrix]:
    """One vector for each column that the earlier columns span: it has a 1 there, and undoes it with those."""
    size, rows = matrix.shape[0], matrix.rows
    if rank(matrix) == size:
        return []

    def block(down: list[int], across: list[int]) -> Matrix:
        return Matrix.of([rows[i][j] for j in across] for i in down)

    kept: list[int] = []
    basis = []
    for column in range(size):
        if rank(block([*kept, column], [*kept, column])) > len(kept):
            kept.append(column)
            continue
        entries: dict[int, Value] = {column: Fraction(1)}
        if kept:
            weights = negative(times(inverse(block(kept, kept)), block(kept, [column])))
            entries |= zip(kept, weights.entries if isinstance(weights, Matrix) else [weights])
        basis.append(Matrix.vector(entries.get(k, Fraction(0)) for k in range(size)))
    return basis
