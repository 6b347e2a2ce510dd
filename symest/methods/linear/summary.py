"""What is reported of a posterior: its moments for each unknown, credible intervals, and the evidence."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...algebra.matrices.expression import SCALAR
from ...calculus.values import (
    MAX_SHOWN,
    failing,
    is_singular,
    part,
    positions,
    put_in,
    reported,
    show_values,
    state_values,
    value_of,
)
from ...calculus.workings import Workings, nonsingular
from ...derivation import Result, Sentence, sentence
from ...formula import values as v
from ...formula.matrices import as_matrix
from ...formula.numerals import rounded
from ...formula.tree import Formula, Listing, Name, Relation, call, equal
from ...model.problem import Problem
from .priors import DATA
from .square import Square

TAILS = 0.025, 0.975


@dataclass(frozen=True)
class Estimate:
    """`key` is `map`, `mmse` or `posterior_variance`. It exists only under its `conditions`."""

    key: str
    head: Formula
    formula: Formula
    conditions: tuple[Relation, ...] = ()


@dataclass(frozen=True)
class Marginal:
    """The posterior of these unknowns, stacked. Entry k has the quantiles `centre`_k + `quantile` × √`width`_kk.

    `quantile` is called with the data on the page, and is None if no interval is wanted.
    """

    names: Sequence[Name]
    estimates: Sequence[Estimate]
    centre: Formula
    width: Formula
    quantile: Callable[[float], float] | None


@dataclass(frozen=True)
class Summary:
    """`formulas` has the results that are not about one unknown. It is empty if only the MAP estimate is wanted."""

    statement: Sentence
    marginals: Sequence[Marginal]
    formulas: Mapping[str, Formula]
    predictive: Relation | None
    on_intervals: Sentence


def summarise(workings: Workings, problem: Problem, square: Square, summary: Summary, proper: bool) -> None:
    page = workings.page
    conditions = () if proper else (nonsingular(square.precision, workings.symbol(square.precision).shape),)
    formulas = dict(summary.formulas)
    if summary.predictive:
        formulas["predictive"] = page.context.definitions.get(summary.predictive.sides[1], summary.predictive.sides[1])
    results = {key: Result("closed", formula, conditions=conditions) for key, formula in formulas.items()}
    page.section("result", sentence("page.result"))
    for condition in conditions:
        page.say("linear.suppose", condition=condition)
    page.say(summary.statement.key, **summary.statement.slots)
    for marginal in summary.marginals:
        if marginal is not summary.marginals[0]:
            page.say("linear.likewise", names=tuple(marginal.names))
        relations = {estimate.head: equal(estimate.head, estimate.formula) for estimate in marginal.estimates}
        page.show(*relations.values())
        if limited := [estimate for estimate in marginal.estimates if estimate.conditions]:
            needs = (sentence("scale.needs", what=estimate.key, needed=estimate.conditions) for estimate in limited)
            page.say("scale.provisos", needs=tuple(needs))
            page.paragraph()
        for estimate in marginal.estimates:
            formula = estimate.formula if len(marginal.names) == 1 else relations[estimate.head]
            maximum = "global" if estimate.key == "map" else None
            result = Result("closed", formula, maximum=maximum, conditions=conditions + estimate.conditions)  # type: ignore[arg-type]
            results |= {f"{estimate.key}.{name.text}": result for name in marginal.names}
    if "log_evidence" in formulas:
        page.say("linear.evidence_result")
        page.show(equal(call("log", workings.density(DATA)), formulas["log_evidence"]))
    if summary.predictive:
        page.say("linear.predictive_result")
        page.show(summary.predictive)
    if problem.has_data:
        results |= _with_data(workings, problem, square, summary, results)
    if formulas and not proper:
        results |= dict.fromkeys(("evidence", "log_evidence"), Result("none", reason=sentence("linear.no_evidence")))
        page.say("linear.no_evidence")
    if "predictive" in problem.goals and not summary.predictive:
        results["predictive"] = Result("undecided", reason=sentence("linear.no_predictive"))
    page.results |= results


def _with_data(
    workings: Workings, problem: Problem, square: Square, summary: Summary, general: Mapping[str, Result]
) -> dict[str, Result]:
    page, heads = workings.page, [e.head for marginal in summary.marginals for e in marginal.estimates]
    page.section("data", sentence("linear.data_heading"))
    page.context = replace(page.context, assumptions=problem.constraints)
    put_in(page, problem, heads)
    before = page.context.dependencies(square.mean) - {square.mean.text}
    first = not show_values(page, [name for name in workings.quantities if name.text in before], first=True)
    if (precision := value_of(page, square.precision)) is not None and is_singular(precision):
        reason = sentence("linear.improper", precision=square.precision)
        page.section("result", sentence("page.result"))
        page.say(reason.key, **reason.slots)
        return {key: Result("not unique" if key.startswith("map.") else "none", reason=reason) for key in general}
    after = frozenset().union(*map(page.context.dependencies, heads)) - before - {square.mean.text}
    show_values(page, [name for name in workings.quantities if name.text in after and name not in heads], first)
    page.section("result", sentence("page.result"))
    results: dict[str, Result] = {}
    for marginal in summary.marginals:
        results |= dict(_moments(workings, marginal, general, first=marginal is summary.marginals[0]))
    results |= _intervals(workings, summary)
    if "log_evidence" in general and (value := value_of(page, summary.formulas["log_evidence"])) is not None:
        results["log_evidence"] = replace(general["log_evidence"], value=v.plain(value))
        results["evidence"] = replace(general["evidence"], value=v.plain(v.precision.mp.exp(v.real(value))))
        page.say("linear.evidence_value")
        state_values(page, [call("log", workings.density(DATA))])
    return results


def _moments(
    workings: Workings, marginal: Marginal, general: Mapping[str, Result], first: bool
) -> Iterator[tuple[str, Result]]:
    page, shown, lacking = workings.page, [], []
    for estimate in marginal.estimates:
        if failed := failing(page, estimate.conditions):
            lacking.append(sentence("scale.no_moment", what=estimate.key, names=tuple(marginal.names), needed=failed))
            yield from ((f"{estimate.key}.{name.text}", Result("none", reason=lacking[-1])) for name in marginal.names)
        elif (value := value_of(page, estimate.head)) is not None:
            shown.append(estimate.head)
            for name, places in positions(workings, marginal.names).items():
                key, rows, square = (
                    f"{estimate.key}.{name.text}",
                    workings.symbol(name).shape[0],
                    estimate.key == "posterior_variance",
                )
                block = part(value, places, places if square else range(1))
                yield key, replace(general[key], value=reported(block, (rows, rows if square else SCALAR[1])))
    if shown:
        page.say("linear.posterior_value", first=first, count=len(set(shown)))
        state_values(page, shown)
    for reason in lacking:
        page.say(reason.key, **reason.slots)


def _intervals(workings: Workings, summary: Summary) -> dict[str, Result]:
    page, results, rows = workings.page, {}, []
    for marginal in summary.marginals:
        if marginal.quantile is None or (values := value_of(page, Listing((marginal.centre, marginal.width)))) is None:
            continue
        (centre, width), reaches = map(as_matrix, values), [marginal.quantile(tail) for tail in TAILS]
        for name, places in positions(workings, marginal.names).items():
            spreads = {k: v.precision.mp.sqrt(v.real(width.rows[k][k])) for k in places}
            intervals = [[v.real(centre.rows[k][0]) + reach * spreads[k] for reach in reaches] for k in places]
            ends = v.plain(intervals if name.bold else intervals[0])
            results[f"credible_interval.{name.text}"] = Result("numeric", interval=ends)
            entries = [Name(name.text)[k + 1] for k in range(len(places))] if name.bold else [name]
            rows += [(entry, Listing(tuple(map(rounded, pair)), "[]")) for entry, pair in zip(entries, intervals)]
    if 0 < len(rows) <= MAX_SHOWN:
        page.say(summary.on_intervals.key, **summary.on_intervals.slots)
        page.table((sentence("linear.parameter"), sentence("linear.interval")), rows)
    return results
