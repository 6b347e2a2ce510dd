"""A formula's value in machine numbers, a hundred times sooner than the judge has it.

One step has many readings, and a slip has many possible corrections. A sketch sorts out those that are plainly false,
so that the judge hears only the promising ones. No verdict rests on a sketch alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Any

from ...formula import tree as t
from ...formula import values as v
from ...formula.context import Context, Variable
from ...formula.evaluate import ORDER
from ...formula.tree import Formula, Name
from ...formula.values import Undefined, Unevaluable
from ...judge.points import Point
from . import floats
from .floats import Rough, Unsure

Bound = Mapping[str, Rough]
TOO_LONG = "it takes too much work to evaluate"
NO_VALUE = "a side has no real value at the points tried"
BUDGET = 100_000  # nodes evaluated for one value
MATRIX_WORK = 6  # a matrix counts for so many more


@lru_cache(maxsize=4096)
def _drawn(variable: Variable, seed: int, held: tuple[tuple[str, v.Value], ...]) -> Rough:
    name = variable.name.text
    if variable.structure == "function":
        return floats.arbitrary_function(f"{name} {seed}")
    return floats.rough(Point(Context({name: variable}), seed, held=dict(held)).draw(name))


class Sketch:
    """One random point. The names in `moved` are drawn a second time. `work` counts the nodes evaluated."""

    def __init__(self, context: Context, seed: int, moved: Sequence[str] = ()) -> None:
        self.context, self.seed, self.moved = context, seed, moved
        self.point = Point(context, seed)
        self.work = self.limit = 0
        self._known: dict[object, Rough] = {}
        self._cancels = True

    def of(self, formula: Formula, bound: Bound | None = None) -> Rough:
        """Raises `Undefined` as the judge would, and `Unsure` where only the judge can tell."""
        self.limit = self.work + BUDGET
        try:
            return floats.finite(self.value(formula, bound or {}))
        except (ValueError, ZeroDivisionError) as error:
            raise Undefined(NO_VALUE) from error
        except (OverflowError, TypeError) as error:
            raise Unsure from error

    def value(self, node: Formula, bound: Bound) -> Rough:
        self.work += 1
        if self.work > self.limit:
            raise Unevaluable(TOO_LONG)
        kind = type(node)
        if kind is Name and node.text in bound:  # type: ignore[attr-defined]
            return bound[node.text]  # type: ignore[attr-defined]
        if kind not in RULES:
            raise Unsure
        key: object = node
        if bound and not (names := t.free_names(node)).isdisjoint(bound):
            fixed = [(name, bound[name]) for name in bound if name in names] if kind is t.Fold else None
            if fixed is None or not all(type(at) is float for _, at in fixed):
                return self._computed(node, bound)
            key = node, *fixed
        if key not in self._known:
            self._known[key] = self._computed(node, bound)
        return self._known[key]

    def _computed(self, node: Formula, bound: Bound) -> Rough:
        result = RULES[type(node)](self, node, bound)
        self.work += 0 if type(result) is float else MATRIX_WORK
        return result

    def each(self, nodes: Sequence[Formula], bound: Bound) -> list[Rough]:
        return [self.value(node, bound) for node in nodes]

    def holds(self, relation: Formula, bound: Bound) -> bool:
        if not isinstance(relation, t.Relation) or not all(sign in ORDER for sign in relation.signs):
            raise Unsure
        sides = [floats.number(side) for side in self.each(relation.sides, bound)]
        return all(ORDER[sign](a, b) for a, sign, b in zip(sides, relation.signs, sides[1:]))

    @contextmanager
    def _closely(self) -> Iterator[None]:
        """Small differences are what a derivative or an integral is after, so none is taken for zero."""
        cancels, self._cancels = self._cancels, False
        try:
            yield
        finally:
            self._cancels = cancels

    def _function_of(self, body: Formula, name: str, bound: Bound) -> Callable[[Rough], Rough]:
        return lambda x: self.value(body, {**bound, name: x})

    def _name(self, node: Name, bound: Bound) -> Rough:
        if node.text in self.context.values:
            return floats.rough(self.context.values[node.text])
        variable = self.context.variables.get(node.text) or Variable(node)
        if variable.range.integer and not variable.length and node.text not in self.moved:
            return float(self.point.draw(node.text))
        needs = (*variable.range.formulas, *variable.shape, *filter(None, variable.length))
        held = tuple((name, self.point.draw(name)) for need in needs for name in sorted(t.free_names(need)))
        if not all(isinstance(value, Fraction) for _, value in held):
            raise Unsure
        return _drawn(variable, self.seed + 1009 * (node.text in self.moved), held)

    def _index(self, node: t.Index, bound: Bound) -> Rough:
        return floats.entry(self.value(node.base, bound), self.each(node.indices, bound))

    def _call(self, node: t.Call, bound: Bound) -> Rough:
        if node.function == "indicator":
            return float(self.holds(node.arguments[0], bound))
        return floats.call(node.function, self.each(node.arguments, bound))

    def _fold(self, node: t.Fold, bound: Bound) -> Rough:
        low, high = map(floats.number, self.each((node.low, node.high), bound))
        term = self._function_of(node.body, node.variable.text, bound)
        if high == math.inf and node.operator == "sum" and not node.where and math.isfinite(low):
            return floats.series(term, low)
        if not (low.is_integer() and high.is_integer()) or node.operator not in ("sum", "prod"):
            raise Unsure
        if high - low > BUDGET:
            raise Unevaluable(TOO_LONG)
        span = map(float, range(int(low), int(high) + 1))
        terms = [term(k) for k in span if not node.where or self.holds(node.where, {**bound, node.variable.text: k})]
        return floats.total(terms, self._cancels) if node.operator == "sum" else reduce(floats.times, terms, 1.0)

    def _cases(self, node: t.Cases, bound: Bound) -> Rough:
        for value, condition in node.cases:
            if condition is None or self.holds(condition, bound):
                return self.value(value, bound)
        raise Undefined("no case applies")

    def _between(self, node: t.Between, bound: Bound) -> Rough:
        at = self._function_of(node.body, node.variable.text, bound)
        try:
            high, low = (floats.finite(at(end)) for end in self.each((node.high, node.low), bound))
        except (ValueError, ZeroDivisionError) as error:  # the judge takes a limit
            raise Unsure from error
        return floats.total([high, -low], self._cancels)

    def _integral(self, node: t.Integral, bound: Bound) -> Rough:
        variable = self.context.variables.get(node.variable.text) or Variable(node.variable)
        if variable.shape:
            raise Unsure
        ends = (node.low or variable.range.low or -t.INFINITY, node.high or variable.range.high or t.INFINITY)
        with self._closely():
            f = self._function_of(node.body, node.variable.text, bound)
            return floats.integral(f, *map(floats.number, self.each(ends, bound)))

    def _derivative(self, node: t.Derivative, bound: Bound) -> Rough:
        *earlier, variable = node.variables
        body = t.Derivative(node.body, tuple(earlier)) if earlier else node.body
        if isinstance(variable, t.Pow):
            return self.value(t.Derivative(body, (variable.base,)) / t.Derivative(variable, (variable.base,)), bound)
        name, indices = (variable.base, variable.indices) if isinstance(variable, t.Index) else (variable, ())
        if not isinstance(name, Name) or len(earlier) > 1:
            raise Unsure
        whole, at, f = self.value(name, bound), self.each(indices, bound), self._function_of(body, name.text, bound)
        with self._closely():
            return floats.derivative(lambda x: f(floats.with_entry(whole, at, x)), floats.entry(whole, at))


@cache
def _constant(name: str) -> float:
    if name == "dots":
        raise Unevaluable("dots stand for terms that are not written")
    return {"pi": math.pi, "e": math.e, "infinity": math.inf}.get(name, 0.0)


RULES: dict[type, Callable[[Sketch, Any, Bound], Rough]] = {
    t.Number: lambda s, node, bound: float(node.value),
    t.Name: Sketch._name,
    t.Constant: lambda s, node, bound: _constant(node.name),
    t.Identity: lambda s, node, bound: floats.identity(s.value(node.size, bound) if node.size else None),
    t.Index: Sketch._index,
    t.Add: lambda s, node, bound: floats.total(s.each(node.terms, bound), s._cancels),
    t.Neg: lambda s, node, bound: floats.times(-1.0, s.value(node.body, bound)),
    t.Mul: lambda s, node, bound: reduce(floats.times, s.each(node.factors, bound)),
    t.Div: lambda s, node, bound: floats.over(s.value(node.numerator, bound), s.value(node.denominator, bound)),
    t.Pow: lambda s, node, bound: floats.power(s.value(node.base, bound), s.value(node.exponent, bound)),
    t.Group: lambda s, node, bound: s.value(node.body, bound),
    t.Transpose: lambda s, node, bound: floats.transposed(s.value(node.body, bound)),
    t.Call: Sketch._call,
    t.Apply: lambda s, node, bound: s.value(node.function, bound)(*s.each(node.arguments, bound)),
    t.Fold: Sketch._fold,
    t.Array: lambda s, node, bound: floats.blocks([s.each(row, bound) for row in node.rows]),
    t.Cases: Sketch._cases,
    t.At: lambda s, node, bound: s.value(node.body, {**bound, node.variable.text: s.value(node.value, bound)}),
    t.Between: Sketch._between,
    t.Integral: Sketch._integral,
    t.Derivative: Sketch._derivative,
}
