"""Expectations over one observation, worked out from its density."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import sympy

from ...algebra.convergence import convergence
from ...algebra.integrals import Total, integrate, series
from ...algebra.signs import facts_of, sign
from ...derivation import sentence
from ...formula.context import Context, Law, Range
from ...formula.tree import Fold, Formula, Integral, Moment, Name, Neg, Relation, equal, substitute
from ...judge.claims import Comparison
from ...kernel.facts import Undecided
from ...model.problem import Sample
from ...narrate.page import Page
from .forms import exceeds, is_closed, neat

MAX_SHOWN = 45  # nodes of an integrand that is written out


class Divergent(Undecided):
    """The expectation is proved not to exist."""


def inside(context: Context, parameters: Iterable[Name]) -> Context:
    """Without the end points of the parameters' ranges."""
    for name in parameters:
        context = context.narrow(name, context.variables[name.text].range.interior())
    return context


def expectation(formula: Formula) -> Moment:
    return Moment("E", (formula,))


def total_over(page: Page, summand: Any, variable: Any, range: Range) -> Total:
    """The integral, or on integers the sum. Signs are those that the page can prove."""

    def side(expression: Any) -> int | None:
        known = sign(expression, page.context)
        return 1 if known.positive else -1 if known.negative else 0 if known.zero else None

    return (series if range.integer else integrate)(summand, variable, *ends(page, range), side)


def written_total(page: Page, body: Formula, variable: Name, range: Range) -> Formula:
    low, high = map(page.write, ends(page, range))
    return Fold("sum", body, variable, low, high) if range.integer else Integral(body, variable, low, high)


def ends(page: Page, range: Range) -> tuple[Any, Any]:
    low = -sympy.oo if range.low is None else page.sympy(range.low) + int(range.integer and not range.low_closed)
    high = sympy.oo if range.high is None else page.sympy(range.high) - int(range.integer and not range.high_closed)
    return low, high


