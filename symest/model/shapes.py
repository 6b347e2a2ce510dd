"""Infers which names are vectors and matrices, and which of their dimensions agree.

Here every shape is a pair (rows, columns). A dimension is 1, a declared name or number, or an unknown such as `?3`.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from ..errors import ModelError, Place
from ..formula.tree import (
    ZERO_ARRAY,
    Add,
    Apply,
    Array,
    Call,
    Div,
    Fold,
    Formula,
    Identity,
    Index,
    Mul,
    Name,
    Neg,
    Number,
    Pow,
    Transpose,
    add,
    number,
)
from .arithmetic import count
from .constants import constant
from .draft import Declaration, Draft, Loop, everywhere, names_in
from .entries import dimensions
from .families import FAMILIES, SIMPLICES, WISHARTS
from .literals import extent
from .spelling import quoted, spell
from .statements import SUMMARIES

Shape = tuple[Formula, Formula]
ONE: Formula = Name("1")  # apart from a declared vector(1), which is still a vector
SCALAR = (ONE, ONE)
MAX_GUESSES = 4  # factors of unknown shape in one product


class Misfit(Exception):
    """Two shapes that should agree do not."""


def describe(shape: Sequence[Formula | int]) -> str:
    sizes = [size if isinstance(size, int) else None if _unknown(size) else spell(size) for size in shape]
    if len(shape) == 2 and shape[1] == ONE:
        return "a number" if shape[0] == ONE else describe(shape[:1])
    if len(shape) == 2 and shape[0] == ONE:
        return describe(shape[1:]).replace("vector", "row vector")
    if len(shape) == 2:
        return "a matrix" if None in sizes else "a {} by {} matrix".format(*sizes)
    return "a number" if not shape else "a vector" if None in sizes else f"a vector of length {sizes[0]}"


def _unknown(size: Formula) -> bool:
    return isinstance(size, Name) and size.text.startswith("?")


def _takes_any_shape(line: Declaration) -> bool:
    of_matrices = any(isinstance(x, Call) and x.function in ("det", "tr") for f in line.formulas for x in f.walk())
    return line.family in ("Flat", "Jeffreys") or line.family == "improper" and of_matrices


def infer_shapes(draft: Draft) -> dict[str, tuple[Formula, ...]]:
    """Each name's shape as a `Variable` has it. Dimensions that nothing declares get letters of their own."""
    solver = _Solver(draft)
    draft.rewrite(everywhere(lambda node: Identity(solver.unknown()) if isinstance(node, Identity) else None))
    wanted = [(line, solver.variates(line)) for line in draft.declarations]
    for line, size in sorted(wanted, key=lambda pair: pair[1] is None):
        solver.arguments(line, size)
    for definition in draft.definitions:
        solver.at(definition.place, definition.body, None)
    for relation, place in draft.null:
        solver.at(place, add(*(side for side in relation.children() if side != number(0))), None)
    for bound, place in draft.bounds:
        for side in bound.children():
            solver.at(place, side, None if isinstance(side, Name) else SCALAR)
    simplices = [size for line, size in wanted if line.family in SIMPLICES and size]
    letters: dict[Formula, Formula] = {}

    def settled(size: Formula) -> Formula:
        size = solver.find(size)
        if _unknown(size) and size not in letters:
            choices = ("K", "M") if size in map(solver.find, simplices) else ("d", "k", "m", "p", "q")
            spare = [text for text in choices[:1] if text in draft.values and text not in draft.roles]
            letters[size] = Name(spare[0]) if spare else draft.fresh(*choices)
            draft.roles[spell(letters[size])] = "size"
        return letters.get(size, size)

    shapes = {text: tuple(settled(size) for size in shape if size != ONE) for text, shape in solver.shapes.items()}
    draft.rewrite(everywhere(lambda n: Identity(settled(n.size)) if isinstance(n, Identity) and n.size else None))
    draft.declarations = [
        replace(line, dimension=size and settled(size)) for line, (_, size) in zip(draft.declarations, wanted)
    ]
    return shapes


