"""Where the maths of a text is. In Markdown that is wherever GitHub, Jupyter or pandoc would set it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from .frozen import frozen

DISPLAYS = r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|dmath|IEEEeqnarray|aligned)\*?"
# The last alternative steps over an escaped dollar or backslash.
OPENER = rf"\\begin\s*\{{(?P<environment>{DISPLAYS})\}}|(?P<delimiter>\$\$|\$|\\\[|\\\()|\\[\\$]"
_CLOSERS = {"$$": r"\$\$", r"\[": r"\\\]", r"\(": r"\\\)"}
_HIDDEN = re.compile(
    r"\A---[ \t]*\n(?=[\w-]+:).*?\n(?:---|\.\.\.)[ \t]*$"
    r"|^(?P<margin>[ \t>]*)(?P<fence>`{3,}|~{3,})(?P<language>[^\n`]*)(?P<body>\n.*?)"
    r"(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|<!--.*?(?:-->|\Z)|<(?P<tag>pre|code|script|style)\b.*?(?:</(?P=tag)>|\Z)"
    r"|(?:\$|\{math\})`(?P<inline>[^`\n]+)`\$?|(?<!`)(?P<ticks>`{1,2})(?P<code>[^`\n]+)(?P=ticks)",
    re.S | re.M,
)
_MATH_FENCE = re.compile(r"\s*\{?math\}?\s*")
_DOUBLED = re.compile(r"(?<!\\)\\\\([(\[])(?!\s*-?[\d.]+\s*[a-z]{2}\])(.{1,2000}?)\\\\([)\]])")
_SENTENCE = re.compile(r"^#{1,6} |(?<![\\\w{])(?:[^\W\d_]{2,}[ ,]+){5}", re.M)
_CONTINUED = re.compile(r"^ {0,3}(?:[-*+:~] |\(?\w{1,3}[.)] |\[\^.*\]:|\\begin|\\\[|!!!)", re.M)
_WORDS = re.compile(r"(\\(?:text\w*|mathrm|mathtt|operatorname)\s*\{[^{}]*\})")  # in which \_ is an underscore
_GONE = "\0"  # holds the place of a character that is not seen


@frozen
class Maths:
    """From `start` to `end` it stands with its delimiters. `tex` is without them, and begins at `inside`."""

    kind: Literal["display", "inline"]
    tex: str
    start: int
    inside: int
    end: int


def in_markdown(source: str) -> Iterator[Maths]:
    """Every formula, with its place in the source."""
    padded = _without_listings(_padded(source))
    places = [place for run in re.finditer(f"[^{_GONE}]+", padded) for place in range(*run.span())]
    text, position, opening = padded.replace(_GONE, ""), 0, re.compile(OPENER)
    while opener := opening.search(text, position):
        position = opener.end()
        if found := opened_by(opener, markdown=True):
            position = found.end
            start, inside, last = (places[place] for place in (found.start, found.inside, found.end - 1))
            tex = "".join(part if k % 2 else unescaped(part) for k, part in enumerate(_WORDS.split(found.tex)))
            yield replace(found, tex=tex, start=start, inside=inside, end=last + 1)


@lru_cache(maxsize=8)
def prose(source: str) -> str:
    """Markdown at its own length, with a null for each character of its maths, code and comments."""
    seen, pieces, done = _without_listings(_padded(source)), [], 0
    for formula in in_markdown(source):
        pieces += [seen[done : formula.start], _gone(source[formula.start : formula.end])]
        done = formula.end
    return "".join(pieces) + seen[done:]


def visible(source: str) -> str:
    """Markdown line for line, without its code, comments and quotation marks, and with TeX's own delimiters."""
    return _padded(source).replace(_GONE, "")


