"""The maximum likelihood estimates as the later methods receive them."""

from __future__ import annotations

from collections.abc import Mapping

from ...derivation import Result
from ...formula.context import Context
from ...formula.tree import Formula, Name, Relation
from ...frozen import frozen
from ...kernel.answers import Answer
from ...kernel.facts import Fact
from ...kernel.maxima import Maximum


@frozen
class Estimates:
    """Each mapping is keyed by the parameter or the derived quantity.

    `results` are those of the `answers`. `hats` are the estimators' symbols, and `log_head` is `ℓ(θ)`, which `context`
    defines.
    """

    maximum: Fact[Maximum]
    answers: Mapping[Name, Fact[Answer]]
    hats: Mapping[Name, Name]
    results: Mapping[Name, Result]
    log_head: Formula
    context: Context

    @property
    def formulas(self) -> dict[Name, Formula]:
        """The closed forms, in statistics, known names and other hats."""
        return {name: each.formula for name, each in self.results.items() if each.status == "closed" and each.formula}

    @property
    def conditions(self) -> tuple[Relation, ...]:
        """Under which the closed forms hold."""
        found = (each for name in self.formulas for each in self.results[name].conditions)
        return tuple(dict.fromkeys(each for each in found if isinstance(each, Relation)))


def hat(name: Name) -> Name:
    return name.accented("hat").labelled("MLE")
