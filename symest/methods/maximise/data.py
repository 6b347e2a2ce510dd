"""The values that were given, put into SymPy expressions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sympy

from ...algebra.signs import Fact, Facts, Sign
from ...formula.context import Context
from ...formula.evaluate import evaluate
from ...formula.from_sympy import Style, from_sympy
from ...formula.tree import Name
from ...formula.values import Undefined, Value, exact, is_scalar
from .landscape import unabridged


class Data:
    def __init__(self, context: Context, values: Mapping[str, Value]) -> None:
        self.context = context.fix(values)

    def value(self, expression: Any, at: Mapping[str, Value] | None = None) -> Value | None:
        """None unless the data, and the values `at`, fix it."""
        expression = unabridged(expression)
        names = {symbol.name for symbol in expression.free_symbols if symbol.is_Symbol and not symbol.is_Indexed}
        if all(
            name in (at or {}) or name in self.context.values or Name(name) in self.context.definitions
            for name in names
        ):
            with suppress(Undefined, NotImplementedError):
                value = evaluate(from_sympy(expression, Style(self.context)), self.context, at)
                return value if is_scalar(value) else None
        return None

    def put(self, expression: Any) -> Any:
        """With a fraction for each part that the data fix. For an irrational part it is right to 50 digits."""
        if expression.is_Rational or expression.is_infinite or expression.is_Indexed or not self.context.values:
            return expression
        if isinstance(expression, sympy.Expr) and (value := self.value(expression)) is not None:
            return sympy.Rational(*_fraction(value).as_integer_ratio())
        return expression.func(*map(self.put, expression.args)) if expression.args else expression

    def sign(self, expression: Any, facts: Facts) -> Sign:
        return facts.sign(self.put(expression))

    def settles(self, conditions: Iterable[Fact], facts: Facts) -> bool:
        """Whether the values that were given are enough for all these conditions to hold."""
        return all(self.sign(g, facts) in sign for g, sign in conditions)

    def spelled_out(self, expression: Any) -> Any:
        """With the data put in, and each sum over the sample written term by term."""

        def terms(total: Any) -> Any:
            index, low, high = total.limits[0]
            rows = (total.function.xreplace({index: sympy.Integer(k)}) for k in range(low, high + 1))
            return sympy.Add(*(row.replace(lambda node: node.is_Indexed, self._member) for row in rows))

        return self.put(expression).replace(lambda node: isinstance(node, sympy.Sum), terms)

    def _member(self, member: Any) -> Any:
        return sympy.Rational(*self.context.values[member.base.name][int(member.indices[0]) - 1].as_integer_ratio())

    def fixes(self, expression: Any, unknowns: tuple[Any, ...]) -> bool:
        """Whether nothing but the unknowns is without a value."""
        symbols = self.put(unabridged(expression)).free_symbols - set(unknowns)
        return all(s.name in self.context.values or s.is_Indexed or self._is_index(s.name) for s in symbols)

    def _is_index(self, name: str) -> bool:
        return name in self.context.variables and self.context.variables[name].role == "index"


def _fraction(value: Value) -> Fraction:
    """log 6 - log 2 - log 3 + 1 is taken for 1, which it equals as far as it was computed."""
    if type(value) is Fraction:
        return value
    simple = exact(value).limit_denominator(10**12)
    return simple if abs(simple - exact(value)) <= abs(simple) / 10**50 else exact(value)
