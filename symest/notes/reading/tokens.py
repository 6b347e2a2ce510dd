"""What is on the page before it has a meaning: tokens, with the author's macros expanded, and rows of items."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ...frozen import frozen
from . import lexicon, packages

MAX_TOKENS = 20_000
MAX_EXPANSIONS = 2_000
Row = tuple["Item", ...]

# A per cent sign that ends a number, as in `75%`, was meant as one, though TeX would drop it.
COMMENT = re.compile(r"(?<!\\)(?<!\d)%[^\n]*|(?<=\d)%(?=[ \t]*[^\W\d_])[^\n]*")
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|#\d|(?P<above>[⁰¹²³⁴-⁹⁺⁻ⁿᵀ]+)|(?P<below>[₀-₉₊₋ᵢⱼₖₙₜ]+)|\S[\u0302-\u0305]?", re.S)
_ACCENTS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar"}
_PIECE = re.compile(
    r"(?P<opens>(?:(?P<script>\^|\*\*|_)|sqrt\s*)?\()|(?:\^|\*\*|_)(?P<raised>-?(?:\d+(?:\.\d+)?|[A-Za-z]+))"
    r"|(?P<word>[A-Za-z]+?)(?:[_-]?(?P<accent>hat|bar|tilde))?(?:(?<![A-Za-z]{2})(?P<digits>\d))?(?![A-Za-z\u0302-\u0305])"
    r"|(?P<sum>Σ(?=[ (]*[a-zA-Z_]))|\d+(?:\.\d+)?(?:e-?\d+)?|<?=>|[-!~]=|->|\+/-|\S[\u0302-\u0305]?"
)


class Unreadable(Exception):
    """The maths cannot be read; the message says why."""


class Token(NamedTuple):
    """`start` and `end` are offsets in the passage; what a macro produces stands where the macro does."""

    text: str
    start: int
    end: int


def tokenise(tex: str, offset: int = 0) -> list[Token]:
    tex = packages.without_placing(COMMENT.sub(lambda comment: " " * len(comment[0]), tex))
    return [Token(text, offset + m.start(), offset + m.end()) for m in _TOKEN.finditer(tex) for text in _spelt(m)]


def _typed(text: str) -> list[Token]:
    """The LaTeX for maths that was typed as plain text, each piece standing where its source does."""
    found: list[Token] = []
    closers: list[str] = []
    for piece in _PIECE.finditer(text):
        word, spelt = piece[0], piece[0]
        if piece["opens"]:
            closers.append("}" if piece["script"] or word.startswith("sqrt") else ")")
            script = piece["script"] and piece["script"].replace("**", "^") + "{"
            spelt = "(" if word == "(" else script or r"\sqrt{"
        elif word == ")":
            spelt = closers.pop() if closers else word
        elif piece["raised"]:
            inside = (Token(token.text, *piece.span("raised")) for token in tokenise(f"{{{_word(piece['raised'])}}}"))
            found += [Token("_" if word[0] == "_" else "^", *piece.span()), *inside]
            continue
        elif piece["word"]:
            accent = piece["accent"] and f"\\{piece['accent']}"
            spelt = f"{accent}{{{_word(piece['word'])}}}" if accent else _word(piece["word"])
            spelt += f"_{{{piece['digits']}}}" if piece["digits"] else ""
        spelt = r"\sum" if piece["sum"] else lexicon.TYPED.get(word, spelt)
        standing = [Token(token.text, *piece.span()) for token in tokenise(spelt)]
        found += tokenise(word, piece.start()) if spelt == word else standing
    return found


def _word(word: str) -> str:
    if re.fullmatch("[xyXY][ij]", word):
        return "_".join(word)
    if word[0] == "d" and word[1:] in lexicon.GREEK:
        return f"d {_word(word[1:])}"
    return f"\\{word} " if word in lexicon.GREEK | lexicon.WORDS else word


def _spelt(match: re.Match[str]) -> list[str]:
    if not match.lastgroup:
        apart = unicodedata.normalize("NFD", match[0])
        return [_ACCENTS[apart[1:]], _plain(apart[0])] if apart[1:] in _ACCENTS else [_plain(match[0])]
    script = map(_plain, unicodedata.normalize("NFKC", match[0]))
    return ["^" if match.lastgroup == "above" else "_", "{", *script, "}"]


def _plain(text: str) -> str:
    if text.isascii() or len(text) > 1:
        return text
    if re.match("MATHEMATICAL ITALIC|PLANCK CONSTANT$|FULLWIDTH|GREEK|MICRO", unicodedata.name(text, "")):
        text = unicodedata.normalize("NFKC", text)[:1]  # as Word and PDFs give a letter
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(text, "")):
        letter = greek[2].lower().replace("lamda", "lambda")
        return "\\" + (letter if greek[1] == "SMALL" else letter.capitalize())
    return lexicon.TYPED.get(text, text)


@frozen
class _Macro:
    arity: int
    body: list[Token]
    default: list[Token] | None = None


class Macros:
    """The macros defined so far. Expanding a passage also learns the definitions in it."""

    def __init__(self) -> None:
        self.known: dict[str, _Macro] = {}
        self.expand(packages.PRELUDE)

    def expand(self, tex: str, plain: bool = False) -> list[Token]:
        pending, done, expansions = (_typed(tex) if plain else tokenise(tex))[::-1], [], 0
        while pending:
            token = pending.pop()
            if token.text in self.known:
                expansions += 1
                pending.extend(reversed(self._call(token, pending)))
            elif not self._define(token.text, pending):
                done.append(token)
            if expansions > MAX_EXPANSIONS or len(pending) + len(done) > MAX_TOKENS:
                raise Unreadable("it is too long, or a macro in it expands without end")
        return done

    def _call(self, call: Token, pending: list[Token]) -> list[Token]:
        macro, arguments = self.known[call.text], []
        if macro.arity and pending and pending[-1].text == "*":
            pending.pop()
        if macro.default is not None:
            given = _optional(pending)
            arguments.append([call._replace(text=t.text) for t in macro.default] if given is None else given)
        end = call.end
        while len(arguments) < macro.arity:
            argument, end = _argument(pending)
            arguments.append(argument)
        slots = {f"#{k}": argument for k, argument in enumerate(arguments, 1)}
        return [t for part in macro.body for t in slots.get(part.text, [Token(part.text, call.start, end)])]

    def _define(self, command: str, pending: list[Token]) -> bool:
        if not re.fullmatch(packages.DEFINER, command):
            return False
        if pending and pending[-1].text == "*":
            pending.pop()
        name = "".join(token.text for token in _argument(pending)[0])
        count = "".join(token.text for token in _optional(pending) or ())
        default, arity = _optional(pending), int(count) if re.fullmatch("[0-9]", count) else 0
        while pending and pending[-1].text[0] in "#=":
            arity += pending.pop().text != "="
        body = _argument(pending)[0]
        if "Document" in command:  # that was the list of its arguments; only an optional one and plain ones are read
            listed, body = body, _argument(pending)[0]
            if not (found := re.fullmatch(r"(O\{[^{}]*\})?(m*)", "".join(token.text for token in listed))):
                return True
            arity, default = bool(found[1]) + len(found[2]), listed[2 : -1 - len(found[2])] if found[1] else None
        elif "Operator" in command:
            body = [*tokenise(r"\operatorname{"), *body, *tokenise("}")]
        elif "Paired" in command:
            arity, default = 2, []  # the optional argument is a size
            body = [*tokenise(r"\left"), *body, *tokenise(r"#2\right"), *_argument(pending)[0]]
        if command != r"\let":
            self.known[name] = _Macro(arity, body, default)
        elif body and body[0].text in self.known:
            self.known[name] = self.known[body[0].text]
        elif body and body[0].text not in (r"\relax", r"\undefined"):
            self.known[name] = _Macro(0, body)
        return True


def _argument(pending: list[Token]) -> tuple[list[Token], int]:
    """Takes one token or one group off the stack, and says where it ends."""
    if not pending:
        raise Unreadable("a macro lacks an argument")
    if pending[-1].text != "{":
        return [pending[-1]], pending.pop().end
    taken, depth = [], 0
    while pending:
        taken.append(pending.pop())
        depth += {"{": 1, "}": -1}.get(taken[-1].text, 0)
        if depth == 0:
            return taken[1:-1], taken[-1].end
    raise Unreadable("a brace is not closed")


def _optional(pending: list[Token]) -> list[Token] | None:
    if not pending or pending[-1].text != "[":
        return None
    taken = [pending.pop()]
    while pending and taken[-1].text != "]":
        taken.append(pending.pop())
    return taken[1:-1]


@dataclass(frozen=True, eq=False)
class Item:
    """`kind` is number, letter, word, mark, sign, text, group, braced, counted, frac, binom, sqrt, table or bad.

    A group's `text` is its two brackets, or nothing for braces. A sign keeps what is written over it in `sup`.
    """

    kind: str
    text: str
    start: int = 0
    end: int = 0
    parts: tuple[Row, ...] = ()
    sub: Row | None = None
    sup: Row | None = None
    primes: int = 0
    accents: tuple[str, ...] = ()
    bold: bool = False

    @property
    def plain(self) -> bool:
        return self.sub is None and self.sup is None and not self.primes

    @property
    def symbol(self) -> bool:
        return self.kind in ("letter", "word")

    def marks(self, *texts: str) -> bool:
        return self.kind == "mark" and self.text in texts


def rows_in(row: Row) -> Iterator[Row]:
    """This row and every row inside it."""
    yield row
    for item in row:
        for inner in (*item.parts, item.sub, item.sup):
            if inner:
                yield from rows_in(inner)


def split(row: Row, *marks: str) -> list[Row]:
    cuts = [-1, *(k for k, item in enumerate(row) if item.marks(*marks)), len(row)]
    return [row[a + 1 : b] for a, b in zip(cuts, cuts[1:])]


def spelling(row: Row | None) -> str:
    """A short plain spelling, by which labels are told apart."""
    return "".join(map(_spelling, row or ()))


def _spelling(item: Item) -> str:
    inside = ",".join(map(spelling, item.parts))
    body = inside if item.kind == "group" and not item.text else f"({inside})" if item.parts else item.text
    scripts = "".join(mark + spelling(script) for mark, script in (("_", item.sub), ("^", item.sup)) if script)
    return "".join(item.accents).replace("rm", "") + body + scripts + "'" * item.primes
