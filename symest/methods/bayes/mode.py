"""The MAP estimate: the logarithm of the posterior's kernel goes to the same maximiser as a log-likelihood."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ...calculus.maximise.scalar import Objective, maximise
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import Range
from ...formula.numerals import rounded
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...formula.values import is_scalar, plain
from ...kernel.facts import Undecided
from ...narrate.page import Page
from .factors import separate
from .moments import estimator
from .region import Region
from .workings import Workings


def write_mode(work: Workings, kernel: Formula, found: Region) -> None:
    """The page defines the posterior, at least up to a factor, and `kernel` is proportional to it."""
    page, names = work.page, work.problem.parameters
    page.section("map", sentence("map.heading"))
    head, body = t.call("log", work.posterior(*names)), separate(work, kernel, names).logarithm
    smooth = {name: range for name, range in found.ranges.items() if not (range.integer or range.values)}
    inside = tuple(filter(None, (range.interior().relation(name) for name, range in smooth.items())))
    page.say("map.logarithm", where=inside, several=int(len(names) > 1), discrete=int(not smooth))
    page.show(t.equal(head, tidy(body + t.CONST)), varying=names)
    with page.scope(work.general):
        for name, range in found.ranges.items():
            page.context = page.context.narrow(name, _closure(work, name, range))
        objective = Objective("posterior", names, head, body, found.couplings, work.values)
        results = maximise(page, objective).estimates
    for name, result in results.items():
        page.results[f"map.{name.text}"] = _state(work, name, result)
    if levels := {result.maximum for result in results.values() if result.status in ("closed", "numeric")} - {"global"}:
        solved = all(result.value is not None for result in results.values())
        page.say("map.local" if levels == {"local"} and solved else "map.unproved")
    page.paragraph()


def _closure(work: Workings, name: Name, range: Range) -> Range:
    """A density may be changed at a single point, so an end counts wherever the parameter itself may reach it."""
    own = work.problem.variables[name.text].range

    def is_closed(end: Formula | None, own_end: Formula | None, own_closed: bool) -> bool:
        if end is None or own_end is None:
            return end is not None
        return own_closed or work.sign(work.page.sympy(end - own_end)) != 0

    low, high = is_closed(range.low, own.low, own.low_closed), is_closed(range.high, own.high, own.high_closed)
    return replace(range, low_closed=low, high_closed=high)


def _state(work: Workings, name: Name, result: Result) -> Result:
    page, hat = work.page, estimator(name, "MAP")
    if result.status == "closed" and result.formula:
        formula = result.formula
        page.say(
            "map.closed",
            name=name,
            conditions=result.conditions * (result.value is None),
            several=int(len(work.problem.parameters) > 1),
        )
        with page.scope():
            page.assume(*(condition for condition in result.conditions if isinstance(condition, t.Relation)))
            page.let(hat, formula)
            shown = work.with_value(hat, formula, *[work.spelt_out(formula)] * (not work.problem.has_data))
            page.define(hat, formula) if len(shown.sides) == 2 else page.show(shown)
        closed = work.closed(formula, (c for c in result.conditions if isinstance(c, t.Relation)))
        return replace(closed, maximum=result.maximum)
    if result.status == "numeric" and result.value is not None:
        page.say("map.numerically", name=name)
        page.given(t.chain(hat, "approx", rounded(result.value)))
    else:
        page.say(f"map.{result.status.replace(' ', '_')}", name=name)
    formula = result.formula and work.spelt_out(result.formula)  # type: ignore[assignment]
    return replace(result, formula=formula, value=plain(result.value) if is_scalar(result.value) else None)


def likelihood_peak(work: Workings) -> Mapping[Name, Result]:
    """The maximum likelihood estimates, for comparison. Their argument is judged but not shown."""
    likelihood = work.likelihood
    assert likelihood is not None
    draft, names = Page(likelihood.context), likelihood.parameters
    head = t.call("log", likelihood.head)
    with suppress(Undecided):
        return maximise(
            draft, Objective("posterior", names, head, likelihood.log, likelihood.support, work.values)
        ).estimates
    return {}
