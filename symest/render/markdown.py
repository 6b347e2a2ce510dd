"""Markdown that GitHub, Jupyter and pandoc all read alike."""

from __future__ import annotations

import re

from ..formula.breaking import Margin, broken
from .document import Step
from .spans import written

# A backslash before a bracket would open maths in Jupyter, so a bracket that could start a link becomes an entity.
_SPECIAL = re.compile(r"[\\`*_<$|~^#@]|&(?=\S)|^[->+](?= )")
_LINK = re.compile(r"\[(?=.*\][(\[:{])")


def escaped(text: str) -> str:
    return _LINK.sub("&#91;", _SPECIAL.sub(r"\\\g<0>", text))


def text(prose: str) -> str:
    return written(prose, text=escaped, math="${}$".format, code="`{}`".format)


def listing(source: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}text\n{source}\n{fence}"


def display(step: Step, width: float) -> str:
    lines = broken(step.formulas, Margin(width), step.stop)
    if len(lines) == 1:
        return f"$$\n{f'{lines[0].left} {lines[0].right}'.strip()}\n$$"
    rows = " \\\\\n".join(f"{line.left} &{line.right}".strip() for line in lines)
    return f"$$\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\n$$"


FILTERS = {"text": text, "listing": listing, "display": display}
