"""The value of a written formula at a point. It uses no SymPy, so that SymPy's faults cannot vouch for themselves."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from typing import Any

from . import calculus, matrices, moments
from . import tree as t
from . import values as v
from .columns import fold_rows
from .context import Context
from .functions import FUNCTIONS, median, ordered
from .tree import Formula
from .values import Matrix, Undefined, Unevaluable, Value, precision

Bound = Mapping[str, Value]
ORDER = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
NO_NAMES: frozenset[str] = frozenset()
MAX_DEPTH = 40  # of definitions within definitions
MAX_KNOWN = 5_000  # values that are remembered
MAX_TERMS = 2_000_000
MAX_EXACT_FACTORS = 1000  # the work of an exact product grows as the square of its length


def first_index(text: str, context: Context) -> int:
    """Of the sequence with this name."""
    origin = getattr(context.variables.get(text), "origin", ())
    return v.integer(evaluate(origin[0], context)) if origin else 1


def evaluate(formula: Formula, context: Context, at: Mapping[str, Any] | None = None) -> Value:
    """With the names in `at` set to those values. Raises `Undefined` where there is no real value."""
    bound = {name: Fraction(value) if isinstance(value, int | float) else value for name, value in (at or {}).items()}
    return Evaluator(context).value(formula, bound)


def _no_value(name: str) -> Value:
    raise Unevaluable(f"{name} has no value")


class _Sweep(dict[str, Value]):
    """The bound names at one step of a sum or an integral. `steady` has the parts that are the same at every step."""

    __slots__ = ("steady",)
    steady: dict[int, tuple[Formula, Value]]


def _sweep(bound: Bound, name: str) -> Callable[[Value], Bound]:
    steady: dict[int, tuple[Formula, Value]] = {}

    def at(x: Value) -> Bound:
        step = _Sweep(bound)
        step[name], step.steady = x, steady
        return step

    return at


def _is_whole(value: Value) -> bool:
    return type(value) is Fraction and value.denominator == 1


def _circumstances(bound: Bound, names: frozenset[str]) -> Iterator[Hashable]:
    """Each bound value by its id, but a whole number by itself, and only if it is one of these names."""
    for name, value in bound.items():
        if not _is_whole(value):
            yield id(value), name
        elif name in names:
            yield name, value.numerator


class Evaluator:
    """`draw` supplies the names that the context leaves free. `budget` bounds the work, in nodes.

    `error` is the relative error of the least accurate integral, derivative or limit so far; it is 0 while there
    has been none.
    """

    def __init__(self, context: Context, draw: Callable[[str], Value] = _no_value, budget: float = math.inf) -> None:
        self.context, self.draw, self.budget = context, draw, budget
        self.error = 0.0
        self.differenced: tuple[bool, ...] = ()  # for each difference quotient under way, whether its point is not 0
        self.rounded = False  # whether a sum or a comparison has been decided in floating point
        self.cancels = True
        self._approximations = 0  # how often an approximate value has been used
        self._lookups = 0  # how often a bound name has been used
        self._known: dict[Hashable, tuple[Value, int, object]] = {}
        self._named: dict[str, tuple[Value, frozenset[str]]] = {}  # exact values, and the names that they rest on
        self._depth, self._head_types = 0, context.head_types

    def inherit(self, other: Evaluator, changed: Collection[str] = ()) -> None:
        """Takes over what was worked out where every name but those `changed` has the same meaning and value."""
        if not changed:
            self._named, self._known = dict(other._named), dict(other._known)
        elif not self.context.laws:  # a moment depends on names that it does not show
            kept = ((text, each) for text, each in other._named.items() if each[1].isdisjoint(changed))
            self._named = {text: each for text, each in kept if text not in changed}
            exact = ((key, each) for key, each in other._known.items() if type(key) is t.Fold and not each[1])
            self._known = {key: each for key, each in exact if self.context.dependencies(key).isdisjoint(changed)}
        self.rounded |= other.rounded

    def value(self, node: Formula, bound: Bound) -> Value:
        self.budget -= 1
        if self.budget < 0:
            raise Unevaluable("it takes too much work to evaluate")
        kind = type(node)
        if kind is t.Number:
            return node.value  # type: ignore[attr-defined]
        if kind is t.Name:
            text = node.text  # type: ignore[attr-defined]
            if text in bound:
                self._lookups += 1
                return bound[text]
            if (named := self._named.get(text)) and (not bound or named[1].isdisjoint(bound)):
                return named[0]
            if text in self.context.values:
                return self.context.values[text]
            if text not in self.context.head_names:
                self._named[text] = (drawn := self.draw(text)), NO_NAMES
                return drawn
        rule = Evaluator._head if kind in self._head_types else RULES[kind]
        if type(bound) is not _Sweep:
            return rule(self, node, bound)
        if known := bound.steady.get(id(node)):
            return known[1]
        before = self._lookups + self._approximations
        value = rule(self, node, bound)
        if before == self._lookups + self._approximations:
            bound.steady[id(node)] = node, value  # the node is kept so that its id stays its own
        return value

    def _head(self, node: Formula, bound: Bound) -> Value:
        """Of a node that may have a definition."""
        if (meaning := self.context.meaning(node)) and not self._is_entry(node, bound):
            return self._once(node, bound, lambda: self._defined(*meaning, bound))
        return RULES[type(node)](self, node, bound)

    def _valueless(self, node: Formula, bound: Bound) -> Value:
        raise Unevaluable(f"this {type(node).__name__.lower()} has no value of its own")

    def approximate(self, estimate: tuple[Value, float]) -> Value:
        self.error, self._approximations = max(self.error, estimate[1]), self._approximations + 1
        return estimate[0]

    def function_of(self, body: Formula, name: str, bound: Bound) -> Callable[[Value], Value]:
        """The body as a function of one name. Small differences are what its callers are after, so none is dropped."""
        at = _sweep(bound, name)

        def function(x: Value) -> Value:
            cancels, self.cancels = self.cancels, False
            try:
                return self.value(body, at(x))
            finally:
                self.cancels = cancels

        return function

    def each_at(self, body: Formula) -> Callable[[Bound], Value]:
        """The body as a function of some names, always the same. Its parts that are free of them are computed once."""
        steady: dict[int, tuple[Formula, Value]] = {}

        def function(values: Bound) -> Value:
            step = _Sweep(values)
            step.steady = steady
            return self.value(body, step)

        return function

    def tolerance(self) -> Any:
        return max(10 * self.error, 10.0 ** (15 - precision.mp.dps))

    def compare(self, a: Value, b: Value) -> int:
        """The sign of a - b, and 0 if they agree as far as they are accurate."""
        if type(a) is type(b) is Fraction or type(a := v.scalar(a)) is type(b := v.scalar(b)) is Fraction:
            return v.compare(a, b)
        a, b, self.rounded = v.real(a), v.real(b), True
        if (tolerance := self.tolerance()) < 1e-2 and (order := v.plain_order(a, b, tolerance)) is not None:
            return order
        close = a == b or abs(a - b) <= tolerance * min(abs(a), abs(b)) < precision.mp.inf
        return 0 if close else v.compare(a, b)

    def holds(self, relation: Formula, bound: Bound) -> bool:
        if not isinstance(relation, t.Relation):
            raise Unevaluable("a condition is needed")
        if len(relation.signs) == 1:
            return self._link(relation.sides[0], relation.signs[0], relation.sides[1], bound)
        return all(self._link(*link, bound) for link in relation.links())

    def _link(self, left: Formula, sign: str, right: Formula, bound: Bound) -> bool:
        if sign == "in" and isinstance(right, t.Listing):
            if right.brackets == "{}":
                return any(self._link(left, "=", item, bound) for item in right.items)
            signs = ["<=" if bracket in "[]" else "<" for bracket in right.brackets]
            return self.holds(t.chain(right.items[0], signs[0], left, signs[1], right.items[-1]), bound)
        if sign not in ORDER:
            raise Unevaluable(f"the sign {sign} states no condition")
        return bool(ORDER[sign](self.compare(self.value(left, bound), self.value(right, bound)), 0))

    def total(self, terms: Sequence[Value]) -> Value:
        """The sum, and exactly 0 if the terms cancel as far as they are accurate."""
        result = v.total(terms)
        if type(result) is Fraction or not self.cancels:
            return result
        if isinstance(result, Matrix) and not result.whole:
            alike = [term for term in terms if isinstance(term, Matrix)]
            return Matrix.of(
                [self._cancelled(x, [term.rows[i][j] for term in alike]) for j, x in enumerate(row)]
                for i, row in enumerate(result.rows)
            )
        return self._cancelled(result, terms) if v.is_scalar(result) else result

    def _cancelled(self, result: Value, terms: Sequence[Value]) -> Value:
        rounded = [term for term in terms if hasattr(term, "_mpf_")]
        if type(result) is Fraction or not self.error and precision.mp.dps >= 30 and v.is_near_in_size(result, rounded):
            return result
        rounded = list(map(abs, rounded))
        if rounded and abs(result) < max(rounded) * self.tolerance():
            self.rounded = True
            return Fraction(0)
        if rounded and self.error and result and precision.mp.isfinite(result):
            self.error *= max(1.0, min(1e3, float(max(rounded) / abs(v.real(result)))))
        return result

    def _is_entry(self, node: Formula, bound: Bound) -> bool:
        """N_k may be defined beside the number N; but a sequence that is bound or given has entries of its own."""
        if not (isinstance(node, t.Index) and isinstance(node.base, t.Name)):
            return False
        whole = bound.get(node.base.text, self.context.values.get(node.base.text))
        return whole is not None and not v.is_scalar(whole)

    def _once(self, node: Formula, bound: Bound, compute: Callable[[], Value]) -> Value:
        """Once for each value of the indices that it depends on, such as a class mean inside a sum over the sample."""
        key: Hashable = node
        if bound and not (names := self.context.dependencies(node)).isdisjoint(bound):
            # With no budget the caller may go through a million rows, each with values of its own.
            is_new = self.budget == math.inf and not all(_is_whole(bound[name]) for name in bound.keys() & names)
            if is_new or len(self._known) > MAX_KNOWN:
                return compute()
            self._lookups += 1
            key = node, self.cancels, precision.mp.prec, *_circumstances(bound, names)
        if (known := self._known.get(key)) is None:
            before = self._approximations
            known = self._known[key] = compute(), self._approximations - before, [*bound.values()]
            if key is node and type(node) is t.Name and not known[1]:
                self._named[node.text] = known[0], self.context.dependencies(node)
        value, approximations, _ = known
        self._approximations += approximations
        return value

    def _defined(self, body: Formula, arguments: Mapping[str, Formula], bound: Bound) -> Value:
        if self._depth > MAX_DEPTH:
            raise Unevaluable("a definition refers to itself")
        self._depth += 1
        try:
            if arguments:
                bound = {**bound, **{name: self.value(new, bound) for name, new in arguments.items()}}
            return self.value(body, bound)
        finally:
            self._depth -= 1

    def each(self, nodes: Sequence[Formula], bound: Bound) -> list[Value]:
        values = []
        for node in nodes:  # most of them are numbers, or names that have their values, which are not worth a call
            if type(node) is t.Name and not bound and (named := self._named.get(node.text)):
                self.budget -= 1
                values.append(named[0])
            elif type(node) is t.Number:
                self.budget -= 1
                values.append(node.value)
            else:
                values.append(self.value(node, bound))
        return values

    def _constant(self, node: t.Constant, bound: Bound) -> Value:
        mp = precision.mp
        if node.name == "dots":
            raise Unevaluable("dots stand for terms that are not written")
        if node.name in ("pi", "e", "euler"):
            return +getattr(mp, node.name)
        return mp.inf if node.name == "infinity" else Fraction(0)

    def _identity(self, node: t.Identity, bound: Bound) -> Value:
        identity = v.ScaledIdentity(Fraction(1))
        if node.size is None:
            return identity
        if (size := v.integer(self.value(node.size, bound))) < 1:
            raise Undefined("a dimension is out of range")
        return identity.sized(size)

    def _index(self, node: t.Index, bound: Bound) -> Value:
        positions = list(map(v.integer, self.each(node.indices, bound)))
        variable = self.context.variables.get(node.base.text) if isinstance(node.base, t.Name) else None
        for k, first in enumerate(variable.origin[: len(positions)]) if variable and variable.origin else ():
            if isinstance(first, t.Listing):
                if positions[k] not in (labels := self.each(first.items, bound)):
                    raise v.NoSuchEntry("no member has this label")
                positions[k] = labels.index(positions[k]) + 1
            else:
                positions[k] += 1 - v.integer(self.value(first, bound))
        return v.entry(self.value(node.base, bound), positions)

    def _sum(self, node: t.Add, bound: Bound) -> Value:
        before = self._approximations
        terms = self.each(node.terms, bound)
        if not 0 < before == self._approximations:
            return self.total(terms)
        # The error so far belongs to another part of the claim, so cancellation here does not magnify it.
        error, self.error = self.error, 0.0
        try:
            return self.total(terms)
        finally:
            self.error = error

    def _product(self, node: t.Mul, bound: Bound) -> Value:
        factors = self.each(node.factors, bound)
        if type(last := factors[-1]) is Matrix and last.shape[1] == 1:  # A(Bx) is far less work than (AB)x
            with suppress(Unevaluable):
                return reduce(lambda right, left: v.times(left, right), reversed(factors))
        return v.product(factors)

    def _power(self, node: t.Pow, bound: Bound) -> Value:
        exponent = self.value(node.exponent, bound)
        if type(node.base) is t.Constant and node.base == t.E:
            return FUNCTIONS["exp"](exponent)
        base = self.value(node.base, bound)
        if isinstance(base, v.ScaledIdentity):
            return v.ScaledIdentity(v.power(base.scale, exponent))
        if isinstance(base, Matrix) and base.shape != (1, 1):
            return matrices.matrix_power(base, v.scalar(exponent))
        return v.power(base, exponent)

    def _transpose(self, node: t.Transpose, bound: Bound) -> Value:
        body = self.value(node.body, bound)
        return body.transposed() if isinstance(body, Matrix) else body

    def _call(self, node: t.Call, bound: Bound) -> Value:
        if node.function == "indicator":
            return Fraction(self.holds(node.arguments[0], bound))
        arguments = self.each(node.arguments, bound)
        try:
            return FUNCTIONS[node.function](*arguments)
        except (KeyError, TypeError) as error:
            raise Unevaluable(f"{node.function} does not take these arguments") from error

    def _apply(self, node: t.Apply, bound: Bound) -> Value:
        declared = isinstance(node.function, t.Name) and node.function.text in self.context.variables
        if not declared or not callable(function := self.value(node.function, bound)):
            raise Unevaluable("a function is used that is not defined")
        parts = [part.sides[-1] if isinstance(part, t.Relation) else part for part in node.arguments + node.given]
        return function(*self.each(parts, bound))

    def _fold(self, node: t.Fold, bound: Bound) -> Value:
        return self._once(node, bound, lambda: self._folded(node, bound))

    def _folded(self, node: t.Fold, bound: Bound) -> Value:
        low, high = self.each((node.low, node.high), bound)
        if v.is_infinite(low) or v.is_infinite(high):
            return calculus.series(self, node, low, high, bound)
        span = range(v.integer(low), v.integer(high) + 1)
        if span.stop - span.start > MAX_TERMS:
            raise Undefined("the sum has too many terms")
        if quick := fold_rows(node, span, self.context, lambda formula: self.value(formula, bound)):
            return self.approximate(quick)
        points = map(_sweep(bound, node.variable.text), map(v.ratio, span))
        terms = [self.value(node.body, at) for at in points if not node.where or self.holds(node.where, at)]
        if node.operator == "sum":
            return self.total(terms)
        if node.operator == "prod":
            return reduce(v.times, terms, Fraction(1) if len(terms) <= MAX_EXACT_FACTORS else precision.mp.one)
        if not terms:
            raise Undefined("there are no values to choose from")
        return median(terms) if node.operator == "median" else ordered(terms)[-1 if node.operator == "max" else 0]

    def _cases(self, node: t.Cases, bound: Bound) -> Value:
        for value, condition in node.cases:
            if condition is None or self.holds(condition, bound):
                return self.value(value, bound)
        raise Undefined("no case applies")

    def _at(self, node: t.At, bound: Bound) -> Value:
        return self.value(node.body, {**bound, node.variable.text: self.value(node.value, bound)})


RULES: dict[type, Callable[[Evaluator, Any, Bound], Value]] = {
    **dict.fromkeys(Formula.__subclasses__(), Evaluator._valueless),
    t.Name: lambda e, node, bound: e.draw(node.text),
    t.Constant: Evaluator._constant,
    t.Identity: Evaluator._identity,
    t.Index: Evaluator._index,
    t.Add: Evaluator._sum,
    t.Neg: lambda e, node, bound: v.negative(e.value(node.body, bound)),
    t.Mul: Evaluator._product,
    t.Div: lambda e, node, bound: v.over(e.value(node.numerator, bound), e.value(node.denominator, bound)),
    t.Pow: Evaluator._power,
    t.Group: lambda e, node, bound: e.value(node.body, bound),
    t.Transpose: Evaluator._transpose,
    t.Call: Evaluator._call,
    t.Apply: Evaluator._apply,
    t.Fold: Evaluator._fold,
    t.Array: lambda e, node, bound: matrices.blocks([e.each(row, bound) for row in node.rows]),
    t.Listing: lambda e, node, bound: tuple(e.each(node.items, bound)),
    t.Cases: Evaluator._cases,
    t.At: Evaluator._at,
    t.Integral: calculus.integral,
    t.Between: calculus.between,
    t.Limit: calculus.limit,
    t.Derivative: calculus.derivative,
    t.Differential: calculus.differential,
    t.Moment: moments.moment,
}
