"""An integrand taken apart: a constant, powers of irreducible bases, and an exponential."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import sympy as sp

from ...frozen import frozen
from ..factoring import factorised
from ..rewriting import differentiated, multiplied_out
from .products import Sign


@cache
def running(positive: bool, level: int) -> Any:
    """The variable of integration at this level of rewriting. With a new one each time, SymPy could recall nothing."""
    return sp.Dummy("x", **{"positive" if positive else "real": True})


def raised(base: Any, exponent: Any) -> Any:
    """SymPy takes milliseconds to make sure that the exponent of 1 is finite."""
    return base if base == 1 else base**exponent


@frozen
class Domain:
    """The open interval over which `x` runs."""

    x: Any
    low: Any
    high: Any
    sign: Sign

    def compare(self, left: Any, right: Any) -> int | None:
        if left == right:
            return 0
        if left.is_infinite or right.is_infinite:
            return 1 if left == sp.oo or right == -sp.oo else -1
        return self.sign(left - right)

    def side(self, point: Any) -> int | None:
        """The sign of x - point, if it is the same throughout."""
        if self.compare(self.low, point) in (0, 1):
            return 1
        return -1 if self.compare(self.high, point) in (0, -1) else None

    def root(self, base: Any) -> Any:
        """Where a linear base is zero; None for any other."""
        slope = differentiated(base, self.x)
        if slope.has(self.x) or slope == 0:
            return None
        root = -base.xreplace({self.x: sp.S.Zero}) / slope
        return root if root.is_Atom else sp.cancel(root)

    def sign_of(self, base: Any) -> int | None:
        if (root := self.root(base)) is not None:
            side, slope = self.side(root), self.sign(differentiated(base, self.x))
            return side * slope if side and slope else None
        constant, rest = base.as_independent(self.x, as_Add=True)
        if rest.has(sp.exp, sp.log) and len(sp.Add.make_args(rest)) == 1 or base.is_polynomial(self.x):
            u = sp.Dummy(positive=True)
            inside = self.low + u if self.high == sp.oo else self.low + (self.high - self.low) / (1 + u)
            if self.low.is_finite and (found := _sign_by_terms(sp.together(base.xreplace({self.x: inside})), u, self)):
                return found
        return _sign_by_terms(base, self.x, self)


def _sign_by_terms(expression: Any, x: Any, span: Domain) -> int | None:
    """The sign of a fraction in which the terms above, and those below, have one sign."""
    result = 1
    for part in sp.fraction(expression):
        terms = like_terms(part, x)
        signs = {span.sign(c) if shape.is_positive else None for shape, c in terms.items()}
        if signs not in ({1}, {-1}):
            return None
        result *= signs.pop() or 1
    return result


def like_terms(expression: Any, x: Any) -> dict[Any, Any]:
    """A sum as {function of x: its coefficient}. Coefficients are left as written, and so are functions' arguments."""
    terms: dict[Any, Any] = defaultdict(int)
    if not expression.has(x):
        terms[sp.S.One] = expression
    elif expression.is_Add:
        for part in expression.args:
            for shape, coefficient in like_terms(part, x).items():
                terms[shape] += coefficient
    elif expression.is_Mul or expression.is_Pow and expression.exp.is_Integer and 1 < expression.exp <= 12:
        first, *others = expression.args if expression.is_Mul else [expression.base] * expression.exp
        for shape, coefficient in like_terms(first, x).items():
            for other, factor in like_terms(sp.Mul(*others), x).items():
                terms[shape * other] += coefficient * factor
    elif expression.is_Pow and expression.base.is_Mul and x.is_positive and not expression.exp.has(x):
        coefficient, shape = expression.base.as_independent(x)
        whole = shape.is_positive or expression.exp.is_Integer
        terms[shape**expression.exp if whole else expression] = coefficient**expression.exp if whole else sp.S.One
    else:
        terms[expression] = sp.S.One
    return {shape: coefficient for shape, coefficient in terms.items() if coefficient != 0}