class Observation:
    """The n-th observation of a sample. Expressions are SymPy's, with `x_n` in them.

    `conditions` gathers what must be positive for the expectations so far to exist.
    """

    def __init__(self, page: Page, sample: Sample) -> None:
        assert sample.distribution.density is not None
        self.page, self.sample, self.written_density = page, sample, sample.distribution.density
        self.index, self.size = page.sympy(sample.index), page.sympy(sample.size)
        self.variates = [page.sympy(variate) for variate in sample.distribution.variates]
        self.density = sympy.factor_terms(page.sympy(self.written_density))
        self.conditions: list[Any] = []
        self._means: dict[Any, Any] = {}

    @property
    def is_identical(self) -> bool:
        """Whether every observation has the same distribution."""
        bounds = [end for range in self.sample.distribution.support for end in ends(self.page, range)]
        parts = sympy.Tuple(self.density, *bounds).xreplace(dict.fromkeys(self.variates, sympy.Dummy()))
        return not parts.has(self.index)

    @property
    def is_discrete(self) -> bool:
        return self.sample.distribution.discrete

    def is_random(self, expression: Any) -> bool:
        return bool(expression.has(*self.variates))

    def distribute(self) -> None:
        """Tells the judge how to average: each variate by its density given those before it."""
        page, names = self.page, self.sample.names
        sequences = (variable.name for variable in page.context.variables.values() if variable.length)
        bare = {name[self.sample.index]: name for name in sequences}
        joint, laws = self.written_density, []
        for name, variate, range in reversed(list(zip(names, self.variates, self.sample.distribution.support))):
            density = joint
            if name != names[0]:
                joint = page.write(self._integrated(page.sympy(joint), variate, range))
                density = page.write(neat(page.sympy(density) / page.sympy(joint)))
            laws.append(Law(name, range, substitute(density, bare)))
        for law in reversed(laws):
            page.context = page.context.distribute(law)

    def unstated(self, terms: Iterable[Any]) -> list[Any]:
        """Those whose expectations the page has yet to give."""
        return [term for term in terms if not self.page.context.meaning(expectation(self.page.write(term)))]

    def show_means(self, terms: Iterable[Any], meanings: Mapping[Any, Any] | None = None) -> None:
        """Displays the expectation of each term, on which later steps may then rest.

        `meanings` has the page's abbreviations for functions of the observation.
        """
        self._show({expectation(self.page.write(term)): term.xreplace(meanings or {}) for term in terms})

    def show_average(self, head: Moment, function: Any) -> None:
        """The same for a moment, such as a variance, that is the expectation of `function`."""
        self._show({head: function})

    def _show(self, functions: Mapping[Moment, Any]) -> None:
        page, relations, claims, stated = self.page, [], [], {}
        for head, function in functions.items():
            mean = neat(self.mean(function))
            average, stated[head] = self._average(function) if is_closed(mean) else None, page.write(mean)
            relations.append(equal(head, average or head, stated[head]))
            iterated = len(self.variates) > 1 and is_closed(mean)
            claims += (
                self._iterated(function, stated[head]) if iterated else [Comparison(average or head, "=", stated[head])]
            )
        page.conclude(relations, *claims)
        for head, formula in stated.items():
            page.let(head, formula)

    def _iterated(self, function: Any, mean: Formula) -> list[Comparison]:
        """The expectation one variate at a time, since a multiple integral is too much work for the judge."""
        page, distribution, u, claims = self.page, self.sample.distribution, self._variable(), []
        body, summand = page.write(function) * self.written_density, function * self.density
        for name, variate, range in reversed(list(zip(distribution.variates, self.variates, distribution.support))):
            total = written_total(page, substitute(body, {name: u}), u, range)
            summand = self._integrated(summand, variate, range)
            claims.append(Comparison(total, "=", body := mean if variate == self.variates[0] else page.write(summand)))
        return claims

    def assume_conditions(self) -> tuple[Relation, ...]:
        conditions = tuple(exceeds(self.page, condition) for condition in self.conditions)
        self.page.assume(*(condition for condition in conditions if condition not in self.page.context.assumptions))
        return conditions

    def _average(self, function: Any) -> Formula | None:
        """The integral or the sum that the expectation stands for, if it is short enough to help."""
        page, distribution = self.page, self.sample.distribution
        if distribution.table or len(self.variates) > 1:
            return None
        u = self._variable()
        body = substitute(page.write(function) * self.written_density, {distribution.variates[0]: u})
        return written_total(page, body, u, distribution.support[0]) if len(list(body.walk())) <= MAX_SHOWN else None

    def _variable(self) -> Name:
        return self.page.fresh("u", "z", "w", "r")

    def terms(self, expression: Any) -> dict[Any, Any]:
        """The expression as Σ c t, with no observation in any c."""
        found: dict[Any, Any] = {}
        for part in sympy.Add.make_args(expression):
            coefficient, term = sympy.factor_terms(part).as_independent(*self.variates, as_Add=False)
            if not term.is_Add and isinstance(self.page.write(term), Neg):
                coefficient, term = -coefficient, -term
            for inner, factor in self.terms(term).items() if term.is_Add else [(term, 1)]:
                found[inner] = found.get(inner, 0) + coefficient * factor
        return found

    def mean(self, expression: Any) -> Any:
        """An expectation with no closed form is left as an integral or a series."""
        return sympy.Add(*(factor * self._mean(term) for term, factor in self.terms(expression).items()))

    def divergent_terms(self, expression: Any) -> int:
        """With just one, the expectation of the whole diverges. Two may cancel."""
        count = 0
        for term in (term for term, factor in self.terms(expression).items() if factor != 0):
            try:
                self._mean(term)
            except Divergent:
                count += 1
        return count

    def _mean(self, term: Any) -> Any:
        if not self.is_random(term):
            return term
        if term not in self._means:
            distribution, page = self.sample.distribution, self.page
            if distribution.table:
                (x,) = self.variates
                mean = sum(page.sympy(p) * term.subs(x, page.sympy(value)) for value, p in distribution.table)
            else:
                mean = term * self.density
                for variate, range in reversed(list(zip(self.variates, distribution.support))):
                    mean = self._integrated(mean, variate, range)
            if mean.has(sympy.zoo, sympy.nan) or not is_closed(mean) and self._diverges(term):
                raise Divergent(sentence("quality.infinite"))
            self._means[term] = neat(mean.replace(sympy.polygamma, lambda k, z: sympy.polygamma(k, sympy.cancel(z))))
        return self._means[term]

    def _diverges(self, term: Any) -> bool:
        (x, *others), range = self.variates, self.sample.distribution.support[0]
        u = sympy.Dummy(**x.base.label.assumptions0)
        weight, density = (each.xreplace({x: u}) for each in (term, self.density))
        limits, facts = ends(self.page, range), facts_of(self.page.context)
        return not others and convergence(weight, density, u, limits, range.integer, facts).status == "divergent"

    def _integrated(self, summand: Any, variate: Any, range: Range) -> Any:
        letter = self._variable().labelled(str(self.variates.index(variate))) if summand.atoms(sympy.Integral) else None
        u = sympy.Symbol((letter or self._variable()).text, **variate.base.label.assumptions0)
        summand = summand.xreplace({variate: u})
        total = total_over(self.page, summand, u, range)
        if total.status == "divergent":
            raise Divergent(sentence("quality.infinite"))
        if total.status == "unknown":
            return (sympy.Sum if range.integer else sympy.Integral)(summand, (u, *ends(self.page, range)))
        self.conditions += [condition for condition in total.conditions if condition not in self.conditions]
        return total.reduced
