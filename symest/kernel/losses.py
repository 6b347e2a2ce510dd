"""An unknown function is at its best where an average loss is least."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.tree import Formula, Name
from ..judge.claims import Comparison
from .facts import Fact, Hypotheses, theorem
from .maxima import Maximum, entered, holds_any


@theorem()
def least_loss(
    given: Hypotheses, maximum: Fact[Maximum], average: t.Apply, factor: Formula, rest: Formula, least: Name
) -> Maximum:
    """`rest` - `factor` · `average` is largest where the average is least, whatever the other unknowns are."""
    old = entered(given, maximum)
    fitted = [name for name in old.names if name in average.arguments]
    others = [each for each in old.unknowns if each.name not in fitted]
    given.demand(not holds_any(given.context, [factor, rest], *fitted), "only the average holds what is fitted")
    given.demand(not holds_any(given.context, [average], *(each.name for each in others)), "it holds nothing else")
    given.prove(t.chain(factor, ">", 0), sentence("mle.no_loss"))
    given.check(Comparison(old.formula, "=", rest - factor * average))
    reduced = Result("reduced", t.Optimum("argmin", average, tuple(fitted)))
    estimates = {**old.estimates, **dict.fromkeys(fitted, reduced)}
    ties = tuple(tie for tie in old.ties if not holds_any(given.context, [tie], *fitted))
    return replace(old, unknowns=tuple(others), formula=rest - factor * least, ties=ties, estimates=estimates)


@theorem(cited=False)
def at_least_loss(given: Hypotheses, maximum: Fact[Maximum], least: Name, fitted: Sequence[Name]) -> Maximum:
    """An estimate that waits on the least loss is itself only reduced."""
    old = maximum.claim
    optimum = old.estimates[fitted[0]].formula
    assert isinstance(optimum, t.Optimum)
    value = {least: t.substitute(optimum.body, old.hats)}
    estimates = {
        name: Result(
            "reduced",
            t.substitute(each.formula, value),
            conditions=tuple(t.substitute(c, value) for c in each.conditions),
        )
        if each.status == "closed" and each.formula
        else each
        for name, each in old.estimates.items()
    }
    return replace(old, estimates=estimates)
