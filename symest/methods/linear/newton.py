"""A regression's equation solved on data by Newton's method, or shown to have no solution or many."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ...algebra.arrays import on_arrays
from ...algebra.matrices.nullspace import null_space
from ...algebra.matrices.operations import total
from ...algebra.matrices.writing import write
from ...formula import tree as t
from ...formula import values as v
from ...formula.evaluate import Evaluator
from ...formula.matrices import as_matrix
from ...formula.values import Matrix
from ..page import Page
from .generalised import Regression

MAX_STEPS = 100
MAX_HALVINGS = 40
SETTLED = 1e-9  # of the change in any row's η
FAR = 50.0  # a value of η at which a row's slope is near its limit
FLAT = 1e-7  # a curvature so small that the row may be running off to infinity


@dataclass(frozen=True)
class Rows:
    """The data as arrays. `exact` has each row of the design in fractions."""

    page: Page
    regression: Regression
    indices: Any
    exact: list[Matrix]
    design: Any
    offset: Any
    penalty: Any
    pull: Any

    def function(self, part: Any) -> Callable[[Any], Any]:
        """The derived log-density, slope or curvature, on every row at once."""
        row = self.regression.row
        formula, index = row.written(part, row.eta), self.regression.span.index.text
        return lambda eta: on_arrays(formula, self.page.context, {row.eta.text: eta, index: self.indices})


def rows_of(page: Page, regression: Regression) -> Rows:
    span, evaluator = regression.span, Evaluator(page.context)
    indices = range(span.first, v.integer(page.value(span.last)) + 1)
    design, offset = write(regression.design), write(regression.offset)
    points = [{span.index.text: Fraction(k)} for k in indices]
    exact = [as_matrix(evaluator.value(design, at)) for at in points]
    size = exact[0].shape[0]

    def floats(value: v.Value, *shape: int) -> Any:
        entries = [float(x) for x in v.flattened(value)]
        return np.zeros(shape) if not any(entries) else np.reshape(entries, shape)

    penalty, pull = (page.value(write(part)) for part in (regression.penalty, regression.pull))
    offsets = floats([evaluator.value(offset, at) for at in points], len(points))
    matrix = floats(exact, len(points), size)
    return Rows(page, regression, np.array(indices), exact, matrix, offsets, floats(penalty, size, size), floats(pull, size))


def free_directions(rows: Rows) -> list[Matrix]:
    """Those in which neither any row's η nor the prior changes. Floating point only settles that there are none."""
    if np.linalg.eigvalsh(_scaled_gram(rows)[0])[0] > 1e-9:
        return []
    regression = rows.regression
    gram = total(regression.design * regression.design.T, regression.span) + regression.penalty
    return null_space(as_matrix(rows.page.value(write(gram))))


def _scaled_gram(rows: Rows) -> tuple[Any, Any]:
    gram = rows.design.T @ rows.design + rows.penalty
    scale = 1 / np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
    return gram * np.outer(scale, scale), scale


def climb(rows: Rows, nullity: int) -> tuple[Any, bool] | None:
    """A local maximum, and whether some row is so far out that it may be a false one; None if the steps do not settle.

    The steps are taken in coordinates in which the covariates are orthonormal, so their units and origins do not matter.
    """
    gram, scale = _scaled_gram(rows)
    sizes, axes = (part[..., nullity:] for part in np.linalg.eigh(gram))
    basis = scale[:, None] * axes / np.sqrt(abs(sizes))
    design, penalty, pull = rows.design @ basis, basis.T @ rows.penalty @ basis, basis.T @ rows.pull
    row = rows.regression.row
    value, slope, curvature = map(rows.function, (row.value, row.slope, row.curvature))

    def height(point: Any) -> float:
        return float(value(design @ point + rows.offset).sum() + point @ pull - point @ penalty @ point / 2)

    point = np.zeros(design.shape[1])
    for _ in range(MAX_STEPS):
        eta = design @ point + rows.offset
        weights = -curvature(eta)
        steepness, directions = np.linalg.eigh(design.T @ (weights[:, None] * design) + penalty)
        with np.errstate(all="ignore"):  # where the function is not concave, the step still goes uphill
            step = directions @ (directions.T @ (design.T @ slope(eta) + pull - penalty @ point) / abs(steepness))
        if not np.isfinite(step).all():
            return None
        if abs(design @ step).max(initial=0) < SETTLED * (1 + abs(eta).max()):
            return (basis @ (point + step), bool((abs(weights) < FLAT).any())) if (steepness > 0).all() else None
        floor = height(point) - 1e-12 * (1 + abs(height(point)))
        trials = (point + step / 2**k for k in range(MAX_HALVINGS))
        if (point := next((trial for trial in trials if height(trial) >= floor), None)) is None:
            return None
    return None


