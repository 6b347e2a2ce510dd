"""A question about a step, under some definitions and suppositions, tried in a few possible worlds."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from ...formula import tree as t
from ...formula.evaluate import ORDER
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Divergent, Undefined, Unevaluable
from ...frozen import frozen
from ..costs import GENEROUS, Change, cost
from ..meaning.definitions import Meaning
from ..meaning.densities import family
from ..meaning.kinship import are_entangled
from ..meaning.page import ZERO, Equation
from ..meaning.scope import Scope
from ..meaning.unfolding import Unfolding, atoms, terms
from ..names import CONSTANT, contains, free, has_decimals, is_numeric, label_of, letters, parts, size
from ..worlds import arithmetic as a
from ..worlds.arithmetic import NO_VALUE, Rough, TooLong
from ..worlds.cast import Cast, Spread, is_density
from ..worlds.draws import impose
from ..worlds.world import MAX_WORK, Effort, World

Outcome = Literal["holds", "fails", "void"]
Compared = tuple[bool, list[Rough]] | None  # whether it holds in a world, and the values that a person would compare
Near = tuple[tuple[Name, Formula], ...]  # letters, each with the point that it is near
WORLDS, MANY_WORLDS = 4, 40  # that must agree; many for an inequality, or a formula in pieces
ATTEMPTS = 24
UP_TO = {"factor": 2, "term": 2, "either": 2, "alike": 3}  # with the points that it takes to fix the constants
ROUNDING = 0.02  # the most by which rounded inputs may move a result that is confirmed
SERIES_TOLERANCE = 1e-4  # within which the terms of two series agree
CASTING = 12  # the effort of finding out what each name is, for each node


@frozen
class Expansion:
    """To this `order` in the distance of some letters from the points that they are `near`."""

    near: Near
    order: int


@frozen
class Question:
    """Does `right` stand in this `sense` to `left`? Besides `=` and the signs of an order, the senses are:

    - `factor`, `term`: equal up to one that is free of the names in `varying`; `either` is up to one or the other;
    - `alike`: up to a term and a positive factor, so that both peak together;
    - `digits`, `units`, `roughly`: as far as the decimals show; to the nearest whole number; to some per cent;
    - `near`: term by term, as far as the `expansion` goes;
    - `primitive`: `right` has the derivative `left` in `unknown`;
    - `solves`: `right` is a value of `unknown` that satisfies the equation `left`.

    With a `premise`, the question is asked only of the worlds that meet it. What is `also` needed to confirm the step
    must hold in every world.
    """

    left: Formula
    sense: str
    right: Formula
    scope: Scope
    changes: tuple[Change, ...] = ()
    varying: tuple[Name, ...] = ()
    unknown: Formula | None = None
    premise: Equation | None = None
    also: Relation | None = None
    expansion: Expansion | None = None

    @property
    def cost(self) -> float:
        return sum(change.row.cost for change in self.changes)

    def under(self, name: str, subject: Formula | None = None) -> Question:
        """With one more row of the table of costs."""
        return replace(self, changes=(*self.changes, Change(name, subject)))

    @property
    def compared(self) -> tuple[Formula, Formula]:
        """The two formulas that should depend on the same things."""
        if self.premise and self.sense != "solves":
            return self.premise.relation, t.chain(self.left, "=", self.right)
        return self.left, self.right


@dataclass(eq=False)
class Trial:
    question: Question
    unfolding: Unfolding
    effort: Effort
    supposed: tuple[Change, ...] = ()
    spreads: tuple[Spread, ...] = ()
    obstacle: Undefined | None = None  # what last kept a side from having a value, unless one diverged
    _worlds: dict[tuple[int, str, int], World | None] = field(default_factory=dict)
    _witness: int | None = None

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        right = self.question.right
        is_named = all(map(family, getattr(right, "factors", [right])))  # such densities have their constants
        is_open = self.sense == "either" != self.question.sense and not is_named
        constant = Change("dropped" if contains(right, t.Apply) else "open")
        implied = [Change("fixed")] * self.unfolding.fixes + [constant] * is_open
        return (*self.question.changes, *self.supposed, *implied)

    @property
    def cost(self) -> float:
        """Of several things that favour the author, the dearest counts in full."""
        costs = sorted(change.row.cost for change in self.changes)
        return self.unfolding.cost + sum(costs[-1:]) + sum(min(part, 1.0) / 4 for part in costs[:-1])

    @property
    def cost_under_a_slip(self) -> float:
        added = min(sum(change.row.cost for change in self.changes), GENEROUS)
        return self.unfolding.cost + (cost("model") if self.is_determined else added)

    @cached_property
    def is_determined(self) -> bool:
        """Whether it rests on the page's laws alone, and they settle it."""
        if not self.spreads:
            return False
        is_stated = all(change.row.kind == "reading" for change in self.changes)
        is_closed = not (contains(self.question.right, t.Integral) or contains(self.sides[1], t.Moment))
        is_closed &= self.apart[1] <= self.linked
        is_closed &= all(m.is_lenient for x in letters(*self.sides) for m in self.question.scope.meanings(x))
        return is_stated and is_closed and self.cast.is_determined

    @property
    def bases(self) -> list[str]:
        """The conventions and the laws that it rests on, in words."""
        used: list[Meaning | Spread] = [*self.unfolding.chosen.values(), *self.spreads]
        return list(dict.fromkeys(one.basis for one in used if one.basis))

    @cached_property
    def sides(self) -> tuple[Formula, Formula]:
        return self.unfolding(self.question.left), self.unfolding(self.question.right)

    @cached_property
    def apart(self) -> tuple[frozenset[str], frozenset[str]]:
        """What only the left depends on and should not vanish, and what only the right does."""
        left, right = map(self.unfolding, self.question.compared)
        may_vanish = self.question.premise or self.sense not in ("=", "digits", "units", "roughly")
        may_vanish = may_vanish or contains(left, t.Derivative, t.Limit)
        lost, strange = atoms(left) - atoms(right), atoms(right) - atoms(left)
        if self.question.expansion:  # the small letters may vanish, and nothing else
            return lost - free(*(x for x, _ in self.question.expansion.near)), strange
        if self.sense in ("factor", "term", "either"):
            return lost.intersection(self.varying), strange
        return frozenset() if may_vanish else lost, strange

    @property
    def is_even(self) -> bool:
        """Whether each term that is still to be written out stands on both sides."""
        lone = set(terms(self.sides[0])) ^ set(terms(self.sides[1]))
        return all(m.is_lenient for x in lone if isinstance(x, Name | t.Index) for m in self.question.scope.meanings(x))

    @property
    def distance(self) -> int:
        return sum(len(lone - self.linked) for lone in self.apart)

    @cached_property
    def linked(self) -> set[str]:
        """The letters that stand in a moment and have a law, a variance or a density, and the parameters of those."""
        moments = parts(t.Moment, *self.sides, *self.unfolding.chosen)
        found = list(letters(*(part for moment in moments for part in moment.arguments)))
        linked: set[str] = set()
        for name in found:
            for law in islice(self.question.scope.laws(name), 1):
                found += [x for x in letters(law.family) if x not in found]
                linked |= {name.text, *atoms(law.family)}
            if stated := self.question.scope.stated(t.Moment("Var", (name,))):
                linked |= {name.text, *atoms(stated.body)}
        totals = (*parts(t.Integral, *self.sides), *parts(t.Fold, *self.sides)) if found else ()
        for density in filter(is_density, parts(t.Apply, *totals)):
            if drawn := {name.text for name in found if name.text.lower() in free(*density.arguments)}:
                linked |= drawn | atoms(density)
        return linked

    @cached_property
    def is_entangled(self) -> bool:
        random, joints = self.cast.random | self.cast.variates, (*parts(t.Moment, *self.sides), *self.cast.densities)
        return any(are_entangled(self.question.scope, x, random, free(*self.sides) - random) for x in joints)

    @cached_property
    def sense(self) -> str:
        """A formula that the page gave only up to a constant brings that constant with it."""
        is_loose = any(map(_has_constant, self.sides)) and bool(self.question.varying)
        if self.question.sense != "=":
            return self.question.sense
        return "either" if is_loose else "digits" if has_decimals(*self.sides) else "="

    @property
    def lacks_a_constant(self) -> bool:
        """Whether one side alone has a constant that the page left open, where the sides are to be equal."""
        return self.sense in ("=", "digits") and sum(map(_has_constant, self.sides)) == 1

    @cached_property
    def varying(self) -> tuple[str, ...]:
        """Those that a side has. πₖ moves with k, but σₓ does not with x."""
        moved, present = free(*map(self.unfolding, self.question.varying)), free(*self.posed(*self.sides))
        return tuple(sorted(text for text in present if text in moved or Name(text).label in moved & {*"ijkc"}))

    def asking(self, **changes: Any) -> Trial:
        """Another question, under the same definitions and suppositions."""
        return Trial(replace(self.question, **changes), self.unfolding, self.effort, self.supposed, self.spreads)

    def supposing(self, *changes: Change, spreads: tuple[Spread, ...] = ()) -> Trial:
        return Trial(self.question, self.unfolding, self.effort, self.supposed + changes, spreads or self.spreads)

    @cached_property
    def _moving(self) -> dict[str, Name]:
        """The letters that a derivative is taken by, or that a constant is free of."""
        by = [x for slope in parts(t.Derivative, *self.sides) for x in slope.variables]
        return {x.text: x for x in letters(*by, *self.question.varying * (self.sense in UP_TO))}

    def posed(self, left: Formula, right: Formula) -> tuple[Formula, Formula]:
        unknown = self.question.unknown
        left, right = (_with_parameters(side, self._moving) for side in (left, right))
        if self.sense == "primitive" and unknown:
            return left, t.Derivative(right, (unknown,))
        if self.sense == "solves" and isinstance(left, Relation) and unknown:
            unknown, right = (unknown.base, t.call("sqrt", right)) if isinstance(unknown, t.Pow) else (unknown, right)
            if isinstance(unknown, Name):
                return t.At(left.sides[0], unknown, right), t.At(left.sides[1], unknown, right)
            return t.substitute(left.sides[0], {unknown: right}), t.substitute(left.sides[1], {unknown: right})
        return left, right

    @cached_property
    def cast(self) -> Cast:
        premise = self.question.premise
        stated = [premise.relation] if premise and self.sense != "solves" else []
        stated += [change.subject for change in self.supposed if isinstance(change.subject, Relation)]
        stated = [relation for relation in stated if "in" not in relation.signs]
        equations = [relation.map(self.unfolding) for relation in stated]
        self.effort.spent += CASTING * sum(map(size, [*self.sides, *equations]))
        supposed = {change.name: change.subject for change in self.changes}
        supposed |= {"order": None} if self.sense[0] in "<>" else {}
        return Cast(self.posed(*self.sides), self.question.scope, supposed, equations, self.spreads)

    def world(self, seed: int, style: str = "generic", move: int = 0) -> World | None:
        """None if it does not meet the page's conditions. With `move`, the varying names have other values."""
        if (seed, style, move) not in self._worlds:
            world = World(self.cast, seed, self.effort, style, self.varying if move else (), move)
            self._worlds[seed, style, move] = None
            if world.is_possible:
                if self.cast.equations:
                    impose(world)
                self._worlds[seed, style, move] = world
        return self._worlds[seed, style, move]

    @property
    def worlds(self) -> list[World]:
        """Those that it has been tried in."""
        return list(filter(None, self._worlds.values()))

    @cached_property
    def is_strict(self) -> bool:
        return self.sense in {member.sign for member in self.question.scope.line.members} & {"<", ">"}

    @cached_property
    def outcome(self) -> Outcome:
        found = "holds" if self.sense == "=" and self.sides[0] == self.sides[1] else self.test(*self.sides)
        if found == "holds" and self.sense == "solves" and self.test(self.sides[0], self.sides[1] / 3) == "holds":
            return "void"  # the definitions have made an identity of the equation, which anything satisfies
        if found == "holds" and (also := self.question.also):
            rest = self.asking(left=also.sides[0], sense=also.signs[0], right=also.sides[1], premise=None, also=None)
            return "holds" if rest.outcome == "holds" else "void"
        return found

    @cached_property
    def _is_nullified(self) -> bool:
        """Whether 0 has been put for a letter that both sides leave free, or two far tails are lost in rounding."""
        is_zero = self.unfolding.fixes and any(meaning.body == ZERO for meaning in self.unfolding.chosen.values())
        are_chances = all(isinstance(side, t.Apply) and is_density(side) for side in self.question.compared)
        return (is_zero or are_chances) and not any(map(is_numeric, self.question.compared))

    @cached_property
    def _may_be_emptied(self) -> bool:
        """Whether 0 = 0 would come of what was put in, as of y = Xβ + ε under ∂/∂β, and so would show nothing."""
        if any(change.name != "worked" for change in self.supposed):
            return not self.cast.is_piecewise or "constants" in self.cast.supposed
        if any(change.name == "notation" for change in self.question.changes):
            return True
        bare = (Question(side, "=", ZERO, self.question.scope) for side in (self.question.right, self.question.left))
        vanishes = (Trial(one, Unfolding({}), self.effort).outcome == "holds" for one in bare)
        return bool(self.unfolding.chosen) and not any(vanishes)

    def unfolded(self, edited: Formula) -> Formula:
        """An edit inside a call that was written out, as in a density's argument, is written out in the same way."""
        chosen = self.unfolding.chosen
        calls = {term.function: meaning for term, meaning in chosen.items() if isinstance(term, t.Apply)}
        more: dict[Formula, Meaning] = {}
        for term in terms(edited) if calls else ():
            if isinstance(term, t.Apply) and term not in chosen and (old := calls.get(term.function)):
                alike = (m for m in self.question.scope.meanings(term) if (m.line, m.basis) == (old.line, old.basis))
                more.update(zip([term], alike))
        return (Unfolding({**chosen, **more}) if more else self.unfolding)(edited)

    def test(self, left: Formula, right: Formula, is_edit: bool = False) -> Outcome:
        """An edit is tried first in the world that refuted the step, and must have a value there."""
        left, right = self.posed(left, right)
        is_broad = self.sense[0] in "<>" or self.cast.is_piecewise or self.sense == "=" and self.cast.is_steep
        wanted, agreed = MANY_WORLDS if is_broad else WORLDS - bool(self.cast.equations), 0
        wanted *= 3 if not is_broad and self.cast.has_few_values else 1
        start = self.effort.spent
        attempts = wanted + ATTEMPTS if not self.cast.equations else 8
        for seed in [*([] if self._witness is None else [self._witness]), *range(attempts)]:
            if self.effort.spent - start > MAX_WORK:
                self.obstacle = self.obstacle or TooLong()
                break
            style = "wide" if is_broad and seed % 2 else "simple" if self.is_strict and seed % 4 else "generic"
            try:
                found = self.compare(left, right, seed, style, is_edit)
            except Undefined as error:
                if not (is_edit or isinstance(self.obstacle, Divergent)):
                    self.obstacle = error.with_traceback(None)
                is_hopeless = not agreed and (self.effort.spent - start) * (8 if is_edit else 2) > MAX_WORK
                is_too_wide = isinstance(error, a.Singular)  # XᵀX has no inverse in the worlds where X is wide
                is_hopeless |= is_edit and (seed == self._witness and not is_too_wide or seed > 6 and not agreed)
                if is_hopeless or isinstance(error, Unevaluable):
                    return "void"
                continue
            if found is None:
                continue
            if not found[0]:
                self._witness = self._witness if is_edit else seed
                return "fails"
            agreed += seed != self._witness or not is_edit
            if agreed == wanted or not self.cast.ranks:
                return "holds"
        return "holds" if agreed >= max(2, wanted // 4) else "void"

    def compare(self, left: Formula, right: Formula, seed: int, style: str, is_edit: bool = False) -> Compared:
        sense, tolerance = self.sense, self.cast.tolerance
        moves = UP_TO.get(sense, 1)
        worlds = [world for move in range(moves) if (world := self.world(seed, style, move))]
        if len(worlds) < moves:
            return None
        if moves > 1 and (not self.varying or self.cast.equations):
            raise Unevaluable("it is not said what the constant is free of")
        if expansion := self.question.expansion:
            return _term_by_term(*(worlds[0].series(x, expansion.near, expansion.order) for x in (left, right)))
        ours, theirs = ([world.of(side) for world in worlds] for side in (left, right))
        if not all(math.isfinite(a.magnitude(x)) for x in ours + theirs):
            is_said = not {t.INFINITY, t.Neg(t.INFINITY)}.isdisjoint((left, right))
            if (
                moves == 1
                and not any(map(a.is_matrix, ours + theirs))
                and (sense[0] in "<>" or ours == theirs and is_said)
            ):
                return ours == theirs or ORDER[sense](ours[0], theirs[0]), ours + theirs
            raise Undefined(NO_VALUE)
        if moves > 1:
            head = self.question.scope.line.members[0].formula
            is_positive = sense == "factor" and isinstance(head, t.Apply) and is_density(head)
            return _up_to_a_constant(sense, ours, theirs, max(tolerance, 1e-8), is_positive)
        x, y = ours[0], theirs[0]
        if a.is_matrix(x) != a.is_matrix(y) and t.Listing in self.cast.kinds:
            raise Unevaluable(a.MISFIT)  # (u, v) may be an inner product
        if a.same(x, y, tolerance):
            is_emptied = not (a.magnitude(x) or is_numeric(left) or is_numeric(right) or sense == "solves")
            if is_emptied and (is_edit or self._may_be_emptied) or not a.magnitude(x) and self._is_nullified:
                return None
            if sense in ("<", ">") and style == "wide":
                return None
            return sense not in ("<", ">"), [x, y]
        noise = tolerance / 20 if tolerance > 1e-10 else 1e-14 * a.same(x, y, 1e-6)
        if self.cast.ranks and a.magnitude(a.minus(x, y)) < noise:
            return None  # terms have nearly cancelled, and what is left of the gap is rounding
        if sense == "solves" or sense in ("digits", "units", "roughly") and atoms(left) == atoms(right):
            nudged = [[worlds[0].of(z) for z in _nudged(side, side is right)] for side in (left, right)]
            columns = (zip(*map(a.entries, (value, *moved))) for value, moved in zip((x, y), nudged))
            is_alike = len(a.entries(x)) == len(a.entries(y))
            return is_alike and all(self._is_within_rounding(p, q, a.magnitude(x)) for p, q in zip(*columns)), [x, y]
        return sense in ORDER and sense != "=" and ORDER[sense](a.number(x), a.number(y)), [x, y]

    def _is_within_rounding(self, ours: Sequence[float], theirs: Sequence[float], scale: float) -> bool:
        """Each is an entry, and then what it becomes as each rounded decimal in its side is nudged."""
        (x, given), (y, result) = ((z, sum(abs(moved - z) for moved in others)) for z, *others in (ours, theirs))
        slack = given + result
        if self.sense == "digits":  # the inputs are rounded and so is the result, or else that is cut off
            is_cut = 9.5 * result < abs(y) < abs(x)  # nobody cuts off after one digit
            slack = max(min(0.49 * given, ROUNDING * abs(x)) + 0.501 * result, 0.999 * result * is_cut)
        elif self.sense == "roughly" and "unrounded" not in self.cast.supposed:
            slack = min(given, 5 * ROUNDING * abs(x)) + 0.999 * result
        share = (0.25 if "round" in self.cast.supposed else 0.01) * (self.sense == "roughly")
        floor = 0.5 if self.sense == "units" else self.cast.tolerance * scale
        return abs(x - y) < max(slack, share * abs(x), floor)


def _with_parameters(formula: Formula, moving: Mapping[str, Name]) -> Formula:
    """The θ of `p_θ(x)` is only a label, until θ is moved."""
    if not moving or not contains(formula, t.Apply):
        return formula
    formula = formula.map(lambda child: _with_parameters(child, moving))
    if not (isinstance(formula, t.Apply) and (by := moving.get(label_of(formula)))):
        return formula
    if by in formula.children():
        return formula  # as in f_x(x)
    if is_density(formula):
        return replace(formula, given=(*formula.given, by))
    return replace(formula, arguments=(*formula.arguments, by))


def _has_constant(formula: Formula) -> bool:
    """Whether a constant that the page left open survives, as an added one does not under a derivative."""
    return formula == CONSTANT or not isinstance(formula, t.Derivative) and any(map(_has_constant, formula.children()))


def _up_to_a_constant(sense: str, ours: list[Rough], theirs: list[Rough], tolerance: float, positive: bool) -> Compared:
    rises, others = ([a.total([x, a.times(-1.0, side[0])], tolerance) for x in side[1:]] for side in (ours, theirs))
    if not any(map(a.magnitude, rises + others)):
        return None
    gaps = [a.minus(x, y) for x, y in zip(ours, theirs)]
    if sense in ("term", "either") and a.same(rises[0], others[0], tolerance):
        return True, gaps
    if sense == "term":
        return False, gaps
    x, y = (rises, others) if sense == "alike" else (ours, theirs)
    ratios = [math.fsum(a.entries(p)) / (math.fsum(a.entries(q)) or math.nan) for p, q in zip(x, y)]
    if any(map(math.isnan, ratios)) or not any(ratios):
        raise Undefined("a side is zero")
    is_same = a.same(ratios[0], ratios[1], 10 * tolerance)
    if is_same and ratios[0] < 0 and positive:
        raise Undefined("a density is negative at the points tried")
    return is_same and (ratios[0] > 0 or sense != "alike"), ratios


def _term_by_term(ours: list[Rough], theirs: list[Rough]) -> Compared:
    """With the first terms that differ, to the digits that are sure."""
    first = next(((x, y) for x, y in zip(ours, theirs) if not a.same(x, y, SERIES_TOLERANCE)), ())
    return not first, [float(f"{term:.4g}") for term in first]


def _nudged(side: Formula, is_result: bool) -> Iterator[Formula]:
    """With each rounded decimal one unit larger in its last place. In a formula, one such as 0.05 is exact."""
    is_result &= size(side) < 5 and not isinstance(side, t.Div)
    for number in dict.fromkeys(number for number in parts(t.Number, side) if number.decimals):
        if number.value * 10**number.decimals >= 10 or is_result:
            yield t.substitute(side, {number: t.Number(number.value + Fraction(1, 10**number.decimals))})
