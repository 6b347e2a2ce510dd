"""The law of a statistic: of a sum by its generating function, of an extreme, and of their images and ratios."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace

from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, Context, Range, Variable, integers
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge import judge
from ..judge.claims import Comparison
from ..model.problem import Problem, Sample
from .densities import total
from .facts import Fact, Hypotheses, theorem
from .standard import STANDARD_NORMAL, UNIFORM, Extreme, SamplingLaw, Standard

UNIT = Range(t.number(0), t.number(1))
X = Name("any:x")
MAX_ADDED = 20  # terms of a sum that is checked as it stands


@frozen
class Distributed:
    """The statistic has this law. It may hold parameters, as a pivot does.

    What it is independent of follows from how it was made. A linear statistic of normal samples has the `weights` of
    each sample's observations, and a residual sum of squares has their `residuals`. A sum that is measured from an
    extreme is independent of that extreme, its `origin`. Student's ratio has a chi-squared `divisor`.
    """

    statistic: Formula
    law: SamplingLaw
    weights: Mapping[Name, Formula] = field(default_factory=dict)
    residuals: Mapping[Name, Formula] = field(default_factory=dict)
    origin: Formula | None = None
    divisor: Formula | None = None

    @property
    def formula(self) -> Formula:
        """Of an extreme, its density."""
        if isinstance(self.law, Extreme):
            return self.law.own_density
        return t.chain(self.statistic, "sim", self.law.formula)


@frozen
class Transform:
    """The mean of `kernel`, an exponential of one observation's `term`, is `value`; given the `origin`, if any."""

    sample: Sample
    term: Formula
    argument: Name
    kernel: Formula
    integral: Formula
    value: Formula
    origin: Formula | None = None

    @property
    def formula(self) -> Relation:
        if self.origin or self.sample.distribution.discrete:
            return t.equal(self.integral, self.value)
        return t.equal(t.Moment("E", (self.kernel,)), self.integral, self.value)


@frozen
class Chance:
    """One term of the extreme `fold`, which lies in `support`, is on the inner side of `variable` with this chance."""

    sample: Sample
    fold: t.Fold
    support: Range
    variable: Name
    integral: Formula
    value: Formula

    @property
    def formula(self) -> Relation:
        return t.equal(self.integral, self.value)


@frozen
class Mean:
    """The mean of `statistic`, a function of those with these `laws`, is `value`; by `working`, if any."""

    statistic: Formula
    value: Formula
    laws: tuple[Distributed, ...] = ()
    working: tuple[Formula, ...] = ()

    @property
    def formula(self) -> Relation:
        return t.equal(t.Moment("E", (self.statistic,)), *self.working, self.value)


@frozen
class LimitOfAverage:
    """One `term` has the mean `value`, to which the average over the sample tends in probability."""

    sample: Sample
    term: Formula
    value: Formula

    @property
    def formula(self) -> Relation:
        mean = 1 / self.sample.count * self.sample.fold("sum", self.term)
        return t.chain(mean, "to", t.Moment("E", (self.term,)), "=", self.value)


def observed_in(formula: Formula, problem: Problem, context: Context) -> frozenset[str]:
    drawn = (*problem.named("observed"), *(name for sample in problem.samples for name in sample.names))
    return context.dependencies(formula) & {name.text for name in drawn}


def are_independent(problem: Problem) -> bool:
    """Whether no observation's law looks at another observation, or at anything hidden."""
    variates = {name.text for sample in problem.samples for name in sample.names}
    for sample in problem.samples:
        law, others = sample.distribution, variates - {name.text for name in sample.names}
        parts = (*filter(None, [law.density]), *(end for support in law.support for end in support.formulas))
        if sample.lag or sample.latent or any(others & t.free_names(part) for part in parts):
            return False
    return True


def is_identical(sample: Sample) -> bool:
    """Whether every observation has the same law."""
    law = sample.distribution
    parts = (*filter(None, [law.density]), *(end for support in law.support for end in support.formulas))
    names = (t.free_names(t.substitute(part, dict.fromkeys(law.variates, X))) for part in parts)
    return not {span.index.text for span in sample.spans} & set().union(*names)


def is_plain(sample: Sample) -> bool:
    """Whether an average over one observation is one integral or one sum against the density."""
    law = sample.distribution
    return law.density is not None and len(law.variates) == 1 and not law.atoms and law.family != "censored"


