"""Sums and products: their indices, their limits, how far they reach, and those written with dots."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import UNKNOWN_SIZE, is_probability, name_of, parts
from .items import Item, Row, rows_in, spelling, split
from .tokens import Unreadable
from .vocabulary import is_brackets, raised_slot, slots, unwrapped

if TYPE_CHECKING:
    from .reader import Cursor, Reader

Ends = set[tuple[Formula, Formula]]


def _mentions(item: Item, index: str) -> bool:
    return any(part.kind == "letter" and part.text == index for row in rows_in((item,)) for part in row)


def _free_end(row: Row, start: int, end: int, index: str) -> int:
    """Just past the last item that uses the index, before another sum takes the letter over."""
    last = start
    for k in range(start, end):
        if row[k].text in ("sum", "prod") and (not row[k].sub or _mentions(row[k], index)) and k > start:
            break
        binds = any(p.text in ("sum", "prod") and _mentions(p, index) for r in rows_in((row[k],)) for p in r)
        last = k + 1 if _mentions(row[k], index) and not (binds and last > start) else last
    while start < last < end and (row[last].marks("!") or (is_brackets(row[last]) and row[last - 1].kind == "word")):
        last += 1
    return last


def fold(reader: Reader, cursor: Cursor) -> Formula:
    item, row, start = cursor.take(), cursor.row, cursor.at
    end = cursor.term_end()
    indices, sign, bound = _subscript(reader, item, row[start:end])
    index, tight = indices[0].text, _free_end(row, start, end, indices[0].text)
    dot = next((k for k in range(max(tight, start + 1), end) if row[k].marks("*", "/")), end)
    runs_on = end
    while runs_on < len(row) and _free_end(row, runs_on, cursor.term_end(runs_on), index) > runs_on:
        runs_on = cursor.term_end(runs_on)
    if runs_on > end and not any(p.text in ("sum", "prod") for r in rows_in(row[end:runs_on]) for p in r):
        ends = [runs_on, end, len(row)]
    elif item.text == "sum":
        ends = [end]
    elif tight > start:
        ends = [tight, dot, end] if is_brackets(row[tight - 1]) and tight == start + 1 else [dot, tight, end]
        upto = next((k for k in range(tight, end) if row[k].text in ("sum", "prod")), end)
        ends = [min(option, upto) for option in ends]
    else:
        upto = next((k for k in range(start + 1, end) if row[k].text in ("sum", "prod")), end)
        ends = [min(dot, upto), upto]
    reader.bound += [index.text for index in indices]
    body = reader.expression(cursor.until(reader.choose(item.text, item, *ends)))
    del reader.bound[-len(indices) :]
    for index_item in reversed(indices):
        body = _folded(reader, item, index_item, sign, bound, body)
    return body


def _subscript(reader: Reader, item: Item, body: Row) -> tuple[list[Item], str, Row]:
    """The indices of a sum, and the sign and the bound that follow them."""
    script = unwrapped(item.sub or ())
    cut = next((k for k, part in enumerate(script) if part.kind == "sign" or part.marks(":")), len(script))
    indices = [part for part in script[:cut] if not part.marks(",")]
    if not script or item.sup and len(script) == 1 and script[0].kind == "number":
        scripts = [s for row in rows_in(body) for part in row for s in (*slots(part.sub), raised_slot(part) or ())]
        found = [s[0] for s in scripts if len(s) == 1 and s[0].text in reader.vocabulary.indices - set(reader.bound)]
        return found[:1] or [Item("letter", "i")], "=" * len(script), script
    if not indices or not all(part.kind == "letter" and len(part.sub or ()) < 2 for part in indices):
        raise Unreadable("the range of a sum or product is not understood")
    return indices, script[cut].text if cut < len(script) else "", script[cut + 1 :]


def _folded(reader: Reader, item: Item, index: Item, sign: str, bound: Row, body: Formula) -> Formula:
    variable = Name("prime:" * index.primes + index.text + "_" * bool(index.sub) + spelling(index.sub))
    if sign == "in" and len(bound) == 1 and is_brackets(bound[0], r"\{ \}") and "dots" not in spelling(bound):
        terms = [_at_outcome(body, variable, reader.expression(value)) for value in split(bound[0].parts[0], ",")]
        return t.Add(tuple(terms)) if item.text == "sum" else t.Mul(tuple(terms))
    if sign == "=" and item.sup:
        return t.Fold(item.text, body, variable, reader.expression(bound), reader.expression(item.sup))
    if sign in ("<", "<=", ">", ">=") and len(bound) == 1 and bound[0].text in reader.vocabulary.indices:
        order = t.chain(variable, sign, reader.expression(bound))
        return t.Fold(item.text, body, variable, *_usual_limits(reader, item, variable, body), order)
    if sign not in ("", "=", "!="):
        return t.Fold(item.text, body, variable, t.number(1), Name(f"#{sign}{spelling(bound)}".replace("_", "")))
    peer = Name(spelling(bound)) if sign == "!=" and spelling(bound) in reader.usage.limits else variable
    low, high = _usual_limits(reader, item, peer, body)
    where = t.chain(variable, "!=", reader.expression(bound)) if sign == "!=" else None
    return t.Fold(item.text, body, variable, reader.expression(bound) if sign == "=" else low, high, where)


def _at_outcome(body: Formula, variable: Name, value: Formula) -> Formula:
    """`p(x)` at 0 is `p(X = 0)`."""
    if isinstance(body, t.Apply) and is_probability(body):
        return t.substitute(body, {variable: t.chain(Name(variable.text.upper()), "=", value)})
    return value if body == variable else body.map(lambda child: _at_outcome(child, variable, value))


def _usual_limits(reader: Reader, item: Item, index: Name, body: Formula) -> tuple[Formula, Formula]:
    """The limits that the page gives this index elsewhere. A name that starts with # stands for an unknown one."""
    if item.sup:
        return t.number(1), reader.expression(item.sup)
    indexed = [name for n in parts(t.Index, body) if index in n.indices and (name := name_of(n))]
    for key in (index.text, *(f"{name.text}_" for name in indexed)):
        if key in reader.usage.limits and key not in spelling(reader.usage.limits[key][1]):
            low, high = reader.usage.limits[key]
            return reader.expression(low), reader.expression(high)
    sizes = [size for size in "nNmT" if size in reader.usage.values and size != index.text and indexed]
    return t.number(1), Name(reader.choose("size", item, *sizes) if sizes else UNKNOWN_SIZE.text)


