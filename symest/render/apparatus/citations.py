"""Citations in pandoc's spelling, and the list of references, both from pandoc's citeproc."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from pathlib import Path

from ... import maths
from ...errors import ExportError
from ...files import read_bytes
from ..program import pandoc
from .labels import Labels, edited

_KEY = r"@(?:\{[^{}]+\}|\w(?a:\w|[-:.#$%&+?<>~/](?=\w))*)"
_BRACKETED = re.compile(rf"(?<![\\!])\[(?:[^\[\]\n]*?[\s;])?-?{_KEY}[^\[\]]*\](?![(\[:])")
_ANY = re.compile(rf"{_BRACKETED.pattern}|(?<![\w\\/\[]){_KEY}(?: \[[^\[\]@]+\](?![(\[]))?")
_PLACE = re.compile(r"^:{3,} *\{#refs\}\s*:{3,} *$", re.M)
_MARK = "SYMESTCITATION"


def cited(text: str, labels: Labels) -> str:
    """With no bibliography, `@name` is only text."""
    manuscript = labels.manuscript
    apparatus = manuscript.apparatus
    pattern = _ANY if apparatus.bibliography else _BRACKETED
    places = [found.span() for found in pattern.finditer(maths.prose(text))] if "@" in text else []
    citations = tuple(text[start:end] for start, end in places)
    if citations and not apparatus.bibliography:
        advice = "name a BibTeX or CSL file in the front matter, as in `bibliography: books.bib`"
        raise ExportError(f"{citations[0]} is a citation; {advice}", manuscript.place(citations[0]))
    if not (citations or apparatus.bibliography and apparatus.nocite):
        return text
    files = tuple((file, read_bytes(file)) for file in apparatus.files)
    try:
        *shown, references = _formatted(citations, apparatus.nocite, files)
    except ExportError as error:
        if missing := re.search(r"citation (\S+) not found", error.message):
            raise ExportError(
                f"the bibliography has no entry {missing[1]}", manuscript.place(f"@{missing[1]}")
            ) from None
        raise ExportError(error.message, manuscript.place()) from None
    text = edited(text, [(*place, words) for place, words in zip(places, shown)])
    if _PLACE.search(text):
        return _PLACE.sub(lambda _: references, text)
    headed = text.rstrip().rpartition("\n")[2].startswith("#")
    heading = "" if headed else f"{'#' * manuscript.top} {labels.name('references')}\n\n"
    return f"{text.rstrip()}\n\n{heading}{references}\n"


@lru_cache(maxsize=4)
def _formatted(citations: tuple[str, ...], nocite: str, files: tuple[tuple[Path, bytes], ...]) -> list[str]:
    """Each citation, and then the references. The files' bytes are given so that a changed one is read again."""
    # The style sets the language: the Korean locale would join two authors by "와/과".
    head = f"---\nnocite: {json.dumps(nocite)}\n---\n\n"
    body = "".join(f"{_MARK} {citation}\n\n" for citation in citations) + f"{_MARK}\n"
    sources = [f"--{'csl' if file.suffix == '.csl' else 'bibliography'}={file.resolve()}" for file, _ in files]
    writer = "--to=commonmark-raw_html+tex_math_dollars+footnotes"
    printed = pandoc(head + body, "--sandbox", "--citeproc", "--wrap=none", writer, *sources).decode()
    # Between backslashes, the brackets of a numbered style would be maths.
    return [part.strip() for part in printed.replace(r"\[", "&#91;").replace(r"\]", "&#93;").split(_MARK)[1:]]
