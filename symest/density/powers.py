"""A product taken apart into powers, with its bases as they were written."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from sympy import Expr

from ..formula import tree as t
from ..formula.tree import Formula
from ..frozen import frozen
from ..narrate.page import Page


@frozen
class Power:
    base: Formula
    exponent: Expr


def powers_of(page: Page, power: Power, opens: Callable[[Power], bool]) -> Iterator[Power]:
    """`opens` says whether a root, a power or a product may be taken apart. Each term of an exp is a power of e."""
    exponent = power.exponent
    match power.base:
        case t.Group(body):
            parts = [Power(body, exponent)]
        case t.Call("exp", (argument,)) | t.Pow(t.Constant("e"), argument) if opens(power):
            terms = argument.terms if isinstance(argument, t.Add) else (argument,)
            parts = [Power(t.E, exponent * page.sympy(term)) for term in terms]
        case t.Call("sqrt", (square,)) if opens(power):
            parts = [Power(square, exponent / 2)]
        case t.Pow(inner, times) if opens(power):
            parts = [Power(inner, exponent * page.sympy(times))]
        case t.Mul(factors) if opens(power):
            parts = [Power(factor, exponent) for factor in factors]
        case t.Div(top, bottom) if opens(power):
            parts = [Power(top, exponent), Power(bottom, -exponent)]
        case _:
            parts = []
            yield power
    for part in parts:
        yield from powers_of(page, part, opens)
