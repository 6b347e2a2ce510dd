"""The sign of a formula, factor by factor: each has its own from the ranges, and from one or two of the conditions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import islice
from typing import NamedTuple

from ..formula import tree as t
from ..formula.tree import Formula, Relation
from .polynomials import Monomial, Polynomial, Unreduced, add, merged, of_atom, scale, simplest
from .reduction import Reduction

MAX_CONDITIONS = 16


class Sign(NamedTuple):
    """Wherever there is a value. Unless it is `strict`, 1 stands for "at least 0" and -1 for "at most 0"."""

    side: int
    strict: bool


class Signs:
    """Unless they are wanted `strictly`, the first proof of a sign is enough."""

    def __init__(self, reduction: Reduction, conditions: Iterable[Relation], strictly: bool) -> None:
        self.reduction, self.ring, self._strictly = reduction, reduction.ring, strictly
        self._margins = list(self._margins_of(conditions))[:MAX_CONDITIONS]
        self._atoms: dict[int, Sign | None] = {}

    def _margins_of(self, conditions: Iterable[Relation]) -> Iterator[tuple[Polynomial, bool]]:
        """What each says is not negative, and whether it is even positive."""
        for left, sign, right in (link for condition in conditions for link in condition.links()):
            with suppress(Unreduced):
                if sign[0] in "<>":
                    difference = add(self.reduction.of(left, {}), scale(self.reduction.of(right, {}), -1))
                    yield scale(difference, 1 if sign[0] == ">" else -1), sign in "<>"

    def of(self, formula: Formula) -> Sign:
        """Raises `Unreduced` if none can be proved. A factor that comes twice needs no sign."""
        (side, strict), monomial = self._factored(formula)
        for k, exponent in monomial if side else ():
            own = self._of_atom(k) if exponent % 2 or exponent > 0 and strict else None
            if exponent % 2:
                if own is None:
                    raise Unreduced
                side *= own.side
            strict = strict and (exponent < 0 or own is not None and own.strict)
        return Sign(side, strict)

    def _factored(self, formula: Formula) -> tuple[Sign, Monomial]:
        match formula:
            case t.Group(body):
                return self._factored(body)
            case t.Neg(body):
                (side, strict), monomial = self._factored(body)
                return Sign(-side, strict), monomial
            case t.Mul(factors):
                signs, monomials = zip(*map(self._factored, factors))
                product = Sign(math.prod(sign.side for sign in signs), all(sign.strict for sign in signs))
                return product, reduce(merged, monomials)
            case t.Div(top, bottom):
                return self._factored(t.Mul((top, t.Pow(bottom, t.Number(Fraction(-1))))))
            case t.Pow(base, t.Number(power)) if power and power.denominator == 1:
                (side, strict), monomial = self._factored(base)
                n = int(power)
                return Sign(side ** abs(n), strict or n < 0), tuple((k, e * n) for k, e in monomial)
            case t.Call("min", parts) if all(self.of(part).side >= 0 for part in parts):
                return Sign(1, False), ()
            case t.Add(terms) if not t.kinds(formula).isdisjoint((t.Div, t.Call)):
                with suppress(Unreduced):
                    own = list(map(self.of, terms))
                    if len(sides := {sign.side for sign in own} - {0}) == 1:
                        return Sign(sides.pop(), any(sign.strict for sign in own)), ()
        if not (p := self.reduction.of(formula, {})):
            return Sign(0, False), ()
        coefficient, monomial = self.ring.factored(p)
        return Sign(1 if coefficient > 0 else -1, True), monomial

    def _of_atom(self, k: int) -> Sign | None:
        if k not in self._atoms:
            atom, self._atoms[k] = self.ring.atoms[k], None
            p = dict(atom.content) if atom.kind == "base" else of_atom(k)
            for sign in (Sign(side, strict) for side in (1, -1) for strict in self._proofs(scale(p, side), 2)):
                self._atoms[k] = sign
                if sign.strict or not self._strictly:
                    break
        return self._atoms[k]

    def _proofs(self, p: Polynomial, depth: int) -> Iterator[bool]:
        """Each way to write p as positive multiples of margins plus what is not negative; and whether p > 0 by it."""
        if (least := self.ring.bounds(p)[0]) >= 0:
            yield least > 0
        if not depth:
            return
        # A term with no lower bound has to be cancelled in any case.
        falling = (m for m, c in p.items() if least == -math.inf == self.ring.bounds({m: c})[0])
        for monomial in [*islice(falling, 1)] or filter(None, p):
            for margin, strict in self._margins:
                if (c := margin.get(monomial, 0)) * p[monomial] > 0:
                    rest = add(p, scale(margin, -simplest(Fraction(p[monomial], c))))
                    yield from (strict or also for also in self._proofs(rest, depth - 1))
