"""The classes of a model, and the model as one class sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from ...derivation import sentence
from ...formula.context import Range
from ...formula.evaluate import evaluate
from ...formula.tree import Apply, Fold, Formula, Index, Listing, Name, add, equal, free_names, number, substitute
from ...formula.values import Undefined, Value, entry
from ...frozen import frozen
from ...kernel.classes import Label
from ...kernel.facts import Fact, Undecided
from ...kernel.maxima import Maximum
from ...model.problem import Distribution, Problem, Sample
from ...narrate.page import Page


def written(label: Label) -> Formula:
    return label if isinstance(label, Name) else number(label)


def of_class(name: Name, label: Label | None) -> Name:
    """θ_k, or θ_1; and plain θ while one class is treated on its own."""
    return name if label is None else name.labelled(label.text if isinstance(label, Name) else str(label))


def hat(name: Name) -> Name:
    return name.accented("hat")


def parts(distribution: Distribution) -> Formula:
    """Every formula of the distribution, as one."""
    ends = [end for range in distribution.support for end in (range.low, range.high, *range.values) if end]
    return Listing(tuple(filter(None, (distribution.density, *distribution.arguments.values(), *ends))))


def restated(distribution: Distribution, changes: Mapping[Formula, Formula]) -> Distribution:
    def each(formulas: Iterable[Formula]) -> tuple[Formula, ...]:
        return tuple(substitute(formula, changes) for formula in formulas)

    def bounds(range: Range) -> Range:
        low, high = (end and substitute(end, changes) for end in (range.low, range.high))
        return replace(range, low=low, high=high, values=each(range.values))

    return replace(
        distribution,
        variates=each(distribution.variates),
        density=distribution.density and substitute(distribution.density, changes),
        support=tuple(map(bounds, distribution.support)),
        arguments=dict(zip(distribution.arguments, each(distribution.arguments.values()))),
        standard=dict(zip(distribution.standard, each(distribution.standard.values()))),
        table=tuple((substitute(value, changes), substitute(p, changes)) for value, p in distribution.table),
    )


@frozen
class Classes:
    """`label` is c_n, and `per_class` are the names that it indexes. `labels` is empty while K is a symbol.

    The letter `k` stands for any class, `probability` is the P of P(c = k | x), and `density` the p of p(x | c = k).
    """

    problem: Problem
    label: Index
    labels: tuple[Fraction, ...]
    count: Formula
    per_class: tuple[Name, ...]
    k: Name
    probability: Name
    density: Name
    fit: Fact[Maximum] | None

    @staticmethod
    def of(page: Page, problem: Problem, fit: Fact[Maximum] | None) -> Classes:
        nodes = [node for sample in problem.samples for node in parts(sample.distribution).walk()]
        indexed = [node for node in nodes if isinstance(node, Index) and _is_per_class(problem, node)]
        unseen = [s for s in problem.samples if s.distribution.discrete and s.names[0].text not in problem.classify][:1]
        found = {node.indices[0] for node in indexed} or {sample.distribution.variates[0] for sample in unseen}
        label = found.pop() if len(found) == 1 else None
        if not isinstance(label, Index) or len({(s.index, s.size, s.first) for s in problem.samples}) > 1:
            raise Undecided(sentence("classes.one_label"))
        per_class = tuple(name for name in problem.named("parameter", "known") if name[label] in indexed)
        labels = _labels(page, problem, label, per_class)
        count = number(len(labels)) if labels else _count(problem, label, per_class)
        k = next(iter(fit.claim.indices.values() if fit else ()), None) or page.fresh("k", "j", "m")
        densities = (head.function for head in page.context.definitions if isinstance(head, Apply) and head.given)
        density = next((name for name in densities if isinstance(name, Name)), None) or page.fresh("p", "f", "q")
        return Classes(problem, label, labels, count, per_class, k, page.fresh("P", "Q", "W"), density, fit)

    @property
    def name(self) -> Name:
        assert isinstance(self.label.base, Name)
        return self.label.base

    @property
    def index(self) -> Name:
        return self.problem.samples[0].index

    @property
    def size(self) -> Name:
        return self.problem.samples[0].size

    @property
    def sample(self) -> Sample | None:
        """That of the labels, if they have a distribution."""
        return next((sample for sample in self.problem.samples if self.name in sample.names), None)

    @property
    def features(self) -> tuple[Sample, ...]:
        return tuple(sample for sample in self.problem.samples if self.name not in sample.names)

    @cached_property
    def sequences(self) -> tuple[Name, ...]:
        """What each observation has, besides its label."""
        return tuple(name for name in self.problem.named("observed", "covariate") if name != self.name)

    @cached_property
    def rows(self) -> dict[Fraction, list[int]] | None:
        """The positions of each class's observations."""
        if (data := self.problem.values.get(self.name.text)) is None:
            return None
        found: dict[Fraction | int, list[int]] = {label * data.denominator: [] for label in self.labels}
        for position, numerator in enumerate(data.numerators):
            found[numerator].append(position)
        return dict(zip(self.labels, found.values()))

    @property
    def new_point(self) -> tuple[Name, ...]:
        """What is given of the new observation."""
        return tuple(name for name in self.sequences if name.text in self.problem.classify)

    def conditional(self, label: Label) -> Formula:
        """p(x | c = k), which is given any covariates too."""
        covariates = self.problem.named("covariate")
        given = [*(name for name in self.new_point if name in covariates), equal(self.name, written(label))]
        return self.density(*(name for name in self.new_point if name not in covariates), given=given)

    @property
    def is_exact(self) -> bool:
        """Whether no estimate was found numerically."""
        return not self.fit or all(each.status != "numeric" for each in self.fit.claim.estimates.values())

    @cached_property
    def values(self) -> dict[str, Value]:
        """The known values and the estimates, those of a class under names such as θ_1."""
        sequences = {name.text for name in (self.name, *self.sequences)}
        point = self.fit.claim.point if self.fit else {}
        values = {text: value for text, value in {**self.problem.values, **point}.items() if text not in sequences}
        for name in (name for name in self.per_class if name.text in values):
            members = values.pop(name.text)
            for place, label in enumerate(self.labels, 1):
                with suppress(Undefined):
                    values[of_class(name, label).text] = entry(members, [place])
        return values

    def share(self, label: Label) -> Name:
        """P_k, the probability of the class before the features are seen."""
        return of_class(self.probability, label)

    def total(self, term: Callable[[Label], Formula], letter: Name) -> Formula:
        """The sum over all classes."""
        if not self.labels:
            return Fold("sum", term(letter), letter, number(1), self.count)
        first, last = self.labels[0], self.labels[-1]
        if len(self.labels) > 2 and self.labels == tuple(first + step for step in range(len(self.labels))):
            return Fold("sum", term(letter), letter, number(first), number(last))
        return add(*map(term, self.labels))


