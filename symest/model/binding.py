"""Fits the given values to their names' shapes, and reads the sizes and dimensions off them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from ..errors import LimitError, ModelError, Place
from ..formula.context import Context, Variable
from ..formula.evaluate import evaluate
from ..formula.tree import Array, Formula, Name, free_names
from ..formula.values import Column, Matrix, Value, Vectors
from .constants import MAX_DIMENSION, literal
from .draft import Declaration, Draft, everywhere, names_in
from .families import WISHARTS
from .indexing import attach_indices
from .literals import Given, extent, extremes
from .shapes import describe
from .spelling import figure, spell
from .validation import value_of

Shapes = Mapping[str, tuple[Formula, ...]]


def name_arrays(draft: Draft) -> None:
    """A vector or matrix of numbers in a family's arguments becomes a known name with that value."""
    letters = {"mean": ("m", "mu_0"), "concentration": ("alpha", "a")}

    def with_names(line: Declaration) -> Declaration:
        if line.family not in ("MultivariateNormal", "Dirichlet", *WISHARTS) and not line.vector:
            return line
        arguments = {}
        for keyword, argument in line.arguments.items():

            def named(node: Formula, keyword: str = keyword, place: Place = line.place) -> Formula | None:
                if not isinstance(node, Array) or free_names(node) or (value := literal(node, keyword, place)) is None:
                    return None
                name = draft.fresh(*(letters.get(keyword, ("u", "v")) if isinstance(value, Column) else ("C", "V")))
                draft.assign(name.text, value, place)
                return name

            arguments[keyword] = everywhere(named)(argument)
        return replace(line, arguments=arguments)

    draft.declarations = [line.each_law(with_names) for line in draft.declarations]


def find_covariates(draft: Draft, shapes: Shapes) -> None:
    """A name that is given a list where one item is needed has one for each observation."""
    for line in draft.lines("sample"):
        for text in names_in(line.formulas):
            listed = text in draft.values and len(extent(draft.values[text])) == len(shapes.get(text, ())) + 1
            if listed and draft.roles[text] == "known" and text not in draft.classes and line.index:
                draft.roles[text], draft.lengths[text] = "covariate", draft.sizes[line.index]
    attach_indices(draft)


