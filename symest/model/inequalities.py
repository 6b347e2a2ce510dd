"""Turns an inequality into the range of one name, where it is one."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ..algebra.signs import Sign, holds, sign
from ..formula.context import Context, Range
from ..formula.numerals import numeral
from ..formula.tidy import tidy
from ..formula.to_sympy import to_sympy
from ..formula.tree import (
    INFINITY,
    Add,
    Array,
    Call,
    Div,
    Formula,
    Identity,
    Index,
    Mul,
    Name,
    Neg,
    Pow,
    Relation,
    Transpose,
    add,
    call,
    chain,
    free_names,
    mul,
    number,
)
from ..formula.values import Undefined, compare
from .arithmetic import settle
from .constants import constant

ZERO, ONE = number(0), number(1)
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}
_TRUE_FOR = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1), "!=": (-1, 1), "=": (0,)}


class Link(NamedTuple):
    left: Formula
    sign: str
    right: Formula

    @property
    def relation(self) -> Relation:
        return chain(*self)

    def range(self) -> Range:
        """Of the left side."""
        closed = "=" in self.sign
        return Range(self.right, low_closed=closed) if ">" in self.sign else Range(high=self.right, high_closed=closed)


def links(relation: Relation) -> list[Link]:
    """Without those that only say that a number is finite."""
    ends = (INFINITY, Neg(INFINITY))
    return [Link(*link) for link in relation.links() if link[0] not in ends and link[2] not in ends]


def decide(link: Link, context: Context) -> bool | None:
    """By the context's values, where they fix both sides."""
    left, right = constant(link.left, context), constant(link.right, context)
    if left is not None and right is not None:
        return compare(left, right) in _TRUE_FOR[link.sign]
    return holds(link.relation, context)


def sign_of(formula: Formula, context: Context) -> Sign:
    value = constant(formula, context)
    return sign(formula, context) if value is None else Sign.of(compare(value, constant(ZERO)))


def intersect(first: Range, second: Range, context: Context) -> Range:
    """Where neither of two ends is provably the tighter, the end is their maximum or minimum."""
    if first.values or second.values:
        listed, other = (first, second) if first.values else (second, first)
        return Range(values=tuple(value for value in listed.values if _may_hold(value, other, context)))
    low, low_closed = _tighter((first.low, first.low_closed), (second.low, second.low_closed), ">", context)
    high, high_closed = _tighter((first.high, first.high_closed), (second.high, second.high_closed), "<", context)
    both = Range(low, high, low_closed, high_closed, first.integer or second.integer)
    return _whole(both) if both.integer else both


def _may_hold(value: Formula, range: Range, context: Context) -> bool:
    if range.values:
        return any(decide(Link(value, "!=", other), context) is not True for other in range.values)
    bounds = range.relation(value)
    fractional = range.integer and (constant(value) or 0) % 1 != 0
    return not fractional and not (bounds and any(decide(link, context) is False for link in links(bounds)))


def _tighter(
    first: tuple[Formula | None, bool], second: tuple[Formula | None, bool], beyond: str, context: Context
) -> tuple[Formula | None, bool]:
    (a, a_closed), (b, b_closed) = first, second
    if a is None or b is None:
        return second if a is None else first
    if a == b or decide(Link(a, "=", b), context):
        return a, a_closed and b_closed
    for (end, closed), other in ((first, b), (second, a)):
        if end is not None and decide(Link(end, beyond + "=", other), context):
            return end, closed
    extreme = "max" if beyond == ">" else "min"
    earlier = a.arguments if isinstance(a, Call) and a.function == extreme and a.arguments[1:] else (a,)
    return call(extreme, *earlier, b), a_closed and b_closed


