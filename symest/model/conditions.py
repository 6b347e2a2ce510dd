"""The grammar of conditions: chains of comparisons, intervals and sets."""

from __future__ import annotations

from functools import cache
from itertools import pairwise

from ..errors import ModelError, Place
from ..formula.tree import (
    DOTS,
    INFINITY,
    Add,
    Apply,
    Cases,
    Div,
    Fold,
    Formula,
    Listing,
    Mul,
    Name,
    Neg,
    Number,
    Relation,
    call,
    chain,
    free_names,
    number,
)
from .arithmetic import count, settle
from .constants import constant
from .draft import Loop
from .expressions import Expressions
from .spelling import listed
from .tokens import tokenize

COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")
_OF_EVENTS = ("sum", "count", "mean", "if", "I", "P", "Pr")


@cache
def formula(text: str) -> Formula:
    """One expression, or one chain of comparisons."""
    parser = Conditions(tokenize(text))
    first = parser.expression()
    return first if parser.peek().kind == "end" else parser.condition(first)


class Conditions(Expressions):
    def _event_or_expression(self) -> Formula:
        first = self.expression()
        return self.condition(first) if self.peek().text in (*COMPARISONS, "in") else first

    def bracketed(self) -> tuple[Formula, ...]:
        """A condition in brackets is its indicator."""
        if self.accept(")"):
            return ()
        first = self._event_or_expression()
        if isinstance(first, Relation):
            self.expect(")")
            return (call("indicator", first),)
        return (first, *self._rest())

    def _rest(self) -> tuple[Formula, ...]:
        return () if self.expect(",", ")").kind == ")" else self.expressions(")")

    def applied(self, function: Name) -> Formula:
        """The first argument of a few functions is an event, and that of a sum or a product may run over an index."""
        place = self.peek().place
        if function.text not in (*_OF_EVENTS, "prod") or self.peek().kind == ")":
            return super().applied(function)
        first = self._event_or_expression()
        if function.text in ("sum", "prod") and self.accept("for"):
            body = call("indicator", first) if isinstance(first, Relation) else first
            loop = self.loop()
            assert loop.index
            self.expect(")")
            return Fold(function.text, body, loop.index, loop.first, loop.last)
        rest = self._rest()
        if isinstance(first, Relation) and function.text == "I" and not rest:
            return call("indicator", first)
        if isinstance(first, Relation) and function.text == "if":
            if len(rest) != 2:
                raise ModelError("write `if(condition, value if it holds, value otherwise)`", place)
            return Cases(((rest[0], first), *(rest[1].cases if isinstance(rest[1], Cases) else [(rest[1], None)])))
        return Apply(function, (first, *rest))

    def loop(self) -> Loop:
        """What follows `for`."""
        index = self.name()
        place = self.expect("in", "=").place
        brace = self.accept("{")
        first, last = self.span()
        if brace:
            self.expect("}")
        if not all(isinstance(node, Name | Number | Add | Neg | Mul) for end in (first, last) for node in end.walk()):
            raise ModelError(f"count between names or whole numbers, as in `for {index.text} in 1..m`", place)
        if index.text in free_names(first) | free_names(last):
            raise ModelError(f"`{index.text}` cannot be both the index and an end of its range", place)
        if not free_names(length := count(first, last)) and (constant(length) or 0) < 1:
            raise ModelError(f"the range of `{index.text}` is empty", place)
        return Loop(index, first, last)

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
        if {"<", ">"} <= {sign[0] for sign in signs}:
            raise ModelError("the signs of a chain must point one way, as in `0 < theta <= 1`", self.peek(-1).place)
        return Relation(tuple(sides), tuple(signs))

    def _membership(self, subject: Formula) -> Relation:
        if self.accept("R"):
            positive = self.accept("+") or self.accept("^", "_") and self.expect("+")
            return chain(0 if positive else -INFINITY, "<", subject, "<", INFINITY)
        if self.accept("Z"):
            return chain(subject, "in", Listing((DOTS,), "{}"))
        if self.peek().text in ("N", "N_0"):
            raise ModelError("list the whole numbers, as `{0, 1, ...}` or `{1, 2, ...}`", self.peek().place)
        if self.peek().kind != "{" and self.peek(1).kind == "..":
            low, high = self.span()
            return chain(subject, "in", Listing((low, DOTS, high), "{}"))
        if self.accept("{"):
            return chain(subject, "in", self._set())
        opening, low = self.expect("[", "(", "{"), self.expression()
        self.expect(",")
        high, closing = self.expression(), self.expect("]", ")")
        return chain(low, "<=" if opening.kind == "[" else "<", subject, "<=" if closing.kind == "]" else "<", high)

    def _set(self) -> Listing:
        place, items = self.peek(-1).place, []
        while not self.accept("}"):
            items.append(DOTS if self.accept("..") else self.expression())
            if DOTS not in items[-1:] and self.peek().kind not in ("}", ".."):
                self.expect(",")
            self.accept(",")
        if not items:
            raise ModelError("this set is empty", place)
        if DOTS in items:
            _require_steps_of_one(items, place)
        return Listing(tuple(items), "{}")

    def span(self) -> tuple[Formula, Formula]:
        """`1..m`, `1:m` or `1, …, m`."""
        place, items = self.peek().place, [self.expression()]
        while self.accept(",") and self.peek().kind != "..":
            items.append(self.expression())
        self.expect("..", ":")
        self.accept(",")
        _require_steps_of_one(items, place)
        return items[0], self.expression()


def _require_steps_of_one(items: list[Formula], place: Place) -> None:
    for before, after in pairwise(items):
        if DOTS not in (before, after) and settle(after - before) != number(1):
            raise ModelError("dots stand for steps of 1; for other steps, list every value", place)
    if any(
        isinstance(node, Div) or isinstance(node, Number) and node.decimals for item in items for node in item.walk()
    ):
        raise ModelError("dots stand for whole numbers; list every value, or give an interval", place)
