"""What an integral or a series comes to, and the standard integrals of which it is made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any, Literal

import sympy as sp

from ...frozen import frozen
from .products import Sign, known_sign, reduced

X = sp.Dummy("u", real=True)  # the variable of every standard integral


@frozen
class Form:
    """∫ integrand dX from `low` to `high` is `value`, where every condition is positive.

    If it is `sharp`, the integral diverges where a condition is not.
    """

    name: str
    integrand: Any
    low: Any
    high: Any
    value: Any
    conditions: tuple[Any, ...] = ()
    sharp: bool = True
    antiderivative: Any = None


@frozen
class Piece:
    """`coefficient` times the form at `arguments`. `variable` is what X stands for, in the caller's variable."""

    coefficient: Any
    form: Form
    arguments: Mapping[Any, Any]
    variable: Any

    def filled(self, template: Any) -> Any:
        return template.xreplace(self.arguments)


@frozen
class Total:
    """`divergent` is proved, and means that the integral of the absolute value is infinite.

    `value` holds where each of `conditions` is positive; those that are known to be so are left out. It is the sum of
    the `pieces`, where there are any. A divergent total has the piece that diverges, and its failed condition.
    """

    status: Literal["finite", "divergent", "unknown"]
    value: Any = None
    conditions: tuple[Any, ...] = ()
    pieces: tuple[Piece, ...] = ()
    sign: Sign = field(default=known_sign, compare=False, repr=False)

    @cached_property
    def reduced(self) -> Any:
        return None if self.value is None else reduced(self.value, self.sign)

    def substituted(self, old: Any, new: Any) -> Total:
        """With the pieces' variables restated."""
        return replace(self, pieces=tuple(replace(p, variable=p.variable.xreplace({old: new})) for p in self.pieces))


UNKNOWN = Total("unknown")


def provided(conditions: Iterable[Any], sign: Sign, sharp: bool = True) -> Total:
    """A total with no value yet, whose status and open conditions are those of `conditions`."""
    signs = {condition: sign(condition) for condition in (_with_a_value(each, sign) for each in conditions)}
    if failed := tuple(condition for condition, side in signs.items() if side in (0, -1)):
        return Total("divergent", conditions=failed[:1]) if sharp else UNKNOWN
    return Total("finite", None, tuple(condition for condition, side in signs.items() if side is None), (), sign)


def _with_a_value(condition: Any, sign: Sign) -> Any:
    """A variance such as σ²/Σx² is positive wherever it has a value, so the condition is on its divisor."""
    top, bottom = sp.fraction(condition)
    if bottom.is_positive or sign(top) != 1:
        return condition
    return sp.Mul(*(factor for factor in sp.Mul.make_args(bottom) if sign(factor) != 1))


def evaluated(piece: Piece, sign: Sign) -> Total:
    total = provided(map(piece.filled, piece.form.conditions), sign, piece.form.sharp)
    if total.status == "finite":
        total = replace(total, value=piece.coefficient * piece.filled(piece.form.value))
    return total if total.status == "unknown" else replace(total, pieces=(piece,))


def added(totals: Iterable[Total], sign: Sign, independent: bool) -> Total:
    """The sum. Infinite parts cannot cancel if they are `independent`: on separate intervals, or of unequal orders."""
    parts = list(totals)
    divergent = [part for part in parts if part.status == "divergent"]
    finite = [part for part in parts if part.status == "finite"]
    if divergent and (independent or len(finite) == len(parts) - 1):
        return divergent[0]
    if len(finite) < len(parts):
        return UNKNOWN
    conditions = tuple(dict.fromkeys(condition for part in parts for condition in part.conditions))
    pieces = tuple(piece for part in parts for piece in part.pieces) if all(part.pieces for part in parts) else ()
    return Total("finite", sp.Add(*(part.value for part in parts)), conditions, pieces, sign)
