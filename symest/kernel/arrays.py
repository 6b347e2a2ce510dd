"""Posteriors of vectors, matrices and sequences: standard laws, their mixtures over a scale, and their moments."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from math import exp, inf, sqrt
from typing import Any

from ..algebra.scalars import Scalars, has_arrays
from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Context, Variable
from ..formula.evaluate import evaluate
from ..formula.matrices import as_matrix, determinant
from ..formula.numerals import numeral
from ..formula.tidy import ONE, ZERO, tidy
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Matrix, Value, real
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.distributions import distribution
from ..model.problem import Problem, Span
from ..numerics.quantiles import SHARES, quantile
from .answers import Answer, closed
from .averages import PosteriorMean, Tabulated, new_observation, tails_of
from .data import Data
from .densities import Conditional, Density, entry, summed
from .estimates import nested
from .expectations import Expectation
from .facts import Fact, Hypotheses, theorem
from .laplace import curvature
from .posteriors import Infinite, Weighted, check_equal, exponent_of, is_free, product_of, provide, without

HALF = t.Div(ONE, t.number(2))


@frozen
class Normal:
    """Given the parameters in `factor`, the variate is normal, with this centre and the covariance `unit` × `factor`.

    It stacks the unknown `names`; a new observation has none.
    """

    variate: Name
    names: tuple[Name, ...]
    size: Formula
    centre: Formula
    unit: Formula
    factor: Formula = ONE

    @property
    def covariance(self) -> Formula:
        return self.unit if self.factor == ONE else tidy(t.mul(self.factor, self.unit))

    @property
    def formula(self) -> Formula:
        if self.size == ONE:
            return distribution("Normal", self.variate, self.centre, self.covariance).density or ZERO
        law = distribution("MultivariateNormal", self.variate, self.centre, self.covariance, dimension=self.size)
        return law.density or ZERO


@frozen
class Elliptical:
    """Given the data alone, the variate has Student's law, or with no `freedom` the normal one."""

    normal: Normal
    scale: Formula
    freedom: Formula | None = None

    @property
    def formula(self) -> Formula:
        old, nu = self.normal, self.freedom
        if nu is None:
            return old.formula
        if old.size == ONE:
            return distribution("StudentT", old.variate, nu, old.centre, t.call("sqrt", self.scale)).density or ZERO
        gap, power = t.Group(old.variate - old.centre), (nu + old.size) / 2
        below = t.call("gamma", nu / 2) * (nu * t.PI) ** (old.size / 2) * t.call("sqrt", t.call("det", self.scale))
        return t.call("gamma", power) / below * (1 + 1 / nu * t.Transpose(gap) * self.scale**-1 * gap) ** -power


def _names(context: Context, variate: Name) -> tuple[Name, ...]:
    stack = context.definitions.get(variate)
    return tuple(x for x in stack.children() if isinstance(x, Name)) if isinstance(stack, t.Array) else (variate,)


@theorem()
def normal_block(
    given: Hypotheses,
    weight: Fact[Weighted],
    variate: Name,
    centre: Formula,
    precision: Formula,
    factor: Formula,
    *provided: Relation,
) -> Normal:
    """A density whose logarithm is a quadratic that opens downwards is normal. The variate may stack several names."""
    old, names, u = weight.claim, _names(given.context, variate), Name("any:u")
    provide(given, provided)
    given.context = context = old.within(given.context)
    given.demand(old.is_plain and all(old.ranges[name] == REALS for name in names), "the unknowns are not restricted")
    given.demand(is_free(t.Listing((centre, precision)), old.ranges, context), "the centre and the precision are fixed")
    logarithm, others = exponent_of(old.formula)
    given.demand(is_free(t.Listing((factor, *others, *old.ties)), names, context), "nothing else holds the unknowns")
    (size,) = context.variables[variate.text].shape
    positive = Comparison(t.Transpose(u) * precision * u, ">", ZERO)
    given.check(
        positive, Comparison(t.call("det", precision), ">", ZERO), context=context.declare(Variable(u, shape=(size,)))
    )
    gap = t.Group(variate - centre)
    square = t.Transpose(gap) * t.Group(factor) ** -1 * precision * gap
    given.check(Comparison(logarithm, "=", -HALF * square + t.CONST, names))
    return Normal(variate, names, size, centre, precision**-1, factor)


