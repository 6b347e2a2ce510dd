"""From SymPy to a formula as a textbook writes it: the order of terms and factors, and where the signs go."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from ..frozen import frozen
from . import tree as t
from .context import Context
from .tree import Formula

# α + S, α + β + N, N - S, x_n - μ: what was known before the data, then the data, then what is sought.
RANKS = {"known": 1, "index": 2, "size": 2, "observed": 3, "statistic": 3, "covariate": 3, "latent": 4, "parameter": 4}
NAMES = {"Abs": "abs", "ceiling": "ceil", "atan": "arctan", "Max": "max", "Min": "min"}
NAMES |= {n: n for n in ("exp", "log", "sign", "floor", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "gamma")}
NAMES |= {n: n for n in ("beta", "binomial", "factorial", "lowergamma", "uppergamma")}
SIGNS = {"==": "=", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
CONSTANTS = {sympy.pi: t.PI, sympy.E: t.E, sympy.oo: t.INFINITY, -sympy.oo: -t.INFINITY}
CONSTANTS |= {sympy.EulerGamma: t.EULER_GAMMA}


@frozen
class Style:
    """`typical_sign` is 1 or -1 for a formula that usually has that sign, else 0. It decides looks, never a value."""

    context: Context
    typical_sign: Callable[[Formula], int] = lambda formula: 0


def from_sympy(expression: Any, style: Style) -> Formula:
    return _Writer(style).write(sympy.Integer(expression) if isinstance(expression, int) else expression)


def _signed(negative: bool, size: Formula) -> Formula:
    return t.Neg(size) if negative else size


class _Spelling:
    """The last resort in ordering formulas, which is seldom needed and slow to write out."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula

    def __lt__(self, other: _Spelling) -> bool:
        return repr(self.formula) < repr(other.formula)


