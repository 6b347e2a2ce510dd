"""Jinja, set up so that a missing name is an error and an author's template can run no Python."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from .. import __version__
from ..errors import ExportError, Place


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates is two thirds of the time that Markdown takes, so it is kept from run to run."""

    def dump_bytecode(self, bucket: Any) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def environment(filters: dict[str, Any], **settings: Any) -> ImmutableSandboxedEnvironment:
    jinja = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined, **settings)
    jinja.filters.update(filters)
    with suppress(OSError, RuntimeError):  # there is no temporary folder that only this user can write to
        jinja.bytecode_cache = _Compiled(pattern=f"symest-{__version__}-{jinja2.__version__}-%s")
    return jinja


@contextmanager
def blaming(what: str) -> Iterator[None]:
    try:
        yield
    except (jinja2.TemplateError, ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        place = Place(getattr(error, "filename", None) or "", getattr(error, "lineno", 0))
        raise ExportError(f"{what} cannot be used: {error}", place if place.file else None) from error
