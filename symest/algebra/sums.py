"""Sums over an index, of terms that hold unknowns: what can be taken outside the sum."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from ..formula.tree import Name
from ..frozen import frozen
from .factoring import factorised
from .integrals import Sign, known_sign, series

MAX_TERMS = 60  # a summand that opens into more terms is better left whole
MAX_DEGREE = 4

Terms = dict[Any, Any]  # Σ c t, as {t: c}


@frozen
class LinearForm:
    """`constant + Σ coefficient · column`, where only the columns vary with the index and they hold no unknown."""

    constant: Any
    columns: Mapping[Any, Any]


@frozen
class Summation:
    """A sum over `indices`, of terms that may hold the symbols or functions named in `unknowns`."""

    indices: tuple[Any, ...]
    unknowns: frozenset[str]

    @staticmethod
    def over(indices: Iterable[Any], unknowns: Iterable[Name]) -> Summation:
        return Summation(tuple(indices), frozenset(name.text for name in unknowns))

    def varies(self, expression: Any) -> bool:
        return not expression.free_symbols.isdisjoint(self.indices)

    def is_unknown(self, expression: Any) -> bool:
        return any(part.name in self.unknowns for part in expression.atoms(sympy.Symbol, AppliedUndef))

    def is_mixed(self, expression: Any) -> bool:
        return self.varies(expression) and self.is_unknown(expression)

    def pull_out(self, expression: Any) -> tuple[Any, Any]:
        """The factor that is the same in every term, and the rest."""
        return _partition(expression, lambda factor: not self.varies(factor))

    def separate(self, expression: Any) -> Terms | None:
        """As Σ c t, with each c free of the index and each t free of the unknowns; None if it has no such form."""
        if not self.varies(expression):
            return {sympy.S.One: expression}
        if expression.is_Add:
            return _combined(map(self.separate, expression.args), _plus)
        if expression.is_Mul:
            return _combined(map(self.separate, expression.args), _times)
        if not self.is_unknown(expression):
            return {expression: sympy.S.One}
        if expression.is_Pow and expression.exp.is_Integer and 1 < expression.exp <= MAX_DEGREE:
            return _combined([self.separate(expression.base)] * int(expression.exp), _times)
        opened = _opened(expression)
        return self.separate(opened) if opened.is_Add or opened.is_Mul else None

    def linear_form(self, expression: Any) -> LinearForm | None:
        """With as few columns as the unknowns allow: `y - z - w x` has the two columns `y - z` and `x`."""
        if (terms := self.separate(expression)) is None:
            return None
        groups: Terms = {}
        for term, coefficient in terms.items():
            for part in sympy.Add.make_args(sympy.expand_mul(coefficient)):
                unknown, known = _partition(part, self.is_unknown)
                groups[unknown] = groups.get(unknown, 0) + known * term
        has_intercept = not all(map(self.varies, groups.values()))
        constant = sympy.S.Zero
        columns: Terms = {}
        for unknown, group in groups.items():
            if has_intercept:
                fixed, group = group.as_independent(*self.indices, as_Add=True)
                constant += unknown * fixed
            if group != 0:
                scale, column = self._column(group)
                columns[column] = columns.get(column, 0) + unknown * scale
        return LinearForm(constant, columns)

    def _column(self, group: Any) -> tuple[Any, Any]:
        if not group.is_Add:
            return self.pull_out(group)
        subtracted = all(term.could_extract_minus_sign() for term in group.args if self.varies(term))
        return (sympy.S.NegativeOne, -group) if subtracted else (sympy.S.One, group)


def worked_out(expression: sympy.Expr, sign: Sign = known_sign) -> sympy.Expr:
    """With each finite sum of a polynomial times a power of its index in closed form: Σ n², Σ rⁿ, Σ (a + bn)².

    `sign` speaks of the other symbols. A term with no closed form stays in its sum, and so does Σ rⁿ if r may be 1.
    """

    def closed(total: sympy.Sum) -> sympy.Expr:
        (index, low, high), *outer = total.limits
        summation = Summation((index,), frozenset(map(str, total.function.free_symbols - {index})))
        parts = [
            summation.separate(part) or dict([summation.pull_out(part)[::-1]])
            for part in sympy.Add.make_args(total.function)
        ]
        found, kept = [], []
        for term, coefficient in (_combined(parts, _plus) or {}).items():
            value = None if term.has(sympy.Indexed, AppliedUndef) else series(term, index, low, high, sign)
            if value and value.status == "finite" and not value.conditions:
                found.append(coefficient * factorised(value.reduced))
            else:
                kept.append(coefficient * term)
        if not found:
            return total
        inner = sympy.Add(*found, *([sympy.Sum(sympy.Add(*kept), (index, low, high))] if kept else []))
        return worked_out(sympy.Sum(inner, *outer), sign) if outer else inner

    return expression.replace(lambda part: isinstance(part, sympy.Sum), closed)


def _partition(product: Any, test: Callable[[Any], bool]) -> tuple[Any, Any]:
    passed, failed = sympy.sift(sympy.Mul.make_args(product), test, binary=True)
    return sympy.Mul(*passed), sympy.Mul(*failed)


def _opened(expression: Any) -> Any:
    """exp(a + b) = exp(a) exp(b), (ab)^k = a^k b^k and log(ab) = log a + log b, where the signs allow."""
    if expression.is_Pow:
        return sympy.expand_power_base(sympy.factor_terms(expression.base) ** expression.exp, deep=False)
    return sympy.expand(expression, multinomial=False)


def _plus(left: Terms, right: Terms) -> Iterable[tuple[Any, Any]]:
    return (*left.items(), *right.items())


def _times(left: Terms, right: Terms) -> Iterable[tuple[Any, Any]]:
    return ((s * t, b * c) for s, b in left.items() for t, c in right.items())


def _combined(
    parts: Iterable[Terms | None], operation: Callable[[Terms, Terms], Iterable[tuple[Any, Any]]]
) -> Terms | None:
    result: Terms | None = None
    for part in parts:
        if part is None:
            return None
        pairs, result = part.items() if result is None else operation(result, part), {}
        for term, coefficient in pairs:
            result[term] = result.get(term, 0) + coefficient
        if len(result) > MAX_TERMS:
            return None
    return result and {term: coefficient for term, coefficient in result.items() if coefficient != 0}
