"""The values that each letter may take: what the page says, or else what its use suggests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Range, Variable, integers
from ...formula.tree import Formula, Name, Relation
from ..names import bound_by, contains, estimated, free, is_a_part, is_numeric, letters, name_of, parts
from ..reading import cues
from ..reading.document import Line
from .densities import BINARY, UNIT, stated_ranges

PLACE = integers(1, 2)  # of a member, in a sample that may have no more
SIZE = integers(2, 5)
SIGN = Range(values=(t.number(1), t.number(-1)))
_SETS = {"bb:N": integers(1), "bb:N_0": integers(0), "bb:Z": Range(integer=True), "bb:R": REALS}
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def subjects(formula: Formula) -> list[str]:
    found = [name_of(part) for part in getattr(formula, "items", [formula]) if not isinstance(part, t.Apply)]
    return [estimated(name).text for name in found if name]


class Ranges:
    def __init__(self, lines: list[Line], starting: Sequence[Variable] = ()) -> None:
        self.starting = {variable.name.text: variable.range for variable in starting}
        self.stated: dict[str, list[tuple[Line, Range]]] = defaultdict(list)
        self._orders: list[tuple[Line, Relation]] = []
        for line in lines:
            for name, found in _ranges(line).items():
                self.stated[name].append((line, found))
            for left, sign, right in line.links():
                if sign == "!=" and right == UNIT.low and isinstance(left, Name) and left.text != "sigma":
                    self.stated.setdefault(left.text, [(line, REALS)])  # who rules out only 0 allows either sign
                if sign in (*_FLIPPED, "!=") and all(isinstance(side, Name) for side in (left, right)):
                    self._orders.append((line, t.chain(left, sign, right)))

    def declared(self, name: Name, line: Line) -> Range | None:
        """The range given beside the line, or last before it, or first after it in its section."""
        text = estimated(name).text

        def remoteness(other: Line) -> tuple[int, ...]:
            return other not in line.beside, other.position > line.position, abs(other.position - line.position)

        near = [(remoteness(other), found) for other, found in self.stated.get(text, ()) if _bears_on(other, line)]
        return min(near, key=lambda pair: pair[0])[1] if near else self.starting.get(text)

    def orders(self, line: Line) -> list[Relation]:
        """The last order given for each pair of letters, and any that is a condition of this very equation."""
        reach = {other: 3 if other.is_case else line.position for other, _ in self._orders}
        near = (r for at, r in self._orders if _bears_on(at, line) and -3 <= line.position - at.position <= reach[at])
        beside = takewhile(lambda x: x.members[-1].sign != "=", line.beside * (line.members[-1].sign == "="))
        own = (x.relation for x in beside if x.relation)
        conditions = [x for x in own if set(x.signs) <= _FLIPPED.keys() and len(free(x)) > 1 and _is_plain(x)]
        return list({frozenset(relation.sides): relation for relation in [*near, *conditions]}.values())


def _is_plain(condition: Relation) -> bool:
    return not contains(condition, t.Index, t.Apply, t.Moment, t.Listing, t.Derivative, t.Transpose, *t.BINDERS)


def _bears_on(other: Line, line: Line) -> bool:
    if other.is_case and other.claimed != line.claimed:
        return False  # a theorem covers all the cases of its proof
    is_beside = other.inline or other.statement.passage is line.statement.passage  # a later display is a result
    is_appended = other.section is line.section and is_beside and not other.statement.implied
    return other is not line and (other.position < line.position or is_appended)


def _ranges(line: Line) -> dict[str, Range]:
    found: dict[str, Range] = {}
    signs, sides = {member.sign[:1] for member in line.members[1:]}, line.formulas
    if line.statement.hypothesis and "<" in signs and sides[-1:] == [UNIT.low]:
        return {name: REALS for side in sides for name in subjects(side)}  # under one hypothesis it is negative
    if t.DOTS in sides or cues.attains(line.sentence) or line.statement.hypothesis:
        return found
    is_mention = line.inline and len(sides) == len(line.members) == 1
    if is_mention and (word := cues.sign_word(line.prose, line.statement.passage.after)):
        return dict.fromkeys(subjects(sides[0]), REALS if word == "real" else Range(high=UNIT.low))
    if signs in ({"<"}, {">"}) and len(sides) == len(line.members) > 2 and any(map(is_numeric, (sides[0], sides[-1]))):
        first, *inner, last = sides if signs == {"<"} else sides[::-1]
        plain = (side for side in inner if isinstance(side, Name | t.Index))
        closed = [line.members[k].sign.endswith("=") and not inner[1:] for k in (1, -1)][:: 1 if signs == {"<"} else -1]
        found = {name: Range(first, last, closed[0], closed[1]) for side in plain for name in subjects(side)}
    for left, sign, right in () if found else line.links():
        if sign == "sim" or isinstance(right, t.Apply):
            found |= stated_ranges(left, right)
        elif sign in ("in", "=") and (allowed := _set(right, sign)):
            found |= dict.fromkeys(subjects(left), allowed)
        elif sign in _FLIPPED and is_numeric(left) != is_numeric(right):
            subject, sign, end = (left, sign, right) if is_numeric(right) else (right, _FLIPPED[sign], left)
            if isinstance(subject, t.Call) and subject.function == "abs" and sign[0] == "<":
                found |= dict.fromkeys(subjects(subject.arguments[0]), Range(t.Neg(end), end))
            for name in subjects(subject) if not isinstance(subject, t.Pow) else ():
                known = found.get(name, REALS)
                is_positive = isinstance(end, t.Number | t.Div) and end != UNIT.low  # as `θ < 1` takes θ to be
                low = known.low or (UNIT.low if is_positive else None)
                below = replace(known, low=low, high=end, high_closed=sign == "<=")
                found[name] = below if sign[0] == "<" else replace(known, low=end, low_closed=sign == ">=")
    return found


def bounds(x: Formula, said: Formula | None) -> Range | None:
    """What `0 < x < θ`, `x ≥ θ`, `x ∈ [0, θ]` or `x = 0, 1, …` makes the values of x."""
    if not isinstance(said, Relation) or x not in said.sides:
        return None
    if (signs := {sign[0] for sign in said.signs}) in ({"<"}, {">"}):
        rising = [None, *said.sides[:: 1 if signs == {"<"} else -1], None]
        return Range(rising[rising.index(x) - 1], rising[rising.index(x) + 1])
    match said:
        case Relation((subject, t.Listing((low, high), brackets)), ("in",)) if brackets not in ("", "{}"):
            return Range(low, high) if subject == x else None
        case Relation((subject, values), ("in" | "=" as sign,)) if subject == x:
            return found if (found := _set(values, sign)) and not found.values else None
    return None


def _set(formula: Formula, sign: str) -> Range | None:
    if isinstance(formula, Name):
        return _SETS.get(formula.text) if sign == "in" else None
    if not isinstance(formula, t.Listing) or (sign == "=" and formula.brackets):
        return None
    first, last = formula.items[0], formula.items[-1]
    if t.DOTS in formula.items:
        return integers(first, None if last == t.DOTS else last) if isinstance(first, t.Number) else None
    if not is_numeric(formula) or any(contains(item, t.Listing, t.Array) for item in formula.items):
        return None
    if formula.brackets in ("{}", ""):
        return Range(values=formula.items)
    return Range(first, last) if len(formula.items) == 2 else None


def probabilities(formulas: Sequence[Formula]) -> Iterator[str]:
    """The letters p that stand as `1 - p` or `1 - pt` under a logarithm, a root, a power or a fraction's bar."""
    for node in parts(Formula, *formulas):
        match node:
            case t.Call("log" | "sqrt", (inside,)) | t.Pow(inside) | t.Div(_, inside):
                for part in inside.factors if isinstance(inside, t.Mul) else (inside,):
                    match part:
                        case t.Add((t.Number(value=1), t.Neg(subject))):
                            yield from (text for x in getattr(subject, "factors", [subject]) for text in subjects(x))


