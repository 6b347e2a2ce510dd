"""Tokens to a tree of what is on the page: letters with their scripts, brackets, fractions.

The tree leaves open all that depends on meaning: whether `f(x)` is a call, how far `\\log` reaches, whether a
superscript is a power. What cannot be parsed becomes a `bad` item, which spoils only the side that holds it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile
from typing import Any

from . import lexicon
from .tokens import Item, Row, Token, Unreadable, spelling

MAX_DEPTH = 40
UNBRACED = "TeX takes only the first digit of a number that is not in braces"
_CLOSERS = {")", "]", r"\}", r"\rvert", r"\rVert", r"\rfloor", r"\rceil", r"\rangle"}
_OPENERS = {"(", "[", r"\{", r"\lvert", r"\lVert", r"\lfloor", r"\lceil", r"\langle"}
_SIDED = {  # what is a bracket only after \left or \right
    ("l", "|"): r"\lvert",
    ("r", "|"): r"\rvert",
    ("l", r"\|"): r"\lVert",
    ("r", r"\|"): r"\rVert",
    ("l", "<"): r"\langle",
    ("r", ">"): r"\rangle",
}
_ARITHMETIC = ("+", "/", r"\cdot", r"\times", r"\approx")
_SPACES = {"\\ ": 1, "~": 1, r"\;": 1, r"\:": 1, r"\enspace": 1, r"\hfill": 2}  # two of them make a space
_BOLD = re.compile("^(vect?(or)?|mat(r|rix)?|bold|bvec|b[fms]?|mb|v)")
_DATA = re.compile(r"(log)?[(\[]?[xyXYnwf]_i")
_LABEL = re.compile(r"\((\d[\d.]*[a-z]?|\*+|i+)\)")
_SIZES = re.compile(r"\\(left|right|middle|[bB]igg?[lrm]?|mleft|mright)")


def parse(tokens: list[Token]) -> Row:
    parser = _Parser(list(_normalised(tokens)))
    items: list[Item] = []
    while parser.peek():
        items += parser.row(top=True)
        if parser.peek():
            items.append(parser.made("bad", f"the bracket {parser.peek()} closes nothing", parser.take()))
    return tuple(items)


def _normalised(tokens: list[Token]) -> Iterator[Token]:
    """With one spelling for each command, and without what only sizes or spaces."""
    size, start, width = "", 0, 0
    for token in tokens:
        text = lexicon.SYNONYMS.get(token.text, token.text)
        if width > 1 and text not in _SPACES and text not in ("^", "_", "'"):
            yield Token(r"\space", token.start, token.start)
        width = width + _SPACES[text] if text in _SPACES else 0
        if _SIZES.fullmatch(text):
            size, start = text, token.start
            continue
        side = "l" if size.endswith(("left", "gl")) else "r" if size.endswith(("right", "gr")) else ""
        text = _SIDED.get((side, text), text)
        if text not in lexicon.IGNORED and text.strip("\\\n\t ") + text[1:].strip() and not (size and text == "."):
            yield token._replace(text=text, start=min(start, token.start) if size else token.start)
        size = ""


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens, self.at, self.depth, self.brackets = tokens, 0, 0, 0

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead].text if self.at + ahead < len(self.tokens) else ""

    def take(self) -> Token:
        if not self.peek():
            return self.tokens[-1]._replace(text="")
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, text: str) -> bool:
        return self.peek() == text and bool(self.take())

    def made(self, kind: str, text: str, first: Token, *parts: Row) -> Item:
        return Item(kind, text, first.start, max(first.end, self.tokens[self.at - 1].end), parts)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable("it is nested too deeply")

    def row(self, top: bool = False, bracket: str = "", ends: tuple[str, ...] = ()) -> Row:
        """Items up to a closing token. A bracket left open also ends where the next step of a chain begins."""
        self.descend()
        items: list[Item] = []
        while (text := self.peek()) and text not in ("}", r"\end", *ends) and not (bracket and self.next_step()):
            if text in _CLOSERS and (text != r"\rvert" or bracket == r"\lvert"):
                break
            if text in ("^", "_", "'"):
                base = items.pop() if items else self.made("bad", "a stray script", self.tokens[0])
                items.append(self.scripted(base))
            else:
                items += [item for item in self.items() if top or not item.marks("&", "\\\\", "gap", "space")]
        self.depth -= 1
        return with_bars(_with_infix(tuple(_with_sums(tuple(_with_gaps(items))))))

    def next_step(self) -> bool:
        following = [self.peek(k) for k in (1, 2)]
        return self.peek() == "\\\\" and following[following[0] == "&"] in lexicon.SIGNS

    def scripted(self, base: Item) -> Item:
        token = self.take()
        script = () if token.text == "'" else self.argument() if base.kind == "word" else self.whole_argument()
        if token.text == "'" or (script and all(item.marks("prime") for item in script)):
            change: dict[str, object] = {"primes": base.primes + max(len(script), 1)}
        else:
            change = {"sup" if token.text == "^" else "sub": script or None}
        taken = base.sub if "sub" in change else base.sup
        if taken is not None:
            base = Item("group", "", base.start, base.end, ((base,),))
        return replace(base, end=max(base.end, self.tokens[self.at - 1].end), **change)  # type: ignore[arg-type]

    def argument(self) -> Row:
        if self.accept("{"):
            inside = self.row()
            return inside if self.accept("}") else (self.made("bad", "a bracket is not closed", self.skip_group()),)
        if len(self.peek()) == 1 and self.peek().isalnum():
            token = self.take()
            return (self.made("number" if token.text in "0123456789" else "letter", token.text, token),)
        self.descend()
        inside = tuple(self.items())
        self.depth -= 1
        return inside

    def optional(self) -> tuple[Row, ...]:
        return self.group(self.take()).parts if self.peek() == "[" else ()

    def whole_argument(self) -> Row:
        """Of `^10`, TeX raises only the 1: what is printed is not what was meant."""
        is_number = self.peek().isdigit() and self.peek(1).isdigit() and self.peek(-1) != "_"
        if is_number and self.tokens[self.at].end == self.tokens[self.at + 1].start:
            return (replace(self.number(self.take()), kind="bad", text=UNBRACED),)
        return self.argument()

    def skip_group(self) -> Token:
        depth, token = 1, self.tokens[self.at - 1]
        while depth and self.peek():
            depth += {"{": 1, "}": -1}.get(self.take().text, 0)
        return token

    def verbatim(self) -> str:
        """An argument as text."""
        if not self.accept("{"):
            return self.take().text
        start = self.at
        self.skip_group()
        inside = self.tokens[start : self.at - 1]
        gaps = [" " * (a.end < b.start) for a, b in zip(inside, inside[1:])]
        return "".join(token.text + gap for token, gap in zip(inside, [*gaps, ""]))

    def items(self) -> list[Item]:
        """What the next token stands for: nothing, one item, or the contents of a wrapper."""
        token = self.take()
        text, name = token.text, token.text[1:]
        if re.fullmatch("[0-9]", text) or (text == "." and re.fullmatch("[0-9]", self.peek())):
            return [self.number(token)]
        if text.isalpha():
            return [self.letters(token)]
        if text == "{" and self.peek() == "}" and self.peek(1) in ("_", "^"):  # ₙCₖ
            start, self.at = self.at, self.at + 2
            count, letter = self.argument(), self.items()
            if spelling(tuple(letter)) == "C" and self.accept("_"):
                return [self.made("binom", "", token, count, self.argument())]
            self.at = start
        if text == "{":
            self.at -= 1
            return _unbraced(self.argument(), token, self.peek() in ("^", "_", "'"), self.tokens[self.at - 1].end)
        if text in _OPENERS:
            return [self.group(token)]
        if text in lexicon.SIGNS or (text == ":" and self.peek() == "="):
            return [self.sign(token)]
        if text == "." and self.peek() == ".":
            while self.accept("."):
                pass
            return [self.made("mark", "dots", token)]
        if text == "$":  # in a box
            return []
        if text == r"\times" and lexicon.FONTS.get(self.peek()[1:]) == "bold" and not self.peek(-2).isdigit():
            return [self.made("bad", "it may be a cross product", token)]
        if text in lexicon.MARKS:
            return [self.made("mark", lexicon.MARKS[text], token)]
        if not text.startswith("\\"):
            return [self.made("bad", f"the character {text} is not understood", token)]
        if name in lexicon.GREEK:
            return [self.made("letter", name, token)]
        return self.command(token, name)

    def command(self, token: Token, name: str) -> list[Item]:
        if name in ("frac", "binom"):
            return [self.made(name, "", token, self.argument(), self.argument())]
        if name == "sqrt":
            degree = self.optional()
            return [self.made("sqrt", "", token, self.whole_argument(), *degree)]
        if name in lexicon.ACCENTS or name in lexicon.FONTS:
            return self.styled(token, name)
        if name in lexicon.TEXTS:
            self.accept("*")
            return self.words(token, name)
        if name in lexicon.SKIPPED:
            self.accept("*")
            self.verbatim()
            kind, text = ("text", "cited") if name.endswith("ref") else ("mark", "space")
            return [self.made(kind, text, token)] * name.endswith(("ref", "hspace", "mspace"))
        if name in lexicon.WRAPPERS:
            inside = self.argument()
            while name.endswith("brace") and (self.accept("^") or self.accept("_")):
                if (label := self.argument()) and (label[0].text == "=" or spelling(label) in ("0", "1", "I")):
                    return [self.made("braced", "", token, inside, label[label[0].text == "=" :])]
                count = tuple(takewhile(lambda item: item.kind in ("letter", "number") or item.marks("+", "-"), label))
                if count and any(item.marks("dots") for item in inside):
                    return [self.made("counted", "", token, inside, count)]
            return _unbraced(inside, token, self.peek() in ("^", "_"), self.tokens[self.at - 1].end)
        if name in ("overset", "stackrel", "underset"):
            script: dict[str, Any] = dict(zip(["sub"], self.optional()))
            note, base = self.argument(), self.argument()
            script["sub" if name == "underset" else "sup"] = note
            script |= {"start": token.start, "end": self.tokens[self.at - 1].end}
            return [*base[:-1], *(replace(last, **script) for last in base[-1:])]
        if name in lexicon.ALTERNATIVES and self.peek() == "<":
            while self.take().text not in (">", ""):
                pass
            return [self.made("bad", "it differs from slide to slide", token)]
        if name == "substack" and self.accept("{"):
            lines = [replace(x, text=",") if x.marks("\\\\") else x for x in self.row(top=True)]
            self.skip_group()
            return lines
        if name == "begin":
            return self.environment(token)
        if name in lexicon.FOREIGN or not name.isalpha():
            return [self.made("bad", f"the command {token.text} is not understood", token)]
        return [self.made("word", name, token)] if name in lexicon.WORDS else self.unknown(token, name)

    def unknown(self, token: Token, name: str) -> list[Item]:
        """A macro from a preamble that we cannot see: bold, to judge by its name, or else a name or a function."""
        letter = _BOLD.sub("", name)
        if not letter and self.peek() == "{":
            return self.styled(token, "mathbf")
        if letter != name and (len(letter) == 1 or letter in lexicon.GREEK):
            return [replace(self.made("letter", letter, token), bold=True)]
        called = [self.made("word", name, token)]
        return [*called, self.made("group", "( )", token, self.argument())] if self.peek() == "{" else called

    def number(self, first: Token) -> Item:
        digits = first.text
        while True:
            ahead = "".join(self.peek(k)[:1] or " " for k in range(7))
            more = re.match(r"[0-9]|\{,\}(?=[0-9])" + (r"|\.[0-9]" if "." not in digits else ""), ahead)
            more = more or (re.match(",", ahead) if "." not in digits and self.has_comma() else None)
            if not more:
                power = re.match(r"[eE][-+]?[0-9]{1,2}(?![0-9])", ahead)
                if power and self.tokens[self.at + power.end() - 1].end - self.tokens[self.at - 1].end == power.end():
                    self.at, digits = self.at + power.end(), f"{Decimal(digits + power[0]):f}"
                return self.made("number", digits, first)
            is_thousands = re.match(r"(\{,\}|,)[0-9]{3}(?![0-9])", ahead) and digits != "0"
            digits += "" if is_thousands else re.sub(r"\{?,\}?", "." * ("." not in digits), more[0])
            self.at += more.end()

    def has_comma(self) -> bool:
        """Whether the comma ahead lies within a number that is being computed with, as in `2 · 1,5`."""
        found = re.match(r",([0-9]+)(?:,[0-9]{3})*(.*)", "".join(self.peek(k) for k in range(12)))
        if not found or self.brackets or self.tokens[self.at].end != self.tokens[self.at + 1].start:
            return False
        before = next((token.text for token in reversed(self.tokens[: self.at]) if not token.text.isdigit()), "")
        is_result = before == "=" and self.peek(-1) == "0" and len(found[1]) > 1
        is_result |= len(found[1]) == 3 and found[2].startswith("-")
        return (before in _ARITHMETIC or found[2].startswith(_ARITHMETIC) or is_result) and found[2][:1] != ","

    def letters(self, first: Token) -> Item:
        """A letter, or a word that was typed without its backslash."""
        run, end, at = first.text, first.end, self.at
        while at < len(self.tokens) and self.tokens[at].text.isalpha() and self.tokens[at].start == end:
            run, end, at = run + self.tokens[at].text, self.tokens[at].end, at + 1
        is_gram = re.match(r"\^\{?(T|\\top|\\math)", "".join(x.text for x in self.tokens[at : at + 3]))  # as LLᵀ is
        word = run[0] if is_gram and run == run[0] * 2 else lexicon.word_at(run)
        self.at += len(word) - 1
        if not word.isascii():
            return self.made("text", word, first)
        return self.made("letter" if len(word) == 1 or word in lexicon.GREEK else "word", word, first)

    def sign(self, first: Token) -> Item:
        text = first.text
        if text + self.peek() in lexicon.SIGNS:
            text += self.take().text
        return self.made("sign", lexicon.SIGNS[text], first)

    def group(self, opener: Token) -> Item:
        self.brackets += 1
        inside = self.row(bracket=opener.text)
        self.brackets -= 1
        if self.peek() in _CLOSERS:
            return self.made("group", f"{opener.text} {self.take().text}", opener, inside)
        if opener.text == r"\{" and inside and inside[0].kind == "table":
            return replace(inside[0], text="cases", start=opener.start)
        return self.made("bad", "a bracket is not closed", opener)

    def styled(self, token: Token, name: str) -> list[Item]:
        is_switch = name == "bf" and self.peek() != "{"  # whoever writes \bf{x} means \mathbf{x}
        inside = self.row(ends=("&", "\\\\", *lexicon.SIGNS)) if is_switch else self.argument()
        whole, style = self.made("group", "", token, inside), lexicon.ACCENTS.get(name) or lexicon.FONTS[name]
        if style == "bold":
            marked = [replace(item, bold=True) for item in inside]
            if not any(item.kind == "sign" for item in inside):  # or each side keeps its own place
                marked = [replace(item, start=token.start, end=whole.end) for item in marked]
            return _unbraced(tuple(marked), token, self.peek() in ("^", "_"), whole.end)
        rest = re.match(r"\\[a-z]+\{(ov|ar|orr?)\}", "".join(map(self.peek, range(6))))
        if rest and style == "bb" and self.take():  # as in \mathbb{C}\mathrm{ov}
            return [self.made("word", spelling(inside) + self.verbatim(), token)]
        if len(inside) == 1 and (inside[0].symbol or inside[0].kind == "number"):
            if style == "bar" and inside[0].sup:  # the mean of the squares, not the square of the mean
                return [replace(whole, accents=(style,))]
            return [replace(inside[0], accents=(style, *inside[0].accents), start=token.start, end=whole.end)]
        if name in lexicon.FONTS and all(item.symbol and item.plain for item in inside):
            return [self.made("word", spelling(inside), token)]
        return [replace(whole, accents=(style,))]

    def words(self, token: Token, name: str) -> list[Item]:
        """Upright text: a name, a remark, or maths in another font."""
        start = self.at
        text = self.row_text(name)
        bare = re.sub(r"\\(?:math|text)[a-z]+|[{}]", "", text).strip()
        if name == "intertext":
            return [self.made("mark", "\\\\", token), self.made("text", text, token), self.made("mark", "\\\\", token)]
        letter = re.sub(r"\\(boldmath|bf|[a-z]+style)|[$\\\s]", "", bare)
        is_unit = name.startswith("text") and self.tokens[start - 2].text.isdigit() and len(bare) == 1
        if is_unit and self.tokens[start].end < self.tokens[start + 1].start:
            return [self.made("word", f"in{bare}", token)]
        if letter.isascii() and letter.isalpha() and (len(letter) == 1 or letter in lexicon.GREEK and "$" in bare):
            font = ("bb",) * (letter == "E" and name in ("operatorname", "mathsf", "mathrm", "rm"))  # an expectation
            is_bold = bool(re.search("bold|bf", name + bare))
            return [replace(self.made("letter", letter, token), accents=font, bold=is_bold)]
        if bare.replace(" ", "") in ("argmax", "argmin"):
            return [self.made("word", "arg", token), self.made("word", bare[-3:], token)]
        is_word = re.fullmatch(r"[A-Za-z](?:[A-Za-z-]|\d(?=[a-z]))+\.?", bare)
        if is_word and bare.lower().rstrip(".") not in lexicon.CONNECTIVES:
            return [self.made("word", bare.rstrip("."), token)]
        if name.startswith(("math", "operator")) and name != "mathnormal" and re.search(r"[\\^_(\d]", bare):
            self.at = start
            return list(self.argument())
        return [self.made("text", bare, token) if bare else self.made("mark", "space", token)]

    def row_text(self, name: str) -> str:
        if name not in ("rm", "sf", "it"):
            return self.verbatim()
        text = ""
        while self.peek().isalpha():
            text += self.take().text
        return text

    def environment(self, token: Token) -> list[Item]:
        name = self.verbatim().rstrip("*")
        if name in ("array", "alignat", "alignedat", "IEEEeqnarray", "subarray"):
            self.verbatim()
        inside = list(self.row(top=True))
        while self.peek() and self.peek() != r"\end":
            inside += [self.made("bad", f"the bracket {self.peek()} closes nothing", self.take()), *self.row(top=True)]
        self.take()
        self.verbatim()
        is_layout = name in ("array", "matrix") and self.depth == 1 and any(item.kind == "sign" for item in inside)
        if is_layout or not re.fullmatch(r"\w*matrix|array|\w?cases", name):
            return inside
        table = self.made("table", "cases" if "cases" in name else "matrix", token, tuple(inside))
        return [self.made("group", r"\lvert \rvert", token, (table,)) if name == "vmatrix" else table]


def _unbraced(inside: Row, opener: Token, scripted: bool, end: int) -> list[Item]:
    if len(inside) == 1:
        return [replace(inside[0], start=opener.start, end=end)]
    is_open = not scripted and any(item.kind == "sign" or item is inside[0] and item.marks("+", "-") for item in inside)
    is_open &= not any(item.marks("|", "given") for item in inside)  # as in \\E{X | Y = y}
    if not inside or is_open or inside[0].text == "arg" and len(inside) == 2:
        return list(inside)
    return [Item("group", "", opener.start, end, (inside,))]


def _with_gaps(row: list[Item]) -> Iterator[Item]:
    """Without an equation's number. A space is a gap only before a short relation: it may also stand among factors."""
    for k, item in enumerate(row):
        before, rest = row[max(k - 1, 0) : k], row[k + 1 : k + 6]
        is_apart = all(not near or near[0].marks("\\\\", "gap", "space") for near in (before, rest))
        if item.marks("space"):
            subject = list(takewhile(lambda later: later.kind != "sign", rest))
            is_short = len(subject) < len(rest) and len([x for x in subject if not x.marks(",")]) in (1, 2)
            is_next = is_short and subject[0].text != "d" and any(x.kind == "sign" for x in row[:k])
            yield from [replace(item, text="gap")] * (is_next and before[0].kind != "word")
        elif not (is_apart and row[1:] and _LABEL.fullmatch(spelling((item,)))):
            yield item


