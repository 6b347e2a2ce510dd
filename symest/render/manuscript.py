"""What is to be typeset: an author's Markdown with derivations set into it, or one derivation alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field
from pathlib import Path

from ..errors import Place
from ..frozen import frozen
from .document import Document
from .options import Options

RUN_IN = 6  # the level of a heading that is only a bold line


@frozen
class Insert:
    """`level` is that of its steps' headings. `prefix` starts each line, in a list or a quotation."""

    document: Document
    options: Options
    level: int = 2
    titled: bool = False
    prefix: str = ""

    @property
    def nested(self) -> bool:
        return self.level == RUN_IN


@frozen
class Apparatus:
    """`numbered` is of the author's headings. `exercises` has the numbers of those that were written by hand."""

    bibliography: tuple[Path, ...] = ()
    style: Path | None = None
    nocite: str = ""
    contents: bool = False
    numbered: bool = False
    exercises: tuple[int, ...] = ()

    @property
    def files(self) -> tuple[Path, ...]:
        return (*self.bibliography, self.style) if self.style else self.bibliography


@frozen
class Manuscript:
    """A string among the `pieces` is the author's Markdown, and `top` is the level of their highest heading.

    The title, author and date are prose as `spans` describes it. `source` is the text of `file`, for messages.
    `front` is the front matter, as it was written.
    """

    pieces: tuple[str | Insert, ...]
    options: Options
    title: str = ""
    author: str = ""
    date: str = ""
    top: int = 2
    figures: Mapping[str, bytes] = field(default_factory=dict)
    file: Path = Path()
    source: str = ""
    front: str = ""
    apparatus: Apparatus = Apparatus()

    @property
    def inserts(self) -> list[Insert]:
        return [piece for piece in self.pieces if isinstance(piece, Insert)]

    def joined(self, write: Callable[[Insert], str]) -> str:
        """Each insert stands between blank lines."""
        text = ""
        for piece, following in zip(self.pieces, (*self.pieces[1:], "")):
            if isinstance(piece, str):
                text += piece
                continue
            before = [""] if text[:-1].rpartition("\n")[2].strip(" >") else []
            after = [""] if isinstance(following, str) and following.partition("\n")[0].strip(" >") else []
            text += "".join(
                f"{piece.prefix}{line}".rstrip() + "\n" for line in before + write(piece).split("\n")[:-1] + after
            )
        return text

    def place(self, *excerpts: str) -> Place:
        """Where the author wrote the first excerpt that a search can find."""
        starts = (self.source.find(excerpt.strip().partition("\n")[0]) for excerpt in excerpts)
        lines = (self.source.count("\n", 0, start) + 1 for start in starts if start >= 0)
        return Place(str(self.file) if self.source else "", next(lines, 0))
