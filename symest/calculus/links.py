"""Marginalising and conditioning for laws in a chain, where a normal law is kept by its moments and may be singular."""

from __future__ import annotations

from collections.abc import Mapping

from ..algebra.matrices.expression import SCALAR, Expression, Symbol
from ..algebra.matrices.lemmas import linear
from ..algebra.matrices.operations import promote
from ..algebra.matrices.reading import read, shape_of
from ..algebra.matrices.writing import write
from ..density import laws
from ..density.logarithm import logarithm
from ..density.split import split
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import REALS, Context
from ..formula.tree import Formula, Name
from ..kernel.chains import BY_MOMENTS, Link, Moments, averaged, declared_link, inverted
from ..kernel.densities import is_finite
from ..kernel.facts import Fact, Undecided
from ..model.problem import Sample
from ..narrate.page import Page
from ..rules import NoMatch, rule


def link_of(page: Page, sample: Sample, names: Mapping[Formula, Name], parent: Name) -> Fact[Link]:
    law, moments = sample.distribution, None
    if (
        law.density
        and law.family not in (*BY_MOMENTS, "Point")
        and not is_finite(page.context.variables[parent.text].range)
    ):
        moments = moments_of(t.substitute(law.density, names), names[law.variates[0]], page.context)
    return declared_link(page.context, sample, names, parent, moments)


def marginalise(page: Page, link: Fact[Link], belief: Fact[Link], index: Name) -> Fact[Link]:
    """The law of the link's variate. `index` is free to run over the states."""
    return averaged(page.context, link, belief, link.claim.moments and write(design(link.claim, page.context)), index)


def condition(page: Page, link: Fact[Link], belief: Fact[Link], index: Name) -> Fact[Link]:
    """The law of the link's parent, given its variate."""
    return inverted(page.context, link, belief, link.claim.moments and write(design(link.claim, page.context)), index)


@rule
def moments_of(density: Formula, variate: Name, context: Context) -> Moments:
    """Of a density that is normal by its form."""
    try:
        found = split(logarithm(density, context), variate, context)
        named = laws.RULES[bool(context.variables[variate.text].shape)](found, variate, REALS, context)
    except NoMatch:
        raise Undecided(sentence("kalman.not_linear")) from None
    mean, covariance = named.arguments
    return mean, covariance


@rule
def design(link: Link, context: Context) -> Expression:
    """The coefficient of the parent in the mean."""
    assert link.moments and link.parent
    parent = Symbol(link.parent, shape_of(context.variables[link.parent.text]))
    try:
        mean = read(link.moments[0], context)
        form = linear(promote(mean, link.parent) if parent.shape == SCALAR else mean, parent)
    except NoMatch:
        raise Undecided(sentence("kalman.not_linear")) from None
    if not form.left.terms:
        raise Undecided(sentence("kalman.not_linear"))
    return form.left
