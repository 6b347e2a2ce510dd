"""A formula on every row of long data at once: exactly if it is polynomial in the rows, else in floating point."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

from . import tree as t
from .context import Context
from .functions import median
from .tree import Formula
from .values import Column, Undefined, Value, integer, precision, real

MIN_ROWS = 40
MIN_ROWS_FOR_FLOATS = 3000
FLOAT_ERROR = 1e-12
ELEMENTARY = {"exp", "log", "sqrt", "abs", "sign", "sin", "cos", "tan", "tanh", "arctan"}
SIGNS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


class _RowByRow(Exception):
    """The formula has no form on whole columns."""


def fold_rows(
    fold: t.Fold, span: range, context: Context, value: Callable[[Formula], Value]
) -> tuple[Value, float] | None:
    """The fold and its relative error, or None if it has to be done row by row."""
    if len(span) < MIN_ROWS or fold.operator == "prod" or fold.where and fold.operator != "sum":
        return None
    body = t.call("indicator", fold.where) * fold.body if fold.where else fold.body
    for kind in (_ExactRows, _FloatRows)[: 1 + (len(span) >= MIN_ROWS_FOR_FLOATS)]:
        try:
            rows = kind(fold.variable, span, context, value)
            return rows.fold(fold.operator, rows.of(body))
        except _RowByRow:
            continue
    return None


class _ExactRows:
    def __init__(self, index: t.Name, span: range, context: Context, value: Callable[[Formula], Value]) -> None:
        self.index, self.span, self.context, self.value = index, span, context, value

    def of(self, node: Formula) -> Any:
        if self.index.text not in self.context.dependencies(node):
            return self.constant(self.value(node))
        if meaning := self.context.meaning(node):
            return self.of(t.substitute(meaning[0], {t.Name(old): new for old, new in meaning[1].items()}))
        match node:
            case t.Index(base, (position,)):
                return self.data(self.value(base), position)
            case t.Add(terms):
                return reduce(self.plus, map(self.of, terms))
            case t.Mul(factors):
                return reduce(self.times, map(self.of, factors))
            case t.Neg(body):
                return self.times(self.constant(Fraction(-1)), self.of(body))
            case t.Group(body):
                return self.of(body)
            case t.Call("indicator", (t.Relation((left, right), (sign,)),)) if sign in SIGNS:
                return self.test(getattr(operator, SIGNS[sign]), self.of(left - right))
        return self.other(node)

    def data(self, column: Value, position: Formula) -> Any:
        """x_n, or x_{n-1}."""
        match position:
            case t.Name() if position == self.index:
                shift = 0
            case t.Add((first, offset)) if first == self.index and not t.free_names(offset):
                shift = integer(self.value(offset))
            case _:
                raise _RowByRow
        start, stop = self.span.start - 1 + shift, self.span.stop - 1 + shift
        if not isinstance(column, Column) or start < 0 or stop > len(column):
            raise _RowByRow
        return column if stop - start == len(column) else column[start:stop]

    def constant(self, value: Value) -> Any:
        if type(value) is not Fraction:
            raise _RowByRow
        return value

    def plus(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Column):
            return self.plus(b, a) if isinstance(b, Column) else a + b
        common = math.lcm(a.denominator, b.denominator)
        p, q = common // a.denominator, common // b.denominator
        if isinstance(b, Column):
            return Column([p * x + q * y for x, y in zip(a.numerators, b.numerators)], common)
        shift = q * b.numerator
        return Column([p * x + shift for x in a.numerators], common)

    def times(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Column):
            return self.times(b, a) if isinstance(b, Column) else a * b
        if isinstance(b, Column):
            return Column(list(map(operator.mul, a.numerators, b.numerators)), a.denominator * b.denominator)
        factor = b.numerator
        return Column([factor * x for x in a.numerators], a.denominator * b.denominator)

    def test(self, holds: Callable[[Any, int], Any], difference: Any) -> Any:
        return Column([int(holds(x, 0)) for x in difference.numerators])

    def other(self, node: Formula) -> Any:
        match node:
            case t.Div(top, bottom) if type(divisor := self.of(bottom)) is Fraction and divisor:
                return self.times(self.of(top), 1 / divisor)
            case t.Pow(base, t.Number(exponent, 0)) if exponent <= 8:
                return reduce(self.times, [self.of(base)] * int(exponent)) if exponent else Fraction(1)
            case t.Call("abs", (argument,)):
                column = self.of(argument)
                return Column(list(map(abs, column.numerators)), column.denominator)
        raise _RowByRow

    def fold(self, kind: str, rows: Any) -> tuple[Value, float]:
        if not isinstance(rows, Column):
            return (rows * len(self.span) if kind == "sum" else rows), 0.0
        if kind == "median":
            ordered, size = sorted(rows.numerators), len(rows)
            return median(Column(ordered[(size - 1) // 2 : size // 2 + 1], rows.denominator)), 0.0
        folds: dict[str, Any] = {"sum": sum, "max": max, "min": min}
        return Fraction(folds[kind](rows.numerators), rows.denominator), 0.0


class _FloatRows(_ExactRows):
    def of(self, node: Formula) -> Any:
        import numpy

        with numpy.errstate(all="ignore"):
            return super().of(node)

    def data(self, column: Value, position: Formula) -> Any:
        return super().data(column, position).floats

    def constant(self, value: Value) -> Any:
        return float(real(value))

    def plus(self, a: Any, b: Any) -> Any:
        return a + b

    def times(self, a: Any, b: Any) -> Any:
        return a * b

    def test(self, holds: Callable[[Any, int], Any], difference: Any) -> Any:
        return holds(difference, 0) * 1.0

    def other(self, node: Formula) -> Any:
        import numpy

        match node:
            case t.Div(top, bottom):
                return self.of(top) / self.of(bottom)
            case t.Pow(base, exponent):
                return self.of(base) ** self.of(exponent)
            case t.Call("sigmoid", (x,)):
                return 1 / (1 + numpy.exp(-self.of(x)))
            case t.Call("log", (t.Call("factorial", (x,)),)):
                return numpy.vectorize(math.lgamma)(self.of(x) + 1)
            case t.Call("log", (t.Call("gamma", (x,)),)):
                return self.of(t.call("log", t.call("factorial", x - 1)))
            case t.Call("log", (t.Call("binomial", (n, k)),)):
                top, left, right = (t.call("log", t.call("factorial", x)) for x in (n, k, n - k))
                return self.of(top - left - right)
            case t.Call(function, (x,)) if function in ELEMENTARY:
                return getattr(numpy, function)(self.of(x))
        raise _RowByRow

    def fold(self, kind: str, rows: Any) -> tuple[Value, float]:
        import numpy

        rows = numpy.broadcast_to(rows, len(self.span))
        if numpy.isnan(rows).any():
            raise Undefined("the formula has no real value on some row")
        if not numpy.isfinite(rows).all() or not rows.any():
            raise _RowByRow  # past the range of a float
        result = float(getattr(numpy, kind)(rows))
        size = float(abs(rows).sum()) if kind == "sum" else abs(result)
        if abs(result) <= FLOAT_ERROR * size:
            return Fraction(0), FLOAT_ERROR
        return precision.mp.mpf(result), FLOAT_ERROR * size / abs(result)
