"""Gradients by differentials: the gradient of a scalar f by X is the G for which df = tr(Gᵀ dX)."""

from __future__ import annotations

from fractions import Fraction

from ...formula.tree import Name
from ...rules import NoMatch, rule
from .expression import (
    Bracket,
    Expression,
    Factor,
    LogDet,
    SampleSum,
    Symbol,
    Trace,
    added,
    around,
    identity,
    names_in,
    product,
)
from .operations import inverse, total


@rule
def gradient(function: Expression, unknown: Symbol) -> Expression:
    """The unknown must stand as a factor (see `promote`). If it is symmetric, so is dX, and so is the G returned."""
    found = _pull(identity(function.shape[0]), function, unknown)
    return (found + found.T) * Fraction(1, 2) if unknown.symmetric else found


def _pull(weight: Expression, expression: Expression, unknown: Symbol) -> Expression:
    """The G for which tr(weightᵀ d expression) = tr(Gᵀ dX), by the product rule and the cyclic property."""
    assert isinstance(unknown.formula, Name)
    name, parts = unknown.formula.text, []
    for term in expression.terms:
        if any(name in names_in(base) for base, _ in term.scalars):
            raise NoMatch
        for position, factor in reversed(list(enumerate(term.word))):  # so that a square's gradient ends in its base
            if name in factor.names:
                left, right = around(term, position, expression.shape)
                parts.append(_pull_factor(left.T * weight * right.T, factor, unknown))
    return added(parts, unknown.shape)


def _pull_factor(weight: Expression, factor: Factor, unknown: Symbol) -> Expression:
    if factor.inverted:  # d(A⁻¹) = -A⁻¹ dA A⁻¹
        return _pull_factor(-product(factor.T) * weight * product(factor.T), factor.inverse, unknown)
    weight = weight.T if factor.transposed else weight
    match factor.core:
        case Bracket(body):
            return _pull(weight, body, unknown)
        case SampleSum(body, span):
            return total(_pull(weight, body, unknown), span)
        case Trace(body) if weight.commutes:  # d tr(A) = tr(dA)
            return _pull(weight * identity(body.shape[0]), body, unknown)
        case LogDet(body) if weight.commutes:  # Jacobi's formula: d log det A = tr(A⁻¹ dA)
            return _pull(weight * inverse(body).T, body, unknown)
        case core if core == unknown:
            return weight
    raise NoMatch
