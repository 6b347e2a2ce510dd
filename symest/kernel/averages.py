"""What is read from a posterior: means, variances, probabilities and quantiles, exactly or by quadrature."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING

from ..algebra.scalars import Scalars
from ..derivation import Result, Sentence, sentence
from ..formula import functions
from ..formula import tree as t
from ..formula.context import Context, Range
from ..formula.evaluate import evaluate
from ..formula.numerals import numeral, rounded
from ..formula.tidy import ONE, ZERO, tidy
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Undefined, Value, plain, real, times
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Problem
from ..numerics.quantiles import SHARES, quantile
from .answers import Answer, closed
from .data import Data
from .densities import Conditional, Density
from .facts import Fact, Hypotheses, Undecided, theorem
from .posteriors import Infinite, Weighted, check_equal, is_free, over, over_all, product_of

if TYPE_CHECKING:
    from ..numerics.quadrature import Grid

MAX_CHECKED_ROWS = 200  # the judge's own quadrature, in high precision, is too slow for a longer product
SMALLEST = 1e-300


@frozen
class PosteriorMean:
    """The posterior mean of `body`, times the indicator of `event`, is `formula`.

    If it is `numeric`, the formula is an integral, which with data has this `value`. It may be under the `prior`.
    """

    body: Formula
    formula: Formula
    event: tuple[Relation, ...] = ()
    numeric: bool = False
    value: float | None = None
    prior: bool = False

    def answer(self, key: str) -> Answer:
        assert not self.prior
        return (
            Answer(key, Result("numeric", self.formula, value=self.value))
            if self.numeric
            else closed(key, self.formula)
        )


@frozen
class Quantiles:
    """For each level, the least value at which the posterior distribution function of `body` reaches it."""

    body: Formula
    levels: tuple[Fraction, ...]
    values: tuple[float, ...]
    discrete: bool = False


@frozen
class Tabulated:
    """The joint density is `constant` times `kernel`. With the data, `grid` has the kernel's mass on nodes."""

    joint: Weighted
    constant: Formula
    kernel: Formula
    values: Mapping[str, Value]
    grid: Grid | None

    @property
    def integral(self) -> Formula:
        return over_all(self.kernel, self.joint.ranges)

    def mean(self, body: Formula) -> Formula:
        return over_all(tidy(body * self.kernel), self.joint.ranges) / self.integral


def quantity(problem: Problem, name: Name) -> Formula:
    """A parameter, or what a derived quantity stands for."""
    return problem.derived.get(name, name)


@theorem(cited=False)
def exact_average(given: Hypotheses, total: Fact[Weighted]) -> PosteriorMean:
    old = total.claim
    given.demand(old.density.kind != "joint" and old.density.normalised, "the density is a posterior or a prior")
    given.demand(not old.ranges and is_free(old.formula, old.density.ranges, given.context), "no parameter is left")
    return PosteriorMean(old.body, old.formula, old.event, prior=old.density.kind == "marginal")


@theorem(cited=False)
def mean_answer(given: Hypotheses, problem: Problem, name: Name, mean: Fact[PosteriorMean]) -> Answer:
    given.demand(mean.claim.body == quantity(problem, name) and not mean.claim.event, "it is that quantity's mean")
    return mean.claim.answer(f"mmse.{name.text}")


@theorem(cited=False)
def variance_answer(
    given: Hypotheses,
    problem: Problem,
    name: Name,
    mean: Fact[PosteriorMean],
    square: Fact[PosteriorMean],
    formula: Formula,
) -> Answer:
    """From the second moment about zero, or about the mean."""
    first, second, body = mean.claim, square.claim, quantity(problem, name)
    given.demand(first.body == body and not (first.event or second.event), "they are that quantity's moments")
    if second.body == body**2:
        check_equal(given, second.formula - first.formula**2, formula)
    else:
        check_equal(given, second.body, t.Group(body - first.formula) ** 2)
        check_equal(given, second.formula, formula)
    return closed(f"posterior_variance.{name.text}", formula)


@theorem(cited=False)
def probability_answer(given: Hypotheses, problem: Problem, name: Name, chance: Fact[PosteriorMean]) -> Answer:
    given.demand((chance.claim.body, chance.claim.event) == (ONE, (problem.probabilities[name],)), "it is that event")
    return chance.claim.answer(f"posterior_probability.{name.text}")


