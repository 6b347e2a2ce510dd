"""Tests of a null hypothesis: the likelihood ratio, Wald's and the score test, with their limit laws."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from ..algebra.inverses import undone
from ..algebra.scalars import Scalars
from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import Context
from ..formula.numerals import numeral
from ..formula.tidy import tidy
from ..formula.tree import Formula, Relation
from ..formula.values import Unevaluable
from ..judge import judge
from ..judge.claims import Comparison
from ..model.problem import Problem
from ..rules import NoMatch
from .answers import Answer
from .data import Data
from .facts import Fact, Hypotheses, is_somewhere_nonzero, theorem
from .intervals import monotony
from .limits import (
    Information,
    LimitCovariance,
    at_estimates,
    doubt_of,
    jacobian,
    on_edge,
    require_regular,
    require_solved,
    status_of,
    with_estimates,
)
from .maxima import Maximum
from .standard import Standard


def restrictions(problem: Problem) -> list[tuple[Formula, str, Formula]]:
    """The links of the null hypothesis in the parameters, each with `=` or `<=`."""
    links = (link for relation in problem.null for link in relation.links())
    spelt = ((t.substitute(a, problem.derived), sign, t.substitute(b, problem.derived)) for a, sign, b in links)
    return [(b, "<=", a) if ">" in sign else (a, {"<": "<="}.get(sign, sign), b) for a, sign, b in spelt]


def null_region(problem: Problem, boundary: bool = False) -> list[Relation]:
    return [_solved(problem, a, "=" if boundary else sign, b) for a, sign, b in restrictions(problem)]


def _solved(problem: Problem, a: Formula, kind: str, b: Formula) -> Relation:
    """A bound on a function of one parameter is a bound on that parameter, if the function is proved to be monotone."""
    names = [name for name in problem.parameters if name.text in t.free_names(a - b)]
    with suppress(NoMatch, Unevaluable):
        if len(names) == 1 and names[0] not in (a, b):
            context = problem.context.narrow(names[0], problem.variables[names[0].text].range.interior())
            scalars = Scalars(context)
            gap, x = scalars.sympy(a - b), scalars.sympy(names[0])
            point, side = undone(gap, x, sympy.S.Zero), monotony(a - b, names[0], context)
            if (
                side
                and point.is_real
                and judge(Comparison(t.At(a - b, names[0], scalars.write(point)), "=", t.number(0)), context).holds
            ):
                return t.chain(names[0], kind if side > 0 else kind.replace("<", ">"), scalars.write(point))
    return t.chain(a, kind, b)


def has_limit_law(problem: Problem) -> bool:
    return all(sign == "=" for _, sign, _ in restrictions(problem)) or is_one_sided(problem)


def is_one_sided(problem: Problem) -> bool:
    return [sign for _, sign, _ in restrictions(problem)] == ["<="]


def gaps(problem: Problem) -> tuple[Formula, ...]:
    """What is zero under the null hypothesis, or for a one-sided one, positive under the alternative."""
    return tuple(tidy(a - b) for a, _, b in restrictions(problem))


def valued(given: Hypotheses, problem: Problem, key: str, formula: Formula, *maxima: Maximum) -> Answer:
    data = Data(problem, with_estimates(given.context, *maxima))
    value = data.value(formula)
    value = data.value(_without_empty_terms(formula, data)) if value is None else value
    return Answer(key, Result(status_of(*maxima), formula, value=value, maximum=doubt_of(*maxima)))


def _without_empty_terms(formula: Formula, data: Data) -> Formula:
    """0 log 0 is 0: an outcome that was never seen adds nothing to a log-likelihood."""
    match formula:
        case t.Mul((*weights, t.Call("log"))) if data.value(t.mul(*weights)) == 0:
            return t.number(0)
    return formula.map(lambda child: _without_empty_terms(child, data))


def _at_maxima(given: Hypotheses, problem: Problem, *maxima: Maximum) -> Context:
    given.within(problem)
    for maximum in maxima:
        given.demand(maximum.density and set(maximum.hats) >= set(problem.parameters), "it maximises the likelihood")
        require_solved(given, maximum)
    return with_estimates(given.context, *maxima).assume(*(c for c in given.conditions if "=" not in c.signs))


@theorem(cited=False)
def likelihood_ratio(
    given: Hypotheses, problem: Problem, free: Fact[Maximum], null: Fact[Maximum], formula: Formula
) -> Answer:
    """-2 log Λ, by definition."""
    context = _at_maxima(given, problem, free.claim, null.claim)
    given.demand(free.claim.objective == null.claim.objective, "both maximise one function")
    given.demand(set(null.claim.region) == {*free.claim.region, *null_region(problem)}, "the second is under the null")
    heads = (head for head, body in context.definitions.items() if body == free.claim.objective)
    if formula not in (2 * (at_estimates(head, free.claim) - at_estimates(head, null.claim)) for head in heads):
        given.check(Comparison(formula, "=", 2 * (free.claim.height - t.Group(null.claim.height))), context=context)
    return valued(given, problem, "lrt.statistic", formula, free.claim, null.claim)


@theorem(cited=False)
def wald_statistic(
    given: Hypotheses, problem: Problem, free: Fact[Maximum], spread: Fact[LimitCovariance], formula: Formula
) -> Answer:
    """The squared distance of the estimate from the null hypothesis, in standard errors at the estimate."""
    context = _at_maxima(given, problem, free.claim)
    given.require(has_limit_law(problem), sentence("test.shape"))
    given.demand(not on_edge(problem, given.context, free.claim), "the estimate is inside the parameter space")
    given.demand(spread.claim.functions == gaps(problem), "it is the spread of the restrictions")
    gap = t.Array(tuple((each,) for each in gaps(problem)))
    form = t.Transpose(gap) * t.Group(spread.claim.formula) ** -1 * gap
    given.check(Comparison(formula, "=", at_estimates(form, free.claim)), context=context)
    return valued(given, problem, "wald.statistic", formula, free.claim)


@theorem(cited=False)
def score_statistic(
    given: Hypotheses,
    problem: Problem,
    null: Fact[Maximum],
    information: Fact[Information],
    scores: Sequence[Formula],
    formula: Formula,
) -> Answer:
    """The squared score over the information, both at the best point on the boundary of the null hypothesis."""
    claim, parameters = null.claim, information.claim.parameters
    given.require(has_limit_law(problem), sentence("test.shape"))
    _require_inside(given, problem, null, information)
    score = t.Array(tuple((each,) for each in scores))
    given.check(Comparison(t.Transpose(jacobian([claim.objective], parameters)), "=", score))
    form = t.Transpose(score) * t.Group(information.claim.formula) ** -1 * score
    given.check(Comparison(formula, "=", at_estimates(form, claim)), context=_at_maxima(given, problem, claim))
    return valued(given, problem, "score_test.statistic", formula, claim)


def _require_inside(given: Hypotheses, problem: Problem, null: Fact[Maximum], information: Fact[Information]) -> None:
    """The model is regular on the boundary of the null hypothesis, and the restrictions are independent there."""
    claim = null.claim
    given.demand(set(null_region(problem, boundary=True)) <= set(claim.region), "it is the fit on the boundary")
    require_regular(given, problem, information.claim)
    require_solved(given, claim)
    given.demand(not on_edge(problem, given.context, claim), "the null hypothesis is inside the parameter space")
    slopes = jacobian(gaps(problem), information.claim.parameters)
    volume = t.call("det", information.claim.formula) * t.call("det", slopes * t.Transpose(slopes))
    for name in problem.parameters:
        volume = t.At(volume, name, claim.hats[name])
    given.require(is_somewhere_nonzero(volume, with_estimates(given.context, claim)), sentence("test.degenerate"))


@theorem()
def wilks(
    given: Hypotheses,
    problem: Problem,
    statistic: Fact[Answer],
    free: Fact[Maximum],
    null: Fact[Maximum],
    information: Fact[Information],
) -> Answer:
    """Each of the three tends to χ², with a degree of freedom for each restriction.

    Against a one-sided alternative its root, signed as the estimate lies, tends to the standard normal law. Within the
    null hypothesis the likelihood ratio is 1, which nothing exceeds.
    """
    test, _, part = statistic.claim.key.partition(".")
    given.demand(part == "statistic", "it is one of the three statistics")
    given.require(has_limit_law(problem), sentence("test.shape"))
    _require_inside(given, problem, null, information)
    w, value = statistic.claim.formula, statistic.claim.result.value
    fixed = w if value is None else numeral(value)

    def tail(square: Formula) -> Formula:
        if not is_one_sided(problem):
            return Standard("ChiSquared", (t.number(len(gaps(problem))),)).above(square)
        beyond, root = t.chain(at_estimates(gaps(problem)[0], free.claim), ">", 0), t.call("sqrt", square)
        return t.Cases(((t.call("Phi", -root), beyond), (t.number(1) if test == "lrt" else t.call("Phi", root), None)))

    found = valued(given, problem, f"{test}.p_value", tail(fixed), free.claim, null.claim)
    return replace(found, result=replace(found.result, formula=tail(w)))
