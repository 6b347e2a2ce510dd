"""The law of one variate, or of each of its members, given all the others."""

from __future__ import annotations

from contextlib import suppress

from ..algebra.scalars import Scalars
from ..density import Law, LogDensity, laws
from ..density.logarithm import exponential
from ..density.split import split
from ..density.terms import Members, by_components, by_members, labels_of, terms_of, written
from ..density.values import by_cases, listed
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, Range, Variable, integers
from ..formula.tree import Formula, Name
from ..judge.claims import Comparison
from ..kernel.densities import (
    Conditional,
    bayes,
    bound_around,
    cut_from,
    entry,
    for_each,
    is_finite,
    member,
    normalised_by_sum,
    on_support,
    recognised,
    summed,
)
from ..kernel.facts import Fact, Undecided, confirm
from ..model.problem import Distribution
from ..narrate.page import Page
from ..rules import NoMatch, first_match


def proportional(page: Page, density: LogDensity, *names: Name) -> LogDensity:
    """The conditional density of the names, up to a factor: the terms that hold them."""
    return bayes(page.context, density, names, written(x for x in terms_of(density.claim.formula) if x.holds(*names)))


def condition(page: Page, density: LogDensity, name: Name) -> Law:
    """Raises `Undecided` unless the law is a standard one or has finitely many values. Nothing is displayed."""
    with suppress(NoMatch):
        own = members_of(page, density.claim.formula, name)
        return first_match((_finite, _on_simplex, _standard), page, density, name, own)
    raise Undecided(sentence("density.unrecognised", name=name))


def truncation(page: Page, density: LogDensity, name: Name) -> Fact[Distribution] | None:
    """The standard law of a number that its conditional is, but for a smaller range."""
    if page.context.variables[name.text].shape:
        return None
    for support in dict.fromkeys(kernel.support for kernel in laws.KERNELS if kernel.support):
        with suppress(NoMatch, Undecided):
            own = members_of(page, density.claim.formula, name)
            named = _named(page, density, name, own, support)
            return cut_from(page.context, density, name, named.family, named.arguments, *own.spans)
    return None


def members_of(page: Page, formula: Formula, name: Name) -> Members:
    """A component that a label chooses, as in μ[z_n], is a member once the terms are sorted by the label's value."""
    variable = page.context.variables[name.text]
    whole, formula = formula, formula if is_finite(variable.range) else by_cases(formula, name, page.context)
    for label in labels_of(formula, name) if variable.length else ():
        values = page.context.variables[min(t.free_names(label.base))].range
        k = index_over(page, integers(values.formulas[0], values.formulas[-1]), *bound_around(formula, label))
        formula = by_components(formula, label, k, page.context)
    if variable.structure == "simplex" and not variable.length:
        for label in labels_of(formula, name):
            formula = by_components(formula, label, entry_index(page, name), page.context)
    elif not variable.length:
        if formula != whole:
            confirm(Comparison(whole, "=", formula), page.context)
        return Members((), *_apart(formula, name))
    found = by_members(formula, name)
    confirm(Comparison(whole, "=", summed(found.body, found.spans) + t.Group(found.rest)), page.context)
    return found


def index_over(page: Page, range: Range, *besides: Name) -> Name:
    """An index that runs over the range: one of ours that does so already, or a new one."""
    for variable in page.context.variables.values():
        if (variable.role, variable.range) == ("index", range) and variable.name not in besides:
            return variable.name
    index = page.fresh(*(letter for letter in "kjlmic" if Name(letter) not in besides))
    page.declare(Variable(index, range, "index"))
    return index


def entry_of(page: Page, law: Conditional) -> t.Index:
    """p_j of a vector p, or p_{k,j} of each of several."""
    return entry(law.variate, entry_index(page, law.name, *(span.index for span in law.spans)))


def entry_index(page: Page, name: Name, *besides: Name) -> Name:
    return index_over(page, integers(1, page.context.variables[name.text].shape[0]), *besides)


def value_index(page: Page, formula: Formula, name: Name, values: Range) -> Name | None:
    """An index over the values of a finite variate, unless they are few and choose no component."""
    labels = (x for node in formula.walk() if isinstance(node, t.Index) for x in node.indices)
    chooses = any(name.text in t.free_names(label) for label in labels)
    given = listed(values)
    if given and not (chooses and given == tuple(map(t.number, range(int(page.value(given[0])), 99)))[: len(given)]):
        return None
    low, high = (given[0], given[-1]) if given else values.formulas
    return index_over(page, integers(low, high), *bound_around(formula, name))


def _apart(formula: Formula, name: Name) -> tuple[Formula, Formula]:
    terms = list(terms_of(formula))
    return written(x for x in terms if x.holds(name)), written(x for x in terms if not x.holds(name))


def _finite(page: Page, density: LogDensity, name: Name, own: Members) -> Law:
    if not is_finite(range := density.claim.ranges[name]):
        raise NoMatch
    used = (node for node in own.body.walk() if isinstance(node, Name))
    first = value_index(page, own.body, name, range)  # it is kept for the value in question, as k in Σ_j
    index = index_over(page, range, *used, *filter(None, [first])) if not range.values else Name("any:k")
    return normalised_by_sum(page.context, density, name, exponential(own.body), own.rest, index, *own.spans)


def _on_simplex(page: Page, density: LogDensity, name: Name, own: Members) -> Law:
    """Σ_k (α_k - 1) log p_k. The concentration is a vector with a formula for each entry, so it gets a name."""
    variable = page.context.variables[name.text]
    if variable.structure != "simplex" or len(own.spans) != len(variable.length) + 1:
        raise NoMatch
    x, context, rows = member(Name(name.text), own.spans), on_support(page.context, density.claim), own.spans[:-1]
    coefficients = split(own.body, x, context).coefficients
    if list(coefficients) != [t.call("log", x)]:
        raise NoMatch
    alpha = page.fresh("alpha", "tilde:alpha", "beta", "gamma", bold=True)
    page.declare(for_each(Variable(alpha, POSITIVE, "statistic", variable.shape), rows))
    page.let(member(Name(alpha.text), own.spans), Scalars(context).simplified(coefficients[t.call("log", x)] + 1))
    return recognised(page.context, density, name, "Dirichlet", [member(alpha, rows)], *rows)


def _standard(page: Page, density: LogDensity, name: Name, own: Members) -> Law:
    named = _named(page, density, name, own, density.claim.ranges[name])
    return recognised(page.context, density, name, named.family, named.arguments, *own.spans)


def _named(page: Page, density: LogDensity, name: Name, own: Members, support: Range) -> laws.Named:
    context, variate = on_support(page.context, density.claim), member(name, own.spans)
    rule = laws.RULES[len(context.variables[name.text].shape)]
    return rule(split(own.body, variate, context), variate, support, context)
