"""The notations that take operands: functions, sums, integrals, derivatives, moments and tables."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from ..formula import tree as t
from ..formula.tree import Formula, Name
from . import lexicon
from .names import estimated, name_of
from .syntax import Item, Row, rows_in, spelling, split
from .tokens import Unreadable
from .vocabulary import is_brackets, raised_slot, slots, stem, unwrapped

if TYPE_CHECKING:
    from .reader import Cursor, Reader

T = TypeVar("T")
TRANSPOSE = Name("transpose")
_BARS = ("|", "given", ";", "||")
_DUMMY = Name("u'")


def operation(reader: Reader, cursor: Cursor) -> Formula | None:
    """The operator at the cursor, applied to as much as it reaches; None if there is no operator."""
    item, following = cursor.peek(), cursor.peek(1)
    if item is None:
        return None
    if (derivative := _derivative(reader, cursor)) is not None:
        return derivative
    if _is_moment(item, following):
        return _moment(reader, cursor)
    if item.kind != "word":
        return None
    if item.text in lexicon.FUNCTIONS:
        return _function(reader, cursor)
    if item.text in ("sum", "prod"):
        return _fold(reader, cursor)
    if item.text in ("int", "iint", "iiint"):
        return _integral(reader, cursor)
    if item.text == "lim":
        return _limit(reader, cursor)
    if item.text in ("max", "min", "sup", "inf", "arg", "argmax", "argmin"):
        return _optimum(reader, cursor)
    if item.text in ("partial", "nabla"):
        raise Unreadable("a derivative does not say what it is taken by")
    return None


def _is_operator(item: Item) -> bool:
    is_word = item.kind == "word" and (item.text in lexicon.FUNCTIONS or item.text in lexicon.OPERATORS)
    return is_word or (item.kind == "frac" and _differentials(item.parts[1]) is not None)


def plain_run_end(reader: Reader, cursor: Cursor, brackets: bool) -> int:
    """The end of the factors that follow with no operator or dot between them."""
    end = cursor.at
    while end < len(cursor.row):
        item = cursor.row[end]
        called = is_brackets(item) and cursor.row[end - 1].symbol and reader.is_call(cursor.row[end - 1], item)
        if (item.kind == "mark" and item.text != "!") or _is_operator(item):
            break
        if not (brackets or called or item.kind in ("letter", "number", "sqrt", "mark")):
            break
        end += 1
    return end


def _function(reader: Reader, cursor: Cursor) -> Formula:
    item = cursor.take()
    function, first, start = lexicon.FUNCTIONS[item.text], cursor.peek(), cursor.at
    if function == "exp" and item.sup:
        return t.call("exp", reader.expression(item.sup))
    outer = None
    if first and first.kind == "group" and first.text in ("", "( )", "[ ]", r"\{ \}") and not first.sub:
        cursor.take()
        inside = function in ("log", "sqrt")  # log(1 - p)^n is the logarithm of a power
        if (first.sup or first.primes) and reader.choose("power", item, not inside, inside):
            argument, outer = reader.group(first), first
        else:
            cursor.at = start
            argument = reader.factor(cursor)
        ends = [cursor.at, *([plain_run_end(reader, cursor, brackets=True)] if function == "log" else [])]
    else:
        argument = reader.factor(cursor)
        ends = [plain_run_end(reader, cursor, False), cursor.at, plain_run_end(reader, cursor, True)]
        if first and first.kind in ("frac", "group", "binom") or isinstance(argument, t.Apply | t.Call):
            ends[:2] = ends[1::-1]
        if function in ("log", "exp"):
            ends.append(cursor.term_end(start))
    if (end := reader.choose("reach", item, *ends)) != cursor.at:
        argument, outer, cursor.at = reader.expression(cursor.row[start:end]), None, end
    formula: Formula = t.call(function, argument)
    if item.sub and function == "log" and spelling(item.sub) != "e":
        formula = formula / t.call("log", reader.expression(item.sub))
    if spelling(item.sup) == "-1":
        return t.Apply(Name(f"inverse:{function}"), (argument,))
    formula = reader.raised(formula, item)
    return reader.raised(formula, outer) if outer else formula


def call(reader: Reader, item: Item, brackets: Item) -> Formula:
    inside = brackets.parts[0]
    cut = next((k for k, part in enumerate(inside) if part.marks(*_BARS)), len(inside))
    arguments = tuple(reader.argument(part) for part in split(inside[:cut], ","))
    given = tuple(reader.argument(part) for part in split(inside[cut + 1 :], ",", *_BARS) if part)
    if item.text in ("1", "I") and len(arguments) == 1 and isinstance(arguments[0], t.Relation) and not given:
        return t.call("indicator", arguments[0])
    name, indices, exponent = reader.scripts(item)
    if name.text == "chi" and exponent == t.number(2):
        name, exponent = Name("ChiSquared"), None
    standard = {("Gamma", 1): "gamma", ("B", 2): "beta", ("Gamma", 2): "uppergamma", ("gamma", 2): "lowergamma"}
    function = standard.get((name.text, len(arguments)))
    if function and not given and not indices and not item.primes:
        is_law = len(arguments) == 2 and name.text == "Gamma" and reader.choose("law", item, True, False)
        if not is_law:
            return reader.power(t.call(function, *arguments), exponent)
    if exponent == t.number(-1):
        name, exponent = name.accented("inverse"), None
    applied = t.Apply(t.Index(name, indices) if indices else name, arguments, given)
    return reader.power(_primed(applied, item.primes) if item.primes else applied, exponent)


def _primed(applied: t.Apply, order: int) -> Formula:
    point = applied.arguments[0]
    if not isinstance(point, t.Apply) and name_of(point) and not isinstance(point, t.Index):
        return t.Derivative(applied, (point,) * order, "prime")
    general = replace(applied, arguments=(_DUMMY, *applied.arguments[1:]))
    return t.At(t.Derivative(general, (_DUMMY,) * order, "prime"), _DUMMY, point)


def _is_moment(item: Item, following: Item | None) -> bool:
    if not item.symbol or stem(item) not in lexicon.MOMENTS or following is None or item.primes:
        return False
    return is_brackets(following) or (stem(item) != "E" and following.kind != "mark")


def _moment(reader: Reader, cursor: Cursor) -> Formula:
    item = cursor.take()
    operator, first = lexicon.MOMENTS[stem(item)], cursor.row[cursor.at]
    law = (Name(f"under {spelling(item.sub).replace('_', '')}"),) if item.sub else ()
    if not is_brackets(first):
        return t.Moment(operator, (reader.factor(cursor),), law)
    inside = cursor.take().parts[0]
    cut = next((k for k, part in enumerate(inside) if part.marks(*_BARS)), len(inside))
    arguments = tuple(reader.expression(part) for part in split(inside[:cut], ","))
    given = law + tuple(reader.argument(part) for part in split(inside[cut + 1 :], ",") if part)
    if len(arguments) > 1 + (operator == "Cov"):
        raise Unreadable("a moment has too many arguments")
    operator = "Var" if operator == "Cov" and len(arguments) == 1 else operator
    usual = first.text == "( )" and len(inside) > 1  # E(X - μ)² is the mean of the square
    if first.sup and len(arguments) == 1 and reader.choose("power", item, usual, not usual):
        return t.Moment(operator, (reader.raised(arguments[0], first),), given)
    return reader.raised(reader.raised(t.Moment(operator, arguments, given), item), first)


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


def _fold(reader: Reader, cursor: Cursor) -> Formula:
    item, row, start = cursor.take(), cursor.row, cursor.at
    end = cursor.term_end()
    indices, sign, bound = _subscript(reader, item, row[start:end])
    index, tight = indices[0].text, _free_end(row, start, end, indices[0].text)
    dot = next((k for k in range(max(tight, start + 1), end) if row[k].marks("*", "/")), end)
    following = cursor.term_end(end) if end < len(row) else end
    runs_on = end
    while runs_on < len(row) and _free_end(row, runs_on, cursor.term_end(runs_on), index) > runs_on:
        runs_on = cursor.term_end(runs_on)
    if runs_on > end and not any(p.text in ("sum", "prod") for r in rows_in(row[end:runs_on]) for p in r):
        ends = [runs_on, end, len(row)]
    elif item.text == "sum":
        ends = [end, following]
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
    if not script:
        scripts = [s for row in rows_in(body) for part in row for s in (*slots(part.sub), raised_slot(part) or ())]
        found = [s[0] for s in scripts if len(s) == 1 and s[0].text in reader.vocabulary.indices - set(reader.bound)]
        indices = found[:1] or [Item("letter", "i")]
    if not indices or not all(part.kind == "letter" and part.sub is None for part in indices):
        raise Unreadable("the range of a sum or product is not understood")
    return indices, script[cut].text if cut < len(script) else "", script[cut + 1 :]


def _folded(reader: Reader, item: Item, index: Item, sign: str, bound: Row, body: Formula) -> Formula:
    variable = Name("prime:" * index.primes + index.text)
    if sign == "in" and len(bound) == 1 and is_brackets(bound[0], r"\{ \}") and "dots" not in spelling(bound):
        terms = [t.substitute(body, {variable: reader.expression(value)}) for value in split(bound[0].parts[0], ",")]
        return t.Add(tuple(terms)) if item.text == "sum" else t.Mul(tuple(terms))
    if sign == "=" and item.sup:
        return t.Fold(item.text, body, variable, reader.expression(bound), reader.expression(item.sup))
    if sign not in ("", "=", "!="):
        return t.Fold(item.text, body, variable, t.number(1), Name(f"#{sign}{spelling(bound)}".replace("_", "")))
    low, high = _usual_limits(reader, item, variable, body)
    where = t.chain(variable, "!=", reader.expression(bound)) if sign == "!=" else None
    return t.Fold(item.text, body, variable, reader.expression(bound) if sign == "=" else low, high, where)


def _usual_limits(reader: Reader, item: Item, index: Name, body: Formula) -> tuple[Formula, Formula]:
    """The limits that the page gives this index elsewhere. A name that starts with # stands for an unknown one."""
    if item.sup:
        return t.number(1), reader.expression(item.sup)
    indexed = [name for n in body.walk() if isinstance(n, t.Index) and index in n.indices and (name := name_of(n))]
    for key in (index.text, *(f"{name.text}_" for name in indexed)):
        if key in reader.usage.limits and key not in spelling(reader.usage.limits[key][1]):
            low, high = reader.usage.limits[key]
            return reader.expression(low), reader.expression(high)
    sizes = [size for size in "nNmT" if size in reader.usage.values and size != index.text and indexed]
    return t.number(1), Name(reader.choose("size", item, *sizes) if sizes else f"#{index.text}")


