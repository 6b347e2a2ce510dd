"""Random points that a context allows. They are seeded, so a verdict never changes from run to run."""

from __future__ import annotations

import math
import weakref
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from itertools import product
from random import Random

from ..formula import values as v
from ..formula.context import Context, Range, Variable
from ..formula.evaluate import Evaluator
from ..formula.functions import FUNCTIONS
from ..formula.tree import Differential, Formula, Moment, Name, Relation, free_names
from ..formula.values import Matrix, NoSuchEntry, Undefined, Unevaluable, Value

BUDGET = 600_000  # nodes evaluated at one point
MAX_SIZE = 60
PATIENCE = 12  # attempts for each point found, past which points count as scarce
REPAIRS = 40  # of one attempt
GRAIN = 211  # a prime denominator, so that drawn numbers do not stand in simple relations
NOWHERE = Context()  # of a point that is kept, which must not keep a context's data alive
SHARES = [Fraction(a, b) for a, b in ((1, 2), (1, 3), (1, 4), (2, 3), (3, 4))]


class Endless:
    """A sequence of no stated length. Each member is drawn when it is first needed."""

    def __init__(self, draw: Callable[..., Value]) -> None:
        self._draw = draw
        self.members: dict[tuple[Value, ...], Value] = {}

    def __call__(self, *at: Value) -> Value:
        if at not in self.members:
            self.members[at] = self._draw(*at)
        return self.members[at]


