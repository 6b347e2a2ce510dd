"""The Cramér–Rao inequality, and the answers that the information gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ..derivation import Result, Sentence, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context
from ..formula.evaluate import evaluate
from ..formula.functions import sqrt
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Undefined, Unevaluable, Value
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Problem
from .answers import Answer
from .components import labels
from .data import Data
from .divergence import NoMean
from .estimates import fails, nested
from .facts import Fact, Hypotheses, is_somewhere_nonzero, theorem
from .information import Information, Regularity
from .means import inside_model

NUDGE = Fraction(1, 10**9)  # relative


@frozen
class Bound:
    """No unbiased estimator of `name` has a variance below `value`; of a vector, a covariance matrix.

    If the name has entries, `entry` is the bound for the one at `indices`, and `total` their sum.
    """

    name: Name
    value: Formula
    entry: Formula
    indices: tuple[Name, ...] = ()
    total: Formula | None = None

    @property
    def formula(self) -> Relation:
        estimator = self.name.accented("tilde")
        subject = Name(estimator.text)[self.indices] if self.indices else estimator
        return t.chain(t.Moment("Var", (subject,)), ">=", self.entry)


def is_unworked(formula: Formula, context: Context) -> bool:
    """Whether an integral or an infinite series is left."""
    nodes = context.unfolded(formula)
    return any(isinstance(x, t.Integral) or isinstance(x, t.Fold) and x.high == t.INFINITY for x in nodes)


def unworked(formula: Formula, problem: Problem, context: Context, conditions: tuple[Formula, ...]) -> Result:
    return Result("numeric", formula, Data(problem, context).expression(formula), conditions=conditions)


def _value(formula: Formula, problem: Problem, context: Context, rank: int = 0) -> Value | None:
    """A matrix keeps its rows even where it has only one."""
    value = Data(problem, context).value(formula) if rank else None
    return None if value is None else nested(value, 0, rank)


def _finite(information: Information, formula: Formula, problem: Problem, context: Context) -> Result:
    """What is unworked has not been proved to converge."""
    if not is_unworked(information.formula, context):
        return Result("closed", formula)
    size = t.call("tr", information.head) if len(information.parameters) > 1 else information.head
    return unworked(formula, problem, context, (t.chain(size, "<", t.INFINITY),))


def of_all_data(given: Hypotheses, problem: Problem, information: Fact[Information]) -> Information:
    inside_model(given, problem)
    claim = information.claim
    given.demand(claim.whole and set(claim.parameters) == set(problem.parameters), "it is all the information")
    given.context = given.context.define(claim.head, claim.formula)
    return claim


@theorem(cited=False)
def information_answer(given: Hypotheses, problem: Problem, information: Fact[Information]) -> Answer:
    claim = of_all_data(given, problem, information)
    result = _finite(claim, claim.formula, problem, given.context)
    rank = 2 * any(name.bold for name in claim.parameters) * (not claim.directions and not claim.entry)
    return Answer("fisher", replace(result, value=_value(claim.formula, problem, given.context, rank)))


@theorem(cited=False)
def no_information(given: Hypotheses, failure: Fact[Regularity] | Fact[NoMean]) -> Answer:
    """The model is not regular, or a term of the information has no mean."""
    claim = failure.claim
    reason = claim.obstacle if isinstance(claim, Regularity) else sentence("quality.infinite_information")
    given.demand(reason, "something fails")
    return Answer("fisher", Result("none", reason=reason))


def _gradient(problem: Problem, information: Information, name: Name) -> Formula:
    target = problem.derived.get(name, name)
    slopes = [t.Derivative(target, (by,)) for by in information.parameters]
    return t.Array(tuple((slope,) for slope in slopes)) if len(slopes) > 1 else slopes[0]


@theorem()
def cramer_rao(
    given: Hypotheses,
    problem: Problem,
    information: Fact[Information],
    name: Name,
    value: Formula,
    provided: Sequence[Relation],
    solution: Formula | None = None,
) -> Bound:
    """The bound is gᵀ I⁻¹ g, for the gradient g of what is estimated. With no inverse, any v with I v = g serves."""
    claim = of_all_data(given, problem, information)
    given.demand(not claim.directions and not claim.entry, "the information is a matrix")
    given.suppose(*provided)
    gradient = _gradient(problem, claim, name)
    if solution:
        given.check(Comparison(claim.head * solution, "=", gradient))
    given.check(Comparison(t.Transpose(gradient) * (solution or claim.head**-1 * gradient), "=", value))
    return Bound(name, value, value)


@theorem()
def not_estimable(
    given: Hypotheses, problem: Problem, information: Fact[Information], name: Name, direction: Formula
) -> Answer:
    """It changes along a direction in which the information is zero."""
    claim = of_all_data(given, problem, information)
    given.check(Comparison(claim.head * direction, "=", t.ZERO_ARRAY if len(claim.parameters) > 1 else t.number(0)))
    change = t.Transpose(_gradient(problem, claim, name)) * direction
    given.demand(is_somewhere_nonzero(change, given.context), "it changes along that direction")
    return Answer(f"crlb.{name.text}", Result("none", reason=sentence("quality.not_estimable", names=(name,))))


@theorem(cited=False)
def bound_answer(given: Hypotheses, problem: Problem, bound: Fact[Bound]) -> Answer:
    information = next(each.claim for each in bound.premises if isinstance(each.claim, Information))
    claim, context = bound.claim, given.context
    result, value = _finite(information, claim.value, problem, context), None
    if claim.indices and claim.value == claim.entry:
        with suppress(Undefined):
            value = _plain(each_entry(claim, context.fix(problem.values)), lambda x: x)
    elif claim.indices:
        value = _value(claim.value * t.Identity(problem.variables[claim.name.text].shape[0]), problem, context, 2)
    return Answer(f"crlb.{claim.name.text}", replace(result, value=value))


def each_entry(bound: Bound, context: Context) -> Value:
    """The bound of each entry, in lists. Raises `Unevaluable` unless the context's values fix them."""
    variable = context.variables.get(bound.name.text)
    places: list[Sequence[Value]] = [
        range(1, v.integer(evaluate(size, context)) + 1) for size in (variable.shape if variable else ())
    ]
    places = [labels(bound.indices[0], context)] if variable and variable.length else places
    # A matrix that is indexed is worked out once, and not for each entry.
    wholes = dict.fromkeys(x.base for x in bound.entry.walk() if isinstance(x, t.Index) and len(x.indices) == 2)
    names = {whole: Name(f"any:whole{k}") for k, whole in enumerate(wholes) if not isinstance(whole, Name)}
    context = context.fix({name.text: evaluate(whole, context) for whole, name in names.items()})
    entry = t.substitute(bound.entry, names)

    def entries(at: tuple[int, ...]) -> Value:
        if len(at) < len(places):
            return [entries((*at, k)) for k in places[len(at)]]
        return v.scalar(evaluate(entry, context, {index.text: k for index, k in zip(bound.indices, at)}))

    return entries(())


