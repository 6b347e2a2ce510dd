"""The arguments by which an unknown is at its best: a square, a log determinant, a weighted sum of logarithms."""

from __future__ import annotations

from dataclasses import replace

from ..algebra.scalars import DEFINITE, Scalars
from ..derivation import Result, Sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Context
from ..formula.tree import Formula, Name, Relation
from ..judge.claims import Comparison
from .definiteness import check_semidefinite, definite_if
from .facts import Fact, Hypotheses, theorem
from .maxima import Failure, Maximum, eliminated, entered, holds_any, leads_back, provided

ZERO = t.number(0)


def is_free(maximum: Maximum, context: Context, name: Name, structure: str = "") -> bool:
    """Whether the unknown ranges over all arrays of its shape and this structure. A definite number is positive."""
    variable = maximum.variable(name)
    natural = (POSITIVE, "") if structure and not variable.shape else (REALS, structure)
    ties = [tie for tie in maximum.tying(context, name) if not _is_idle(tie, maximum, context)]
    return not ties and not variable.length and (variable.range, variable.structure) == natural


def _is_idle(tie: Relation, maximum: Maximum, context: Context) -> bool:
    """It follows from the ranges, as v/N > 0 does."""
    return bool(Scalars(replace(context.declare(*maximum.unknowns), assumptions=())).holds(tie))


@theorem()
def completed_square(
    given: Hypotheses,
    maximum: Fact[Maximum],
    name: Name,
    best: Formula,
    left: Formula,
    right: Formula,
    formula: Formula,
) -> Maximum:
    """What falls short of its value at `best` by ½ tr(DᵀLDR), for definite L and R, is largest there alone."""
    old = entered(given, maximum)
    given.demand(is_free(old, given.context, name), "the unknown is not restricted")
    given.demand(not holds_any(given.context, [best, left, right], name), "the coefficients are free of the unknown")
    needed = (each for side in (left, right) for each in definite_if(side, given.context))
    old = provided(given, old, dict.fromkeys(needed, "flat"))
    for side, size in zip((left, right), (*old.variable(name).shape, None, None)):
        check_semidefinite(given, side, size)
    deviation = t.Group(name - best)
    square = t.call("tr", t.Transpose(deviation) * t.Group(left) * deviation * t.Group(right))
    given.check(Comparison(old.formula, "=", t.substitute(old.formula, {name: best}) - square / 2))
    return eliminated(given, old, {name: best}, formula)


@theorem()
def flat(given: Hypotheses, maximum: Fact[Maximum], name: Name, reason: Sentence) -> Maximum:
    """Every value of an unknown that has dropped out is as good as any other."""
    old = entered(given, maximum)
    given.demand(not holds_any(given.context, [old.formula], name), "the unknown does not occur")
    given.demand(not old.tying(given.context, name), "nothing ties it")
    others = tuple(each for each in old.unknowns if each.name != name)
    estimates = {**old.estimates, name: Result("not unique", reason=reason)}
    return replace(old, unknowns=others, estimates=estimates, arbitrary=(*old.arbitrary, name))


@theorem()
def log_det_against_trace(
    given: Hypotheses, maximum: Fact[Maximum], name: Name, count: Formula, scatter: Name, best: Formula, rest: Formula
) -> Maximum:
    """-(n/2) log det C - ½ tr(C⁻¹W) is largest at C = W/n alone, and is unbounded if W is singular."""
    old = entered(given, maximum)
    variable = old.variable(name)
    structure = "diagonal" if variable.structure == "diagonal" else DEFINITE
    given.demand(is_free(old, given.context, name, structure), "the unknown is any covariance")
    given.demand(not holds_any(given.context, [count, scatter], *old.names), "the coefficients are known")
    given.demand(not holds_any(given.context, [rest], name), "the other terms are free of the unknown")
    old = provided(given, old, {t.chain(count, ">", 0): "open"})
    terms = t.Group(count) * t.call("log", t.call("det", name)) + t.call("tr", name**-1 * scatter)
    given.check(Comparison(old.formula, "=", rest - terms / 2), Comparison(t.Group(count) * best, "=", scatter))
    check_semidefinite(given, scatter, next(iter(variable.shape), None))
    if structure == "diagonal":
        given.check(Comparison(scatter, "=", t.call("diag", t.call("diag", scatter))))
    needed: dict[Relation, Failure] = dict.fromkeys(definite_if(scatter, given.context), "unbounded")
    return _without(replace(old, provisos={**old.provisos, **needed}), name, best, rest)


def _without(old: Maximum, name: Name, best: Formula, rest: Formula) -> Maximum:
    """The unknown had terms of its own."""
    estimates = {**old.estimates, name: Result("closed", best, maximum="global")}
    unknowns = tuple(each for each in old.unknowns if each.name != name)
    return replace(old, unknowns=unknowns, formula=rest, estimates=estimates)


@theorem()
def gibbs_inequality(
    given: Hypotheses, maximum: Fact[Maximum], name: Name, k: Name, weight: Formula, total: Formula, rest: Formula
) -> Maximum:
    """Over probability vectors, Σ w_k log p_k is largest at p_k = w_k / Σ w alone, if no weight is negative."""
    old = entered(given, maximum)
    variable = old.variable(name)
    given.demand(variable.structure == "simplex" and not old.tying(given.context, name), "it is any probability vector")
    given.demand(not holds_any(given.context, [weight, total], *old.names), "the weights are known")
    given.demand(not holds_any(given.context, [rest], name), "the other terms are free of the unknown")
    index = given.context.variables[k.text].range
    assert index.low and index.high

    def summed(term: Formula) -> Formula:
        return t.Fold("sum", term, k, index.low, index.high)  # type: ignore[arg-type]

    old = provided(given, old, {t.chain(weight, ">=", 0): "open", t.chain(total, ">", 0): "flat"})
    given.check(Comparison(summed(t.number(1)), "=", variable.shape[0]), Comparison(summed(weight), "=", total))
    given.check(Comparison(old.formula, "=", rest + summed(weight * t.call("log", name[k]))))
    return replace(_without(old, name, weight / total, rest), indices={**old.indices, name: k})


@theorem()
def coordinatewise(given: Hypotheses, maximum: Fact[Maximum], first: Fact[Maximum], rest: Fact[Maximum]) -> Maximum:
    """At a maximum, each of two groups of unknowns is at its best given the other. The converse need not hold."""
    old = maximum.claim
    given.demand(leads_back(first, maximum) and leads_back(rest, maximum, "part"), "both go on from this one")
    estimates = {**first.claim.estimates, **rest.claim.estimates}
    for name in old.names:
        given.demand(name in estimates, "every unknown has an equation")
        if formula := estimates[name].formula:
            estimates[name] = Result("numeric", t.equal(name, formula), maximum="unproved")
    return replace(old, unknowns=(), formula=ZERO, ties=(), estimates=estimates, coupled=old.names)


@theorem()
def eigenvalue_bound(given: Hypotheses, matrix: Name, values: Name, j: Name) -> Relation:
    """For a product of two definite matrices, whose eigenvalues are the `values`."""
    rows = given.context.variables[matrix.text].shape[0]
    excess = t.call("tr", matrix) - rows - t.call("log", t.call("det", matrix))
    terms = t.Fold("sum", values[j] - 1 - t.call("log", values[j]), j, t.number(1), rows)
    given.check(Comparison(excess, ">=", ZERO), Comparison(terms, ">=", ZERO))
    return t.chain(excess, "=", terms, ">=", 0)
