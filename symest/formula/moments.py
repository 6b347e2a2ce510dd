"""The evaluator's rule for expectations, variances and covariances under the context's laws."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, Any

from . import tree as t
from . import values as v
from .context import Context, Law
from .tree import Formula
from .values import Undefined, Unevaluable, Value

if TYPE_CHECKING:
    from .evaluate import Bound, Evaluator

MAX_TERMS = 3000
MAX_POWER = 12

# Indices n with a function of the n-th observation; a product of powers of those; and a combination of such products.
Place = tuple[Value, ...]
Feature = tuple[Place, Formula]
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


def _powers(product: Formula) -> Counter[Formula]:
    match product:
        case t.Mul(factors):
            return sum(map(_powers, factors), Counter())
        case t.Pow(base, t.Number(exponent, 0)) if 0 < exponent <= MAX_POWER:
            return Counter({factor: power * int(exponent) for factor, power in _powers(base).items()})
    return Counter([product])


class _Samples:
    """Multiplies a formula out in functions of single observations, whose means multiply by independence.

    A mean that the context defines, such as E[ε_n²], is taken from there. Any other is a quadrature or a series.
    """

    def __init__(self, evaluator: Evaluator, laws: list[Law]) -> None:
        self.evaluator, self.context, self.laws = evaluator, evaluator.context, laws
        self.variates = {law.variate.text for law in laws}
        self._means: dict[tuple[Formula, tuple[Value, ...]], Value] = {}
        heads = (head for head in self.context.definitions if isinstance(head, t.Moment) and head.operator == "E")
        given = {law.given for law in laws}
        self._stated = {
            frozenset(_powers(head.arguments[0]).items()): (head, index)
            for head in heads
            if head.given in given
            and (index := self._index(head.arguments[0]))
            and all(isinstance(n, t.Name) for n in index)
        }
        self._features = {feature for product in self._stated for feature, _ in product}

    def mean(self, body: Formula, bound: Bound) -> Value:
        terms = []
        for monomial, coefficient in self._expanded(body, bound).items():
            groups: dict[tuple[Place, frozenset[str]], dict[Formula, int]] = {}
            for (n, feature), power in monomial:
                groups.setdefault((n, self._joint(feature)), {})[feature] = power
            factors = sorted(
                groups.items(), key=lambda group: (sum(group[1].values()), group[0][0], sorted(group[0][1]))
            )
            product = coefficient
            for (n, _), powers in factors:  # the lowest powers first, since a mean of 0 settles it
                product = product and v.times(product, self._of_one(powers, n, bound))
            terms.append(product)
        return self.evaluator.total(terms)

    def _joint(self, feature: Formula) -> frozenset[str]:
        """The variates that have to be averaged along with this feature."""
        own = self.context.dependencies(feature) & self.variates
        linked = any(len(t.free_names(law.density) & self.variates) > 1 for law in self.laws)
        if len(own) > 1 and not linked:
            raise Unevaluable("an expectation of a function of two samples at once")
        return frozenset(self.variates) if linked else own

    def _of_one(self, powers: dict[Formula, int], n: Place, bound: Bound) -> Value:
        """Observations with equal covariates have equal means."""
        if stated := self._stated.get(frozenset(powers.items())):
            head, index = stated
            return self.evaluator.value(head, {**bound, **{each.text: k for each, k in zip(index, n)}})
        factors = (self._bare(feature**power if power > 1 else feature) for feature, power in powers.items())
        average = _nested(t.mul(*sorted(factors, key=repr)), self.laws, self.context)
        columns = sorted(name for name in t.free_names(average) if _is_sequence(name, self.context))
        row = tuple(v.entry(self.evaluator.value(t.Name(name), bound), list(map(v.integer, n))) for name in columns)
        if (average, row) not in self._means:
            self._means[average, row] = self.evaluator.value(average, {**bound, **dict(zip(columns, row))})
        return self._means[average, row]

    def _is_random(self, node: Formula) -> bool:
        return not isinstance(node, t.Moment) and not self.variates.isdisjoint(self.context.dependencies(node))

    def _expanded(self, node: Formula, bound: Bound) -> Polynomial:
        if not self._is_random(node):
            return {ONE: self.evaluator.value(node, bound)}
        if node not in self._features and (parts := self._multiplied_out(node, bound)) is not None:
            return parts
        if index := self._index(node):
            return {frozenset([((tuple(self.evaluator.each(index, bound)), node), 1)]): Fraction(1)}
        raise Unevaluable("an expectation over a sample, of something that is not a polynomial")

    def _multiplied_out(self, node: Formula, bound: Bound) -> Polynomial | None:
        if meaning := self._meaning(node):
            return self._expanded(meaning, bound)
        match node:
            case t.Group(body):
                return self._expanded(body, bound)
            case t.Neg(body):
                return _product({ONE: Fraction(-1)}, self._expanded(body, bound))
            case t.Mul(factors):
                return reduce(_product, (self._expanded(factor, bound) for factor in factors))
            case t.Div(top, bottom) if not self._is_random(bottom):
                return _product(self._expanded(1 / bottom, bound), self._expanded(top, bound))
            case t.Pow(base, t.Number(exponent, 0)) if 0 < exponent <= MAX_POWER:
                return reduce(_product, [self._expanded(base, bound)] * int(exponent))
            case t.Fold("sum", body, index, low, high, None):
                first, last = map(v.integer, self.evaluator.each((low, high), bound))
                return _sum(self._expanded(body, {**bound, index.text: Fraction(n)}) for n in range(first, last + 1))
            case t.Add(terms) if not self._index(node) or not self._features.isdisjoint(node.walk()):
                return _sum(self._expanded(term, bound) for term in terms)
        return None

    def _meaning(self, node: Formula) -> Formula | None:
        meaning = self.context.meaning(node)
        return meaning and t.substitute(meaning[0], {t.Name(text): new for text, new in meaning[1].items()})

    def _index(self, node: Formula) -> tuple[Any, ...] | None:
        """The one observation of which the node is a function, if there is such."""
        parts = list(self._unfolded(node).walk())
        if any(isinstance(part, t.Fold | t.Moment) and self._has_members(part) for part in parts):
            return None
        indices = {member.indices for member in self._members(parts)}
        return indices.pop() if len(indices) == 1 else None

    def _unfolded(self, node: Formula) -> Formula:
        """With the definitions written out that hide a member of a sequence."""
        if isinstance(node, t.Fold | t.Moment) or not self._has_members(node):
            return node
        meaning = self._meaning(node)
        return self._unfolded(meaning) if meaning else node.map(self._unfolded)

    def _bare(self, node: Formula) -> Formula:
        """With x for x_n, as the laws have it."""
        node = self._unfolded(node)
        return t.substitute(node, {member: member.base for member in self._members(node.walk())})

    def _has_members(self, node: Formula) -> bool:
        return any(_is_sequence(name, self.context) for name in self.context.dependencies(node))

    def _members(self, nodes: Iterable[Formula]) -> list[t.Index]:
        indexed = (node for node in nodes if isinstance(node, t.Index))
        return [
            node for node in indexed if isinstance(node.base, t.Name) and _is_sequence(node.base.text, self.context)
        ]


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
