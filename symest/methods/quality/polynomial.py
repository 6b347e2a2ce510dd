"""Bias and mean squared error of an estimator that is a polynomial in sums over the data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy

from ...derivation import sentence
from ...formula.tidy import tidy
from ...formula.tree import Formula, add, equal, mul, number, substitute
from ...kernel.facts import Undecided
from ...narrate.page import Page
from .deviations import Deviations
from .estimator import Estimator
from .forms import neat
from .observation import expectation

MAX_DEGREE = 3
MAX_LISTED = 6  # products of sums whose expectations are shown one by one
MAX_TERMS = 12  # of the error, before it is squared

Terms = dict[Any, Any]  # the coefficient of each product of sums


def polynomial_error(estimator: Estimator, deviations: Deviations) -> Terms | None:
    """The estimator minus its target as a polynomial in sums of deviations, or None if it is none."""
    raw = estimator.opened
    sums = deviations.random_sums(raw)
    if estimator.orders or not sums or not raw.is_polynomial(*sums):
        return None
    if sympy.Poly(raw, *sums).total_degree() > MAX_DEGREE:
        return None
    return _collected(deviations, deviations.centred(raw) - estimator.target)


def _collected(deviations: Deviations, expression: Any) -> Terms:
    polynomial = sympy.Poly(expression, *deviations.random_sums(expression))
    found = {sympy.Mul(*map(pow, polynomial.gens, powers)): neat(c) for powers, c in polynomial.terms()}
    order = sorted(found, key=lambda m: (m == 1, sympy.total_degree(m), sympy.default_sort_key(m)))
    return {monomial: found[monomial] for monomial in order if found[monomial] != 0}


def polynomial_moments(page: Page, estimator: Estimator, deviations: Deviations, error: Terms) -> None:
    if len(error) > MAX_TERMS:
        raise Undecided(sentence("quality.too_long", hat=estimator.hat))
    page.say("quality.polynomial", hat=estimator.hat)
    _introduce(page, deviations, error)
    formula = _combination(page, deviations, error, lambda product: product)
    page.say("quality.error")
    page.show(equal(estimator.error, formula))
    page.let(estimator.hat, estimator.name + formula)
    square = _collected(deviations, sympy.Add(*(c * monomial for monomial, c in error.items())) ** 2)
    for kind, terms, head in (("bias", error, estimator.bias_head), ("mse", square, estimator.mse_head)):
        means = _means(page, deviations, terms, squared=kind == "mse")
        total = neat(deviations.design.closed(sympy.Add(*(c * means.get(m, 1) for m, c in terms.items()))))
        between = _combination(page, deviations, terms, expectation) if len(terms) <= MAX_LISTED // 2 else head
        page.say(f"quality.expected_{kind}")
        page.show(equal(head, between, page.write(total)))
        estimator.conclude(kind, total, [c for seen in deviations.observations for c in seen.conditions])


def _written(page: Page, deviations: Deviations, expression: Any) -> Formula:
    return page.write(deviations.design.closed(expression))


def _combination(page: Page, deviations: Deviations, terms: Terms, outer: Callable[[Formula], Formula]) -> Formula:
    products = {m: number(1) if m == 1 else outer(_written(page, deviations, m)) for m in terms}
    return tidy(add(*(mul(_written(page, deviations, c), products[m]) for m, c in terms.items())))


def _introduce(page: Page, deviations: Deviations, error: Terms) -> None:
    for deviation in deviations.used(deviations.design.closed(sympy.Tuple(*error))):
        observation, quantity, head = (
            deviation.observation,
            page.write(deviation.quantity),
            page.write(deviation.symbol),
        )
        observation.assume_conditions()
        if observation.unstated([deviation.quantity]):
            page.say("quality.mean_of_one", quantity=quantity, discrete=observation.is_discrete)
            observation.show_means([deviation.quantity])
        if not page.context.meaning(head):
            page.say("quality.deviation", quantity=quantity)
            page.define(head, tidy(quantity - page.write(deviation.mean)))
            page.checked(equal(expectation(head), 0))
            page.let(expectation(head), 0)


def _means(page: Page, deviations: Deviations, terms: Terms, squared: bool) -> Terms:
    """The expectation of each product of sums, from the moments of one deviation."""
    general = {monomial: deviations.of_sums(monomial) for monomial in terms if monomial != 1}
    means = {monomial: neat(deviations.evaluated(mean)) for monomial, mean in general.items()}
    used = sympy.Tuple(*general.values())
    needed = [p for p, symbol in deviations.moments.items() if used.has(symbol) or deviations.varies(p)]
    for observation in deviations.observations:
        own = (product for product in needed if observation in deviations.owners(product))
        if moments := observation.unstated(sorted(own, key=sympy.default_sort_key)):
            page.say("quality.central_moments", several=len(moments) > 1, conditions=observation.assume_conditions())
            observation.show_means(moments, deviations.meanings)
    heads = {monomial: expectation(_written(page, deviations, monomial)) for monomial in general}
    new = [monomial for monomial in general if not page.context.meaning(heads[monomial])]
    page.say("quality.products", squared=squared)
    if 0 < len(new) <= MAX_LISTED:
        counted = {m: _in_moments(page, deviations, general[m]) for m in new}
        page.show(*(equal(heads[m], counted[m], _written(page, deviations, means[m])) for m in new))
        for monomial in new:
            page.let(heads[monomial], _written(page, deviations, means[monomial]))
    return means


def _in_moments(page: Page, deviations: Deviations, mean: Any) -> Formula:
    """N E[ε⁴] + N(N - 1) E[ε²]², which shows how many terms of each kind there are."""
    symbols = {symbol: product for product, symbol in deviations.moments.items() if mean.has(symbol)}
    if not symbols:
        return _written(page, deviations, neat(mean))
    names = {page.write(symbol): expectation(page.write(product)) for symbol, product in symbols.items()}
    polynomial = sympy.Poly(mean, *symbols)
    terms = {sympy.Mul(*map(pow, symbols, powers)): c for powers, c in polynomial.terms()}
    counted = (_written(page, deviations, neat(c)) * page.write(m) for m, c in terms.items())
    return substitute(tidy(add(*counted)), names)
