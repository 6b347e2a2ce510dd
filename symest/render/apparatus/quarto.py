"""A manuscript for Quarto, which has an apparatus of its own and is only given our labels in its spelling."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from ..document import Step
from ..manuscript import Insert, Manuscript
from .labels import TEX_REFERENCE, Labels, in_prose


def for_quarto(manuscript: Manuscript, write: Callable[[Insert], str]) -> str:
    steps = Labels(manuscript, "qmd").targets
    blocks = (
        block for insert in manuscript.inserts for section in insert.document.sections for block in section.blocks
    )
    equations = {label: block.labels[0] for block in blocks if isinstance(block, Step) for label in block.labels}

    def reference(found: re.Match[str]) -> str:
        if found[2] not in equations and found[2] not in steps:
            return found[0]
        number = f"[-@{equations[found[2]]}]" if found[2] in equations else steps[found[2]][1]
        return f"({number})" if found[1] else number

    def written(insert: Insert) -> str:
        text = re.sub(r" \\label\{(.*?)\}.*\n\$\$", r"\n$$ {#\1}", write(insert))
        return re.sub(rf"\${TEX_REFERENCE.pattern}\$", reference, text)

    def own(text: str) -> str:
        text = in_prose(text, re.compile(r"@(eq[-:][\w:-]*\w)"), lambda at: f"@{equations.get(at[1], at[1])}")
        return in_prose(text, TEX_REFERENCE, reference)

    pieces = tuple(own(piece) if isinstance(piece, str) else piece for piece in manuscript.pieces)
    return replace(manuscript, pieces=pieces).joined(written)
