"""The results and steps as plain data, which is the JSON of `symest derive`."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import sympy

from ..derivation import Result, Step, Transcript
from .prose import Prose


def record(transcript: Transcript, prose: Prose) -> dict[str, Any]:
    steps = [block for section in transcript.sections for block in section.blocks if isinstance(block, Step)]
    return {
        "results": {key: _result(result, prose) for key, result in transcript.results.items()},
        "steps": [
            {
                "latex": r", \qquad ".join(map(prose.latex, step.formulas)),
                "reason": prose.plain(*step.reason),
                "check": step.check,
            }
            for step in steps
        ],
        "warnings": [prose.plain(warning) for warning in transcript.warnings],
    }


def _result(result: Result, prose: Prose) -> dict[str, Any]:
    fields = {
        "status": result.status,
        "latex": result.formula and prose.latex(result.formula),
        "sympy": _srepr(result.sympy),
        "conditions": [prose.latex(condition) for condition in result.conditions] or None,
        "value": _listed(result.value),
        "interval": _listed(result.interval),
        "maximum": result.maximum,
        "reason": result.reason and prose.plain(result.reason),
    }
    return {name: field for name, field in fields.items() if field is not None}


def _srepr(expression: Any) -> str | None:
    with suppress(ValueError):  # Python refuses to write an integer of more than 4,300 digits
        return None if expression is None else sympy.srepr(expression, order="none")
    return None


def _listed(value: Any) -> Any:
    return [_listed(item) for item in value] if isinstance(value, list | tuple) else value
