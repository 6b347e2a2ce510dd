"""From a written scalar formula to SymPy, which does the algebra between two written formulas."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy

from . import tree as t
from .context import Context
from .tree import Formula
from .values import Unevaluable

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(sympy, name) for name in ("exp", "log", "sqrt", "sign", "floor", "sin", "cos", "tan", "erf")},
    **{name: getattr(sympy, name) for name in ("sinh", "cosh", "tanh", "gamma", "binomial", "factorial")},
    **{name: getattr(sympy, name) for name in ("beta", "lowergamma", "uppergamma")},
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "arctan": sympy.atan,
    "max": sympy.Max,
    "min": sympy.Min,
    "log2": lambda x: sympy.log(x) / sympy.log(2),
    "log10": lambda x: sympy.log(x) / sympy.log(10),
    "sigmoid": lambda x: 1 / (1 + sympy.exp(-x)),
    "digamma": lambda x: sympy.polygamma(0, x),
    "trigamma": lambda x: sympy.polygamma(1, x),
    "Phi": lambda x: (1 + sympy.erf(x / sympy.sqrt(2))) / 2,
    "Phi_inverse": lambda p: sympy.sqrt(2) * sympy.erfinv(2 * p - 1),
    "incbeta": lambda x, a, b: sympy.betainc(a, b, 0, x),
    "indicator": lambda condition: sympy.Piecewise((1, condition), (0, True)),
}
CONSTANTS = {t.PI: sympy.pi, t.E: sympy.E, t.EULER_GAMMA: sympy.EulerGamma, t.INFINITY: sympy.oo}
SIGNS = {"=": sympy.Eq, "!=": sympy.Ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _assumptions(text: str, context: Context) -> tuple[str, ...]:
    """What the declared range says on its face."""
    assumptions = ["real"]
    if variable := context.variables.get(text):
        range = variable.range
        if range.integer:
            assumptions.append("integer")
        if isinstance(low := range.low, t.Number):
            assumptions.append("nonnegative" if low.value == 0 and (range.low_closed or variable.atoms) else "positive")
        elif isinstance(low, t.Div) and all(isinstance(part, t.Number) for part in low.children()):
            assumptions.append("positive")
    return tuple(assumptions)


def symbol(name: t.Name, context: Context) -> Any:
    """The one SymPy symbol for a name. Two of one text and different assumptions would be strangers to each other."""
    return _symbol(name.text, _assumptions(name.text, context))


# SymPy remembers the sums, products and functions that it has built, but not these.

_rational = lru_cache(maxsize=1024)(sympy.Rational)


@lru_cache(maxsize=1024)
def _symbol(text: str, assumptions: tuple[str, ...]) -> sympy.Symbol:
    return sympy.Symbol(text, **dict.fromkeys(assumptions, True))


@lru_cache(maxsize=1024)
def _member(base: sympy.Symbol, *indices: sympy.Expr) -> sympy.Expr:
    return sympy.IndexedBase(base)[indices]


@lru_cache(maxsize=1024)
def _fold(kind: str, body: sympy.Expr, *limits: sympy.Expr) -> sympy.Expr:
    return (sympy.Sum if kind == "sum" else sympy.Product)(body, limits)


def to_sympy(formula: Formula, context: Context, expand: bool = False) -> Any:
    """With `expand`, every definition is written out. Raises `Unevaluable` where SymPy has no such form."""

    def convert(node: Formula) -> Any:
        if expand and (meaning := context.meaning(node)):
            body, stand_ins = meaning
            return convert(body).xreplace({symbol(t.Name(k), context): convert(v) for k, v in stand_ins.items()})
        match node:
            case t.Number(value):
                return _rational(*value.as_integer_ratio())
            case t.Name():
                return symbol(node, context)
            case t.Constant() if node in CONSTANTS:
                return CONSTANTS[node]
            case t.Index(t.Name() as base, indices):
                return _member(symbol(base, context), *map(convert, indices))
            case t.Add(terms):
                return sympy.Add(*map(convert, terms))
            case t.Neg(body):
                return -convert(body)
            case t.Mul(factors):
                return sympy.Mul(*map(convert, factors))
            case t.Div(numerator, denominator):
                return convert(numerator) / convert(denominator)
            case t.Pow(base, exponent):
                return convert(base) ** convert(exponent)
            case t.Group(body):
                return convert(body)
            case t.Call(function, arguments) if function in FUNCTIONS:
                return FUNCTIONS[function](*map(convert, arguments))
            case t.Apply(t.Name(text), arguments, ()):
                return sympy.Function(text, real=True)(*map(convert, arguments))
            case t.Fold("sum" | "prod" as kind, body, index, low, high, None):
                return _fold(kind, *map(convert, (body, index, low, high)))
            case t.Integral(body, variable, low, high) if low and high:
                return sympy.Integral(convert(body), (convert(variable), convert(low), convert(high)))
            case t.Derivative(t.Apply(t.Name(text)) as body, variables) if text in context.variables:
                return sympy.Derivative(convert(body), *map(convert, variables))
            case t.Cases(cases):
                return sympy.Piecewise(*((convert(v), True if when is None else convert(when)) for v, when in cases))
            case t.Array(rows):
                return sympy.ImmutableMatrix([list(map(convert, row)) for row in rows])
            case t.Relation(_, signs) if all(sign in SIGNS for sign in signs):
                return sympy.And(*(SIGNS[sign](convert(a), convert(b)) for a, sign, b in node.links()))
        raise Unevaluable(f"SymPy has no form for this {type(node).__name__}")

    return convert(formula)
