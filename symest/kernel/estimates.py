"""What the data make of a maximiser, and the answers that follow from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from ..derivation import Result, Sentence, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context
from ..formula.evaluate import Evaluator, evaluate
from ..formula.numerals import numeral
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Matrix, Undefined, Unevaluable, Value
from ..judge import judge
from ..judge.claims import Comparison, Maximiser
from ..judge.points import conditions, points
from .answers import Answer
from .components import labels
from .facts import Fact, Hypotheses, theorem
from .maxima import SOLVED, Maximum

Point = Mapping[str, Value]
SETTLED = 1e-9  # relative, between an estimate and what its equation makes of it


def fails(condition: Relation, context: Context) -> bool:
    """Whether the values show it to be false, for some value of an index that they leave free."""
    free = (context.variables.get(text) for text in sorted(context.dependencies(condition) - context.values.keys()))
    index = next((each.name for each in free if each and each.role == "index"), None)
    try:
        places = [{index.text: label} for label in labels(index, context)] if index else [{}]
        evaluator = Evaluator(context)
        return not all(evaluator.holds(condition, point) for point in places)
    except Unevaluable:
        return False
    except Undefined:
        return True


def _value(maximum: Maximum, name: Name, context: Context) -> Value | None:
    """None if a name in its formula was given no value."""
    formula, k = maximum.estimates[name].formula, maximum.indices.get(name)
    if isinstance(formula, Relation):
        formula = formula.sides[1] if formula.sides[0] == maximum.hats[name] else None
    if formula is None:
        return None
    try:
        if k is None:
            return evaluate(formula, context)
        evaluator = Evaluator(context)
        members = [evaluator.value(formula, {k.text: label}) for label in labels(k, context)]
        return tuple(members) if context.variables[name.text].length else Matrix.vector(members)
    except Unevaluable:
        return None if k else _constant(formula, context)


def _constant(formula: Formula, context: Context) -> Value | None:
    """The data may fix an estimate whatever the known numbers are that have no value."""
    open_names = (context.variables.get(text) for text in context.dependencies(formula) - context.values.keys())
    roles = {each.role for each in open_names if each and not context.meaning(each.name)}
    observed = (text for text, each in context.variables.items() if each.role == "observed")
    if roles != {"known"} or context.values.keys().isdisjoint(observed):
        return None
    with suppress(Undefined):
        for point in islice(points(context, conditions([formula], context), "generic", 8), 1):
            value = point.value(formula)
            if all(type(x) is Fraction for x in v.flattened([value])):
                return value if judge(Comparison(formula, "=", numeral(value)), context).holds else None
    return None


def _valued(given: Hypotheses, old: Maximum, chosen: Point) -> dict[str, Value]:
    """The last to be eliminated come first, since the others are in terms of them."""
    found = {name.text: each.value for name, each in old.estimates.items() if each.value is not None}
    point = {**old.point, **found, **chosen}
    for name in reversed(list(old.estimates)):
        context = given.context.fix({hat.text: point[x.text] for x, hat in old.hats.items() if x.text in point})
        if name.text not in point and old.estimates[name].status in SOLVED:
            try:
                value = _value(old, name, context)
            except Undefined:
                given.require(False, sentence("linear.undefined"))
            point |= {} if value is None else {name.text: value}
    return point


def _at(old: Maximum, point: Point) -> Maximum:
    estimates = {
        name: replace(each, value=point.get(name.text)) if each.status in SOLVED else each
        for name, each in old.estimates.items()
    }
    return replace(old, estimates=estimates, point=point)


def _numerals(point: Point, maximum: Maximum, context: Context) -> dict[Name, Formula]:
    """Of the objective's unknowns, but for the spreads: the means are best whatever those are."""
    scatters = t.free_names(t.Listing(tuple(x for x, failure in maximum.provisos.items() if failure == "unbounded")))
    own = (name for name in maximum.hats if name.text in t.free_names(maximum.objective))
    return {x: numeral(point[x.text]) for x in own if scatters.isdisjoint(context.dependencies(maximum.hats[x]))}


@theorem(cited=False)
def at_data(given: Hypotheses, maximum: Fact[Maximum]) -> Maximum:
    """The context has the data, which must not break a proviso."""
    old = maximum.claim
    point = _valued(given, old, {})
    context = given.context.fix({hat.text: point[name.text] for name, hat in old.hats.items() if name.text in point})
    for condition in old.provisos:
        given.require(not fails(condition, context), sentence("page.condition_fails", condition=condition))
    return _at(old, point)


