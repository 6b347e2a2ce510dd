"""Model text to tokens. What people paste from notes (θ, σ², ≤, `\\sim`, `\\mathcal{N}`) becomes its plain spelling."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import LimitError, ModelError, Place
from ..formula.names import GREEK

MAX_NAME = 60  # letters
MAX_TOKENS = 100_000  # a plain list of numbers is one token, however long


class Token(NamedTuple):
    """`kind` is `name`, `number`, `list` (of plain numbers, after `=`), `end` (of a statement), or the text itself."""

    kind: str
    text: str
    place: Place
    entries: Any = None


_SPELLINGS = {
    "*": r"× · ⋅ ∙ ∗ \cdot \times \ast",
    "-": "− – — ‐ ‑",
    "/": "÷ ∕ ⁄",
    "^": "**",
    "'": r"′ ’ ᵀ ⊤",
    "~": r"∼ ˜ \sim",
    "<=": r"≤ ⩽ ≦ \le \leq \leqslant",
    ">=": r"≥ ⩾ ≧ \ge \geq \geqslant",
    "!=": r"≠ \ne \neq",
    "<": r"\lt",
    ">": r"\gt",
    "=": ":= ==",
    "|": r"∣ \mid \vert \lvert \rvert",
    "..": r"... … ⋯ \dots \ldots \cdots",
    "{": r"\{ \lbrace",
    "}": r"\} \rbrace",
    "in": r"∈ \in",
    "inf": r"∞ \infty oo",
    "sqrt": "√",
    "frac": r"\dfrac \tfrac",
    "binomial": r"\binom",
    "epsilon": r"\varepsilon",
    "theta": r"\vartheta",
    "phi": r"\varphi",
}
_PLAIN = {spelling: plain for plain, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_PLAIN |= {letter: name.removeprefix("var") for name, letter in GREEK.items()}
_COMMANDS = {
    *["frac", "sqrt", "exp", "log", "ln", "sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "det", "max", "min"],
    *GREEK,
}
_PLAIN |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo"))  # Greek letters that look Latin
_OPENING = {")": "(", "]": "[", "}": "{"}
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙₜ"
_GREEK = "α-ωΑ-Ωµϵϑϕ"
_TOKEN = re.compile(
    rf"""
      (?P<skip>[^\S\n]+ | \#.* | [$&\u200b\ufeff\x1a] | \\[,;:!\ ()\[\]]
        | \\(?:left|right|q?quad|[bB]igg?[lr]?|displaystyle)(?![A-Za-z])
        | (?:,[ ]*)?(?:\\(?:text|mathrm)\{{\s*i\.?i\.?d\.?\s*\}} | (?:iid|i\.i\.d|independently)\b\.?))
    | (?P<end>[;；\n] | \\\\)
    | (?P<tilde>\\(?:overset|stackrel)\s*\{{[^\n~]{{0,40}}?\}}\s*(?:\{{\s*\\sim\s*\}} | \\sim\b))
    | (?P<prime>\^\s*(?:\\top\b | \\intercal\b | \{{\s*\\(?:top|intercal|mathsf\s*\{{?T\}}?)\s*\}} | ⊤))
    | (?P<bar>\\(?:bar|overline)\s*(?:\{{\s*[A-Za-z]\s*\}} | \b[A-Za-z]\b) | [A-Za-z][\u0304\u0305] | [ȳȲ])
    | (?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)? | \.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    | (?P<raised>[{_RAISED}]+)
    | \\[dt]?frac\s*(?P<fraction>[0-9]{{2}}) | (?P<vulgar>[¼-¾⅐-⅞])
    | (?:\\(?:math(?:cal|rm|bf|sf|it|bb)|text(?:rm|bf)?|operatorname|boldsymbol|bm|vec)(?![A-Za-z])\s*
            (?:\{{\s*(?P<styled>\\?[A-Za-z]+)\s*\}} | (?P<unbraced>\\[A-Za-z]+ | [A-Za-z]))
        | (?P<name>(?:\\[A-Za-z]+ | [{_GREEK}] | [^\W\d{_GREEK}_ᵀ{_RAISED}{_LOWERED}]+)(?:[0-9][A-Za-z0-9]*)?))
      (?P<square>(?:\^2 | \^\{{2\}} | ²)(?=[_{_LOWERED}]))?
      (?P<subscript>(?:_(?:[A-Za-z0-9]+ | \{{[A-Za-z0-9]+\}}))+ | [{_LOWERED}]+)?
    | (?P<underscored>_\w+)
    | (?P<sign>\*\* | [<>!:=]= | \.\.\.? | \\[{{}}] | .)
    """,
    re.VERBOSE,
)
_LIST = re.compile(r"\s*(\[[-−+0-9.eE,\s\[\]]*\])(?=[^\S\n]*(?:[;#,.]|$))", re.MULTILINE)
_DECIMAL_COMMA = re.compile(r"(?<![0-9.])([0-9]+,0[0-9]+)|^\[-?([0-9]+,[0-9]+)(?:, +-?[0-9]+,[0-9]+)+\]")


def tokenize(text: str, file: str = "", first_line: int = 1) -> list[Token]:
    """Every statement closes with an `end` token, and its brackets are balanced."""
    tokens: list[Token] = []
    brackets: list[Token] = []
    for token in _scan(text + "\n", file, first_line):
        if token.kind in ("(", "[", "{"):
            brackets.append(token)
        elif token.kind in _OPENING:
            if not brackets:
                raise ModelError(f"this `{token.kind}` closes no `{_OPENING[token.kind]}`", token.place)
            brackets.pop()
        elif token.kind == "end" and brackets:
            if token.text == "\n":
                continue
            token = token._replace(kind=token.text)
        if token.kind != "end" or tokens and tokens[-1].kind != "end":
            tokens.append(token)
        if len(tokens) > MAX_TOKENS:
            raise LimitError(f"the model is longer than the limit of {MAX_TOKENS:,} symbols", token.place)
    if brackets:
        closing = next(sign for sign, opening in _OPENING.items() if opening == brackets[-1].kind)
        raise ModelError(f"this `{brackets[-1].kind}` is never closed: a `{closing}` is missing", brackets[-1].place)
    return tokens


def plain_name(text: str) -> str:
    """`theta` for `θ`, `sigma^2` for `σ²` and `b_0` for `b[0]`. What is no name stays as it is."""
    if len(text) > MAX_NAME or "=" in text:
        return text
    words = "".join(token.text for token in _scan(f"{text}\n", "", 1)).strip()
    words = re.sub(r"\[(\d+)\]", r"_\1", words)
    return words if re.fullmatch(r"[A-Za-z]\w*(\^2)?", words) and not re.search(r"[\s#$&]", text) else text


def _scan(text: str, file: str, line: int) -> Iterator[Token]:
    position = start = 0
    source = text[: text.index("\n")]
    while match := _TOKEN.match(text, position):
        place = Place(file, line, position - start + 1, source)
        yield from (Token(kind, word, place) for kind, word in _words(match))
        end = match.end()
        if match["sign"] == "=" and (numbers := _LIST.match(text, end)) and (entries := _entries(numbers[1], place)):
            yield Token("list", "[…]", place, entries)
            end = numbers.end()
        if breaks := text.count("\n", position, end):
            line, start = line + breaks, text.rindex("\n", position, end) + 1
            source = text[start : text.find("\n", start)]
        position = end


def _entries(text: str, place: Place) -> list[Any]:
    """The numerals of a plain list, read at the speed of JSON; any other list is left to the parser."""
    text = text.replace("−", "-")
    if "," not in text:  # a pasted column, or a list as MATLAB and NumPy print it
        text = re.sub(r"(?<=[0-9.\]])\s+(?=[-+]?[0-9.\[])", ",", text)
    elif doubt := re.search(r"[0-9.]\s+[-+][0-9.][0-9.]*", text):
        raise ModelError(f"a comma seems to be missing before `{doubt[0].split()[-1]}`", place)
    elif doubt := _DECIMAL_COMMA.search(text):
        advice = "write decimals with a point, no thousands separators, and a space after each comma of the list"
        raise ModelError(
            f"the comma in `{doubt[1] or doubt[2]}` could be a separator or part of a number; {advice}", place
        )
    try:
        return list(json.loads(text, parse_int=str, parse_float=str))
    except (ValueError, RecursionError):
        return []


def _words(match: re.Match[str]) -> list[tuple[str, str]]:
    if match["end"]:
        return [("end", _normal(match["end"]))]
    if match["tilde"] or match["prime"]:
        return [("~", "~")] if match["tilde"] else [("'", "'")]
    if match["number"]:
        return [("number", match["number"].replace("−", "-"))]
    if match["bar"]:
        letter = re.findall("[A-Za-z]", unicodedata.normalize("NFD", match["bar"]))[-1]
        return [("name", "mean"), ("(", "("), ("name", letter), (")", ")")]
    if digits := match["fraction"] or match["vulgar"] and _normal(match["vulgar"]).split("⁄"):
        return [("(", "("), ("number", digits[0]), ("/", "/"), ("number", digits[1]), (")", ")")]
    if match["raised"]:
        power = _normal(match["raised"])
        signs = [("-", "-")] * power.count("−")
        return [("^", "^"), *signs, ("number", power.replace("−", "") or "1")]
    if word := match["styled"] or match["unbraced"] or match["name"] or match["underscored"] or match["sign"]:
        return [_word(word, match["subscript"] or ""), *[("^", "^"), ("number", "2")] * bool(match["square"])]
    return []


def _word(written: str, subscript: str) -> tuple[str, str]:
    word = _PLAIN.get(written) or _normal(written)
    stem = word.rstrip("0123456789")
    plain = _PLAIN.get(stem, stem)
    if plain[1:] in _COMMANDS or plain[1:2].isupper():  # a capital is most often an author's macro for a family
        plain = plain.removeprefix("\\")
    word = plain + word[len(stem) :]
    if not word.isidentifier() or word == "_":
        return word, word
    subscript = re.sub("[{}]", "", _normal(subscript)).removeprefix("_")
    return "name", f"{word}_{subscript}" if subscript else word


def _normal(text: str) -> str:
    """𝒩 as N, µ as μ, ² as 2."""
    return unicodedata.normalize("NFKC", text)