def _differential_at(row: Row, k: int) -> bool:
    if not (row[k].kind == "letter" and row[k].text == "d" and row[k].plain and k + 1 < len(row)):
        return False
    return row[k + 1].kind == "letter" or row[k + 1].kind == "group"


def _integral(reader: Reader, cursor: Cursor) -> Formula:
    item, row, start = cursor.take(), cursor.row, cursor.at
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
        body = reader.expression(_trimmed(row[start:first])) if first > start else t.number(1)
    limits = [reader.expression(script) for script in (item.sub, item.sup) if script] if item.sub and item.sup else []
    if (
        item.sub
        and not item.sup
        and spelling(item.sub) not in ("bb" + "R", "Theta", *map(spelling, [row[k + 1 : k + 2]]))
    ):
        body = t.Mul((t.Apply(Name(f"within {spelling(item.sub)}".replace("_", "")), tuple(variables)), body))
    for variable in variables:
        if isinstance(variable, t.Pow) and isinstance(variable.base, Name) and variable.exponent == t.number(2):
            square = Name(variable.base.text + "²")
            body, variable = t.substitute(body, {variable: square, variable.base: t.call("sqrt", square)}), square
        if not isinstance(variable, Name):
            raise Unreadable("an integral is taken by something other than a variable")
        body = t.Integral(body, variable, *limits)
    return body