class _Writer:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.variables = style.context.variables
        self.positions = style.context.positions

    def write(self, e: Any) -> Formula:
        if e.is_Rational:
            return t.number(e.p if e.q == 1 else Fraction(e.p, e.q))
        if e.is_Symbol:
            return self.variables[e.name].name if e.name in self.variables else t.Name(e.name)
        if e.is_Add:
            return self.over_one_bar(e)
        if e.is_Mul or e.is_Pow:
            return self.product(e)
        if e.is_Indexed:
            return t.Index(t.Name(e.base.label.name), tuple(map(self.write, e.indices)))  # a number is not bold
        if e.is_Relational:
            return t.chain(self.write(e.lhs), SIGNS[e.rel_op], self.write(e.rhs))
        if e.is_Matrix:
            return t.Array(tuple(tuple(map(self.write, row)) for row in e.tolist()))
        return CONSTANTS[e] if e in CONSTANTS else self.function(e)

    def function(self, e: Any) -> Formula:
        kind = type(e).__name__
        if kind in ("Sum", "Product", "Integral"):
            body, negative = self.write(e.function), False
            if isinstance(body, t.Neg) and kind != "Product":
                body, negative = body.body, True
            for variable, low, high in ([self.write(part) for part in limits] for limits in e.limits):
                assert isinstance(variable, t.Name)
                fold = "sum" if kind == "Sum" else "prod"
                body = (
                    t.Integral(body, variable, low, high)
                    if kind == "Integral"
                    else t.Fold(fold, body, variable, low, high)
                )
            return _signed(negative, body)
        if kind == "Derivative":
            return t.Derivative(self.write(e.expr), tuple(map(self.write, e.variables)), "partial")
        if kind == "Piecewise":
            cases = tuple((self.write(v), None if when is sympy.true else self.condition(when)) for v, when in e.args)
            if len(cases) == 2 and (cases[0][0], cases[1]) == (t.number(1), (t.number(0), None)) and cases[0][1]:
                return t.call("indicator", cases[0][1])
            return t.Cases(cases)
        arguments = [self.write(argument) for argument in e.args]
        if isinstance(e, sympy.core.function.AppliedUndef):
            return t.Name(kind)(*arguments)
        if kind in ("Max", "Min"):
            arguments.sort(key=lambda argument: -self.rank(argument)[0])
        if kind == "Abs" and isinstance(arguments[0], t.Add):
            arguments = [self.oriented(e.args[0])[1]]
        if kind in NAMES:
            return t.call(NAMES[kind], *arguments)
        if kind == "polygamma" and e.args[0] in (0, 1):
            return t.call("trigamma" if e.args[0] else "digamma", arguments[1])
        if kind == "loggamma":
            return t.call("log", t.call("gamma", *arguments))
        if kind == "erfinv":
            return t.call("Phi_inverse", self.write((1 + e.args[0]) / 2)) / t.call("sqrt", 2)
        if kind == "erfc":
            return 1 - t.call("erf", *arguments)
        if kind == "betainc" and e.args[2] == 0:
            return t.call("incbeta", arguments[3], *arguments[:2])
        raise NotImplementedError(f"no written form for {kind}")

    def condition(self, e: Any) -> t.Relation:
        """One relation, two inequalities that chain, or else a relation between the indicators of several."""
        parts = list(e.args) if isinstance(e, sympy.And) else [e]
        if e.is_Relational and isinstance(single := self.write(e), t.Relation):
            return single
        if len(parts) == 2 and all(getattr(part, "rel_op", "=")[0] in "<>" for part in parts):
            for a, b in (parts, parts[::-1]):
                if a.gts == b.lts:
                    low, middle, high = map(self.write, (a.lts, a.gts, b.gts))
                    return t.chain(low, a.rel_op.replace(">", "<"), middle, b.rel_op.replace(">", "<"), high)
        if isinstance(e, sympy.And | sympy.Or):
            each = [t.call("indicator", self.condition(part)) for part in sympy.ordered(e.args)]
            return t.chain(t.mul(*each) if isinstance(e, sympy.And) else t.add(*each), ">", 0)
        raise NotImplementedError("no written form for this condition")

    def rank(self, formula: Formula) -> tuple[int, list[int], list[str]]:
        formula = formula.body if type(formula) is t.Neg else formula
        if type(formula) is t.Number:
            return 0, [], []
        if type(formula) is t.Name and formula.text in self.variables:
            return RANKS[self.variables[formula.text].role], [self.positions[formula.text]], [formula.text]
        names = sorted(t.free_names(formula) - self.indices(formula))
        ranks = [RANKS[self.variables[name].role] if name in self.variables else 3 for name in names]
        return max(ranks, default=0), sorted(self.positions.get(name, len(self.positions)) for name in names), names

    def indices(self, formula: Formula) -> set[str]:
        return {
            name
            for node in formula.walk()
            if isinstance(node, t.Index)
            for i in node.indices
            for name in t.free_names(i)
        }

    def over_one_bar(self, e: Any) -> Formula:
        """A sum in which N/2 - 1/2 is written (N - 1)/2."""
        if all(term.q == 1 for term in e.args if term.is_Rational):
            return self.sum([self.write(term) for term in e.args])
        constant, terms = e.as_coeff_add()
        q = constant.q if constant.is_Rational else 1
        alike = [term for term in terms if q > 1 and (term * q).is_Symbol]
        if len(alike) != 1:
            return self.sum([self.write(term) for term in e.args])
        fraction = t.Div(self.write(alike[0] * q + constant * q), t.number(q))
        others = [self.write(term) for term in terms if term != alike[0]]
        return self.sum([*others, fraction]) if others else fraction

    def sum(self, terms: list[Formula]) -> Formula:
        def place(term: Formula) -> tuple[Any, ...]:
            rank, positions, names = self.rank(term)
            size = len([*(term.body if isinstance(term, t.Neg) else term).walk()])
            # Radicals and numbers close a sum: α + S - 1; terms in the same names go by falling degree.
            return (
                _has_radical(term),
                rank == 0,
                rank,
                positions,
                names,
                -_degree(term),
                -size if rank else size,
                _Spelling(term),
            )

        terms = sorted(terms, key=place)
        if len(terms) == 2 and terms[1] == t.number(1) and self.rank(terms[0])[0] >= 3 and not self.is_count(terms[0]):
            terms.reverse()  # 1 + θ and 1 + exp(-x), but N + 1
        first = next((term for term in terms if not isinstance(term, t.Neg)), terms[0])
        terms.remove(first)
        return t.Add((first, *terms))

    def is_count(self, formula: Formula) -> bool:
        """Or a multiple of one."""
        linear = all(isinstance(node, t.Name | t.Index | t.Number | t.Mul) for node in formula.walk())
        return linear and len(t.free_names(formula) - self.indices(formula)) == 1 and self.rank(formula)[0] == 3

    def oriented(self, e: Any) -> tuple[bool, Formula]:
        """A sum or its negative, whichever is positive; failing that, with the data first. True if it was turned."""
        plain = self.sum([self.write(term) for term in e.args])
        assert isinstance(plain, t.Add)
        subtracted = [isinstance(term, t.Neg) for term in plain.terms]
        if not any(subtracted):
            return False, plain
        sign = -1 if all(subtracted) else self.style.typical_sign(plain)
        if sign == 0:

            def lead(term: Formula) -> tuple[Any, ...]:
                rank, positions, _ = self.rank(term)
                indexed = any(isinstance(node, t.Index) for node in term.walk())
                return not _has_radical(term), (3, 4, 2, 1, 0).index(rank), not indexed, len(positions), positions

            sign = -1 if isinstance(min(plain.terms, key=lead), t.Neg) else 1
        if sign > 0:
            return False, plain
        return True, self.sum([term.body if isinstance(term, t.Neg) else t.Neg(term) for term in plain.terms])

    def product(self, e: Any) -> Formula:
        coefficient, rest = e.as_coeff_Mul(rational=True)
        coefficient, powers = (
            coefficient.p if coefficient.q == 1 else Fraction(coefficient.p, coefficient.q),
            [f.as_base_exp() for f in sympy.Mul.make_args(rest)],
        )
        coefficient, powers = _one_radical(coefficient, _conjugates_joined(powers))
        negative = coefficient < 0
        above: list[Formula] = []
        below: list[Formula] = []
        for base, exponent in powers:
            if base is sympy.E and exponent is not sympy.S.One:
                above.append(t.call("exp", self.write(exponent)))
                continue
            if base.is_Add and exponent.is_Integer:
                turned, written = self.oriented(base)
                negative ^= turned and exponent.is_odd
            else:
                written = self.write(base)
            if isinstance(written, t.Neg) and exponent.is_Integer:
                written, negative = written.body, negative ^ exponent.is_odd
            divides = (
                exponent.p < 0
                if exponent.is_Rational
                else not exponent.is_Add and len(powers) > 1 and exponent.is_negative
            )
            (below if divides else above).append(self.power(written, -exponent if divides else exponent))
        if negative and len(above) == 1 and isinstance(gap := above[0], t.Add) and self.has_no_sign(gap):
            turned_terms = [term.body if isinstance(term, t.Neg) else t.Neg(term) for term in gap.terms]
            negative, above = False, [self.sum(turned_terms)]  # (1 - 2p)/N, and not -(2p - 1)/N
        above += [t.number(abs(coefficient.numerator))] * (abs(coefficient.numerator) != 1)
        below += [t.number(coefficient.denominator)] * (coefficient.denominator != 1)
        above, below = (sorted(part, key=self.factor_place) if part[1:] else part for part in (above, below))
        if not below:
            return _signed(negative, t.mul(*above))
        # A sum over the sample, or a function, follows the fraction instead of standing in it.
        follows = [factor for factor in above if _follows(factor, below)]
        return _signed(negative, t.mul(t.Div(t.mul(*(f for f in above if f not in follows)), t.mul(*below)), *follows))

    def has_no_sign(self, difference: t.Add) -> bool:
        """A deviation of the data does not count: it keeps the observation in front."""
        plain = len(difference.terms) == 2 and not any(isinstance(node, t.Index) for node in difference.walk())
        return plain and isinstance(difference.terms[1], t.Neg) and not self.style.typical_sign(difference)

    def power(self, base: Formula, exponent: Any) -> Formula:
        if exponent is sympy.S.One:
            return base
        return t.call("sqrt", base) if exponent is sympy.S.Half else t.Pow(base, self.write(exponent))

    def factor_place(self, factor: Formula) -> tuple[Any, ...]:
        """2πσ², (N - S)θ, θ(1 - θ), w x_n, x_n log θ, λ exp(-λx), (1/N) Σ."""
        base = factor.base if isinstance(factor, t.Pow) else factor
        rank, positions, names = self.rank(base)
        match base:
            case t.Number() | t.Constant():
                kind = 0 if base is factor or not t.free_names(factor) else 2
            case t.Name() | t.Index() | t.Add() | t.Div() | t.Mul():
                kind = 1
                rank = 5 if any(isinstance(node, t.Index) for node in base.walk()) and rank >= 3 else rank
            case t.Fold() | t.Integral():
                kind = 6
            case t.Call(function):
                kind = {"exp": 4, "log": 5}.get(function, 3)
            case _:
                kind = 3
        return kind, rank, isinstance(base, t.Add | t.Constant), positions, names, _Spelling(factor)


