"""The tests of a null hypothesis that rest on the likelihood, and what they all come to."""

from __future__ import annotations

from fractions import Fraction

from ...calculus.joint.telling import has_arrays, is_in_arrays
from ...calculus.sampling import Design
from ...calculus.sampling.spreads import as_column, deviance, gradients, quadratic_form
from ...derivation import Phrase, sentence
from ...formula import tree as t
from ...formula.numerals import numeral, rounded
from ...formula.tree import Formula, Name
from ...kernel import array_tests, testing
from ...kernel.answers import Answer
from ...kernel.exact_tests import HIGH
from ...kernel.facts import Fact, Undecided
from ...kernel.limits import estimate_on_edge, irregularity, on_edge, with_estimates
from ...kernel.maxima import Maximum
from ...kernel.standard import Standard
from ...kernel.testing import gaps, is_one_sided, null_region
from ..quality.fisher import information
from ..study import Study
from .estimates import variance_ratio
from .exact import exact_test, reduce_ratio
from .large import refuse, spread_of
from .results import each, in_chances, numbers_in
from .sources import estimates, fit, log_likelihood

TESTS, PARTS = ("lrt", "wald", "score_test"), ("statistic", "p_value")


def test(study: Study) -> None:
    page, problem, stuck = study.page, study.problem, sentence("page.no_method")
    study.once(log_likelihood)
    found: dict[str, Fact[Answer]] = {}
    with each(study, "lrt.statistic", "lrt.p_value", otherwise=sentence("test.rules_out")):
        found["lrt"] = study.once(_likelihood_ratio)
    with each(study, "exact.p_value", "power", otherwise=sentence("test.no_pivot")):
        study.once(_exact)
    keys = [f"{name}.{part}" for name in TESTS for part in PARTS][1:]
    if irregularity(problem):
        page.section("test", sentence("test.limit_heading"))
        refuse(study, *keys)
        page.say("test.no_wilks")
    else:
        with each(study, *keys, otherwise=stuck):
            _large_sample(study, found)
    _conclude(study)


def _exact(study: Study) -> Formula:
    """Gives the test's statistic."""
    if is_in_arrays(study.problem):
        test = variance_ratio(study, study.once(_likelihood_ratio), study.once(_null_fit))
        study.page.undecided("power", sentence("test.no_power"))
        return test.claim.statistic
    study.page.section("test", sentence("test.exact_heading"))
    statistic = study.once(exact_test).claim.statistic
    if study.page.results["lrt.statistic"].formula:
        reduce_ratio(study, study.once(_likelihood_ratio))
    return statistic


def _likelihood_ratio(study: Study) -> Fact[Answer]:
    page, problem = study.page, study.problem
    head, free = study.once(log_likelihood).head, study.once(estimates)
    page.section("test", sentence("test.ratio_heading"))
    null = study.once(_null_fit)
    answer = testing.likelihood_ratio(page.context, problem, free, null, deviance(page, head, free.claim, null.claim))
    study.report(answer)
    page.say("test.ratio", ratio=(ratio := page.fresh("Lambda", "lambda", "R")), conditions=answer.conditions)
    heights = 2 * (t.substitute(head, free.claim.hats) - t.substitute(head, null.claim.hats))
    with page.scope():
        page.state(answer, -2 * t.call("log", ratio), *[heights] * (heights != answer.claim.formula))
    return answer


def _null_fit(study: Study) -> Fact[Maximum]:
    with study.page.inline():
        study.page.say("test.restrict", null=study.problem.null)
        study.page.paragraph()
        null = fit(study, null_region(study.problem), "tilde")
    _show_point(study, null, "test.estimates")
    return null


def _show_point(study: Study, maximum: Fact[Maximum], reason: str) -> None:
    claim = maximum.claim
    forms = {name: each.formula for name, each in claim.estimates.items() if each.status == "closed"}
    forms = {name: each for name, each in forms.items() if not has_arrays(study.problem)}
    if point := [t.equal(claim.hats[name], formula) for name, formula in forms.items() if formula]:
        study.page.say(reason)
        study.page.show(*point)


