"""What is reported of a fit: the estimates with their conditions, the log-likelihood and the scores."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby

from ...algebra.matrices.calculus import gradient
from ...algebra.matrices.expression import SCALAR, Expression
from ...algebra.matrices.lemmas import linear, log_det_minus_trace
from ...algebra.matrices.operations import bracket, held, inverse, log_det, trace
from ...algebra.matrices.writing import write
from ...derivation import Result, sentence
from ...formula.numerals import stated
from ...formula.tree import Div, Formula, Name, chain, equal, substitute
from ...formula.values import flattened
from ...model.problem import Problem
from .data import put_in, state_value
from .covariances import Spread
from .fit import Fit, fitted_count, freedom
from .gaussian import HALF
from .likelihood import is_conditional
from .means import by, mean_gradient
from .numbers import fit_numbers, general_results
from .workings import Workings


def report(fit: Fit, problem: Problem) -> dict[Name, Result]:
    """Leaves the page with the data, and the values of the estimates, fixed."""
    page = fit.workings.page
    _report_scores(fit)
    results = general_results(fit)
    general = page.context
    if problem.has_data:
        page.section("data", sentence("linear.data_heading"))
        put_in(page, problem, [name.accented("hat") for name in fit.estimates])
        results = fit_numbers(page, fit, problem.values)
    page.section("result", sentence("page.result"))
    with page.scope(general):
        _state_in_general(fit, problem)
    _state_for_data(fit, results, problem)
    page.results |= {f"mle.{name.text}": result for name, result in results.items() if name in _asked(problem)}
    return results


def _asked(problem: Problem) -> list[Name]:
    return [*problem.parameters, *problem.derived]


def _report_scores(fit: Fit) -> None:
    workings, likelihood = fit.workings, fit.likelihood
    page = workings.page
    constant = write(likelihood.constant)
    whole = substitute(write(likelihood.body), {constant: page.context.definitions[constant]})
    page.results["log_likelihood"] = Result("closed", whole)
    slopes = {stage.unknown: mean_gradient(likelihood.gaussians, stage.form.unknown) for stage in fit.stages}
    for spread in fit.spreads:
        unknown, covariance = workings.symbol(spread.unknown), workings.factor(spread.unknown)
        form = log_det_minus_trace(likelihood.body, unknown)
        terms = form.count * log_det(covariance) + trace(inverse(covariance) * held(form.scatter))
        slopes[spread.unknown] = gradient(terms * -HALF, unknown)
    for name, slope in slopes.items():
        page.checked(equal(by(likelihood.head, workings.symbol(name)), write(slope)))
        page.results[f"score.{name.text}"] = Result("closed", write(slope))


def _state_in_general(fit: Fit, problem: Problem) -> None:
    workings, page = fit.workings, fit.workings.page
    results = general_results(fit)
    if fit.coupled:
        page.say("linear.result_coupled")
    else:
        grams = tuple(write(stage.gram) for stage in fit.stages if stage.gram and stage.gram.shape != SCALAR)
        scatters = tuple(spread.scatter for spread in fit.spreads if not spread.is_scalar)
        positive = tuple(condition for condition in fit.conditions if isinstance(condition.sides[0], Name))
        unique = all(result.status == "closed" for result in results.values())
        page.say("linear.result", definite=grams + scatters, positive=positive, count=len(results), unique=unique)
    shown = [name for name in _asked(problem) if results[name].status != "not unique"]
    if shown:
        page.show(*(equal(name.accented("hat"), _written_out(fit, fit.estimates[name])) for name in shown))
    if not fit.coupled and not any(is_conditional(sample, problem) for sample in problem.samples):
        for spread in fit.spreads:
            if (taken := fitted_count(fit, spread)) is not None:
                _remark_on_sampling(workings, spread, taken)
    page.paragraph()


def _remark_on_sampling(workings: Workings, spread: Spread, taken: Expression) -> None:
    """By Cochran's theorem, the scatter is that of so many independent deviations as there are degrees of freedom."""
    left, count, rows = freedom(workings, spread, taken), write(spread.count), workings.symbol(spread.unknown).shape[0]
    if taken.terms or not spread.is_scalar:
        workings.page.say("linear.almost_surely", scatter=spread.scatter, scalar=spread.is_scalar, enough=chain(left, ">=", rows))
    if taken.terms:
        hat, mean = spread.unknown.accented("hat"), left / count * spread.unknown
        workings.page.say("linear.biased", hat=hat, mean=mean, left=left, count=count)


def _written_out(fit: Fit, formula: Formula) -> Formula:
    """With the sum in place of a scatter, or of a statistic that is the whole estimate."""
    definitions, scatters = fit.workings.page.context.definitions, [spread.scatter for spread in fit.spreads]
    if isinstance(formula, Div) and formula.numerator in scatters:
        formula = 1 / formula.denominator * formula.numerator
    sums = scatters + [formula] * (formula in fit.workings.quantities)
    return substitute(formula, {name: definitions[name] for name in sums})


def _state_for_data(fit: Fit, results: Mapping[Name, Result], problem: Problem) -> None:
    page = fit.workings.page
    valued = [name for name in _asked(problem) if results[name].value is not None]
    for name in valued:
        page.say("linear.result_value", names=(name,), first=name == valued[0], fixed=results[name].reason)
        state_value(page, name.accented("hat"))
    missing = [name for name in _asked(problem) if results[name].status not in ("closed", "numeric")]
    for _, group in groupby(missing, results.__getitem__):
        names = tuple(group)
        page.say("linear.result_missing", names=names, status=results[names[0]].status, reason=results[names[0]].reason)
    page.paragraph()
