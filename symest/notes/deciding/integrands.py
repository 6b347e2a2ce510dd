"""Two integrals over one range are compared by their integrands, which is quicker and shows a slip more plainly."""

from __future__ import annotations

from dataclasses import replace

from ...formula import tree as t
from ...formula.tree import Formula


def integrands(left: Formula, right: Formula) -> tuple[Formula, Formula] | None:
    """The innermost ones, if both sides are one integral, times factors, over the same range."""
    ours, theirs = _integral(left), _integral(right)
    if not (ours and theirs) or (ours.variable, ours.low, ours.high) != (theirs.variable, theirs.low, theirs.high):
        return None
    return integrands(ours.body, theirs.body) or (ours.body, theirs.body)


def _integral(formula: Formula) -> t.Integral | None:
    if isinstance(formula, t.Neg):
        return _integral(t.Mul((t.number(-1), *_factors(formula.body))))
    *outside, last = _factors(formula)
    if not isinstance(last, t.Integral) or last.variable.text in t.free_names(t.Listing(tuple(outside))):
        return None
    return replace(last, body=t.Mul((*outside, last.body))) if outside else last


def _factors(formula: Formula) -> tuple[Formula, ...]:
    return formula.factors if isinstance(formula, t.Mul) else (formula,)
