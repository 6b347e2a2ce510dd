"""Markdown with maths as HTML, in which all of the user's text is escaped and each formula waits for the typesetter."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from markdown_it import MarkdownIt

Step = Mapping[str, Any]  # as in symest's JSON

STANDINGS = {
    "proved": "The two sides were reduced to the same thing exactly.",
    "sampled": "The two sides agree in high precision at random points.",
    "given": "A definition, an assumption, or an equation being imposed.",
    "cited": "A standard theorem, which is quoted and not proved here.",
}
_DISPLAYS = r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|aligned)\*?"
_MATHS = re.compile(
    r"^(?P<fence>`{3,}|~{3,})(?:\s*\{?math\}?\s*\n(?P<display1>.*?)|.*?)^(?P=fence)[`~]*[ \t]*$"
    r"|\$`(?P<inline1>[^`\n]+)`\$|`[^`\n]+`|<!--.*?-->"
    rf"|(?P<display2>\\begin\{{(?P<name>{_DISPLAYS})\}}.*?\\end\{{(?P=name)\}})"
    r"|\$\$(?P<display3>.+?)\$\$|\\\[(?P<display4>.+?)\\\]|\\\((?P<inline2>.+?)\\\)"
    r"|\\[\\$`]|\$(?P<inline3>(?:\\.|[^$\\\n]|\n(?![ \t]*\n))+)\$(?!\d)",
    re.DOTALL | re.MULTILINE,
)
_SLOT = re.compile("[\ue000\ue002](\\d+)\ue001")  # the place of an inline formula, or of a display
_BLOCK_END = re.compile("(?=</(?:p|li|td|th|h\\d)>|\ue002)")
_BREAKS = {"=", "<", ">", "+", "-", r"\le", r"\ge", r"\approx", r"\propto", r"\qquad"}
SHORT = 40  # characters of a formula that is kept in one piece


@dataclass(frozen=True)
class Formula:
    """It stands from `start` to `end` of its text, with its delimiters."""

    tex: str
    display: bool
    start: int
    end: int


def formulas(text: str) -> Iterator[Formula]:
    for found in _MATHS.finditer(text):
        for name, tex in found.groupdict().items():
            if tex and name.startswith(("display", "inline")):
                yield Formula(tex, name.startswith("display"), *found.span())


def maths(tex: str, display: bool = False) -> str:
    kind = " display" if display else " short" * (len(tex) <= SHORT)
    return f'<span class="maths{kind}">{escape(tex.strip())}</span>'


def message(text: str) -> str:
    """As a sentence, unless it starts with a symbol; and with what stands between backticks as code."""
    text = re.sub("^(?:a [a-z]|[a-z]{2})", lambda start: start[0].capitalize(), text)
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))


def sheet(
    text: str, found: Sequence[Formula], written: Sequence[tuple[str, str]], prose: Callable[[str], str] = str
) -> str:
    """`written` has each formula's HTML, and what is to follow its paragraph. `prose` makes Markdown of the rest."""
    text, pieces, done = re.sub("[\ue000-\ue002]", " ", text), [], 0
    for position, formula in enumerate(found):
        pieces += [text[done : formula.start], "\ue002" if formula.display else "\ue000", f"{position}\ue001"]
        done = formula.end
    page = _markdown().render(prose("".join([*pieces, text[done:]])))
    blocks = (block + "".join(written[int(k)][1] for k in _SLOT.findall(block)) for block in _BLOCK_END.split(page))
    page = _SLOT.sub(lambda slot: written[int(slot[1])][0], "".join(blocks))
    return page.replace("<table>", '<div class="wide"><table>').replace("</table>", "</table></div>")


def _markdown() -> MarkdownIt:
    """With no raw HTML, and no link or image: either could tell another host what is being read."""
    reader = (
        MarkdownIt("commonmark", {"html": False, "typographer": True}).enable(["table", "smartquotes"]).disable("code")
    )
    reader.add_render_rule("link_open", lambda *_: "")
    reader.add_render_rule("link_close", lambda *_: "")
    reader.add_render_rule("image", lambda _, tokens, k, *__: f"<em>{escape(tokens[k].content)}</em>")
    reader.add_render_rule("fence", lambda _, tokens, k, *__: f"<pre>{escape(tokens[k].content)}</pre>")
    return reader


def derivation_sheet(markdown: str, steps: Sequence[Step]) -> str:
    """Each display that is a step has its standing beside it. One that joins several steps has none."""
    found = list(formulas(markdown))
    displays = [formula for formula in found if formula.display]
    if len(displays) == len(steps):
        standings = {formula: step["check"] for formula, step in zip(displays, steps)}
    else:
        checks: dict[str, set[str]] = {}
        for step in steps:
            checks.setdefault(_unbroken(step["latex"]), set()).add(step["check"])
        standings = {each: min(seen) for each in displays if len(seen := checks.get(_unbroken(each.tex), ())) == 1}

    def written(formula: Formula) -> str:
        if not formula.display:
            return maths(formula.tex)
        check = standings.get(formula)
        mark = (
            f'<span class="mark {escape(check)}" title="{STANDINGS.get(check, "")}">{escape(check)}</span>'
            if check
            else ""
        )
        return f'<span class="step">{maths(_breakable(formula.tex), True)}<span class="margin">{mark}</span></span>'

    return sheet(markdown, found, [(written(formula), "") for formula in found])


def _breakable(tex: str) -> str:
    """In groups, so that a narrow screen breaks it only as a book would: before a sign that is outside all brackets."""
    pieces, groups, brackets, after_operand = [""], 0, 0, False
    for token in re.findall(r"\\[a-zA-Z]+|\\.|.", tex.strip(), re.DOTALL):
        groups += (token in ("{", r"\left", r"\begin")) - (token in ("}", r"\right", r"\end"))
        brackets += (token in ("(", "[", r"\lvert", r"\lVert")) - (token in (")", "]", r"\rvert", r"\rVert"))
        stranded = token != r"\qquad" and not pieces[-1].startswith("{}") and len(pieces[-1]) <= SHORT  # a left side
        if token in _BREAKS and after_operand and not (groups or brackets or stranded):
            pieces += [token, ""] if token == r"\qquad" else ["{}" + token]
        else:
            pieces[-1] += token
        if not token.isspace():
            after_operand = token not in (*_BREAKS, "^", "_", r"\not", r"\to", r"\cdot")
    return tex if r"\tag" in tex else r"\allowbreak".join(f"{{{piece}}}" for piece in pieces)


def _unbroken(tex: str) -> str:
    """Without what breaking it into lines and ending its sentence add."""
    return re.sub(r"\\(?:begin|end)\{aligned\}|\\tag\{.*?\}|\\q?quad|\\\\|\{\}|[&\s]", "", tex).rstrip(".,")
