"""A formula on every row of long data at once: exactly if it is polynomial in the rows, else in floating point."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from . import tree as t
from .context import Context
from .functions import median
from .tree import Formula
from .values import Column, Matrix, Undefined, Value, Vectors, flattened, integer, is_scalar, precision, real, total

MIN_ROWS = 40
MIN_ROWS_FOR_FLOATS = 3000
MIN_VECTORS_FOR_FLOATS = 100
BLOCK = 50_000  # rows whose products are held at one time
FLOAT_ERROR = 1e-12
ELEMENTARY = {"exp", "log", "sqrt", "abs", "sign", "tan", "tanh", "arctan"}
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
    variables = (context.variables.get(name) for name in context.dependencies(body))
    enough = MIN_VECTORS_FOR_FLOATS if any(each and each.shape for each in variables) else MIN_ROWS_FOR_FLOATS
    for kind in (_ExactRows, _FloatRows)[: 1 + (len(span) >= enough)]:
        try:
            if kind is _FloatRows or fold.operator != "sum":
                return kind(fold.variable, span, context, value).folded(fold.operator, body)
            blocks = (kind(fold.variable, span[k : k + BLOCK], context, value) for k in range(0, len(span), BLOCK))
            return total(rows.folded("sum", body)[0] for rows in blocks), 0.0
        except _RowByRow:
            continue
    return None


def in_floats(formula: Formula, index: t.Name, span: range, context: Context, value: Callable[[Formula], Value]) -> Any:
    """A number or a vector for each index of the span, as the rows of a NumPy array."""
    import numpy

    try:
        found = _FloatRows(index, span, context, value).of(formula)
    except _RowByRow:
        members = (value(t.At(formula, index, t.number(k))) for k in span)
        return numpy.array([[float(real(x)) for x in flattened(member)] for member in members])
    entries = found.entries if isinstance(found, Matrix) else [found]
    return numpy.column_stack([numpy.broadcast_to(entry, len(span)) for entry in entries])


class _ExactRows:
    """A number on every row is a `Column`, or a constant. A vector or a matrix is a `Matrix` of those."""

    def __init__(self, index: t.Name, span: range, context: Context, value: Callable[[Formula], Value]) -> None:
        self.index, self.span, self.context, self.value = index, span, context, value
        self.known: dict[Formula, Any] = {}  # for arrays, which stand twice in an outer product and are slow to gather

    def folded(self, kind: str, body: Formula) -> tuple[Value, float]:
        if not isinstance(found := self.of(body), Matrix):
            return self.fold(kind, found)
        if kind != "sum":
            raise _RowByRow
        sums = [[self.fold("sum", entry) for entry in row] for row in found.rows]
        return Matrix.of([entry for entry, _ in row] for row in sums), max(e for row in sums for _, e in row)

    def of(self, node: Formula) -> Any:
        if (found := self.known.get(node)) is None and isinstance(found := self.computed(node), Matrix):
            self.known[node] = found
        return found

    def computed(self, node: Formula) -> Any:
        if self.index.text not in self.context.dependencies(node):
            value = self.value(node)
            return value.map(self.constant) if isinstance(value, Matrix) else self.constant(value)
        if isinstance(node, t.Index) and isinstance(label := node.indices[0], t.Index) and not node.indices[1:]:
            return self.chosen(node.base, label)
        if meaning := self.context.meaning(node):
            return self.of(t.substitute(meaning[0], {t.Name(old): new for old, new in meaning[1].items()}))
        match node:
            case t.Name() if node == self.index:
                return self.column(Column(list(self.span)))
            case t.Index(base, (position,)):
                variable = self.context.variables.get(base.text) if isinstance(base, t.Name) else None
                origin = integer(self.value(variable.origin[0])) if variable and variable.origin else 1
                return self.data(self.value(base), position, origin)
            case t.Add(terms):
                return reduce(self.add, map(self.of, terms))
            case t.Mul(factors):
                return reduce(self.multiply, map(self.of, factors))
            case t.Neg(body):
                return self.multiply(self.constant(Fraction(-1)), self.of(body))
            case t.Transpose(body):
                return found.transposed() if isinstance(found := self.of(body), Matrix) else found
            case t.Array(rows) if all(len(row) == 1 for row in rows):
                parts = [self.of(part) for (part,) in rows]
                return Matrix(sum((part.rows if isinstance(part, Matrix) else ((part,),) for part in parts), ()))
            case t.Div(top, bottom) if top != t.number(1):
                return self.multiply(self.of(top), self.of(1 / bottom))
            case t.Group(body):
                return self.of(body)
            case t.Call("indicator", (t.Relation((left, right), (sign,)),)) if sign in SIGNS:
                return self.test(getattr(operator, SIGNS[sign]), self.number(left - right))
        return self.other(node)

    def chosen(self, sequence: Formula, label: Formula) -> Any:
        """μ[c_n]: each member is worked out once."""
        labels = _ExactRows(self.index, self.span, self.context, self.value).of(label)
        if not isinstance(labels, Column) or labels.denominator != 1:
            raise _RowByRow
        members = {k: self.value(t.Index(sequence, (t.number(k),))) for k in set(labels.numerators)}
        return self.gathered([members[k] for k in labels.numerators])

    def gathered(self, members: Sequence[Value]) -> Any:
        if all(map(is_scalar, members)):
            return self.entries(members)
        if not all(isinstance(member, Matrix) for member in members):
            raise _RowByRow
        return Matrix.of(map(self.entries, zip(*row)) for row in zip(*(member.rows for member in members)))

    def number(self, node: Formula) -> Any:
        found = self.of(node)
        if isinstance(found, Matrix) and found.shape != (1, 1):
            raise _RowByRow
        return found.rows[0][0] if isinstance(found, Matrix) else found

    def add(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Matrix) and not isinstance(b, Matrix):
            return self.plus(a, b)
        a, b = (x if isinstance(x, Matrix) else Matrix(((x,),)) for x in (a, b))
        if a.shape != b.shape:
            raise _RowByRow
        return Matrix.of(map(self.plus, left, right) for left, right in zip(a.rows, b.rows))

    def multiply(self, a: Any, b: Any) -> Any:
        a, b = (x.rows[0][0] if isinstance(x, Matrix) and x.shape == (1, 1) else x for x in (a, b))
        if not isinstance(b, Matrix):
            return a.map(lambda entry: self.times(entry, b)) if isinstance(a, Matrix) else self.times(a, b)
        if not isinstance(a, Matrix):
            return self.multiply(b, a)
        if a.shape[1] != b.shape[0]:
            raise _RowByRow
        columns = b.transposed().rows
        found = Matrix.of([reduce(self.plus, map(self.times, row, column)) for column in columns] for row in a.rows)
        return found.rows[0][0] if found.shape == (1, 1) else found

    def data(self, column: Value, position: Formula, origin: int) -> Any:
        """x_n, or x_{n-1}."""
        match position:
            case t.Name() if position == self.index:
                shift = 0
            case t.Add((first, offset)) if first == self.index and not t.free_names(offset):
                shift = integer(self.value(offset))
            case _:
                raise _RowByRow
        start, stop = self.span.start - origin + shift, self.span.stop - origin + shift
        if not isinstance(column, Column | Vectors | tuple) or start < 0 or stop > len(column):
            raise _RowByRow
        members = column if stop - start == len(column) else column[start:stop]
        if isinstance(members, Column):
            return self.column(members)
        if isinstance(members, Vectors):
            return Matrix.vector(map(self.column, members.columns))
        return self.gathered(members)

    def column(self, column: Column) -> Any:
        return column

    def entries(self, values: Sequence[Value]) -> Any:
        """One entry of a vector or matrix, from every row."""
        if any(type(value) is not Fraction for value in values):
            raise _RowByRow
        return Column.of(values)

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
            case t.Div(top, bottom) if type(divisor := self.number(bottom)) is Fraction and divisor:
                return self.times(self.number(top), 1 / divisor)
            case t.Pow(base, t.Number(exponent, 0)) if exponent <= 8:
                return reduce(self.times, [self.number(base)] * int(exponent)) if exponent else Fraction(1)
            case t.Call("abs", (argument,)):
                column = self.number(argument)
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

    def column(self, column: Column) -> Any:
        return column.floats

    def entries(self, values: Sequence[Value]) -> Any:
        import numpy

        return numpy.array(list(map(float, values)))

    def constant(self, value: Value) -> Any:
        if not is_scalar(value):
            raise _RowByRow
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
                return self.number(top) / self.number(bottom)
            case t.Pow(base, exponent):
                return self.number(base) ** self.number(exponent)
            case t.Call("sigmoid", (x,)):
                return 1 / (1 + numpy.exp(-self.number(x)))
            case t.Call("log", (t.Call("factorial", (x,)),)):
                return numpy.vectorize(math.lgamma)(self.number(x) + 1)
            case t.Call("log", (t.Call("gamma", (x,)),)):
                return self.number(t.call("log", t.call("factorial", x - 1)))
            case t.Call("log", (t.Call("binomial", (n, k)),)):
                top, left, right = (t.call("log", t.call("factorial", x)) for x in (n, k, n - k))
                return self.number(top - left - right)
            case t.Call("sin" | "cos" as function, (x,)):  # sin π is 0, and not its rounding error
                values = getattr(numpy, function)(angles := self.number(x))
                return numpy.where(abs(values) < 1e-15 * abs(angles), 0, values)
            case t.Call(function, (x,)) if function in ELEMENTARY:
                return getattr(numpy, function)(self.number(x))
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
