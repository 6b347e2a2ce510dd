"""Jinja, set up so that a missing name is an error and an author's template can run no Python."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ..errors import ExportError, Place


def environment(filters: dict[str, Any], **settings: Any) -> ImmutableSandboxedEnvironment:
    jinja = ImmutableSandboxedEnvironment(undefined=StrictUndefined, **settings)
    jinja.filters.update(filters)
    return jinja


@contextmanager
def blaming(what: str) -> Iterator[None]:
    try:
        yield
    except (TemplateError, UnicodeDecodeError, TypeError, ArithmeticError, RecursionError) as error:
        place = Place(getattr(error, "filename", None) or "", getattr(error, "lineno", 0))
        raise ExportError(f"{what} cannot be used: {error}", place if place.file else None) from error
