"""Means and variances over the data that the model produces: of one observation, and from there of a sample."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..algebra.scalars import Scalars
from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import Context, Law, Range, Variable
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Distribution, Problem, Sample
from .densities import total
from .facts import Fact, Hypotheses, theorem
from .sampling import Chance, Distributed, Mean, _closed, check_total, observed_in
from .standard import Standard

ZERO = t.number(0)


@frozen
class Average(Mean):
    """A mean over the variates of one `law`, given every other name."""

    law: Distribution | None = None


@frozen
class Variance:
    statistic: Formula
    value: Formula
    working: tuple[Formula, ...] = ()

    @property
    def formula(self) -> Relation:
        return t.equal(variance(self.statistic), *self.working, self.value)


@frozen
class Summand:
    """Σ weight · q over the sample, where `mean` is that of q for one observation."""

    sample: Sample
    weight: Formula
    mean: Fact[Average]


def expectation(formula: Formula) -> t.Moment:
    return t.Moment("E", (formula,))


def variance(formula: Formula) -> t.Moment:
    """Of a vector or a matrix, the sum over its entries."""
    if getattr(formula, "bold", False):
        return expectation(t.call("norm", formula - expectation(formula)) ** 2)
    return t.Moment("Var", (formula,))


def variates_of(law: Distribution) -> frozenset[str]:
    return frozenset(getattr(x, "base", x).text for x in law.variates)  # type: ignore[union-attr]


def looks_at(law: Distribution) -> frozenset[str]:
    """The names on which the law depends."""
    return t.free_names(law.givens)


def stands_alone(sample: Sample, problem: Problem) -> bool:
    """Whether its law looks at nothing that is random."""
    return not looks_at(sample.distribution) & {name.text for each in problem.samples for name in each.names}


def inside_model(given: Hypotheses, problem: Problem) -> None:
    """Only the model counts, without the ends of the parameters' ranges, and no expectation is taken on trust."""
    given.within(problem)
    kept = {head: body for head, body in given.context.definitions.items() if not isinstance(head, t.Moment)}
    given.context = replace(given.context, definitions=kept, laws=())
    for name in problem.parameters:
        given.context = given.context.narrow(name, problem.variables[name.text].range.interior())


def strongest(given: Hypotheses) -> None:
    """Drops each condition that the others imply."""
    for condition in list(given.conditions):
        others = [each for each in given.conditions if each != condition]
        if others and Scalars(replace(given.context, assumptions=tuple(others))).holds(condition):
            given.conditions = others


@theorem(cited=False)
def mean_over_one(
    given: Hypotheses,
    problem: Problem,
    law: Distribution,
    statistic: Formula,
    body: Formula,
    dummy: Name,
    totals: Sequence[Formula],
    provided: Sequence[Relation] = (),
) -> Average:
    """`body` is the statistic in the variates; `totals` are what is left as each is averaged over, the last first."""
    inside_model(given, problem)
    given.suppose(*provided)
    given.demand(not variates_of(law) & _apart_from(totals[-1], law), "the mean is free of the variates")
    if body != statistic:
        given.check(Comparison(statistic, "=", body))
    if law.family == "Moments":
        given.check(Comparison(_by_two_moments(given, law, body), "=", totals[-1]))
        return Average(statistic, totals[-1], law=law)
    given.require(law.density and not law.atoms and law.family != "censored", sentence("quality.not_plain"))
    assert law.density is not None
    if law.table:
        terms = (chance * t.substitute(body, {law.variates[0]: value}) for value, chance in law.table)
        given.check(Comparison(t.add(*terms), "=", totals[-1]))
        return Average(statistic, totals[-1], law=law)
    if event := event_in(body, law, given.context):
        indicator, part = event
        missed, met = (t.substitute(body, {indicator: t.number(k)}) for k in (0, 1))
        chance = total(law.density, law.variates[0], dummy, _closed(part))
        given.check(Comparison(missed + (met - missed) * chance, "=", totals[-1]))
        return Average(statistic, totals[-1], working=(chance,) * (body == indicator), law=law)
    integrals, summand = [], tidy(body * law.density)
    for variate, support, left in zip(law.variates[::-1], law.support[::-1], totals, strict=True):
        integrals.append(total(summand, variate, dummy, _closed(support)))
        check_total(given, integrals[-1], summand := left, support)
    return Average(statistic, totals[-1], working=tuple(integrals) if len(integrals) == 1 else (), law=law)


