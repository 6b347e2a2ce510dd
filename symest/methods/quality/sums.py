"""Statistics multiplied out into raw sums, such as Σ x_n y_n, on which expectations can be taken."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import sympy

from ...calculus.joint import Likelihood
from ...formula.tree import Formula, call, equal
from ...formula.values import Unevaluable
from ...model.problem import Sample
from ...narrate.page import Page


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
        self._observed = {name.text for name in likelihood.problem.named("observed")}
        self.random = [statistic for statistic in likelihood.statistics if self.is_random(statistic.name)]
        self._orders = [s.name.text for s in self.random if s.kind in ("min", "max")]
        for statistic in likelihood.statistics:
            if statistic not in self.random:
                self._restate(page.sympy(statistic.name), statistic.definition)

    def is_random(self, formula: Formula) -> bool:
        return not self._observed.isdisjoint(self.page.context.dependencies(formula))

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
        for part in sympy.Add.make_args(sympy.expand(term.xreplace(self._last_indicator(sample)))):
            factor, varying = sympy.factor_terms(part).as_independent(index, as_Add=False)
            whole = sympy.Sum(varying, (index, 1, size))
            if varying.has(index) and whole not in self._symbols:
                self._symbols[whole] = symbol = sympy.Symbol(f"rm:sum_{len(self.raw)}", real=True)
                self.raw[symbol] = RawSum(sample, varying)
            terms.append(factor * (self._symbols[whole] if varying.has(index) else varying * size))
        return sympy.Add(*terms)

    def _last_indicator(self, sample: Sample) -> dict[Any, Any]:
        """The indicators of the values in a table add up to 1, so the last is not needed."""
        x, table = sample.distribution.variates[0], sample.distribution.table
        indicators = [self.page.sympy(call("indicator", equal(x, value))) for value, _ in table]
        return {last: 1 - sum(indicators[:-1]) for last in indicators[-1:]}

    def closed(self, expression: Any) -> Any:
        """With each raw sum written out again."""
        return expression.xreplace({known: whole for whole, known in self._symbols.items() if known in self.raw})

    def restated(self, whole: Any) -> Any:
        return self.closed(self._symbols.get(whole, whole))
