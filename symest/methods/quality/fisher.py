"""The Fisher information: the variance of the score, which is minus the expected second derivative."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import sympy

from ...algebra.sums import Summation
from ...derivation import sentence
from ...formula.tree import (
    Derivative,
    Fold,
    Formula,
    Moment,
    Name,
    Relation,
    add,
    call,
    chain,
    equal,
    free_names,
    number,
)
from ...judge.claims import Comparison
from ...model.problem import Problem, Sample
from ..likelihood.factors import Factoriser, log_terms
from ..page import Page, Undecided
from .observation import Divergent, Observation, inside, neat

MAX_MOMENTS = 4  # more expectations than this are not listed one by one
MAX_PARAMETERS = 8


class Irregular(Undecided):
    """The model is proved to lack what the Cramér–Rao inequality assumes."""


@dataclass(frozen=True)
class Information:
    """`head` is I(θ), which the page defines as `formula`. `matrix` is the same for SymPy, even for one parameter."""

    head: Formula
    formula: Formula
    matrix: Any
    conditions: tuple[Relation, ...] = ()


def fisher_information(page: Page, problem: Problem, parameters: tuple[Name, ...], whole: bool = False) -> Information:
    """Of one observation if all have one distribution, unless `whole`; otherwise of all the data."""
    _require_regular(problem, parameters)
    several = len(parameters) > 1
    letter = page.fresh("I", "cal:I", "J", bold=several)
    samples = [sample for sample in problem.samples if _involves(sample, parameters)]
    with page.scope(inside(page.context, parameters)):
        observations = [Observation(page, sample) for sample in samples]
        single = not whole and len(samples) == 1 and observations[0].is_identical
        units = []
        for observation in observations:
            label = _label(observation, len(samples) > 1)
            head = (letter if single else letter.labelled(label))(*parameters)
            units.append(_of_one(page, observation, parameters, head, label, introduce=not units))
        found = units[0] if single else _added(page, observations, units, letter(*parameters))
    page.let(found.head, found.formula)
    return Information(found.head, found.formula, as_matrix(page.sympy(found.formula)), found.conditions)


def as_matrix(expression: Any) -> Any:
    return sympy.Matrix(expression if expression.is_Matrix else [expression])


def _involves(sample: Sample, parameters: Iterable[Name]) -> bool:
    assert sample.distribution.density is not None
    return any(name.text in free_names(sample.distribution.density) for name in parameters)


def _require_regular(problem: Problem, parameters: tuple[Name, ...]) -> None:
    ranges = [range for sample in problem.samples for range in sample.distribution.support]
    ends = [end for range in ranges for end in (range.low, range.high, *range.values) if end]
    if moving := tuple(name for name in parameters if any(name.text in free_names(end) for end in ends)):
        raise Irregular(sentence("quality.support_moves", names=moving))
    for name in parameters:
        variable = problem.variables[name.text]
        if variable.range.integer or variable.range.values:
            raise Irregular(sentence("quality.discrete_parameter", name=name))
        if variable.structure == "function":
            raise Undecided(sentence("quality.function", name=name))
    if len(parameters) > MAX_PARAMETERS:
        raise Undecided(sentence("quality.many_parameters", limit=MAX_PARAMETERS))


def _label(observation: Observation, several: bool) -> str:
    sample = observation.sample
    labels = [sample.names[0].text.replace("_", "")] * several + [sample.index.text] * (not observation.is_identical)
    return ",".join(labels) or "1"


def _log_density(page: Page, sample: Sample, parameters: tuple[Name, ...]) -> Formula:
    distribution = sample.distribution
    if distribution.table:
        (x,) = distribution.variates
        return add(*(call("indicator", equal(x, value)) * call("log", p) for value, p in distribution.table))
    assert distribution.density is not None
    summation = Summation(page.sympy(sample.index), frozenset(name.text for name in parameters))
    return add(*log_terms(page, Factoriser(page, summation).powers(distribution.density)))


def _derivative(observation: Observation, expression: Any, by: Any) -> Any:
    """Term by term, as the reader would; or with like terms collected, where that is much shorter."""
    plain = sympy.Add(*(sympy.factor_terms(term.diff(by)) for term in sympy.Add.make_args(expression)))
    collected = sympy.Add(*(neat(factor) * term for term, factor in observation.terms(plain).items()))
    return collected if sympy.count_ops(collected) < 0.8 * sympy.count_ops(plain) else plain


def _of_one(
    page: Page, observation: Observation, parameters: tuple[Name, ...], head: Formula, label: str, introduce: bool
) -> Information:
    sample, several = observation.sample, len(parameters) > 1
    log = Name(page.fresh(f"ell_{label}", f"l_{label}").text)(*parameters)
    page.say("quality.log_density", x=sample.distribution.variates, first=introduce)
    page.define(log, _log_density(page, sample, parameters))
    symbols = [page.sympy(name) for name in parameters]
    scores = [_derivative(observation, page.sympy(page.context.definitions[log]), by) for by in symbols]
    style = "partial" if several else "d"
    pairs = list(combinations_with_replacement(range(len(parameters)), 2))
    kinked = any(score.has(sympy.sign, sympy.Heaviside) for score in scores)

    page.say("quality.score", several=several)
    firsts = [Derivative(log, (name,), style) for name in parameters]
    _show_and_keep(page, dict(zip(firsts, scores)))
    if kinked:
        integrands = {(j, k): sympy.expand_mul(scores[j] * scores[k]) for j, k in pairs}
        expected = {(j, k): Moment("E", (firsts[j] ** 2 if j == k else firsts[j] * firsts[k],)) for j, k in pairs}
    else:
        seconds = {(j, k): Derivative(log, (parameters[j], parameters[k]), style) for j, k in pairs}
        curvatures = {(j, k): _derivative(observation, scores[j], symbols[k]) for j, k in pairs}
        page.say("quality.second", several=several)
        _show_and_keep(page, {seconds[pair]: curvatures[pair] for pair in pairs})
        integrands = {pair: -curvatures[pair] for pair in pairs}
        expected = {pair: -Moment("E", (seconds[pair],)) for pair in pairs}  # type: ignore[misc]

    try:
        entries = {pair: neat(observation.mean(integrand)) for pair, integrand in integrands.items()}
    except Divergent:
        raise Irregular(sentence("quality.infinite_information")) from None
    conditions = tuple(chain(page.write(condition), ">", 0) for condition in observation.conditions)
    page.assume(*conditions)
    constant = not _moments(page, observation, integrands.values())
    page.say("quality.kinked" if kinked else "quality.curvature", several=several, first=introduce, constant=constant)
    if conditions:
        page.say("quality.provided", conditions=conditions)
    matrix = sympy.ImmutableMatrix(len(symbols), len(symbols), lambda j, k: entries[min(j, k), max(j, k)])
    formula = page.write(matrix if several else matrix[0])
    sides = {pair: expected[pair] if observation.is_random(f) else page.write(f) for pair, f in integrands.items()}
    claims = [Comparison(sides[pair], "=", page.write(entries[pair])) for pair in pairs]
    if several:
        page.say("quality.order", names=parameters)
    page.conclude([equal(head, formula) if several else equal(head, expected[0, 0], formula)], *claims)
    page.let(head, formula)
    return Information(head, formula, matrix, conditions)


def _show_and_keep(page: Page, derivatives: dict[Derivative, Any]) -> None:
    """Once judged, a derivative need not be taken again at each point of a quadrature."""
    written = {head: page.write(expression) for head, expression in derivatives.items()}
    page.show(*(equal(head, formula) for head, formula in written.items()))
    for head, formula in written.items():
        page.let(head, formula)


def _moments(page: Page, observation: Observation, integrands: Iterable[Any]) -> bool:
    """Shows the expectations that the integrands call for. False if they call for none."""
    terms = [term for integrand in integrands for term in observation.terms(integrand) if observation.is_random(term)]
    terms = list(dict.fromkeys(terms))
    if terms:
        observation.distribute()
    if 0 < len(terms) <= MAX_MOMENTS:
        page.say("quality.moments", discrete=observation.sample.distribution.discrete, several=len(terms) > 1)
        observation.show_means(terms)
    return bool(terms)


def _added(page: Page, observations: list[Observation], units: list[Information], head: Formula) -> Information:
    written, matrix = [], sympy.ImmutableMatrix.zeros(*units[0].matrix.shape)
    for observation, unit in zip(observations, units):
        sample = observation.sample
        whole = Fold("sum", unit.head, sample.index, number(1), sample.size)
        written.append(sample.size * unit.head if observation.is_identical else whole)
        matrix += unit.matrix.applyfunc(lambda entry, over=observation: _summed(over, entry))
    matrix = matrix.applyfunc(neat)
    formula = page.write(matrix if len(matrix) > 1 else matrix[0])
    page.say("quality.adds")
    page.define(head, add(*written), formula)
    return Information(head, formula, matrix, tuple(condition for unit in units for condition in unit.conditions))


def _summed(observation: Observation, entry: Any) -> Any:
    factor, term = entry.as_independent(observation.index, as_Add=False)
    return factor * (observation.size if term == 1 else sympy.Sum(term, (observation.index, 1, observation.size)))
