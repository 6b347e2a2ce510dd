"""Tokens to formulas, by precedence climbing."""

from __future__ import annotations

from fractions import Fraction

from ..errors import LimitError, ModelError
from ..formula.numerals import numeral
from ..formula.tree import (
    INFINITY,
    Apply,
    Array,
    Call,
    Div,
    Formula,
    Index,
    Listing,
    Name,
    Neg,
    Number,
    Pow,
    Transpose,
    call,
    mul,
    number,
)
from .literals import given, read_numeral
from .spelling import quoted
from .tokens import MAX_NAME, Token

MAX_NESTING = 50
ARITIES = {
    **dict.fromkeys(("exp", "log", "log2", "log10", "sqrt", "abs", "sin", "cos", "tan", "arctan"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "gamma", "sigmoid", "factorial", "erf", "Phi", "det", "diag", "tr"), 1),
    **dict.fromkeys(("beta", "binomial"), 2),
}
_SYNONYMS = {"ln": "log", "Gamma": "gamma", "Beta": "beta", "atan": "arctan", "choose": "binomial"}
_SYNONYMS |= {"expit": "sigmoid", "logistic": "sigmoid", "Abs": "abs", "log_2": "log2", "log_10": "log10"}
_NEVER_NAMES = ("exp", "log", "ln", "sqrt", "sin", "cos", "frac")
_KEYWORDS = ("for", "in", "and", "with", "where", "is", "are", "known")
_SUM, _PRODUCT, _POWER = 1, 2, 3


