"""The Fisher information of a model: that of one observation of each sample, by rules matched by form, added up."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from ...algebra.neatness import neat
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Apply, Formula, Name, equal
from ...kernel.facts import Fact, Undecided
from ...kernel.information import (
    Information,
    averaged_information,
    entries_of,
    information_adds,
    informative,
    regularity,
)
from ...kernel.means import looks_at, variates_of
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch, rule
from ..averages import Observation
from ..sampling.means import inside
from ..sampling.sums import summed
from .arrays import (
    Asked,
    by_cells,
    by_class,
    by_numbers,
    of_normal_vector,
    on_simplex,
    summed_blocks,
    through_predictors,
)
from .chains import over_chain
from .one import Irregular, is_in_numbers, written

__all__ = ["Irregular", "information_of"]

MAX_PARAMETERS = 8
RULES = (by_numbers, by_cells, on_simplex, by_class, through_predictors, of_normal_vector)


def information_of(page: Page, problem: Problem, parameters: tuple[Name, ...], whole: bool = True) -> Fact[Information]:
    """Of all the data; but unless `whole`, of one observation if all have one distribution."""
    regular = regularity(page.context, problem, parameters)
    if regular.claim.obstacle:
        raise Irregular(regular, regular.claim.obstacle)
    if len(parameters) > MAX_PARAMETERS:
        raise Undecided(sentence("quality.many_parameters", limit=MAX_PARAMETERS))
    letter, samples = (
        page.fresh("I", "cal:I", "J", bold=len(parameters) > 1 or parameters[0].bold),
        informative(problem, parameters),
    )
    single = not whole and len(samples) == 1 and _label(samples[0], False) == "1"
    ranged = {name.text: page.context.variables[name.text] for name in parameters}
    with page.scope(inside(page.context, parameters)):
        page.say("quality.information")
        ranges = {name: problem.variables[name.text].range for name in parameters}
        if limits := tuple(r.interior().relation(name) for name, r in ranges.items() if r.interior() != r):
            page.say("quality.interior", limits=limits)
        units: list[Fact[Information]] = []
        for sample in samples:
            label = _label(sample, len(samples) > 1)
            head = (letter if single else letter.labelled(label))(*parameters)
            units.append(_of_one(Asked(page, problem, regular, sample, label, head, first=not units)))
        found = units[0] if single else _added(page, problem, units, letter(*parameters))
        kept = page.context
    page.context = replace(kept, variables={**kept.variables, **ranged}, assumptions=page.context.assumptions)
    page.let(found.claim.head, found.claim.formula)
    return found


def _of_one(asked: Asked) -> Fact[Information]:
    for each in RULES:
        with suppress(NoMatch), asked.page.tentatively():
            return each(asked)
    raise Undecided(sentence("information.random_design" if asked.sample.lag else "information.no_form"))


def _label(sample: Sample, several: bool) -> str:
    varying = [span.index.text for span in sample.spans if span.index.text in looks_at(sample.distribution)]
    return ",".join([sample.names[0].text.replace("_", "")] * several + varying) or "1"


def _added(page: Page, problem: Problem, units: Sequence[Fact[Information]], head: Apply) -> Fact[Information]:
    units = [unit if unit.claim.entry else _unconditional(page, problem, unit) for unit in units]
    if any(not is_in_numbers(unit.claim, page.context) for unit in units):
        return _added_in_blocks(page, problem, units, head)
    steps = [over_chain(page, problem, unit) if unit.claim.stand_ins else (unit, None, ()) for unit in units]
    units, provided = [unit for unit, _, _ in steps], [each for _, _, needed in steps for each in needed]
    totals = [total if total is not None else _total(page, unit.claim) for unit, total, _ in steps]
    raw = sum(totals[1:], totals[0])
    matrix = _worked_out(page, raw) if raw.has(sympy.Sum) or len(totals) > 1 else raw
    fact = information_adds(page.context, problem, units, written(page, matrix), head, provided)
    page.say("quality.adds", chain=any(unit.claim.sample.lag for unit in units if unit.claim.sample))
    sums = [each for each in sympy.ordered(raw.atoms(sympy.Sum)) if not matrix.has(each)]
    sides = [t.add(*(_over_sample(page, unit.claim) for unit in units))]
    if sums:
        page.define(head, sides[0], written(page, raw))
        page.say("quality.worked_out", several=len(sums) > 1)
        with page.routine():
            page.show(*(equal(page.write(each), page.write(neat(summed(page, each)))) for each in sums))
        page.say("quality.put_in")
        page.state(fact, head)
    else:
        page.define(head, sides[0], fact.claim.formula)
    return fact


def _added_in_blocks(
    page: Page, problem: Problem, units: Sequence[Fact[Information]], whole: Apply
) -> Fact[Information]:
    first, head = units[0].claim, whole
    if isinstance(first.head, Apply):
        head = replace(whole, arguments=first.head.arguments)
    entry = t.Index(Name(min(t.free_names(whole.function))), first.entry) if len(first.entry) == 2 else head
    fact = information_adds(page.context, problem, units, summed_blocks(page, [unit.claim for unit in units]), entry)
    page.say("quality.adds", chain=False)
    page.define(entry, t.add(*(_over_sample(page, unit.claim) for unit in units)), fact.claim.formula)
    return fact


def _over_sample(page: Page, unit: Information) -> Formula:
    assert unit.sample is not None
    varies = page.context.dependencies(unit.formula) & {span.index.text for span in unit.sample.spans}
    return unit.sample.fold("sum", unit.head) if varies or unit.sample.lag else tidy(unit.sample.count * unit.head)


@rule
def _total(page: Page, unit: Information) -> sympy.ImmutableMatrix:
    assert unit.sample is not None
    matrix = page.sympy(unit.formula)
    matrix = matrix if matrix.is_Matrix else sympy.ImmutableMatrix([matrix])

    def over(entry: sympy.Expr, limits: tuple[sympy.Expr, ...], count: sympy.Expr) -> sympy.Expr:
        entry = sympy.piecewise_fold(entry) if entry.count(sympy.Piecewise) > 1 else entry  # they may be disjoint
        factor, term = entry.as_independent(limits[0], as_Add=False)
        return factor * sympy.Sum(term, limits) if term.has(limits[0]) else neat(entry * count)

    for span in reversed(unit.sample.spans):
        limits, count = tuple(map(page.sympy, (span.index, span.first, span.last))), page.sympy(span.count)
        matrix = sympy.ImmutableMatrix(*matrix.shape, [over(entry, limits, count) for entry in matrix])
    return matrix


@rule
def _worked_out(page: Page, matrix: sympy.ImmutableMatrix) -> sympy.ImmutableMatrix:
    """A sum stays whole unless all of it has a closed form."""
    closed = {each: summed(page, each) for each in matrix.atoms(sympy.Sum)}
    closed = {each: value for each, value in closed.items() if not value.has(sympy.Sum)}
    return matrix.applyfunc(lambda e: neat(e.xreplace(closed)) if e.is_Add or e.has(*closed) else e)


def _unconditional(page: Page, problem: Problem, unit: Fact[Information]) -> Fact[Information]:
    """Averaged over the other samples on which this one depends, the latest first."""
    own = unit.claim.sample
    assert own is not None
    others = [sample for sample in problem.samples if sample != own]
    while parents := [s for s in others if variates_of(s.distribution) & page.context.dependencies(unit.claim.formula)]:
        needed = frozenset().union(*(looks_at(each.distribution) for each in parents))
        parent = next((each for each in parents if not variates_of(each.distribution) & needed), None)
        if parent is None or parent.lag or own.lag:
            raise Undecided(sentence("quality.other_chain"))
        if parent.spans != own.spans or any(problem.variables[x.text].shape for x in (*own.names, *parent.names)):
            raise Undecided(sentence("quality.random_design"))
        observation, means = Observation(page, problem, parent), {}
        for pair, entry in entries_of(unit.claim.formula).items():
            mean = page.write(neat(observation.mean(page.sympy(entry))))
            means[pair] = observation.by_terms(entry, page.sympy(entry), mean)
        unit = averaged_information(page.context, problem, unit, parent, means)
        page.say("quality.over_parent", x=own.distribution.variates, z=parent.distribution.variates)
        page.state(unit, unit.claim.head)
    return unit
