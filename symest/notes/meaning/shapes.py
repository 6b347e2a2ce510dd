"""Which letters are vectors and matrices, and of what sizes.

The page's declarations and the look of each letter give a first guess. Where the shapes in a formula then fail to
fit, one guess at a time is changed until they do.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import is_probability, name_of, unmarked

Dimension = Formula | str | tuple["Dimension", ...]  # as the page gives it, a label if it does not, or blocks'
Shape = tuple[Dimension, Dimension] | None  # None for a number
Sizes = Mapping[str, tuple[Formula, Formula]]
ONE = t.number(1)
_IDENTITY = re.compile(r"(bb:)?I(_[a-zA-Z\d*]{1,3})?")


def key_of(text: str, arity: int = 0) -> str:
    return unmarked(text) + "[]" * arity


def key(node: Formula) -> str | None:
    """What has one shape throughout: `x`, with or without a hat, is one thing, and `x_i` another."""
    if isinstance(node, Name):
        return key_of(node.text)
    if isinstance(node, t.Index) and isinstance(node.base, Name):
        return key_of(node.base.text, len(node.indices))
    if isinstance(node, t.Apply) and isinstance(name := node.function, Name):
        return name.text + "()" if name.bold or not is_probability(node) else None
    return None


def units(formula: Formula) -> Iterator[tuple[str, Name]]:
    if (found := key(formula)) and (name := name_of(formula)):
        yield found, name
    elif not isinstance(formula, t.Apply):
        for child in formula.children():
            yield from units(child)


def is_identity(node: Formula) -> bool:
    name = name_of(node) if isinstance(node, Name | t.Index) else None
    return name is not None and _IDENTITY.fullmatch(name.text) is not None


class Misfit(Exception):
    def __init__(self, *nodes: Formula) -> None:
        self.nodes = nodes


class Typing:
    """The shapes in some formulas, under one choice of kinds. Sizes that must agree are joined as they are met."""

    def __init__(self, kinds: Mapping[str, str], sizes: Sizes) -> None:
        self.kinds, self.sizes = kinds, sizes
        self.joined: dict[Dimension, Dimension] = {}
        self.ends: dict[Formula, Formula] = {}  # where each index stops
        self.steps, self.labels = 0, count()

    def size(self, dimension: Dimension) -> Dimension:
        while dimension in self.joined:
            dimension = self.joined[dimension]
        return dimension

    def join(self, a: Dimension, b: Dimension) -> bool:
        a, b = self.size(a), self.size(b)
        a, b = (a, b) if isinstance(a, str) else (b, a)
        if isinstance(a, tuple) and isinstance(b, tuple):
            return len(a) == len(b) and all(map(self.join, a, b))
        if a != b and isinstance(a, str) and b != ONE and not self.is_within(a, b):
            self.joined[a] = b
        return self.size(a) == b

    def is_within(self, part: Dimension, whole: Dimension) -> bool:
        whole = self.size(whole)
        return part == whole or isinstance(whole, tuple) and any(self.is_within(part, block) for block in whole)

    def of_key(self, found: str) -> Shape:
        kind = self.kinds.get(found, "scalar")
        rows, columns = self.sizes.get(found) or (f"rows {found}", f"columns {found}")
        columns = f"columns {found}" if kind == "matrix" and columns == ONE else columns
        return {"vector": (rows, ONE), "row": (ONE, rows), "matrix": (rows, columns)}.get(kind)

    def is_entry(self, found: str) -> bool:
        """Whether `x_i` is an entry of the array `x`."""
        whole = self.kinds.get(found.rstrip("[]"), "scalar")
        return self.kinds.get(found) == "scalar" and found.count("[]") == {"matrix": 2, "scalar": -1}.get(whole, 1)

    def alike(self, nodes: Sequence[Formula]) -> Shape:
        written = [node for node in nodes if not is_zero(node)]
        shape = self.shape(written[0]) if written else None
        for k, node in enumerate(written[1:], 2):
            other = self.shape(node)
            if (shape is None) != (other is None) or (shape and other and not all(map(self.join, shape, other))):
                raise Misfit(*written[:k])
            self.steps += 1
        return shape

    def number(self, *nodes: Formula) -> None:
        if array := next(filter(self.shape, nodes), None):
            raise Misfit(array)

    def square(self, node: Formula) -> Shape:
        if (shape := self.shape(node)) and not self.join(*shape):
            raise Misfit(node)
        return shape

    def shape(self, node: Formula) -> Shape:
        shape = self._shape(node)
        self.steps += 1
        return None if shape and all(self.size(part) == ONE for part in shape) else shape

    def _shape(self, node: Formula) -> Shape:
        if is_identity(node) and self.kinds.get(key(node) or "") == "matrix":
            size = identity_size(node) or f"identity {next(self.labels)}"
            return size, size
        if found := key(node):
            if isinstance(node, t.Index) and self.is_entry(found):
                self.entry(self.of_key(found.rstrip("[]")), node)
            return self.of_key(found)
        match node:
            case t.Add(parts) | t.Relation(parts):
                return self.alike(parts)
            case t.Cases(cases):
                return self.alike([value for value, _ in cases])
            case t.Mul(factors):
                return self.product(factors)
            case t.Div(numerator, denominator):
                self.number(denominator)
                return self.shape(numerator)
            case t.Pow(base, exponent):
                self.number(exponent)
                return self.square(base)
            case t.Transpose(body):
                if not (shape := self.shape(body)) and any(map(key, getattr(body, "terms", [body]))):
                    raise Misfit(body)
                return shape and shape[::-1]
            case t.Index(base, indices):
                self.number(*indices)
                return self.entry(self.shape(base), node)
            case t.Call():
                return self.call(node)
            case t.Fold(_, body, index, low, high):
                self.ends[index] = count_of(low, high)
                self.number(index, low, high)
                return self.shape(body)
            case t.At(body, variable, value):
                self.alike([variable, value])
                return self.shape(body)
            case t.Derivative(body, variables):
                return self.derivative(self.shape(body), variables, node)
            case t.Moment(operator, arguments):
                first, last = self.shape(arguments[0]), self.shape(arguments[-1])
                return first if operator == "E" or not (first and last) else (first[0], last[0])
            case t.Array(rows):
                return self.blocks(rows, 0), self.blocks(list(zip(*rows)), 1)
            case t.Listing(items, ""):
                for item in items:
                    self.shape(item)
            case t.Listing(items, "[]" | "()") if t.DOTS not in items:
                return self.shape(t.Array(tuple((item,) for item in items)))
            case t.Neg(body) | t.Group(body) | t.Integral(body) | t.Between(body) | t.Limit(body):
                return self.shape(body)
        return None

    def blocks(self, lines: Sequence[Sequence[Formula]], axis: int) -> Dimension:
        """The blocks of a row are equally high, and those of a column equally wide."""
        sizes = []
        for line in lines:
            first, *others = [(self.shape(x) or (ONE, ONE))[axis] for x in line if not is_zero(x)] or [ONE]
            if not all(self.join(first, other) for other in others):
                raise Misfit(*line)
            sizes.append(self.size(first))
        return t.number(len(sizes)) if set(sizes) == {ONE} else tuple(sizes) if sizes[1:] else sizes[0]

    def entry(self, shape: Shape, node: t.Index) -> Shape:
        dimensions = [part for part in shape or () if part != ONE]
        is_row = isinstance(node.base, t.Group)  # of a matrix, and stood upright
        if len(dimensions) != len(node.indices) + is_row:
            raise Misfit(node.base)
        for dimension, index in zip(dimensions, node.indices):
            if isinstance(self.ends.get(index), Name):
                self.join(dimension, self.ends[index])
        return (dimensions[1], ONE) if is_row else None

    def product(self, factors: Sequence[Formula]) -> Shape:
        shape: Shape = None
        for k, factor in enumerate(factors, 1):
            other = self.shape(factor)
            if shape and other and not self.join(shape[1], other[0]):
                raise Misfit(*factors[:k])
            shape = (shape[0], other[1]) if shape and other else shape or other
            shape = None if shape and all(self.size(part) == ONE for part in shape) else shape
            self.steps += 1
        return shape

    def call(self, node: t.Call) -> Shape:
        first = node.arguments[0]
        if node.function in ("det", "tr"):
            self.square(first)
        elif node.function == "abs":
            if (shape := self.shape(first)) and ONE not in shape:
                self.square(first)
        elif node.function in ("norm", "rank"):
            self.shape(first)
        elif node.function == "Lp":
            if ONE not in (self.shape(first) or (ONE,)):  # authors differ on that of a matrix
                raise Misfit(first)
        elif node.function == "unit":
            return node.arguments[1], ONE
        elif node.function == "diag":
            size = shape[0] if (shape := self.shape(first)) else f"diagonal {next(self.labels)}"
            return size, size
        elif node.function != "indicator":
            self.number(*node.arguments)
        return None

    def derivative(self, shape: Shape, variables: Sequence[Formula], node: Formula) -> Shape:
        for variable in variables:
            by = self.shape(variable)
            if shape and by and ONE not in (*shape, *by) and self.join(*shape):
                shape = None  # the trace is left unwritten
            if shape and by and (ONE not in shape or ONE not in by):
                raise Misfit(node)
            shape = (shape[shape[0] == ONE], by[0]) if shape and by else shape or by
        return shape


def count_of(low: Formula, high: Formula) -> Formula:
    """How many terms a sum has."""
    if low == t.number(0) and isinstance(high, t.Add) and high.terms[1:] == (t.Neg(ONE),):
        return high.terms[0]
    return high if low == ONE else high - low + 1


def identity_size(node: Formula) -> Formula | None:
    if isinstance(node, t.Index):
        return node.indices[0]
    label = node.label[:1] if isinstance(node, Name) else ""
    return t.number(int(label)) if label.isdigit() else Name(label) if label else None


def is_zero(node: Formula) -> bool:
    inside = (node.body,) if isinstance(node, t.Neg | t.At | t.Transpose) else getattr(node, "factors", ())
    return node == t.number(0) or any(map(is_zero, inside))