def event_in(body: Formula, law: Distribution, context: Context) -> tuple[Formula, Range] | None:
    """If the body depends on the variate only through one indicator such as 1[x > c]: that, and where it is 1."""
    (x, *others), support = law.variates, law.support[0]
    match next((node for node in body.walk() if isinstance(node, t.Call) and node.function == "indicator"), None):
        case t.Call(_, (t.Relation((left, right), (sign,)),)) as indicator if x in (left, right) and sign != "!=":
            cut, sign = (right, sign) if left == x else (left, sign.translate(str.maketrans("<>", "><")))
            inside = support.relation(cut)
            if others or support.values or _apart_from(cut + t.substitute(body, {indicator: ZERO}), law):
                return None
            if inside and not Scalars(context).holds(inside) or support.integer and not _is_whole(cut):
                return None
            if sign == "=":
                return (indicator, replace(support, values=(cut,))) if law.discrete else None
            if sign[0] == ">":
                return indicator, replace(support, low=cut, low_closed=sign == ">=")
            return indicator, replace(support, high=cut, high_closed=sign == "<=")
    return None


def _is_whole(formula: Formula) -> bool:
    return isinstance(formula, t.Number) and formula.value.denominator == 1


def _apart_from(formula: Formula, law: Distribution) -> frozenset[str]:
    """The names of those variates that stand in the formula."""
    return variates_of(law) if any(node in law.variates for node in formula.walk()) else frozenset()


def _by_two_moments(given: Hypotheses, law: Distribution, body: Formula) -> Formula:
    """A quadratic a + b (x - m) + c (x - m)² has the mean a + c v."""
    (x,), mean, spread = law.variates, law.arguments["mean"], law.arguments["variance"]
    below, middle, above = (t.substitute(body, {x: t.Group(mean + k)}) for k in (-1, 0, 1))
    bend = (above + below) / 2 - middle
    given.check(Comparison(body, "=", middle + (above - below) / 2 * (x - mean) + bend * (x - mean) ** 2))
    return middle + bend * spread


@theorem(cited=False)
def termwise_mean(
    given: Hypotheses,
    problem: Problem,
    law: Distribution,
    statistic: Formula,
    constant: Formula,
    terms: Sequence[tuple[Formula, Fact[Average]]],
    value: Formula,
) -> Average:
    """The mean of a constant plus Σ c q is that constant plus Σ c E[q]."""
    inside_model(given, problem)
    given.demand(all(mean.claim.law == law for _, mean in terms), "the means are under one law")
    fixed = (constant, *(factor for factor, _ in terms))
    given.demand(not any(_apart_from(each, law) for each in fixed), "the coefficients are not random")
    combination = t.add(constant, *(t.Mul((factor, mean.claim.statistic)) for factor, mean in terms))
    averaged = t.add(constant, *(t.Mul((factor, mean.claim.value)) for factor, mean in terms))
    given.check(Comparison(statistic, "=", combination), Comparison(averaged, "=", value))
    return Average(statistic, value, law=law)


def _independent(given: Hypotheses, problem: Problem, samples: Iterable[Sample]) -> None:
    inside_model(given, problem)
    for sample in samples:
        given.demand(sample in problem.samples, "the sample is the model's")
        given.require(stands_alone(sample, problem) and not sample.latent, sentence("sampling.dependent"))


def _weighted(sample: Sample, weight: Formula, term: Formula, context: Context) -> Formula:
    varies = context.dependencies(weight) & {span.index.text for span in sample.spans}
    return tidy(sample.fold("sum", weight * term) if varies else weight * sample.fold("sum", term))


def as_sum(terms: Sequence[Summand], offset: Formula, context: Context) -> Formula:
    parts = (_weighted(each.sample, each.weight, each.mean.claim.statistic, context) for each in terms)
    return tidy(t.add(*parts, offset))


def _a_sum(given: Hypotheses, problem: Problem, statistic: Formula, terms: Sequence[Summand], offset: Formula) -> None:
    _independent(given, problem, (each.sample for each in terms))
    given.demand(len({each.sample.names for each in terms}) == len(terms), "each sample counts once")
    for each in terms:
        own = observed_in(each.mean.claim.statistic, problem, given.context) <= variates_of(each.sample.distribution)
        given.demand(own and each.mean.claim.law == each.sample.distribution, "the term is of one observation")
    fixed = (offset, *(each.weight for each in terms))
    given.demand(not any(observed_in(part, problem, given.context) for part in fixed), "the weights are not random")
    for each in terms:  # an observation that is picked out must be there
        members = (
            x for x in given.context.unfolded(statistic) if isinstance(x, t.Index) and x.base in each.sample.names
        )
        if places := [x.indices[0].value for x in members if isinstance(x.indices[0], t.Number)]:
            given.suppose(t.chain(each.sample.spans[0].last, ">=", t.number(max(places))))
    given.check(Comparison(statistic, "=", as_sum(terms, offset, given.context)))


