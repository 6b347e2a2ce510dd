"""The likelihood as the later methods receive it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ...formula.context import Context, Range
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Value
from ...model.problem import Problem, Sample

Kind = Literal["sum", "count", "mean", "squares", "products", "min", "max"]


@dataclass(frozen=True)
class Statistic:
    """A named function of one sample and of the known names. Its `range` is proved for every data set.

    `term` is what one observation contributes: `x_n` to a sum, a mean or a maximum, an indicator to a count, and
    `(x_n - x̄)^2` to centred `squares`. `definition` may use the statistics before this one.
    """

    name: Name
    kind: Kind
    term: Formula
    definition: Formula
    range: Range
    sample: Sample


@dataclass(frozen=True)
class Likelihood:
    """Where every relation in `support` holds, the likelihood is `product`; elsewhere it is zero.

    `product` and `log` keep all constants and are written in the statistics. What does not split, and what is free of
    the parameters, stays a `Fold`. `head` is `L(θ)` or `p(D | θ)`. `log_densities` has one observation's, for each
    sample. `facts` are proved relations between statistics, beyond their ranges. `context` declares and defines the
    statistics and fixes no value; `values` has the data, the known values, and the statistics that these determine.
    """

    problem: Problem
    parameters: tuple[Name, ...]
    head: Formula
    product: Formula
    log: Formula
    log_densities: tuple[Formula, ...]
    statistics: tuple[Statistic, ...]
    facts: tuple[Relation, ...]
    support: tuple[Relation, ...]
    context: Context
    values: Mapping[str, Value]

    def written_out(self, expression: Any) -> Any:
        """A SymPy expression or a formula, as SymPy in the model's own names; None if it holds an order statistic."""
        raise NotImplementedError

    def with_numbers(self, formula: Formula) -> Formula:
        """The formula with the given numbers put in and nothing worked out. An irrational statistic keeps its name."""
        raise NotImplementedError

    def value(self, formula: Formula) -> Value | None:
        """The number that the given values make of the formula, or None if they do not fix it."""
        raise NotImplementedError

    def require(self, formula: Formula) -> None:
        """Raises `ModelError`, naming the missing statistic, if the data are summaries too few for this formula."""
        raise NotImplementedError