@theorem()
def unbounded(given: Hypotheses, maximum: Fact[Maximum], condition: Relation, reason: Sentence) -> Maximum:
    """The data break a proviso without which there is no maximum."""
    old = maximum.claim
    given.demand(old.provisos.get(condition) == "unbounded", "a theorem has shown what happens without the proviso")
    given.check(Comparison(condition.sides[0], "=", t.number(0)), context=replace(given.context, assumptions=()))
    lacking = Result("none", reason=reason)
    return replace(
        old, estimates={x: each if each.status == "not unique" else lacking for x, each in old.estimates.items()}
    )


@theorem()
def empty(given: Hypotheses, maximum: Fact[Maximum], reason: Sentence) -> Maximum:
    """A component that has no observation has a constant for its function."""
    old, context = maximum.claim, replace(given.context, assumptions=())
    given.demand(any(fails(each, context) for each in old.provisos), "it has no observation")
    given.demand(not old.estimates, "nothing was eliminated")
    folds = [node for node in old.formula.walk() if isinstance(node, t.Fold) and node.operator != "sum"]
    given.require(not folds, reason)
    given.check(Comparison(old.formula, "=", t.CONST + 0, old.names), context=context.declare(*old.unknowns))
    return replace(old, unknowns=(), estimates=dict.fromkeys(old.names, Result("not unique", reason=reason)))


@theorem()
def among_many(
    given: Hypotheses, maximum: Fact[Maximum], chosen: Point, others: Sequence[tuple[Point, Sentence]]
) -> Maximum:
    """The data leave a square flat in some directions. `chosen` solves its equation, and so does each of the others."""
    old, given.context = maximum.claim, replace(given.context, assumptions=())
    point = _valued(given, old, chosen)
    rivals = [_valued(given, replace(old, point={}), {**chosen, **other}) for other, _ in others]
    estimates = dict(_at(old, point).estimates)
    for other, (_, reason) in zip(rivals, others):
        moved = (x for x in old.estimates if x.text in point and differ(point[x.text], other[x.text]))
        estimates |= {x: Result("not unique", reason=reason) for x in moved if estimates[x].status in SOLVED}
    if all(name.text in point for name in old.hats):
        best = _numerals(point, old, given.context)
        top = t.substitute(old.objective, best)
        given.check(
            *(
                Comparison(t.substitute(old.objective, _numerals(other, old, given.context)), "=", top)
                for other in rivals
            )
        )
        given.check(Maximiser(old.objective, best), context=given.context.assume(*old.region))
    return replace(old, estimates=estimates, point=point, alternatives=tuple(rivals))


def differ(a: Value, b: Value) -> bool:
    return any(Evaluator(Context()).compare(x, y) for x, y in zip(v.flattened([a]), v.flattened([b])))


@theorem(cited=False)
def fixed_point(given: Hypotheses, maximum: Fact[Maximum], chosen: Point) -> Maximum:
    """The values solve the estimates' equations."""
    old = maximum.claim
    values = {each.text: chosen[x.text] for x, hat in old.hats.items() if x.text in chosen for each in (x, hat)}
    context = given.context.fix(values)
    for name in (name for name in old.estimates if name.text in chosen):
        pairs = list(zip(v.flattened([chosen[name.text]]), v.flattened([_value(old, name, context)])))
        size = max(abs(v.real(x)) for x, _ in pairs)
        given.demand(all(abs(v.real(x) - v.real(y)) <= SETTLED * size for x, y in pairs), "the equations hold")
    return _at(old, _valued(given, old, chosen))


@theorem(cited=False)
def estimate(given: Hypotheses, maximum: Fact[Maximum], name: Name, key: str) -> Answer:
    claim = maximum.claim
    given.demand(claim.density is not None and name in claim.hats, "it is the maximiser of a density of the model")
    result, variable = claim.estimates[name], given.context.variables[name.text]
    value = None if result.value is None else nested(result.value, len(variable.length), len(variable.shape))
    return Answer(key, replace(result, value=value))


def nested(value: Value, indices: int, axes: int) -> Value:
    """In floats, as deep as the name's shape says even where a dimension turns out to be 1."""
    if indices:
        return [nested(member, indices - 1, axes) for member in value]
    rows = value.rows if isinstance(value, Matrix) else ((value,),)
    return v.plain(rows[0][0] if not axes else [row[0] for row in rows] if axes == 1 else rows)
