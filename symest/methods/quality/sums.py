"""Statistics multiplied out into raw sums, such as Σ x_n y_n, on which expectations can be taken."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import sympy

from ...formula.tree import Formula
from ...formula.values import Unevaluable
from ...model.problem import Sample
from ..likelihood import Likelihood
from ..page import Page


@dataclass(frozen=True)
class RawSum:
    sample: Sample
    term: Any


class Design:
    """Each raw sum is a symbol. Those of the covariates alone are restated in the statistics, such as x̄ and S_xx."""

    def __init__(self, page: Page, likelihood: Likelihood) -> None:
        self.page, self.samples = page, likelihood.problem.samples
        self.raw: dict[Any, RawSum] = {}
        self._symbols: dict[Any, Any] = {}
        observed = {name.text for name in likelihood.problem.named("observed")}
        self.random = [s for s in likelihood.statistics if page.context.dependencies(s.name) & observed]
        self._orders = [s.name.text for s in self.random if s.kind in ("min", "max")]
        for statistic in likelihood.statistics:
            if statistic not in self.random:
                self._restate(page.sympy(statistic.name), statistic.definition)

    def _restate(self, name: Any, definition: Formula) -> None:
        try:
            relation = sympy.expand(self.opened(definition) - name)
        except Unevaluable:
            return
        for symbol in reversed(self.raw):
            if relation.has(symbol) and not (slope := relation.diff(symbol)).has(symbol):
                solution = sympy.cancel(symbol - relation / slope)
                self._symbols = {whole: known.xreplace({symbol: solution}) for whole, known in self._symbols.items()}
                return

    def opened(self, formula: Formula) -> Any:
        """In raw sums; a minimum or a maximum keeps its name."""
        with self.page.scope(self.page.context.free(*self._orders)):
            expression = self.page.sympy(formula, expand=True)
        return expression.replace(lambda node: isinstance(node, sympy.Sum), self._open)

    def _open(self, whole: Any) -> Any:
        (index, _, size), *_ = whole.limits
        alike = [s for s in self.samples if (self.page.sympy(s.index), self.page.sympy(s.size)) == (index, size)]
        return self.total(alike[0], whole.function) if alike else whole

    def total(self, sample: Sample, term: Any) -> Any:
        """Σ term over the sample."""
        index, size = self.page.sympy(sample.index), self.page.sympy(sample.size)
        terms = []
        for part in sympy.Add.make_args(sympy.expand(term)):
            factor, varying = part.as_independent(index, as_Add=False)
            whole = sympy.Sum(varying, (index, 1, size))
            if varying.has(index) and whole not in self._symbols:
                self._symbols[whole] = symbol = sympy.Symbol(f"rm:sum_{len(self.raw)}", real=True)
                self.raw[symbol] = RawSum(sample, varying)
            terms.append(factor * (self._symbols[whole] if varying.has(index) else varying * size))
        return sympy.Add(*terms)

    def closed(self, expression: Any) -> Any:
        """With each raw sum written out again."""
        return expression.xreplace({known: whole for whole, known in self._symbols.items() if known in self.raw})

    def restated(self, whole: Any) -> Any:
        return self.closed(self._symbols.get(whole, whole))
