"""The form in which an expectation is shown: factorised, unless another is shorter."""

from __future__ import annotations

from collections.abc import Iterable

import sympy
from sympy import Expr

from .factoring import factorised

NESTING = 3
MAX_GROUPED = 8


def size(expression: Expr, in_fraction: bool = False) -> int:
    """The number of symbols and numbers that are written, and more for each fraction within a fraction."""
    if expression.is_Indexed or not isinstance(expression, sympy.Expr):
        return 1
    if _is_opaque(expression):
        return sum(map(size, expression.args)) + NESTING * isinstance(expression, sympy.Sum | sympy.Integral)
    top, bottom = sympy.fraction(expression)
    if bottom != 1:
        return size(top, True) + size(bottom, True) + NESTING * in_fraction
    return sum(size(part, in_fraction) for part in expression.args) or int(expression not in (1, -1))


def neat(expression: Expr, whole: Iterable[Expr] = ()) -> Expr:
    """Factorised, unless another form is shorter. Functions, sums and the brackets in `whole` are not opened."""
    opaque = (node for node in sympy.preorder_traversal(expression) if _is_opaque(node))
    held = {node: sympy.Dummy() for node in (*whole, *opaque)}
    masked, released = expression.xreplace(held), {dummy: node for node, dummy in held.items()}
    product = factorised(masked)
    forms = [product.replace(_is_long, _grouped), masked]
    if size(product) > 4:
        forms[1:1] = [_in_fractions(product)]
    product, *others = (sympy.powsimp(form.xreplace(released), combine="exp") for form in forms)
    shortest = min(others, key=size)
    return product if size(product) <= size(shortest) + 1 else shortest


def is_closed(expression: Expr) -> bool:
    """Whether no integral and no infinite series is left."""
    return not expression.has(sympy.Integral) and not any(part.has(sympy.oo) for part in expression.atoms(sympy.Sum))


def _is_long(node: Expr) -> bool:
    return bool(node.is_Add and 2 < len(node.args) <= MAX_GROUPED)


def _grouped(polynomial: Expr) -> Expr:
    """1 - (1 - p) z for 1 - z + p z: collected in the symbol that makes it shortest."""
    symbols = sympy.ordered(polynomial.atoms(sympy.Symbol, sympy.NumberSymbol))
    forms = (sympy.collect(polynomial, symbol, sympy.factor) for symbol in symbols)
    return min([polynomial, *forms], key=size)


def _in_fractions(product: Expr) -> Expr:
    """σ²(1/N + x̄²/S) for σ²(S + N x̄²)/(N S): the common factor, and then one term for each denominator."""
    top, bottom = sympy.fraction(product)
    groups: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(sympy.expand(top)):
        denominator = sympy.denom((term / bottom).as_coeff_Mul()[1])
        groups[denominator] = groups.get(denominator, 0) + term / bottom
    return sympy.factor_terms(sympy.Add(*map(sympy.factor, groups.values())))


def _is_opaque(node: Expr) -> bool:
    kinds = sympy.Function | sympy.Piecewise | sympy.Sum | sympy.Integral | sympy.Indexed | sympy.Max | sympy.Min
    return isinstance(node, kinds | sympy.Derivative) or node.is_Pow and not node.exp.is_Integer