@theorem(cited=False)
def no_moment(
    given: Hypotheses, problem: Problem, name: Name, total: Fact[Infinite], order: int, why: Sentence
) -> Answer:
    """The second moment is infinite about one point if it is so about any."""
    old, body = total.claim.integrand, quantity(problem, name)
    given.demand(not old.event, "the integral is over the whole posterior")
    if old.body != (body if order == 1 else body**2):
        given.demand(order == 2 and isinstance(old.body, t.Pow) and old.body.exponent == t.number(2), "it is a square")
        shifted = Comparison(old.body.children()[0], "=", body + t.CONST, problem.parameters)
        given.check(shifted, context=old.within(given.context))
    return Answer(f"{'mmse' if order == 1 else 'posterior_variance'}.{name.text}", Result("none", reason=why))


@theorem(cited=False)
def tilted(given: Hypotheses, joint: Fact[Weighted], body: Formula) -> Weighted:
    """The joint density is a multiple of the posterior, so the same functions have finite integrals under both."""
    given.demand(joint.claim.is_plain, "it is a density")
    return replace(joint.claim, body=body, formula=t.Mul((body, joint.claim.formula)))


@theorem(cited=False)
def tabulated(
    given: Hypotheses,
    joint: Fact[Weighted],
    constant: Formula,
    kernel: Formula,
    values: Mapping[str, Value] | None,
    moments: int = 2,
) -> Tabulated:
    """`values` has those of the kernel's other names, if the data fix them all. The grid misses no mass."""
    old = joint.claim
    given.demand(old.is_plain and is_free(constant, old.ranges, given.context), "it is a density, with its constant")
    check_equal(given, old.formula, t.Mul((constant, kernel)), old.within(given.context))
    kernel = tidy(t.mul(kernel, *(t.call("indicator", link) for link in old.ties)))
    if values is None:
        return Tabulated(old, constant, kernel, {}, None)
    from ..numerics.quadrature import integrate

    table = Tabulated(old, constant, kernel, values, integrate(kernel, given.context.fix(values), old.ranges, moments))
    if table.grid and old.density.kind == "joint":
        _corroborate(given, table, table.integral, functions.exp(Fraction(table.grid.log_total)))
    return table


def _corroborate(given: Hypotheses, table: Tabulated, integral: Formula, value: Value, close: bool = False) -> None:
    """The judge's quadrature shares nothing with ours, and repeats the work wherever it is able to."""
    context, folds = given.context.fix(table.values), [x for x in table.kernel.walk() if isinstance(x, t.Fold)]
    kinked = any(getattr(node, "function", "") == "abs" for fold in folds for node in fold.walk())
    if len(table.joint.ranges) > 1 or kinked or table.joint.ties or not table.grid or table.grid.peaks(0) > 1:
        return  # it is centred on one peak, and does not find the edge of a region that we could not solve for
    if all(evaluate(fold.high, context) <= MAX_CHECKED_ROWS for fold in folds):
        _compare(given, integral, value, context, close)


def _compare(given: Hypotheses, integral: Formula, value: Value, context: Context, close: bool) -> None:
    with suppress(Undecided):
        if close:
            gap = t.call("abs", integral - t.number(Fraction(value)))
            given.check(Comparison(gap, "<", t.number(Fraction(1, 10**5))), context=context)
        else:
            given.check(Comparison(integral, "approx", rounded(value)), context=context)


def _share(table: Tabulated, integral: Formula) -> Formula:
    assert table.grid is not None
    return integral * t.call("exp", t.number(-Fraction(table.grid.log_total)))


@theorem(cited=False)
def numerical_evidence(given: Hypotheses, table: Fact[Tabulated], constant: Value | None, logarithmic: bool) -> Answer:
    """`constant` is the value of the constant factor, if the data fix it."""
    old, value = table.claim, None
    given.demand(old.joint.density.kind == "joint" and old.joint.density.normalised, "the prior is proper")
    formula = tidy(old.constant * old.integral)
    if old.grid and constant is not None:
        value = times(constant, functions.exp(Fraction(old.grid.log_total)))
        value = plain(functions.log(value) if logarithmic else value)
    return Answer(
        "log_" * logarithmic + "evidence",
        Result("numeric", t.call("log", formula) if logarithmic else formula, value=value),
    )


