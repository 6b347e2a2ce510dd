"""Integrals, derivatives, limits, and evaluation at a bar."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import as_name, estimated, letters, name_of
from .items import Item, Row, spelling
from .tokens import Unreadable
from .vocabulary import is_brackets, unwrapped

if TYPE_CHECKING:
    from .reader import Cursor, Reader


def _differential_at(row: Row, k: int) -> bool:
    if not (row[k].kind == "letter" and row[k].text == "d" and row[k].plain and k + 1 < len(row)):
        return False
    return row[k + 1].kind == "letter" or row[k + 1].kind == "group"


def _apart(item: Item) -> Row:
    """`du/b` as `(1/b) du`."""
    top = item.parts[0] if item.kind == "frac" and item.plain and not differentials(item.parts[1]) else ()
    if len(top) < 2 or not _differential_at(top, len(top) - 2):
        return (item,)
    return replace(item, parts=(top[:-2] or (Item("number", "1"),), item.parts[1])), *top[-2:]


def integral(reader: Reader, cursor: Cursor) -> Formula:
    item, start = cursor.take(), cursor.at
    row = cursor.row = cursor.row[:start] + tuple(part for later in cursor.row[start:] for part in _apart(later))
    count = wanted = item.text.count("i")
    for k in range(start, len(row)):
        wanted += row[k].text.count("i") if row[k].kind == "word" and row[k].text in ("int", "iint", "iiint") else 0
        wanted -= _differential_at(row, k)
        if wanted == 0:
            break
    else:
        raise Unreadable("an integral has no differential")
    cursor.at = k + 2
    if cursor.at < len(row) and _differential_at(row, cursor.at) or is_brackets(cursor.peek(), "( )"):
        raise Unreadable("an integral has more differentials than signs")
    first = k - 2 * (count - 1)
    variables = [reader.expression(row[j + 1 : j + 2]) for j in range(first, k + 1, 2)]
    if first == start and cursor.peek() and not cursor.sees("+", "-"):  # as physicists write it
        body = reader.expression(cursor.until(cursor.term_end()))
    else:
        body = reader.expression(row[start : first - row[first - 1].marks("*", ",")]) if first > start else t.number(1)
    limits = [reader.expression(script) for script in (item.sub, item.sup) if script] if item.sub and item.sup else []
    if item.sub and not item.sup and spelling(item.sub) not in ("bbR", "Theta", spelling(row[k + 1 : k + 2])):
        region = Name(f"within {spelling(item.sub)}".replace("_", ""))
        is_whole = len(item.sub) in (1, 3) and item.sub[-1].accents[:1] in (("cal",), ("bb",))  # the whole sample space
        body = body if is_whole else t.Mul((t.Apply(region, tuple(variables)), body))
    for variable in variables:
        if isinstance(variable, t.Pow) and isinstance(variable.base, Name) and variable.exponent == t.number(2):
            square = Name(variable.base.text + "²")
            body, variable = t.substitute(body, {variable: square, variable.base: t.call("sqrt", square)}), square
        if not (name := as_name(variable)):
            raise Unreadable("an integral is taken by something other than a variable")
        body = t.Integral(body, name, *limits)
    return body


def evaluated(reader: Reader, body: Formula, item: Item) -> Formula:
    """`body|_{x = a}`, or `[body]_a^b`."""
    sub, sup = (reader.argument(script) if script else None for script in (item.sub, item.sup))
    variable: Formula | None = reader.variable
    if isinstance(sub, t.Relation) and sub.signs == ("=",):
        variable, sub = sub.sides
    elif sup is None and isinstance(sub, Name):
        variable = estimated(sub)
    sup = sup.sides[-1] if isinstance(sup, t.Relation) else sup
    if isinstance(variable, t.Pow) and sub and variable.exponent == t.number(2):
        variable, sub = variable.base, t.call("sqrt", sub)
    if variable is None and len(t.free_names(body)) == 1:
        variable = Name(min(t.free_names(body)))
    if not isinstance(variable, Name) or sub is None or isinstance(sub, t.Relation):
        raise Unreadable("it does not say which variable takes the values at the bar")
    return t.At(body, variable, sub) if sup is None else t.Between(body, variable, sub, sup)


def differentials(row: Row) -> list[Row] | None:
    """What follows each `d` or `∂` of a derivative's denominator."""
    row = unwrapped(row)
    if len(row) < 2 or not (_is_d(row[0]) and row[0].sub is None):
        return None
    starts = [k for k, item in enumerate(row) if _is_d(item) and item.text == row[0].text]
    parts = [row[a + 1 : b] for a, b in zip(starts, [*starts[1:], len(row)])]
    parts_only = [part[:1] if len(part) == 2 and is_brackets(part[1], "[ ]") else part for part in parts]  # ∂a[1]
    return parts if all(len(part) == 1 and part[0].kind in ("letter", "group") for part in parts_only) else None


