"""Statistics multiplied out into raw sums, such as Σ x_n y_n, on which expectations can be taken."""

from __future__ import annotations

from contextlib import suppress

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...algebra.signs import sides
from ...algebra.sums import worked_out
from ...formula.tree import Fold, Formula, Name, call, equal
from ...formula.values import Unevaluable
from ...frozen import frozen
from ...kernel.sampling import observed_in
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch


def summed(page: Page, expression: Expr) -> Expr:
    """With each sum such as Σ n² or Σ rⁿ in closed form."""
    return worked_out(expression, sides(page.context)) if expression.has(sympy.Sum) else expression


@frozen
class RawSum:
    sample: Sample
    term: Expr


class Design:
    """Each raw sum is a symbol. Those of the covariates alone are restated in the statistics, such as x̄ and S_xx."""

    def __init__(self, page: Page, problem: Problem) -> None:
        self.page, self.problem, context = page, problem, page.context
        self.raw: dict[Expr, RawSum] = {}
        self._symbols: dict[Expr, Expr] = {}
        named = {head: body for head, body in context.definitions.items() if isinstance(head, Name)}
        for name, definition in named.items():
            if getattr(context.variables.get(name.text), "role", "") == "statistic" and not self.is_random(name):
                with suppress(Unevaluable):
                    self._restate(page.sympy(name), definition)

    @property
    def orders(self) -> dict[Name, Fold]:
        """The definition of each statistic that is a minimum or a maximum."""
        named = ((head, body) for head, body in self.page.context.definitions.items() if isinstance(head, Name))
        return {name: body for name, body in named if isinstance(body, Fold) and body.operator in ("min", "max")}

    def is_random(self, formula: Formula) -> bool:
        return bool(observed_in(formula, self.problem, self.page.context))

    def _restate(self, name: Expr, definition: Formula) -> None:
        relation = sympy.expand(self.opened(definition) - name)
        for symbol in reversed(self.raw):
            if relation.has(symbol) and not (slope := relation.diff(symbol)).has(symbol):
                solution = sympy.cancel(symbol - relation / slope)
                self._symbols = {whole: known.xreplace({symbol: solution}) for whole, known in self._symbols.items()}
                return

    def opened(self, formula: Formula) -> Expr:
        """In raw sums; a minimum or a maximum keeps its name."""
        with self.page.scope(self.page.context.free(*(name.text for name in self.orders))):
            expression = self.page.sympy(formula, expand=True)
        first = {fold: name for name, fold in reversed(self.orders.items())}  # one extreme may have two names
        expression = expression.xreplace(
            {self.page.sympy(x): self.page.sympy(first[f]) for x, f in self.orders.items()}
        )
        return expression.replace(lambda node: isinstance(node, sympy.Sum), self._open)

    def _limits(self, sample: Sample) -> tuple[tuple[Expr, ...], ...]:
        return tuple(tuple(map(self.page.sympy, (s.index, s.first, s.last))) for s in reversed(sample.spans))

    def _open(self, whole: sympy.Sum) -> Expr:
        ranges = [tuple(limit[1:]) for limit in whole.limits]
        alike = [s for s in self.problem.samples if [limit[1:] for limit in self._limits(s)] == ranges]
        if not alike:
            return whole
        sample = next((s for s in alike if self._limits(s) == whole.limits), alike[0])
        renamed = {old[0]: new[0] for old, new in zip(whole.limits, self._limits(sample)) if old[0] != new[0]}
        return whole if whole.function.has(*renamed.values()) else self.total(sample, whole.function.xreplace(renamed))

    def total(self, sample: Sample, term: Expr) -> Expr:
        """Σ term over the sample."""
        limits, terms = self._limits(sample), []
        indices = [index for index, *_ in limits]
        for part in sympy.Add.make_args(sympy.expand(term.xreplace(self.last_indicator(sample)))):
            factor, varying = sympy.factor_terms(part).as_independent(*indices, as_Add=False)
            if not varying.has(*indices):
                terms.append(part * self.page.sympy(sample.count))
                continue
            if (whole := sympy.Sum(varying, *limits)) not in self._symbols:
                self._symbols[whole] = symbol = sympy.Symbol(f"rm:sum_{len(self.raw)}", real=True)
                self.raw[symbol] = RawSum(next(iter(self._samples_in(varying)), sample), varying)
            terms.append(factor * self._symbols[whole])
        return sympy.Add(*terms)

    def _samples_in(self, term: Expr) -> list[Sample]:
        return [s for s in self.problem.samples if term.has(*map(self.page.sympy, s.distribution.variates))]

    def last_indicator(self, sample: Sample) -> dict[Expr, Expr]:
        """The indicators of the values in a table add up to 1, so the last is not needed."""
        x, table = sample.distribution.variates[0], sample.distribution.table
        indicators = [self.page.sympy(call("indicator", equal(x, value))) for value, _ in table]
        return {last: 1 - sum(indicators[:-1]) for last in indicators[-1:]}

    def random_sums(self, expression: Expr) -> list[Expr]:
        return [symbol for symbol, raw in self.raw.items() if expression.has(symbol) and self._samples_in(raw.term)]

    def summands(self, statistic: Formula) -> tuple[list[RawSum], Expr]:
        """The statistic as a sum over each of some samples, plus a constant. Raises `NoMatch` if it is none."""
        whole = sympy.cancel(self.opened(statistic))
        sums, terms = self.random_sums(whole), dict[Name, RawSum]()
        for symbol in sums:
            raw, weight = self.raw[symbol], sympy.cancel(whole.diff(symbol))
            if weight.has(*sums) or len(self._samples_in(raw.term)) > 1:
                raise NoMatch
            before = terms[name].term if (name := raw.sample.names[0]) in terms else 0
            terms[name] = RawSum(raw.sample, before + weight * raw.term)
        constant = whole.xreplace(dict.fromkeys(sums, sympy.S.Zero))
        if not terms or any(total.free_symbols & constant.free_symbols for total in whole.atoms(sympy.Sum)):
            raise NoMatch
        return list(terms.values()), constant

    def closed(self, expression: Expr) -> Expr:
        """With each raw sum written out again."""
        return expression.xreplace({known: whole for whole, known in self._symbols.items() if known in self.raw})

    def restated(self, whole: Expr) -> Expr:
        return self.closed(self._symbols.get(whole, whole))

    def written(self, expression: Expr) -> Formula:
        return self.page.write(self.closed(expression))

    def simplest(self, expression: Expr) -> Formula:
        """With the sums over the index worked out, as far as they can be."""
        return self.page.write(neat(summed(self.page, self.closed(expression))))
