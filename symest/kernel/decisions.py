"""Decisions under a posterior: the estimate of least expected loss, its Bayes risk, and the Bayes factor."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from ..algebra.scalars import Scalars
from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Context, Range, Variable
from ..formula.evaluate import evaluate
from ..formula.numerals import rounded
from ..formula.tidy import ONE, ZERO, tidy
from ..formula.tree import Formula, Name
from ..formula.values import Undefined, plain, real
from ..frozen import frozen
from ..judge import judge
from ..judge.claims import Comparison
from ..model.problem import Loss, Problem
from .answers import Answer, closed
from .averages import PosteriorMean, Quantiles, Tabulated, as_fraction, quantity
from .data import Data
from .densities import Conditional, Density
from .facts import Fact, Hypotheses, theorem
from .posteriors import Prior, Weighted, check_equal, evidence_of, is_free, log_of

KINKED = ("abs", "max", "min", "indicator", "floor", "ceil", "sign")


def loss_of(problem: Problem, name: Name, decision: Name) -> Loss:
    """In the parameters. It is the squared error unless the model declares another for this quantity."""
    own = problem.loss if problem.loss and problem.loss.target == name else None
    formula = t.substitute(own.formula, {own.decision: decision}) if own else t.Group(decision - name) ** 2
    return Loss(name, decision, t.substitute(formula, {name: quantity(problem, name)}))


@frozen
class BayesRule:
    """The best decision is `formula`, once each of the names in `means` stands for the posterior mean of its body."""

    loss: Loss
    means: Mapping[Name, Formula]
    formula: Formula


@frozen
class QuantileRule:
    """The best decision is the quantile at the level `formula`, of the posterior times `weight`."""

    loss: Loss
    formula: Formula
    weight: Formula = ONE


def with_means(context: Context, means: Mapping[Name, Formula]) -> Context:
    """The mean of something positive is positive."""
    signs = {name: Scalars(context).holds(t.chain(body, ">", 0)) for name, body in means.items()}
    return context.declare(*(Variable(name, POSITIVE if signs[name] else REALS) for name in means))


@theorem()
def least_expected_loss(
    given: Hypotheses,
    problem: Problem,
    loss: Loss,
    means: Mapping[Name, Formula],
    expected: Formula,
    best: Formula,
    positive: Formula,
) -> BayesRule:
    """But for terms free of the decision, the loss is linear in some functions of the parameters, and its mean is
    `expected`. That is least where its slope is zero, if its curvature is the `positive` formula, or if its slope is
    that formula times the distance from `best`."""
    d, context = loss.decision, with_means(given.context, means)
    given.demand(loss == loss_of(problem, loss.target, d), "it is the model's loss")
    given.demand(is_free(expected, problem.parameters, context), "the coefficients are free of the parameters")
    given.demand(all(is_free(body, [d], context) for body in means.values()), "the functions are free of the decision")
    given.check(Comparison(loss.formula, "=", t.substitute(expected, means) + t.CONST, (d,)))
    given.context, slope = context, t.Derivative(expected, (d,))
    given.check(*(Comparison(t.Derivative(expected, (name,)), "=", t.CONST + 0, tuple(means)) for name in means))
    given.check(Comparison(t.At(slope, d, best), "=", ZERO))
    if inside := context.variables[d.text].range.relation(best):
        given.prove(inside, sentence("decision.unsolved"))
    given.prove(t.chain(positive, ">", 0), sentence("decision.unsolved"))
    convex = Comparison(t.Derivative(expected, (d, d)), "=", positive)
    given.check(convex if judge(convex, context).holds else Comparison(slope, "=", t.Group(d - best) * positive))
    return BayesRule(loss, means, best)


@theorem(cited=False)
def decision_answer(
    given: Hypotheses, rule: Fact[BayesRule], means: Sequence[Fact[PosteriorMean]], formula: Formula | None
) -> Answer:
    """`formula` is a shorter form of it, where all the means have formulas."""
    old, key = rule.claim, f"bayes.{rule.claim.loss.target.text}"
    found = dict(zip(old.means, (mean.claim for mean in means), strict=True))
    given.demand(
        all((x.body, x.event, x.prior) == (old.means[name], (), False) for name, x in found.items()), "they fit"
    )
    whole = t.substitute(old.formula, {name: each.formula for name, each in found.items()})
    if not any(each.numeric for each in found.values()):
        check_equal(given, whole, formula or whole)
        return closed(key, formula or whole)
    if any(each.numeric and each.value is None for each in found.values()):
        return Answer(key, Result("numeric", whole))
    value = evaluate(t.substitute(old.formula, {name: _number(each) for name, each in found.items()}), given.context)
    return Answer(key, Result("numeric", whole, value=plain(value)))


def _number(mean: PosteriorMean) -> Formula:
    return mean.formula if mean.value is None else t.number(Fraction(mean.value))


@theorem()
def linear_loss(
    given: Hypotheses, problem: Problem, loss: Loss, over: Formula, under: Formula, weight: Formula
) -> QuantileRule:
    """Each unit costs `over` times the weight if the decision is too high, and `under` times it if it is too low.

    The slope of the expected loss is then over · P(θ < d) - under · P(θ > d), which rises through zero at a quantile.
    """
    u, target = Name("any:u"), quantity(problem, loss.target)
    given.demand(loss == loss_of(problem, loss.target, loss.decision), "it is the model's loss")
    given.demand(is_free(over + under, [*problem.parameters, u], given.context), "the costs are fixed")
    given.suppose(t.chain(over, ">", 0), t.chain(under, ">", 0))
    context = given.context.declare(Variable(u, Range(ZERO, low_closed=True)))
    for decision, cost in ((target + u, over), (target - u, under)):
        at = t.substitute(loss.formula, {loss.decision: t.Group(decision)})
        given.check(Comparison(at, "=", t.Group(cost) * t.Group(weight) * u), context=context)
    given.prove(t.chain(weight, ">", 0), sentence("decision.unsolved"))
    return QuantileRule(loss, under / (over + under), weight)


@theorem(cited=False)
def weighted_quantile(given: Hypotheses, problem: Problem, rule: Fact[QuantileRule], table: Fact[Tabulated]) -> Answer:
    old, own, value = table.claim, rule.claim, None
    body, key = quantity(problem, own.loss.target), f"bayes.{own.loss.target.text}"
    if old.grid:
        from ..numerics.quadrature import integrate, quantiles

        context = given.context.fix(old.values)
        grid = integrate(t.Mul((own.weight, old.kernel)), context, old.joint.ranges, 1)
        level = float(real(evaluate(own.formula, context)))
        found = quantiles(as_fraction(body, context), grid, context, list(old.joint.ranges), [level]) if grid else []
        given.require(found, sentence("evidence.unsettled"))
        value = found[0]
    return Answer(key, Result("numeric", _least(own.loss), value=value))


def _least(loss: Loss) -> Formula:
    return t.Optimum("argmin", t.Moment("E", (loss.formula,), (Name("cal:D"),)), (loss.decision,))


@theorem()
def convex_loss(
    given: Hypotheses, problem: Problem, loss: Loss, slope: Formula, bend: Formula, table: Fact[Tabulated]
) -> Answer:
    """A mean of convex functions is convex, so it is least where its slope, the mean of theirs, is zero."""
    old, d, value = table.claim, loss.decision, None
    given.demand(loss == loss_of(problem, loss.target, d), "it is the model's loss")
    kinks = any(isinstance(x, t.Cases) or getattr(x, "function", "") in KINKED for x in loss.formula.walk())
    given.require(
        not kinks and bend != ZERO and given.context.variables[d.text].range == REALS, sentence("decision.unsolved")
    )
    given.check(
        Comparison(t.Derivative(loss.formula, (d,)), "=", slope), Comparison(t.Derivative(slope, (d,)), "=", bend)
    )
    given.prove(t.chain(bend, ">=", 0), sentence("decision.unsolved"))
    if old.grid:
        from ..numerics.quadrature import average, mean_root

        context = given.context.fix(old.values)
        value = mean_root(slope, d, old.grid, context, list(old.joint.ranges))
        step = 1e-6 * (abs(value) or 1)  # on grids of their own, the slopes on either side have opposite signs
        sides = (t.substitute(slope, {d: t.Group(t.number(Fraction(value + k * step)))}) for k in (-1, 1))
        below, above = (
            (average(each, old.kernel, context, old.joint.ranges) for each in sides)
            if math.isfinite(value)
            else (None, None)
        )
        given.require(below is not None and above is not None and below < 0 < above, sentence("evidence.unsettled"))
    return Answer(f"bayes.{loss.target.text}", Result("numeric", _least(loss), value=value))


@theorem(cited=False)
def quantile_answer(
    given: Hypotheses, problem: Problem, rule: Fact[QuantileRule], level: Formula, found: Fact[Quantiles] | None
) -> Answer:
    """`found` has the quantile, and for discrete values also that of a level just above, to show a tie."""
    loss, body = rule.claim.loss, quantity(problem, rule.claim.loss.target)
    given.demand(rule.claim.weight == ONE, "the loss has no weight")
    check_equal(given, rule.claim.formula, level)
    key, chance = (
        f"bayes.{loss.target.text}",
        Name("P")(t.chain(loss.target, "<=", loss.decision), given=[Name("cal:D")]),
    )
    if found is None:
        return Answer(key, Result("numeric", t.equal(chance, level)))
    share, (value, *others) = evaluate(level, given.context), found.claim.values
    given.demand(found.claim.body == body and found.claim.levels[0] == share, "it is that quantile")
    given.demand(others or not found.claim.discrete, "a tie was looked for")
    if found.claim.discrete and others[0] != value:
        ends = (rounded(Fraction(end)) for end in (value, others[0]))
        reason = sentence("decision.tie", interval=(between := t.Listing(tuple(ends), "[]")))
        return Answer(key, Result("not unique", between, reason=reason))
    return Answer(key, Result("numeric", t.chain(chance, ">=" if found.claim.discrete else "=", level), value=value))


@theorem()
def symmetric_median(given: Hypotheses, rule: Fact[QuantileRule], law: Fact[Conditional]) -> Answer:
    old, centre = law.claim, {"Normal": "mean", "StudentT": "location"}.get(law.claim.law.family, "")
    given.demand(old.name == rule.claim.loss.target and centre and old.law.support[0] == REALS, "the law is symmetric")
    given.demand(is_free(old.law.standard[centre], old.density.ranges, given.context), "it is the marginal law")
    given.check(Comparison(2 * rule.claim.formula, "=", ONE), Comparison(rule.claim.weight, "=", ONE))
    return closed(f"bayes.{old.name.text}", old.law.standard[centre])


@theorem()
def zero_one_loss(given: Hypotheses, problem: Problem, loss: Loss, cost: Formula, mode: Fact[Answer]) -> Answer:
    """If every miss costs the same, the expected loss is that cost times the probability of a miss."""
    name, u = loss.target, Name("any:u")
    given.demand(loss == loss_of(problem, name, loss.decision) and mode.claim.key == f"map.{name.text}", "they fit")
    range = given.context.variables[name.text].range
    given.demand(problem.parameters == (name,) and (range.integer or range.values), "the mode is the likeliest value")
    given.demand(is_free(cost, [name, u], given.context), "the cost is fixed")
    given.suppose(t.chain(cost, ">", 0))
    for decision, value in ((name, ZERO), (name + u, cost), (name - u, cost)):
        claim = Comparison(t.substitute(loss.formula, {loss.decision: t.Group(decision)}), "=", value)
        given.check(claim, context=given.context.declare(Variable(u, POSITIVE)))
    return Answer(f"bayes.{name.text}", replace(mode.claim.result, maximum=None))


@theorem()
def tower_rule(
    given: Hypotheses,
    problem: Problem,
    decision: Fact[Answer],
    expected: Fact[PosteriorMean],
    constant: Formula,
    terms: Sequence[tuple[Formula, Fact[PosteriorMean], Fact[PosteriorMean]]],
    formula: Formula,
) -> Answer:
    """The Bayes risk is the mean, over the data, of the least expected loss. If that is a constant plus multiples of
    posterior means, each of them averages to the prior mean. A term is its coefficient and those two means."""
    name, d = Name(decision.claim.key.partition(".")[2]), Name("any:d")
    loss = t.substitute(loss_of(problem, name, d).formula, {d: t.Group(decision.claim.formula)})
    given.demand(decision.claim.key.startswith("bayes.") and expected.claim.body == loss, "it is that estimate's loss")
    given.demand(not problem.has_data and not expected.claim.prior, "it holds for any data")
    for _, after, before in terms:
        given.demand(after.claim.body == before.claim.body and before.claim.prior > after.claim.prior, "they pair up")
        given.demand(not (after.claim.numeric or before.claim.numeric), "they have formulas")
    fixed = t.Listing((constant, *(coefficient for coefficient, _, _ in terms), *given.conditions))
    given.require(is_free(fixed, problem.named("observed"), given.context), sentence("decision.no_risk"))
    means = [(weight, after.claim.formula, before.claim.formula) for weight, after, before in terms]
    for side, total in ((1, expected.claim.formula), (2, formula)):
        check_equal(given, total, t.add(constant, *(t.Group(each[0]) * t.Group(each[side]) for each in means)))
    return closed(f"bayes_risk.{name.text}", formula)


@theorem(cited=False)
def odds_ratio(
    given: Hypotheses,
    problem: Problem,
    after: Fact[PosteriorMean],
    before: Fact[PosteriorMean],
    formula: Formula | None,
) -> Answer:
    """The Bayes factor takes the prior odds of the null hypothesis to its posterior odds."""
    first, second = after.claim, before.claim
    given.demand((first.body, first.event, first.prior) == (ONE, problem.null, False), "it is the null's probability")
    given.demand((second.body, second.event, second.prior) == (ONE, problem.null, True), "it is the prior one")

    def ratio(p: Formula, q: Formula) -> Formula:
        return t.Group(p) * (1 - q) / (t.Group(q) * (1 - p))

    whole = ratio(first.formula, second.formula)
    if any(each.numeric and each.value is None for each in (first, second)):
        return Answer("bayes_factor", Result("numeric", whole))
    for chance, reason in ((_number(second), "factor.certain"), (_number(first), "factor.settled")):
        with suppress(Undefined):
            value = real(evaluate(chance, given.context))
            given.require(0 < value < 1 or value == 0 and reason == "factor.settled", sentence(reason))
    if first.numeric or second.numeric:
        value = plain(evaluate(ratio(_number(first), _number(second)), given.context))
        return Answer("bayes_factor", Result("numeric", whole, value=value))
    check_equal(given, whole, formula or whole)
    return closed("bayes_factor", formula or whole)


@frozen
class Restricted(Density):
    """The joint density of the data and the other parameters, where the null hypothesis fixes some."""


@theorem(cited=False)
def under_null(
    given: Hypotheses, problem: Problem, likelihood: Fact[Weighted], prior: Fact[Prior], fixed: Mapping[Name, Formula]
) -> Weighted:
    """Each equation of the null hypothesis fixes one parameter, and the others keep their priors.

    If it equates two parameters, they must have the same prior, or it would matter which one is kept.
    """
    old, factors = prior.claim, prior.claim.factors
    links = [link for relation in problem.null for link in relation.links()]
    given.demand(len(links) == len(fixed) and all(sign == "=" for _, sign, _ in links), "there is an equation for each")
    given.demand(is_free(t.Listing(tuple(fixed.values())), fixed, given.context), "they are solved")
    for left, _, right in links:
        check_equal(given, t.substitute(left, fixed), t.substitute(right, fixed))
    for name, value in fixed.items():
        law = next(law for law in problem.priors if name in law.variates)
        given.require((name,) in factors and not old.ties, sentence("factor.no_prior"))
        given.require(
            old.normalised or not law.improper and tidy(law.density or ONE) == factors[name,],
            sentence("factor.improper"),
        )
        if not is_free(value, old.variates, given.context):
            same = isinstance(value, Name) and t.substitute(factors[name,], {name: value}) == factors.get((value,))
            given.require(same and old.ranges[name] == old.ranges[value], sentence("factor.no_prior"))  # type: ignore[index]
    kept = (factor for names, factor in factors.items() if names[0] not in fixed)
    formula = t.substitute(t.mul(likelihood.claim.formula, *kept), fixed)
    ranges = {name: range for name, range in old.ranges.items() if name not in fixed}
    ties = tuple(tie.map(lambda side: t.substitute(side, fixed)) for tie in likelihood.claim.ties)
    for tie in (tie for tie in ties if is_free(tie, ranges, given.context)):
        formula = t.Mul((formula, t.call("indicator", tie)))
    ties = tuple(tie for tie in ties if not is_free(tie, ranges, given.context))
    return Weighted(
        Restricted(tuple(ranges), log_of(formula), ranges, ties, old.normalised), ONE, formula, ranges, ties
    )


@theorem(cited=False)
def evidence_ratio(
    given: Hypotheses,
    null: Fact[Weighted] | Fact[Tabulated],
    whole: Fact[Weighted] | Fact[Tabulated],
    formula: Formula,
    data: Data,
) -> Answer:
    """A point has no prior probability, so the alternative has the model's own evidence.

    Where an integral is numerical, `formula` is the ratio of all the other factors.
    """
    constants, integrals, logs = [], [], list[float | None]()
    for fact, is_null in ((null, True), (whole, False)):
        if isinstance(old := fact.claim, Tabulated):
            constants.append(old.constant)
            integrals.append(old.integral)
            logs.append(old.grid.log_total if old.grid else None)
            old = old.joint
        else:
            constants.append(evidence_of(given, fact))  # type: ignore[arg-type]
            integrals.append(ONE)
            logs.append(0.0)
        given.demand(isinstance(old.density, Restricted) == is_null, "the null hypothesis comes first")
    check_equal(given, constants[0], t.Mul((formula, constants[1])))
    if integrals == [ONE, ONE]:
        return closed("bayes_factor", formula)
    top, bottom = logs
    value = (
        None if top is None or bottom is None else data.value(formula * t.call("exp", t.number(Fraction(top - bottom))))
    )
    return Answer("bayes_factor", Result("numeric", tidy(formula * (integrals[0] / integrals[1])), value=value))
