"""A function that has separate terms for each member of a sequence is maximised one member at a time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import Context, Range, Variable
from ..formula.evaluate import evaluate
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Unevaluable, Value, flattened, integer
from ..judge.claims import Comparison
from .facts import Fact, Hypotheses, theorem
from .maxima import SOLVED, STRENGTHS, Maximum, entered, holds_any, leads_back
from .summaries import spelt_out


def over_all(body: Formula, k: Name, range: Range) -> Formula:
    if range.values:
        return t.add(*(t.At(body, k, value) for value in range.values))
    assert range.low and range.high
    return t.Fold("sum", body, k, range.low, range.high)


def labels(k: Name, context: Context) -> list[Fraction]:
    """The values of the index, in order. Raises `Undefined` if the context leaves them open."""
    allowed = context.variables[k.text].range
    ends = [evaluate(end, context) for end in allowed.formulas]
    return sorted(ends) if allowed.values else list(map(Fraction, range(integer(ends[0]), integer(ends[1]) + 1)))


def as_members(formula: Formula, members: Mapping[Name, Name], k: Name) -> Formula:
    return t.substitute(formula, {own: name[k] for name, own in members.items()})


@theorem()
def component(
    given: Hypotheses,
    maximum: Fact[Maximum],
    k: Name,
    members: Mapping[Name, Name],
    body: Formula,
    ties: Sequence[Relation],
    *occupied: Relation,
) -> Maximum:
    """The maximisation over member k, which has a name of its own in `members`. `occupied` says that it has data."""
    old = entered(given, maximum)
    whole = over_all(as_members(body, members, k), k, given.context.variables[k.text].range)
    given.demand(not holds_any(given.context, [body, *ties], *members), "no other member occurs")
    given.check(Comparison(old.formula, "=", whole + t.CONST, tuple(members)))
    links = sum(len(tie.signs) for tie in old.ties if holds_any(given.context, [tie], *members))
    given.demand(sum(len(tie.signs) for tie in ties) == links, "no tie is lost")
    owned = (tie.map(lambda side: as_members(side, members, k)) for tie in ties)
    given.check(*(Comparison(*link) for tie in owned if tie not in old.ties for link in tie.links()))
    unknowns = tuple(member_of(old.variable(name), own) for name, own in members.items())
    return Maximum(body, tuple(ties), None, unknowns, body, tuple(ties), provisos=dict.fromkeys(occupied, "flat"))


def member_of(variable: Variable, name: Name) -> Variable:
    return replace(variable, name=name, length=variable.length[1:], origin=variable.origin[1:])


@theorem()
def in_each_component(
    given: Hypotheses,
    maximum: Fact[Maximum],
    general: Fact[Maximum],
    k: Name,
    members: Mapping[Name, Name],
    hats: Mapping[Name, Name],
    cases: Mapping[Fraction, Fact[Maximum]],
) -> Maximum:
    """`general` holds for any k, and `cases` are what the data make of each. The best members are free of the other
    unknowns, so these remain to be found with the `hats` in place."""
    old = maximum.claim
    others = [name for name in old.names if name not in members]
    for each in (general, *cases.values()):
        given.demand(leads_back(each, maximum, "component") and not each.claim.unknowns, "it is a finished component")
    given.demand(not depends_on(general.claim, given.context, others), "the members do not depend on the others")
    estimates, point = dict(old.estimates), dict(old.point)
    for name, own in members.items():
        found = {label: each.claim.estimates[own] for label, each in cases.items()}
        estimates[name] = _collected(general.claim.estimates[own], found)
        values = [each.value if each.status in SOLVED else None for each in found.values()]
        if any(value is not None for value in values):
            point[name.text] = _partly(values) if None in values else tuple(values)
    return replace(
        old,
        unknowns=tuple(map(old.variable, others)),
        formula=t.substitute(old.formula, hats),
        ties=tuple(tie for tie in old.ties if not holds_any(given.context, [tie], *members)),
        estimates=estimates,
        indices={**old.indices, **dict.fromkeys(members, k)},
        entries={
            **old.entries,
            **{x: general.claim.indices[own] for x, own in members.items() if own in general.claim.indices},
        },
        hats={**old.hats, **hats},
        point=point,
    )


def _partly(values: Sequence[Value | None]) -> Callable[..., Value]:
    def member(place: Fraction, *entries: Fraction) -> Value:
        if (value := values[int(place) - 1]) is None:
            raise Unevaluable("this member has no estimate")
        return reduce(lambda whole, k: flattened(whole)[integer(k) - 1], entries, value)

    return member


def depends_on(done: Maximum, context: Context, names: Sequence[Name]) -> bool:
    """Whether the maximiser, or the proof that it is one, may change with these names."""
    if not holds_any(context, [done.objective, *done.region], *names):
        return False
    results = done.estimates.values()
    formulas = [each for result in results for each in (result.formula, *result.conditions) if each]
    settled = all((result.status, result.maximum) == ("closed", "global") for result in results)
    return not settled or holds_any(context, [*formulas, *done.region], *names)


def _collected(general: Result, found: Mapping[Fraction, Result]) -> Result:
    """One result for all the members: their values in order, or the first failure."""
    if failed := [label for label, result in found.items() if result.status not in SOLVED]:
        first = min(failed, key=lambda label: found[label].status != "none")
        reason = sentence("classes.in_class", label=t.number(first), reason=found[first].reason)
        return Result(found[first].status, reason=reason)
    if not found:
        return general
    weakest = min(
        found.values(), key=lambda each: (each.status == "closed", STRENGTHS.index(each.maximum or "unproved"))
    )
    values: list[Value] = [result.value for result in found.values()]
    shown = general if general.status == weakest.status else weakest
    met = (each for each in shown.conditions if all(each in result.conditions for result in found.values()))
    shown = replace(shown, conditions=tuple(met))
    return replace(shown, value=None if None in values else tuple(values), maximum=weakest.maximum, reason=None)


def for_any_member(formula: Formula, context: Context) -> Formula:
    """With k in plain sight, and sums over indices of their own, so that a label such as c_n can be put for it."""
    indices = tuple(variable.name for variable in context.variables.values() if variable.role == "index")
    return spelt_out(formula, context, indices)


@theorem()
def subsample(
    given: Hypotheses, maximum: Fact[Maximum], chosen: Relation, size: Name, sequences: Mapping[Name, Name]
) -> Maximum:
    """A sum over the observations for which `chosen` holds is a sum over the `size` members of a shorter sample."""
    old, weight = maximum.claim, t.call("indicator", chosen)

    def shorter(node: Formula) -> Formula:
        if not isinstance(node, t.Fold) or not isinstance(node.body, t.Mul) or node.body.factors[0] != weight:
            return node.map(shorter)
        given.demand(given.context.definitions[size] == replace(node, body=weight), "the size counts those chosen")
        members = {name[node.variable]: own[node.variable] for name, own in sequences.items()}
        rest = t.mul(*node.body.factors[1:])
        given.demand(
            node.variable.text not in t.free_names(t.substitute(rest, dict.fromkeys(members, size))), "no more"
        )
        return replace(node, body=t.substitute(rest, members), low=t.number(1), high=size)

    return replace(old, formula=shorter(old.formula))
