"""One joint distribution of everything that is random, on which every probability and expectation is taken.

Each variable has a few outcomes. A hidden coin picks one of two classes, within which the variables are independent.
So any two are dependent, nothing is conditionally independent, and yet a margin is had by leaving out a factor.
Where independence is supposed there is one class, whose chances still move with the parameters.
An inequality is also tried with two coins, where variables are independent in pairs and a third explains them away.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from operator import mul
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...formula.values import Undefined, Unevaluable
from ..meaning.densities import family
from ..names import COMPLEMENT, estimated, is_numeric, label_of, letters, name_of, offset_of
from . import arithmetic as a
from .arithmetic import Rough
from .cast import Spread, measure_of
from .draws import Frame, Key, Undrawn
from .events import pieces

if TYPE_CHECKING:
    from .world import World

Weights = Sequence[float]  # one for each class
MAX_RUN = 12
TWO_COINS = (0, 1, 0, 1), (0, 0, 1, 1), (0, 1, 1, 0)  # the first, the second, and whether they differ
HERMITE = {0.0: 2 / 3, math.sqrt(3): 1 / 6, -math.sqrt(3): 1 / 6}  # a standard normal, up to the fifth moment


def _log(x: float) -> float:
    return math.log(x) if x > 1e-9 else -math.inf  # a root or a pole at 0 is found only roughly


class Chance:
    def __init__(self, world: World) -> None:
        self.world, self.cast = world, world.cast
        is_apart = {"independent", "factorised", "apart"} & self.cast.supposed.keys() or world.style == "apart"
        has_two_coins = world.style == "wide" and world.seed % 4 == 1 and len(self.cast.variates) > 2
        self.prior: Weights = (1.0,) if is_apart else (1 / 4,) * 4 if has_two_coins else (1 / 3, 2 / 3)
        self._chances: dict[Hashable, Weights] = {}
        self._totals: dict[Hashable, Weights] = {}
        self._standards: dict[Key, tuple[Rough, Rough]] = {}

    def outcomes(self, key: Key) -> list[Rough]:
        """Enough of them for a vector's covariance to be invertible. `X`, `x`, `x'` and u in f_X(u) share them."""
        text, indices = self.cast.model_of((key[0].removeprefix("prime:"), key[1]))
        alias = self.cast.arguments.get(text, text.lower())
        key = (alias if alias in self.cast.variates else text), indices
        if text in self.cast.normals:
            return list(HERMITE)
        if listed := self.cast.range(text, len(indices)).values:
            return [self.world.of(value) for value in listed]
        first = self.world.draw(key, 1)
        count = len(a.entries(first)) + 1 if a.is_matrix(first) else 2 if indices else 3
        return [self.world.draw(key, k + 1) for k in range(min(count, 6))]

    def chances(self, measure: str, key: Key, value: Rough, setting: Sequence[float]) -> Weights:
        """Of this value in each class. It is smooth, so that densities can be differentiated."""
        if (key := self.cast.model_of(key))[0] in self.cast.normals:
            return [HERMITE.get(value, 1.0)]
        if known := self._chances.get(tag := (measure, key, *a.entries(value), *setting)):
            return known
        label = measure, estimated(Name(key[0])).text.lower().removeprefix("prime:"), key[1]

        classes: Sequence[int] = range(len(self.prior))
        if len(classes) == 4:
            classes = TWO_COINS[sorted({*self.cast.variates, key[0]}).index(key[0]) % 3]

        def weights(x: Rough) -> list[float]:
            return [self.world.weight((*label, k), x, *setting) for k in classes]

        if (law := (label, *setting)) not in self._totals:
            self._totals[law] = [sum(column) for column in zip(*map(weights, self.outcomes(key)))]
        return self._chances.setdefault(tag, [x / total for x, total in zip(weights(value), self._totals[law])])

    def _setting(self, values: dict[Key, Rough]) -> list[float]:
        """Those of the parameters, where no hidden coin ties them to the data."""
        held = sorted(key for key in values if key[0] in self.cast.parameters) if len(self.prior) == 1 else ()
        return [x for key in held for x in a.entries(values[key])]

    def density(self, node: t.Apply, frame: Frame) -> float:
        if family(node):  # its parameters are no variables of the joint distribution
            parameters = [x for part in self.world.arguments(node.given, frame) for x in a.entries(part)]
            (key, value), *_ = self._variates(node.arguments, node, frame)
            shape = self.world.function(measure_of(node))
            return shape(value, *parameters) / sum(shape(x, *parameters) for x in self.outcomes(key))
        measure = self.cast.measures.get(node.function, "")
        if isinstance(node.function, t.Index):
            measure += str(self.world.each(node.function.indices, frame))
        given = dict(self._variates(node.given, None, frame))
        joint = given | dict(self._variates(node.arguments, node, frame))

        def chance(values: dict[Key, Rough], parts: Sequence[Formula]) -> float:
            events = [part for part in parts if isinstance(part, t.Relation) and self.cast.subject(part)]
            return sum(map(mul, self._weights(measure, values), self._of_events(measure, events, frame)))

        cell = math.prod(self.width(key) for key in joint.keys() - given.keys())
        return chance(joint, node.given + node.arguments) / chance(given, node.given) / cell

    def width(self, key: Key) -> float:
        """Of the cell round each outcome of a continuous variable. Its density may pass 1, as no chance does."""
        return 10.0 ** (self.world.seed % 3 - 1) if key[0] in self.cast.continuous else 1.0

    def _weights(self, measure: str, values: dict[Key, Rough]) -> Weights:
        weights, setting = self.prior, self._setting(values)
        for key, value in values.items():
            is_denied = key[0] == "?not"
            key, value = value if is_denied else (key, value)
            chances = zip(weights, self.chances(measure, key, value, setting))
            weights = [weight * (1 - chance if is_denied else chance) for weight, chance in chances]
        return weights

    def _of_events(self, measure: str, events: Sequence[t.Relation], frame: Frame) -> Weights:
        """Those about one letter are taken together; its law in each class is Cauchy's."""
        weights = [1.0] * len(self.prior)
        for subject in dict.fromkeys(filter(None, map(self.cast.subject, events))):
            own, key = (
                [event for event in events if self.cast.subject(event) == subject],
                self.world.key(subject, frame),
            )
            near = [x for name in letters(*own) for x in a.entries(self.world.draw((name.text, ())))]
            tie = 0.01 * {"continuous", "even"}.isdisjoint(self.cast.supposed)
            spans = pieces(own, lambda gap, x: a.number(self.world.value(gap, frame.bind(key, x))), near, tie)  # noqa: B023
            if (allowed := self.cast.scope.range(key[0])) and allowed.low == t.number(0) and not allowed.integer:
                spans = [(_log(x), _log(y)) for x, y in spans]  # a positive variable has no chance below 0
            text, indices = self.cast.model_of(key)
            for k in range(len(weights)):
                centre = self.world.function((measure, self.cast.ranks.get(text), k))(*indices)
                weights[k] *= sum(self._below(y, centre) - self._below(x, centre) for x, y in spans)
        return weights

    def _below(self, x: float, centre: float) -> float:
        """The chance of a value below x, up to a constant."""
        if "whole" in self.cast.supposed:
            return math.atan(math.ceil(round(min(max(x, 0), 1e15), 6)) / (1 + centre)) * 2 / math.pi
        return math.atan(x / centre if "even" in self.cast.supposed else x - centre) / math.pi

    def _variates(self, parts: Sequence[Formula], of: t.Apply | None, frame: Frame) -> Iterator[tuple[Key, Rough]]:
        """Which variable each argument is a value of."""
        label = label_of(of) if of and len(parts) == 1 else ""
        for place, part in enumerate(x for x in self._listed(parts, frame) if x != t.DOTS and not self.cast.subject(x)):
            subject = value = part
            if isinstance(part, t.Apply) and part.function == COMPLEMENT:
                yield ("?not", (place + (of is None) / 2,)), next(self._variates(part.arguments, None, frame))
                continue
            if isinstance(part, t.Relation):
                subject, value = part.sides[0] if part.signs == ("=",) else Name(f"? {part!r}"), part.sides[-1]
            name = name_of(subject) or next((node for node in subject.walk() if isinstance(node, Name)), Name("?"))
            name = Name(label) if len(label) == 1 and label.isupper() and label.lower() != name.text else name
            indices = self.world.each(subject.indices, frame) if isinstance(subject, t.Index) else ()
            yield self.world.member(estimated(name).text, indices), self.world.arguments([value], frame)[0]

    def _listed(self, parts: Sequence[Formula], frame: Frame) -> Sequence[Formula]:
        """With the members that the dots of x₁, …, xₜ₋₁ stand for. At t = 1 there are none at all."""
        for k in (k for k, part in enumerate(parts[1:-1], 1) if part == t.DOTS):
            match getattr(parts[k - 1], "sides", [parts[k - 1]]), getattr(parts[k + 1], "sides", [parts[k + 1]]):
                case [t.Index(base, (start,)), *_], [t.Index(same, (end,)), *_] if base == same:
                    (one, by), (other, to) = offset_of(start), offset_of(end)
                    is_falling = to < by if one == other else is_numeric(end) and not is_numeric(start)
                    low, high = (int(a.number(x)) for x in self.world.each((start, end)[:: 1 - 2 * is_falling], frame))
                    if high - low > MAX_RUN:
                        return parts  # its ends stand for the whole
                    if high - low < -1:
                        raise Undefined("a list of variables runs backwards")
                    members = [x for x in parts[k - 1].walk() if isinstance(x, t.Index) and x.indices == (start,)]
                    moves = ({x: t.Index(x.base, (t.number(j),)) for x in members} for j in range(low, high + 1))
                    run = (t.substitute(parts[k - 1], move) for move in moves)
                    return [*parts[: k - 1], *run, *self._listed(parts[k + 2 :], frame)]
        return parts

    def moment(self, node: t.Moment, frame: Frame) -> Rough:
        first, last = node.arguments[0], node.arguments[-1]
        if node.operator != "E":
            first, last = (t.Add((part, t.Neg(t.Moment("E", (part,), node.given)))) for part in (first, last))
            first = t.Mul((first, t.Transpose(last)))
        held: dict[Key, Rough] = {}
        for condition in node.given:
            subject, *value = condition.sides if isinstance(condition, t.Relation) else [condition]
            subject = subject.base if isinstance(subject, t.Pow) and not value else subject  # given σ²
            if isinstance(subject, Name | t.Index) and getattr(condition, "signs", ("=",)) == ("=",):
                key = self.world.key(subject, frame)
                held[key] = self.world.value(value[0] if value else subject, frame)
                frame = frame.bind(key, held[key]) if value else frame
            elif getattr(condition, "function", None) == COMPLEMENT:
                held |= dict(self._variates([condition], None, frame))
            elif condition != t.DOTS:
                raise Unevaluable("an expectation is conditional on an event")
        weights = self._weights("", held)
        opened = frame.open(self.cast.random, frozenset(held))
        return self._mean(first, opened, self._setting(held), [weight / sum(weights) for weight in weights])

    def _mean(self, whole: Formula, opened: Frame, setting: Sequence[float], start: Weights) -> Rough:
        """The outcomes branch only on the variables that the body turns out to read."""

        def mean(body: Formula, frame: Frame, weights: Weights) -> Rough:
            if isinstance(body, t.Add) and frame is opened:
                return self.world.total([mean(term, frame, weights) for term in body.terms], frame)
            try:
                return a.times(sum(weights), self.world.value(body, frame))
            except Undrawn as undrawn:
                key, expectation = undrawn.args
                if expectation is not opened:
                    raise
            branches = [(x, list(map(mul, weights, self.chances("", key, x, setting)))) for x in self.outcomes(key)]
            return self.world.total([mean(body, frame.bind(key, x), w) for x, w in branches], frame)

        return mean(whole, opened, start)

    def spread(self, key: Key, outcome: Rough, spread: Spread, frame: Frame) -> Rough:
        """The outcome, shifted and stretched to have the mean and the variance that the page states."""
        if key not in self._standards:
            outcomes = self.outcomes(key)
            shares = [sum(self._weights("", {key: x})) for x in outcomes]
            mean = a.total([a.times(share, x) for share, x in zip(shares, outcomes)])
            squares = [a.times(x - mean, a.transposed(x - mean)) for x in outcomes]
            self._standards[key] = mean, a.total([a.times(share, x) for share, x in zip(shares, squares)])
        mean, variance = self._standards[key]
        while frame.outer and frame.key and frame.key[0] not in self.cast.random:
            frame = frame.outer  # the data stay put while a derivative within the expectation moves a parameter
        for index, value in zip(getattr(spread.head, "indices", ()), key[1]):
            frame = frame.bind((index.text, ()), value) if isinstance(index, Name) else frame
        deviation = outcome - mean
        if spread.variance:
            deviation = a.times(a.power(variance, -0.5), deviation)
            deviation = a.times(a.power(self.world.value(spread.variance, frame), 0.5), deviation)
        return a.plus(deviation, self.world.value(spread.mean, frame) if spread.mean else mean)
