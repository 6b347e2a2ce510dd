"""A formula in a variate with finitely many values, taken one value at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..algebra.scalars import Scalars
from ..formula import tree as t
from ..formula.context import Context, Range
from ..formula.evaluate import Evaluator, evaluate
from ..formula.tidy import ONE, ZERO, tidy
from ..formula.tree import Formula, Name
from ..formula.values import Undefined
from ..kernel.densities import span_of, summed
from ..model.arithmetic import settle
from ..model.problem import Span
from ..rules import NoMatch, rule
from .logarithm import exponential, logarithm
from .terms import Members, Term, terms_of, written

MAX_LISTED = 12


def listed(allowed: Range) -> tuple[Formula, ...]:
    """The values, if they are a few given numbers."""
    if allowed.values or not (allowed.low and allowed.high) or t.free_names(allowed.low + allowed.high):
        return allowed.values
    low, high = (int(evaluate(end, Context())) for end in (allowed.low, allowed.high))
    return tuple(map(t.number, range(low, high + 1))) if high - low < MAX_LISTED else ()


def has_value(label: Formula, value: Formula) -> Formula:
    """1[z = k]."""
    return t.call("indicator", t.equal(label, value))


def memberships(label: Formula, values: Sequence[Formula]) -> dict[Formula, Formula]:
    """For each value, what is 1 there and 0 at the others. Of two values, the second has 1 less the first."""
    if len(values) != 2:
        return {value: has_value(label, value) for value in values}
    first, second = values[::-1] if values[1] == ONE else values
    chosen = label if (first, second) == (ONE, ZERO) else has_value(label, first)
    return {first: chosen, second: t.Group(1 - chosen)}


@rule
def at_value(log: Formula, label: Formula, value: Formula, context: Context) -> Formula:
    """With the cases that this decides decided, and the logarithms that it frees opened."""

    def decided(condition: Formula | None) -> bool | None:
        with suppress(Undefined):
            return condition is None or Evaluator(Context()).holds(condition, {})
        return None

    def worked(node: Formula) -> Formula:
        if node == label:
            return value
        if (changed := node.map(worked)) == node:
            return node
        match changed:
            case t.Cases(cases):
                left = tuple(case for case in cases if decided(case[1]) is not False)
                return left[0][0] if decided(left[0][1]) or len({each for each, _ in left}) == 1 else t.Cases(left)
            case t.Call("indicator", (condition,)) if (holds := decided(condition)) is not None:
                return t.number(int(holds))
            case t.Pow(base, exponent) if base == ZERO and t.free_names(exponent):
                return has_value(exponent, ZERO)
            case t.Group(t.Number() as number):
                return number
            case t.Call("log", (argument,)) if _computes_with(node, label):
                opened = logarithm(argument, context)
                return t.Group(opened) if isinstance(opened, t.Add) else opened
        return tidy(settle(changed))

    return t.add(*(summed(term.body, term.spans) for term in terms_of(worked(log)) if term.body != ZERO))


def _computes_with(formula: Formula, label: Formula) -> bool:
    """Whether the label is more than an index there."""
    parts = () if isinstance(formula, t.Index) else formula.children()
    return formula == label or any(_computes_with(part, label) for part in parts)


@rule
def by_values(
    formula: Formula, name: Name, values: Range, k: Name | None, context: Context, holding: Sequence[Name] = ()
) -> Formula:
    """f(z) = Σ_k 1[z = k] f(k), as a sum over `k` where there is such an index. With `holding`, only terms in those."""

    def kept(log: Formula) -> Formula:
        return written(term for term in terms_of(log) if not holding or term.holds(*holding))

    def weighted(weight: Formula, body: Formula) -> Formula:
        return tidy(weight * (t.Group(body) if isinstance(body, t.Add) else body))

    groups: dict[tuple[tuple[Span, ...], Formula, bool], list[Formula]] = {}
    rest = []
    for term in terms_of(kept(formula)):
        if not term.holds(name):
            rest.append(term)
            continue
        label = only_member(term.body, name)
        if k and any(span.index == k for span in term.spans):
            if (weight := has_value(label, k)) not in term.body.walk():
                raise NoMatch
            rest.append(Term(t.substitute(term.body, {weight: weight, label: k}), term.spans))  # it is sorted already
            continue
        by_index = any(label in node.indices for node in term.body.walk() if isinstance(node, t.Index))
        groups.setdefault((term.spans, label, bool(by_index or not listed(values))), []).append(term.body)
    parts = []
    for (spans, label, by_index), bodies in groups.items():
        if by_index and k:
            body = weighted(has_value(label, k), kept(at_value(t.add(*bodies), label, k, context)))
            parts.append(Term(body, (*spans, span_of(k, context))))
        else:
            weights = {x: has_value(label, x) for x in listed(values)} if k else memberships(label, listed(values))
            each = (weighted(weights[v], kept(at_value(t.add(*bodies), label, v, context))) for v in weights)
            parts.append(Term(tidy(t.add(*each)), spans))
    return tidy(written([*(part for part in parts if part.body != ZERO), *rest]))


@rule
def by_cases(log: Formula, name: Name, context: Context) -> Formula:
    """Where a condition or a hidden switch decides whether a term holds the name, the term has that as a weight."""

    def alternatives(body: Formula) -> Iterator[tuple[Formula, dict[Formula, Formula]]]:
        """A part of the body, and the weight of each value that it may take."""
        for node in body.walk():
            if isinstance(node, t.Cases) and not any(Term(when).holds(name) for _, when in node.cases if when):
                weights: list[Formula] = [t.call("indicator", when) for _, when in node.cases if when]
                if len(weights) in (1, len(node.cases)) and len(values := dict(node.cases)) == len(node.cases):
                    yield node, dict(zip(values, [*weights, _otherwise(node.cases[0][1] or t.equal(0, 0))]))
        for label, allowed in switches(body, context):
            yield label, memberships(label, allowed)

    def opened(body: Formula) -> Formula:
        for place, weights in alternatives(body):
            return t.add(*(weight * t.Group(at_value(body, place, x, context)) for x, weight in weights.items()))
        return body

    terms = list(terms_of(log))
    changed = [Term(opened(term.body), term.spans) if term.holds(name) else term for term in terms]
    return (
        log
        if changed == terms
        else written(x for y in changed for x in terms_of(tidy(y.body), y.spans) if x.body != ZERO)
    )


def _otherwise(condition: t.Relation) -> Formula:
    opposite = {("<",): ">=", ("<=",): ">", (">",): "<=", (">=",): "<"}.get(condition.signs)  # type: ignore[arg-type]
    if opposite:
        return t.call("indicator", t.Relation(condition.sides, (opposite,)))
    return t.Group(1 - t.call("indicator", condition))


def switches(log: Formula, context: Context) -> list[tuple[Formula, tuple[Formula, ...]]]:
    """The hidden labels that may turn a base to zero, as z_n does in log (z_n λ)^x, each with its values."""
    powers = (x.arguments[0] for x in log.walk() if isinstance(x, t.Call) and x.function == "log")
    members = (x for power in powers if isinstance(power, t.Pow) for x in power.base.walk() if isinstance(x, t.Index))
    named = ((x, context.variables.get(x.base.text)) for x in members if isinstance(x.base, Name))
    return [(x, listed(own.range)) for x, own in named if own and own.role == "latent" and listed(own.range)]


@rule
def in_parameters(log: Formula, parameters: Sequence[Name], hidden: Sequence[Name], context: Context) -> Formula:
    """The terms that hold a parameter. A hidden factor is first taken out of each logarithm, as u is of log(v/u)."""

    def factors(node: Formula) -> list[Formula]:
        return [x for part in node.children() for x in factors(part)] if isinstance(node, t.Mul | t.Div) else [node]

    def freed(term: Formula) -> Formula:
        match term:
            case t.Neg(body):
                return -freed(body)
            case t.Mul((weight, t.Call("log") as log)) if not Term(weight).holds(*parameters):
                return weight * freed(log)
            case t.Call("log", (product,)):
                own = (x for x in factors(product) if getattr(x, "base", x) in hidden and not isinstance(x, t.Pow))
                return tidy(t.substitute(term, {x: ONE for x in own if _is_factor(x, product)}))
        return term

    def _is_factor(x: Formula, product: Formula) -> bool:
        return list(product.walk()).count(x) == 1 and bool(Scalars(context).holds(t.chain(x, ">", 0)))

    return written(Term(freed(term.body), term.spans) for term in terms_of(log) if term.holds(*parameters))


@rule
def summed_out(own: Members, label: Formula, values: Range, k: Name | None, context: Context) -> Formula:
    """Σ_n log Σ_k w_nk, where w_nk is the whole density of unit n with its label at k."""
    rest = list(terms_of(own.rest))
    alike = [term for term in rest if own.spans and term.spans == own.spans]
    log = t.add(own.body, *(term.body for term in alike))

    def weight(value: Formula) -> Formula:
        return exponential(at_value(log, label, value, context))

    total = span_of(k, context).fold("sum", weight(k)) if k else t.add(*map(weight, memberships(label, listed(values))))
    return written([Term(t.call("log", total), own.spans), *(x for x in rest if x not in alike and x.body != ZERO)])


def only_member(formula: Formula, name: Name) -> Formula:
    """The one member or entry of the name that the formula holds, or the name itself."""
    nodes = list(formula.walk())
    members = [node for node in nodes if isinstance(node, t.Index) and node.base == name]
    if members and (len(set(members)) > 1 or len(members) != nodes.count(name)):
        raise NoMatch
    return members[0] if members else name
