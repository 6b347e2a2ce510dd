"""Bayes' rule for the class of a new observation, and the decision rule that follows from it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy

from ...algebra.sums import Summation
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import Context, Range, Variable
from ...formula.numerals import stated
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, call, chain, equal, free_names, number, substitute
from ...formula.values import Undefined, Unevaluable, Value
from ...model.problem import Distribution
from ..likelihood.factors import Factoriser, log_terms, times
from ..page import Page, Undecided
from .labels import Classes, Label, of_class, parts, restated, written
from .table import hat


def fitted(classes: Classes, distribution: Distribution, label: Label) -> Distribution:
    """That of a new observation in this class, with hats on the parameters."""
    problem = classes.problem
    changes: dict[Formula, Formula] = {name: hat(name) for name in problem.parameters}
    for name in classes.per_class:
        own = of_class(name, label)
        changes[name[classes.label]] = hat(own) if name in problem.parameters else own
    changes |= {name[classes.index]: name for name in classes.sequences}
    return restated(distribution, changes | {classes.label: written(label)})


def observed(classes: Classes, label: Label) -> list[Distribution]:
    """A feature that the new observation lacks integrates to 1, so it drops out."""
    given = classes.problem.classify
    samples = [sample for sample in classes.features if any(name.text in given for name in sample.names)]
    needed = free_names(t.Listing(tuple(parts(s.distribution) for s in (*samples, classes.sample) if s)))
    if missing := tuple(name for name in classes.sequences if name.text in needed and name.text not in given):
        raise Undecided(sentence("classes.incomplete", names=missing))
    return [fitted(classes, sample.distribution, label) for sample in samples]


def share(classes: Classes, label: Label) -> Formula:
    """The probability of the class before the features are seen."""
    assert classes.sample is not None
    distribution = fitted(classes, classes.sample.distribution, label)
    assert distribution.density is not None
    if not isinstance(label, Name) and distribution.table:
        return next(p for value, p in distribution.table if value == number(label))
    zero, one = number(0), number(1)
    return tidy(substitute(distribution.density, {one - zero: one, one - one: zero}))


def context_of(classes: Classes, labels: list[Label]) -> Context:
    """Any values of the estimates inside their ranges, and any new observation."""
    problem, variables = classes.problem, []
    for text, variable in problem.variables.items():
        inner = replace(variable, length=(), range=variable.range.interior())
        names = (
            [of_class(variable.name, label) for label in labels]
            if variable.name in classes.per_class
            else [variable.name]
        )
        variables += [replace(inner, name=hat(name) if variable.role == "parameter" else name) for name in names]
    return Context().declare(*variables)


def estimates(classes: Classes, values: Mapping[str, Value]) -> dict[str, Value]:
    """Under the names that `fitted` uses."""
    names = [
        of_class(n, label) if n in classes.per_class else n
        for n in classes.problem.parameters
        for label in classes.labels
    ]
    return {**values, **{hat(name).text: values[name.text] for name in names if name.text in values}}


def decision_rule(page: Page, classes: Classes, values: Mapping[str, Value]) -> None:
    if classes.sample is None:
        raise Undecided(sentence("classes.no_shares", label=classes.name))
    k, j = classes.k, page.fresh(*(letter for letter in "jml" if letter != classes.k.text))
    x = tuple(name for name in classes.sequences if name.text in classes.problem.classify)
    p, weight, g = page.fresh("p", "f", "q"), page.fresh("P", "Q", "W"), page.fresh("g", "delta", "h")
    direct = not observed(classes, k)

    def joint(label: Label) -> Formula:
        return of_class(weight, label) * p(*x, given=[equal(classes.name, written(label))])

    page.section("bayes", sentence("classes.bayes"))
    head = p(equal(classes.name, k), given=x)
    page.results["class"] = Result("closed", t.Optimum("argmax", head, (k,)))
    if direct:
        page.say("classes.direct", x=x)
        page.given(equal(head, share(classes, k)))
        page.results["class_probability"] = Result("closed", share(classes, k))
        return
    posterior = joint(k) / classes.total(joint, j)
    page.say("classes.posterior", x=x, share=of_class(weight, k), k=k, fitted=bool(classes.problem.parameters))
    page.cite("bayes", equal(head, posterior))
    page.results["class_probability"] = Result("closed", posterior)
    page.say("classes.most_probable")

    page.section("decision-rule", sentence("classes.rule"))
    pair: list[Label] = list(classes.labels) if len(classes.labels) == 2 else []
    with page.scope(context_of(classes, [k, *pair])):
        page.declare(*(Variable(of_class(weight, label), Range(number(0), number(1))) for label in (k, *pair)))
        page.declare(Variable(k, classes.problem.variables[classes.name.text].range))
        body = _discriminant(page, classes, of_class(g, k)(*x), of_class(weight, k), joint(k), len(x) > 1)
        if pair and body is not None:
            for label in pair:
                page.let(of_class(g, label)(*x), substitute(body, _relabelled(classes, weight, label)))
            shares = {of_class(weight, label): share(classes, label) for label in pair}
            with suppress(Unevaluable):
                _two_classes(page, classes, [of_class(g, label)(*x) for label in pair], shares, values)


def _relabelled(classes: Classes, weight: Name, label: Label) -> dict[Formula, Formula]:
    names = [(of_class(name, classes.k), of_class(name, label)) for name in (weight, *classes.per_class)]
    return {**dict(names), **{hat(old): hat(new) for old, new in names}, classes.k: written(label)}


def _discriminant(
    page: Page, classes: Classes, head: Formula, weight: Name, joint: Formula, several: bool
) -> Formula | None:
    """log(P_k p(x | k)) without the terms that all classes share. None if the support depends on the class."""
    distributions, k = observed(classes, classes.k), classes.k
    own = {
        k.text,
        weight.text,
        *(n.text for name in classes.per_class for n in (of_class(name, k), hat(of_class(name, k)))),
    }
    supports = [r.relation(x) for d in distributions for x, r in zip(d.variates, d.support)]
    moving = tuple(relation for relation in supports if relation and free_names(relation) & own)
    page.assume(*filter(None, supports))
    density = t.mul(*(distribution.density for distribution in distributions if distribution.density))
    page.let(list(joint.children())[1], density)
    terms = [call("log", weight), *(term for d in distributions for term in _log_terms(page, d, own))]
    page.say("classes.logarithm", several=several, where=moving)
    page.show(equal(call("log", joint), t.add(*terms)))
    pieces = [piece for term in terms for piece in _opened(page, classes, term, own)]
    body = t.add(*(piece for piece in pieces if free_names(piece) & own))
    common = t.add(*(piece for piece in pieces if not free_names(piece) & own))
    page.checked(equal(t.add(*terms), body + common))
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
        form = t.Transpose(residual) * covariance**-1 * residual
        return [
            -(dimension / 2 * call("log", 2 * t.PI)),
            -(half * call("log", call("det", covariance))),
            -(half * form),
        ]
    if distribution.table or distribution.family == "Categorical":
        return [call("log", distribution.density)]
    summation = Summation(page.sympy(distribution.variates[0]), frozenset(own))
    return log_terms(page, Factoriser(page, summation).powers(distribution.density))


def _opened(page: Page, classes: Classes, term: Formula, own: set[str]) -> list[Formula]:
    """Multiplied out, if that frees a part in the new observation that is the same for all classes."""
    features = {name.text for name in classes.sequences}
    if not (free_names(term) & own and free_names(term) & features):
        return [term]
    if any(isinstance(node, t.Transpose) for node in term.walk()):
        from ...algebra.matrices.expression import NoMatch
        from ...algebra.matrices.reading import multiplied_out

        try:
            pieces = multiplied_out(term, page.context)
        except NoMatch:
            return [term]
    elif isinstance(term, t.Call):
        return [term]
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


def _two_classes(
    page: Page, classes: Classes, heads: list[Formula], shares: Mapping[Name, Formula], values: Mapping[str, Value]
) -> None:
    """The difference of the two discriminants, as a combination of functions of the new observation."""
    if any(variable.shape for variable in classes.problem.variables.values() if variable.name in classes.per_class):
        return
    symbols = [page.sympy(name) for name in classes.sequences]
    terms = _collected(page.sympy(heads[0] - heads[1], expand=True), symbols)
    constant = terms.pop(sympy.S.One, sympy.S.Zero)
    if not terms or any(
        term.free_symbols - {page.sympy(n) for n in classes.problem.named("known")} - set(symbols) for term in terms
    ):
        return
    first, second = map(number, classes.labels)
    letter = page.fresh("a", "u", "A")
    names = [letter.labelled(str(at)) for at in range(1, len(terms) + 1)] if len(terms) > 1 else [letter]
    offset = page.fresh("b", "v", "B")
    definitions = dict(zip((*names, offset), (_logs(page, c) for c in (*terms.values(), constant))))
    for name, body in definitions.items():
        page.let(name, body)
    page.say("classes.difference", first=first, second=second)
    line = t.add(*(name * page.write(term) for name, term in zip(names, terms)), offset)
    page.show(equal(heads[0] - heads[1], line))
    page.say("classes.coefficients")
    page.given(*(equal(name, body) for name, body in definitions.items()))
    subject = page.write(next(iter(terms)))
    if len(terms) == 1:
        page.say(
            "classes.threshold", first=first, second=second, subject=subject, threshold=-(offset / letter), slope=letter
        )
    for name, body in shares.items():
        page.let(name, body)
    page.fix(estimates(classes, values))
    try:
        numbers = {name: page.value(name) for name in definitions}
    except Undefined:
        return
    page.say("classes.rule_numbers", shares=tuple(stated(name, page.value(name)) for name in shares))
    page.show(*(stated(name, value) for name, value in numbers.items()))
    if len(terms) == 1 and numbers[letter] != 0:
        above, below = (first, second) if numbers[letter] > 0 else (second, first)
        page.say("classes.threshold_number", above=above, below=below, subject=subject)
        page.show(stated(-(offset / letter), page.value(-(offset / letter))))
    elif len(symbols) == 1 and list(terms) == [symbols[0] ** 2, symbols[0]] and numbers[names[0]] != 0:
        _between_roots(page, classes, *names, offset)


def _collected(expression: Any, symbols: list[Any]) -> dict[Any, Any]:
    """The coefficient of each function of the new observation, the higher powers first."""
    found: dict[Any, Any] = {}
    for part in sympy.Add.make_args(sympy.expand(expression, log=False, power_exp=False, power_base=False)):
        coefficient, term = part.as_independent(*symbols, as_Add=False)
        found[term] = found.get(term, 0) + coefficient

    def place(term: Any) -> tuple[Any, ...]:
        return [not term.has(symbol) for symbol in symbols], -sympy.count_ops(term), sympy.default_sort_key(term)

    return {term: found[term] for term in sorted(found, key=place) if found[term] != 0}


def _logs(page: Page, coefficient: Any) -> Formula:
    """With log a - log b as log(a/b). Every logarithm here has a positive argument."""
    logs = {log: sympy.Dummy() for log in sympy.ordered(coefficient.atoms(sympy.log))}
    held, terms = coefficient.xreplace(logs), []
    weights = {log: held.diff(dummy) for log, dummy in logs.items()}
    if any(weight.has(*logs.values()) for weight in weights.values()):
        return page.write(coefficient)
    while weights:
        log = next((log for log, w in weights.items() if not w.could_extract_minus_sign()), next(iter(weights)))
        weight = weights.pop(log)
        other = next(
            (other for other, w in weights.items() if w == -weight and other.count_ops() == log.count_ops()), None
        )
        weights.pop(other, None)
        argument = page.write(log.args[0]) if other is None else page.write(log.args[0]) / page.write(other.args[0])
        terms.append(times(page, weight, call("log", argument)))
    rest = held.xreplace(dict.fromkeys(logs.values(), 0))
    return tidy(t.add(*terms, page.write(min(sympy.together(rest), rest, key=sympy.count_ops))))


def _between_roots(page: Page, classes: Classes, square: Name, linear: Name, offset: Name) -> None:
    outer, inner = map(number, classes.labels if page.value(square) > 0 else classes.labels[::-1])
    discriminant = linear**2 - 4 * square * offset
    if page.value(discriminant) < 0:
        page.say("classes.no_roots", condition=page.checked(chain(discriminant, "<", 0)), outer=outer)
        return
    root = call("sqrt", discriminant)
    roots = sorted([(-linear - root) / (2 * square), (-linear + root) / (2 * square)], key=page.value)
    page.say("classes.roots", inner=inner, outer=outer, x=classes.sequences[0])
    page.show(*(stated(formula, page.value(formula)) for formula in roots))
