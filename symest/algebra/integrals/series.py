"""Sums of hypergeometric terms: a polynomial times the terms of a geometric, exponential or binomial series."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from ...rules import rule
from .kernel import like_terms
from .products import Sign, as_gammas, known_sign
from .total import UNKNOWN, Total, added, provided

MAX_TERMS = 200  # of a sum that is written out
Z = sp.Dummy("z", positive=True)


@rule
def series(term: Any, k: Any, low: Any, high: Any, sign: Sign = known_sign) -> Total:
    """Σ term for k from `low` to `high`. `sign` speaks of the other symbols."""
    j, low = sp.Dummy("j", integer=True, nonnegative=True), sp.S(low)
    shifted, last = as_gammas(term.xreplace({k: j + low})), high - low
    total = UNKNOWN if low.is_infinite else _from_zero(shifted, j, last, sign)
    if total.status == "unknown" and last.is_Integer and last < MAX_TERMS:
        return Total("finite", sp.Add(*(term.xreplace({k: low + step}) for step in range(last + 1))), sign=sign)
    return total


def _from_zero(term: Any, k: Any, last: Any, sign: Sign) -> Total:
    for factor in sp.Mul.make_args(term):
        base, power = factor.as_base_exp()
        if base.is_Add and power.is_Integer and power > 0 and base.has(k) and not base.is_polynomial(k):
            parts = (term / factor * c * shape for shape, c in like_terms(factor, k).items())
            return added((_from_zero(part, k, last, sign) for part in parts), sign, independent=False)
    parsed = _Term(k)
    if not all(parsed.take(*factor.as_base_exp()) for factor in sp.Mul.make_args(term)):
        return UNKNOWN
    generating = parsed.generating_function(last, sign)
    if generating is None:
        return UNKNOWN
    function, conditions = generating
    total = provided([condition.xreplace({Z: parsed.ratio}) for condition in conditions], sign)
    if total.status != "finite":
        return total
    # Σ k^n c_k z^k = (z d/dz)^n Σ c_k z^k
    value = sp.S.Zero
    for coefficient in reversed(sp.Poly(parsed.polynomial, k).all_coeffs()):
        value, function = value + coefficient * function, Z * function.diff(Z)
    value = parsed.constant * value.xreplace({Z: parsed.ratio})
    return UNKNOWN if value.has(sp.nan, sp.zoo, sp.zeta) else replace(total, value=value)


@dataclass
class _Term:
    """constant · polynomial(k) · ratio^k · Π Γ(argument)^power."""

    k: Any
    constant: Any = sp.S.One
    polynomial: Any = sp.S.One
    ratio: Any = sp.S.One
    gammas: dict[Any, Any] = field(default_factory=lambda: defaultdict(int))

    def take(self, base: Any, power: Any) -> bool:
        k = self.k
        if power.has(k):
            terms = like_terms(power, k)
            self.ratio *= base ** terms.pop(k, 0)
            self.constant *= base ** terms.pop(sp.S.One, 0)
            return not terms and not base.has(k)
        if not base.has(k):
            self.constant *= base**power
        elif isinstance(base, sp.gamma) and power.is_Integer:
            self.gammas[sp.expand(base.args[0])] += power
        elif power.is_Integer and power > 0 and base.is_polynomial(k):
            self.polynomial *= base**power
        elif power.is_Integer and base.diff(k) == 1:  # 1/a = Γ(a)/Γ(a + 1)
            self.gammas[base] += -power
            self.gammas[base + 1] += power
        else:
            return False
        return True

    def generating_function(self, last: Any, sign: Sign) -> tuple[Any, list[Any]] | None:
        """The sum without the constant and the polynomial, in Z for the ratio, and its conditions."""
        k, endless = self.k, last == sp.oo
        rising = {argument - k: p for argument, p in self.gammas.items() if p and argument.diff(k) == 1}
        falling = {argument + k: p for argument, p in self.gammas.items() if p and argument.diff(k) == -1}
        if len(rising) + len(falling) < sum(p != 0 for p in self.gammas.values()):
            return None
        inside = [1 - Z] if sign(self.ratio) != -1 else [1 + Z]
        if not rising and not falling:
            if endless:
                return 1 / (1 - Z), inside
            return self._powers(last) if self.ratio == 1 else self._cut_geometric(last, sign)
        below = [c for c, p in rising.items() if p < 0 and c.is_Integer and 1 <= c <= MAX_TERMS]
        if not below:
            return None
        # With j = k + skipped, the factor 1/Γ(k + c) is 1/j!, and the series lacks its first terms.
        skipped, power = max(below) - 1, rising.pop(max(below))
        others = [(c - skipped, p) for c, p in rising.items()]
        if endless and others == [(0, -power)] and not falling:
            return self._reciprocal_powers(skipped, -power, inside)
        if power != -1:
            return None
        if endless and not others and not falling:
            whole, coefficient, conditions = sp.exp(Z), sp.S.One, []
        elif endless and not falling and len(others) == 1 and others[0][1] == 1 and sign(r := others[0][0]) == 1:
            whole, coefficient, conditions = sp.gamma(r) * (1 - Z) ** -r, sp.gamma(k + r), inside
        elif not others and falling == {sp.expand(last + 1): -1}:
            n = last + skipped
            whole, coefficient, conditions = (1 + Z) ** n / sp.gamma(n + 1), 1 / sp.gamma(n - k + 1), []
        else:
            return None
        first = sp.Add(*(coefficient.subs(k, j) * Z**j / sp.factorial(j) for j in range(skipped)))
        return (whole - first) / Z**skipped, conditions

    def _powers(self, last: Any) -> tuple[Any, list[Any]]:
        """Faulhaber's formula, which uses up the polynomial."""
        terms, self.polynomial = sp.Poly(self.polynomial, self.k).terms(), sp.S.One
        sums = (c * (sp.bernoulli(n + 1, last + 1) - sp.bernoulli(n + 1, 0)) / (n + 1) for (n,), c in terms)
        return sp.Add(*sums), []

    def _cut_geometric(self, last: Any, sign: Sign) -> tuple[Any, list[Any]] | None:
        if sign(1 - self.ratio) not in (1, -1) and (last.is_Integer or self.ratio.is_number):
            return None
        return (1 - Z ** (last + 1)) / (1 - Z), [(1 - Z) ** 2]

    def _reciprocal_powers(self, start: Any, s: Any, inside: list[Any]) -> tuple[Any, list[Any]] | None:
        """Σ z^k/(k + start)^s: the logarithmic series, or Riemann's."""
        if self.ratio == 1:
            return (sp.zeta(s, start), [s - 1]) if self.polynomial == 1 else None
        first = sp.Add(*(Z**j / j for j in range(1, start)))
        return ((-sp.log(1 - Z) - first) / Z**start, inside) if s == 1 else None
