"""The law of one variate, or of each of its members, given all the others."""

from __future__ import annotations

from contextlib import suppress

from ..density import Law, LogDensity, laws
from ..density.logarithm import exponential
from ..density.split import split
from ..density.terms import Members, by_components, by_members, labels_of, terms_of, written
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import Range, Variable, integers
from ..formula.tree import Formula, Name
from ..kernel.densities import bayes, is_finite, member, normalised_by_sum, on_support, recognised
from ..kernel.facts import Undecided
from ..narrate.page import Page
from ..rules import NoMatch, first_match


def proportional(page: Page, density: LogDensity, *names: Name) -> LogDensity:
    """The conditional density of the names, up to a factor: the terms that hold them."""
    return bayes(page.context, density, names, written(x for x in terms_of(density.claim.formula) if x.holds(*names)))


def condition(page: Page, density: LogDensity, name: Name) -> Law:
    """Raises `Undecided` unless the law is a standard one or has finitely many values. Nothing is displayed."""
    with suppress(NoMatch):
        own = members_of(page, density, name)
        return first_match((_finite, _standard), page, density, name, own)
    raise Undecided(sentence("density.unrecognised", name=name))


def members_of(page: Page, density: LogDensity, name: Name) -> Members:
    """A component that a label chooses, as in μ[z_n], is a member once the terms are sorted by the label's value."""
    formula, variable = density.claim.formula, page.context.variables[name.text]
    for label in labels_of(formula, name) if variable.length else ():
        assert variable.length[0]
        formula = by_components(formula, label, index_over(page, integers(1, variable.length[0])), page.context)
    return by_members(formula, name) if variable.length else Members((), *_apart(formula, name))


def index_over(page: Page, range: Range, *besides: Name) -> Name:
    """An index that runs over the range: one of ours that does so already, or a new one."""
    for variable in page.context.variables.values():
        if (variable.role, variable.range) == ("index", range) and variable.name not in besides:
            return variable.name
    index = page.fresh("k", "j", "l", "m")
    page.declare(Variable(index, range, "index"))
    return index


def _apart(formula: Formula, name: Name) -> tuple[Formula, Formula]:
    terms = list(terms_of(formula))
    return written(x for x in terms if x.holds(name)), written(x for x in terms if not x.holds(name))


def _finite(page: Page, density: LogDensity, name: Name, own: Members) -> Law:
    if not is_finite(range := density.claim.ranges[name]):
        raise NoMatch
    used = (node for node in own.body.walk() if isinstance(node, Name))
    index = index_over(page, range, *used)
    return normalised_by_sum(page.context, density, name, exponential(own.body), index, *own.spans)


def _standard(page: Page, density: LogDensity, name: Name, own: Members) -> Law:
    context, variate = on_support(page.context, density.claim), member(name, own.spans)
    found = split(own.body, variate, context)
    rule = laws.RULES[bool(context.variables[name.text].shape)]
    named = rule(found, variate, density.claim.ranges[name], context)
    return recognised(page.context, density, name, named.family, named.arguments, *own.spans)


def named(law: Law) -> Formula:
    """`Gamma(a + S, b + N)`."""
    found = law.claim.law
    return t.Apply(Name(f"rm:{found.family}"), tuple(found.standard.values()))
