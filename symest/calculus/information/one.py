"""The information in one observation about parameters that are numbers: minus the expected second derivative."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations_with_replacement

import sympy
from sympy import Expr

from ...algebra.neatness import neat, size
from ...algebra.scalars import has_arrays
from ...algebra.sums import Summation
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.context import Context
from ...formula.tidy import tidy
from ...formula.tree import Apply, Derivative, Formula, Name, equal
from ...judge.claims import Comparison
from ...kernel.divergence import NoMean, no_mean_over_one
from ...kernel.facts import Fact, Undecided
from ...kernel.information import (
    Information,
    Pair,
    Regularity,
    entries_of,
    has_corner,
    information_of_one,
    seen_through,
)
from ...kernel.means import Average, expectation
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import rule
from ..averages.observation import Observation, conditions_of
from ..joint.factors import Factoriser, log_terms


class Irregular(Undecided):
    """The model is proved to lack what the Cramér–Rao inequality assumes."""

    def __init__(self, fact: Fact[Regularity] | Fact[NoMean], reason: Sentence) -> None:
        super().__init__(reason)
        self.fact = fact


def written(page: Page, matrix: sympy.ImmutableMatrix) -> Formula:
    return page.write(matrix if len(matrix) > 1 else matrix[0])


def is_in_numbers(information: Information, context: Context) -> bool:
    """Whether it is a number or a matrix of numbers, with a row for each parameter."""
    parts = t.Listing((*information.parameters, *entries_of(information.formula).values()))
    return not information.entry and not has_arrays(parts, context)


def in_numbers(
    page: Page,
    problem: Problem,
    regular: Fact[Regularity],
    sample: Sample,
    label: str,
    head: Apply,
    first: bool,
    stand_ins: Mapping[Formula, Formula] | None = None,
) -> Fact[Information]:
    """About the arguments of `head`, which are parameters or `stand_ins`."""
    names = tuple(name for name in head.arguments if isinstance(name, Name))
    stand_ins = _past(page, sample) if sample.lag else stand_ins or {}
    observation, several = Observation(page, problem, seen_through(sample, stand_ins)), len(names) > 1
    log = _log_density(page, observation.sample, names, label, first)
    body, symbols = page.context.definitions[log], list(map(page.sympy, names))
    terms = [page.sympy(term) for term in (body.terms if isinstance(body, t.Add) else [body])]
    scores = [_derivative(observation, terms, by) for by in symbols]
    page.say("quality.score", several=several)
    derivatives = _show_derivatives(page, log, {(j,): score for j, score in enumerate(scores)})
    pairs = [(j, k) for j, k in combinations_with_replacement(range(len(names)), 2)]
    if kinked := has_corner(observation.sample, names):
        page.say("quality.kinked", several=several)
        subjects = {(j, k): derivatives[j,].claim.right * derivatives[k,].claim.right for j, k in pairs}
        integrands = {(j, k): [a * b for a in scores[j] for b in scores[k]] for j, k in pairs}
    else:
        seconds = {(j, k): _derivative(observation, scores[j], symbols[k]) for j, k in pairs}
        page.say("quality.second", several=several)
        derivatives = _show_derivatives(page, log, dict(seconds.items()))
        subjects = {pair: -derivatives[pair].claim.right for pair in pairs}
        integrands = {pair: [-term for term in seconds[pair]] for pair in pairs}
    means, constant = _averaged(observation, subjects, integrands)
    fact = information_of_one(page.context, problem, regular, sample, stand_ins, log, derivatives, means, head)
    page.say("quality.expected_square" if kinked else "quality.curvature", several=several, constant=constant)
    if several:
        page.say("quality.order", names=names)
        page.state(fact, head)
        return fact
    subject = next(iter(derivatives.values())).claim.left
    apart = [neat(mean) for term in integrands[0, 0] if (mean := observation.mean(term)) != 0]
    termwise = fact.claim.formula if any(mean.is_Add for mean in apart) else t.add(*map(page.write, apart))
    page.let(head, fact.claim.formula)
    sides = head, expectation(subject**2) if kinked else -expectation(subject), termwise, fact.claim.formula
    page.conclude([equal(*sides)], Comparison(termwise, "=", fact.claim.formula))
    return fact


def _past(page: Page, sample: Sample) -> dict[Formula, Formula]:
    """The previous observation of a chain, as a covariate."""
    (x, *others), law, variables = sample.names, sample.distribution, page.context.variables
    assert law.density is not None
    bounds = t.Listing(tuple(end for range in law.support for end in range.formulas))
    columns = any(variables[text].length for text in t.free_names(law.density) & variables.keys() - {x.text})
    if others or sample.first != 2 or sample.lag != 1 or law.table or x.text in t.free_names(bounds) or columns:
        raise Undecided(sentence("quality.other_chain"))
    previous, past = x[sample.index - 1], page.fresh("z", "w", "r")
    page.say("quality.given_past", x=x[sample.index], past=equal(past[sample.index], previous))
    page.declare(replace(variables[x.text], name=past, role="covariate"))
    return {previous: past[sample.index]}


def _log_density(page: Page, sample: Sample, names: tuple[Name, ...], label: str, first: bool) -> Apply:
    law = sample.distribution
    assert law.density is not None
    if law.table:
        terms = [t.call("indicator", equal(law.variates[0], value)) * t.call("log", p) for value, p in law.table]
    else:
        summation = Summation.over([page.sympy(sample.index)], names)
        terms = log_terms(page, Factoriser(page, summation).powers(law.density))
    label = sample.index.text if label == "1" else label  # ℓ₁ is the first profile of the log-likelihood
    head = page.fresh(f"ell_{label}", f"l_{label}")(*names)
    page.say("quality.log_density", x=law.variates, first=first, discrete=law.discrete)
    page.define(head, tidy(t.add(*terms)))
    return head


@rule
def _derivative(observation: Observation, terms: Iterable[Expr], by: Expr) -> list[Expr]:
    """Term by term, as the reader would; or as a whole, where that is much shorter. A residual x - μ stays whole."""
    slopes = [sympy.factor_terms(part) for term in terms for part in sympy.Add.make_args(term.diff(by)) if part != 0]
    total = sympy.Add(*slopes)
    brackets = (node for node in sympy.ordered(total.atoms(sympy.Add)) if observation.is_random(node))
    residuals = [node for node in brackets if all(not node.diff(x).has(x) for x in observation.variates)]
    apart = [min(slope, neat(slope, residuals), key=size) for slope in slopes]
    collected = [neat(factor) * term for term, factor in observation.terms(total).items()]
    shortest = min(collected, [neat(total, residuals)], key=lambda form: sum(map(size, form)))
    return shortest if sum(map(size, shortest)) < 0.8 * sum(map(size, apart)) else apart


def _in_order(page: Page, terms: list[Expr]) -> Formula:
    """That in which they arose, unless they are the parts of one residual."""
    plain = all(term.is_polynomial() for term in terms)
    return page.write(sympy.Add(*terms)) if plain else t.add(*map(page.write, terms))


def _show_derivatives(
    page: Page, log: Apply, terms: Mapping[tuple[int, ...], list[Expr]]
) -> dict[tuple[int, ...], Fact[Comparison]]:
    style, facts = "partial" if len(log.arguments) > 1 else "d", {}
    for place, each in terms.items():
        derivative = Derivative(log.function, tuple(log.arguments[j] for j in place), style)
        facts[place] = page.judged(Comparison(derivative, "=", _in_order(page, each)))
    page.state_each(list(facts.values()))
    return facts


def _averaged(
    observation: Observation, subjects: Mapping[Pair, Formula], integrands: Mapping[Pair, list[Expr]]
) -> tuple[dict[Pair, Fact[Average]], bool]:
    """The mean of each subject, which is the sum of its integrands; and whether none of them is random."""
    page, wholes = observation.page, {pair: sympy.Add(*terms) for pair, terms in integrands.items()}
    for divergent in filter(None, map(observation.divergent_terms, wholes.values())):
        if len(divergent) > 1:
            raise Undecided(sentence("quality.may_cancel"))
        fact = no_mean_over_one(page.context, observation.problem, observation.sample, page.write(divergent[0]))
        raise Irregular(fact, sentence("quality.infinite_information"))
    terms = (term for whole in wholes.values() for term in observation.terms(whole))
    random = [term for term in dict.fromkeys(terms) if observation.is_random(term)]
    if averages := list(map(observation.average, random)):
        discrete, conditions = observation.law.discrete, conditions_of(averages, page)
        page.say("quality.moments", discrete=discrete, several=len(random) > 1, conditions=conditions)
        with page.routine():
            observation.tell(averages)
        if any(observation.mean(term).has(sympy.EulerGamma) for term in random):
            page.say("quality.euler", constant=t.EULER_GAMMA)
    values = {pair: neat(sympy.Add(*map(observation.mean, integrands[pair]))) for pair in subjects}
    return {p: observation.by_terms(subjects[p], wholes[p], page.write(values[p])) for p in subjects}, not random
