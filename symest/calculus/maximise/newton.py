"""A regression's equation solved on data by Newton's method, or shown to have no solution or many."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from ...algebra.matrices.expression import Expression
from ...algebra.matrices.nullspace import null_space
from ...algebra.matrices.operations import total
from ...algebra.matrices.writing import write
from ...formula import tree as t
from ...formula import values as v
from ...formula.columns import in_floats
from ...formula.evaluate import Evaluator
from ...formula.matrices import as_matrix
from ...formula.values import Matrix
from ...frozen import frozen
from ...narrate.page import Page
from ...numerics.ascent import ascend
from ...numerics.floats import Floats, on_arrays
from ...numerics.objective import Objective
from .regression import Regression

MAX_OVERFLOWS = 200  # rows on which a part of a formula is too large for a float, and is redone in high precision
RESTARTS = 30  # where the function is not known to be concave
FAR = 50.0  # a value of η at which a row's slope is near its limit
FLAT = 1e-7  # a curvature so small that the row may be running off to infinity


class Rows:
    """The data as arrays."""

    def __init__(self, page: Page, regression: Regression) -> None:
        self.page, self.regression, self.evaluator = page, regression, Evaluator(page.context)
        self.span = range(regression.span.first, v.integer(page.value(regression.span.last)) + 1)
        self.design, self.offset = self.floats(write(regression.design)), self.floats(write(regression.offset))[:, 0]
        size = self.design.shape[1]
        self.penalty, self.pull = self._constant(regression.penalty, size, size), self._constant(regression.pull, size)

    def floats(self, formula: t.Formula) -> Any:
        index = self.regression.span.index
        return in_floats(formula, index, self.span, self.page.context, lambda part: self.evaluator.value(part, {}))

    def _constant(self, expression: Expression, *shape: int) -> Any:
        entries = [float(x) for x in v.flattened(self.page.value(write(expression)))]
        return np.reshape(entries, shape) if any(entries) else np.zeros(shape)

    def at(self, formula: t.Formula, index: int) -> v.Value:
        return self.evaluator.value(formula, {self.regression.span.index.text: Fraction(index)})

    def function(self, part: Any) -> Callable[[Any], Any]:
        """The derived log-density, slope or curvature, on every row at once."""
        row, index = self.regression.row, self.regression.span.index.text
        formula = row.written(part, row.eta)

        def on_rows(eta: Any) -> Any:
            values = np.array(on_arrays(formula, self.page.context, {row.eta.text: eta, index: np.array(self.span)}))
            overflowed = np.flatnonzero(~np.isfinite(values) & np.isfinite(eta))
            for k in overflowed if len(overflowed) <= MAX_OVERFLOWS else ():
                with suppress(v.Undefined):
                    at = {row.eta.text: Fraction(float(eta[k])), index: Fraction(self.span[k])}
                    values[k] = float(v.real(self.evaluator.value(formula, at)))
            return values

        return on_rows

    @cached_property
    def scale(self) -> Any:
        lengths = np.sqrt((self.design**2).sum(0) + np.diag(self.penalty))
        return 1 / np.where(lengths > 0, lengths, 1)

    @cached_property
    def axes(self) -> tuple[Any, Any]:
        """The singular values and right singular vectors of the scaled design, with the prior as further rows."""
        sizes, axes = np.linalg.eigh(self.penalty * np.outer(self.scale, self.scale))
        stack = np.vstack([self.design * self.scale, np.sqrt(abs(sizes) * (sizes > 1e-14))[:, None] * axes.T])
        return np.linalg.svd(stack, full_matrices=False)[1:]


def free_directions(rows: Rows) -> list[Matrix]:
    """Those in which neither any row's η nor the prior changes. Floating point only settles that there are none."""
    if rows.axes[0][-1] > 1e-6:
        return []
    regression = rows.regression
    gram = total(regression.design * regression.design.T, regression.span) + regression.penalty
    return null_space(as_matrix(rows.page.value(write(gram))))


