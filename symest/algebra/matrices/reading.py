"""A written formula as an expression, with the shapes and symmetries that the context declares."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from ...formula import tree as t
from ...formula.context import Context, Variable
from ...formula.tree import Formula
from ...rules import NoMatch
from .expression import ONE, SCALAR, Expression, Shape, Span, Term, added, identity, names_in, scalar, symbol, zero
from .operations import held, inverse, log_det, loosened, size, total, trace
from .writing import reciprocal, write

SYMMETRIC = ("symmetric", "positive definite", "diagonal")
MAX_TERMS = 200
MAX_POWER = 4


def shape_of(variable: Variable) -> Shape:
    rows, columns, *_ = *variable.shape, ONE, ONE
    return rows, columns


def read(formula: Formula, context: Context, hold: bool = False) -> Expression:
    """Products are multiplied out. A scalar with no further structure, such as exp(wᵀx), is kept whole.

    With `hold`, a sum that is a factor stays in its brackets, and sums over an index are looked into.
    """

    def again(part: Formula) -> Expression:
        return read(part, context, hold)

    def factor_of(part: Formula) -> Expression:
        return held(again(part)) if hold else again(part)

    match formula:
        case t.Number(_, decimals):
            return scalar(formula) if decimals else size(formula)
        case t.Name() | t.Index(t.Name()):
            return _named(formula, context)
        case t.Identity(rows) if rows:
            return identity(rows)
        case t.Constant("zero"):
            return zero()
        case t.Group(body):
            return again(body)
        case t.Neg(body):
            return -again(body)
        case t.Transpose(body):
            return again(body).T
        case t.Add(terms):
            return added(again(term) for term in terms)
        case t.Mul(factors):
            return reduce(_times, map(factor_of, factors))
        case t.Div(numerator, denominator):
            return _times(factor_of(numerator), inverse(again(denominator)))
        case t.Pow(base, t.Neg(t.Number() as exponent)):
            return inverse(again(base**exponent))
        case t.Pow(base, t.Number(value)) if value in range(1, MAX_POWER + 1):
            factor = factor_of(base)
            whole = factor.shape == SCALAR and len(factor.terms) > 1 and value > 1
            return scalar(base, int(value)) if whole else reduce(_times, [factor] * int(value))
        case t.Fold("sum", body, index, t.Number(first), last, None) if hold:
            return total(again(body), Span(index, int(first), last))
        case t.Call("tr", (body,)):
            return trace(again(body))
        case t.Call("log", (t.Call("det", (body,)),)):
            return log_det(again(body))
        case t.Call("diag", (entries,)):
            rows, columns = again(entries).shape
            return symbol(formula, (rows, rows if columns == ONE else ONE), symmetric=columns == ONE)
        case t.Array():
            return _array(formula, context)
        case t.Identity():
            raise NoMatch
        case t.Pow(base) if again(base).shape != SCALAR:
            raise NoMatch
    return scalar(formula)


def _named(formula: t.Name | t.Index, context: Context) -> Expression:
    name, indices = (formula.base, formula.indices) if isinstance(formula, t.Index) else (formula, ())
    variable = context.variables.get(name.text) if isinstance(name, t.Name) else None
    if variable is None or not variable.shape:
        return scalar(formula)
    if (entries := len(indices) - len(variable.length)) > 0:
        if entries < len(variable.shape):
            raise NoMatch
        return scalar(formula)
    return symbol(formula, shape_of(variable), variable.structure in SYMMETRIC, variable.role == "parameter")


def _array(array: t.Array, context: Context) -> Expression:
    """The parameters are taken out, as in (a, 2a + 1) = a (1, 2) + (0, 1). Each array that is left is one symbol."""
    parameters = {text for text, variable in context.variables.items() if variable.role == "parameter"}
    shape = t.number(len(array.rows)), t.number(len(array.rows[0]))

    def whole(rows: Iterable[Iterable[Formula]]) -> Expression:
        entries = tuple(map(tuple, rows))
        return symbol(t.Array(entries), shape, symmetric=entries == tuple(zip(*entries)))

    def unknown(term: Term) -> Term:
        if term.word:
            raise NoMatch
        return Term(scalars=tuple(item for item in term.scalars if names_in(item[0]) & parameters))

    def coefficient(entry: Expression, part: Term) -> Formula:
        return write(Expression.of(term * reciprocal(part) for term in entry.terms if unknown(term) == part))

    if not t.free_names(array) & parameters:
        return whole(array.rows)
    entries = [[read(entry, context) for entry in row] for row in array.rows]
    parts = dict.fromkeys(unknown(term) for row in entries for entry in row for term in entry.terms)
    return added(Expression((part,)) * whole([coefficient(e, part) for e in row] for row in entries) for part in parts)


def _times(left: Expression, right: Expression) -> Expression:
    """An inner product that scales a matrix is no link in the chain of factors, so it becomes a plain scalar."""
    if len(left.terms) * len(right.terms) > MAX_TERMS:
        raise NoMatch
    if left.shape == SCALAR and right.shape[0] != ONE and not left.commutes:
        left = scalar(loosened(left))
    if right.shape == SCALAR and left.shape[1] != ONE and not right.commutes:
        right = scalar(loosened(right))
    return left * right


def multiplied_out(formula: Formula, context: Context) -> list[Formula]:
    """The terms of the formula once its products are multiplied out and like terms collected."""
    expression = read(formula, context)
    return [write(Expression((term,), expression.shape)) for term in expression.terms]
