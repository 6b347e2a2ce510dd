"""The judge's counter-example to an answer, as it is shown to its author."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..formula import values as v
from ..judge.claims import Verdict
from ..notes.report import Finding
from ..notes.wording import is_written, listed, shown


def _shown(value: v.Value) -> str:
    if isinstance(value, v.ScaledIdentity):
        return f"{_shown(value.scale)} I"
    if isinstance(value, Sequence):
        return "(" + ", ".join(map(_shown, value)) + ")"
    return shown(value.rows if isinstance(value, v.Matrix) else value)


def _point(values: Mapping[str, v.Value]) -> dict[str, str]:
    """Sizes come first."""
    order = sorted(values, key=lambda name: (name not in ("n", "N"), not v.is_scalar(values[name]), name.lower()))
    return {name: _shown(values[name]) for name in order if is_written(name)}


def refutation(finding: Finding, verdict: Verdict, reason: str, ours: str) -> Finding:
    """`ours` names the model's value; or, where the verdict compares two points, what should have stayed constant."""
    point, (first, second) = _point(verdict.counterexample), map(_shown, verdict.sides)
    if verdict.moved:
        witness = f"{ours} is {first}, but at {listed(_point(verdict.moved))} it is {second}"
    else:
        witness = f"{ours} is {first} and the right side is {second}"
    witness = f"at {listed(point)} {witness}" if point else witness
    return replace(finding, verdict="wrong", reason=reason, counterexample=point, witness=witness, suspect=False)
