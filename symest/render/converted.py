"""A manuscript as HTML, DOCX or PDF: pandoc converts its Markdown, and Typst sets the PDF."""

from __future__ import annotations

import html
import re
import tempfile
from pathlib import Path

from ..errors import ExportError
from ..files import read_bytes
from ..formula.unicode import unicode
from . import markdown, spans
from .apparatus import settled
from .apparatus.equations import TAG
from .columns import PADDING, wrapped_widths
from .extra import needed
from .fonts import FONT_ADVICE, HANGUL, SANS_FONTS, SERIF_FONTS
from .layout import filled
from .manuscript import RUN_IN, Manuscript
from .mending import mended, prepared
from .output import Output
from .pandoc import Node, Pandoc, framing, inlines, introduces, node, nodes, prose_of

_WIDTHS = {"html": 40.0, "docx": 34.0, "pdf": 40.0}  # of a line, in ems
# Raw code and its language. It needs nothing of the page, which may be the author's own.
_BOXES = {
    "html": (
        "html",
        '<div style="margin: 1em 0; padding: 1px 1em; border-left: 3px solid #1f3a5f; background: #f3f6fa">',
        "</div>",
    ),
    "pdf": ("typst", '#block(width: 100%, inset: 9pt, stroke: (left: 2pt + rgb("#1f3a5f")), fill: luma(247))[', "]"),
}
_NUMBERED = {
    "html": (
        "html",
        '<span style="display: grid; grid-template-columns: minmax(0, 1fr) auto; align-items: center">',
        "<span>(NUMBER)</span></span>",
    ),
    "pdf": ("typst", "#block(spacing: 1.3em, grid(columns: (1fr, auto), align: horizon, [", "], [(NUMBER)]))"),
}
_HEADS = ("title", "author", "date")


def typeset(manuscript: Manuscript, format: str, target: Path | None) -> Output:
    pandoc = Pandoc(manuscript, "typst" if format == "pdf" else format)
    tree = pandoc.read(settled(manuscript, lambda insert: markdown.written_out(insert, _WIDTHS[format], True), format))
    derived = {section.label for insert in manuscript.inserts for section in insert.document.sections}
    for heading in nodes(tree, "Header"):  # in HTML the title is the one heading of level 1
        level = heading["c"][0] - manuscript.top + 1 + (format == "html" and bool(manuscript.title))
        heading["c"][0] = min(max(1, level), RUN_IN)
        heading["c"][1][1] += ["unlisted"] * (heading["c"][1][0] in derived)
    _frame_boxes(tree, format)
    _set_numbers_at_margin(tree, format)
    for table in nodes(tree, "Table") if format != "html" else ():
        _size_columns(table, _WIDTHS[format])
        for formula in nodes(table, "Math") if format == "docx" else ():  # Word has no other way to a full size
            formula["c"][0]["t"] = "DisplayMath" if r"\dfrac" in formula["c"][1] else "InlineMath"
    for formula in nodes([image["c"][1] for image in nodes(tree, "Image")], "Math"):  # a description is plain text
        formula.update(node("Str", unicode(formula["c"][1])))
    pandoc.rewrite_formulas(tree, lambda latex: prepared(latex, pandoc.writer))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def address(name: str, file: Path) -> str:
            data = manuscript.figures.get(name) or read_bytes(file)
            if format == "html":
                return markdown.data_address(name, data)
            copy = folder / f"image-{len(list(folder.iterdir()))}{file.suffix.lower()}"
            copy.write_bytes(data)
            return copy.name

        pandoc.relocate_images(tree, address)
        content = {"html": _html, "docx": _docx, "pdf": _pdf}[format](pandoc, tree, folder)
    return Output(content, target, warnings=tuple(pandoc.warnings), inputs=tuple(pandoc.images))


def _frame_boxes(tree: Node, format: str) -> None:
    if format in _BOXES:
        framing(tree, *_BOXES[format])
        return
    for box in nodes(tree, "Div"):
        if "box" in box["c"][0][1]:
            box.update(node("BlockQuote", box["c"][1]))


