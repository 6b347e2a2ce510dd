"""The log-likelihood in its statistics, and the answers that are read off it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..derivation import Result
from ..formula import tree as t
from ..formula.context import Variable
from ..formula.tree import Formula, Name, Relation
from ..judge.claims import Comparison
from ..model.problem import Problem
from .answers import Answer
from .densities import Density, on_support
from .facts import Fact, Hypotheses, theorem


def inside(given: Hypotheses, density: Density, parameters: Sequence[Name]) -> None:
    given.context = on_support(given.context, density)
    for name in parameters:
        given.context = given.context.narrow(name, given.context.variables[name.text].range.interior())


@theorem(cited=False)
def in_statistics(
    given: Hypotheses, density: Fact[Density], problem: Problem, formula: Formula, support: Sequence[Relation]
) -> Density:
    """The same density. What tied every observation to the parameters now ties the extremes, in `support`."""
    old = density.claim
    moving = [tie for tie in old.ties if tie not in problem.constraints]
    unknown = [tie for tie in moving if any(name.text in t.free_names(tie) for name in problem.parameters)]
    given.demand(bool(unknown) == bool(support), "the support is neither lost nor made up")
    new = replace(old, formula=formula, ties=(*(tie for tie in old.ties if tie not in unknown), *support))
    inside(given, new, problem.parameters)
    given.check(Comparison(old.formula, "=", formula), *(Comparison(*link) for tie in unknown for link in tie.links()))
    return new


@theorem(cited=False)
def log_likelihood(given: Hypotheses, density: Fact[Density], formula: Formula, support: Sequence[Relation]) -> Answer:
    given.demand(density.claim.kind in ("joint", "marginal") and density.claim.normalised, "it is the data's density")
    if formula != density.claim.formula:
        given.check(Comparison(density.claim.formula, "=", formula), context=on_support(given.context, density.claim))
    return Answer("log_likelihood", Result("closed", formula, conditions=tuple(support)))


@theorem(cited=False)
def derivative(
    given: Hypotheses, answer: Fact[Answer], key: str, by: Formula, formula: Formula, parameters: Sequence[Name]
) -> Answer:
    """By a parameter, or by one of its members. That of a symmetric matrix is by symmetric changes."""
    old, variable = answer.claim, given.context.variables.get(by.text) if isinstance(by, Name) else None
    for name in parameters:
        given.context = given.context.narrow(name, given.context.variables[name.text].range.interior())
    given.context = given.context.assume(*(each for each in old.result.conditions if isinstance(each, Relation)))
    if variable and len(variable.shape) == 2:
        change = Variable(
            variable.name.accented("d"), shape=variable.shape, structure="symmetric" * bool(variable.structure)
        )
        inner = t.call("tr", t.Transpose(change.name) * t.Group(formula))
        given.check(Comparison(t.Differential(old.formula), "=", inner), context=given.context.declare(change))
    else:
        given.check(Comparison(t.Derivative(old.formula, (by,)), "=", formula))
    return Answer(key, replace(old.result, formula=formula))
