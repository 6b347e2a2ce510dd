"""The density of the other variates, once one is summed or integrated out."""

from __future__ import annotations

from ...density import Law, LogDensity
from ...density.logarithm import logarithm
from ...density.split import split
from ...density.terms import terms_of, written
from ...density.values import summed_out
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...kernel.densities import marginal, on_support, summed
from ...narrate.page import Page
from ...rules import rule
from ..condition import condition, members_of, value_index


def marginalise(page: Page, density: LogDensity, name: Name) -> LogDensity:
    """The joint density over the conditional one, in which the variate cancels. Nothing is displayed."""
    law = condition(page, density, name)
    return marginal(page.context, law, quotient(page, density, law))


@rule
def quotient(page: Page, density: LogDensity, law: Law) -> Formula:
    given, own = law.claim, members_of(page, density.claim.formula, law.claim.name)
    context = on_support(page.context, density.claim)
    if given.law.family == "pmf":
        values = given.law.support[0]
        return summed_out(own, given.variate, values, value_index(page, own.body, given.name, values), context)
    # The statistics have the same coefficients in both, so the remainders are all that differ.
    above, below = (split(part, given.variate, context) for part in (own.body, logarithm(given.formula, context)))
    return written(terms_of(tidy(own.rest + summed(above.remainder - below.remainder, own.spans))))
