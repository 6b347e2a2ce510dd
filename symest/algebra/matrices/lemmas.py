"""The lemmas by which matrix equations are solved. Each matches a form, and raises `NoMatch` without it."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from ...formula.tree import Name, free_names
from ...frozen import frozen
from ...rules import NoMatch, rule
from .calculus import gradient
from .expression import (
    SCALAR,
    Expression,
    Factor,
    LogDet,
    SampleSum,
    Symbol,
    Term,
    Trace,
    added,
    around,
    identity,
    product,
    scalar,
    zero,
)
from .operations import expand, held, inverse, total, trace
from .writing import reciprocal


@frozen
class Linear:
    """L X R + rest. For square L and R that are invertible, it is zero at X = -L⁻¹ rest R⁻¹ alone."""

    left: Expression
    unknown: Symbol
    right: Expression
    rest: Expression

    @property
    def term(self) -> Expression:
        return held(self.left) * product(Factor(self.unknown)) * held(self.right)

    @property
    def root(self) -> Expression:
        """Term by term if the division leaves no trace, as in (Nȳ - Nb)/N; otherwise with the rest in brackets."""
        divided = inverse(self.left) * -self.rest * inverse(self.right)
        fractions = any(power < 0 for term in divided.terms for _, power in term.scalars)
        if self.left.is_isotropic and self.right.is_isotropic and not fractions:
            return divided
        return inverse(self.left) * held(-self.rest) * inverse(self.right)

    def square(self, deviation: Expression) -> Expression:
        """tr(Dᵀ L D R): what a quadratic whose gradient is twice this expression exceeds its minimum by."""
        return trace(held(deviation).T * held(self.left) * held(deviation) * held(self.right))


@rule
def linear(expression: Expression, unknown: Symbol) -> Linear:
    """Collects the terms in X, which must share their right factors or their left ones."""
    names = free_names(unknown.formula)
    holding, rest = expand(expression, names).split(names)
    pairs = [_sides(term, holding, unknown) for term in holding.terms]
    rows, columns = expression.shape
    if not pairs:
        return Linear(zero((rows, unknown.shape[0])), unknown, identity(columns), rest)
    if all(right == pairs[0][1] for _, right in pairs):
        return Linear(added(left for left, _ in pairs), unknown, pairs[0][1], rest)
    words = {left.terms[0].word for left, _ in pairs}
    if len(words) > 1:
        raise NoMatch
    right = added(Expression((left.terms[0].coefficient,)) * right for left, right in pairs)
    return Linear(Expression((Term(word=words.pop()),), pairs[0][0].shape), unknown, right, rest)


def _sides(term: Term, whole: Expression, unknown: Symbol) -> tuple[Expression, Expression]:
    for candidate in (term, term.T) if whole.shape == SCALAR else (term,):
        if Factor(unknown) in candidate.word:
            left, right = around(candidate, candidate.word.index(Factor(unknown)), whole.shape)
            if not (left.names | right.names) & free_names(unknown.formula):
                return left, right
    raise NoMatch


def common_denominator(expression: Expression) -> Expression:
    """The invertible factor on the left that clears the scalars and the matrix by which every term is divided."""
    first, *others = expression.terms
    below = tuple(item for item in first.scalars if item[1] < 0 and all(item in other.scalars for other in others))
    word = (
        first.word[:1]
        if all(t.word and t.word[0].inverted and t.word[0] == first.word[0] for t in expression.terms)
        else ()
    )
    number = abs(first.number) if all(abs(other.number) == abs(first.number) for other in others) else Fraction(1)
    return Expression((reciprocal(Term(number, below, word)),), (expression.shape[0],) * 2 if word else SCALAR)


def complete_square(quadratic: Expression, unknown: Symbol) -> Linear:
    """For q = xᵀAx - 2xᵀh + c with A symmetric, the form Ax - h: then q(x) = q(m) + (x - m)ᵀA(x - m) at its root m."""
    return linear(gradient(quadratic, unknown) * Fraction(1, 2), unknown)


@frozen
class LogDetMinusTrace:
    """rest - (count/2) log det C - ½ tr(C⁻¹ scatter). It is largest at C = scatter / count, if that is invertible."""

    count: Expression
    scatter: Expression
    rest: Expression


@rule
def log_det_minus_trace(function: Expression, unknown: Symbol) -> LogDetMinusTrace:
    """A scalar C is matched among the coefficients."""
    assert isinstance(unknown.formula, Name)
    holding, rest = function.split([unknown.formula.text])
    itself = scalar(unknown.formula) if unknown.shape == SCALAR else product(Factor(unknown))
    logarithms = Expression(tuple(term for term in holding.terms if term.word == (Factor(LogDet(itself)),)))
    count = Expression.of(term.coefficient for term in logarithms.terms) * -2
    scatter = _under_trace(holding - logarithms, unknown) * -2
    if not count.terms or unknown.formula.text in count.names | scatter.names:
        raise NoMatch
    return LogDetMinusTrace(count, scatter, rest)


def _under_trace(function: Expression, unknown: Symbol) -> Expression:
    """The W for which the function is tr(C⁻¹W). The trace trick: uᵀC⁻¹v = tr(C⁻¹vuᵀ)."""
    if unknown.shape == SCALAR:
        return function * scalar(unknown.formula)
    parts, wanted = [], Factor(unknown, inverted=True)
    for term in function.terms:
        coefficient = Expression((term.coefficient,))
        match term.word:
            case (Factor(SampleSum(body, span)),):
                parts.append(coefficient * total(_under_trace(body, unknown), span))
            case (Factor(Trace(body)),):
                parts.append(coefficient * _under_trace(body, unknown))
            case word if wanted in word:
                position = word.index(wanted)
                parts.append(Expression((replace(term, word=word[position + 1 :] + word[:position]),), unknown.shape))
            case _:
                raise NoMatch
    return added(parts, unknown.shape)
