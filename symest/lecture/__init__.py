"""An author's Markdown with `symest` blocks in it, built into finished notes."""

from .build import build

__all__ = ["build"]
