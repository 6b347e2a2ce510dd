"""Sends each step to the check that its sign calls for."""

from __future__ import annotations

from ...formula import tree as t
from ..meaning.definitions import is_head
from ..report import Finding
from . import equalities, inequalities, laws
from .step import Step

_IMPOSED = ("def", "!", "triangle", "delta", "set")  # written over the sign


def decide(step: Step) -> Finding:
    left, right = step.left.formula, step.right.formula
    if step.right.side.passage.switched_off:
        return step.finding("unchecked", "checking is switched off here")
    if step.sign in (":=", "in", "!=") or step.right.note.lower() in _IMPOSED:
        return step.finding("given", "a definition or a condition")
    if step.line.statement.hypothesis:
        return step.finding("given", "a hypothesis")
    if step.line.statement.aside and step.place == 1 and (left is None or is_head(left) or isinstance(left, t.Listing)):
        return step.finding("given", "a condition or a definition")
    if step.sign == "sim":
        return laws.decide(step)
    if left is None or right is None:
        return step.finding("unchecked", f"a side could not be read: {step.left.problem or step.right.problem}")
    if step.sign == "other":
        return step.finding("unchecked", "this sign is not one that is checked")
    if any(isinstance(side, t.Listing) and (not side.brackets or t.DOTS in side.items) for side in (left, right)):
        return step.finding("given", "a list of values")
    if t.DOTS in (left, right):
        return step.finding("unchecked", "dots stand for steps that are not written")
    return (inequalities if step.sign[0] in "<>" else equalities).decide(step, left, right)
