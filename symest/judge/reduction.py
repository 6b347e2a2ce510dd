"""A scalar formula in normal form. Each rule is an identity wherever the formula has a value."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from ..formula import tree as t
from ..formula.context import Context, Range
from ..formula.evaluate import evaluate
from ..formula.tree import Formula
from ..formula.values import Undefined, is_scalar
from . import integrals
from .polynomials import (
    ANY,
    NONNEGATIVE,
    Bounds,
    Polynomial,
    Ring,
    Unreduced,
    add,
    as_constant,
    constant,
    frozen,
    scale,
    simplest,
)

Bound = Mapping[str, Polynomial]
MAX_UNROLLED = 12
_STANDARD: dict[tuple[Formula, Formula], tuple[Bounds, Callable[[Ring, Polynomial, int], Polynomial]]] = {
    (t.number(0), t.number(1)): ((0, 1), integrals.over_unit_interval),
    (t.number(0), t.INFINITY): (NONNEGATIVE, integrals.over_half_line),
    (-t.INFINITY, t.INFINITY): (ANY, integrals.over_line),
}


def _spelt_out(call: t.Call) -> Formula | None:
    def gamma(x: Formula) -> Formula:
        return t.call("gamma", x)

    match call.function, call.arguments:
        case "sqrt", (x,):
            return x ** Fraction(1, 2)
        case "sigmoid", (x,):
            return 1 / (1 + t.call("exp", -x))
        case "factorial", (n,):
            return gamma(n + 1)
        case "beta", (a, b):
            return gamma(a) * gamma(b) / gamma(a + b)
        case "binomial", (n, k):
            return gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1))
    return None


@lru_cache(maxsize=256)
def _rational(end: Formula | None, otherwise: float) -> Fraction | float:
    with suppress(Undefined):
        if end and type(value := evaluate(end, Context())) is Fraction:
            return simplest(value)
    return otherwise


class Reduction:
    """Unless `thorough`, a defined name such as S stays an atom where it can, which keeps the algebra small."""

    def __init__(self, context: Context, thorough: bool) -> None:
        self.context, self.thorough, self.ring = context, thorough, Ring()
        self.kept_a_name = False
        self._may_open = context.head_types | {t.Group, t.Constant, t.Call}
        self._names: dict[str, Polynomial] = {}
        self._reduced: dict[Formula, Polynomial] = {}

    def of(self, node: Formula, bound: Bound) -> Polynomial:
        """The two sides of a step have most of their parts in common."""
        if type(node) is t.Number:
            return constant(node.value)
        if type(node) is t.Name and node.text in self._names and not bound:
            return self._names[node.text]
        if bound:
            return self._of(node, bound)
        if (known := self._reduced.get(node)) is None:
            known = self._reduced[node] = self._of(node, bound)
        return known

    def _of(self, node: Formula, bound: Bound) -> Polynomial:
        ring = self.ring
        node, bound = self._opened(node, bound)
        match node:
            case t.Number(value):
                return constant(value)
            case t.Name(text):
                if text not in bound and text not in self._names:
                    self._names[text] = self._name(node)
                return bound[text] if text in bound else self._names[text]
            case t.Add(terms):
                return add(*[self.of(term, bound) for term in terms])
            case t.Neg(body):
                return scale(self.of(body, bound), -1)
            case t.Mul(factors):
                return ring.times(*[self.of(factor, bound) for factor in factors])
            case t.Div(top, bottom):
                return ring.times(self.of(top, bound), self._whole_power(bottom, -1, bound))
            case t.Pow(base, exponent):
                power = self.of(exponent, bound)
                if (whole := as_constant(power)) is not None and whole.denominator == 1:
                    return self._whole_power(base, int(whole), bound)
                # A fractional power has a value only where its base is not negative.
                if whole is None and not self._is_nonnegative(base, bound):
                    raise Unreduced
                return ring.exp(ring.times(power, self.log(base, bound)))
            case t.Call():
                return self._call(node, bound)
            case t.Constant("pi"):
                return ring.pi
            case t.Constant("euler"):
                return ring.atom("euler", None, (), (0, 1))
            case t.Constant("const" | "zero"):
                return {}
            case t.Index(t.Name() as name, indices):
                return self._member(name, indices, bound)
            case t.Apply(t.Name(text) as function, arguments, ()) if self._is_scalar(function):
                return self._opaque(("apply", text), [self.of(argument, bound) for argument in arguments], {text})
            case t.Fold(where=None):
                return self._fold(node, bound)
            case t.Derivative(body, variables):
                result = self.of(body, bound)
                for variable in variables:
                    result = ring.derivative(result, self._free_variable(variable, bound))
                return result
            case t.At(body, variable, value):
                return self.of(body, {**bound, variable.text: self.of(value, bound)})
            case t.Between(body, variable, low, high):
                return self.of(t.At(body, variable, high) - t.At(body, variable, low), bound)
            case t.Integral(body, variable, low, high) if low and high:
                return self._integral(body, variable, low, high, bound)
        raise Unreduced

    def log(self, node: Formula, bound: Bound) -> Polynomial:
        """log |node|, taken factor by factor before anything is multiplied out."""
        node, bound = self._opened(node, bound)
        match node:
            case t.Neg(body):
                return self.log(body, bound)
            case t.Mul(factors):
                return add(*(self.log(factor, bound) for factor in factors))
            case t.Div(top, bottom):
                return add(self.log(top, bound), scale(self.log(bottom, bound), -1))
            case t.Pow(base, exponent):
                return self.ring.times(self.of(exponent, bound), self.log(base, bound))
            case t.Fold("prod", body, index, low, high, None):
                return self.of(t.Fold("sum", t.call("log", body), index, low, high), bound)
        return self.ring.log(self.of(node, bound))

    def _opened(self, node: Formula, bound: Bound) -> tuple[Formula, Bound]:
        """What stands behind brackets, definitions and abbreviations."""
        if type(node) not in self._may_open:
            return node, bound
        if type(node) is t.Name and (node.text in bound or self._stays(node, bound)):
            return node, bound
        if meaning := self.context.meaning(node):
            return self._opened(meaning[0], {**bound, **{k: self.of(new, bound) for k, new in meaning[1].items()}})
        if isinstance(node, t.Group):
            return self._opened(node.body, bound)
        if type(node) is t.Constant and node == t.E:
            return t.call("exp", 1), bound
        return isinstance(node, t.Call) and _spelt_out(node) or node, bound

    def _stays(self, name: t.Name, bound: Bound) -> bool:
        if name.text not in self.context.head_names or name.text in self._names and not bound:
            return True
        if self.thorough or name not in self.context.definitions:
            return name.text in self.context.values
        names = self.context.dependencies(name)
        stays = names.isdisjoint(bound) and all(self._is_scalar(t.Name(other)) for other in names)
        stays = stays and not any(isinstance(node, t.Array | t.Identity) for node in self.context.unfolded(name))
        self.kept_a_name |= stays
        return stays

    def _is_scalar(self, name: t.Name) -> bool:
        """Or a sequence of scalars."""
        if (variable := self.context.variables.get(name.text)) is not None:
            return not variable.shape
        return name.text not in self.context.values or is_scalar(self.context.values[name.text])

    def _name(self, name: t.Name) -> Polynomial:
        if type(value := self.context.values.get(name.text)) is Fraction:
            return constant(value)
        if not self._is_scalar(name):
            raise Unreduced
        return self.ring.atom("name", name.text, self.context.dependencies(name), self._bounds(name))

    def _member(self, name: t.Name, indices: tuple[Formula, ...], bound: Bound) -> Polynomial:
        variable = self.context.variables.get(name.text)
        if not variable or len(indices) != len(variable.length + variable.shape):
            raise Unreduced
        if name.text in bound or name in self.context.definitions:
            raise Unreduced
        positions = [self.of(index, bound) for index in indices]
        return self._opaque(("member", name.text), positions, {name.text}, self._bounds(name))

    def _opaque(self, head: object, arguments: list[Polynomial], names: set[str], bounds: Bounds = ANY) -> Polynomial:
        content = (head, *map(frozen, arguments))
        return self.ring.atom("opaque", content, names | self.ring.names(*arguments), bounds)

    def _bounds(self, name: t.Name) -> Bounds:
        variable = self.context.variables.get(name.text)
        if variable and variable.structure == "simplex":
            return 0, 1
        range = variable.range if variable else Range()
        return _rational(range.low, -math.inf), _rational(range.high, math.inf)

    def _whole_power(self, base: Formula, exponent: int, bound: Bound) -> Polynomial:
        base, bound = self._opened(base, bound)
        match base:
            case t.Mul(factors):
                return self.ring.times(*(self._whole_power(factor, exponent, bound) for factor in factors))
            case t.Div(top, bottom):
                return self.ring.times(
                    self._whole_power(top, exponent, bound), self._whole_power(bottom, -exponent, bound)
                )
            case t.Pow(inner, t.Number(power, 0)):
                return self._whole_power(inner, exponent * int(power), bound)
        return self.ring.power(self.of(base, bound), exponent)

    def _is_nonnegative(self, node: Formula, bound: Bound) -> bool:
        node, bound = self._opened(node, bound)
        if isinstance(node, t.Mul | t.Div) and all(self._is_nonnegative(part, bound) for part in node.children()):
            return True
        if isinstance(node, t.Pow) and self._is_nonnegative(node.base, bound):
            return True
        return bool(self.ring.bounds(self.of(node, bound))[0] >= 0)

    def _call(self, call: t.Call, bound: Bound) -> Polynomial:
        if call.function == "log":
            return self.log(call.arguments[0], bound)
        arguments = [self.of(argument, bound) for argument in call.arguments]
        if call.function == "exp":
            return self.ring.exp(*arguments)
        if call.function == "gamma":
            return self.ring.gamma(*arguments)
        return self._opaque(call.function, arguments, set(), (0, math.inf) if call.function == "abs" else ANY)

    def _fold(self, fold: t.Fold, bound: Bound) -> Polynomial:
        ring, low, high = self.ring, self.of(fold.low, bound), self.of(fold.high, bound)
        first, last = as_constant(low), as_constant(high)
        if fold.operator in ("sum", "prod") and first is not None and last is not None and last - first < MAX_UNROLLED:
            members = [{**bound, fold.variable.text: constant(k)} for k in range(int(first), int(last) + 1)]
            return (add if fold.operator == "sum" else ring.times)(*(self.of(fold.body, at) for at in members))
        if ring.bounds(add(high, scale(low, -1)))[0] < -1:
            raise Unreduced  # the range might run backwards, and then it has no terms, not a negative number of them
        index, inner = self._dummy(fold, fold.variable, bound)
        if fold.operator == "sum":
            return ring.sum(self.of(fold.body, inner), index, low, high)
        if fold.operator == "prod" and self._is_nonnegative(fold.body, inner):
            return ring.exp(ring.sum(self.log(fold.body, inner), index, low, high))
        body = self.of(fold.body, inner)
        content = (fold.operator, index, *map(frozen, (body, low, high)))
        return ring.atom("opaque", content, ring.names(body, low, high) - {index})

    def _dummy(self, binder: Formula, variable: t.Name, bound: Bound, bounds: Bounds = ANY) -> tuple[str, Bound]:
        """A name for the bound variable that depends only on the nesting, so that Σ_i x_i and Σ_j x_j are one atom."""
        used = self.ring.names(*(bound[name] for name in self.context.dependencies(binder) if name in bound))
        index = next(name for k in range(len(used) + 1) if (name := f"#{k}") not in used)
        return index, {**bound, variable.text: self.ring.atom("name", (index, bounds), {index}, bounds)}

    def _free_variable(self, variable: Formula, bound: Bound) -> str:
        if not isinstance(variable, t.Name) or variable in self.context.definitions or not self._is_scalar(variable):
            raise Unreduced
        if variable.text in {*bound, *self.context.values} | self.ring.names(*bound.values()):
            raise Unreduced
        return variable.text

    def _integral(self, body: Formula, variable: t.Name, low: Formula, high: Formula, bound: Bound) -> Polynomial:
        bounds, standard = _STANDARD.get((low, high), (ANY, None))
        _, inner = self._dummy(body, variable, bound, bounds)
        (((u, _),),) = inner[variable.text]
        p = self.of(body, inner)
        with suppress(Unreduced):
            return integrals.of_polynomial(self.ring, p, u, self.of(low, bound), self.of(high, bound))
        if standard is None:
            raise Unreduced
        return standard(self.ring, p, u)