def whole_numbers(formulas: Sequence[Formula]) -> dict[str, Range]:
    """The letters that count something: indices, the ends of sums, factorials, and powers of what is negative."""
    found: dict[str, Range] = {}
    nodes = list(parts(Formula, *formulas))
    for node in nodes:
        match node:
            case t.Fold(low=low, high=high, where=where):
                found |= {x.text: PLACE for x in getattr(where, "sides", ()) if type(x) is Name and x.text not in found}
                places = letters(*(index for member in parts(t.Index, low, high) for index in member.indices))
                found |= {estimated(name).text: SIZE for name in letters(low, high) if name not in places}
            case t.Index(_, indices) | t.Call("indicator", (t.Relation((Name(), Name()) as indices, ("=",)),)):
                found |= {name.text: PLACE for name in letters(*indices) if name.text not in found}
            case t.Pow(t.Neg(), exponent):
                found |= {name.text: integers(1, 4) for name in letters(exponent) if name.text not in found}
            case t.Call("floor" | "ceil", (inside,)) if not contains(inside, t.Div):
                continue
            case t.Call("factorial" | "binomial" | "floor" | "ceil", arguments):
                names = (name for argument in arguments for part in argument.walk() for name in subjects(part))
                found |= {text: integers(1, 5) for text in names if text not in found}
    return found | _outcomes(nodes)


