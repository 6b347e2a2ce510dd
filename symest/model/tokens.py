"""Model text to tokens. What people paste from notes (θ, σ², ≤, `\\sim`, `\\mathcal{N}`) becomes its plain spelling."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import LimitError, ModelError, Place
from ..formula.names import GREEK

MAX_TOKENS = 100_000  # a plain list of numbers is one token, however long


class Token(NamedTuple):
    """`kind` is `name`, `number`, `list` (of plain numbers, after `=`), `end` (of a statement), or the sign itself."""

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
_OPENING = {")": "(", "]": "[", "}": "{"}
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙₜ"
_TOKEN = re.compile(
    rf"""
      (?P<skip>[^\S\n]+ | \#.* | [$&\u200b\ufeff] | \\(?:[,;:!\ ()\[\]] | (?:left|right|q?quad|[bB]igg?[lr]?)(?![A-Za-z])))
    | (?P<end>[;\n] | \\\\)
    | (?P<tilde>\\(?:overset|stackrel)\s*\{{[^\n~]{{0,40}}?\}}\s*\{{?\s*\\sim\b\s*\}}? | (?:iid|i\.i\.d\.?)\s*(?:[~∼]|\\sim\b)
        | (?:[~∼]|\\sim\b)\s*(?:iid\b|i\.i\.d\.?))
    | (?P<prime>\^\s*(?:\\top\b | \\intercal\b | \{{\s*\\(?:top|intercal|mathsf\s*\{{?T\}}?)\s*\}} | ⊤))
    | \\(?:math(?:cal|rm|bf|sf|it|bb)|text(?:rm|bf)?|operatorname|boldsymbol|bm)
        (?:\s*\{{\s*(?P<styled>\\?[A-Za-z]+)\s*\}} | \s*(?=\\) | \s+)
    | (?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)? | \.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    | (?P<raised>[{_RAISED}]+)
    | (?P<name>(?:\\[A-Za-z]+ | [α-ωΑ-Ωµϵϑϕ] | [^\W\dα-ωΑ-Ωµϵϑϕ_ᵀ{_RAISED}{_LOWERED}]+)[0-9]*(?:(?<=[0-9])[A-Za-z][A-Za-z0-9]*)?)
        (?P<subscript>(?:_(?:[A-Za-z0-9]+ | \{{[A-Za-z0-9]+\}}))+ | [{_LOWERED}]+)?
    | (?P<underscored>_\w+)
    | (?P<sign>\*\* | [<>!:=]= | \.\.\.? | \\[{{}}] | .)
    """,
    re.VERBOSE,
)
_LIST = re.compile(r"\s*(\[[-+0-9.eE,\s\[\]]*\])(?=[^\S\n]*(?:[;#]|$))", re.MULTILINE)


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
            break
        tokens.append(token)
        if len(tokens) > MAX_TOKENS:
            raise LimitError(f"the model is longer than the limit of {MAX_TOKENS:,} symbols", token.place)
    if brackets:
        closing = next(sign for sign, opening in _OPENING.items() if opening == brackets[-1].kind)
        raise ModelError(f"this `{brackets[-1].kind}` is never closed: a `{closing}` is missing", brackets[-1].place)
    return tokens


def plain_name(text: str) -> str:
    """`theta` for `θ`, `sigma^2` for `σ²` and `b_0` for `b[0]`. What is no name stays as it is."""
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
        if match["sign"] == "=" and (numbers := _LIST.match(text, end)) and (entries := _entries(numbers[1])):
            yield Token("list", "[…]", place, entries)
            end = numbers.end()
        if breaks := text.count("\n", position, end):
            line, start = line + breaks, text.rindex("\n", position, end) + 1
            source = text[start : text.find("\n", start)]
        position = end


def _entries(text: str) -> list[Any]:
    """The numerals of a plain list, read at the speed of JSON; any other list is left to the parser."""
    try:
        return list(json.loads(text, parse_int=str, parse_float=str))
    except (ValueError, RecursionError):
        return []


def _words(match: re.Match[str]) -> list[tuple[str, str]]:
    if match["end"]:
        return [("end", match["end"])]
    if match["tilde"] or match["prime"]:
        return [("~", "~")] if match["tilde"] else [("'", "'")]
    if match["number"]:
        return [("number", match["number"].replace("−", "-"))]
    if match["raised"]:
        power = _normal(match["raised"])
        signs = [("-", "-")] * power.count("−")
        return [("^", "^"), *signs, ("number", power.replace("−", "") or "1")]
    if word := match["styled"] or match["name"] or match["underscored"] or match["sign"]:
        word = _PLAIN.get(word) or _PLAIN.get(_normal(word), _normal(word))
        stem = word.rstrip("0123456789")
        word = _PLAIN.get(stem, stem).lstrip("\\") + word[len(stem) :] or word
        subscript = re.sub("[{}]", "", _normal(match["subscript"] or "")).removeprefix("_")
        if word.isidentifier() and word != "_":
            return [("name", f"{word}_{subscript}" if subscript else word)]
        return [(word, word)]
    return []


def _normal(text: str) -> str:
    """𝒩 as N, µ as μ, ² as 2."""
    return unicodedata.normalize("NFKC", text)
