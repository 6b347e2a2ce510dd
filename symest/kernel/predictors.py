"""A sum of one function of a linear predictor: its equation, its concavity, and what the data make of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ..algebra.scalars import Scalars
from ..derivation import Result, Sentence, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import POSITIVE, Context, Range, Variable
from ..formula.evaluate import evaluate
from ..formula.numerals import numeral
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Value
from ..judge.claims import Comparison
from .estimates import Point, differ
from .facts import Fact, Hypotheses, theorem
from .maxima import Maximum, entered, holds_any
from .optima import is_free

# Stand-ins for exp(η) and sigmoid(η), in which the derivatives are rational and their signs can be proved.
GROWTH, SHARE = Name("exp:eta"), Name("sigmoid:eta")
CONVERGED = 1e-6  # standard errors between the point that is reported and the solution
ZERO = t.number(0)


def with_stand_ins(context: Context, eta: Name) -> Context:
    unit = Range(ZERO, t.number(1))
    return context.declare(
        *(Variable(*pair, "parameter") for pair in ((eta, Range()), (GROWTH, POSITIVE), (SHARE, unit)))
    )


@theorem()
def stationary(
    given: Hypotheses, maximum: Fact[Maximum], slopes: Mapping[Name, Formula], equation: Relation
) -> Maximum:
    """A maximum over all values of the unknowns is a zero of the gradient, which `equation` has as one vector."""
    old = entered(given, maximum)
    given.demand(set(slopes) == set(old.names), "there is a derivative for each unknown")
    given.demand(all(is_free(replace(old, ties=()), given.context, name) for name in old.names), "none is restricted")
    given.check(*(Comparison(t.Derivative(old.formula, (name,)), "=", slope) for name, slope in slopes.items()))
    given.check(Comparison(t.Array(tuple((slope,) for slope in slopes.values())), "=", equation.sides[0]))
    estimates = dict.fromkeys(slopes, Result("numeric", equation, maximum="unproved"))
    return replace(old, unknowns=(), ties=(), estimates={**old.estimates, **estimates})


@theorem()
def concave(
    given: Hypotheses,
    maximum: Fact[Maximum],
    rows: t.Fold,
    eta: Name,
    predictor: Formula,
    curvature: Formula,
    prior: Formula,
) -> Maximum:
    """A concave function of an affine one is concave, and so is a sum of such. Each stationary point is then a maximum.

    `rows` sums a function of `eta`, whose second derivative, in the stand-ins, is `curvature`.
    """
    old = maximum.claim
    given.demand(maximum.ground == "stationary", "the estimates are the stationary points")
    names = [name for name, each in old.estimates.items() if each.status == "numeric"]
    free = with_stand_ins(Context(given.context.variables), eta)
    given.require(Scalars(free).holds(t.chain(curvature, "<=", 0)), sentence("regression.not_concave"))
    there = free.define(GROWTH, t.call("exp", eta)).define(SHARE, t.call("sigmoid", eta))
    given.check(Comparison(t.Derivative(rows.body, (eta, eta)), "=", curvature), context=there)
    given.demand(not holds_any(given.context, [rows], *names), "only the predictor holds the unknowns")
    given.check(Comparison(old.formula, "=", t.substitute(rows, {eta: predictor}) + prior + t.CONST, tuple(names)))
    steps = {name: replace(given.context.variables[name.text], name=Name(f"any:{name.text}")) for name in names}
    ahead, behind = ({name: name + sign * step.name for name, step in steps.items()} for sign in (1, -1))
    for formula, sign in ((predictor, "="), (prior, "<="))[: 1 + (prior != ZERO)]:
        chord = t.substitute(formula, ahead) + t.substitute(formula, behind)
        given.check(Comparison(chord, sign, 2 * t.Group(formula)), context=given.context.declare(*steps.values()))
    return replace(old, estimates={**old.estimates, **{x: replace(old.estimates[x], maximum="global") for x in names}})


def _gradient(old: Maximum, context: Context, point: Point) -> list[float]:
    equation = next(old.estimates[Name(text)].formula for text in point)
    assert isinstance(equation, Relation)
    return [float(x) for x in v.flattened(evaluate(equation.sides[0], context.fix(point)))]


@theorem(cited=False)
def solved(
    given: Hypotheses,
    maximum: Fact[Maximum],
    point: Point,
    spread: Sequence[Sequence[float]],
    others: Sequence[Point],
    reason: Sentence,
) -> Maximum:
    """The gradient is all but zero at the point, measured by the rows of `spread` in standard errors. It is the same
    at the `others`, which are as good."""
    old = maximum.claim
    for each in (point, *others):
        gradient = _gradient(old, given.context, each)
        distance = max(
            (abs(sum(a * b for a, b in zip(row, gradient))) for row in spread), default=max(map(abs, gradient))
        )
        given.require(distance <= CONVERGED or not spread, sentence("regression.no_convergence"))
    estimates = dict(old.estimates)
    for name in (name for name in old.estimates if name.text in point):
        strength = "global" if old.estimates[name].maximum == "global" else "local"
        estimates[name] = replace(old.estimates[name], value=point[name.text], maximum=strength)  # type: ignore[arg-type]
        if any(differ(point[name.text], other[name.text]) for other in others):
            estimates[name] = Result("not unique", reason=reason)
    return replace(old, estimates=estimates, point={**old.point, **point}, alternatives=tuple(others))


@theorem()
def always_rising(
    given: Hypotheses, maximum: Fact[Maximum], direction: Mapping[Name, Value], reason: Sentence
) -> Maximum:
    """A function that rises along one direction at every point has no maximum."""
    old, zero = maximum.claim, {name.text: v.times(Fraction(0), step) for name, step in direction.items()}
    further = t.substitute(old.formula, {name: t.Group(name + numeral(step)) for name, step in direction.items()})
    context = replace(given.context, assumptions=())
    given.check(Comparison(further, ">", old.formula), context=context.fix(zero))
    # Far out, the rise is too small to be seen.
    given.check(Comparison(further, ">=", old.formula), context=context.free(*zero))
    return replace(old, estimates=dict.fromkeys(old.estimates, Result("none", reason=reason)))