def rising_direction(rows: Rows) -> Matrix | None:
    """A direction along which no row's log-density falls, some rise, and the prior is level, from every point.

    Linear programming proposes it. It is returned only if that is then proved, in exact arithmetic.
    """
    from scipy.optimize import linprog

    slope, far = rows.function(rows.regression.row.slope), np.full(len(rows.exact), FAR)
    ways = (slope(far) >= 0) * 1.0 - (slope(-far) <= 0)
    scale = _scaled_gram(rows)[1]
    signed = ways[:, None] * rows.design * scale
    level = np.vstack([rows.design[ways == 0], rows.penalty]) * scale
    found = linprog(-signed.sum(0), -signed, np.zeros(len(signed)), level, np.zeros(len(level)), bounds=(-1, 1))
    if found.x is None or -found.fun < 1e-9:
        return None
    direction = _exactly(rows, found.x * scale, abs(signed @ found.x) < 1e-9)
    moves = [v.scalar(v.times(row.transposed(), direction)) for row in rows.exact]
    proved = any(moves) and all(_rises(rows, k, move) for k, move in zip(rows.indices, moves) if move)
    return direction if proved else None


def _exactly(rows: Rows, direction: Any, level: Any) -> Matrix:
    """A nearby direction in small whole numbers, on which the `level` rows and the prior's form are exactly zero."""
    size = len(direction)
    squares = [v.times(row, row.transposed()) for row, is_level in zip(rows.exact, level) if is_level]
    nothing = v.ScaledIdentity(Fraction(0)).sized(size)
    basis = null_space(as_matrix(v.total([nothing, *squares, rows.page.value(write(rows.regression.penalty))])))
    # Each vector of the basis ends in a 1, at a place where the others have 0.
    weights = [direction[max(k for k, x in enumerate(vector.entries) if x)] for vector in basis]
    largest = max(map(abs, weights), default=0) or 1
    parts = [v.times(Fraction(w / largest).limit_denominator(10**9), vector) for w, vector in zip(weights, basis)]
    entries = list(map(v.exact, v.flattened(v.total([Matrix.vector([Fraction(0)] * size), *parts]))))
    common = math.lcm(*(entry.denominator for entry in entries))
    return Matrix.vector(entry * common for entry in entries)


def _rises(rows: Rows, index: int, move: Fraction) -> bool:
    """Whether the row's log-density increases, at every η, in the direction of `move`."""
    import sympy

    row, at = rows.regression.row, {rows.regression.span.index.text: Fraction(int(index))}
    evaluator, values = Evaluator(rows.page.context), {}
    for symbol in row.slope.atoms(sympy.Indexed, sympy.Symbol):
        formula = row.written(symbol, row.eta)
        if row.eta.text not in t.free_names(formula) and v.is_scalar(value := evaluator.value(formula, at)):
            values[symbol] = sympy.Rational(v.exact(value))
    found = row.sign(row.slope.xreplace(values))
    return bool(found.positive if move > 0 else found.negative)