def _is_per_class(problem: Problem, node: Index) -> bool:
    variable = problem.variables.get(node.base.text) if isinstance(node.base, Name) else None
    return bool(variable and variable.length and variable.role in ("parameter", "known"))


def _count(problem: Problem, label: Index, per_class: tuple[Name, ...]) -> Formula:
    highest = problem.variables[next(iter(free_names(label.base)))].range.high
    count = problem.variables[per_class[0].text].length[0] if per_class else highest
    if count is None:
        raise Undecided(sentence("classes.one_label"))
    return count


def _labels(page: Page, problem: Problem, label: Index, per_class: tuple[Name, ...]) -> tuple[Fraction, ...]:
    """Those that the labels' distribution allows, or else those of the data."""
    context = page.context.fix(problem.values)
    supports = [s.distribution.support[0] for s in problem.samples if s.distribution.variates == (label,)]
    try:
        if supports and supports[0].values:
            return tuple(sorted(evaluate(value, context) for value in supports[0].values))
        if supports and supports[0].low and supports[0].high:
            low, high = (int(evaluate(end, context)) for end in (supports[0].low, supports[0].high))
            return tuple(map(Fraction, range(low, high + 1)))
        data = evaluate(label.base, context)
        return tuple(Fraction(numerator, data.denominator) for numerator in sorted(set(data.numerators)))
    except Undefined:
        return ()
