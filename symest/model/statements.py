"""The grammar of statements, one method for each kind."""

from __future__ import annotations

from collections.abc import Iterator

from ..errors import ModelError, Place
from ..formula.tree import Apply, Array, Formula, Index, Name, Number, Pow, number, substitute
from .constants import check_size, literal
from .distributions import keyworded
from .draft import Declaration, Draft, Equation, Span
from .expressions import Parser
from .families import FAMILIES, OWN, find_family
from .literals import Given, given
from .spelling import listed, quoted, spell, suggestion
from .tokens import Token

GOALS = ("mle", "posterior", "map", "mmse", "evidence", "predictive", "fisher", "bias", "filter")
SUMMARIES = ("sum", "mean", "prod", "max", "min", "median")
_SHAPES = {"vector": 1, "matrix": 2, "function": 0, "integer": 0}
_KEYWORDS = ("known", "latent", "derive", "classify")
_SUGGESTED = [word for family in FAMILIES.values() for word in family.spellings.split() if len(word) > 4]


def parse(tokens: list[Token], place: Place) -> Draft:
    return _Statements(tokens, Draft(place)).read()


def subject(formula: Formula) -> str | None:
    """The name that a formula stands for: `sigma`, `sigma^2`, or `b_0` for `b[0]`."""
    match formula:
        case Name(text):
            return text
        case Index(Name(text), (Number(position, 0),)):
            return f"{text}_{position}"
        case Pow(base, exponent) if exponent == number(2) and not isinstance(base, Pow) and (text := subject(base)):
            return f"{text}^2"
    return None


