"""Bringing an integral to standard forms: by splitting the interval, multiplying out, and changing the variable."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from ...rules import rule
from .forms import MAX_DEGREE, centre, match
from .kernel import Domain, Kernel, like_terms, running
from .products import Sign, known_sign
from .total import UNKNOWN, Total, added, evaluated

MAX_DEPTH = 5  # rewritings of one integral
SWITCHES = (sp.Abs, sp.sign, sp.Lt, sp.Le, sp.Gt, sp.Ge)


@rule
def integrate(integrand: Any, x: Any, low: Any, high: Any, sign: Sign = known_sign) -> Total:
    """∫ integrand dx from `low` up to `high`. `sign` speaks of the other symbols."""
    return _integrate(integrand, Domain(x, sp.S(low), sp.S(high), sign), MAX_DEPTH)


def _integrate(integrand: Any, span: Domain, depth: int) -> Total:
    if integrand == 0:
        return Total("finite", sp.S.Zero)
    x = running(span.side(sp.S.Zero) == 1, MAX_DEPTH - depth)
    inner, integrand = replace(span, x=x), integrand.xreplace({span.x: x})
    kinks = [node for node in sp.preorder_traversal(integrand) if isinstance(node, SWITCHES) and node.has(x)]
    total = _split(integrand, kinks[0], inner, depth) if kinks else _of_kernel(Kernel.of(integrand, inner), depth)
    return total.substituted(x, span.x)


def _split(integrand: Any, kink: Any, span: Domain, depth: int) -> Total:
    """At the point where the argument of an absolute value changes sign, or where one case gives way to another."""
    argument = kink.gts - kink.lts if kink.is_Relational else kink.args[0]

    def side(sign: int, part: Domain) -> Total:
        plain = {sp.Abs(argument): sign * argument, sp.sign(argument): sp.Integer(sign)}
        plain |= {kink: sp.S(sign > 0)} if kink.is_Relational else {}
        return _integrate(integrand.xreplace(plain), part, depth - 1)

    if constant := span.sign_of(argument):
        return side(constant, span)
    root = span.root(argument)
    if root is None or depth <= 0 or not (slope := span.sign(argument.diff(span.x))):
        return UNKNOWN
    if span.compare(span.low, root) != -1 or span.compare(root, span.high) != -1:
        return UNKNOWN
    halves = side(-slope, replace(span, high=root)), side(slope, replace(span, low=root))
    return added(halves, span.sign, independent=True)


def _of_kernel(kernel: Kernel, depth: int) -> Total:
    if (piece := match(kernel)) and (total := evaluated(piece, kernel.span.sign)).status != "unknown":
        return total
    if depth > 0:
        for rewriting in (_multiplied_out, _by_exponent, _substituted, _of_waves):
            if (total := rewriting(kernel, depth - 1)).status != "unknown":
                return total
    return UNKNOWN


def _multiplied_out(kernel: Kernel, depth: int) -> Total:
    """The small whole powers that stand in the way of a standard form, as a sum."""
    span, x = kernel.span, kernel.span.x
    whole = [base for base, power in kernel.powers.items() if power.is_Integer and 0 < power <= MAX_DEGREE]
    if sums := [base for base in whole if base.is_Add and not base.is_polynomial(x)]:
        rest = kernel.constant * kernel.without(sums[0]).shape
        terms = like_terms(sums[0] ** kernel.powers[sums[0]], x).items()
        return added((_integrate(rest * c * shape, span, depth) for shape, c in terms), span.sign, independent=False)
    u = _anchor(kernel, whole)
    ends = [x - span.low, span.high - x]  # these stay whole only if they make a Beta kernel with what is left
    if kernel.exponent or any(base not in (*whole, *ends) for base in kernel.powers):
        ends = []
    foreign = [base for base in whole if base.is_polynomial(x) and base != u and base not in ends]
    if not foreign:
        return UNKNOWN
    product = sp.Mul(*(base ** kernel.powers[base] for base in foreign))
    for base in foreign:
        kernel = kernel.without(base)
    terms = like_terms(product.xreplace({x: span.root(u) + x * u.diff(x)}), x).items()
    powers = sorted(((sp.degree(shape, x), c) for shape, c in terms if sp.expand(c) != 0), key=lambda term: term[0])
    return added((_of_kernel(kernel.times(c, u, k), depth) for k, c in powers), span.sign, independent=True)


def _anchor(kernel: Kernel, whole: list[Any]) -> Any:
    """The linear function in whose powers a polynomial factor is best written."""
    span, x = kernel.span, kernel.span.x
    if (middle := centre(kernel)) is not None:
        return x - middle
    kept = [base for base in kernel.powers if base not in whole and span.root(base) is not None]
    if kept:
        return max(kept, key=lambda base: base.diff(x) == 1)
    if x.is_positive and set(kernel.exponent) - {x}:
        return x
    return x - span.low if span.low.is_finite else span.high - x if span.high.is_finite else x


def _by_exponent(kernel: Kernel, depth: int) -> Total:
    """∫ f (log g)^k is the k-th derivative of ∫ f g^t at t = 0."""
    span = kernel.span
    found = [b for b, k in kernel.powers.items() if isinstance(b, sp.log) and k.is_Integer and 0 < k <= MAX_DEGREE]
    if not found:
        return UNKNOWN
    t = sp.Dummy("t", real=True)
    near = replace(span, sign=lambda e: span.sign(e.xreplace({t: sp.S.Zero})) or (None if e.has(t) else span.sign(e)))
    total = _integrate(kernel.constant * kernel.without(found[0]).shape * found[0].args[0] ** t, near, depth)
    if total.status != "finite":
        return UNKNOWN
    value = total.value.diff(t, kernel.powers[found[0]]).xreplace({t: sp.S.Zero})
    conditions = tuple(condition.xreplace({t: sp.S.Zero}) for condition in total.conditions)
    if value.has(sp.nan, sp.zoo, sp.meijerg, sp.Derivative, sp.Subs) or 0 in map(span.sign, conditions):
        return UNKNOWN
    return Total("finite", value, conditions, (), span.sign)


def _substituted(kernel: Kernel, depth: int) -> Total:
    span = kernel.span
    for u, new, old, slope in _substitutions(kernel):
        if not (direction := span.sign(slope)):
            continue
        low, high = [_image(new, span, end, direction * side) for end, side in ((span.low, -1), (span.high, 1))][
            ::direction
        ]
        integrand = kernel.constant * _changed(kernel, old) * direction * old.diff(u)
        total = _integrate(integrand, Domain(u, low, high, span.sign), depth - 1)
        if total.status != "unknown":
            return total.substituted(u, new)
    return UNKNOWN


def _changed(kernel: Kernel, old: Any) -> Any:
    """The kernel's shape with `old` for x, and e^(c log u) as u^c wherever it arises."""
    shape = kernel.shape.xreplace({kernel.span.x: old})
    (u,) = (symbol for symbol in old.free_symbols if isinstance(symbol, sp.Dummy) and symbol.name == "substitute")

    def as_power(exponential: Any) -> Any:
        terms = like_terms(exponential.args[0], u)
        power = sp.cancel(terms.pop(sp.log(u), sp.S.Zero))
        return u**power * sp.exp(sp.expand(terms.pop(sp.S.One, 0))) * sp.exp(sum(c * s for s, c in terms.items()))

    return shape.replace(lambda node: isinstance(node, sp.exp) and node.has(sp.log(u)), as_power)