def _trimmed(row: Row) -> Row:
    return row[:-1] if row[-1].marks("*", ",") else row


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
        variable = Name(*t.free_names(body))
    if not isinstance(variable, Name) or sub is None or isinstance(sub, t.Relation):
        raise Unreadable("it does not say which variable takes the values at the bar")
    return t.At(body, variable, sub) if sup is None else t.Between(body, variable, sub, sup)


def _differentials(row: Row) -> list[Row] | None:
    """What follows each `d` or `∂` of a derivative's denominator."""
    row = unwrapped(row)
    if len(row) < 2 or not (_is_d(row[0]) and row[0].sub is None):
        return None
    starts = [k for k, item in enumerate(row) if _is_d(item) and item.text == row[0].text]
    parts = [row[a + 1 : b] for a, b in zip(starts, [*starts[1:], len(row)])]
    return parts if all(len(part) == 1 and part[0].kind in ("letter", "group") for part in parts) else None


def _is_d(item: Item) -> bool:
    return item.symbol and item.text in ("d", "partial") and not item.accents


def _derivative(reader: Reader, cursor: Cursor) -> Formula | None:
    item, row, start = cursor.row[cursor.at], cursor.row, cursor.at
    if item.kind == "word" and item.text in ("nabla", "partial") and (item.sub or item.text == "nabla"):
        cursor.take()
        body = _operand(reader, cursor, item)
        if not item.sub and not (isinstance(body, t.Apply) and len(body.arguments) == 1):
            raise Unreadable("a gradient does not say what it is taken by")
        variable = reader.expression(item.sub) if item.sub else next(iter(body.children()), body)
        variable = body.arguments[0] if not item.sub and isinstance(body, t.Apply) else variable
        return _by(body, [variable] * (2 if spelling(item.sup) == "2" else 1), "nabla")
    if item.kind == "frac":
        top, bottom, end = unwrapped(item.parts[0]), _differentials(item.parts[1]), start + 1
    elif _is_d(item) and (slash := next((k for k in range(start, len(row)) if row[k].kind == "mark"), 0)):
        top, end = row[start:slash], slash + 3
        bottom = _differentials(row[slash + 1 : end]) if row[slash].marks("/") else None
    else:
        return None
    if bottom is None or not top or not _is_d(top[0]):
        return None
    cursor.at = end
    variables = [reader.expression(part) for part in bottom]
    order = spelling(top[0].sup) or "1"
    if order in ("2", "3", "4") and len(variables) == 1:
        only = variables[0]
        variables = [only.base if isinstance(only, t.Pow) and only.exponent == t.number(int(order)) else only] * int(
            order
        )
    if order != str(len(variables)):
        raise Unreadable("the order of a derivative is unclear")
    body = reader.expression(top[1:]) if len(top) > 1 else _operand(reader, cursor, item)
    derivative = _by(body, variables, top[0].text)
    return reader.raised(derivative, item) if item.kind == "frac" else derivative


