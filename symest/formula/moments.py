"""The evaluator's rule for expectations, variances and covariances under the context's laws."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING

from . import tree as t
from . import values as v
from .context import Context, Law
from .tree import Formula
from .values import Undefined, Unevaluable, Value

if TYPE_CHECKING:
    from .evaluate import Bound, Evaluator

MAX_TERMS = 3000

# A function of the n-th observation, in bare names; a product of powers of those; and a combination of such products.
Feature = tuple[Fraction, Formula]
Monomial = frozenset[tuple[Feature, int]]
Polynomial = dict[Monomial, Value]
ONE: Monomial = frozenset()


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
    context = evaluator.context
    samples = [law for law in laws if _is_sequence(law.variate.text, context)]
    body = _nested(body, [law for law in laws if law not in samples], context)
    return _Samples(evaluator, samples).mean(body, bound)


def _nested(body: Formula, laws: list[Law], context: Context) -> Formula:
    """Later laws may depend on the variates of earlier ones."""
    for law in reversed(laws):
        if law.variate.text in context.dependencies(body):
            body = _averaged(body, law)
    return body


def _is_sequence(name: str, context: Context) -> bool:
    return name in context.variables and bool(context.variables[name].length)


class _Samples:
    """Multiplies a formula out in functions of single observations, whose means multiply by independence."""

    def __init__(self, evaluator: Evaluator, laws: list[Law]) -> None:
        self.evaluator, self.context, self.laws = evaluator, evaluator.context, laws
        self.variates = {law.variate.text for law in laws}
        self._means: dict[tuple[Formula, tuple[Value, ...]], Value] = {}

    def mean(self, body: Formula, bound: Bound) -> Value:
        terms = []
        for monomial, coefficient in self._expanded(body, bound).items():
            groups: dict[tuple[Fraction, frozenset[str]], list[Formula]] = {}
            for (n, feature), power in monomial:
                groups.setdefault((n, self._joint(feature)), []).append(feature**power if power > 1 else feature)
            means = (self._of_one(t.mul(*sorted(factors, key=repr)), n, bound) for (n, _), factors in groups.items())
            terms.append(reduce(v.times, sorted(means, key=v.real), coefficient))
        return self.evaluator.total(terms)

    def _joint(self, feature: Formula) -> frozenset[str]:
        """The variates that have to be averaged along with this feature."""
        own = t.free_names(feature) & self.variates
        linked = any(len(t.free_names(law.density) & self.variates) > 1 for law in self.laws)
        if len(own) > 1 and not linked:
            raise Unevaluable("an expectation of a function of two samples at once")
        return frozenset(self.variates) if linked else own

    def _of_one(self, feature: Formula, n: Fraction, bound: Bound) -> Value:
        """Observations with equal covariates have equal means."""
        average = _nested(feature, self.laws, self.context)
        columns = sorted(name for name in t.free_names(average) if _is_sequence(name, self.context))
        row = tuple(v.entry(self.evaluator.value(t.Name(name), bound), [v.integer(n)]) for name in columns)
        if (average, row) not in self._means:
            self._means[average, row] = self.evaluator.value(average, {**bound, **dict(zip(columns, row))})
        return self._means[average, row]

    def _is_random(self, node: Formula) -> bool:
        return not isinstance(node, t.Moment) and not self.variates.isdisjoint(self.context.dependencies(node))

    def _expanded(self, node: Formula, bound: Bound) -> Polynomial:
        if not self._is_random(node):
            return {ONE: self.evaluator.value(node, bound)}
        if meaning := self.context.meaning(node):
            return self._expanded(t.substitute(meaning[0], {t.Name(k): new for k, new in meaning[1].items()}), bound)
        match node:
            case t.Group(body):
                return self._expanded(body, bound)
            case t.Neg(body):
                return _product({ONE: Fraction(-1)}, self._expanded(body, bound))
            case t.Mul(factors):
                return reduce(_product, (self._expanded(factor, bound) for factor in factors))
            case t.Div(top, bottom) if not self._is_random(bottom):
                return _product(self._expanded(1 / bottom, bound), self._expanded(top, bound))
            case t.Pow(base, t.Number(exponent, 0)) if 0 < exponent <= 12:
                return reduce(_product, [self._expanded(base, bound)] * int(exponent))
            case t.Fold("sum", body, index, low, high, None):
                first, last = map(v.integer, self.evaluator.each((low, high), bound))
                return _sum(self._expanded(body, {**bound, index.text: Fraction(n)}) for n in range(first, last + 1))
        if feature := self._feature(node, bound):
            return {frozenset([(feature, 1)]): Fraction(1)}
        if isinstance(node, t.Add):
            return _sum(self._expanded(term, bound) for term in node.terms)
        raise Unevaluable("an expectation over a sample, of something that is not a polynomial")

    def _feature(self, node: Formula, bound: Bound) -> Feature | None:
        """The node, if it shows on its face that it is a function of one observation."""
        members = [part for part in node.walk() if isinstance(part, t.Index) and self._is_member(part)]
        hidden = (part for part in node.walk() if isinstance(part, t.Fold | t.Moment) or self.context.meaning(part))
        if len({member.indices for member in members}) != 1 or any(map(self._has_members, hidden)):
            return None
        bare = t.substitute(node, {member: member.base for member in members})
        return self.evaluator.value(members[0].indices[0], bound), bare

    def _has_members(self, node: Formula) -> bool:
        return any(_is_sequence(name, self.context) for name in self.context.dependencies(node))

    def _is_member(self, node: t.Index) -> bool:
        return isinstance(node.base, t.Name) and _is_sequence(node.base.text, self.context)


def _sum(polynomials: Iterable[Polynomial]) -> Polynomial:
    total: Polynomial = {}
    for polynomial in polynomials:
        for monomial, coefficient in polynomial.items():
            total[monomial] = v.plus(total[monomial], coefficient) if monomial in total else coefficient
    return total


def _product(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > MAX_TERMS:
        raise Undefined("the sample is too large to multiply out")
    return _sum(
        {frozenset((Counter(dict(first)) + Counter(dict(second))).items()): v.times(a, b)}
        for first, a in left.items()
        for second, b in right.items()
    )
