"""What notes have besides prose: numbers, cross-references, boxes, citations and contents.

Pandoc has no cross-references, and Markdown on GitHub has none of this. So it is all settled in the Markdown itself,
once for every format, and only the citations go through pandoc.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..manuscript import Insert, Manuscript


def settled(manuscript: Manuscript, write: Callable[[Insert], str], format: str) -> str:
    """The manuscript as Markdown in which nothing is left to look up, but for what LaTeX numbers itself."""
    if not manuscript.source:
        return manuscript.joined(write)
    # A derivation alone has none of this, and should not wait for its patterns to be compiled.
    from .boxes import boxed
    from .citations import cited
    from .equations import numbered
    from .headings import captioned, headed
    from .labels import Labels, referred

    labels = Labels(manuscript, format)
    text = replace(manuscript, pieces=headed(manuscript, labels)).joined(write)
    text = boxed(captioned(numbered(text, labels), labels), labels)
    return cited(referred(text, labels), labels)