def entrywise(function: Callable[[Value], Value], value: Value) -> Value:
    return [entrywise(function, item) for item in value] if isinstance(value, list) else function(value)


def _plain(bounds: Value, function: Callable[[Value], Value]) -> Value:
    if any(v.real(bound) == float("inf") for bound in v.flattened([bounds])):
        raise Undefined("the bound is infinite")
    return entrywise(lambda bound: v.plain(function(bound)), bounds)


@theorem(cited=False)
def standard_error(
    given: Hypotheses, bound: Fact[Bound], fits: Mapping[Name, Result], hats: Mapping[Name, Name]
) -> Answer:
    """By definition, the square root of the bound at the estimate. The context has the data and the estimates."""
    claim, context = bound.claim, given.context
    key, needed = f"standard_error.{claim.name.text}", context.dependencies(claim.entry)
    used = {name: fit for name, fit in fits.items() if name.text in needed}
    statuses = {fit.status for fit in used.values()}

    def lacking(reason: Sentence) -> Answer:
        return Answer(key, Result("none", reason=reason))

    if "none" in {fit.status for fit in fits.values()} or "not unique" in statuses:
        return lacking(sentence("quality.no_estimate"))
    given.require(statuses <= {"closed", "numeric"}, sentence("quality.estimate_undecided"))
    for condition in (each for each in bound.conditions if not context.dependencies(each) & {x.text for x in fits}):
        if fails(condition, context) and any(fit.status == "not unique" for fit in fits.values()):
            return lacking(sentence("quality.no_estimate"))
        given.require(not fails(condition, context), sentence("quality.condition_fails", condition=condition))
    unworked = is_unworked(claim.entry, context)
    # On the boundary the information may be infinite, which no quadrature shows.
    edge = tuple(name for name in used if on_edge(name, context))
    given.require(not (unworked and edge), sentence("quality.on_edge", names=edge))
    numeric = "numeric" in statuses or unworked
    result = Result("numeric" if numeric else "closed", t.call("sqrt", _at_hats(claim.entry, hats)))
    try:
        errors = _plain(each_entry(claim, context), sqrt)
    except Unevaluable:
        return Answer(key, result)
    except Undefined:
        return lacking(sentence("quality.no_value", name=claim.name))
    inexact = [name for name, fit in used.items() if fit.status == "numeric"]
    given.require(_is_steady(claim, context, inexact, errors), sentence("quality.unstable", name=claim.name))
    return Answer(key, replace(result, value=errors))


def _at_hats(formula: Formula, hats: Mapping[Name, Name]) -> Formula:
    """An entry of a vector is not bold, and neither is its estimate."""
    if isinstance(formula, Name) and formula in hats:
        return Name(hats[formula].text, formula.bold)
    return formula.map(lambda child: _at_hats(child, hats))


def on_edge(name: Name, context: Context) -> bool:
    value, ends = context.values.get(name.text), context.variables[name.text].range.formulas
    if value is None or not v.is_scalar(value) or any(context.dependencies(e) - context.values.keys() for e in ends):
        return False
    return any(evaluate(name - end, context) == 0 for end in ends)


def _is_steady(bound: Bound, context: Context, inexact: Sequence[Name], errors: Value) -> bool:
    """Whether the standard error survives a change in the last digits of the numbers that were found by a search."""
    values = {x: context.values[x.text] for x in inexact if not on_edge(x, context)}
    numbers = [(name, v.exact(value)) for name, value in values.items() if v.is_scalar(value)]
    if not numbers or isinstance(errors, list):
        return True
    moved = context.fix({name.text: x + NUDGE * (k + 1) * (x or 1) for k, (name, x) in enumerate(numbers)})
    try:
        return bool(abs(_plain(each_entry(bound, moved), sqrt) - errors) <= errors / 100)
    except Undefined:
        return False
