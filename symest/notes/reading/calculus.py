"""The operators that bind a variable: integrals, derivatives, limits, sums and products."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import (
    DUMMY,
    UNKNOWN_SIZE,
    as_name,
    contains,
    estimated,
    free,
    is_a_part,
    is_probability,
    letters,
    name_of,
    parts,
)
from .tokens import Item, Row, Unreadable, rows_in, spelling, split
from .vocabulary import is_brackets, is_shifted, raised_slot, slots, unwrapped

if TYPE_CHECKING:
    from .reader import Cursor, Reader

MINUS = "a sum or product has - for = below it"
_RANGE = "the range of a sum or product is not understood"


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
    while k + 2 < len(row) and _differential_at(row, k + 2):  # one sign for several variables
        k, count = k + 2, count + 1
    cursor.at = k + 2
    if is_brackets(cursor.peek(), "( )") and not (k == start and _mentions(row[k + 2], row[k + 1].text)):
        raise Unreadable("an integral is taken against a measure")
    first = k - 2 * (count - 1)
    variables = [reader.expression(row[j + 1 : j + 2]) for j in range(first, k + 1, 2)]
    if first == start and cursor.peek() and not cursor.sees("+", "-"):  # as physicists write it
        body = reader.expression(cursor.until(cursor.term_end()))
    else:
        body = reader.expression(row[start : first - row[first - 1].marks("*", ",")]) if first > start else t.number(1)
    limits = [_after_sign(reader, script) for script in (item.sub, item.sup)] if item.sub and item.sup else []
    if item.sub and not item.sup and spelling(item.sub) not in ("bbR", "Theta", spelling(row[k + 1 : k + 2])):
        region = Name(f"within {spelling(item.sub)}".replace("_", ""))
        is_whole = len(item.sub) in (1, 3) and item.sub[-1].accents[:1] in (("cal",), ("bb",))  # the whole sample space
        is_whole &= not is_a_part(spelling(item.sub[-1:]), spelling(row[k + 1 : k + 2]))
        body = body if is_whole else t.Mul((t.Apply(region, tuple(variables)), body))
    for variable in variables:
        if isinstance(variable, t.Pow) and isinstance(variable.base, Name) and variable.exponent == t.number(2):
            may_run = limits and variable.base.text in set("tuxy")  # the limits of d(x²) may be those of x
            if not (may_run and reader.choose("square", item, True, False)):
                square = Name(variable.base.text + "²")
                body, variable = t.substitute(body, {variable: square, variable.base: t.call("sqrt", square)}), square
        if not (name := as_name(variable)):  # d g(t) is g′(t) dt
            name = _running(variable, body, limits)
            body = t.Mul((body, t.Derivative(variable, (name,))))
        body = t.Integral(body, name, *limits)
    return body


def _running(differential: Formula, body: Formula, limits: list[Formula]) -> Name:
    found = [x for x in letters(differential) if x.text in set("rstuvwxyz") & free(body) - free(*limits)]
    if len(found) != 1 or not limits or contains(differential, t.Index):
        raise Unreadable("an integral is taken by something other than a variable")
    return found[0]


def _after_sign(reader: Reader, script: Row) -> Formula:
    """`0`, or `x = 0`."""
    return reader.expression(script[2:] if script[2:] and script[1].text == "=" else script)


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
    return item.symbol and item.text in ("d", "partial", "delta") and not item.accents


def derivative(reader: Reader, cursor: Cursor) -> Formula | None:
    item, row, start = cursor.row[cursor.at], cursor.row, cursor.at
    if item.kind == "word" and item.text in ("nabla", "partial") and (item.sub or item.text == "nabla"):
        cursor.take()
        by = reader.expression(item.sub) if item.sub else None
        body = _operand(reader, cursor, item, by)
        return _gradient(reader, item, body, by) if by else _bare_gradient(reader, item, body)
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
    body = reader.expression(top[1:]) if len(top) > 1 else _operand(reader, cursor, item, variables[0])
    if isinstance(body, Name) and (point := cursor.peek()) and is_brackets(point, "( )") and point.plain:
        is_point = len(split(point.parts[0], "+", "-")) == 1  # df/dx (x) is no product
        if reader.choose("point", item, is_point, not is_point):
            return _at(body, variables, tuple(map(reader.argument, split(cursor.take().parts[0], ","))))
    taken = _by(body, variables, top[0].text)
    return reader.raised(taken, item) if item.kind == "frac" else taken


def _bare_gradient(reader: Reader, item: Item, body: Formula) -> Formula:
    match body:
        case t.Transpose(t.Apply() as call):
            return t.Transpose(_bare_gradient(reader, item, call))
        case t.Apply(function, (at,), ()) if not isinstance(at, Name):  # ∇f(x - h) is taken there
            return t.At(_gradient(reader, item, t.Apply(function, (DUMMY,)), DUMMY), DUMMY, at)
    return _gradient(reader, item, body, reader.variable)


def _gradient(reader: Reader, item: Item, body: Formula, by: Formula | None) -> Formula:
    """With nothing below it, ∇ is taken by the function's arguments. ∇² is the Hessian, or else its trace."""
    written = reader.usage.arguments.get(body.text, ()) if isinstance(body, Name) else ()
    listed = body.arguments if isinstance(body, t.Apply) else map(reader.expression, filter(None, split(written, ",")))
    variables, is_second = [by] if by else list(listed), spelling(item.sup) == "2"
    if not variables:
        raise Unreadable("a gradient does not say what it is taken by")
    columns = [[y] for y in variables] if is_second else [[]]
    if not variables[1:]:
        return _by(body, variables + columns[0], "nabla")
    slopes = t.Array(tuple(tuple(_by(body, [x, *y], "partial") for y in columns) for x in variables))
    return reader.choose("hessian", item, slopes, t.call("tr", slopes)) if is_second else slopes


