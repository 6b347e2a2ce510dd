"""A function of statistics with known laws whose mean is a given function of the parameters."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import sympy
from sympy import Expr

from ...algebra.inverses import undone
from ...algebra.neatness import neat, size
from ...algebra.signs import sign
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Unevaluable
from ...kernel.facts import Fact, Undecided
from ...kernel.sampling import Distributed, Mean, mean_under_law
from ...kernel.standard import Extreme, Standard
from ...kernel.unbiased import linear_mean, mean_of_sum, product_mean
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import NoMatch, rule
from .conditioning import by_conditioning, by_shifting
from .means import average_of, exceeds, mean_of

MAX_CORRECTIONS = 8

Terms = list[tuple[Expr, Fact[Mean]]]  # weights times statistics


def unbiased(page: Page, problem: Problem, target: Formula, laws: Sequence[Fact[Distributed]]) -> Fact[Mean]:
    """Raises `NoMatch` if none is found."""
    search, are_extremes = _Search(page, problem), all(isinstance(law.claim.law, Extreme) for law in laws)
    terms, constant = (search.by_linearity if are_extremes and laws[1:] else search.in_turn)(page.sympy(target), laws)
    return _corrected(search, terms, constant, target)


def multiple_of_sum(page: Page, problem: Problem, target: Formula, sums: Sequence[Formula]) -> Fact[Mean]:
    """Where the target is linear in the mean of one of the sums, its law is not needed."""
    search, wanted = _Search(page, problem), page.sympy(target)
    for total in sums:
        with suppress(NoMatch, Unevaluable):
            mean = mean_of_sum(page.context, problem, total, average_of(page, problem, total))
            value = page.sympy(mean.claim.value)
            name = next(x for x in search.parameters if value.has(x))
            weight = sympy.cancel(wanted.diff(name) / value.diff(name))
            if not sympy.Tuple(weight, constant := sympy.cancel(wanted - weight * value)).has(*search.parameters):
                page.say("umvue.mean", statistic=total, first=True, conditions=())
                page.state(mean)
                return _corrected(search, [(weight, mean)], constant, target)
    raise NoMatch


def _corrected(search: _Search, terms: Terms, constant: Expr, target: Formula) -> Fact[Mean]:
    page, mean = search.page, search.combined(terms, constant, target)
    if [weight for weight, _ in terms] != [1] or constant != 0:
        conditions = tuple(each for each in mean.conditions if each not in page.context.assumptions)
        page.say("umvue.correct", products=any(len(each.claim.laws) > 1 for _, each in terms), conditions=conditions)
        page.state(mean)
    return mean


class _Search:
    def __init__(self, page: Page, problem: Problem) -> None:
        self.page, self.problem, self.x = page, problem, page.fresh("t", "s", "w", "r")
        self.parameters = [page.sympy(name) for name in problem.parameters]
        self._means: dict[tuple[int, Expr], Fact[Mean]] = {}

    def combined(self, terms: Terms, constant: Expr, value: Formula) -> Fact[Mean]:
        page = self.page
        weighted = [(page.write(neat(weight)), mean) for weight, mean in terms]
        provided = _denominators(page, sympy.Tuple(*(neat(weight) for weight, _ in terms), constant))
        statistic = _written(page, terms, constant)
        return linear_mean(page.context, self.problem, weighted, page.write(constant), statistic, value, provided)

    def by_linearity(self, target: Expr, laws: Sequence[Fact[Distributed]]) -> tuple[Terms, Expr]:
        """The two extremes of one sample are not independent, but their means add all the same."""
        means = [self._mean(law, self.page.sympy(self.x)) for law in laws]
        values = sympy.Matrix([self.page.sympy(mean.claim.value) for mean in means])
        slopes = values.jacobian(self.parameters).T
        if not slopes.is_square or slopes.det() == 0:
            raise NoMatch
        weights = slopes.LUsolve(sympy.Matrix([target]).jacobian(self.parameters).T).applyfunc(sympy.cancel)
        if (constant := sympy.cancel(target - weights.dot(values))).has(*self.parameters) or weights.has(
            *self.parameters
        ):
            raise NoMatch
        return list(zip(weights, means)), constant

    def in_turn(self, target: Expr, laws: Sequence[Fact[Distributed]]) -> tuple[Terms, Expr]:
        """The first statistic takes care of its own parameter. The others then estimate what is left unknown."""
        if not target.has(*self.parameters):
            return [], target
        if not laws:
            raise NoMatch
        own, left = self._own_terms(target, laws[0])
        terms, constant = self.in_turn(left, laws[1:])
        for k, (weight, mean) in enumerate(own):
            factors, fixed = self.in_turn(weight, laws[1:])
            products = [(w, product_mean(self.page.context, self.problem, mean, other)) for w, other in factors]
            terms[k:k] = [(fixed, mean)] * (fixed != 0) + products
        return terms, constant

    def _own_terms(self, target: Expr, law: Fact[Distributed]) -> tuple[Terms, Expr]:
        """The target as weights times means, plus a remainder; both are free of what the law tells about."""
        page, coordinate = self.page, self.page.sympy(_coordinate(law.claim))
        if not (names := [x for x in self.parameters if coordinate.has(x)]):
            raise NoMatch
        m = sympy.Dummy(**{"positive" if sign(coordinate, page.context).positive else "real": True})
        there = {names[0]: undone(coordinate, names[0], m)}
        if law.claim.law.support.integer and sympy.cancel(target.xreplace(there)).diff(m, 2) != 0:
            with suppress(NoMatch):
                return [self._conditioned(target, law)], sympy.S.Zero
        terms, left = Terms(), _terms(target.xreplace(there), m)
        for _ in range(MAX_CORRECTIONS):
            if not (shapes := [shape for shape in left if shape != 1]):
                return terms, neat(left.get(sympy.S.One, sympy.S.Zero))
            shape = max(shapes, key=lambda each: sympy.degree(each, m) if each.is_polynomial(m) else sympy.oo)
            mean = self._estimate(shape, m, coordinate, there, law)
            value = _terms(page.sympy(mean.claim.value).xreplace(there), m)
            if shape not in value:
                raise NoMatch
            terms.append((weight := neat(left[shape] / value[shape]), mean))
            pairs = ((each, neat(left.get(each, 0) - weight * value.get(each, 0))) for each in {**left, **value})
            left = {each: coefficient for each, coefficient in pairs if coefficient != 0 and each != shape}
        raise NoMatch

    def _estimate(
        self, shape: Expr, m: Expr, coordinate: Expr, there: dict[Expr, Expr], law: Fact[Distributed]
    ) -> Fact[Mean]:
        """A statistic whose mean has this function of m as its leading term."""
        found, target = law.claim.law, neat(shape.xreplace({m: coordinate}))
        is_power = shape.as_base_exp()[0] == m and not found.support.integer
        is_plain = shape == sympy.log(m) or shape.func is sympy.exp and getattr(found, "family", "") == "Normal"
        if isinstance(found, Extreme) and (found.support.integer or not is_power):
            return self._differentiated(target, law, *there)
        if shape.is_polynomial(m) or is_power or is_plain and not found.support.integer:
            return self._mean(law, shape.xreplace({m: self.page.sympy(self.x)}))
        with suppress(NoMatch):
            return self._conditioned(target, law)[1]
        return by_shifting(self.page, self.problem, target, law, self.x)

    def _conditioned(self, target: Expr, law: Fact[Distributed]) -> tuple[Expr, Fact[Mean]]:
        return by_conditioning(self.page, self.problem, target, law, self.x)

    def _mean(self, law: Fact[Distributed], body: Expr) -> Fact[Mean]:
        if (key := (id(law), body)) not in self._means:
            page = self.page
            try:
                self._means[key] = mean = mean_of(page, self.problem, law, self.x, page.write(body))
            except Undecided:
                raise NoMatch from None
            conditions = tuple(each for each in mean.conditions if each not in law.conditions)
            page.say("umvue.mean", statistic=mean.claim.statistic, first=len(self._means) == 1, conditions=conditions)
            page.state(mean)
        return self._means[key]

    def _differentiated(self, target: Expr, law: Fact[Distributed], parameter: Expr) -> Fact[Mean]:
        page = self.page
        body = _at_the_end(page, target, law.claim, parameter, self.x)
        mean = mean_under_law(page.context, self.problem, law, self.x, body, page.write(target))
        page.say("umvue.differentiate", target=mean.claim.value, discrete=law.claim.law.support.integer)
        page.state(mean)
        return mean


def _coordinate(found: Distributed) -> Formula:
    """What the statistic estimates, up to a known factor: its mean, or the end that it approaches."""
    match found.law:
        case Extreme(kind=kind, support=support) if end := support.high if kind == "max" else support.low:
            return end
        case Standard("Gamma", (_, rate)):
            return 1 / rate
        case Standard("NegativeBinomial", (_, p)):
            return (1 - p) / p
        case Standard("Normal" | "Poisson", (mean, *_)) | Standard("Binomial", (_, mean)):
            return mean
    raise NoMatch


def _terms(expression: Expr, m: Expr) -> dict[Expr, Expr]:
    """As functions of m, with their coefficients."""
    found: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(sympy.expand(sympy.factor(expression), force=True)):
        coefficient, shape = sympy.factor_terms(term).as_independent(m, as_Add=False)
        found[shape] = found.get(shape, 0) + coefficient
    return found


@rule
def _at_the_end(page: Page, target: Expr, found: Distributed, parameter: Expr, x: Name) -> Formula:
    """Moving the end changes the mean only through the value of the estimator at that end."""
    law, end = found.law, _coordinate(found)
    assert isinstance(law, Extreme)
    density, outward = page.sympy(law.density(end)), 1 if law.kind == "max" else -1
    if law.support.integer:
        inner = page.sympy(law.inside(end - outward))
        at_end = (target - target.subs(parameter, parameter - outward) * inner) / (1 - inner)
        at_end = sympy.powsimp(sympy.together(sympy.expand_power_base(at_end, force=True)))
    else:
        at_end = neat(target + outward * target.diff(parameter) / (page.sympy(end).diff(parameter) * neat(density)))
    with page.scope():
        page.declare(Variable(x, law.support))
        return page.write(at_end.xreplace({parameter: undone(page.sympy(end), parameter, page.sympy(x))}))


def _denominators(page: Page, expression: Expr) -> list[Relation]:
    """The conditions under which they are positive, as N > 1."""
    bases = (power.base for power in sympy.ordered(expression.atoms(sympy.Pow)) if power.exp.is_negative)
    sizes = {page.sympy(each.name) for each in page.context.variables.values() if each.role == "size"}
    return [exceeds(page, b) for b in bases if b.free_symbols <= sizes and not sign(b, page.context).nonzero]


@rule
def _written(page: Page, terms: Terms, constant: Expr) -> Formula:
    """Factorised where that is shorter. A statistic with a normal distribution function in it is left as it is."""
    parts = [(weight, mean.claim.statistic) for weight, mean in terms]
    if any(getattr(node, "function", "") in ("Phi", "indicator") for _, part in parts for node in part.walk()):
        products = (page.write(neat(weight)) * _cancelled(part) for weight, part in parts)
        return tidy(t.add(page.write(constant), *products))
    statistics = {page.sympy(law.statistic) for _, mean in terms for law in mean.claim.laws}
    apart = sympy.Add(constant, *(neat(weight) * page.sympy(part) for weight, part in parts))
    whole = neat(apart, (each for each in statistics if each.is_Add))
    return page.write(min(whole, apart, key=size))


def _cancelled(formula: Formula) -> Formula:
    """x̄ for N x̄/N."""
    match formula:
        case t.Div(t.Mul((factor, mean)), count) if factor == count:
            return mean
    return formula.map(_cancelled)
