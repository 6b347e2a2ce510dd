"""A program with its data, as a function in floating point of many points at once."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy
import sympy

from ....algebra.concavity import is_a_shape, is_smooth
from ....algebra.rewriting import derivative
from ....algebra.signs import Sign
from ....derivation import sentence
from ....formula.context import Context
from ....formula.from_sympy import Style, from_sympy
from ....formula.tree import Formula
from ....formula.values import Unevaluable
from ....kernel.facts import Undecided
from ....numerics.enclosures import Enclosure, enclose
from ....numerics.floats import on_arrays
from ....numerics.objective import Objective
from .data import rows_of
from .program import Program

SKETCH = 1500  # rows


class Surface(Objective):
    """`program` holds only the unknowns and the rows of the data. Every `stride`th row is used."""

    def __init__(self, program: Program, context: Context, stride: int = 1) -> None:
        self.program, self.context, self.stride, self.unknowns = program, context, stride, program.unknowns
        self._written: dict[Any, Formula] = {}
        low, high = ([float(program.end(x, side)) for x in program.unknowns] for side in (-1, 1))
        whole, smooth = [x in program.integers for x in program.unknowns], is_smooth(program.height, program.unknowns)
        super().__init__(lambda points: self.value(program.height, points), low, high, whole, smooth)

    @cached_property
    def walls(self) -> list[Any]:  # type: ignore[override]
        """The limits that may be met, other than the ends of the unknowns' own ranges."""
        closed = [g for g, sign in self.program.limits if sign is Sign.NONNEGATIVE]
        return [g for g in closed if any(g.diff(x).free_symbols for x in self.unknowns) or len(g.free_symbols) > 1]

    def clearances(self, point: Any) -> Any:
        return numpy.concatenate([numpy.empty(0), *(self.on_rows(g, point[None])[0] for g in self.walls)])

    def is_on_edge(self, point: Any, within: float = 0) -> bool:
        closed = (self.on_rows(g, point[None]) for g, sign in self.program.limits if sign is Sign.NONNEGATIVE)
        return any(abs(margins).min() <= within * (1 + abs(point).max()) for margins in closed)

    def closure(self) -> Surface:
        """With the open ends taken in, wherever the function has a value there."""
        limits = tuple((g, sign | Sign.ZERO if sign.positive else sign) for g, sign in self.program.limits)
        return Surface(replace(self.program, limits=limits), self.context, self.stride)

    @cached_property
    def _data(self) -> dict[str, Any]:
        members = sympy.Tuple(self.program.height, *(g for g, _ in self.program.limits)).atoms(sympy.Indexed)
        return {name: self.context.values[name].floats for name in sorted({member.base.name for member in members})}

    @cached_property
    def rows(self) -> int:
        return max(map(len, self._data.values()), default=1) // self.stride

    def columns(self) -> list[Any]:
        return [column[:: self.stride] for column in self._data.values()]

    def thinned(self) -> Surface:
        return self if self.rows <= 2 * SKETCH else Surface(self.program, self.context, self.rows // SKETCH)

    def kinks(self) -> Any:
        """Of a function of one unknown."""
        x, found = self.unknowns[0], [numpy.empty(0)]
        for kink in sympy.ordered(self.program.height.atoms(sympy.Abs)):
            if kink.has(x) and not (slope := kink.args[0].diff(x)).has(x):
                found.append(self.on_rows(-kink.args[0].xreplace({x: sympy.S.Zero}) / slope, numpy.zeros((1, 1)))[0])
        places = numpy.concatenate(found)
        return places[numpy.isfinite(places)]

    def bounds(self, interval: Enclosure) -> Enclosure:
        return enclose(self._formula(self.program.height), self.context, {self.unknowns[0].name: interval})

    def slopes(self, points: Any) -> Any:
        stepped = self.program.height.has(sympy.floor, sympy.ceiling, sympy.Max, sympy.Min, sympy.sign)
        return None if stepped else self.value(self.slope, points)

    def heights(self, points: Any) -> Any:
        """-∞ at a point that is not allowed."""
        heights = self.value(self.program.height, points)
        allowed = numpy.isfinite(heights)
        for g, sign in self.program.limits:
            margins = self.on_rows(g, points)
            allowed &= (margins > 0 if sign.positive else margins >= 0 if sign.nonnegative else margins != 0).all(
                axis=1
            )
        return numpy.where(allowed, heights, -numpy.inf)

    def bulk(self, point: Any) -> float:
        return float(numpy.nan_to_num(sum(abs(self.value(term, point[None, :])[0]) for term in self.program.terms)))

    @cached_property
    def _derivatives(self) -> tuple[list[Any], list[list[Any]]]:
        slopes = [sympy.Add(*(derivative(term, x) for term in self.program.terms)) for x in self.unknowns]
        gradient = [slope.replace(_is_logistic, _by_tanh) for slope in slopes]
        return gradient, [[slope.diff(x) for x in self.unknowns[: k + 1]] for k, slope in enumerate(gradient)]

    @cached_property
    def slope(self) -> Any:
        """By the first unknown. Between kinks it needs no smoothness."""
        return sympy.Add(*(derivative(term, self.unknowns[0]) for term in self.program.terms))

    def derivatives(self, point: Any) -> tuple[Any, Any]:
        if is_a_shape(self.program.height, self.unknowns):
            return super().derivatives(point)
        gradient, lower = self._derivatives
        hessian = numpy.zeros((len(point), len(point)))
        for i, row in enumerate(lower):
            hessian[i, : i + 1] = hessian[: i + 1, i] = [self.value(entry, point[None, :])[0] for entry in row]
        return numpy.array([self.value(slope, point[None, :])[0] for slope in gradient]), hessian

    def on_rows(self, e: Any, points: Any) -> Any:
        """For each point, and each value of the index that is free in the expression."""
        at = {x.name: points[:, k : k + 1] for k, x in enumerate(self.unknowns)}
        if e.has(sympy.Indexed):
            index, rows = rows_of(e, self.context)
            at[index.text] = numpy.arange(rows.start, rows.stop, self.stride)
        return self._evaluated(e, at)

    def value(self, e: Any, points: Any) -> Any:
        return self._evaluated(e, {x.name: points[:, k] for k, x in enumerate(self.unknowns)})

    def _evaluated(self, e: Any, at: dict[str, Any]) -> Any:
        try:
            return on_arrays(self._formula(e), self.context, at)
        except (Unevaluable, NotImplementedError) as error:
            raise Undecided(sentence("maximise.no_form")) from error

    def _formula(self, e: Any) -> Formula:
        if e not in self._written:
            thinned = e.replace(sympy.Sum, self._thinned_sum) if self.stride > 1 else e
            self._written[e] = from_sympy(thinned, Style(self.context))
        return self._written[e]

    def _thinned_sum(self, term: Any, limits: Any) -> Any:
        index, low, high = limits
        count = (high - low) // self.stride + 1
        sparse = term.xreplace({index: low + self.stride * (index - 1)})
        return (high - low + 1) / count * sympy.Sum(sparse, (index, 1, count))


def _is_logistic(e: Any) -> bool:
    return bool(e.is_Pow and e.exp == -1 and isinstance(e.base - 1, sympy.exp))


def _by_tanh(e: Any) -> Any:
    """1/(1 + exp z), in a form whose derivative does not overflow."""
    return (1 - sympy.tanh((e.base - 1).args[0] / 2, evaluate=False)) / 2
