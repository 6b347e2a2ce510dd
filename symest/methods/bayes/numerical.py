"""A density whose integral has no closed form: each result is an integral, and with data a number."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from ...calculus.marginalise.factors import separate
from ...calculus.marginalise.integration import DATA, InfiniteIntegral, Integration, Weight
from ...calculus.marginalise.region import solved
from ...calculus.marginalise.stages import kernel_of
from ...calculus.marginalise.tails import heavy_end, poles
from ...derivation import sentence
from ...formula import functions
from ...formula import tree as t
from ...formula.context import POSITIVE, Variable
from ...formula.numerals import rounded
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name, Relation
from ...formula.values import times
from ...kernel.answers import Answer
from ...kernel.averages import (
    Quantiles,
    numerical_average,
    numerical_chance,
    numerical_evidence,
    numerical_posterior,
    numerical_quantiles,
    numerical_variance,
    on_event,
    tabulated,
    tilted,
)
from ...kernel.facts import Fact, Undecided
from ...kernel.posteriors import by_comparison, on_region, over_all
from .estimates import Mean, estimator, variance
from .rule import Joint, record_evidence

F = TypeVar("F", bound=Fact[Any])


class Quadrature:
    """The density that `head` names is the weight over its integral."""

    def __init__(self, work: Integration, weight: Weight, head: Formula) -> None:
        self.work, self.page, self.weight, self.head, self.ranges = work, work.page, weight, head, weight.claim.ranges
        factors = separate(work, weight.claim.formula, self.ranges)
        values = work.values_for(t.Listing((factors.kernel, *weight.claim.ties)), self.ranges)
        self.table = tabulated(work.page.context, weight, factors.constant, factors.kernel, values)
        self.is_fixed, self.grid, self.kernel = values is not None, self.table.claim.grid, self.table.claim.kernel

    def write_evidence(self, joint: Joint) -> Name:
        """Returns the name of the kernel's integral."""
        work, page, integral = self.work, self.page, self.table.claim.integral
        scale = kernel_of(work, joint.head, joint.product, tuple(self.ranges), {}, square=False).constant
        mass, constant = page.fresh("Z", "K", "A"), work.value(self.table.claim.constant)
        discrete = int(all(range.integer or range.values for range in self.ranges.values()))
        page.declare(Variable(mass, POSITIVE, "statistic"))
        page.say("evidence.normalise", discrete=discrete)
        page.let(mass, integral)
        page.define(work.density(DATA), tidy(scale * mass), beside=[t.equal(mass, integral)])
        if not (self.grid and self.grid.tails_seen):
            self._require_finite(ONE)
        if self.is_fixed and not self.grid:
            raise Undecided(sentence("evidence.unsettled"))
        page.say("evidence.numerical", discrete=discrete, solved=int(self.is_fixed))
        page.declare(Variable(mass, POSITIVE, "statistic"))
        if self.grid:
            value = functions.exp(Fraction(self.grid.log_total))
            page.follow(self.table, t.chain(mass, "approx", rounded(value)))
            page.fix({mass.text: value})
            if constant is not None and scale != ONE and joint.prior.standing == "proper":
                page.say("evidence.with_constant")
                page.show(t.chain(work.density(DATA), "approx", rounded(times(constant, value))))
        answer = lambda log: numerical_evidence(page.context, self.table, constant, log)  # noqa: E731
        record_evidence(work, joint.prior, answer, self.table.claim.constant)
        return mass

    def write_posterior(self, joint: Joint, mass: Name) -> None:
        work, page, density = self.work, self.page, 1 / mass * self.kernel
        page.section("posterior", sentence("posterior.heading"))
        answer = numerical_posterior(page.context, self.table, work.data)
        page.say("posterior.substitute", cancels=int(self.table.claim.constant != ONE))
        page.let(self.head, density)
        page.follow(self.table, t.equal(self.head, density), *joint.region.relations)
        if not self.grid and joint.prior.standing != "proper":
            page.say("posterior.if_finite", mass=mass)
        if work.wants("mmse", "predictive") and work.unknowns == work.problem.parameters:
            work.report(answer, *joint.region.relations)

    def average(self, heads: tuple[Formula, ...], body: Formula) -> Mean:
        return self._told(heads, body, body, lambda: numerical_average(self.page.context, self.table, body))

    def variance(self, name: Name, mean: Mean) -> Fact[Answer]:
        def find() -> Fact[Answer]:
            return numerical_variance(self.page.context, self.work.problem, name, self.table, mean)

        return self._told((variance(name),), (mean.claim.body - estimator(name, "MMSE")) ** 2, mean.claim.body**2, find)

    def chance(self, heads: tuple[Formula, ...], event: Sequence[Relation]) -> Mean:
        def find() -> Mean:
            part = on_event(context := self.page.context, self.weight, *event)
            found, _ = solved(self.work, part, named=False)
            part = on_region(context, self.work.problem, part, found.ranges, found.couplings)
            return numerical_chance(context, self.table, part)

        return self._told(heads, t.mul(*(t.call("indicator", each) for each in event)), None, find)

    def quantiles(self, body: Formula, levels: Sequence[Fraction]) -> Fact[Quantiles] | None:
        is_fixed = self.grid and self.work.values_for(body, self.ranges) is not None
        return numerical_quantiles(self.page.context, self.table, body, levels) if is_fixed else None

    def _told(self, heads: tuple[Formula, ...], shown: Formula, body: Formula | None, find: Callable[[], F]) -> F:
        """`find` gives the mean of what is `shown`, which is finite if that of `body` is."""
        page, integral = self.page, over_all(shown * self.head, self.ranges)
        try:
            if body and not (self.grid and self.grid.tails_seen):
                self._require_finite(body)
            try:
                found = find()
            except Undecided as error:
                if body and error.reason.key == "evidence.unsettled":
                    self._require_finite(body)
                raise
        except InfiniteIntegral:
            page.define(heads[-1], integral)
            raise
        value = found.claim.result.value if isinstance(found.claim, Answer) else found.claim.value
        name = shown if shown in self.ranges and len(self.ranges) > 1 else None
        if value is None:
            if name:
                page.say("mmse.of", name=name)
            page.follow(found, t.equal(*heads, integral))
            page.say("mmse.later")
            page.paragraph()
        else:
            page.say("mmse.numerically", name=name)
            page.follow(
                found, t.Relation((*heads, integral, rounded(Fraction(value))), ("=",) * len(heads) + ("approx",))
            )
            for head in heads:
                page.let(head, t.number(Fraction(value)))
        return found

    def _require_finite(self, body: Formula) -> None:
        (name, range), *others = self.ranges.items()
        if not others and not range.integer and (inside := poles(self.work, body, name)):
            fact = by_comparison(self.page.context, tilted(self.page.context, self.weight, body), name, *inside)
            raise InfiniteIntegral(sentence("evidence.pole", name=name, poles=tuple(inside)), fact)
        power = {ONE: 0, name: 1, name**2: 2}.get(body)
        kernel = t.call("abs", body) * self.kernel if power is None else self.kernel
        if not others and (found := heavy_end(self.work, kernel, name, range, power or 0)):
            why = sentence("evidence.heavy", name=name, end=found[0], power=found[1], discrete=int(range.integer))
            weight = self.weight if body == ONE else tilted(self.page.context, self.weight, body)
            raise InfiniteIntegral(why, by_comparison(self.page.context, weight, name))
