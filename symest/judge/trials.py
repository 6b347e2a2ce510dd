"""Each kind of claim, tried at one point. A trial returns None if the claim holds there, and else what it saw."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from fractions import Fraction
from functools import reduce
from itertools import pairwise

from ..formula import matrices
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Variable
from ..formula.evaluate import ORDER
from ..formula.quadrature import WORST_ERROR
from ..formula.tree import Formula, Relation
from ..formula.values import Matrix, Undefined, Unevaluable, Value
from ..frozen import frozen
from .claims import Claim, Comparison, Consequence, Maximiser, Rescaling
from .points import Point

SHARES = (Fraction(1), Fraction(1, 10), Fraction(1, 1000))  # of the way from a claimed maximiser to another point


@frozen
class Failure:
    sides: tuple[Value, Value]
    moved: Mapping[str, Value] = field(default_factory=dict)


def trial(claim: Claim, point: Point, conditions: list[Relation]) -> Failure | None:
    """Raises `Undefined` if the point decides nothing."""
    match claim:
        case Comparison():
            failure = _comparison(claim, point, conditions)
        case Rescaling():
            failure = _rescaling(claim, point)
        case Consequence():
            failure = _consequence(claim, point, conditions)
        case Maximiser():
            failure = _maximiser(claim, point, conditions)
    if point.evaluator.error > WORST_ERROR:
        raise Undefined("the two sides could not be computed accurately")
    return failure


def residual(equation: Relation) -> Formula:
    return t.Add((equation.sides[0], t.Neg(equation.sides[-1])))


def has_constant(claim: Comparison) -> bool:
    sides = (side for side in (claim.left, claim.right) if t.Constant in t.kinds(side))
    return any(t.CONST in [node for node in side.walk() if type(node) is t.Constant] for side in sides)


def paired(a: Value, b: Value) -> list[tuple[Value, Value]]:
    """The corresponding numbers of two values. 0 stands for the zero matrix too, and a tuple for a vector."""
    if isinstance(a, v.ScaledIdentity) or isinstance(b, v.ScaledIdentity):
        a, b = v.plus(a, v.times(Fraction(0), b)), v.plus(b, v.times(Fraction(0), a))
    left, right = v.flattened(a), v.flattened(b)
    if v.is_scalar(a) and a == 0 or v.is_scalar(b) and b == 0:
        return [(x, y) for x in left for y in right]
    if len(left) != len(right) or isinstance(a, Matrix) and isinstance(b, Matrix) and a.shape != b.shape:
        raise Unevaluable("the two sides have different shapes")
    return list(zip(left, right))


def _same(point: Point, a: Value, b: Value) -> bool:
    if v.is_scalar(a) and v.is_scalar(b):
        return not point.evaluator.compare(a, b)
    pairs = paired(a, b)
    unequal = [(x, y) for x, y in pairs if point.evaluator.compare(x, y)]
    if len(pairs) < 2 or any(type(x) is type(y) is Fraction for x, y in unequal):
        return not unequal
    noise = max(abs(v.real(x)) for pair in pairs for x in pair) * point.evaluator.tolerance()
    return all(abs(v.real(v.minus(x, y))) <= noise for x, y in unequal)


def _comparison(claim: Comparison, point: Point, conditions: list[Relation]) -> Failure | None:
    left = point.value(claim.left)
    if claim.sign == "in":
        return None if point.evaluator.holds(t.chain(claim.left, "in", claim.right), {}) else Failure((left, left))
    right = left if claim.left == claim.right else point.value(claim.right)
    if claim.sign == "propto" or claim.sign == "=" and has_constant(claim):
        return _up_to_constant(claim, point, conditions, left, right)
    if claim.sign in ("=", "!="):
        holds = _same(point, left, right) == (claim.sign == "=")
    elif claim.sign == "approx":
        holds = _same(point, left, right) or _within_rounding(claim, point, left, right)
    elif claim.sign in ORDER:
        order = point.evaluator.compare(left, right)
        if order == 0 and claim.sign in "<>" and not type(left) is type(right) is Fraction and point.style == "wide":
            raise Undefined("the two sides are too close to be told apart")
        holds = ORDER[claim.sign](order, 0)
    else:
        raise Unevaluable(f"the sign {claim.sign} does not compare values")
    return None if holds else Failure((left, right))


def _within_rounding(claim: Comparison, point: Point, left: Value, right: Value) -> bool:
    """Whether one unit in the last place of each decimal can account for the gap."""
    sides = t.Listing((claim.left, claim.right))
    decimals = dict.fromkeys(node for node in sides.walk() if isinstance(node, t.Number) and node.decimals)
    if not decimals:
        raise Unevaluable("an approximation whose accuracy is not stated")
    pairs = paired(left, right)
    gaps = [abs(v.real(v.minus(x, y))) for x, y in pairs]
    for decimal in reversed(decimals):
        nudge = {decimal: t.Number(decimal.value + Fraction(1, 10**decimal.decimals))}
        nudged = paired(*point.value(t.substitute(sides, nudge)))
        for k, (before, after) in enumerate(zip(pairs, nudged)):
            gaps[k] -= sum(abs(v.real(v.minus(new, old))) for old, new in zip(before, after))
        if max(gaps) <= 0:
            return True
    return False


def _neighbours(point: Point, names: Sequence[str], conditions: list[Relation]) -> Iterator[Point]:
    """Allowed points that differ from this one in these names alone."""
    for attempt in range(1, 13):
        other = point.moved(names, attempt)
        with suppress(Undefined):
            if other.allows(conditions) and any(other.draw(name) != point.draw(name) for name in names):
                yield other


def _up_to_constant(
    claim: Comparison, point: Point, conditions: list[Relation], left: Value, right: Value
) -> Failure | None:
    names = [name.text for name in claim.varying]
    if not names:
        raise Unevaluable("it is not said what the constant is free of")
    other = next(_neighbours(point, names, conditions), None)
    if other is None:
        raise Undefined("there is no second point to compare with")
    left_there, right_there = other.value(claim.left), other.value(claim.right)
    point.evaluator.error = max(point.evaluator.error, other.evaluator.error)
    combine, gap = (v.times, v.over) if claim.sign == "propto" else (v.plus, v.minus)
    if claim.sign == "propto" and 0 in map(v.scalar, (left, right, left_there, right_there)):
        raise Undefined("a side is zero")
    if _same(point, combine(left, right_there), combine(left_there, right)):
        return None
    return Failure((gap(left, right), gap(left_there, right_there)), {name: other.draw(name) for name in names})


def _rescaling(claim: Rescaling, point: Point) -> Failure | None:
    factor, right_factor = point.value(claim.factor), point.value(claim.right_factor or t.number(1))
    for multiplier in (factor, right_factor):
        if not isinstance(multiplier, v.ScaledIdentity) and matrices.determinant(multiplier) == 0:
            return Failure((multiplier, Fraction(1)))
    expected = reduce(v.times, (factor, point.value(residual(claim.before)), right_factor))
    found = point.value(residual(claim.after))
    return (
        None
        if _same(point, expected, found) or _same(point, v.negative(expected), found)
        else Failure((expected, found))
    )


def _inside(point: Point, values: Mapping[str, Value], conditions: list[Relation]) -> Point | None:
    """The point with these names at other values, if that is allowed."""
    there, context = point.at(values), point.context
    there.evaluator.error = point.evaluator.error
    required = [each for each in conditions if context.laws or not context.dependencies(each).isdisjoint(values)]
    for name, value in values.items():
        if (variable := context.variables.get(name)) and v.is_scalar(value):
            if variable.range.integer and v.exact(value).denominator != 1:
                return None
            required += filter(None, [variable.bounds])
    return there if there.allows(required) else None


def _consequence(claim: Consequence, point: Point, conditions: list[Relation]) -> Failure | None:
    premise, name = claim.premise, claim.unknown.text
    if premise.signs != ("=",):
        places = [point] if point.allows([premise]) else []
    else:
        solved = premise.sides[0] == claim.unknown and name not in point.context.dependencies(premise.sides[1])
        roots = [point.value(premise.sides[1])] if solved else _roots(residual(premise), claim.unknown, point)
        places = [there for root in roots if (there := _inside(point, {name: root}, conditions))]
    if not places:
        raise Undefined("the premise does not hold")
    for there in places:
        for link in claim.conclusion.links():
            if failure := _comparison(Comparison(*link), there, conditions):
                return replace(failure, moved={name: there.draw(name)})
    return None


def _roots(formula: Formula, unknown: t.Name, point: Point) -> list[Value]:
    """The sign changes found on a grid over the unknown's range, refined."""
    range_ = point.context.variables.get(unknown.text, Variable(unknown)).range
    low, high = (v.real(point.value(end)) if end else None for end in (range_.low, range_.high))
    sizes = [v.real(Fraction(5, 2) ** k * Fraction(101, 97)) for k in (-14, -9, -6, *range(-4, 6), 7, 10, 15)]
    if low is not None and high is not None:
        grid = [low + (high - low) * size / (1 + size) for size in sizes]
    elif low is not None or high is not None:
        grid = [high - size if low is None else low + size for size in sizes]
    else:
        grid = [*(-size for size in sizes[2:]), *sizes[2:]]
    f = point.evaluator.function_of(formula, unknown.text, {})
    heights = []
    for x in sorted(grid):
        with suppress(Undefined):
            heights.append((x, v.real(f(x))))
    brackets = [(a, b) for a, b in pairwise(heights) if a[1] * b[1] < 0]
    point.evaluator.error = max(point.evaluator.error, 10.0 ** (-v.precision.mp.dps // 4))
    return [root for a, b in brackets if (root := _refined(f, *a, *b)) is not None]


def _refined(f: Callable[[Value], Value], a: Value, fa: Value, b: Value, fb: Value) -> Value | None:
    """The Illinois method; None if the sign changes at a pole or a jump."""
    size, accuracy = min(abs(fa), abs(fb)), 10.0 ** (-v.precision.mp.dps // 3)
    for step in range(120):
        x = (a + b) / 2 if step < 3 or step % 8 == 0 else (a * fb - b * fa) / (fb - fa)
        fx = v.real(f(x))
        if abs(fx) <= size * accuracy:
            return x
        a, fa = (b, fb) if fx * fb < 0 else (a, fa / 2)
        b, fb = x, fx
    return None


def _maximiser(claim: Maximiser, point: Point, conditions: list[Relation]) -> Failure | None:
    """Against the point's own values, and against others on the way from those to the claimed maximiser."""
    best = {name.text: point.value(formula) for name, formula in claim.at.items()}
    objective = point.evaluator.each_at(claim.objective)
    top, compared = objective(best), False
    budget = point.evaluator.budget
    for share in SHARES:
        rival = {name: _towards(value, point.draw(name), share) for name, value in best.items()}
        with suppress(Undefined):
            if _inside(point, rival, conditions):
                height, compared = objective(rival), True
                point.evaluator.budget = budget  # the rivals do not count against the number of points
                if point.evaluator.compare(height, top) > 0:
                    return Failure((top, height), rival)
    if not compared:
        raise Undefined("there is no allowed point to compare with")
    return None


def _towards(start: Value, end: Value, share: Fraction) -> Value:
    if isinstance(end, Sequence):
        return tuple(_towards(v.entry(start, [k + 1]), item, share) for k, item in enumerate(end))
    return v.total([start, v.product([share, v.total([end, v.negative(start)])])])