def _set_numbers_at_margin(tree: Node, format: str) -> None:
    for formula in [*nodes(tree, "Math")] if format in _NUMBERED else ():
        if len(tags := TAG.findall(formula["c"][1])) == 1 and re.fullmatch(r"[\w.]+", tags[0]):
            language, *around = _NUMBERED[format]
            opening, closing = (node("RawInline", [language, code.replace("NUMBER", tags[0])]) for code in around)
            bare = node("Math", [formula["c"][0], TAG.sub("", formula["c"][1])])
            formula.update(node("Span", [["", [], []], [opening, bare, closing]]))


def _docx(pandoc: Pandoc, tree: Node, folder: Path) -> bytes:
    heads = {name: getattr(pandoc.manuscript, name) for name in _HEADS} | {"lang": pandoc.manuscript.options.lang}
    tree["meta"] = {name: node("MetaInlines", inlines(prose)) for name, prose in heads.items() if prose}
    return pandoc.write(tree, folder=folder)


def _size_columns(table: Node, width: float) -> None:
    """Left alone, Word and Typst give prose the room that a formula needs."""
    _, _, columns, head, bodies, _ = table["c"]
    rows = [[prose_of(cell) for cell in row[1]] for row in head[1] + [row for body in bodies for row in body[3]]]
    sizes = [size + 1.5 * PADDING for size, _ in wrapped_widths(rows, width - 0.5 * PADDING * len(columns))]
    for column, size in zip(columns, sizes if len(sizes) == len(columns) else ()):
        column[1] = node("ColWidth", size / max(sum(sizes), width))


def _html(pandoc: Pandoc, tree: Node, folder: Path) -> bytes:
    manuscript = pandoc.manuscript
    name = html.escape(spans.plain(manuscript.title) or manuscript.file.stem)
    parts = _parts(pandoc, tree, "--mathml")
    return mended(filled("page.html.j2", manuscript.options, name=name, **parts), "html").encode()


def _pdf(pandoc: Pandoc, tree: Node, folder: Path) -> bytes:
    """PDF/A forbids the empty box that Typst otherwise prints, in silence, for a character that no font has."""
    typst, manuscript = needed("typst", "PDF"), pandoc.manuscript
    fonts = typst.Fonts()
    korean = [family for family in (*SERIF_FONTS, *SANS_FONTS) if family in fonts.families()][:1]
    _keep_reasons_with_displays(tree)
    page = filled("page.typ.j2", manuscript.options, korean_fonts=korean, **_parts(pandoc, tree))
    (folder / "page.typ").write_text(mended(page, "typst"), "utf-8")
    inputs = {"title": spans.plain(manuscript.title)}
    try:
        return typst.compile(
            folder / "page.typ", font_paths=fonts, sys_inputs=inputs, pdf_standards="a-2b", timestamp=0
        )
    except typst.TypstError as error:
        if not (missing := re.search(r"the text `?\"?(.+?)\"?`? could not be displayed", error.message)):
            raise ExportError(f"Typst cannot set the document: {error.message}", manuscript.place()) from None
        advice = FONT_ADVICE if HANGUL.search(missing[1]) else "install a font that has it"
        raise ExportError(f"no font has the character {missing[1]}; {advice}", manuscript.place(missing[1])) from None


def _keep_reasons_with_displays(tree: Node) -> None:
    for block, following in zip(tree["blocks"], tree["blocks"][1:]):
        if introduces(block, following):
            opening, closing = (node("RawInline", ["typst", code]) for code in ("#block(sticky: true)[", "]"))
            block["c"] = [opening, *block["c"], closing]


def _parts(pandoc: Pandoc, tree: Node, *arguments: str) -> dict[str, str]:
    """The title, author, date and body, converted in one run."""
    rule = node("RawBlock", [pandoc.writer, "\x1c"])
    heads = [block for name in _HEADS for block in (node("Plain", inlines(getattr(pandoc.manuscript, name))), rule)]
    text = pandoc.write(tree | {"blocks": heads + tree["blocks"]}, *arguments).decode()
    return dict(zip((*_HEADS, "body"), map(str.strip, text.split("\x1c", len(_HEADS)))))
