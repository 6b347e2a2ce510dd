"""The likelihood as the later methods receive it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from ...formula import tree as t
from ...formula.context import Context, Range
from ...formula.numerals import MAX_FRACTION, numeral, places
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Value
from ...frozen import frozen
from ...kernel.data import Data
from ...model.problem import Problem, Sample

Kind = Literal["sum", "count", "mean", "squares", "products", "min", "max"]
MAX_NUMERATOR = 10**12
MAX_DENOMINATOR = 1000  # a longer fraction is no help inside a formula


@frozen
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


@frozen
class Likelihood:
    """Where every relation in `support` holds, the likelihood is `product`; elsewhere it is zero.

    `product` and `log` keep all constants and are written in the statistics. What does not split, and what is free of
    the parameters, stays a `Fold`. `log_in_sums` is `log` before its sums of squares were expanded.
    `head` is `L(θ)` or `p(D | θ)`. `log_densities` has one observation's, for each sample.
    `facts` are proved relations between statistics, beyond their ranges. `context` declares and defines the
    statistics, assumes the facts and fixes no value; `values` has the data, the known values, and the statistics that
    these determine.
    """

    problem: Problem
    parameters: tuple[Name, ...]
    head: Formula
    product: Formula
    log: Formula
    log_in_sums: Formula
    log_densities: tuple[Formula, ...]
    statistics: tuple[Statistic, ...]
    facts: tuple[Relation, ...]
    support: tuple[Relation, ...]
    context: Context
    values: Mapping[str, Value]

    @cached_property
    def data(self) -> Data:
        return Data(self.problem, replace(self.context, values={}), self.values)

    def written_out(self, expression: Any) -> Any:
        """A SymPy expression or a formula, as `Data.expression` gives it."""
        if isinstance(expression, Formula):
            return self.data.expression(expression)
        parts = {symbol: self.written_out(Name(symbol.name)) for symbol in self._symbols(expression)}
        return None if None in parts.values() else expression.xreplace(parts)

    def _symbols(self, expression: Any) -> list[Any]:
        """Those that have a definition or a value."""
        symbols = (symbol for symbol in expression.free_symbols if symbol.is_Symbol and not symbol.is_Indexed)
        return [s for s in symbols if self.context.meaning(Name(s.name)) or type(self.values.get(s.name)) is Fraction]

    def with_numbers(self, formula: Formula) -> Formula:
        """With the given numbers put in and nothing worked out. A number that is not short keeps its name."""
        short = (text for text in t.free_names(formula) if is_short(self.values.get(text)))
        return t.substitute(formula, {Name(text): numeral(self.values[text], decimals=True) for text in short})

    def value(self, formula: Formula) -> Value | None:
        """The number that the given values make of the formula, or None if they do not fix it."""
        return self.data.value(formula)

    def require(self, formula: Formula) -> None:
        """Raises `ModelError`, naming the missing statistic, if the data are summaries too few for this formula."""
        if self.problem.summaries:
            self.data.summaries.require(formula)


def nodes(formula: Formula) -> int:
    """How long the formula is."""
    return sum(1 for _ in formula.walk())


def is_short(value: Value) -> bool:
    if type(value) is not Fraction or abs(value.numerator) >= MAX_NUMERATOR:
        return False
    return places(value) is not None or value.denominator < MAX_DENOMINATOR and abs(value.numerator) < MAX_FRACTION


def is_one(sample: Sample) -> bool:
    """Whether it is written as one observation, with no sum or product."""
    return sample.count == t.number(1)


def over(sample: Sample, operator: str, term: Formula) -> Formula:
    return t.substitute(term, {sample.index: sample.last}) if is_one(sample) else sample.fold(operator, term)