def _boundary_fit(study: Study) -> Fact[Maximum]:
    """Where the limit laws are taken: the best point at which each restriction is an equation."""
    if not is_one_sided(study.problem):
        return study.once(_null_fit)
    with study.page.quietly():
        return fit(study, null_region(study.problem, boundary=True), "check")


def _large_sample(study: Study, found: dict[str, Fact[Answer]]) -> None:
    page, problem, stuck = study.page, study.problem, sentence("page.no_method")
    if not testing.has_limit_law(problem):
        raise Undecided(sentence("test.shape"))
    if has_arrays(problem):
        _by_dimension(study, found)
        return
    free, fisher = study.once(estimates), study.once(information)
    page.section("test", sentence("test.wald_heading"))
    with each(study, "wald.statistic", "wald.p_value", otherwise=stuck):
        if not _refused(study, free, "wald.statistic", "wald.p_value"):
            found["wald"] = _wald(study)
    null = study.once(_boundary_fit)
    if _refused(study, null, "score_test.statistic", *(f"{name}.p_value" for name in TESTS)):
        return
    with each(study, "score_test.statistic", "score_test.p_value", otherwise=stuck):
        found["score_test"] = _score(study, null)
    count = len(gaps(problem))
    for statistic in found.values():
        answer, law = (
            testing.wilks(page.context, problem, statistic, free, null, fisher),
            Standard("ChiSquared", (t.number(count),)),
        )
        study.report(in_chances(study, answer, law, [(HIGH, statistic.claim.formula)]))
    page.say("test.wilks", count=count, one_sided=is_one_sided(problem), design=bool(problem.named("covariate")))


def _by_dimension(study: Study, found: dict[str, Fact[Answer]]) -> None:
    page, problem, free, null = study.page, study.problem, study.once(estimates), study.once(_null_fit)
    if not (count := array_tests.lost_dimensions(problem, null.claim)):
        raise Undecided(array_tests.REFUSAL)
    with each(study, *(f"{name}.{part}" for name in TESTS[1:] for part in PARTS), otherwise=array_tests.REFUSAL):
        fisher = study.once(information)
        page.section("test", sentence("test.wald_heading"))
        choices = (("g", "h", "r"), ("G", "H", "J"), ("I", "cal:I"), ("U", "D", "s"))
        g, jacobian, matrix, score = (page.fresh(*letters, bold=True) for letters in choices)
        page.say("test.coordinates", gaps=gaps(problem), g=g, jacobian=jacobian, information=matrix, score=score)
        wald = t.Transpose(g) * (jacobian * matrix**-1 * t.Transpose(jacobian)) ** -1 * g
        for name, theorem, point, letter, formula in (
            ("score_test", array_tests.score_in_coordinates, null, "R", t.Transpose(score) * matrix**-1 * score),
            ("wald", array_tests.wald_in_coordinates, free, "W", wald),
        ):
            found[name] = answer = theorem(page.context, problem, point, fisher, formula)
            page.say(f"test.{name}_at")
            shown = (page.fresh(letter, "Q", "V"), "=", formula, "approx", rounded(answer.claim.result.value))
            page.follow(answer, t.chain(*shown))
            study.report(answer)
    page.section("test", sentence("limit.heading"))
    for statistic in found.values():
        answer = array_tests.wilks_by_dimension(page.context, problem, statistic, free, null)
        law = Standard("ChiSquared", (t.number(count),))
        study.report(in_chances(study, answer, law, [(HIGH, statistic.claim.formula)]))
    page.say("test.dimension", count=count, several=len(found) > 1)
    page.paragraph()


def _refused(study: Study, maximum: Fact[Maximum], *keys: str) -> bool:
    page, problem = study.page, study.problem
    if not on_edge(problem, page.context, maximum.claim):
        return False
    reasons = [study.report(estimate_on_edge(page.context, problem, maximum, key)).reason for key in keys]
    assert reasons[0]
    page.say(reasons[0].key, **reasons[0].slots)
    return True


