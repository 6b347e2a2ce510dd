"""What is reported of a fit: the estimates with their conditions, the log-likelihood and the scores."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import SCALAR, Expression
from ...algebra.matrices.lemmas import log_det_minus_trace
from ...algebra.matrices.operations import held, inverse, log_det, trace
from ...algebra.matrices.writing import write
from ...calculus.values import put_in, state_values
from ...calculus.workings import variable
from ...density.squares import HALF
from ...derivation import Phrase, Result, sentence
from ...formula import tree as t
from ...formula.tree import Name, equal
from ...model.problem import Problem
from ...narrate.page import Page
from .covariances import Spread
from .fit import Fit, enough, fitted_count, gathered
from .likelihood import is_conditional
from .means import mean_gradient
from .numbers import fit_numbers, general_results


def report(fit: Fit, problem: Problem) -> dict[Name, Result]:
    """Leaves the page with the data, and the values of the estimates, fixed."""
    page = fit.workings.page
    _report_scores(fit)
    page.section("result", sentence("page.result"))
    results = general_results(fit)
    _state_in_general(fit, problem, results)
    if problem.has_data:
        page.section("data", sentence("linear.data_heading"))
        put_in(page, problem, [name.accented("hat") for name in fit.estimates])
        results = fit_numbers(fit)
        page.section("result", sentence("page.result"))
    asked = {name: results[name] for name in (*problem.parameters, *problem.derived)}
    state_estimates(page, asked)
    page.results |= {f"mle.{name.text}": result for name, result in asked.items()}
    return results


def _report_scores(fit: Fit) -> None:
    """All the scores are judged at once, as the coefficients of the differential."""
    workings, page, likelihood = fit.workings, fit.workings.page, fit.likelihood
    constant = write(likelihood.constant)
    spelt = dict([(constant, page.context.definitions[constant]), *fit.aliases.items()])
    page.results["log_likelihood"] = Result("closed", t.substitute(write(likelihood.body), spelt))
    slopes = {stage.unknown: mean_gradient(likelihood.gaussians, stage.form.unknown) for stage in fit.stages}
    for spread in fit.spreads:
        unknown, covariance = workings.symbol(spread.unknown), workings.factor(spread.unknown)
        form = log_det_minus_trace(likelihood.body, unknown)
        terms = form.count * log_det(covariance) + trace(inverse(covariance) * held(form.scatter))
        slopes[spread.unknown] = gradient(terms * -HALF, unknown)
    with page.scope():
        for symbol in map(workings.symbol, slopes):
            assert isinstance(symbol.formula, Name)
            page.declare(variable(symbol.formula.accented("d"), symbol.shape, "symmetric" * symbol.symmetric))
        changes = [t.call("tr", t.Transpose(n.accented("d")) * t.Group(write(s))) for n, s in slopes.items() if s.terms]
        page.checked(equal(t.Differential(likelihood.head), t.add(*changes)))
    for name, slope in slopes.items():
        if name not in fit.aliases:
            page.results[f"score.{name.text}"] = Result("closed", t.substitute(write(slope), spelt))


def _state_in_general(fit: Fit, problem: Problem, results: Mapping[Name, Result]) -> None:
    workings, page = fit.workings, fit.workings.page
    shown = [name for name in (*fit.aliases, *problem.parameters, *problem.derived) if results[name].formula]
    if fit.coupled:
        page.say("linear.result_coupled")
        page.given(*filter(None, (results[name].formula for name in shown)))
        return
    squares = [
        *(gram for stage in fit.stages for gram in stage.grams),
        *(workings.read(s.scatter) for s in fit.spreads),
    ]
    definite = tuple(write(square) for square in squares if square.shape != SCALAR)
    positive = [t.chain(write(square), ">", 0) for square in squares if square.shape == SCALAR]
    conditions: tuple[Phrase, ...] = (*[sentence("linear.definite", matrices=definite)] * bool(definite), *positive)
    unique = all(results[name].formula for name in problem.parameters)
    page.say("linear.result", conditions=conditions, count=len(shown), unique=unique)
    if shown:
        estimates = (
            equal(name.accented("hat"), fit.written_out(fit.estimates[name], residuals=False)) for name in shown
        )
        page.show(*estimates, beside=map(workings.definition, workings.residuals))
    if not any(is_conditional(sample, problem) for sample in problem.samples):
        for spread in fit.spreads:
            if (taken := fitted_count(fit, spread)) is not None:
                _remark_on_sampling(fit, spread, taken, with_bias="bias" not in problem.goals)
    page.paragraph()


def _remark_on_sampling(fit: Fit, spread: Spread, taken: Expression, with_bias: bool) -> None:
    """By Cochran's theorem, the scatter is that of so many independent deviations as there are degrees of freedom."""
    page, left, count = fit.workings.page, gathered(spread.count - taken), write(spread.count)
    if taken.terms or spread.kind == "full":
        page.say("linear.almost_surely", scatter=spread.scatter, scalar=spread.is_scalar, enough=enough(spread, taken))
    if taken.terms and with_bias:
        hat, mean = spread.unknown.accented("hat"), left / count * spread.unknown
        covariates = any(stage.grams for stage in fit.stages)  # collinear ones take fewer degrees of freedom
        page.say("linear.biased", hat=hat, mean=mean, left=left, count=count, covariates=covariates)


def state_estimates(page: Page, results: Mapping[Name, Result], numerical: bool = False) -> None:
    """The values, which the page must have for the hats, and the reason for each estimate that there is not."""
    if valued := [name.accented("hat") for name, result in results.items() if result.value is not None]:
        page.say("linear.result_values", count=len(valued), numerical=numerical)
        state_values(page, valued)
    for result, group in groupby((name for name in results if not results[name].formula), results.__getitem__):
        page.say("linear.result_missing", names=tuple(group), status=result.status, reason=result.reason)
    page.paragraph()