@frozen
class Kernel:
    """constant · Π base^power · exp(Σ coefficient · shape). A linear base is x - r or r - x, whichever is positive."""

    span: Domain
    constant: Any
    powers: Mapping[Any, Any]
    exponent: Mapping[Any, Any]

    @staticmethod
    def of(integrand: Any, span: Domain) -> Kernel:
        parts = _Parts(span)
        parts.take(integrand, sp.S.One)
        powers = {base: power for base, power in parts.powers.items() if not _vanishes(power)}
        exponent = {shape: c for shape, c in parts.exponent.items() if not _vanishes(c)}
        return Kernel(span, parts.constant, powers, exponent)

    @property
    def shape(self) -> Any:
        """The integrand without its constant."""
        exponential = sp.exp(sp.Add(*(coefficient * shape for shape, coefficient in self.exponent.items())))
        return sp.Mul(*(base**power for base, power in self.powers.items()), exponential)

    def without(self, base: Any) -> Kernel:
        return replace(self, powers={other: power for other, power in self.powers.items() if other != base})

    def times(self, coefficient: Any, base: Any, power: Any) -> Kernel:
        powers = {**self.powers, base: self.powers.get(base, 0) + power}
        return replace(self, constant=self.constant * coefficient, powers={b: p for b, p in powers.items() if p != 0})


class _Parts:
    def __init__(self, span: Domain) -> None:
        self.span, self.x = span, span.x
        self.constant = sp.S.One
        self.powers: dict[Any, Any] = defaultdict(int)
        self.exponent: dict[Any, Any] = defaultdict(int)

    def take(self, factor: Any, power: Any) -> None:
        """Multiplies by factor^power. Unless the power is an integer, the factor is positive."""
        base, exponent = factor.as_base_exp()
        if not factor.has(self.x):
            self.constant *= raised(factor, power)
        elif exponent.has(self.x):
            self._take_exponential(exponent * sp.log(base) * power)
        elif exponent != 1:
            if power.is_integer or not exponent.is_even or self.span.sign_of(base) == 1:
                self.take(base, exponent * power)
            else:
                self.powers[factor] += power
        elif not self._take_factors(factor if factor.is_Mul else _factored(factor, self.x), power):
            self.powers[factor] += power

    def _take_factors(self, product: Any, power: Any) -> bool:
        """Splits a product into positive factors, if the power allows it."""
        constant, rest = product.as_independent(self.x, as_Add=False)
        factors = []
        for factor in sp.Mul.make_args(rest):
            base, exponent = factor.as_base_exp()
            if exponent.has(self.x) or not exponent.is_Integer:
                factors.append((factor, sp.S.One, True))
                continue
            if (root := self.span.root(base)) is not None:
                side = self.span.side(root)
                positive = side is not None
                side = side or self.span.sign(differentiated(base, self.x)) or 1
                constant *= (side * differentiated(base, self.x)) ** exponent
                base = side * (self.x - root)
            elif side := self.span.sign_of(base):
                constant, base, positive = constant * side**exponent, side * base, True
            else:
                positive = False
            factors.append((base, exponent, positive))
        unsigned = [exponent for _, exponent, positive in factors if not positive]
        if unsigned and not power.is_integer:
            side = self.span.sign(constant)
            if len(unsigned) > 1 or unsigned[0].is_even or not side:
                return False
            constant *= side
            factors = [(base if positive else side * base, exponent, positive) for base, exponent, positive in factors]
        self.constant *= raised(constant, power)
        for base, exponent, _ in factors:
            if product.is_Mul and base.is_Add and self.span.root(base) is None or base.as_base_exp()[1] != 1:
                self.take(base, exponent * power)
            else:
                self.powers[base] += exponent * power
        return True

    def _take_exponential(self, exponent: Any) -> None:
        exponent = exponent.replace(lambda node: isinstance(node, sp.log) and node.has(self.x), self._logarithm)
        for shape, coefficient in like_terms(exponent, self.x).items():
            if shape == 1:
                self.constant *= sp.exp(coefficient)
            elif isinstance(shape, sp.log):
                self.take(shape.args[0], coefficient)
            else:
                self.exponent[shape] += coefficient

    def _logarithm(self, logarithm: Any) -> Any:
        """log(c x^k) as log c + k log x."""
        constant, rest = logarithm.args[0].as_independent(self.x, as_Add=False)
        base, power = rest.as_base_exp()
        if base == self.x and base.is_positive and not power.has(self.x):
            return sp.log(constant) + power * sp.log(base)
        return logarithm


def _vanishes(e: Any) -> bool:
    return bool(multiplied_out(sp.S(e)) == 0)


def _factored(base: Any, x: Any) -> Any:
    """A sum as a product, where its factors in x can be found cheaply."""
    if not base.is_Add or not differentiated(base, x).has(x):
        return base
    if base.is_rational_function(x):
        return factorised(base)
    return sp.together(base) if any(sp.denom(term).is_Add for term in base.args) else base
