"""Names for what a function of a few numbers holds besides them: sums over the sample, and products of arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import sympy

from ...algebra.matrices.expression import SCALAR
from ...algebra.matrices.operations import expand
from ...algebra.matrices.reading import read
from ...algebra.matrices.writing import write
from ...algebra.scalars import NOT_NEGATIVE, Scalars, has_arrays
from ...algebra.sums import Summation
from ...density.terms import Term, factors_of, product_of, terms_of
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Context, Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Unevaluable
from ...kernel.densities import summed
from ...kernel.maxima import holds_any
from ...kernel.supports import extreme
from ...model.problem import Span
from ...rules import NoMatch, rule
from ..workings import Workings

__all__ = ["NOT_NEGATIVE", "Sums", "name_of"]
ZERO, ONE = t.number(0), t.number(1)


def name_of(
    workings: Workings, body: Formula, letters: Sequence[str], range: Range | None = None, *labels: Name
) -> tuple[Name, bool]:
    """The name that the number has already, or else a new one; and whether it is new."""
    page = workings.page
    for head, meaning in page.context.definitions.items():
        if meaning == body and isinstance(head, Name) and head.text.startswith(tuple(letters)):
            return head, False
    candidates = replace(workings, labels=(*workings.labels, *labels)).labelled(body, letters)
    name = page.fresh(*candidates)
    page.declare(Variable(name, range or range_of(body, page.context), "statistic"))
    page.let(name, body)
    workings.quantities.append(name)
    return name, True


def range_of(formula: Formula, context: Context) -> Range:
    """By the signs of its terms."""
    scalars = Scalars(context)
    try:
        signs = [scalars.sign(scalars.sympy(term.body)) for term in terms_of(formula)]
    except (NoMatch, Unevaluable):
        return REALS
    if all(each.nonnegative for each in signs):
        return POSITIVE if any(each.positive for each in signs) else NOT_NEGATIVE
    return Range(high=ZERO, high_closed=True) if all(each.nonpositive for each in signs) else REALS


@dataclass
class Sums:
    """Collects the statistics that it names, the `facts` that hold between them, and the sums that it `worked` out."""

    workings: Workings
    unknowns: Sequence[Name]
    new: list[Name] = field(default_factory=list)
    facts: list[Relation] = field(default_factory=list)
    worked: list[Relation] = field(default_factory=list)

    def holds(self, formula: Formula) -> bool:
        return holds_any(self.workings.page.context, [formula], *self.unknowns)

    def named(self, formula: Formula) -> Formula:
        """Its terms that hold an unknown; or the same formula, if it has nothing to name."""
        context, parts = self.workings.page.context, []
        terms = self.terms_of(formula)
        for term in (term for term in terms if self.holds(term.body)):
            pieces = _separated(term, self.unknowns, context) if term.spans else [(term.body, ONE)]
            if pieces is None:
                indices = {span.index.text for span in term.spans}
                inside = [each for each in factors_of(term.body) if indices & context.dependencies(each)]
                outside = [each for each in factors_of(term.body) if each not in inside]
                parts.append(product_of([*outside, summed(product_of(inside), term.spans)]))
                continue
            for coefficient, summand in pieces:
                front, total = factors_of(self._without_arrays(coefficient)), self._total(summand, term.spans)
                factors = [*factors_of(total), *front]
                numbers = [each for each in factors if not t.free_names(each)]
                number = self.workings.page.scalars().simplified(product_of(numbers))
                parts.append(product_of([*factors_of(number), *(x for x in factors if x not in numbers)]))
        changed = self.new or any(
            term.spans and _separated(term, self.unknowns, context) for term in terms if self.holds(term.body)
        )
        return tidy(t.add(*parts)) if changed else formula

    def terms_of(self, formula: Formula) -> list[Term]:
        return [opened for term in terms_of(formula) for opened in self._opened(term)]

    def _opened(self, term: Term) -> Iterator[Term]:
        """A product of vectors that hold a number that is unknown is multiplied out."""
        context = self.workings.page.context
        if not any(isinstance(each, t.Transpose) and self.holds(each) for each in factors_of(term.body)):
            yield term
            return
        opened = expand(read(term.body, context, hold=True), [name.text for name in self.unknowns])
        yield from terms_of(write(opened), term.spans)

    def _without_arrays(self, formula: Formula) -> Formula:
        context = self.workings.page.context
        if not has_arrays(formula, context):
            return formula
        factors = factors_of(formula)
        arrays = [each for each in factors if has_arrays(each, context) and not self.holds(each)]
        if arrays and read(product_of(arrays), context, hold=True).shape == SCALAR:
            name = self._name(product_of(arrays), ("Q", "R", "G") if len(arrays) > 1 else ("D", "G"))
            return product_of([name, *(self._without_arrays(each) for each in factors if each not in arrays)])
        return formula.map(self._without_arrays)

    def _name(self, body: Formula, letters: Sequence[str], range: Range | None = None) -> Name:
        name, is_new = name_of(self.workings, body, letters, range)
        self.new += [name] * is_new
        return name

    def _total(self, summand: Formula, spans: tuple[Span, ...]) -> Formula:
        """Σ w (1 - x) is N - S. A weighted sum of bounded observations is bounded by multiples of the total weight."""
        context = self.workings.page.context
        if summand == ONE:
            return tidy(t.mul(*(span.count for span in spans)))
        if value := self.workings.closed(whole := summed(summand, spans)):
            self.worked.append(t.equal(whole, value))
            return value
        factors = factors_of(summand)
        weights = [each for each in factors if is_weight(each, context)]
        rest = [each for each in factors if each not in weights]
        classes = [each.children()[0].children()[1] for each in weights if isinstance(each, t.Call)]
        label = ",".join(str(each.value) for each in classes if isinstance(each, t.Number))

        def lettered(*letters: str) -> list[str]:
            return [Name(letter).labelled(label).text if label else letter for letter in letters]

        if not rest:
            return self._name(whole, lettered("N", "M", "W"))
        if len(rest) == 1 and isinstance(rest[0], t.Add) and not has_arrays(rest[0], context):
            parts = []
            for term in terms_of(rest[0]):
                inside = [x for x in factors_of(term.body) if {s.index.text for s in spans} & context.dependencies(x)]
                outside = (each for each in factors_of(term.body) if each not in inside)
                parts.append(product_of([*outside, self._total(product_of([*weights, *inside]), spans)]))
            return t.add(*parts)
        member = rest[0]
        is_plain = len(rest) == 1 and isinstance(member, t.Index) and isinstance(member.base, Name)
        is_square = any(isinstance(each, t.Transpose) or getattr(each, "exponent", 0) == t.number(2) for each in rest)
        allowed = range_of(whole, context)
        if range_of(product_of(rest), context) == POSITIVE and (not weights or self._is_occupied(weights, spans)):
            allowed = POSITIVE
        letters = lettered(*("STU" if is_plain else "QRG" if is_square else "TUV"))
        if isinstance(member, t.Index) and is_plain and isinstance(place := member.indices[-1], t.Number):
            letters = [Name(letter).labelled(str(place.value)).text for letter in letters]  # the sum of one entry
        name = self._name(whole, letters, allowed)
        high = context.variables[member.base.text].range.high if is_plain else None  # type: ignore[attr-defined]
        if high and not self.holds(high) and not any(isinstance(node, t.Index) for node in high.walk()):
            self.facts.append(t.chain(name, "<=", tidy(high * self._total(product_of(weights), spans))))
        return name

    def _is_occupied(self, weights: Sequence[Formula], spans: tuple[Span, ...]) -> bool:
        mass = self._total(product_of(weights), spans)
        return bool(self.workings.page.scalars().holds(t.chain(mass, ">", 0)))

    def ties(self, ties: Sequence[Relation]) -> list[Relation]:
        """x_n ≤ θ for every n is max x_n ≤ θ."""
        context, found = self.workings.page.context, []
        for tie in ties:
            if not any(isinstance(node, t.Index | t.Fold) for node in tie.walk()) or self._is_by_rows(tie):
                found.append(tie)
                continue
            for left, sign, right in tie.links():
                link = extreme(
                    t.chain(left, sign, right), self.unknowns, context, None, *self.workings.labels
                ) or t.chain(left, sign, right)
                found.append(link.map(self._bound))
        return found

    def _is_by_rows(self, tie: Relation) -> bool:
        """A limit such as a + b x_n > 0, which the argument for scalars imposes on each row as it stands."""
        context = self.workings.page.context
        members = [node for node in tie.walk() if isinstance(node, t.Index)]
        sequences = (context.variables.get(getattr(node.base, "text", "")) for node in members)
        plain = all(each and len(each.length) == 1 and not each.shape for each in sequences)
        mixed = all(self.holds(side) for side in tie.sides if any(node in members for node in side.walk()))
        folds = any(isinstance(node, t.Fold) for node in tie.walk())
        return plain and mixed and not folds and not has_arrays(tie, context)

    def _bound(self, side: Formula) -> Formula:
        if not isinstance(side, t.Fold) or self.holds(side):
            return side
        context, body = self.workings.page.context, side.body
        own = (
            context.variables[body.base.text].range
            if isinstance(body, t.Index) and isinstance(body.base, Name)
            else None
        )
        allowed = own if own and not any(map(self.holds, own.formulas)) else range_of(body, context)
        return self._name(side, ("M", "U", "V") if side.operator == "max" else ("m", "U", "V"), allowed)

    def introduce(self) -> None:
        page = self.workings.page
        if self.new:
            page.say("maximum.statistics", count=len(self.new))
            self.workings.display(*self.new)
        if self.worked:
            page.say("maximum.worked_out", count=len(set(self.worked)))
            page.show(*dict.fromkeys(self.worked))
        lows = [x for x in self.new if getattr(page.context.definitions[x], "operator", "") == "min"]
        for high in (x for x in self.new if getattr(page.context.definitions[x], "operator", "") == "max"):
            same = replace(page.context.definitions[high], operator="min")  # type: ignore[type-var]
            self.facts += [t.chain(low, "<=", high) for low in lows if page.context.definitions[low] == same]
        page.assume(*map(page.checked, dict.fromkeys(self.facts)))
        self.new, self.facts, self.worked = [], [], []


def is_weight(factor: Formula, context: Context) -> bool:
    """An indicator, or a function of no data that is not negative, as a responsibility r_nk or 1 - r_n is."""
    if isinstance(factor, t.Call) and factor.function == "indicator":
        return True
    members = [node.base.text for node in factor.walk() if isinstance(node, t.Index) and isinstance(node.base, Name)]
    roles = {context.variables[text].role for text in members if text in context.variables}
    plain = not isinstance(factor, t.Pow | t.Call) and not has_arrays(factor, context)
    return bool(members and plain and not roles & {"observed", "covariate"} and range_of(factor, context).low)


@rule
def _separated(term: Term, unknowns: Sequence[Name], context: Context) -> list[tuple[Formula, Formula]] | None:
    """As coefficients that are free of the indices, each with a summand that is free of the unknowns."""
    indices, factors = {span.index.text for span in term.spans}, factors_of(term.body)
    varying = [each for each in factors if indices & context.dependencies(each)]
    if any(has_arrays(each, context) for each in varying):  # a product of arrays stays whole
        varying = [
            x for x in factors if x in varying or has_arrays(x, context) and not holds_any(context, [x], *unknowns)
        ]
    mixed = [each for each in varying if holds_any(context, [each], *unknowns)]
    outside, data = [x for x in factors if x not in varying], [x for x in varying if x not in mixed]
    if not mixed:
        return [(product_of(outside), product_of(data))]
    scalars = Scalars(context)
    try:
        expression = scalars.sympy(product_of(mixed))
        summation = Summation.over((scalars.sympy(span.index) for span in term.spans), unknowns)
        found = summation.separate(expression)
    except Unevaluable:
        return None
    pairs = [(scalars.write(sympy.factor_terms(c)), scalars.write(summand)) for summand, c in (found or {}).items()]
    if found is None or any(holds_any(context, [x], *unknowns) or indices & context.dependencies(c) for c, x in pairs):
        return None
    return [(product_of([*outside, *factors_of(c)]), product_of([*data, *factors_of(x)])) for c, x in pairs]
