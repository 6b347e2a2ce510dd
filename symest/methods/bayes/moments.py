"""Means under a density in closed form: by symmetry, by a standard integral, or else by quadrature."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from ...algebra.integrals import reduced
from ...algebra.rewriting import shortest
from ...calculus.joint.summary import nodes
from ...calculus.marginalise.factors import fraction, separate
from ...calculus.marginalise.integration import Integration, Weight
from ...calculus.marginalise.region import confine, is_empty, open_spans, solved
from ...calculus.marginalise.stages import closed_order, finite_total, integrate_out
from ...calculus.marginalise.standard import Evaluation
from ...density import LogDensity
from ...formula import tree as t
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name, Relation
from ...kernel.answers import Answer
from ...kernel.averages import Quantiles, exact_average, standard_quantiles, variance_answer
from ...kernel.facts import Fact
from ...kernel.posteriors import integrated, on_empty_region, on_region, over, over_all, reweighted, weighted
from ...numerics.quantiles import SHARES
from .estimates import MAX_SHOWN, Mean, Posterior, by_second_moment, variance
from .posterior import Marginal

CENTRES = {"Normal": 0, "StudentT": 1}  # the symmetric families, and which argument is the centre


class ClosedForm:
    """`head` names the density. `marginals` has those of the parameters that have a closed form of their own."""

    def __init__(
        self,
        work: Integration,
        density: LogDensity,
        head: Formula,
        marginals: Mapping[Name, Marginal],
        numerical: Callable[[], Posterior],
    ) -> None:
        self.work, self.page, self.density, self.head = work, work.page, density, head
        self.marginals, self.numerical = marginals, numerical

    def own(self, *formulas: Formula) -> Marginal | None:
        """The marginal of the one parameter that they hold."""
        names = [name for name in self.work.problem.parameters if name.text in t.free_names(t.Listing(formulas))]
        return self.marginals.get(names[0]) if len(names) == 1 else None

    def centre(self, body: Formula) -> Formula | None:
        """If it is a parameter whose density is symmetric."""
        named = (own := self.own(body)) and own.name == body and own.named
        if named and not named.truncated and named.family in CENTRES:
            return self.page.write(named.arguments[CENTRES[named.family]])
        return None

    def average(self, heads: tuple[Formula, ...], body: Formula) -> Mean:
        own, found = self.own(body), None
        if own and (centre := self.centre(body)):
            found = self._by_symmetry(own, heads, centre)
        elif own and self._is_standard(own, body):
            found = self._by_integral(own, heads, body)
        elif not own:
            found = self._jointly(heads, weighted(self.page.context, self.density, body), self.head)
        return exact_average(self.page.context, found) if found else self.numerical().average(heads, body)

    def variance(self, name: Name, mean: Mean) -> Fact[Answer]:
        own, square = self.own(body := mean.claim.body), mean.claim.body**2
        if own and (centre := self.centre(body)):
            return self._spread(own, mean, centre)
        product = square * weighted(self.page.context, self.density).claim.formula
        closed = self._is_standard(own, square) if own else closed_order(self.work, product, self.density.claim.ranges)
        if mean.claim.numeric or not closed:
            return self.numerical().variance(name, mean)
        return by_second_moment(self.work, self, name, mean, simplify=True)

    def chance(self, heads: tuple[Formula, ...], event: Sequence[Relation]) -> Mean:
        work, page, own = self.work, self.page, self.own(*event)
        weight = weighted(page.context, own.fact if own else self.density, ONE, *event)
        found, _ = solved(work, weight, named=False)
        if not found.couplings and not open_spans(work, found) or not found.couplings and not work.problem.has_data:
            with work.scope():
                work.assume(*open_spans(work, found))
                weight = on_region(page.context, work.problem, weight, found.ranges, (), *work.conditions)
                if empty := [name for name, range in found.ranges.items() if is_empty(work, range)]:
                    page.say("mmse.never")
                    page.state(nothing := on_empty_region(page.context, weight, empty[0]), *heads)
                    return exact_average(page.context, nothing)
                confine(work, found.ranges)
                total = self._jointly(heads, weight, work.posterior(own.name) if own else self.head)
            if total:
                for head in heads:
                    page.let(head, total.claim.formula)
                return exact_average(page.context, total)
        return self.numerical().chance(heads, event)

    def quantiles(self, body: Formula, levels: Sequence[Fraction]) -> Fact[Quantiles] | None:
        own = self.own(body)
        if not own or own.name != body or not own.law or own.law.claim.law.family not in SHARES:
            return self.numerical().quantiles(body, levels)
        values = self.work.values_for(own.density, {own.name: own.range})
        return None if values is None else standard_quantiles(self.page.context, own.law, levels, values)

    def _kernel(self, own: Marginal, body: Formula) -> Formula:
        return separate(self.work, body * own.kernel, [own.name]).kernel

    def _is_standard(self, own: Marginal, body: Formula) -> bool:
        return self.work.total(self._kernel(own, body), own.name, own.range).status != "unknown"

    def _integrated(self, own: Marginal, weight: Weight, value: Formula) -> Weight:
        kernel = weight.claim.body * own.kernel
        return integrated(self.page.context, weight, [own.name], own.scale, kernel, value, *self.work.conditions)

    def _by_symmetry(self, own: Marginal, heads: tuple[Formula, ...], centre: Formula) -> Weight:
        """The centre is the mean, if the tails are thin enough."""
        work, page, weight = self.work, self.page, weighted(self.page.context, own.fact, own.name)
        conditions = work.require(finite_total(work, weight, tidy(own.name - centre) * own.kernel, own.name))
        found = self._integrated(own, weight, centre)
        page.say("mmse.symmetric", name=own.name, centre=centre, conditions=conditions)
        for head in heads:
            page.let(head, centre)
        work.show(found, *heads, centre, *[work.spelt_out(centre)] * (work.value(centre) is None))
        return found

    def _spread(self, own: Marginal, mean: Mean, centre: Formula) -> Fact[Answer]:
        """The variance of a symmetric density, directly about its centre."""
        work, page, name, square = self.work, self.page, own.name, tidy(own.name - centre) ** 2
        assert own.named is not None
        weight = weighted(page.context, own.fact, square)
        total = finite_total(work, weight, square * own.kernel, name)
        conditions, value = work.require(total), self._ratio(own, total.value)
        second = exact_average(page.context, self._integrated(own, weight, value))
        answer = variance_answer(page.context, work.problem, name, mean, second, value)
        page.say(f"mmse.spread_{own.named.family}", name=name, conditions=conditions)
        page.let(integral := over(square * work.posterior(name), name, own.range), value)
        work.show(answer, variance(name), integral, value)
        return answer

    def _by_integral(self, own: Marginal, heads: tuple[Formula, ...], body: Formula) -> Weight:
        work, page, name = self.work, self.page, own.name
        factors = separate(work, body * own.kernel, [name])
        scale, kernel = own.scale if factors.constant == ONE else fraction(factors.constant, own.scale), factors.kernel
        weight = reweighted(page.context, weighted(page.context, own.fact, body), t.Mul((scale, kernel)))
        page.follow(weight, t.equal(*heads, tidy(scale * over(kernel, name, own.range))))
        total = finite_total(work, weight, kernel, name)
        conditions, evaluation = work.require(total), Evaluation(work, name, total, kernel)
        sides = evaluation.sides(scale)
        value = self._ratio(own, page.sympy(factors.constant) * total.value, fraction(scale, evaluation.value))
        found = integrated(page.context, weight, [name], scale, kernel, value, *work.conditions)
        steps = [evaluation.rearranged(scale)] if evaluation.is_rearranged else []
        steps = [step for step in steps + sides[:1] + sides[1:][-1:] if nodes(step) <= MAX_SHOWN]
        if evaluation.is_rearranged:
            evaluation.say_how()
        evaluation.explain()
        if conditions:
            page.say("evidence.provided", conditions=conditions)
        if t.free_names(value) and _gammas(sides[0]) > _gammas(value):
            page.say("mmse.recurrence")
        for head in heads:
            page.let(head, value)
        work.show(found, heads[0], *steps, value)
        return found

    def _jointly(self, heads: tuple[Formula, ...], weight: Weight, density: Formula) -> Weight | None:
        """Over one parameter after another. Only the outcome is shown."""
        work, page, old = self.work, self.page, weight.claim
        if old.ties or not (order := closed_order(work, old.formula, old.ranges)):
            return None
        inner, known = page.fresh("g", "h", "u"), dict(work.abbreviations)
        steps = [inner(*order[k:]) for k in range(len(order))]
        page.let(steps[0], old.formula)
        with page.quietly():
            total = integrate_out(work, weight, order, [*steps, heads[-1]])[-1].after
        value = t.substitute(total.claim.formula, work.defined_since(known))
        total = reweighted(page.context, total, lowest_terms(work, value))
        page.say("mmse.jointly", several=int(len(order) > 1))
        page.let(integral := over_all(tidy(old.body * density), old.ranges), total.claim.formula)
        for head in heads:
            page.let(head, total.claim.formula)
        work.show(total, *heads, integral, total.claim.formula)
        return total

    def _ratio(self, own: Marginal, total: Any, *others: Formula) -> Formula:
        """In its lowest terms; or over the normalising constant as it stands, if nothing much cancels."""
        lowest = reduced(total / own.total.reduced, self.work.sign)
        if lowest.is_rational_function():
            return self.page.write(shortest(lowest))
        over_mass = fraction(own.scale, self.page.write(reduced(total, self.work.sign)))
        return min(self.page.write(lowest), *others, over_mass, key=nodes)


def lowest_terms(work: Integration, formula: Formula) -> Formula:
    """With the Gamma functions cancelled, unless that makes it much longer."""
    lowest = reduced(work.page.sympy(formula), work.sign)
    written = work.page.write(shortest(lowest) if lowest.is_rational_function() else lowest)
    return written if nodes(written) <= nodes(formula) + 4 else formula


def _gammas(formula: Formula) -> int:
    return sum(isinstance(node, t.Call) and node.function in ("gamma", "beta") for node in formula.walk())
