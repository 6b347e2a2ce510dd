"""The algebra of large samples: variances by the delta method, and the three statistics of a test in short form."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product

import sympy
from sympy import Expr

from ...algebra.neatness import neat, size
from ...algebra.signs import sign
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula
from ...formula.values import Unevaluable
from ...kernel.limits import Information, at_estimates
from ...kernel.maxima import Maximum
from ...narrate.page import Page
from ...rules import NoMatch, rule
from .sums import Design

MAX_INVERTED = 3  # rows of a matrix that is inverted in symbols
MAX_WRITTEN = 30  # symbols in a formula that is worth writing out


def _matrix(page: Page, formula: Formula) -> sympy.Matrix:
    found = page.sympy(formula)
    return sympy.Matrix(found if found.is_Matrix else [found])


def as_column(entries: Sequence[Formula]) -> Formula:
    return t.Array(tuple((entry,) for entry in entries)) if len(entries) > 1 else entries[0]


def _sandwich(page: Page, design: Design, outer: sympy.Matrix, inner: sympy.Matrix) -> Formula | None:
    """A B⁻¹ Aᵀ, unless it is too long."""
    inner = inner.xreplace({whole: design.restated(whole) for whole in inner.atoms(sympy.Sum)})
    if inner.rows > MAX_INVERTED and not inner.is_diagonal() or inner.rows > 1 and inner.has(sympy.Sum, sympy.Integral):
        return None
    inverse = inner.adjugate(method="laplace").applyfunc(neat) / neat(inner.det(method="laplace"))
    inside, outside = list(product(range(inner.rows), repeat=2)), product(range(outer.rows), repeat=2)
    terms = ([outer[i, j] * inverse[j, k] * outer[m, k] for j, k in inside] for i, m in outside)
    entries = [_collected(each, outer.atoms(sympy.Add)) for each in terms]
    if max(map(size, entries)) > MAX_WRITTEN:
        return None
    return page.write(sympy.ImmutableMatrix(outer.rows, outer.rows, entries) if outer.rows > 1 else entries[0])


def _collected(terms: Sequence[Expr], brackets: Iterable[Expr]) -> Expr:
    """Term by term, unless the whole is much shorter."""
    apart = sympy.Add(*(min(neat(term, brackets), neat(term), key=size) for term in terms))
    whole = neat(sympy.Add(*terms))
    return whole if size(whole) < 0.7 * size(apart) else apart


@rule
def gradients(page: Page, functions: Sequence[Formula], information: Information) -> list[list[Formula]]:
    parameters = [page.sympy(name) for name in information.parameters]
    return [[page.write(neat(page.sympy(each).diff(x))) for x in parameters] for each in functions]


@rule
def variance_of(page: Page, design: Design, slopes: Sequence[Sequence[Formula]], information: Information) -> Formula:
    rows = t.Array(tuple(map(tuple, slopes)))
    if short := _sandwich(page, design, _matrix(page, rows), _matrix(page, information.formula)):
        return short
    if len(information.parameters) == 1 == len(slopes):
        return tidy(slopes[0][0] ** 2 / information.head)
    units = [k for k, slope in enumerate(slopes[0], 1) if slope != t.number(0)]
    if len(slopes) == 1 == len(units) and slopes[0][units[0] - 1] in (t.number(1), t.number(-1)):
        return t.Index(information.head**-1, (t.number(units[0]),) * 2)
    return rows * information.head**-1 * t.Transpose(rows)


def _in_statistics(page: Page, expression: Expr, *maxima: Maximum) -> Expr:
    """With each hat that has a plain closed form written out."""
    forms = {}
    for maximum in maxima:
        for name, result in maximum.estimates.items():
            formula = result.formula if result.status == "closed" else None
            if formula and not any(isinstance(node, t.Cases | t.Fold) for node in formula.walk()):
                forms[page.sympy(maximum.hats[name])] = page.sympy(formula)
    for _ in forms:
        expression = expression.xreplace(forms)
    return expression


@rule
def quadratic_form(
    page: Page, design: Design, vector: Formula, matrix: Formula, maximum: Maximum
) -> tuple[Formula, Formula]:
    """vᵀ A⁻¹ v at the estimates: in their hats, and as short as it can be made. Each may be a head of the page."""
    column, square = (page.context.definitions.get(each, each) for each in (vector, matrix))
    general = t.Transpose(vector) * matrix**-1 * vector if isinstance(column, t.Array) else tidy(vector**2 / matrix)
    general = at_estimates(general, maximum)
    try:
        outer, inner = (
            _in_statistics(page, _matrix(page, at_estimates(x, maximum)), maximum) for x in (column, square)
        )
    except Unevaluable:
        return general, general
    outer = outer.applyfunc(lambda entry: min(entry, neat(entry), key=size) if neat(entry) != 0 else 0)
    return general, _sandwich(page, design, outer.T, inner) or general


@rule
def deviance(page: Page, head: Formula, free: Maximum, null: Maximum) -> Formula:
    """Twice the difference of the two heights, with the logarithms of like terms taken as one of a ratio."""
    general = 2 * (at_estimates(head, free) - at_estimates(head, null))
    try:
        log = page.sympy(free.objective)
    except Unevaluable:
        return general
    parameters, ratios, rest = [page.sympy(name) for name in free.hats], dict[Expr, Expr](), list[Expr]()
    if any(total.has(*parameters) for total in log.atoms(sympy.Sum)):
        return general

    def at(expression: Expr, maximum: Maximum) -> Expr:
        hats = {page.sympy(name): page.sympy(hat) for name, hat in maximum.hats.items()}
        return _in_statistics(page, expression.xreplace(hats), maximum)

    for term in (term for term in sympy.Add.make_args(log) if term.has(*parameters)):
        weight, body = term.as_independent(*parameters, as_Add=False)
        if body.func is sympy.log:
            side = -1 if sign(weight, page.context).nonpositive else 1
            ratio = (at(body.args[0], free) / at(body.args[0], null)) ** side
            ratios[side * weight] = ratios.get(side * weight, 1) * ratio
        else:
            rest.append(2 * (neat(at(term, free)) - neat(at(term, null))))
    if sympy.Tuple(*ratios.values(), *rest).has(sympy.zoo, sympy.nan) or 0 in ratios.values():
        raise NoMatch  # the null hypothesis rules some outcomes out
    logs = [page.write(2 * weight) * t.call("log", page.write(beyond_one(ratio))) for weight, ratio in ratios.items()]
    others = min(sympy.Add(*rest), neat(sympy.Add(*rest)), key=size)
    formula = tidy(t.add(*logs, page.write(others)))
    return formula if size(page.sympy(formula)) <= 2 * MAX_WRITTEN else general


def beyond_one(ratio: Expr) -> Expr:
    """1 + N x̄²/S for (S + N x̄²)/S."""
    top, bottom = sympy.fraction(whole := sympy.factor(ratio))
    excess = sympy.factor(top - bottom)
    is_plain = not any(factor.is_Add or factor.is_negative for factor in sympy.Mul.make_args(excess))
    return min(neat(ratio), whole, *[1 + excess / bottom] * is_plain, key=size)
