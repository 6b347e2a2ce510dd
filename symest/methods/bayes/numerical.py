"""The posterior where the evidence has no closed form: each result is an integral, and with data a number."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from ...derivation import Result, Sentence, sentence
from ...formula import functions
from ...formula import tree as t
from ...formula.context import POSITIVE, Range, Variable
from ...formula.numerals import rounded
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Value, plain, times
from ...judge.claims import Comparison
from ...kernel.facts import Undecided
from .evidence import kernel_of
from .factors import separate
from .moments import estimator, expectation, variance
from .rule import Joint, record_evidence
from .tails import heavy_end
from .workings import DATA, Workings, over_all

if TYPE_CHECKING:
    from ...numerics.quadrature import Grid

MAX_CHECKED_ROWS = 200  # the judge's own quadrature, in high precision, is too slow for a longer product


class Quadrature:
    """The page's posterior is `kernel` over its integral."""

    def __init__(self, work: Workings, joint: Joint) -> None:
        self.work, self.page, self.joint, self.ranges = work, work.page, joint, joint.region.ranges
        self.names = work.problem.parameters
        self.inside = [t.call("indicator", link) for link in joint.region.couplings]
        self.kernel = t.mul(separate(work, joint.product, self.names).kernel, *self.inside)
        self.is_improper = self.is_normalised = False

    @cached_property
    def grid(self) -> Grid | None:
        return self.work.grid(self.kernel, self.ranges)

    @property
    def is_fixed(self) -> bool:
        return self.work.values_for(self.kernel, self.ranges) is not None

    def write_evidence(self) -> None:
        work, page, joint = self.work, self.page, self.joint
        factors = kernel_of(work, joint.head, joint.product, self.names, {}, square=False)
        self.kernel = tidy(t.mul(factors.kernel, *self.inside))
        scale, mass = factors.constant, page.fresh("Z", "K", "A")
        integral = over_all(self.kernel, self.ranges)
        discrete = int(all(range.integer or range.values for range in self.ranges.values()))
        page.declare(Variable(mass, POSITIVE, "statistic"))
        page.say("evidence.normalise", discrete=discrete)
        page.given(t.equal(work.density(DATA), tidy(scale * mass)), t.equal(mass, integral))
        if not self._is_seen and (why := self._divergence(0)):
            page.say(why.key, **why.slots)
            self.is_improper = True
            return
        if self.is_fixed and not self.grid:
            raise Undecided(sentence("evidence.unsettled"))
        page.say("evidence.numerical", discrete=discrete, solved=int(self.is_fixed))
        formula, number = work.spelt_out(tidy(factors.constant * integral)), None
        work.abbreviations[mass] = work.spelt_out(integral)
        if self.grid:
            value = functions.exp(Fraction(self.grid.log_total))
            self._show(t.chain(mass, "approx", rounded(value)), integral)
            page.fix({mass.text: value})
            if (constant := work.value(scale)) is not None and scale != ONE and joint.prior.standing == "proper":
                page.say("evidence.with_constant")
                page.let(work.density(DATA), scale * mass)
                page.show(t.chain(work.density(DATA), "approx", rounded(times(constant, value))))
            number = None if constant is None else plain(times(constant, value))
        record_evidence(work, joint, Result("numeric", formula, value=number), scale * mass)
        if work.wants("mmse", "predictive"):
            self._write_posterior(mass)
        self.is_normalised = True

    def _write_posterior(self, mass: Name) -> None:
        work, page, head = self.work, self.page, self.work.posterior(*self.names)
        page.section("posterior", sentence("posterior.heading"))
        constant = separate(work, self.joint.product, self.names).constant
        page.let(head, self.joint.head / (constant * mass))
        density = 1 / mass * self.kernel
        page.say("posterior.substitute", cancels=int(constant != ONE))
        page.show(t.equal(head, density), beside=self.joint.region.relations)
        page.let(head, density)
        if not self.grid and self.joint.prior.standing != "proper":
            page.say("posterior.if_finite", mass=mass)
        closed = work.closed(density, self.joint.region.relations)
        expression = closed.expression
        if self.grid:
            expression = work.closed(self.kernel).expression
            expression = expression and expression / page.sympy(rounded(page.value(mass), 15))
        page.results["posterior"] = replace(closed, status="numeric", expression=expression)

    def write_mean(self, name: Name) -> None:
        value = self.grid.mean(self.names.index(name)) if self.grid else None
        heads = (estimator(name, "MMSE"), expectation(name))
        self._moment(f"mmse.{name.text}", heads, name, name, 1, value, sentence("mmse.no_mean", name=name))
        if (found := self.page.results[f"mmse.{name.text}"].value) is not None:
            self.page.fix({heads[0].text: Fraction(found)})

    def write_variance(self, name: Name) -> None:
        value = self.grid.variance(self.names.index(name)) if self.grid else None
        weight, verdict = (name - estimator(name, "MMSE")) ** 2, sentence("mmse.no_variance", name=name)
        self._moment(f"posterior_variance.{name.text}", (variance(name),), name, weight, 2, value, verdict)

    def quantiles(self, name: Name, levels: Sequence[float]) -> Sequence[Value] | None:
        return [self.grid.quantile(self.names.index(name), level) for level in levels] if self.grid else None

    def marginal_density(self, name: Name) -> tuple[Formula, Range] | None:
        return (self.work.posterior(name), self.ranges[name]) if self._is_checkable else None

    @property
    def _is_seen(self) -> bool:
        return bool(self.grid and self.grid.tails_seen)

    @property
    def _is_checkable(self) -> bool:
        folds = [node for node in self.kernel.walk() if isinstance(node, t.Fold)]
        if any(getattr(node, "function", "") == "abs" for fold in folds for node in fold.walk()):
            return False  # a kink at each observation
        if self.grid and self.grid.peaks(0) > 1:
            return False  # the judge's quadrature is centred on one peak
        return len(self.names) == 1 and all(self.page.value(fold.high) <= MAX_CHECKED_ROWS for fold in folds)

    def _moment(
        self,
        key: str,
        heads: tuple[Formula, ...],
        name: Name,
        weight: Formula,
        order: int,
        value: float | None,
        verdict: Sentence,
    ) -> None:
        work, page = self.work, self.page
        integral = over_all(weight * work.posterior(*self.names), self.ranges)
        if value is not None and not self._is_seen and self._divergence(order):
            value = None
        if value is not None:
            signs = ("=",) * len(heads) + ("approx",)
            page.say("mmse.numerically", name=name if self.names[1:] else None)
            self._show(t.Relation((*heads, integral, rounded(Fraction(value))), signs), integral)
        else:
            if order == 1 and len(self.names) > 1:
                page.say("mmse.of", name=name)
            page.given(t.equal(*heads, integral))
            if why := self._divergence(order):
                work.rule_out(key, verdict, why)
                return
            if self.grid:
                raise Undecided(sentence("evidence.unsettled"))
            page.say("mmse.later")
            page.paragraph()
        page.results[key] = Result("numeric", integral, value=value)

    def _show(self, relation: Relation, integral: Formula) -> None:
        """The judge's quadrature shares nothing with ours, and repeats the work wherever it is able to."""
        self.work.corroborate(relation, *[Comparison(integral, "approx", relation.sides[-1])] * self._is_checkable)

    def _divergence(self, order: int) -> Sentence | None:
        (name, range), *others = self.ranges.items()
        if others or not (found := heavy_end(self.work, self.kernel, name, range, order)):
            return None
        return sentence("evidence.heavy", name=name, end=found[0], power=found[1], discrete=int(range.integer))
