"""How a document uses its letters: which are indices, which are functions, and what a prime means."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ...formula.tree import Apply
from .layout import Statement
from .tokens import Item, Row, rows_in, spelling, split

_CALLED = "E", "Phi"  # whatever is in their brackets


def stem(item: Item) -> str:
    """The letter with its font and accents, by which `x_i` and `x_1` belong together."""
    return "".join(f"{accent}:" for accent in item.accents) + item.text


def unwrapped(row: Row) -> Row:
    while len(row) == 1 and row[0].kind == "group" and not row[0].text and row[0].plain and not row[0].accents:
        row = row[0].parts[0]
    return row


def slots(script: Row | None) -> list[Row]:
    """The separate parts of a subscript: `ij` has two, as has `t|t-1`; `k+1` and `MLE` have one."""
    found: list[Row] = []
    for part in split(unwrapped(script or ()), ",", "|", "given", ":", ";"):
        separate = all(item.kind in ("letter", "number") or item.marks("dot", "*", ".") for item in part)
        is_word = len(part) > 2 and not set(spelling(part)) <= set("ijklmnt0123456789do*.")
        found += [(item,) for item in part] if separate and not is_word else [part]
    return [slot for slot in found if slot]


def raised_slot(item: Item) -> Row | None:
    """The `i` of `x^{(i)}`."""
    sup = item.sup or ()
    return sup[0].parts[0] if len(sup) == 1 and sup[0].text == "( )" and sup[0].plain and item.text != "e" else None


def is_shifted(slot: Row) -> bool:
    return len(slot) == 3 and slot[0].kind == "letter" and slot[1].marks("+", "-") and slot[2].kind == "number"


def is_lagged(slot: Row) -> bool:
    """Such as `t - 1` or `t + h - j`."""
    are_terms = all(x.kind in ("letter", "number") and x.plain for x in slot[::2]) and slot[0].kind == "letter"
    return len(slot) in (3, 5) and are_terms and all(x.marks("+", "-") for x in slot[1::2])


def is_brackets(item: Item | None, *kinds: str) -> bool:
    return item is not None and item.kind == "group" and item.text in (kinds or ("( )", "[ ]", r"\{ \}"))


@dataclass
class Vocabulary:
    """What the whole document shows."""

    indices: set[str] = field(default_factory=lambda: {"i", "j"})
    ends: set[str] = field(default_factory=set)
    times: set[str] = field(default_factory=set)  # the indices of recursions
    families: set[tuple[str, int, int]] = field(default_factory=set)  # a letter, its number of slots, an index's slot
    raised: set[tuple[str, str]] = field(default_factory=set)  # a letter, and a label in brackets above it
    sequences: set[str] = field(default_factory=set)  # the letters that take their index in square brackets
    prime_transposes: bool = False
    t_transposes: bool = False
    e_is_a_function: bool = False  # an error or an energy, of which a gradient is taken

    def is_index(self, item: Item, slot: Row, count: int, place: int) -> bool:
        indexed = (item.text, count, place) in self.families
        if len(slot) > 1:
            return is_lagged(slot) and slot[0].text in self.indices | self.ends | ({"T", "n"} if indexed else set())
        if slot[0].kind == "number":
            return indexed and slot[0].text.isdigit() and slot[0].text != "0"
        letter = slot[0].text if slot[0].kind == "letter" else ""
        is_dated = letter in self.times and count == 1 and (item.text.isupper() or letter == "t") and item.text != "I"
        return letter in ("i", "j") or is_dated or (indexed and letter in {"k", "l", *self.indices, *self.ends})


@dataclass
class Usage:
    """What one section shows. `limits` also keeps those of earlier sections."""

    vocabulary: Vocabulary
    functions: set[str] = field(default_factory=set)
    calls: Counter[str] = field(default_factory=Counter)  # how much oftener a letter is called than computed with
    values: set[str] = field(default_factory=set)  # letters that stand with no bracket after them
    operands: set[str] = field(default_factory=set)  # those of them that are not merely named, as in "ψ is the digamma"
    limits: dict[str, tuple[Row, Row]] = field(default_factory=dict)  # by the index, or by the letter that it indexes
    arguments: dict[str, Row] = field(default_factory=dict)  # of each function of plain letters, as first written
    iterates: set[str] = field(default_factory=set)  # the letters that have the count of rounds above them
    variable_pi: bool = False
    laws: dict[str, Apply] = field(default_factory=dict)  # what an expectation under q was first written with


def _rows(statements: Iterable[Statement]) -> Iterator[Row]:
    return (row for statement in statements for side in statement.sides for row in rows_in(side.items))


def _bound(item: Item) -> list[str]:
    """The indices of a sum or product."""
    if item.kind != "word" or item.text not in ("sum", "prod") or not item.sub:
        return []
    names = next((item.sub[:k] for k, part in enumerate(item.sub) if part.kind == "sign" or part.marks(":")), item.sub)
    return [part.text for part in names if part.kind == "letter"]


def _enumerated(statement: Statement) -> tuple[str, Row, Row] | None:
    """From `i = 1, …, n`."""
    if len(statement.sides) == 2 and len(subject := statement.sides[0].items) == 1:
        right = statement.sides[1].items
        parts = split(right[0].parts[0] if len(right) == 1 and is_brackets(right[0]) else right, ",", "dots")
        if len(parts) > 2 and not all(parts) and parts[0] and parts[-1] and parts[0][0].kind == "number":
            return subject[0].text, parts[0], parts[-1]
    return None


def _iterated(statement: Statement) -> Iterator[str]:
    """From `θ^{t+1} = θ^t - …` or `x^k = Ax^{k-1}`. In `x^{k+1} = x^k x`, x also stands alone, and these are powers."""
    if statement.sides[1:] and len(left := statement.sides[0].items) == 1 and (head := left[0]).kind == "letter":
        uses = [x.sup for row in rows_in(statement.sides[1].items) for x in row if stem(x) == stem(head)]
        rounds = {spelling(sup[:1]) if sup and (is_shifted(sup) or not sup[1:]) else "" for sup in (head.sup, *uses)}
        is_next = any(spelling(sup) != spelling(head.sup) for sup in uses)
        is_next |= not uses and spelling(head.sup) in ("t+1", "k+1")
        if len(rounds) == 1 and rounds <= set("tkni") and is_next:
            yield head.text


def _is_an_error(statement: Statement, items: list[Item]) -> bool:
    """Whether it shows E to be a function of the weights: by a bare ∇E, or by an E(w) that has a formula or a name."""
    texts, passage = [x.text for x in items], statement.passage
    if "E" not in texts:
        return False
    if any(re.search(r"(nabla|partial)E(\(w\)|$|[-+/])", spelling(row)) for row in _rows([statement])):
        return True
    has_formula = texts.count("w") > 1 and sum(map(texts.count, ("E", "int", "p"))) == 1
    is_named = re.search(r"error|loss|energy|cost", passage.before[-40:] + passage.after[:30])
    return spelling(statement.sides[0].items) == "E(w)" and bool(has_formula or is_named and "0" not in passage.tex)


def survey(statements: list[Statement]) -> Vocabulary:
    known = Vocabulary()
    for statement in statements:
        items = [item for row in _rows([statement]) for item in row]
        bound = {index for item in items for index in _bound(item)} | {"i", "j"}
        bound |= {found[0] for other in (statement, *statement.conditions) if (found := _enumerated(other))}
        bound |= {spelling(by.sub) for d, by in pairwise(items) if d.text == "partial"} & {"k", "l"}
        known.indices |= bound
        heads = statement.sides[0].items if statement.sides[1:] and not statement.sides[0].items[1:] else ()
        for above in (x for x in map(raised_slot, heads) if x and spelling(x)[1:] == "+1"):  # an update, and no power
            known.raised |= {(x.text, above[0].text) for x in items if spelling(raised_slot(x)) == spelling(above)}
        known.e_is_a_function |= _is_an_error(statement, items)
        known.ends |= {item.sup[0].text for item in items if item.text in ("sum", "prod") and item.sup}
        for item in (item for item in items if item.symbol and item.text not in ("sum", "prod")):
            _note_scripts(known, item, bound)
    primes = 0  # those that look like transposes, less the transposes that are written with a T
    for row in _rows(statements):
        for item, following in zip(row, row[1:]):
            same = item.kind == "letter" == following.kind and (item.text == following.text or following.text.isupper())
            if item.kind == "letter" and is_brackets(following, "[ ]") and _is_position(following.parts[0]):
                known.sequences |= {item.text} - set("" if item.bold else "EVPH")  # these take a random variable so
            primes += item.primes == 1 and (same or item.bold or is_brackets(item)) and following.symbol
            primes -= item.symbol and spelling(item.sup) in ("T", "top")
            known.t_transposes |= same and spelling(item.sup) == "t" and item.text != "e" and not following.sup
        for letter, end in _listings(row):
            known.families.add((letter, 1, 0))
            known.ends.add(end[0].text)
    return replace(known, prime_transposes=primes > 0)


def _is_position(row: Row) -> bool:
    """`n`, `0` or `n + 1`, which nobody would put in square brackets just to multiply by it."""
    return (len(row) == 1 or is_shifted(row)) and row[0].plain and (row[0].text.islower() or row[0].text.isdigit())


def _note_scripts(known: Vocabulary, item: Item, bound: set[str]) -> None:
    found = slots(item.sub)
    for place, slot in enumerate(found):
        is_bound = slot[0].text in bound and not slot[1:] or slot[0].text in (*bound, "t") and is_lagged(slot)
        if is_shifted(slot) or is_bound:
            known.families.add((item.text, len(found), place))
            known.indices.add(slot[0].text)
            known.times |= {slot[0].text} & ({"k", "t"} if is_shifted(slot) else {"t"})
    if (above := raised_slot(item)) and len(above) == 1:
        known.raised.add((item.text, above[0].text))
        if above[0].text in bound:
            known.families.add((item.text, 0, 0))


def _listings(row: Row) -> Iterator[tuple[str, Row]]:
    """From `x_1, …, x_n` or `p(x_1) ⋯ p(x_n)`, the letter and the last index."""
    reach = 40 if any(item.marks("&", "\\\\") for item in row) else 4  # in a matrix, the rows above and below
    for k in (k for k, item in enumerate(row) if item.marks("dots")):
        before = {x.text: spelling(x.sub) for near in rows_in(row[max(k - reach, 0) : k]) for x in near if x.sub}
        for after in (item for near in rows_in(row[k + 1 : k + 1 + reach]) for item in near if item.kind == "letter"):
            if len(slots(after.sub)) == 1 and before.pop(after.text, spelling(after.sub)) != spelling(after.sub):
                yield after.text, slots(after.sub)[0]


def usage(statements: list[Statement], vocabulary: Vocabulary, earlier: Usage | None) -> Usage:
    used = Usage(vocabulary, set(earlier.functions) if earlier else set())
    for statement in statements:
        if found := _enumerated(statement):
            used.limits.setdefault(found[0], found[1:])
        used.iterates.update(_iterated(statement))
    for statement in statements:
        rows = list(_rows([statement]))
        is_mention = sum(map(len, rows)) == 1
        for row in rows:
            for letter, end in _listings(row):
                used.limits.setdefault(f"{letter}_", ((Item("number", "1"),), end))
            for before, item, following in zip((None, *row), row, (*row[1:], None)):
                _note_use(used, before, item, following, is_mention)
    if earlier:
        used.limits, used.arguments = earlier.limits | used.limits, earlier.arguments | used.arguments
    return used


def _note_use(used: Usage, before: Item | None, item: Item, following: Item | None, is_mention: bool) -> None:
    start = (item.sub or ())[2:]  # a sum that starts at another index shows only a part of the range
    if len(indices := _bound(item)) == 1 and item.sup and start and spelling(item.sub)[1:].lstrip("=").isdigit():
        used.limits.setdefault(indices[0], (start, item.sup))
    if not item.symbol or (item.text == "T" and before is None and following is None):
        return
    is_member = is_brackets(following, "[ ]") and item.text in used.vocabulary.sequences
    if following is None or is_member or not is_brackets(following, "( )", "[ ]"):
        if not (before and before.text in ("d", "partial")):
            used.values.add(stem(item))
            used.operands.update([] if is_mention else [stem(item)])
            used.calls[stem(item)] -= not (is_mention or before and before.text == "nabla")
        is_complement = before is not None and before.marks("-") and item.sup is None
        used.variable_pi |= item.text == "pi" and (bool(item.accents) or is_complement or is_mention)
    elif item.text in _CALLED or is_argument_list(row := following.parts[0]) and list(map(stem, row)) != [stem(item)]:
        used.functions.add(stem(item))
        used.calls[stem(item)] += 1
        first = split(following.parts[0], "|", "given", ";")[0]
        if not item.sub and all(len(part) == 1 and part[0].symbol for part in split(first, ",")):
            used.arguments.setdefault(stem(item), first)


def is_argument_list(row: Row) -> bool:
    """Whether nobody would put brackets round this just to multiply by it."""
    if any(item.marks(",", ";", "|", "||", "given") or item.kind in ("sign", "text") for item in row):
        return True
    return len(row) == 1 and row[0].symbol and re.fullmatch(r"[2*]?|star|\(.*\)", spelling(row[0].sup)) is not None
