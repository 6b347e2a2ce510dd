"""The error of an estimator: its bias, variance and mean squared error, and the constant that makes that least."""

from __future__ import annotations

from dataclasses import replace

from ..algebra.scalars import Scalars
from ..derivation import Result, Sentence, sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Context
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Value
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Estimator as Declared
from ..model.problem import Problem
from .answers import Answer, closed
from .bounds import Bound, is_unworked, unworked
from .data import Data
from .divergence import NoMean
from .facts import Fact, Hypotheses, Undecided, is_somewhere_nonzero, theorem
from .means import Variance, inside_model, strongest
from .sampling import Mean, observed_in


@frozen
class Estimator:
    """With probability 1, `hat` is `formula` in the data. It estimates `target`, and its results go under `name`.

    With a `doubt`, that probability was not shown to be 1. Of a probability vector, it is the estimator of one entry.
    """

    name: Name
    hat: Formula
    formula: Formula
    target: Formula
    truth: Formula  # the target in the parameters
    doubt: Sentence | None = None

    def key(self, kind: str) -> str:
        return f"{kind}.{self.name.text}"


@theorem(cited=False)
def own_estimator(given: Hypotheses, problem: Problem, own: Declared, formula: Formula) -> Estimator:
    inside_model(given, problem)
    given.demand(own in problem.estimators, "the model declares it")
    if formula != own.formula:
        given.check(Comparison(own.formula, "=", formula))
    return Estimator(own.name, own.name, formula, own.target, problem.derived.get(own.target, own.target))


@theorem(cited=False)
def likelihood_estimator(
    given: Hypotheses, problem: Problem, estimate: Fact[Answer], name: Name, hat: Formula, formula: Formula
) -> Estimator:
    """The formula must be the estimate with probability 1. Only continuous data may be excused an equality."""
    result = estimate.claim.result
    given.demand(estimate.claim.key == f"mle.{name.text}" and result.status == "closed", "it is the closed estimate")
    conditions = [each for each in (*result.conditions, *given.conditions) if isinstance(each, Relation)]
    random = [each for each in conditions if observed_in(each, problem, given.context)]
    context = replace(given.context, assumptions=tuple(x for x in given.context.assumptions if x not in random))
    doubt = None
    for condition in random:
        weak = (t.chain(a, kind[0] + "=", b) for a, kind, b in condition.links() if kind != "!=")
        sure = not may_tie(condition, problem, context) and all(_is_proved(x, context) for x in weak)
        doubt = doubt or (None if sure else sentence("quality.not_always", hat=hat, condition=condition))
    if formula != estimate.claim.formula:
        given.check(Comparison(estimate.claim.formula, "=", formula))
    given.conditions = list(dict.fromkeys(each for each in conditions if each not in random))
    target = Name(name.text)[hat.indices] if isinstance(hat, t.Index) else name
    return Estimator(name, hat, formula, target, problem.derived.get(name, target), doubt)


def may_tie(formula: Formula, problem: Problem, context: Context) -> bool:
    """Whether it can take one value with positive probability, as a count does, even of continuous data."""
    laws = [s.distribution for s in problem.samples if s.names[0].text in context.dependencies(formula)]
    steps = (node for node in context.unfolded(formula) if isinstance(node, t.Cases) or _is_step(node))
    return any(law.discrete or law.atoms for law in laws) or any(observed_in(x, problem, context) for x in steps)


def _is_step(node: Formula) -> bool:
    return isinstance(node, t.Call) and node.function in ("indicator", "sign", "floor", "ceil", "max", "min")


def _is_proved(relation: Relation, context: Context) -> bool:
    """By the ranges of its names, or by what they stand for, as a sum of squares is not negative."""
    opened = relation.map(lambda side: context.definitions.get(side, side))
    return any(Scalars(context).holds(each) for each in (relation, opened))


