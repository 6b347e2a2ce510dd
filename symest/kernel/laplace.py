"""Laplace's method: the normal density with the posterior's mode, and its curvature there."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context
from ..formula.evaluate import evaluate
from ..formula.matrices import as_matrix, is_positive_definite
from ..formula.tidy import ZERO
from ..formula.tree import Formula, Name
from ..formula.values import Matrix, Undefined, Unevaluable, Value
from ..frozen import frozen
from ..judge import judge
from ..judge.claims import Comparison
from .answers import Answer
from .estimates import fails, nested
from .facts import Fact, Hypotheses, theorem
from .posteriors import Weighted, check_equal, is_free, log_of

STATIONARY = 1e-8  # the gain in the logarithm that a Newton step may still promise


@frozen
class Curvature:
    """At the mode, the logarithm of the joint density is `height`, and `formula` is minus its second derivative.

    They hold the `hats`, for which the mode has these `formulas` if it is closed, and with data these `values`.
    """

    joint: Weighted
    formula: Formula
    height: Formula
    hats: Mapping[Name, Name]
    formulas: Mapping[Name, Formula]
    values: Mapping[str, Value]


def curvature(logarithm: Formula, names: tuple[Name, ...]) -> Formula:
    """Minus the Hessian, in blocks."""
    rows = tuple(tuple(-t.Derivative(logarithm, (row, column)) for column in names) for row in names)
    return t.Array(rows) if names[1:] else rows[0][0]


def as_value(value: float | list[float]) -> Value:
    """From the floats of a result."""
    return Matrix.vector(map(Fraction, value)) if isinstance(value, list) else Fraction(value)


@theorem(cited=False)
def smooth_peak(
    given: Hypotheses,
    joint: Fact[Weighted],
    modes: Mapping[Name, Fact[Answer]],
    hats: Mapping[Name, Name],
    kernel: Formula,
    hessian: Formula,
) -> Curvature:
    """The mode must be a stationary point inside the range, where the density is smooth and curves downwards.

    `kernel` is the logarithm of the joint density, without the terms that summaries of the data need not fix.
    """
    old, names = joint.claim, tuple(joint.claim.ranges)
    results, logarithm = {name: modes[name].claim.result for name in names}, log_of(old.formula)
    given.demand(old.is_plain and all(modes[name].claim.key == f"map.{name.text}" for name in names), "it is the mode")
    if kernel != logarithm:
        given.check(Comparison(logarithm, "=", kernel + t.CONST, names), context=old.within(given.context))
    check_equal(given, curvature(kernel, names), hessian, old.within(given.context))
    given.require(all(each.status in ("closed", "numeric") for each in results.values()), sentence("laplace.no_mode"))
    inside = [*filter(None, (range.interior().relation(name) for name, range in old.ranges.items())), *old.ties]
    slope = t.Array(tuple((t.Derivative(kernel, (name,)),) for name in names))
    formulas = {name: each.formula for name, each in results.items() if each.status == "closed" and each.formula}
    formulas = formulas if len(formulas) == len(names) else {}
    values = {name.text: as_value(each.value) for name, each in results.items() if each.value is not None}
    if len(values) == len(names):
        context = given.context.fix(values)
        given.require(not any(fails(each, context) for each in inside), sentence("laplace.not_stationary"))
        given.require(_is_top(slope, hessian, context), sentence("laplace.not_stationary"))
    elif formulas:
        given.conditions += [c for each in results.values() for c in each.conditions if isinstance(c, t.Relation)]
        context = given.context.assume(*given.conditions)
        for name, formula in formulas.items():
            context = context.define(name, formula).define(hats[name], formula)
        claims = [Comparison(t.call("norm", slope), "=", ZERO), Comparison(t.call("det", hessian), ">", ZERO)]
        given.require(all(judge(claim, context).holds for claim in claims), sentence("laplace.not_stationary"))
        given.check(*claims, context=context)
    at = {hats[name].text: values[name.text] for name in names} if len(values) == len(names) else {}
    return Curvature(old, _at(hessian, hats), _at(logarithm, hats), hats, formulas, at)


def _at(formula: Formula, hats: Mapping[Name, Name]) -> Formula:
    if not any(isinstance(node, t.Derivative) for node in formula.walk()):
        return t.substitute(formula, hats)
    for name, hat in hats.items():
        formula = t.At(formula, name, hat)
    return formula


def _is_top(slope: Formula, hessian: Formula, context: Context) -> bool:
    with suppress(Undefined):
        if is_positive_definite(as_matrix(evaluate(hessian, context))):
            gain = evaluate(t.Transpose(slope) * t.Group(hessian) ** -1 * slope, context)
            return bool(v.real(v.scalar(gain)) < STATIONARY)
    return False


def _answer(given: Hypotheses, peak: Curvature, key: str, formula: Formula, short: Formula | None) -> Answer:
    """`short` is the formula with the mode put in, where that has a formula."""
    if peak.formulas and short:
        context = given.context.assume(*given.conditions)
        for name, hat in peak.hats.items():
            context = context.define(hat, peak.formulas[name])
        given.demand(is_free(short, peak.hats, given.context), "it is free of the parameters")
        check_equal(given, formula, short, context)
        return Answer(key, Result("closed", short))
    value = None
    with suppress(Unevaluable):
        value = evaluate(formula, given.context.fix(peak.values)) if peak.values else None
    return Answer(key, Result("numeric", formula, value=value))


@theorem()
def laplace_variance(given: Hypotheses, peak: Fact[Curvature], name: Name, short: Formula | None) -> Answer:
    """The approximation's covariance is the inverse of the curvature. A vector has its block of that."""
    old, key, names = peak.claim, f"laplace_variance.{name.text}", list(peak.claim.hats)
    inverse = t.Group(old.formula) ** -1
    shapes = [given.context.variables[each.text].shape for each in names]
    if not any(shapes):
        k = t.number(names.index(name) + 1)
        return _answer(given, old, key, t.Index(inverse, (k, k)) if names[1:] else 1 / t.Group(old.formula), short)
    found = _answer(given, old, key, inverse, None if names[1:] else short)
    if found.result.value is None:
        return found
    sizes = [int(evaluate(shape[0], given.context)) if shape else 1 for shape in shapes]
    start = sum(sizes[: names.index(name)])
    own = slice(start, start + sizes[names.index(name)])
    block = Matrix.of(row[own] for row in as_matrix(found.result.value).rows[own])
    return Answer(key, replace(found.result, value=nested(block, 0, 2 * name.bold)))


def gaussian_volume(peak: Curvature, context: Context, hessian: Formula) -> Formula:
    """The logarithm of the integral of exp(-½ uᵀHu)."""
    shapes = [context.variables[name.text].shape for name in peak.hats]
    ones = sum(not shape for shape in shapes)
    size = t.add(*(shape[0] for shape in shapes if shape), *[ones] * bool(ones))
    logarithm = t.call("log", hessian if size == t.number(1) else t.call("det", hessian))
    two_pi = t.call("log", 2 * t.PI)
    return (two_pi if size == t.number(2) else size / 2 * two_pi) - t.Div(t.number(1), t.number(2)) * logarithm


@theorem()
def laplace_evidence(given: Hypotheses, peak: Fact[Curvature], short: Formula | None) -> Answer:
    """The integral of the normal curve that touches the joint density at its mode."""
    old = peak.claim
    given.demand(old.joint.density.normalised, "the prior is proper")
    return _answer(
        given, old, "laplace_log_evidence", old.height + gaussian_volume(old, given.context, old.formula), short
    )
