"""One estimator, and what is found out about it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ...calculus.joint import Likelihood, Statistic
from ...derivation import Result, sentence
from ...formula.tidy import tidy
from ...formula.tree import INFINITY, Formula, Name, Relation, chain, equal
from ...narrate.page import Page
from .forms import exceeds, is_closed, neat, record
from .observation import expectation


@dataclass(frozen=True)
class Estimator:
    """`hat` estimates `name`, which is `target` in the parameters, if the covariates meet `conditions`.

    `expression` is the estimator in its random `statistics`, and `opened` is the same in raw sums.
    """

    page: Page
    likelihood: Likelihood
    name: Name
    hat: Name
    target: Any
    expression: Any
    opened: Any
    statistics: tuple[Statistic, ...]
    conditions: tuple[Relation, ...]

    @property
    def orders(self) -> list[Statistic]:
        return [statistic for statistic in self.statistics if statistic.kind in ("min", "max")]

    @property
    def error(self) -> Formula:
        return self.hat - self.name

    @property
    def bias_head(self) -> Formula:
        return expectation(self.hat) - self.name

    @property
    def mse_head(self) -> Formula:
        return expectation(self.error**2)

    def power(self, order: int) -> Formula:
        return expectation(tidy(self.hat**order))

    def conclude(
        self, kind: str, expression: Any, positive: Iterable[Any] = (), formula: Formula | None = None
    ) -> None:
        """The `bias` or the `mse`, which is finite only where everything in `positive` is so."""
        page, key = self.page, f"{kind}.{self.name.text}"
        conditions = {condition: exceeds(page, condition) for condition in positive}
        for condition, relation in conditions.items():
            if (value := self.likelihood.value(page.write(condition))) is not None and value <= 0:
                page.say("quality.condition_fails", condition=relation)
                page.results[key] = Result("none", reason=sentence("quality.condition_fails", condition=relation))
                return
        stated = (*self.conditions, *conditions.values())
        if formula is None and not is_closed(expression):
            stated += (chain(self.power(2), "<", INFINITY),)
        record(page, self.likelihood, key, formula or page.write(expression), expression, stated)

    def from_moments(self, moment: Callable[[int], tuple[Any, tuple[Any, ...]]]) -> None:
        """`moment(k)` shows E[θ̂^k], and returns it with what must be positive."""
        page, target = self.page, self.target
        mean, conditions = moment(1)
        page.let(self.power(1), page.write(mean))
        bias = neat(mean - target)
        page.say("quality.subtract_target", name=self.name, unbiased=bias == 0)
        page.show(equal(self.bias_head, page.write(bias)))
        self.conclude("bias", bias, conditions)

        square, conditions = moment(2)
        page.let(self.power(2), page.write(square))
        error = neat(square - 2 * target * mean + target**2)
        page.say("quality.open_square")
        page.define(self.mse_head, self.power(2) - 2 * self.name * self.power(1) + self.name**2, page.write(error))
        self.conclude("mse", error, conditions)
