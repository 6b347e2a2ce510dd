"""The function that is still to be maximised, and the region over which it is."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy

from ...algebra.rewriting import expanded, factored, merged, powers, scaled, shortest
from ...algebra.roots import cleared, polynomials, roots
from ...algebra.signs import Fact, Facts, Sign


@dataclass(frozen=True, eq=False)
class Landscape:
    """The sum of `terms`, in SymPy.

    `limits` are what the unknowns must satisfy, and `facts` what is known of everything else. An unknown may be among
    the `integers`, or take only its `choices`. `medians` names the median for each sum of absolute deviations.
    `with_data` puts the given values into an expression, and `edges` are the substitutions that mark out a degenerate case.
    With `numeric`, the roots of a polynomial may be approximate.
    """

    terms: tuple[Any, ...]
    unknowns: tuple[Any, ...]
    limits: tuple[Fact, ...]
    facts: Facts
    integers: frozenset[Any] = frozenset()
    choices: Mapping[Any, tuple[Any, ...]] = field(default_factory=dict)
    medians: Mapping[Any, Any] = field(default_factory=dict)
    with_data: Callable[[Any], Any] = lambda expression: expression
    edges: tuple[Mapping[Any, Any], ...] = ()
    numeric: bool = False

    @cached_property
    def height(self) -> Any:
        return sympy.Add(*self.terms)

    def varies(self, expression: Any) -> bool:
        return bool(expression.has(*self.unknowns))

    def interior(self, keep: Callable[[Any], bool] = lambda limit: True) -> Facts:
        """The facts strictly inside the limits. By continuity, the edge of the region adds nothing to a supremum."""
        kept = [(g, sign & Sign.NONZERO or sign) for g, sign in self.limits if keep(g)]
        return self.facts.assume(*kept)

    @cached_property
    def inside(self) -> Facts:
        return self.interior()

    def assuming(self, *facts: Fact) -> Landscape:
        return replace(self, facts=self.facts.assume(*facts)) if facts else self

    def without(self, x: Any, value: Any, limits: tuple[Fact, ...]) -> Landscape:
        """The profile: x at this value, and the other unknowns within these limits."""
        rest = replace(self, unknowns=tuple(other for other in self.unknowns if other != x), limits=limits)
        return rest.substituted({x: value}) if rest.unknowns else replace(rest, terms=())

    def substituted(self, values: Mapping[Any, Any]) -> Landscape:
        """With these values put into the terms, and the constant terms left out."""
        terms = []
        for term in self.terms:
            changed = term.xreplace(values)
            terms += [term] if changed == term else self._tidied(changed)
        alike: dict[Any, Any] = {}
        for term in merged(terms):
            coefficient, varying = term.as_independent(*self.unknowns, as_Add=False)
            alike[varying] = shortest(alike[varying] + coefficient) if varying in alike else coefficient
        return replace(self, terms=tuple(scaled(c, part) for part, c in alike.items() if c != 0 and self.varies(part)))

    def _tidied(self, term: Any) -> list[Any]:
        """The logarithm of a product is split, so that each factor is differentiated by itself."""
        for logarithm in sympy.ordered(sympy.Mul.make_args(term)):
            if isinstance(logarithm, sympy.log) and self.varies(logarithm) and (parts := self._logs(logarithm.args[0])):
                return [scaled(term / logarithm, part) for part in parts]
        return [shortest(term)]

    def _logs(self, argument: Any) -> list[Any]:
        base, power = argument.as_base_exp()
        if not self.inside.sign(base).positive:
            return []
        constant, parts = sympy.S.One, []
        for factor, exponent in powers(shortest(base, base)):
            if not (sign := self.inside.sign(factor).strict):
                return []
            if self.varies(factor):
                parts.append(power * exponent * sympy.log(sign * factor))
            else:
                constant *= (sign * factor) ** exponent
        return [*parts, power * sympy.log(constant)]

    def there(self, expression: Any) -> Any:
        for values in self.edges:
            expression = expression.xreplace(values)
        return expression

    def on_edge(self, g: Any) -> Landscape:
        """Where the expression g, which holds no unknown, is zero."""
        values = vanishing(g, self.facts)
        known = [(fact.xreplace(values), sign) for fact, sign in (*self.facts.known, (g, Sign.ZERO))]
        limits = tuple((limit.xreplace(values), sign) for limit, sign in self.limits)
        facts = replace(self.facts, known=tuple(fact for fact in known if not fact[0].is_number))
        edge = replace(self, facts=facts, limits=limits, edges=(*self.edges, values)).substituted(values)
        for fact, sign in facts.known if values else ():
            # S_xx = 0 leaves -S_xy² ≥ 0 of the Cauchy–Schwarz inequality.
            squared, power = (-fact).as_base_exp()
            if sign.nonnegative and squared.is_Symbol and power.is_even:
                return edge.on_edge(squared)
        return edge


def vanishing(g: Any, facts: Facts) -> dict[Any, Any]:
    """A substitution that makes g zero, for a statistic rather than a size, if there is one."""
    if not g.is_Add:
        return {g: sympy.S.Zero}
    g = expanded(g)
    for symbol in sorted(g.free_symbols, key=lambda s: (bool(s.is_positive), bool(s.is_nonnegative) is False, s.name)):
        if not (slope := g.diff(symbol)).has(symbol) and facts.sign(slope).nonzero and not g.has(sympy.Sum):
            return {symbol: shortest(-g.xreplace({symbol: sympy.S.Zero}) / slope)}
    return {}


class Conditions:
    """What an argument assumes of the data, gathered as it finds the need."""

    def __init__(self, land: Landscape) -> None:
        self.land = land
        self.assumed: list[Fact] = []

    def require(self, g: Any, wanted: Sign = Sign.POSITIVE, facts: Facts | None = None) -> bool:
        """Whether g has this sign, or can be assumed to.

        Something that varies with the unknowns is assumed only not to vanish, which holds on a dense set.
        """
        facts = facts.assume(*self.assumed) if facts else self.land.inside
        known = facts.sign(g)
        if known in wanted or not known & wanted:
            return known in wanted
        needs = self._factors(g, wanted, facts, only_zero=known & Sign.NONZERO in wanted and wanted.nonzero)
        if any(self.land.varies(need) and facts.sign(need) & Sign.NONZERO not in sign for need, sign in needs):
            return False
        self.assumed += needs
        self.land = self.land.assuming(*needs)
        return True

    def _factors(self, g: Any, wanted: Sign, facts: Facts, only_zero: bool) -> list[Fact]:
        if only_zero and g.is_Add:  # of several terms that are not negative, one that is positive is enough
            steady = [term for term in sympy.ordered(g.args) if not self.land.varies(term)]
            if self.land.varies(g) and steady and all(facts.sign(term).nonnegative for term in g.args):
                g = steady[0]
        whole = [(base, power) for base, power in powers(g) if not facts.sign(base).strict]
        if only_zero and len(whole) == 1 and whole[0][0] != g and whole[0][0].is_Add and self.land.varies(g):
            return self._factors(whole[0][0], wanted, facts, only_zero)
        product = cleared(g, facts)
        if not only_zero:
            odd = [factor for factor, power in (product.zeros | product.poles).items() if power % 2]
            even = [factor for factor, power in product.zeros.items() if wanted.nonzero and not power % 2]
            return [(product.sign * sympy.Mul(*odd), wanted), *((factor, Sign.NONZERO) for factor in even)]
        signs = {factor: facts.sign(factor) & Sign.NONZERO for factor in product.zeros or [g]}
        return [(-factor, -sign) if sign.negative else (factor, sign) for factor, sign in signs.items()]


@dataclass(frozen=True)
class End:
    value: Any
    closed: bool = False

    @property
    def finite(self) -> bool:
        return self.value not in (sympy.oo, -sympy.oo)


@dataclass(frozen=True)
class Interval:
    """The values of one unknown, given the others; and the `limits` on those under which there are any."""

    low: End
    high: End
    limits: tuple[Fact, ...]
    empty: bool = False
    punctured: bool = False  # single points are left out, as by θ ≠ 0

    def end(self, direction: int) -> End:
        return self.high if direction > 0 else self.low


def interval(x: Any, conditions: Conditions) -> Interval | None:
    """Fourier–Motzkin elimination of x. None if a limit cannot be solved for it."""
    land = conditions.land
    others = [(g, sign) for g, sign in land.limits if not g.has(x)]
    outside = land.interior(lambda g: not g.has(x))
    bounds: dict[int, list[End]] = {1: [], -1: []}
    punctured = False
    for g, sign in (limit for limit in land.limits if limit[0].has(x)):
        if found := _bound(g, sign, x, land):
            bounds[found[0]].append(_whole(found[1], found[0]) if x in land.integers else found[1])
        elif (known := land.interior(lambda other: other != g).sign(g)) not in sign:  # noqa: B023
            if known & Sign.NONZERO not in sign:
                return None
            punctured = True
    low, high = (_tightest(bounds[side], side, conditions, outside) for side in (-1, 1))
    if low is None or high is None:
        return None
    empty = False
    for below in (end for end in bounds[-1] if low.value.has(end.value) or end == low):
        for above in (end for end in bounds[1] if high.value.has(end.value) or end == high):
            gap, wanted = (
                above.value - below.value,
                Sign.NONNEGATIVE if below.closed and above.closed else Sign.POSITIVE,
            )
            if not land.varies(gap):
                empty |= not conditions.require(gap, wanted, outside)
            elif land.facts.assume(*others).sign(gap) not in wanted:
                others.append((gap, wanted))
    return Interval(low, high, tuple(others), empty, punctured)


def _bound(g: Any, sign: Sign, x: Any, land: Landscape) -> tuple[int, End] | None:
    """The limit as a lower bound (-1) or an upper bound (1) on x."""
    if sign not in (Sign.POSITIVE, Sign.NONNEGATIVE) or g.has(sympy.Indexed):
        return None
    closed, slope = sign is Sign.NONNEGATIVE, g.diff(x)
    if slope.is_Rational:
        return -int(sympy.sign(slope)), End(-g.xreplace({x: sympy.S.Zero}) / slope, closed)
    facts = land.interior(lambda other: other != g)
    product = cleared(g, facts, x)
    if product.poles or not (found := polynomials([product.numerator], x, facts)) or len(line := found[1][0]) != 2:
        return None
    scale, root = found[0], roots(line)[0]
    reached = scale.u == x or isinstance(scale.u, sympy.log) or facts.sign(root).positive
    if not reached or not (direction := facts.sign(line[1]).strict * scale.direction):
        return None
    return -direction, End(factored(scale.inverse(root)), closed)


def _whole(end: End, side: int) -> End:
    """The last integer within the bound."""
    if end.closed:
        return End((sympy.floor if side > 0 else sympy.ceiling)(end.value), True)
    return End((sympy.ceiling if side > 0 else sympy.floor)(end.value) - side, True)


def _tightest(ends: list[End], side: int, conditions: Conditions, facts: Facts) -> End | None:
    best = []
    for closed in (True, False):
        kept: list[Any] = []
        for value in (end.value for end in ends if end.closed == closed):
            if not any(facts.sign(side * (value - other)).nonnegative for other in kept):
                kept = [other for other in kept if not facts.sign(side * (other - value)).nonnegative] + [value]
        best += [End((sympy.Min if side > 0 else sympy.Max)(*kept), closed)] if kept else []
    if len(best) < 2:
        return best[0] if best else End(side * sympy.oo)
    margin = side * (best[1].value - best[0].value)
    if facts.sign(margin).nonpositive:
        return best[1]
    return best[0] if conditions.require(margin, facts=facts) else None
