"""The evaluator's rules for derivatives, integrals, series and limits, all numerical."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from . import integrands, quadrature
from . import tree as t
from . import values as v
from .context import Variable
from .functions import ordered
from .tree import Formula
from .values import Matrix, NotComputed, Undefined, Unevaluable, Value, precision

if TYPE_CHECKING:
    from .evaluate import Bound, Evaluator

TWO = Fraction(2)
MAX_ORDER = 3  # of a derivative: each difference costs a quarter of the digits


def _slope(evaluator: Evaluator, f: Callable[[Value], Value], x: Value) -> Value:
    """A central difference, with a step so small that half of the working digits are right."""
    mp, digits = precision.mp, precision.mp.dps // 4
    outer, bits = evaluator.differenced, -(digits * 10 // 3)
    if len(outer) >= MAX_ORDER:
        raise NotComputed(f"a derivative is of an order above {MAX_ORDER}")
    # The step is in proportion to x, unless x is itself only an outer difference's step away from 0.
    size = mp.mag(v.real(x)) if x else 0
    bits += 0 if size < bits // 2 and not all(outer) else size
    step = v.power(TWO, v.ratio(bits))
    evaluator.differenced = (*outer, bool(x))
    try:
        after, before = f(v.total([x, step])), f(v.total([x, v.negative(step)]))  # exact at a rational point
    finally:
        evaluator.differenced = outer
    error = 10.0 ** (8 - 2 * digits)

    def quotient(a: Value, b: Value) -> Value:
        a, b = v.real(a), v.real(b)
        rise = a - b
        return Fraction(0) if abs(rise) <= abs(a) * 10.0 ** (4 - 3 * digits) else mp.ldexp(rise, -bits - 1)

    if isinstance(after, Matrix):
        return evaluator.approximate((Matrix.of(map(quotient, *rows) for rows in zip(after.rows, before.rows)), error))
    return evaluator.approximate((quotient(after, before), error))


def derivative(evaluator: Evaluator, node: t.Derivative, bound: Bound) -> Value:
    *earlier, variable = node.variables
    body = t.Derivative(node.body, tuple(earlier)) if earlier else node.body
    if isinstance(variable, t.Transpose):
        return evaluator.value(t.Transpose(t.Derivative(body, (variable.body,))), bound)
    if isinstance(variable, t.Pow) and isinstance(variable.base, t.Name | t.Index):
        by_base = (variable.base,)  # d/dσ² by the chain rule
        return evaluator.value(t.Derivative(body, by_base) / t.Derivative(variable, by_base), bound)
    name, positions = (variable.base, variable.indices) if isinstance(variable, t.Index) else (variable, ())
    if not isinstance(name, t.Name):
        raise Unevaluable("a derivative by something that is not a variable")
    whole, f = evaluator.value(name, bound), evaluator.function_of(body, name.text, bound)
    indices = [v.integer(position) for position in evaluator.each(positions, bound)]

    def by_entry(*further: int) -> Value:
        at = [*indices, *further]
        return _slope(evaluator, lambda x: f(v.with_entry(whole, at, x)), v.entry(whole, at))

    point = v.entry(whole, indices)
    if not isinstance(point, Matrix):
        return by_entry()
    rows, columns = (range(1, size + 1) for size in point.shape)
    slopes = [[by_entry(i, j) for j in columns] if len(columns) > 1 else [by_entry(i)] for i in rows]
    if v.is_scalar(first := slopes[0][0]) or first.shape == (1, 1):
        return Matrix.of(map(v.scalar, row) for row in slopes)
    if point.shape[1] > 1 or 1 not in first.shape:
        raise Unevaluable("a derivative that is an array of more than two dimensions")
    return Matrix.of(row[0].entries for row in slopes).transposed()


def differential(evaluator: Evaluator, node: t.Differential, bound: Bound) -> Value:
    context = evaluator.context
    moving = sorted(name for name in context.dependencies(node.body) if f"d:{name}" in context.variables)
    if not moving:
        raise Unevaluable("a differential in which nothing varies")
    moves = {t.Name(name): t.Name(name) + t.Name("#step") * t.Name(f"d:{name}") for name in moving}

    def along(step: Value) -> Value:
        moved = {name.text: evaluator.function_of(move, "#step", bound)(step) for name, move in moves.items()}
        return evaluator.function_of(node.body, "#step", {**bound, **moved})(step)

    return _slope(evaluator, along, Fraction(0))


def integral(evaluator: Evaluator, node: t.Integral, bound: Bound) -> Value:
    variable = evaluator.context.variables.get(node.variable.text, Variable(node.variable))
    f = cache(evaluator.function_of(node.body, node.variable.text, bound))
    if variable.shape:
        if len(variable.shape) > 1 or variable.structure or variable.range.formulas:
            raise Unevaluable("an integral over matrices, or over a part of space")
        return evaluator.approximate(
            quadrature.gaussian_integral(f, v.integer(evaluator.value(variable.shape[0], bound)))
        )
    ends = (node.low or variable.range.low or -t.INFINITY, node.high or variable.range.high or t.INFINITY)
    low, high = evaluator.each(ends, bound)
    inside = {x for x in _kinks(evaluator, node, bound) if v.compare(low, x) < 0 < v.compare(high, x)}
    pieces = pairwise([low, *ordered(list(inside)), high])
    # Not where a derivative or a limit will take differences of such integrals, nor when a failure is being confirmed.
    rough = integrands.in_floats(evaluator, node, bound) if evaluator.cancels and precision.mp.dps <= 60 else None
    return evaluator.total([evaluator.approximate(quadrature.integral(f, a, b, rough)) for a, b in pieces])


def _kinks(evaluator: Evaluator, node: t.Integral, bound: Bound) -> Iterator[Value]:
    """Where the integrand switches from one formula to another, if a linear function's sign decides it."""
    for part in evaluator.context.unfolded(node.body):
        switches: list[Formula] = []
        match part:
            case t.Call("abs" | "sign", (argument,)):
                switches = [argument]
            case t.Call("max" | "min", (left, right)):
                switches = [left - right]
            case t.Relation():
                switches = [left - right for left, _, right in part.links()]
        for switch in switches:
            with suppress(Undefined):
                g = evaluator.function_of(switch, node.variable.text, bound)
                at_zero = v.scalar(g(Fraction(0)))
                yield v.over(at_zero, v.minus(at_zero, g(Fraction(1))))


