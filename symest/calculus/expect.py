"""The mean of a formula under a law: by linearity, from the means of the statistics that it holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import sympy

from ..algebra.integrals import integrate, series
from ..algebra.matrices.operations import trace
from ..algebra.matrices.reading import read
from ..algebra.matrices.writing import write
from ..algebra.rewriting import shortest
from ..algebra.scalars import Scalars, has_arrays
from ..density import Law, LogDensity
from ..density.logarithm import exponential, logarithm
from ..density.split import Split, split
from ..density.terms import Term, terms_of, written
from ..density.values import at_value, by_cases, by_values, has_value, listed, memberships, only_member
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Context, Variable
from ..formula.tidy import ZERO, tidy
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..kernel.densities import is_finite, on_support, span_of, total
from ..kernel.expectations import (
    Expectation,
    dirichlet_moment,
    expected_density,
    instance,
    is_linear,
    linearity,
    mean_by_integral,
    normal_moment,
    wishart_statistic,
)
from ..kernel.facts import Fact, Undecided
from ..model.distributions import distribution
from ..model.families import WISHARTS
from ..narrate.page import Page
from ..rules import NoMatch, rule
from .condition import entry_index, entry_of, index_over, value_index
from .tails import censored_mean, simplest

Mean = Fact[Expectation]


def expect(page: Page, body: Formula, law: Law, known: Sequence[Mean] = ()) -> Mean:
    """The body may hold any members of the law's variate, one in each term. Nothing is displayed.

    `known` has means that are worked out already, perhaps under a name of their own.
    """
    form = _linear_form(page, body, law)
    means = {each.claim.body: each for each in known}
    means |= {statistic: mean(page, statistic, law) for statistic in form.statistics if statistic not in means}
    formula = _averaged(form, [each.claim for each in means.values()], on_support(page.context, law.claim.density))
    return linearity(page.context, law, body, form.formula, list(means.values()), formula)


def expect_log(page: Page, density: LogDensity, law: Law, known: Sequence[Mean] = ()) -> LogDensity:
    """The mean of a log-density over one of its variates, under a law that need not be its own."""
    return expected_density(page.context, density, expect(page, density.claim.formula, law, known))


def statistics(page: Page, body: Formula, law: Law) -> tuple[Formula, ...]:
    """Those whose means `expect` needs for this body. A square comes after its root."""
    return _linear_form(page, body, law).statistics


def moments(page: Page, law: Law) -> Iterator[Mean]:
    """The mean of the variate, and then that of its square."""
    x = entry_of(page, law.claim) if law.claim.law.family == "Dirichlet" else law.claim.variate
    yield mean(page, x, law)
    yield mean(page, square(x, page.context), law)


def square(x: Formula, context: Context) -> Formula:
    return x * t.Transpose(x) if has_arrays(x, context) else x**2


@frozen
class _Linear:
    """`formula` is linear in the `statistics`. `terms` has each term, its member of the variate, and its parts."""

    formula: Formula
    statistics: tuple[Formula, ...]
    terms: tuple[tuple[Term, Formula, Split], ...] = ()


def _linear_form(page: Page, body: Formula, law: Law) -> _Linear:
    try:
        if law.claim.law.family in WISHARTS:
            return _in_a_matrix(body, law.claim.name, law.claim.variate)
        is_label = is_finite(law.claim.law.support[0]) and law.claim.law.family != "unseen"
        return (_in_memberships if is_label else _in_statistics)(page, body, law)
    except NoMatch:
        raise Undecided(sentence("density.no_mean", statistic=body)) from None


def _in_memberships(page: Page, body: Formula, law: Law) -> _Linear:
    under, values = law.claim, law.claim.law.support[0]
    k = value_index(page, t.Listing((body, under.formula)), under.name, values)
    found = [has_value(under.variate, k)] if k else list(memberships(under.variate, listed(values)).values())
    found = [each for each in found if not isinstance(each, t.Group)]

    def is_sorted(node: Formula) -> bool:
        match node:
            case t.Call("indicator", (t.Relation((label, value), ("=",)),)) if k and label == under.variate:
                return under.name.text not in t.free_names(value)
        random = [part for part in node.children() if under.name.text in t.free_names(part)]
        return node in found or is_linear(node, random) and all(map(is_sorted, random))

    if under.name.text in t.free_names(body) and not is_sorted(body):
        body = by_values(body, under.name, values, k, on_support(page.context, under.density))
    return _Linear(body, tuple(found))


def _in_a_matrix(body: Formula, name: Name, x: Formula) -> _Linear:
    """A quadratic form or a trace is linear in the matrix, or in its inverse, as it stands."""

    def found(node: Formula) -> list[Formula]:
        members = (part for part in node.walk() if isinstance(part, t.Index) and part.base == name)
        if (own := t.substitute(node, dict.fromkeys(members, x))) in (x, x**-1, t.call("log", t.call("det", x))):
            return [own]
        random = [part for part in node.children() if name in part.walk()]
        if random and not is_linear(node, random):
            raise NoMatch
        return [statistic for part in random for statistic in found(part)]

    return _Linear(body, tuple(dict.fromkeys(found(body))))


def _in_statistics(page: Page, body: Formula, law: Law) -> _Linear:
    under = law.claim
    own = entry_of(page, under) if under.law.family == "Dirichlet" else under.variate
    context, terms, linear, needed = on_support(page.context, under.density), [], [], []
    for term in terms_of(by_cases(body, under.name, context)):
        x = only_member(term.body, under.name)
        parts = split(term.body, x, context) if term.holds(under.name) else Split({}, term.body)
        products = (_inner(coefficient, statistic, context) for statistic, coefficient in parts.coefficients.items())
        linear.append(Term(t.add(*products, parts.remainder), term.spans))
        terms.append((term, x, parts))
        needed += [t.substitute(statistic, {x: own}) for statistic in parts.coefficients]
    if square(own, context) in needed and under.law.family in ("Normal", "MultivariateNormal"):
        needed.append(own)
    ordered = sorted(dict.fromkeys(needed), key=lambda x: (root_of(x, needed, context) is not None, x != own))
    return _Linear(written(linear), tuple(ordered), tuple(terms))


def root_of(statistic: Formula, among: Iterable[Formula], context: Context) -> Formula | None:
    """The one of them whose square this is."""
    return next((each for each in among if square(each, context) == statistic), None)


def _inner(coefficient: Formula, statistic: Formula, context: Context) -> Formula:
    """Their product if they are numbers, and otherwise the sum of the products of their entries."""
    if not has_arrays(statistic, context) or isinstance(statistic, t.Call):
        return t.Group(coefficient) * t.Group(statistic)
    return t.call("tr", t.Transpose(coefficient) * t.Group(statistic))


@rule
def _averaged(form: _Linear, means: Sequence[Expectation], context: Context) -> Formula:
    """A quadratic keeps its form, at the mean, and gains a multiple of the variance."""

    def of(node: Formula) -> Formula:
        found = (instance(each, node, context) for each in means)
        return next(filter(None, found), None) or node.map(of)

    if not form.terms:
        return tidy(of(form.formula))
    scalars, terms = Scalars(context), list[Term]()
    for term, member, parts in form.terms:
        roots = (x for x in (member, *parts.coefficients) if set(parts.coefficients) <= {x, square(x, context)})
        known = (x for x in roots if any(instance(each, x, context) for each in means))
        if x := next((x for x in known if _enters_through(x, member, term.body)), None):
            bodies = [t.substitute(term.body, {x: of(x)})]
            if (weight := parts.coefficients.get(square(x, context))) is not None:
                variance = spread(of(x), of(square(x, context)), context)
                bodies.append(_traced(weight * variance, context) if has_arrays(x, context) else weight * variance)
        else:
            bodies = [
                *(_inner(c, of(statistic), context) for statistic, c in parts.coefficients.items()),
                parts.remainder,
            ]
        for body in bodies:
            body = body if body == term.body or body == ZERO else scalars.write(scalars.sympy(body))
            terms += map(counted, terms_of(body, term.spans))
    return tidy(written(term for term in terms if term.body != ZERO))


def _enters_through(statistic: Formula, member: Formula, body: Formula) -> bool:
    return member not in t.substitute(body, {statistic: ZERO}).walk()


def _traced(matrix: Formula, context: Context) -> Formula:
    """tr(u uᵀ V) is uᵀ V u."""

    def turned(node: Formula) -> Formula:
        match node:
            case t.Call("tr", (t.Mul((u, t.Transpose(v), *rest)),)) if u == v:
                return t.mul(t.Transpose(u), *rest, u)
        return node.map(turned)

    return turned(write(trace(read(matrix, context, hold=True))))


def counted(term: Term) -> Term:
    """Σ_n c is N c."""
    idle = [span for span in term.spans if span.index.text not in t.free_names(term.body)]
    count, size = t.mul(*(span.count for span in idle)), term.body.body if isinstance(term.body, t.Neg) else term.body
    match size:
        case t.Mul((t.Div(top, bottom), *others)):
            size = t.mul(count * top / bottom, *others)
        case t.Div(top, bottom):
            size = count * top / bottom
        case _:
            size = count * size
    signed = tidy(-size if isinstance(term.body, t.Neg) else size)
    return Term(signed, tuple(span for span in term.spans if span not in idle)) if idle else term


@rule
def spread(first: Formula, second: Formula, context: Context) -> Formula:
    """The variance, or the covariance, from the means of the variate and of its square."""
    if isinstance(first, t.Cases) and isinstance(second, t.Cases):
        pairs = zip(first.cases, second.cases)
        return t.Cases(tuple((spread(a, b, context), when) for (a, when), (b, _) in pairs))
    squared = square(first, context)
    if isinstance(second, t.Add) and squared in second.terms:
        return t.add(*(term for term in second.terms if term != squared))
    return simplest(second - squared, context)


def mean(page: Page, statistic: Formula, law: Law) -> Mean:
    """Of a function of the law's own member."""
    under, support, x = law.claim, law.claim.law.support[0], law.claim.variate
    if under.law.family == "unseen":
        return censored_mean(page.context, statistic, law)
    if under.law.family in WISHARTS:
        return wishart_statistic(page.context, law, statistic)
    if under.law.family == "Dirichlet":
        k = entry_index(page, under.name, *(span.index for span in under.spans))
        return dirichlet_moment(page.context, law, statistic, k)
    if page.context.variables[under.name.text].shape or under.law.family == "Normal" and statistic in (x, x**2):
        return normal_moment(page.context, law, statistic)
    if is_finite(support):
        return mean_by_integral(page.context, law, statistic, _finite_mean(page, statistic, law))
    formula, conditions = _standard_mean(page, statistic, law)
    return mean_by_integral(page.context, law, statistic, formula, *conditions)


