"""The theorems behind EM and mean field refuse what does not meet their hypotheses.

Their conclusions are held against NumPy and SciPy in tests/methods/hidden.
"""

import pytest

from symest.calculus.condition import condition, proportional
from symest.calculus.expect import expect_log, mean
from symest.calculus.joint import joint
from symest.calculus.marginalise import marginalise
from symest.formula import tree as t
from symest.formula.context import POSITIVE, Variable
from symest.kernel.completion import given_the_record
from symest.kernel.expectations import dirichlet_moment, linearity, normal_moment
from symest.kernel.facts import Refuted, Undecided
from symest.kernel.hidden import at_current, in_the_parameters, jensen, spike
from symest.kernel.variational import best_factor, lower_bound, trial_factor
from symest.methods.hidden.e_step import current_names
from symest.model import read_model
from symest.narrate.page import Page

MU, TAU, U, V, X, Z, EPSILON = map(t.Name, ("mu", "tau", "u", "v", "x", "z", "epsilon"))
PAIR = "x ~ Normal(mu, precision=tau); mu ~ Normal(0, 9); tau ~ Gamma(3, 2)"


def opened(text):
    problem = read_model(text, {})
    page = Page(problem.context)
    return page, problem, joint(page, problem)


def test_only_what_is_linear_in_a_statistic_is_averaged_by_its_mean():
    page, _, density = opened(PAIR)
    law = condition(page, density, TAU)
    first = mean(page, TAU, law)
    assert linearity(page.context, law, 2 * TAU, 2 * TAU, [first], 2 * t.Group(first.claim.formula))
    with pytest.raises(Refuted):
        linearity(page.context, law, TAU * TAU, TAU * TAU, [first], t.Group(first.claim.formula) ** 2)
    for theorem, more in ((normal_moment, ()), (dirichlet_moment, (t.Name("k"),))):
        with pytest.raises(Undecided):
            theorem(page.context, law, TAU, *more)


def test_jensen_needs_the_conditional_law_at_the_current_value():
    page, problem, density = opened("u[n] ~ Gamma(2, 2); x[n] ~ Normal(mu, 1/u[n]); latent u")
    current, likelihood = current_names(page, [MU]), marginalise(page, density, U)
    complete = in_the_parameters(page.context, density, [MU], density.claim.formula)
    law = condition(page, at_current(page.context, density, current), U)
    assert jensen(page.context, likelihood, expect_log(page, complete, law), [law], current)
    wrong = condition(page, density, U)
    with pytest.raises(Refuted):
        jensen(page.context, likelihood, expect_log(page, complete, wrong), [wrong], current)
    with pytest.raises(Refuted):
        given_the_record(page.context, density, problem.samples[1], U, current)


@pytest.mark.parametrize(("variance", "holds"), [("v[z[n]]", True), ("v", False)])
def test_a_spike_must_leave_another_component_alone(variance, holds):
    page, _, density = opened(f"z[n] ~ Categorical(p); x[n] ~ Normal(mu[z[n]], {variance}); latent z")
    likelihood, half = marginalise(page, density, Z), t.number(1) / 2
    path = {MU[1]: X[1], V[1] if holds else V: EPSILON}
    if holds:
        assert spike(page.context, likelihood, (0, 1), path, EPSILON, half).conditions == (
            t.chain(t.Name("K"), ">=", 2),
        )
        path[MU[1]] = X[1] + 1
    with pytest.raises(Refuted):
        spike(page.context, likelihood, (0, 1), path, EPSILON, half)


def test_a_best_factor_and_the_bound_need_every_other_unknown_averaged_out():
    page, _, density = opened(PAIR)
    a, b = t.Name("a"), t.Name("b")
    page.declare(Variable(a, POSITIVE), Variable(b, POSITIVE))
    factor = trial_factor(page.context, density, TAU, "Gamma", [a, b])
    with pytest.raises(Refuted):
        best_factor(page.context, factor, condition(page, proportional(page, density, TAU), TAU))
    with pytest.raises(Refuted):
        lower_bound(page.context, expect_log(page, density, factor), [mean(page, TAU, factor)])
