"""The exact bias, variance and mean squared error of the user's own estimators, or of maximum likelihood."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from ...algebra.neatness import is_closed, neat
from ...calculus.averages import Averages, ProvedInfinite
from ...calculus.averages.arrays import OfArrays
from ...calculus.joint.telling import has_arrays, has_many_coefficients
from ...derivation import Phrase, Result, sentence
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula
from ...kernel.answers import Answer
from ...kernel.errors import Estimator, bias_of, no_error, variance_of_estimator, variance_plus_bias
from ...kernel.facts import Fact, Undecided
from ...kernel.means import expectation, variance
from ..study import Study
from .comparison import Assessed, best_constant_of, compare
from .estimators import declared, head_of, of_likelihood
from .fisher import bounds, information
from .lessons import tell_lessons
from .sources import fitted, in_general

KINDS = ("bias", "variance", "mse")


def bias(study: Study) -> None:
    page = study.page
    estimates = study.once(fitted) if "mle" in study.problem.goals or not study.problem.estimators else None
    problem = study.problem
    makers: dict[t.Name, Callable[[], Fact[Estimator]]] = {}
    if estimates or not problem.estimators:
        makers |= {x: partial(of_likelihood, study, estimates, x) for x in (*problem.parameters, *problem.derived)}
    makers |= {own.name: partial(declared, study, own) for own in problem.estimators}
    in_arrays = has_arrays(problem) or has_many_coefficients(problem) and not problem.estimators
    if in_arrays and estimates and estimates.formulas and not estimates.maximum.claim.indices:
        study.once(bounds)
    page.section("bias", sentence("quality.bias_and_error"))
    page.say("quality.over_data_sets")
    with page.scope(in_general(study)):
        for name, definition in problem.derived.items():
            page.let(name, definition)
        assumptions, found = page.context.assumptions, list[Assessed]()
        hats = {name: head_of(estimates, name) for name in estimates.formulas} if estimates else {}
        arrays = OfArrays(page, problem, hats, lambda: (study.once(information), study.once(bounds)))
        averages = arrays if in_arrays else Averages(page, problem)
        for name, make in makers.items():
            page.paragraph()
            found += _assess(study, averages, name, make)
            page.context = replace(page.context, assumptions=assumptions)
        found = [best_constant_of(study, each) for each in found]
        verdicts = compare(study, found)
        _summary(
            study, {name: head_of(estimates, name) if estimates and name in estimates.hats else name for name in makers}
        )
        tell_lessons(study, found)
        for verdict in verdicts:
            page.say(verdict.key, **verdict.slots)


def _assess(
    study: Study, averages: Averages | OfArrays, name: t.Name, make: Callable[[], Fact[Estimator]]
) -> list[Assessed]:
    """What cannot be derived of one estimator does not stop the others."""
    page, answers = study.page, list[Fact[Answer]]()
    try:
        for answer in _errors(study, averages, estimator := make()):
            if answer.claim.result.formula and (broken := study.data.breaks(answer.conditions)):
                raise Undecided(sentence("quality.condition_fails", condition=broken))
            study.report(answer)
            answers.append(answer)
    except Undecided as stop:
        if stop.__cause__:  # a step that could not be checked is dropped, with a warning
            with page.attempt():
                raise
        else:
            page.say(stop.reason.key, **stop.reason.slots)
        for kind in KINDS[len(answers) :]:
            page.undecided(f"{kind}.{name.text}", stop.reason)
    return (
        [Assessed(estimator, answers[0], answers[1], answers[2])]
        if len(answers) == len(KINDS) and answers[-1].claim.result.formula
        else []
    )


def _errors(study: Study, averages: Averages | OfArrays, estimator: Fact[Estimator]) -> Iterator[Fact[Answer]]:
    page, problem, claim = study.page, study.problem, estimator.claim
    hat, target, moments = claim.hat, claim.target, averages.moments(claim.hat)
    kinds, array = iter(KINDS), getattr(hat, "bold", False)
    try:
        with page.quietly() if claim.doubt and isinstance(averages, Averages) else nullcontext():
            mean = next(moments)
        shift = _simplified(study, mean.claim.value - claim.truth, array)
        bias, unbiased = bias_of(page.context, problem, estimator, mean, shift), shift in (t.number(0), t.ZERO_ARRAY)
        page.say("quality.unbiased" if unbiased else "quality.subtract_target", hat=hat, name=target)
        if not unbiased:
            page.state(bias, expectation(hat) - target)
        next(kinds)
        yield bias
        yield (spread := variance_of_estimator(page.context, problem, estimator, next(moments)))
    except ProvedInfinite as stop:
        yield from [no_error(page.context, estimator, stop.fact, kind) for kind in kinds]
        page.say(stop.reason.key, **stop.reason.slots)
        return
    page.say("quality.variance_plus_bias", unbiased=unbiased)
    if unbiased:
        yield variance_plus_bias(page.context, problem, estimator, bias, spread, spread.claim.formula)
        return
    square = partial(_squared, array=array)
    parts = spread.claim.formula + _simplified(study, _of_entries(study, shift, target) if array else shift**2)
    error = variance_plus_bias(page.context, problem, estimator, bias, spread, _simplified(study, parts))
    page.let(variance(hat), spread.claim.formula)
    page.define(
        expectation(square(hat - target)), variance(hat) + square(expectation(hat) - target), parts, error.claim.formula
    )
    yield error


def _squared(formula: Formula, array: bool) -> Formula:
    return (t.call("norm", formula) if array else formula) ** 2


def _of_entries(study: Study, shift: Formula, target: Formula) -> Formula:
    """The sum of the squared entries of a multiple of the target."""
    is_matrix = len(study.problem.variables[target.text].shape) == 2  # type: ignore[attr-defined]
    return t.substitute(shift, {target: t.number(1)}) ** 2 * (
        t.call("tr", target**2) if is_matrix else _squared(target, True)
    )


def _simplified(study: Study, formula: Formula, array: bool = False) -> Formula:
    """An `array` is a multiple of one name."""
    page = study.page
    if array:
        (name,) = {node for node in formula.walk() if getattr(node, "bold", False)}
        factor = _simplified(study, t.substitute(formula, {name: t.number(1)}))
        return t.ZERO_ARRAY if factor == t.number(0) else tidy(factor * name)
    scalars = page.scalars()
    expression = scalars.sympy(formula)
    return scalars.write(neat(expression)) if is_closed(expression) else formula


def _summary(study: Study, hats: dict[t.Name, Formula]) -> None:
    page = study.page
    rows = {hat: [page.results[f"{kind}.{name.text}"] for kind in KINDS] for name, hat in hats.items()}
    page.section("result", sentence("page.result"))
    page.paragraph()
    if all(result.status == "undecided" for row in rows.values() for result in row):
        page.say("quality.nothing_exact")
        return
    found = [result.conditions for row in rows.values() for result in row if result.formula]
    common = tuple(each for each in (found[0] if found else ()) if all(each in conditions for conditions in found))
    page.say(
        "quality.summary",
        conditions=common,
        several=len(rows) > 1,
        arrays=any(getattr(hat, "bold", False) for hat in rows),
    )
    header = [sentence(f"quality.{column}_column") for column in ("estimator", *KINDS)]
    page.table(header, [(hat, *(_cell(result, common) for result in row)) for hat, row in rows.items()])


def _cell(result: Result, common: tuple[Formula, ...]) -> Phrase:
    if result.formula is None:
        return sentence(f"quality.status_{result.status}")
    return sentence(
        "quality.provided", formula=result.formula, conditions=tuple(x for x in result.conditions if x not in common)
    )