@rule
def _finite_mean(page: Page, statistic: Formula, law: Law) -> Formula:
    """The mean of a membership is the probability of that value: its weight over the total weight."""
    under, support, z = law.claim, law.claim.law.support[0], law.claim.variate
    context, values = on_support(page.context, under.density), listed(support)
    match statistic:
        case t.Call("indicator", (t.Relation((label, value), ("=",)),)) if label == z:
            pass
        case _ if statistic == z and set(values) == {ZERO, t.number(1)}:
            value = t.number(1)
        case _:
            used = (node for node in (statistic * under.formula).walk() if isinstance(node, Name))
            return total(statistic * under.formula, z, index_over(page, support, *used), support)
    if under.law.family != "pmf" or not isinstance(under.formula, t.Div):
        return exponential(at_value(t.call("log", under.formula), z, value, context))
    log = logarithm(under.formula.numerator, context)

    def weight(value: Formula) -> Formula:
        return exponential(written(x for x in terms_of(at_value(log, z, value, context)) if x.body not in common))

    is_index = isinstance(value, Name)
    places = (
        [value, index_over(page, context.variables[value.text].range, value)] if isinstance(value, Name) else values
    )
    common = set.intersection(*({x.body for x in terms_of(at_value(log, z, v, context))} for v in places))
    if is_index and isinstance(j := places[1], Name):
        return weight(value) / span_of(j, page.context).fold("sum", weight(j))
    return weight(value) / t.add(*map(weight, memberships(z, values)))


