"""The values that were given, put into SymPy expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction

import sympy
from sympy import Expr

from ....algebra.rewriting import substituted
from ....algebra.signs import Facts, Sign, SignCondition
from ....formula.context import Context
from ....formula.evaluate import Evaluator, evaluate, first_index
from ....formula.from_sympy import Style, from_sympy
from ....formula.to_sympy import to_sympy
from ....formula.tree import Fold, Name, number
from ....formula.values import Undefined, Value, exact, is_scalar
from .program import unabridged

MAX_SPELLED = 60  # rows


class GivenNumbers:
    def __init__(self, context: Context, values: Mapping[str, Value]) -> None:
        self.general, self.context = context, context.fix(values)

    def value(self, expression: Expr, at: Mapping[str, Value] | None = None) -> Value | None:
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

    def agree(self, a: Value, b: Value) -> bool:
        """As far as they are accurate."""
        return Evaluator(self.context).compare(a, b) == 0

    def least(self, expression: Expr, at: Mapping[str, Value]) -> Value | None:
        """Over the rows, if it has an index that is free."""
        if not expression.has(sympy.Indexed) or expression.has(sympy.Sum):
            return self.value(expression, at)
        index, rows = rows_of(expression, self.context)
        lowest = Fold("min", from_sympy(expression, Style(self.context)), index, number(rows[0]), number(rows[-1]))
        with suppress(Undefined):
            return evaluate(lowest, self.context, at)
        return None

    def function(self, expression: Expr, x: Expr) -> Callable[[Value], Value]:
        """It raises `Undefined` where there is no value."""
        formula = from_sympy(expression, Style(self.context))
        return lambda value: evaluate(formula, self.context, {x.name: value})

    def put(self, expression: Expr) -> Expr:
        """With a fraction for each part that the data fix. For an irrational part it is right to 50 digits."""
        return substituted(expression, dict(self._fixed_parts(expression))) if self.context.values else expression

    def _fixed_parts(self, e: Expr) -> Iterator[tuple[Expr, Expr]]:
        if e.is_Rational or e.is_infinite or e.is_Indexed:
            return
        if isinstance(e, sympy.Expr) and (value := self.value(e)) is not None:
            yield e, sympy.Rational(_fraction(value))
        else:
            yield from (pair for part in e.args for pair in self._fixed_parts(part))

    def sign(self, expression: Expr, facts: Facts) -> Sign:
        number = self.put(expression)
        return Sign.ANY if number.has(sympy.nan, sympy.zoo) else facts.sign(number)

    def settles(self, conditions: Iterable[SignCondition], facts: Facts) -> bool:
        """Whether the values that were given are enough for all these conditions to hold."""
        return all(self.sign(g, facts) in sign for g, sign in conditions)

    def spelled_out(self, expression: Expr) -> Expr:
        """With each sum over the sample written term by term. Its limits must be numbers."""

        def terms(term: Expr, limits: Expr) -> Expr:
            rows = (term.xreplace({limits[0]: sympy.Integer(k)}) for k in range(limits[1], limits[2] + 1))
            return sympy.Add(*(row.replace(lambda node: node.is_Indexed, self._member) for row in rows))

        return expression.replace(sympy.Sum, terms)

    def exactly(self, expression: Expr) -> Expr:
        """Spelled out, with a statistic such as Σ log x_n as a sum of logarithms, which can cancel exactly."""
        expression = unabridged(expression)
        expression = expression.xreplace({s: self._definition(s) for s in expression.atoms(sympy.Symbol)})
        symbols = (s for s in expression.free_symbols if s.is_Symbol and not s.is_Indexed)
        return sympy.expand_log(self.spelled_out(expression.xreplace({s: self.put(s) for s in symbols})))

    def _definition(self, symbol: Expr) -> Expr:
        """Of a sum over a few rows whose value is irrational. Anything else stands for itself."""
        total = self.general.definitions.get(Name(symbol.name))
        if not isinstance(total, Fold) or total.operator != "sum" or type(self.value(symbol)) is Fraction:
            return symbol
        total = to_sympy(total, self.general, expand=True)
        columns = [self.context.values.get(member.base.name) for member in total.atoms(sympy.Indexed)]
        return total if all(column and len(column) <= MAX_SPELLED for column in columns) else symbol

    def _member(self, member: Expr) -> Expr:
        place = int(member.indices[0]) - first_index(member.base.name, self.context)
        return sympy.Rational(*self.context.values[member.base.name][place].as_integer_ratio())

    def fixes(self, expression: Expr, unknowns: tuple[Expr, ...]) -> bool:
        """Whether nothing but the unknowns is without a value."""
        symbols = self.put(unabridged(expression)).free_symbols - set(unknowns)
        return all(s.name in self.context.values or s.is_Indexed or self._is_index(s.name) for s in symbols)

    def _is_index(self, name: str) -> bool:
        return name in self.context.variables and self.context.variables[name].role == "index"


def rows_of(expression: Expr, context: Context) -> tuple[Name, range]:
    """The index of its members, and the values at which they all have data."""
    members = list(sympy.ordered(expression.atoms(sympy.Indexed)))
    (index,), column = members[0].indices[0].free_symbols, members[0].base.name
    first, lag = first_index(column, context), max(int(index - member.indices[0]) for member in members)
    return Name(index.name), range(first + lag, first + len(context.values[column]))


def _fraction(value: Value) -> Fraction:
    """log 6 - log 2 - log 3 + 1 is taken for 1, which it equals as far as it was computed."""
    if type(value) is Fraction:
        return value
    simple = exact(value).limit_denominator(10**12)
    return simple if abs(simple - exact(value)) <= abs(simple) / 10**50 else exact(value)