def _with_sums(row: Row) -> Iterator[Item]:
    """A capital Σ or Π is the sign of a sum or a product if it has limits, or stands first before the data."""
    for k, item in enumerate(row):
        is_first = not item.sup and not (k and (row[k - 1].sup or row[k - 1].primes or row[k - 1].text.isupper()))
        if item.kind == "letter" and item.text in ("Sigma", "Pi") and not (item.bold or item.accents):
            is_over_data = spelling(item.sub) in "i" and _DATA.match(spelling(row[k + 1 : k + 3]))
            if "=" in spelling(item.sub) or is_first and is_over_data:
                item = replace(item, kind="word", text="sum" if item.text == "Sigma" else "prod")
        yield item


def _with_infix(row: Row) -> Row:
    for k, item in enumerate(row):
        if item.marks("frac", "binom"):
            return (Item(item.text, "", row[0].start, row[-1].end, (row[:k], row[k + 1 :])),)
    return row


def with_bars(row: Row) -> Row:
    """Pairs plain bars into absolute values and norms. A bar that is left over is the conditioning bar."""
    if any(item.marks("given") and (not item.plain or item in (row[0], row[-1])) for item in row):
        row = tuple(replace(item, text="|") if item.marks("given") else item for item in row)  # no condition
    if not any(item.marks("|", "||") for item in row):
        return row
    done: list[Item] = []
    opened: list[int] = []
    row = _with_double_bars(row)
    for k, item in enumerate(row):
        if item.kind == "sign" or item.marks("\\\\"):
            opened.clear()
        if item.marks("|", "||"):
            expects_operand = not done or done[-1].kind == "sign" or done[-1].marks("+", "-", "/", "*", "|", "||", ",")
            if opened and done[opened[-1]].text == item.text and not expects_operand:
                first = opened.pop()
                brackets = r"\lvert \rvert" if item.text == "|" else r"\lVert \rVert"
                inside = (tuple(done[first + 1 :]),)
                done[first:] = [replace(item, kind="group", text=brackets, start=done[first].start, parts=inside)]
                continue
            if item.plain and (expects_operand or sum(later.marks(item.text) for later in row[k:]) % 2 == 0):
                opened.append(len(done))
        done.append(item)
    return tuple(done)


def _with_double_bars(row: Row) -> Row:
    if not re.fullmatch(r"(?:\.|\|\|)*", "".join("|" if item.marks("|") else "." for item in row)):
        return row
    bars = [k for k, item in enumerate(row) if item.marks("|")]
    firsts, seconds = set(bars[::2]), set(bars[1::2])
    doubled = (replace(i, text="||", start=row[k - 1].start) if k in seconds else i for k, i in enumerate(row))
    return tuple(item for k, item in enumerate(doubled) if k not in firsts)
