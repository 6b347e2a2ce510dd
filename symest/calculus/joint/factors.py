"""One observation's density as a product of powers, each base holding the data or the parameters where it can."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sympy

from ...algebra.signs import sign
from ...algebra.sums import Summation
from ...density.powers import Power, powers_of
from ...formula import tree as t
from ...formula.context import Range, integers
from ...formula.tidy import tidy
from ...formula.tree import Formula, Relation
from ...narrate.page import Page

ONE = t.number(1)


class Factoriser:
    """`identities` rewrite the bases that had to take another form; `switches` are the 0-or-1 data that they use."""

    def __init__(self, page: Page, summation: Summation) -> None:
        self.page, self.summation = page, summation
        self.identities: list[Relation] = []
        self.switches: list[Formula] = []

    def powers(self, density: Formula, share: Formula = ONE) -> list[Power]:
        """Of the density to the power `share`."""
        return merged(self.page, self._split(density, self.page.sympy(share)))

    def _split(self, product: Formula, times: Any, settled: bool = False) -> Iterator[Power]:
        """No base is ever negative."""
        for power in powers_of(self.page, Power(product, times), self._opens):
            base, exponent = power.base, power.exponent
            if isinstance(base, t.Neg | t.Mul | t.Div) and (unsigned := self._unsigned(base)) != base:
                yield from self._split(unsigned, exponent, settled)
            elif isinstance(base, t.Call) and base.function == "sqrt":
                yield Power(base.arguments[0], exponent / 2)
            elif not settled and (parts := self._by_cases(base) or self._factorised(base, exponent)):
                powers = [power for part, count in parts for power in self._split(part, count, settled=True)]
                self.identities.append(t.equal(base, product_of(self.page, powers)))
                yield from (Power(power.base, exponent * power.exponent) for power in powers)
            elif base != ONE:
                yield power

    def _opens(self, power: Power) -> bool:
        context = self.page.context
        match power.base:
            case t.Call("sqrt", (t.Mul() as scale,)):  # 2πσ² stays whole
                return len(t.free_names(scale)) > 1
            case t.Pow(inner, times):  # an even power hides a sign
                exponent = self.page.sympy(times)
                return not (exponent.is_Rational and exponent.p % 2 == 0) or sign(inner, context).nonnegative
            case t.Mul() | t.Div():  # it is not negative, so the last factor takes its sign from the others
                *others, longest = sorted(power.base.children(), key=lambda factor: len([*factor.walk()]))
                doubts = sum(not (_is_never_negative(each) or sign(each, context).nonnegative) for each in others)
                return doubts == 0 or doubts == 1 and sign(longest, context).nonnegative
        return True

    def _unsigned(self, base: Formula) -> Formula:
        """A product that is not negative equals that of its factors' sizes: -p/log(1 - p) is p/(-log(1 - p))."""

        def size(factor: Formula) -> Formula:
            if isinstance(factor, t.Mul | t.Div):
                return factor.map(size)
            if isinstance(factor, t.Neg):
                return size(factor.body)
            known = sign(factor, self.page.context)
            doubts.append(not (known.nonnegative or known.nonpositive))
            return factor if known.nonnegative else t.Neg(factor)

        doubts: list[bool] = []
        sizes = size(base)
        return base if any(doubts) else sizes

    def _by_cases(self, base: Formula) -> list[tuple[Formula, Any]]:
        """g(z) = g(1)^z g(0)^(1 - z), where z is 0 or 1: this frees a parameter from the data, as in a Markov chain."""
        expression = self.page.sympy(base)
        members = expression.atoms(sympy.Indexed)
        if len(members) != 1 or not self.summation.is_mixed(expression):
            return []
        switch = members.pop()
        if not is_binary(self.page.context.variables[switch.base.name].range):
            return []
        cases = [
            (expression.xreplace({switch: sympy.Integer(k)}), share) for k, share in ((1, switch), (0, 1 - switch))
        ]
        if any(self.summation.varies(value) for value, _ in cases):
            return []
        self.switches.append(self.page.write(switch))
        return [(self.page.write(value), share) for value, share in cases]

    def _factorised(self, base: Formula, exponent: Any) -> list[tuple[Formula, Any]]:
        """`1 - 1/(1 + μ)` as μ and 1 + μ with their multiplicities; nothing where the base is better as it is."""
        if isinstance(base, t.Name | t.Index | t.Number | t.Constant):
            return []
        expression, summation = self.page.sympy(base), self.summation
        if isinstance(base, t.Call) and base.function != "sigmoid":
            # B(a, 1) is 1/a, and Γ(3) is 2.
            elementary = sympy.expand_func(expression.rewrite(sympy.gamma)) if base.function == "beta" else expression
            return [] if elementary.atoms(sympy.Function) else [(self.page.write(elementary), sympy.S.One)]
        if not summation.is_unknown(expression):
            return []
        scale, factors = _factors(expression)
        if not summation.varies(exponent) and any(summation.is_mixed(factor) for factor, _ in factors):
            return []
        doubtful = []
        for k, (factor, multiplicity) in enumerate(factors):
            known = sign(factor, self.page.context)
            if known.nonpositive:
                scale, factors[k] = scale * (-1) ** multiplicity, (-factor, multiplicity)
            elif not known.nonnegative:
                doubtful.append(k)
        if len(doubtful) == 1 and factors[doubtful[0]][1] % 2:
            factor, multiplicity = factors[doubtful[0]]
            factors[doubtful[0]] = factor * sympy.sign(scale), multiplicity
        elif doubtful:
            return []
        if abs(scale) == 1 and [(sympy.expand(f), k) for f, k in factors] == [(sympy.expand(expression), 1)]:
            return []
        return [(self.page.write(factor), sympy.Integer(count)) for factor, count in [(abs(scale), 1), *factors]]


