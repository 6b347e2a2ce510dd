"""When a matrix that is semidefinite by its origin, as a sum of squares is, is also definite."""

from __future__ import annotations

from collections.abc import Iterator

from ..algebra.scalars import DEFINITE, Scalars, has_arrays
from ..formula import tree as t
from ..formula.context import Context, Variable
from ..formula.tree import Formula, Name, Relation
from ..judge.claims import Comparison
from .facts import Hypotheses


def check_semidefinite(given: Hypotheses, matrix: Formula, size: Formula | None) -> None:
    if t.free_names(matrix) or isinstance(matrix, t.Neg):
        u = Name("any:u")
        context = given.context.declare(Variable(u, shape=(size,) if size else ()))
        given.check(Comparison(t.Transpose(u) * t.Group(matrix) * u, ">=", t.number(0)), context=context)


def definite_if(matrix: Formula, context: Context) -> Iterator[Relation]:
    """The conditions, without those for the factors that always are definite."""
    match matrix:
        case t.Group(body) | t.Div(body) | t.Pow(body, t.Neg()):
            yield from definite_if(body, context)
        case t.Mul(factors) if len(arrays := [each for each in factors if has_arrays(each, context)]) < len(factors):
            for factor in (*(each for each in factors if each not in arrays), *[t.mul(*arrays)] * bool(arrays)):
                yield from definite_if(factor, context)
        case t.Identity() | t.Number():
            pass
        case _ if not _is_anchored(matrix, context):
            yield t.chain(t.call("det", matrix) if has_arrays(matrix, context) else matrix, ">", 0)


def _is_anchored(matrix: Formula, context: Context) -> bool:
    """It is declared definite, or is a definite matrix plus squares."""
    match matrix:
        case t.Add(terms):
            return not any(isinstance(x, t.Neg) for x in terms) and any(is_always_definite(x, context) for x in terms)
        case t.Name(text) | t.Index(t.Name(text)) if text in context.variables:
            meaning = context.definitions.get(matrix) if has_arrays(matrix, context) else None
            is_declared = context.variables[text].structure in (DEFINITE, "diagonal")
            return is_declared or bool(meaning and is_always_definite(meaning, context))
    return False


def is_always_definite(matrix: Formula, context: Context) -> bool:
    return all(Scalars(context).holds(each) for each in definite_if(matrix, context))