@rule
def _standard_mean(page: Page, statistic: Formula, law: Law) -> tuple[Formula, tuple[Relation, ...]]:
    """The integral is done once for any arguments of the family, however long these ones are."""
    under, x = law.claim, Name("any:x")
    arguments, support = list(under.law.standard.values()), under.law.support[0]
    letters = [Name(f"any:a{k}") for k in range(len(arguments))]
    ranges = (POSITIVE if _is_positive(page, law, argument) else REALS for argument in arguments)
    with page.scope():
        page.declare(Variable(x, support.interior()), *map(Variable, letters, ranges))
        density = distribution(under.law.family, x, *letters).density
        assert density is not None
        body = page.sympy(t.substitute(statistic, {under.variate: x}) * density)
        low, high = (
            page.sympy(end) if end else side * sympy.oo for end, side in ((support.low, -1), (support.high, 1))
        )
        found = (series if support.integer else integrate)(body, page.sympy(x), low, high)
        if found.status != "finite":
            raise Undecided(sentence("density.no_mean", statistic=statistic))
        parts = [page.write(each) for each in (shortest(found.reduced), *found.conditions)]
    formula, *positive = (page.scalars().simplified(t.substitute(p, dict(zip(letters, arguments)))) for p in parts)
    return formula, tuple(map(_above_zero, positive))


def _above_zero(size: Formula) -> Relation:
    match size:
        case t.Add((first, t.Neg(second))):
            return t.chain(first, ">", second)
    return t.chain(size, ">", 0)


def _is_positive(page: Page, law: Law, argument: Formula) -> bool:
    with page.scope(law.context):
        return bool(page.scalars().holds(t.chain(argument, ">", 0)))