def in_model(given: Hypotheses, problem: Problem, samples: Iterable[Sample] = ()) -> None:
    given.within(problem)
    given.demand(all(sample in problem.samples for sample in samples), "the samples are the model's")
    given.require(are_independent(problem), sentence("sampling.dependent"))


def averaged(body: Formula, sample: Sample, dummy: Name, range: Range | None = None) -> Formula:
    """The integral or the sum of the body against one observation's density, over its support or over `range`."""
    law = sample.distribution
    assert law.density is not None
    return total(tidy(body * law.density), law.variates[0], dummy, _closed(range or law.support[0]))


def inner_side(support: Range, kind: str, m: Formula) -> Range:
    """Where the observations lie if their `max` or `min` is m."""
    return replace(support, high=m, high_closed=True) if kind == "max" else replace(support, low=m, low_closed=True)


def _closed(range: Range) -> Range:
    """A sum runs between ends that are included."""
    if not range.integer:
        return range
    low = range.low and (range.low if range.low_closed else range.low + 1)
    return replace(range, low=low, high=range.high and (range.high if range.high_closed else range.high - 1))


def check_total(given: Hypotheses, total: Formula, value: Formula, support: Range) -> None:
    """A long sum is checked for any last term in place of its own, if it holds so: that is less work."""
    claim, context, last, general = Comparison(total, "=", value), given.context, support.high, Name("any:last")
    if support.integer and isinstance(last, t.Number) and last.value > MAX_ADDED:
        wider = context.declare(Variable(general, integers(1)))
        any_last = Comparison(t.substitute(total, {last: general}), "=", t.substitute(value, {last: general}))
        if judge(any_last, wider, quick=True).holds:
            claim, context = any_last, wider
    given.check(claim, context=context)


def _kernel(term: Formula, s: Name, discrete: bool) -> Formula:
    return s**term if discrete else t.call("exp", tidy(-s * term))


@theorem()
def large_numbers(given: Hypotheses, problem: Problem, sample: Sample, term: Formula, value: Formula) -> LimitOfAverage:
    in_model(given, problem, [sample])
    given.demand(is_identical(sample) and is_plain(sample), "the terms are alike")
    given.check(Comparison(averaged(term, sample, Name("any:u")), "=", value))
    return LimitOfAverage(sample, term, value)


@theorem(cited=False)
def transform_of_term(
    given: Hypotheses, problem: Problem, sample: Sample, term: Formula, s: Name, dummy: Name, value: Formula
) -> Transform:
    """By definition: E[s^u] for 0 < s < 1 if the observations are counts, and otherwise E[exp(-s u)] for s > 0."""
    in_model(given, problem, [sample])
    discrete = sample.distribution.discrete
    given.demand(is_plain(sample), "the observation has a density")
    given.demand(observed_in(term, problem, given.context) == {sample.names[0].text}, "the term is of one observation")
    given.context = given.context.declare(Variable(s, UNIT if discrete else POSITIVE))
    integral = averaged(kernel := _kernel(term, s, discrete), sample, dummy)
    check_total(given, integral, value, sample.distribution.support[0])
    return Transform(sample, term, s, kernel, integral, value)


@theorem()
def transform_beyond_extreme(
    given: Hypotheses, problem: Problem, sample: Sample, kind: str, term: Formula, names: Sequence[Name], value: Formula
) -> Transform:
    """Given the extreme m, the other observations are independent, each with the density cut off at m.

    The term holds m and vanishes there. If its transform is free of m, the sum of the terms is independent of m.
    """
    in_model(given, problem, [sample])
    (s, m, dummy), (x,), (support,) = names, sample.distribution.variates, sample.distribution.support
    given.demand(is_plain(sample) and is_identical(sample) and not support.integer, "no two observations tie")
    given.demand(m.text not in t.free_names(value), "the transform is free of the extreme")
    given.context = given.context.declare(Variable(s, POSITIVE), Variable(m, support.interior()))
    rest, kernel = inner_side(support, kind, m), _kernel(term, s, False)
    integral = averaged(kernel, sample, dummy, rest) / averaged(t.number(1), sample, dummy, rest)
    given.check(Comparison(t.substitute(term, {x: m}), "=", t.number(0)), Comparison(integral, "=", value))
    origin = sample.fold(kind, x)
    return Transform(sample, t.substitute(term, {m: origin}), s, kernel, integral, value, origin)


