"""The grammar of a line with `~`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..errors import LimitError, ModelError, Place
from ..formula.tree import INFINITY, Array, Formula, Index, Name, Number, Pow, Relation, number, substitute
from .conditions import Conditions
from .distributions import keyworded
from .draft import Declaration, Draft, Span
from .families import FAMILIES, OWN, find_family, nearest_families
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
        names, index, span = self._variates()
        if self.accept("|"):  # what is conditioned on shows in the arguments
            while self.peek().kind != "~":
                self.take()
        self.expect("~")
        family = self._family()
        conditions: tuple[Formula, ...] = ()
        table: Table = ()
        if family in OWN:
            arguments, conditions = self._own()
        elif family == "Discrete":
            arguments, table = {}, self._table()
        else:
            arguments = self._arguments(family, place)
        if family == "Categorical" and isinstance(probabilities := arguments["p"], Array):
            family, arguments = "Discrete", {}
            table = tuple((number(k), entry) for k, entry in enumerate(probabilities.children(), 1))
        span = self.sample_span() or span
        groups = [names] if family in OWN else [(name,) for name in names]
        self.draft.declarations += [
            Declaration(group, index, family, arguments, place, conditions, table, span) for group in groups
        ]

    def _variates(self) -> tuple[tuple[Name, ...], Formula | None, Span | None]:
        """`x`, `x[i]`, `sigma^2`, `x, y`, or `X_1, …, X_n`."""
        place, bracket = self.peek().place, self.accept("(")
        items: list[Formula] = []
        for _ in self.several():
            if self.accept(".."):
                self.accept(",")
                return self._sequence(items, self.expression(), place)
            items.append(self.expression())
        if bracket:
            self.expect(")")
        indices = {item.indices[0] if isinstance(item, Index) else None for item in items}
        bases = [subject(item.base if isinstance(item, Index) else item) for item in items]
        if len(items) > 1 and all(map(subject, items)):
            indices, bases = {None}, [subject(item) for item in items]
        if len(indices) > 1 or not all(bases):
            raise ModelError("the left of `~` is a name such as `x` or `x[i]`, or several with one index", place)
        return tuple(Name(base) for base in bases if base), indices.pop(), None

    def _sequence(self, items: list[Formula], last: Formula, place: Place) -> tuple[tuple[Name, ...], None, Span]:
        spelt = f"{spell(last.base)}_{spell(last.indices[0])}" if isinstance(last, Index) else spell(last)
        first = re.fullmatch(r"(\w+?)_?1", (subject(items[0]) or "") if items else "")
        if not (first and (match := re.fullmatch(rf"{first[1]}_?([A-Za-z]\w*|[1-9]\d{{0,20}})", spelt))):
            raise ModelError("write a sample as `x[i] ~ … for i in 1..n`", place)
        base, size = first[1], match[1]
        self.draft.places.setdefault(base, place)
        self.draft.places.setdefault(size, place)
        return (Name(base),), None, Span(None, 1, number(int(size)) if size.isdigit() else Name(size))

    def _family(self) -> str:
        token = self.peek()
        if token.kind != "name":
            raise self.unexpected("a distribution such as `Normal(mu, 1)`")
        word = self.take().text
        while (self.peek().kind, self.peek(1).kind) in (("-", "name"), ("name", "("), ("^", "number"), ("number", "(")):
            word += self.take().text  # Inverse-Gamma, Negative Binomial, χ²
        if word.lower() in (*OWN, "pdf"):
            return word.lower().replace("pdf", "density")
        if family := find_family(word):
            return family.name
        hint = f"did you mean {listed(meant, 'or')}? " if (meant := nearest_families(word)) else ""
        advice = "`symest families` lists them, and `density(…)` or `pmf(…)` declares your own"
        raise ModelError(f"`{word[:40]}` is not a known family; {hint}{advice}", token.place)

    def _own(self) -> tuple[dict[str, Formula], tuple[Formula, ...]]:
        self.expect("(")
        density, conditions = self.expression(), []
        while self.accept(",", "and", "for", ";"):
            heads = [self.expression() for _ in self.several()]
            if isinstance(heads[0], Array):
                raise ModelError("write the support as an inequality, such as `0 < x < 1`", self.peek().place)
            conditions += self.conditions(heads)
        self.expect(")")
        return {"density": density}, tuple(conditions)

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

    def sample_span(self) -> Span | None:
        """`for i in 1..m`, or as notes have it, `, i = 1, …, m`."""
        ahead = [self.peek(k).kind for k in range(9)]
        if not self.accept("for"):
            counted = ahead[2] in ("=", "name") and ".." in ahead[4 : (*ahead, "end").index("end")]
            if ahead[:2] != [",", "name"] or not (
                counted and len(self.peek(1).text) == 1 or self.peek(1).text == "for"
            ):
                return None
            self.take()
            self.accept("for")
        index = self.name()
        place = self.expect("in", "=").place
        brace = self.accept("{")
        first, size = self.span()
        if brace:
            self.expect("}")
        if not (isinstance(first, Number) and is_count(first) and is_count(size)):
            raise ModelError(f"count from 1 to a name or a whole number, as in `for {index.text} in 1..m`", place)
        return Span(index, int(first.value), size)