@theorem()
def flat_direction(
    given: Hypotheses,
    weight: Fact[Weighted],
    names: tuple[Name, ...],
    precision: Formula,
    factor: Formula,
    value: Value,
) -> Infinite:
    """Along a null vector of its curvature a quadratic is linear, and its exponential has no finite integral."""
    old = weight.claim
    given.demand(all(old.ranges[name] == REALS for name in names) and not old.ties, "the unknowns are not restricted")
    bend = t.Group(factor) ** -1 * precision
    given.check(Comparison(curvature(exponent_of(old.formula)[0], names), "=", bend), context=old.within(given.context))
    given.demand(determinant(value) == 0, "the curvature is singular for these data")
    return Infinite(old)


@theorem()
def given_the_rest(given: Hypotheses, weight: Fact[Weighted], name: Name) -> Density:
    """Given the other unknowns, the density of one is proportional to the joint density."""
    old, (logarithm, others) = weight.claim, exponent_of(weight.claim.formula)
    given.demand(old.is_plain, "it is a density")
    given.require(is_free(t.Listing(others), [name], given.context), sentence("density.unrecognised", name=name))
    return Density((name,), logarithm, old.ranges, old.ties, False, "conditional")


@theorem()
def divided(
    given: Hypotheses, weight: Fact[Weighted], law: Fact[Normal] | Fact[Conditional], formula: Formula
) -> Weighted:
    """The weight is `formula` times a density, which integrates to 1."""
    old, own = weight.claim, law.claim
    names, spans = (own.names, ()) if isinstance(own, Normal) else ((own.name,), own.spans)
    given.demand(_descends(law, weight), "the law is on the weight's own support")
    density = t.call("exp", summed(t.call("log", own.formula), spans))
    check_equal(given, old.formula, t.mul(formula, density), old.within(given.context))
    return without(given, old, names, formula)


def _descends(fact: Fact[object], source: Fact[object]) -> bool:
    return fact is source or bool(fact.premises) and _descends(fact.premises[0], source)


@theorem()
def at_centre(given: Hypotheses, weight: Fact[Weighted], law: Fact[Normal], formula: Formula) -> Weighted:
    """Whatever the other unknowns are, a normal density is largest at its centre. This is what is left there."""
    old, own = weight.claim, law.claim
    given.demand(_descends(law, weight), "the law is the weight's")
    gap = t.Group(own.variate - own.centre)
    bell = t.call("exp", -HALF * t.Transpose(gap) * t.Group(own.covariance) ** -1 * gap)
    check_equal(given, old.formula, t.mul(formula, bell), old.within(given.context))
    return without(given, old, own.names, formula)


@theorem()
def averaged_over_scale(given: Hypotheses, normal: Fact[Normal], mixing: Fact[Conditional] | None) -> Elliptical:
    """A normal law whose covariance is a multiple of an inverse Gamma or inverse Wishart variable is Student's."""
    old = normal.claim
    if mixing is None:
        given.demand(old.factor == ONE, "the covariance is known")
        return Elliptical(old, old.unit)
    law, x = mixing.claim.law, mixing.claim.name
    first, second = law.standard.values()
    inverted = law.family.startswith("Inverse")
    given.demand(law.family.removeprefix("Inverse") in ("Gamma", "Wishart"), "the scale has such a law")
    given.demand(is_free(first + second, mixing.claim.density.ranges, given.context), "it is the marginal law")
    given.check(Comparison(old.factor, "=", x if inverted else x**-1))
    if law.family.endswith("Gamma"):
        given.demand(law.support[0].interior() == POSITIVE, "it is not truncated")
        return Elliptical(old, t.mul(second / first, old.unit), Scalars(given.context).simplified(2 * first))
    freedom = Scalars(given.context).simplified(first - old.size + 1)
    return Elliptical(old, tidy(t.mul(old.unit / freedom, second if inverted else second**-1)), freedom)


@theorem()
def next_normal(
    given: Hypotheses,
    problem: Problem,
    block: Fact[Normal] | Fact[Conditional],
    design: Formula,
    offset: Formula,
    noise: Formula,
    factor: Formula,
    centre: Formula,
    unit: Formula,
) -> Normal:
    """A new observation is `design` × θ + `offset` plus normal noise, so it is normal, and the covariances add.

    A block that is not normal is only the noise's covariance.
    """
    new, old, context = new_observation(problem), block.claim, given.context
    (x,) = new.ranges
    size = next(iter(context.variables[x.text].shape), ONE)
    given.demand(is_free(t.Listing((design, offset, noise)), problem.parameters, context), "the coefficients are fixed")
    own, mean, spread = offset, offset, noise
    if isinstance(old, Normal):
        check_equal(given, factor, old.factor)
        given.demand(not has_arrays(factor, context) or not has_arrays(design * noise, context), "they commute")
        own, mean = (t.Group(design) * at + offset for at in (old.variate, old.centre))
        spread = t.Group(design) * old.unit * t.Transpose(t.Group(design)) + noise
    given.check(
        Comparison(t.call("log", new.density), "=", t.call("log", Normal(x, (), size, own, noise, factor).formula))
    )
    given.check(Comparison(centre, "=", mean), Comparison(unit, "=", spread))
    return Normal(x, (), size, centre, unit, factor)


