"""A derivation or a manuscript in any format."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ..derivation import Transcript
from ..errors import ExportError
from ..limits import time_limit
from .document import Figure, document, numbered
from .layout import filled
from .manuscript import Insert, Manuscript
from .options import FORMATS, Options, one_of
from .output import Output
from .prose import Prose
from .record import record

# The module that typesets each format, imported on first use, and the kind of figure that the format takes.
TYPESETTERS = {
    "md": ("markdown", "svg"),
    "qmd": ("markdown", "png"),
    "ipynb": ("markdown", "png"),
    "tex": ("pages", "pdf"),
    "tex-fragment": ("pages", "pdf"),
    "slides": ("pages", "pdf"),
    "html": ("converted", "svg"),
    "pdf": ("converted", "svg"),
    "docx": ("converted", "png"),
}


def export(transcript: Transcript, format: str, target: Path | None, options: Options) -> Output:
    one_of("the format", format, FORMATS)
    if not options.label:
        options = replace(options, label=label_of(target))
    prose = Prose(options := options.detailed_for(slides=format == "slides"), transcript)
    if format == "json":
        return Output((json.dumps(record(transcript, prose), ensure_ascii=False, indent=2) + "\n").encode(), target)
    figures, files = drawn(transcript, prose, format, target)
    page = numbered(document(transcript, prose, figures))
    if format == "text":
        return Output(filled("derivation.txt.j2", options, document=page, width=options.width).encode(), target)
    insert = Insert(page, options, titled=format in ("md", "qmd", "tex-fragment") and not options.parts)
    return typeset(Manuscript((insert,), options, page.title, figures=files), format, target)


def typeset(manuscript: Manuscript, format: str, target: Path | None) -> Output:
    return import_module(f".{TYPESETTERS[format][0]}", __package__).typeset(manuscript, format, target)


def label_of(path: Path | None) -> str:
    return "-".join(re.findall("[A-Za-z0-9]+", path.stem if path else "")) or "derivation"


def drawn(
    transcript: Transcript, prose: Prose, format: str, target: Path | None
) -> tuple[tuple[Figure, ...], dict[str, bytes]]:
    """The figures that the options ask for, and their files, which go in a folder that is named after the target."""
    options = prose.options
    if not (options.figures or "figure" in options.parts):
        return (), {}
    if format not in TYPESETTERS:
        raise ExportError(f"the format {format} holds no figures; choose from {', '.join(TYPESETTERS)}")
    if not transcript.plots:
        raise ExportError("there is nothing to draw: a figure needs data, scalar parameters, and every known value")
    from .figures import caption, draw

    kind = TYPESETTERS[format][1]
    folder = re.sub(r"[^\w-]+", "-", target.stem) + "-figures" if target else "figures"
    paths = [f"{folder}/{options.label}-{number}.{kind}" for number in range(1, len(transcript.plots) + 1)]
    figures = tuple(Figure(caption(plot, prose), path) for plot, path in zip(transcript.plots, paths))
    with time_limit(options.timeout):
        return figures, {path: draw(plot, prose, kind) for plot, path in zip(transcript.plots, paths)}
