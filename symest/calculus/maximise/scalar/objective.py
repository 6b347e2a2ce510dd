"""What is to be maximised, and what is found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal

from ....derivation import Result
from ....formula.tree import Formula, Name, Relation
from ....formula.values import Value
from ....frozen import frozen
from ....kernel.facts import Fact


@frozen
class Objective:
    """A log-likelihood or a log-posterior, which the caller has just displayed.

    The page's context is the general one. It defines `head`, declares each parameter with its range, and declares and
    defines each statistic. A statistic's range holds for every sample, ends included where a sample can reach them.
    Whatever else is true of every sample, such as `x_(1) <= x_(N)`, is among the context's assumptions.

    `body` equals `head` up to a term free of the parameters, wherever `support` holds. It is written in the statistics,
    and a sum that does not split stays a `Fold`. `support` is what a parameter must satisfy, beyond its range, for the
    data to be possible: `x_(N) <= θ`. `values` has the data, the sizes, the statistics and the known names that were
    given. `level` is the head of the function whose logarithm this is, if the context defines one.
    """

    kind: Literal["likelihood", "posterior"]
    parameters: tuple[Name, ...]
    head: Formula
    body: Formula
    support: tuple[Relation, ...] = ()
    values: Mapping[str, Value] = field(default_factory=dict)
    level: Formula | None = None
    expected: bool = False

    @property
    def name(self) -> str:
        """What the sentences call its exponential. The objective of an M step is no log-likelihood."""
        return "expected" if self.expected else self.kind


@frozen
class Findings:
    """`estimates` has a result for each parameter, true of the data if there are any.

    A result's formula is in the statistics and the known names, never in another parameter, and its `expression` is
    left for the caller. A `numeric` result has the estimating equation for its formula.
    """

    estimates: Mapping[Name, Result]
    facts: tuple[Fact[Any], ...] = ()
