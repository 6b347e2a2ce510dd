"""A statistic that is a polynomial in the smallest and the largest observation, as the range and the midrange are."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...formula.context import Variable
from ...formula.tidy import tidy
from ...formula.tree import Fold, Formula, chain
from ...kernel.facts import Fact
from ...kernel.means import BothExtremes, Variance, both_extremes, mean_by_extremes, variance_from_square
from ...kernel.sampling import Mean, chance_of_one, inner_side, is_identical
from ...rules import NoMatch, rule
from ..sampling import Design
from ..sampling.means import over_one, total_over


@dataclass
class ByExtremes:
    design: Design
    _law: Fact[BothExtremes] | None = None

    def mean(self, statistic: Formula) -> Fact[Mean]:
        return self._moment(statistic, 1)

    def variance(self, mean: Fact[Mean]) -> Fact[Variance]:
        page, square = self.design.page, self._moment(mean.claim.statistic, 2)
        value = page.write(neat(page.sympy(square.claim.value - mean.claim.value**2)))
        fact = variance_from_square(page.context, self.design.problem, mean, square, False, value)
        page.say("quality.subtract_square")
        page.state(fact)
        return fact

    def _moment(self, statistic: Formula, order: int) -> Fact[Mean]:
        page, design = self.design.page, self.design
        (sample, *others), whole = design.problem.samples, design.opened(statistic)
        x = sample.distribution.variates[0]
        folds: dict[Formula, Expr] = {fold: page.sympy(name) for name, fold in design.orders.items()}
        ends = [folds.get(sample.fold(kind, x)) for kind in ("min", "max")]
        if others or None in ends or sample.distribution.discrete or not is_identical(sample):
            raise NoMatch
        if not whole.is_polynomial(*ends) or any(
            design.is_random(design.written(c)) for c in sympy.Poly(whole, *ends).coeffs()
        ):
            raise NoMatch
        with page.tentatively():
            law = self._law or self._joint()
            with page.scope(law.context):
                body = whole.xreplace({end: page.sympy(name) for end, name in zip(ends, law.claim.names)}) ** order
                parts = (page.write(each) for each in (body, *_integrated(self, law.claim, body)))
                fact = mean_by_extremes(page.context, design.problem, law, tidy(statistic**order), *parts)
        self._law = law
        page.say("quality.over_extremes", first=order == 1, name=law.claim.names[0])
        page.state(fact)
        return fact

    def _joint(self) -> Fact[BothExtremes]:
        page, problem = self.design.page, self.design.problem
        (sample,), (low, high) = problem.samples, (page.fresh("s", "p", "a"), page.fresh("z", "q", "b"))
        support, fold = sample.distribution.support[0], sample.fold("max", sample.distribution.variates[0])
        assert isinstance(fold, Fold)
        with page.scope():
            page.declare(Variable(high, support.interior()))
            chance = page.write(over_one(page, sample, sympy.S.One, inner_side(support, "max", high)))
            one = chance_of_one(page.context, problem, sample, fold, high, page.fresh("u", "w", "r"), chance)
            page.declare(Variable(low, replace(support.interior(), high=high)))
            law = both_extremes(page.context, problem, one, low, high)
            page.say("quality.both_extremes", low=low, high=high, size=sample.count)
            page.state(law, page.fresh("f", "g")(low, high), beside=[chain(low, "<", high)])
        return law


@rule
def _integrated(by: ByExtremes, law: BothExtremes, body: Expr) -> tuple[Expr, Expr]:
    """Over the smallest, and then over the largest."""
    page, left = by.design.page, [body * sympy.powsimp(by.design.page.sympy(law.formula))]
    for name in law.names:
        total = total_over(page, left[-1], page.sympy(name), page.context.variables[name.text].range)
        if total.status != "finite" or total.conditions:
            raise NoMatch
        left.append(neat(total.reduced))
    return left[1], left[2]