class Binder:
    """`values` are finished, and `witness` says which name fixed each size."""

    def __init__(self, draft: Draft, variables: Mapping[str, Variable]) -> None:
        self.draft, self.variables = draft, variables
        self.values: dict[str, Value] = {}
        self.witness: dict[str, str] = {}

    def bind_all(self) -> dict[str, Value]:
        def missing_levels(text: str) -> int:
            variable = self.variables[text]
            levels = len(variable.length + variable.shape)
            return -1 if variable.role == "size" else levels - len(extent(self.draft.values[text]))

        for text in sorted(self.draft.values, key=missing_levels):
            self.values[text] = self.bind(self.variables[text], self.draft.values[text], self.draft.where(text))
        self._count_categories()
        self._count_trials()
        return self.values

    def bind(self, variable: Variable, value: Given, place: Place) -> Value:
        text, sizes = variable.name.text, [size for size in variable.length + variable.shape if size]
        found = extent(value)
        if variable.role == "size":
            if found or value.denominator != 1 or value < 1:
                raise ModelError(f"`{text}` is a size, so it must be a whole number, at least 1", place)
            if value > MAX_DIMENSION and all(text != extent.size.text for extent in self.draft.sizes.values()):
                raise LimitError(f"`{text}` is past the limit of {MAX_DIMENSION} for a dimension", place)
            self.witness[text] = f"`{text}` is {figure(value)}"
            return value
        if variable.structure == "function":
            raise ModelError(f"`{text}` is an arbitrary function, so it cannot have a value", place)
        value = self._completed(variable, value)
        if len(extent(value)) != len(sizes):
            raise self._misfit(variable, found, place)
        for level, (size, count) in enumerate(zip(sizes, extent(value))):
            counts = level < len(variable.length)
            if (known := self._size(size)) is None:
                self._solve(size, count, text, place)
                self.witness[spell(size)] = (
                    f"`{text}` has {count}" if counts else f"{spell(size)} = {count} for `{text}`"
                )
            elif known != count and counts:
                source = self.witness.get(spell(size), f"there are {known} classes")
                samples = [name for name in self.draft.named("observed") if name in self.values]
                two = variable.role == "observed" and samples and spell(size) not in self.draft.values
                advice = "; for two sizes, name each, as in `x[i] ~ … for i in 1..m`" if two else ""
                raise ModelError(
                    f"the lengths differ: `{text}` has {count} {'value' + 's' * (count > 1)}, but {source}{advice}",
                    place,
                )
            elif known != count:
                raise self._misfit(variable, found, place)
        return _finished(value, len(variable.length), len(variable.shape))

    def _size(self, size: Formula) -> Fraction | None:
        return value_of(size, Context(values=self.values))

    def _solve(self, size: Formula, count: int, text: str, place: Place) -> None:
        """For the one name in a size such as N or 2M + 1."""
        (name,) = free_names(size)
        start, step = (evaluate(size, Context(), {name: k}) for k in (0, 1))
        value = (count - start) / (step - start)
        if value.denominator != 1 or value < 1:
            raise ModelError(
                f"`{text}` has {count} {'value' + 's' * (count > 1)}, but the model needs `{spell(size)}`", place
            )
        self.values[name] = value

    def _completed(self, variable: Variable, value: Given) -> Given:
        """A single observation may stand bare, and a number may stand for a vector or matrix with one entry."""
        missing = len(variable.length + variable.shape) - len(extent(value))
        count = self._size(variable.length[0]) if variable.length and variable.length[0] else None
        if missing == -1 and not variable.shape and extent(value)[1:] == (1,):  # a column, as NumPy has it
            return Column.of(row[0] for row in value)
        widths = [self._size(size) for size in variable.shape]
        if (
            missing > 0
            and isinstance(value, Column)
            and variable.length
            and (count == len(value) > 1 or set(widths) == {1})
        ):
            return tuple(_wrapped(entry, missing) for entry in value)
        return _wrapped(value, missing) if isinstance(value, Fraction) or missing == 1 and variable.length else value

    def _misfit(self, variable: Variable, found: tuple[int, ...], place: Place) -> ModelError:
        text = variable.name.text
        each = bool(variable.length) and len(found) > max(len(variable.shape), 1) - (not variable.length)
        given = describe(found[each:]) if len(found[each:]) < 3 else "a list of matrices"
        sources = [self.witness[spell(size)] for size in dict.fromkeys(variable.shape) if spell(size) in self.witness]
        hint = f" ({', '.join(sources)})" if sources else ""
        if not variable.shape and variable.length:
            hint = (
                "; for vectors, write `MVN(mean, covariance)`"
                if variable.role == "observed"
                else f"; an inner product is `w'*{text}[i]`"
            )
        subject = f"each `{text}`" if each else f"`{text}`"
        needed = describe(variable.shape) + hint
        return ModelError(f"the shapes do not fit: {subject} is given as {given}, but the model needs {needed}", place)

    def _count_categories(self) -> None:
        """With no other word on it, the categories are 1 up to the largest one seen."""
        for line in self.draft.lines("sample"):
            if (
                line.family == "Categorical"
                and line.dimension
                and self._size(line.dimension) is None
                and line.texts[0] in self.values
            ):
                largest = extremes(self.values[line.texts[0]])[1]
                if largest > MAX_DIMENSION:
                    raise LimitError(f"the category {figure(largest)} is past the limit of {MAX_DIMENSION}", line.place)
                self.values[spell(line.dimension)] = Fraction(max(int(largest), 1))
                self.draft.inferred.append(spell(line.dimension))

    def _count_trials(self) -> None:
        """A multinomial's counts add up to its number of trials."""
        for line in self.draft.lines("sample"):
            trials = line.arguments.get("n") if line.family == "Multinomial" else None
            if isinstance(trials, Name) and line.texts[0] in self.values and not line.outer:
                self.values.setdefault(trials.text, sum(self.values[line.texts[0]][0].entries))


def _wrapped(value: Given, levels: int) -> Given:
    for _ in range(levels):
        value = Column.of([value]) if isinstance(value, Fraction) else (value,)
    return value


def _finished(value: Given, length: int, rank: int) -> Value:
    if isinstance(value, Vectors):
        if (length, rank) == (1, 1):
            return value
        value = tuple(map(Column.of, zip(*value.columns)))
    if not rank:
        return value
    if length:
        return tuple(_finished(item, 0, rank) for item in value)
    return Matrix.vector(value) if rank == 1 else Matrix.of(value)
