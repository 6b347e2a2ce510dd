"""Proof that an integral with no closed form diverges: towards one end, the integrand behaves like too high a power."""

from __future__ import annotations

from typing import Any

import sympy

from ...formula import tree as t
from ...formula.context import Range
from ...formula.tree import Formula, Name
from .factors import separate
from .workings import Workings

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
        count = 1
        if isinstance(rest, sympy.Sum):
            ((_, first, last),) = rest.limits
            members = {x: sympy.Dummy(**x.base.label.assumptions0) for x in sympy.ordered(rest.atoms(sympy.Indexed))}
            rest, count = rest.function.xreplace(members), last - first + 1
        if rest.has(sympy.Sum, sympy.Product):
            return None
        try:
            power = sympy.limit(rest / sympy.log(U), U, sympy.oo)
            remainder = sympy.limit(rest - power * sympy.log(U), U, sympy.oo) if power.is_finite else sympy.oo
        except (NotImplementedError, ValueError, sympy.PoleError):
            return None
        if remainder.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.Limit) or power.atoms(sympy.Dummy):
            return None
        total += coefficient * count * power
    return total
