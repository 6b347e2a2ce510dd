"""Confidence intervals: exact ones from a pivot or a count's distribution function, and Wald's."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from itertools import product

from ...calculus.joint.telling import has_arrays, is_in_arrays
from ...calculus.sampling.pivots import almost_surely, at_quantile, quantile_of, solved_for
from ...calculus.values import MAX_SHOWN, interval_rows
from ...derivation import Phrase, sentence
from ...formula import tree as t
from ...formula.numerals import numeral, rounded
from ...formula.tree import Name
from ...kernel.answers import Answer
from ...kernel.array_tests import wald_by_entries
from ...kernel.facts import Fact, Undecided
from ...kernel.intervals import exact_interval
from ...kernel.limits import estimate_on_edge, irregularity, on_edge, wald_interval, with_estimates
from ...kernel.standard import STANDARD_NORMAL, Standard
from ...kernel.unbiased import target_of
from ...rules import NoMatch
from ..quality.fisher import fisher, information
from ..study import Study
from .estimates import complete
from .estimates import interval as from_estimates
from .large import refuse, spread_of
from .laws import laws_for, pivot_for
from .results import each, named_in, numbers_in, targets
from .sources import estimates, told_likelihood

Found = list[tuple[Name, bool, Fact[Answer]]]  # the target, whether its interval is exact, and the interval


def interval(study: Study) -> None:
    page, in_arrays = study.page, is_in_arrays(study.problem)
    with suppress(Undecided):
        study.once(complete if in_arrays else told_likelihood)
    found: Found = []
    for name in targets(study):
        page.section("interval", sentence("interval.exact_heading", name=name))
        with each(study, f"exact_interval.{name.text}", otherwise=sentence("interval.no_pivot", name=name)):
            study.report(answer := (from_estimates if in_arrays else _exact)(study, name))
            found.append((name, True, answer))
    (_by_entries if has_arrays(study.problem) else _of_numbers)(study, found)


def _of_numbers(study: Study, found: Found) -> None:
    page, problem = study.page, study.problem
    keys = [f"wald_interval.{name.text}" for name in targets(study)]
    if irregularity(problem):
        page.section("interval", sentence("interval.wald_heading"))
        refuse(study, *keys)
        page.say("interval.no_wald")
    else:
        with each(study, *keys, otherwise=sentence("page.no_method")):
            study.once(estimates)
            study.once(information)
            page.section("interval", sentence("interval.wald_heading"))
            page.say("interval.wald", design=bool(problem.named("covariate")))
            for name, key in zip(targets(study), keys):
                with each(study, key, otherwise=sentence("page.no_method")):
                    found += [(name, False, answer) for answer in _wald(study, name, key)]
    _conclude(study, found)


def _by_entries(study: Study, exact: Found) -> None:
    """Of arrays, Wald's interval for each entry, beside the exact one."""
    page, problem = study.page, study.problem
    errors = study.once(fisher) if problem.has_data and not irregularity(problem) else {}
    page.section("interval", sentence("interval.wald_heading"))
    if irregularity(problem):
        refuse(study, *(f"wald_interval.{name.text}" for name in targets(study)))
        return
    page.say("interval.wald", design=bool(problem.named("covariate")))
    z = quantile_of(page, problem, STANDARD_NORMAL, (1 + problem.level) / 2)
    for name in targets(study):
        with each(study, f"wald_interval.{name.text}", otherwise=sentence("interval.arrays")):
            if name not in errors:
                raise NoMatch
            result = study.report(wald_by_entries(page.context, problem, study.once(estimates), errors[name], z))
            if result.reason:
                raise Undecided(result.reason)
    columns: dict[str, dict[Phrase, Phrase]] = {}
    for kind, name in product(("exact", "wald"), targets(study)):
        if ends := page.results[f"{kind}_interval.{name.text}"].interval:
            columns.setdefault(kind, {}).update((head, cell) for head, cell in interval_rows(name, ends))
    heads = dict.fromkeys(head for column in reversed(columns.values()) for head in column)
    if not 0 < len(heads) <= MAX_SHOWN:
        _conclude(study, exact)
        return
    page.section("result", sentence("page.result"))
    page.say("interval.entries", level=numeral(problem.level, True), exact="exact" in columns)
    header = sentence("linear.parameter"), *(sentence("interval.column", exact=kind == "exact") for kind in columns)
    page.table(header, ((head, *(column.get(head, "–") for column in columns.values())) for head in heads))
    page.say("interval.lesson", exact="exact" in columns, wald="wald" in columns)


