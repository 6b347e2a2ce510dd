"""Like logarithms, collected before a sum of them is shown."""

from __future__ import annotations

import sympy

from ..formula import tree as t
from ..formula.tidy import tidy
from ..formula.tree import Formula
from .page import Page


def collected(page: Page, formula: Formula) -> Formula:
    """-(a + N/2 + 1) log v for -(N/2) log v - a log v - log v, in the place of the first of those terms."""
    formula = formula.map(lambda child: collected(page, child))
    if not isinstance(formula, t.Add):
        return formula
    groups: dict[Formula | int, list[tuple[Formula, Formula]]] = {}
    for place, term in enumerate(formula.terms):
        coefficient, shared = _split(term)
        groups.setdefault(shared or place, []).append((term, coefficient))
    terms = []
    for logarithm, alike in groups.items():
        if len(alike) == 1 or not isinstance(logarithm, Formula):
            terms.append(alike[0][0])
        elif total := sympy.expand(sum(page.sympy(coefficient) for _, coefficient in alike)):
            negative = total.could_extract_minus_sign()
            terms.append(-(page.write(-total) * logarithm) if negative else page.write(total) * logarithm)
    return tidy(t.add(*terms))


def _split(term: Formula) -> tuple[Formula, Formula | None]:
    """Its coefficient and its logarithm, if it is a number times one."""
    match term:
        case t.Neg(body):
            coefficient, logarithm = _split(body)
            return -coefficient, logarithm
        case t.Call("log"):
            return t.number(1), term
        case t.Mul((*factors, t.Call("log") as last)) if not any(map(_is_compound, t.mul(*factors).walk())):
            return t.mul(*factors), last
    return term, None


def _is_compound(node: Formula) -> bool:
    return isinstance(node, t.Fold | t.Call | t.Apply | t.Transpose)