class Expressions:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.position = 0
        self._depth = 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, *words: str) -> Token | None:
        return self.take() if self.peek().text in words else None

    def expect(self, *words: str) -> Token:
        if token := self.accept(*words):
            return token
        raise self.unexpected(" or ".join(f"`{word}`" for word in words))

    def unexpected(self, wanted: str) -> ModelError:
        token = self.peek()
        found = "the statement ends" if token.kind == "end" else f"found `{token.text[:40]}`"
        return ModelError(f"expected {wanted}, but {found}", token.place)

    def name(self) -> Name:
        token = self.peek()
        if token.kind != "name":
            raise self.unexpected("a name")
        if not (token.text.isascii() and token.text[0].isalpha()):
            raise ModelError(f"`{token.text[:40]}` is not a name: start one with a Latin or Greek letter", token.place)
        if len(token.text) > MAX_NAME:
            raise LimitError(f"this name is longer than the limit of {MAX_NAME} letters", token.place)
        return Name(self.take().text)

    def expressions(self, *closing: str) -> tuple[Formula, ...]:
        items: list[Formula] = []
        while not self.accept(*closing):
            items.append(self.expression())
            if self.peek().kind not in closing:
                self.expect(",", *closing)
        return tuple(items)

    def expression(self, above: int = 0) -> Formula:
        """The longest expression whose operators bind more tightly than `above`."""
        outer = self._depth
        self._descend()
        left = self._signed(above)
        while True:
            if above < _SUM and (sign := self.accept("+", "-")):
                right = self.expression(_SUM)
                left = left + right if sign.kind == "+" else left - right
            elif above < _PRODUCT and self.accept("/"):
                self._descend()
                left = self._quotient(left)
            elif above < _PRODUCT and (self.accept("*") or self._factor_follows()):
                left = mul(left, self.expression(_PRODUCT))
            else:
                self._depth = outer
                return left

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise LimitError(f"the formula is nested deeper than the limit of {MAX_NESTING} levels", self.peek().place)

    def _quotient(self, top: Formula) -> Formula:
        bottom = self.expression(_PRODUCT)
        if self._factor_follows():
            place, factor = self.peek().place, self.expression(_PRODUCT)
            readings = f"{quoted(top / (bottom * factor))} or {quoted(top / bottom * factor)}"
            raise ModelError(f"this product after `/` has two readings: write {readings}", place)
        return Div(top, bottom)

    def _factor_follows(self) -> bool:
        """As in `2x` and `x(1 - x)`. A number never does, so that a missing comma is not a product."""
        token = self.peek()
        return token.kind in ("(", "{") or token.kind == "name" and token.text not in _KEYWORDS

    def _signed(self, above: int) -> Formula:
        if sign := self.accept("-", "+"):
            body = self.expression(max(above, _SUM))
            return Neg(body) if sign.kind == "-" else body
        base = self._atom()
        while sign := self.accept("!", "'", "^", "[", "_"):
            self._descend()
            if sign.kind == "^" and self.peek().text == "2" and self.peek(1).kind == "[":
                self.take()
                return self._indexed(base, self.take()) ** 2
            if sign.kind == "^":
                return self._power(base)
            if sign.kind in ("[", "_"):
                base = self._indexed(base, sign)
            else:
                base = call("factorial", base) if sign.kind == "!" else Transpose(base)
        return base

    def _power(self, base: Formula) -> Formula:
        """`x^2y` is x²y to everyone, but `e^-λx` and `e^2x` are read in two ways."""

        def raised(exponent: Formula) -> Formula:
            return call("exp", exponent) if base == Name("e") else Pow(base, exponent)

        first, exponent = self.peek(), self.expression(_POWER)
        doubtful = base == Name("e") or first.kind == "-" and exponent != number(-1)
        if doubtful and self.peek(-1).kind in ("name", "number") and self._factor_follows():
            place, factor = self.peek().place, self.expression(_PRODUCT)
            readings = f"{quoted(raised(exponent * factor))} or {quoted(raised(exponent) * factor)}"
            raise ModelError(f"this product after `^` has two readings: write {readings}", place)
        return raised(exponent)

    def _indexed(self, base: Formula, sign: Token) -> Formula:
        indices = self.expressions("]") if sign.kind == "[" else (self._atom(),)
        if not isinstance(base, Name):
            raise ModelError("only a name takes an index, as in `x[i]`; for a product, write `*`", sign.place)
        if len(indices) == 1 and sign.kind == "_" and isinstance(indices[0], Array):
            indices = indices[0].children()
        if len(indices) not in (1, 2) or any(isinstance(index, Array) for index in indices):
            raise ModelError(f"a name takes one index or two, as in `{base.text}[i]` or `{base.text}[i,j]`", sign.place)
        return Index(base, indices)

    def _atom(self) -> Formula:
        token = self.peek()
        if token.kind == "number":
            digits, places = read_numeral(self.take().text, token.place)
            return Number(Fraction(digits, 10**places), places)
        if self.accept("(", "{"):
            items = self.bracketed() if token.kind == "(" else self.expressions("}")
            return items[0] if len(items) == 1 else self._array(items, token)
        if self.accept("["):
            return self._array(self.expressions("]"), token)
        if token.kind == "list":  # of plain numbers, after the `=` of a null hypothesis
            rows = numeral(given(self.take().entries, "the list", token.place), decimals=True).children()
            return Array(tuple(row.children() if isinstance(row, Listing) else (row,) for row in rows))
        if self.accept("|"):
            body = self.expression()
            self.expect("|")
            return call("abs", body)
        if token.kind != "name" or token.text in _KEYWORDS:
            raise self.unexpected("a name, a number or `(`")
        return self._named(token)

    def _array(self, items: tuple[Formula, ...], opening: Token) -> Array:
        """A list is a column, and a list of lists is a matrix by rows. Deeper lists stay nested."""
        if not items:
            raise ModelError(f"there is nothing after this `{opening.kind}`", opening.place)
        if all(isinstance(item, Array) and len(item.rows[0]) == 1 for item in items):
            rows = tuple(tuple(item.children()) for item in items)
            if len(set(map(len, rows))) > 1:
                raise ModelError("the rows of this list differ in length", opening.place)
            return Array(rows)
        return Array(tuple((item,) for item in items))

    def bracketed(self) -> tuple[Formula, ...]:
        return self.expressions(")")

    def applied(self, function: Name) -> Formula:
        """What follows `f(`, where `f` is no standard function."""
        return Apply(function, self.expressions(")"))

    def _named(self, token: Token) -> Formula:
        name = self.name()
        function = _SYNONYMS.get(name.text, name.text)
        if name.text == "inf":
            return INFINITY
        if self.accept("("):
            if function not in (*ARITIES, "frac", "inv"):
                return self.applied(name)
            arguments = self.expressions(")")
        elif self.peek().kind == "{" and (function == "frac" or function in ARITIES):
            arguments = tuple(self._atom() for _ in range(ARITIES.get(function, 2)))
        elif name.text in _NEVER_NAMES:
            example = f"{name.text}({self.peek().text if self._factor_follows() else 'x'})"
            advice = {"^": f", and then the power: `{example}^2`", "[": "; a cube root is `x^(1/3)`"}
            tail = advice.get(self.peek().kind, f": `{example}`")
            raise ModelError(f"write the argument of `{name.text}` in brackets{tail}", token.place)
        else:
            return name
        if function == "frac" and len(arguments) == 2:
            return Div(*arguments)
        if function == "inv" and len(arguments) == 1:
            return Pow(arguments[0], number(-1))
        if function not in ARITIES:
            return Apply(name, arguments)
        if len(arguments) != ARITIES[function]:
            wanted = "one argument" if ARITIES[function] == 1 else "two arguments"
            product = f"; for a product, write {quoted(name * arguments[0])}" if len(arguments) == 1 else ""
            raise ModelError(f"`{name.text}` takes {wanted}, not {len(arguments)}{product}", token.place)
        return Call(function, arguments)
