"""A prior with a few values: Bayes' rule row by row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, product

from ...derivation import Phrase, Result, sentence
from ...formula import tree as t
from ...formula.context import Range
from ...formula.numerals import numeral, rounded
from ...formula.tidy import ONE, ZERO, tidy
from ...formula.tree import Formula, Name
from ...formula.values import Value, compare, real
from ...judge.claims import Comparison
from ...kernel.facts import Undecided
from .factors import worked_out
from .moments import estimator, expectation, subtract_square, variance
from .rule import Joint, impossible, record_evidence, with_counts
from .workings import DATA, Workings

MAX_ROWS = 200
MAX_DENOMINATOR = 10**4


@dataclass(frozen=True)
class Row:
    """`weight` is prior times likelihood, as a number or by its name."""

    at: dict[Formula, Formula]
    prior: Formula
    likelihood: Formula
    weight: Formula


class Table:
    def __init__(self, work: Workings, joint: Joint) -> None:
        assert work.likelihood is not None
        self.work, self.page, self.joint, self.names = work, work.page, joint, work.problem.parameters
        self.head, self.evidence = work.likelihood.head, work.density(DATA)
        points = list(product(*(joint.region.ranges[name].values for name in self.names)))
        if len(points) > MAX_ROWS:
            raise Undecided(sentence("table.too_long", limit=MAX_ROWS))
        self.rows = [self._row(dict(zip(self.names, point)), k + 1, len(points)) for k, point in enumerate(points)]
        self.total = self._number(t.add(*(row.weight for row in self.rows)))

    def _row(self, at: dict[Formula, Formula], k: int, count: int) -> Row:
        work, joint = self.work, self.joint
        allowed = (t.call("indicator", link) for link in joint.region.couplings)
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
        page.let(self.evidence, terms)
        first = [self._likelihood(rows[0].at)] if len(rows) == 1 and rows[0].prior == ONE else []
        page.show(work.with_value(self.evidence, *first, terms))
        if work.value(terms) == 0:
            impossible(work, self.joint.prior)
        record_evidence(work, self.joint, work.closed(self.total), self.total)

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
            page.given(t.equal(Name("P")(*(t.equal(*pair) for pair in self.rows[0].at.items()), given=[DATA]), ONE))
        else:
            page.say("table.divide")
            shares = (self._share(row) if self.joint.in_numbers else row.weight / self.evidence for row in self.rows)
            cells = ([*row.at.values(), self._stated(share)] for row, share in zip(self.rows, shares))
            page.table([*self.names, head], cells)
        density = t.add(*(t.mul(self._share(row), *self._indicators(row)) for row in self.rows))
        if len(self.names) == 1:
            cases = ((self._share(row), t.equal(*next(iter(row.at.items())))) for row in self.rows)
            density = t.Cases((*cases, (ZERO, None)))
        page.let(head, density)
        if work.wants("mmse", "predictive"):
            page.results["posterior"] = work.closed(density)

    def _indicators(self, row: Row) -> list[Formula]:
        return [t.call("indicator", t.equal(name, value)) for name, value in row.at.items()]

    def write_mode(self) -> None:
        work, page, rows = self.work, self.page, self.rows
        page.section("map", sentence("map.heading"))
        page.say("table.mode", single=int(len(rows) == 1))
        if len(rows) > 1 and self._is_valued():
            top = max((work.value(row.weight) for row in rows), key=real)
            rows = [row for row in rows if _is_tied(work.value(row.weight), top)]
        for name in self.names:
            values = tuple(dict.fromkeys(row.at[name] for row in rows))
            if len(values) > 1 and self._is_valued():
                reason = sentence("table.tie", name=name, values=values)
                page.say(reason.key, **reason.slots)
                result = Result("not unique", t.Listing(values, "{}"), maximum="global", reason=reason)
            else:
                formula = values[0] if len(values) == 1 else self._by_cases(name)
                page.define(estimator(name, "MAP"), formula)
                result = replace(work.closed(formula), maximum="global")
            page.results[f"map.{name.text}"] = result
        if len(self.rows) > 1 and not self._is_valued():
            page.say("table.ties")

    def _by_cases(self, name: Name) -> Formula:
        """The first row whose weight is at least that of every later one."""
        cases: list[tuple[Formula, t.Relation | None]] = []
        for k, row in enumerate(self.rows[:-1]):
            later = [other.weight for other in self.rows[k + 1 :]]
            cases.append((row.at[name], t.chain(row.weight, ">=", t.call("max", *later) if later[1:] else later[0])))
        return t.Cases((*cases, (self.rows[-1].at[name], None)))

    def average(self, head: Formula, body: Formula, *before: Formula) -> Formula:
        """Displays the posterior mean of `body`, and returns it."""
        work, page = self.work, self.page
        values = [worked_out(t.substitute(body, row.at)) for row in self.rows]
        if len(self.rows) == 1 or self.joint.in_numbers:
            pairs = [(value, share) for value, row in zip(values, self.rows) if (share := self._share(row)) != ZERO]
            shown = exact = t.add(*(t.Mul(pair, dots=True) for pair in pairs)) if pairs[1:] else pairs[0][0]
        else:
            top = tidy(t.add(*(value * row.weight for value, row in zip(values, self.rows))))
            shown, exact = 1 / self.evidence * t.Group(top), top / self.total
        page.let(head, shown)
        chain = work.with_value(head, shown)
        page.conclude(
            [t.Relation((*before, *chain.sides), ("=",) * len(before) + chain.signs)],
            *(Comparison(*link) for link in chain.links()),
        )
        page.let(head, result := self._number(exact))
        return result

    def write_mean(self, name: Name) -> None:
        mean = self.average(expectation(name), name, estimator(name, "MMSE"))
        self.page.results[f"mmse.{name.text}"] = self.work.closed(mean)

    def write_variance(self, name: Name) -> None:
        if len({row.at[name] for row in self.rows}) == 1:
            self.page.say("table.certain", name=name)
            self.page.define(variance(name), value := ZERO)
        else:
            self.page.say("mmse.second", name=name)
            self.average(expectation(name**2), name**2)
            value = subtract_square(self.work, name, simplify=self.joint.in_numbers)
        self.page.results[f"posterior_variance.{name.text}"] = self.work.closed(value)

    def marginal_density(self, name: Name) -> tuple[Formula, Range] | None:
        return None

    def quantiles(self, name: Name, levels: Sequence[float]) -> Sequence[Value] | None:
        pairs = [(self.work.value(row.at[name]), self.work.value(self._share(row))) for row in self.rows]
        if any(None in pair for pair in pairs):
            return None
        values, shares = zip(*sorted((float(real(value)), float(real(share))) for value, share in pairs))
        return [next(x for x, below in zip(values, accumulate(shares)) if below >= level - 1e-12) for level in levels]


def _is_tied(value: Value, top: Value) -> bool:
    exact = type(value) is Fraction and type(top) is Fraction
    return compare(value, top) == 0 if exact else bool(real(top) - real(value) <= real(top) * 1e-30)
