"""The 95% credible interval, with equal tails."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import Range
from ...formula.numerals import numeral, rounded
from ...formula.tree import Formula, Name
from ...formula.values import Value
from ...judge.claims import Comparison
from .workings import DATA, Estimator, Workings, over

LEVELS = (0.025, 0.975)
SMALLEST = 1e-300


def write_intervals(work: Workings, estimators: Mapping[Name, Estimator]) -> None:
    page, opened = work.page, False
    for name, each in estimators.items():
        if (ends := each.quantiles(name, LEVELS)) is None:
            continue
        ends = [0.0 if abs(end) < SMALLEST else end for end in ends]
        range = page.context.variables[name.text].range
        discrete = bool(range.integer or range.values)
        if not opened:
            page.section("interval", sentence("mmse.interval_heading"))
            page.say("mmse.interval", discrete=int(discrete))
            opened = True
        low, high = (numeral(Fraction(end).limit_denominator(), True) for end in ends) if discrete else _decimals(ends)
        event = Name("P")(t.chain(low, "<=", name, "<=", high), given=[DATA])
        found = each.marginal_density(name)
        if not discrete and _is_unresolved(work, name, ends):
            page.say("mmse.unresolved")
            page.given(t.chain(event, ">=", t.decimal(Fraction(95, 100), 2)))
        elif discrete:
            page.given(t.chain(event, ">=", t.decimal(Fraction(95, 100), 2)))
        else:
            tails = _tails(*found, name, ends) if found else []
            work.corroborate(t.chain(event, "approx", t.decimal(Fraction(95, 100), 2)), *tails)
        interval = (float(ends[0]), float(ends[1]))
        page.results[f"credible_interval.{name.text}"] = Result(
            "numeric", t.Listing((low, high), "[]"), interval=interval
        )


def _is_unresolved(work: Workings, name: Name, ends: Sequence[Value]) -> bool:
    """Whether a quantile is as near an end of the range as floats go, as it is under a vague prior."""
    limits = (work.value(limit) for limit in work.page.context.variables[name.text].range.formulas)
    return any(math.isclose(end, float(limit), rel_tol=1e-12) for limit in limits if limit is not None for end in ends)


def _decimals(ends: Sequence[Value]) -> list[Formula]:
    """To four digits, or to more if that is what it takes to show the width."""
    low, high = ends
    extra = math.log10(max(abs(low), abs(high)) / (high - low)) if high > low else 0
    return [rounded(Fraction(end), 4 + min(max(0, math.floor(extra)), 10)) for end in ends]


def _tails(density: Formula, range: Range, name: Name, ends: Sequence[Value]) -> list[Comparison]:
    """Each tail holds 2.5%, to three digits."""
    low, high = (t.number(Fraction(end)) for end in ends)
    tails = (replace(range, high=low), replace(range, low=high))
    gaps = (t.call("abs", over(density, name, tail) - t.number(Fraction(LEVELS[0]))) for tail in tails)
    return [Comparison(gap, "<", t.number(Fraction(1, 10**5))) for gap in gaps]