@theorem()
def numerical_posterior(given: Hypotheses, table: Fact[Tabulated], data: Data) -> Answer:
    """Its expression has the number for the kernel's integral, where there is one."""
    old = table.claim
    given.demand(old.joint.density.kind == "joint", "it is the joint density")
    mass = rounded(functions.exp(Fraction(old.grid.log_total)), 15) if old.grid else old.integral
    return Answer("posterior", Result("numeric", 1 / old.integral * old.kernel, data.expression(old.kernel / mass)))


@theorem(cited=False)
def integral_average(given: Hypotheses, weight: Fact[Weighted]) -> PosteriorMean:
    """By definition, with the integral left as it stands."""
    old = weight.claim
    given.demand(old.density.kind == "conditional" and old.density.normalised, "the density is a posterior")
    inside = (t.call("indicator", link) for link in old.ties)
    return PosteriorMean(old.body, over_all(t.mul(old.formula, *inside), old.ranges), old.event, numeric=True)


@theorem(cited=False)
def numerical_average(given: Hypotheses, table: Fact[Tabulated], body: Formula) -> PosteriorMean:
    old, names, value = table.claim, list(table.claim.joint.ranges), None
    if old.grid:
        from ..numerics.quadrature import average

        context = given.context.fix(old.values)
        value = (
            old.grid.mean(names.index(body)) if body in names else average(body, old.kernel, context, old.joint.ranges)
        )
        given.require(value is not None, sentence("evidence.unsettled"))
        _corroborate(given, old, _share(old, over_all(body * old.kernel, old.joint.ranges)), Fraction(value or 0))
    return PosteriorMean(body, old.mean(body), numeric=True, value=value, prior=old.joint.density.kind == "marginal")


@theorem(cited=False)
def numerical_variance(
    given: Hypotheses, problem: Problem, name: Name, table: Fact[Tabulated], mean: Fact[PosteriorMean]
) -> Answer:
    old, names, body, value = table.claim, list(table.claim.joint.ranges), quantity(problem, name), None
    given.demand(mean.claim.body == body, "it is that quantity's mean")
    if old.grid:
        from ..numerics.quadrature import average

        context = given.context.fix(old.values)
        centre = mean.claim.value if mean.claim.numeric else float(real(evaluate(mean.claim.formula, context)))
        square = t.Group(body - t.number(Fraction(centre or 0))) ** 2
        value = (
            old.grid.variance(names.index(body))
            if body in names
            else average(square, old.kernel, context, old.joint.ranges)
        )
        given.require(value is not None, sentence("evidence.unsettled"))
        _corroborate(given, old, _share(old, over_all(square * old.kernel, old.joint.ranges)), Fraction(value or 0))
    formula = old.mean(t.Group(body - mean.claim.formula) ** 2)
    return Answer(f"posterior_variance.{name.text}", Result("numeric", formula, value=value))


@theorem(cited=False)
def numerical_chance(given: Hypotheses, table: Fact[Tabulated], part: Fact[Weighted]) -> PosteriorMean:
    """`part` is the density on an event. Where that is a box, it has a grid of its own, so a far tail is exact too."""
    old, region, value = table.claim, part.claim, None
    given.demand(region.density is old.joint.density and region.body == ONE, "it is a part of the same density")
    if old.grid:
        from ..numerics.quadrature import integrate, probability

        context = given.context.fix(old.values)
        if region.ties == old.joint.ties and (grid := integrate(old.kernel, context, region.ranges, 0)):
            value = min(math.exp(grid.log_total - old.grid.log_total), 1.0)
            _corroborate(given, old, _share(old, over_all(old.kernel, region.ranges)), value, close=True)
        else:
            links = (link for relation in region.event for link in relation.links())
            smooth = [
                t.chain(t.mul(*as_fraction(a - b, context)), sign, 0) if sign[0] in "<>" else t.chain(a, sign, b)
                for a, sign, b in links
            ]
            value = probability(smooth, old.grid, context, list(old.joint.ranges))
        given.require(value is not None, sentence("evidence.unsettled"))
    formula = old.mean(t.mul(*(t.call("indicator", each) for each in region.event)))
    return PosteriorMean(ONE, formula, region.event, True, value, old.joint.density.kind == "marginal")


@theorem(cited=False)
def on_event(given: Hypotheses, joint: Fact[Weighted], *event: Relation) -> Weighted:
    given.demand(joint.claim.is_plain, "it is a density")
    return replace(joint.claim, ties=(*joint.claim.ties, *event), event=event)


