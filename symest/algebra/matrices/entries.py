"""A number that is written with small arrays, in terms of their entries."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import sympy

from ...formula import tree as t
from ...formula.context import Context
from ...formula.evaluate import evaluate
from ...formula.from_sympy import Style, from_sympy
from ...formula.to_sympy import to_sympy
from ...formula.tree import Formula, Name
from ...formula.values import integer
from ...rules import NoMatch, rule
from ..factoring import factorised
from ..scalars import has_arrays

MAX_SIZE = 6


@rule
def entrywise(formula: Formula, context: Context, unknowns: Sequence[Name]) -> Formula:
    """The context must fix the dimensions. Only the products that hold one of the unknowns are written out."""
    texts = {name.text for name in unknowns}

    def size(dimension: Formula) -> int:
        if (count := integer(evaluate(dimension, context))) > MAX_SIZE:
            raise NoMatch
        return count

    def written(matrix: sympy.Matrix) -> Formula:
        if matrix.shape != (1, 1):
            raise NoMatch
        return from_sympy(factorised(matrix[0]), Style(context))

    def times(left: sympy.Matrix, right: sympy.Matrix) -> sympy.Matrix:
        return left[0] * right if left.shape == (1, 1) else left * right[0] if right.shape == (1, 1) else left * right

    def array(node: Formula) -> sympy.Matrix:
        if not has_arrays(node, context):
            return sympy.Matrix([to_sympy(node, context)])
        match node:
            case t.Array(rows):
                return sympy.Matrix.vstack(*(sympy.Matrix.hstack(*map(array, row)) for row in rows))
            case t.Identity(rows) if rows:
                return sympy.eye(size(rows))
            case t.Name() | t.Index(t.Name()):
                name, outer = (node.base, node.indices) if isinstance(node, t.Index) else (node, ())
                assert isinstance(name, Name)
                height, *columns = map(size, context.variables[name.text].shape)
                entry = Name(name.text)
                if columns:
                    return sympy.Matrix(height, *columns, lambda i, j: to_sympy(entry[(*outer, i + 1, j + 1)], context))
                return sympy.Matrix([to_sympy(entry[(*outer, i + 1)], context) for i in range(height)])
            case t.Group(body):
                return array(body)
            case t.Neg(body):
                return -array(body)
            case t.Transpose(body):
                return array(body).T
            case t.Add(terms):
                return reduce(
                    sympy.Matrix.__add__,
                    (array(term) for term in terms if term not in (t.ZERO_ARRAY, -t.ZERO_ARRAY, -t.number(0))),
                )
            case t.Mul(factors):
                return reduce(times, map(array, factors))
            case t.Div(top, bottom):
                return array(top) / array(bottom)[0]
            case t.Pow(base, exponent) if (power := to_sympy(exponent, context)).is_Integer:
                return (array(base) ** int(power)).applyfunc(sympy.cancel)
            case t.Call("det", (body,)):
                return sympy.Matrix([array(body).det()])
            case t.Call("tr", (body,)):
                return sympy.Matrix([array(body).trace()])
            case t.Call("diag", (body,)) if (entries := array(body)).cols == 1:
                return sympy.diag(*entries)
            case t.Call(function) if function != "norm":
                return sympy.Matrix([to_sympy(number(node), context)])
        raise NoMatch

    def number(node: Formula) -> Formula:
        if not has_arrays(node, context) or not texts & t.free_names(node):
            return node
        match node:
            case t.Index(t.Array(rows), (t.Number(place),)):
                return rows[int(place) - 1][0]
            case t.Index(t.Array()):
                raise NoMatch
            case t.Mul(factors) if any(isinstance(each, t.Transpose) for each in factors):
                return written(array(node))
            case t.Call("det" | "tr"):
                return written(array(node))
            case t.Fold(_, body):
                return replace(node, body=number(body))
        return node.map(number)

    return number(formula)
