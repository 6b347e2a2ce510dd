"""The directions that a symmetric positive semidefinite matrix of numbers sends to zero."""

from __future__ import annotations

from fractions import Fraction

from ...formula.matrices import inverse, rank
from ...formula.values import Matrix, Value, negative, times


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
