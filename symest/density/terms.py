"""A log-density as terms summed over index sets, and the part of it that belongs to one member of a sequence."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..formula import tree as t
from ..formula.context import Context
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name
from ..frozen import frozen
from ..kernel.densities import summed
from ..model.problem import Span
from ..rules import NoMatch, rule


@frozen
class Term:
    """`body`, summed over `spans`, the outer first."""

    body: Formula
    spans: tuple[Span, ...] = ()

    def holds(self, *names: Name) -> bool:
        return any(name.text in t.free_names(self.body) for name in names)


def terms_of(formula: Formula, spans: tuple[Span, ...] = (), weight: Formula | None = None) -> Iterator[Term]:
    """A weight in front of a sum or a bracket goes to each term in it."""
    weight = weight or t.number(1)
    match formula:
        case t.Add(terms):
            for term in terms:
                yield from terms_of(term, spans, weight)
        case t.Group(body):
            yield from terms_of(body, spans, weight)
        case t.Neg(body):
            yield from terms_of(body, spans, tidy(-weight))
        case t.Fold("sum", body, index, first, last, None) if index.text not in t.free_names(weight):
            yield from terms_of(body, (*spans, Span(index, first, last, last)), weight)
        case t.Mul((*front, t.Fold("sum") | t.Group(t.Add()) as inside)) if not any(map(_is_turned, front)):
            yield from terms_of(inside, spans, tidy(t.mul(weight, *front)))
        case t.Mul((t.Div(t.Number(), t.Number()) as share, *rest)):
            yield Term(tidy(t.mul(share, weight, *rest)), spans)
        case _:
            yield Term(tidy(weight * formula), spans)


def _is_turned(factor: Formula) -> bool:
    """A product with a transpose in it is an inner product, and no weight times a sum."""
    return any(isinstance(node, t.Transpose) for node in factor.walk())


def factors_of(formula: Formula) -> list[Formula]:
    """In order, with -1 for a minus sign and 1/b for a divisor b."""
    match formula:
        case t.Group(body):
            return factors_of(body)
        case t.Neg(body):
            return [t.number(-1), *factors_of(body)]
        case t.Mul(parts):
            return [factor for part in parts for factor in factors_of(part)]
        case t.Div(top, bottom) if bottom != t.number(1):
            below = (each if each == t.number(-1) else 1 / each for each in factors_of(bottom))
            return [*factors_of(top), *below]
    return [] if formula == t.number(1) else [formula]


def product_of(factors: Iterable[Formula]) -> Formula:
    """The inverse of `factors_of`: one fraction, and after it the sums and the functions."""
    factors = list(factors)
    below = [each.denominator for each in factors if isinstance(each, t.Div) and each.numerator == t.number(1)]
    above = [each for each in factors if not (isinstance(each, t.Div) and each.numerator == t.number(1))]
    signs, above = above.count(t.number(-1)), [each for each in above if each != t.number(-1)]
    cut = next((k for k, each in enumerate(above) if isinstance(each, t.Fold | t.Call | t.Transpose)), len(above))
    body = tidy(t.mul(t.mul(*above[:cut]) / t.mul(*below), *above[cut:]))
    return -body if signs % 2 else body


def written(terms: Iterable[Term]) -> Formula:
    """With one sum for the terms that share their spans."""
    groups: dict[tuple[Span, ...], list[Formula]] = {}
    for term in terms:
        groups.setdefault(term.spans, []).append(term.body)
    parts = []
    for spans, bodies in groups.items():
        body = t.add(*bodies)
        parts.append(-summed(body.body, spans) if isinstance(body, t.Neg) else summed(body, spans))
    return t.add(*parts)


@frozen
class Members:
    """The formula is `rest` plus the sum of `body` over `spans`, and `body` holds the one member with those indices."""

    spans: tuple[Span, ...]
    body: Formula
    rest: Formula


@rule
def by_members(formula: Formula, name: Name) -> Members:
    """Also for the entries of a vector. A name that stands with no index is its own only member."""
    terms = list(terms_of(formula))
    spans: tuple[Span, ...] | None = None
    own = []
    for term in (term for term in terms if term.holds(name)):
        nodes = list(term.body.walk())
        places = [node.indices for node in nodes if isinstance(node, t.Index) and node.base == name]
        if len(set(places)) > 1 or places and len(places) != nodes.count(name):
            raise NoMatch
        over = {span.index: span for span in term.spans}
        if any(index not in over for index in (places or [()])[0]):
            raise NoMatch
        these = tuple(over[index] for index in (places or [()])[0])  # type: ignore[index]
        spans = these if spans is None else spans
        if [(s.first, s.last) for s in spans] != [(s.first, s.last) for s in these]:
            raise NoMatch
        body = t.substitute(term.body, {old.index: new.index for old, new in zip(these, spans)})
        own.append(Term(body, tuple(span for span in term.spans if span not in these)))
    return Members(spans or (), written(own), written(term for term in terms if not term.holds(name)))


def labels_of(formula: Formula, *names: Name) -> list[t.Index]:
    """The members, such as z_n in μ[z_n], that choose among the components of these names."""
    chosen = (node for node in formula.walk() if isinstance(node, t.Index) and node.base in names)
    return list(dict.fromkeys(index for node in chosen for index in node.indices if isinstance(index, t.Index)))


@rule
def by_components(formula: Formula, label: t.Index, k: Name, context: Context) -> Formula:
    """f(z_n) = Σ_k 1[z_n = k] f(k), in each term that holds the label. `k` is an index over the label's values."""
    values = context.variables[k.text].range
    assert values.low and values.high
    span, indicator = Span(k, values.low, values.high, values.high), t.call("indicator", t.equal(label, k))
    return written(
        Term(tidy(indicator * t.substitute(term.body, {label: k})), (*term.spans, span))
        if label in term.body.walk() and indicator not in term.body.walk()
        else term
        for term in terms_of(formula)
    )
