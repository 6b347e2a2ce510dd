"""The form in which an expectation is shown, and the result that records it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy

from ...algebra.neatness import neat, size
from ...calculus.joint import Likelihood
from ...calculus.sampling.means import exceeds
from ...derivation import Result
from ...formula.tree import Formula, Relation
from ...formula.values import plain
from ...narrate.page import Page

__all__ = ["exceeds", "is_closed", "neat", "record", "size"]


def is_closed(expression: Any) -> bool:
    """Whether no integral and no infinite series is left."""
    return not expression.has(sympy.Integral) and not any(part.has(sympy.oo) for part in expression.atoms(sympy.Sum))


def record(
    page: Page,
    likelihood: Likelihood,
    key: str,
    formula: Formula,
    expression: Any,
    conditions: Iterable[Relation],
    closed: bool = True,
) -> None:
    """The result has a value only if it is free of the parameters."""
    free = not page.context.dependencies(formula) & {name.text for name in likelihood.parameters}
    value = likelihood.value(formula) if free else None
    page.results[key] = Result(
        "closed" if closed and (expression is None or is_closed(expression)) else "numeric",
        formula,
        None if expression is None else likelihood.written_out(expression),
        None if value is None else plain(value),
        conditions=tuple(dict.fromkeys(conditions)),
    )