@theorem()
def combination(
    given: Hypotheses,
    problem: Problem,
    law: Fact[Elliptical],
    name: Name,
    weights: Mapping[Formula, Formula],
    offset: Formula,
) -> Elliptical:
    """A linear function of the entries has the same law in one dimension. `weights` has each entry's place.

    `name` is a derived quantity; or a probability, and then the function is the gap between its event's two sides.
    """
    old, own, event = law.claim, law.claim.normal, problem.probabilities.get(name)
    body = event.sides[0] - event.sides[1] if event else problem.derived[name]
    given.demand(own.names == (own.variate,), "the vector is no stack")
    given.demand(is_free(t.Listing((offset, *weights.values())), problem.parameters, given.context), "they are fixed")

    def at(vector: Formula) -> Formula:
        return tidy(t.add(*(weight * entry(vector, k) for k, weight in weights.items()), offset))

    last = max(int(evaluate(k, given.context)) for k in weights)
    context = given.context.assume(t.chain(own.size, ">=", last))
    check_equal(given, body, at(own.variate), context)
    pairs = ((a * b, t.Index(t.Group(old.scale), (i, j))) for i, a in weights.items() for j, b in weights.items())
    scale = tidy(t.add(*(Scalars(context).simplified(weight) * each for weight, each in pairs)))
    return Elliptical(Normal(name, (name,), ONE, at(own.centre), scale), scale, old.freedom)


@theorem(cited=False)
def elliptical_chance(given: Hypotheses, problem: Problem, gap: Fact[Elliptical], data: Data) -> Answer:
    old, event = gap.claim, problem.probabilities[gap.claim.normal.variate]
    given.demand(gap.ground == "combination" and event.signs in (("<",), ("<=",), (">",), (">=",)), "it is that gap")
    centre, scale, nu = (data.value(each) for each in (old.normal.centre, old.scale, old.freedom or ONE))
    value = None
    if None not in (centre, scale, nu):
        z = -float(real(centre)) / sqrt(real(scale))
        shares = SHARES["StudentT"](z, float(real(nu)), 0, 1) if old.freedom else SHARES["Normal"](z, 0, 1)
        value = exp(shares[event.signs[0][0] == ">"])
    formula = Name("P")(event, given=[Name("cal:D")])
    return Answer(f"posterior_probability.{old.normal.variate.text}", Result("numeric", formula, value=value))


@theorem(cited=False)
def elliptical_predictive(given: Hypotheses, law: Fact[Elliptical]) -> Answer:
    given.demand(not law.claim.normal.names, "it is the law of a new observation")
    return closed("predictive", law.claim.formula)


def _places(old: Normal, name: Name, data: Data) -> slice | None:
    """Where the unknown lies in the stack."""
    sizes = [data.value(next(iter(data.context.variables.get(x.text, Variable(x)).shape), ONE)) for x in old.names]
    if None in sizes:
        return None
    whole, k = [int(size or 0) for size in sizes], old.names.index(name)
    return slice(sum(whole[:k]), sum(whole[: k + 1]))


def _square(value: Value, size: int) -> Matrix:
    """A number stands for its multiple of the identity."""
    rows = as_matrix(value).rows
    return (
        Matrix.of([rows[0][0] * (i == j) for j in range(size)] for i in range(size))
        if len(rows) < size
        else as_matrix(value)
    )


def _block(old: Normal, name: Name, formula: Formula, order: int, data: Data) -> object:
    """The unknown's part of a mean, or of a covariance, in floats."""
    if (own := _places(old, name, data)) is None or (value := data.value(formula)) is None:
        return None
    rows = as_matrix(value).rows[own] if order == 1 else [row[own] for row in _square(value, own.stop).rows[own]]
    return nested(Matrix.of(rows), 0, order * name.bold)