@frozen
class Peak:
    """A local maximum. It is `doubtful` if some row is so far out that the steps may only seem to have settled.

    `spread` is a square root of the inverse of minus the Hessian.
    """

    point: Any
    height: float
    doubtful: bool
    spread: Any


def highest_peak(rows: Rows, nullity: int) -> Peak | None:
    """The steps are taken in coordinates in which the covariates are orthonormal, so their units do not matter."""
    sizes, axes = (part[: len(rows.scale) - nullity] for part in rows.axes)
    basis = rows.scale[:, None] * axes.T / sizes
    with np.errstate(all="ignore"):
        peaks = filter(None, map(_LogDensity(rows, basis).peak, _starts(rows, rows.design @ basis)))
        if rows.regression.is_concave:
            return next(peaks, None)
        return max(peaks, key=lambda peak: round(peak.height, 8), default=None)


def _starts(rows: Rows, design: Any) -> Iterator[Any]:
    """Zero; then least squares on each row's favourite η, for all the rows and for a few chosen at random."""
    yield np.zeros(design.shape[1])
    sample = rows.floats(rows.regression.observation)[:, 0]
    candidates = np.nan_to_num([0 * sample, sample, np.log(sample), -np.log(sample)], posinf=0, neginf=0)
    heights = np.nan_to_num(list(map(rows.function(rows.regression.row.value), candidates)), nan=-np.inf)
    wanted, random = np.choose(heights.argmax(0), candidates) - rows.offset, Random(0)
    yield np.linalg.lstsq(design, wanted, rcond=None)[0]
    for _ in range(0 if rows.regression.is_concave else RESTARTS):
        chosen = random.sample(range(len(design)), min(design.shape))
        yield np.linalg.lstsq(design[chosen], wanted[chosen], rcond=None)[0]


class _LogDensity(Objective):
    """As a function of the coordinates in a basis, with the derived gradient and Hessian."""

    def __init__(self, rows: Rows, basis: Floats) -> None:
        self.basis, self.offset, row = basis, rows.offset, rows.regression.row
        self.design, self.penalty, self.pull = rows.design @ basis, basis.T @ rows.penalty @ basis, basis.T @ rows.pull
        self.value, self.slope, self.curvature = map(rows.function, (row.value, row.slope, row.curvature))
        endless = [math.inf] * basis.shape[1]
        super().__init__(lambda points: np.array([self.terms(p).sum() for p in points]), [-x for x in endless], endless)

    def terms(self, point: Floats) -> Floats:
        prior = point @ self.pull, -point @ self.penalty @ point / 2
        return np.append(self.value(self.design @ point + self.offset), prior)

    def bulk(self, point: Floats) -> float:
        return float(np.nan_to_num(abs(self.terms(point)).sum()))

    def derivatives(self, point: Floats) -> tuple[Floats, Floats]:
        eta, design = self.design @ point + self.offset, self.design
        gradient = design.T @ self.slope(eta) + self.pull - self.penalty @ point
        return gradient, design.T @ (self.curvature(eta)[:, None] * design) - self.penalty

    def peak(self, start: Floats) -> Peak | None:
        if not (ascent := ascend(self, start)).at_peak:
            return None
        steepness, directions = np.linalg.eigh(-self.derivatives(ascent.end)[1])
        doubtful = bool((abs(self.curvature(self.design @ ascent.end + self.offset)) < FLAT).any())
        spread = self.basis @ directions / np.sqrt(steepness)
        return Peak(self.basis @ ascent.end, self.height(ascent.end), doubtful, spread)


