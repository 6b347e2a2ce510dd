"""The maximum of a concave quadratic less absolute values: where zero is a subgradient."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context, Variable
from ..formula.evaluate import evaluate
from ..formula.matrices import as_matrix, determinant
from ..formula.tidy import ONE, ZERO
from ..formula.tree import Formula, Name
from ..formula.values import Matrix, Value
from ..judge.claims import Comparison
from .facts import Fact, Hypotheses, theorem
from .maxima import Maximum, entered, holds_any
from .optima import is_free


def one_norm(name: Name, context: Context) -> Formula:
    shape, j = context.variables[name.text].shape, Name("j" if "j" not in name.text else "k")
    return t.Fold("sum", t.call("abs", Name(name.text)[j]), j, ONE, shape[0]) if shape else t.call("abs", name)


def weights_of(penalties: Mapping[Name, Formula], context: Context) -> list[tuple[Name, Value]]:
    """The penalty on each entry of the stack, with the unknown that it belongs to."""
    sizes = {name: evaluate(next(iter(context.variables[name.text].shape), ONE), context) for name in penalties}
    return [(name, evaluate(penalty, context)) for name, penalty in penalties.items() for _ in range(int(sizes[name]))]


@theorem()
def zero_subgradient(
    given: Hypotheses,
    maximum: Fact[Maximum],
    stack: Name,
    precision: Name,
    pull: Name,
    penalties: Mapping[Name, Formula],
    point: Sequence[Value] | None,
    at_data: Context,
) -> Maximum:
    """The function is -½ θᵀΛθ + hᵀθ less each unknown's penalty times its 1-norm, and so is concave.

    With g = h - Λθ, a point is a maximum exactly where g_j = λ sign θ_j, or θ_j = 0 and |g_j| ≤ λ. It is the only one
    if Λ is invertible on the entries with |g_j| = λ.
    """
    old, u = entered(given, maximum), Name("any:u")
    given.demand(
        set(penalties) == set(old.names) and all(is_free(old, given.context, x) for x in old.names), "all are free"
    )
    given.demand(not holds_any(given.context, [precision, pull, *penalties.values()], *old.names), "they are known")
    quadratic = t.Transpose(pull) * stack - t.Transpose(stack) * precision * stack / 2
    cost = t.add(*(t.Group(penalty) * one_norm(name, given.context) for name, penalty in penalties.items()))
    given.check(Comparison(old.formula, "=", quadratic - t.Group(cost) + t.CONST, old.names))
    context = given.context.declare(Variable(u, shape=given.context.variables[stack.text].shape))
    given.check(Comparison(t.Transpose(u) * precision * u, ">=", ZERO), context=context)
    for penalty in (each for each in penalties.values() if each != ZERO):
        given.prove(t.chain(penalty, ">", 0), sentence("maximum.no_rule", names=old.names))
    estimates = dict.fromkeys(
        old.names, Result("numeric", t.Optimum("argmax", quadratic - t.Group(cost), old.names), maximum="global")
    )
    if point is not None:
        matrix, weights = as_matrix(evaluate(precision, at_data)), weights_of(penalties, at_data)
        slopes = as_matrix(v.minus(as_matrix(evaluate(pull, at_data)), v.times(matrix, Matrix.vector(point)))).entries
        tight = []
        for j, (x, slope, (_, weight)) in enumerate(zip(point, slopes, weights, strict=True)):
            gap = v.real(abs(slope) if x == 0 else slope if x > 0 else -slope) - v.real(weight)
            is_tight = abs(gap) <= 1e-30 * (1 + abs(v.real(weight)))
            given.demand(is_tight or x == 0 and gap < 0, "the optimality conditions hold")
            tight += [j] * is_tight
        own = Matrix.of([matrix.rows[i][j] for j in tight] for i in tight) if tight else Fraction(1)
        given.require(determinant(own) != 0, sentence("lasso.degenerate"))
        for name in old.names:
            entries = [x for x, (owner, _) in zip(point, weights) if owner == name]
            estimates[name] = replace(estimates[name], value=Matrix.vector(entries) if name.bold else entries[0])
    return replace(old, unknowns=(), formula=ZERO, ties=(), estimates={**old.estimates, **estimates})