class _Statements(Parser):
    def __init__(self, tokens: list[Token], draft: Draft) -> None:
        super().__init__(tokens)
        self.draft = draft

    def name(self) -> Name:
        place, name = self.peek().place, super().name()
        self.draft.places.setdefault(name.text, place)
        return name

    def read(self) -> Draft:
        while self.position < len(self.tokens):
            if self.peek().kind != "end":
                self._statement()
            if not (self.accept(",", "and", "with") or self.accept(".") and self.peek().kind == "end"):
                if self.peek().kind != "end":
                    raise self.unexpected("the end of the statement")
                self.take()
        return self.draft

    def _statement(self) -> None:
        first = self.peek()
        if first.text.lower() in _KEYWORDS and self.peek(1).kind in ("name", ":", "end"):
            self.take()
            self.accept(":")
            getattr(self, f"_{first.text.lower()}")()
        elif self._declaration_follows():
            self._declaration()
        elif first.kind == "name" == self.peek(1).kind and self.peek(1).text not in ("in", "known", "and"):
            hint = suggestion(first.text, _KEYWORDS) or "; a distribution is declared as `x ~ Normal(mu, 1)`"
            raise ModelError(f"no statement starts with `{first.text} {self.peek(1).text}`{hint}", first.place)
        else:
            self._about(first.place)

    def _declaration_follows(self) -> bool:
        ahead = 0
        while self.peek(ahead).kind not in ("~", "end", ":", "=", "<", ">", "<=", ">="):
            ahead += 1
        return self.peek(ahead).kind == "~"

    def _several(self) -> Iterator[Place]:
        """Once for each item of a list with commas."""
        yield self.peek().place
        while self.accept(",", "and"):
            yield self.peek().place

    def _subject(self, formula: Formula, place: Place) -> str:
        if isinstance(formula, Index) and not isinstance(formula.indices[0], Number):
            formula = formula.base
        if (text := subject(formula)) is None:
            raise ModelError(f"expected a name, but found {quoted(formula)}", place)
        self.draft.stated.setdefault(text, place)
        return text

    def _known(self) -> None:
        for place in self._several():
            head = self.expression()
            self.draft.known.append(self._subject(head, place))
            if self.accept("="):
                self._equation(head, place)

    def _latent(self) -> None:
        self.draft.latent += [self._subject(self.expression(), place) for place in self._several()]

    def _derive(self) -> None:
        for place in self._several():
            if self.peek().kind != "name":
                raise self.unexpected(listed(GOALS, "or"))
            if (goal := self.take().text.lower()) not in GOALS:
                hint = suggestion(goal, GOALS) or f"; choose from {listed(GOALS)}"
                raise ModelError(f"cannot derive `{goal}`{hint}", place)
            self.draft.goals.setdefault(goal, place)

    def _classify(self) -> None:
        for place in self._several():
            self.draft.goals.setdefault("classify", place)
            name = self.name().text
            self.expect("=")
            value = self._right_side(name, place)
            if isinstance(value, Formula) or name in self.draft.classify:
                raise ModelError(f"`classify` takes one new observation in numbers, as in `classify {name} = 1`", place)
            self.draft.classify[name] = value

    def _about(self, place: Place) -> None:
        """A shape, a range, a value or a definition."""
        heads = [self.expression() for _ in self._several()]
        if self.accept(":"):
            shape = self._shape()
            self.draft.shapes.update({self._subject(head, place): shape for head in heads})
        elif self.accept("known"):
            self.draft.known += [self._subject(head, place) for head in heads]
        elif len(heads) == 1 and self.accept("="):
            self._equation(heads[0], place)
        else:
            placeholder = Name("")
            relation = self.condition(placeholder, "~", "=", ":")
            if "=" in relation.signs:
                raise ModelError("give each name its value in a statement of its own, as in `a = 1; b = 1`", place)
            self.draft.bounds += [(substitute(relation, {placeholder: head}), place) for head in heads]

    def _shape(self) -> tuple[str, tuple[Formula, ...]]:
        kind = self.expect(*_SHAPES)
        sizes = self.expressions(")") if self.accept("(") else ()
        valid = all(isinstance(size, Name) or _whole(size) for size in sizes)
        if not valid or len(sizes) != _SHAPES[kind.text]:
            raise ModelError("write a shape as `vector(d)` or `matrix(d, k)`, in names or whole numbers", kind.place)
        return kind.text, sizes

    def _right_side(self, name: str, place: Place) -> Given | Formula:
        if self.peek().kind == "list":
            return given(self.take().entries, name, place)
        if self.peek().text == "c" and self.peek(1).kind == "(" and self.peek(3).kind == ",":
            raise ModelError(f"write a list in square brackets: `{name} = [1, 0, 1]`", place)
        body = self.expression()
        if self.peek().kind == "," and self.peek(1).kind in ("number", "-") and self.peek(2).kind in (",", "end"):
            advice = f"write a list in square brackets, `{name} = [1, 0, 1]`, and a decimal with a point, `2.5`"
            raise ModelError(advice, self.peek().place)
        check_size(body, place)
        value = literal(body, name, place)
        return body if value is None else value

    def _equation(self, head: Formula, place: Place) -> None:
        if self.peek().kind == "name" and self.peek(1).kind == "(" and self.peek().text in (*FAMILIES, *OWN):
            if self.peek().text not in ("Gamma", "Beta"):
                raise ModelError(f"a distribution follows `~`: write `{spell(head)} ~ {self.peek().text}(…)`", place)
        if isinstance(head, Apply):
            line = Equation(head, self.expression(), place)
            (self.draft.summaries if subject(head.function) in SUMMARIES else self.draft.definitions).append(line)
            return
        if subject(head) is None and not isinstance(head, Index):
            raise ModelError(f"only a name can be given a value or a definition, not {quoted(head)}", place)
        name = self._subject(head, place)
        right = self._right_side(name, place)
        if isinstance(right, Formula):
            head = Name(name) if subject(head) else head
            self.draft.definitions.append(Equation(head, right, place, self._span()))
        else:
            self.draft.assign(name, right, place)

    def _declaration(self) -> None:
        place = self.peek().place
        names, index, span = self._variates()
        if self.accept("|"):  # what is conditioned on shows in the arguments
            while self.peek().kind != "~":
                self.take()
        self.expect("~")
        family = self._family()
        conditions: tuple[Formula, ...] = ()
        table: tuple[tuple[Formula, Formula], ...] = ()
        if family in OWN:
            self.expect("(")
            arguments = {"density": self.expression()}
            while self.accept(",", "and"):
                conditions += (self.condition(self.expression()),)
            self.expect(")")
        elif family == "Discrete":
            arguments, table = {}, self._table()
        else:
            arguments = self._arguments(family, place)
        if family == "Categorical" and isinstance(probabilities := arguments["p"], Array):
            family, arguments = "Discrete", {}
            table = tuple((number(k), entry) for k, entry in enumerate(probabilities.children(), 1))
        self.accept("iid")
        span = self._span() or span
        groups = [names] if family in OWN else [(name,) for name in names]
        self.draft.declarations += [
            Declaration(group, index, family, arguments, place, conditions, table, span) for group in groups
        ]

    def _variates(self) -> tuple[tuple[Name, ...], Formula | None, Span | None]:
        """`x`, `x[i]`, `sigma^2`, `x, y`, or `X_1, …, X_n`."""
        place, bracket = self.peek().place, self.accept("(")
        items: list[Formula] = []
        for _ in self._several():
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
        base, _, size = spelt.rpartition("_")
        if not (items and base and size.isalnum() and subject(items[0]) in (f"{base}_1", f"{base}1")):
            raise ModelError("write a sample as `x[i] ~ … for i in 1..n`", place)
        self.draft.places.setdefault(base, place)
        self.draft.places.setdefault(size, place)
        return (Name(base),), None, Span(None, 1, number(int(size)) if size.isdigit() else Name(size))

    def _family(self) -> str:
        token = self.peek()
        if token.kind != "name":
            raise self.unexpected("a distribution such as `Normal(mu, 1)`")
        word = self.take().text
        while (
            self.peek().kind == "-"
            and self.peek(1).kind == "name"
            or self.peek().kind == "name"
            and self.peek(1).kind == "("
        ):
            word += self.take().text  # Inverse-Gamma, Negative Binomial
        if word.lower() in (*OWN, "pdf"):
            return word.lower().replace("pdf", "density")
        if family := find_family(word):
            return family.name
        hint = suggestion(word, [*FAMILIES, *OWN, *_SUGGESTED]) or "; `symest families` lists those that are"
        raise ModelError(f"`{word}` is not a known family{hint}", token.place)

    def _table(self) -> tuple[tuple[Formula, Formula], ...]:
        self.expect("(")
        brace = self.accept("{")
        rows = []
        for _ in self._several():
            value = self.expression()
            if not self.accept(":"):
                raise self.unexpected("`value: probability`, as in `Discrete(1: 1/4, 2: 3/4)`")
            rows.append((value, self.expression()))
        if brace:
            self.expect("}")
        self.expect(")")
        return tuple(rows)

    def _arguments(self, family: str, place: Place) -> dict[str, Formula]:
        listing: list[tuple[str | None, Formula]] = []
        if self.accept("(", "[") and not self.accept(")", "]"):
            for _ in self._several():
                keyword = None
                if self.peek(1).kind == "=":
                    keyword, _ = self.take().text, self.take()
                listing.append((keyword, self.expression()))
            self.expect(")", "]")
        return keyworded(FAMILIES[family], listing, place)

    def _span(self) -> Span | None:
        """`for i in 1..m`, or as notes have it, `, i = 1, …, m`."""
        ahead = [self.peek(k).kind for k in range(6)]
        if not self.accept("for"):
            if ahead[:2] != [",", "name"] or ".." not in ahead[4:] and self.peek(1).text != "for":
                return None
            self.take()
            self.accept("for")
        index = self.name()
        place = self.expect("in", "=").place
        brace = self.accept("{")
        first, size = self.span()
        if brace:
            self.expect("}")
        if not (isinstance(first, Number) and _whole(first) and (isinstance(size, Name) or _whole(size))):
            raise ModelError(f"count from 1 to a name or a whole number, as in `for {index.text} in 1..m`", place)
        return Span(index, int(first.value), size)


def _whole(formula: Formula) -> bool:
    return isinstance(formula, Number) and not formula.decimals and formula.value > 0