def _wald(study: Study) -> Fact[Answer]:
    page, problem, free = study.page, study.problem, study.once(estimates)
    spread = spread_of(study, gaps(problem))
    general, short = quadratic_form(
        page, Design(page, problem), as_column(gaps(problem)), spread.claim.formula, free.claim
    )
    answer = testing.wald_statistic(page.context, problem, free, spread, short)
    page.say("test.wald", gaps=gaps(problem), variance=spread.claim.formula)
    return _stated(study, answer, page.fresh("W", "U", "V"), general, free)


def _score(study: Study, null: Fact[Maximum]) -> Fact[Answer]:
    page, problem, fisher = study.page, study.problem, study.once(information)
    (scores,), names = gradients(page, [null.claim.objective], fisher.claim), fisher.claim.parameters
    style, letter = "partial" if names[1:] else "d", page.fresh("U", "G", "D", bold=bool(names[1:]))
    slopes = [t.Derivative(study.once(log_likelihood).head, (name,), style) for name in names]
    page.say("test.score", boundary=is_one_sided(problem))
    with page.scope():
        page.define(letter(*names), as_column(slopes), as_column(scores))
    page.let(letter(*names), as_column(scores))
    if is_one_sided(problem):
        _show_point(study, null, "test.boundary")
    general, short = quadratic_form(page, Design(page, problem), letter(*names), fisher.claim.head, null.claim)
    answer = testing.score_statistic(page.context, problem, null, fisher, scores, short)
    page.say("test.weigh")
    return _stated(study, answer, page.fresh("R", "Q", "V"), general, null)


def _stated(study: Study, answer: Fact[Answer], letter: Name, general: Formula, maximum: Fact[Maximum]) -> Fact[Answer]:
    page = study.page
    study.report(answer)
    with page.scope(with_estimates(page.context, maximum.claim)):
        if general != answer.claim.formula:
            page.assume(*(each for each in answer.conditions if "=" not in each.signs))
            page.checked(t.equal(general, answer.claim.formula))
        page.state(answer, letter, *[general] * (general != answer.claim.formula))
    return answer


def _conclude(study: Study) -> None:
    page, problem, results = study.page, study.problem, study.page.results
    page.section("result", sentence("page.result"))
    size = 1 - problem.level
    names = [name for name in ("exact", *TESTS) if any(_cell(study, f"{name}.{part}") for part in PARTS)]
    if not problem.has_data:
        page.say("test.rule", size=numeral(size, True), found=bool(names))
    elif names:
        formulas = [results[key].formula for key in ("lrt.statistic", "exact.p_value") if results[key].formula]
        page.say("test.numbers", values=numbers_in(study, *filter(None, formulas)))
        header = (sentence("test.test_column"), sentence("test.statistic_column"), sentence("test.p_column"))
        page.table(
            header,
            ((sentence(f"test.name_{x}"), *(_cell(study, f"{x}.{part}") or "–" for part in PARTS)) for x in names),
        )
        for name in names:
            if (p := results[f"{name}.p_value"].value) is not None:
                page.say(
                    "test.decision", test=sentence(f"test.name_{name}"), size=numeral(size, True), rejected=p <= size
                )
                break
    if any(results[key].maximum for key in results if key.endswith(".statistic")):
        page.say("test.local")
    if names:
        page.say("test.lesson", regular=not irregularity(problem), exact="exact" in names)


def _cell(study: Study, key: str) -> Phrase:
    result = study.page.results.get(key)
    if key == "exact.statistic" and _cell(study, "exact.p_value"):
        value = study.data.value(study.once(_exact))
        return None if value is None else rounded(value)
    if not result or not result.formula:
        return None
    return (
        rounded(Fraction(repr(result.value)))
        if result.value is not None
        else None
        if study.problem.has_data
        else result.formula
    )