def _image(new: Any, span: Domain, end: Any, side: int) -> Any:
    """The limit of a monotone function at an end of the span; `side` is 1 where it is greatest."""
    if not end.is_infinite and (value := new.xreplace({span.x: end})).is_finite is not False and value is not sp.nan:
        return value
    if side > 0:
        return sp.oo
    return -sp.oo if isinstance(new, sp.log) or span.root(new) is not None else sp.S.Zero


def _substitutions(kernel: Kernel) -> Iterator[tuple[Any, Any, Any, Any]]:
    """The new variable u, u in terms of x, x in terms of u, and something with the sign of du/dx."""
    span, x = kernel.span, kernel.span.x
    positive, real = sp.Dummy("substitute", positive=True), sp.Dummy("substitute", real=True)
    parts = (*kernel.exponent, *kernel.powers)
    nodes = [node for part in parts for node in sp.preorder_traversal(part) if node.has(x)]
    for node in nodes:
        if isinstance(node, sp.exp) and (root := span.root(node.args[0])) is not None:
            slope = node.args[0].diff(x)
            yield positive, node, root + sp.log(positive) / slope, slope
            return
    if span.low.is_finite and span.low != 0 and any(node.has(x - span.low) for node in nodes):
        yield positive, x - span.low, positive + span.low, sp.S.One
    if x.is_positive and sp.log(x) in nodes:
        side = -1 if span.compare(span.high, sp.S.One) in (0, -1) else 1
        yield real, sp.log(x**side, evaluate=False) if side < 0 else sp.log(x), sp.exp(side * real), sp.Integer(side)
    elif x.is_positive:
        for c in dict.fromkeys(node.exp for node in nodes if node.is_Pow and node.base == x and not node.exp.has(x)):
            yield positive, x**c, positive ** (1 / c), c


def _of_waves(kernel: Kernel, depth: int) -> Total:
    """A polynomial in x and in sines and cosines has an antiderivative without jumps, so SymPy's can be trusted."""
    span, shape = kernel.span, kernel.shape
    waves = [wave for wave in shape.atoms(sp.sin, sp.cos) if wave.has(span.x)]
    if not waves or span.low.is_infinite or span.high.is_infinite or not shape.is_polynomial(span.x, *waves):
        return UNKNOWN
    if any(span.root(wave.args[0]) is None or not span.sign(wave.args[0].diff(span.x)) for wave in waves):
        return UNKNOWN
    value = kernel.constant * sp.integrate(shape, (span.x, span.low, span.high))
    return UNKNOWN if value.has(sp.Integral, sp.Piecewise) else Total("finite", value, sign=span.sign)
