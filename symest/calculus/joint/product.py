"""Multiplies the observations' densities: the algebra of the likelihood, with nothing displayed yet."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import sympy

from ...algebra.signs import sign
from ...algebra.sums import Summation
from ...density.cases import cases_of
from ...density.powers import Power
from ...formula import tree as t
from ...formula.context import Range
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Relation
from ...frozen import frozen
from ...kernel.supports import moving_ends
from ...model.problem import Sample
from ...narrate.page import Page
from .factors import Factoriser, log_terms, merged, product_of, signed, times
from .statistics import Forms, NamedSum, Statistics, assembled
from .summary import over
from .support import condition, moving_ranges


@frozen
class Observation:
    """One sample's density as `declared`, as the `factor` that is multiplied, and as `powers`.

    `ends` are those of its support that move with the parameters. `identities` lead from `declared` to `factor`, given
    that each of `switches` is 0 or 1.
    """

    sample: Sample
    declared: Formula
    factor: Formula
    powers: list[Power]
    ends: list[tuple[Formula, Range]]
    identities: tuple[Relation, ...]
    switches: tuple[Formula, ...]

    @property
    def closes_an_end(self) -> bool:
        declared = dict(zip(self.sample.distribution.variates, self.sample.distribution.support))
        return any(
            ends.low
            and ends.low_closed > declared[x].low_closed
            or ends.high
            and ends.high_closed > declared[x].high_closed
            for x, ends in self.ends
        )


@dataclass
class Product:
    """The likelihood is `powers` · exp(`exponent`) · `folds`, where `support` holds.

    `fold_logs` are the logarithms of the folds. `data_powers` are the factors x^a that were read as exp(a log x).
    `vanishing` are the products free of the parameters that some data would make zero.
    """

    statistics: Statistics
    observations: list[Observation] = field(default_factory=list)
    powers: list[Power] = field(default_factory=list)
    exponent: list[NamedSum] = field(default_factory=list)
    folds: list[Formula] = field(default_factory=list)
    fold_logs: list[Formula] = field(default_factory=list)
    data_powers: list[Power] = field(default_factory=list)
    support: list[Relation] = field(default_factory=list)
    vanishing: list[Formula] = field(default_factory=list)

    @property
    def page(self) -> Page:
        return self.statistics.page

    def include(self, sample: Sample) -> None:
        page, statistics = self.page, self.statistics
        summation = statistics.summation(sample)
        ends = moving_ranges(sample, statistics)
        factoriser = Factoriser(page, summation)
        declared, law, table = _density(sample), sample.distribution, sample.distribution.table
        cases = [(ONE, declared)] if table else cases_of(law, statistics.problem.parameters, page.context)
        powers = merged(page, (power for share, part in cases for power in factoriser.powers(part, share)))
        identities = () if table or cases[1:] else tuple(dict.fromkeys(factoriser.identities))
        factor = product_of(page, _in_order(summation, powers)) if identities else declared
        if cases[1:]:
            factor = t.mul(*(part**share for share, part in cases))
        switches = tuple(dict.fromkeys(factoriser.switches))
        self.observations.append(Observation(sample, declared, factor, powers, ends, identities, switches))
        self._counts(sample)
        unsplit, constant, summed = [], [], []
        for power in powers:
            base = page.sympy(power.base)
            if summation.is_mixed(base):
                unsplit.append(power)
            elif (summation.varies(base) or power.base == t.E) and _is_constant(summation, base, power.exponent):
                constant.append(power)
            elif summation.varies(base) or power.base == t.E:
                self.data_powers += [power] * (power.base != t.E)
                self.exponent += statistics.total(sample, power.exponent * sympy.log(base))
            else:
                summed.append(Power(power.base, self._summed(sample, power.exponent)))
        self.powers += self._bracketed(summation, summed)
        for group in filter(None, (unsplit, constant)):
            self.folds.append(over(sample, "prod", product_of(page, group)))
            self.fold_logs += [self._log_of_fold(sample, power) for power in group]
        self.vanishing += [
            over(sample, "prod", product_of(page, [each])) for each in constant if self._may_vanish(each)
        ]
        self.support += [condition(statistics, end) for end in moving_ends(statistics.problem) if end.sample == sample]

    def _counts(self, sample: Sample) -> list[Formula]:
        table = sample.distribution.table
        return [self.statistics.sum_of(sample, self.page.sympy(_is(sample, value))) for value, _ in table]

    def counted(self, observation: Observation) -> Formula:
        """A table's probabilities, each to the power of its count."""
        pairs = zip(observation.sample.distribution.table, self._counts(observation.sample))
        return t.mul(*(probability**count for (_, probability), count in pairs))

    @property
    def combines(self) -> bool:
        """Whether the data stand in some exponent."""
        return bool(self.exponent) or any(s.kind in ("sum", "count") for s in self.statistics.found.values())

    @property
    def keeps_data(self) -> bool:
        """Whether some sum or product still ties a parameter to the single observations."""
        problem = self.statistics.problem
        observed, unknown = ({name.text for name in problem.named(role)} for role in ("observed", "parameter"))
        parts = (
            *self.folds,
            *(piece.reduced for piece in self.exponent),
            *(self.page.write(p.exponent) for p in self.powers),
        )
        folds = (t.free_names(node) for part in parts for node in part.walk() if isinstance(node, t.Fold))
        return any(names & observed and names & unknown for names in folds)

    def _summed(self, sample: Sample, exponent: Any) -> Any:
        page = self.page
        total = page.sympy(assembled(page, self.statistics.total(sample, exponent)).reduced)
        # The counts of a whole table add up to the sample size.
        counts = self._counts(sample)
        shares = {total.coeff(page.sympy(count)) for count in counts}
        if len(shares) == 1:
            total = sympy.expand(total + shares.pop() * page.sympy(sample.count - t.add(*counts)))
        return total

    def _log_of_fold(self, sample: Sample, power: Power) -> Formula:
        page, summation = self.page, self.statistics.summation(sample)
        coefficient, inside = summation.pull_out(power.exponent)
        if inside != 1 and self._may_vanish(power):  # 0^0 is 1, but 0 log 0 has no value
            return over(sample, "sum", t.call("log", product_of(page, [power])))
        return times(page, coefficient, over(sample, "sum", log_terms(page, [Power(power.base, inside)])[0]))

    def _may_vanish(self, power: Power) -> bool:
        """A binomial coefficient, like every special function in a density, is positive on the support."""
        if isinstance(power.base, t.Call) or self.statistics.is_unknown(power.base):
            return False
        return not sign(power.base, self.page.context).positive

    def _bracketed(self, summation: Summation, powers: list[Power]) -> list[Power]:
        """Constants with the same exponent share a bracket, and join a scale that has it too: (2πσ²)^(-N/2)."""
        page, is_unknown = self.page, summation.is_unknown
        groups: dict[Any, list[Power]] = {}
        for k, power in enumerate(powers):
            is_scale = isinstance(power.base, t.Name) and signed(page, power.exponent)[0]
            joins = is_scale or not is_unknown(page.sympy(power.base))
            groups.setdefault(power.exponent if joins else (k,), []).append(power)
        collected = []
        for group in groups.values():
            if len(group) > 1 and not all(is_unknown(page.sympy(power.base)) for power in group):
                group = [replace(group[0], base=page.write(page.sympy(t.mul(*(power.base for power in group)))))]
            collected += group
        return collected

    def formulas(self) -> tuple[Forms, Forms]:
        """The product and its logarithm."""
        page, powers = self.page, merged(self.page, self.powers)
        exponents = assembled(page, self.exponent)
        logs = sorted(log_terms(page, powers), key=lambda term: not self.statistics.is_unknown(term))
        products = (product_of(page, powers, *[t.call("exp", e)] * bool(self.exponent), *self.folds) for e in exponents)
        return Forms(*products), Forms(*(tidy(t.add(*logs, e, *self.fold_logs)) for e in exponents))


def _in_order(summation: Summation, powers: list[Power]) -> list[Power]:
    """The normalising constant first, and one exponential last: exp(y (a + b x)) for exp(a y) exp(b x y)."""
    exponents = [power.exponent for power in powers if power.base == t.E]
    others = [power for power in powers if power.base != t.E]
    indices = {index.name for index in summation.indices}
    others.sort(key=lambda power: summation.varies(power.exponent) or bool(indices & t.free_names(power.base)))
    return others + [Power(t.E, sympy.factor_terms(sympy.Add(*exponents)))] * bool(exponents)


def _is_constant(summation: Summation, *parts: Any) -> bool:
    """A function of the data that is free of the parameters."""
    return any(map(summation.varies, parts)) and not any(map(summation.is_unknown, parts))


def _is(sample: Sample, value: Formula) -> Formula:
    return t.call("indicator", t.equal(sample.distribution.variates[0], value))


def _density(sample: Sample) -> Formula:
    distribution = sample.distribution
    if distribution.table:
        return t.mul(*(probability ** _is(sample, value) for value, probability in distribution.table))
    assert distribution.density is not None
    return distribution.density
