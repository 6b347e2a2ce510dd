"""Markdown that GitHub, Jupyter and pandoc all read alike."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from ..formula.breaking import Margin, broken
from .apparatus import settled
from .document import NUMBER_WIDTH, Step
from .layout import filled
from .manuscript import Insert, Manuscript
from .output import Output
from .spans import written

WIDTH = 48.0  # of a line on GitHub, in ems
QUARTO_WIDTH = 38.0  # which may end as a PDF
# A backslash before a bracket would open maths in Jupyter, so a bracket that could start a link becomes an entity.
_SPECIAL = re.compile(r"[\\`*_<$|~^#@]|&(?=\S)|^[->+](?= )")
_LINK = re.compile(r"\[(?=.*\][(\[:{])")


def typeset(manuscript: Manuscript, format: str, target: Path | None) -> Output:
    """With no file to put them beside, the figures go into the text."""
    if format == "qmd":
        from .apparatus.quarto import for_quarto

        page = for_quarto(manuscript, lambda insert: written_out(insert, QUARTO_WIDTH, anchors=True))
    else:
        page = settled(manuscript, lambda insert: written_out(insert, WIDTH), format)
    if target is None:
        for path, data in manuscript.figures.items():
            page = page.replace(f"]({quote(path)})", f"]({data_address(path, data)})")
    return Output((manuscript.front + page).encode(), target, manuscript.figures)


def written_out(insert: Insert, width: float, anchors: bool = False) -> str:
    names = {"document": insert.document, "level": insert.level, "titled": insert.titled}
    return filled("derivation.md.j2", insert.options, width=width, anchors=anchors, **names)


def data_address(name: str, data: bytes) -> str:
    import base64
    import mimetypes

    return f"data:{mimetypes.guess_type(name)[0]};base64,{base64.b64encode(data).decode()}"


def escaped(text: str) -> str:
    return _LINK.sub("&#91;", _SPECIAL.sub(r"\\\g<0>", text))


def text(prose: str) -> str:
    return written(prose, text=escaped, math="${}$".format, code="`{}`".format)


def listing(source: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}text\n{source}\n{fence}"


@lru_cache(maxsize=4096)
def display(step: Step, width: float) -> str:
    lines = broken(step.formulas, Margin(width - NUMBER_WIDTH * bool(step.labels)), step.stop)
    labels = "".join(rf" \label{{{label}}}" for label in step.labels)
    if len(lines) == 1:
        return f"$$\n{f'{lines[0].left} {lines[0].right}'.strip()}{labels}\n$$"
    rows = " \\\\\n".join(f"{line.left} &{line.right}".strip() for line in lines)
    return f"$$\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}{labels}\n$$"


FILTERS = {"text": text, "listing": listing, "display": display}
