"""With two classes: the difference of the discriminants, and the threshold or the plane at which it changes sign."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import sympy

from ...algebra.rewriting import size
from ...calculus.joint.factors import times
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation, call, chain, equal, free_names, number
from ...formula.values import Undefined, Value, flattened
from ...narrate.page import Page
from .fitted import estimates, share
from .labels import Classes, hat, of_class
from .numbers import MAX_ENTRIES, shown

Coefficients = dict[Name, Formula]


def two_classes(page: Page, classes: Classes, bodies: Mapping[t.Apply, Formula]) -> None:
    """`bodies` defines the two discriminants."""
    for head, body in bodies.items():
        page.let(head, body)
    (left, right), (first, second) = bodies, map(number, classes.labels)
    names = free_names(t.Listing(tuple(bodies.values())))
    arrays = any(page.context.variables[text].shape for text in names if text in page.context.variables)
    found = _plane(page, classes, *bodies.values()) if arrays else _combination(page, classes, left - right)
    if found is None:
        return
    subjects, coefficients, difference = found
    for name, body in coefficients.items():
        page.let(name, body)
    page.say("classes.difference", first=first, second=second)
    page.show(equal(left - right, difference))
    page.say("classes.coefficients")
    page.given(*(equal(name, body) for name, body in coefficients.items()))
    *slopes, offset = coefficients
    if len(subjects) == 1:
        slots = {"subject": subjects[0], "threshold": -(offset / slopes[0]), "slope": slopes[0]}
        page.say("classes.threshold", first=first, second=second, **slots)
    if (numbers := _put_in(page, classes, coefficients)) is None:
        return
    (x, *_), leading = classes.new_point, numbers[slopes[0]]
    if len(subjects) == 1 and leading != 0:
        _threshold(page, classes, subjects[0], -(offset / slopes[0]), rising=leading > 0)
    elif subjects == [x**2, x] and leading != 0:
        _between_roots(page, classes, *coefficients)


def _plane(
    page: Page, classes: Classes, left: Formula, right: Formula
) -> tuple[list[Formula], Coefficients, Formula] | None:
    """wᵀx + b, if each discriminant has one term in the vector x, a product that ends in it."""
    x, *others = classes.new_point
    linear, *more = [term for term in left.children() if x.text in free_names(term)] or [left]
    if others or more or not isinstance(linear, t.Mul) or linear.factors[-1] != x or not x.bold:
        return None
    *factors, _ = linear.factors
    pairs = ([of_class(name, label) for label in classes.labels] for name in classes.per_class)
    rivals = {f(one): f(other) for one, other in pairs for f in (hat, lambda name: name)}
    varying = [node for factor in factors for node in factor.walk() if node in rivals]
    if len(varying) != 1 or t.Transpose(varying[0]) not in factors or x.text in free_names(t.mul(*factors)):
        return None
    (mean,), w, b = varying, page.fresh("w", "a", "u", bold=True), page.fresh("b", "v", "B")
    symmetric = [factor for factor in factors if factor != t.Transpose(mean)]
    own, other = ([term for term in side.children() if x.text not in free_names(term)] for side in (left, right))
    shares = call("log", classes.share(classes.labels[0]) / classes.share(classes.labels[1]))
    offset = tidy(t.add(shares, *own[1:], *(-term for term in other[1:])))
    return [], {w: t.mul(*symmetric, mean - rivals[mean]), b: offset}, t.Transpose(w) * x + b


def _combination(
    page: Page, classes: Classes, difference: Formula
) -> tuple[list[Formula], Coefficients, Formula] | None:
    """a_1 t_1(x) + … + b, if no parameter is caught inside a function t of the new observation."""
    symbols = [page.sympy(name) for name in classes.new_point]
    terms = _collected(page.sympy(difference, expand=True), symbols)
    constant = terms.pop(sympy.S.One, sympy.S.Zero)
    fixed = {*symbols, *(page.sympy(name) for name in classes.problem.named("known"))}
    if not terms or any(term.free_symbols - fixed for term in terms):
        return None
    letter, offset = page.fresh("a", "u", "A"), page.fresh("b", "v", "B")
    names = [letter.labelled(str(at)) for at in range(1, len(terms) + 1)] if len(terms) > 1 else [letter]
    subjects = [page.write(term) for term in terms]
    coefficients = dict(zip((*names, offset), (_logs(page, c) for c in (*terms.values(), constant))))
    return subjects, coefficients, t.add(*map(t.mul, names, subjects), offset)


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
        top, bottom = log.args[0], sympy.S.One if other is None else other.args[0]
        common = sympy.Mul(*(set(sympy.Mul.make_args(top)) & set(sympy.Mul.make_args(bottom))))
        argument = tidy(page.write(top / common) / page.write(bottom / common))
        terms.append(times(page, weight, call("log", argument)))
    rest = held.xreplace(dict.fromkeys(logs.values(), 0))
    return tidy(t.add(*terms, page.write(min(sympy.together(rest), rest, key=size))))


def _put_in(page: Page, classes: Classes, coefficients: Coefficients) -> dict[Name, Value] | None:
    """None if the values leave a coefficient open or infinite."""
    for label in classes.labels:
        page.let(classes.share(label), share(classes, label))
    page.fix(estimates(classes))
    needed = page.context.dependencies(t.Listing(tuple(coefficients)))
    if any(text not in page.context.values and not page.context.meaning(Name(text)) for text in needed):
        return None
    try:
        numbers = {name: page.value(name) for name in coefficients}
    except Undefined:
        numbers = {}
    entries = [entry for value in numbers.values() for entry in flattened(value)]
    if not entries or not all(type(entry) is Fraction or math.isfinite(entry) for entry in entries):
        page.say("classes.infinite")
        return None
    if len(entries) > MAX_ENTRIES:
        return None
    shares = (shown(name, page.value(name), classes.is_exact) for name in map(classes.share, classes.labels))
    page.say("classes.rule_numbers", shares=tuple(Relation(each.sides[:2], each.signs[:1]) for each in shares))
    page.show(*(shown(name, value, classes.is_exact) for name, value in numbers.items()))
    return numbers


def _threshold(page: Page, classes: Classes, subject: Formula, threshold: Formula, rising: bool) -> None:
    above, below = map(number, classes.labels if rising else classes.labels[::-1])
    page.say("classes.threshold_number", above=above, below=below, subject=subject)
    page.show(shown(threshold, page.value(threshold), classes.is_exact))


def _between_roots(page: Page, classes: Classes, square: Name, linear: Name, offset: Name) -> None:
    outer, inner = map(number, classes.labels if page.value(square) > 0 else classes.labels[::-1])
    discriminant = linear**2 - 4 * square * offset
    if page.value(discriminant) < 0:
        page.say("classes.no_roots", condition=page.checked(chain(discriminant, "<", 0)), outer=outer)
    elif page.value(discriminant) > 0:
        root = call("sqrt", discriminant)
        roots = sorted([(-linear - root) / (2 * square), (-linear + root) / (2 * square)], key=page.value)
        page.say("classes.roots", inner=inner, outer=outer, x=classes.new_point[0])
        page.show(*(shown(formula, page.value(formula), classes.is_exact) for formula in roots))
