"""Undoing a function, one operation at a time."""

from __future__ import annotations

from collections.abc import Mapping

import sympy
from sympy import Expr

from ..rules import NoMatch
from .rewriting import factored


def undone(function: Expr, x: Expr, value: Expr, inverses: Mapping[str, type] | None = None) -> Expr:
    """An x at which the function has the value. Of a power it takes the positive root, so the caller must check it.

    `inverses` are those of further functions, by name.
    """
    if function == x:
        return value
    known = {"exp": sympy.log, "log": sympy.exp, **(inverses or {})}
    inner = [part for part in function.args if part.has(x)]
    if len(inner) > 1:
        top, bottom = sympy.fraction(sympy.together(function))
        if (line := sympy.expand(top - value * bottom)).has(x) and not line.diff(x).has(x):
            return factored(-line.subs(x, 0) / line.diff(x))
        forms = (sympy.powsimp(factored(function), force=True), sympy.logcombine(function, force=True))
        if once := [form for form in forms if form.count(x) == 1]:
            return undone(once[0], x, value, inverses)
    elif inner and (function.is_Add or function.is_Mul):
        fixed = function.as_independent(x, as_Add=function.is_Add)[0]
        return undone(inner[0], x, value - fixed if function.is_Add else value / fixed, inverses)
    elif inner and function.func.__name__ in known:
        return undone(inner[0], x, known[function.func.__name__](value), inverses)
    elif inner and function.is_Pow:
        base, exponent = function.args
        root = value ** (1 / exponent) if base.has(x) else sympy.log(value) / sympy.log(base)
        return undone(inner[0], x, root, inverses)
    raise NoMatch
