"""What the integrals of one derivation share: the page, the numbers that are given, and the names that we add."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from itertools import starmap
from typing import Any

import sympy

from ...algebra.integrals import Total, integrate, series
from ...algebra.rewriting import factored
from ...algebra.signs import sign
from ...density.laws import Recognised, of_product
from ...derivation import Result, Sentence
from ...formula import tree as t
from ...formula.context import REALS, Context, Range, Variable
from ...formula.from_sympy import Style, from_sympy
from ...formula.numerals import numeral, rounded, stated
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Matrix, Undefined, Unevaluable, Value, compare, precision, real
from ...judge.claims import Comparison
from ...kernel.answers import Answer
from ...kernel.data import Data
from ...kernel.facts import Fact, Undecided
from ...kernel.posteriors import Infinite, Weighted, has_kernel, spelt_out
from ...model.problem import Problem
from ...narrate.page import Page
from ...rules import rule
from ..joint import Likelihood
from ..joint.summary import nodes
from ..values import tallied

DATA = Name("cal:D")
INCOMPLETE = (sympy.erf, sympy.erfc, sympy.uppergamma, sympy.lowergamma, sympy.betainc, sympy.expint, sympy.Ei)
MAX_SPECIAL = 6  # terms with incomplete functions in a closed form that is still worth having
MAX_PUT_IN = 18  # nodes in a formula that is worth repeating in numbers


Weight = Fact[Weighted]


class InfiniteIntegral(Undecided):
    """The integral is proved to be infinite."""

    def __init__(self, reason: Sentence, fact: Fact[Infinite]) -> None:
        super().__init__(reason)
        self.fact = fact


class Observed(Data):
    """SymPy has no order statistics, but the data fix them."""

    extremes: Mapping[Name, Formula] = {}

    def expression(self, formula: Formula) -> sympy.Expr | None:
        found = super().expression(formula)
        return super().expression(t.substitute(formula, self.extremes)) if found is None else found


class Integration:
    """The page's context has the given values fixed, so a sign or a condition is settled by the data if it can be.

    `conditions` are what the integrals so far need in order to converge, and `quoted` the standard ones displayed.
    `shown` has each result's formula as the reader saw it, with our abbreviations.
    """

    def __init__(self, page: Page, problem: Problem, likelihood: Likelihood | None = None) -> None:
        self.page, self.problem, self.likelihood = page, problem, likelihood
        self.values = likelihood.values if likelihood else problem.values
        self.p = density_letter(problem) if likelihood is None else likelihood.head.children()[0]
        self.goals = set(problem.goals)
        self.unknowns = problem.parameters  # the numbers among them, once any arrays are integrated out
        self.statistics = likelihood.statistics if likelihood else ()
        self.abbreviations: dict[Formula, Formula] = {}
        self.conditions: list[Relation] = []
        self.quoted: set[Any] = set()
        self.answers: dict[str, Fact[Answer]] = {}
        self.shown: dict[Formula, Formula] = {}
        self._totals: dict[Any, Total] = {}
        self._statistics = page.context.definitions
        self._facts = page.context
        page.fix(self.values)

    def wants(self, *goals: str, alone: bool = False) -> bool:
        """`posterior` asks for the evidence and the estimates too, unless the goal must be named `alone`."""
        asked = self.goals
        return not asked.isdisjoint(goals) or "posterior" in asked and not alone

    def density(self, *names: Formula, given: Iterable[Formula] = ()) -> Formula:
        return t.Apply(self.p, names, tuple(given))

    def posterior(self, *names: Formula, given: Iterable[Formula] = ()) -> Formula:
        return self.density(*names, given=(*given, DATA))

    @property
    def general(self) -> Context:
        """The page's context before any value was fixed."""
        context = self.page.context
        return replace(context, values={}, definitions={**self._statistics, **context.definitions})

    def is_free(self, formula: Formula) -> bool:
        """Whether it holds no parameter."""
        return t.free_names(formula).isdisjoint(name.text for name in self.problem.parameters)

    def abbreviate(self, body: Formula, *letters: str, range: Range = REALS) -> Name:
        """A new name, with the sample size for its subscript, as in `m_N`."""
        sizes = {sample.size for sample in self.problem.samples}
        label = sizes.pop().text if len(sizes) == 1 else ""
        name = self.page.fresh(*(f"{letter}_{label}" if label.isalpha() else f"tilde:{letter}" for letter in letters))
        return self.name(name, body, range)

    def name(self, name: Name, body: Formula, range: Range = REALS) -> Name:
        self.abbreviations[name] = self.spelt_out(body)
        self.page.declare(Variable(name, range))
        self.page.let(name, body)
        return name

    def spelt_out(self, formula: Formula) -> Formula:
        """In the likelihood's statistics and the model's names."""
        return t.substitute(formula, self.abbreviations)

    def value(self, formula: Formula) -> Value | None:
        with suppress(Undefined):
            return self.page.value(formula)
        return self.likelihood.value(self.spelt_out(formula)) if self.likelihood and self.problem.summaries else None

    def sign(self, expression: Any) -> int | None:
        if expression.is_Rational:
            return compare(Fraction(expression.p), Fraction(0))
        is_fraction = any(power.base.is_Add for power in expression.atoms(sympy.Pow))  # on which SymPy is slow
        if not is_fraction and (plain := _by_symbols(expression)):
            return plain
        context = self.page.context
        if self.values:
            with suppress(NotImplementedError):
                if (value := self.value(from_sympy(expression, Style(context)))) is not None:
                    return compare(value, Fraction(0))
        if (context.variables, context.assumptions) != (self._facts.variables, self._facts.assumptions):
            self._facts = self.general
        for form in self._forms(expression):
            if (found := sign(form, self._facts)).strict or found.zero:
                return 1 if found.positive else -1 if found.negative else 0
        return _by_symbols(expression)

    def _forms(self, expression: Any) -> Iterator[Any]:
        """As it stands, with the known numbers put in, and with our abbreviations written out."""
        yield expression
        symbols = [symbol for symbol in expression.free_symbols if symbol.is_Symbol]
        given = {s: value for s in symbols if type(value := self.values.get(s.name)) is Fraction}
        if given:
            yield expression.xreplace({s: sympy.Rational(v.numerator, v.denominator) for s, v in given.items()})
        bodies = {s: body for s in symbols if (body := self.abbreviations.get(Name(s.name)))}
        if (
            bodies
            and (
                spelt := expression.xreplace({s: self.page.sympy(b) for s, b in bodies.items()})
            ).is_rational_function()
        ):
            yield factored(spelt)

    def ends(self, range: Range) -> tuple[Any, Any]:
        low, high = (end and self.page.sympy(end) for end in (range.low, range.high))
        return -sympy.oo if low is None else low, sympy.oo if high is None else high

    @rule
    def total(self, kernel: Formula, name: Name, range: Range) -> Total:
        """The integral, or on the integers the sum."""
        if any(_is_opaque(node) and name.text in t.free_names(node) for node in kernel.walk()) or range.values:
            return Total("unknown")
        key = (self.page.sympy(kernel), self.page.sympy(name), *self.ends(range), self.page.context.assumptions)
        if key not in self._totals:
            total = (series if range.integer else integrate)(*key[:-1], self.sign)
            self._totals[key] = total if self._is_usable(total) else Total("unknown")
        return self._totals[key]

    def recognise(self, kernel: Formula, name: Name, range: Range, *families: str) -> Recognised | None:
        if range.values or any(isinstance(node, t.Fold | t.Cases | t.Relation) for node in kernel.walk()):
            return None
        return of_product(self.page.sympy(kernel), name, range, self.page.context, self.sign, *families)

    def confirm(self, law: Recognised, density: Formula, name: Name, range: Range) -> None:
        """Before a law is named that no result rests on."""
        has_kernel(self.page.context, density, name, range, law.family, list(map(self.page.write, law.arguments)))

    def written_law(self, law: Recognised) -> Formula:
        return Name(f"rm:{law.family}")(*map(self.page.write, law.arguments))

    def values_for(self, formula: Formula, ranges: Mapping[Name, Range]) -> dict[str, Value] | None:
        """Those of its other names that the page has yet to fix; None if the given values leave one open."""
        parts = t.Listing((formula, *(end for range in ranges.values() for end in range.formulas)))
        others = t.free_names(parts) - self.values.keys() - {name.text for name in ranges}
        values = {text: self.value(Name(text)) for text in sorted(others)}
        return None if any(value is None for value in values.values()) else values

    def _is_usable(self, total: Total) -> bool:
        """Whether it can be written and read, and does not cancel to nothing, as 1 + erf(z) does far in the tail."""
        if total.status != "finite":
            return True
        if total.value.has(sympy.zeta) or any(f.args[0] not in (0, 1) for f in total.value.atoms(sympy.polygamma)):
            return False
        if not total.value.has(*INCOMPLETE):
            return True
        if len(sympy.Add.make_args(total.value)) > MAX_SPECIAL:
            return False
        try:
            plain, lowest = (from_sympy(each, Style(self.page.context)) for each in (total.value, total.reduced))
            values = [real(self.page.value(each)) for each in (plain, lowest)]
            with precision.mp.workdps(2 * precision.mp.dps):
                exact = real(self.page.value(plain))
        except (NotImplementedError, Undefined) as error:
            return isinstance(error, Unevaluable)
        return all(abs(value - exact) < abs(exact) * 1e-25 for value in values)

    def defined_since(self, known: Mapping[Formula, Formula]) -> dict[Formula, Formula]:
        """The abbreviations that are not `known`, in terms of those that are."""
        meanings: dict[Formula, Formula] = {}
        for name in self.abbreviations:
            if name not in known:
                meanings[name] = t.substitute(self.page.context.definitions[name], meanings)
        return meanings

    @contextmanager
    def scope(
        self,
        context: Context | None = None,
        conditions: Sequence[Relation] = (),
        abbreviations: Mapping[Formula, Formula] | None = None,
    ) -> Iterator[None]:
        """What is named or required inside holds only there."""
        outer = self.conditions, self.abbreviations
        self.conditions = list(conditions or self.conditions)
        self.abbreviations = dict(abbreviations or self.abbreviations)
        try:
            with self.page.scope(context):
                yield
        finally:
            self.conditions, self.abbreviations = outer

    def require(self, total: Total) -> tuple[Relation, ...]:
        """Assumes the conditions under which the total is finite, and returns those that are new."""
        return self.assume(*map(self.positive, total.conditions))

    def assume(self, *needed: Relation) -> tuple[Relation, ...]:
        new = tuple(relation for relation in dict.fromkeys(needed) if relation not in self.conditions)
        self.conditions += new
        self.page.assume(*new)
        return new

    def positive(self, expression: Any) -> Relation:
        """`a + N > 1` rather than `a + N - 1 > 0`, and `c ≠ 0` rather than `c² > 0`."""
        if expression.is_Pow and expression.exp == 2:
            return t.chain(self.page.write(expression.base), "!=", 0)
        constant, rest = expression.as_coeff_Add()
        if rest.could_extract_minus_sign() and not rest.is_Add:
            return t.chain(self.page.write(-rest), "<", self.page.write(constant))
        return t.chain(self.page.write(rest), ">", self.page.write(-constant))

    def with_value(self, head: Formula, *sides: Formula) -> Relation:
        """`head = sides…`, then the numbers put in and the value, where the page's values fix it."""
        try:
            value = self.page.value(sides[-1])
        except Undefined:
            return t.equal(head, *sides)
        put_in = self.likelihood.with_numbers(sides[-1]) if self.likelihood else sides[-1]
        is_instructive = not t.free_names(put_in) and not isinstance(sides[-1], Name) and nodes(put_in) <= MAX_PUT_IN
        return stated(head, value, *sides, *[put_in] * is_instructive)

    def valued(self, formula: Formula) -> Formula:
        """For a table or a sentence: the formula and its value, or if it has none, what an abbreviation stands for."""
        if not t.free_names(formula):
            return formula
        meaning = self.abbreviations.get(formula, formula) if self.value(formula) is None else formula
        relation = self.with_value(formula, meaning)
        return formula if len(set(relation.sides)) == 1 else self.page.checked(relation)

    def show(self, fact: Fact[Any], *sides: Formula, beside: Iterable[Formula] = ()) -> None:
        """Displays `head = … = value`, where the first side stands from here on for the formula of the fact."""
        self.page.let(sides[0], fact.claim.formula)
        chain = self.with_value(*sides)
        self.page.follow(fact, chain, *beside, judging=starmap(Comparison, chain.links()))

    def show_approximately(self, answer: Fact[Answer], head: Formula, *sides: Formula) -> None:
        """Displays `head ≈ sides…`, which the answer equals, and its value."""
        result = answer.claim.result
        value = self.value(answer.claim.formula) if result.status == "closed" else result.value
        numbers = [] if value is None else [self.rounded(value)]
        signs = ("approx", *["="] * (len(sides) - 1), *["approx"] * len(numbers))[: len(sides) + len(numbers)]
        self.page.follow(answer, t.Relation((head, *sides, *numbers), signs) if signs else head)

    @staticmethod
    def rounded(value: Value) -> Formula:
        """Also of a result's floats, in which a vector is a list."""
        if isinstance(value, list):
            value = Matrix.of(map(Fraction, row) if isinstance(row, list) else [Fraction(row)] for row in value)
        return rounded(Fraction(value) if isinstance(value, float) else value)

    @property
    def quantities(self) -> tuple[Name, ...]:
        """The unknown numbers, and what is derived from them alone."""
        others = {name.text for name in self.problem.parameters if name not in self.unknowns}
        return (*self.unknowns, *(x for x, body in self.problem.derived.items() if not t.free_names(body) & others))

    @property
    def data(self) -> Data:
        found = Observed(self.problem, tallied(self.general.fix(self.problem.values), self.problem), self.values)
        extremes = (each.name for each in self.statistics if each.kind in ("min", "max"))
        found.extremes = {name: numeral(self.values[name.text]) for name in extremes if name.text in self.values}
        return found

    def report(self, answer: Fact[Answer], *limits: Relation) -> Result:
        """Makes it a result, without the abbreviations for numbers."""
        whole = spelt_out(self.general, answer, self.abbreviations, *limits)
        self.answers[whole.claim.key] = whole
        if whole.claim.result.formula:
            self.shown[whole.claim.formula] = answer.claim.formula
        return self.page.report(whole, self.data)

    def rule_out(self, answer: Fact[Answer], *why: Sentence) -> None:
        """The result is proved not to exist."""
        for each in (*why, *filter(None, [answer.claim.result.reason])):
            self.page.say(each.key, **each.slots)
        self.page.paragraph()
        self.report(answer)


def density_letter(problem: Problem) -> Name:
    return Name(next(text for text in ("p", "f", "P", "q", "pi") if text not in problem.variables))


def _by_symbols(expression: Any) -> int | None:
    """The sign that SymPy's assumptions give."""
    return 1 if expression.is_positive else -1 if expression.is_negative else None


def _is_opaque(node: Formula) -> bool:
    """Whether a parameter inside it rules out every standard integral."""
    return isinstance(node, t.Fold | t.Integral | t.Cases | t.Relation)