def _exact(study: Study, name: Name) -> Fact[Answer]:
    page, problem, tail = study.page, study.problem, (1 - study.problem.level) / 2
    laws = laws_for(study, target := target_of(problem, name))
    fact = pivot_for(study, laws)
    law, statistic = fact.claim.law, fact.claim.statistic
    assert isinstance(law, Standard)
    pivot, sides = statistic, [law, law]
    if law.support.integer:
        pivot, sides = law.dual(statistic)[0], [_tidied(study, law.dual(k)[1]) for k in (statistic, statistic + 1)]
    provided = almost_surely(page, problem, laws)
    solution, rising = solved_for(page, problem, pivot, sides[0], target, provided)
    quantiles = [quantile_of(page, problem, side, level) for side, level in zip(sides, (tail, 1 - tail))]
    ends = [at_quantile(solution, each.claim.formula) for each in quantiles[:: 1 if rising else -1]]
    answer = exact_interval(page.context, problem, fact, name, solution, quantiles, ends, provided)
    low, high = (each.claim.formula for each in quantiles)
    if law.support.integer:
        between = t.chain(low, "<=", page.write(page.sympy(pivot)), "<=", high)
        page.say(
            "interval.invert", statistic=statistic, tail=numeral(tail, True), law=sides[0].formula, between=between
        )
    else:
        page.say("interval.pivot", pivot=pivot, level=numeral(problem.level, True), low=low, high=high)
    if law.family != "Uniform" and not any(key.startswith("exact_") and r.formula for key, r in page.results.items()):
        page.say("interval.subscript")
    page.say("interval.solve", name=name, definition=t.equal(name, target) if name != target else None)
    page.state(answer)
    return answer


def _tidied(study: Study, law: Standard) -> Standard:
    return Standard(law.family, tuple(study.page.write(study.page.sympy(each)) for each in law.arguments))


def _wald(study: Study, name: Name, key: str) -> list[Fact[Answer]]:
    page, problem, maximum = study.page, study.problem, study.once(estimates)
    if on_edge(problem, page.context, maximum.claim):
        told = any(result.reason and result.reason.key == "limit.on_edge" for result in page.results.values())
        reason = study.report(estimate_on_edge(page.context, problem, maximum, key)).reason
        if reason and not told:
            page.say(reason.key, **reason.slots)
        return []
    spread = spread_of(study, (target_of(problem, name),), name)
    z = quantile_of(page, problem, STANDARD_NORMAL, (1 + problem.level) / 2)
    study.report(answer := wald_interval(page.context, problem, maximum, spread, name, z))
    page.context = with_estimates(page.context, maximum.claim)
    return [answer]


def _conclude(study: Study, found: Found) -> None:
    page, level = study.page, numeral(study.problem.level, True)
    page.section("result", sentence("page.result"))
    for name, exact, answer in found:
        result = answer.claim.result
        count = answer.ground == "exact_interval" and answer.premises[0].claim.law.support.integer
        page.say("interval.result", name=name, exact=exact, level=level, count=count)
        page.state(answer, beside=named_in(study, answer.claim.formula))
        if isinstance(result.interval, tuple):
            ends = t.Listing(tuple(rounded(Fraction(repr(end))) for end in result.interval), "[]")
            page.say("interval.numbers", values=numbers_in(study, answer.claim.formula), interval=ends)
            page.paragraph()
    if kinds := {exact for _, exact, _ in found}:
        page.say("interval.lesson", exact=True in kinds, wald=False in kinds)
