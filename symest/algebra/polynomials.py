"""Sparse polynomials in numbered variables, with rational coefficients.

Ours are small and many. SymPy's rings compile their arithmetic anew for each number of variables, and then take several
times as long over each operation.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from itertools import compress, count, zip_longest

Number = int | Fraction
Monomial = tuple[int, ...]  # the exponents, up to the last that is not zero; so tuples compare in lexicographic order


def monomial(exponents: Iterable[int]) -> Monomial:
    whole = list(exponents)
    while whole and not whole[-1]:
        whole.pop()
    return tuple(whole)


def variables(monomials: Iterable[Monomial]) -> frozenset[int]:
    return frozenset().union(*[compress(count(), each) for each in monomials])


class Polynomial(dict[Monomial, Number]):
    """The coefficients that are not zero. It is never changed once it is built."""

    __slots__ = ()

    @staticmethod
    def constant(value: Number) -> Polynomial:
        return Polynomial({(): value} if value else {})

    @staticmethod
    def variable(k: int, power: int = 1) -> Polynomial:
        return Polynomial({(0,) * k + (power,) if power else (): 1})

    @property
    def lead(self) -> Number:
        return self[max(self)]

    def degree(self, k: int) -> int:
        return max([each[k] for each in self if k < len(each)], default=0)

    def coefficient(self, k: int, power: int) -> Polynomial:
        """Of that power of the variable."""
        own = ((each, c) for each, c in self.items() if (each[k] if k < len(each) else 0) == power)
        return Polynomial({monomial((*each[:k], 0, *each[k + 1 :])): c for each, c in own} if power else own)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __neg__(self) -> Polynomial:
        return Polynomial({each: -c for each, c in self.items()})

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial(self)._with(other.items())

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial) -> Polynomial:
        terms = [
            ((*map(operator.add, a, b), *a[len(b) :], *b[len(a) :]), c * d)
            for a, c in self.items()
            for b, d in other.items()
        ]
        return Polynomial()._with(terms)

    def __pow__(self, power: int) -> Polynomial:
        return reduce(operator.mul, [self] * power) if power else Polynomial.constant(1)

    def quotient(self, divisor: Polynomial) -> Polynomial | None:
        """None if there is a remainder."""
        found, rest, top = Polynomial(), self, max(divisor)
        while rest:
            exponents = [a - b for a, b in zip_longest(max(rest), top, fillvalue=0)]
            if min(exponents, default=0) < 0:
                return None
            whole, over = divmod(rest.lead, divisor[top])
            term = Polynomial({monomial(exponents): Fraction(rest.lead, divisor[top]) if over else whole})
            found, rest = found + term, rest - term * divisor
        return found

    def _with(self, terms: Iterable[tuple[Monomial, Number]]) -> Polynomial:
        for each, c in terms:
            if total := self.get(each, 0) + c:
                self[each] = total
            else:
                del self[each]
        return self
