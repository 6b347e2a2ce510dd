"""Tests whose statistic has a known law: the p-value, the power, and the lemma of Neyman and Pearson."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from ..derivation import Result, sentence
from ..formula import tree as t
from ..formula.context import Context, Range, Variable
from ..formula.evaluate import evaluate
from ..formula.numerals import numeral
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name, Relation
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Problem
from .answers import Answer
from .data import Data
from .facts import Fact, Hypotheses, theorem
from .intervals import Q, Quantile, monotony, with_numbers
from .sampling import Distributed, observed_in
from .standard import STANDARD_NORMAL, UNIFORM, Standard
from .sufficiency import Factorised, holds_parameter
from .testing import restrictions

LOW, HIGH = -1, 1


@frozen
class ExactTest:
    """On the boundary of the null hypothesis `statistic` has `law`. Evidence against it lies in these `tails`.

    `general` is the pivot, or for a count the statistic's law at any value of the parameters. `written` is the
    statistic's definition, if it has been given a name.
    """

    statistic: Formula
    law: Standard
    tails: tuple[int, ...]
    general: Distributed
    written: Formula

    @property
    def formula(self) -> Relation:
        return t.chain(self.statistic, "sim", self.law.formula)

    def share(self, problem: Problem) -> Fraction:
        """The size that each tail may have."""
        return (1 - problem.level) / len(self.tails)

    @property
    def watches_end(self) -> bool:
        """An extreme beyond the end that the null hypothesis names refutes it, at no cost in size."""
        return self.law == UNIFORM and self.tails == (LOW,)


def tail(law: Standard, side: int, x: Formula) -> Formula:
    return law.above(x) if side == HIGH else law.below(x)


def simple_alternative(problem: Problem) -> Formula | None:
    """The other value, if the one parameter has two and the null hypothesis names one of them."""
    (name, *others), links = problem.parameters, restrictions(problem)
    values = problem.variables[name.text].range.values
    if others or len(values) != 2 or len(links) != 1 or links[0][:2] != (name, "="):
        return None
    rest = [each for each in values if Data(problem, problem.context).value(each - links[0][2]) != 0]
    return rest[0] if len(rest) == 1 else None


def hypothesis(problem: Problem) -> tuple[Formula, str, Formula]:
    """The one restriction. At an end of the range, or against one other value, it is as good as one-sided."""
    (a, sign, b), other = restrictions(problem)[0], simple_alternative(problem)
    range = problem.variables[a.text].range if isinstance(a, Name) else Range()
    if sign == "=" and b in (range.low, range.high):
        return (a, "<=", b) if b == range.low else (b, "<=", a)
    gap = Data(problem, problem.context).value(other - b) if other else None
    return (a, sign, b) if gap is None else (a, "<=", b) if gap > 0 else (b, "<=", a)


@theorem()
def exact_test(
    given: Hypotheses,
    problem: Problem,
    fact: Fact[Distributed],
    quantity: Formula,
    bound: Formula,
    solution: Formula,
    statistic: Formula,
    law: Standard,
    provided: Sequence[Relation],
) -> ExactTest:
    """The null hypothesis compares a `quantity` with a `bound`, and the quantity is a monotone function of the pivot.

    So the pivot, taken at the bound, lies to one side of the true pivot throughout a one-sided null hypothesis.
    """
    given.within(problem)
    given.suppose(*provided)
    given.require(len(restrictions(problem)) == 1, sentence("test.several"))
    (a, sign, b), general, refusal = hypothesis(problem), fact.claim, sentence("test.no_pivot")
    assert isinstance(general.law, Standard)
    forms = {(a, b): 1, (b, a): -1, (a - b, t.number(0)): 1, (a / b, t.number(1)): 1}
    given.demand((quantity, bound) in forms and sign in ("=", "<="), "it is the null hypothesis")
    if quantity == a / b:
        given.prove(t.chain(b, ">", 0), refusal)
    fixed = t.add(bound, solution, statistic, *law.arguments)
    given.require(not holds_parameter(fixed, problem, given.context), refusal)
    if law.support.integer:
        (pivot, dual), (at_null, own) = general.law.dual(statistic), law.dual(statistic)
        given.demand((statistic, law.family) == (general.statistic, general.law.family), "it is the same count")
        given.check(*(Comparison(x, "=", y) for x, y in zip(dual.arguments, own.arguments) if x != y))
    else:
        pivot, dual, at_null = general.statistic, general.law, statistic
        given.demand(law == general.law, "it is the law of the pivot")
    given.check(
        Comparison(t.substitute(solution, {Q: pivot}), "=", quantity),
        Comparison(t.substitute(solution, {Q: at_null}), "=", bound),
    )
    given.require(side := monotony(solution, Q, given.context.declare(Variable(Q, dual.support))), refusal)
    side *= forms[quantity, bound] * (1 if law.support.integer else -1)
    tails = (side,) if sign == "<=" else (LOW,) if law == UNIFORM else (LOW, HIGH)
    written = statistic if law.support.integer else given.context.definitions.get(statistic, statistic)
    return ExactTest(statistic, law, tails, general, written)


@theorem(cited=False)
def exact_p_value(given: Hypotheses, problem: Problem, test: Fact[ExactTest]) -> Answer:
    """The chance of a statistic as far out as this one; of two tails, twice the smaller."""
    claim = test.claim
    law, x = claim.law, claim.statistic

    def p_value(beyond: Callable[[int], Formula]) -> Formula:
        if claim.watches_end and hypothesis(problem)[1] == "=":
            return t.Cases(((x, t.chain(x, "<=", 1)), (t.number(0), None)))
        if len(claim.tails) > 1 and law.family in ("Normal", "StudentT"):
            return 2 * law.above(t.call("abs", x))
        return t.call("min", 1, 2 * beyond(LOW), 2 * beyond(HIGH)) if len(claim.tails) > 1 else beyond(claim.tails[0])

    formula = p_value(lambda side: tail(law, side, x))
    value = Data(problem, given.context).value(formula)
    if law.support.integer:  # the sums read better, and the special functions keep the digits of a small tail
        formula = p_value(lambda side: _count_tail(law, side, x, problem))
    return Answer("exact.p_value", Result("closed", formula, value=value))


@theorem()
def power_by_pivot(
    given: Hypotheses,
    problem: Problem,
    test: Fact[ExactTest],
    quantiles: Sequence[Fact[Quantile]],
    stretch: Formula,
    shift: Formula,
) -> Answer:
    """The statistic is the pivot stretched and shifted. In Student's ratio it is the numerator that is shifted."""
    given.within(problem)
    claim, share = test.claim, test.claim.share(problem)
    law, pivot, divisor = claim.law, claim.general.statistic, claim.general.divisor
    given.demand(not observed_in(stretch + shift, problem, given.context), "they are free of the data")
    given.demand(not divisor or stretch == t.number(1), "Student's ratio is only shifted")
    moved = shift / t.call("sqrt", divisor / law.arguments[0]) if divisor else shift
    given.check(Comparison(claim.statistic, "=", stretch * pivot + moved), Comparison(stretch, ">", t.number(0)))
    w, chances = (
        next(x for x in map(Name, ("w", "u", "r", "omega")) if x.text not in problem.variables),
        list[Formula](),
    )
    for side, each in zip(claim.tails, quantiles, strict=True):
        level = 1 - share if side == HIGH else share
        given.demand((each.claim.law, each.claim.level) == (law, level), "it is the critical value")
        if divisor or law == STANDARD_NORMAL and stretch == t.number(1):
            critical = each.claim.formula * t.call("sqrt", w / law.arguments[0]) if divisor else each.claim.formula
            chances.append(t.call("Phi", tidy(shift - critical if side == HIGH else critical - shift)))
        else:
            chances.append(tail(law, side, as_pivot(each.claim.formula, stretch, shift)))
    if claim.watches_end and hypothesis(problem)[1] == "=":
        chances.append(law.above(as_pivot(t.number(1), stretch, shift)))
    formula = t.add(*chances)
    if divisor:
        formula = t.Integral(formula * Standard("ChiSquared", law.arguments).density(w), w, t.number(0), t.INFINITY)
    numbers = any(each.claim.meaning and law != STANDARD_NORMAL for each in quantiles)
    return _power(given, problem, formula, law.arguments * numbers)


