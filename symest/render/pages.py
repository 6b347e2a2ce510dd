"""A manuscript as LaTeX: an article, a fragment or Beamer slides."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import ExportError
from . import tex
from .korean import HANGUL
from .layout import filled
from .manuscript import RUN_IN, Insert, Manuscript
from .output import Output

# The page template of each format, and its line in ems. A fragment must fit the narrow page of a plain article.
_PAGES = {"tex": ("article", 40.0), "tex-fragment": ("fragment", 32.0), "slides": ("slides", 36.0)}
_SLIDE = re.compile(r"^%%slide (\d) (.*)$", re.M)


@dataclass(frozen=True)
class Frame:
    """`context` is the heading above its own. Beamer continues a full frame on the next slide."""

    title: str
    context: str
    body: str


def typeset(manuscript: Manuscript, format: str, target: Path | None) -> Output:
    if manuscript.figures and target is None:
        raise ExportError("LaTeX keeps its figures in files beside it; name the output file")
    (template, width), slides = _PAGES[format], format == "slides"
    # A fragment of one derivation has its title as a section, and in all else the highest heading is one.
    shift = 0 if format == "tex-fragment" and not manuscript.source else manuscript.top - 1

    def fragment(insert: Insert) -> str:
        level = insert.level if insert.level == RUN_IN else insert.level - shift
        names = {"document": insert.document, "level": level, "titled": insert.titled, "slides": slides}
        return filled("derivation.tex.j2", insert.options, width=width - 3 * bool(insert.prefix), **names)

    warnings: list[str] = []
    if manuscript.source:
        markdown = manuscript.joined(lambda insert: f"~~~~~~~~{{=latex}}\n{fragment(insert)}~~~~~~~~\n")
        body, warnings = _converted(manuscript, markdown, shift, slides, target)
    else:
        body = manuscript.joined(fragment)
    heads = {"title": manuscript.title, "author": manuscript.author, "date": manuscript.date}
    korean = bool(HANGUL.search(tex.with_glyphs(body + "".join(heads.values()))))
    names = {"body": body, "frames": _frames(body), "korean": korean, "converted": bool(manuscript.source)}
    page = tex.with_glyphs(filled(f"{template}.tex.j2", manuscript.options, **heads, **names))
    if missing := tex.missing_glyphs(page):
        warnings.append(f"LaTeX will stop at {missing[:20]} unless it is given a font that has these characters")
    return Output(page.encode(), target, manuscript.figures, tuple(warnings))


def _converted(
    manuscript: Manuscript, markdown: str, shift: int, slides: bool, target: Path | None
) -> tuple[str, list[str]]:
    from .pandoc import Pandoc, node, nodes

    def address(name: str, file: Path) -> str:
        if file.suffix.lower() not in (".pdf", ".png", ".jpg", ".jpeg"):
            raise ExportError(f"LaTeX cannot include {name}; save it as PDF, PNG or JPEG", manuscript.place(name))
        return Path(os.path.relpath(file, target.parent if target else ".")).as_posix()

    pandoc = Pandoc(manuscript, "latex")
    tree = pandoc.read(markdown)
    pandoc.relocate_images(tree, address)
    for code in nodes(tree, "CodeBlock"):
        code.update(node("RawBlock", ["latex", tex.listing(code["c"][1])]))
    for heading in nodes(tree, "Header"):
        level, _, words = heading["c"]
        heading["c"][0] = level = max(1, level - shift)
        if slides:
            opening = [node("RawInline", ["latex", f"%%slide {level} "]), *words]
            heading.update(node("Para", opening if heading in tree["blocks"] else [node("Strong", words)]))
    return pandoc.write(tree).decode(), pandoc.warnings


def _frames(body: str) -> list[Frame]:
    opening, *parts = _SLIDE.split(body)
    frames = [Frame("", "", opening.strip())] if opening.strip() else []
    above: dict[str, str] = {}
    for level, title, text in zip(parts[::3], parts[1::3], parts[2::3]):
        above = {higher: heading for higher, heading in above.items() if higher < level}
        frames.append(Frame(title, above[max(above)] if above else "", text.strip()))
        above[level] = title
    return frames
