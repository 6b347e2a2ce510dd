"""Cuts displays into statements: chains of sides and signs, which may run over rows and over displays."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from . import cues
from .find import Passage
from .lexicon import CONNECTIVES
from .syntax import parse
from .tokens import COMMENT, Item, Macros, Row, Unreadable, rows_in, split

_OPERATORS = ("+", "-", "*", "/")
_QUALIFIES = re.compile(r"\b(for|if|when|where|with|given|s\.t|subject|si|para|donde|con)\b")


@dataclass(eq=False)
class Side:
    """One side of a chain, with the sign before it and any remark beside it."""

    passage: Passage
    sign: Item | None
    items: Row = ()
    remark: str = ""

    @property
    def latex(self) -> str:
        return tidied(self.passage.tex[self.items[0].start : self.items[-1].end]) if self.items else ""


@dataclass(eq=False)
class Statement:
    """`implied`: an arrow leads to it. `aside`: it qualifies the statement before it, as `i = 1, …, n` does."""

    sides: list[Side]
    implied: bool = False
    aside: bool = False
    lead: str = ""  # the words before it in its display
    conditions: list[Statement] = field(default_factory=list)
    hypothesis: bool = False  # it follows `H_0:`
    macros: Macros | None = None

    @property
    def passage(self) -> Passage:
        return self.sides[0].passage


def tidied(tex: str) -> str:
    tex = COMMENT.sub("", tex)
    tex = re.sub(r"(?<!\\)&|\\\\|\\nonumber|\\notag|\\label\{[^}]*\}", " ", tex) if r"\begin" not in tex else tex
    return " ".join(tex.split())


def statements(passages: list[Passage]) -> list[Statement]:
    macros = Macros()
    cutter = _Cutter(macros)
    for passage in passages:
        try:
            row = parse(macros.expand(passage.tex, passage.plain))
        except Unreadable as error:
            whole = Item("bad", str(error), 0, min(len(passage.tex), 200))
            row = (replace(whole, end=0), Item("sign", "="), whole)
        if passage.kind != "macro":
            cutter.read(passage, row)
    return cutter.done


class _Cutter:
    def __init__(self, macros: Macros) -> None:
        self.macros = macros
        self.done: list[Statement] = []
        self.chain: Statement | None = None  # the statement that a leading sign would continue

    def read(self, passage: Passage, items: Row) -> None:
        displayed, count = self.chain, len(self.done)
        if passage.kind == "inline":  # it goes on from what is just before only if it starts with a sign
            goes_on = self.done and not passage.before.strip() and items[:1] and items[0].kind == "sign"
            self.chain = self.done[-1] if goes_on and len(self.done[-1].sides) > 1 else None
        implied = False
        for row in split(items, "\\\\"):
            lead, aside, first = "", False, True
            label = _hypothesis_label(row)
            for clause in _clauses(row[label:]):
                if isinstance(clause, Item):
                    implied |= clause.marks("implies")
                    aside = (aside and not implied) or bool(_QUALIFIES.search(clause.text))
                    lead += f" {clause.text}" if clause.kind == "text" else ""
                    if clause.kind == "text" and not first and self.chain:
                        self.chain.sides[-1].remark += f" {clause.text}"
                    continue
                beside = self.chain.conditions[:1] if self.chain and not first and not lead else []
                chain = beside[0] if beside and clause[0].kind == "sign" else self.chain  # a second column
                if not (chain and not implied and self.continued(chain, passage, clause, first, row)):
                    statement = Statement(_sides(passage, clause), implied, aside, lead.strip(), [], label > 0)
                    self.begin(statement, first, any(i.marks("&") and i.end <= clause[0].start for i in row))
                implied = first = False
        if len(self.done) == count and not (self.chain and self.chain.sides[-1].passage is passage):
            self.done.append(Statement([Side(passage, None)]))  # keeps the prose that leads up to it
        if passage.kind == "inline":
            self.chain = displayed

    def begin(self, statement: Statement, first: bool, in_margin: bool) -> None:
        """What stands in a later column of its row is a remark, and the next row does not go on from it."""
        self.done.append(statement)
        statement.macros = self.macros
        if self.chain and not first and not statement.implied:
            self.chain.conditions.append(statement)
        sides = statement.sides
        is_range = len(sides[0].items) <= 1 and not any(side.sign and side.sign.text == "=" for side in sides)
        is_list = any(item.marks(",") for item in sides[-1].items)
        if first or statement.implied or not (statement.aside or is_range or is_list or in_margin):
            self.chain = statement

    def continued(self, chain: Statement, passage: Passage, clause: Row, first: bool, row: Row) -> bool:
        """Adds the clause to the chain, if that is where it belongs."""
        last, signed = chain.sides[-1], any(item.kind == "sign" for item in clause)
        same = last.passage is passage
        hanging = not last.items or last.items[-1].marks(*_OPERATORS)
        indented = any(item.marks("&") for item in row)
        is_aligned = last.sign is not None and last.passage.tex[: last.sign.start].rstrip().endswith("&")
        is_set_in = first and row[0].marks("&") and (is_aligned or row[1].marks("gap"))  # to the right of the signs
        subtracts = clause[0].marks("-") and (not signed or len(chain.sides) == 1 or is_set_in)
        leads = clause[0].marks("+", "*", "/") or subtracts
        runs_on = (same or not passage.before.strip()) and (hanging or leads)
        if clause[0].kind != "sign" and not (runs_on or same and first and indented and not signed):
            return False
        opening, *rest = _sides(passage, clause)
        more = opening.items
        if last.items and more and last.items[-1].marks(*_OPERATORS) and more[0].marks(last.items[-1].text):
            more = more[1:]  # an operator repeated after the break
        if not same:
            place = last.items[-1].end if last.items else last.sign.end if last.sign else 0
            more = tuple(replace(item, start=place, end=place) for item in more)
        last.items += more
        if not last.items and rest and last.sign:
            chain.sides.pop()  # a sign repeated after the break
        chain.sides += rest
        return True


def _hypothesis_label(row: Row) -> int:
    """How many items it takes to say `H_0:`, if the row starts so."""
    start = [k for k, item in enumerate(row[:6]) if not item.marks("&", "gap")][:2]
    is_label = len(start) == 2 and row[start[0]].text == "H" and row[start[0]].sub and row[start[1]].marks(":")
    return start[1] + 1 if is_label else 0


def _sides(passage: Passage, clause: Row) -> list[Side]:
    sides = [Side(passage, None)]
    drawn = next((k for k, item in enumerate(clause) if item.kind == "sign" and item.text == "sim"), 0)
    bar = next((k for k, item in enumerate(clause[:drawn]) if item.marks("|", "given")), drawn)
    for k, item in enumerate(clause):
        if item.kind == "sign" and not bar < k < drawn:  # as in θ | X = x ~ …
            sides.append(Side(passage, item))
        else:
            sides[-1].items += (item,)
    return sides


def _clauses(row: Row) -> Iterator[Row | Item]:
    """The formulas of a row, and between them the arrows and words that part them."""
    clause: list[Item] = []
    for k, item in enumerate(row):
        rest = [later for later in row[k + 1 : k + 8] if not later.marks("&", "gap")]
        joins = bool(clause) and (clause[-1].kind == "sign" or clause[-1].marks(*_OPERATORS))
        joined = bool(rest) and (rest[0].kind == "sign" or rest[0].marks(*_OPERATORS))
        is_arrow = item.text == "to" and item.kind == "sign"
        if is_arrow and k and row[k - 1].marks("gap") and any(x.kind == "sign" for x in row[k + 1 :]):
            item = replace(item, kind="mark", text="implies")  # set off between two equations
        if item.marks("&", "gap"):
            is_signed = any(one.kind == "sign" for one in clause)
            column = item.marks("gap") or k > 0 and row[k - 1].marks("&") or is_signed
            is_second = item.marks("&") and sum(one.marks("&") for one in row[:k]) == 2 and is_signed and bool(rest)
            parts = column and not joins and (not joined or is_second and rest[0].kind == "sign")
        elif item.kind == "text":
            is_name = re.match(r"[\w\\]", item.text) and item.text.lower() not in (*CONNECTIVES, "cited", "i.e.")
            parts = not joins and not (joined and not clause and is_name and not cues.concludes(item.text))
        else:
            in_number = 0 < k < len(row) - 1 and row[k - 1].kind == "number" and row[k + 1].start == item.end
            in_number = in_number and row[k + 1].kind in ("number", "group")  # as in 3:4
            is_called = k > 0 and row[k - 1].symbol and row[k - 1].end == item.start
            parts = item.marks("implies", "for", ";") or item.marks(":", ".") and not in_number
            parts |= _is_remark(item) and not (joins or rest or is_called)
        if parts:
            yield from _listed(tuple(clause))
            clause = []
            words = (inner.text for inside in rows_in((item,)) for inner in inside if inner.kind == "text")
            yield replace(item, kind="text", text=" ".join(words)) if item.kind == "group" else item
        elif not item.marks("&", "gap"):
            clause.append(item)
    if len(clause) == 1 and clause[0].text == "( )" and any(item.kind == "sign" for item in clause[0].parts[0]):
        yield Item("mark", "for")
        clause = list(clause[0].parts[0])
    yield from _listed(tuple(clause))


def _is_remark(item: Item) -> bool:
    """Brackets round words, as in `(by independence)`."""
    inside = item.parts[0] if item.kind == "group" and item.text else ()
    return bool(inside) and (inside[0].marks("for") or inside[0].kind == "text")


def _listed(clause: Row) -> Iterator[Row]:
    """Parts formulas at commas, but keeps `a, b > 0` and `i = 1, …, n` whole."""
    commas = [item for item in clause if item.marks(",")]
    current: Row = ()
    after_dots = False
    for comma, part in zip([None, *commas], split(clause, ",")):
        if not part:
            continue
        signed = any(item.kind == "sign" for item in current)
        goes_on = part[0].marks("dots") or (part[0].kind == "number" and len(part) == 1) or after_dots
        if current and signed and not goes_on:
            yield current
            current = ()
        current += (comma, *part) if current and comma else part
        after_dots = part[-1].marks("dots")
    if current:
        yield current