def _by(body: Formula, variables: list[Formula], style: str) -> Formula:
    plain = [variable.body if isinstance(variable, t.Transpose) else variable for variable in variables]
    if not all(name_of(variable) and not isinstance(variable, t.Apply) for variable in plain):
        raise Unreadable("a derivative is taken by something other than a variable")
    derivative = t.Derivative(body, tuple(plain), style)
    return t.Transpose(derivative) if plain != variables and len(plain) == 1 else derivative


def _operand(reader: Reader, cursor: Cursor, item: Item) -> Formula:
    """What d/dx acts on: the rest of the term, the next factor, or all that follows."""
    start, end = cursor.at, cursor.term_end()
    end = next((k for k in range(start, end) if cursor.row[k].marks("|")), end)
    reader.factor(cursor)
    ends = [end, min(cursor.at, end), *([len(cursor.row)] if end == cursor.term_end(start) else [])]
    if any(part.kind == "frac" and _is_operator(part) for part in cursor.row[cursor.at : end]):
        ends[:2] = ends[1::-1]
    cursor.at = start
    return reader.expression(cursor.until(reader.choose("derivative", item, *ends)))


def _limit(reader: Reader, cursor: Cursor) -> Formula:
    script = cursor.take().sub or ()
    if len(script) < 3 or script[0].kind != "letter" or script[1].kind != "sign":
        raise Unreadable("a limit does not say what tends where")
    variable, point = reader.expression(script[:1]), script[2:]
    side = {"+": 1, "-": -1}.get(spelling(point[-1].sup) or (point[-1].text if len(point) > 1 else ""), 0)
    if side:
        point = (*point[:-1], replace(point[-1], sup=None)) if point[-1].sup else point[:-1]
    if isinstance(variable, t.Pow) or not isinstance(variable, Name):
        raise Unreadable("a limit is taken in something other than a variable")
    return t.Limit(reader.expression(cursor.until(cursor.term_end())), variable, reader.expression(point), side)


