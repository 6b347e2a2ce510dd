"""The unbiased estimator of least variance: an unbiased function of a complete sufficient statistic."""

from __future__ import annotations

from contextlib import suppress

from ...calculus.joint.telling import is_in_arrays
from ...calculus.sampling import Design
from ...calculus.sampling.choice import through_components
from ...calculus.sampling.unbiased import multiple_of_sum, unbiased
from ...derivation import sentence
from ...formula.numerals import stated
from ...formula.tree import Name
from ...kernel.answers import Answer
from ...kernel.densities import entry
from ...kernel.facts import Fact, Undecided
from ...kernel.unbiased import lehmann_scheffe, no_unbiased_estimator, target_of
from ...rules import NoMatch
from ..study import Study
from . import estimates
from .laws import Laws, laws_for
from .results import each, named_in, numbers_in, targets
from .sufficiency import complete, minimal


def umvue(study: Study) -> None:
    page, found = study.page, dict[Name, Fact[Answer]]()
    in_arrays = is_in_arrays(study.problem)
    study.once(estimates.complete if in_arrays else complete)
    for name in targets(study):
        page.section("umvue", sentence("umvue.heading", name=name))
        with each(study, f"umvue.{name.text}", otherwise=sentence("umvue.not_found", target=name)):
            study.report(answer := (estimates.unbiased if in_arrays else _estimator)(study, name))
            found[name] = answer
    page.section("result", sentence("page.result"))
    if count := sum(answer.claim.result.status == "closed" for answer in found.values()):
        page.say("umvue.lehmann_scheffe", several=count > 1)
    for name, answer in found.items():
        _state(study, name, answer)
    if count:
        page.say("umvue.lesson")


def _estimator(study: Study, name: Name) -> Fact[Answer]:
    page, problem, form = study.page, study.problem, study.once(complete)
    try:
        laws = laws_for(study, target := target_of(problem, name))
    except NoMatch:
        mean = multiple_of_sum(page, problem, target, form.claim.sums)
    else:
        if lacking := _none(study, name, laws):
            page.say("umvue.any_mean", statistic=laws[0].claim.statistic)
            return lacking
        mean = unbiased(page, problem, target, laws)
    function = through_components(page, Design(page, problem), form.claim, mean.claim)
    return lehmann_scheffe(page.context, problem, form, mean, name, function)


def _none(study: Study, name: Name, laws: Laws) -> Fact[Answer] | None:
    problem, form = study.problem, study.once(minimal)
    if len(problem.parameters) > 1 or getattr(laws[0].claim.law, "family", "") not in ("Binomial", "Poisson"):
        return None
    for end in problem.variables[problem.parameters[0].text].range.formulas:
        with suppress(Undecided, NoMatch):
            return no_unbiased_estimator(study.page.context, problem, form, laws[0], name, end)
    return None


def _state(study: Study, name: Name, answer: Fact[Answer]) -> None:
    page, result, hat = study.page, answer.claim.result, name.accented("hat").labelled("UMVU")
    head = entry(hat, *(span.index for span in answer.claim.spans)) if answer.claim.spans else hat
    if result.reason:
        page.say(result.reason.key, **result.reason.slots)
        page.paragraph()
        return
    page.say("umvue.result", name=name, conditions=answer.conditions)
    with page.scope():
        page.state(answer, head, beside=named_in(study, answer.claim.formula))
        if study.problem.has_data and (value := study.data.value(head)) is not None:
            page.say("umvue.numbers", values=numbers_in(study, answer.claim.formula), estimate=stated(head, value))
            page.paragraph()