@theorem(cited=False)
def numerical_quantiles(
    given: Hypotheses, table: Fact[Tabulated], body: Formula, levels: Sequence[Fraction]
) -> Quantiles:
    old, ranges = table.claim, table.claim.joint.ranges
    assert old.grid is not None
    discrete = all(range.integer or range.values for name, range in ranges.items() if name.text in t.free_names(body))
    if not isinstance(body, Name):
        from ..numerics.quadrature import quantiles

        found = quantiles(
            as_fraction(body, given.context),
            old.grid,
            given.context.fix(old.values),
            list(ranges),
            list(map(float, levels)),
        )
        given.require(found, sentence("evidence.unsettled"))
        return Quantiles(body, tuple(levels), tuple(found), discrete)
    values = _settled([old.grid.quantile(list(ranges).index(body), float(level)) for level in levels])
    for level, tail in _tails(given, ranges[body], levels, values):
        _corroborate(given, old, _share(old, over(old.kernel, body, tail)), level, close=True)
    return Quantiles(body, tuple(levels), values, discrete)


def as_fraction(formula: Formula, context: Context) -> tuple[Formula, Formula]:
    """Its numerator and its denominator, if that is not known to be positive."""
    scalars = Scalars(replace(context, values={}))
    above, below = scalars.sympy(formula).as_numer_denom()
    return (formula, ONE) if scalars.sign(below).positive else (scalars.write(above), scalars.write(below))


def _settled(values: Sequence[float]) -> tuple[float, ...]:
    return tuple(0.0 if abs(value) < SMALLEST else value for value in values)


def is_unresolved(range: Range, values: Sequence[float], context: Context) -> bool:
    """Whether a quantile is as near an end of the range as floats go, as it is under a vague prior."""
    with suppress(Undefined):
        ends = [float(real(evaluate(end, context))) for end in range.formulas]
        return any(math.isclose(value, end, rel_tol=1e-12) for end in ends for value in values)
    return False


def _tails(
    given: Hypotheses, range: Range, levels: Sequence[Fraction], values: Sequence[float]
) -> list[tuple[Fraction, Range]]:
    """The smaller side of each quantile, with the probability that it must have."""
    if range.integer or range.values or is_unresolved(range, values, given.context):
        return []
    ends = [t.number(Fraction(value)) for value in values]
    return [
        (level, replace(range, high=end)) if 2 * level < 1 else (1 - level, replace(range, low=end))
        for level, end in zip(levels, ends)
    ]


@theorem(cited=False)
def standard_quantiles(
    given: Hypotheses, law: Fact[Conditional], levels: Sequence[Fraction], values: Mapping[str, Value]
) -> Quantiles:
    """Of a number with a standard law, perhaps truncated. `values` has those of the names in its arguments."""
    old, context, (range,) = law.claim, given.context.fix(values), law.claim.law.support
    given.demand(old.law.family in SHARES and old.density.kind == "conditional", "it is a posterior of a standard law")
    ends = (range.low or -t.INFINITY, range.high or t.INFINITY)
    low, high, *arguments = (float(real(evaluate(each, context))) for each in (*ends, *old.law.standard.values()))
    found = _settled([quantile(old.law.family, arguments, low, high, float(level)) for level in levels])
    for level, tail in _tails(given, range, levels, found):
        _compare(given, over(product_of(old.density), old.name, tail), level, context, close=True)
    return Quantiles(old.name, tuple(levels), found)


@theorem(cited=False)
def listed_quantiles(
    given: Hypotheses, posterior: Fact[Density], body: Formula, levels: Sequence[Fraction]
) -> Quantiles:
    old, pairs = posterior.claim, []
    for point in product(*(old.ranges[name].values for name in old.variates)):
        at = dict(zip(old.variates, point))
        if share := real(evaluate(t.substitute(product_of(old), at), given.context)):
            pairs.append((float(real(evaluate(t.substitute(body, at), given.context))), float(share)))
    reached = ((x, sum(share for other, share in pairs if other <= x)) for x, _ in sorted(pairs))
    below = dict(reached)
    values = (next(x for x in below if below[x] >= level - 1e-12) for level in levels)
    return Quantiles(body, tuple(levels), tuple(values), True)