def unescaped(tex: str) -> str:
    """Without what an author adds to get a formula past a Markdown processor."""
    return re.sub(r"\\([_*])", r"\1", tex).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def opened_by(opener: re.Match[str], markdown: bool) -> Maths | None:
    """The formula that starts at a match of `OPENER`, unless that is a price or is never closed."""
    text, start, inside, delimiter = opener.string, opener.start(), opener.end(), opener["delimiter"]
    if opener["environment"]:
        closer = re.compile(rf"\\end\s*\{{{re.escape(opener['environment'])}\}}").search(text, inside)
        return Maths("display", text[start : closer.end()], start, start, closer.end()) if closer else None
    if delimiter == "$":
        closer = re.compile(r"((?:\\.|[^$\\\n]|\n(?![ \t]*\n)){1,3000})\$", re.S).match(text, inside)
        if not closer or (markdown and _is_money(closer[1], text[closer.end() : closer.end() + 1])):
            return None
        return Maths("inline", closer[1], start, inside, closer.end())
    closer = re.compile(_CLOSERS[delimiter]).search(text, inside, inside + 100_000) if delimiter else None
    if not closer or _is_prose(tex := text[inside : closer.start()]):
        return None
    return Maths("inline" if delimiter == r"\(" else "display", tex, start, inside, closer.end())


def _padded(source: str) -> str:
    """What `visible` gives, at the length of the source."""
    ticks_are_maths = "```math" in source  # as in Julia's documentation

    def gone(match: re.Match[str]) -> str:
        return _gone(match[0])

    def shown(match: re.Match[str]) -> str:
        if match["fence"] and _MATH_FENCE.fullmatch(match["language"]) and match.end("body") < match.end():
            opening = (_GONE * len(match["margin"]) + "$$").ljust(match.start("body") - match.start(), _GONE)
            body = re.sub(r"(?m)^:\w+:.*$|\$\$", gone, match["body"])
            return opening + body + "$$".rjust(match.end() - match.end("body"), _GONE)
        if match["inline"] or (ticks_are_maths and match["ticks"] == "``"):
            latex = match["inline"] or match["code"]
            if len(latex) + 4 <= len(match[0]):
                return rf"\({latex}".ljust(len(match[0]) - 2, _GONE) + r"\)"
        return gone(match) if "\n" in match[0] else " " + gone(match)[1:]

    text = re.sub(r"(?m)^(?:>[ \t]?)+", gone, _HIDDEN.sub(shown, source))
    return _DOUBLED.sub(lambda found: f"\\{found[1]}{_GONE}{found[2]}{_GONE}\\{found[3]}", text)


def _without_listings(text: str) -> str:
    """An indented paragraph is code, unless it goes on from a list item, a footnote or an open display."""
    paragraphs, continued, in_display = re.split(r"(\n(?:[ \t]*\n)+)", text), False, False
    for k, paragraph in [*enumerate(paragraphs)][::2]:
        if not paragraph.startswith(("    ", "\t")):
            continued = bool(_CONTINUED.search(paragraph)) or continued and paragraph.startswith(" ")
        elif not (continued or in_display):
            paragraphs[k] = _gone(paragraph)
        in_display ^= paragraphs[k].count("$$") % 2 == 1
    return "".join(paragraphs)


def _gone(text: str) -> str:
    return "\n".join(_GONE * len(line) for line in text.split("\n"))


def _is_money(content: str, following: str) -> bool:
    """Whether the text between two dollar signs lies between two prices."""
    lopsided = content[0].isspace() != content[-1].isspace()
    return following.isdigit() or (lopsided and _is_wordy(content)) or _is_prose("\n\n" + content)


def _is_wordy(content: str) -> bool:
    return bool(re.search(r"^\s*\d|\s[^\W\d]{2,}\s", content)) and not re.search(r"[\\=^_<>]", content)


def _is_prose(content: str) -> bool:
    """Whether a delimiter was left unclosed, so that what seems to be maths runs on into the next paragraph."""
    paragraphs = re.split(r"\n[ \t]*\n", re.sub(r"\\(?:[a-z]*text[a-z]*|mbox)\s*\{[^}]*\}", "", content))
    return len(paragraphs) > 1 and any(map(_SENTENCE.search, paragraphs))
