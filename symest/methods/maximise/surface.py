"""A landscape with its data, as a function in floating point of many points at once."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy
import sympy

from ...algebra.concavity import is_smooth
from ...derivation import sentence
from ..page import Undecided
from .landscape import Landscape

SKETCH = 1500  # rows
BATCH = 400_000  # points times rows
MAX_EXPONENT = 230  # in a derivative, so that exp(z)²/(1 + exp(z))² does not overflow
ELEMENTARY = {name: name for name in ("exp", "log", "sign", "floor", "sin", "cos", "tan", "sinh", "cosh", "tanh")}
ELEMENTARY |= {"Abs": "abs", "ceiling": "ceil", "atan": "arctan"}
SPECIAL = {name: name for name in ("erf", "erfc", "gamma", "beta", "factorial")} | {
    "binomial": "binom",
    "loggamma": "gammaln",
}
FOLDED = {"Add": operator.add, "Mul": operator.mul, "Max": numpy.maximum, "Min": numpy.minimum}
ORDERS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


@dataclass(frozen=True, eq=False)
class Surface:
    """In `land`, nothing is left but the unknowns and the members of `data`. A sum takes every `stride`th row."""

    land: Landscape
    data: Mapping[str, Any]
    stride: int = 1

    @property
    def unknowns(self) -> tuple[Any, ...]:
        return self.land.unknowns

    @cached_property
    def smooth(self) -> bool:
        return is_smooth(self.land.height, self.unknowns)

    @cached_property
    def whole(self) -> Any:
        return numpy.array([x in self.land.integers for x in self.unknowns])

    @cached_property
    def low(self) -> Any:
        return numpy.array([max(self._bounds(x, 1), default=-numpy.inf) for x in self.unknowns])

    @cached_property
    def high(self) -> Any:
        return numpy.array([min(self._bounds(x, -1), default=numpy.inf) for x in self.unknowns])

    def _bounds(self, x: Any, side: int) -> list[float]:
        lines = [(g.xreplace({x: sympy.S.Zero}), g.diff(x)) for g, sign in self.land.limits if sign.nonnegative]
        return [float(-a / b) for a, b in lines if a.is_number and b.is_number and side * b > 0]

    @cached_property
    def rows(self) -> int:
        return max(map(len, self.data.values()), default=1) // self.stride

    def columns(self) -> list[Any]:
        return [column[:: self.stride] for column in self.data.values()]

    def thinned(self) -> Surface:
        """Only if every row is in a sum. A statistic of all the rows would not agree with a sum over some."""
        return self if self.rows <= 2 * SKETCH else replace(self, stride=self.rows // SKETCH)

    def kinks(self) -> Any:
        """Of a function of one unknown."""
        x, found = self.unknowns[0], [numpy.empty(0)]
        for kink in sympy.ordered(self.land.height.atoms(sympy.Abs)):
            if kink.has(x) and not (slope := kink.args[0].diff(x)).has(x):
                found.append(numpy.ravel(self.on_rows(-kink.args[0].xreplace({x: sympy.S.Zero}) / slope, {})))
        places = numpy.concatenate(found)
        return places[numpy.isfinite(places)]

    def height(self, point: Any) -> float:
        return float(self.heights(point[None, :])[0])

    def heights(self, points: Any) -> Any:
        """-∞ at a point that is not allowed."""
        if len(points) > 1 and len(points) * self.rows > BATCH:
            return numpy.concatenate([self.heights(half) for half in numpy.array_split(points, 2)])
        at = {x: points[:, k : k + 1] for k, x in enumerate(self.unknowns)}
        heights = self.value(self.land.height, at) + numpy.zeros((len(points), 1))
        allowed = numpy.isfinite(heights)
        for g, sign in self.land.limits:
            signs = numpy.sign(self.on_rows(g, at) + numpy.zeros((len(points), 1)))
            allowed &= numpy.isin(signs, sign.examples()).all(axis=1, keepdims=True)
        return numpy.where(allowed, heights, -numpy.inf)[:, 0]

    def bulk(self, point: Any) -> float:
        at = dict(zip(self.unknowns, point))
        return float(numpy.nan_to_num(sum(abs(self.value(term, at)).sum() for term in self.land.terms)))

    @cached_property
    def _derivatives(self) -> tuple[list[Any], list[list[Any]]]:
        gradient = [self.land.height.diff(x) for x in self.unknowns]
        return gradient, [[slope.diff(x) for x in self.unknowns[: k + 1]] for k, slope in enumerate(gradient)]

    def derivatives(self, point: Any) -> tuple[Any, Any]:
        at = {**dict(zip(self.unknowns, point)), sympy.exp: MAX_EXPONENT}
        gradient, lower = self._derivatives
        hessian = numpy.zeros((len(point), len(point)))
        for i, row in enumerate(lower):
            hessian[i, : i + 1] = hessian[: i + 1, i] = [self.value(entry, at).item() for entry in row]
        return numpy.array([self.value(slope, at).item() for slope in gradient]), hessian

    def on_rows(self, e: Any, at: Mapping[Any, Any]) -> Any:
        """For every value of the index that is free in it."""
        members = list(sympy.ordered(e.atoms(sympy.Indexed)))
        if not members:
            return self.value(e, at)
        (index,) = members[0].indices[0].free_symbols
        lag = max(int(index - member.indices[0]) for member in members)
        return self.value(
            e, {**at, index: numpy.arange(1 + lag, len(self.data[members[0].base.name]) + 1, self.stride)}
        )

    def value(self, e: Any, at: Mapping[Any, Any]) -> Any:
        return numpy.asarray(self._value(e, dict(at)), dtype=float)

    def _value(self, e: Any, known: dict[Any, Any]) -> Any:
        if e not in known:
            known[e] = self._computed(e, known)
        return known[e]

    def _computed(self, e: Any, known: dict[Any, Any]) -> Any:
        name = type(e).__name__
        if e.is_Atom and e.is_number:
            return numpy.float64(e)
        if e.is_Indexed:
            return self.data[e.base.name][numpy.asarray(self._value(e.indices[0], known), dtype=int) - 1]
        if name == "Sum":
            index, low, high = e.limits[0]
            rows = numpy.arange(int(low), int(high) + 1, self.stride)
            terms = self._value(e.function, {**known, index: rows}) + numpy.zeros(len(rows))
            return terms.sum(axis=-1, keepdims=True) * (int(high - low + 1) / len(rows))
        if name == "log" and (stable := self._logarithm(e.args[0], known)) is not None:
            return stable
        if name == "Piecewise":
            cases = [
                (when is sympy.true or self._value(when, known), self._value(value, known)) for value, when in e.args
            ]
            return reduce(lambda rest, case: numpy.where(*case, rest), reversed(cases), numpy.nan)
        return _applied(e, [self._value(argument, known) for argument in e.args], known.get(sympy.exp, numpy.inf))

    def _logarithm(self, e: Any, known: dict[Any, Any]) -> Any:
        """Of something that may itself be too large for a float."""
        if isinstance(e, sympy.gamma | sympy.factorial | sympy.beta | sympy.binomial):
            parts = [factor.as_base_exp() for factor in sympy.Mul.make_args(e.rewrite(sympy.gamma))]
            return sum(
                int(power) * self._value(sympy.loggamma(*gamma.args), known) for gamma, power in parts if gamma.args
            )
        if e.is_Add and all(term == 1 or isinstance(term, sympy.exp) for term in e.args):
            return reduce(numpy.logaddexp, (0.0 if term == 1 else self._value(term.args[0], known) for term in e.args))
        return None


def _applied(e: Any, arguments: list[Any], max_exponent: float) -> Any:
    name = type(e).__name__
    if name in FOLDED:
        return reduce(FOLDED[name], arguments)
    if e.is_Pow:
        return numpy.power(*arguments, dtype=float)
    if e.is_Relational:
        return ORDERS[e.rel_op](*arguments)
    if name == "exp":
        return numpy.exp(numpy.minimum(arguments[0], max_exponent))
    if name in ELEMENTARY:
        return getattr(numpy, ELEMENTARY[name])(*arguments)
    from scipy import special

    if name == "polygamma":
        return special.polygamma(int(e.args[0]), arguments[1])
    if name in SPECIAL:
        return getattr(special, SPECIAL[name])(*arguments)
    raise Undecided(sentence("maximise.no_form"))