@theorem()
def monotone_quantiles(given: Hypotheses, quantiles: Fact[Quantiles], body: Formula, slope: Formula) -> Quantiles:
    """A function that is continuous and monotone takes quantiles to quantiles, from the other side if it falls."""
    old, name = quantiles.claim, quantiles.claim.body
    assert isinstance(name, Name)
    side = monotony(body, slope, given.context)
    given.require(side == 1 or side and not old.discrete, sentence("mmse.not_monotone", quantity=body))
    given.check(Comparison(t.Derivative(body, (name,)), "=", slope))
    values = [float(real(evaluate(body, given.context, {name.text: Fraction(value)}))) for value in old.values]
    return Quantiles(body, tuple(level if side > 0 else 1 - level for level in old.levels), tuple(values), old.discrete)


def monotony(body: Formula, slope: Formula, context: Context) -> int:
    """The sign of the slope, if that is proved and the function has no pole and no jump."""

    def sign(formula: Formula) -> int:
        holds = Scalars(context).holds
        return 1 if holds(t.chain(formula, ">", 0)) else -1 if holds(t.chain(formula, "<", 0)) else 0

    for node in body.walk():
        match node:
            case t.Div(_, below) | t.Pow(below, t.Neg() | t.Name() | t.Add()) if not sign(below):
                return 0
            case t.Cases() | t.Call("indicator" | "floor" | "ceil" | "tan" | "sign" | "gamma" | "digamma"):
                return 0
    return sign(slope)


@theorem(cited=False)
def interval_answer(given: Hypotheses, problem: Problem, name: Name, quantiles: Fact[Quantiles]) -> Answer:
    old = quantiles.claim
    given.demand(old.body == quantity(problem, name), "they are that quantity's quantiles")
    given.demand(sorted(old.levels) == list(tails_of(problem)), "the tails are equal, and leave the level between them")
    low, high = sorted(old.values)
    return Answer(
        f"credible_interval.{name.text}", Result("numeric", bracketed(low, high, old.discrete), interval=(low, high))
    )


def tails_of(problem: Problem) -> tuple[Fraction, Fraction]:
    return (1 - problem.level) / 2, (1 + problem.level) / 2


def bracketed(low: float, high: float, exact: bool = False) -> Formula:
    """To four digits, or to more if that is what it takes to show the width."""
    short = [Fraction(end).limit_denominator(10**4) for end in (low, high)]
    if exact and all(math.isclose(a, b, rel_tol=1e-12) for a, b in zip(short, (low, high))):
        return t.Listing(tuple(numeral(end, True) for end in short), "[]")
    extra = math.log10(max(abs(low), abs(high)) / (high - low)) if high > low else 0
    return t.Listing(tuple(rounded(Fraction(end), 4 + min(max(0, math.floor(extra)), 10)) for end in (low, high)), "[]")


@theorem(cited=False)
def largest_row(given: Hypotheses, joint: Fact[Weighted], name: Name, weights: Sequence[Formula]) -> Answer:
    """The mode of a posterior with listed values. There is a weight for each point, in the order of the ranges."""
    old, key = joint.claim, f"map.{name.text}"
    given.demand(old.is_plain and not old.ties, "it is the whole density")
    points = [dict(zip(old.ranges, point)) for point in product(*(range.values for range in old.ranges.values()))]
    for at, weight in zip(points, weights, strict=True):
        check_equal(given, t.substitute(old.formula, at), weight)
    rows = [(at[name], weight) for at, weight in zip(points, weights)]
    with suppress(Undefined):
        heights = [evaluate(weight, given.context) for weight in weights]
        top, exact = max(heights, key=real), all(type(height) is Fraction for height in heights)
        tied = (x == top if exact else real(top) - real(x) <= real(top) * 1e-30 for x in heights)
        rows = [row for row, is_top in zip(rows, tied) if is_top]
        if len(values := tuple(dict.fromkeys(value for value, _ in rows))) > 1:
            reason = sentence("table.tie", name=name, values=values)
            return Answer(key, Result("not unique", t.Listing(values, "{}"), maximum="global", reason=reason))
    if len({value for value, _ in rows}) == 1:
        return Answer(key, Result("closed", rows[0][0], maximum="global"))
    cases: list[tuple[Formula, Relation | None]] = []
    for k, (value, weight) in enumerate(rows[:-1]):  # the first row whose weight is at least that of every later one
        later = [other for _, other in rows[k + 1 :]]
        cases.append((value, t.chain(weight, ">=", t.call("max", *later) if later[1:] else later[0])))
    return Answer(key, Result("closed", t.Cases((*cases, (rows[-1][0], None))), maximum="global"))


