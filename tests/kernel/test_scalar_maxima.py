"""Faults planted between the stages of a scalar maximisation and its results, and in the stages' own theorems."""

from dataclasses import replace
from fractions import Fraction

import pytest

import symest
from symest.calculus.maximise.scalar import argument
from symest.formula import tree as t
from symest.formula.context import POSITIVE, Context, Range, Variable, integers
from symest.judge.convergence import diverges_past, poles_of
from symest.kernel.facts import Refuted
from symest.kernel.slopes import (
    allowed_values,
    always_moving,
    differentiated,
    first_derivative_test,
    level,
    none_allowed,
    without_bound,
)

WINDOW = "x ~ Uniform(theta, theta + 1)"
TWO_PEAKS = "x ~ Cauchy(theta, 1); x = [-5, 4, 5]"


def first_end(change):
    return lambda r: replace(r, formula=replace(r.formula, items=(change(r.formula.items[0]), r.formula.items[1])))


@pytest.mark.parametrize(
    "model, fault",
    [
        ("x ~ Poisson(theta)", lambda r: replace(r, formula=r.formula / 2)),
        ("x ~ Poisson(theta); x = [1, 4]", lambda r: replace(r, value=2 * r.value)),
        ("x ~ Poisson(theta); theta <= 1", lambda r: replace(r, formula=t.Name("S") / t.Name("N"))),
        (WINDOW, first_end(lambda end: end - 1)),
        (WINDOW, first_end(lambda end: (end + t.Name("x_(1)")) / 2)),
        (f"{WINDOW}; x = [0.5, 0.75]", lambda r: replace(r, interval=(0.0, 0.5))),
        ("x ~ Laplace(theta, 1); x = [1, 2, 4, 8]", first_end(lambda end: t.number(1))),
        (TWO_PEAKS, lambda r: replace(r, value=Fraction(-478, 100))),
        ("x ~ Gamma(theta, 1); x = [1, 2, 4]", lambda r: replace(r, value=-r.value)),
    ],
    ids=["formula", "value", "no limit", "too wide", "too narrow", "ends", "medians", "lower peak", "out of range"],
)
def test_a_changed_result_is_refuted(monkeypatch, model, fault):
    assert symest.derive(model).to_dict()["results"]["mle.theta"]["status"] != "undecided"
    honest = argument.estimates
    monkeypatch.setattr(argument, "estimates", lambda *given: {x: fault(r) for x, r in honest(*given).items()})
    with pytest.raises(Refuted):
        symest.derive(model)


X, S = t.Name("x"), t.Name("S")
UNIT = Range(t.number(0), t.number(1), high_closed=True)
CONTEXT = Context().declare(Variable(X, UNIT.interior()), Variable(S, POSITIVE))
LIMITS = [t.chain(X, ">", 0), t.chain(1 - X, ">=", 0)]


@pytest.mark.parametrize(
    "change",
    [{"high": t.number(2)}, {"high": t.number(Fraction(1, 2))}, {"high": None}, {"low_closed": True}],
    ids=["wider", "narrower", "endless", "closed"],
)
def test_the_range_is_that_of_the_limits(change):
    assert allowed_values(CONTEXT, X, LIMITS, UNIT).claim.range == UNIT
    with pytest.raises(Refuted):
        allowed_values(CONTEXT, X, LIMITS, replace(UNIT, **change))


def test_a_rising_function_has_its_maximum_at_the_end_and_nowhere_else():
    allowed, rising = allowed_values(CONTEXT, X, LIMITS, UNIT), differentiated(CONTEXT, S * t.call("log", X), X, S / X)
    assert first_derivative_test(CONTEXT, rising, allowed, t.number(1)).claim.at == {X: t.number(1)}
    for best in (t.number(Fraction(1, 2)), t.number(2)):
        with pytest.raises(Refuted):
            first_derivative_test(CONTEXT, rising, allowed, best)
    for direction in (1, -1):
        with pytest.raises(Refuted):
            always_moving(CONTEXT, rising, allowed, direction)
    with pytest.raises(Refuted):
        level(CONTEXT, rising)
    with pytest.raises(Refuted):
        differentiated(CONTEXT, S * t.call("log", X), X, 2 * S / X)


def test_that_there_is_no_maximum_is_checked_too():
    falling = differentiated(CONTEXT, -S * t.call("log", X), X, -S / X)
    assert without_bound(CONTEXT, falling, t.number(0), 1)
    assert none_allowed(CONTEXT.assume(t.chain(X, ">", 1 + S)), X)
    with pytest.raises(Refuted):
        without_bound(CONTEXT, differentiated(CONTEXT, -S * X, X, -S), t.number(0), 1)
    with pytest.raises(Refuted):
        none_allowed(CONTEXT.assume(t.chain(X, ">", S)), X)


@pytest.mark.parametrize("range", [POSITIVE, integers(1)], ids=["real", "whole"])
def test_a_lost_condition_for_convergence_is_seen(range):
    a = t.Name("a")
    integral, context = (
        t.Integral(X**-a, X, t.number(1), t.INFINITY),
        Context().declare(Variable(a, range)),
    )
    assert diverges_past(poles_of(1 / (a - 1), context), integral, context)
    assert not diverges_past(poles_of(1 / (a - 1), context), integral, context.assume(t.chain(a, ">", 1)))
