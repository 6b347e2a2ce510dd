"""An expression as a written formula."""

from __future__ import annotations

from itertools import groupby

from ...formula.tree import (
    ZERO_ARRAY,
    Add,
    Call,
    Fold,
    Formula,
    Identity,
    Index,
    Neg,
    Number,
    Transpose,
    add,
    call,
    mul,
    number,
)
from .expression import SCALAR, Bracket, Expression, Factor, LogDet, SampleSum, Shape, Symbol, Term, Trace, Word


def write(expression: Expression) -> Formula:
    if not expression.terms:
        return number(0) if expression.shape == SCALAR else ZERO_ARRAY
    terms = [_spliced(term) for term in expression.terms]
    if terms[0].number < 0 and len(terms) == 2 and terms[1].number > 0:
        terms.reverse()
    return add(*(_term(term, expression.shape) for term in terms))


def _spliced(term: Term) -> Term:
    """Without the brackets that hold a single term, which serve only to keep a form."""
    result = term.coefficient
    for factor in term.word:
        part = Term(word=(factor,))
        if isinstance(factor.core, Bracket) and len(factor.core.body.terms) == 1:
            inner = _spliced(factor.core.body.terms[0])
            inner = inner.T if factor.transposed else inner
            part = inner if not factor.inverted else reciprocal(inner) if len(inner.word) < 2 else part
        result *= part
    return result


def reciprocal(term: Term) -> Term:
    """The inverse of a term whose factors are all square."""
    word = tuple(factor.inverse for factor in reversed(term.word))
    return Term(1 / term.number, tuple((base, -power) for base, power in term.scalars), word)


def _term(term: Term, shape: Shape) -> Formula:
    """A fraction of scalars, and after it the functions, sums and matrices."""
    powers: dict[Formula, int] = {}
    for item, power in (*term.scalars, *((factor, 1) for factor in term.word if factor.shape == SCALAR)):
        base = _core(item) if isinstance(item, Factor) else item
        powers[base] = powers.get(base, 0) + (-power if isinstance(item, Factor) and item.inverted else power)
    word = _oriented(tuple(factor for factor in term.word if factor.shape != SCALAR), shape)
    matrices = [_factor(factor, len(list(run))) for factor, run in groupby(word)] or [Identity(shape[0])] * (
        shape != SCALAR
    )
    above = sorted(((base, power) for base, power in powers.items() if power > 0), key=lambda item: _weight(item[0]))
    heavy = 1 if matrices or any(_weight(base) > 1 for base, _ in above) else 2
    top = [_power(base, power) for base, power in above if _weight(base) < heavy]
    after = [_power(base, power) for base, power in above if _weight(base) >= heavy] + matrices
    bottom = [_power(base, -power) for base, power in powers.items() if power < 0]
    size = abs(term.number)
    top = [number(size.numerator)] * (size.numerator != 1) + top
    bottom = [number(size.denominator)] * (size.denominator != 1) + bottom
    body = mul(mul(*top) / mul(*bottom), *after) if bottom else mul(*top, *after)
    return Neg(body) if term.number < 0 else body


def _weight(base: Formula) -> float:
    """Decimals come first, then symbols, the members of sequences, brackets, and what reaches to the right."""
    if isinstance(base, Call | Fold):
        return 2
    if isinstance(base, Add):
        return 0 if _is_count(base) else 1
    return -1 if isinstance(base, Number) else 0.5 if isinstance(base, Index) else 0


def _is_count(base: Add) -> bool:
    last = base.terms[-1]
    return isinstance(last, Neg) and isinstance(last.body, Number)


def _power(base: Formula, power: int) -> Formula:
    return base if power == 1 else base**power


def _oriented(word: Word, shape: Shape) -> Word:
    def leads(factor: Factor) -> bool:
        return isinstance(factor.core, Symbol) and factor.core.leads

    return Term(word=word).T.word if word and shape == SCALAR and leads(word[-1]) and not leads(word[0]) else word


def _factor(factor: Factor, times: int) -> Formula:
    body = Transpose(_core(factor)) if factor.transposed else _core(factor)
    return _power(body, -times if factor.inverted else times)


def _core(factor: Factor) -> Formula:
    match factor.core:
        case Symbol(formula):
            return formula
        case SampleSum(body, span):
            return Fold("sum", write(body), span.index, number(span.first), span.last)
        case Trace(body):
            return call("tr", write(body))
        case LogDet(body):
            return call("log", write(body) if body.shape == SCALAR else call("det", write(body)))
    return write(factor.core.body)
