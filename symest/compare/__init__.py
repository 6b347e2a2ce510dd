"""A person's derivation held against a model's: `symest check --model`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ..model import read_model
from ..notes.reference import Reference
from .marking import Marker


def reference(model: Any, file: str = "") -> Callable[[], Reference]:
    """Reads the model at once, so that its faults are reported once. Each document then gets a marker of its own."""
    return partial(Marker, read_model(model, file=file))
