"""The maximum likelihood estimates as the later methods receive them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ...derivation import Result
from ...formula.context import Context
from ...formula.tree import Formula, Name, Relation


@dataclass(frozen=True)
class Estimates:
    """Each mapping is keyed by the parameter or the derived quantity.

    `formulas` has the closed forms, in statistics and known names alone, which hold under `conditions`. `results` are
    those of the data at hand. `hats` are the estimators' symbols, and `log_head` is `ℓ(θ)`, which `context` defines.
    """

    hats: Mapping[Name, Name]
    formulas: Mapping[Name, Formula]
    conditions: tuple[Relation, ...]
    results: Mapping[Name, Result]
    log_head: Formula
    context: Context


def hat(name: Name) -> Name:
    return name.accented("hat").labelled("MLE")
