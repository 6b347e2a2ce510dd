"""Where the integral of a weight diverges, in the page's names and with the signs that the data settle."""

from __future__ import annotations

from fractions import Fraction

import sympy
from sympy import Expr

from ...algebra.convergence import U, approaches, order, zeros_inside
from ...algebra.signs import facts_of
from ...formula import tree as t
from ...formula.context import Range
from ...formula.tree import Formula, Name
from .factors import separate
from .integration import Integration

MAX_ROWS = 12  # observations whose terms are looked at one by one


def poles(work: Integration, formula: Formula, name: Name) -> list[Formula]:
    """Where a linear denominator is zero, if that is inside the range."""
    page, ends = work.page, work.ends(work.page.context.variables[name.text].range)
    divisors = sympy.ordered(power.base for power in page.sympy(formula).atoms(sympy.Pow) if power.exp.is_negative)
    return list(map(page.write, zeros_inside(divisors, page.sympy(name), ends, work.sign)))


def heavy_end(
    work: Integration, kernel: Formula, name: Name, range: Range, moment: int
) -> tuple[Formula, Formula] | None:
    """An end at which θ^moment times the kernel is not integrable, and the power that it is like there."""
    page = work.page
    if range.values or any(isinstance(node, t.Relation | t.Integral) for node in kernel.walk()):
        return None
    x, logarithm = page.sympy(name), page.sympy(separate(work, kernel, [name]).logarithm)
    facts = facts_of(page.context)
    for end in approaches(work.ends(range), range.integer):
        if moment and not end.point.is_infinite:
            continue
        near = logarithm.xreplace({x: end.place})
        if (power := order(near, facts)) is None and (numbers := _in_numbers(work, near)) is not None:
            power = order(numbers, facts)
        if power is not None and work.sign(power + moment - end.critical) in (0, 1):
            u = (x if end.side > 0 else abs(x)) if end.point.is_infinite else end.side * (end.point - x)
            return page.write(end.point), page.write(u ** ((power + moment) * -end.critical))
    return None


def _in_numbers(work: Integration, expression: Expr) -> Expr | None:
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
