"""The theorems about a posterior build their conclusions, and refuse a premise that does not hold."""

import pytest

from symest.formula import tree as t
from symest.formula.context import Range, Variable
from symest.formula.tidy import ONE
from symest.formula.tree import Name
from symest.kernel import arrays, decisions, posteriors
from symest.kernel.densities import declared
from symest.kernel.facts import Refuted, Undecided
from symest.model import read_model

THETA, W, D, M = Name("t"), Name("w", True), Name("d"), Name("M")


def joint(model):
    problem = read_model(model)
    context, ranges = problem.context, {name: problem.variables[name.text].range for name in problem.parameters}
    factors = {law.variates: law.density for law in problem.priors}
    supports = {
        law.variates[0]: law.support[0] if not law.improper else ranges[law.variates[0]] for law in problem.priors
    }
    prior = posteriors.declared_prior(context, problem, factors, supports, (), not problem.priors[0].improper)
    data = declared(context, problem, False)
    likelihood = posteriors.in_parameters(context, problem, data, posteriors.product_of(data.claim), ())
    return problem, context, posteriors.times_prior(context, likelihood, prior)


def test_a_prior_that_is_cut_is_not_proper_as_it_stands():
    problem = read_model("x ~ Normal(t, 1); t ~ Normal(0, 1); t > 0")
    factors, half = {(THETA,): problem.priors[0].density}, {THETA: Range(t.number(0))}
    assert not posteriors.declared_prior(problem.context, problem, factors, half, (), False).claim.normalised
    for ranges, proper in ((half, True), ({THETA: Range()}, False), ({THETA: Range(t.number(1))}, False)):
        with pytest.raises(Refuted):
            posteriors.declared_prior(problem.context, problem, factors, ranges, (), proper)


def test_an_integral_is_checked_against_the_declared_model():
    _, context, weight = joint("x ~ Bernoulli(t); t ~ Uniform(0, 1)")
    context, kernel = context.fix({"N": t.number(2).value, "x": (ONE.value, ONE.value)}), THETA**2
    total = posteriors.integrated(context, weight, [THETA], ONE, kernel, ONE / 3)
    assert posteriors.evidence_answer(context, total, False).claim.formula == ONE / 3
    for wrong_kernel, value in ((kernel, ONE / 2), (THETA, ONE / 2)):
        with pytest.raises(Refuted):
            posteriors.integrated(context, weight, [THETA], ONE, wrong_kernel, value)
    with pytest.raises(Refuted):
        posteriors.bayes_rule(context, weight, total, 2 * kernel)
    with pytest.raises(Refuted):
        posteriors.no_posterior(context, total, "posterior", None)


@pytest.mark.parametrize(("size", "diverges"), [(1, True), (2, False)])
def test_the_comparison_test(size, diverges):
    _, context, weight = joint("x ~ Exponential(scale=t); t ~ Flat")
    context = context.fix({"N": t.number(size).value})
    if diverges:
        assert posteriors.by_comparison(context, weight, THETA).claim.integrand is weight.claim
    else:
        with pytest.raises(Undecided):
            posteriors.by_comparison(context, weight, THETA)


def test_a_normal_block_needs_the_true_centre_and_precision():
    problem, context, weight = joint("w: vector(d); y ~ MVN(w, I); w ~ MVN(0, I)")
    size, sample = problem.variables["w"].shape[0], problem.samples[0]
    weight = posteriors.reweighted(context, weight, t.call("exp", t.call("log", weight.claim.formula)))
    centre, precision = (
        sample.fold("sum", sample.distribution.variates[0]) / (sample.size + 1),
        (sample.size + 1) * t.Identity(size),
    )
    assert arrays.normal_block(context, weight, W, centre, precision, ONE).claim.centre == centre
    for wrong in ((2 * centre, precision), (centre, 2 * precision), (centre, -precision)):
        with pytest.raises(Refuted):
            arrays.normal_block(context, weight, W, *wrong, ONE)


def test_a_decision_must_be_the_least_expected_loss():
    problem = read_model("x ~ Poisson(t); t ~ Gamma(2, 1); loss(t, d) = (d - t)^2/t")
    context = problem.context.narrow(THETA, Range(t.number(0))).declare(Variable(D))
    loss, means, expected = decisions.loss_of(problem, THETA, D), {M: 1 / THETA}, D**2 * M - 2 * D
    assert decisions.least_expected_loss(context, problem, loss, means, expected, 1 / M, 2 * M).claim.formula == 1 / M
    for wrong in ((expected, M, 2 * M), (expected, 1 / M, 3 * M), (D**2 * M - 4 * D, 2 / M, 2 * M)):
        with pytest.raises(Refuted):
            decisions.least_expected_loss(context, problem, loss, means, *wrong)
    with pytest.raises(Refuted):
        decisions.linear_loss(context, problem, loss, ONE, ONE, ONE)