def _at(function: Name, variables: list[Formula], point: tuple[Formula, ...]) -> Formula:
    if len(point) == 1 and isinstance(by := variables[0], Name) and by != point[0]:
        return t.At(_by(function(by), variables, "d"), by, point[0])
    return _by(function(*point), variables, "d")


def _by(body: Formula, variables: list[Formula], style: str) -> Formula:
    plain = [variable.body if isinstance(variable, t.Transpose) else variable for variable in variables]
    if not all(name_of(by.base if isinstance(by, t.Pow) else by) and not isinstance(by, t.Apply) for by in plain):
        raise Unreadable("a derivative is taken by something other than a variable")
    written = {estimated(name): name for name in letters(body)}  # dL(θ̂)/dθ is taken at θ̂
    at = [written.get(by, by) if isinstance(by, Name) and by.text not in t.free_names(body) else by for by in plain]
    taken = t.Derivative(body, tuple(at), style)
    return t.Transpose(taken) if plain != variables and len(plain) == 1 else taken


def _operand(reader: Reader, cursor: Cursor, item: Item, by: Formula | None) -> Formula:
    """What d/dx acts on: the rest of the term, the next factor, or all that follows."""
    start, end = cursor.at, cursor.term_end()
    end = next((k for k in range(start, end) if cursor.row[k].marks("|")), end)
    first = reader.factor(cursor)
    is_bare = by is not None and first in (by, t.Transpose(by))  # no ∇ₓx alone
    ends = [end, end if is_bare else min(cursor.at, end), *([len(cursor.row)] if end == cursor.term_end(start) else [])]
    is_called = by is None and isinstance(first.body if isinstance(first, t.Transpose) else first, t.Apply)  # ∇f(x)ᵀh
    if is_called or any(part.kind == "frac" and differentials(part.parts[1]) for part in cursor.row[cursor.at : end]):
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


def _with_limits(item: Item) -> tuple[Item, Row]:
    """With its range written as i = 1 below and n above, and apart from that the condition that follows the range."""
    script = unwrapped(item.sub or ())
    first = next((k for k, part in enumerate(script) if part.kind == "sign" or part.marks(":")), len(script))
    cut = next((k for k in range(first, len(script)) if script[k].marks(",", ":")), len(script))
    cut = cut if _selects(script[cut + 1 :]) else len(script)
    script, condition, equals = script[:cut], script[cut + 1 :], Item("sign", "=")
    match script:
        case [Item("number") as low, Item("sign", "<="), Item("letter") as index, *rest] if not item.sup:
            match rest:
                case [Item("sign", "<") as below, Item("letter") as other, Item("sign", "<="), end] if not condition:
                    return replace(item, sub=(other, index, equals, low), sup=(end,)), (index, below, other)
                case [Item("sign", "<="), *high] if high and all(part.kind != "sign" for part in high):
                    return replace(item, sub=(index, equals, low), sup=tuple(high)), condition
        case [Item("letter") as index, Item("sign", "in"), Item("group", "[ ]", parts=((Item("letter") as end,),))]:
            return replace(item, sub=(index, equals, Item("number", "1")), sup=(end,)), condition
    return replace(item, sub=script or None), condition


