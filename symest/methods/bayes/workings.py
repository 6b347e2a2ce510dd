"""What the parts of a Bayesian derivation share: the page, the numbers that are given, and the names that we add."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Protocol

import sympy

from ...algebra.integrals import Total, integrate, series
from ...algebra.rewriting import factored
from ...algebra.signs import sign
from ...calculus.joint import Likelihood
from ...calculus.joint.summary import nodes
from ...derivation import Result, Sentence
from ...formula import tree as t
from ...formula.context import REALS, Context, Range, Variable
from ...formula.from_sympy import Style, from_sympy
from ...formula.numerals import numeral, stated
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Undefined, Unevaluable, Value, compare, is_scalar, plain, precision, real
from ...judge.claims import Claim
from ...kernel.facts import Refuted, Undecided
from ...model.problem import Problem
from ...narrate.page import Page

if TYPE_CHECKING:
    from ...numerics.quadrature import Grid

DATA = Name("cal:D")
INCOMPLETE = (sympy.erf, sympy.erfc, sympy.uppergamma, sympy.lowergamma, sympy.betainc, sympy.expint, sympy.Ei)
MAX_SPECIAL = 6  # terms with incomplete functions in a closed form that is still worth having
MAX_PUT_IN = 18  # nodes in a formula that is worth repeating in numbers


class Estimator(Protocol):
    """A posterior, in whichever form it was found."""

    def write_mean(self, name: Name) -> None: ...

    def write_variance(self, name: Name) -> None: ...

    def quantiles(self, name: Name, levels: Sequence[float]) -> Sequence[Value] | None:
        """None if the given values do not fix them."""

    def marginal_density(self, name: Name) -> tuple[Formula, Range] | None:
        """Where it is a formula that the judge can integrate."""


class Workings:
    """The page's context has the given values fixed, so a sign or a condition is settled by the data if it can be.

    `conditions` are what the integrals so far need in order to converge, and `quoted` the standard ones displayed.
    `shown` has each result's formula as the reader saw it, with our abbreviations.
    """

    def __init__(self, page: Page, problem: Problem, likelihood: Likelihood | None = None) -> None:
        self.page, self.problem, self.likelihood = page, problem, likelihood
        self.values = likelihood.values if likelihood else problem.values
        self.p = page.fresh("p", "f", "P", "q") if likelihood is None else likelihood.head.children()[0]
        self.abbreviations: dict[Formula, Formula] = {}
        self.conditions: list[Relation] = []
        self.quoted: set[Any] = set()
        self.shown: dict[Formula, Formula] = {}
        self._totals: dict[Any, Total] = {}
        self._statistics = page.context.definitions
        self._facts = page.context
        page.fix(self.values)

    def wants(self, *goals: str, alone: bool = False) -> bool:
        """`posterior` asks for the evidence and the estimates too, unless the goal must be named `alone`."""
        asked = set(self.problem.goals)
        return not asked.isdisjoint(goals) or "posterior" in asked and not alone

    def keys(self, kind: str) -> list[str]:
        return [f"{kind}.{name.text}" for name in self.problem.parameters]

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
        if expression.is_positive or expression.is_negative:
            return 1 if expression.is_positive else -1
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
        return None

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

    def total(self, kernel: Formula, name: Name, range: Range) -> Total:
        """The integral, or on the integers the sum."""
        if any(_is_opaque(node) and name.text in t.free_names(node) for node in kernel.walk()) or range.values:
            return Total("unknown")
        key = (self.page.sympy(kernel), self.page.sympy(name), *self.ends(range), self.page.context.assumptions)
        if key not in self._totals:
            total = (series if range.integer else integrate)(*key[:-1], self.sign)
            self._totals[key] = total if self._is_usable(total) else Total("unknown")
        return self._totals[key]

    def values_for(self, formula: Formula, ranges: Mapping[Name, Range]) -> dict[str, Value] | None:
        """Those of its other names that the page has yet to fix; None if the given values leave one open."""
        parts = t.Listing((formula, *(end for range in ranges.values() for end in range.formulas)))
        others = t.free_names(parts) - self.values.keys() - {name.text for name in ranges}
        values = {text: self.value(Name(text)) for text in sorted(others)}
        return None if any(value is None for value in values.values()) else values

    def grid(self, kernel: Formula, ranges: Mapping[Name, Range], moments: int = 2) -> Grid | None:
        """The integral in numbers. None if a name has no value, or it is not settled."""
        if (values := self.values_for(kernel, ranges)) is None:
            return None
        from ...numerics import quadrature

        return quadrature.integrate(kernel, self.page.context.fix(values), ranges, moments)

    def _is_usable(self, total: Total) -> bool:
        """Whether it can be written and read, and does not cancel to nothing, as 1 + erf(z) does far in the tail."""
        if total.status != "finite" or not total.value.has(*INCOMPLETE):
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

    @contextmanager
    def scope(self, context: Context | None = None, conditions: Sequence[Relation] = ()) -> Iterator[None]:
        """What is named or required inside holds only there."""
        outer = self.conditions, self.abbreviations
        self.conditions, self.abbreviations = list(conditions or self.conditions), dict(self.abbreviations)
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

    def corroborate(self, relation: Relation, *claims: Claim) -> None:
        """Displays numbers found numerically. If the judge's own quadrature fails, they are only given."""
        try:
            self.page.conclude([relation], *claims)
        except Refuted:
            raise
        except Undecided:
            self.page.given(relation)

    def rule_out(self, key: str, verdict: Sentence, *why: Sentence) -> None:
        """The result is proved not to exist."""
        for each in (*why, verdict):
            self.page.say(each.key, **each.slots)
        self.page.paragraph()
        self.page.results[key] = Result("none", reason=verdict)

    def closed(self, formula: Formula, conditions: Iterable[Relation] = ()) -> Result:
        assert self.likelihood is not None
        value = self.value(formula) if self.is_free(formula) else None
        self.shown[self.spelt_out(formula)] = formula
        formula = self.spelt_out(formula)
        expression = self.likelihood.written_out(formula)
        if expression is None and self.problem.has_data:  # SymPy has no order statistics, but the data fix them
            extremes = (each.name for each in self.likelihood.statistics if each.kind in ("min", "max"))
            numbers = {name: numeral(self.values[name.text]) for name in extremes if name.text in self.values}
            expression = self.likelihood.written_out(t.substitute(formula, numbers))
        needed = tuple(map(self.spelt_out, (*self.conditions, *conditions)))
        return Result("closed", formula, expression, plain(value) if is_scalar(value) else None, conditions=needed)


def _is_opaque(node: Formula) -> bool:
    """Whether a parameter inside it rules out every standard integral."""
    return isinstance(node, t.Fold | t.Integral | t.Cases | t.Relation)


def over_all(body: Formula, ranges: Mapping[Name, Range]) -> Formula:
    for name, range in ranges.items():
        body = over(body, name, range)
    return body


def over(body: Formula, name: Name, range: Range) -> Formula:
    """The integral or the sum over the range."""
    if range.values:
        return tidy(t.add(*(t.substitute(body, {name: value}) for value in range.values)))
    low, high = range.low or -t.INFINITY, range.high or t.INFINITY
    return t.Fold("sum", body, name, low, high) if range.integer else t.Integral(body, name, low, high)
