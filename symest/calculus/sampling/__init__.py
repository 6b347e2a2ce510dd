"""The law of a statistic, as a fact: of sums, of normal samples, of extremes, and of their images and ratios.

| to find | call |
|---|---|
| the law of a statistic, or of a shift or a negative of it | `law_of(page, problem, statistic)` |
| the mean of a function of it | `mean_of(page, problem, law, x, body)` |
| its image whose law is free of the parameters | `standardise(page, law)` |
| Student's or Fisher's ratio of two such images | `ratio_of(page, problem, top, bottom)` |

Each tells its argument on the page. A rule that does not apply writes nothing.
"""

from __future__ import annotations

from ...derivation import sentence
from ...formula.tree import Formula
from ...formula.values import Unevaluable
from ...kernel.facts import Fact, Undecided
from ...kernel.sampling import Distributed, are_independent
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import NoMatch, first_match
from .cochran import linear_in_normal, residual_squares
from .extremes import beyond_extreme, extreme
from .generating import sum_of_terms
from .images import ratio_of, standardise
from .means import NoExpectation, mean_of
from .sums import Design

__all__ = ["Design", "NoExpectation", "law_of", "mean_of", "ratio_of", "standardise"]

RULES = (extreme, linear_in_normal, residual_squares, sum_of_terms, beyond_extreme)


def law_of(page: Page, problem: Problem, statistic: Formula) -> Fact[Distributed]:
    """The statistic is in the data and in names that the page defines. The fact says which image has the law."""
    if not are_independent(problem):
        raise Undecided(sentence("sampling.dependent"))
    try:
        return first_match(RULES, page, Design(page, problem), statistic)
    except (NoMatch, Unevaluable):
        raise Undecided(sentence("sampling.no_law", statistic=statistic)) from None