@theorem()
def sum_by_generating_function(
    given: Hypotheses, problem: Problem, statistic: Formula, terms: Sequence[Fact[Transform]], law: Standard
) -> Distributed:
    """The generating functions of independent terms multiply, and a generating function determines its law."""
    parts = [term.claim for term in terms]
    in_model(given, problem, (part.sample for part in parts))
    s, origin = parts[0].argument, parts[0].origin
    alike = all((part.argument, part.sample.distribution.discrete) == (s, law.support.integer) for part in parts)
    given.demand(alike and len({part.sample.names for part in parts}) == len(parts), "the terms are independent")
    given.demand(len(parts) == 1 or not any(part.origin for part in parts), "one sum is measured from an extreme")
    given.context = given.context.declare(Variable(s, UNIT if law.support.integer else POSITIVE))
    if origin:
        given.suppose(t.chain(parts[0].sample.count, ">", 1))
    factors = (p.value ** (p.sample.count - 1) if origin else p.sample.fold("prod", p.value) for p in parts)
    given.check(
        Comparison(statistic, "=", t.add(*(part.sample.fold("sum", part.term) for part in parts))),
        Comparison(t.mul(*factors), "=", law.transform(s)),
    )
    return Distributed(statistic, law, origin=origin)


@theorem(cited=False)
def chance_of_one(
    given: Hypotheses, problem: Problem, sample: Sample, fold: t.Fold, m: Name, dummy: Name, chance: Formula
) -> Chance:
    """That one term of the extreme `fold` is on the inner side of m: at most m for a maximum, else at least m.

    The term is the observation, or for a maximum its size, if the support is symmetric.
    """
    in_model(given, problem, [sample])
    given.demand(is_plain(sample) and is_identical(sample), "the observations have one density")
    (x,), (support,) = sample.distribution.variates, sample.distribution.support
    if fold == sample.fold("max", t.call("abs", x)) and support.low and support.high and not support.integer:
        given.check(Comparison(support.low, "=", -support.high))
        support, event = replace(support, low=t.number(0)), Range(-m, m)
    else:
        given.demand(fold in (sample.fold("max", x), sample.fold("min", x)), "it is an extreme of the observations")
        event = inner_side(support, fold.operator, m)
    given.context = given.context.declare(Variable(m, support.interior()))
    integral = averaged(t.number(1), sample, dummy, event)
    given.check(Comparison(integral, "=", chance))
    return Chance(sample, fold, support.interior(), m, integral, chance)


@theorem()
def extreme_value(given: Hypotheses, statistic: Formula, one: Fact[Chance], density: Formula) -> Distributed:
    """The extreme is on the inner side of m exactly when every term is, and by independence the chances multiply."""
    fold, support, m = one.claim.fold, one.claim.support, one.claim.variable
    given.context, outward = one.context, 1 if fold.operator == "max" else -1
    law = Extreme(fold.operator, m, one.claim.value, one.claim.sample.count, support, density)
    rise = law.inside(m) - law.inside(m - outward) if support.integer else outward * t.Derivative(law.inside(m), (m,))
    given.check(Comparison(statistic, "=", fold), Comparison(rise, "=", density))
    if support.integer and (end := support.low if outward > 0 else support.high):
        given.check(Comparison(law.inside(end - outward), "=", t.number(0)))
    return Distributed(statistic, law)


@theorem()
def standardised(given: Hypotheses, fact: Fact[Distributed], statistic: Formula, law: Standard) -> Distributed:
    """The image whose law is free of the parameters.

    That is (T - m)/√v for a normal law and 2bT for a gamma law. For a continuous extreme, the chance that every term is
    on the inner side of it is uniform, and -2 times its logarithm is chi-squared with 2 degrees of freedom.
    """
    old = fact.claim
    match old.law, law.family:
        case Standard("Normal", (mean, variance)), "Normal":
            image, standard = (old.statistic - mean) / t.call("sqrt", variance), STANDARD_NORMAL
        case Standard("Gamma", (shape, rate)), "ChiSquared":
            image, standard = 2 * rate * old.statistic, Standard("ChiSquared", (2 * shape,))
        case Extreme(support=Range(integer=False)) as extreme, "Uniform":
            image, standard = extreme.inside(old.statistic), UNIFORM
        case Extreme(support=Range(integer=False)) as extreme, "ChiSquared":
            image, standard = -2 * t.call("log", extreme.inside(old.statistic)), Standard("ChiSquared", (t.number(2),))
        case _:
            given.demand(False, "the law has a standard form")
    return _restated(given, replace(old, statistic=image, law=standard), statistic, law)