class _Solver:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.counter = itertools.count()
        self.same: dict[Formula, Formula] = {}
        self.shapes: dict[str, Shape] = {}
        self.categories: dict[str, Formula] = {}
        self.loops = {text: loop for text, loop in draft.counters.items() if Name(text) not in draft.sizes}
        for text, (_, sizes) in draft.shapes.items():
            for size in names_in(sizes):
                if size in draft.roles and size not in self._ends() and size not in self._in_improper():
                    meaning = "counts the observations" if draft.roles[size] == "size" else "has another meaning"
                    advice = "a dimension needs a letter of its own, such as `m` or `d`"
                    raise ModelError(f"`{size}` {meaning} in this model; {advice}", draft.where(text))
            if sizes:
                self.shapes[text] = (sizes[0], sizes[1] if len(sizes) > 1 else ONE)
        draft.roles |= dict.fromkeys(self._dimensions(), "size")

    def _ends(self) -> list[str]:
        """Of the sums, apart from the sample sizes."""
        return [text for text in dimensions(self.draft) if all(text != e.size.text for e in self.draft.sizes.values())]

    def _in_improper(self) -> list[str]:
        """As d is in det(S)^(-(d + 1)/2)."""
        names = names_in(part for line in self.draft.declarations if _takes_any_shape(line) for part in line.formulas)
        return [text for text in names if self.draft.roles[text] == "known"]

    def _dimensions(self) -> list[str]:
        return names_in(size for shape in self.shapes.values() for size in shape if size != ONE)

    def unknown(self) -> Formula:
        return Name(f"?{next(self.counter)}")

    def find(self, size: Formula) -> Formula:
        while size in self.same:
            size = self.same[size]
        return size

    def describe(self, shape: Shape) -> str:
        return describe([self.find(size) for size in shape])

    def agree(self, first: Formula, second: Formula) -> bool:
        """Makes two dimensions one, if they can be."""
        first, second = sorted((self.find(first), self.find(second)), key=_unknown)
        if first != second and first != ONE and _unknown(second):
            self.same[second] = first
        elif {type(first), type(second)} == {Name, Number} and ONE not in (first, second):
            name, size = sorted((first, second), key=lambda size: isinstance(size, Number))
            return isinstance(size, Number) and self.draft.values.setdefault(spell(name), size.value) == size.value
        return self.find(first) == self.find(second)

    def variates(self, line: Declaration) -> Formula | None:
        """Gives the left of `~` its shape, and returns the length of the family's vectors, if it has any."""
        families = {law.family for law in line.laws}
        vector = any(law.vector for law in line.laws) or families & {"MultivariateNormal", "Dirichlet", "Multinomial"}
        size = self.unknown() if vector or families & {"Categorical", *WISHARTS} else None
        if size and "Categorical" in families:
            size = self.categories.setdefault(line.texts[0], size)  # a chain and its start have the same states
        shape = SCALAR if not size or "Categorical" in families else (size, ONE if vector else size)
        for name in line.names if not _takes_any_shape(line) else ():
            self.at(line.place, name[line.index] if line.kind == "prior" and line.index else name, shape, line)
        return size

    def arguments(self, line: Declaration, size: Formula | None) -> None:
        for law in line.laws:
            if size is not None and law.family in FAMILIES and not law.table:
                shapes = {"Multinomial": [SCALAR, (size, ONE)]} | {name: [SCALAR, (size, size)] for name in WISHARTS}
                for argument, shape in zip(law.arguments.values(), shapes.get(law.family, [(size, ONE), (size, size)])):
                    self.at(line.place, argument, shape)
                continue
            for formula in law.own_formulas:
                for part in formula.children() if formula in law.conditions else (formula,):
                    self.at(line.place, part, SCALAR, law)

    def at(self, place: Place, formula: Formula, want: Shape | None, line: Declaration | None = None) -> None:
        try:
            if self.fit(formula, want) is None:
                self.fit(formula, SCALAR)
        except Misfit as misfit:
            hint = ""
            if line and line.family == "Normal" and "number is needed" in str(misfit):
                hint = "; an inner product is `w'*x[i]`, and a vector is observed as `MVN(mean, covariance)`"
            raise ModelError(f"the shapes do not fit: {misfit}{hint}", place) from None

    def fit(self, formula: Formula, want: Shape | None) -> Shape | None:
        """The formula's shape, which must be `want` if that is given; None if it is still open."""
        shape = self._shape(formula, want)
        if shape and want and not all(map(self.agree, shape, want)):
            raise Misfit(f"{quoted(formula)} is {self.describe(shape)}, where {self.describe(want)} is needed")
        return shape

    def _shape(self, formula: Formula, want: Shape | None) -> Shape | None:
        match formula:
            case Fold(_, body, index, low, high):
                outer, self.loops = self.loops, self.loops | {index.text: Loop(index, low, high)}
                try:
                    return self.fit(body, want)
                finally:
                    self.loops = outer
            case Index(Name(text), indices) if len(indices) > self._levels(text):
                return self._entry(formula, text, indices[self._levels(text) :])
            case Name(text) | Index(Name(text)):
                if want and want[0] == ONE != want[1] and text not in self.shapes:
                    raise Misfit(f"{quoted(formula)} would be a row vector; transpose it with `'`")
                return self.shapes.setdefault(text, want) if want else self.shapes.get(text)
            case Identity(size) if size:
                return size, size
            case Array(rows):
                self._all(list(formula.children()), SCALAR)
                return number(len(rows)), number(len(rows[0])) if len(rows[0]) > 1 else ONE
            case Add(terms):
                return self._all(terms, want)
            case Neg(body):
                return self.fit(body, want)
            case Div(top, bottom):
                self.fit(bottom, SCALAR)
                return self.fit(top, want)
            case Transpose(body):
                shape = self.fit(body, None) or self.fit(
                    body, want[::-1] if want else self._kind(self._kinds(body)[0] or 1)
                )
                if shape == SCALAR:
                    advice = "for a power `T`, declare `known T` or give it a range"
                    raise Misfit(f"`'` and `^T` are transposes, but {quoted(body)} is a number; {advice}")
                return shape and (shape[1], shape[0])
            case Pow(base, exponent):
                self.fit(exponent, SCALAR)
                if want not in (None, SCALAR) and spell(base).islower() and exponent == number(2):
                    raise Misfit(f"{quoted(formula)} is a number; for a multiple of the identity, add `*I`")
                shape = self.fit(base, want)
                return shape and self.fit(base, shape[::-1])
            case Call("det" | "tr", (argument,)):
                size = self.unknown()
                self.fit(argument, (size, size))
            case Call("diag", (argument,)):
                size = self.unknown()
                self.fit(argument, (size, ONE))
                return size, size
            case Apply(_, arguments):
                for argument in arguments:
                    self.fit(argument, None) or self.fit(argument, self._kind(self._kinds(argument)[0]))
            case Call(function, (argument, *_)) if function in (*SUMMARIES, "E") and len(formula.children()) == 1:
                return self.fit(argument, want)
            case Mul(factors):
                return self._product(formula, factors, want)
            case _ if formula == ZERO_ARRAY:
                return want
            case _:
                self._all(list(formula.children()), SCALAR)
        return SCALAR

    def _levels(self, text: str) -> int:
        """How many indices the name takes before those of its entries."""
        return sum(text in table for table in (self.draft.groups, self.draft.lengths, self.draft.classes))

    def _entry(self, formula: Formula, text: str, indices: Sequence[Formula]) -> Shape:
        loops = [self.loops.get(spell(index)) for index in indices]
        if text not in self.shapes:
            sizes = [count(loop.first, loop.last) if loop else self.unknown() for loop in loops]
            self.shapes[text] = (sizes[0], sizes[1] if len(sizes) > 1 else ONE)
        shape = self.shapes[text]
        if len(indices) != sum(size != ONE for size in shape):
            raise Misfit(f"{quoted(formula)} is no entry of {self.describe(shape)}, counted from 1")
        for index, loop, size in zip(indices, loops, map(self.find, shape)):
            if loop and (_unknown(size) or not isinstance(loop.last, Number) or size == count(loop.first, loop.last)):
                if not self.agree(size, count(loop.first, loop.last)):
                    raise Misfit(f"`{spell(index)}` does not run over all of `{text}`, {self.describe(shape)}")
                if loop.first != number(1):
                    if len(indices) > 1 or self._levels(text):
                        raise Misfit(f"the entries of {quoted(formula)} are counted from 1")
                    self.draft.origins[text] = loop.first
            first = constant(self.draft.origins.get(text, number(1))) or 0
            for position in map(constant, (loop.first, loop.last) if loop else (index,)):
                beyond = position is not None and isinstance(size, Number) and position - first >= size.value
                if position is not None and (position < first or position % 1) or beyond:
                    raise Misfit(f"{quoted(formula)} is no entry of {self.describe(shape)}, counted from {first}")
        return SCALAR

    def _all(self, terms: Sequence[Formula], want: Shape | None) -> Shape | None:
        shape = want or next(filter(None, (self.fit(term, None) for term in terms)), None)
        for term in terms:
            self.fit(term, shape)
        return shape

    def _kind(self, rank: int) -> Shape:
        return self.unknown() if rank else ONE, self.unknown() if rank == 2 else ONE

    def _kinds(self, factor: Formula) -> list[int]:
        """The ranks that a factor may have, the likeliest first: its value's, else a matrix for a capital letter."""
        text = next(iter(names_in([factor])), "")
        if text in self.draft.values:
            likely = len(extent(self.draft.values[text])) - (text in self.draft.lengths or text in self.draft.classes)
        else:
            likely = 2 if text[:1].isupper() else 0
        return sorted(range(3), key=lambda rank: rank != likely)

    def _product(self, formula: Formula, factors: Sequence[Formula], want: Shape | None) -> Shape | None:
        """Tries the likeliest shapes for the factors that have none yet, until the product fits."""
        shapes = [self.fit(factor, None) for factor in factors]
        open_factors = [factor for factor, shape in zip(factors, shapes) if shape is None]
        if not open_factors:
            return self._multiplied(formula, factors)
        if want is None:
            return None
        if want == SCALAR and all(shape in (None, SCALAR) for shape in shapes) or len(open_factors) > MAX_GUESSES:
            self._all(open_factors, SCALAR)
            return self._multiplied(formula, factors)
        kinds = [self._kinds(factor) for factor in open_factors]
        before = dict(self.same), dict(self.shapes)
        for choice in sorted(product(range(3), repeat=len(kinds)), key=lambda choice: (sum(choice), choice[::-1])):
            try:
                for factor, ranks, position in zip(open_factors, kinds, choice):
                    self.fit(factor, self._kind(ranks[position]))
                if all(map(self.agree, shape := self._multiplied(formula, factors), want)):
                    return shape
            except Misfit:
                pass
            self.same, self.shapes = dict(before[0]), dict(before[1])
        self._all(open_factors, SCALAR)
        return self._multiplied(formula, factors)

    def _multiplied(self, formula: Formula, factors: Sequence[Formula]) -> Shape:
        result: Shape = SCALAR
        for position, factor in enumerate(factors):
            shape = self.fit(factor, None) or SCALAR
            if SCALAR in (result, shape):
                result = shape if result == SCALAR else result
            elif self.agree(result[1], shape[0]):
                result = result[0], shape[1]
            else:
                left = quoted(Mul(tuple(factors[:position])))
                raise Misfit(
                    f"in the product {quoted(formula)}, {left} is {self.describe(result)} "
                    f"and {quoted(factor)} is {self.describe(shape)}"
                )
        return result
