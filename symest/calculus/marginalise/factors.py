"""A product taken apart: the factors that are free of some names, and the kernel, with like powers collected."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import sympy

from ...algebra.rewriting import factored, gathered, scaled, size
from ...formula import tree as t
from ...formula.context import Context
from ...formula.evaluate import evaluate
from ...formula.numerals import numeral
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ...formula.values import Undefined
from ...frozen import frozen
from ...rules import rule
from .integration import Integration

MAX_FACTORIAL = 4  # a larger one is clearer as a Gamma function


def fraction(*factors: Formula) -> Formula:
    """The product on a single fraction bar, which sums, integrals and exponentials follow."""
    above: list[Formula] = []
    below: list[Formula] = []
    after: list[Formula] = []
    for factor in (part for each in factors for part in _parts(tidy(each))):
        if isinstance(factor, t.Div):
            above += _parts(factor.numerator)
            below += _parts(factor.denominator)
        else:
            follows = isinstance(factor, t.Fold | t.Integral | t.Between) or getattr(factor, "function", "") == "exp"
            (after if follows else above).append(factor)
    above, below = (
        [f for f in these if not _inverted(f)] + [turned for f in those if (turned := _inverted(f))]
        for these, those in ((above, below), (below, above))
    )
    for common in tuple(above):
        if common in below:
            above.remove(common)
            below.remove(common)
    return tidy(t.mul(t.Div(t.mul(*above), t.mul(*below)), *after))


def _inverted(factor: Formula) -> Formula | None:
    """b^(a + N), for b^(-a - N)."""
    if not isinstance(factor, t.Pow):
        return None
    terms = factor.exponent.terms if isinstance(factor.exponent, t.Add) else (factor.exponent,)
    sizes = [term.body for term in terms if isinstance(term, t.Neg)]
    return factor.base ** t.add(*sizes) if len(sizes) == len(terms) else None


def under_one_root(work: Integration, *factors: Formula) -> Formula:
    """The product, with √(2πv)/√(2πw) as √(v/w)."""
    product = fraction(*factors)
    front, *rest = _parts(product)
    above, below = (front.numerator, front.denominator) if isinstance(front, t.Div) else (product, ONE)
    (top, above), (bottom, below) = _radicands(above), _radicands(below)
    if len(top) + len(bottom) < 2:
        return product
    radicand = factored(work.page.sympy(t.mul(*top) / t.mul(*bottom)))
    turned = sympy.numer(radicand) == 1
    radicand = 1 / radicand if turned else radicand
    write = work.page.write
    root = write(sympy.sqrt(radicand)) if radicand.has(sympy.pi**2) else t.call("sqrt", write(radicand))
    return fraction(above / below, reciprocal(root) if turned else root, *rest * isinstance(front, t.Div))


def _radicands(product: Formula) -> tuple[list[Formula], Formula]:
    """What stands under each square root, and the other factors."""
    roots = [f for f in _parts(product) if isinstance(f, t.Call) and f.function == "sqrt"]
    return [root.arguments[0] for root in roots], t.mul(*(f for f in _parts(product) if f not in roots))


def reciprocal(formula: Formula) -> Formula:
    return fraction(*(t.Div(f.denominator, f.numerator) if isinstance(f, t.Div) else 1 / f for f in _parts(formula)))


def _parts(formula: Formula) -> tuple[Formula, ...]:
    return formula.factors if isinstance(formula, t.Mul) else (formula,)


@frozen
class Factors:
    """constant · Π base^power · exp(Σ coefficient · shape). The bases are as written; the rest is SymPy's.

    `merged` says whether two factors were made one.
    """

    work: Integration
    constant: Formula
    powers: dict[Formula, Any]
    exponent: dict[Any, Any]
    merged: bool

    @property
    def terms(self) -> list[Formula]:
        """Of the exponent."""
        return [self._times(coefficient, shape) for shape, coefficient in self.exponent.items()]

    @property
    def kernel(self) -> Formula:
        above, below = [], []
        for base, power in sorted(self.powers.items(), key=lambda pair: not isinstance(pair[0], Name)):
            if power.is_Rational and power < 0 and not (self.exponent and isinstance(base, Name)):
                below.append(self._power(base, -power))
            else:
                above.append(self._power(base, power))
        folds = [factor for factor in above if isinstance(factor, t.Fold)]
        exponential = [t.call("exp", t.add(*self.terms))] * bool(self.exponent)
        front = t.Div(t.mul(*(factor for factor in above if factor not in folds)), t.mul(*below))
        return tidy(t.mul(front, *exponential, *folds))

    @property
    def logarithm(self) -> Formula:
        """Of the kernel."""
        logs = (self._weighted(power, _log(base)) for base, power in self.powers.items())
        return t.add(*logs, *self.terms)

    def _power(self, base: Formula, power: Any) -> Formula:
        return t.call("sqrt", base) if power == sympy.S.Half else tidy(base ** self.work.page.write(power))

    def _times(self, coefficient: Any, shape: Any) -> Formula:
        negative = _is_subtracted(coefficient)
        term = self.work.page.write(scaled(_compact(-coefficient if negative else coefficient), shape))
        return t.Neg(term) if negative else term

    def _weighted(self, power: Any, term: Formula) -> Formula:
        negative = _is_subtracted(power)
        term = tidy(self.work.page.write(-power if negative else power) * term)
        return t.Neg(term) if negative else term


def _compact(expression: Any) -> Any:
    """With the common factors of its sums outside them, which SymPy likes to multiply back in."""
    return min(gathered(expression), expression, key=size)


def _is_subtracted(coefficient: Any) -> bool:
    return all(term.as_coeff_Mul()[0] < 0 for term in sympy.Add.make_args(coefficient))


def _log(base: Formula) -> Formula:
    if isinstance(base, t.Fold) and base.operator == "prod":
        return t.Fold("sum", t.call("log", base.body), base.variable, base.low, base.high, base.where)
    return t.call("log", base)


@rule
def separate(work: Integration, product: Formula, names: Iterable[Name]) -> Factors:
    sorter = _Sorter(work, tuple(names))
    sorter.take(product, sympy.S.One)
    page = work.page
    constants = [sorter.constant(bases, power) for power, bases in sorter.constants.items()]
    if (rest := sorter.exponent.pop(sympy.S.One, 0)) != 0:
        constants.append(t.call("exp", page.write(sympy.Add(*map(_compact, sympy.Add.make_args(rest))))))
    powers = {base: total for base, power in sorter.powers.values() if (total := _collected(power)) != 0}
    exponent = {shape: coefficient for shape, coefficient in sorter.exponent.items() if coefficient != 0}
    return Factors(work, under_one_root(work, *constants), powers, exponent, sorter.merged)


def _collected(power: Any) -> Any:
    return min(sympy.expand(power), power, key=sympy.count_ops) if power.is_Add else power


class _Sorter:
    def __init__(self, work: Integration, names: tuple[Name, ...]) -> None:
        self.work, self.page = work, work.page
        self.names, self.symbols = {name.text for name in names}, [work.page.sympy(name) for name in names]
        self.constants: dict[Any, list[Formula]] = {}
        self.powers: dict[Any, tuple[Formula, Any]] = {}
        self.exponent: dict[Any, Any] = {}
        self.merged = False

    def varies(self, formula: Formula) -> bool:
        return not self.names.isdisjoint(t.free_names(formula))

    def take(self, factor: Formula, power: Any) -> None:
        """Multiplies by factor^power."""
        sympy_of = self.page.sympy
        match factor:
            case t.Call("exp", (argument,)):
                self.merged |= self.varies(factor) and bool(self.exponent.keys() - {1})
                self._exponential(sympy_of(argument) * power)
            case t.Mul(factors) if self._splits(factor, power):
                for each in factors:
                    self.take(each, power)
            case t.Div(top, bottom) if self._splits(factor, power):
                self.take(top, power)
                self.take(bottom, -power)
            case t.Call("gamma", (t.Number(k),)) if k.denominator == 1 and 0 < k <= MAX_FACTORIAL + 1:
                self.take(t.number(math.factorial(int(k) - 1)), power)
            case _ if not self.varies(factor):
                self.constants.setdefault(power, []).append(factor)
            case t.Group(body):
                self.take(body, power)
            case t.Call("sqrt", (base,)):
                self.take(base, power / 2)
            case t.Pow(base, exponent) if self.varies(exponent) and not self.varies(base):
                self.merged = True
                self._exponential(sympy_of(exponent) * power * sympy.log(sympy_of(base)))
            case t.Pow(base, exponent) if not self.varies(exponent) and (power.is_Integer or self._is_positive(base)):
                self.take(base, sympy_of(exponent) * power)
            case _:
                key = factor if isinstance(factor, t.Fold | t.Call) else sympy_of(factor)
                self.merged |= key in self.powers
                base, so_far = self.powers.get(key, (factor, 0))
                self.powers[key] = base, so_far + power

    def _splits(self, product: Formula, power: Any) -> bool:
        """(ab)^p is a^p b^p for a whole p, or if at most one factor is not known to be positive."""
        return (
            power.is_Integer or self.varies(product) and sum(not self._is_positive(f) for f in product.children()) < 2
        )

    def _is_positive(self, formula: Formula) -> bool:
        return self.work.sign(self.page.sympy(formula)) == 1

    def _exponential(self, exponent: Any) -> None:
        for coefficient, shape in self._terms(exponent):
            self.exponent[shape] = self.exponent.get(shape, 0) + coefficient

    def _terms(self, expression: Any) -> Iterator[tuple[Any, Any]]:
        for term in sympy.Add.make_args(expression):
            coefficient, shape = term.as_independent(*self.symbols, as_Add=False)
            if shape.is_Add:
                yield from ((coefficient * inner, each) for inner, each in self._terms(shape))
            else:
                yield coefficient, shape

    def constant(self, bases: list[Formula], power: Any) -> Formula:
        if power in (1, -1):
            return fraction(*(base if power == 1 else t.Div(ONE, base) for base in bases))
        base = self.page.write(self.page.sympy(t.mul(*bases)))
        if power.is_Rational or not t.free_names(base) and base == ONE:
            return self.page.write(self.page.sympy(base) ** power)
        return base ** self.page.write(power)


def worked_out(formula: Formula) -> Formula:
    """Does the arithmetic between plain numbers, and leaves powers and functions as they are."""
    if all(isinstance(node, t.Number | t.Add | t.Neg | t.Mul | t.Div) for node in formula.walk()):
        with suppress(Undefined):
            return numeral(evaluate(formula, Context()))
    return tidy(formula.map(worked_out))
