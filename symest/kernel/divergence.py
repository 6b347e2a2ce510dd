"""Whether an expectation exists. No sampling could show it, so these theorems run the exact tests themselves."""

from __future__ import annotations

import sympy
from sympy import Expr

from ..algebra.convergence import convergence, zeros_inside
from ..algebra.integrals import Total, integrate, series
from ..algebra.neatness import neat
from ..algebra.signs import facts_of, sides, sign
from ..derivation import Sentence, sentence
from ..formula import tree as t
from ..formula.context import Context, Range, Variable
from ..formula.from_sympy import Style, from_sympy
from ..formula.numerals import numeral
from ..formula.tidy import tidy
from ..formula.to_sympy import to_sympy
from ..formula.tree import Formula, Name
from ..formula.values import is_scalar
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.problem import Problem, Sample
from .densities import total
from .facts import Fact, Hypotheses, theorem
from .means import inside_model, stands_alone
from .sampling import Distributed, Mean, _closed, is_plain, observed_in

U = Name("any:u")


@frozen
class NoMean:
    """The statistic has no expectation."""

    statistic: Formula
    reason: Sentence


class _Integral:
    """Of a weight against a density, in x over its range."""

    def __init__(self, context: Context, weight: Formula, density: Formula, x: Name, range: Range) -> None:
        self.context, self.range = context.declare(Variable(x, range)), range
        self.x, self.weight, self.density = (to_sympy(each, self.context) for each in (x, weight, density))
        closed = _closed(range)
        self.ends = tuple(to_sympy(e, self.context) for e in (closed.low or -t.INFINITY, closed.high or t.INFINITY))

    def test(self) -> Total:
        facts = facts_of(self.context)
        return convergence(self.weight, self.density, self.x, self.ends, self.range.integer, facts)

    def diverges(self) -> bool:
        (low, high), side = self.ends, sides(self.context)
        worked = (series if self.range.integer else integrate)(self.weight * self.density, self.x, low, high, side)
        return worked.status == "divergent" or self.test().status == "divergent"

    def pole(self) -> Expr | None:
        """A point inside a continuous range, at which a rational weight is not integrable."""
        if self.range.integer or not self.weight.is_rational_function(self.x):
            return None
        factors = (factor for factor, _ in sympy.factor_list(sympy.denom(sympy.cancel(self.weight)), self.x)[1])
        roots = map(neat, zeros_inside(factors, self.x, self.ends, sides(self.context)))
        return next((root for root in roots if sign(self.density.subs(self.x, root), self.context).positive), None)

    def infinite_end(self) -> Expr | None:
        """An end of a discrete range, which has positive probability, at which the weight is infinite."""
        if not self.range.integer or self.weight.has(sympy.Max, sympy.Min, sympy.Piecewise):
            return None
        infinite = (sympy.zoo, sympy.oo, -sympy.oo)
        return next((end for end in self.ends if end.is_finite and self.weight.subs(self.x, end).has(*infinite)), None)


def _known(problem: Problem, *formulas: Formula) -> list[Formula]:
    numbers = {Name(text): numeral(value) for text, value in problem.values.items() if is_scalar(value)}
    return [t.substitute(formula, numbers) for formula in formulas]


def _with_numbers(
    context: Context, problem: Problem, weight: Formula, density: Formula, x: Name, r: Range
) -> _Integral:
    low, high = (end and _known(problem, end)[0] for end in (r.low, r.high))
    weight, density = _known(problem, weight, density)
    return _Integral(context, weight, density, x, Range(low, high, r.low_closed, r.high_closed, r.integer))


@theorem(cited=False)
def no_mean_under_law(
    given: Hypotheses, problem: Problem, fact: Fact[Distributed], statistic: Formula, x: Name, body: Formula
) -> NoMean:
    """The statistic is `body` in x, which has the law. It is infinite at an atom, has a pole, or has a heavy tail."""
    inside_model(given, problem)
    law, image, style = fact.claim.law, fact.claim.statistic, Style(given.context)
    given.demand(not observed_in(body, problem, given.context), "the function is of the statistic alone")
    given.check(Comparison(statistic, "=", t.substitute(body, {x: image})))
    integral = _with_numbers(given.context, problem, body, law.density(x), x, law.support)
    if (end := integral.infinite_end()) is not None:
        case = t.equal(image, from_sympy(end, style))
        return NoMean(statistic, sentence("quality.undefined_at", case=case, hat=statistic))
    if (pole := integral.pole()) is not None:
        point = t.equal(image, from_sympy(pole, style))
        return NoMean(statistic, sentence("quality.pole", hat=statistic, point=point))
    given.require(integral.diverges(), sentence("quality.may_diverge", power=statistic))
    return NoMean(statistic, sentence("quality.no_moment", power=statistic))


@theorem(cited=False)
def no_mean_over_one(given: Hypotheses, problem: Problem, sample: Sample, body: Formula) -> NoMean:
    """Of a function of one observation."""
    inside_model(given, problem)
    law, unsure = sample.distribution, sentence("quality.may_diverge", power=body)
    given.require(is_plain(sample) and not law.table, unsure)
    assert law.density is not None
    weight, density = (t.substitute(each, {law.variates[0]: U}) for each in (body, law.density))
    integral = _with_numbers(given.context, problem, weight, density, U, law.support[0].interior())
    given.require(integral.infinite_end() is not None or integral.pole() is not None or integral.diverges(), unsure)
    return NoMean(body, sentence("quality.no_moment", power=body))


@theorem()
def no_mean_of_sum(
    given: Hypotheses,
    problem: Problem,
    statistic: Formula,
    sample: Sample,
    weight: Formula,
    quantity: Formula,
    term: Fact[NoMean],
    power: int,
) -> NoMean:
    """A sum of independent terms has a moment only if each term has. The rest of it is free of this sample."""
    inside_model(given, problem)
    given.demand(term.ground == "no_mean_over_one" and stands_alone(sample, problem), "the terms are independent")
    given.demand(not observed_in(weight, problem, given.context), "the weights are not random")
    given.check(Comparison(term.claim.statistic, "=", quantity**power))
    given.check(Comparison(statistic, "=", sample.fold("sum", weight * quantity) + t.CONST, sample.names))
    powered = tidy(statistic**power)
    return NoMean(powered, sentence("quality.no_moment_of_sum", term=term.claim.statistic, power=powered))


@theorem(cited=False)
def unworked_mean(given: Hypotheses, problem: Problem, fact: Fact[Distributed], x: Name, body: Formula) -> Mean:
    """The integral or the sum itself, where it converges."""
    inside_model(given, problem)
    law, statistic = fact.claim.law, t.substitute(body, {x: fact.claim.statistic})
    given.demand(not observed_in(body, problem, given.context), "the function is of the statistic alone")
    integral = _Integral(given.context, body, law.density(x), x, law.support)
    verdict = integral.test()
    finite = verdict.status == "finite" and integral.infinite_end() is None
    given.require(finite, sentence("quality.may_diverge", power=statistic))
    given.suppose(*(t.chain(from_sympy(margin, Style(given.context)), ">", 0) for margin in verdict.conditions))
    return Mean(statistic, total(tidy(body * law.density(x)), x, x, _closed(law.support)))
