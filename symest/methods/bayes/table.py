"""A prior with a few values: Bayes' rule row by row."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import product

from ...calculus.marginalise.factors import worked_out
from ...calculus.marginalise.integration import DATA, Integration, Weight
from ...density import LogDensity
from ...derivation import Phrase, sentence
from ...formula import tree as t
from ...formula.numerals import numeral, rounded
from ...formula.tidy import ONE, ZERO, tidy
from ...formula.tree import Formula, Name, Relation
from ...frozen import frozen
from ...kernel.answers import Answer
from ...kernel.averages import Quantiles, exact_average, largest_row, listed_quantiles, variance_answer
from ...kernel.facts import Fact, Undecided
from ...kernel.posteriors import (
    bayes_rule,
    by_cases,
    evidence_answer,
    integrated,
    over_all,
    posterior_answer,
    product_of,
    weighted,
)
from .estimates import Mean, by_second_moment, estimator, expectation, variance
from .rule import Joint, impossible, record_evidence, with_counts

MAX_ROWS = 200
MAX_DENOMINATOR = 10**4


@frozen
class Row:
    """`weight` is prior times likelihood, as a number or by its name."""

    at: dict[Formula, Formula]
    prior: Formula
    likelihood: Formula
    weight: Formula


class Listed:
    """Means under a density with listed values, as plain sums."""

    def __init__(self, work: Integration, density: LogDensity) -> None:
        self.work, self.density = work, density

    def average(self, heads: tuple[Formula, ...], body: Formula, *event: Relation) -> Mean:
        context = self.work.page.context
        weight = by_cases(context, weighted(context, self.density, body, *event))
        total = over_all(weight.claim.formula, weight.claim.ranges)
        total = numeral(value) if type(value := self.work.value(total)) is Fraction else total
        found = integrated(context, weight, list(weight.claim.ranges), ONE, weight.claim.formula, total)
        self.work.page.state(found, *heads)
        return exact_average(context, found)

    def chance(self, heads: tuple[Formula, ...], event: Sequence[Relation]) -> Mean:
        return self.average(heads, ONE, *event)


class BayesTable:
    def __init__(self, work: Integration, joint: Joint) -> None:
        if work.unknowns != work.problem.parameters:
            raise Undecided(sentence("arrays.dependent"))
        self.work, self.page, self.joint, self.names = work, work.page, joint, work.problem.parameters
        self.head, self.evidence = joint.head.children()[0], work.density(DATA)
        points = list(product(*(joint.region.ranges[name].values for name in self.names)))
        if len(points) > MAX_ROWS:
            raise Undecided(sentence("table.too_long", limit=MAX_ROWS))
        self.rows = [self._row(dict(zip(self.names, point)), k + 1, len(points)) for k, point in enumerate(points)]
        self.total = self._number(t.add(*(row.weight for row in self.rows)))
        self.weight = by_cases(work.page.context, joint.weight)
        self.mass = self._summed(self.weight, self.total)

    def _summed(self, weight: Weight, formula: Formula) -> Weight:
        return integrated(self.page.context, weight, self.names, ONE, weight.claim.formula, formula)

    @cached_property
    def posterior(self) -> LogDensity:
        density = t.add(*(t.mul(self._share(row), *self._indicators(row)) for row in self.rows))
        if len(self.names) == 1:
            cases = ((self._share(row), t.equal(*next(iter(row.at.items())))) for row in self.rows)
            density = t.Cases((*cases, (ZERO, None)))
        return bayes_rule(self.page.context, self.weight, self.mass, density)

    def _row(self, at: dict[Formula, Formula], k: int, count: int) -> Row:
        work, joint = self.work, self.joint
        allowed = (t.call("indicator", link) for link in joint.prior.region.couplings)
        prior = self._number(worked_out(t.substitute(t.mul(*self._priors(at), *allowed), at)))
        likelihood = self._number(self._likelihood(at))
        weight = tidy(t.Mul((prior, likelihood), dots=True))
        if count > 1 and not joint.in_numbers:
            weight = work.name(self.page.fresh(f"w_{k}", f"q_{k}"), weight)
        return Row(at, prior, likelihood, self._number(weight))

    def _likelihood(self, at: dict[Formula, Formula]) -> Formula:
        there = t.substitute(self.page.context.definitions[self.head], at)
        return with_counts(self.work, there) if self.joint.in_numbers else worked_out(there)

    def _priors(self, at: dict[Formula, Formula]) -> list[Formula]:
        """A table's entry is looked up, since its values may be symbols."""
        chosen = []
        for density in self.joint.prior.densities:
            cases = density.cases if isinstance(density, t.Cases) else ()
            entries = (chance for chance, when in cases if when and at.get(when.sides[0]) == when.sides[1])
            chosen.append(next(entries, density))
        return chosen

    def _number(self, formula: Formula) -> Formula:
        value = None if t.free_names(formula) else self.work.value(formula)
        return numeral(value) if type(value) is Fraction else formula

    def _cell(self, formula: Formula) -> Formula:
        """The value if there is one: exact if it is short."""
        if (value := self.work.value(formula)) is None:
            return formula
        return numeral(value) if type(value) is Fraction and value.denominator < MAX_DENOMINATOR else rounded(value)

    def _stated(self, formula: Formula) -> Formula:
        """`formula = value`, or the formula alone."""
        relation = self.work.with_value(formula, formula)
        return formula if len(set(relation.sides)) == 1 else self.page.checked(relation)

    def _share(self, row: Row) -> Formula:
        return ONE if len(self.rows) == 1 else self._number(row.weight / self.total)

    def _is_valued(self) -> bool:
        return self.work.value(self.total) is not None

    def write_evidence(self) -> None:
        work, page, rows = self.work, self.page, self.rows
        page.section("evidence", sentence("evidence.heading"))
        for row in rows:
            there: Formula = self.joint.head
            for name in self.names:
                there = t.At(there, name, row.at[name])
            page.checked(t.equal(there, row.weight))
        if len(rows) == 1:
            page.say("table.single", names=self.names)
        else:
            page.say("table.rows", names=self.names)
            self._write_rows()
            page.say("table.sum")
        terms = t.add(*(row.weight for row in rows))
        first = [self._likelihood(rows[0].at)] if len(rows) == 1 and rows[0].prior == ONE else []
        work.show(self.mass, self.evidence, *first, terms)
        if work.value(terms) == 0:
            impossible(work, self.mass)
        record_evidence(work, self.joint.prior, partial(evidence_answer, page.context, self.mass), self.total)

    def _write_rows(self) -> None:
        def weight(row: Row) -> Formula:
            return self._stated(row.weight) if isinstance(row.weight, Name) else self._cell(row.weight)

        header: list[Phrase] = [*self.names, *(sentence(f"table.{key}") for key in ("prior", "likelihood", "product"))]
        cells = ([*r.at.values(), self._cell(r.prior), self._cell(r.likelihood), weight(r)] for r in self.rows)
        self.page.table(header, cells)

    def write_posterior(self) -> None:
        work, page, head = self.work, self.page, self.work.posterior(*self.names)
        page.section("posterior", sentence("posterior.heading"))
        if len(self.rows) == 1:
            page.say("table.unmoved", names=self.names)
            event = (t.equal(*pair) for pair in self.rows[0].at.items())
            page.follow(self.posterior, t.equal(Name("P")(*event, given=[DATA]), ONE))
        else:
            page.say("table.divide")
            shares = (self._share(row) if self.joint.in_numbers else row.weight / self.evidence for row in self.rows)
            cells = ([*row.at.values(), self._stated(share)] for row, share in zip(self.rows, shares))
            page.table([*self.names, head], cells)
        page.let(head, product_of(self.posterior.claim))
        if work.wants("mmse", "predictive"):
            work.report(posterior_answer(page.context, work.problem, self.posterior))

    def _indicators(self, row: Row) -> list[Formula]:
        return [t.call("indicator", t.equal(name, value)) for name, value in row.at.items()]

    def write_mode(self) -> dict[Name, Fact[Answer]]:
        page, weights = self.page, [row.weight for row in self.rows]
        page.section("map", sentence("map.heading"))
        page.say("table.mode", single=int(len(weights) == 1))
        found = {name: largest_row(page.context, self.weight, name, weights) for name in self.names}
        for name, answer in found.items():
            if reason := answer.claim.result.reason:
                page.say(reason.key, **reason.slots)
            else:
                page.state(answer, estimator(name, "MAP"))
            if self.work.wants("map"):
                self.work.report(answer)
        if len(weights) > 1 and not self._is_valued():
            page.say("table.ties")
        return found

    def average(self, heads: tuple[Formula, ...], body: Formula, *event: Relation) -> Mean:
        work, page = self.work, self.page
        inside = tidy(t.mul(body, *(t.call("indicator", each) for each in event)))
        values = [(self._number if event else tidy)(worked_out(t.substitute(inside, row.at))) for row in self.rows]
        if len(self.rows) == 1 or self.joint.in_numbers:
            pairs = [(value, share) for value, row in zip(values, self.rows) if (share := self._share(row)) != ZERO]
            shown = exact = t.add(*(t.Mul(pair, dots=True) for pair in pairs)) if pairs[1:] else tidy(t.mul(*pairs[0]))
        else:
            top = tidy(t.add(*(value * row.weight for value, row in zip(values, self.rows))))
            shown, exact = 1 / self.evidence * t.Group(top), top / self.total
        weight = by_cases(page.context, weighted(page.context, self.posterior, body, *event))
        found = exact_average(page.context, self._summed(weight, self._number(exact)))
        for head in heads:
            page.let(head, found.claim.formula)
        work.show(found, *heads, shown)
        return found

    def chance(self, heads: tuple[Formula, ...], event: Sequence[Relation]) -> Mean:
        return self.average(heads, ONE, *event)

    def variance(self, name: Name, mean: Mean) -> Fact[Answer]:
        work, page = self.work, self.page
        if len({t.substitute(mean.claim.body, row.at) for row in self.rows}) > 1:
            return by_second_moment(work, self, name, mean, simplify=self.joint.in_numbers)
        with page.quietly():
            second = self.average((expectation(name**2),), mean.claim.body**2)
        page.say("table.certain", name=name)
        page.state(answer := variance_answer(page.context, work.problem, name, mean, second, ZERO), variance(name))
        return answer

    def quantiles(self, body: Formula, levels: Sequence[Fraction]) -> Fact[Quantiles] | None:
        values = self.work.values_for(t.Listing((body, self.posterior.claim.formula)), self.joint.region.ranges)
        return None if values is None else listed_quantiles(self.page.context.fix(values), self.posterior, body, levels)
