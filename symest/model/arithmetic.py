"""The little arithmetic that anyone does while filling in a formula: 2 - 1 is 1, and (θ + 1) - θ is 1."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction

from ..formula.numerals import numeral
from ..formula.tidy import tidy
from ..formula.tree import Add, Call, Div, Formula, Mul, Neg, Number, Pow, add, mul, number


def fill(template: Formula, arguments: Mapping[Formula, Formula]) -> Formula:
    """The template with the arguments put in. They themselves stay as they were written."""

    def filled(node: Formula) -> Formula:
        if node in arguments:
            return arguments[node]
        changed = node.map(filled)
        return changed if changed == node else settle(changed)

    return tidy(filled(template))


def settle(formula: Formula) -> Formula:
    """Collects like terms and numeric factors at the top of the formula, where there are some to collect."""
    match formula:
        case Add():
            return _collected(formula)
        case Neg(Neg(body)):
            return body
        case Mul(factors):
            flat = mul(*factors)
            parts = flat.factors if isinstance(flat, Mul) else (flat,)
            late = any(_rational(part) is not None for part in parts[1:])
            return _scaled(*_split(flat), formula) if late else flat
        case Div(top, bottom) if size := _rational(bottom):
            coefficient, rest = _split(top)
            if (
                rest is None
                or size.denominator > 1
                and isinstance(bottom, Div)
                or (coefficient / size).denominator == 1
            ):
                return _scaled(coefficient / size, rest, formula)
        case Pow(Call("sqrt", (square,)), exponent) if exponent == number(2):
            return square
        case Pow(base, Number(exponent)) if exponent == 2 and (size := _rational(base)) is not None:
            return _scaled(size**2, None, formula)
    return formula


def count(first: Formula, last: Formula) -> Formula:
    """How many whole numbers there are from `first` to `last`."""
    return last if first == number(1) else settle(last - first + 1)


def _rational(formula: Formula) -> Fraction | None:
    match formula:
        case Number(value):
            return value
        case Neg(body) if (size := _rational(body)) is not None:
            return -size
        case Div(Number(top), Number(bottom)) if bottom:
            return top / bottom
    return None


def _split(term: Formula) -> tuple[Fraction, Formula | None]:
    """A term's numeric coefficient, and what it multiplies."""
    if (size := _rational(term)) is not None:
        return size, None
    if isinstance(term, Neg):
        coefficient, rest = _split(term.body)
        return -coefficient, rest
    if isinstance(term, Div) and (size := _rational(term.denominator)):
        coefficient, rest = _split(term.numerator)
        return coefficient / size, rest
    if isinstance(term, Mul):
        coefficient, others = Fraction(1), []
        for size, rest in map(_split, term.factors):
            coefficient *= size
            others += [] if rest is None else [rest]
        return coefficient, mul(*others) if others else None
    return Fraction(1), term


def _scaled(coefficient: Fraction, rest: Formula | None, like: Formula) -> Formula:
    """In decimals if `like` has any."""
    if coefficient < 0:
        return Neg(_scaled(-coefficient, rest, like))
    size = numeral(coefficient, any(isinstance(node, Number) and node.decimals for node in like.walk()))
    if rest is None or not coefficient:
        return size
    top, bottom = (size.numerator, size.denominator) if isinstance(size, Div) else (size, None)
    product = rest if top == number(1) else top * rest
    return product if bottom is None else product / bottom


def _terms(formula: Formula, sign: int = 1) -> Iterator[tuple[Fraction, Formula | None]]:
    if isinstance(formula, Add):
        for term in formula.terms:
            yield from _terms(term, sign)
    elif isinstance(formula, Neg):
        yield from _terms(formula.body, -sign)
    else:
        coefficient, rest = _split(formula)
        yield sign * coefficient, rest


def _collected(formula: Add) -> Formula:
    terms = list(_terms(formula))
    totals: dict[Formula | None, Fraction] = {}
    for coefficient, rest in terms:
        totals[rest] = totals.get(rest, Fraction(0)) + coefficient
    if len(totals) == len(terms):
        return add(*(term for term in map(settle, formula.terms) if _rational(term) != 0))
    return add(*(_scaled(coefficient, rest, formula) for rest, coefficient in totals.items() if coefficient))
