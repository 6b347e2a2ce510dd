"""One derivation in any format."""

from __future__ import annotations

import json
from pathlib import Path

from ..derivation import Transcript
from .document import document
from .layout import filled
from .options import FORMATS, Options, one_of
from .output import Output
from .prose import Prose
from .record import record


def export(transcript: Transcript, format: str, target: Path | None, options: Options) -> Output:
    one_of("the format", format, FORMATS)
    prose = Prose(options)
    if format == "json":
        return Output((json.dumps(record(transcript, prose), ensure_ascii=False, indent=2) + "\n").encode(), target)
    page = document(transcript, prose)
    if format == "text":
        return Output(filled("derivation.txt.j2", options, document=page, width=options.width).encode(), target)
    if format == "md":
        return Output(
            filled("derivation.md.j2", options, document=page, width=46, level=2, titled=True).encode(), target
        )
    from .tex import with_glyphs

    body = filled("derivation.tex.j2", options, document=page, width=40, level=2, titled=False)
    name = "article" if format == "tex" else "fragment"
    return Output(
        with_glyphs(
            filled(
                f"{name}.tex.j2", options, body=body, title=page.title, author="", date="", korean=options.lang == "ko"
            )
        ).encode(),
        target,
    )
