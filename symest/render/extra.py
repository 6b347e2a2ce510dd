"""The packages of the `export` extra."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ..errors import ExportError


def needed(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        advice = 'in a clone of symest, run: pip install ".[export]"'
        raise ExportError(f"{purpose} needs {error.name}, from the export extra; {advice}") from None
