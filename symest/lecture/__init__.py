"""An author's Markdown, Quarto, notebook or LaTeX with `symest` blocks in it, built into finished notes."""

from .build import Lecture, build
from .watch import watch

__all__ = ["Lecture", "build", "watch"]