def is_binary(allowed: Range) -> bool:
    return allowed == integers(0, 1) or set(allowed.values) == {t.number(0), ONE}


def _is_never_negative(formula: Formula) -> bool:
    """By its form alone."""
    match formula:
        case t.Number() | t.Call("exp" | "sqrt" | "abs") | t.Pow(t.Constant("e")):
            return True
        case t.Mul() | t.Div() | t.Group():
            return all(map(_is_never_negative, formula.children()))
    return False


def _factors(expression: Any) -> tuple[Any, list[tuple[Any, Any]]]:
    """A number and the factors of a rational function. 1 - θ² stays whole, and so does every function in it."""
    if expression.is_Add and all(term.is_Atom or (-term).is_Atom for term in expression.args):
        return sympy.S.One, [(expression, 1)]
    kinds = sympy.Function, sympy.Indexed, sympy.Pow, sympy.Integral, sympy.Sum
    functions = sorted(expression.atoms(*kinds), key=sympy.default_sort_key)
    held = {f: sympy.Dummy() for f in functions if not (f.is_Pow and f.exp.is_Integer)}
    released = {dummy: function for function, dummy in held.items()}
    # 1/(1 + exp(-η)) is exp(η)/(1 + exp(η)), so that a sigmoid and its complement share one base.
    for part in expression.atoms(sympy.Pow):
        constant, rest = part.base.as_coeff_Add()
        if part.exp == -1 and constant == 1 and isinstance(rest, sympy.exp):
            released[held[rest]], held[rest] = 1 / rest, 1 / held[rest]
    scale, factors = sympy.S.One, []
    for polynomial, side in zip(sympy.fraction(sympy.cancel(expression.xreplace(held))), (1, -1)):
        content, irreducible = sympy.factor_list(polynomial)
        scale *= content**side
        factors += [(factor, side * count) for factor, count in irreducible if not factor.is_Add]
        for count in sorted({count for factor, count in irreducible if factor.is_Add}):
            alike = sympy.Mul(*(factor for factor, k in irreducible if factor.is_Add and k == count))
            factors.append((sympy.expand(alike), side * count))
    restored = [(factor.xreplace(released), count) for factor, count in factors]
    return scale, sorted(restored, key=lambda pair: (bool(pair[1] < 0), sympy.default_sort_key(pair[0])))


def merged(page: Page, powers: Iterable[Power]) -> list[Power]:
    """Powers of the same base combine. The terms of an exponential stay apart, in the order written."""
    found: dict[Any, Power] = {}
    for k, power in enumerate(powers):
        key = (k,) if power.base == t.E else page.sympy(power.base)
        if key in found:
            power = Power(found[key].base, sympy.expand_mul(found[key].exponent + power.exponent))
        found[key] = power
    return [power for power in found.values() if power.exponent != 0]


def signed(page: Page, expression: Any) -> tuple[bool, Formula]:
    """Whether the expression reads better with a minus sign in front, and what follows that sign: (N - 1)/2."""
    terms = sympy.Add.make_args(expression)
    subtracted = [term.could_extract_minus_sign() for term in terms]
    negative = all(subtracted) or any(subtracted) and sign(expression, page.context).nonpositive
    size = -expression if negative else expression
    denominators = {term.as_coeff_Mul(rational=True)[0].q for term in terms}
    if size.is_Add and len(denominators) == 1 and (denominator := denominators.pop()) > 1:
        return negative, page.write(size * denominator) / denominator
    return negative, page.write(size)


def times(page: Page, coefficient: Any, body: Formula) -> Formula:
    """`(α - 1) T`, `-Q/(2v)` or `-(N/2) log v`: a sum over the sample or a logarithm follows the fraction."""
    negative, size = signed(page, coefficient)
    if isinstance(size, t.Neg):
        negative, size = not negative, size.body
    if isinstance(size, t.Div) and not any(isinstance(node, t.Fold | t.Call) for node in body.walk()):
        product = tidy(size.numerator * body / size.denominator)
    elif any(body == variable.name and variable.role == "size" for variable in page.context.variables.values()):
        product = page.write(page.sympy(size * body))
    elif isinstance(body, t.Name) and isinstance(size, t.Call):
        product = body * size
    else:
        product = body if size == ONE else size * body
    return t.Neg(product) if negative else product


def product_of(page: Page, powers: Sequence[Power], *others: Formula) -> Formula:
    """The powers, as one fraction unless a root would stand below the line, followed by the other factors."""
    exponent = [page.write(power.exponent) for power in powers if power.base == t.E]
    parts = [(power.base, *signed(page, power.exponent)) for power in powers if power.base != t.E]
    fraction = not any(negative and isinstance(size, t.Div) for _, negative, size in parts)
    above, below = [], []
    for base, negative, size in parts:
        if negative and fraction:
            below.append(tidy(base**size))
        else:
            above.append(tidy(base ** (t.Neg(size) if negative else size)))
    above += [t.call("exp", t.add(*exponent))] * bool(exponent)
    return t.mul(*([t.mul(*above) / t.mul(*below)] if below else above), *others)


def log_terms(page: Page, powers: Iterable[Power]) -> list[Formula]:
    return [
        page.write(power.exponent) if power.base == t.E else times(page, power.exponent, t.call("log", power.base))
        for power in powers
    ]