def series(evaluator: Evaluator, node: t.Fold, low: Value, high: Value, bound: Bound) -> Value:
    if node.operator != "sum" or node.where:
        raise Unevaluable("only plain sums are taken to infinity")
    f, mp = evaluator.function_of(node.body, node.variable.text, bound), precision.mp
    if mp.isinf(v.real(low)):
        runs = [(-1, -1), (0, 1)] if mp.isinf(v.real(high)) else [(v.integer(high), -1)]
    else:
        runs = [(v.integer(low), 1)]
    return evaluator.total([evaluator.approximate(quadrature.series(lambda k: f(Fraction(k)), *run)) for run in runs])


def limit(evaluator: Evaluator, node: t.Limit, bound: Bound) -> Value:
    f, point = evaluator.function_of(node.body, node.variable.text, bound), evaluator.value(node.point, bound)
    if node.side == 0:
        with suppress(Undefined):
            return evaluator.approximate(quadrature.limit(f, point, 1))
    return evaluator.approximate(quadrature.limit(f, point, node.side or -1))


def between(evaluator: Evaluator, node: t.Between, bound: Bound) -> Value:
    def at(end: Formula, side: int) -> Value:
        if precision.mp.isfinite(v.real(evaluator.value(end, bound))):
            with suppress(Undefined):
                return evaluator.value(t.At(node.body, node.variable, end), bound)
        return limit(evaluator, t.Limit(node.body, node.variable, end, side), bound)

    return evaluator.total([at(node.high, -1), v.negative(at(node.low, 1))])
