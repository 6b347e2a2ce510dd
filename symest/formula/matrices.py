"""Linear algebra on values, by elimination: exact for rational entries."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from .values import (
    Matrix,
    ScaledIdentity,
    Undefined,
    Unevaluable,
    Value,
    compare,
    is_scalar,
    minus,
    over,
    power,
    precision,
    real,
    times,
)


def as_matrix(value: Value) -> Matrix:
    if isinstance(value, Matrix):
        return value
    if is_scalar(value):
        return Matrix(((value,),))
    raise Unevaluable("a matrix of a known size is needed")


def square(value: Value) -> Matrix:
    matrix = as_matrix(value)
    if matrix.shape[0] != matrix.shape[1]:
        raise Unevaluable("a square matrix is needed")
    return matrix


def _reduce(rows: list[list[Value]], width: int) -> tuple[int, Value]:
    """Gauss-Jordan on the first `width` columns, in place. Returns the rank and the signed product of the pivots."""
    rounded = [abs(entry) for row in rows for entry in row[:width] if type(entry) is not Fraction]
    noise = max(rounded) * precision.mp.eps * 10**10 if rounded else Fraction(0)
    rank, product = 0, Fraction(1)
    for column in range(width):
        candidates = [k for k in range(rank, len(rows)) if compare(abs(rows[k][column]), noise) > 0]
        if not candidates:
            continue
        best = max(candidates, key=lambda k: abs(real(rows[k][column]))) if rounded else candidates[0]
        pivot = rows[best][column]
        product = times(product, pivot if best == rank else -pivot)
        rows[best], rows[rank] = rows[rank], [over(entry, pivot) for entry in rows[best]]
        for k, row in enumerate(rows):
            if k != rank and row[column] != 0:
                rows[k] = [minus(entry, times(row[column], lead)) for entry, lead in zip(row, rows[rank])]
        rank += 1
    return rank, product


def _exact_inverse(matrix: Matrix) -> tuple[Fraction, Matrix | None]:
    """Kept with the matrix, since each term of a sum over the sample asks again."""
    if "_inverse" not in matrix.__dict__:
        matrix.__dict__["_inverse"] = _bareiss(matrix)
    return matrix.__dict__["_inverse"]  # type: ignore[no-any-return]


def _bareiss(matrix: Matrix) -> tuple[Fraction, Matrix | None]:
    """The determinant and the inverse, by Bareiss's elimination, in which every division of integers is exact."""
    assert matrix.whole
    (whole, common), size = matrix.whole, len(matrix.rows)
    rows, last, sign = [[*row, *(int(i == j) for j in range(size))] for i, row in enumerate(whole)], 1, 1
    for k in range(size):
        if (best := next((i for i in range(k, size) if rows[i][k]), None)) is None:
            return Fraction(0), None
        rows[k], rows[best], sign = rows[best], rows[k], sign if best == k else -sign
        lead, pivot = rows[k], rows[k][k]
        rows = [row if row is lead else [(pivot * x - row[k] * y) // last for x, y in zip(row, lead)] for row in rows]
        last = pivot
    return Fraction(sign * last, common**size), Matrix.of(
        [Fraction(x * common, last) for x in row[size:]] for row in rows
    )


def rank(value: Value) -> Fraction:
    matrix = as_matrix(value)
    return Fraction(_reduce(list(map(list, matrix.rows)), matrix.shape[1])[0])


def determinant(value: Value) -> Value:
    if (matrix := square(value)).whole:
        return _exact_inverse(matrix)[0]
    rows = list(map(list, matrix.rows))
    found, product = _reduce(rows, len(rows))
    return product if found == len(rows) else Fraction(0)


def inverse(matrix: Matrix) -> Matrix:
    size = square(matrix).shape[0]
    if matrix.whole and (found := _exact_inverse(matrix)[1]):
        return found
    rows = [[*row, *unit] for row, unit in zip(matrix.rows, ScaledIdentity(Fraction(1)).sized(size).rows)]
    if _reduce(rows, size)[0] < size:
        raise Undefined("the matrix is singular")
    return Matrix.of(row[size:] for row in rows)


def is_positive_definite(matrix: Matrix) -> bool:
    """Sylvester's criterion, for a symmetric matrix."""
    sizes = range(1, square(matrix).shape[0] + 1)
    return all(determinant(Matrix.of(row[:k] for row in matrix.rows[:k])) > 0 for k in sizes)


def is_positive_semidefinite(matrix: Matrix) -> bool:
    """Of an exact matrix. Elimination keeps the property, and a 0 on the diagonal needs a row of zeros."""
    rows = [list(row) for row in square(matrix).rows]
    while rows:
        (pivot, *top), *rest = rows
        if pivot < 0 or pivot == 0 and any(top):
            return False
        rows = [[x - (row[0] * y / pivot if pivot else 0) for x, y in zip(row[1:], top)] for row in rest]
    return matrix == matrix.transposed()


def matrix_power(matrix: Matrix, exponent: Value) -> Value:
    """A fractional power is the one by eigenvalues, of a symmetric positive definite matrix."""
    size = square(matrix).shape[0]
    if type(exponent) is Fraction and exponent.denominator == 1 and abs(exponent) <= 64:
        base = inverse(matrix) if exponent < 0 else matrix
        result: Value = base if exponent else ScaledIdentity(Fraction(1)).sized(size)
        for _ in range(abs(exponent.numerator) - 1):
            result = times(result, base)
        return result
    mp = precision.mp
    rounded = mp.matrix(matrix.map(real).rows)
    if mp.mnorm(rounded - rounded.T) > mp.mnorm(rounded) * mp.eps * 10**10:
        raise Undefined("a fractional power of a matrix that is not symmetric")
    eigenvalues, basis = mp.eigsy(rounded)
    return Matrix.of((basis * mp.diag([real(power(value, exponent)) for value in eigenvalues]) * basis.T).tolist())


def blocks(rows: list[list[Value]]) -> Matrix:
    """The matrix that these numbers, or blocks, make up. A zero or an identity takes the size of its neighbours."""
    if len(set(map(len, rows))) != 1:
        raise Unevaluable("the rows of a matrix differ in length")

    def extent(parts: Iterable[Value], axis: int) -> int:
        return max((part.shape[axis] for part in parts if isinstance(part, Matrix)), default=1)

    def block(part: Value, height: int, width: int) -> Matrix:
        if isinstance(part, ScaledIdentity):
            part = part.sized(height)
        matrix = Matrix.of([[part] * width] * height) if part == 0 else as_matrix(part)
        if matrix.shape != (height, width):
            raise Unevaluable("the blocks of a matrix do not fit")
        return matrix

    widths = [extent(column, 1) for column in zip(*rows)]
    strips = [[block(part, extent(row, 0), width).rows for part, width in zip(row, widths)] for row in rows]
    return Matrix.of(sum(pieces, ()) for strip in strips for pieces in zip(*strip))
