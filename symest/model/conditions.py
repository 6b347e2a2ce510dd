"""The grammar of conditions: chains of comparisons, intervals and sets."""

from __future__ import annotations

from functools import cache
from itertools import pairwise

from ..errors import ModelError, Place
from ..formula.tree import DOTS, INFINITY, Div, Formula, Listing, Name, Number, Relation, chain, number
from .arithmetic import settle
from .expressions import Expressions
from .spelling import listed
from .tokens import tokenize

COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")


@cache
def formula(text: str) -> Formula:
    """One expression, or one chain of comparisons."""
    parser = Conditions(tokenize(text))
    first = parser.expression()
    return first if parser.peek().kind == "end" else parser.condition(first)


class Conditions(Expressions):
    def arguments(self, function: Name) -> tuple[Formula, ...]:
        """What is summed may be an event, as in `count(x = 1)`."""
        if function.text not in ("sum", "count"):
            return super().arguments(function)
        body = self.expression()
        body = body if self.peek().kind == ")" else self.condition(body, ")")
        self.expect(")")
        return (body,)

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
