"""Bayes' rule for the class of a new observation, and the discriminant that follows from it."""

from __future__ import annotations

import sympy

from ...algebra.scalars import has_arrays
from ...algebra.sums import Summation
from ...calculus.joint.factors import Factoriser, log_terms
from ...density.logarithm import logarithm
from ...density.terms import terms_of
from ...density.terms import written as written_terms
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation, call, equal, free_names, number, substitute
from ...kernel.classes import bayes_rule, class_given_covariates
from ...kernel.facts import Fact, Undecided
from ...model.problem import Distribution
from ...narrate.page import Page
from .boundary import two_classes
from .fitted import context_of, observed, share
from .labels import Classes, Label, hat, of_class, written

MAX_LISTED = 4  # class probabilities that are named in a sentence


def decision_rule(page: Page, classes: Classes) -> Fact[Relation]:
    if classes.sample is None:
        raise Undecided(sentence("classes.no_shares", label=classes.name))
    k, x = classes.k, classes.new_point
    head = classes.probability(equal(classes.name, k), given=x)
    direct = not observed(classes, k)
    page.section("bayes", sentence("classes.bayes"))
    if direct:
        page.say("classes.direct", x=x, fitted=bool(classes.problem.parameters))
        page.state(rule := class_given_covariates(page.context, head, share(classes, k)))
        return rule
    j = page.fresh(*(letter for letter in "jml" if letter != k.text))
    rule = bayes_rule(page.context, head, classes.share, classes.conditional, lambda term: classes.total(term, j))
    listed = classes.sample.distribution.table or len(classes.labels) == 2
    labels: tuple[Label, ...] = classes.labels if listed else (k,)
    shares = tuple(equal(classes.share(label), share(classes, label)) for label in labels if len(labels) <= MAX_LISTED)
    page.say("classes.shares", x=x, share=classes.share(k), k=k, shares=shares)
    page.say("classes.posterior", fitted=bool(classes.problem.parameters))
    page.state(rule)
    page.say("classes.most_probable")

    page.section("decision-rule", sentence("classes.rule"))
    g = page.fresh("g", "delta", "h")
    pair: list[Label] = list(classes.labels) if len(classes.labels) == 2 else []
    statistics = [
        Variable(x.name) for text, x in page.context.variables.items() if text not in classes.problem.variables
    ]
    with page.scope(context_of(classes, [k, *pair])):
        page.declare(*(variable for variable in statistics if variable.name.text not in page.context.variables))
        page.declare(*(Variable(classes.share(label), Range(number(0), number(1))) for label in (k, *pair)))
        page.declare(Variable(k, classes.problem.variables[classes.name.text].range))
        body = _discriminant(page, classes, of_class(g, k)(*x))
        if pair and body is not None:
            bodies = {of_class(g, label)(*x): substitute(body, _relabelled(classes, label)) for label in pair}
            two_classes(page, classes, bodies)
    return rule


def _relabelled(classes: Classes, label: Label) -> dict[Formula, Formula]:
    names = [(of_class(name, classes.k), of_class(name, label)) for name in (classes.probability, *classes.per_class)]
    return {**dict(names), **{hat(old): hat(new) for old, new in names}, classes.k: written(label)}


def _discriminant(page: Page, classes: Classes, head: Formula) -> Formula | None:
    """log(P_k p(x | k)) without the terms that all classes share. None if the support depends on the class."""
    distributions, k = observed(classes, classes.k), classes.k
    own = {name.text for name in _relabelled(classes, k) if isinstance(name, Name)}
    supports = [relation for each in distributions for relation in each.bounds(page.context)]
    moving = tuple(relation for relation in supports if free_names(relation) & own)
    page.assume(*supports)
    page.let(classes.conditional(k), t.mul(*(d.density for d in distributions if d.density)))
    terms = [call("log", classes.share(k)), *(term for d in distributions for term in _log_terms(page, d, own))]
    page.say("classes.logarithm", where=moving, independent=len(distributions) > 1)
    page.show(equal(call("log", classes.share(k) * classes.conditional(k)), t.add(*terms)))
    pieces = [piece for term in terms for piece in _opened(page, classes, term, own)]
    body = t.add(*(piece for piece in pieces if free_names(piece) & own))
    common = t.add(*(piece for piece in pieces if not free_names(piece) & own))
    page.checked(equal(t.add(*terms), body + common))
    if common == number(0) and len(pieces) == len(terms):
        page.let(head, body)
        page.say("classes.is_discriminant", head=head, k=k)
    else:
        page.say("classes.discriminant", opened=len(pieces) > len(terms), dropped=common != number(0), k=k)
        page.define(head, body)
    if moving:
        page.say("classes.outside")
    elif (degree := _vector_degree(classes, body)) in (1, 2):
        page.say("classes.linear" if degree == 1 else "classes.quadratic")
    return None if moving else body


def _log_terms(page: Page, distribution: Distribution, own: set[str]) -> list[Formula]:
    assert distribution.density is not None
    if distribution.family == "MultivariateNormal":
        (x,), (mean, covariance) = distribution.variates, distribution.standard.values()
        assert isinstance(x, Name)
        half, dimension, residual = number(1) / 2, page.context.variables[x.text].shape[0], tidy(x - mean)
        covariance = covariance.map(lambda part: t.Identity(dimension) if isinstance(part, t.Identity) else part)
        constant = -(dimension / 2 * call("log", 2 * t.PI))
        if isinstance(covariance, t.Identity):
            return [constant, -(half * t.Transpose(residual) * residual)]
        form = t.Transpose(residual) * covariance**-1 * residual
        return [constant, -(half * call("log", call("det", covariance))), -(half * form)]
    if distribution.table or distribution.family == "Categorical":
        return [call("log", distribution.density)]
    if has_arrays(distribution.variates[0], page.context):
        return [written_terms([term]) for term in terms_of(logarithm(distribution.density, page.context))]
    summation = Summation((page.sympy(distribution.variates[0]),), frozenset(own))
    return log_terms(page, Factoriser(page, summation).powers(distribution.density))


def _opened(page: Page, classes: Classes, term: Formula, own: set[str]) -> list[Formula]:
    """Multiplied out, if that frees a part in the new observation that is the same for all classes."""
    features = {name.text for name in classes.sequences}
    if isinstance(term, t.Call | t.Fold) or not (free_names(term) & own and free_names(term) & features):
        return [term]
    if any(isinstance(node, t.Transpose) for node in term.walk()):
        from ...algebra.matrices.reading import multiplied_out

        pieces = multiplied_out(term, page.context)
    else:
        expanded = sympy.expand(page.sympy(term), log=False, power_exp=False, power_base=False)
        pieces = list(page.write(expanded).children()) if expanded.is_Add else [term]
    return pieces if any(free_names(piece) & features and not free_names(piece) & own for piece in pieces) else [term]


def _vector_degree(classes: Classes, body: Formula) -> int | None:
    """In the new observation, if that is one normal vector."""
    sample, *others = classes.features
    if others or sample.distribution.family != "MultivariateNormal":
        return None
    return max(sum(node == sample.names[0] for node in term.walk()) for term in body.children())
