"""A density, a pmf or a table must total 1 and never be negative. With no range given, that decides the range."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ..derivation import sentence
from ..errors import ModelError
from ..formula.context import POSITIVE, Context, Range
from ..formula.tree import INFINITY, Formula, Name, add, free_names, number
from ..formula.values import Undefined, Value, precision, real
from .admissible import admissible_range
from .constants import constant
from .draft import Declaration, Draft, names_in
from .literals import columns, extremes
from .mass import Mass, Values, is_one, probes
from .problem import Distribution
from .ranges import Ranges
from .spelling import figure, listed, quoted

TOTALS, SIGNS = 5, 12  # the points at which the total, and the sign, are tried


def check_total(line: Declaration, law: Distribution, draft: Draft, ranges: Ranges) -> None:
    if line.table and (total := constant(add(*(probability for _, probability in line.table)))) is not None:
        if not is_one(total):
            advice = "; write a repeating decimal as a fraction, such as `1/3`" * (abs(total - 1) < 0.03)
            raise ModelError(f"the probabilities sum to {figure(total)}, not 1{advice}", line.place)
        return
    check = _Check(line, law, draft, ranges)
    if names := check.open_names():
        check.infer_ranges(names)
    else:
        check.verify()


class _Check:
    """`given` has the names whose value the model fixes; a covariate stands at its first value."""

    def __init__(self, line: Declaration, law: Distribution, draft: Draft, ranges: Ranges) -> None:
        self.line, self.law, self.draft, self.ranges = line, law, draft, ranges
        fixed = [text for text in Mass(law, ranges).names if text in ranges.values]
        fixed = [text for text in fixed if ranges.variables[text].role != "observed"]
        self.given = {text: next(columns(ranges.values[text]))[0] for text in fixed}
        for text in fixed:
            if not line.table and extremes(ranges.values[text])[0] > 0:
                ranges.narrow(text, POSITIVE, line.place)
        self.mass = Mass(law, ranges)
        self.free = [text for text in self.mass.names if text not in self.given]

    def open_names(self) -> list[str]:
        """Those to which the model gives no range."""
        if self.line.table:
            return []
        limits = [bound for bound in self.line.conditions if free_names(bound).isdisjoint(self.line.texts)]
        bounded = [*names_in([*limits, *(bound for bound, _ in self.draft.bounds)]), *self.draft.inferred]
        own = self.draft.named("parameter", "known", "covariate")
        return [text for text in self.free if text in own and text not in bounded]

    def verify(self) -> None:
        total = self.mass.formula(self.given)
        if total != number(1):
            tried = [*self._points("simple", 1), *self._points("generic", TOTALS)]
            confirmed = False
            for at in tried:
                if (value := self.mass.value(at)) is not None and not is_one(value):
                    raise self._wrong_total(total, at, value)
                confirmed |= value is not None
            if not confirmed:
                self.draft.warnings.append(sentence("warning.total", names=self.line.names, discrete=self.law.discrete))
        if not self.line.table:
            self._verify_signs()

    def _verify_signs(self) -> None:
        tried = [*self._points("simple", 3), *self._points("mixed", SIGNS)]
        for at in [*tried, *self._edges(tried[:1])]:
            if fault := self.mass.fault(at):
                point, height = fault
                state = "has no value" if height is None else "is negative"
                raise ModelError(f"the formula {state}{_stated(point)}; {self._advice()}", self.line.place)

    def _points(self, style: str, count: int) -> Iterator[Values]:
        return islice(self.mass.points(self.given, style), count if self.free else 1)

    def _edges(self, centres: list[Values]) -> Iterator[Values]:
        """With one name near an end of its range."""
        for centre in centres:
            for text in self.free:
                range = self.mass.context.variables[text].range
                with suppress(Undefined):
                    found = probes(range, Context(values=centre))
                    ends = found[:1] * bool(range.low) + found[-1:] * bool(range.high)
                    yield from filter(self.mass.allows, ({**centre, text: end} for end in ends))

    def infer_ranges(self, names: list[str]) -> None:
        """From one valid point, follows each name in turn; then tries the ranges together.

        A name that is tied to another, as by a < b, has no range of its own.
        """
        base, tied = self._valid_point(names), names_in(self.mass.constraints)
        for text, range in [
            (text, admissible_range(self.mass, text, base, self.given, text in self.draft.distributed))
            for text in names
            if text not in tied
        ]:
            if range is None:
                raise self._undecided([text])
            before = self.ranges.variables[text].range
            self.ranges.narrow(text, range, self.line.place)
            self.draft.inferred += [text] * (self.line.kind == "sample" or before != self.ranges.variables[text].range)
        self.mass = Mass(self.law, self.ranges)
        try:
            self.verify()
        except ModelError:
            raise self._undecided(names) from None

    def _valid_point(self, names: list[str]) -> Values:
        """Away from 0 and 1, at which many a wrong formula has the right total."""
        variables = self.mass.context.variables
        candidates = list(self._points("generic", 200))
        whole = {text: variables[text].range.integer for text in self.free}
        roomy = [at for at in candidates if all(at[text] > 1 if whole[text] else at[text] % 1 for text in self.free)]
        tried = []
        for at in islice((at for at in roomy or candidates if not self.mass.fault(at)), 2 * TOTALS):
            if (value := self.mass.value(at)) is not None:
                if is_one(value):
                    return at
                tried.append((at, value))
        if not tried:
            raise self._undecided(names)
        at, value = min(tried, key=lambda pair: _is_infinite(pair[1]))
        for text in names:
            self.mass.context = self.mass.context.narrow(Name(text), _like(at[text]))
        raise self._wrong_total(self.mass.formula(self.given), at, value)

    def _advice(self) -> str:
        ranges = f", or the range of {listed(self.free, 'or')}" if self.free else ""
        return f"correct the formula or its support{ranges}"

    def _wrong_total(self, total: Formula | None, at: Values, value: Value) -> ModelError:
        found = f"{figure(value, 6)}{_stated(at)}" if total in (None, INFINITY) else quoted(total or INFINITY)
        advice = (
            "correct the table" if self.line.table else "correct the formula or its support, or divide it by that total"
        )
        if _is_infinite(value):
            found, advice = "infinity" if total == INFINITY else "far more than 1" + _stated(at), self._advice()
            if all(replace(support, integer=False) == Range() for support in self.law.support):
                advice = f"give its support, as in `{self.line.family}(…, {self.line.texts[0]} >= 0)`"
            elif self.line.kind == "prior":
                advice = "for an improper prior, write `improper(formula, support)`, `Flat()` or `Jeffreys()`"
        elif self.line.table and len(self.free) > 1:
            advice = "write one of them as 1 minus the others"
        if self.line.family == "cdf":
            cause = f"the distribution function rises by {found} over its support, where it must go from 0 to 1"
            return ModelError(f"{cause}; correct the formula or its support", self.line.place)
        subject = "the probabilities sum" if self.law.discrete else "the density integrates"
        return ModelError(f"{subject} to {found}{', not 1' * ('more' not in found)}; {advice}", self.line.place)

    def _undecided(self, names: list[str]) -> ModelError:
        advice = f"give the range, as in `{names[0]} > 0`"
        return ModelError(
            f"cannot decide for which {listed(names)} this is a {self.line.family}; {advice}", self.line.place
        )


def _like(value: Value) -> Range:
    """A range in which to write a total that was found at this value."""
    return Range(number(0), number(1)) if 0 < value < 1 else POSITIVE if value > 0 else Range(high=number(0))


def _is_infinite(value: Value) -> bool:
    return bool(precision.mp.isinf(real(value)))


def _stated(at: Values) -> str:
    return " at " * bool(at) + ", ".join(
        f"{text} = {figure(value if abs(value) > 1e-9 else value * 0, 4)}" for text, value in at.items()
    )