def whole(range: Range, context: Context) -> Range:
    """The whole numbers in a range."""

    def is_whole(end: Formula) -> bool:
        with suppress(Undefined):
            return bool(to_sympy(end, context).is_integer)
        return False

    if range.values:
        return range
    for side, inward, outward in (("low", "ceil", "floor"), ("high", "floor", "ceil")):
        if (end := getattr(range, side)) and free_names(end) and not is_whole(end):
            rounded = call(inward if getattr(range, f"{side}_closed") else outward, end)
            range = replace(range, **{side: rounded})  # type: ignore[arg-type]
    return intersect(Range(integer=True), range, context)


def _whole(range: Range) -> Range:
    """On the integers every end is closed: k > 0 is k >= 1."""
    for side, step in (("low", 1), ("high", -1)):
        end, closed = getattr(range, side), getattr(range, f"{side}_closed")
        if end is None:
            continue
        if (value := constant(end)) is None:
            end = end if closed else settle(end + step)
        else:
            nearest = int(value)
            inside = compare(constant(number(nearest)), value) * step
            end = number(nearest if inside > 0 or inside == 0 and closed else nearest + step)
        range = replace(range, **{side: end, f"{side}_closed": True})  # type: ignore[arg-type]
    return range


def is_empty(range: Range, context: Context) -> bool:
    if range.low is None or range.high is None:
        return False
    closed = range.low_closed and range.high_closed
    return decide(Link(range.low, "<=" if closed else "<", range.high), context) is False


def isolate(link: Link, unknowns: Collection[str], context: Context) -> list[Link]:
    """Equivalent links, with what surrounds the unknowns undone as far as it is monotone. None at all: always true."""

    def moves(formula: Formula) -> bool:
        return not free_names(formula).isdisjoint(unknowns)

    left, kind, right = link
    if moves(right):
        if moves(left):
            difference = Link(settle(left - right), kind, ZERO)
            collected = len(list(difference.left.walk())) < len(list(link.relation.walk())) - 1
            return isolate(difference, unknowns, context) if collected else [link]
        left, kind, right = right, _FLIPPED[kind], left
    link = Link(left, kind, right)
    return [link] if (undone := _undo(link, unknowns, context)) is None else undone


def _undo(link: Link, unknowns: Collection[str], context: Context) -> list[Link] | None:
    steps = _step(link, unknowns, context) if link.sign != "!=" else None
    if steps is None:
        return None
    tidied = [Link(left, kind, _simplest(right)) for left, kind, right in steps]
    return [found for step in tidied for found in isolate(step, unknowns, context)]


def _simplest(end: Formula) -> Formula:
    value = constant(end)
    return numeral(value) if hasattr(value, "denominator") and not isinstance(end, type(ZERO)) else tidy(settle(end))


def _step(link: Link, unknowns: Collection[str], context: Context) -> list[Link] | None:
    left, kind, right = link
    above = ">" in kind
    match left:
        case Neg(body):
            return [Link(body, _FLIPPED[kind], -right)]
        case Add(terms) if fixed := [term for term in terms if free_names(term).isdisjoint(unknowns)]:
            return [Link(add(*(term for term in terms if term not in fixed)), kind, right - add(*fixed))]
        case Add(terms) if all(isinstance(term, Neg) for term in terms):
            return [Link(add(*(term.children()[0] for term in terms)), _FLIPPED[kind], -right)]
        case Mul() | Div() if is_scalar_product(left, context):
            return _divide(link, unknowns, context)
        case Call("log", (argument,)):
            return [Link(argument, kind, call("exp", right)), Link(argument, ">", ZERO)]
        case Call("exp" | "sigmoid" as function, (argument,)):
            under = decide(Link(right, "<=", ZERO), context)
            over = function == "sigmoid" and decide(Link(right, ">=", ONE), context)
            if under or over:
                return [] if above == bool(under) else None
            odds = right if function == "exp" else _simplest(right / (1 - right))
            return [Link(argument, kind, call("log", odds))] if under is over is False else None
        case Call("sqrt", (argument,)) if sign_of(right, context).nonnegative:
            return [Link(argument, kind, right**2), Link(argument, ">=", ZERO)]
        case Call("abs", (base,)) | Pow(base, _) if left in (call("abs", base), base**2):
            return _unfold(base, link, context)
    return None