def _moment(old: Normal, name: Name, formula: Formula, order: int, data: Data, kind: str = "") -> Answer:
    result = Result(
        "closed", formula, value=_block(old, name, formula, order, data), maximum="global" if kind else None
    )
    return Answer(f"{kind or ('mmse' if order == 1 else 'posterior_variance')}.{name.text}", result)


@theorem()
def normal_mode(
    given: Hypotheses, law: Fact[Normal], name: Name, formula: Formula, data: Data, *rest: Fact[Answer]
) -> Answer:
    """The centre, if the other parameters have their modes in `rest`."""
    old = law.claim
    given.demand(old.factor == ONE or rest, "the other parameters were maximised")
    if lacking := next((x.claim.result for x in rest if x.claim.result.status in ("none", "undecided")), None):
        return Answer(f"map.{name.text}", Result(lacking.status, reason=lacking.reason))
    check_equal(given, old.centre, formula)
    return _moment(old, name, formula, 1, data, "map")


@theorem()
def unbounded_on_simplex(given: Hypotheses, law: Fact[Conditional], data: Data, *spans: Span) -> Answer:
    """A negative power of an entry grows without bound as that entry tends to 0."""
    old = law.claim
    _marginal(given, old)
    given.demand(old.law.family == "Dirichlet", "it is that law")
    exponent = entry(old.law.standard["concentration"], spans[-1].index) - 1
    rows = data.members(t.Listing((exponent, *(span.index for span in spans))), spans) or ()
    for _ in spans[1:]:
        rows = [row for group in rows for row in group]
    given.require(negative := [row for row in rows if row[0] < 0], sentence("arrays.no_values"))
    power, *place = map(numeral, negative[0])
    reason = sentence("categorical.unbounded", entry=entry(old.name, *place), exponent=power)
    return Answer(f"map.{old.name.text}", Result("none", reason=reason))


def _exists(given: Hypotheses, needed: Relation, key: str, name: Name, data: Data) -> Answer | None:
    """The answer that there is no such moment, if the data break its condition."""
    if data.breaks([needed]):
        reason = sentence("scale.no_moment", what=key, names=(name,), needed=(needed,))
        return Answer(f"{key}.{name.text}", Result("none", reason=reason))
    if data.value(t.call("indicator", needed)) is None:
        given.suppose(needed)
    return None


@theorem()
def elliptical_moment(
    given: Hypotheses, law: Fact[Elliptical], name: Name, order: int, formula: Formula, data: Data
) -> Answer:
    """Student's law has the moments of orders below its degrees of freedom ν, and the covariance ν/(ν - 2) × scale."""
    old, nu, key = law.claim, law.claim.freedom, "mmse" if order == 1 else "posterior_variance"
    halved = isinstance(nu, t.Mul) and nu.factors[0] == t.number(2)
    needed = t.chain(nu, ">", order) if nu else None
    if nu and halved:
        needed = t.chain(t.mul(*nu.children()[1:]), ">", Fraction(order, 2))
    if needed and (lacking := _exists(given, needed, key, name, data)):
        return lacking
    check_equal(given, old.normal.centre if order == 1 else nu / (nu - 2) * old.scale if nu else old.scale, formula)
    return _moment(old.normal, name, formula, order, data)


@theorem()
def iterated_moment(
    given: Hypotheses, law: Fact[Normal], name: Name, order: int, mean: Fact[PosteriorMean], data: Data
) -> Answer:
    """The centre is fixed, so it is the mean if the scale has one; and the covariance is the mean conditional one."""
    old, found = law.claim, mean.claim
    given.demand(found.body == (t.call("sqrt", old.factor) if order == 1 else old.factor), "it is that mean")
    given.require(not found.numeric or found.value is not None, sentence("evidence.lost"))
    factor = found.formula if found.value is None else t.number(Fraction(found.value))
    answer = _moment(old, name, old.centre if order == 1 else t.Group(factor) * old.unit, order, data)
    if order == 2 and found.numeric:
        return replace(answer, result=replace(answer.result, status="numeric", formula=found.formula * old.unit))
    return answer


