"""Whether a density is continuous in its parameters, as the Cramér–Rao inequality needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy
from sympy import Expr
from sympy.core.relational import Relational

from .signs import Facts

STEP = sympy.Symbol("#step", positive=True)


def jumps(density: Expr, variates: Sequence[Expr], parameters: Sequence[Expr], facts: Facts) -> bool | None:
    """True if it jumps at a point that moves with a parameter, False if it is continuous; None if neither is shown."""
    verdict: bool | None = False
    for switch in dict.fromkeys(_switches(density, variates)):
        if not switch.has(*parameters) or facts.sign(switch).strict:
            continue
        x = next((x for x in variates if facts.sign(switch.diff(x)).strict and not switch.diff(x).has(x)), None)
        gap = None if x is None else _gap(density, x, sympy.expand(x - switch / switch.diff(x)))
        if gap is not None and facts.sign(gap).strict:
            return True
        verdict = verdict if gap == 0 else None
    return verdict


def _switches(density: Expr, variates: Sequence[Expr]) -> Iterator[Expr]:
    """Expressions at whose zeros it may jump."""
    for node in sympy.ordered(density.atoms(sympy.Function, sympy.Pow, Relational)):
        if isinstance(node, Relational):
            yield node.lhs - node.rhs
        elif isinstance(node, sympy.sign | sympy.Heaviside):
            yield node.args[0]
        elif isinstance(node, sympy.floor | sympy.ceiling):
            yield sympy.sin(sympy.pi * node.args[0])
        elif node.is_Pow and node.exp.is_negative and node.base.has(*variates):
            yield node.base


def _gap(density: Expr, x: Expr, point: Expr) -> Expr | None:
    """The limit from the right minus that from the left."""
    try:
        right, left = (sympy.limit(density.xreplace({x: point + side * STEP}), STEP, 0) for side in (1, -1))
    except (NotImplementedError, ValueError, sympy.PoleError):
        return None
    vague = sympy.Tuple(right, left).has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.Limit, sympy.AccumBounds)
    return None if vague else sympy.simplify(right - left)
