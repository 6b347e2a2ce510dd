"""The value of a written formula in one possible world."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial, reduce
from itertools import pairwise
from random import Random
from typing import Any

from ...formula import tree as t
from ...formula.evaluate import ORDER
from ...formula.tree import Formula, Name
from ...formula.values import Undefined, Unevaluable
from ..meaning import ranges, shapes
from ..meaning.densities import NORMALS, family
from ..meaning.unfolding import terms
from ..names import CONSTANT, bound_by, degree, free, is_only_an_argument, is_remainder, name_of, parts
from . import arithmetic as a
from . import calculus, draws
from .arithmetic import NO_VALUE, Rough, TooLong
from .cast import Cast, Spread, is_density
from .chance import Chance
from .draws import Frame, Key

MAX_WORK = 20_000  # nodes, for one value
_function = lru_cache(maxsize=4096)(lambda label, seed: a.arbitrary_function(f"{label} {seed}"))


@dataclass
class Effort:
    """What a step has cost so far, in nodes: counted and not timed, so that the machine changes no verdict."""

    spent: int = 0


class World:
    """`style` is `generic`; `wide`, over orders of magnitude; `simple`, in numbers for working by hand; or `apart`,
    which is simple with independent variables. The names in `moved` have other values than in the world of this seed.
    """

    def __init__(self, cast: Cast, seed: int, effort: Effort, style: str, moved: tuple[str, ...], salt: int) -> None:
        self.cast, self.seed, self.effort, self.style, self.moved, self.salt = cast, seed, effort, style, moved, salt
        self.is_simple = style in ("simple", "apart")
        self.drawn: dict[tuple[Key, int], Rough] = {}
        self.nudges: dict[tuple[Key, int], float] = {}  # of a drawn value, in the logarithm of its odds or its size
        self._limit = math.inf
        self.forget()

    def nudged(self, slot: tuple[Key, int], by: float) -> World:
        other = World(self.cast, self.seed, self.effort, self.style, self.moved, self.salt)
        other.nudges = self.nudges | {slot: self.nudges.get(slot, 0.0) + by}
        return other

    @property
    def is_possible(self) -> bool:
        return all(self.of(t.call("indicator", order)) for order in self.cast.orders)

    def forget(self, close: bool = False) -> None:
        """All that was worked out from the drawn values."""
        self.root = Frame(None, None, (), frozenset(), close)
        self.__dict__.pop("chance", None)

    @cached_property
    def chance(self) -> Chance:
        return Chance(self)

    def draw(self, key: Key, salt: int = 0) -> Rough:
        """The salts from 1 on give the outcomes of a random variable, of which the first is its value here."""
        salt = salt or (-self.salt if key[0] in self.moved else 1)
        if (key, salt) not in self.drawn:
            self.drawn[key, salt] = draws.draw(self, key, salt)
        return self.drawn[key, salt]

    def function(self, label: Hashable) -> Callable[..., float]:
        return _function(label, self.seed)

    def weight(self, label: Hashable, x: Rough, *setting: float) -> float:
        if self.is_simple and t.Derivative not in self.cast.kinds:
            return float(Random(f"{label} {self.seed} {[*a.entries(x), *setting]}").randint(1, 3))
        return self.function(label)(3 * x, *setting) ** (6 if self.style == "wide" else 1)  # for strong dependence too

    def of(self, formula: Formula, frame: Frame | None = None) -> Rough:
        """Raises `Undefined` if it has no value here, and `Unevaluable` if it has none in any world.

        What is asked for in the course of another value shares that one's bound on work.
        """
        outer, self._limit = self._limit, min(self._limit, self.effort.spent + MAX_WORK)
        try:
            result = self.value(formula, frame or self.root)
        except (ValueError, ZeroDivisionError, OverflowError) as error:
            raise calculus.no_value(error) from error
        finally:
            self._limit = outer
        if not a.is_matrix(result) and math.isnan(result):
            raise Undefined(NO_VALUE)
        return result

    def series(self, formula: Formula, near: Sequence[tuple[Name, Formula]], order: int) -> list[Rough]:
        """Its terms up to this order, as each letter comes from its centre to its value here."""

        def along(share: float) -> Rough:
            frame = self.root
            for name, centre in near:
                start, end = self.of(centre), self.of(name)
                if centre != t.INFINITY and a.same(start, end, 1e-3):
                    raise Undefined("a letter is at the point that it should be near")
                point = end / share if centre == t.INFINITY else a.plus(start, a.times(share, a.minus(end, start)))
                frame = frame.bind((name.text, ()), point, close=True)
            return self.of(formula, frame)

        return calculus.taylor(along, order, self.cast.tolerance / 20)

    def value(self, node: Formula, frame: Frame) -> Rough:
        if frame.outer:
            needs = self.cast.needs(node)
            while frame.outer and needs.isdisjoint(frame.names):
                frame = frame.outer
        if (result := frame.known.get(node)) is None:
            self._spend()
            result = frame.known[node] = RULES.get(type(node), World._unknown)(self, node, frame)
            self.effort.spent += 0 if type(result) is float else 3
        return result

    def _spend(self) -> None:
        self.effort.spent += 1
        if self.effort.spent > self._limit:
            raise TooLong

    def each(self, nodes: Sequence[Formula], frame: Frame) -> list[Rough]:
        return [self.value(node, frame) for node in nodes]

    def total(self, terms: Sequence[Rough], frame: Frame) -> Rough:
        return a.total(terms, 0.0 if frame.close else self.cast.tolerance / 20)

    def holds(self, relation: Formula, frame: Frame) -> bool:
        if not isinstance(relation, t.Relation) or not all(sign in ORDER for sign in relation.signs):
            raise Unevaluable("a condition is not understood")
        sides = [a.number(side) for side in self.each(relation.sides, frame)]
        return all(ORDER[sign](x, y) for x, sign, y in zip(sides, relation.signs, sides[1:]))

    def key(self, node: Formula, frame: Frame) -> Key:
        if isinstance(node, t.Index) and isinstance(node.base, Name):
            return self.member(node.base.text, self.each(node.indices, frame))
        if not isinstance(node, Name):
            raise Unevaluable("a derivative by something that is not a variable")
        return node.text, ()

    def member(self, text: str, indices: Sequence[Rough]) -> Key:
        """The 0 of x₀ is read as a label, but it is also the xᵢ₋₁ with which a sum or a list starts."""
        place = tuple(map(a.number, indices))
        place = tuple(sorted(place)) if self.cast.is_supposed("mirrored", text) else place
        is_first = place == (0,) and f"{text}_0" in self.cast.ranks and self.cast.has_a_run
        return (f"{text}_0", ()) if is_first else (text, place)

    def _named(self, node: Formula, frame: Frame) -> Rough:
        cast = self.cast
        if isinstance(node, t.Index) and not isinstance(node.base, Name):
            return a.entry(self.value(node.base, frame), self.each(node.indices, frame))
        if node in cast.identities:
            return self._identity(shapes.identity_size(node), frame)
        key = text, indices = self.key(node, frame)
        if indices and cast.is_entry(text, len(indices)):
            return a.entry(self.value(Name(text), frame), indices)
        if len(indices) == 2 and cast.shape(text, 1) and not cast.shape(text, 2) and isinstance(node, t.Index):
            return a.entry(self.value(t.Index(node.base, node.indices[:1]), frame), indices[1:])
        value = frame.find(key)
        if value is None:
            value = 1.0 if node == CONSTANT or cast.is_flat and text.startswith("ones") else self.draw(key)
        elif text not in cast.random:
            return value
        for by in cast.follows.get(text, ()):
            value = self._following(key, value, by, frame)
        if text in cast.random and (text in cast.spreads or cast.is_supposed("centred", text)):
            return self.chance.spread(key, value, cast.spreads.get(text) or Spread(node, t.number(0), None), frame)
        return value

    def _product(self, node: t.Mul, frame: Frame) -> Rough:
        """A written 0 has whatever shape fits."""
        return 0.0 if self.cast.has_arrays and shapes.is_zero(node) else reduce(a.times, self.each(node.factors, frame))

    def _identity(self, size: Formula | None, frame: Frame) -> Rough:
        cast = self.cast
        size = size or cast.supposed.get("dimension")
        if cast.is_flat or not (size or len(cast.dimensions) == 1):
            return 1.0 if cast.is_flat else a.Identity(1)
        count = a.number(self.value(size, frame)) if size else draws.dimension(self, cast.dimensions[0])
        return a.settled(a.numpy().eye(min(max(int(count), 1), 50)))

    def _following(self, key: Key, value: Rough, by: str, frame: Frame) -> Rough:
        """The value, changed smoothly as far as the variable `by` has been moved from its own."""
        seen: set[Key] = set()
        while frame.outer:
            if frame.key and frame.key[0] == by and frame.key not in seen:
                seen.add(frame.key)
                shape = self.function((key, frame.key))
                value = value + self.draw(key, 9) * (shape(frame.value) - shape(self.draw(frame.key)))
            frame = frame.outer
        return value

    def arguments(self, nodes: Sequence[Formula], frame: Frame) -> list[Rough]:
        """The values in a list of arguments, whatever else is written there."""
        values = [node.sides[-1] if isinstance(node, t.Relation) else node for node in nodes if node != t.DOTS]
        return self.each(values, frame)

    def _apply(self, node: t.Apply, frame: Frame) -> Rough:
        name, first = name_of(node) or CONSTANT, node.arguments[0]
        if is_density(node):
            return self.chance.density(node, frame)
        if is_remainder(node):
            raise Unevaluable("a remainder has no one value")
        if name.text == "delta" and t.Integral in self.cast.kinds:
            raise Unevaluable("Dirac's δ is not worked out")
        inner = name_of(first) if isinstance(first, t.Apply) and len(first.arguments) == 1 else None
        if inner and (name == inner.accented("inverse") or inner == name.accented("inverse")):
            return self.value(first.children()[1], frame)
        values = self.arguments((*getattr(node.function, "indices", ()), *node.arguments, *node.given), frame)
        label = self.cast.ranks.get(name.text, name.text)
        if (found := shapes.key(node)) and self.cast.shape(found, 0):
            return sum(self.draw((found, ()), k) * self.function((label, k))(*values) for k in (1, 2))
        return self.function(label)(*values)

    def _unknown(self, node: Formula, frame: Frame) -> Rough:
        """What has no value of its own, such as a maximum, is some function of its letters."""
        if not isinstance(node, t.Optimum | t.Listing):
            raise Unevaluable("a relation stands where a quantity should")
        if isinstance(node, t.Listing) and node.brackets == "{}":
            raise Unevaluable("sets are not worked out")
        if isinstance(node, t.Listing) and t.DOTS not in node.items and not any(parts(t.Relation, node)):
            return a.blocks([[item] for item in self.each(node.items, frame)])
        match node:  # of functions with no formula, it is taken over the outcomes, as a sum is
            case t.Optimum("max" | "min" as end, body, (Name() | t.Index() as by,)) if is_only_an_argument(by, body):
                key = self.key(by, frame)
                return a.call(end, [self.value(body, frame.bind(key, x)) for x in self.chance.outcomes(key)])
        bound = free(*getattr(node, "variables", ()))
        return self.function(repr(node))(*self.each(list(map(Name, sorted(t.free_names(node) - bound))), frame))

    def _call(self, node: t.Call, frame: Frame) -> Rough:
        if node.function == "indicator":
            return float(self.holds(node.arguments[0], frame))
        result = a.call(node.function, self.each(node.arguments, frame))
        base = self.cast.supposed.get("base") if node.function == "log" else None
        return result / math.log(self.value(base, frame)) if base else result

    def _over(self, node: t.Fold | t.Integral | t.Between | t.Limit, frame: Frame, close: bool) -> calculus.Function:
        key = self.key(bound_by(node), frame)

        def function(x: Rough) -> Rough:
            self._spend()  # a body that is free of the variable costs nothing else
            return self.value(node.body, frame.bind(key, x, close))

        return function

    def _fold(self, node: t.Fold, frame: Frame) -> Rough:
        term, key = self._over(node, frame, False), self.key(bound_by(node), frame)
        is_worked = "worked" in self.cast.supposed
        if ranges.is_over_outcomes(node):
            if not isinstance(node.low, t.Number):
                raise Unevaluable("the range of a sum is not understood")
            span = self.chance.outcomes(key)
            span = Random(f"{self.seed} {node.high}").sample(span, len(span) - 1) if ranges.is_partial(node) else span
        else:
            low, high = map(a.number, self.each((node.low, node.high), frame))
            if high == math.inf and is_worked and node.operator == "sum" and not node.where and math.isfinite(low):
                return calculus.series(term, low)
            if high - low > MAX_WORK and (is_worked or math.isfinite(high - low)):
                raise TooLong
            # Until it is worked out, a series stops early: two that agree term by term are equal.
            ends = [end if math.isfinite(end) else math.copysign(6 + self.seed % 3, end) for end in (low, high)]
            span = list(map(float, range(int(ends[0]), int(ends[1]) + 1)))
        terms = [term(k) for k in span if not node.where or self.holds(node.where, frame.bind(key, k))]
        if node.operator in ("max", "min"):
            return a.call(node.operator, terms * 2 or [math.nan] * 2)
        return self.total(terms, frame) if node.operator == "sum" else reduce(a.times, terms, 1.0)

    def _integral(self, node: t.Integral, frame: Frame) -> Rough:
        """Unless it is `worked` out, it is a sum over two random points: what holds for any such sum holds for it."""
        key = text, indices = self.key(bound_by(node), frame)
        if bound_by(node) not in node.body.walk() and Name(Name(text).stem) in terms(node.body):
            raise Unevaluable("an integral over a part of a sequence is not worked out")
        is_worked = "worked" in self.cast.supposed
        f, allowed = self._over(node, frame, is_worked), self.cast.scope.range(text)
        allowed = allowed if allowed and not allowed.values else ranges.of_integration(node)
        ends = (node.low or allowed.low or -t.INFINITY, node.high or allowed.high or t.INFINITY)
        is_signed = any(family(law.family) in NORMALS for law in self.cast.scope.laws(node.variable))
        is_whole = not node.low or node.high == t.INFINITY and node.low in [-t.INFINITY, t.number(0)][: 2 - is_signed]
        if text in self.cast.variates and is_whole or not (is_worked or node.low):
            return self.total([a.times(self.chance.width(key), f(x)) for x in self.chance.outcomes(key)], frame)
        if shape := self.cast.shape(text, len(indices)):
            if not (is_worked and shape[1] == shapes.ONE and ends == (-t.INFINITY, t.INFINITY)):
                raise Unevaluable("an integral over matrices, or over a part of space, is not worked out")
            return calculus.gaussian_integral(f, int(draws.dimension(self, shape[0])))
        low, high = map(a.number, self.each(ends, frame))
        is_halved = low < 0 < high and (self.cast.is_piecewise if is_worked else low == -high == -math.inf)
        edges = self._edges(node, frame) if is_worked else ()
        cuts = {*[0.0] * is_halved, *edges}  # kinks, at which no case may hold
        stops = pairwise([low, *sorted(x for x in cuts if low < x < high), high])
        spans = [(x + 1e-13 * abs(x) if x in cuts else x, y - 1e-13 * abs(y) if y in cuts else y) for x, y in stops]
        if is_worked:
            return sum(calculus.integral(f, *span, not self.cast.is_piecewise) for span in spans)
        return a.total([a.times(share, f(x)) for span in spans for share, x in self._points(node, *span)])

    def _edges(self, node: t.Integral, frame: Frame) -> Iterator[float]:
        """Where the integrand passes from one case to another, if a linear condition says so."""
        key, inner = self.key(node.variable, frame), free(*(x.variable for x in parts(t.Integral, node.body)))
        conditions = (x for cases in parts(t.Cases, node.body) for _, x in cases.cases if isinstance(x, t.Relation))
        for gap in (x - y for condition in conditions for x, y in pairwise(condition.sides)):
            if degree(gap, {key[0]}) == 1 and inner.isdisjoint(free(gap)) and t.INFINITY not in gap.walk():
                start, end = (a.number(self.value(gap, frame.bind(key, x))) for x in (0.0, 1.0))
                yield from [start / (start - end)] if start != end else ()

    def _points(self, node: t.Integral, low: float, high: float) -> list[tuple[float, float]]:
        random = Random(f"{self.seed} {len(list(parts(t.Integral, node.body)))}")
        weight = random.uniform(0.2, 0.8)
        if math.isfinite(length := high - low):
            return [(length * share, low + length * random.random()) for share in (weight, 1 - weight)]
        end, side = (low, 1) if math.isfinite(low) else (high, -1)
        return [(share, end + side * draws.reach(self, random)) for share in (weight, 1.2 - weight)]

    def _between(self, node: t.Between, frame: Frame) -> Rough:
        f = self._over(node, frame, False)

        def at(end: float, side: int) -> Rough:
            try:
                return f(end) if math.isfinite(end) else calculus.limit(f, end, side)
            except (ValueError, ZeroDivisionError):
                return calculus.limit(f, end, side)

        low, high = map(a.number, self.each((node.low, node.high), frame))
        return self.total([at(high, -1), a.times(-1.0, at(low, 1))], frame)

    def _limit_of(self, node: t.Limit, frame: Frame) -> Rough:
        if "worked" not in self.cast.supposed and any(parts(t.Integral, node.body)):
            raise Unevaluable("a limit is not taken term by term")
        f, point = self._over(node, frame, True), self.value(node.point, frame)
        sides = [node.side] if node.side else [1, -1][: 1 + self.cast.is_piecewise]
        first, *others = (calculus.limit(f, point, side) for side in sides)
        if not all(a.same(first, other, self.cast.tolerance) for other in others):
            raise Undefined("the limits from the two sides differ")
        return first

    def _derivative(self, node: t.Derivative, frame: Frame) -> Rough:
        *earlier, variable = node.variables
        body = t.Derivative(node.body, (earlier[0],)) if len(earlier) == 1 else node.body
        if earlier[1:] and set(earlier) != {variable}:
            raise Unevaluable("a mixed derivative of the third order is not worked out")
        key = text, indices = self.key(variable.base if isinstance(variable, t.Pow) else variable, frame)
        moved: calculus.Function = operator.pos
        if isinstance(variable, t.Pow):  # by σ², or by Σ⁻¹
            moved = partial(a.power, exponent=1 / a.number(self.value(variable.exponent, frame)))
        elif indices and self.cast.is_entry(text, len(indices)) and a.is_matrix(whole := self.value(Name(text), frame)):
            key, moved = (text, ()), partial(calculus.moved, whole, a.place(whole, indices))
        elif (
            indices and Name(text) in node.body.walk() and all(x.base != Name(text) for x in parts(t.Index, node.body))
        ):
            raise Unevaluable("a derivative is taken by a part of something whose parts are not known")
        x, order = self.value(variable, frame), len(node.variables)

        def f(x: Rough) -> Rough:
            return self.value(body, frame.bind(key, moved(x), True))

        if order < 3:
            return calculus.derivative(f, x, not frame.close)
        return calculus.taylor(lambda h: f(a.number(x) + h), order, 1e-9)[-1] * math.factorial(order)

    def _cases(self, node: t.Cases, frame: Frame) -> Rough:
        for value, condition in node.cases:
            if condition is None or self.holds(condition, frame):
                return self.value(value, frame)
        raise Undefined("no case applies")

    def _constant(self, node: t.Constant, frame: Frame) -> float:
        if node == t.DOTS:
            raise Unevaluable("dots stand for terms that are not written")
        return {"pi": math.pi, "e": math.e, "infinity": math.inf}.get(node.name, 0.0)


RULES: dict[type, Callable[[World, Any, Frame], Rough]] = {
    t.Number: lambda w, node, frame: float(node.value),
    t.Name: World._named,
    t.Index: World._named,
    t.Constant: World._constant,
    t.Add: lambda w, node, frame: w.total(w.each(node.terms, frame), frame),
    t.Neg: lambda w, node, frame: a.times(-1.0, w.value(node.body, frame)),
    t.Mul: World._product,
    t.Div: lambda w, node, frame: a.over(w.value(node.numerator, frame), w.value(node.denominator, frame)),
    t.Pow: lambda w, node, frame: a.power(w.value(node.base, frame), w.value(node.exponent, frame)),
    t.Group: lambda w, node, frame: w.value(node.body, frame),
    t.Transpose: lambda w, node, frame: a.transposed(w.value(node.body, frame)),
    t.Call: World._call,
    t.Apply: World._apply,
    t.Moment: lambda w, node, frame: w.chance.moment(node, frame),
    t.Fold: World._fold,
    t.Array: lambda w, node, frame: a.blocks([w.each(row, frame) for row in node.rows]),
    t.Cases: World._cases,
    t.At: lambda w, node, frame: w.value(node.body, frame.bind((node.variable.text, ()), w.value(node.value, frame))),
    t.Between: World._between,
    t.Limit: World._limit_of,
    t.Integral: World._integral,
    t.Derivative: World._derivative,
}
