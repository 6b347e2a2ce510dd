"""Results that are formulas in the parameters."""

from __future__ import annotations

from typing import Any

from ...derivation import Result
from ...formula.tree import Formula, Relation
from ...formula.values import plain
from ..likelihood import Likelihood
from ..page import Page
from .observation import is_closed


def record(
    page: Page,
    likelihood: Likelihood,
    key: str,
    formula: Formula,
    expression: Any,
    conditions: tuple[Relation, ...],
    closed: bool = True,
) -> None:
    """The result has a value only if it is free of the parameters."""
    closed = closed and (expression is None or is_closed(expression))
    free = not page.context.dependencies(formula) & {name.text for name in likelihood.parameters}
    value = likelihood.value(formula) if free else None
    page.results[key] = Result(
        "closed" if closed else "numeric",
        formula,
        None if expression is None else likelihood.written_out(expression),
        None if value is None else plain(value),
        conditions=conditions,
    )
