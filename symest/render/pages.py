"""A manuscript as LaTeX: an article, a fragment or Beamer slides."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from ..errors import ExportError
from ..frozen import frozen
from . import tex
from .apparatus import settled
from .fonts import HANGUL
from .layout import filled
from .manuscript import Insert, Manuscript
from .output import Output

# The page template of each format, and its line in ems. A fragment must fit the narrow page of a plain article.
_PAGES = {"tex": ("article", 40.0), "tex-fragment": ("fragment", 32.0), "slides": ("slides", 39.0)}
_FRAME_LENGTH = 8000  # in characters; Beamer cannot split a frame that is taller than about 60 slides
_BLOCK = (r"\smallskip\begin{beamercolorbox}[sep=2mm]{symest box}", r"\end{beamercolorbox}")
_FRAME = (r"\begin{framed}", r"\end{framed}")
_START, _END = "%%derivation", "%%end"
_SLIDE = re.compile(r"^%%slide (\d) (.*)$", re.M)
# Only a page prints a long table's foot, so on a slide it moves to after the rows.
_TABLE_FOOT = re.compile(r"(\\bottomrule\\noalign\{\}\n)\\endlastfoot\n(.*?)(?=\\end\{longtable\})", re.S)
# At either end of a frame, a place to break would give an empty slide.
_LOOSE_BREAKS = re.compile(r"\A(?:\s*\\(?:maybreak|stepbreak)\b)+|(?:\\maybreak\s*)+\Z")


@frozen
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

    def written(insert: Insert) -> str:
        text = fragment(
            replace(insert, level=insert.level - shift * (not insert.nested)), width - 3 * insert.nested, slides
        )
        end = "".join(f"{_END} {level}\n" for level, _ in _SLIDE.findall(text)[:1])
        return f"{_START}\n{text}{end}" if slides and not insert.nested else text

    warnings: list[str] = []
    images: list[Path] = []
    if manuscript.source:
        markdown = settled(manuscript, lambda insert: f"~~~~~~~~{{=latex}}\n{written(insert)}~~~~~~~~\n", format)
        body, warnings, images = _converted(manuscript, markdown, shift, slides, target)
    else:
        body = manuscript.joined(written)
    heads = {"title": manuscript.title, "author": manuscript.author, "date": manuscript.date}
    korean = bool(HANGUL.search(tex.with_glyphs(body + "".join(heads.values()))))
    names = {"body": body, "korean": korean, "converted": bool(manuscript.source), "slides": slides}
    page = tex.with_glyphs(filled(f"{template}.tex.j2", manuscript.options, frames=_frames(body), **heads, **names))
    if _FRAME[0] in body:
        page = page.replace("\\begin{document}", "\\usepackage{framed}\n\\begin{document}", 1)
    if missing := tex.missing_glyphs(page):
        warnings.append(f"LaTeX will stop at {missing[:20]} unless it is given a font that has these characters")
    return Output(page.encode(), target, manuscript.figures, tuple(warnings), tuple(images))


def fragment(insert: Insert, width: float, slides: bool = False) -> str:
    names = {"document": insert.document, "level": insert.level, "titled": insert.titled, "slides": slides}
    return filled("derivation.tex.j2", insert.options, width=width, **names)


def framed(insert: Insert, width: float) -> str:
    """For an author's own Beamer document, which has none of our macros."""
    frames = [frame for frame in _frames(fragment(insert, width, slides=True)) if frame.body]
    title = tex.text(insert.document.title)
    slides = (
        f"\\begin{{frame}}[allowframebreaks]{{{f.title or title}}}\n\\relax {f.body}\n\\end{{frame}}\n" for f in frames
    )
    return re.sub(r"(?m)\\(?:maybreak|stepbreak)$", r"\\par", "".join(slides))


def _converted(
    manuscript: Manuscript, markdown: str, shift: int, slides: bool, target: Path | None
) -> tuple[str, list[str], list[Path]]:
    from .pandoc import Pandoc, framing, introduces, is_display, node, nodes

    def address(name: str, file: Path) -> str:
        if file.suffix.lower() not in (".pdf", ".png", ".jpg", ".jpeg"):
            raise ExportError(f"LaTeX cannot include {name}; save it as PDF, PNG or JPEG", manuscript.place(name))
        return Path(os.path.relpath(file, target.parent if target else ".")).as_posix()

    pandoc = Pandoc(manuscript, "latex")
    tree = pandoc.read(markdown)
    pandoc.relocate_images(tree, address)
    framing(tree, "latex", *(_BLOCK if slides else _FRAME))
    for code in nodes(tree, "CodeBlock"):
        code.update(node("RawBlock", ["latex", tex.listing(code["c"][1])]))
    for heading in nodes(tree, "Header"):
        level, _, words = heading["c"]
        heading["c"][0] = level = max(1, level - shift)
        if slides:
            opening = node("Plain", [node("RawInline", ["latex", f"%%slide {level} "]), *words])
            heading.update(opening if heading in tree["blocks"] else node("Para", [node("Strong", words)]))
    for table in [*nodes(tree, "Table")] if slides else ():  # Beamer has no caption for a long table
        caption, table["c"][1] = table["c"][1][1], [None, []]
        if caption:
            table.update(node("Div", [["", [], []], [*caption, dict(table)]]))
    blocks = tree["blocks"][:1]
    for block in tree["blocks"][1:]:
        if introduces(blocks[-1], block) and is_display(block):  # TeX puts an empty line above a display that is alone
            blocks[-1]["c"] += [{"t": "SoftBreak"}, *block["c"]]
        else:
            blocks += [node("RawBlock", ["latex", r"\maybreak"])] * (slides and not introduces(blocks[-1], block))
            blocks.append(block)
    body = pandoc.write(tree | {"blocks": blocks}).decode()
    return _TABLE_FOOT.sub(r"\2\1", body) if slides else body, pandoc.warnings, pandoc.images


def _frames(body: str) -> list[Frame]:
    """What stands between two derivations leads up to the second, so it goes back under the author's heading.

    So does a theorem or another box, which is no remark on the derivation before it.
    """
    body = re.sub(rf"(?s){_END} (\d)\n(?=(?:(?!%%slide).)*?{_START})", r"%%slide \1 \n", body)
    body = re.sub(rf"(?s){_END} (\d)\n((?:(?!%%slide).)*?)(?={re.escape(_BLOCK[0])})", r"\2%%slide \1 \n", body)
    opening, *parts = _SLIDE.split(re.sub(rf"(?m)^(?:{_START}|{_END} \d)$\n?", "", body))
    frames = [Frame("", "", part) for part in _portions(opening) if part]
    above: dict[str, str] = {}
    for level, title, text in zip(parts[::3], parts[1::3], parts[2::3]):
        if not title and not any(_portions(text)):
            continue
        if not title:
            level, title = max(
                ((higher, heading) for higher, heading in above.items() if higher < level), default=("0", "")
            )
        above = {higher: heading for higher, heading in above.items() if higher < level}
        frames += [Frame(title, above[max(above)] if above else "", part) for part in _portions(text)]
        above[level] = title
    return frames


def _portions(text: str) -> list[str]:
    portions = [""]
    for step in re.split(r"(?m)^(?=\\stepbreak$)", text):
        portions += [""] * (len(portions[-1]) > _FRAME_LENGTH)
        portions[-1] += step
    return [_LOOSE_BREAKS.sub("", portion).strip() for portion in portions]
