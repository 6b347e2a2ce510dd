"""The range of one name on which a formula is a density, the other names being held at a point where it is one."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import groupby

from ..formula.context import Context, Range
from ..formula.evaluate import evaluate
from ..formula.tree import Add, Formula, Pow, free_names, number, substitute
from ..formula.values import Undefined
from .mass import Mass, Values, is_one, probes
from .squares import only_squared
from .validation import admits


def admissible_range(mass: Mass, text: str, base: Values, given: Values, has_prior: bool) -> Range | None:
    """None unless it is one interval. The breaks cut the line into cells, on each of which validity must not change.

    Of two mirror images the positive one is taken, unless the name has a prior, which may give it either sign.
    """
    within, context = mass.context.variables[text].range, Context(values=base)
    if within.values:
        return within
    marked = []
    for cell in _cells(sorted(_breaks(mass, text, base, given))):
        inside = [evaluate(cell.low, context)] if cell.low and cell.low_closed else probes(cell, context)
        if within.integer:
            inside = [
                value for value in dict.fromkeys(Fraction(round(v)) for v in inside) if admits(cell, value, context)
            ]
        if trials := list(filter(mass.allows, ({**base, text: value} for value in inside))):
            if (valid := _is_density(mass, trials)) is None:
                return None
            marked.append((cell, valid))
    runs = [[cell for cell, _ in run] for valid, run in groupby(marked, key=lambda pair: pair[1]) if valid]
    if len(runs) == 2 and only_squared(text, [mass.density]):
        at_zero = runs[0][-1].high == runs[1][0].low
        runs = runs[1:] if not has_prior else [runs[0] + runs[1]] if at_zero else runs
    if len(runs) != 1:
        return None
    first, last = runs[0][0], runs[0][-1]
    low = None if first is marked[0][0] else first.low
    high = None if last is marked[-1][0] else last.high
    return Range(low, high, first.low_closed and low is not None, last.high_closed and high is not None)


def _cells(breaks: list[Fraction]) -> list[Range]:
    """The points, and the open intervals around them, in order."""
    cells: list[Range] = []
    for low, high in zip([None, *map(number, breaks)], [*map(number, breaks), None]):
        cells += [Range(low, high), Range(high, high, True, True)] if high else [Range(low)]
    return cells


def _is_density(mass: Mass, trials: Sequence[Values]) -> bool | None:
    """At all of the trials, or at none; otherwise None."""
    signed = [at for at in trials if not mass.fault(at)]
    if not signed:
        return False
    if (total := mass.value(signed[len(signed) // 2])) is None:
        return False if len(trials) == 1 else None
    return None if is_one(total) and len(signed) < len(trials) else is_one(total)


def _breaks(mass: Mass, text: str, base: Values, given: Values) -> set[Fraction]:
    """Where a sum changes sign at an end of the support, or a power stops being integrable."""
    parts: list[Formula] = [node for node in mass.density.walk() if isinstance(node, Add)]
    for power in (node for node in mass.density.walk() if isinstance(node, Pow)):
        parts += [power.exponent + 1, power.exponent - 1, power.base - 1]
    ends = [{x: end} for x, support in zip(mass.variates, mass.supports) for end in support.formulas]
    found = {Fraction(-1), Fraction(0), Fraction(1)}
    for part in dict.fromkeys(substitute(part, end) for part in parts for end in [{}, *ends]):
        if text in free_names(part) and free_names(part) <= {text, *given}:
            with suppress(Undefined):
                a, b, c = (evaluate(part, Context(values={**base, text: Fraction(k)})) for k in (2, 3, 4))
                if all(isinstance(value, Fraction) for value in (a, b, c)) and b - a == c - b != 0:
                    found.add(2 - a / (b - a))
    return found