def _optimum(reader: Reader, cursor: Cursor) -> Formula:
    item = cursor.take()
    operator, script = item.text, item.sub
    if operator == "arg":
        item = cursor.take()
        operator, script = operator + item.text, script or item.sub
    following = cursor.peek()
    if not script and following and is_brackets(following) and len(parts := split(following.parts[0], ",")) > 1:
        cursor.take()
        if "dots" not in spelling(following.parts[0]) and operator in ("max", "min"):
            return reader.raised(t.call(operator, *map(reader.expression, parts)), following)
        return reader.raised(t.Apply(Name(operator), tuple(map(reader.argument, parts))), following)
    variables = tuple(reader.argument(part) for part in split(script, ",")) if script else ()
    over_data = (
        operator in ("max", "min")
        and any(i in spelling(script) for i in reader.vocabulary.indices if len(i) == 1)
        or not script
    )
    end = cursor.term_end() if over_data and not operator.startswith("arg") else len(cursor.row)
    return t.Optimum(operator, reader.expression(cursor.until(end)), variables)


def binomial(reader: Reader, item: Item) -> Formula:
    top, below = reader.expression(item.parts[0]), split(unwrapped(item.parts[1]), ",")
    if len(below) == 1:
        return t.call("binomial", top, reader.expression(below[0]))
    counts = [reader.expression(part) for part in below]
    factorials = without_dots("prod", [count if count == t.DOTS else t.call("factorial", count) for count in counts])
    return t.call("factorial", top) / t.mul(*factorials)


def accented(reader: Reader, item: Item) -> Formula:
    """An accent over a whole expression: a bar is the mean of it."""
    inside = reader.expression(item.parts[0]) if item.parts else None
    if isinstance(inside, t.Pow) and isinstance(inside.base, Name) and item.accents == ("hat",):
        return replace(inside, base=inside.base.accented("hat"))
    return Name(f"{item.accents[0]}:" + spelling(item.parts[0] if item.parts else ()).replace("_", ""))


def table(reader: Reader, item: Item) -> Formula:
    rows = [split(row, "&") for row in split(item.parts[0], "\\\\") if row]
    cells = [[tuple(part for part in cell if not part.marks("gap", ".")) for cell in row] for row in rows]
    if item.text == "cases":
        return t.Cases(tuple((reader.expression(split(row[0], ",")[0]), _condition(reader, row[1:])) for row in cells))
    if not cells or "dots" in spelling(item.parts[0]) or len({len(row) for row in cells}) > 1:
        raise Unreadable("a matrix is written with dots")
    return t.Array(tuple(tuple(map(reader.expression, row)) for row in cells))


def _condition(reader: Reader, cells: list[Row]) -> t.Relation | None:
    row = tuple(item for cell in cells for item in cell if item.kind != "text" and not item.marks(","))
    condition = reader.argument(row) if row else None
    if condition is not None and not isinstance(condition, t.Relation):
        raise Unreadable("a case has a condition in words")
    return condition


def without_dots(operator: str, parts: list[Formula]) -> list[Formula]:
    """`x_1 + … + x_n` as a sum."""
    if len(parts) == 1 or not any(t.DOTS in (part, getattr(part, "body", None)) for part in parts):
        return parts
    k = next(k for k, part in enumerate(parts) if t.DOTS in (part, getattr(part, "body", None)))
    ends: set[tuple[Formula, Formula]] = set()
    index = Name("i'")
    general = _general(parts[k - 1], parts[k + 1], index, ends) if 0 < k < len(parts) - 1 else None
    if general is None or len(ends) != 1:
        raise Unreadable("the dots leave the general term unclear")
    folded = t.Fold(operator, general, index, *ends.pop())
    return without_dots(operator, [*parts[: k - 1], folded, *parts[k + 2 :]])


def _general(
    first: Formula, last: Formula, index: Name, ends: set[tuple[Formula, Formula]], slot: bool = False
) -> Formula | None:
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
