"""Sums a term over a sample, and names the statistics that appear."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import sympy

from ...algebra.signs import sign
from ...algebra.sums import LinearForm, Summation
from ...density.cases import MAX_CASES
from ...formula import tree as t
from ...formula.context import REALS, Variable
from ...formula.names import GREEK, spelling
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from .factors import is_binary, times
from .summary import Kind, Statistic, is_one, over

SPARE_LETTERS = ("T", "U", "V", "W", "R", "G", "H")


class Forms(NamedTuple):
    """A formula with its sums written out, and the same in the statistics."""

    written: Formula
    reduced: Formula


@frozen
class NamedSum:
    """`coefficient` times the sum `written`, which `reduced` restates in the statistics."""

    coefficient: Any
    written: Formula
    reduced: Formula


@frozen
class Expansion:
    """A sum of squares, or of products of two residuals, and the same in the statistics."""

    written: Formula
    reduced: Formula
    centred: bool
    weighted: bool


class Statistics:
    """The statistics found so far. Each is declared and defined on the page as it is named.

    `aliases` are the sequences that we name, such as u_n = log x_n. Each of `grams` is a matrix of sums of products
    with weights that are not negative, and so is positive semidefinite.
    """

    def __init__(self, page: Page, problem: Problem) -> None:
        self.page, self.problem = page, problem
        self.found: dict[Formula, Statistic] = {}
        self.aliases: dict[Formula, t.Index] = {}
        self.expansions: list[Expansion] = []
        self.grams: list[list[list[Formula]]] = []
        self._one_column = len(problem.named("observed", "covariate")) == 1

    def summation(self, sample: Sample) -> Summation:
        return Summation.over(map(self.page.sympy, sample.indices), self.problem.parameters)

    def is_unknown(self, formula: Formula) -> bool:
        return any(name.text in t.free_names(formula) for name in self.problem.parameters)

    def total(self, sample: Sample, expression: Any) -> Iterator[NamedSum]:
        """The sum of the expression over the sample."""
        page, summation = self.page, self.summation(sample)
        if not summation.varies(expression):
            whole = page.write(expression * page.sympy(sample.count))
            yield NamedSum(sympy.S.One, whole, whole)
            return
        if is_one(sample):  # which is its own statistic
            written = page.write(expression)
            names = {x: self.sum_of(sample, page.sympy(x)) for x in sample.distribution.variates}
            yield NamedSum(sympy.S.One, over(sample, "sum", written), over(sample, "sum", t.substitute(written, names)))
            return
        coefficient, term = summation.pull_out(expression)
        coefficient = sympy.factor_terms(coefficient)  # SymPy has made 2 + 2v of 2(1 + v)
        mixed, plain = sympy.sift(sympy.Mul.make_args(term), summation.is_mixed, binary=True)
        weight = sympy.Mul(*plain)
        if term.is_Add or len(mixed) == 1 and mixed[0].is_Add:
            weight, terms = (sympy.S.One, term) if term.is_Add else (weight, mixed[0])
            pieces = [piece for part in self._in_order(terms) for piece in self.total(sample, weight * part)]
            yield from pieces if coefficient == 1 else [NamedSum(coefficient, *assembled(page, pieces))]
        elif not mixed:
            name = self.sum_of(sample, term)
            yield NamedSum(coefficient, page.context.definitions[name], name)
        elif forms := self._residuals(summation, mixed):
            written = over(sample, "sum", page.write(term))
            yield NamedSum(coefficient, written, self._expand(sample, written, coefficient, weight, forms))
        elif (terms := summation.separate(term)) is not None:
            for part, factor in terms.items():
                yield from self.total(sample, sympy.powsimp(coefficient * factor) * part)
        else:
            factor, term = summation.pull_out(sympy.expand_power_base(term))
            whole = over(sample, "sum", page.write(term))
            yield NamedSum(coefficient * factor, whole, whole)

    def _in_order(self, terms: Any) -> list[Any]:
        written = self.page.write(terms)
        return [self.page.sympy(term) for term in written.children()]

    @staticmethod
    def _residuals(summation: Summation, factors: list[Any]) -> list[LinearForm]:
        """The two linear forms whose product the factors are, if they are one."""
        if len(factors) == 1 and factors[0].is_Pow and factors[0].exp == 2:
            factors = [factors[0].base] * 2
        forms = [summation.linear_form(factor) for factor in factors if len(factors) == 2 and factor.is_Add]
        return [form for form in forms if form] if len(forms) == 2 and all(forms) else []

    def _expand(self, sample: Sample, written: Formula, scale: Any, weight: Any, forms: list[LinearForm]) -> Formula:
        """Σ w r s = Σ c_j d_k S_jk + W r̄ s̄ about the weighted means, or Σ c_j d_k Q_jk about zero."""
        columns = sorted({*forms[0].columns, *forms[1].columns}, key=lambda column: self._place(sample, column))
        centred, last = self._is_worth_centring(sample, scale, weight, forms), []
        if centred:
            mass = self.sum_of(sample, weight, "W")
            means = {column: self._mean(sample, column, weight, mass) for column in columns}
            gram = self._gram(columns, lambda u, v: self._deviations(sample, u, v, weight, means))
            first, second = (self._at(form, means) for form in forms)
            last = [mass * first**2 if first == second else mass * first * second]
        else:
            columns += [sympy.S.One] * any(form.constant != 0 for form in forms)
            gram = self._gram(columns, lambda u, v: self.sum_of(sample, weight * u * v, *"ABCFGH"))
        if sign(weight, self.page.context).nonnegative:
            self.grams.append(gram)
        c, d = ([form.constant if u == 1 else form.columns.get(u, 0) for u in columns] for form in forms)
        pairs = combinations_with_replacement(range(len(columns)), 2)
        factors = {(j, k): sympy.S.One * (c[j] * d[k] + (c[k] * d[j] if j != k else 0)) for j, k in pairs}
        terms = [times(self.page, factor, gram[j][k]) for (j, k), factor in factors.items() if factor != 0]
        self.expansions.append(Expansion(written, t.add(*terms, *last), centred, weight != 1))
        return self.expansions[-1].reduced

    def _is_worth_centring(self, sample: Sample, scale: Any, weight: Any, forms: list[LinearForm]) -> bool:
        """The intercept must be free to absorb the means, which in N(θ, θ) it is not."""
        intercepts = sympy.Tuple(*(form.constant for form in forms if form.constant != 0))
        unknowns = set(filter(self.summation(sample).is_unknown, intercepts.free_symbols))
        if not intercepts or unknowns and unknowns <= scale.free_symbols:
            return False
        return sign(weight, self.page.context).positive and self._place(sample, weight)[0] > 0

    @staticmethod
    def _gram(columns: list[Any], entry: Any) -> list[list[Formula]]:
        upper = {(u, v): entry(u, v) for u, v in combinations_with_replacement(columns, 2)}
        return [[upper.get((u, v)) or upper[v, u] for v in columns] for u in columns]

    def _place(self, sample: Sample, column: Any) -> tuple[Any, ...]:
        """The response comes first."""
        observed = any(column.has(self.page.sympy(variate)) for variate in sample.distribution.variates)
        return not observed, sympy.count_ops(column), str(column)

    def _at(self, form: LinearForm, means: dict[Any, Name]) -> Formula:
        terms = [
            times(self.page, form.columns[column], mean) for column, mean in means.items() if column in form.columns
        ]
        return tidy(t.add(*terms, self.page.write(form.constant)))

    def _sequence(self, sample: Sample, column: Any) -> Formula:
        """The column as `x_n` or `n`, under a new letter if it is anything more."""
        written = self.page.write(column)
        if letter_of(written, sample):
            return written
        if written not in self.aliases:
            self.aliases[written] = t.Index(self.page.fresh("u", "z", "r", "g", "h"), sample.indices)
            self.page.let(self.aliases[written], written)
        return self.aliases[written]

    def _weighted(self, weight: Any, term: Formula) -> Formula:
        top, bottom = map(self.page.write, sympy.fraction(weight))
        return tidy(top * term / bottom)

    def _mean(self, sample: Sample, column: Any, weight: Any, mass: Formula) -> Name:
        term = self._sequence(sample, column)
        letter = term.base if isinstance(term, t.Index) else term
        assert isinstance(letter, Name)
        name = letter.accented("bar") if weight == 1 else letter.accented("bar").labelled("w")
        return self.name(
            sample, "mean", term, 1 / mass * over(sample, "sum", self._weighted(weight, term)), name.text, "M"
        )

    def _deviations(self, sample: Sample, u: Any, v: Any, weight: Any, means: dict[Any, Name]) -> Name:
        sequences = {column: self._sequence(sample, column) for column in (u, v)}
        u, v = sorted((u, v), key=lambda column: letter_of(sequences[column], sample))
        deviations = [sequences[column] - means[column] for column in (u, v)]
        term = self._weighted(weight, deviations[0] ** 2 if u == v else t.mul(*deviations))
        name = "S_" + _subscript(sequences[u], sequences[v])
        return self.name(sample, "squares" if u == v else "products", term, over(sample, "sum", term), name)

    def sum_of(self, sample: Sample, term: Any, *letters: str) -> Formula:
        """The name of Σ term. `letters` are for a term that suggests no name of its own."""
        if not self.summation(sample).varies(term):
            return self.page.write(term * self.page.sympy(sample.count))
        written = self.page.write(term)
        kind: Kind = "sum"
        match written:
            case t.Call("indicator", (t.Relation((_, value), ("=",)),)) if sample.distribution.table:
                kind, letters = "count", (self._count_name(sample, value),)
            case t.Call("indicator"):
                kind, letters = "count", tuple(sample.size.labelled(str(k)).text for k in range(1, MAX_CASES))
            case t.Mul() if cell := self._cell(sample, term):
                kind, letters = "count", (sample.size.labelled(cell).text,)
            case t.Index() if letter_of(written, sample):
                letters = ("S",) * self._one_column + ("S_" + _subscript(written),)
            case t.Pow(base, t.Number(2)) if letter_of(base, sample) and not (letters and sample.lag):
                letters = ("Q",) * self._one_column + ("Q_" + _subscript(base, base),)
            case t.Mul((u, v)) if letter_of(u, sample) and letter_of(v, sample):
                u, v = sorted((u, v), key=lambda member: letter_of(member, sample))
                written, letters = u * v, ("Q_" + _subscript(u, v),)
            case t.Pow(_, t.Number(2)) if not letters:
                letters = ("Q",)
        return self.name(sample, kind, written, over(sample, "sum", written), *letters, *SPARE_LETTERS)

    def _cell(self, sample: Sample, term: Any) -> str:
        """`10` for z_{n-1} (1 - z_n), which counts the steps from 1 to 0; empty for any other kind of term."""
        members = sorted(term.atoms(sympy.Indexed), key=lambda member: self._place(sample, member), reverse=True)
        binary = all(is_binary(self.page.context.variables[member.base.name].range) for member in members)
        digits = ["1" if member in term.args else "0" if 1 - member in term.args else "" for member in members]
        return "".join(digits) if binary and all(digits) and len(digits) == len(term.args) else ""

    def _count_name(self, sample: Sample, value: Formula) -> str:
        """By the value itself if all are integers, and otherwise by its place in the table."""
        values, counted = [self.page.sympy(listed) for listed, _ in sample.distribution.table], self.page.sympy(value)
        label = counted if all(listed.is_Integer for listed in values) else values.index(counted) + 1
        return sample.size.labelled(str(label)).text

    def name(self, sample: Sample, kind: Kind, term: Formula, definition: Formula, *candidates: str) -> Name:
        if definition not in self.found:
            if isinstance(definition, t.Index) and isinstance(definition.base, Name):
                candidates = (definition.base.labelled("1").text, *candidates)
            name = self.page.fresh(*candidates)
            self.page.declare(Variable(name, role="statistic"))
            self.page.let(name, definition)
            self.found[definition] = Statistic(name, kind, term, definition, REALS, sample)
        return self.found[definition].name


def letter_of(term: Formula, sample: Sample) -> str:
    """`x` for the plain `x_n`, and `n` for the index itself; empty for any other term."""
    if isinstance(term, t.Index) and isinstance(term.base, Name) and set(term.indices) <= set(sample.indices):
        return term.base.text
    return term.text if isinstance(term, Name) and term in sample.indices else ""


def _subscript(*sequences: Formula) -> str:
    """`xy` for x_n and y_n. A word goes by its initial, and x_1 and x_2 by their numbers: `12`."""
    names = (sequence.base if isinstance(sequence, t.Index) else sequence for sequence in sequences)
    spelt = [spelling(name.text) for name in names if isinstance(name, Name)]
    letters = [each.letter if each.letter in GREEK else each.letter[0] for each in spelt]
    parts = [each.subscript.replace(",", "") or letter for each, letter in zip(spelt, letters)]
    return ("" if all(len(part) == 1 for part in parts) else ",").join(parts)


def assembled(page: Page, pieces: Iterable[NamedSum]) -> Forms:
    """The total of the pieces, with a shared coefficient outside one bracket."""
    groups: dict[Any, list[NamedSum]] = {}
    for k, piece in enumerate(pieces):
        groups.setdefault((k,) if piece.coefficient == 1 else piece.coefficient, []).append(piece)

    def total(form: str) -> Formula:
        bodies = (
            (group[0].coefficient, t.add(*(getattr(piece, form) for piece in group))) for group in groups.values()
        )
        return t.add(*(times(page, coefficient, body) for coefficient, body in bodies))

    return Forms(total("written"), total("reduced"))
