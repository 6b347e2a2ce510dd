"""A density, a pmf or a table must total 1 and never be negative. With no range given, that decides the range."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import groupby, islice

from ..derivation import sentence
from ..errors import ModelError
from ..formula.context import POSITIVE, Context, Range
from ..formula.evaluate import evaluate
from ..formula.tree import INFINITY, Add, Formula, Name, Pow, add, free_names, number, substitute
from ..formula.values import Undefined, Value, precision, real
from ..judge.points import points
from .constants import constant
from .draft import Declaration, Draft
from .literals import columns, extremes
from .mass import Mass, Values, is_one, probes
from .problem import Distribution
from .ranges import Ranges
from .spelling import figure, listed, quoted
from .squares import only_squared
from .validation import admits

TOTALS, SIGNS = 5, 12  # the points at which the total, and the sign, are tried


def check_total(line: Declaration, law: Distribution, draft: Draft, ranges: Ranges) -> None:
    if line.table and all(constant(probability) is not None for _, probability in line.table):
        if not is_one(total := constant(add(*(probability for _, probability in line.table)))):
            raise ModelError(f"the probabilities sum to {figure(total)}, not 1", line.place)
        return
    check = _Check(line, law, draft, ranges)
    if check.open_names:
        check.infer_ranges()
    check.verify()


class _Check:
    def __init__(self, line: Declaration, law: Distribution, draft: Draft, ranges: Ranges) -> None:
        self.line, self.law, self.draft, self.ranges = line, law, draft, ranges
        self.mass = mass = Mass(law, ranges.context)
        self.what = "the probabilities sum" if mass.discrete else "the density integrates"
        given = [text for text in mass.names if text in ranges.values and mass.variables[text].role != "observed"]
        self.given = {text: next(columns(ranges.values[text]))[0] for text in given}
        bounded = {text for bound, _ in draft.bounds for text in free_names(bound)} | {*draft.inferred}
        bounded |= {
            text
            for condition in line.conditions
            if free_names(condition).isdisjoint(line.texts)
            for text in free_names(condition)
        }
        own = [text for text in mass.names if mass.variables[text].role in ("parameter", "known", "covariate")]
        self.open_names = [text for text in own if text not in (*bounded, *given) and text in ranges.variables] * (
            not line.table
        )
        for text in given:
            if not line.table and extremes(ranges.values[text])[0] > 0:
                ranges.narrow(text, POSITIVE, line.place)

    @property
    def context(self) -> Context:
        return Context(Mass(self.law, self.ranges.context).variables)

    def _points(self, style: str, attempts: int) -> Iterator[Values]:
        names = set(self.mass.names)
        constraints = [constraint for constraint in self.ranges.constraints if free_names(constraint) <= names]
        for point in points(self.context.fix(self.given), constraints, style, attempts):
            with suppress(Undefined):
                yield {text: point.value(Name(text)) for text in self.mass.names}

    def verify(self) -> None:
        fixed = self.given.keys() == set(self.mass.names)
        tried = list(islice(self._points("mixed", 60), 1 if fixed else SIGNS))
        total = self.mass.formula(self.context, self.given)
        if total != number(1):
            moderate = [
                *islice(self._points("simple", 20), 1),
                *islice(self._points("generic", 60), TOTALS * (not fixed)),
            ]
            values = [(at, value) for at in moderate if (value := self.mass.value(at)) is not None]
            for at, value in values:
                if not is_one(value):
                    raise self._wrong_total(total, at, value)
            if not values and total is None:
                self.draft.warnings.append(
                    sentence("warning.total", names=self.line.names, discrete=self.mass.discrete)
                )
        for at in [*tried, *self._edges(tried[:1])] * (not self.line.table):
            if fault := self.mass.fault(at):
                point, height = fault
                state = "has no value" if height is None else f"is negative, {figure(height)},"
                raise ModelError(f"the formula {state} at {_stated(point)}{self._advice()}", self.line.place)

    def _edges(self, centres: list[Values]) -> Iterator[Values]:
        """With one name near an end of its range."""
        context = self.context
        for centre in centres:
            for text in self.mass.names:
                tied = any(text in free_names(constraint) for constraint in self.ranges.constraints)
                range = context.variables[text].range
                if (
                    text not in self.given
                    and not tied
                    and not any(
                        text in free_names(r)
                        for v in self.mass.names
                        if (r := context.variables[v].range.relation(number(0)))
                    )
                ):
                    with suppress(Undefined):
                        found = probes(range, Context(values=centre))
                        yield from (
                            {**centre, text: value}
                            for value in (found[:1] * bool(range.low) + found[-1:] * bool(range.high))
                        )

    def _advice(self) -> str:
        free = [text for text in self.mass.names if text not in self.given]
        return f"; correct the formula, or the range of {listed(free, 'or')}" if free else ""

    def _wrong_total(self, total: Formula | None, at: Values, value: Value) -> ModelError:
        size = "infinity" if precision.mp.isinf(real(value)) else figure(value)
        if total is None or total == INFINITY or not free_names(total):
            written = f"{quoted(total)}" if total and total != INFINITY else size
            found = f"{written}, not 1" + f", at {_stated(at)}" * (total is None and bool(at))
        else:
            found = f"{quoted(total)}, not 1: at {_stated(at)} that is {size}"
        improper = "; for an improper prior, write `Flat()` or `Jeffreys()`" * (
            size == "infinity" and self.line.kind == "prior"
        )
        return ModelError(f"{self.what} to {found}{improper or self._advice() * (total is None)}", self.line.place)

    def _is_valid(self, at: Values) -> bool | None:
        if self.mass.fault(at):
            return False
        return None if (value := self.mass.value(at)) is None else is_one(value)

    def _undecided(self, names: list[str]) -> ModelError:
        kind = "a pmf" if self.mass.discrete else "a density"
        advice = f"give the range, as in `{names[0]} > 0`"
        return ModelError(f"cannot decide for which {listed(names)} this is {kind}; {advice}", self.line.place)

    def infer_ranges(self) -> None:
        """From one valid point, follows each name in turn; `verify` then tries the ranges together."""
        candidates = (at for at in self._points("generic", 200) if not self.mass.fault(at))
        tried = []
        for at in islice(candidates, 2 * TOTALS):
            if (value := self.mass.value(at)) is not None and is_one(value):
                break
            tried += [] if value is None else [(at, value)]
        else:
            finite = [(at, value) for at, value in tried if not precision.mp.isinf(real(value))] or tried
            if not finite:
                raise self._undecided(self.open_names)
            positive = self.context
            for text in self.open_names:
                positive = positive.narrow(Name(text), POSITIVE) if finite[0][0][text] > 0 else positive
            raise self._wrong_total(self.mass.formula(positive, self.given), *finite[0])
        found = {text: self._range_of(text, at) for text in self.open_names}
        for text, range in found.items():
            before = self.ranges.variables[text].range
            self.ranges.narrow(text, range, self.line.place)
            self.draft.inferred += [text] * (self.line.kind == "sample" or before != self.ranges.variables[text].range)
        try:
            if len(self.mass.names) > 1:
                self.verify()
        except ModelError:
            raise self._undecided(self.open_names) from None

    def _range_of(self, text: str, base: Values) -> Range:
        """The breaks cut the line into points and open cells, on each of which validity should not change."""
        context, within = Context(values=base), self.context.variables[text].range
        if within.values:
            return within
        breaks = sorted(self._breaks(text, base))
        cells: list[Range] = []
        for low, high in zip([None, *map(number, breaks)], [*map(number, breaks), None]):
            cells += [Range(low, high), Range(high, high, True, True)] if high else [Range(low)]
        marked = []
        for cell in cells:
            inside = [constant(cell.low)] if cell.low and cell.low_closed else probes(cell, context)
            inside = (
                sorted({Fraction(round(v)) for v in inside if admits(cell, Fraction(round(v)), context)})
                if within.integer
                else inside
            )
            if trials := [{**base, text: value} for value in inside if admits(within, value, context)]:
                marked.append((cell, self._holds_on(trials, text)))
        runs = [[cell for cell, _ in run] for valid, run in groupby(marked, key=lambda pair: pair[1]) if valid]
        if len(runs) == 2 and only_squared(text, [self.mass.density]):
            runs = runs[1:]
        if len(runs) != 1:
            raise self._undecided([text])
        first, last = runs[0][0], runs[0][-1]
        low = None if first is marked[0][0] else first.low
        high = None if last is marked[-1][0] else last.high
        return Range(low, high, first.low_closed and low is not None, last.high_closed and high is not None)

    def _holds_on(self, trials: list[Values], text: str) -> bool:
        ends = [trials[0], trials[len(trials) // 2], trials[-1]] if len(trials) > 1 else trials
        signs = {self.mass.fault(at) is None for at in ends}
        if signs == {False}:
            return False
        verdict = self._is_valid(ends[len(ends) // 2])
        if verdict is None and len(trials) == 1:
            return False
        if verdict is None or verdict and len(signs) > 1:
            raise self._undecided([text])
        return verdict

    def _breaks(self, text: str, base: Values) -> set[Fraction]:
        """Where a sum changes sign at an end of the support, or a power stops being integrable."""
        mass = self.mass
        parts: list[Formula] = [node for node in mass.density.walk() if isinstance(node, Add)]
        for power in (node for node in mass.density.walk() if isinstance(node, Pow)):
            parts += [power.exponent + 1, power.exponent - 1, power.base - 1]
        ends = [
            {x: end} for x, support in zip(mass.variates, mass.supports) for end in (support.low, support.high) if end
        ]
        found = {Fraction(-1), Fraction(0), Fraction(1)}
        for part in dict.fromkeys(substitute(part, end) for part in parts for end in [{}, *ends]):
            if text in free_names(part) and free_names(part) <= {text, *self.given}:
                with suppress(Undefined):
                    a, b, c = (evaluate(part, Context(values={**base, text: Fraction(k)})) for k in (2, 3, 4))
                    if all(isinstance(value, Fraction) for value in (a, b, c)) and b - a == c - b != 0:
                        found.add(2 - a / (b - a))
        return found


def _stated(at: Values) -> str:
    return ", ".join(f"{text} = {figure(value)}" for text, value in at.items())
