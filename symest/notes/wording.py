"""Formulas and values, as they are shown to the author."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ..formula import tree as t
from ..formula.latex import latex
from ..formula.tree import Formula, Name
from ..formula.unicode import unicode

_PRINTED = {":=": "=", "gets": "=", "other": "sim"}  # for the signs that only notes have


def is_written(text: str) -> bool:
    """Whether the author wrote this name; others stand in for a range or a region that was not read."""
    return not re.search(r"[?#' ]|plusminus", text)


def typeset(formula: Formula) -> str:
    """LaTeX, with labels that the author raised, as in `u^{(t)}`, put back above."""
    raised: dict[str, str] = {}

    def stand_in(node: Formula) -> Formula:
        if isinstance(node, t.Relation):
            node = replace(node, signs=tuple(_PRINTED.get(sign, sign) for sign in node.signs))
        if not isinstance(node, Name):
            return node.map(stand_in)
        text = node.text.replace("'", "")
        if text.startswith("#"):
            return Name("Unwritten")
        if text.startswith("inverse:"):
            text = text.removeprefix("inverse:") + "_^-1"
        if text.startswith("delta:"):
            return t.Mul((Name("Delta"), stand_in(Name(text.removeprefix("delta:"), node.bold))))
        below, _, above = text.partition("^")
        if not above:
            return Name(text, node.bold)
        mark = f"Raised{chr(97 + len(raised) % 26) * (1 + len(raised) // 26)}"
        label = above if above in ("+", "-", "-1") else f"({above})"
        raised[rf"\mathrm{{{mark}}}"] = f"{{{latex(Name(below.rstrip('_,'), node.bold))}^{{{label}}}}}"
        return Name(mark)

    printed = latex(stand_in(formula))
    for mark, written in raised.items():
        printed = printed.replace(mark, written)
    return " ".join(re.sub(r" ?= ?1\}\^\{\\mathrm\{Unwritten\}", "", printed).split())


def spoken(formula: Formula) -> str:
    return unicode(typeset(formula))


def shown(value: Any) -> str:
    """A number, or a vector or matrix of them: as a plain fraction if it is one."""
    if isinstance(rows := value.tolist() if hasattr(value, "tolist") else value, Sequence):
        if all(isinstance(row, Sequence) for row in rows) and len(rows[0]) > 1:
            return "[" + "; ".join(", ".join(map(shown, row)) for row in rows) + "]"
        return "(" + ", ".join(shown(row[0] if isinstance(row, Sequence) else row) for row in rows) + ")"
    size = float(value)
    if abs(size) < 1e4:
        near = Fraction(size).limit_denominator(400)
        if abs(near - size) <= 2e-7 * abs(size) * min(1, 40 / near.denominator):
            return str(near)
    return f"{size:.6g}"


def listed(point: Mapping[str, str]) -> str:
    """Its keys are names, or formulas that are already spelt for people."""
    names = (name if set("([/") & set(name.partition("_")[0]) else spoken(Name(name)) for name in point)
    return ", ".join(f"{name} = {value}" for name, value in zip(names, point.values()))
