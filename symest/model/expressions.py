"""Tokens to formulas, by precedence climbing."""

from __future__ import annotations

from fractions import Fraction
from functools import cache

from ..errors import LimitError, ModelError
from ..formula.tree import (
    DOTS,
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
    Relation,
    Transpose,
    call,
    chain,
    mul,
    number,
)
from .literals import read_numeral
from .spelling import listed, quoted, spell
from .tokens import Token, tokenize

MAX_NESTING = 50
ARITIES = {
    **dict.fromkeys(("exp", "log", "log2", "log10", "sqrt", "abs", "sin", "cos", "tan", "arctan"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "gamma", "sigmoid", "factorial", "erf", "Phi", "det", "diag", "tr"), 1),
    **dict.fromkeys(("beta", "binomial"), 2),
}
_SYNONYMS = {"ln": "log", "Gamma": "gamma", "Beta": "beta", "atan": "arctan", "expit": "sigmoid", "choose": "binomial"}
_NEVER_NAMES = ("exp", "log", "ln", "sqrt", "sin", "cos")
_KEYWORDS = ("for", "in", "and", "iid", "with")
COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")
_SUM, _PRODUCT, _POWER = 1, 2, 3


@cache
def formula(text: str) -> Formula:
    """One expression, or one chain of comparisons."""
    parser = Parser(tokenize(text))
    first = parser.expression()
    return first if parser.peek().kind == "end" else parser.condition(first)


class Parser:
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
                exponent = self.expression(_POWER)
                return call("exp", exponent) if base == Name("e") else Pow(base, exponent)
            if sign.kind in ("[", "_"):
                base = self._indexed(base, sign)
            else:
                base = call("factorial", base) if sign.kind == "!" else Transpose(base)
        return base

    def _indexed(self, base: Formula, sign: Token) -> Formula:
        indices = self.expressions("]") if sign.kind == "[" else (self._atom(),)
        if not isinstance(base, Name) or len(indices) != 1:
            raise ModelError("only a name takes an index, and only one, as in `x[i]`", sign.place)
        return Index(base, indices)

    def _atom(self) -> Formula:
        token = self.peek()
        if token.kind == "number":
            digits, places = read_numeral(self.take().text, token.place)
            return Number(Fraction(digits, 10**places), places)
        if self.accept("(", "{"):
            items = self.expressions(")" if token.kind == "(" else "}")
            return items[0] if len(items) == 1 else self._array(items, token)
        if self.accept("["):
            return self._array(self.expressions("]"), token)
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

    def _named(self, token: Token) -> Formula:
        name = self.name()
        function = _SYNONYMS.get(name.text, name.text)
        if name.text == "inf":
            return INFINITY
        if self.accept("("):
            arguments = self.expressions(")")
        elif self.peek().kind == "{" and (function == "frac" or function in ARITIES):
            arguments = tuple(self._atom() for _ in range(ARITIES.get(function, 2)))
        elif name.text in _NEVER_NAMES and self._factor_follows():
            raise ModelError(f"write the argument in brackets: `{name.text}({self.peek().text})`", token.place)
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
            raise ModelError(f"`{name.text}` takes {wanted}: {spell(Call(function, arguments))}", token.place)
        return Call(function, arguments)

    def condition(self, first: Formula, *otherwise: str) -> Relation:
        """What follows `first` in a chain of comparisons, in `θ in [0, 1)` or in `x in {0, 1}`."""
        if self.accept("in"):
            return self._membership(first)
        sides, signs = [first], []
        while sign := self.accept(*COMPARISONS):
            signs.append(sign.kind)
            sides.append(self.expression())
        if not signs:
            raise self.unexpected(listed((*otherwise, "<", ">", "in"), "or"))
        return Relation(tuple(sides), tuple(signs))

    def _membership(self, subject: Formula) -> Relation:
        if self.accept("R"):
            positive = self.accept("+") or self.accept("^", "_") and self.expect("+")
            return chain(0 if positive else -INFINITY, "<", subject, "<", INFINITY)
        if self.peek().kind != "{" and self.peek(1).kind == "..":
            low, high = self.span()
            return chain(subject, "in", Listing((low, DOTS, high), "{}"))
        if self.accept("{"):
            items: list[Formula] = []
            while not self.accept("}"):
                items.append(DOTS if self.accept("..") else self.expression())
                self.accept(",")
            return chain(subject, "in", Listing(tuple(items), "{}"))
        opening, low = self.expect("[", "(", "{"), self.expression()
        self.expect(",")
        high, closing = self.expression(), self.expect("]", ")")
        return chain(low, "<=" if opening.kind == "[" else "<", subject, "<=" if closing.kind == "]" else "<", high)

    def span(self) -> tuple[Formula, Formula]:
        """`1..m`, `1:m` or `1, …, m`."""
        low = self.expression()
        while self.accept(",") and self.peek().kind != "..":
            self.expression()
        self.expect("..", ":")
        self.accept(",")
        return low, self.expression()