def _selects(condition: Row) -> bool:
    """Whether it compares two indices, or a member with a value that the worlds meet in some terms and not in all."""
    match condition:
        case [Item("letter") as subject, Item("sign", "=" | "!=" | "<" | "<=" | ">" | ">=") as sign, value]:
            is_label = value.kind == "number" and sign.text[0] not in "<>" and not subject.plain
            return value.plain and (is_label or value.kind == "letter" and (sign.text != "=" or not subject.plain))
    return False


def fold(reader: Reader, cursor: Cursor) -> Formula:
    (item, condition), row, start = _with_limits(cursor.take()), cursor.row, cursor.at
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
    is_pair = sign in ("!=", "<") and spelling(bound) in {"j", "k", "l"} - set(reader.bound) and not item.sup
    reader.bound += [index.text for index in indices]
    body = reader.expression(cursor.until(reader.choose(item.text, item, *ends)))
    where = reader.argument(condition) if condition else None
    del reader.bound[-len(indices) :]
    if not (contains(body, t.Apply) or any(part.sub for inner in rows_in((item, *row[start:end])) for part in inner)):
        body = of_members(body, Name(index))
    if where and contains(where, t.Index):  # a term that is left out is 0, and such a factor is 1
        is_kept, where = t.call("indicator", where), None
        body = t.Mul((is_kept, body)) if item.text == "sum" else body**is_kept
    for index_item in reversed(indices):
        body = _folded(reader, item, index_item, sign, bound, body)
        if where:
            if (
                not (isinstance(body, t.Fold) and isinstance(where, t.Relation))
                or body.where
                or not contains(body, t.Index)
            ):
                raise Unreadable(_RANGE)
            body, where = replace(body, where=where), None
    if is_pair and isinstance(body, t.Fold):  # over both i and j, above all if the two run through one sequence
        members = [{x.base for x in parts(t.Index, body) if Name(k) in x.indices} for k in (index, bound[0].text)]
        is_usual = not members[0].isdisjoint(members[1])
        if reader.choose("pair", item, is_usual, not is_usual):
            return replace(body, body=body, variable=Name(bound[0].text), where=None)
    return body


def of_members(body: Formula, index: Name) -> Formula:
    """Σxy is Σxᵢyᵢ."""
    if isinstance(body, Name) and body.text in "xyXY":
        return body[index]
    return body if isinstance(body, t.Fold | t.Index) else body.map(lambda child: of_members(child, index))


def _subscript(reader: Reader, item: Item, body: Row) -> tuple[list[Item], str, Row]:
    """The indices of a sum, and the sign and the bound that follow them."""
    script = unwrapped(item.sub or ())
    cut = next((k for k, part in enumerate(script) if part.kind == "sign" or part.marks(":")), len(script))
    indices = [part for part in script[:cut] if not part.marks(",")]
    if not script or item.sup and len(script) == 1 and script[0].kind == "number":
        scripts = [s for row in rows_in(body) for part in row for s in (*slots(part.sub), raised_slot(part) or ())]
        found = [s[0] for s in scripts if len(s) == 1 and s[0].text in reader.vocabulary.indices - set(reader.bound)]
        return found[:1] or [Item("letter", "i")], "=" * len(script), script
    if item.sup and len(script) == 3 and script[1].marks("-") and spelling(script[2:]) in ("0", "1"):
        raise Unreadable(MINUS)
    if not indices or not all(part.kind == "letter" and len(part.sub or ()) < 2 for part in indices):
        raise Unreadable(_RANGE)
    return indices, script[cut].text if cut < len(script) else "", script[cut + 1 :]


