"""A comparison passes over the points at which an integral has no value. This looks for such points."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context
from ..formula.tree import Formula
from ..formula.values import Divergent, Undefined
from .points import Point, conditions, points

ATTEMPTS = 120


def poles_of(value: Formula, context: Context) -> list[Formula]:
    """A closed form has a pole where its integral stops converging, as b/(a - 1) and Γ(a - 1) do."""
    return [each for each in dict.fromkeys(_poles(value)) if context.dependencies(each) - context.values.keys()]


def diverges_past(poles: list[Formula], integral: Formula, context: Context) -> bool:
    """The integral is tried on each side of the poles, if the context allows more than one."""
    sides = defaultdict[tuple[int, ...], list[Point]](list)
    for point in points(context, conditions(poles, context), "mixed", ATTEMPTS) if poles else ():
        with suppress(Undefined):
            sides[tuple(v.compare(v.scalar(point.value(each)), Fraction(0)) for each in poles)].append(point)
    required = conditions([integral], context)
    return len(sides) > 1 and any(_diverges(integral, found, required) for found in sides.values())


def _poles(formula: Formula, is_divisor: bool = False) -> Iterator[Formula]:
    """The expressions at whose zeros it may be infinite."""
    match formula:
        case t.Div(top, bottom):
            yield from (*_poles(top), *_poles(bottom, True))
        case t.Pow(base, exponent):
            yield from _poles(base, is_divisor or isinstance(exponent, t.Neg))
        case t.Call("gamma" | "beta", arguments):
            yield from arguments
        case t.Add() | t.Name() if is_divisor:
            yield formula
        case t.Add() | t.Mul() | t.Neg() | t.Group():
            yield from (pole for part in formula.children() for pole in _poles(part, is_divisor))


def _diverges(integral: Formula, among: list[Point], required: list[t.Relation]) -> bool:
    try:
        if point := next((each for each in among if each.allows(required)), None):
            point.value(integral)
    except Undefined as error:
        return isinstance(error, Divergent)
    return False