def _conjugates_joined(powers: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """N² - 1 for (N - 1)(N + 1)."""
    for base, exponent in powers:
        is_one_less = base.is_Add and len(base.args) == 2 and base.args[0] is sympy.S.NegativeOne
        if is_one_less and base.args[1].is_Symbol and exponent.is_Integer and (base + 2, exponent) in powers:
            others = [power for power in powers if power[0] not in (base, base + 2)]
            return [*others, ((base + 1) ** 2 - 1, exponent)]
    return powers


def _degree(term: Formula) -> Fraction | int:
    match term:
        case t.Name() | t.Index():
            return 1
        case t.Pow(base, t.Number(power)):
            return _degree(base) * power
        case t.Neg() | t.Mul():
            return sum(map(_degree, term.children()))
        case t.Div(top, _):
            return _degree(top)
    return 0


def _has_radical(term: Formula) -> bool:
    term = term.body if isinstance(term, t.Neg) else term
    factors = term.factors if isinstance(term, t.Mul) else (term,)
    return any(isinstance(factor, t.Call) and factor.function == "sqrt" for factor in factors)


def _follows(factor: Formula, below: list[Formula]) -> bool:
    """Not if the denominator has the like: e^x / (1 + e^x) is one fraction."""

    def is_large(node: Formula) -> bool:
        functions = ("log", "exp", "digamma", "trigamma")
        return isinstance(node, t.Fold | t.Integral) or isinstance(node, t.Call) and node.function in functions

    return is_large(factor) and not any(is_large(node) for part in below for node in part.walk())


def _one_radical(coefficient: Fraction, powers: list[tuple[Any, Any]]) -> tuple[Fraction, list[tuple[Any, Any]]]:
    """Keeps 1/√(2πv) and (T/N)^(1/3) whole, which SymPy splits into √2/(2√π√v) and T^(1/3)/N^(1/3)."""
    roots = [(base, e) for base, e in powers if e.is_Rational and abs(e.p) == 1 < e.q and base.is_nonnegative]
    degree = min((exponent.q for _, exponent in roots), default=1)
    roots = [(base, exponent) for base, exponent in roots if exponent.q == degree]
    if len(roots) < 2:
        return coefficient, powers
    inside = []
    for base, exponent in roots:
        if degree == 2 and base.is_Integer and exponent > 0 and coefficient.denominator % base.p == 0:
            coefficient, exponent = coefficient * base.p, -exponent
        inside.append((base, exponent))
    sign = -1 if all(exponent < 0 for _, exponent in inside) else 1
    radicand = sympy.Mul(*(base ** (degree * sign * exponent) for base, exponent in inside), evaluate=False)
    return coefficient, [(radicand, sympy.Rational(sign, degree)), *(power for power in powers if power not in roots)]
