"""The kernel refuses a conclusion whose hypotheses do not hold, and nothing else makes a fact."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest

import symest
from symest.calculus.condition import condition
from symest.calculus.joint import joint
from symest.formula.context import Context, Variable
from symest.formula.tree import Name, call, chain, number
from symest.judge.claims import Comparison
from symest.kernel.densities import bayes, marginal, recognised, restated
from symest.kernel.expectations import mean_by_integral
from symest.kernel.facts import Fact, Hypotheses, Refuted, Undecided, judged
from symest.model import read_model
from symest.narrate.page import Page

SOURCE = Path(symest.__file__).parent
r, a, b, N = map(Name, "rabN")


@pytest.fixture(scope="module")
def rate():
    problem = read_model("x ~ Exponential(r); r ~ Gamma(a, b)", None)
    page = Page(problem.context)
    return page, joint(page, problem), problem.samples[0].fold("sum", problem.samples[0].distribution.variates[0])


def test_a_fact_cannot_be_made_or_altered():
    fact = judged(Comparison(a + a, "=", 2 * a), Context())
    with pytest.raises((TypeError, ValueError)):
        replace(fact, claim=Comparison(a, "=", 2 * a))
    with pytest.raises(TypeError):
        Fact(Comparison(a, "=", 2 * a), Context(), "proved", "judge", (), (), object())


def test_theorems_are_stated_in_the_kernel_alone():
    def states_one(path):
        imports = (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom))
        return any(alias.name in ("theorem", "_SEAL") for node in imports for alias in node.names)

    assert [path.name for path in SOURCE.rglob("*.py") if path.parent.name != "kernel" and states_one(path)] == []


def test_a_density_is_restated_only_as_itself(rate):
    page, density, _ = rate
    with pytest.raises(Refuted):
        restated(page.context, density, density.claim.formula + 1)
    assert not restated(page.context, density, density.claim.formula + 1, exactly=False).claim.normalised


def test_bayes_rule_keeps_every_term_in_the_variate(rate):
    page, density, total = rate
    kernel = (N + a - 1) * call("log", r) - r * total
    assert bayes(page.context, density, [r], kernel - b * r).standing == "cited"
    with pytest.raises(Refuted):
        bayes(page.context, density, [r], kernel)


def test_a_law_is_recognised_only_with_its_own_arguments(rate):
    page, density, total = rate
    assert recognised(page.context, density, r, "Gamma", [a + N, b + total]).conditions == ()
    with pytest.raises(Refuted):
        recognised(page.context, density, r, "Gamma", [a + N + 1, b + total])
    with pytest.raises(Undecided):
        recognised(page.context, density, r, "Normal", [a, b])


def test_a_marginal_keeps_its_constant(rate):
    page, density, total = rate
    law, log = condition(page, density, r), lambda x: call("log", x)
    formula = a * log(b) + log(call("gamma", a + N) / call("gamma", a)) - (a + N) * log(b + total)
    assert marginal(page.context, law, formula).claim.variates == (Name("x"),)
    with pytest.raises(Refuted):
        marginal(page.context, law, formula + log(number(2)))


def test_a_mean_is_held_against_its_integral(rate):
    page, density, total = rate
    law = condition(page, density, r)
    mean_by_integral(page.context, law, r, (a + N) / (b + total))
    with pytest.raises(Refuted):
        mean_by_integral(page.context, law, r, (a + N - 1) / (b + total))


def test_what_is_not_proved_is_carried_along_as_a_condition():
    given = Hypotheses(Context().declare(Variable(a)), ())
    given.suppose(chain(a**2 + 1, ">", 0), chain(a, ">", 1))
    assert given.conditions == [chain(a, ">", 1)]
    with pytest.raises(Undecided):
        given.suppose(chain(a, "<", 0))
