"""A product taken apart: the factors that are free of some names, and the kernel, with like powers collected."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

import sympy
from sympy import Expr

from ...algebra.rewriting import factored, gathered, scaled, size
from ...density.powers import Power, powers_of
from ...formula import tree as t
from ...formula.context import Context
from ...formula.evaluate import evaluate
from ...formula.numerals import numeral
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ...formula.values import Undefined
from ...frozen import frozen
from ...narrate.page import Page
from ...rules import rule
from .integration import Integration

MAX_FACTORIAL = 4  # a larger one is clearer as a Gamma function


def fraction(*factors: Formula, in_lowest_terms: bool = False) -> Formula:
    """The product on a single fraction bar, which sums, integrals and exponentials follow.

    Beside a letter its numbers are multiplied out. Alone they stay, to show the arithmetic, unless `in_lowest_terms`.
    """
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
    if in_lowest_terms or any(map(t.free_names, above + below)):
        above, below = _cancelled(above, below)
    return tidy(t.mul(t.Div(t.mul(*above), t.mul(*below)), *after))


def _cancelled(above: list[Formula], below: list[Formula]) -> tuple[list[Formula], list[Formula]]:
    """2M over 5, for 4M over 2·5."""
    top, bottom = (
        [f for f in side if isinstance(f, t.Number) and f.value and not f.decimals] for side in (above, below)
    )
    if len(top) + len(bottom) < 2:
        return above, below
    ratio = math.prod(f.value for f in top) / Fraction(math.prod(f.value for f in bottom))
    return (
        [t.number(ratio.numerator), *(f for f in above if f not in top)],
        [t.number(ratio.denominator), *(f for f in below if f not in bottom)],
    )


def _inverted(factor: Formula) -> Formula | None:
    """b^(a + N), for b^(-a - N)."""
    if not isinstance(factor, t.Pow):
        return None
    terms = factor.exponent.terms if isinstance(factor.exponent, t.Add) else (factor.exponent,)
    sizes = [term.body for term in terms if isinstance(term, t.Neg)]
    return factor.base ** t.add(*sizes) if len(sizes) == len(terms) else None


def under_one_root(work: Integration, *factors: Formula) -> Formula:
    """The product, with √(2πv)/√(2πw) as √(v/w)."""
    product = fraction(*factors, in_lowest_terms=True)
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
    powers: dict[Formula, Expr]
    exponent: dict[Expr, Expr]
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

    def _power(self, base: Formula, power: Expr) -> Formula:
        return t.call("sqrt", base) if power == sympy.S.Half else tidy(base ** self.work.page.write(power))

    def _times(self, coefficient: Expr, shape: Expr) -> Formula:
        negative = _is_subtracted(coefficient)
        term = self.work.page.write(scaled(_compact(-coefficient if negative else coefficient), shape))
        return t.Neg(term) if negative else term

    def _weighted(self, power: Expr, term: Formula) -> Formula:
        negative = _is_subtracted(power)
        term = tidy(self.work.page.write(-power if negative else power) * term)
        return t.Neg(term) if negative else term


def _compact(expression: Expr) -> Expr:
    """With the common factors of its sums outside them, which SymPy likes to multiply back in."""
    return min(gathered(expression), expression, key=size)


def _is_subtracted(coefficient: Expr) -> bool:
    return all(term.as_coeff_Mul()[0] < 0 for term in sympy.Add.make_args(coefficient))


def _log(base: Formula) -> Formula:
    if isinstance(base, t.Fold) and base.operator == "prod":
        return t.Fold("sum", t.call("log", base.body), base.variable, base.low, base.high, base.where)
    return t.call("log", base)


@rule
def separate(work: Integration, product: Formula, names: Iterable[Name]) -> Factors:
    page, names, merged = work.page, tuple(names), False
    constants: dict[Expr, list[Formula]] = {}
    powers: dict[Formula | Expr, Power] = {}
    exponent: dict[Expr, Expr] = defaultdict(int)
    for each in powers_of(page, Power(product, sympy.S.One), partial(_opens, work, names)):
        base, power, logarithm = each.base, each.exponent, None
        match base:
            case t.Call("exp", (argument,)):
                merged |= _holds(base, names) and bool(exponent.keys() - {1})
                logarithm = page.sympy(argument)
            case t.Call("gamma", (t.Number(k),)) if k.denominator == 1 and 0 < k <= MAX_FACTORIAL + 1:
                constants.setdefault(power, []).append(t.number(math.factorial(int(k) - 1)))
            case _ if not _holds(base, names):
                constants.setdefault(power, []).append(base)
            case t.Pow(inner, times) if not _holds(inner, names):
                merged, logarithm = True, page.sympy(times) * sympy.log(page.sympy(inner))
            case _:
                key = base if isinstance(base, t.Fold | t.Call) else page.sympy(base)
                merged |= key in powers
                powers[key] = Power(old.base, old.exponent + power) if (old := powers.get(key)) else each
        for coefficient, shape in () if logarithm is None else _terms(logarithm * power, list(map(page.sympy, names))):
            exponent[shape] += coefficient
    fixed = [_constant(page, bases, power) for power, bases in constants.items()]
    if (rest := exponent.pop(sympy.S.One, 0)) != 0:
        fixed.append(t.call("exp", page.write(sympy.Add(*map(_compact, sympy.Add.make_args(rest))))))
    kept = {each.base: total for each in powers.values() if (total := _collected(each.exponent)) != 0}
    return Factors(work, under_one_root(work, *fixed), kept, {x: c for x, c in exponent.items() if c != 0}, merged)


def _holds(formula: Formula, names: Iterable[Name]) -> bool:
    return not t.free_names(formula).isdisjoint(name.text for name in names)


def _opens(work: Integration, names: tuple[Name, ...], power: Power) -> bool:
    """(ab)^p is a^p b^p for a whole p, or if at most one factor is not known to be positive."""
    is_whole, varies = power.exponent.is_Integer, _holds(power.base, names)
    match power.base:
        case t.Mul() | t.Div():
            return is_whole or varies and sum(work.sign(work.page.sympy(f)) != 1 for f in power.base.children()) < 2
        case t.Pow(base, exponent):
            return varies and not _holds(exponent, names) and (is_whole or work.sign(work.page.sympy(base)) == 1)
    return varies and getattr(power.base, "function", "") == "sqrt"


def _collected(power: Expr) -> Expr:
    return min(sympy.expand(power), power, key=sympy.count_ops) if power.is_Add else power


def _terms(exponent: Expr, symbols: list[Expr]) -> Iterator[tuple[Expr, Expr]]:
    for term in sympy.Add.make_args(exponent):
        coefficient, shape = term.as_independent(*symbols, as_Add=False)
        if shape.is_Add:
            yield from ((coefficient * inner, each) for inner, each in _terms(shape, symbols))
        else:
            yield coefficient, shape


def _constant(page: Page, bases: list[Formula], power: Expr) -> Formula:
    if power in (1, -1):
        return fraction(*(base if power == 1 else t.Div(ONE, base) for base in bases))
    base = page.write(page.sympy(t.mul(*bases)))
    return page.write(page.sympy(base) ** power) if power.is_Rational or base == ONE else base ** page.write(power)


def worked_out(formula: Formula) -> Formula:
    """Does the arithmetic between plain numbers, and leaves powers and functions as they are."""
    if all(isinstance(node, t.Number | t.Add | t.Neg | t.Mul | t.Div) for node in formula.walk()):
        with suppress(Undefined):
            return numeral(evaluate(formula, Context()))
    return tidy(formula.map(worked_out))