@theorem()
def elliptical_intervals(given: Hypotheses, problem: Problem, law: Fact[Elliptical], name: Name, data: Data) -> Answer:
    """Each entry has the same law in one dimension, with its own centre and its diagonal entry of the scale."""
    old, own = law.claim, _places(law.claim.normal, name, data)
    centre, scale, nu = (data.value(each) for each in (old.normal.centre, old.scale, old.freedom or ONE))
    given.require(own and None not in (centre, scale, nu), sentence("arrays.no_values"))
    assert own is not None
    family, arguments = ("StudentT", [float(real(nu)), 0, 1]) if old.freedom else ("Normal", [0, 1])
    reaches = [quantile(family, arguments, -inf, inf, float(level)) for level in tails_of(problem)]
    widths = _square(scale, own.stop).rows
    ends = [
        [float(real(as_matrix(centre).rows[k][0])) + reach * sqrt(real(widths[k][k])) for reach in reaches]
        for k in range(own.start, own.stop)
    ]
    return Answer(f"credible_interval.{name.text}", Result("numeric", interval=ends if name.bold else tuple(ends[0])))  # type: ignore[arg-type]


def _marginal(given: Hypotheses, law: Conditional) -> None:
    arguments = t.Listing(tuple(law.law.standard.values()))
    entries = [x for x in given.context.definitions if isinstance(x, t.Index) and x.base in arguments.walk()]
    given.demand(law.density.kind == "conditional", "it is a posterior")
    given.require(
        is_free(t.Listing((arguments, *entries)), law.density.ranges, given.context), sentence("arrays.dependent")
    )


@theorem()
def dirichlet_combination(
    given: Hypotheses,
    problem: Problem,
    law: Fact[Conditional],
    name: Name,
    weights: Mapping[Formula, Formula],
    offset: Formula,
    order: int,
) -> Answer:
    """With A = Σ α, the entries have the means m_k = α_k/A and the covariances (m_k 1[j = k] - m_j m_k)/(A + 1)."""
    under, k = law.claim, Name("k" if "k" not in t.free_names(problem.derived[name]) else "j")
    _marginal(given, under)
    given.demand(under.law.family == "Dirichlet", "it is a Dirichlet vector")
    given.demand(is_free(t.Listing((offset, *weights.values())), problem.parameters, given.context), "they are fixed")
    (alpha,), size = under.law.standard.values(), given.context.variables[under.name.text].shape[0]

    def weighted(vector: Formula, power: int = 1) -> Formula:
        terms = (Scalars(given.context).simplified(c**power) * entry(vector, j) for j, c in weights.items())
        return tidy(t.add(*terms))

    context = given.context.assume(t.chain(size, ">=", max(int(evaluate(j, given.context)) for j in weights)))
    check_equal(given, problem.derived[name], weighted(under.name) + offset, context)
    total = t.Fold("sum", entry(alpha, k), k, ONE, size)
    mean = weighted(alpha) / total
    if order == 1:
        return closed(f"mmse.{name.text}", tidy(mean + offset))
    return closed(f"posterior_variance.{name.text}", 1 / (1 + total) * t.Group(weighted(alpha, 2) / total - mean**2))


@theorem(cited=False)
def member_mean(given: Hypotheses, mean: Fact[Expectation], member: Formula, formula: Formula, *spans: Span) -> Answer:
    """For one member or entry; the value lists them all."""
    under = mean.claim.under
    _marginal(given, under)
    given.demand(mean.claim.body == member and under.name in (member, getattr(member, "base", None)), "it is its mean")
    check_equal(given, mean.claim.formula, formula)
    return closed(f"mmse.{under.name.text}", formula, spans)


@theorem(cited=False)
def member_variance(
    given: Hypotheses, mean: Fact[Expectation], square: Fact[Expectation], formula: Formula, *spans: Span
) -> Answer:
    under, x, centre = mean.claim.under, mean.claim.body, t.Group(mean.claim.formula)
    _marginal(given, under)
    given.demand(
        square.claim.under == under and square.claim.body in (x**2, x * t.Transpose(x)), "they are its moments"
    )
    check_equal(given, square.claim.formula - centre * t.Transpose(centre), formula)
    return closed(f"posterior_variance.{under.name.text}", formula, spans)


@theorem()
def member_intervals(given: Hypotheses, problem: Problem, law: Fact[Conditional], data: Data, *spans: Span) -> Answer:
    """An entry of a Dirichlet vector is a Beta variable, whose arguments are its own concentration and the others'."""
    old, family, arguments = law.claim, law.claim.law.family, list(law.claim.law.standard.values())
    _marginal(given, old)
    if family == "Dirichlet":
        own = entry(arguments[0], spans[-1].index)
        family, arguments = "Beta", [own, spans[-1].fold("sum", own) - own]
    ends = (old.law.support[0].low or -t.INFINITY, old.law.support[0].high or t.INFINITY)
    rows = data.members(t.Listing((*ends, *arguments)), spans) if spans else None
    given.require(family in SHARES and rows and len(rows) > 1, sentence("arrays.no_values"))

    def intervals(row: Value, depth: int) -> list[Any]:
        if depth:
            return [intervals(each, depth - 1) for each in row]
        low, high, *numbers = (float(real(each)) for each in row)
        return [quantile(family, numbers, low, high, float(level)) for level in tails_of(problem)]

    pairs = intervals(rows, len(spans))
    return Answer(f"credible_interval.{old.name.text}", Result("numeric", value=pairs, interval=pairs))  # type: ignore[arg-type]