def _folded(reader: Reader, item: Item, index: Item, sign: str, bound: Row, body: Formula) -> Formula:
    variable = Name("prime:" * index.primes + index.text + "_" * bool(index.sub) + spelling(index.sub))
    if sign == "in" and len(bound) == 1 and is_brackets(bound[0], r"\{ \}") and "dots" not in spelling(bound):
        terms = [_at_outcome(body, variable, reader.expression(value)) for value in split(bound[0].parts[0], ",")]
        return t.Add(tuple(terms)) if item.text == "sum" else t.Mul(tuple(terms))
    margin = _over_values(body, variable) if item.text == "sum" and (sign == "in" or spelling(bound) in "01") else None
    if (
        margin
        and not (spelling(bound) == "1" and is_shifted(item.sup or ()))
        and reader.choose("margin", item, not item.sup, bool(item.sup))
    ):
        return margin
    if sign in ("=", ">=") and item.sup:
        return t.Fold(item.text, body, variable, reader.expression(bound), reader.expression(item.sup))
    if sign in ("<", "<=", ">", ">=") and len(bound) == 1 and bound[0].text in reader.vocabulary.indices:
        order = t.chain(variable, sign, reader.expression(bound))
        return t.Fold(item.text, body, variable, *usual_limits(reader, item, variable, body), order)
    if sign == ">=" and spelling(bound).isdigit() and not contains(body, t.Apply):
        return t.Fold(item.text, body, variable, reader.expression(bound), t.INFINITY)
    if sign not in ("", "=", "!="):
        count = Name(f"#{sign}{spelling(bound + (item.sup or ()))}".replace("_", ""))
        return t.Fold(item.text, body, variable, t.number(1), count)
    peer = Name(spelling(bound)) if sign == "!=" and spelling(bound) in reader.usage.limits else variable
    low, high = usual_limits(reader, item, peer, body)
    where = t.chain(variable, "!=", reader.expression(bound)) if sign == "!=" else None
    return t.Fold(item.text, body, variable, reader.expression(bound) if sign == "=" else low, high, where)


def _over_values(body: Formula, index: Name) -> Formula | None:
    """A sum over the k of `P(A | Z = k) P(Z = k)`, or over the parts `B_k` of a partition, as one over outcomes."""
    chances = [call for call in parts(t.Apply, body) if is_probability(call)]
    for part in (part for call in chances if any(c.children()[2:] for c in chances) for part in call.arguments):
        is_part = isinstance(part, t.Index) and part.indices == (index,) and getattr(part.base, "text", "").isupper()
        if is_part or isinstance(part, t.Relation) and part.signs == ("=",) and part.sides[1] == index:
            summed = t.substitute(body, {part: (outcome := Name(f"{index.text}'"))})
            if index.text not in t.free_names(summed):
                return t.Fold("sum", summed, outcome, t.number(1), UNKNOWN_SIZE)
    return None


def _at_outcome(body: Formula, variable: Name, value: Formula) -> Formula:
    """`p(x)` at 0 is `p(X = 0)`."""
    if isinstance(body, t.Apply) and is_probability(body):
        return t.substitute(body, {variable: t.chain(Name(variable.text.upper()), "=", value)})
    return value if body == variable else body.map(lambda child: _at_outcome(child, variable, value))


def usual_limits(reader: Reader, item: Item, index: Name, body: Formula) -> tuple[Formula, Formula]:
    """The limits that the page gives this index elsewhere. A name that starts with # stands for an unknown one."""
    if item.sup:
        return t.number(1), reader.expression(item.sup)
    indexed = [name for n in parts(t.Index, body) if index in n.indices and (name := name_of(n))]
    members = (n for n in parts(t.Index, body) if name_of(n) in indexed and not n.indices[1:])
    peers = sorted(name.text for name in letters(*(n.indices[0] for n in members)))  # in pᵢpⱼ, j runs as i does
    for key in (*peers, index.text, *(f"{text}_" for name in indexed for text in (name.text, name.text.upper()))):
        if key in reader.usage.limits and key not in spelling(reader.usage.limits[key][1]):
            low, high = reader.usage.limits[key]
            return reader.expression(low), reader.expression(high)
    sizes = [size for size in "nNmT" if size in reader.usage.values and size != index.text and indexed]
    return t.number(1), Name(reader.choose("size", item, *sizes) if sizes else UNKNOWN_SIZE.text)