@theorem()
def mean_of_sum(
    given: Hypotheses,
    problem: Problem,
    statistic: Formula,
    samples: Sequence[Sample],
    weights: Sequence[Formula],
    means: Sequence[Fact[Average]],
    offset: Formula,
    value: Formula,
) -> Mean:
    """The mean of a sum is the sum of the means."""
    terms = [Summand(*each) for each in zip(samples, weights, means, strict=True)]
    _a_sum(given, problem, statistic, terms, offset)
    added = (each.sample.fold("sum", each.weight * each.mean.claim.value) for each in terms)
    given.check(Comparison(t.add(*added, offset), "=", value))
    parts = (_weighted(e.sample, e.weight, expectation(e.mean.claim.statistic), given.context) for e in terms)
    return Mean(statistic, value, working=(tidy(t.add(*parts, offset)),))


@theorem(cited=False)
def variance_over_one(given: Hypotheses, problem: Problem, mean: Fact[Average], square: Fact[Average]) -> Variance:
    """By definition: the mean of the squared deviation from the mean."""
    inside_model(given, problem)
    given.demand(mean.claim.law == square.claim.law, "the means are under one law")
    given.check(Comparison(square.claim.statistic, "=", (mean.claim.statistic - mean.claim.value) ** 2))
    return Variance(mean.claim.statistic, square.claim.value, square.claim.working)


@theorem()
def variance_of_sum(
    given: Hypotheses,
    problem: Problem,
    statistic: Formula,
    samples: Sequence[Sample],
    weights: Sequence[Formula],
    variances: Sequence[Fact[Variance]],
    offset: Formula,
    value: Formula,
) -> Variance:
    """The variances of uncorrelated terms add, each with the square of its weight."""
    given.demand(all(each.ground == "variance_over_one" for each in variances), "each is of one observation")
    terms = [Summand(*each) for each in zip(samples, weights, (v.premises[0] for v in variances), strict=True)]
    _a_sum(given, problem, statistic, terms, offset)
    for each in (each for each in terms if each.sample.distribution.family == "Moments"):
        (x,), quantity = each.sample.distribution.variates, each.mean.claim.statistic
        given.require(quantity == x, sentence("quality.two_moments"))
    added = (each.sample.fold("sum", each.weight**2 * v.claim.value) for each, v in zip(terms, variances))
    given.check(Comparison(t.add(*added), "=", value))
    parts = (_weighted(e.sample, _squared(e.weight), variance(e.mean.claim.statistic), given.context) for e in terms)
    return Variance(statistic, value, (t.add(*parts),))


def _squared(weight: Formula) -> Formula:
    match weight:
        case t.Neg(body):
            return _squared(body)
        case t.Number(value, 0):
            return t.number(value**2)
        case t.Div(top, bottom):
            return _squared(top) / _squared(bottom)
    return weight**2


@theorem()
def mean_of_polynomial(
    given: Hypotheses,
    problem: Problem,
    statistic: Formula,
    form: Formula,
    known: Sequence[Fact[Average]],
    working: Sequence[Formula],
    value: Formula,
) -> Mean:
    """The means of independent factors multiply. The judge multiplies `form` out, for samples of a few observations."""
    used = observed_in(form, problem, given.context)
    samples = [sample for sample in problem.samples if variates_of(sample.distribution) & used]
    _independent(given, problem, samples)
    if form != statistic:
        given.check(Comparison(statistic, "=", form))
    for law in (sample.distribution for sample in samples):
        bare = [x.base for x in law.variates if isinstance(x, t.Index) and isinstance(x.base, Name)]
        for name, support in zip(bare, law.support, strict=True):  # no density: each mean must be among the known
            given.context = given.context.distribute(Law(name, support, t.mul(t.DOTS, *bare)))
    for each in known:
        given.demand(any(each.claim.law == sample.distribution for sample in problem.samples), "the law is the model's")
        given.context = given.context.define(expectation(each.claim.statistic), each.claim.value)
    given.check(*(Comparison(side, "=", value) for side in (expectation(form), *working)))
    return Mean(statistic, value, working=tuple(working))


@theorem(cited=False)
def same_mean(given: Hypotheses, problem: Problem, mean: Fact[Mean], statistic: Formula) -> Mean:
    """Of the same statistic under another name."""
    inside_model(given, problem)
    given.check(Comparison(statistic, "=", mean.claim.statistic))
    return Mean(statistic, mean.claim.value, working=mean.claim.working)


@theorem(cited=False)
def variance_from_square(
    given: Hypotheses, problem: Problem, mean: Fact[Mean], square: Fact[Mean], centred: bool, value: Formula
) -> Variance:
    """E[T²] - E[T]², or if the square is `centred`, its mean."""
    inside_model(given, problem)
    statistic, first, second = mean.claim.statistic, mean.claim.value, square.claim.value
    given.check(Comparison(square.claim.statistic, "=", (statistic - first if centred else statistic) ** 2))
    if value != (difference := second if centred else second - first**2):
        given.check(Comparison(difference, "=", value))
    if centred:
        return Variance(statistic, value, square.claim.working)
    return Variance(statistic, value, (expectation(square.claim.statistic) - expectation(statistic) ** 2,))


