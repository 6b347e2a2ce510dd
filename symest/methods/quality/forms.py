"""The form in which an expectation is shown, and the result that records it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy

from ...calculus.joint import Likelihood
from ...derivation import Result
from ...formula.tree import Formula, Relation, chain
from ...formula.values import plain
from ...narrate.page import Page

NESTING = 3
MAX_GROUPED = 8


def size(expression: Any, in_fraction: bool = False) -> int:
    """The number of symbols and numbers that are written, and more for each fraction within a fraction."""
    if expression.is_Indexed or not isinstance(expression, sympy.Expr):
        return 1
    if _is_opaque(expression):
        return sum(map(size, expression.args)) + NESTING * isinstance(expression, sympy.Sum | sympy.Integral)
    top, bottom = sympy.fraction(expression)
    if bottom != 1:
        return size(top, True) + size(bottom, True) + NESTING * in_fraction
    return sum(size(part, in_fraction) for part in expression.args) or int(expression not in (1, -1))


def neat(expression: Any, whole: Iterable[Any] = ()) -> Any:
    """Factorised, unless another form is shorter. Functions, sums and the brackets in `whole` are not opened."""
    opaque = (node for node in sympy.preorder_traversal(expression) if _is_opaque(node))
    held = {node: sympy.Dummy() for node in (*whole, *opaque)}
    masked, released = expression.xreplace(held), {dummy: node for node, dummy in held.items()}
    product = sympy.factor(masked)
    forms = [product.replace(_is_long, _grouped), masked]
    if size(product) > 4:
        forms[1:1] = [_in_fractions(product)]
    product, *others = (sympy.powsimp(form.xreplace(released), combine="exp") for form in forms)
    shortest = min(others, key=size)
    return product if size(product) <= size(shortest) + 1 else shortest


def _is_long(node: Any) -> bool:
    return bool(node.is_Add and 2 < len(node.args) <= MAX_GROUPED)


def _grouped(polynomial: Any) -> Any:
    """1 - (1 - p) z for 1 - z + p z: collected in the symbol that makes it shortest."""
    symbols = sympy.ordered(polynomial.atoms(sympy.Symbol, sympy.NumberSymbol))
    forms = (sympy.collect(polynomial, symbol, sympy.factor) for symbol in symbols)
    return min([polynomial, *forms], key=size)


def _in_fractions(product: Any) -> Any:
    """σ²(1/N + x̄²/S) for σ²(S + N x̄²)/(N S): the common factor, and then one term for each denominator."""
    top, bottom = sympy.fraction(product)
    groups: dict[Any, Any] = {}
    for term in sympy.Add.make_args(sympy.expand(top)):
        denominator = sympy.denom((term / bottom).as_coeff_Mul()[1])
        groups[denominator] = groups.get(denominator, 0) + term / bottom
    return sympy.factor_terms(sympy.Add(*map(sympy.factor, groups.values())))


def _is_opaque(node: Any) -> bool:
    kinds = sympy.Function | sympy.Piecewise | sympy.Sum | sympy.Integral | sympy.Indexed | sympy.Max | sympy.Min
    return isinstance(node, kinds) or node.is_Pow and not node.exp.is_Integer


def is_closed(expression: Any) -> bool:
    """Whether no integral and no infinite series is left."""
    return not expression.has(sympy.Integral) and not any(part.has(sympy.oo) for part in expression.atoms(sympy.Sum))


def exceeds(page: Page, positive: Any) -> Relation:
    """`N - 2` as the relation N > 2, and `1 - t` as t < 1."""
    constant, rest = sympy.expand(positive).as_coeff_Add()
    scale, rest = rest.as_content_primitive()
    if rest.could_extract_minus_sign() and not rest.is_Add:
        return chain(page.write(-rest), "<", page.write(constant / scale))
    return chain(page.write(rest), ">", page.write(-constant / scale))


def record(
    page: Page,
    likelihood: Likelihood,
    key: str,
    formula: Formula,
    expression: Any,
    conditions: Iterable[Relation],
    closed: bool = True,
) -> None:
    """The result has a value only if it is free of the parameters."""
    free = not page.context.dependencies(formula) & {name.text for name in likelihood.parameters}
    value = likelihood.value(formula) if free else None
    page.results[key] = Result(
        "closed" if closed and (expression is None or is_closed(expression)) else "numeric",
        formula,
        None if expression is None else likelihood.written_out(expression),
        None if value is None else plain(value),
        conditions=tuple(dict.fromkeys(conditions)),
    )