def is_unrestricted(problem: Problem) -> bool:
    """Whether no limit binds a parameter, but that it is positive, a covariance or a probability vector."""
    variables = (problem.variables[name.text] for name in problem.parameters)
    return not problem.constraints and all(x.structure or x.range.interior() in (REALS, POSITIVE) for x in variables)


def _by_cochran(fact: Fact[object]) -> bool:
    """With a degree of freedom left, the residuals are not zero, with probability 1."""
    return fact.ground in ("mean_of_scatter", "variance_of_scatter", "mean_at_bound", "variance_at_bound")


def about(given: Hypotheses, problem: Problem, estimator: Fact[Estimator], statistic: Formula) -> Estimator:
    inside_model(given, problem)
    claim = estimator.claim
    strongest(given)
    given.demand(statistic == claim.hat, "it is about this estimator")
    if claim.doubt and not (is_unrestricted(problem) and any(map(_by_cochran, given.premises))):
        raise Undecided(claim.doubt)
    if given.context.definitions.get(claim.hat) != claim.formula:
        given.check(Comparison(claim.hat, "=", claim.formula))
    return claim


def _answer(
    given: Hypotheses, problem: Problem, key: str, value: Formula, moment: Fact[Mean] | Fact[Variance]
) -> Answer:
    """An integral over one observation that is left unworked has not been proved to converge."""
    if not is_unworked(value, given.context):
        return closed(key, value)
    proved = moment.ground not in ("mean_of_sum", "variance_of_sum", "mean_of_polynomial")
    finite = t.chain(t.Moment("E", (moment.claim.statistic**2,)), "<", t.INFINITY)
    square = any(each.ground == "mean_of_polynomial" for each in moment.premises)
    return Answer(key, unworked(value, problem, given.context, () if proved and not square else (finite,)))


@theorem(cited=False)
def bias_of(
    given: Hypotheses, problem: Problem, estimator: Fact[Estimator], mean: Fact[Mean], value: Formula
) -> Answer:
    claim = about(given, problem, estimator, mean.claim.statistic)
    if value != (difference := mean.claim.value - claim.truth):
        given.check(Comparison(difference, "=", value))
    answer, variable = _answer(given, problem, claim.key("bias"), value, mean), problem.variables.get(claim.name.text)
    if variable and variable.shape:  # a value has the parameter's shape
        data = Data(problem, given.context)
        sizes: list[Value] = [data.value(size) for size in variable.shape]
        if value in (t.number(0), t.ZERO_ARRAY) and None not in sizes:
            zeros: Value = 0.0
            for size in reversed(sizes):
                zeros = [zeros] * int(size)
            return replace(answer, result=replace(answer.result, value=zeros))
    return answer


@theorem(cited=False)
def variance_of_estimator(
    given: Hypotheses, problem: Problem, estimator: Fact[Estimator], variance: Fact[Variance]
) -> Answer:
    """Of a vector or a matrix, the sum over its entries."""
    claim = about(given, problem, estimator, variance.claim.statistic)
    return _answer(given, problem, claim.key("variance"), variance.claim.value, variance)


@theorem()
def variance_plus_bias(
    given: Hypotheses,
    problem: Problem,
    estimator: Fact[Estimator],
    bias: Fact[Answer],
    variance: Fact[Answer],
    value: Formula,
) -> Answer:
    """The mean squared error is the variance plus the square of the bias."""
    claim, shift, spread = estimator.claim, bias.claim.formula, variance.claim.formula
    given.demand((bias.claim.key, variance.claim.key) == (claim.key("bias"), claim.key("variance")), "they are its own")
    strongest(given)
    square = t.call("norm", shift) ** 2 if getattr(claim.hat, "bold", False) else shift**2
    if value != (whole := spread if shift in (t.number(0), t.ZERO_ARRAY) else spread + square):
        given.check(Comparison(whole, "=", value))
    if not is_unworked(value, given.context):
        return closed(claim.key("mse"), value)
    conditions = variance.claim.result.conditions or bias.claim.result.conditions
    return Answer(claim.key("mse"), unworked(value, problem, given.context, conditions))


