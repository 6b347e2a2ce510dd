"""The total of a density, a pmf or a table: as a formula where there is one, and at given values of its names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy

from ..algebra.integrals import integrate, series
from ..algebra.signs import sides
from ..formula.context import Context, Range, Variable
from ..formula.evaluate import Evaluator, evaluate
from ..formula.from_sympy import Style, from_sympy
from ..formula.numerals import numeral
from ..formula.to_sympy import symbol, to_sympy
from ..formula.tree import (
    INFINITY,
    Apply,
    Fold,
    Formula,
    Index,
    Integral,
    Name,
    add,
    free_names,
    mul,
    number,
    substitute,
)
from ..formula.values import OutOfReach, Undefined, Value, exact, precision, real
from ..judge import typical_sign
from ..judge.points import Point, points
from .draft import everywhere, names_in
from .inequalities import around_inner_product
from .problem import Distribution
from .ranges import Ranges
from .spelling import spell
from .validation import admits

Values = Mapping[str, Value]
BUDGET = 60_000  # nodes evaluated for one numerical total
FAR_TOO_LARGE = 100  # a partial sum past which the rest is not looked at
MAX_TERMS = 30  # of a sum that is written out
_SHARES = [Fraction(k, 12) for k in range(1, 12)]
_DISTANCES = [*(Fraction(5, 3) ** k for k in range(-4, 7)), Fraction(1000)]
_MARGIN = Fraction(1, 10**12)  # a variate comes nearer to its ends than a parameter does to its own


class Mass:
    """One observation's distribution, with a plain scalar name for each `x[i]`, `θ[c[n]]`, `w'*x[i]` and `f(x[i])`."""

    def __init__(self, law: Distribution, ranges: Ranges) -> None:
        context, self.discrete = ranges.context, law.discrete
        variables = {text: v for text, v in context.variables.items() if not v.shape}

        def plain(node: Formula) -> Formula | None:
            if isinstance(node, Index) and isinstance(node.base, Name) and node.base.text in variables:
                own = variables[node.base.text]
                name = node.base if isinstance(node.indices[0], Name | Index) else Name(spell(node))
                variables[name.text] = replace(own, name=name, length=())
                return name
            if parts := around_inner_product(node, context):
                return mul(change(parts[0]), opaque(parts[1]), change(parts[2]))
            return opaque(node) if isinstance(node, Apply | Index) else None

        def opaque(node: Formula) -> Name:
            variables[spell(node)] = Variable(Name(spell(node)), role="observed")
            return Name(spell(node))

        change = everywhere(plain)

        def changed(range: Range) -> Range:
            low, high = (end and change(end) for end in (range.low, range.high))
            return replace(range, low=low, high=high, values=tuple(map(change, range.values)))

        self.variates = [] if law.table else [Name(spell(change(variate))) for variate in law.variates]
        self.supports = [] if law.table else list(map(changed, law.support))
        assert law.density
        self.density = change(add(*(probability for _, probability in law.table)) if law.table else law.density)
        ends = [end for range in self.supports for end in range.formulas]
        self.names = [text for text in names_in([self.density, *ends]) if Name(text) not in self.variates]
        self.context = Context({text: replace(v, range=changed(v.range)) for text, v in list(variables.items())})
        ties = [tie.map(change) for tie in ranges.constraints]
        self.constraints = [tie for tie in ties if free_names(tie) <= set(self.names)]

    def points(self, given: Values, style: str) -> Iterator[Values]:
        """Random values of the names that are not given, within their ranges."""
        for point in points(self.context.fix(given), self.constraints, style, 200):
            with suppress(Undefined):
                yield {text: point.value(Name(text)) for text in self.names}

    def allows(self, at: Values) -> bool:
        context = Context(values=at)
        if not all(admits(self.context.variables[text].range, at[text], context) for text in self.names):
            return False
        with suppress(Undefined):
            return Point(context, 0).allows(self.constraints)
        return False

    def formula(self, at: Values) -> Formula | None:
        """The exact total, `INFINITY` if it diverges, and None unless it holds for all values of the other names."""
        context = self.context.assume(*self.constraints)
        if (total := self._total(at, context)) is None:
            return None
        return from_sympy(_shortest(total), Style(context, lambda formula: typical_sign(formula, context)))

    def _total(self, at: Values, context: Context) -> Any:
        numbers = {Name(text): numeral(value) for text, value in at.items()}
        context = context.declare(*map(Variable, self.variates, self.supports))

        def converted(formula: Formula) -> Any:
            return to_sympy(substitute(formula, numbers), context)

        with suppress(Undefined):
            total = converted(self.density)
            for variate, support in reversed(list(zip(self.variates, self.supports))):
                x = symbol(variate, context)
                low, high = converted(support.low or -INFINITY), converted(support.high or INFINITY)
                terms = list(map(converted, support.values))
                if self.discrete and (high - low).is_Integer and high - low < MAX_TERMS:
                    terms = [low + k for k in range(high - low + 1)]
                if terms:
                    total = sympy.Add(*(total.xreplace({x: value}) for value in terms))
                    continue
                found = (series if self.discrete else integrate)(total, x, low, high, sides(context))
                if found.status != "finite" or found.conditions:
                    return sympy.oo if found.status == "divergent" else None
                total = found.reduced
            return None if total.has(sympy.nan, sympy.zoo, sympy.I) else total
        return None

    def value(self, at: Values) -> Value | None:
        """The total at this point: by formula if possible, and otherwise numerically. None if neither succeeds.

        Infinity stands for any total that is far too large.
        """
        if (total := self._total(at, Context())) is not None:
            if total.is_Rational:
                return Fraction(total.p, total.q)
            if (size := total.evalf(20)).is_Float or size is sympy.oo:
                return precision.mp.mpf(size._mpf_) if size.is_Float else precision.mp.inf
        if len(self.variates) != 1 or self.supports[0].values:
            return None
        (x,), (support,) = self.variates, self.supports
        low, high = support.low or -INFINITY, support.high or INFINITY
        context = Context(values={text: value if value % 1 == 0 else real(value) for text, value in at.items()})
        with suppress(Undefined):
            if self.discrete and not support.high:
                start = support.low or number(-MAX_TERMS)
                if evaluate(Fold("sum", self.density, x, start, start + 2 * MAX_TERMS), context) > FAR_TOO_LARGE:
                    return precision.mp.inf
            total = Fold("sum", self.density, x, low, high) if self.discrete else Integral(self.density, x, low, high)
            return Evaluator(context, budget=BUDGET).value(total, {})
        return None

    def fault(self, at: Values) -> tuple[Values, Value | None] | None:
        """A point of the support with a negative height; or with None, if the formula has no value anywhere."""
        has_value = False
        for point in self._grid(dict(at), 0):
            try:
                height, has_value = evaluate(self.density, Context(values=point)), True
                if real(height) < (0 if isinstance(height, Fraction) else -1e-40):
                    return point, height
            except Undefined as error:
                has_value |= isinstance(error, OutOfReach)
        return None if has_value else (at, None)

    def _grid(self, at: dict[str, Value], position: int) -> Iterator[dict[str, Value]]:
        if position == len(self.variates):
            yield at
            return
        stride = 1 if len(self.variates) == 1 else 2 * len(self.variates) - 1
        with suppress(Undefined):
            found = probes(self.supports[position], Context(values=at), _MARGIN)
            for value in dict.fromkeys([*found[::stride], *found[-1:]] if len(self.variates) < 5 else found[1:2]):
                yield from self._grid(at | {self.variates[position].text: value}, position + 1)


def probes(range: Range, context: Context, margin: Fraction = Fraction(1, 10**6)) -> list[Fraction]:
    """Points across a range, in order, from within `margin` of each end. Raises `Undefined` if an end has no value."""
    if range.values:
        return [exact(evaluate(value, context)) for value in range.values]
    low, high = (None if end is None else exact(evaluate(end, context)) for end in (range.low, range.high))
    if low is not None and high is not None:
        found = [low + share * (high - low) for share in (margin, *_SHARES, 1 - margin)] * (
            low < high or range.integer and low == high
        )
    else:
        distances = [margin, *_DISTANCES]
        above = [(low or 0) + distance for distance in distances] * (high is None)
        found = [(high or 0) - distance for distance in reversed(distances)] * (low is None) + above
    return list(dict.fromkeys(Fraction(round(value)) for value in found)) if range.integer else found


def _shortest(total: Any) -> Any:
    powers = (power.exp for power in total.atoms(sympy.Pow) if power.exp.is_Integer)
    if total.is_rational_function() and sum(map(abs, powers)) < 4 * MAX_TERMS:
        return min(total, sympy.factor(total), key=sympy.count_ops)
    return total


def is_one(total: Value) -> bool:
    return bool(total == 1 if isinstance(total, Fraction) else abs(total - 1) < 1e-6)
