"""Which letters are vectors and matrices, and of what sizes.

The page's declarations and the look of each letter give a first guess. Where the shapes in a formula then fail to
fit, one guess at a time is changed until they do.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from ..formula import tree as t
from ..formula.context import Variable
from ..formula.tree import Formula, Name
from . import cues
from .document import Line, Section
from .names import estimated, letter, name_of

Dimension = Formula | str  # a size that the page gives, or a label for one that it does not
Shape = tuple[Dimension, Dimension] | None  # None for a number
ONE = t.number(1)
MAX_CHANGES = 12


def key(node: Formula) -> str | None:
    """What has one shape throughout: `x`, with or without a hat, is one thing, and `x_i` another."""
    if isinstance(node, Name):
        return estimated(node).text
    if isinstance(node, t.Index) and isinstance(node.base, Name):
        return estimated(node.base).text + "[]" * len(node.indices)
    return None


def units(formula: Formula) -> Iterator[tuple[str, Name]]:
    if (found := key(formula)) and (name := name_of(formula)):
        yield found, name
    elif not isinstance(formula, t.Apply):
        for child in formula.children():
            yield from units(child)


def is_identity(node: Formula) -> bool:
    name = name_of(node) if isinstance(node, Name | t.Index) else None
    return name is not None and re.fullmatch(r"(bb:)?I(_[a-zA-Z\d]{1,3})?", name.text) is not None


def _factors(formula: Formula) -> Iterator[Formula]:
    if isinstance(formula, t.Mul | t.Neg | t.Add):
        for child in formula.children():
            yield from _factors(child)
    else:
        yield formula


@dataclass
class Evidence:
    """`kinds` are `scalar`, `vector`, `row` or `matrix`."""

    kinds: dict[str, str] = field(default_factory=dict)
    sizes: dict[str, tuple[Formula, Formula]] = field(default_factory=dict)
    symmetric: set[str] = field(default_factory=set)
    transposed: set[str] = field(default_factory=set)
    local: set[str] = field(default_factory=set)  # the arrays for which this very section gives evidence

    def shows_arrays(self, formulas: Iterable[Formula]) -> bool:
        return any(
            isinstance(node, t.Transpose | t.Array)
            or (isinstance(node, t.Call) and node.function in ("tr", "det", "norm", "rank"))
            or key(node) in self.local
            or (isinstance(node, Name) and node.bold)
            for formula in formulas
            for node in _outside_calls(formula)
        )

    def guesses(self, formulas: Sequence[Formula]) -> dict[str, str]:
        guessed: dict[str, str] = {}
        for node in (node for formula in formulas for node in _outside_calls(formula)):
            for part, kind in _hints(node):
                if found := key(part):
                    guessed[found] = kind if kind == "scalar" else guessed.get(found, kind)
        for found, name in (unit for formula in formulas for unit in units(formula)):
            capital = letter(name)[:1].isupper() and letter(name) != "N" and (letter(name).istitle() or name.bold)
            usual = "matrix" if capital else "vector" if name.bold else "scalar"
            guessed[found] = self.kinds.get(found) or guessed.get(found, usual)
        return guessed


def _outside_calls(formula: Formula) -> Iterator[Formula]:
    yield formula
    if not isinstance(formula, t.Apply):
        for child in formula.children():
            yield from _outside_calls(child)


def _hints(node: Formula) -> Iterator[tuple[Formula, str]]:
    """What the place of a letter says about it."""
    match node:
        case t.Transpose(body) if name := name_of(body):
            yield body, "matrix" if letter(name)[:1].isupper() else "vector"
        case t.Call("norm", (body,)):
            yield from ((term, "vector") for term in _factors(body) if not isinstance(body, t.Mul) and _is_small(term))
        case t.Fold(high=scalar) | t.Div(denominator=scalar) | t.Call("gamma" | "log" | "factorial", (scalar,)):
            yield from ((part, "scalar") for part in _factors(scalar) if not _has_transpose(scalar))
        case t.Pow(base, exponent):
            yield from ((part, "scalar") for part in exponent.walk() if not _has_transpose(exponent))
            if _is_small(base):
                yield base, "scalar"
        case t.Mul(factors):
            for left, right in zip(factors, factors[1:]):
                if isinstance(left, t.Transpose) and _is_small(right) and right is factors[-1]:
                    yield right, "vector"


def _has_transpose(formula: Formula) -> bool:
    return any(isinstance(node, t.Transpose | t.Call) for node in formula.walk())


def _is_small(node: Formula) -> bool:
    return key(node) is not None and (name := name_of(node)) is not None and letter(name)[:1].islower()


class Misfit(Exception):
    def __init__(self, *nodes: Formula) -> None:
        self.nodes = nodes


class Typing:
    """The shapes in some formulas, under one choice of kinds. Sizes that must agree are joined as they are met."""

    def __init__(self, kinds: Mapping[str, str], sizes: Mapping[str, tuple[Formula, Formula]]) -> None:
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
        if a != b and (not isinstance(a, str) or b == ONE):
            return False
        if a != b:
            self.joined[a] = b
        return True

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
        written = [node for node in nodes if not _is_zero(node)]
        shape = self.shape(written[0]) if written else None
        for k, node in enumerate(written[1:], 2):
            other = self.shape(node)
            if (shape is None) != (other is None) or (shape and other and not all(map(self.join, shape, other))):
                raise Misfit(*written[:k])
            self.steps += 1
        return shape

    def number(self, *nodes: Formula) -> None:
        for node in nodes:
            if self.shape(node) is not None:
                raise Misfit(node)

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
                if not (shape := self.shape(body)) and key(body):
                    raise Misfit(body)
                return shape and shape[::-1]
            case t.Index(base):
                return self.entry(self.shape(base), node)
            case t.Call():
                return self.call(node)
            case t.Fold(_, body, index, low, high):
                self.ends[index] = high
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
                if any([self.shape(entry) for row in rows for entry in row]):
                    return f"rows {next(self.labels)}", ONE if len(rows[0]) == 1 else f"columns {next(self.labels)}"
                return t.number(len(rows)), t.number(len(rows[0]))
            case t.Listing(items, ""):
                for item in items:
                    self.shape(item)
            case t.Neg(body) | t.Group(body) | t.Integral(body) | t.Between(body) | t.Limit(body):
                return self.shape(body)
        return None

    def entry(self, shape: Shape, node: t.Index) -> Shape:
        dimensions = [part for part in shape or () if part != ONE]
        if len(dimensions) != len(node.indices):
            raise Misfit(node.base)
        for dimension, index in zip(dimensions, node.indices):
            if isinstance(self.ends.get(index), Name):
                self.join(dimension, self.ends[index])
        return None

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
            shape = self.shape(first)
            if shape and ONE not in shape:
                self.square(first)
        elif node.function in ("norm", "rank"):
            self.shape(first)
        elif node.function == "diag":
            size = shape[0] if (shape := self.shape(first)) else f"diagonal {next(self.labels)}"
            return size, size
        elif node.function != "indicator":
            self.number(*node.arguments)
        return None

    def derivative(self, shape: Shape, variables: Sequence[Formula], node: Formula) -> Shape:
        for variable in variables:
            by = self.shape(variable)
            if shape and by and (ONE not in shape or ONE not in by):
                raise Misfit(node)
            shape = (shape[shape[0] == ONE], by[0]) if shape and by else shape or by
        return shape


def identity_size(node: Formula) -> Formula | None:
    if isinstance(node, t.Index):
        return node.indices[0]
    label = node.text.partition("_")[2][:1] if isinstance(node, Name) else ""
    return t.number(int(label)) if label.isdigit() else Name(label) if label else None


def _is_zero(node: Formula) -> bool:
    return node == t.number(0) or (isinstance(node, t.Neg | t.At) and _is_zero(node.body))


def infer(sides: Sequence[Formula], evidence: Evidence) -> Typing | None:
    """Shapes under which the sides can be compared; None if there are none."""
    if evidence.shows_arrays(sides):
        guessed = evidence.guesses(sides)
        for sizes in (evidence.sizes, {})[: 1 + bool(evidence.sizes)]:
            if typing := _repaired(sides, guessed, sizes):
                return typing
        if any(isinstance(node, t.Transpose) for side in sides for node in side.walk()):
            return None
    return Typing({}, {})


def _tried(
    sides: Sequence[Formula], kinds: Mapping[str, str], sizes: Mapping[str, tuple[Formula, Formula]]
) -> tuple[Typing, tuple[Formula, ...]]:
    typing = Typing(kinds, sizes)
    try:
        typing.alike(sides)
    except Misfit as misfit:
        return typing, misfit.nodes
    return typing, ()


def _repaired(
    sides: Sequence[Formula], kinds: dict[str, str], sizes: Mapping[str, tuple[Formula, Formula]]
) -> Typing | None:
    typing, misfits = _tried(sides, kinds, sizes)
    settled = set(sizes)
    for _ in range(MAX_CHANGES):
        if not misfits:
            return typing
        suspects = {found: name for node in reversed(misfits) for found, name in reversed(list(units(node)))}
        changes = [
            (found, kind)
            for kind in ("vector", "scalar", "matrix", "row")
            for found, name in suspects.items()
            if found not in settled and kind != typing.kinds.get(found)
            if kind != "matrix" or letter(name)[:1].isupper()
        ]
        if not changes:
            return None
        attempts = [(_tried(sides, {**typing.kinds, found: kind}, sizes), found) for found, kind in changes[:40]]
        (typing, misfits), found = max(attempts, key=lambda attempt: (not attempt[0][1], attempt[0][0].steps))
        settled.add(found)
    return None


def starting(variables: Iterable[Variable]) -> Evidence:
    """What is known before the page is read."""
    arrays = [(v.name.text + "[]" * len(v.length), v) for v in variables if v.shape]
    kinds = {found: "vector" if len(variable.shape) == 1 else "matrix" for found, variable in arrays}
    return Evidence(kinds, symmetric={found for found, variable in arrays if variable.structure})


def gather(section: Section, earlier: Evidence | None) -> Evidence:
    """What a section shows about shapes, on top of what the sections before it did."""
    own = Evidence()
    for previous, line in zip([None, *section.lines], section.lines):
        _note_declarations(own, line, previous)
    nodes = [node for line in section.lines for formula in line.formulas for node in formula.walk()]
    own.transposed = {found for node in nodes if isinstance(node, t.Transpose) and (found := key(node.body))}
    own.local = {*own.kinds, *own.transposed}
    if earlier:
        own.kinds, own.sizes = earlier.kinds | own.kinds, earlier.sizes | own.sizes
        own.symmetric |= earlier.symmetric
    equations = [[left, right] for line in section.lines for left, sign, right in line.links() if sign in ("=", ":=")]
    known = [[side for side in sides if not isinstance(side, t.Apply | t.Listing)] for sides in equations]
    for sides in sorted(known, key=lambda sides: -sum(isinstance(n, t.Transpose) for s in sides for n in s.walk())):
        if own.shows_arrays(sides) and (typing := infer(sides, own)):
            arrays = {found: kind for found, kind in typing.kinds.items() if kind != "scalar"}
            own.kinds |= arrays
            own.local |= arrays.keys()
    return own


def _note_declarations(own: Evidence, line: Line, previous: Line | None) -> None:
    subject = line.members[0].formula
    subjects = subject.items if isinstance(subject, t.Listing) else (subject,) if subject else ()
    size = next((_space(right) for _, sign, right in line.links() if sign == "in"), None)
    word = cues.shape_word(line.prose) or cues.predicate(line.statement.passage.after if line.inline else "")
    if not size and previous and previous.inline and cues.describes(line.prose) and len(previous.formulas) == 1:
        size = _size(previous.formulas[0], "dimensional" in line.prose and word == "vector", previous)
    for found in filter(None, map(key, subjects)):
        if size:
            own.sizes[found] = size if size[0] != ONE else size[::-1]
            own.kinds[found] = "vector" if ONE in size else "matrix"
        elif word and line.inline and (word == "vector" or found.rpartition(":")[2][0].isupper()):
            own.kinds.setdefault(found, "vector" if word == "vector" else "matrix")
        if word == "symmetric" or cues.names_symmetric(line.prose):
            own.symmetric.add(found)


def _space(formula: Formula) -> tuple[Formula, Formula] | None:
    """The size in `R^n` or `R^{n × p}`."""
    if isinstance(formula, t.Pow) and isinstance(formula.base, Name) and formula.base.text in ("bb:R", "R", "Re"):
        sizes = formula.exponent.factors if isinstance(formula.exponent, t.Mul) else (formula.exponent, ONE)
        return (sizes[0], sizes[1]) if len(sizes) == 2 and sizes != (ONE, ONE) else None
    return None


def _size(formula: Formula, is_length: bool, line: Line) -> tuple[Formula, Formula] | None:
    """The size in `an n × p matrix` or `an n-dimensional vector`."""
    if isinstance(formula, t.Mul) and len(formula.factors) == 2 and "times" in line.statement.passage.tex:
        return formula.factors[0], formula.factors[1]
    return (formula, ONE) if is_length and isinstance(formula, Name) else None
