"""The notations that take operands: functions, sums, integrals, derivatives, moments and tables."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from ...formula import tree as t
from ...formula.functions import FUNCTIONS
from ...formula.tree import Formula, Name
from ..names import (
    COMPLEMENT,
    DUMMY,
    INDEX,
    UNKNOWN_SIZE,
    integrated,
    is_numeric,
    is_probability,
    letter,
    letters,
    name_of,
    parts,
    shifted,
)
from . import calculus, dots, lexicon
from .tokens import Item, Row, Unreadable, rows_in, spelling, split
from .vocabulary import is_brackets, stem, unwrapped

if TYPE_CHECKING:
    from .reader import Cursor, Reader

T = TypeVar("T")
TRANSPOSE = Name("transpose")
_BARS = ("|", "given", ";", "||")
_STANDARD = {("Gamma", 1): "gamma", ("B", 2): "beta", ("Gamma", 2): "uppergamma", ("gamma", 2): "lowergamma"}
_CHANCES = ("P", "p", "Pr")


def operation(reader: Reader, cursor: Cursor) -> Formula | None:
    """The operator at the cursor, applied to as much as it reaches; None if there is no operator."""
    item, following = cursor.peek(), cursor.peek(1)
    if item is None:
        return None
    if _has_an_unknown_mark(item):
        raise Unreadable("a mark on an operator is not understood")
    if (derivative := calculus.derivative(reader, cursor)) is not None:
        return derivative
    if _is_moment(reader, item, following):
        return _moment(reader, cursor)
    if item.kind != "word":
        return None
    if item.text in lexicon.FUNCTIONS and (following or item.text != "sec"):  # or it is the unit
        return _function(reader, cursor)
    if item.text in ("sum", "prod"):
        return calculus.fold(reader, cursor)
    if item.text in ("int", "iint", "iiint"):
        return calculus.integral(reader, cursor)
    if item.text == "lim":
        return calculus.limit(reader, cursor)
    if item.text in ("max", "min", "sup", "inf", "arg", "argmax", "argmin"):
        return _optimum(reader, cursor)
    if item.text in ("partial", "nabla"):
        raise Unreadable("a derivative does not say what it is taken by")
    return None


def _has_an_unknown_mark(item: Item) -> bool:
    """Such as that of tr₁, ∇³ or Σ′, which must not be taken for the plain operator."""
    if not _is_operator(item) or item.text in lexicon.FUNCTIONS and not (item.sub or item.accents):
        return False
    if item.kind == "frac" or item.text in lexicon.FUNCTIONS:
        return bool(item.accents or item.sub and lexicon.FUNCTIONS.get(item.text) != "log")
    is_limit = item.text in ("sum", "prod") or "int" in item.text and item.sub
    is_order = item.text in ("nabla", "partial") and spelling(item.sup) == "2"
    is_order |= item.text == "partial" and not item.sub
    return bool(item.primes or item.accents or item.sup and not (is_limit or is_order))


def _is_operator(item: Item) -> bool:
    is_word = item.kind == "word" and (item.text in lexicon.FUNCTIONS or item.text in lexicon.OPERATORS)
    return is_word or (item.kind == "frac" and calculus.differentials(item.parts[1]) is not None)


def plain_run_end(reader: Reader, cursor: Cursor, brackets: bool) -> int:
    """The end of the factors that follow with no operator or dot between them."""
    end = cursor.at
    while end < len(cursor.row):
        item = cursor.row[end]
        before = cursor.row[end - 1]
        called = is_brackets(item) and before.symbol and (reader.member(before, item) or reader.is_call(before, item))
        is_factor = brackets or called or item.kind in ("letter", "number", "sqrt", "mark")
        if not is_factor or item.kind == "mark" and item.text != "!" or _is_operator(item):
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
        ends.append(cursor.term_end(start))
    if (end := reader.choose("reach", item, *ends)) != cursor.at:
        argument, outer, cursor.at = reader.expression(cursor.row[start:end]), None, end
    formula: Formula = t.call(function, argument) if function in FUNCTIONS else Name(function)(argument)
    if function == "diag" and isinstance(argument, t.Listing):
        formula = dots.diagonal(argument.items)
    if item.sub and function == "log" and spelling(item.sub) != "e":
        formula = formula / t.call("log", reader.expression(item.sub))
    if spelling(item.sup) == "-1":
        formula, item = Name(f"inverse:{function}")(argument), replace(item, sup=None)
    formula = reader.raised(formula, item)
    return reader.raised(formula, outer) if outer else formula


def call(reader: Reader, item: Item, brackets: Item) -> Formula:
    inside = brackets.parts[0]
    cut = next((k for k, part in enumerate(inside) if part.marks(*_BARS)), len(inside))
    if item.text in _CHANCES and len(either := split(inside[:cut], "cup")) > 1 and len(either) < 4:
        one, rest, given_row = either[0], inside[len(either[0]) + 1 : cut], inside[cut:]
        boths = [part for other in either[1:] for part in (Item("mark", "cup"), *one, Item("mark", "cap"), *other)]
        a, b, both = (call(reader, item, replace(brackets, parts=((*x, *given_row),))) for x in (one, rest, boths[1:]))
        return a - both + b  # by inclusion and exclusion
    bars = [part for part in inside if part.marks(*_BARS)]
    if item.text == "I" and len(bars) == 2 and bars[0].marks(";") and bars[1].marks("|", "given"):
        return _conditional_information(reader, item, brackets)
    read = partial(_event, reader) if item.text in _CHANCES else reader.argument
    arguments = tuple(x for part in split(inside[:cut], ",", "cap") for x in _run(reader, part) or [read(part)])
    conditions = filter(None, split(inside[cut + 1 :], ",", "cap", *_BARS))
    given = tuple(x for part in conditions for x in _run(reader, part) or [read(part)])
    if item.text in ("1", "I") and len(arguments) == 1 and isinstance(arguments[0], t.Relation) and not given:
        return t.call("indicator", arguments[0])
    name, indices, exponent = reader.scripts(item)
    name = Name("P") if name.text in ("Pr", "Prob", "bb:P") else name
    if name.text == "chi" and exponent == t.number(2):
        name, exponent = Name("ChiSquared"), None
    function = _STANDARD.get((name.text, len(arguments)))
    if name.text in ("C", "choose") and len(arguments) == 2 and is_numeric(*arguments):
        function = "binomial"
    if function == "gamma" and item.primes and not given:
        slope = t.At(t.Derivative(t.call(function, DUMMY), (DUMMY,) * item.primes), DUMMY, arguments[0])
        return reader.power(slope, exponent)
    if function and not given and not indices and not item.primes:
        is_law = len(arguments) == 2 and name.text == "Gamma" and reader.choose("law", item, True, False)
        if not is_law:
            return reader.power(t.call(function, *arguments), exponent)
    if exponent == t.number(-1):
        name, exponent = name.accented("inverse"), None
    applied = t.Apply(t.Index(name, indices) if indices else name, arguments, given)
    return reader.power(_primed(applied, item.primes) if item.primes else applied, exponent)


def _conditional_information(reader: Reader, item: Item, brackets: Item) -> Formula:
    """I(X; Y | Z) = I(X; Y, Z) - I(X; Z)."""
    x, y, z = split(brackets.parts[0], *_BARS)
    rows = ((*x, Item("mark", ";"), *rest) for rest in ((*y, Item("mark", ","), *z), z))
    whole, part = (call(reader, item, replace(brackets, parts=(row,))) for row in rows)
    return whole - part


def _run(reader: Reader, row: Row) -> tuple[Formula, ...]:
    """`x_{1:t}` and `x_{≤t}` are x₁, …, xₜ."""
    if len(row) != 1 or row[0].kind != "letter" or row[0].sup or not (below := unwrapped(row[0].sub or ())):
        return ()
    if below[0].text in ("<", "<=") and below[1:]:
        ends = [t.number(1), shifted(reader.expression(below[1:]), -(below[0].text == "<"))]
    elif len(sides := split(below, ":")) == 2 and all(sides) and not split(below, ",")[1:]:
        ends = list(map(reader.expression, sides))
    else:
        return ()
    name = Name(stem(row[0]), row[0].bold)
    return name[ends[0]], t.DOTS, name[ends[1]]


def indicator(reader: Reader, item: Item, brackets: Item | None) -> Formula | None:
    """With its event in the subscript, as in `1_{x > 0}`; or its interval, as in `I_{[0, θ]}(x)`."""
    if item.text not in ("1", "I") or not (below := unwrapped(item.sub or ())):
        return None
    if brackets:
        below = (*brackets.parts[0], Item("sign", "in"), *below)
    elif len(below) == 1 and is_brackets(below[0]):
        below = below[0].parts[0]
    event = reader.argument(below)
    return t.call("indicator", event) if isinstance(event, t.Relation) and "in" not in event.signs else None


def _event(reader: Reader, row: Row) -> Formula:
    """In a probability or a condition, `A^c` is a complement and no power, as `¬A` is, and perhaps `Ā`."""
    if len(row) == 1 + bool(row and row[0].marks("not")):
        is_barred = stem(row[-1]) == f"bar:{row[-1].text.upper()}" and reader.choose("not", row[-1], False, True)
        if row[1:] or is_barred or spelling(row[0].sup) in ("c", "C", "complement"):
            return t.Apply(COMPLEMENT, (reader.argument((replace(row[-1], sup=None, accents=()),)),))
    return reader.argument(row)


def _primed(applied: t.Apply, order: int) -> Formula:
    point = applied.arguments[0]
    if not isinstance(point, t.Apply) and name_of(point) and not isinstance(point, t.Index):
        return t.Derivative(applied, (point,) * order, "prime")
    general = replace(applied, arguments=(DUMMY, *applied.arguments[1:]))
    return t.At(t.Derivative(general, (DUMMY,) * order, "prime"), DUMMY, point)


def _is_moment(reader: Reader, item: Item, following: Item | None) -> bool:
    if not item.symbol or stem(item) not in (*lexicon.MOMENTS, "V") or following is None or item.primes:
        return False
    if stem(item) == "V":  # a variance, if it is of an estimator or a random variable
        inside = [x for row in rows_in((following,)) for x in row if x.kind == "letter"]
        is_random = any(x.accents or x.text in "UWXYZ" and not x.bold for x in inside) and not item.sup
        return is_brackets(following, "( )", "[ ]") and is_random and "V" not in reader.usage.operands
    if stem(item) == "E" and reader.vocabulary.e_is_a_function and is_brackets(following, "( )"):
        written = [x.text for row in rows_in((following,)) for x in row if x.kind == "letter"]
        return not (item.plain and (not written or "w" in written or written[0] in ("W", "s", "theta")))
    is_operator = stem(item) != "E" or bool(item.sub and item.sub[1:]) or following.text == r"\lvert \rvert"
    is_statistic = following.accents[:1] in (("hat",), ("bar",), ("tilde",)) or following.primes > 0  # θ̂, or ℓ″(θ)
    is_statistic |= following.text in ("X", "Y", "Z") and bool(following.sub) and not following.bold
    is_operator |= is_statistic and item.plain
    is_operator |= bool(item.sub) and following.symbol and stem(following) in lexicon.MOMENTS
    is_operator |= not reader.usage.functions.isdisjoint(lexicon.MOMENTS) and following.symbol and item.plain
    return is_brackets(following) or is_operator and following.kind != "mark"


def _moment(reader: Reader, cursor: Cursor) -> Formula:
    item = cursor.take()
    operator, first = lexicon.MOMENTS.get(stem(item), "Var"), cursor.row[cursor.at]
    if not is_brackets(first) and not (is_brackets(first, "") and first.plain and split(first.parts[0], *_BARS)[1:]):
        is_nested = first.symbol and stem(first) in lexicon.MOMENTS
        end = cursor.term_end() if item.sub or is_nested else cursor.at
        body = reader.expression(cursor.until(end)) if end > cursor.at else reader.factor(cursor)
        return under(reader, item, t.Moment(operator, (body,)))
    inside = cursor.take().parts[0]
    cut = next((k for k, part in enumerate(inside) if part.marks(*_BARS)), len(inside))
    arguments = tuple(reader.expression(part) for part in split(inside[:cut], ","))
    given = tuple(_event(reader, part) for part in split(inside[cut + 1 :], ",", ";") if part)
    if len(arguments) > 1 + (operator == "Cov"):
        raise Unreadable("a moment has too many arguments")
    operator = "Var" if operator == "Cov" and len(arguments) == 1 else operator
    usual = first.text == "( )" and len(inside) > 1  # E(X - μ)² is the mean of the square
    if first.sup and len(arguments) == 1 and len(inside) > 1 and reader.choose("power", item, usual, not usual):
        return under(reader, item, t.Moment(operator, (reader.raised(arguments[0], first),), given))
    moment = reader.subscripted(under(reader, item, t.Moment(operator, arguments, given)), first)
    return reader.raised(reader.raised(moment, item), first)


def under(reader: Reader, item: Item, moment: t.Moment) -> Formula:
    """With the law in its subscript: `E_{q(z)}` is an integral against q, and `E_{θ|x}` is conditional on x."""
    if not item.sub:
        return moment
    drawn = next((k for k, part in enumerate(item.sub) if part.kind == "sign" and part.text == "sim"), -1)
    law, body = reader.argument(item.sub[drawn + 1 :]), moment.arguments[0]
    if isinstance(law, Name) and is_probability(t.Apply(law, ())):  # the letter alone: the body shows its variables
        laws = (node for node in parts(t.Apply, body) if law in (node.function, Name(letter(name_of(node) or law))))
        named = t.Apply(law, (reader.argument(item.sub[:drawn]),)) if drawn > 0 else None
        first = reader.usage.arguments.get(law.text, ())
        is_shown = len(first) == 1 and stem(first[0]) in t.free_names(body)
        written = t.Apply(law, (reader.argument(first),)) if is_shown else law
        law = next(laws, None) or named or reader.usage.laws.get(law.text) or written
    elif isinstance(law, t.Apply) and drawn > 0 and not (is_probability(law) or law.given):  # x ~ N(0, 1)
        law = t.Apply(law.function, (reader.argument(item.sub[:drawn]),), law.arguments)
    elif isinstance(law, t.Apply) and not (is_probability(law) or law.given):  # μ, under N(μₙ, ·)
        others = [x for x in letters(body) if x not in letters(law)]
        found = others if not others[1:] else [x for x in others if x.text in map(letter, letters(law.arguments[0]))]
        law = t.Apply(law.function, (found[0],), law.arguments) if found else law
    if moment.operator == "E" and isinstance(law, t.Apply) and (is_probability(law) or law.given) and not moment.given:
        reader.usage.laws.setdefault(getattr(law.function, "stem", ""), law)
        if all(isinstance(variate, Name) for variate in law.arguments):
            return integrated(t.Mul((law, body)), law.arguments)
    subject, *given = split(unwrapped(item.sub), "|", "given")
    is_listed = all(len(part) == 1 and part[0].kind == "letter" for part in split(subject, ","))
    if given or is_listed and not (isinstance(law, Name) and is_probability(t.Apply(law, ()))):
        return replace(moment, given=moment.given + tuple(reader.argument(p) for row in given for p in split(row, ",")))
    return replace(moment, given=(*moment.given, Name(f"under {spelling(item.sub).replace('_', '')}")))


def _optimum(reader: Reader, cursor: Cursor) -> Formula:
    item = cursor.take()
    operator, script = item.text, item.sub
    if operator == "arg":
        item = cursor.take()
        operator, script = operator + item.text, script or item.sub
    following = cursor.peek()
    if not script and following and is_brackets(following) and len(listed := split(following.parts[0], ",")) > 1:
        cursor.take()
        if operator in ("max", "min"):
            with suppress(Unreadable):
                first, *others = dots.without_dots(operator, list(map(reader.expression, listed)))
                return reader.raised(t.call(operator, first, *others) if others else first, following)
        return reader.raised(t.Apply(Name(operator), tuple(map(reader.argument, listed))), following)
    variables = tuple(reader.argument(part) for part in split(script, ",")) if script else ()
    over_data = not script or any(part.text in reader.vocabulary.indices for part in script)
    end = cursor.term_end() if over_data and operator in ("max", "min") else len(cursor.row)
    body = reader.expression(cursor.until(end))
    indices = {index for member in parts(t.Index, body) for index in member.indices}
    match variables if operator in ("max", "min") else ():
        case (t.Relation((low, Name() as index, high), ("<=", "<=")),) if index in indices:
            return t.Fold(operator, body, index, low, high)
        case (Name() as index,) if index in indices:
            return t.Fold(operator, body, index, *calculus.usual_limits(reader, Item("word", operator), index, body))
    return t.Optimum(operator, body, variables)


def binomial(reader: Reader, item: Item) -> Formula:
    top, below = reader.expression(item.parts[0]), split(unwrapped(item.parts[1]), ",")
    if len(below) == 1:
        return t.call("binomial", top, reader.expression(below[0]))
    counts = [reader.expression(part) for part in below]
    factorials: list[Formula] = [count if count == t.DOTS else t.call("factorial", count) for count in counts]
    return t.call("factorial", top) / t.mul(*dots.without_dots("prod", factorials))


def accented(reader: Reader, item: Item) -> Formula:
    """An accent over a whole expression: a bar is the mean of it."""
    inside = reader.expression(item.parts[0]) if item.parts else None
    if isinstance(inside, t.Pow) and isinstance(inside.base, Name) and item.accents != ("bar",):
        return replace(inside, base=inside.base.accented(item.accents[0]))
    if inside and item.accents == ("bar",) and (term := calculus.of_members(inside, INDEX)) != inside:
        return t.Fold("sum", term, INDEX, t.number(1), UNKNOWN_SIZE) / UNKNOWN_SIZE
    return Name(f"{item.accents[0]}:" + spelling(item.parts[0] if item.parts else ()).replace("_", ""))


def table(reader: Reader, item: Item) -> Formula:
    rows = [split(row, "&") for row in split(item.parts[0], "\\\\") if row]
    cells = [[tuple(part for part in cell if not part.marks("gap", ".")) for cell in row] for row in rows]
    if item.text == "cases":
        return t.Cases(tuple((reader.expression(split(row[0], ",")[0]), _condition(reader, row[1:])) for row in cells))
    if any(spelling(cell) == "dots" for row in cells for cell in row):
        return dots.matrix([[reader.expression(cell) if cell else dots.BLANK for cell in row] for row in cells])
    if len({len(row) for row in cells}) != 1:
        raise Unreadable("the rows of a matrix differ in length")
    return t.Array(tuple(tuple(map(reader.expression, row)) for row in cells))


def _condition(reader: Reader, cells: list[Row]) -> t.Relation | None:
    row = tuple(item for cell in cells for item in cell if item.kind != "text" and not item.marks(","))
    condition = reader.argument(row) if row else None
    if condition is not None and not isinstance(condition, t.Relation):
        return t.Relation((condition, condition), ("other",))  # in words, which decide nothing
    return condition
