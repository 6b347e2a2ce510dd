"""Counter-examples and corrections, as they are shown to the author."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ..formula import tree as t
from ..formula import values as v
from ..formula.latex import latex
from ..formula.tree import Formula, Name
from ..formula.unicode import unicode
from ..judge.claims import Verdict
from .names import renamed
from .report import Finding


def typeset(formula: Formula) -> str:
    """LaTeX, with labels that the author raised, as in `u^{(t)}`, put back above."""
    raised: dict[str, str] = {}

    def stand_in(name: Name) -> Formula:
        text = name.text.removeprefix("whole:").replace("'", "")
        if text.startswith("#"):
            return Name("Unwritten")
        if text.startswith("inverse:"):
            text = text.removeprefix("inverse:") + "_^-1"
        below, _, above = text.partition("^")
        if not above:
            return Name(text, name.bold)
        mark = f"Raised{chr(97 + len(raised) % 26) * (1 + len(raised) // 26)}"
        label = above if above in ("+", "-", "-1") else f"({above})"
        raised[rf"\mathrm{{{mark}}}"] = f"{{{latex(Name(below.rstrip('_,'), name.bold))}^{{{label}}}}}"
        return Name(mark)

    printed = latex(renamed(_without_other_signs(formula), stand_in))
    for mark, written in raised.items():
        printed = printed.replace(mark, written)
    return " ".join(re.sub(r" ?= ?1\}\^\{\\mathrm\{Unwritten\}", "", printed).split())


def _without_other_signs(formula: Formula) -> Formula:
    if isinstance(formula, t.Relation):
        formula = replace(formula, signs=tuple({":=": "=", "other": "sim"}.get(sign, sign) for sign in formula.signs))
    return formula.map(_without_other_signs)


def spoken(formula: Formula) -> str:
    return unicode(typeset(formula))


def shown(value: v.Value) -> str:
    if isinstance(value, v.ScaledIdentity):
        return f"{shown(value.scale)} I"
    if isinstance(value, v.Matrix):
        if value.shape[1] == 1:
            return shown(value.entries)
        return "[" + "; ".join(", ".join(map(shown, row)) for row in value.rows) + "]"
    if isinstance(value, Sequence):
        return "(" + ", ".join(map(shown, value)) + ")"
    if type(value) is not Fraction and 1e-4 < abs(value) < 1e4:  # a derivative or an integral may be a plain fraction
        near = Fraction(float(value)).limit_denominator(1000)
        value = near if abs(float(near) / float(value) - 1) < 1e-11 else value
    if type(value) is Fraction and max(abs(value.numerator), value.denominator) < 10_000:
        return str(value)
    return str(v.precision.mp.nstr(v.real(value), 5)).removesuffix(".0")


def _point(values: Mapping[str, v.Value]) -> dict[str, str]:
    """Sizes come first, and the names that stand in for something unwritten are left out."""
    named = {name.removeprefix("whole:"): value for name, value in values.items() if not re.search(r"[? #]", name)}
    order = sorted(named, key=lambda name: (name not in ("n", "N"), not v.is_scalar(named[name]), name.lower()))
    return {name: shown(named[name]) for name in order}


def _listed(point: Mapping[str, str]) -> str:
    return ", ".join(f"{spoken(Name(name))} = {value}" for name, value in point.items())


def refutation(
    finding: Finding, verdict: Verdict, reason: str, left: str = "the left side", right: str = "the right side"
) -> Finding:
    """The finding made `wrong`, with the judge's counter-example.

    Where the verdict compares two points, `left` names what should have stayed constant, and `right` is empty.
    """
    point, (first, second, *_) = _point(verdict.counterexample), [*map(shown, verdict.sides), "not a real number"]
    if verdict.moved and not right:
        witness = f"{left} is {first}, but at {_listed(_point(verdict.moved))} it is {second}"
    else:
        point |= _point(verdict.moved)
        witness = f"{left} is {first} and {right} is {second}"
    witness = f"at {_listed(point)} {witness}" if point else witness
    return replace(finding, verdict="wrong", reason=reason, counterexample=point, witness=witness)
