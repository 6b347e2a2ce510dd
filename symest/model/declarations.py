"""The grammar of a line with `~`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..errors import LimitError, ModelError, Place
from ..formula.tree import INFINITY, Array, Formula, Index, Name, Number, Pow, Relation, number, substitute
from .conditions import Conditions
from .distributions import keyworded
from .draft import Declaration, Draft, Loop, listed_out
from .families import BUILT, FAMILIES, WRITTEN, find_family, nearest_families
from .spelling import listed, spell
from .tokens import Token

MAX_ROWS = 500
Table = tuple[tuple[Formula, Formula], ...]


def subject(formula: Formula) -> str | None:
    """The name that a formula stands for: `sigma`, `sigma^2`, or `b_0` for `b[0]`."""
    match formula:
        case Name(text):
            return text
        case Index(Name(text), (Number(position, 0),)):
            return f"{text}_{position}"
        case Pow(base, exponent) if exponent == number(2) and not isinstance(base, Pow) and (root := subject(base)):
            return f"{root}^2"
    return None


def is_count(formula: Formula) -> bool:
    return isinstance(formula, Name) or isinstance(formula, Number) and not formula.decimals and formula.value > 0


class Declarations(Conditions):
    def __init__(self, tokens: list[Token], draft: Draft) -> None:
        super().__init__(tokens)
        self.draft = draft

    def name(self) -> Name:
        place, name = self.peek().place, super().name()
        self.draft.places.setdefault(name.text, place)
        return name

    def several(self) -> Iterator[Place]:
        """Once for each item of a list with commas."""
        yield self.peek().place
        while self.accept(",", "and"):
            yield self.peek().place

    def conditions(self, heads: list[Formula], *otherwise: str) -> list[Relation]:
        """`a, b > 0` holds of each."""
        placeholder = Name("")
        relation = self.condition(placeholder, *otherwise)
        return [relation.map(lambda side, head=head: substitute(side, {placeholder: head})) for head in heads]  # type: ignore[misc]

    def declaration(self) -> None:
        place = self.peek().place
        names, indices, loops = self._variates()
        if self.accept("|"):  # what is conditioned on shows in the arguments
            while self.peek().kind != "~":
                self.take()
        self.expect("~")
        law = self._law(place)
        loops = self.loops() or loops
        if len(loops) == 2 and not indices:
            indices = tuple(loop.index for loop in loops if loop.index)
        if len(indices) == 2 or len(loops) == 2:
            check_loops(indices, loops, place)
        *_, outer, index = (None, None, *indices)
        groups = [names] if law.is_written_out else [(name,) for name in names]
        if len(groups[0]) > 1 and law.family not in ("density", "pmf", "improper"):
            raise ModelError(f"give {listed(name.text for name in names)} a line each", place)
        self.draft.declarations += [
            replace(law, names=group, index=index, outer=outer, loops=loops) for group in groups
        ]

    def _law(self, place: Place) -> Declaration:
        """With nothing on its left yet."""
        if len(starts := self._components()) < 2:
            return self._single_law(place)
        weights: dict[str, Formula] = {}
        parts: list[Declaration] = []
        for start in starts:
            if parts:
                self.expect("+")
            weights[str(len(weights) + 1)] = self._weight(start)
            parts.append(self._single_law(place))
        return Declaration((), None, "mixture", weights, place, parts=tuple(parts))

    def _components(self) -> list[int]:
        """Where each distribution starts, if several are added."""
        starts, depth = [], 0
        for position in range(self.position, len(self.tokens) - 1):
            token = self.tokens[position]
            depth += (token.kind in ("(", "[", "{")) - (token.kind in (")", "]", "}"))
            if (
                depth < 0
                or not depth
                and token.text in (",", "~", "for", "and", "with", "where")
                or token.kind == "end"
            ):
                break
            named = token.text.lower() in (*WRITTEN, *BUILT) or token.kind == "name" and find_family(token.text)
            if not depth and named and self.tokens[position + 1].kind == "(":
                starts.append(position)
        return starts

    def _weight(self, end: int) -> Formula:
        """Up to the distribution that starts at `end`."""
        if self.position >= end:
            advice = "as in `0.3*Normal(0, 1) + 0.7*Normal(mu, 1)`; a sum of variables is written `y = mu + eps`"
            raise ModelError(f"each distribution of a mixture needs its weight before it, {advice}", self.peek().place)
        tokens, stop = self.tokens, end - (self.tokens[end - 1].kind == "*")
        self.tokens = [*tokens[:stop], tokens[stop]._replace(kind="end", text="")]
        weight = self.expression()
        self.tokens = tokens
        if self.position != stop:
            raise self.unexpected("`*` and a distribution")
        self.position = end
        return weight

    def _single_law(self, place: Place) -> Declaration:
        law = Declaration((), None, self._family(), {}, place)
        if law.family in WRITTEN:
            self.expect("(")
            arguments = {"cdf" if law.family == "cdf" else "density": self.expression()}
            return replace(law, arguments=arguments, conditions=self._support())
        if law.family in BUILT:
            self.expect("(")
            self._descend()
            law = replace(law, parts=(self._law(place),))
            self._depth -= 1
            if law.family == "censored":
                return replace(law, arguments=self._censoring())
            if not (conditions := self._support()):
                raise ModelError("say what is kept, as in `truncated(Poisson(lambda), x >= 1)`", place)
            return replace(law, conditions=conditions)
        if law.family == "Discrete":
            return replace(law, table=self._table())
        return listed_out(replace(law, arguments=self._arguments(law.family, place)))

    def _censoring(self) -> dict[str, Formula]:
        place, arguments, count = self.peek().place, {}, 0
        while self.accept(",") and self.peek(1).kind == "=":
            keyword, _ = self.take().text, self.take()
            arguments[keyword], count = self.expression(), count + 1
        by_event = [*arguments] == ["event"] and isinstance(arguments["event"], Name | Index)
        if not (self.accept(")") and count == len(arguments) > 0 and (by_event or {*arguments} <= {"low", "high"})):
            advice = "`censored(D, event=d)`, where `d` is 1 for a value that was seen and 0 for one that was cut short"
            raise ModelError(f"write {advice}; or `censored(D, low=a, high=b)`, with either limit or both", place)
        return arguments

    def _variates(self) -> tuple[tuple[Name, ...], tuple[Formula, ...], tuple[Loop, ...]]:
        """`x`, `x[i]`, `y[i,j]`, `sigma^2`, `x, y`, or `X_1, …, X_n`."""
        place, bracket = self.peek().place, self.accept("(")
        items: list[Formula] = []
        for _ in self.several():
            if self.accept(".."):
                self.accept(",")
                return self._sequence(items, self.expression(), place)
            items.append(self.expression())
        if bracket:
            self.expect(")")
        indices = {item.indices if isinstance(item, Index) else () for item in items}
        bases = [subject(item.base if isinstance(item, Index) else item) for item in items]
        if len(items) > 1 and all(map(subject, items)):
            indices, bases = {()}, [subject(item) for item in items]
        if len(indices) > 1 or not all(bases):
            raise ModelError("the left of `~` is a name such as `x` or `x[i]`, or several with one index", place)
        return tuple(Name(base) for base in bases if base), indices.pop(), ()

    def _sequence(
        self, items: list[Formula], last: Formula, place: Place
    ) -> tuple[tuple[Name, ...], tuple[()], tuple[Loop]]:
        spelt = f"{spell(last.base)}_{spell(last.indices[0])}" if isinstance(last, Index) else spell(last)
        first = re.fullmatch(r"(\w+?)_?1", (subject(items[0]) or "") if items else "")
        if not (first and (match := re.fullmatch(rf"{first[1]}_?([A-Za-z]\w*|[1-9]\d{{0,20}})", spelt))):
            raise ModelError("write a sample as `x[i] ~ … for i in 1..n`", place)
        base, size = first[1], match[1]
        self.draft.places.setdefault(base, place)
        self.draft.places.setdefault(size, place)
        return (Name(base),), (), (Loop(None, number(1), number(int(size)) if size.isdigit() else Name(size)),)

    def _family(self) -> str:
        token = self.peek()
        if token.kind != "name":
            raise self.unexpected("a distribution such as `Normal(mu, 1)`")
        word = self.take().text
        while (self.peek().kind, self.peek(1).kind) in (("-", "name"), ("name", "("), ("^", "number"), ("number", "(")):
            word += self.take().text  # Inverse-Gamma, Negative Binomial, χ²
        if word.lower() in (*WRITTEN, *BUILT, "pdf"):
            return word.lower().replace("pdf", "density")
        if family := find_family(word):
            return family.name
        hint = f"did you mean {listed(meant, 'or')}? " if (meant := nearest_families(word)) else ""
        advice = "`symest families` lists them, and `density(…)` or `pmf(…)` declares your own"
        raise ModelError(f"`{word[:40]}` is not a known family; {hint}{advice}", token.place)

    def _support(self) -> tuple[Formula, ...]:
        conditions = []
        while self.accept(",", "and", "for", ";"):
            heads = [self.expression() for _ in self.several()]
            if isinstance(heads[0], Array):
                raise ModelError("write the support as an inequality, such as `0 < x < 1`", self.peek().place)
            conditions += self.conditions(heads)
        self.expect(")")
        return tuple(conditions)

    def _table(self) -> Table:
        self.expect("(")
        brace = self.accept("{")
        rows = []
        for _ in self.several():
            value = self.expression()
            if not self.accept(":"):
                raise self.unexpected("`value: probability`, as in `Discrete(1: 1/4, 2: 3/4)`")
            rows.append((value, self.expression()))
            if len(rows) > MAX_ROWS:
                raise LimitError(f"the table has more than the limit of {MAX_ROWS} values", self.peek().place)
            if any(node == INFINITY for part in rows[-1] for node in part.walk()):
                raise ModelError("the values and the probabilities of a table are finite", self.peek(-1).place)
        if brace:
            self.expect("}")
        self.expect(")")
        return tuple(rows)

    def _arguments(self, family: str, place: Place) -> dict[str, Formula]:
        listing: list[tuple[str | None, Formula]] = []
        if self.accept("(", "[") and not self.accept(")", "]"):
            for _ in self.several():
                keyword = None
                if self.peek(1).kind == "=":
                    keyword, _ = self.take().text, self.take()
                listing.append((keyword, self.expression()))
            if not self.accept(")", "]"):
                raise self.unexpected("`,` or `)`")
        return keyworded(FAMILIES[family], listing, place)

    def loops(self) -> tuple[Loop, ...]:
        """`for i in 1..k, j in 1..n`, or as notes have it, `, i = 1, …, m`."""
        loops: list[Loop] = []
        while self._loop_follows():
            if len(loops) == 2:
                raise ModelError("a line has one index or two", self.peek().place)
            self.accept(",", "and")
            self.accept("for")
            loops.append(self.loop())
        return tuple(loops)

    def _loop_follows(self) -> bool:
        ahead = [self.peek(k).kind for k in range(9)]
        if self.peek().text == "for" or self.peek().text in (",", "and") and self.peek(1).text == "for":
            return True
        counted = (ahead[2] == "=" or self.peek(2).text == "in") and ".." in ahead[4 : (*ahead, "end").index("end")]
        return self.peek().text in (",", "and") and ahead[1] == "name" and counted and len(self.peek(1).text) == 1


def check_loops(indices: tuple[Formula, ...], loops: tuple[Loop, ...], place: Place) -> None:
    """Of a line with two indices."""
    counted = [loop.index for loop in loops]
    letters = len({*indices}) == 2 and all(isinstance(index, Name) for index in indices)
    if not letters or len({*counted}) < len(counted) or not {*counted} <= {*indices}:
        raise ModelError("write two indices as in `y[i,j] ~ Normal(mu[i], v) for i in 1..k, j in 1..n`", place)