def _dummy(problem: Problem, *letters: str) -> Name:
    return next(Name(letter) for letter in letters if letter not in problem.variables)


def as_pivot(statistic: Formula, stretch: Formula, shift: Formula) -> Formula:
    """The value of the pivot at which the statistic has this one."""
    top = tidy(statistic - shift)
    match stretch:
        case t.Div(above, below):
            return tidy(below * top / above)
        case t.Pow(t.Div(above, below), power):
            return tidy(top * (below / above) ** power)
    return tidy(top / stretch)


def _power(given: Hypotheses, problem: Problem, formula: Formula, fixed: Sequence[Formula]) -> Answer:
    """Critical values that are numbers hold only for the sizes from which they were found.

    What was asked of the observations holds with probability 1, and is no condition on a probability.
    """
    given.conditions = [each for each in given.conditions if not observed_in(each, problem, given.context)]
    sizes = (name for name in problem.named("size") if any(name.text in t.free_names(part) for part in fixed))
    conditions = tuple(t.equal(name, numeral(problem.values[name.text])) for name in sizes)
    return Answer("power", Result("closed", formula, conditions=conditions))


@theorem(cited=False)
def power_of_count(given: Hypotheses, problem: Problem, test: Fact[ExactTest], critical: Sequence[Formula]) -> Answer:
    """Each critical value is the innermost whose tail is within its size. It is a name unless the data fix the law."""
    claim, share = test.claim, numeral(test.claim.share(problem))
    law = claim.general.law
    assert isinstance(law, Standard)
    fixed = with_numbers(claim.law, Data(problem, given.context))
    for side, c in zip(claim.tails, critical, strict=True):
        given.demand(bool(fixed) != isinstance(c, Name), "a critical value is a number where it can be")
        if fixed:
            within, beyond = tail(fixed, side, c), tail(fixed, side, c - side)
            given.check(Comparison(within, "<=", share), Comparison(beyond, ">", share), context=Context())
    formula = t.add(*(_count_tail(law, side, c, problem) for side, c in reached(fixed, claim.tails, critical)))
    return _power(given, problem, formula, claim.law.arguments * bool(fixed))


