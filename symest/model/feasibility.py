"""Summaries that no one sample can have together, by the inequalities that tie them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

from ..formula.context import Context
from ..formula.evaluate import evaluate
from ..formula.tree import Div, Fold, Formula, Index, call, free_names, number
from ..formula.values import Column, Undefined, Value, real
from ..frozen import frozen
from .arithmetic import count
from .spelling import figure, spell
from .validation import value_of

# An exercise rounds what is not rational, such as a sum of logarithms, so those are held only to this relative error.
ROUNDING = 0.01


def contradiction(summaries: Mapping[Formula, Fraction], context: Context) -> str | None:
    """`summaries` has each mean as a sum. None does not prove that a sample exists."""
    folds = {key: value for key, value in summaries.items() if isinstance(key, Fold)}
    members = {(node, replace(key, body=node)) for key in folds for node in key.body.walk() if isinstance(node, Index)}
    samples = {
        x: _Sample(x, fold, folds, context) for x, fold in sorted(members, key=repr) if x.indices == (fold.variable,)
    }
    faults = [fault for sample in samples.values() if sample.size for fault in sample.faults()]
    faults += [fault for pair in combinations(samples.values(), 2) for fault in _cauchy_schwarz(*pair)]
    return f"no sample has these summaries: {faults[0]}" if faults else None


@frozen
class _Sample:
    x: Index
    fold: Fold
    folds: Mapping[Fold, Fraction]
    context: Context

    @property
    def size(self) -> Fraction:
        return value_of(count(self.fold.low, self.fold.high), self.context) or Fraction(0)

    def given(self, operator: str, body: Formula) -> Fraction | None:
        return self.folds.get(replace(self.fold, operator=operator, body=body))

    @property
    def deviations(self) -> Fraction | None:
        """Σ(x - x̄)², as given or from Σx and Σx²."""
        total, squares = self.given("sum", self.x), self.given("sum", self.x**2)
        return self._centred if total is None or squares is None else squares - total**2 / self.size

    @property
    def _centred(self) -> Fraction | None:
        mean = Div(replace(self.fold, operator="sum"), count(self.fold.low, self.fold.high))
        return self.given("sum", (self.x - mean) ** 2)

    def faults(self) -> Iterator[str]:
        text, n, support = spell(self.x.base), self.size, self.context.variables[spell(self.x.base)].range
        total, least, most = (self.given(operator, self.x) for operator in ("sum", "min", "max"))
        low = value_of(support.low, self.context) if least is None else least
        high = value_of(support.high, self.context) if most is None else most
        deviations = self.deviations
        if self._centred not in (None, deviations) and not _close(self._centred, deviations):
            yield f"`sum({text})` and `sum({text}^2)` make the sum of squared deviations {figure(deviations)}"
        if n == 1 and deviations:
            yield "one observation does not deviate from its own mean"
        alike = [total / n] if total is not None and (n == 1 or deviations == 0) else []
        alike += [
            end for end in (least, most, self.given("median", self.x)) if end is not None and (n == 1 or least == most)
        ]
        if alike:
            yield from self._of_constant(alike[0])
        if None not in (least, most, deviations) and deviations < (most - least) ** 2 / 2:  # type: ignore[operator]
            yield "`min` and `max` alone deviate from the mean by more than the sum of squares allows"
        if total is None:
            return
        if most is not None and low is not None and total < most + (n - 1) * low:
            yield f"with `max({text}) = {figure(most)}`, the sum is at least {figure(most + (n - 1) * low)}"
        if least is not None and high is not None and total > least + (n - 1) * high:
            yield f"with `min({text}) = {figure(least)}`, the sum is at most {figure(least + (n - 1) * high)}"
        if deviations is not None:
            yield from self._of_spread(total, deviations + total**2 / n, low, high, support.integer)
        if low is not None and low >= 0 and total > 0:
            yield from self._of_means(total / n)

    def _of_constant(self, value: Fraction) -> Iterator[str]:
        """Every observation has this value, which settles all the summaries."""
        text = spell(self.x.base)
        context = self.context.fix({text: Column.of([value] * min(int(self.size), 1000))})
        for key, given in self.folds.items() if self.size <= 1000 else ():
            with suppress(Undefined):
                if free_names(key) <= context.values.keys() and not _close(found := evaluate(key, context), given):
                    written = spell(key).replace(f"[{spell(key.variable)}]", "")
                    yield f"each `{text}` would be {figure(value)}, and then `{written}` is {figure(found)}"

    def _of_spread(
        self, total: Fraction, squares: Fraction, low: Fraction | None, high: Fraction | None, whole: bool
    ) -> Iterator[str]:
        """Σx² is greatest with all but one value at the ends, and for whole numbers least with all next to the mean."""
        n, name = self.size, f"`sum({spell(self.x.base)}^2)`"
        most: Fraction | None
        if low is not None and high is not None and high > low:
            full, rest = divmod(total - n * low, high - low)
            most = full * high**2 + (low + rest) ** 2 + (n - full - 1) * low**2
        else:
            end = low if low is not None else high
            most = None if end is None else (n - 1) * end**2 + (total - (n - 1) * end) ** 2
        if most is not None and squares > most:
            yield f"with this sum and these ends, {name} is at most {figure(most)}"
        if whole and self.given("sum", self.x**2) is not None:
            floor, above = divmod(total, n)
            if squares < (least := above * (floor + 1) ** 2 + (n - above) * floor**2):
                yield f"for whole numbers with this sum, {name} is at least {figure(least)}"
            if (squares - total) % 2:
                yield "for whole numbers, the sum and the sum of squares are both even or both odd"

    def _of_means(self, mean: Fraction) -> Iterator[str]:
        """The harmonic mean is at most the geometric, and that at most the arithmetic."""
        n, logs, product = self.size, self.given("sum", call("log", self.x)), self.given("prod", self.x)
        reciprocals, bound = (
            self.given("sum", number(1) / self.x),
            math.log(mean.numerator) - math.log(mean.denominator),
        )
        if product is not None and product > 0:
            logs = Fraction(math.log(product.numerator) - math.log(product.denominator))
        if logs is not None and logs / n > bound + ROUNDING:
            yield "their geometric mean would exceed their mean"
        if reciprocals is not None and reciprocals * mean < n * (1 - ROUNDING):
            yield "their harmonic mean would exceed their mean"


def _close(found: Value, given: Value) -> bool:
    return found == given or abs(real(found) - real(given)) <= ROUNDING * abs(real(given)) * (
        not _is_whole(found, given)
    )


def _is_whole(*values: Value) -> bool:
    return all(isinstance(value, Fraction) and value.denominator == 1 for value in values)


def _cauchy_schwarz(first: _Sample, second: _Sample) -> Iterator[str]:
    x, y = first.x, second.x
    cross = next((value for body in (x * y, y * x) if (value := first.given("sum", body)) is not None), None)
    xx, yy, sx, sy = (first.given("sum", body) for body in (x**2, y**2, x, y))
    if cross is None or xx is None or yy is None:
        return
    if sx is not None and sy is not None and (n := first.size):
        cross, xx, yy = cross - sx * sy / n, xx - sx**2 / n, yy - sy**2 / n
    if cross**2 > xx * yy:
        yield f"the correlation of `{spell(x.base)}` and `{spell(y.base)}` would lie outside -1 to 1"
