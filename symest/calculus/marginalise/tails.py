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
from .integration import Integration

MAX_ROWS = 12  # observations whose terms are looked at one by one
U = sympy.Symbol("#u", positive=True)  # grows as the end is approached


def poles(work: Integration, formula: Formula, name: Name) -> list[Formula]:
    """Where a linear denominator is zero, if that is inside the range."""
    x, found = work.page.sympy(name), []
    low, high = work.ends(work.page.context.variables[name.text].range)
    for base in sympy.ordered(p.base for p in work.page.sympy(formula).atoms(sympy.Pow) if p.exp.is_negative):
        if (slope := base.diff(x)) != 0 and not slope.has(x):
            root = -base.xreplace({x: sympy.S.Zero}) / slope
            inside = all(gap.is_infinite or work.sign(gap) == 1 for gap in (root - low, high - root))
            found += [work.page.write(root)] * inside
    return found


def heavy_end(
    work: Integration, kernel: Formula, name: Name, range: Range, moment: int
) -> tuple[Formula, Formula] | None:
    """An end at which θ^moment times the kernel is not integrable, and the power that it is like there."""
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


def _order(work: Integration, logarithm: Any) -> Any:
    """p, if the logarithm is p log u plus something with a finite limit: term by term, or else in numbers."""
    orders = []
    for term in sympy.Add.make_args(logarithm):
        coefficient, rest = term.as_independent(U, as_Add=False)
        if isinstance(rest, sympy.Sum):
            ((_, first, last),) = rest.limits
            members = {x: sympy.Dummy(**x.base.label.assumptions0) for x in sympy.ordered(rest.atoms(sympy.Indexed))}
            coefficient, rest = coefficient * (last - first + 1), rest.function.xreplace(members)
        if (power := _order_of(rest)) is None:
            return None if (numbers := _in_numbers(work, logarithm)) is None else _order_of(numbers)
        orders.append(coefficient * power)
    return sympy.Add(*orders)


def _in_numbers(work: Integration, expression: Any) -> Any:
    """With its sums written out for the data; None if they are long, or some name has no rational value."""
    if expression == U or expression.is_number:
        return expression
    if isinstance(expression, sympy.Sum):
        ((index, first, last),) = expression.limits
        if (size := _in_numbers(work, last)) is None or size > MAX_ROWS:
            return None
        terms = (expression.function.xreplace({index: sympy.Integer(k)}) for k in range(first, size + 1))
        return _in_numbers(work, sympy.Add(*terms))
    if expression.is_Symbol or expression.is_Indexed:
        value = work.value(work.page.write(expression))
        return sympy.Rational(value.numerator, value.denominator) if type(value) is Fraction else None
    parts = [_in_numbers(work, part) for part in expression.args]
    return None if None in parts else expression.func(*parts)


@cache
def _order_of(term: Any) -> Any:
    """SymPy guesses the sign of a symbol that it needs, so the term's growth must not hang on one."""
    growing = (node.args[0] for node in term.atoms(sympy.exp, sympy.Abs) if node.has(U))
    if term.has(sympy.Sum, sympy.Product) or any(part.diff(U).free_symbols - {U} for part in growing):
        return None
    if any(part.has(U) for node in term.atoms(sympy.gamma, sympy.beta) for part in node.atoms(sympy.exp)):
        return None  # it is like no power, and SymPy would not finish
    try:
        power = sympy.limit(term / sympy.log(U), U, sympy.oo)
        remainder = sympy.limit(term - power * sympy.log(U), U, sympy.oo) if power.is_finite else sympy.oo
    except (NotImplementedError, ValueError, sympy.PoleError):
        return None
    is_settled = not remainder.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan, sympy.Limit, sympy.AccumBounds)
    return power if is_settled and not power.atoms(sympy.Dummy) and not remainder.atoms(sympy.Dummy) else None
