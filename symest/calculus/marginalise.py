"""The density of the other variates, once one is summed or integrated out."""

from __future__ import annotations

from ..density import Law, LogDensity
from ..density.logarithm import logarithm
from ..density.split import split
from ..density.terms import terms_of, written
from ..formula import tree as t
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name
from ..kernel.densities import marginal, on_support, summed
from ..narrate.page import Page
from ..rules import rule
from .condition import condition, members_of


def marginalise(page: Page, density: LogDensity, name: Name) -> LogDensity:
    """The joint density over the conditional one, in which the variate cancels. Nothing is displayed."""
    law = condition(page, density, name)
    return marginal(page.context, law, _quotient(page, density, law))


@rule
def _quotient(page: Page, density: LogDensity, law: Law) -> Formula:
    given, own = law.claim, members_of(page, density.claim.formula, law.claim.name)
    if given.law.family == "pmf":  # a weight over the total weight
        assert isinstance(given.formula, t.Div)
        each: Formula = t.call("log", given.formula.denominator)
    else:  # the statistics have the same coefficients in both, so the remainders are all that differ
        context = on_support(page.context, density.claim)
        above, below = (split(part, given.variate, context) for part in (own.body, logarithm(given.formula, context)))
        each = above.remainder - below.remainder
    return written(terms_of(tidy(own.rest + summed(each, own.spans))))
