"""Proof that an integral with no closed form diverges: towards one end, the integrand behaves like too high a power."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import Any

import sympy

from ...formula import tree as t
from ...formula.context import Range
from ...formula.tree import Formula, Name
from .factors import separate
from .workings import Workings

MAX_ROWS = 40  # observations whose terms are looked at one by one
U = sympy.Symbol("#u", positive=True)  # grows as the end is approached


def heavy_end(work: Workings, kernel: Formula, name: Name, range: Range, moment: int) -> tuple[Formula, Formula] | None:
    """An end at which θ^moment times the kernel is not integrable, and the power of the distance that it is like there."""
    page = work.page
    if range.values or any(isinstance(node, t.Relation | t.Integral) for node in kernel.walk()):
        return None
    x, logarithm = page.sympy(name), page.sympy(separate(work, kernel, [name]).logarithm)
    for end, side in zip(work.ends(range), (-1, 1)):
        if end.is_infinite:
            order = _order(work, logarithm.xreplace({x: side * U}))
            power = None if order is None else order + moment
            if power is not None and work.sign(power + 1) in (0, 1):
                return page.write(end), page.write((side * x) ** power if side > 0 else abs(x) ** power)
        elif not moment and not range.integer:
            order = _order(work, logarithm.xreplace({x: end - side / U}))
            if order is not None and work.sign(order - 1) in (0, 1):
                return page.write(end), page.write((side * (end - x)) ** -order)
    return None


def _order(work: Workings, logarithm: Any) -> Any:
    """p, if the logarithm is p log u plus something with a finite limit. A sum over the data is taken term by term."""
    total = sympy.S.Zero
    for term in sympy.Add.make_args(logarithm):
        coefficient, rest = term.as_independent(U, as_Add=False)
        power = _order_of_sum(work, rest) if isinstance(rest, sympy.Sum) else _order_of(rest)
        if power is None:
            return None
        total += coefficient * power
    return total


def _order_of_sum(work: Workings, total: Any) -> Any:
    """From one term in general if the data make no difference to it, and else from each."""
    ((index, first, last),), members = total.limits, list(sympy.ordered(total.atoms(sympy.Indexed)))
    general = _order_of(total.function.xreplace({x: sympy.Dummy(**x.base.label.assumptions0) for x in members}))
    if general is not None:
        return general * (last - first + 1)
    size = work.value(work.page.write(last))
    if size is None or size > MAX_ROWS:
        return None
    orders = []
    for k in range(first, int(size) + 1):
        values = [work.value(work.page.write(x.xreplace({index: sympy.Integer(k)}))) for x in members]
        if any(type(value) is not Fraction for value in values):
            return None
        orders.append(_order_of(total.function.xreplace(dict(zip(members, map(sympy.Rational, values))))))
    return None if None in orders else sum(orders)


@cache
def _order_of(term: Any) -> Any:
    """SymPy guesses the sign of a symbol that it needs, so the term's growth must not hang on one."""
    growing = (node.args[0] for node in term.atoms(sympy.exp, sympy.Abs) if node.has(U))
    if term.has(sympy.Sum, sympy.Product) or any(part.diff(U).free_symbols - {U} for part in growing):
        return None
    try:
        power = sympy.limit(term / sympy.log(U), U, sympy.oo)
        remainder = sympy.limit(term - power * sympy.log(U), U, sympy.oo) if power.is_finite else sympy.oo
    except (NotImplementedError, ValueError, sympy.PoleError):
        return None
    is_settled = not remainder.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.Limit, sympy.AccumBounds)
    return power if is_settled and not power.atoms(sympy.Dummy) and not remainder.atoms(sympy.Dummy) else None
