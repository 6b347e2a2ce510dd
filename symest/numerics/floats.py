"""A scalar formula in floating point at many points at once, with logarithms taken before anything can underflow."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import TypeAlias

import numpy as np

from ..formula import tree as t
from ..formula.context import Context
from ..formula.evaluate import ORDER, evaluate, first_index
from ..formula.functions import log
from ..formula.tree import Formula
from ..formula.values import Column, Unevaluable, integer, real

Floats: TypeAlias = np.ndarray

CHUNK = 1 << 18  # numbers in one block of points by rows
NUMPY = {name: name for name in ("exp", "sqrt", "abs", "sign", "floor", "ceil", "sin", "cos", "tan", "arctan")}
NUMPY |= {"sinh": "sinh", "cosh": "cosh", "tanh": "tanh", "log2": "log2", "log10": "log10"}
SCIPY: dict[str, tuple[str] | tuple[str, int]] = {"erf": ("erf",), "Phi": ("ndtr",), "sigmoid": ("expit",)}
SCIPY |= {"digamma": ("digamma",), "trigamma": ("zeta", 2)}


def on_arrays(
    formula: Formula, context: Context, at: Mapping[str, Floats], logs: Mapping[Formula, Floats] = {}
) -> Floats:
    """The values where the names in `at` take the entries of those arrays; NaN where there is none.

    `logs` has logarithms that the caller knows better than they can be computed, such as log(1 - θ) next to 1.
    """
    with np.errstate(all="ignore"):
        values = FloatEvaluator(context, at, logs).value(formula)
    return np.broadcast_to(values, np.broadcast_shapes(*map(np.shape, at.values())))


class FloatEvaluator:
    """The methods after `sum` are those that interval arithmetic does in another way."""

    def __init__(self, context: Context, at: Mapping[str, Floats], logs: Mapping[Formula, Floats]) -> None:
        self.context, self.at, self.logs = context, at, logs

    def is_constant(self, node: Formula) -> bool:
        return self.context.dependencies(node).isdisjoint(self.at)

    def defined(self, node: Formula) -> Formula:
        meaning = None if isinstance(node, t.Name) and node.text in self.at else self.context.meaning(node)
        if meaning is None:
            return node
        return self.defined(t.substitute(meaning[0], {t.Name(old): new for old, new in meaning[1].items()}))

    def value(self, node: Formula) -> Floats:
        if self.is_constant(node) and not any(isinstance(part, t.Fold) for part in node.walk()):
            return np.float64(real(evaluate(node, self.context)))
        match node := self.defined(node):
            case t.Name(text):
                return self.at[text]
            case t.Index(t.Name() as base, (position,)) if isinstance(column := evaluate(base, self.context), Column):
                places = np.asarray(self.value(position)).astype(int) - first_index(base.text, self.context)
                return column.floats[places]
            case t.Add(terms):
                return sum(map(self.value, terms))
            case t.Neg(body):
                return -self.value(body)
            case t.Group(body):
                return self.value(body)
            case t.Mul(factors):
                return math.prod(map(self.value, factors))
            case t.Div(top, bottom):
                return self.value(top) / self.value(bottom)
            case t.Pow(base, exponent):
                return self.value(base) ** self.value(exponent)
            case t.Fold("sum"):
                return self.sum(node, node.body)
            case t.Cases(cases):
                return self.cases(cases)
            case t.Fold("prod") | t.Call("gamma" | "factorial" | "binomial" | "beta"):
                return np.exp(self.log(node))
            case t.Call(function, arguments):
                return self.call(function, arguments)
        raise Unevaluable(f"this {type(node).__name__.lower()} cannot be evaluated on arrays")

    def call(self, function: str, arguments: tuple[Formula, ...]) -> Floats:
        if function == "log":
            return self.log(arguments[0])
        if function == "indicator":
            return self.indicator(arguments[0])
        values = [self.value(argument) for argument in arguments]
        if function in ("max", "min"):
            return reduce(np.maximum if function == "max" else np.minimum, values)
        if function in ("sin", "cos") and isinstance(values[0], np.ndarray):
            wave = getattr(np, function)(values[0])  # sin π is 0, and not its rounding error
            return np.where(abs(wave) < 1e-15 * np.minimum(abs(values[0]), 1e6), 0, wave)
        if function in NUMPY:
            return getattr(np, NUMPY[function])(*values)
        if function == "incbeta":
            from scipy import special

            return special.betainc(*values[1:], values[0]) * special.beta(*values[1:])
        if function in ("uppergamma", "lowergamma"):
            from scipy import special

            share = (special.gammaincc if function == "uppergamma" else special.gammainc)(*values)
            return share * special.gamma(values[0])
        if function in SCIPY:
            from scipy import special

            name, *first = SCIPY[function]
            return getattr(special, name)(*first, *values)
        raise Unevaluable(f"{function} cannot be evaluated on arrays")

    def log(self, node: Formula) -> Floats:
        if node in self.logs:
            return self.logs[node]
        if self.is_constant(node) and not any(isinstance(part, t.Fold) for part in node.walk()):
            value = evaluate(node, self.context)
            return np.float64(real(log(value))) if value > 0 else np.log(np.float64(real(value)))
        match node := self.defined(node):
            case t.Group(body):
                return self.log(body)
            case t.Mul(factors):
                return self.added([self.log(factor) for factor in factors])
            case t.Div(top, bottom):
                return self.added([self.log(top), -self.log(bottom)])
            case t.Pow(base, exponent):
                power = self.value(exponent)
                return self.log_of_power(base, power, isinstance(power, np.ndarray | float) and not np.any(power % 2))
            case t.Fold("prod"):
                return self.sum(node, t.call("log", node.body))
            case t.Add((one, t.Neg(t.Call("sigmoid", (x,))))) if one == t.number(1):
                return -np.logaddexp(0, self.value(x))
            case t.Add((one, t.Neg(t.Call("exp", (x,))))) if one == t.number(1):
                return np.log(-np.expm1(self.value(x)))
            case t.Add((first, t.Call("exp", (x,)))) | t.Add((t.Call("exp", (x,)), first)) if type(first) is t.Number:
                return np.logaddexp(self.log(first), self.value(x))
            case t.Add((one, rest)) if t.number(1) in (one, rest):
                return np.log1p(self.value(rest if one == t.number(1) else one))
            case t.Add():
                return self.log_of_sum(node)
            case t.Call(function, arguments) if (found := self.log_of_call(function, *arguments)) is not None:
                return found
        return np.log(self.value(node))

    def log_of_call(self, function: str, x: Formula, *others: Formula) -> Floats:
        if function in ("exp", "sqrt", "sigmoid"):
            if function == "sqrt":
                return self.log(x) / 2
            return self.value(x) if function == "exp" else -np.logaddexp(0, -self.value(x))
        if function not in ("gamma", "factorial", "beta", "binomial"):
            return None
        from scipy.special import betaln, gammaln

        a, *rest = (self.value(argument) for argument in (x, *others))
        if function == "binomial":
            return self.log_of_binomial(a, *rest)
        return betaln(a, *rest) if function == "beta" else gammaln(a + (function == "factorial"))

    def sum(self, fold: t.Fold, term: Formula) -> Floats:
        """Rows run along a last axis, and the points are taken in blocks."""
        low, high = (integer(evaluate(end, self.context)) for end in (fold.low, fold.high))
        rows = np.arange(low, high + 1.0)
        term = t.call("indicator", fold.where) * term if fold.where else term
        used = self.context.dependencies(term)
        at = {name: value for name, value in self.at.items() if name in used}
        logs = {node: value for node, value in self.logs.items() if t.free_names(node) & at.keys()}
        shape = np.broadcast_shapes(*map(np.shape, at.values()))
        step, blocks = max(1, CHUNK // max(1, len(rows))), []
        for start in range(0, max(1, math.prod(shape)), step):

            def block(x: Floats, start: int = start) -> Floats:
                return np.broadcast_to(x, shape).flat[start : start + step][:, None]

            def total(x: Floats, count: int = min(step, math.prod(shape) - start)) -> Floats:
                return np.broadcast_to(x, (count, len(rows))).sum(-1)

            names = {**{name: self.each(block, x) for name, x in at.items()}, fold.variable.text: rows}
            inner = type(self)(self.context, names, {node: self.each(block, x) for node, x in logs.items()})
            blocks.append(self.each(total, inner.value(term)))
        return self.each(lambda x: x.reshape(shape), self.joined(blocks))

    def each(self, change: Callable[[Floats], Floats], x: Floats) -> Floats:
        return change(x)

    def joined(self, blocks: Sequence[Floats]) -> Floats:
        return np.concatenate(blocks)

    def added(self, terms: Sequence[Floats]) -> Floats:
        """NaN where the terms are so much larger than their sum that it is only rounding error."""
        total = sum(terms)
        return np.where(reduce(np.maximum, map(abs, terms)) > 1e10 * np.maximum(1, abs(total)), np.nan, total)

    def log_of_power(self, base: Formula, power: Floats, even: bool) -> Floats:
        logs = self.log(base)
        logs = np.where(np.isnan(logs), np.log(abs(self.value(base))), logs) if even else logs
        return np.where(power == 0, 0.0, power * logs)

    def log_of_sum(self, node: t.Add) -> Floats:
        """From the logarithms of the terms where those are past the range of a float, as in a mixture."""
        direct = np.log(self.value(node))
        if not (lost := abs(direct) > 700).any() or any(isinstance(term, t.Neg) for term in node.terms):
            return direct
        joined = reduce(np.logaddexp, map(self.log, node.terms))
        return np.where(lost & ~np.isnan(joined), joined, direct)

    def log_of_binomial(self, n: Floats, k: Floats) -> Floats:
        from scipy.special import betaln

        return np.where(n - k > -1, -np.log1p(n) - betaln(n - k + 1, k + 1), -np.inf)

    def indicator(self, relation: Formula) -> Floats:
        if not isinstance(relation, t.Relation) or not set(relation.signs) <= ORDER.keys():
            raise Unevaluable("a condition is needed")
        links = (ORDER[sign](self.value(a), self.value(b)) for a, sign, b in relation.links())
        return reduce(np.logical_and, links) * 1.0

    def cases(self, cases: Sequence[tuple[Formula, t.Relation | None]]) -> Floats:
        conditions = [True if when is None else self.indicator(when) > 0 for _, when in cases]
        return np.select(np.broadcast_arrays(*conditions), [self.value(value) for value, _ in cases], np.nan)