def is_over_outcomes(fold: t.Fold) -> bool:
    """Whether it runs over the values of a variable, as Σₓ p(x) does, and not over the members of a sequence."""
    variable = bound_by(fold)
    is_index = any(fold.variable.text in free(*member.indices) for member in parts(t.Index, fold.body))
    is_used = variable != fold.variable or fold.variable.text in free(fold.body)
    return isinstance(fold.high, Name) and fold.high.text.startswith("#") and is_used and not is_index


def is_partial(fold: t.Fold) -> bool:
    """Whether it leaves out some outcomes, as one over x > 0 or over an event A does."""
    over = getattr(fold.high, "text", "")
    return over.startswith(("#<", "#>")) or over.startswith("#in") and is_a_part(over[3:], fold.variable.text)


def _outcomes(nodes: Sequence[Formula]) -> dict[str, Range]:
    """A letter that indicators compare with numbers or labels takes those: by chance it would meet none of them."""
    seen: dict[str, dict[Formula, None]] = defaultdict(dict)
    for node in nodes:
        match node:
            case t.Call("indicator", (t.Relation((subject, t.Number() as value), ("=" | "!=",)),)):
                for name in subjects(subject):
                    seen[name][value] = None
            case t.Call("indicator", (t.Relation((t.Index() as subject, Name() as label), ("=" | "!=",)),)):
                for name in subjects(subject) + subjects(label):
                    seen[name] |= dict.fromkeys(map(t.number, (1, 2)))
            case t.Mul((t.Apply(given=(*_, t.Relation((subject, t.Number() as value), ("=",)))), t.Apply() as prior)):
                for name in subjects(subject) * (t.chain(subject, "=", value) in prior.arguments):  # total probability
                    seen[name][value] = None
    return {name: Range(values=(*values, *BINARY.values * (len(values) == 1))) for name, values in seen.items()}


def of_integration(integral: t.Integral) -> Range:
    """Where an integral with no limits runs, to judge by its integrand."""
    variable = integral.variable
    if variable.text in probabilities([integral.body]):
        return UNIT
    for node in integral.body.walk():
        match node:
            case t.Pow(inside, t.Number(decimals=0)):
                continue
            case t.Call("log" | "sqrt", (inside,)) | t.Pow(inside) | t.Div(_, inside):
                if variable in (inside, *inside.children()) and not isinstance(inside, t.Add):
                    return POSITIVE
    return REALS
