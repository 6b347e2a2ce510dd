"""The estimate of a function of the parameters is that function of their estimates."""

from __future__ import annotations

from dataclasses import replace

from ..algebra.scalars import Scalars
from ..derivation import Result, Status, sentence
from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context, Variable
from ..formula.evaluate import evaluate
from ..formula.numerals import numeral
from ..formula.tree import Formula, Name
from ..formula.values import Undefined, Unevaluable, Value
from ..judge import judge
from ..judge.claims import Comparison
from ..model.problem import Problem
from .answers import Answer
from .estimates import differ, nested
from .facts import Fact, Hypotheses, theorem
from .maxima import SOLVED, STRENGTHS, Maximum


@theorem()
def invariance(given: Hypotheses, maximum: Fact[Maximum], problem: Problem, name: Name) -> Answer:
    claim, function, key = maximum.claim, problem.derived[name], f"mle.{name.text}"
    given.demand(claim.density is not None and not claim.unknowns, "it is the maximiser of a density of the model")
    used = {x: claim.estimates[x] for x in problem.parameters if x.text in t.free_names(function)}
    statuses, context = {each.status for each in used.values()}, given.context.fix(problem.values)
    if "none" in statuses:
        return Answer(key, Result("none", reason=sentence("mle.derived_none", name=name)))
    if not statuses <= {*SOLVED, "reduced"} and (verdict := _among_many(claim, name, function, used, context)):
        return Answer(key, verdict)
    try:
        value: Value | None = evaluate(function, context.fix(claim.point))
    except Unevaluable:
        value = None
    except (Undefined, OverflowError):
        return Answer(key, Result("none", reason=sentence("mle.derived_undefined", name=name)))
    formula = t.substitute(function, {x: claim.hats[x] for x in used})
    strengths = (each.maximum or ("global" if claim.alternatives else "unproved") for each in used.values())
    status: Status = "reduced" if "reduced" in statuses else "numeric" if "numeric" in statuses else "closed"
    conditions = tuple(dict.fromkeys(condition for each in used.values() for condition in each.conditions))
    return Answer(
        key,
        Result(
            status,
            formula if status == "closed" else t.equal(Name(name.accented("hat").text), formula),
            value=value,
            maximum=min(strengths, key=STRENGTHS.index, default=None),
            conditions=conditions if status == "closed" else (),
        ),
    )


def _among_many(
    claim: Maximum, name: Name, function: Formula, used: dict[Name, Result], context: Context
) -> Result | None:
    """None if the function has the same value at all the maximisers."""
    undecided = Result("undecided", reason=sentence("mle.derived_undecided", name=name))
    parameter, result = next((x, each) for x, each in used.items() if each.status not in SOLVED)
    several = Result("not unique", reason=sentence("mle.derived_not_unique", name=name, parameter=parameter))
    if not claim.alternatives or any(x.text not in claim.point for x in used):
        return _image(several, function, parameter, result, context) or undecided if len(used) == 1 else undecided
    try:
        value = evaluate(function, context.fix(claim.point))
        if any(differ(value, evaluate(function, context.fix(other))) for other in claim.alternatives):
            return several
    except Undefined:
        return undecided
    steps = [Name(f"any:t{k}") for k in range(len(claim.alternatives))]

    def moved(x: Name) -> Formula:
        gaps = (numeral(v.minus(other[x.text], claim.point[x.text])) for other in claim.alternatives)
        return t.add(numeral(claim.point[x.text]), *map(t.mul, steps, gaps))

    anywhere = t.substitute(function, {x: moved(x) for x in used})
    level = judge(
        Comparison(anywhere, "=", numeral(value)), replace(context, assumptions=()).declare(*map(Variable, steps))
    )
    return None if level.holds else several if level.kind == "wrong" else undecided


def _image(several: Result, function: Formula, parameter: Name, result: Result, context: Context) -> Result | None:
    """A strictly monotone function of one parameter takes different values at its different maximisers."""
    variable = context.variables[parameter.text]
    if result.status != "not unique" or variable.shape or variable.length:
        return None
    scalars = Scalars(replace(context, values={}).narrow(parameter, variable.range.interior()))
    expression, x = scalars.sympy(function), scalars.sympy(parameter)
    slope = scalars.sign(expression.diff(x))
    divisors = (node.denominator for node in function.walk() if isinstance(node, t.Div))
    poles = [node.base for node in function.walk() if isinstance(node, t.Pow) and isinstance(node.exponent, t.Neg)]
    if not (slope.positive or slope.negative) or not all(
        scalars.sign(scalars.sympy(each)).nonzero for each in (*divisors, *poles)
    ):
        return None
    try:
        ends = [v.plain(evaluate(function, context, {parameter.text: end})) for end in result.interval or ()]
    except (Undefined, OverflowError, ValueError):
        ends = []
    interval = (min(ends), max(ends)) if len(ends) == 2 and None not in ends else None
    return replace(several, interval=interval, maximum=result.maximum)


@theorem(cited=False)
def published(given: Hypotheses, answer: Fact[Answer], axes: int) -> Answer:
    """With the value in floats."""
    result = answer.claim.result
    return replace(
        answer.claim, result=replace(result, value=None if result.value is None else nested(result.value, 0, axes))
    )