@theorem()
def variance_by_chi_squared(
    given: Hypotheses, problem: Problem, fact: Fact[Distributed], statistic: Formula, slope: Formula, value: Formula
) -> Variance:
    """A chi-squared variable with k degrees of freedom has the variance 2k. The statistic is linear in it."""
    inside_model(given, problem)
    law, observed = fact.claim.law, problem.named("observed")
    given.demand(isinstance(law, Standard) and law.family == "ChiSquared", "the law is chi-squared")
    given.demand(not observed_in(slope, problem, given.context), "the slope is not random")
    given.check(Comparison(statistic, "=", slope * fact.claim.statistic + t.CONST, observed))
    given.check(Comparison(working := 2 * t.Group(law.parts[0]) * slope**2, "=", value))
    return Variance(statistic, value, (slope**2 * variance(fact.claim.statistic), working))


@theorem(cited=False)
def mean_in_two_pieces(
    given: Hypotheses,
    problem: Problem,
    fact: Fact[Distributed],
    x: Name,
    body: Formula,
    corner: Formula,
    pieces: tuple[Formula, Formula],
    value: Formula,
) -> Mean:
    """Of a function of a continuous statistic that has one formula below the corner and another above."""
    inside_model(given, problem)
    law, statistic = fact.claim.law, t.substitute(body, {x: fact.claim.statistic})
    given.demand(not law.support.integer and not observed_in(body, problem, given.context), "it is a function of x")
    if inside := law.support.relation(corner):
        given.prove(inside, sentence("sampling.no_mean", statistic=statistic))
    integrals = []
    for piece, part in zip(pieces, (replace(law.support, high=corner), replace(law.support, low=corner))):
        given.check(Comparison(body, "=", piece), context=given.context.declare(Variable(x, part)))
        integrals += [total(tidy(piece * law.density(x)), x, x, part)] * (piece != ZERO)
    given.check(Comparison(t.add(*integrals), "=", value))
    return Mean(statistic, value, working=(t.add(*integrals),))


@frozen
class BothExtremes:
    """The joint density of the smallest and the largest observation of the sample, in the two `names`."""

    sample: Sample
    names: tuple[Name, Name]
    formula: Formula


@theorem()
def both_extremes(given: Hypotheses, problem: Problem, one: Fact[Chance], low: Name, high: Name) -> BothExtremes:
    """One observation is at each, and all the others lie between."""
    (sample,), fold, support = problem.samples, one.claim.fold, one.claim.support
    _independent(given, problem, [sample])
    (x,), density, below = sample.distribution.variates, sample.distribution.density, one.claim.value
    given.demand(one.claim.variable == high and fold == sample.fold("max", x), "it is the distribution function")
    given.demand(density and not support.integer and low.text not in t.free_names(below), "no two observations tie")
    given.context = given.context.declare(Variable(high, support), Variable(low, replace(support, high=high)))
    given.suppose(t.chain(count := sample.count, ">", 1))
    ends = (t.substitute(density or x, {x: name}) for name in (low, high))
    between = Scalars(given.context).simplified(below - t.substitute(below, {high: low}))
    given.check(Comparison(below - t.substitute(below, {high: low}), "=", between))
    return BothExtremes(sample, (low, high), tidy(t.mul(count, count - 1, *ends, between ** (count - 2))))


@theorem(cited=False)
def mean_by_extremes(
    given: Hypotheses,
    problem: Problem,
    joint: Fact[BothExtremes],
    statistic: Formula,
    body: Formula,
    inner: Formula,
    value: Formula,
) -> Mean:
    """`body` is the statistic in the two names. `inner` is what is left once the smallest is integrated out."""
    inside_model(given, problem)
    (low, high), sample = joint.claim.names, joint.claim.sample
    (x,), support = sample.distribution.variates, sample.distribution.support[0].interior()
    given.demand(not observed_in(body, problem, given.context), "it is a function of the extremes alone")
    given.check(
        Comparison(statistic, "=", t.substitute(body, {low: sample.fold("min", x), high: sample.fold("max", x)}))
    )
    given.context = given.context.declare(Variable(high, support))
    first, second = (
        total(body * joint.claim.formula, low, low, replace(support, high=high)),
        total(inner, high, high, support),
    )
    given.check(Comparison(first, "=", inner), Comparison(second, "=", value))
    return Mean(statistic, value, working=(total(first, high, high, support),))