@theorem()
def ratio(
    given: Hypotheses,
    problem: Problem,
    top: Fact[Distributed],
    bottom: Fact[Distributed],
    statistic: Formula,
    law: Standard,
) -> Distributed:
    """Of independent variables: Z/√(Q/k) has Student's law, and the ratio of two mean squares has Fisher's."""
    above, below = top.claim, bottom.claim
    independence(given, problem, above, below)
    match above.law, below.law:
        case Standard("Normal"), Standard("ChiSquared", (k,)) if above.law == STANDARD_NORMAL:
            found = Distributed(above.statistic / t.call("sqrt", below.statistic / k), Standard("StudentT", (k,)))
            found = replace(found, divisor=below.statistic)
        case Standard("ChiSquared", (j,)), Standard("ChiSquared", (k,)):
            found = Distributed((above.statistic / j) / (below.statistic / k), Standard("F", (j, k)))
        case _:
            given.demand(False, "the ratio is Student's or Fisher's")
    return _restated(given, found, statistic, law)


def independence(given: Hypotheses, problem: Problem, first: Distributed, second: Distributed) -> None:
    """The two must be of separate samples, a fit and its residuals, or an extreme and a sum measured from it."""
    in_model(given, problem)
    context = given.context
    if not observed_in(first.statistic, problem, context) & observed_in(second.statistic, problem, context):
        return
    one, other = (first, second) if second.residuals or second.origin else (second, first)
    if other.origin:
        rest = t.substitute(one.statistic, dict.fromkeys(_names_for(other.origin, context), X))
        given.demand(not observed_in(rest, problem, context), "the other is a function of the extreme")
        return
    given.demand(one.weights and other.residuals, "the two are independent")
    shared = (sample for sample in problem.samples if sample.names[0] in one.weights.keys() & other.residuals.keys())
    products = (s.fold("sum", one.weights[s.names[0]] * other.residuals[s.names[0]]) for s in shared)
    given.check(Comparison(t.add(*products), "=", t.number(0)))  # they are uncorrelated, and jointly normal


def _names_for(formula: Formula, context: Context) -> list[Formula]:
    return [formula, *(head for head, body in context.definitions.items() if body == formula)]


def _restated(given: Hypotheses, found: Distributed, statistic: Formula, law: Standard) -> Distributed:
    assert isinstance(found.law, Standard)
    given.demand(law.family == found.law.family, "the family is the one that was found")
    pairs = zip((found.statistic, *found.law.arguments), (statistic, *law.arguments), strict=True)
    given.check(*(Comparison(old, "=", new) for old, new in pairs if old != new))
    return replace(found, statistic=statistic, law=law)


@theorem(cited=False)
def mean_under_law(
    given: Hypotheses,
    problem: Problem,
    fact: Fact[Distributed],
    x: Name,
    body: Formula,
    value: Formula,
    provided: Sequence[Relation] = (),
    start: Formula | None = None,
) -> Mean:
    """Of a function of the statistic, which is `body` in x. From a `start`, it is zero before that point."""
    in_model(given, problem)
    given.suppose(*provided)
    given.demand(not observed_in(body, problem, given.context), "the function is of the statistic alone")
    given.demand(x.text not in t.free_names(value), "the mean is free of the statistic")
    law, statistic = fact.claim.law, t.substitute(body, {x: fact.claim.statistic})
    range = law.support
    if start:
        given.prove(t.chain(start, ">=", range.low or -t.INFINITY), sentence("sampling.no_mean", statistic=statistic))
        range = replace(range, low=start, low_closed=True)
        statistic = tidy(statistic * t.call("indicator", t.chain(fact.claim.statistic, ">=", start)))
    integral = total(tidy(body * law.density(x)), x, x, _closed(range))
    given.total(integral, value)
    return Mean(statistic, value, (fact.claim,), (integral,) * (body != x or isinstance(law, Extreme)))