def _is_d(item: Item) -> bool:
    return item.symbol and item.text in ("d", "partial") and not item.accents


def derivative(reader: Reader, cursor: Cursor) -> Formula | None:
    item, row, start = cursor.row[cursor.at], cursor.row, cursor.at
    if item.kind == "word" and item.text in ("nabla", "partial") and (item.sub or item.text == "nabla"):
        cursor.take()
        body = _operand(reader, cursor, item)
        only = body.arguments[0] if isinstance(body, t.Apply) and len(body.arguments) == 1 else None
        if not (variable := reader.expression(item.sub) if item.sub else reader.variable or only):
            raise Unreadable("a gradient does not say what it is taken by")
        return _by(body, [variable] * (2 if spelling(item.sup) == "2" else 1), "nabla")
    if item.kind == "frac":
        top, bottom, end = unwrapped(item.parts[0]), differentials(item.parts[1]), start + 1
    elif _is_d(item) and (slash := next((k for k in range(start, len(row)) if row[k].kind == "mark"), 0)):
        top, end = row[start:slash], slash + 3
        bottom = differentials(row[slash + 1 : end]) if row[slash].marks("/") else None
    else:
        return None
    if bottom is None or not top or not _is_d(top[0]):
        return None
    cursor.at = end
    variables = [reader.expression(part) for part in bottom]
    order = spelling(top[0].sup) or "1"
    if order in ("2", "3", "4") and len(variables) == 1:
        only = variables[0]
        is_order = isinstance(only, t.Pow) and only.exponent == t.number(int(order))
        variables = [only.children()[0] if is_order else only] * int(order)
    if order != str(len(variables)):
        raise Unreadable("the order of a derivative is unclear")
    body = reader.expression(top[1:]) if len(top) > 1 else _operand(reader, cursor, item)
    taken = _by(body, variables, top[0].text)
    return reader.raised(taken, item) if item.kind == "frac" else taken


def _by(body: Formula, variables: list[Formula], style: str) -> Formula:
    plain = [variable.body if isinstance(variable, t.Transpose) else variable for variable in variables]
    if not all(name_of(variable) and not isinstance(variable, t.Apply) for variable in plain):
        raise Unreadable("a derivative is taken by something other than a variable")
    written = {estimated(name): name for name in letters(body)}  # dL(θ̂)/dθ is taken at θ̂
    at = [written.get(by, by) if isinstance(by, Name) and by.text not in t.free_names(body) else by for by in plain]
    taken = t.Derivative(body, tuple(at), style)
    return t.Transpose(taken) if plain != variables and len(plain) == 1 else taken


def _operand(reader: Reader, cursor: Cursor, item: Item) -> Formula:
    """What d/dx acts on: the rest of the term, the next factor, or all that follows."""
    start, end = cursor.at, cursor.term_end()
    end = next((k for k in range(start, end) if cursor.row[k].marks("|")), end)
    reader.factor(cursor)
    ends = [end, min(cursor.at, end), *([len(cursor.row)] if end == cursor.term_end(start) else [])]
    if any(part.kind == "frac" and differentials(part.parts[1]) for part in cursor.row[cursor.at : end]):
        ends[:2] = ends[1::-1]
    cursor.at = start
    return reader.expression(cursor.until(reader.choose("derivative", item, *ends)))


def limit(reader: Reader, cursor: Cursor) -> Formula:
    item = cursor.take()
    script = item.sub or ()
    if len(script) < 3 or script[0].kind != "letter" or script[1].kind != "sign":
        raise Unreadable("a limit does not say what tends where")
    variable, point = reader.expression(script[:1]), script[2:]
    side = {"+": 1, "-": -1}.get(spelling(point[-1].sup) or (point[-1].text if len(point) > 1 else ""), 0)
    if side:
        point = (*point[:-1], replace(point[-1], sup=None)) if point[-1].sup else point[:-1]
    if not isinstance(variable, Name):
        raise Unreadable("a limit is taken in something other than a variable")
    body = reader.expression(cursor.until(reader.choose("limit", item, cursor.term_end(), len(cursor.row))))
    return t.Limit(body, variable, reader.expression(point), side)
