"""The evaluator's rule for expectations, variances and covariances under the context's laws."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import TYPE_CHECKING

from . import matrices
from . import tree as t
from . import values as v
from .context import Context, Law
from .tree import Formula
from .values import Matrix, Undefined, Unevaluable, Value

if TYPE_CHECKING:
    from .evaluate import Bound, Evaluator

MAX_OUTCOMES = 700


def moment(evaluator: Evaluator, node: t.Moment, bound: Bound) -> Value:
    def mean(formula: Formula) -> Value:
        laws = [law for law in evaluator.context.laws if law.given == node.given]
        if not laws:
            raise Unevaluable("an expectation under a distribution that is not stated")
        return _expectation(evaluator, formula, laws, bound)

    first, last = node.arguments[0], node.arguments[-1]
    if node.operator == "E":
        return mean(first)
    return evaluator.total([mean(first * last), v.negative(v.times(mean(first), mean(last)))])


def _averaged(body: Formula, law: Law) -> Formula:
    """The integral or the sum of the body against the law's density."""
    term, range = body * law.density, law.range
    if range.values:
        return t.add(*(t.At(term, law.variate, value) for value in range.values))
    low, high = range.low or -t.INFINITY, range.high or t.INFINITY
    if not range.integer:
        return t.Integral(term, law.variate, low, high)
    low = low if range.low_closed or not range.low else low + 1
    return t.Fold("sum", term, law.variate, low, high if range.high_closed or not range.high else high - 1)


def _expectation(evaluator: Evaluator, body: Formula, laws: list[Law], bound: Bound) -> Value:
    """Later laws may depend on the variates of earlier ones."""
    context, samples = evaluator.context, []
    for law in reversed(laws):
        if law.variate.text not in context.dependencies(body):
            continue
        if _length(law.variate.text, context):
            samples.append(law)
        else:
            body = _averaged(body, law)
    return _over_samples(evaluator, body, samples, bound)


def _length(name: str, context: Context) -> Formula | None:
    variable = context.variables.get(name)
    return variable.length[0] if variable and variable.length else None


def _over_samples(evaluator: Evaluator, body: Formula, laws: list[Law], bound: Bound) -> Value:
    """A polynomial in independent observations has the same mean under any law with the same first few moments."""
    rules, places = [], []
    for law in laws:
        name, context = law.variate.text, evaluator.context
        size = v.integer(evaluator.value(_length(name, context) or t.number(0), bound))
        columns = [other for other in sorted(context.dependencies(law.density) - {name}) if _length(other, context)]
        for n in range(1, size + 1):
            row = {other: evaluator.value(t.Name(other)[n], bound) for other in columns}
            rules.append(_rule(evaluator, body, law, {**bound, **row}) if row or n == 1 else rules[-1])
            places.append(name)
            if math.prod(map(len, rules)) > MAX_OUTCOMES:
                raise Undefined("the sample has too many outcomes")
    terms = []
    for outcome in product(*rules):
        sample = {name: tuple(x for place, (x, _) in zip(places, outcome) if place == name) for name in places}
        weight = reduce(v.times, (weight for _, weight in outcome), Fraction(1))
        terms.append(v.times(weight, evaluator.value(body, {**bound, **sample})))
    return evaluator.total(terms)


def _rule(evaluator: Evaluator, body: Formula, law: Law, bound: Bound) -> list[tuple[Value, Value]]:
    """Points and weights that stand in for one observation: its own, if it has only a few values."""
    range_, name = law.range, law.variate.text
    outcomes = evaluator.each(range_.values, bound)
    if range_.integer and range_.low and range_.high and range_.low_closed and range_.high_closed and not outcomes:
        low, high = map(v.integer, evaluator.each((range_.low, range_.high), bound))
        outcomes = list(map(Fraction, range(low, high + 1))) if high - low < 5 else []
    if outcomes:
        return [(x, evaluator.value(law.density, {**bound, name: x})) for x in outcomes]
    features: set[Formula] = set()
    degree = _degree(body, law.variate, evaluator.context, features)
    if len(features) != 1:
        raise Unevaluable("an expectation over a sample, of more than one function of an observation")
    return _matching(evaluator, law, features.pop(), degree, bound)


def _matching(evaluator: Evaluator, law: Law, feature: Formula, degree: int, bound: Bound) -> list[tuple[Value, Value]]:
    """Points, and weights on them, that give the feature its true moments up to that degree."""
    low, high = (evaluator.value(end, bound) if end else None for end in (law.range.low, law.range.high))
    shares = [Fraction(7 * k + 3, 7 * degree + 8) for k in range(degree + 1)]
    if low is not None and high is not None:
        points = [v.plus(low, v.times(v.minus(high, low), share)) for share in shares]
    else:
        points = [v.minus(high, 3 * s) if high is not None else v.plus(low or Fraction(0), 3 * s) for s in shares]
    heights = [evaluator.value(feature, {**bound, law.variate.text: x}) for x in points]
    powers = Matrix.of([v.power(height, Fraction(k)) for height in heights] for k in range(degree + 1))
    moments = [evaluator.value(_averaged(feature**k, law), bound) for k in range(1, degree + 1)]
    return list(zip(points, v.times(matrices.inverse(powers), Matrix.vector([Fraction(1), *moments])).entries))


def _degree(node: Formula, variate: t.Name, context: Context, features: set[Formula]) -> int:
    """The degree in the functions of one observation that it gathers in `features`."""

    def degrees(nodes: Iterable[Formula]) -> list[int]:
        return [_degree(child, variate, context, features) for child in nodes]

    if variate.text not in context.dependencies(node):
        return 0
    if meaning := context.meaning(node):
        return max(degrees([t.substitute(meaning[0], {t.Name(old): new for old, new in meaning[1].items()})]))
    match node:
        case t.Add() | t.Neg() | t.Group() | t.Fold("sum") | t.Derivative():
            return max(degrees(node.children()))
        case t.Mul(factors):
            return sum(degrees(factors))
        case t.Div(top, bottom) if variate.text not in context.dependencies(bottom):
            return max(degrees([top]))
        case t.Pow(base, t.Number(exponent, 0)):
            return int(exponent) * max(degrees([base]))
        case t.Moment():
            return 0
    members = {part for part in node.walk() if isinstance(part, t.Index) and part.base == variate}
    feature = t.substitute(node, dict.fromkeys(members, variate))
    if len(members) != 1 or any(isinstance(part, t.Fold | t.Index) for part in context.unfolded(feature)):
        raise Unevaluable("an expectation over a sample, of something that is not a polynomial")
    features.add(feature)
    return 1