def reached(law: Standard | None, tails: Sequence[int], critical: Sequence[Formula]) -> list[tuple[int, Formula]]:
    """Without a critical value that lies outside the support of the count, where its law is known."""
    if not law:
        return list(zip(tails, critical))
    ends = {LOW: law.support.low, HIGH: law.support.high}
    pairs = zip(tails, critical)
    return [(side, c) for side, c in pairs if not (end := ends[side]) or side * evaluate(end - c, Context()) >= 0]


def _count_tail(law: Standard, side: int, c: Formula, problem: Problem) -> Formula:
    k = _dummy(problem, "k", "j", "s", "r", "kappa")
    if side == HIGH and law.support.high:
        return t.Fold("sum", law.density(k), k, c, law.support.high)
    last = c if side == LOW else c - 1 if t.free_names(c) else numeral(evaluate(c - 1, Context()))
    below = t.Fold("sum", law.density(k), k, t.number(0), last)
    return below if side == LOW else 1 - below


@theorem()
def neyman_pearson(
    given: Hypotheses,
    problem: Problem,
    form: Fact[Factorised],
    test: Fact[ExactTest],
    other: Formula,
    slope: Formula,
    intercept: Formula,
    head: Formula,
) -> Relation:
    """The most powerful test rejects where the likelihood ratio is large. Its logarithm is linear in the statistic.

    The same region serves for every `other` value on that side (Karlin and Rubin). `head` is the log-likelihood's.
    """
    given.within(problem)
    claim, (name, *more) = form.claim, problem.parameters
    given.demand(not more and len(claim.statistics) == 1 == len(claim.sums), "there is one natural parameter")
    given.demand(len(test.claim.tails) == 1, "the alternative lies to one side")
    given.demand(not observed_in(slope + intercept, problem, given.context), "they are free of the data")
    a, _, b = hypothesis(problem)
    given.demand(name in (a, b), "the null hypothesis bounds the parameter")
    if isinstance(other, Name) and other.text not in problem.variables:
        given.context = given.context.declare(replace(problem.variables[name.text], name=other))
    points, line = ({name: other}, {name: b if a == name else a}), tidy(slope * claim.sums[0] + intercept)
    given.check(
        Comparison(t.substitute(claim.formula, points[0]) - t.Group(t.substitute(claim.formula, points[1])), "=", line)
    )
    match [t.substitute(head, point) for point in points]:
        case [t.Call("log", (above,)), t.Call("log", (below,))]:
            return t.equal(t.call("log", above / below), line)
        case logs:
            return t.equal(logs[0] - logs[1], line)
