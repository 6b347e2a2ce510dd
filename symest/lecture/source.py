"""A lecture once it is read, whatever its kind."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from .blocks import Block
from .front_matter import FrontMatter


@dataclass(frozen=True)
class Source:
    """`text` is what a message's line counts in, and `top` is the level of the highest heading.

    `exercises` has the first line of each that was written by hand. `included` are the files that were read into it.
    """

    text: str
    front: FrontMatter
    pieces: tuple[str | Block, ...]
    top: int = 1
    exercises: tuple[int, ...] = ()
    included: tuple[Path, ...] = ()

    @property
    def blocks(self) -> list[Block]:
        return [piece for piece in self.pieces if isinstance(piece, Block)]
