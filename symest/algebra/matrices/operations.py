"""Inverses, traces, determinants, sums over the sample, brackets and substitution."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from operator import mul

from ...formula.tree import Formula, Number
from ...rules import NoMatch
from .expression import (
    ONE,
    SCALAR,
    Bracket,
    Expression,
    Factor,
    LogDet,
    SampleSum,
    Scalar,
    Span,
    Symbol,
    Term,
    Trace,
    added,
    identity,
    names_in,
    product,
    scalar,
)
from .writing import reciprocal, write

Change = Callable[[Factor], Expression | None]


def size(formula: Formula) -> Expression:
    """A count or a dimension, as a scalar."""
    return scalar(ONE) * formula.value if isinstance(formula, Number) else scalar(formula)


def bracket(expression: Expression, label: str = "") -> Expression:
    """One factor, whatever the expression. A row is written as a transposed column."""
    return bracket(expression.T, label).T if expression.is_row else product(Factor(Bracket(expression, label)))


def held(expression: Expression) -> Expression:
    """One term: a sum goes into brackets, and leaves its sign outside if it opens with a minus."""
    if len(expression.terms) < 2:
        return expression
    if expression.terms[0].number < 0:
        return -held(-expression)
    if expression.is_isotropic:
        return scalar(write(Expression(expression.terms))) * identity(expression.shape[0])
    return bracket(expression)


def inverse(expression: Expression) -> Expression:
    if not expression.terms:
        raise NoMatch
    (term,) = held(expression).terms
    if len(term.word) > 1:
        term = replace(term, word=(Factor(Bracket(product(*term.word))),))
    return Expression((reciprocal(term),), expression.shape)


def trace(expression: Expression) -> Expression:
    if expression.shape == SCALAR:
        return expression
    return added(
        Expression((term.coefficient,))
        * (product(Factor(Trace(product(*term.word)))) if term.word else size(expression.shape[0]))
        for term in expression.terms
    )


def log_det(expression: Expression, apart: Iterable[str] = ()) -> Expression:
    """log det(cA) = d log c + log det A for each positive scalar c named in `apart`, and log det A⁻¹ = -log det A."""
    (term,) = held(expression).terms
    names, rows = set(apart), expression.shape[0]
    taken = [(base, power) for base, power in term.scalars if names_in(base) & names]
    parts = [size(rows) * _log(scalar(base)) * power for base, power in taken]
    rest = replace(term, scalars=tuple(item for item in term.scalars if item not in taken))
    if rest.coefficient != Term():
        parts.append(size(rows) * _log(Expression((rest.coefficient,))))
    if len(rest.word) == 1 and rest.word[0].inverted:
        parts.append(-_log(product(rest.word[0].inverse)))
    elif rest.word:
        parts.append(_log(product(*rest.word)))
    return added(parts)


def _log(body: Expression) -> Expression:
    first, *others = body.terms
    if not others and first.number == 1 and first.scalars and all(power < 0 for _, power in first.scalars):
        return -_log(inverse(body))
    return product(Factor(LogDet(body)))


def total(expression: Expression, span: Span | None) -> Expression:
    """The sum over the span, term by term, with whatever is free of the index taken out at either end."""
    if span is None:
        return expression
    return Expression.of((_summed(term, span) for term in expression.terms), expression.shape)


def _summed(term: Term, span: Span) -> Term:
    index = span.index.text
    inside = tuple(item for item in term.scalars if index in names_in(item[0]))
    outside = Term(term.number, tuple(item for item in term.scalars if item not in inside))
    varying = [k for k, factor in enumerate(term.word) if index in factor.names]
    if not varying:
        count = scalar(Factor(SampleSum(Expression((Term(scalars=inside),)), span))) if inside else size(span.count)
        return count.terms[0] * replace(outside, word=term.word)
    start, stop = varying[0], varying[-1] + 1
    body = Expression((Term(scalars=inside),)) * product(*term.word[start:stop])
    summed = Factor(SampleSum(body.T, span)).T if body.is_row else Factor(SampleSum(body, span))
    return replace(outside, word=(*term.word[:start], summed, *term.word[stop:]))


def rebuild(expression: Expression, change: Change) -> Expression:
    """Puts `change(factor)` in place of each factor's core; where that is None, works on what the core holds."""
    terms: list[Term] = []
    for term in expression.terms:
        partial = [Term(term.number)]
        for new in [_rebuilt_scalar(*item, change) for item in term.scalars] + [_rebuilt(f, change) for f in term.word]:
            partial = [left * right for left in partial for right in new.terms]
        terms += partial
    return Expression.of(terms, expression.shape)


def _rebuilt(factor: Factor, change: Change) -> Expression:
    new = change(factor) or _rebuilt_core(factor, change)
    new = new.T if factor.transposed else new
    return inverse(new) if factor.inverted else new


def _rebuilt_scalar(base: Scalar, power: int, change: Change) -> Expression:
    new = _rebuilt(base, change) if isinstance(base, Factor) else None
    if new is None or not new.commutes:
        return scalar(base if new is None else loosened(new), power)
    return reduce(mul, [new if power > 0 else inverse(new)] * abs(power))


def loosened(expression: Expression) -> Factor:
    """A 1 by 1 expression as one factor, which can stand among the scalars."""
    word = expression.terms[0].word if expression.terms else ()
    return word[0] if len(word) == 1 and expression == product(*word) else Factor(Bracket(expression))


def _rebuilt_core(factor: Factor, change: Change) -> Expression:
    core = factor.core
    if isinstance(core, Symbol) or (body := rebuild(core.body, change)) == core.body:
        return product(Factor(core))
    if isinstance(core, SampleSum):
        return total(body, core.span)
    return held(body) if isinstance(core, Bracket) else trace(body) if isinstance(core, Trace) else log_det(body)


def substitute(expression: Expression, replacements: Mapping[Formula, Expression]) -> Expression:
    """Replaces symbols that stand as factors."""
    return rebuild(expression, lambda f: replacements.get(f.core.formula) if isinstance(f.core, Symbol) else None)


def expand(expression: Expression, names: Iterable[str]) -> Expression:
    """Multiplies out the brackets that hold one of the names."""
    wanted = set(names)

    def opened(factor: Factor) -> Expression | None:
        if isinstance(factor.core, Bracket) and factor.names & wanted and not factor.inverted:
            return expand(factor.core.body, wanted)
        return None

    return rebuild(expression, opened)


def upright(expression: Expression, unknown: Symbol) -> Expression:
    """With uᵀx for xᵀu in each bracket that is a number, so that multiplying it out leaves x at the end of a word."""

    def turned(factor: Factor) -> Expression | None:
        if not isinstance(factor.core, Bracket) or factor.shape != SCALAR:
            return None
        terms = upright(factor.core.body, unknown).terms
        return bracket(Expression(tuple(term.T if Factor(unknown, True) in term.word else term for term in terms)))

    return rebuild(expression, turned)


def promote(expression: Expression, name: Formula) -> Expression:
    """A scalar or a column, with the scalar `name` moved from each coefficient to the end of its word."""

    def promoted(term: Term) -> Term:
        power = dict(term.scalars).get(name, 0)
        factor = Factor(Symbol(name), inverted=power < 0)
        return term * Term(Fraction(1), ((name, -power),), (factor,) * abs(power))

    if expression.shape[1] != ONE:
        raise NoMatch
    return Expression.of(map(promoted, expression.terms), expression.shape)
