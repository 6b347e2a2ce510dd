"""One estimator, and what is found out about it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...derivation import Result, sentence
from ...formula.tree import Formula, Moment, Name, chain
from ..likelihood import Likelihood, Statistic
from ..page import Page
from .report import record


@dataclass(frozen=True)
class Estimator:
    """`hat` estimates `name`, which is `target` in the parameters.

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

    @property
    def orders(self) -> list[Statistic]:
        return [statistic for statistic in self.statistics if statistic.kind in ("min", "max")]

    @property
    def error(self) -> Formula:
        return self.hat - self.name

    @property
    def bias_head(self) -> Formula:
        return Moment("E", (self.hat,)) - self.name

    @property
    def mse_head(self) -> Formula:
        return Moment("E", (self.error**2,))

    def conclude(self, kind: str, expression: Any, positive: tuple[Any, ...] = ()) -> None:
        """The `bias` or the `mse`, which is finite only where everything in `positive` is so."""
        page, key = self.page, f"{kind}.{self.name.text}"
        conditions = tuple(exceeds(page, condition) for condition in positive)
        for condition, relation in zip(positive, conditions):
            if (value := self.likelihood.value(page.write(condition))) is not None and value <= 0:
                page.say("quality.condition_fails", condition=relation)
                page.results[key] = Result("none", reason=sentence("quality.condition_fails", condition=relation))
                return
        record(page, self.likelihood, key, page.write(expression), expression, conditions)


def exceeds(page: Page, positive: Any) -> Any:
    """`N - 2` as the relation N > 2."""
    constant, rest = positive.as_coeff_Add()
    scale, rest = rest.as_content_primitive()
    return chain(page.write(rest), ">", page.write(-constant / scale))