class Point:
    """Draws each name when it is first needed.

    `style` is `generic`; `wide`, over several orders of magnitude; or `simple`, in numbers for working by hand.
    `redraws` counts the values of each name that were passed over, as they broke a condition.
    """

    def __init__(self, context: Context, seed: int, style: str = "generic", held: Mapping[str, Value] | None = None):
        self.context, self.seed, self.style = context, seed, style
        self.drawn: dict[str, Value] = dict(held or {})
        draw = partial(Point.draw, weakref.proxy(self))  # with no cycle, a point is freed as soon as it is dropped
        self.evaluator = Evaluator(context, draw, BUDGET + 200 * context.rows)
        self.redraws: dict[str, int] = {}
        self._drawing: set[str] = set()

    def value(self, formula: Formula, **bound: Value) -> Value:
        return self.evaluator.value(formula, bound)

    def moved(self, names: Collection[str], attempt: int = 1) -> Point:
        """The point with these names drawn again."""
        held = {name: value for name, value in self.drawn.items() if name not in names}
        point = Point(self.context, self.seed + 1009 * attempt, self.style, held)
        point.evaluator.inherit(self.evaluator, names)
        return point

    def at(self, values: Mapping[str, Value]) -> Point:
        """The point with these names at other values."""
        point = Point(self.context, self.seed, self.style, {**self.drawn, **values})
        point.evaluator.inherit(self.evaluator, values)
        return point

    def copied(self, context: Context) -> Point:
        """With all that was drawn and worked out, for a context in which those names mean the same."""
        point = Point(context, self.seed, self.style, self.drawn)
        point.redraws, point.evaluator.error = self.redraws, self.evaluator.error
        point.evaluator.inherit(self.evaluator)
        return point

    def afresh(self, *redrawn: str) -> Point:
        """The same point with nothing computed yet, but for another value of these names."""
        point = Point(self.context, self.seed, self.style)
        point.redraws = self.redraws | {name: self.redraws.get(name, 0) + 1 for name in redrawn}
        return point

    def allows(self, conditions: Iterable[Relation]) -> bool:
        return all(map(self.meets, conditions))

    def meets(self, condition: Relation) -> bool:
        """A condition with a free index must hold for each of its values; one on x_{t-1} starts at t = 2."""
        if self.context.indices.isdisjoint(free_names(condition)):
            return self.evaluator.holds(condition, {})
        indices = self._indices([condition])
        for at in product(*(self._span(self.context.variables[index].range, {}, MAX_SIZE) for index in indices)):
            with suppress(NoSuchEntry):
                if not self.evaluator.holds(condition, dict(zip(indices, map(Fraction, at)))):
                    return False
        return True

    def draw(self, name: str) -> Value:
        if name not in self.drawn:
            if name in self._drawing:
                raise Unevaluable(f"the range of {name} depends on {name}")
            self._drawing.add(name)
            try:
                self.drawn[name] = self._variable(self.context.variables.get(name) or Variable(Name(name)))
            finally:
                self._drawing.remove(name)
        return self.drawn[name]

    def _random(self, name: str, *key: object) -> Random:
        return Random(zlib.crc32(repr((self.seed + 7919 * self.redraws.get(name, 0), name, *key)).encode()))

    def _indices(self, formulas: Iterable[Formula]) -> list[str]:
        return sorted(self.context.indices & frozenset().union(*map(free_names, formulas)))

    def _variable(self, variable: Variable) -> Value:
        name = variable.name.text
        if variable.structure == "function":
            return self._function(variable)
        place = self.context.dimensions.index(name) if name in self.context.dimensions else None
        circumstances = variable.key, self.seed, self.style, self.redraws.get(name, 0), place
        if not variable.length and not variable.limits:
            if not (kept := _kept(*circumstances)):
                kept.append(self._item(variable, self._random(name), {}))
            return kept[0]
        indices = self._indices(variable.range.formulas) if variable.length and variable.limits else []
        if not all(variable.length):
            return Endless(lambda *at: self._item(variable, self._random(name, *at), dict(zip(indices, at))))
        lengths = self._sizes(filter(None, variable.length)) if variable.length else []
        if indices or math.prod(lengths) > MAX_SIZE:
            return self._members(variable, self._random(name), indices, lengths)
        limits = self.evaluator.each(variable.limits, {})
        if limits and not all(type(limit) is Fraction for limit in limits):
            return self._members(variable, self._random(name), indices, lengths)
        if not (kept := _kept(*circumstances, *lengths, *map(Fraction.as_integer_ratio, limits))):
            kept.append(self._members(variable, self._random(name), indices, lengths))
        return kept[0]

    def _members(
        self, variable: Variable, random: Random, indices: list[str], lengths: list[int], *at: Fraction
    ) -> Value:
        if len(at) == len(lengths):
            return self._item(variable, random, dict(zip(indices, at)))
        places = map(v.ratio, range(1, lengths[len(at)] + 1))
        return tuple(self._members(variable, random, indices, lengths, *at, place) for place in places)

    def _sizes(self, formulas: Iterable[Formula]) -> list[int]:
        sizes = [v.integer(self.evaluator.value(formula, {})) for formula in formulas]
        if math.prod(sizes) > 20_000 or min(sizes, default=0) < 0:
            raise Undefined("a size is out of range")
        return sizes

    def _item(self, variable: Variable, random: Random, bound: Mapping[str, Value]) -> Value:
        if not variable.shape:
            return self._number(variable, random, bound)
        rows, columns, *_ = *self._sizes(variable.shape), 1
        if not 0 < rows * columns <= MAX_SIZE**2:
            raise Undefined("a dimension is out of range")
        if variable.structure in ("simplex", "diagonal"):
            weights = [Fraction(random.randint(1, 3 if self.style == "simple" else 17)) for _ in range(rows)]
            if variable.structure == "diagonal":
                return FUNCTIONS["diag"](*weights)
            return Matrix.vector(weight / sum(weights) for weight in weights)
        matrix = Matrix.of([self._number(variable, random, bound) for _ in range(columns)] for _ in range(rows))
        if variable.structure == "symmetric":
            return Matrix.of([matrix.rows[min(i, j)][max(i, j)] for j in range(rows)] for i in range(rows))
        if variable.structure == "positive definite":
            return v.plus(v.times(matrix, matrix.transposed()), v.ScaledIdentity(Fraction(1)).sized(rows))
        return matrix

    def _ends(self, range: Range, bound: Mapping[str, Value]) -> list[Value | None]:
        ends = [self.evaluator.value(end, bound) if end else None for end in (range.low, range.high)]
        return [None if end is None or v.is_infinite(end) else v.scalar(end) for end in ends]

    def _span(self, allowed: Range, bound: Mapping[str, Value], reach: int) -> range:
        """The integers of a range, up to `reach` of them where it has no end."""
        low, high = (None if end is None else v.exact(end) for end in self._ends(allowed, bound))
        first = None if low is None else math.ceil(low) if allowed.low_closed else math.floor(low) + 1
        last = None if high is None else math.floor(high) if allowed.high_closed else math.ceil(high) - 1
        if first is None:
            first = -2 if last is None else last - reach + 1
        return range(first, first + reach if last is None else last + 1)

    def _number(self, variable: Variable, random: Random, bound: Mapping[str, Value]) -> Value:
        range = variable.range
        if range.values:
            return self.evaluator.value(random.choice(range.values), bound)
        if variable.atoms and random.random() < 1 / 3:
            return self.evaluator.value(random.choice(variable.atoms), bound)
        if range.integer:
            return v.ratio(self._integer(variable, random, bound))
        low, high = self._ends(range, bound)
        if low is not None and high is not None:
            if v.compare(low, high) > 0 or v.compare(low, high) == 0 and not (range.low_closed and range.high_closed):
                raise Undefined("a range is empty")
            margin = 1 if self.style == "wide" else 20
            share = (
                random.choice(SHARES)
                if self.style == "simple"
                else v.ratio(random.randint(margin, GRAIN - margin), GRAIN)
            )
            return v.total([low, v.product([v.total([high, v.negative(low)]), share])])
        if self.style == "simple":
            size = Fraction(random.randint(1, 3))
        elif self.style == "wide":
            size = v.ratio(round(GRAIN * math.exp(random.uniform(-4, 4))), GRAIN)
        else:
            size = v.ratio(random.randint(GRAIN // 2, 3 * GRAIN + GRAIN // 2), GRAIN)
        if low is not None:
            return v.total([low, size])
        if high is not None:
            return v.minus(high, size)
        return v.negative(size) if random.random() < (0.15 if self.style == "simple" else 0.4) else size

    def _integer(self, variable: Variable, random: Random, bound: Mapping[str, Value]) -> int:
        span = self._span(
            variable.range, bound, 3 if self.style == "simple" else 6 + self.redraws.get(variable.name.text, 0)
        )
        if not span:
            raise Undefined("a range is empty")
        name, dimensions = variable.name.text, self.context.dimensions
        if name in dimensions and (sizes := [size for size in (2, 3, 4) if size in span]):
            # Unequal, since a wrong transpose goes unseen in square matrices.
            return sizes[(self.seed + dimensions.index(name)) % len(sizes)]
        if name in self.redraws and random.random() < 0.5:  # conditions that seldom hold tend to do so at an end
            return span[-1 if variable.range.high and random.random() < 0.5 else 0]
        return random.randrange(span.start, span.stop)

    def _function(self, variable: Variable) -> Callable[..., Value]:
        """A smooth function with no symmetry, its values inside the variable's range."""
        low, high = self._ends(variable.range, {})

        def component(arguments: list[Value], *key: int) -> Value:
            random, mp = self._random(variable.name.text, *key), v.precision.mp
            first, second = (mp.fsum(v.real(x) * random.uniform(0.2, 0.9) for x in arguments) for _ in range(2))
            free = mp.sin(first + random.random()) + mp.atan(second - random.random()) / 2
            if low is not None and high is not None:
                return v.plus(low, v.times(v.minus(high, low), FUNCTIONS["sigmoid"](free)))
            return (
                v.plus(low, mp.exp(free)) if low is not None else free if high is None else v.minus(high, mp.exp(free))
            )

        def function(*arguments: Value) -> Value:
            flat = v.flattened(arguments)
            if not variable.shape:
                return component(flat)
            rows, columns, *_ = *self._sizes(variable.shape), 1
            return Matrix.of([component(flat, i, j) for j in range(columns)] for i in range(rows))

        return function


@lru_cache(maxsize=8192)
def _kept(*circumstances: object) -> list[Value]:
    """A place for the value that is drawn in these circumstances, since claim after claim draws the same."""
    return []


def conditions(formulas: Iterable[Formula], context: Context) -> list[Relation]:
    """The assumptions that bear on these formulas, and the ranges of the defined names that do."""
    every, found = (*context.assumptions, *context.defined_ranges), list[Relation]()
    waiting = [(condition, context.dependencies(condition).difference(context.values)) for condition in every]
    names = set[str]().union(*map(context.dependencies, formulas if waiting else ()))
    while near := [(condition, own) for condition, own in waiting if not names.isdisjoint(own)]:
        waiting = [(condition, own) for condition, own in waiting if names.isdisjoint(own)]
        names.update(*(own for _, own in near))
        found += (condition for condition, _ in near)
    return found


def points(context: Context, required: list[Relation], style: str, attempts: int) -> Iterator[Point]:
    """The points that meet the conditions, among so many attempts. The style `mixed` is generic and wide in turn.

    Many conditions seldom hold at once by chance. While few attempts succeed, they range widely and keep their luck:
    they draw again only a name of the condition that broke (as Moser and Tardos do).
    """
    order, found, spare = tuple(required), 0, 3 * attempts
    trail = _trail(order, style, attempts, *own) if required and (own := setting(required, context)) else {}
    for seed in range(attempts):
        scarce = seed >= PATIENCE * (found + 1) or spare < 3 * attempts
        mixed = style == "mixed" or style == "generic" and scarce
        if seed in trail:
            kept, order, spare = trail[seed]
            if kept:
                found += 1
                yield kept.copied(context)
            continue
        point, met = Point(context, seed, ("generic", "wide")[seed % 2] if mixed else style), False
        for repair in range(REPAIRS):
            try:
                broken = next((k for k, condition in enumerate(order) if not point.meets(condition)), None)
            except Undefined:
                break
            if broken is None:
                met = True
                break
            order = (order[broken], *order[:broken], *order[broken + 1 :])  # it is the likeliest to break again
            if not (scarce and spare and (names := sorted(context.dependencies(order[0]) & point.drawn.keys()))):
                break
            point, spare = point.afresh(names[_pick(seed * REPAIRS + repair, len(names))]), spare - 1
        trail[seed] = point.copied(NOWHERE) if met else None, order, spare
        if met:
            found += 1
            yield point


@lru_cache(maxsize=256)
def _trail(*search: object) -> dict[int, tuple[Point | None, tuple[Relation, ...], int]]:
    """How each attempt of this search ended, so that the next claim goes straight to the points that were found."""
    return {}


def setting(formulas: Iterable[Formula], context: Context) -> list[object]:
    """All that decides their values at a point.

    It is empty where that takes in data, a law, or a value that is drawn piece by piece.
    """
    found: list[object] = [context.dimensions]
    seen, waiting = set[Formula](), list(formulas)
    while waiting:
        for node in waiting.pop().walk():
            if type(node) in (Moment, Differential) or type(node) is Name and node.text in context.values:
                return []
            if type(node) in context.head_types and node not in seen:
                seen.add(node)
                if meaning := context.meaning(node):
                    found.append((node, meaning[0], *meaning[1].items()))
                    waiting.append(meaning[0])
                if isinstance(node, Name) and (variable := context.variables.get(node.text)):
                    if variable.structure == "function" or not all(variable.length):
                        return []
                    found.append(variable.key)
                    waiting += [*variable.limits, *filter(None, variable.length), *variable.origin]
    return found


def _pick(seed: int, among: int) -> int:
    return (zlib.crc32(b"%d" % seed) * 2654435761 >> 20) % among