def without_dots(operator: str, operands: list[Formula]) -> list[Formula]:
    """`x_1 + … + x_n` as a sum."""
    k = next((k for k, part in enumerate(operands) if t.DOTS in (part, getattr(part, "body", None))), None)
    if k is None or len(operands) == 1:
        return operands
    ends: Ends = set()
    index = Name("i'")
    general = _general(operands[k - 1], operands[k + 1], index, ends) if 0 < k < len(operands) - 1 else None
    if general is None or len(ends) != 1:
        raise Unreadable("the dots leave the general term unclear")
    folded = t.Fold(operator, general, index, *ends.pop())
    return without_dots(operator, [*operands[: k - 1], folded, *operands[k + 2 :]])


def _general(first: Formula, last: Formula, index: Name, ends: Ends, slot: bool = False) -> Formula | None:
    """The term of which both are instances. They may differ only in subscripts and arguments."""
    if first == last:
        return first
    if slot and isinstance(first, t.Number):
        ends.add((first, last))
        return index
    ours, theirs = list(first.children()), list(last.children())
    if not ours or len(ours) != len(theirs) or first.map(lambda _: index) != last.map(lambda _: index):
        return None
    slot = isinstance(first, t.Index | t.Apply | t.Relation)
    children = [_general(a, b, index, ends, slot) for a, b in zip(ours, theirs)]
    remaining = iter(children)
    return None if None in children else first.map(lambda child: next(remaining) or child)
