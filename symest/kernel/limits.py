"""Large samples: consistency, the normal limit and the delta method, and the other limit where the support moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..derivation import Maximum as Strength
from ..derivation import Result, Sentence, Status, sentence
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Problem
from .answers import Answer, closed
from .data import Data
from .facts import Fact, Hypotheses, is_somewhere_nonzero, theorem
from .information import Information
from .intervals import Quantile, bounded
from .maxima import SOLVED, STRENGTHS, Maximum
from .sampling import LimitOfAverage, are_independent, is_identical, observed_in
from .standard import STANDARD_NORMAL, Standard
from .sufficiency import Factorised, components, holds_parameter
from .supports import MovingEnd, moving_ends
from .unbiased import target_of

ROUGH = ("indicator", "sign", "floor", "ceil", "max", "min")


@frozen
class LimitCovariance:
    """`formula` is G I⁻¹ Gᵀ, for the Jacobian G of these functions of the parameters, in a regular model."""

    functions: tuple[Formula, ...]
    formula: Formula


def irregularity(problem: Problem) -> Sentence | None:
    """What is proved to keep the likelihood from being locally quadratic."""
    ends = [end.end for end in moving_ends(problem)]
    if moving := tuple(name for name in problem.parameters if any(name.text in t.free_names(end) for end in ends)):
        return sentence("limit.support_moves", names=moving)
    ranges = {name: problem.variables[name.text].range for name in problem.parameters}
    if separate := tuple(name for name, range in ranges.items() if range.integer or range.values):
        return sentence("limit.separate_values", names=separate)
    return None


@theorem(cited=False)
def not_regular(given: Hypotheses, problem: Problem, key: str) -> Answer:
    """What rests on a normal limit of the score does not apply."""
    given.demand(reason := irregularity(problem), "the model is not regular")
    return Answer(key, Result("none", reason=reason))


def require_smooth(given: Hypotheses, problem: Problem) -> None:
    given.within(problem)
    given.demand(not irregularity(problem), "the support is fixed and the parameters are continuous")
    given.require(are_independent(problem), sentence("limit.dependent"))
    nodes = (node for sample in problem.samples for node in (sample.distribution.density or t.number(1)).walk())
    for node in nodes:
        parts: list[Formula] = [when for _, when in node.cases if when] if isinstance(node, t.Cases) else []
        parts += [node] if isinstance(node, t.Call) and node.function in ROUGH else []
        given.require(not any(holds_parameter(part, problem, given.context) for part in parts), sentence("limit.rough"))


def require_regular(given: Hypotheses, problem: Problem, information: Information) -> None:
    require_smooth(given, problem)
    for name in problem.parameters:
        given.context = given.context.narrow(name, problem.variables[name.text].range.interior())
    given.require(is_somewhere_nonzero(t.call("det", information.formula), given.context), sentence("limit.singular"))


def jacobian(functions: Sequence[Formula], parameters: Sequence[Name]) -> Formula:
    return t.Array(tuple(tuple(t.Derivative(each, (name,)) for name in parameters) for each in functions))


@theorem()
def delta_method(
    given: Hypotheses, problem: Problem, information: Fact[Information], functions: Sequence[Formula], formula: Formula
) -> LimitCovariance:
    """The estimate is nearly normal with the covariance I⁻¹, and a smooth function of it is nearly linear."""
    require_regular(given, problem, claim := information.claim)
    rough = any(
        getattr(node, "function", "") in ROUGH or isinstance(node, t.Cases) for node in t.add(*functions).walk()
    )
    given.require(not rough, sentence("limit.rough"))
    slopes = jacobian(functions, claim.parameters)
    given.check(Comparison(formula, "=", slopes * t.Group(claim.formula) ** -1 * t.Transpose(slopes)))
    return LimitCovariance(tuple(functions), formula)


@theorem()
def asymptotic_variance(
    given: Hypotheses, problem: Problem, spread: Fact[LimitCovariance], name: Name, formula: Formula
) -> Answer:
    """Cramér: of √N times the error of a consistent root of the likelihood equations. Sizes grow in proportion."""
    given.require(all(map(is_identical, problem.samples)), sentence("limit.design"))
    given.demand(spread.claim.functions == (target_of(problem, name),), "it is the spread of the target")
    given.check(Comparison(formula, "=", problem.samples[0].count * spread.claim.formula), context=spread.context)
    return closed(f"asymptotic_variance.{name.text}", formula)


@theorem()
def normal_limit(given: Hypotheses, problem: Problem, variance: Fact[Answer], name: Name) -> Answer:
    given.demand(variance.claim.key == f"asymptotic_variance.{name.text}", "it is the variance of the limit")
    error = t.call("sqrt", problem.samples[0].count) * (estimator(name) - name)
    law = Standard("Normal", (t.number(0), variance.claim.formula))
    return closed(f"limit_law.{name.text}", t.chain(error, "to", law.formula))


def estimator(name: Name) -> Name:
    return name.accented("hat").labelled("MLE")


def at_estimates(formula: Formula, maximum: Maximum) -> Formula:
    return t.substitute(formula, maximum.hats)


def _in_components(
    given: Hypotheses, problem: Problem, form: Fact[Factorised], maximum: Fact[Maximum], name: Name, function: Formula
) -> None:
    """The estimate of the target is this function of the components of the sufficient statistic."""
    given.within(problem)
    given.demand(all(each.status == "closed" for each in maximum.claim.estimates.values()), "the estimates are closed")
    given.demand(not observed_in(function, problem, given.context), "it is a function of the statistic")
    for parameter, result in maximum.claim.estimates.items():
        assert result.formula
        given.context = given.context.define(maximum.claim.hats[parameter], result.formula)
    estimate = at_estimates(target_of(problem, name), maximum.claim)
    given.check(
        Comparison(estimate, "=", t.substitute(function, components(form.claim))), context=_anywhere(given, maximum)
    )


def _anywhere(given: Hypotheses, maximum: Fact[Maximum]) -> Context:
    conditions = (each for result in maximum.claim.estimates.values() for each in result.conditions)
    return given.context.assume(*(each for each in conditions if isinstance(each, Relation)))


@theorem()
def consistency(
    given: Hypotheses,
    problem: Problem,
    form: Fact[Factorised],
    maximum: Fact[Maximum],
    name: Name,
    function: Formula,
    averages: Sequence[Fact[LimitOfAverage]],
) -> Relation:
    """Averages tend to their means and extremes to their ends, and a continuous function of them follows."""
    _in_components(given, problem, form, maximum, name, function)
    limits = [each.claim.sample.count * each.claim.value for each in averages] + [end.end for end in form.claim.ends]
    for total, each in zip(form.claim.sums, averages, strict=True):
        given.check(Comparison(total, "=", each.claim.sample.fold("sum", each.claim.term)))
    gap = t.substitute(function, dict(zip(components(form.claim), limits))) - target_of(problem, name)
    given.require(not is_somewhere_nonzero(gap, given.context), sentence("limit.inconsistent", name=name))
    given.check(Comparison(gap, "=", t.number(0)))
    return t.chain(estimator(name), "to", name)


def density_at(end: MovingEnd) -> Formula:
    """Of the term of the extreme. The size of an observation reaches its end from both sides."""
    law = end.sample.distribution
    assert law.density
    sides = [end.end, -end.end] if end.range != law.support[0] else [end.end]
    return t.add(*(t.substitute(law.density, {law.variates[0]: side}) for side in sides))


@theorem()
def variance_beside_end(
    given: Hypotheses,
    problem: Problem,
    form: Fact[Factorised],
    maximum: Fact[Maximum],
    name: Name,
    function: Formula,
    moments: Sequence[Fact[LimitOfAverage]],
    formula: Formula,
) -> Answer:
    """The delta method on the one average, from its first two `moments`. The extremes err too little to count."""
    _in_components(given, problem, form, maximum, name, function)
    (first, second), claim, refusal = (
        (each.claim for each in moments),
        form.claim,
        sentence("limit.not_at_end", name=name),
    )
    given.demand(len(claim.sums) == 1 and first.sample == second.sample, "there is one sum")
    count, (total, *extremes) = first.sample.count, components(claim)
    for end in claim.ends:
        given.require(end.sample.count == count and not end.sample.distribution.discrete, refusal)
        given.prove(t.chain(density_at(end), ">", 0), refusal)
    at_ends = t.substitute(function, dict(zip(extremes, (end.end for end in claim.ends))))
    slope = count * t.At(t.Derivative(at_ends, (total,)), total, count * first.value)
    given.demand(not t.free_names(count) & t.free_names(formula), "the estimate is a function of the average")
    given.check(
        Comparison(claim.sums[0], "=", first.sample.fold("sum", first.term)),
        Comparison(second.term, "=", first.term**2),
        Comparison(t.substitute(at_ends, {total: count * first.value}), "=", target_of(problem, name)),
        Comparison(formula, "=", t.Group(slope) ** 2 * (second.value - first.value**2)),
    )
    return closed(f"asymptotic_variance.{name.text}", formula)


@theorem()
def limit_at_end(
    given: Hypotheses,
    problem: Problem,
    form: Fact[Factorised],
    maximum: Fact[Maximum],
    name: Name,
    function: Formula,
    rate: Formula,
) -> Answer:
    """If the density at the end is c, then N times the gap between the extreme and the end tends to Exponential(c).

    The estimate is a smooth function of that extreme alone, so its error is a multiple of the gap.
    """
    _in_components(given, problem, form, maximum, name, function)
    refusal, names = sentence("limit.not_at_end", name=name), list(components(form.claim))[len(form.claim.sums) :]
    used = [(x, end) for x, end in zip(names, form.claim.ends) if x.text in t.free_names(function)]
    given.require(len(used) == 1 == len(t.free_names(function) & {x.text for x in components(form.claim)}), refusal)
    ((x, end),) = used
    law, height = end.sample.distribution, density_at(end)
    given.require(not law.discrete and end.sample.count not in function.walk(), refusal)
    given.prove(t.chain(rate, ">", 0), refusal)
    slope = t.At(t.Derivative(function, (x,)), x, end.end)
    rising = not is_somewhere_nonzero(rate * slope - height, given.context)
    given.check(
        Comparison(t.substitute(function, {x: end.end}), "=", target_of(problem, name)),
        Comparison(rate * slope, "=", height if rising else -height),
    )
    error = name - estimator(name) if rising == end.is_upper else estimator(name) - name
    return closed(f"limit_law.{name.text}", t.chain(end.sample.count * error, "to", Name("rm:Exponential")(rate)))


@theorem(cited=False)
def no_normal_limit(given: Hypotheses, limit: Fact[Answer], name: Name) -> Answer:
    given.demand(limit.ground == "limit_at_end" and limit.claim.key == f"limit_law.{name.text}", "the rate is N")
    return Answer(f"asymptotic_variance.{name.text}", Result("none", reason=sentence("limit.faster", name=name)))


def with_estimates(context: Context, *maxima: Maximum) -> Context:
    """Where each hat stands for its closed form, or else for its number."""
    for maximum in maxima:
        for name, result in maximum.estimates.items():
            is_number = name not in maximum.indices and not context.variables[name.text].shape
            if result.status == "closed" and result.formula and is_number:
                context = context.define(maximum.hats[name], result.formula)
            elif name.text in maximum.point:
                context = context.fix({maximum.hats[name].text: maximum.point[name.text]})
    return context


def require_solved(given: Hypotheses, maximum: Maximum) -> None:
    """The estimates exist, and are where the likelihood is highest."""
    for name, result in maximum.estimates.items():
        given.require(result.status in SOLVED, sentence("limit.no_estimate", name=name))
        given.conditions += [c for c in result.conditions if isinstance(c, Relation) and c not in given.conditions]


def on_edge(problem: Problem, context: Context, maximum: Maximum) -> tuple[Name, ...]:
    """The parameters whose estimates are seen to lie on the boundary of the parameter space."""
    data, found = Data(problem, with_estimates(context, maximum)), []
    for name in problem.parameters:
        sides: list[tuple[Formula, Formula]] = [(name, end) for end in problem.variables[name.text].range.formulas]
        sides += [(a, b) for tie in problem.constraints for a, _, b in tie.links() if name.text in t.free_names(tie)]
        found += [name] * any(data.value(at_estimates(a - b, maximum)) == 0 for a, b in sides)
    return tuple(found)


@theorem(cited=False)
def estimate_on_edge(given: Hypotheses, problem: Problem, maximum: Fact[Maximum], key: str) -> Answer:
    given.demand(names := on_edge(problem, given.context, maximum.claim), "the estimate is on the boundary")
    return Answer(key, Result("none", reason=sentence("limit.on_edge", names=names)))


def status_of(*maxima: Maximum) -> Status:
    return "numeric" if any(each.status == "numeric" for m in maxima for each in m.estimates.values()) else "closed"


def doubt_of(*maxima: Maximum) -> Strength | None:
    """What rests on a maximum that was not proved to be global says so."""
    found = {each.maximum for maximum in maxima for each in maximum.estimates.values()}
    return next((strength for strength in STRENGTHS[:-1] if strength in found), None)


@theorem()
def wald_interval(
    given: Hypotheses,
    problem: Problem,
    maximum: Fact[Maximum],
    spread: Fact[LimitCovariance],
    name: Name,
    z: Fact[Quantile],
) -> Answer:
    """The estimate, give or take z times its standard error, which is estimated too."""
    require_solved(given, claim := maximum.claim)
    given.demand(not on_edge(problem, given.context, claim), "the estimate is inside the parameter space")
    given.demand(spread.claim.functions == (target_of(problem, name),), "it is the spread of the target")
    given.demand((z.claim.law, z.claim.level) == (STANDARD_NORMAL, (1 + problem.level) / 2), "z is the quantile")
    centre, variance = (at_estimates(each, claim) for each in (target_of(problem, name), spread.claim.formula))
    width = z.claim.formula * t.call("sqrt", variance)
    given.context = with_estimates(given.context, claim)
    answer = bounded(given, problem, f"wald_interval.{name.text}", name, [centre - width, centre + width], z.claim)
    return replace(answer, result=replace(answer.result, status=status_of(claim), maximum=doubt_of(claim)))
