"""One side of a step as a formula, in each of its sensible readings.

A precedence parser runs over the items of a row. Wherever notation is ambiguous it asks `choose`, which gives the usual
reading first and, on later runs, each of the others.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import CONSTANT, ONES, letters, numeral
from . import lexicon, notation
from .calculus import evaluated
from .dots import without_dots
from .tokens import Item, Row, Unreadable, spelling, split
from .vocabulary import Usage, is_argument_list, is_brackets, is_shifted, raised_slot, slots, stem, unwrapped

MAX_READINGS = 8
MAX_DIGITS = 60
_UNITS = ("bit", "bits", "nat", "nats")
_FENCES = {r"\lvert \rvert": "abs", r"\lVert \rVert": "norm", r"\lfloor \rfloor": "floor", r"\lceil \rceil": "ceil"}

Site = tuple[str, int]  # a kind of ambiguity, and where it is


def readings(row: Row, usage: Usage, variable: Name | None = None) -> tuple[Formula, ...]:
    """The usual reading comes first. `variable` is the one that `[F]_a^b` or a bare `∇` is taken in."""
    return tuple(islice(dict.fromkeys(formula for formula, _ in read(row, usage, variable)), MAX_READINGS))


def read(row: Row, usage: Usage, variable: Name | None) -> Iterator[tuple[Formula, Reader]]:
    first = Reader(usage, {}, variable)
    yield first.whole(row), first
    for choices in islice(_departures(first.met), MAX_READINGS + 2):
        with suppress(Unreadable):
            reader = Reader(usage, choices, variable)
            yield reader.whole(row), reader


def _departures(met: dict[Site, int]) -> Iterator[dict[Site, int]]:
    """One kind of ambiguity read otherwise throughout, and then at one place only."""
    for kind, option in dict.fromkeys((site[0], k) for site, count in met.items() for k in range(1, count)):
        yield {site: option for site, count in met.items() if site[0] == kind and option < count}
    for site, count in list(met.items())[: 2 * MAX_READINGS]:
        yield from ({site: option} for option in range(1, count))


class Cursor:
    def __init__(self, row: Row) -> None:
        self.row, self.at = row, 0

    def peek(self, ahead: int = 0) -> Item | None:
        return self.row[self.at + ahead] if self.at + ahead < len(self.row) else None

    def take(self) -> Item:
        if (item := self.peek()) is None:
            raise Unreadable("an operand is missing")
        self.at += 1
        return item

    def sees(self, *marks: str) -> bool:
        return (item := self.peek()) is not None and item.marks(*marks)

    def until(self, end: int) -> Row:
        taken, self.at = self.row[self.at : end], end
        return taken

    def term_end(self, start: int | None = None) -> int:
        """Where the term ends that starts here, or at `start`."""
        start = self.at if start is None else start
        signs = (k for k in range(start + 1, len(self.row)) if self.row[k].marks("+", "-"))
        return next((k for k in signs if not self.row[k - 1].marks("*", "/", "+", "-")), len(self.row))


class Reader:
    def __init__(self, usage: Usage, choices: dict[Site, int], variable: Name | None) -> None:
        self.usage, self.vocabulary, self.choices, self.variable = usage, usage.vocabulary, choices, variable
        self.met: dict[Site, int] = {}
        self.bound: list[str] = []
        self.count: Formula | None = None  # what a brace says of the dots above it
        self.spans: list[tuple[Formula, int, int]] = []  # where each part was written, the inner parts first

    def written(self, formula: Formula, row: Row) -> Formula:
        self.spans.append((formula, row[0].start, row[-1].end))
        return formula

    def choose(self, kind: str, item: Item, *options: notation.T) -> notation.T:
        distinct = list(dict.fromkeys(options))
        if len(distinct) > 1:
            self.met[kind, item.start] = len(distinct)
        return distinct[min(self.choices.get((kind, item.start), 0), len(distinct) - 1)]

    def whole(self, row: Row) -> Formula:
        """A word at either end may be a unit or a remark."""
        if row[1:] and (last := row[-1]).kind in ("word", "text") and last.text not in ("infty", *lexicon.CONSTANTS):
            is_unit = last.text in _UNITS and row[-2].kind == "number"
            is_word = row[-2].kind != "mark" and last.text.isalpha() and row[-2].text not in lexicon.WORDS
            row = row[: -1 if is_word and self.choose("word", last, is_unit, not is_unit) else None]
        parts = split(row, ",")
        return self.expression(row) if len(parts) == 1 else t.Listing(tuple(map(self.argument, parts)), "")

    def expression(self, row: Row) -> Formula:
        if row and row[-1].marks("|") and row[-1].sub and self.choose("bar", row[-1], True, False):
            return evaluated(self, self.expression(row[:-1]), row[-1])
        cursor = Cursor(row)
        terms: list[Formula] = []
        while cursor.peek() or not terms:
            negative, start = False, cursor.at
            while cursor.sees("+", "-"):
                negative ^= cursor.take().text == "-"
            first, term = cursor.at, self.term(cursor)
            self.written(term, cursor.row[first : cursor.at])
            terms.append(self.written(t.Neg(term), cursor.row[start : cursor.at]) if negative else term)
        terms = without_dots("sum", terms, self.count)
        return terms[0] if len(terms) == 1 else self.written(t.Add(tuple(terms)), row)

    def term(self, cursor: Cursor) -> Formula:
        factors = [self.factor(cursor)]
        while (item := cursor.peek()) and not cursor.sees("+", "-"):
            before = cursor.row[cursor.at - 1]
            if item.marks("dots") and cursor.term_end() == cursor.at + 1 and not before.marks("*"):
                cursor.at += "." in before.text and not cursor.peek(1)  # more decimals, or else more terms
                break
            if cursor.sees("*"):
                cursor.take()
                if all(side and side.bold and side.text.islower() for side in (before, cursor.peek())):
                    factors[-1] = self.choose("dot", item, t.Transpose(factors[-1]), factors[-1])
                factors += [] if cursor.sees("*") else [self.factor(cursor)]
            elif cursor.sees("/"):
                cursor.take()
                factors = [t.Div(_product(factors), self.denominator(cursor, item), slash=True)]
            elif cursor.sees("|") and item.sub:
                factors = [evaluated(self, _product(factors), cursor.take())]
            elif item.kind == "number" == before.kind and before.plain and not (before.bold or item.bold):
                raise Unreadable("two numbers stand side by side")
            elif _is_mixed_number(before, item) and self.choose("mixed", item, False, True):
                factors[-1] = t.Add((factors[-1], self.factor(cursor)))
            else:
                factors.append(self.factor(cursor))
        return _product(factors, self.count)

    def denominator(self, cursor: Cursor, slash: Item) -> Formula:
        """`a/bc` is a/(bc) or (a/b)c."""
        start, first = cursor.at, self.factor(cursor)
        short, long = cursor.at, notation.plain_run_end(self, cursor, brackets=True)
        simple = all(item.kind in ("letter", "number") for item in cursor.row[start:long])
        end = self.choose("slash", slash, *((long, short) if simple else (short, long)))
        cursor.at = end
        return first if end == short else self.expression(cursor.row[start:end])

    def factor(self, cursor: Cursor) -> Formula:
        if cursor.sees("-"):
            cursor.take()
            return t.Neg(self.factor(cursor))
        start = cursor.at
        formula = notation.operation(self, cursor) or self.operand(cursor)
        while cursor.sees("!", "%"):
            mark = cursor.take()
            if cursor.sees("!"):
                raise Unreadable("a double factorial is not understood")
            formula = self.raised(t.call("factorial", formula) if mark.text == "!" else _per_cent(formula), mark)
        return self.written(formula, cursor.row[start : cursor.at])

    def operand(self, cursor: Cursor) -> Formula:
        item, following = cursor.take(), cursor.peek()
        is_increment = item.text == "Delta" and item.plain and not item.bold
        if is_increment and following and following.symbol and following.text not in lexicon.WORDS:
            increment = replace(following, accents=("delta", *following.accents))  # a quantity of its own
            cursor.row = (*cursor.row[: cursor.at], increment, *cursor.row[cursor.at + 1 :])
            return self.operand(cursor)
        if marked := _marked_square(item):
            name, indices, _ = self.scripts(marked[0])
            name = name.accented("star") if marked[1] in ("*", "star") else name.labelled("^" + marked[1])
            return (t.Index(name, indices) if indices else name) ** 2
        if following and (member := self.member(item, following)):
            return self.raised(self.subscripted(member, following), cursor.take())
        if is_brackets(following) and (indicator := notation.indicator(self, item, following)):
            return self.raised(indicator, cursor.take())
        if following and is_brackets(following) and (item.symbol or item.text == "1") and self.is_call(item, following):
            item = replace(item, sub=(*(item.sub or ()), *following.sub)) if following.sub else item  # f(x)ᵢ is fᵢ(x)
            return self.raised(notation.call(self, item, cursor.take()), following)
        if indicator := notation.indicator(self, item, None):
            return self.raised(indicator, item)
        if item.symbol:
            return self.symbol(item)
        if item.text == r"\langle \rangle" and item.sub and len(split(item.parts[0], ",")) == 1:
            return self.raised(notation.under(self, item, t.Moment("E", (self.expression(item.parts[0]),))), item)
        if item.sub and item.sup and is_brackets(item) and _has_limits(item):
            return evaluated(self, self.expression(item.parts[0]), item)
        return self.raised(self.subscripted(self.primary(item), item), item)

    def member(self, item: Item, brackets: Item) -> Formula | None:
        """`x[n]`, `x²[n]` or `M[n | n - 1]`."""
        if item.kind != "letter" or item.text not in self.vocabulary.sequences or brackets.text != "[ ]":
            return None
        inside = brackets.parts[0]
        if not all(p.marks("+", "-", ",", "|", "given") or p.plain and p.kind in ("letter", "number") for p in inside):
            return None
        name, indices, exponent = self.scripts(item)
        member: Formula = t.Index(name, (*indices, *map(self.expression, split(inside, ",", "|", "given"))))
        return self.power(_primed(member, item.primes), exponent)

    def is_call(self, item: Item, brackets: Item) -> bool:
        inside, name = brackets.parts[0], stem(item)
        if inside[1:] and is_argument_list(inside) or any(part.kind == "text" for part in inside):
            return True
        may_be_raised = name in ("Gamma", "chi") or name not in self.usage.operands and is_argument_list(inside)
        if item.kind == "number" or self.scripts(item)[2] not in (None, t.number(-1)) and not may_be_raised:
            return False  # but f²(x) is a call
        if len(inside) == 1 and stem(inside[0]) == name and brackets.sup:
            return False  # as in ξ(ξ)ᵀ
        if item.primes and item.bold and item.text.isupper() and self.vocabulary.prime_transposes:
            return False
        is_order = name in ("O", "o") and name not in self.usage.operands and not item.bold
        if item.kind == "word" or is_order or name == "Gamma" or name.startswith("cal:") and item.text.isupper():
            return True
        function = name in self.usage.functions or name in ("f", "g", "F", "Phi", "ell", "delta")
        function |= name in ("phi", "varphi") and "Phi" in self.usage.functions
        if name == "sigma" and not (function or name in self.usage.operands or item.sub) and brackets.text == "( )":
            return self.choose("call", item, True, False)  # the sigmoid
        value = name in self.usage.values and not (item.primes and function)
        single = is_argument_list(inside) or (len(inside) == 1 and inside[0].kind == "number" and not value)
        if not (function or single) or (brackets.text != "( )" and not name[-1].isupper()):
            return False
        value &= name in self.usage.operands or not function  # to mention a function does not make it a number
        is_lone = len(inside) == 1 and inside[0].symbol
        is_likely = is_lone or name not in self.usage.operands or self.usage.calls[name] > 1
        return not value or self.choose("call", item, is_likely, not is_likely)

    def primary(self, item: Item) -> Formula:
        parts = item.parts
        if item.accents and item.kind != "number":
            return notation.accented(self, item)
        match item.kind:
            case "number":
                return self.number(item)
            case "braced":  # a part, and the value that is written under it
                return self.expression(parts[self.choose("brace", item, 0, 1)])
            case "counted":
                self.count = self.expression(parts[1])
                repeated, self.count = self.expression(parts[0]), None
                return repeated
            case "frac":
                return t.Div(self.expression(parts[0]), self.expression(parts[1]))
            case "sqrt":
                root = self.expression(parts[0])
                return t.call("sqrt", root) if len(parts) == 1 else t.Pow(root, 1 / self.expression(parts[1]))
            case "binom":
                return notation.binomial(self, item)
            case "table":
                return notation.table(self, item)
            case "text":
                loose = any(word in item.text for word in ("const", "term", "상수"))
                return CONSTANT if loose else Name(item.text.replace("_", " ").replace(":", " "))
            case "group":
                return self.group(item)
            case "mark" if item.text == "dots":
                return t.DOTS
        raise Unreadable(item.text if item.kind == "bad" else "a sign or mark stands where a quantity should")

    def number(self, item: Item) -> Formula:
        if len(item.text) > MAX_DIGITS:
            raise Unreadable(f"a number has more than {MAX_DIGITS} digits")
        if item.text == "1" and (item.bold or item.accents):
            return ONES
        return numeral(item.text)

    def group(self, item: Item) -> Formula:
        inside = item.parts[0]
        if item.text in _FENCES:
            return t.call(_FENCES[item.text], self.expression(inside))
        listed = split(inside, ",")
        if item.text == r"\langle \rangle":
            first, *others = map(self.expression, listed)
            return t.Mul((t.Transpose(first), *others)) if others else t.Moment("E", (first,))
        if len(listed) > 1:
            return t.Listing(tuple(map(self.argument, listed)), item.text.replace("\\", "").replace(" ", ""))
        is_spaced = {x.text for x in inside if x.kind == "mark"} == {"dots"} or all(x.bold and x.sub for x in inside)
        if item.text == "[ ]" and inside[1:] and is_spaced:
            rest = Name("#" + spelling(inside[1:]).replace("_", ""))
            return t.Listing((self.expression(inside[:1]), t.DOTS, rest), "[]")  # entries, or columns
        is_index = len(inside) == 1 and inside[0].plain and inside[0].text in self.vocabulary.indices
        if item.text == "[ ]" and is_index and self.vocabulary.sequences:
            raise Unreadable("an index stands apart from its letter")
        if item.text and not is_brackets(item):
            raise Unreadable("its brackets do not match")
        return self.expression(inside)

    def argument(self, row: Row) -> Formula:
        """An expression, an event, or failing that a name for whatever is written."""
        signs = [k for k, item in enumerate(row) if item.kind == "sign"]
        try:
            sides = [self.expression(row[a + 1 : b]) for a, b in zip([-1, *signs], [*signs, len(row)])]
        except Unreadable:
            return Name(spelling(row).replace("_", "").replace(":", "") or "?")
        match sides:
            case [x, t.Listing((low, high), "[]" | "(]" | "[)" | "()" as ends)] if row[signs[0]].text == "in":
                return t.chain(low, "<" + "=" * (ends[0] == "["), x, "<" + "=" * (ends[1] == "]"), high)
        return t.Relation(tuple(sides), tuple(row[k].text for k in signs)) if signs else sides[0]

    def subscripted(self, base: Formula, item: Item) -> Formula:
        if not item.sub or (item.text == r"\lVert \rVert" and spelling(item.sub) in ("2", "F")):
            return base
        if item.text == r"\lVert \rVert" and spelling(item.sub) in lexicon.NORMS:
            return t.call("Lp", base.children()[0], self.expression(item.sub))
        if isinstance(base, t.Number):
            return base if base.value == 0 else Name(f"ones_{spelling(item.sub)}", bold=True)
        found = slots(item.sub)
        written = spelling(item.sub)
        if is_brackets(item, "[ ]", "( )") and re.fullmatch(
            r"[1-9]{1,2}" if item.text == "[ ]" else "[1-9]{2}", written
        ):
            return t.Index(base, tuple(t.number(int(digit)) for digit in written))
        are_indices = all(len(x) == 1 and (x[0].text in self.vocabulary.indices or found[1:]) for x in found)
        if not is_brackets(item, "", "( )", "[ ]") or not are_indices:
            raise Unreadable("a subscript on brackets is not understood")
        return t.Index(base, tuple(map(self.expression, found)))

    def raised(self, base: Formula, item: Item) -> Formula:
        if item.primes == 1 and self.vocabulary.prime_transposes:
            base = t.Transpose(base)
        elif item.primes:
            found = letters(base)
            if not (by := next((x for x in (self.variable, *found * (len(found) == 1)) if x in found), None)):
                raise Unreadable("a prime on brackets is not understood")
            base = t.Derivative(base, (by,) * item.primes, "d")
        return self.power(base, self.exponent(item))

    def exponent(self, item: Item) -> Formula | None:
        """The superscript, with `TRANSPOSE` for that."""
        if not item.sup:
            return None
        written = spelling(item.sup)
        if written.lstrip("-") in ("top", "T", "sfT", "tr", *["t"] * (item.bold or self.vocabulary.t_transposes)):
            is_size = written == "T" and "T" in self.usage.values | self.vocabulary.ends and not item.bold
            if not (is_size and self.choose("transpose", item, "T" in self.vocabulary.ends, False, True)):
                return t.Neg(notation.TRANSPOSE) if written[0] == "-" else notation.TRANSPOSE
        if len(item.sup) == 1 and item.sup[0].bold and item.sup[0].kind == "letter":
            raise Unreadable("an exponent is underlined or bold")
        return self.expression(item.sup)

    def power(self, base: Formula, exponent: Formula | None) -> Formula:
        if exponent == notation.TRANSPOSE:
            return base if t.DOTS in getattr(base, "items", ()) else t.Transpose(base)  # a list has no layout
        if exponent == t.Neg(notation.TRANSPOSE):
            return t.Transpose(t.Pow(base, t.number(-1)))
        return base if exponent is None else t.Pow(base, exponent)

    def symbol(self, item: Item) -> Formula:
        name, indices, exponent = self.scripts(item)
        if name.text == "e" and not indices and exponent != notation.TRANSPOSE and not item.bold:
            usual = exponent not in (None, t.number(2)) or not any(f[0] == "e" for f in self.vocabulary.families)
            if self.choose("e", item, usual, usual if exponent and t.free_names(exponent) else not usual):
                return t.E if exponent is None else t.call("exp", exponent)
        base: Formula = t.Index(name, indices) if indices else name
        if name.text == "pi" and not indices and not item.bold:
            base = self.choose("pi", item, *((name, t.PI) if self.usage.variable_pi else (t.PI,)))
        elif name.text == "infty":
            base = t.INFINITY
        elif name.text in lexicon.CONSTANTS:
            return self.power(CONSTANT, exponent)
        is_transposed = item.primes == 1 and self.vocabulary.prime_transposes
        return self.power(t.Transpose(base) if is_transposed else _primed(base, item.primes), exponent)

    def scripts(self, item: Item) -> tuple[Name, tuple[Formula, ...], Formula | None]:
        """The name with its labels, its indices, and its exponent."""
        labels, indices, text = [], [], stem(item)
        below = slots(item.sub)
        for place, slot in enumerate(below):
            is_bound = len(slot) == 1 and slot[0].text in self.bound
            nested = slot[0].sub is not None and slot[0].sub[0].text in self.bound
            if is_bound or nested or self.vocabulary.is_index(item, slot, len(below), place):
                indices.append(self.expression(slot))
            else:
                labels.append(spelling(slot))
        label, exponent, above, written = "".join(labels), None, raised_slot(item), spelling(item.sup)
        is_counted = above and self.is_label(item, above) and (item.text, 0, 0) in self.vocabulary.families
        if above and is_counted and self.vocabulary.is_index(item, above, 0, 0):
            indices.insert(0, self.expression(above))
        elif item.sup and item.text in self.usage.iterates and re.fullmatch(r"[01tkniK](?:[-+]\d)?", written):
            indices.insert(0, self.expression(item.sup))
        elif written in ("*", "star"):
            text = f"star:{text}"
        elif self.is_label(item, above):
            label += "," * bool(label) + "^" + written.strip("()")
        else:
            exponent = self.exponent(item)
        return Name(text + "_" * bool(label) + label, item.bold), tuple(indices), exponent

    def is_label(self, item: Item, above: Row | None) -> bool:
        sup, raised = unwrapped(item.sup or ()), self.vocabulary.raised
        if above:
            return (item.text, above[0].text) in raised and (len(above) == 1 or is_shifted(above))
        if len(sup) == 1 and (sup[0].kind in ("word", "text") or sup[0].marks("+", "-", "dagger", "dot", "perp")):
            return sup[0].text not in ("tr", "infty") and (item.text != "e" or bool(item.sub))
        is_word = bool(re.fullmatch("mle?|map|new|old|ols|opt|obs|mis+", spelling(sup).lower()))
        is_word |= bool(sup) and sup[0].marks("not")
        is_word |= len(sup) == 1 and is_brackets(sup[0], "[ ]") and item.text != "e"
        is_word |= spelling(sup) in ("0", "1") and (item.bold or item.text[0].isupper())  # nobody writes A¹ for A
        is_word |= [part.kind for part in sup] == ["letter", "number"] and all(part.plain for part in sup)
        return is_word or len(sup) == 1 and sup[0].text != "T" and (item.text, sup[0].text) in raised


def _marked_square(item: Item) -> tuple[Item, str] | None:
    """The letter and the mark of `(σ²)^{new}`, `(σ²)^*` or `σ^{2(t+1)}`."""
    inner = item.parts[0][0] if is_brackets(item, "( )", "") and len(item.parts[0]) == 1 else item
    if inner.text not in ("sigma", "tau"):
        return None
    above = spelling(inner.sup) + spelling(item.sup) * (inner is not item)
    found = re.fullmatch(r"2,?(\*|star|new|old|\((?:new|old|[tkms](?:[-+]1)?)\))", above)
    return (replace(inner, sup=None), found[1].strip("()")) if found else None


def _per_cent(formula: Formula) -> Formula:
    return t.Number(formula.value / 100, formula.decimals + 2) if isinstance(formula, t.Number) else formula / 100


def _is_mixed_number(whole: Item, part: Item) -> bool:
    numbers = [whole, *(item for row in part.parts for item in row)]
    return part.kind == "frac" and part.plain and all(item.kind == "number" and item.plain for item in numbers)


def _primed(base: Formula, primes: int) -> Formula:
    if isinstance(base, t.Index):
        return replace(base, base=_primed(base.base, primes))
    return Name("prime:" * primes + base.text, base.bold) if isinstance(base, Name) else base


def _product(factors: list[Formula], count: Formula | None = None) -> Formula:
    factors = without_dots("prod", factors, count)
    return factors[0] if len(factors) == 1 else t.Mul(tuple(factors))


def _has_limits(item: Item) -> bool:
    """`[F(x)]₀²` is evaluated between limits, but `(Ax)ᵢ²` is the square of an entry."""
    assert item.sub and item.sup
    starts_at_a_number = item.text == "[ ]" and item.sub[-1].kind == "number" and spelling(item.sub) != "2"
    return spelling(item.sup) not in ("2", "T", "top", "-1") or (starts_at_a_number and spelling(item.sup) == "2")
