"""An elementary integrand in machine numbers, each with a bound on its relative error.

Quadrature claims ten digits at most. So a node may be computed this way if twelve are sure, which is most of them.
The others, as near a pole or where terms cancel, raise an `ArithmeticError` and are left to the evaluator.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial, reduce
from typing import TYPE_CHECKING

from . import tree as t
from . import values as v
from .tree import Formula

if TYPE_CHECKING:
    from .evaluate import Bound, Evaluator

Rough = tuple[float, float]  # a number that is not zero, and its relative error
Function = Callable[[Rough], Rough]
ROUNDING = 2.0**-52
WORST_ERROR = 1e-12


def checked(value: float, error: float) -> Rough:
    """With one more rounding. Errors are carried to first order, so they must stay small."""
    if not (1e-280 < abs(value) < 1e280 and error < 1e-4):
        raise FloatingPointError
    return value, error + ROUNDING


def total(first: Rough, second: Rough) -> Rough:
    (x, error), (y, more) = first, second
    return checked(x + y, (abs(x) * error + abs(y) * more) / abs(x + y))


def _power(base: Rough, exponent: Rough) -> Rough:
    """A whole exponent has no error, and only it may have a negative base."""
    (x, error), (p, more) = base, exponent
    if x < 0 and more:
        raise FloatingPointError
    return checked(x**p, abs(p) * (error + abs(math.log(abs(x))) * more))


def _log(x: Rough) -> Rough:
    if x[0] < 0:
        raise FloatingPointError
    return checked(value := math.log(x[0]), x[1] / abs(value))


FUNCTIONS: dict[str, Callable[..., Rough]] = {
    "exp": lambda x: checked(math.exp(x[0]), abs(x[0]) * x[1]),
    "log": _log,
    "sqrt": lambda x: _power(x, (0.5, ROUNDING)),
    "abs": lambda x: (abs(x[0]), x[1]),
}
OPERATIONS: dict[type, Callable[..., Rough]] = {
    t.Add: total,
    t.Mul: lambda a, b: checked(a[0] * b[0], a[1] + b[1]),
    t.Div: lambda a, b: checked(a[0] / b[0], a[1] + b[1]),
    t.Neg: lambda x: (-x[0], x[1]),
    t.Pow: _power,
}


def in_floats(evaluator: Evaluator, integral: t.Integral, bound: Bound) -> Function | None:
    """None unless the variable stands only in arithmetic and in `FUNCTIONS`. All else is computed once, in full."""
    context = evaluator.context
    start: list[Rough] = [(1.0, 0.0)]  # a place for each part, with the variable's first
    steps: list[tuple[int, Callable[..., Rough], int, int | None]] = []

    def placed(value: Rough = start[0]) -> int:
        start.append(value)
        return len(start) - 1

    def step(operation: Callable[..., Rough], first: int, second: int | None = None) -> int:
        steps.append((place := placed(), operation, first, second))
        return place

    def compiled(node: Formula, moving: Mapping[str, int], bound: Bound) -> int:
        if context.dependencies(node).isdisjoint(moving):
            return placed(_rough(evaluator.function_of(node, "#", bound)(Fraction(0))))
        if isinstance(node, t.Name) and node.text in moving:
            return moving[node.text]
        if isinstance(node, t.Index) or isinstance(node, t.Name) and node.text in bound:
            raise FloatingPointError
        if meaning := context.meaning(node):
            body, arguments = meaning
            moves = {name: new for name, new in arguments.items() if not context.dependencies(new).isdisjoint(moving)}
            held = {name: evaluator.value(new, bound) for name, new in arguments.items() if name not in moves}
            inner = {name: place for name, place in moving.items() if name not in held}
            inner |= {name: compiled(new, moving, bound) for name, new in moves.items()}
            return compiled(body, inner, {**bound, **held})
        if isinstance(node, t.Group):
            return compiled(node.body, moving, bound)
        operation = FUNCTIONS.get(node.function) if isinstance(node, t.Call) else OPERATIONS.get(type(node))
        if operation is None or isinstance(node, t.Call) and len(node.arguments) != 1:
            raise FloatingPointError
        parts = [compiled(child, moving, bound) for child in node.children()]
        return step(operation, *parts) if isinstance(node, t.Call | t.Neg) else reduce(partial(step, operation), parts)

    def function(x: Rough) -> Rough:
        values = [x, *start[1:]]
        for place, operation, first, second in steps:
            values[place] = operation(values[first]) if second is None else operation(values[first], values[second])
        return values[last]

    # These may depend on the variable without naming it, through a law or a range.
    if not {t.Moment, t.Differential, t.Integral}.isdisjoint(map(type, context.unfolded(integral.body))):
        return None
    try:
        last = compiled(integral.body, {integral.variable.text: 0}, bound)
    except (ArithmeticError, RecursionError, v.Undefined):
        return None
    return function


def _rough(value: v.Value) -> Rough:
    number, error = checked(float(v.scalar(value)), 0.0)
    return number, 0.0 if type(value) is Fraction and value.denominator == 1 and abs(number) < 2**53 else error
