"""Expectations over one observation, worked out from its density."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import sympy

from ...algebra.integrals import Total, integrate, series
from ...algebra.signs import sign
from ...derivation import sentence
from ...formula.context import Context, Law, Range
from ...formula.tree import Fold, Formula, Moment, Name, equal, substitute
from ...model.problem import Sample
from ..page import Page, Undecided


class Divergent(Undecided):
    """The expectation is proved not to exist."""


def inside(context: Context, parameters: Iterable[Name]) -> Context:
    """Without the end points of the parameters' ranges."""
    for name in parameters:
        context = context.narrow(name, context.variables[name.text].range.interior())
    return context


def neat(expression: Any) -> Any:
    """Factorised, unless that is longer. Exponentials and other functions are kept whole."""
    whole = (node for node in sympy.preorder_traversal(expression) if _is_opaque(node))
    held = {node: sympy.Dummy() for node in whole}
    factors = sympy.factor(expression.xreplace(held)).xreplace({dummy: node for node, dummy in held.items()})
    factors = sympy.powsimp(factors, combine="exp")
    return factors if sympy.count_ops(factors) <= sympy.count_ops(expression) + 1 else expression


def _is_opaque(node: Any) -> bool:
    kinds = sympy.Function | sympy.Piecewise | sympy.Sum | sympy.Integral | sympy.Indexed
    return isinstance(node, kinds) or node.is_Pow and not node.exp.is_Rational


def total_over(page: Page, summand: Any, variable: Any, range: Range) -> Total:
    """The integral, or on integers the sum. Signs are those that the page can prove."""

    def side(expression: Any) -> int | None:
        known = sign(expression, page.context)
        return 1 if known.positive else -1 if known.negative else 0 if known.zero else None

    return (series if range.integer else integrate)(summand, variable, *ends(page, range), side)


def ends(page: Page, range: Range) -> tuple[Any, Any]:
    low = -sympy.oo if range.low is None else page.sympy(range.low) + int(range.integer and not range.low_closed)
    high = sympy.oo if range.high is None else page.sympy(range.high) - int(range.integer and not range.high_closed)
    return low, high


class Observation:
    """The n-th observation of a sample. Expressions are SymPy's, with `x_n` in them.

    `conditions` gathers what must be positive for the expectations so far to exist.
    """

    def __init__(self, page: Page, sample: Sample) -> None:
        distribution = sample.distribution
        assert distribution.density is not None
        if sample.first != 1:
            raise Undecided(sentence("quality.chain"))
        self.page, self.sample = page, sample
        self.index, self.size = page.sympy(sample.index), page.sympy(sample.size)
        self.variates = [page.sympy(variate) for variate in distribution.variates]
        self.density = sympy.factor_terms(page.sympy(distribution.density))
        self.conditions: list[Any] = []
        self._means: dict[Any, Any] = {}

    @property
    def is_identical(self) -> bool:
        """Whether every observation has the same distribution."""
        bounds = [end for range in self.sample.distribution.support for end in ends(self.page, range)]
        parts = sympy.Tuple(self.density, *bounds).xreplace(dict.fromkeys(self.variates, sympy.Dummy()))
        return not parts.has(self.index)

    def is_random(self, expression: Any) -> bool:
        return bool(expression.has(*self.variates))

    def distribute(self) -> None:
        """Tells the judge how to average: each variate by its density given those before it."""
        distribution, names = self.sample.distribution, self.sample.names
        assert distribution.density is not None
        sequences = (variable.name for variable in self.page.context.variables.values() if variable.length)
        bare = {name[self.sample.index]: name for name in sequences}
        joint: Formula = distribution.density
        for name, variate, range in reversed(list(zip(names, self.variates, distribution.support))):
            density = joint
            if name != names[0]:
                joint = self.page.write(self._integrated(self.page.sympy(joint), variate, range))
                density = self.page.write(neat(self.page.sympy(density) / self.page.sympy(joint)))
            self.page.context = self.page.context.distribute(Law(name, range, substitute(density, bare)))

    def show_means(self, terms: Iterable[Any], meanings: Any = None) -> None:
        """Displays the expectation of each term. `meanings` maps the page's abbreviations to the observation."""
        page, means = self.page, {term: self.mean(term.xreplace(meanings or {})) for term in terms}
        relations = [equal(Moment("E", (page.write(term),)), page.write(mean)) for term, mean in means.items()]
        page.show(*relations)

    def terms(self, expression: Any) -> dict[Any, Any]:
        """The expression as Σ c t, with no observation in any c."""
        found: dict[Any, Any] = {}
        for part in sympy.Add.make_args(expression):
            coefficient, term = sympy.factor_terms(part).as_independent(*self.variates, as_Add=False)
            for inner, factor in self.terms(term).items() if term.is_Add else [(term, 1)]:
                found[inner] = found.get(inner, 0) + coefficient * factor
        return found

    def mean(self, expression: Any) -> Any:
        """An expectation with no closed form is left as an integral or a series."""
        return sympy.Add(*(factor * self._mean(term) for term, factor in self.terms(expression).items()))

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
            if mean.has(sympy.zoo, sympy.nan):
                raise Divergent(sentence("quality.infinite"))
            self._means[term] = neat(mean)
        return self._means[term]

    def _integrated(self, summand: Any, variate: Any, range: Range) -> Any:
        u = sympy.Symbol(self.page.fresh("u", "z", "w").text, **variate.base.label.assumptions0)
        summand = summand.xreplace({variate: u})
        total = total_over(self.page, summand, u, range)
        if total.status == "divergent":
            raise Divergent(sentence("quality.infinite"))
        if total.status == "unknown":
            return (sympy.Sum if range.integer else sympy.Integral)(summand, (u, *ends(self.page, range)))
        self.conditions += [condition for condition in total.conditions if condition not in self.conditions]
        return total.reduced


def is_closed(expression: Any) -> bool:
    """Whether no integral and no infinite series is left."""
    return not expression.has(sympy.Integral) and not any(part.has(sympy.oo) for part in expression.atoms(sympy.Sum))
