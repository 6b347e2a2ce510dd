"""Looks for a way to make one component of a mixture a spike on one observation."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, permutations, product

from ..formula import tree as t
from ..formula.context import Context, Variable
from ..formula.tidy import ZERO
from ..formula.tree import Formula, Name
from ..formula.values import Undefined, real, scalar
from ..frozen import frozen
from ..judge.points import Point
from ..kernel.hidden import components
from ..rules import NoMatch, rule

MAX_PATHS = 200


@frozen
class Spike:
    """Along `path`, the first component of the `pair` grows at the first observation as 1/ε^power."""

    pair: tuple[int, int]
    path: dict[Formula, Formula]
    power: Formula


@rule
def find_spike(likelihood: Formula, epsilon: Name, context: Context) -> Spike:
    """Each parameter that is the component's own is tried at the observation, at 0, and at ε or its reciprocal."""
    if not (found := components(likelihood)):
        raise NoMatch
    rows, weights, enough = found
    point = next(p for p in (Point(context, seed) for seed in range(40)) if p.allows(enough))
    for pair in permutations(range(len(weights)), 2):
        first = t.substitute(weights[pair[0]], {rows.variable: rows.low})
        own = [
            x for x in _named(first, "parameter", context) if x not in _named(weights[pair[1]], "parameter", context)
        ]
        own = [x for x in own if _variable(x, context).structure != "simplex" and not _variable(x, context).range.high]
        seen = _named(first, "observed", context)
        for values in islice(
            product(*(_places(_variable(x, context), seen, epsilon, context) for x in own)), MAX_PATHS
        ):
            path = dict(zip(own, values))
            if power := _power(t.substitute(first, path), epsilon, point):
                return Spike((pair[0], pair[1]), path, power)
    raise NoMatch


def _named(formula: Formula, role: str, context: Context) -> list[Formula]:
    """The names with that role, each with its indices."""
    name = formula.base if isinstance(formula, t.Index) else formula
    if isinstance(name, Name):
        return [formula] if name.text in context.variables and context.variables[name.text].role == role else []
    return list(dict.fromkeys(x for part in formula.children() for x in _named(part, role, context)))


def _variable(member: Formula, context: Context) -> Variable:
    return context.variables[next(node.text for node in member.walk() if isinstance(node, Name))]


def _places(variable: Variable, seen: list[Formula], epsilon: Name, context: Context) -> Iterator[Formula]:
    alike = [x for x in seen if _variable(x, context).shape == variable.shape]
    positive = [
        x
        for x in alike
        if _variable(x, context).range.interior() == variable.range.interior()
        or _variable(x, context).range.low == ZERO
    ]
    if variable.structure == "positive definite":
        yield from (size * t.Identity(variable.shape[0]) for size in (epsilon, 1 / epsilon))
    elif variable.range.low == ZERO and not variable.shape:
        yield from (epsilon, 1 / epsilon, *positive)
    elif not variable.range.low:
        yield from alike
        yield from (t.call("log", x) for x in alike if _variable(x, context).range.low == ZERO)
        yield from [ZERO] * (not variable.shape)


def _power(peak: Formula, epsilon: Name, point: Point) -> Formula | None:
    """The a of c/ε^a: a multiple of a half, or half a dimension."""
    with suppress(Undefined, ValueError, OverflowError):
        sizes = (Fraction(1), Fraction(1, 2), Fraction(1, 4))
        a, b, c = (math.log2(real(scalar(point.value(peak, **{epsilon.text: size})))) for size in sizes)
        if b - a > 0.1 and math.isclose(b - a, c - b, rel_tol=1e-9):
            dimensions = (node.size for node in peak.walk() if isinstance(node, t.Identity) and node.size)
            return next((size / 2 for size in dimensions), t.number(Fraction(round(2 * (b - a)), 2)))
    return None
