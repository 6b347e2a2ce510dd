"""The claim that a point is the maximiser, and how a maximisation is taken apart and put together again.

The theorems that eliminate one unknown are in `optima.py`, and those that give numbers and answers in `estimates.py`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from typing import Literal

from ..algebra.scalars import Scalars
from ..derivation import Maximum as Strength
from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import REALS, Context, Variable
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Value
from ..frozen import frozen
from ..judge.claims import Comparison
from .densities import Density
from .facts import Fact, Hypotheses, is_somewhere_nonzero, theorem

STRENGTHS: tuple[Strength, ...] = ("unproved", "local", "global")
SOLVED = ("closed", "numeric")
# What happens where a proviso fails: the maximiser is not unique, there is none, or nothing is claimed.
Failure = Literal["flat", "unbounded", "open"]


@frozen
class Maximum:
    """`objective` is maximised over the region in which each unknown is in its range and `region` holds.

    Where the `provisos` hold, the unknowns of `estimates` are best as it says, whatever the remaining `unknowns` are.
    With those put in, the objective is `formula` plus a constant, and the region is where `ties` hold. The estimate of
    a sequence or of a probability vector is that of its member at `indices`; where the members are probability
    vectors, that of the member's entry at `entries`. `density` is None for a mere part.
    The `coupled` unknowns have only equations that they solve together, and the `arbitrary` may have any value.

    Once no unknown remains, the estimates are in one another's `hats`. With data, `point` is one maximiser; the others
    are the affine combinations of it and the `alternatives`.
    """

    objective: Formula
    region: tuple[Relation, ...]
    density: Density | None
    unknowns: tuple[Variable, ...]
    formula: Formula
    ties: tuple[Relation, ...]
    estimates: Mapping[Name, Result] = field(default_factory=dict)
    provisos: Mapping[Relation, Failure] = field(default_factory=dict)
    indices: Mapping[Name, Name] = field(default_factory=dict)
    entries: Mapping[Name, Name] = field(default_factory=dict)
    coupled: tuple[Name, ...] = ()
    arbitrary: tuple[Name, ...] = ()
    hats: Mapping[Name, Name] = field(default_factory=dict)
    point: Mapping[str, Value] = field(default_factory=dict)
    alternatives: tuple[Mapping[str, Value], ...] = ()

    def place_of(self, name: Name) -> tuple[Name, ...]:
        """The indices that are free in its estimate."""
        return tuple(table[name] for table in (self.indices, self.entries) if name in table)

    @property
    def names(self) -> tuple[Name, ...]:
        return tuple(unknown.name for unknown in self.unknowns)

    @property
    def height(self) -> Formula:
        return t.substitute(self.objective, self.hats)

    def variable(self, name: Name) -> Variable:
        return self.unknowns[self.names.index(name)]

    def within(self, context: Context) -> Context:
        """Each unknown is anywhere inside the region. An equation is left out, since chance never meets it."""
        context = context.declare(*(replace(each, range=each.range.interior()) for each in self.unknowns))
        limits = (each for each in (*self.ties, *self.provisos) if "=" not in each.signs)
        return context.assume(*(each for each in limits if each not in context.assumptions))

    def tying(self, context: Context, *names: Name) -> tuple[Relation, ...]:
        """The ties that hold one of the names, and the ranges of other unknowns that do."""
        ranges = (each.range.relation(each.name) for each in self.unknowns if each.name not in names)
        return tuple(tie for tie in (*self.ties, *ranges) if tie and holds_any(context, [tie], *names))


def holds_any(context: Context, formulas: Iterable[Formula], *names: Name) -> bool:
    return any(name.text in context.dependencies(formula) for formula in formulas for name in names)


def _posed(context: Context, formula: Formula, unknowns: Sequence[Variable], ties: Iterable[Relation]) -> Maximum:
    own = tuple(tie for tie in ties if holds_any(context, [tie], *(each.name for each in unknowns)))
    return Maximum(formula, own, None, tuple(unknowns), formula, own)


def entered(given: Hypotheses, maximum: Fact[Maximum]) -> Maximum:
    given.context = maximum.claim.within(given.context)
    return maximum.claim


def eliminated(
    given: Hypotheses,
    old: Maximum,
    best: Mapping[Name, Formula],
    formula: Formula,
    *new: Variable,
    entries: Mapping[Formula, Formula] | None = None,
) -> Maximum:
    """With these unknowns at their only best values. `formula` is checked to be what is left."""
    unknowns = (*(each for each in old.unknowns if each.name not in best), *new)
    given.demand(not holds_any(given.context, [formula, *best.values()], *best), "the unknowns are gone")
    ties = tuple(tie.map(lambda side: t.substitute(side, {**(entries or {}), **best})) for tie in old.ties)
    found = {name: Result("closed", each, maximum="global") for name, each in best.items()}
    left = replace(old, unknowns=unknowns, formula=formula, ties=ties, estimates={**old.estimates, **found})
    if unknowns:
        context = left.within(replace(given.context, assumptions=_apart(given.context, best)))
        for name, value in best.items():
            context = context.narrow(name, REALS).define(name, value)
        given.check(Comparison(old.formula, "=", formula + t.CONST, left.names), context=context)
    return left


def _apart(context: Context, gone: Iterable[Name]) -> tuple[Relation, ...]:
    return tuple(each for each in context.assumptions if not holds_any(context, [each], *gone))


@theorem(cited=False)
def unmaximised(given: Hypotheses, density: Fact[Density], names: Sequence[Name], *where: Relation) -> Maximum:
    """Before any unknown is eliminated."""
    old, variables = density.claim, given.context.variables
    unknowns = [replace(variables[name.text], range=old.ranges.get(name, variables[name.text].range)) for name in names]
    return replace(_posed(given.context, old.formula, unknowns, (*old.ties, *where)), density=old)


@theorem(cited=False)
def rewritten(given: Hypotheses, maximum: Fact[Maximum], formula: Formula, ties: Sequence[Relation] = ()) -> Maximum:
    """The same function in another form. New ties, one for each old link, must follow from the old ones."""
    old = entered(given, maximum)
    given.check(Comparison(old.formula, "=", formula + t.CONST, old.names))
    if ties:
        given.demand(sum(len(tie.signs) for tie in ties) == sum(len(tie.signs) for tie in old.ties), "no tie is lost")
        given.check(*(Comparison(*link) for tie in ties if tie not in old.ties for link in tie.links()))
    return replace(old, formula=formula, ties=tuple(ties) or old.ties)


@theorem(cited=False)
def imposed(
    given: Hypotheses, maximum: Fact[Maximum], equation: Relation, name: Name, value: Formula, formula: Formula
) -> Maximum:
    """One of the ties is an equation, whose only solution is `value`. The range of the unknown becomes a tie on it."""
    old = maximum.claim
    given.demand(equation in old.ties and equation.signs == ("=",), "the equation is imposed")
    others, variable = tuple(tie for tie in old.ties if tie != equation), old.variable(name)
    limit = None if variable.shape else variable.range.relation(name)
    given.context = replace(old, ties=()).within(given.context)
    gap, moved = equation.sides[0] - equation.sides[1], Name("any:t")
    given.check(
        Comparison(t.substitute(equation.sides[0], {name: value}), "=", t.substitute(equation.sides[1], {name: value}))
    )
    if name not in equation.sides:  # the gap is linear in the unknown, and not constant
        slope = t.substitute(gap, {name: value + 1})
        given.prove(t.chain(slope**2, ">", 0), sentence("maximum.not_imposed", equation=equation))
        line = Comparison(t.substitute(gap, {name: value + moved}), "=", moved * slope)
        given.check(line, context=given.context.declare(Variable(moved)))
    left = eliminated(given, replace(old, ties=(*others, *filter(None, [limit]))), {name: value}, formula)
    fixed = [tie for tie in left.ties if not holds_any(given.context, [tie], *left.names)]
    ties = tuple(tie for tie in left.ties if tie not in fixed)
    return provided(given, replace(left, ties=ties), dict.fromkeys(fixed, "open"))


def provided(given: Hypotheses, old: Maximum, provisos: Mapping[Relation, Failure]) -> Maximum:
    """With those of the provisos that cannot be proved. That the page has already supposed one is no proof of it.

    If it has supposed one in other words, those are kept.
    """
    constants = {text for text, variable in given.context.variables.items() if variable.role in ("known", "size")}
    limits = (each for each in given.context.assumptions if t.free_names(each) <= constants and each not in provisos)
    known = (*old.provisos, *old.ties, *given.conditions, *limits)
    supposed = [each for each in given.context.assumptions if each not in known]

    def follows(proviso: Relation, *further: Relation) -> bool | None:
        return Scalars(replace(given.context, assumptions=(*known, *further))).holds(proviso)

    new = {}
    for each, failure in provisos.items():
        given.require((verdict := follows(each)) is not False, sentence("page.condition_fails", condition=each))
        if not verdict:
            others = () if each in supposed else (x for x in supposed if t.free_names(x) <= t.free_names(each))
            new[next((x for x in others if follows(each, x)), each)] = failure
    given.context = given.context.assume(*(each for each in new if each not in given.context.assumptions))
    return replace(old, provisos={**old.provisos, **new})


@theorem()
def change_of_variables(
    given: Hypotheses,
    maximum: Fact[Maximum],
    old_ones: Mapping[Name, Formula],
    new_ones: Sequence[tuple[Variable, Formula]],
    formula: Formula,
) -> Maximum:
    """Each old unknown is a function of the new ones, and conversely. The maximisers correspond."""
    old, variables = entered(given, maximum), [variable for variable, _ in new_ones]
    meanings = {variable.name: meaning for variable, meaning in new_ones}
    given.context = given.context.declare(*(replace(each, range=each.range.interior()) for each in variables))
    for sides, others in ((old_ones, meanings), (meanings, old_ones)):
        context = replace(given.context, assumptions=())
        for name, value in others.items():
            context = context.define(name, value)
        given.check(Comparison(t.Listing(tuple(sides.values())), "=", t.Listing(tuple(sides))), context=context)
    for variable, meaning in (*new_ones, *((old.variable(name), each) for name, each in old_ones.items())):
        if not variable.shape and not variable.length and (inside := variable.range.relation(meaning)):
            given.check(*(Comparison(*link) for link in inside.links() if link[1] != "in"))
    entries: dict[Formula, Formula] = {each: name for name, each in meanings.items() if isinstance(each, t.Index)}
    for name, vector in old_ones.items():  # the range of an entry that is no unknown of its own
        bound = (each for each in vector.children() if isinstance(vector, t.Array) and each not in meanings)
        old = replace(old, ties=(*old.ties, *filter(None, map(old.variable(name).range.relation, bound))))
    for name, vector in old_ones.items():
        if isinstance(vector, t.Array) and not old.variable(name).origin:
            entries |= {name[place]: each for place, each in enumerate(vector.children(), 1)}
    return eliminated(given, old, old_ones, formula, *variables, entries=entries)


@theorem(cited=False)
def part(given: Hypotheses, maximum: Fact[Maximum], names: Sequence[Name], formula: Formula) -> Maximum:
    """The maximisation over some of the unknowns, with the others held fixed. `formula` has their terms."""
    old = entered(given, maximum)
    if formula != old.formula:
        given.check(Comparison(old.formula, "=", formula + t.CONST, tuple(names)))
    return _posed(given.context, formula, [old.variable(name) for name in names], old.ties)


@theorem(cited=False)
def separately(given: Hypotheses, maximum: Fact[Maximum], *parts: Fact[Maximum]) -> Maximum:
    """Terms that have no unknown in common are each at their largest."""
    old = maximum.claim
    owners = [[name for name in old.names if name in each.claim.estimates] for each in parts]
    given.demand(
        sorted(name.text for own in owners for name in own) == sorted(x.text for x in old.names), "all are done"
    )
    for each, own in zip(parts, owners):
        others = (name for name in old.names if name not in own)
        given.demand(leads_back(each, maximum, "part"), "it is a part of this maximisation")
        given.demand(not holds_any(given.context, [each.claim.objective, *each.claim.region], *others), "it is apart")
        old = merged(old, each.claim)
    return replace(old, unknowns=(), formula=t.number(0), ties=())


def leads_back(fact: Fact[Maximum], source: Fact[Maximum], ground: str = "") -> bool:
    """Whether the fact goes on from the source, by way of that theorem."""
    while fact.premises and isinstance(fact.premises[0].claim, Maximum):
        if ground in ("", fact.ground) and fact.premises[0] is source:
            return True
        fact = fact.premises[0]
    return False


def merged(old: Maximum, done: Maximum) -> Maximum:
    others = (*old.alternatives, *done.alternatives)
    point = {**old.point, **done.point}
    return replace(
        old,
        estimates={**old.estimates, **done.estimates},
        indices={**old.indices, **done.indices},
        entries={**old.entries, **done.entries},
        hats={**old.hats, **done.hats},
        point=point,
        alternatives=tuple({**point, **other} for other in others),
    )


@theorem(cited=False)
def in_turn(given: Hypotheses, maximum: Fact[Maximum], hats: Mapping[Name, Name]) -> Maximum:
    """Each unknown was best for every value of the later ones, so together they are the maximiser."""
    old = maximum.claim
    given.demand(not old.unknowns, "every unknown was eliminated")
    done = {name: old.estimates[name] for name in old.hats}
    waiting = [name for name in reversed(list(old.estimates)) if name not in done]
    hats = {**hats, **old.hats}
    lacking = next((old.estimates[name] for name in waiting if old.estimates[name].status == "none"), None)
    for name in waiting:
        result = old.estimates[name]
        used = [done[other] for other in done if result.formula and holds_any(given.context, [result.formula], other)]
        if moving := [other for other in old.arbitrary if _moves_with(result.formula, other, given.context)]:
            result = Result("not unique", reason=old.estimates[moving[0]].reason)
        elif result.status == "closed" and result.formula:
            result = _following(replace(result, formula=t.substitute(result.formula, hats)), hats[name], used)
        elif name in old.coupled and result.formula:
            result = replace(result, formula=t.substitute(result.formula, hats))
        if result.status in SOLVED:
            result = replace(result, conditions=tuple(dict.fromkeys((*old.provisos, *result.conditions))))
        done[name] = lacking or result
    return replace(old, estimates={name: done[name] for name in old.estimates}, hats={x: hats[x] for x in done})


def _moves_with(formula: Formula | None, name: Name, context: Context) -> bool:
    if not formula or isinstance(formula, Relation) or name.text not in t.free_names(formula):
        return False
    return is_somewhere_nonzero(t.call("norm", formula - t.substitute(formula, {name: 2 * name})), context)


def _following(result: Result, hat: Name, used: Sequence[Result]) -> Result:
    """A formula in other estimates stands no better than they do."""
    assert result.formula is not None
    if unsolved := next((each for each in used if each.status not in SOLVED), None):
        return Result("none" if unsolved.status == "none" else "undecided", reason=unsolved.reason)
    conditions = tuple(condition for each in (result, *used) for condition in each.conditions)
    strength = min((each.maximum or "unproved" for each in (result, *used)), key=STRENGTHS.index)
    if any(each.status == "numeric" for each in used):
        return Result("numeric", t.equal(hat, result.formula), maximum=strength, conditions=conditions)
    return replace(result, maximum=strength, conditions=conditions)
