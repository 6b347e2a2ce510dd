"""Clears away what a substitution leaves behind and nobody would write: 1·x, x + 0, x¹, -(-x)."""

from __future__ import annotations

from . import tree as t
from .tree import Formula, number

ZERO, ONE = number(0), number(1)


def tidy(formula: Formula) -> Formula:
    """The same value in the same order, with no other algebra done."""
    if "_is_tidy" in formula.__dict__:
        return formula
    tidied = _at_the_top(formula.map(tidy))
    if tidied is formula:
        formula.__dict__["_is_tidy"] = True
    return tidied


def _at_the_top(formula: Formula) -> Formula:
    match formula:
        case t.Add(terms) if len(terms) < 2 or ZERO in terms or t.Add in map(type, terms):
            return t.add(*(term for term in terms if term != ZERO))
        case t.Neg(t.Neg(body)):
            return body
        case t.Neg(body) if body == ZERO:
            return ZERO
        case t.Mul(factors) if len(factors) > 1 and {t.Neg, t.Mul}.isdisjoint(map(type, factors)):
            return _product(factors, formula.dots) if ZERO in factors or ONE in factors else formula
        case t.Mul(factors, dots):
            return _product(factors, dots)
        case t.Div(top, bottom) if bottom == ONE or top == ZERO:
            return top
        case t.Pow(base, exponent) if ONE in (base, exponent):
            return base
        case t.Pow(_, exponent) | t.Call("exp", (exponent,)) if exponent == ZERO:
            return ONE
        case t.Call("sqrt" | "gamma" | "factorial", (argument,)) if argument == ONE:
            return ONE
        case t.Call("log", (argument,)) if argument == ONE:
            return ZERO
    return formula


def _product(factors: tuple[Formula, ...], dots: bool) -> Formula:
    if ZERO in factors:
        return ZERO
    signs = sum(isinstance(factor, t.Neg) for factor in factors)
    sizes = [factor.body if isinstance(factor, t.Neg) else factor for factor in factors]
    product = t.mul(*(size for size in sizes if size != ONE))
    product = t.Mul(product.factors, dots) if isinstance(product, t.Mul) else product
    return t.Neg(product) if signs % 2 else product