@theorem(cited=False)
def picked_entry(given: Hypotheses, problem: Problem, mean: Fact[Answer], data: Data) -> Answer:
    """If the probability of a new observation is the entry that it picks, its predictive one is that entry's mean."""
    new, spans, name = new_observation(problem), mean.claim.spans, Name(mean.claim.key.removeprefix("mmse."))
    *_, x = new.ranges
    places = new.density.indices if isinstance(new.density, t.Index) else ()
    is_picked = new.density == name[places] and len(places) == len(spans) and len(new.ranges) == 1
    given.require(is_picked and places[-1] == x, sentence("arrays.no_predictive"))
    values = () if spans[1:] else data.members(mean.claim.formula, spans) or ()
    listed = t.Cases((*((numeral(value), t.equal(x, k)) for k, value in enumerate(values, 1)), (ZERO, None)))
    formula = t.substitute(mean.claim.formula, {span.index: place for span, place in zip(spans, places)})
    return Answer("predictive", Result("closed", formula, data.expression(listed) if values else None))


@theorem()
def wishart_moment(given: Hypotheses, law: Fact[Conditional], data: Data, *spans: Span) -> Answer:
    """The mean; or with two spans, the variance of the entry that they index."""
    old, (nu, scale) = law.claim, law.claim.law.standard.values()
    _marginal(given, old)
    given.demand(old.law.family in ("Wishart", "InverseWishart"), "it is such a law")
    key, d = "posterior_variance" if spans else "mmse", given.context.variables[old.name.text].shape[0]
    inverted, excess = old.law.family == "InverseWishart", t.Group(nu - d)
    if inverted and (lacking := _exists(given, t.chain(nu, ">", d + (3 if spans else 1)), key, old.name, data)):
        return lacking
    if not spans:
        return closed(f"mmse.{old.name.text}", 1 / (nu - d - 1) * scale if inverted else nu * scale)
    i, j = (span.index for span in spans)
    cross, own = entry(scale, i, j) ** 2, entry(scale, i, i) * entry(scale, j, j)
    above = t.Group(nu - d + 1) * cross + t.Group(nu - d - 1) * own
    formula = (
        above / (excess * t.Group(nu - d - 1) ** 2 * t.Group(nu - d - 3)) if inverted else nu * t.Group(cross + own)
    )
    return closed(f"{key}.{old.name.text}", formula, spans)


@theorem(cited=False)
def whole_posterior(
    given: Hypotheses, problem: Problem, *factors: Fact[Normal | Conditional | Density | Tabulated]
) -> Answer:
    """The product of the laws of the unknowns, each given those after it."""
    parts, names = list[Formula](), set[Name]()
    for own in (factor.claim for factor in factors):
        if isinstance(own, Tabulated):
            names, part = names | set(own.joint.ranges), 1 / own.integral * own.kernel
        elif isinstance(own, Density):
            names, part = names | set(own.variates), product_of(own)
        else:
            names, part = names | set(own.names if isinstance(own, Normal) else [own.name]), own.formula
        for span in own.spans if isinstance(own, Conditional) else ():
            part = span.fold("prod", part)
        parts.append(part)
    given.demand(names == set(problem.parameters), "every parameter has its factor")
    is_numeric = any(isinstance(factor.claim, Tabulated) for factor in factors)
    return Answer("posterior", Result("numeric" if is_numeric else "closed", t.mul(*parts)))


@theorem()
def squared_error(given: Hypotheses, problem: Problem, mean: Fact[Answer]) -> Answer:
    """Summed over the entries, it is least at the posterior mean."""
    kind, _, text = mean.claim.key.partition(".")
    given.demand(kind == "mmse", "it is the posterior mean")
    given.require(not problem.loss or problem.loss.target.text != text, sentence("decision.unsolved"))
    return replace(mean.claim, key=f"bayes.{text}")
