"""What the data make of a formula: its value, and its SymPy expression in the model's own names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial

from sympy import Expr

from ..formula import tree as t
from ..formula.context import Context
from ..formula.evaluate import Evaluator, evaluate
from ..formula.numerals import numeral
from ..formula.to_sympy import to_sympy
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Undefined, Value, integer
from ..model.problem import Problem, Span
from .summaries import Summaries, spelt_out


class Data:
    """`context` defines our abbreviations. `values` may add those that are already worked out to the model's own."""

    def __init__(self, problem: Problem, context: Context, values: Mapping[str, Value] | None = None) -> None:
        self.problem, self.context = problem, context
        self.values = {**problem.values, **context.values, **(values or {})}

    @cached_property
    def summaries(self) -> Summaries:
        return Summaries(replace(self.problem, values=self.values), self.context)

    def value(self, formula: Formula) -> Value | None:
        """None if the given values do not fix it."""
        try:
            return evaluate(formula, self.context.fix(self.values))
        except Undefined:
            return self.summaries.value(formula) if self.problem.summaries else None

    def members(self, formula: Formula, spans: Sequence[Span]) -> Value | None:
        """Its value for each value of the indices."""
        if not spans:
            return self.value(formula)
        evaluator = Evaluator(self.context.fix(self.values))

        def members(spans: Sequence[Span], at: dict[str, Value]) -> Value:
            if not spans:
                return evaluator.value(formula, at)
            first, last = (integer(evaluator.value(end, at)) for end in (spans[0].first, spans[0].last))
            return tuple(members(spans[1:], {**at, spans[0].index.text: Fraction(k)}) for k in range(first, last + 1))

        try:
            return members(spans, {})
        except Undefined:
            return None

    def breaks(self, conditions: Iterable[Relation]) -> Relation | None:
        """The first condition that the given values make false."""
        return next((each for each in conditions if self.value(t.call("indicator", each)) == 0), None)

    def expression_later(self, formula: Formula) -> Expr | partial[Expr | None] | None:
        """With data it is built now, within the time limit, since their numbers may make it slow."""
        return self.expression(formula) if self.problem.has_data else partial(self.expression, formula)

    def expression(self, formula: Formula) -> Expr | None:
        """Known values and summaries are put in; listed data stay symbols, and so does their number.

        None where SymPy has no such form, as for an order statistic or a matrix.
        """
        values, written = self.problem.values, spelt_out(formula, self.context)
        if any(variable.shape for text in t.free_names(written) if (variable := self.context.variables.get(text))):
            return None
        try:
            if self.problem.summaries:
                return self.summaries.known(formula)
            observed = (sample for sample in self.problem.samples if sample.names[0].text in values)
            counted = {text for sample in observed for span in sample.spans for text in t.free_names(span.size)}
            given = {Name(k): numeral(v) for k, v in values.items() if type(v) is Fraction and k not in counted}
            return to_sympy(t.substitute(written, given), self.context)
        except Undefined:
            return None
