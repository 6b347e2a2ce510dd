"""An elementary integrand in machine numbers, each with a bound on its relative error.

Quadrature claims ten digits at most. So a node may be computed this way if twelve are sure, which is most of them.
The others, as near a pole or where terms cancel, raise an `ArithmeticError` and are left to the evaluator.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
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


def total(*terms: Rough) -> Rough:
    if len(terms) == 2:
        (x, error), (y, more) = terms
        return checked(x + y, (abs(x) * error + abs(y) * more) / abs(x + y))
    value = math.fsum([x for x, _ in terms])
    return checked(value, sum([abs(x) * error for x, error in terms]) / abs(value))


def _product(*factors: Rough) -> Rough:
    value, error = factors[0]
    for x, more in factors[1:]:
        value, error = checked(value * x, error + more)
    return value, error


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
    t.Mul: _product,
    t.Div: lambda a, b: checked(a[0] / b[0], a[1] + b[1]),
    t.Neg: lambda x: (-x[0], x[1]),
    t.Group: lambda x: x,
    t.Pow: _power,
}


def in_floats(evaluator: Evaluator, integral: t.Integral, bound: Bound) -> Function | None:
    """None unless the variable stands only in arithmetic and in `FUNCTIONS`. All else is computed once, in full."""
    context = evaluator.context

    def compiled(node: Formula, moving: Mapping[str, Function], bound: Bound) -> Function:
        if context.dependencies(node).isdisjoint(moving):
            steady = _rough(evaluator.function_of(node, "#", bound)(Fraction(0)))
            return lambda x: steady
        if isinstance(node, t.Name) and node.text in moving:
            return moving[node.text]
        if isinstance(node, t.Index) or isinstance(node, t.Name) and node.text in bound:
            raise FloatingPointError
        if meaning := context.meaning(node):
            body, arguments = meaning
            moves = {name: new for name, new in arguments.items() if not context.dependencies(new).isdisjoint(moving)}
            held = {name: evaluator.value(new, bound) for name, new in arguments.items() if name not in moves}
            inner = {name: f for name, f in moving.items() if name not in held}
            inner |= {name: compiled(new, moving, bound) for name, new in moves.items()}
            return compiled(body, inner, {**bound, **held})
        operation = FUNCTIONS.get(node.function) if isinstance(node, t.Call) else OPERATIONS.get(type(node))
        if operation is None or isinstance(node, t.Call) and len(node.arguments) != 1:
            raise FloatingPointError
        parts = [compiled(child, moving, bound) for child in node.children()]
        return parts[0] if isinstance(node, t.Group) else _applied(operation, parts)

    # These may depend on the variable without naming it, through a law or a range.
    if not {t.Moment, t.Differential, t.Integral}.isdisjoint(map(type, context.unfolded(integral.body))):
        return None
    try:
        return compiled(integral.body, {integral.variable.text: lambda x: x}, bound)
    except (ArithmeticError, RecursionError, v.Undefined):
        return None


def _applied(operation: Callable[..., Rough], parts: list[Function]) -> Function:
    match parts:  # the commonest cases, without the cost of a list
        case [only]:
            return lambda x: operation(only(x))
        case [first, second]:
            return lambda x: operation(first(x), second(x))
    return lambda x: operation(*[part(x) for part in parts])


def _rough(value: v.Value) -> Rough:
    number, error = checked(float(v.scalar(value)), 0.0)
    return number, 0.0 if type(value) is Fraction and value.denominator == 1 and abs(number) < 2**53 else error
