"""What an argument assumes of the data, gathered as it finds the need."""

from __future__ import annotations

import sympy
from sympy import Expr

from ....algebra.rewriting import powers
from ....algebra.roots import cleared
from ....algebra.signs import Facts, Sign, SignCondition
from .program import Program


class Conditions:
    """`program` has all that was `assumed` among its facts."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.assumed: list[SignCondition] = []

    def require(self, g: Expr, wanted: Sign = Sign.POSITIVE, facts: Facts | None = None) -> bool:
        """Whether g has this sign, or can be assumed to.

        Something that varies with the unknowns is assumed only not to vanish, which holds on a dense set.
        """
        facts = facts.assume(*self.assumed) if facts else self.program.inside
        known = facts.sign(g)
        if known in wanted or not known & wanted:
            return known in wanted
        needs = self._factors(g, wanted, facts, only_zero=known & Sign.NONZERO in wanted and wanted.nonzero)
        if any(self.program.varies(need) and facts.sign(need) & Sign.NONZERO not in sign for need, sign in needs):
            return False
        self.assumed += needs
        self.program = self.program.assuming(*needs)
        return True

    def _factors(self, g: Expr, wanted: Sign, facts: Facts, only_zero: bool) -> list[SignCondition]:
        if only_zero and g.is_Add:  # of several terms that are not negative, one that is positive is enough
            steady = [term for term in sympy.ordered(g.args) if not self.program.varies(term)]
            if self.program.varies(g) and steady and all(facts.sign(term).nonnegative for term in g.args):
                g = steady[0]
        whole = [(base, power) for base, power in powers(g) if not facts.sign(base).strict]
        if only_zero and len(whole) == 1 and whole[0][0] != g and whole[0][0].is_Add and self.program.varies(g):
            return self._factors(whole[0][0], wanted, facts, only_zero)
        product = cleared(g, facts)
        if not only_zero:
            odd = [factor for factor, power in (product.zeros | product.poles).items() if power % 2]
            even = [factor for factor, power in product.zeros.items() if wanted.nonzero and not power % 2]
            return [(product.sign * sympy.Mul(*odd), wanted), *((factor, Sign.NONZERO) for factor in even)]
        signs = {factor: facts.sign(factor) & Sign.NONZERO for factor in product.zeros or [g]}
        return [(-factor, -sign) if sign.negative else (factor, sign) for factor, sign in signs.items()]