def rising_directions(rows: Rows) -> Iterator[Matrix]:
    """Directions along which, it seems, no row's log-density falls, some rise, and the prior is level.

    Linear programming proposes them, one in small numbers first; `is_rising` has to prove them.
    """
    from scipy.optimize import linprog

    slope, far = rows.function(rows.regression.row.slope), np.full(len(rows.span), FAR)
    ways = (slope(far) >= 0) * 1.0 - (slope(-far) <= 0)
    signed = ways[:, None] * rows.design * rows.scale
    level = np.vstack([rows.design[ways == 0], rows.penalty]) * rows.scale
    found = linprog(-signed.sum(0), -signed, np.zeros(len(signed)), level, np.zeros(len(level)), bounds=(-1, 1))
    if found.x is None or -found.fun < 1e-9:
        return
    # The widest margin, which is the last variable, leaves room for rounding.
    limits, flat = np.column_stack([-signed, abs(ways)]), np.column_stack([level, np.zeros(len(level))])
    widest = linprog(
        [0] * len(found.x) + [-1], limits, np.zeros(len(signed)), flat, np.zeros(len(flat)), bounds=(-1, 1)
    )
    best = (widest.x[:-1] if widest.x is not None and widest.x[-1] > 1e-9 else found.x) * rows.scale
    for size in (*range(1, 21), *(10**k for k in range(2, 9))):
        whole = np.round(best / abs(best).max() * size)
        if (signed @ (whole / rows.scale) >= -1e-12).all() and abs(level @ (whole / rows.scale)).max() < 1e-12:
            yield Matrix.vector(Fraction(int(entry)) for entry in whole)
            break
    yield _exactly(rows, found.x * rows.scale, abs(signed @ found.x) < 1e-9)


def _exactly(rows: Rows, direction: Any, level: Any) -> Matrix:
    """A nearby direction in whole numbers, on which the `level` rows and the prior's form are exactly zero."""
    size, design = len(direction), write(rows.regression.design)
    flat = [as_matrix(rows.at(design, k)).entries for k, is_level in zip(rows.span, level) if is_level]
    stack = Matrix.of([[Fraction(0)] * size, *flat])
    basis = null_space(
        as_matrix(v.plus(v.times(stack.transposed(), stack), rows.page.value(write(rows.regression.penalty))))
    )
    # Each vector of the basis ends in a 1, at a place where the others have 0.
    weights = [direction[max(k for k, x in enumerate(vector.entries) if x)] for vector in basis]
    largest = max(map(abs, weights), default=0) or 1
    parts = [v.times(Fraction(w / largest).limit_denominator(10**9), vector) for w, vector in zip(weights, basis)]
    entries = list(map(v.exact, v.flattened(v.total([Matrix.vector([Fraction(0)] * size), *parts]))))
    common = math.lcm(*(entry.denominator for entry in entries))
    return Matrix.vector(entry * common for entry in entries)


def is_rising(rows: Rows, direction: Matrix) -> bool:
    """Whether, in exact arithmetic, some row's η moves, and each moves the way its log-density always rises."""
    import sympy

    row, design = rows.regression.row, write(rows.regression.design)
    moves = {k: v.scalar(v.times(direction.transposed(), as_matrix(rows.at(design, k)))) for k in rows.span}
    formulas = {atom: row.written(atom, row.eta) for atom in row.slope.atoms(sympy.Indexed, sympy.Symbol)}
    index, labels = rows.regression.span.index, {atom.base.label for atom in row.slope.atoms(sympy.Indexed)}
    data = {a: f for a, f in formulas.items() if row.eta.text not in t.free_names(f) and f != index and a not in labels}
    prior = rows.page.value(write(rows.regression.penalty))
    if any(v.flattened(v.times(prior, direction))):
        return False
    cases = {(tuple(v.exact(rows.at(f, k)) for f in data.values()), move > 0) for k, move in moves.items() if move}
    signs = ((row.sign(row.slope.xreplace(dict(zip(data, map(sympy.Rational, at))))), up) for at, up in cases)
    return bool(cases) and all(found.positive if up else found.negative for found, up in signs)
