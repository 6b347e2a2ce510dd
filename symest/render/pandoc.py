"""Pandoc, made to fail wherever it would drop or garble something and carry on."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from ..errors import ExportError
from .apparatus.equations import NUMBERED
from .apparatus.labels import TEX_REFERENCE
from .extra import needed
from .manuscript import Manuscript
from .program import pandoc
from .spans import literal, math, spans

# Pandoc's Markdown, brought nearer to what GitHub and Jupyter make of the same text.
DIALECT = (
    "markdown+tex_math_single_backslash+lists_without_preceding_blankline-blank_before_header-blank_before_blockquote"
    "-citations-example_lists-subscript-superscript-yaml_metadata_block-pandoc_title_block"
)
_DEFINITION = r"\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|def|let)\b"
_MACROS = re.compile(rf"(?m)^(?:\$\$\s*((?:{_DEFINITION}[^$\n]*\n?\s*)+)\$\$|\\\(({_DEFINITION}.*)\\\)) *$")
_ELEMENTS = "a abbr b center code del details em font hr i kbd li mark ol p pre s small strong sub summary sup u ul"
_MARKUP = re.compile(rf"</?({_ELEMENTS.replace(' ', '|')}|h[1-6]|table|tbody|thead|t[dhr]|blockquote)\b", re.I)
_FETCHING = re.compile(r"<(audio|embed|iframe|img|link|object|script|style|svg|video)\b", re.I)

Node = dict[str, Any]


def node(kind: str, content: Any) -> Node:
    return {"t": kind, "c": content}


def nodes(tree: Any, *kinds: str) -> Iterator[Node]:
    """Those of the given kinds, at any depth."""
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(child, *kinds)
    if isinstance(tree, dict) and tree.get("t") in kinds:
        yield tree


def inlines(prose: str) -> list[Node]:
    return [
        node("Math", [{"t": "InlineMath"}, run]) if kind == "math" else node("Str", run) for kind, run in spans(prose)
    ]


def prose_of(tree: Any) -> str:
    """The words and formulas in it."""
    return " ".join(math(n["c"][1]) if n["t"] == "Math" else literal(n["c"]) for n in nodes(tree, "Str", "Math"))


def framing(tree: Any, language: str, opening: str, closing: str) -> None:
    """Puts raw code round each theorem or other box."""
    for box in nodes(tree, "Div"):
        if "box" in box["c"][0][1]:
            box["c"][1] = [node("RawBlock", [language, opening]), *box["c"][1], node("RawBlock", [language, closing])]


def is_display(block: Node) -> bool:
    return block["t"] == "Para" and len(block["c"]) == 1 and any(nodes(block, "DisplayMath"))


def introduces(block: Node, following: Node) -> bool:
    """Whether the block is a paragraph that a page break must not part from the display or table after it."""
    return block["t"] == "Para" and not is_display(block) and (is_display(following) or following["t"] == "Table")


def _is_image(file: Path) -> bool:
    """By its contents, since whatever is named as an image goes into a document that is handed out."""
    try:
        if file.suffix.lower() == ".svg":
            return ElementTree.parse(file).getroot().tag.rpartition("}")[2] == "svg"
        with needed("PIL.Image", "an image").open(file):
            return True
    except (OSError, ValueError, ElementTree.ParseError):
        return False


class Pandoc:
    """Converts one manuscript to `writer`, gathering `warnings` and the author's `images` on the way."""

    def __init__(self, manuscript: Manuscript, writer: str) -> None:
        self.manuscript, self.writer = manuscript, writer
        self.warnings: list[str] = []
        self.images: list[Path] = []
        self._as_written: dict[str, str] = {}  # a message quotes the author's formula, and not our mending of it

    def read(self, markdown: str) -> Node:
        # Jupyter takes macros only between dollars, and pandoc only outside them.
        markdown = re.sub(_MACROS, lambda found: found[1] or found[2], markdown)
        # A table with longer lines than this gets fixed columns that wrap, which only LaTeX needs.
        columns = 90 if self.writer == "latex" else 10_000
        tree = json.loads(self._run(markdown, f"--from={DIALECT}", "--to=json", f"--columns={columns}"))
        for raw in nodes(tree, "RawBlock", "RawInline"):
            raw.update(self._settled(raw))
        return tree

    def rewrite_formulas(self, tree: Node, change: Callable[[str], str]) -> None:
        for formula in nodes(tree, "Math"):
            written = formula["c"][1]
            formula["c"][1] = change(written)
            self._as_written[" ".join(formula["c"][1].split())] = self._as_written.get(
                " ".join(written.split()), written
            )

    def write(self, tree: Node, *arguments: str, folder: Path | None = None) -> bytes:
        common = ["--from=json", f"--to={self.writer}", "--wrap=none", "--syntax-highlighting=none", "--output=-"]
        return self._run(json.dumps(tree), *common, *arguments, folder=folder)

    def relocate_images(self, tree: Node, address: Callable[[str, Path], str]) -> None:
        """`address` is given each image as it is named, and the file that an author would mean by that."""
        for image in nodes(tree, "Image"):
            name = unquote(image["c"][2][0])
            file = self.manuscript.file.parent / name
            if name not in self.manuscript.figures and not os.path.isfile(file):
                advice = "an image must be a file, named by its path from the lecture"
                raise ExportError(f"there is no image {name[:200]}; {advice}", self.manuscript.place(name))
            if name not in self.manuscript.figures:
                self.images.append(file)
                if not _is_image(file) and not (self.writer in ("latex", "typst") and file.suffix.lower() == ".pdf"):
                    cause = f"{name[:200]} is not an image that this format holds; save it as PNG, JPEG or SVG"
                    raise ExportError(cause, self.manuscript.place(name))
            image["c"][2][0] = address(name, file)

    def _settled(self, raw: Node) -> Node:
        """Raw TeX or HTML is maths, or is for this format, or is plain text such as `a\\b`, or else is an error."""
        (language, text), block = raw["c"], raw["t"] == "RawBlock"
        place = self.manuscript.place(text)

        def fitted(inline: Node) -> Node:
            return node("Para", [inline]) if block else inline

        if text.startswith("<!--") or language == "tex" and re.match(_DEFINITION, text):
            return node(raw["t"], [self.writer, ""])
        if language not in ("tex", "html"):  # marked by the author as being for one format
            return raw
        if re.fullmatch(r"<br\s*/?>", text, re.I):
            return fitted({"t": "LineBreak"})
        if TEX_REFERENCE.fullmatch(text):
            return fitted(node("RawInline", [language, text]))
        if NUMBERED.match(text):
            return fitted(node("Math", [{"t": "DisplayMath"}, text]))
        deliberate = block or "{" in text if language == "tex" else _MARKUP.match(text) or _FETCHING.match(text)
        if not deliberate:
            self.warnings.append(f"{place}: {text.strip()} is set as plain text")
            return fitted(node("Str", text))
        if self.writer != {"tex": "latex"}.get(language, language) or _FETCHING.match(text):
            kind = "TeX outside maths" if language == "tex" else "HTML"
            raise ExportError(
                f"{text[:60].splitlines()[0]} is {kind}, which would be lost; write it in Markdown", place
            )
        return raw

    def _run(self, text: str, *arguments: str, folder: Path | None = None) -> bytes:
        try:
            return pandoc(text, *arguments, folder=folder)
        except ExportError as error:
            failure = r"Could not convert TeX math (.*?), rendering as TeX:.* (unexpected .*?)(?: expecting|$)"
            if not (found := re.search(failure, error.message)):
                raise ExportError(error.message[:440], self.manuscript.place()) from None
            latex = self._as_written.get(found[1].strip(), found[1]).strip()
            cause = f"the formula {' '.join(latex.split())[:200]} cannot be converted: {found[2]}"
            raise ExportError(cause, self.manuscript.place(latex[:60], *re.findall(r"\\\w+", found[2]))) from None