def _unfold(base: Formula, link: Link, context: Context) -> list[Link] | None:
    """|u| or u² against a bound."""
    if link.sign == ">=" and link.right == ZERO:
        return []
    if not (isinstance(link.left, Call) and "<" in link.sign or sign_of(link.right, context).nonnegative):
        return None
    root = link.right if isinstance(link.left, Call) else call("sqrt", link.right)
    if sign_of(base, context).nonnegative:
        return [Link(base, link.sign, root)]
    return [Link(base, link.sign, root), Link(base, _FLIPPED[link.sign], -root)] if "<" in link.sign else None


def factors(formula: Formula, power: int = 1) -> list[tuple[Formula, int]]:
    """With 1 for those above the line and -1 for those below."""
    if isinstance(formula, Mul):
        return [found for factor in formula.factors for found in factors(factor, power)]
    if isinstance(formula, Div):
        return factors(formula.numerator, power) + factors(formula.denominator, -power)
    return [(formula, power)]


def is_scalar_product(formula: Formula, context: Context) -> bool:
    """Whether no factor is a vector or a matrix."""

    def scalar(factor: Formula) -> bool:
        arrays = any(context.variables[text].shape for text in free_names(factor) if text in context.variables)
        arrays |= any(isinstance(node, Identity | Array) for node in factor.walk())
        return not arrays or isinstance(factor, Call) and factor.function != "diag"

    return all(scalar(factor) for factor, _ in factors(formula))


def around_inner_product(product: Formula, context: Context) -> tuple[Formula, Formula, Formula] | None:
    """What stands before the vectors and matrices of a product, they themselves, and what follows them."""
    parts = product.factors if isinstance(product, Mul) else ()
    if not (arrays := [k for k, each in enumerate(parts) if _is_array(each, context)]):
        return None
    return mul(*parts[: arrays[0]]), mul(*parts[arrays[0] : arrays[-1] + 1]), mul(*parts[arrays[-1] + 1 :])


def _is_array(node: Formula, context: Context) -> bool:
    match node:
        case Name(text) | Index(Name(text)) if variable := context.variables.get(text):
            return bool(variable.shape) and len(getattr(node, "indices", ())) <= len(variable.length)
        case Mul(factors):
            arrays = [each for each in factors if _is_array(each, context)]
            return bool(arrays) and not isinstance(arrays[0], Transpose)
        case Add() | Neg() | Div() | Pow():
            return any(_is_array(each, context) for each in node.children())
    return isinstance(node, Transpose | Array | Identity)


def _divide(link: Link, unknowns: Collection[str], context: Context) -> list[Link] | None:
    """Divides by the factors whose sign is known."""
    left, kind, right = link
    kept: list[tuple[Formula, int]] = []
    extra: list[Link] = []
    for factor, power in factors(left):
        fixed = free_names(factor).isdisjoint(unknowns)
        found = sign_of(factor, context) if fixed or right == ZERO else Sign.ANY
        if found.positive or found.negative:
            right = right if right == ZERO else right / factor if power == 1 else right * factor
            kind = kind if found.positive else _FLIPPED[kind]
        elif found.nonnegative and right == ZERO and len(factors(left)) > 1 + len(extra):
            extra.append(Link(factor, ">=" if "=" in kind and power == 1 else ">", ZERO))
        else:
            kept.append((factor, power))
    if len(kept) == 1 and kept[0][1] == -1:  # 1/u
        if right == ZERO:
            return [Link(kept[0][0], kind[0], ZERO), *extra]
        if sign_of(kept[0][0], context).positive and sign_of(right, context).positive:
            return [Link(kept[0][0], _FLIPPED[kind], 1 / right)]
    rest = tidy(mul(*(f for f, power in kept if power == 1)) / mul(*(f for f, power in kept if power == -1)))
    return (
        None if factors(rest) == factors(left) or len(kept) == len(factors(left)) else [Link(rest, kind, right), *extra]
    )
