"""Sums of products of matrices. Scalars commute and are kept apart; the factors of a product keep their order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import field, replace
from fractions import Fraction
from functools import cached_property

from ...formula.tree import Add, Formula, Name, add, free_names, number
from ...frozen import frozen

Shape = tuple[Formula, Formula]
ONE = number(1)
SCALAR: Shape = (ONE, ONE)


@frozen
class Span:
    """The range of a sum over the sample."""

    index: Name
    first: int
    last: Formula

    @property
    def count(self) -> Formula:
        if self.first == 0:
            whole = isinstance(self.last, Add) and self.last.terms[-1] == -ONE
            return add(*self.last.children()[:-1]) if whole else self.last + 1
        return self.last if self.first == 1 else self.last - (self.first - 1)


@frozen
class Symbol:
    """A vector is one column. A symbol that `leads` is written first in an inner product, as in wᵀx."""

    formula: Formula
    shape: Shape = field(default=SCALAR, compare=False)
    symmetric: bool = field(default=False, compare=False)
    leads: bool = field(default=False, compare=False)


@frozen
class Bracket:
    """Brackets with different labels do not cancel, even if they hold the same."""

    body: Expression
    label: str = ""


@frozen
class SampleSum:
    body: Expression
    span: Span


@frozen
class Trace:
    body: Expression


@frozen
class LogDet:
    """For a scalar body, its logarithm."""

    body: Expression


Core = Symbol | Bracket | SampleSum | Trace | LogDet


@frozen
class Factor:
    core: Core
    transposed: bool = False
    inverted: bool = False

    @property
    def shape(self) -> Shape:
        core = self.core
        if isinstance(core, Trace | LogDet):
            return SCALAR
        rows, columns = core.shape if isinstance(core, Symbol) else core.body.shape
        return (columns, rows) if self.transposed else (rows, columns)

    @cached_property
    def names(self) -> frozenset[str]:
        core = self.core
        if isinstance(core, Symbol):
            return free_names(core.formula)
        return core.body.names - {core.span.index.text} if isinstance(core, SampleSum) else core.body.names

    @cached_property
    def T(self) -> Factor:
        core = self.core
        if self.shape == SCALAR or (core.symmetric if isinstance(core, Symbol) else core.body.is_symmetric):
            return self
        return replace(self, transposed=not self.transposed)

    @property
    def inverse(self) -> Factor:
        return replace(self, inverted=not self.inverted)


Word = tuple[Factor, ...]
Scalar = Formula | Factor  # a factor here is 1 by 1, and no link in the chain of a word
Powers = tuple[tuple[Scalar, int], ...]


def names_in(base: Scalar) -> frozenset[str]:
    return base.names if isinstance(base, Factor) else free_names(base)


@frozen
class Term:
    """A number, times powers of scalars, times a word of factors. The empty word is the identity."""

    number: Fraction = Fraction(1)
    scalars: Powers = ()
    word: Word = ()

    def __mul__(self, other: Term) -> Term:
        powers = dict(self.scalars)
        for base, power in other.scalars:
            powers[base] = powers.get(base, 0) + power
        left, right = self.word, other.word
        while left and right and left[-1] == right[0].inverse:
            left, right = left[:-1], right[1:]
        return Term(self.number * other.number, tuple(item for item in powers.items() if item[1]), left + right)

    @property
    def T(self) -> Term:
        return replace(self, word=tuple(factor.T for factor in reversed(self.word)))

    @property
    def coefficient(self) -> Term:
        return replace(self, word=())

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(names_in(base) for base, _ in self.scalars), *(f.names for f in self.word))

    @property
    def likeness(self) -> Hashable:
        """What like terms share. A 1 by 1 factor may stand anywhere."""
        loose = Counter(factor for factor in self.word if factor.shape == SCALAR)
        return frozenset(self.scalars), frozenset(loose.items()), tuple(f for f in self.word if f not in loose)


@frozen
class Expression:
    """Terms stay in the order of their first appearance, so that what is computed reads as it was set up."""

    terms: tuple[Term, ...]
    shape: Shape = field(default=SCALAR, compare=False)

    @staticmethod
    def of(terms: Iterable[Term], shape: Shape = SCALAR) -> Expression:
        """With like terms collected. A scalar is its own transpose, so uᵀv and vᵀu are alike."""
        collected: dict[Hashable, Term] = {}
        for term in terms:
            key = term.T.likeness if shape == SCALAR and term.T.likeness in collected else term.likeness
            like = collected.get(key)
            collected[key] = replace(like, number=like.number + term.number) if like else term
        return Expression(tuple(term for term in collected.values() if term.number), shape)

    def __add__(self, other: Expression) -> Expression:
        return Expression.of(self.terms + other.terms, self.shape if self.terms or not other.terms else other.shape)

    def __neg__(self) -> Expression:
        return self * -1

    def __sub__(self, other: Expression) -> Expression:
        return self + -other

    def __mul__(self, other: Expression | Fraction | int) -> Expression:
        if not isinstance(other, Expression):
            other = Expression((Term(Fraction(other)),))
        shape = other.shape if self.commutes else self.shape if other.commutes else (self.shape[0], other.shape[1])
        return Expression.of((left * right for left in self.terms for right in other.terms), shape)

    @property
    def T(self) -> Expression:
        return Expression(tuple(term.T for term in self.terms), (self.shape[1], self.shape[0]))

    @property
    def commutes(self) -> bool:
        return self.shape == SCALAR and self.is_isotropic

    @property
    def is_row(self) -> bool:
        return self.shape[0] == ONE and self.shape[1] != ONE

    @property
    def is_isotropic(self) -> bool:
        """Whether it is a multiple of the identity."""
        return not any(term.word for term in self.terms)

    @cached_property
    def is_symmetric(self) -> bool:
        return self.shape[0] == self.shape[1] and not (self - self.T).terms

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(term.names for term in self.terms))

    def split(self, names: Iterable[str]) -> tuple[Expression, Expression]:
        """The terms that hold one of the names, and the others."""
        wanted = set(names)
        holding = tuple(term for term in self.terms if term.names & wanted)
        return Expression(holding, self.shape), Expression(tuple(t for t in self.terms if t not in holding), self.shape)


def product(*word: Factor) -> Expression:
    return Expression((Term(word=word),), (word[0].shape[0], word[-1].shape[1]))


def symbol(formula: Formula, shape: Shape = SCALAR, symmetric: bool = False, leads: bool = False) -> Expression:
    return product(Factor(Symbol(formula, shape, symmetric, leads)))


def scalar(base: Scalar, power: int = 1) -> Expression:
    """A scalar that is not looked into."""
    return Expression((Term() if base == ONE else Term(scalars=((base, power),)),))


def identity(size: Formula) -> Expression:
    return Expression((Term(),), (size, size))


def zero(shape: Shape = SCALAR) -> Expression:
    return Expression((), shape)


def added(expressions: Iterable[Expression], shape: Shape = SCALAR) -> Expression:
    return sum(expressions, zero(shape))


def around(term: Term, position: int, shape: Shape) -> tuple[Expression, Expression]:
    """L and R such that the term, of this shape, is L F R with F its factor at `position`. L takes the coefficient."""
    rows, columns = term.word[position].shape
    left = Expression((replace(term, word=term.word[:position]),), (shape[0], rows))
    return left, Expression((Term(word=term.word[position + 1 :]),), (columns, shape[1]))