@theorem(cited=False)
def predictive_answer(
    given: Hypotheses, problem: Problem, mean: Fact[PosteriorMean], formula: Formula, data: Data
) -> Answer:
    """The posterior mean of the density of a new observation."""
    new = new_observation(problem)
    given.demand(mean.claim.body == new.density and set(mean.claim.event) == set(new.moving), "it is that density's")
    check_equal(given, mean.claim.formula, formula)
    if mean.claim.numeric:
        return Answer("predictive", Result("numeric", formula, data.expression(formula)))
    return closed("predictive", formula)


@theorem(cited=False)
def predictive_integral(given: Hypotheses, table: Fact[Tabulated], body: Formula, *event: Relation) -> PosteriorMean:
    """A mean that is left as a ratio of integrals, since the body holds a new observation."""
    return PosteriorMean(
        body, table.claim.mean(t.mul(body, *(t.call("indicator", each) for each in event))), event, True
    )


@theorem(cited=False)
def no_predictive(given: Hypotheses, problem: Problem, total: Fact[Infinite], reason: Sentence) -> Answer:
    given.demand(total.claim.integrand.body == new_observation(problem).density, "it is that density's mean")
    return Answer("predictive", Result("none", reason=reason))


@frozen
class NewObservation:
    """The next member of the first sample. Its support is its `ranges`, and the part that is `moving` with parameters.

    `renamed` has its name, and those of its covariates, for each member of the model's.
    """

    density: Formula
    ranges: Mapping[Name, Range]
    moving: tuple[Relation, ...]
    renamed: Mapping[Formula, Formula]


def new_observation(problem: Problem) -> NewObservation:
    sample, law, context = problem.samples[0], problem.samples[0].distribution, problem.context
    assert law.density is not None
    parts = t.Listing((*law.variates, law.density, *(end for range in law.support for end in range.formulas)))
    renamed: dict[Formula, Formula] = {}
    places = {(sample.index,), tuple(span.index for span in sample.spans)}
    for node in parts.walk():
        if isinstance(node, t.Index) and isinstance(node.base, Name) and node.indices in places:
            renamed[node] = node.base.labelled("new")
        elif isinstance(node, t.Index) and any(isinstance(x, t.Add) and sample.index in x.terms for x in node.indices):
            position = Scalars(context).simplified(t.substitute(node.indices[0], {sample.index: sample.last + 1}))
            renamed[node] = t.Index(node.base, (position,))
    renamed[sample.index] = Scalars(context).simplified(sample.last + 1)
    ranges, moving = {}, list[Relation]()
    for name, support in zip((name.labelled("new") for name in sample.names), law.support):
        low, high = (end and t.substitute(end, renamed) for end in (support.low, support.high))
        fixed = [end if end and is_free(end, problem.parameters, context) else None for end in (low, high)]
        ranges[name] = replace(support, low=fixed[0], high=fixed[1])
        rest = replace(support, low=None if fixed[0] else low, high=None if fixed[1] else high, values=())
        moving += filter(None, [rest.relation(name)])
    return NewObservation(tidy(t.substitute(law.density, renamed)), ranges, tuple(moving), renamed)


@theorem(cited=False)
def average_by_values(given: Hypotheses, body: Formula, name: Name, *means: Fact[PosteriorMean]) -> PosteriorMean:
    """The mean of a function of `name` that is given by cases, from the mean in each case."""
    assert isinstance(body, t.Cases)
    given.demand([mean.claim.body for mean in means] == [value for value, _ in body.cases], "each case has its mean")
    given.demand(all(when and when.sides[0] == name for _, when in body.cases), "the cases are fixed")
    return PosteriorMean(
        body, t.Cases((*((mean.claim.formula, when) for mean, (_, when) in zip(means, body.cases)), (ZERO, None)))
    )


@theorem()
def centre_of(given: Hypotheses, law: Fact[Conditional], key: str) -> Answer:
    """A normal density is largest at its mean, and there alone."""
    old = law.claim
    given.demand(old.law.family == "Normal" and old.law.support[0] == Range(), "it is a whole normal law")
    given.demand(list(old.density.ranges) == [old.name], "there is no other parameter")
    return Answer(key, Result("closed", old.law.standard["mean"], maximum="global"))