@theorem(cited=False)
def no_error(given: Hypotheses, estimator: Fact[Estimator], lacking: Fact[NoMean], kind: str) -> Answer:
    """With no mean there is no bias, and with no mean square, neither a variance nor a mean squared error."""
    hat = estimator.claim.hat
    given.demand(lacking.claim.statistic in ((hat,) if kind == "bias" else (hat, hat**2)), "that moment is needed")
    if (doubt := estimator.claim.doubt) and lacking.claim.reason.key != "quality.undefined_at":
        raise Undecided(doubt)
    return Answer(estimator.claim.key(kind), Result("none", reason=lacking.claim.reason))


@theorem(cited=False)
def efficiency(
    given: Hypotheses,
    estimator: Fact[Estimator],
    bias: Fact[Answer],
    variance: Fact[Answer],
    bound: Fact[Bound],
    value: Formula,
) -> Answer:
    """Of an unbiased estimator, by definition: the Cramér–Rao bound over its variance."""
    claim = estimator.claim
    given.demand((bias.claim.key, variance.claim.key) == (claim.key("bias"), claim.key("variance")), "they are its own")
    given.demand(bound.claim.name == claim.target, "the bound is for its target")
    given.check(Comparison(bias.claim.formula, "=", t.number(0)))
    given.check(Comparison(bound.claim.value / variance.claim.formula, "=", value))
    return closed(claim.key("efficiency"), value)


@frozen
class Least:
    """The error is least at `value` of the constant and nowhere else: it exceeds `error` by `excess`."""

    constant: Name
    value: Formula
    error: Formula
    excess: Formula


@theorem(cited=False)
def least_error(
    given: Hypotheses,
    problem: Problem,
    error: Fact[Answer],
    constant: Name,
    value: Formula,
    least: Formula,
    weight: Formula,
    divisor: Formula,
    provided: tuple[Relation, ...] = (),
) -> Least:
    """The error is its value there plus a positive multiple of a square that vanishes only there."""
    inside_model(given, problem)
    given.demand(error.claim.key.startswith("mse.") and constant.text not in t.free_names(value), "it is a value")
    given.suppose(*provided)
    unsure = sentence("quality.no_least", name=constant)
    given.prove(t.chain(weight, ">", 0), unsure)
    if inside := problem.variables[constant.text].range.relation(value):
        given.require(Scalars(given.context).holds(inside), unsure)
    given.require(not problem.variables[constant.text].range.integer, unsure)
    given.demand(divisor == t.number(1) or constant.text in t.free_names(divisor), "the weight holds all that is fixed")
    gap = constant - value if divisor == t.number(1) else (constant - value) / divisor
    excess = t.Mul((weight, gap**2)) if weight != t.number(1) else gap**2
    given.check(Comparison(error.claim.formula, "=", least + excess))
    given.demand(constant.text not in t.free_names(least), "the least error is free of the constant")
    return Least(constant, value, least, excess)


@theorem(cited=False)
def best_constant(given: Hypotheses, problem: Problem, least: Fact[Least]) -> Answer:
    """If the best value moves with a parameter, no one constant is best."""
    inside_model(given, problem)
    claim, key = least.claim, f"best.{least.claim.constant.text}"
    names = tuple(name for name in problem.parameters if name.text in given.context.dependencies(claim.value))
    given.demand(not observed_in(claim.value, problem, given.context), "it is not random")
    if not names:
        return closed(key, claim.value)
    moves = (is_somewhere_nonzero(t.Derivative(claim.value, (name,)), given.context) for name in names)
    given.demand(any(moves), "it does move")
    reason = sentence("quality.best_depends", best=t.equal(claim.constant, claim.value), names=names)
    return Answer(key, Result("none", reason=reason))
