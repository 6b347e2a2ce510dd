"""The likelihood of categorical data, in terms of the counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...derivation import Phrase, sentence
from ...errors import ModelError
from ...formula.context import Context, Variable, integers
from ...formula.evaluate import evaluate
from ...formula.numerals import numeral, stated
from ...formula.tree import Call, Fold, Formula, Name, Number, Relation, call, equal, free_names, number
from ...formula.values import Matrix, Undefined, Value
from ...kernel.facts import Undecided
from ...model.problem import Problem, Sample
from ...narrate.page import Page

MAX_ROWS = 20  # of a table with a row for each category


def at(vector: Name, index: Formula | int) -> Formula:
    """An entry, which is a number and so is not set in bold."""
    return Name(vector.text)[index]


def exact_and_rounded(value: Value) -> Formula:
    """`3/10 = 0.3`, for a cell of a table."""
    shown = stated(number(0), value)
    return shown.sides[1] if len(shown.sides) == 2 else replace(shown, sides=shown.sides[1:], signs=shown.signs[1:])


@dataclass(frozen=True)
class Categories:
    """A probability vector `p` with `size` entries, and the letters `k` and `j` that run over them."""

    p: Name
    size: Formula
    k: Name
    j: Name

    def sum(self, term: Formula, where: Relation | None = None) -> Formula:
        return Fold("sum", term, self.k, number(1), self.size, where)

    def product(self, factor: Formula) -> Formula:
        return Fold("prod", factor, self.k, number(1), self.size)


@dataclass(frozen=True)
class Counts:
    """`count` is N_k. `values` has what was given, with the counts in place of the observations.

    `probability` is the letter for the probability of data, and `density` that for a density of the parameter.
    """

    problem: Problem
    categories: Categories
    probability: Name
    density: Name
    count: Formula
    likelihood: Formula
    values: Mapping[str, Value]

    @property
    def sample(self) -> Sample:
        return self.problem.samples[0]

    def at_data(self, context: Context) -> Context:
        return context.define(self.count, TALLY[self.categories.k]).fix(self.values)

    def value(self, page: Page, formula: Formula) -> Value | None:
        try:
            return evaluate(formula, self.at_data(page.context))
        except Undefined:
            return None

    def each(self, page: Page, formula: Formula) -> list[Value] | None:
        """The formula's value for k = 1 … K, if the given values fix it."""
        context, k = self.at_data(page.context), self.categories.k.text
        try:
            size = int(evaluate(self.categories.size, context))
            return [evaluate(formula, context, {k: Fraction(place)}) for place in range(1, size + 1)]
        except Undefined:
            return None

    def tabulate(self, page: Page, columns: Iterable[tuple[Phrase, Sequence[Phrase]]]) -> None:
        """A row for each category, after its count."""
        heads, cells = zip((self.count, [numeral(n) for n in self.each(page, self.count) or ()]), *columns)
        rows = [(number(k), *row) for k, row in enumerate(zip(*cells), 1)]
        if len(rows) > MAX_ROWS:
            page.say("categorical.first_rows", shown=MAX_ROWS, all=len(rows))
        page.table((self.categories.k, *heads), rows[:MAX_ROWS])


TALLY = Name("rm:tally")  # the counts of the data, as one vector


def count(page: Page, problem: Problem) -> Counts:
    sample = problem.samples[0]
    if len(problem.samples) > 1 or problem.constraints or problem.derived or len(problem.parameters) != 1:
        raise Undecided(sentence("categorical.unsupported"))
    (p,), n, size = problem.parameters, sample.index, sample.size
    x = sample.names[0][n]
    kinds = problem.variables[p.text].shape[0]
    k, j = (_index(page, kinds, *letters) for letters in ("klm", "jlm"))
    categories = Categories(p, kinds, k, j)
    probability, density = page.fresh("p", "P", "Q"), page.fresh("p", "f", "g")
    falls = call("indicator", equal(x, k))

    page.section("density", sentence("categorical.density"))
    page.say("categorical.one_observation", x=x, k=k, entry=at(p, k), indicator=falls)
    page.define(probability(x, given=[p]), at(p, x), categories.product(at(p, k) ** falls))

    page.section("statistics", sentence("categorical.counts"))
    page.say("categorical.count", count=size[k], k=k)
    page.define(size[k], Fold("sum", falls, n, number(1), size))
    page.say("categorical.counts_add")
    page.show(equal(categories.sum(size[k]), size))

    page.section("likelihood", sentence("categorical.likelihood"))
    page.say("categorical.multiply", entry=at(p, k), count=size[k])
    likelihood = categories.product(at(p, k) ** size[k])
    head = probability(page.fresh("cal:D"), given=[p]) if problem.priors else page.fresh("L", "cal:L")(p)
    page.define(head, Fold("prod", at(p, x), n, number(1), size), likelihood)
    page.say("categorical.sufficient")
    return Counts(problem, categories, probability, density, size[k], likelihood, _values(page, problem, kinds))


def _index(page: Page, size: Formula, *letters: str) -> Name:
    index = page.fresh(*letters)
    page.declare(Variable(index, integers(1, size), "index"))
    return index


def _values(page: Page, problem: Problem, size: Formula) -> dict[str, Value]:
    values = dict(problem.values)
    if (data := values.pop(problem.samples[0].names[0].text, None)) is not None:
        seen = Counter(data.numerators)
        kinds = int(evaluate(size, page.context.fix(values)))
        values[TALLY.text] = Matrix.vector(Fraction(seen[k * data.denominator]) for k in range(1, kinds + 1))
    elif problem.summaries:
        tally = _given_counts(problem, size)
        values |= {TALLY.text: Matrix.vector(tally), problem.samples[0].size.text: sum(tally)}
        if isinstance(size, Name) and size.text not in values:
            values[size.text] = Fraction(len(tally))
            page.say("categorical.all_counted", size=equal(size, len(tally)))
    return values


def _given_counts(problem: Problem, size: Formula) -> list[Fraction]:
    """From `count(x = 1) = 12` and its like. The sample size may stand in for one of them."""
    x, total, given = problem.samples[0].names[0].text, problem.values.get(problem.samples[0].size.text), {}
    for summary, value in problem.summaries.items():
        match summary:
            case Fold("sum", Call("indicator", (Relation((_, Number(category)), ("=",)),))):
                given[int(category)] = value
            case _:
                raise ModelError(f"categorical data are summarised by counts alone; write `count({x} = 1) = ...`")
    known = free_names(size) <= problem.values.keys()
    kinds = int(evaluate(size, problem.context.fix(problem.values))) if known else max(given)
    if kinds > len(given) + 1 or kinds > len(given) and total is None:
        missing = next(k for k in range(1, kinds + 1) if k not in given)
        raise ModelError(f"the summaries are not enough; add `count({x} = {missing}) = ...`")
    rest = Fraction(0) if total is None else total - sum(given.values())
    if rest < 0 or rest > 0 and kinds == len(given) or not any((rest, *given.values())):
        raise ModelError(f"the counts of `{x}` must add up to the sample size, which is positive; count every category")
    return [given.get(k, rest) for k in range(1, kinds + 1)]
