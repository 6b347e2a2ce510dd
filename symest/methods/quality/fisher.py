"""The Fisher information: the variance of the score, which is minus the expected second derivative."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import sympy
from sympy.functions.elementary.piecewise import ExprCondPair

from ...algebra.signs import facts_of
from ...algebra.sums import Summation
from ...calculus.joint.factors import Factoriser, log_terms
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Apply, Derivative, Formula, Name, Relation, equal, free_names
from ...judge.claims import Comparison
from ...kernel.facts import Undecided
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from .chains import over_chain, with_past_known
from .forms import neat, size
from .jumps import jumps
from .observation import Divergent, Observation, expectation, inside

MAX_PARAMETERS = 8

Pair = tuple[int, int]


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
    letter = page.fresh("I", "cal:I", "J", bold=len(parameters) > 1)
    samples = [sample for sample in problem.samples if _involves(sample, parameters)]
    with page.scope(inside(page.context, parameters)):
        page.say("quality.information")
        ranges = {name: problem.variables[name.text].range for name in parameters}
        if limits := tuple(r.interior().relation(name) for name, r in ranges.items() if r.interior() != r):
            page.say("quality.interior", limits=limits)
        units: dict[Observation, Information] = {}
        for sample in samples:
            observation = Observation(page, with_past_known(page, sample) if sample.first > 1 else sample)
            _require_continuous(page, observation, parameters)
            single = not whole and len(samples) == 1 and observation.is_identical
            label = _label(observation, len(samples) > 1)
            log = _log_density(page, observation.sample, parameters, label, first=not units)
            head = (letter if single else letter.labelled(label))(*parameters)
            outer = page.context
            units[observation] = unit = _of_one(page, observation, parameters, log, head)
            # Its expectations were given the other samples, so only the information is kept.
            page.context = outer.assume(*unit.conditions).define(head, unit.formula)
        found = unit if single else _added(page, problem, units, letter(*parameters))
    page.let(found.head, found.formula)
    return found


def written(page: Page, matrix: Any) -> Formula:
    return page.write(matrix if len(matrix) > 1 else matrix[0])


def _involves(sample: Sample, parameters: Iterable[Name]) -> bool:
    assert sample.distribution.density is not None
    return any(name.text in free_names(sample.distribution.density) for name in parameters)


def _require_regular(problem: Problem, parameters: tuple[Name, ...]) -> None:
    ranges = [range for sample in problem.samples for range in sample.distribution.support]
    ends = [end for range in ranges for end in range.formulas]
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


def _require_continuous(page: Page, observation: Observation, parameters: tuple[Name, ...]) -> None:
    names = tuple(name for name in parameters if observation.density.has(page.sympy(name)))
    found = jumps(observation.density, observation.variates, list(map(page.sympy, names)), facts_of(page.context))
    if found and not observation.is_discrete:
        raise Irregular(sentence("quality.jumps", names=names))
    if found is not False:
        raise Undecided(sentence("quality.may_jump", names=names))


def _label(observation: Observation, several: bool) -> str:
    sample = observation.sample
    labels = [sample.names[0].text.replace("_", "")] * several + [sample.index.text] * (not observation.is_identical)
    return ",".join(labels) or "1"


def _log_density(page: Page, sample: Sample, parameters: tuple[Name, ...], label: str, first: bool) -> Apply:
    distribution = sample.distribution
    assert distribution.density is not None
    if distribution.table:
        (x,) = distribution.variates
        terms = [t.call("indicator", equal(x, value)) * t.call("log", p) for value, p in distribution.table]
    else:
        summation = Summation(page.sympy(sample.index), frozenset(name.text for name in parameters))
        terms = log_terms(page, Factoriser(page, summation).powers(distribution.density))
    label = sample.index.text if label == "1" else label  # ℓ₁ is the first profile of the log-likelihood
    head = page.fresh(f"ell_{label}", f"l_{label}")(*parameters)
    page.say("quality.log_density", x=distribution.variates, first=first, discrete=distribution.discrete)
    page.define(head, tidy(t.add(*terms)))
    return head


def _derivative(observation: Observation, terms: Iterable[Any], by: Any) -> list[Any]:
    """Term by term, as the reader would; or as a whole, where that is much shorter. A residual x - μ stays whole."""
    slopes = [sympy.factor_terms(part) for term in terms for part in sympy.Add.make_args(term.diff(by)) if part != 0]
    total = sympy.Add(*slopes)
    brackets = (node for node in sympy.ordered(total.atoms(sympy.Add)) if observation.is_random(node))
    residuals = [node for node in brackets if all(not node.diff(x).has(x) for x in observation.variates)]
    apart = [min(slope, neat(slope, residuals), key=size) for slope in slopes]
    collected = [neat(factor) * term for term, factor in observation.terms(total).items()]
    shortest = min(collected, [neat(total, residuals)], key=lambda form: sum(map(size, form)))
    return shortest if sum(map(size, shortest)) < 0.8 * sum(map(size, apart)) else apart


def _of_one(page: Page, observation: Observation, parameters: tuple[Name, ...], log: Apply, head: Apply) -> Information:
    several, body = len(parameters) > 1, page.context.definitions[log]
    symbols, style = [page.sympy(name) for name in parameters], "partial" if several else "d"
    terms = [page.sympy(term) for term in (body.terms if isinstance(body, t.Add) else [body])]
    scores = [_derivative(observation, terms, by) for by in symbols]
    firsts = [Derivative(log.children()[0], (name,), style) for name in parameters]
    page.say("quality.score", several=several)
    _show_derivatives(page, dict(zip(firsts, scores)))

    pairs = list(combinations_with_replacement(range(len(parameters)), 2))
    switches = [node.cond for term in terms for node in term.atoms(ExprCondPair)]
    kinked = any(term.has(sympy.sign, sympy.Heaviside) for score in scores for term in score)
    kinked |= any(switch.has(*symbols) for switch in switches)
    subjects: dict[Pair, Formula]
    if kinked:
        page.say("quality.kinked", several=several)
        subjects = {(j, k): firsts[j] ** 2 if j == k else firsts[j] * firsts[k] for j, k in pairs}
        integrands = {(j, k): [a * b for a in scores[j] for b in scores[k]] for j, k in pairs}
    else:
        subjects = {(j, k): Derivative(firsts[j].body, (parameters[j], parameters[k]), style) for j, k in pairs}
        integrands = {(j, k): _derivative(observation, scores[j], symbols[k]) for j, k in pairs}
        page.say("quality.second", several=several)
        _show_derivatives(page, {subjects[pair]: integrands[pair] for pair in pairs})
    try:
        return _averaged(page, observation, head, subjects, integrands, kinked)
    except Divergent:
        if any(observation.divergent_terms(sympy.Add(*terms)) == 1 for terms in integrands.values()):
            raise Irregular(sentence("quality.infinite_information")) from None
        raise Undecided(sentence("quality.may_cancel")) from None


def _show_derivatives(page: Page, derivatives: Mapping[Any, list[Any]]) -> None:
    """Once judged, a derivative need not be taken again at each point of a quadrature."""
    formulas = {head: _in_order(page, terms) for head, terms in derivatives.items()}
    page.show(*(equal(head, formula) for head, formula in formulas.items()))
    for head, formula in formulas.items():
        page.let(head, formula)


def _in_order(page: Page, terms: list[Any]) -> Formula:
    """That in which they arose, unless they are the parts of one residual."""
    plain = all(term.is_polynomial() for term in terms)
    return page.write(sympy.Add(*terms)) if plain else t.add(*map(page.write, terms))


def _averaged(
    page: Page,
    observation: Observation,
    head: Apply,
    subjects: Mapping[Pair, Formula],
    integrands: Mapping[Pair, list[Any]],
    kinked: bool,
) -> Information:
    """The expectation of each subject, which is the sum of its integrands; with a minus sign unless `kinked`."""
    means = {pair: [observation.mean(term if kinked else -term) for term in integrands[pair]] for pair in subjects}
    conditions = observation.assume_conditions()
    parts = {pair: observation.terms(sympy.Add(*terms)) for pair, terms in integrands.items()}
    random = list(dict.fromkeys(term for part in parts.values() for term in part if observation.is_random(term)))
    if random:
        observation.distribute()
        page.say("quality.moments", discrete=observation.is_discrete, several=len(random) > 1, conditions=conditions)
        observation.show_means(random)
        if any(observation.mean(term).has(sympy.EulerGamma) for term in random):
            page.say("quality.euler", constant=t.EULER_GAMMA)

    rows = max(subjects)[0] + 1
    entries = {pair: neat(sympy.Add(*terms)) for pair, terms in means.items()}
    matrix = sympy.ImmutableMatrix(rows, rows, lambda j, k: entries[min(j, k), max(j, k)])
    formula, claims, sides = written(page, matrix), [], {}
    for pair, subject in subjects.items():
        # The subject as a combination of the terms whose expectations have been checked.
        combination = t.add(*(t.Mul((page.write(c), page.write(term))) for term, c in parts[pair].items()))
        page.let(expectation(subject), expectation(combination) if random else combination)
        sides[pair] = expectation(subject) if kinked else -expectation(subject)
        claims += [Comparison(subject, "=", combination), Comparison(sides[pair], "=", page.write(entries[pair]))]
    page.say("quality.expected_square" if kinked else "quality.curvature", several=rows > 1, constant=not random)
    if rows > 1:
        page.say("quality.order", names=head.arguments)
        page.conclude([equal(head, formula)], *claims)
    else:
        apart = [neat(mean) for mean in means[0, 0] if mean != 0]
        termwise = formula if any(mean.is_Add for mean in apart) else t.add(*map(page.write, apart))
        page.conclude([equal(head, sides[0, 0], termwise, formula)], *claims, Comparison(termwise, "=", formula))
    return Information(head, formula, matrix, conditions)


def _added(page: Page, problem: Problem, units: Mapping[Observation, Information], head: Formula) -> Information:
    totals = [_of_sample(page, *_unconditional(page, problem, *item)) for item in units.items()]
    matrix = sum((total.matrix for total in totals[1:]), totals[0].matrix)
    matrix = matrix.applyfunc(neat) if len(totals) > 1 else matrix
    formula = written(page, matrix)
    page.say("quality.adds", chain=any(observation.sample.first > 1 for observation in units))
    page.define(head, t.add(*(total.formula for total in totals)), formula)
    return Information(head, formula, matrix, tuple(condition for total in totals for condition in total.conditions))


def _unconditional(
    page: Page, problem: Problem, observation: Observation, unit: Information
) -> tuple[Observation, Information]:
    """Averaged over the other samples on which this one depends, the latest first."""
    others = [Observation(page, sample) for sample in problem.samples if sample.names != observation.sample.names]
    while parents := [other for other in others if other.is_random(unit.matrix)]:
        parent = next(one for one in parents if not any(one.is_random(o.density) for o in parents if o is not one))
        if parent.sample.first > 1 or observation.sample.first > 1:
            raise Undecided(sentence("quality.other_chain"))
        matrix, head = unit.matrix.applyfunc(lambda entry, over=parent: neat(over.mean(entry))), expectation(unit.head)
        page.say(
            "quality.over_parent", x=observation.sample.distribution.variates, z=parent.sample.distribution.variates
        )
        with page.scope():
            conditions = parent.assume_conditions()
            parent.distribute()
            pairs = zip(unit.matrix, matrix)
            claims = (
                Comparison(expectation(page.write(old)), "=", page.write(new)) for old, new in pairs if old != new
            )
            page.conclude([equal(head, written(page, matrix))], *claims)
        page.let(head, written(page, matrix))
        unit = Information(head, written(page, matrix), matrix, (*unit.conditions, *conditions))
    return observation, unit


def _of_sample(page: Page, observation: Observation, unit: Information) -> Information:
    sample = observation.sample
    if sample.first > 1:
        formula, matrix, conditions = over_chain(page, observation, unit.head, unit.matrix)
        return Information(unit.head, formula, matrix, (*unit.conditions, *conditions))
    if not unit.matrix.has(observation.index):
        return replace(unit, formula=sample.size * unit.head, matrix=(unit.matrix * observation.size).applyfunc(neat))

    def summed(entry: Any) -> Any:
        factor, term = entry.as_independent(observation.index, as_Add=False)
        return factor * (observation.size if term == 1 else sympy.Sum(term, (observation.index, 1, observation.size)))

    total = t.Fold("sum", unit.head, sample.index, t.number(1), sample.size)
    return replace(unit, formula=total, matrix=unit.matrix.applyfunc(summed))
