"""Normal priors on the unknowns of a linear mean: the posterior and the evidence, by completing the square."""

from __future__ import annotations

from dataclasses import replace
from statistics import NormalDist

from ...algebra.matrices.expression import ONE, SCALAR, Expression, identity
from ...algebra.matrices.operations import held, inverse, log_det, size
from ...algebra.matrices.writing import write
from ...calculus.workings import Workings
from ...density.squares import HALF, LOG_2PI
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name, Relation, call, equal
from ...model.problem import Problem
from .gaussian import normal, span_of
from .priors import DATA, Joint, joint_density
from .scale import with_unknown_scale
from .square import Square, average_out, completed, least_value, new_observation, volume
from .summary import Estimate, Marginal, Summary, summarise


def posterior(workings: Workings, problem: Problem) -> None:
    page, (sample, *others), joint = workings.page, problem.samples, joint_density(workings, problem)
    label = sample.size.text if not others and span_of(sample) else ""
    page.section("square", sentence("linear.square_heading"))
    if not joint.proper:
        page.say("linear.flat_condition")
    mean = page.fresh(*(Name(letter).labelled(label).text if label else letter for letter in ("m", "mu", "nu")))
    square = completed(workings, joint.exponent, (*joint.priors, *joint.samples), mean.text, label)
    if joint.scale:
        summary = with_unknown_scale(workings, problem, joint, square, label)
    else:
        summary = _with_known_covariances(workings, problem, joint, square)
    summarise(workings, problem, square, summary, joint.proper)


def _with_known_covariances(workings: Workings, problem: Problem, joint: Joint, square: Square) -> Summary:
    page, whole = workings.page, bool(set(problem.goals) & {"posterior", "evidence", "mmse", "predictive"})
    formulas = _normalised(workings, joint, square) if whole else {}
    _point_estimates(workings, joint, square, with_mean=whole)
    predictive = _predictive(workings, problem, square) if "predictive" in problem.goals else None
    (mean, covariance), inverted = square.written_out(workings), write(inverse(workings.factor(square.precision)))
    estimates = [Estimate("map", square.mean, mean)]
    if whole:
        page.let(spread := t.Moment("Cov" if square.unknown.bold else "Var", (square.unknown,), (DATA,)), inverted)
        estimates += [Estimate("mmse", square.mean, mean), Estimate("posterior_variance", spread, covariance)]
    marginal = Marginal(square.names, estimates, square.mean, inverted, NormalDist().inv_cdf if whole else None)
    statement = sentence("linear.posterior_result", whole=whole, unknown=square.unknown, scalar=not square.unknown.bold)
    return Summary(statement, [marginal], formulas, predictive, sentence("linear.intervals"))


def _normalised(workings: Workings, joint: Joint, square: Square) -> dict[str, Formula]:
    """The evidence, and with it the posterior."""
    page, (mean, precision) = workings.page, map(workings.factor, (square.mean, square.precision))
    page.section("evidence", sentence("linear.evidence_heading", proper=joint.proper))
    least = least_value(workings, joint.exponent, (*joint.samples, *joint.priors), square)
    evidence = workings.density(DATA) if joint.proper else page.fresh("Z", "K")
    height, integral = call("exp", joint.constant - least / 2), volume(2 * t.PI, precision)
    page.say("linear.integrate", unknown=square.unknown, proper=joint.proper)
    page.define(
        evidence, height * t.Integral(call("exp", write(square.body * -HALF)), square.unknown), height * integral
    )
    page.let(evidence, height * integral)
    formulas = {}
    if joint.proper:
        terms = size(mean.shape[0]) * LOG_2PI - log_det(precision) - workings.read(least)
        formulas = {"evidence": height * integral, "log_evidence": joint.constant + write(terms * HALF)}
        page.say("linear.log_evidence")
        page.show(equal(call("log", evidence), formulas["log_evidence"]))
    page.section("posterior", sentence("linear.posterior_heading"))
    density, covariance = normal(workings, square.unknown, mean, inverse(precision)), write(inverse(precision))
    page.say(
        "linear.posterior", mean=square.mean, covariance=covariance, scalar=mean.shape[0] == ONE, proper=joint.proper
    )
    page.define(workings.density(*joint.exponent.arguments, given=[DATA]), joint.product / evidence, density)
    return formulas | {"posterior": page.context.definitions[density]}


def _point_estimates(workings: Workings, joint: Joint, square: Square, with_mean: bool) -> None:
    page, hat = workings.page, square.unknown.accented("hat")
    page.section("map", sentence("linear.estimates_heading", with_mean=with_mean))
    page.say("linear.map", exponent=joint.exponent.function, mean=square.mean, with_mean=with_mean)
    page.checked(t.chain(write(square.body), ">=", 0))
    hats = [hat.labelled(label) for label in ("MAP", "MMSE")[: 1 + with_mean]]
    for name in hats:
        page.let(name, square.mean)
    page.show(equal(*hats, square.mean, square.written_out(workings)[0]))
    _remark_on_ridge(workings, joint, square)


def _remark_on_ridge(workings: Workings, joint: Joint, square: Square) -> None:
    """With noise of one variance and a prior that is round and centred at zero, the MAP is ridge regression."""
    page, form = workings.page, square.form
    if (len(joint.samples), len(joint.priors)) != (1, 1) or form and form.left.is_isotropic:
        return
    (sample,), (prior,) = joint.samples, joint.priors
    round_ = sample.covariance.is_isotropic and prior.covariance.is_isotropic and not sample.weight.scalars
    if not round_ or (penalised := write(prior.residual)) not in square.names or prior.residual.shape == SCALAR:
        return
    noise, spread = (held(Expression(one.covariance.terms)) for one in (sample, prior))
    squares = replace(sample, covariance=identity(sample.covariance.shape[0])).quadratic
    unit, penalty = write(noise) == ONE, write(noise * inverse(spread))
    scaled, norm = joint.exponent if unit else write(noise) * joint.exponent, call("norm", penalised) ** 2
    page.say("linear.ridge", scaled=scaled, penalty=penalty)
    page.show(equal(scaled, write(squares) + (norm if penalty == ONE else penalty * norm)))
    if form and not unit:
        page.say("linear.ridge_form", noise=write(noise))
        data_first = Expression(form.left.terms[::-1], form.left.shape)
        page.show(equal(square.mean, write(replace(form, left=noise * data_first, rest=noise * form.rest).root)))


def _predictive(workings: Workings, problem: Problem, square: Square) -> Relation | None:
    if (link := new_observation(workings, problem, square)) is None:
        return None
    prior = workings.factor(square.mean), inverse(workings.factor(square.precision))
    head = workings.density(link.variate, given=[DATA])
    workings.page.say(
        "linear.predictive", new=link.variate, unknown=square.unknown, scalar=link.covariance.shape == SCALAR
    )
    average_out(workings, head, link, square.unknown, prior, (link.mean(prior[0]), link.spread(prior[1])))
    return workings.definition(head)
