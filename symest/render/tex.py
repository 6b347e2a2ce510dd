"""LaTeX that pdflatex, xelatex and lualatex all compile."""

from __future__ import annotations

import re
import unicodedata

from ..formula.atoms import atoms
from ..formula.breaking import Margin, broken, ems
from ..formula.unicode import ABOVE, BELOW, SYMBOLS
from .columns import wrapped_widths
from .document import NUMBER_WIDTH, Step, Table
from .fonts import HANGUL
from .spans import rewritten, written

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "_%&#${}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "`": r"\textasciigrave{}"}
)
# The text fonts have no Greek and few signs, so these are set as maths.
_AS_MATH = {
    **{sign: command for command, sign in SYMBOLS.items() if sign not in ("ο", "…")},
    **{
        small: f"{{}}^{{{plain.replace('−', '-')}}}"
        for plain, small in ABOVE.items()
        if plain.isascii() or plain == "−"
    },
    **{small: f"{{}}_{{{plain.replace('−', '-')}}}" for plain, small in BELOW.items()},
    **{"ο": "o", "ϕ": r"\phi", "ϵ": r"\epsilon", "√": r"\surd", "∼": r"\sim", "′": "{}'", "ℝ": r"\mathbb{R}"},
    "□": r"\square",
    **{"⇒": r"\Rightarrow", "⇔": r"\Leftrightarrow", "←": r"\leftarrow", "≡": r"\equiv", "ℕ": r"\mathbb{N}"},
}
_GLYPHS = str.maketrans({sign: rf"\ensuremath{{{latex}}}" for sign, latex in _AS_MATH.items() if ord(sign) > 0xFF})
_LONG = 15  # ems of a formula in a sentence
_TALL = 8  # rows of a matrix that may not fit on a slide
_LATIN = re.compile("[\x00-\u017e–—‘’“”„…•€™†‡‰]")


def escaped(text: str) -> str:
    return text.translate(_ESCAPES)


def text(prose: str) -> str:
    return written(prose, text=escaped, math=_inline, code=lambda code: rf"\texttt{{{_typed(code)}}}")


def _inline(latex: str) -> str:
    """TeX never breaks a formula at a comma unless it is told that it may."""
    if re.fullmatch(r"\\eqref\{.*\}", latex):
        return latex
    return "${}$".format(latex.replace(", ", r",\allowbreak ") if ems(atoms(latex)) > _LONG else latex)


def with_glyphs(latex: str) -> str:
    return unicodedata.normalize("NFC", latex).translate(_GLYPHS)


def missing_glyphs(latex: str) -> str:
    """The characters for which the preamble loads no font."""
    return "".join(dict.fromkeys(HANGUL.sub("", _LATIN.sub("", latex))))


def _typed(code: str) -> str:
    """With straight quotes, no ligatures, and a place to break in any long run."""
    words = [re.findall(".{1,40}", word) for word in code.expandtabs(4).split(" ")]
    typed = " ".join(r"\allowbreak{}".join(map(escaped, word)) for word in words)
    return re.sub("(?<![^ ]) ", "~", re.sub(r"([-,])(?=\1)", r"\1{}", typed.replace("'", r"\textquotesingle{}")))


def listing(source: str) -> str:
    """Not `verbatim`, which neither wraps nor holds Greek, and which a comment could end."""
    lines = "\n".join(rf"\hangindent=2em {_typed(line) or '~'}\par" for line in source.splitlines())
    return f"\\begin{{flushleft}}\\small\\ttfamily\\frenchspacing\\parskip=0pt\n{lines}\n\\end{{flushleft}}"


def display(step: Step, width: float) -> str:
    lines = broken(step.formulas, margin := Margin(width - NUMBER_WIDTH * bool(step.labels)), step.stop)
    rows = " \\\\\n".join(f"  {f'{line.left} &{line.right}'.strip()}" for line in lines)
    body = f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"
    if not margin.holds(lines) or any(line.right.count("\\\\") >= _TALL for line in lines):
        body = f"\\shrunk{{${body}$}}"
    elif len(lines) == 1:
        body = f"  {f'{lines[0].left} {lines[0].right}'.strip()}"
    elif not step.labels:
        return f"\\begin{{align*}}\n{rows}\n\\end{{align*}}"
    if not step.labels:
        return f"\\[\n{body}\n\\]"
    own, *others = step.labels  # amsmath allows an equation only one \label, but keeps LaTeX's own
    aliases = "".join(rf"\csname ltx@label\endcsname{{{label}}}" for label in others)
    return f"\\begin{{equation}}\\label{{{own}}}{aliases}\n{body}\n\\end{{equation}}"


def table_row(cells: tuple[str, ...]) -> str:
    """A row is only as high as its contents, so a tall formula brings its own room above and below."""
    return " & ".join(text(rewritten(cell, _with_room)) for cell in cells)


def _with_room(latex: str) -> str:
    return latex + r"\vphantom{\Bigg|}" * (r"\dfrac" in latex)


def column_types(table: Table, width: float) -> str:
    sizes = wrapped_widths((table.header, *table.rows), width)
    return "".join(rf">{{\raggedright\arraybackslash}}p{{{size:.0f}em}}" if wraps else "l" for size, wraps in sizes)


FILTERS = {function.__name__: function for function in (text, listing, display, table_row, column_types)}
