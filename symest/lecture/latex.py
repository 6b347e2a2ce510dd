"""A lecture in LaTeX. Only its `symest` environments change, so it keeps its class, its macros and its numbering."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import ExportError, Place, SymestError
from ..files import read_text
from ..render import pages, tex
from ..render.fonts import HANGUL
from ..render.layout import filled
from ..render.manuscript import Insert, Manuscript
from ..render.options import Options, one_of
from ..render.output import Output
from .blocks import OPTIONS, Block, placed, request
from .front_matter import SETTINGS, FrontMatter, setting
from .source import Source

MAX_DEPTH = 20  # of files within files
_UNSEEN = re.compile(
    r"(?P<kept>\\[\\%])|%[^\n]*|\\verb\*?([^a-zA-Z\s])[^\n]*?\2|\\iffalse\b.*?\\fi\b|(?<=\\end\{document\}).*"
    r"|\\begin\{(verbatim\*?|Verbatim|lstlisting|minted|comment|alltt)\}.*?(?:\\end\{\3\}|\Z)",
    re.S,
)
_BRACED = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_TOKEN = re.compile(
    r"\\(?P<edge>begin|end)\s*\{(?P<environment>[^{}]*)\}"
    r"|\\(?P<heading>chapter|(?:sub){0,2}section)\b"
    rf"|\\symestsetup\s*(?P<settings>{_BRACED})[ \t]*\n?"
    r"|\\(?P<reads>input|include)\b\s*(?:\{(?P<file>[^{}]*)\}|(?P<bare>[\w./-]+))"
)
_OPTIONS = re.compile(rf"[ \t]*\[((?:[^\[\]{{}}]|{_BRACED})*)\]")
_LEVELS = {"chapter": 0, "section": 1, "subsection": 2, "subsubsection": 3}
_KOREAN = r"kotex|oblivoir|xeCJK|CJKutf8|luatexko|xetexko"


def _seen(text: str) -> str:
    """At the same length, without comments and listings."""
    return _UNSEEN.sub(lambda found: found["kept"] or re.sub(r"[^\n]", " ", found[0]), text)


def read(text: str, file: Path, solutions: bool) -> Source:
    reader = _Reader(file, solutions)
    pieces = tuple(reader.pieces(text, file, 0))
    front = FrontMatter(options=reader.options)
    return Source("\n".join(reader.texts), front, pieces, included=tuple(reader.included))


def is_beamer(text: str) -> bool:
    return bool(re.search(r"\\documentclass\s*(?:\[[^\]]*\])?\s*\{beamer\}", _seen(text)))


class _Reader:
    def __init__(self, file: Path, solutions: bool) -> None:
        self.file, self.solutions = file, solutions
        self.options, self.level = Options(), 0
        self.open: list[str] = []
        self.texts: list[str] = []
        self.included: list[Path] = []

    @property
    def hiding(self) -> bool:
        return not self.solutions and "solution" in self.open

    def pieces(self, text: str, file: Path, depth: int) -> Iterator[str | Block]:
        self.texts.append(text)
        seen, done, position = _seen(text), 0, 0
        while token := _TOKEN.search(seen, position):
            position, place = token.end(), Place(str(file), text.count("\n", 0, token.start()) + 1)
            hidden = self.hiding
            replacement: list[str | Block] | None = None
            with placed(place):
                if token["environment"] == "symest" and token["edge"] == "begin":
                    block, position = self._block(text, seen, position, place)
                    replacement = [block]
                elif token["environment"]:
                    self._nest(token["edge"], token["environment"], seen[: token.start()])
                elif token["heading"]:
                    self.level = _LEVELS[token["heading"]]
                elif token["settings"]:
                    replacement = self._set(token["settings"][1:-1])
                else:
                    replacement = self._included(token["reads"], token["file"] or token["bare"], depth)
            if replacement is not None or hidden != self.hiding:
                yield "" if hidden else re.sub(r"(?<=\n)[ \t]+\Z", "", text[done : token.start()])
                yield from replacement or ()
                done = position
        if self.hiding and not depth:
            raise SymestError("a solution is never closed; end it with \\end{solution}", Place(str(file)))
        yield "" if self.hiding else text[done:]

    def _nest(self, edge: str, name: str, before: str) -> None:
        """An edge in the definition of another environment is not one yet."""
        if re.search(r"\\(?:re)?new(?:environment|command)|\\def\b", before.rpartition("\n")[2]):
            return
        if name == "document":
            self.open.clear()
        elif edge == "begin":
            self.open.append(name)
        elif name in self.open:
            del self.open[len(self.open) - 1 - self.open[::-1].index(name) :]

    def _block(self, text: str, seen: str, start: int, place: Place) -> tuple[Block, int]:
        if not (end := re.compile(r"\\end\s*\{symest\}").search(seen, start)):
            raise SymestError("this block is never closed; end it with \\end{symest}")
        options = _OPTIONS.match(seen, start)
        asked = request(" ".join(f'{name}="{value}"' for name, value in _pairs(options[1] if options else "", OPTIONS)))
        start = options.end() if options else start
        model = re.sub(r"(?m)(?<!\\)%.*$", "", text[start : end.start()])
        first, _, rest = model.partition("\n")
        line = place.line + text.count("\n", options.start() if options else start, start) - bool(first.strip())
        model = textwrap.dedent(model if first.strip() else rest)
        block = Block(model, asked, replace(place, line=line), self.level, "", bool(self.open), self.hiding)
        return block, end.end()

    def _set(self, settings: str) -> list[str | Block]:
        for name, value in _pairs(settings, SETTINGS):
            one_of("a setting", name, SETTINGS)
            self.options = self.options.updated(**{name: setting(name, value or "true", self.file)})
        return []

    def _included(self, command: str, name: str, depth: int) -> list[str | Block] | None:
        """A file is written into the lecture only if something in it changes."""
        path = self.file.parent / (name.strip().removesuffix(".tex") + ".tex")
        if not path.is_file():  # TeX has more places to look
            return None
        if depth >= MAX_DEPTH:
            raise SymestError(f"{name} is read inside itself, or more than {MAX_DEPTH} files deep")
        self.included.append(path)
        pieces = list(self.pieces(text := read_text(path), path, depth + 1))
        if pieces == [text]:
            return None
        return ["\\clearpage\n", *pieces, "\n\\clearpage"] if command == "include" else [*pieces, "\n"]


def _pairs(text: str, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Of `a=1, b, c={2, 3}`. Braces may be left out where the comma is not before one of the names."""
    end = rf"\s*,?\s*$|[,\s]\s*(?:{'|'.join(names)})\b\s*(?:[=,\s]|$)|,\s*[a-z][\w-]{{3,}}\s*="
    item = rf"([\w-]+)(?:\s*=\s*({_BRACED}|\"[^\"]*\"|.*?(?={end})))?"
    for name, value in re.findall(item, " ".join(text.split())):
        yield name, (value[1:-1] if value[:1] in ('"', "{") else value).replace(r"\_", "_")


def typeset(manuscript: Manuscript, target: Path | None) -> Output:
    if manuscript.figures and target is None:
        raise ExportError("LaTeX keeps its figures in files beside it; name the output file")
    slides, width = is_beamer(manuscript.source), _width(manuscript.source)
    written: list[str] = []

    def fragment(insert: Insert) -> str:
        body = (
            pages.framed(insert, width)
            if slides and not insert.nested
            else pages.fragment(insert, width - 3 * insert.nested)
        )
        written.append(_as_ours(tex.with_glyphs(body)))
        return f"\\begingroup\\emergencystretch=15em\n{written[-1]}\\par\\endgroup\n"

    page = manuscript.joined(fragment)
    if written:
        macros = filled("macros.tex.j2", manuscript.options, slides=slides, converted=False)
        page = _with_packages(page, "".join(written), _as_ours(macros))
    return Output(page.encode(), target, manuscript.figures)


def _as_ours(latex: str) -> str:
    """Our macros get names that the author's class and preamble will not have."""
    return re.sub(r"\\(shrunk|stepnumber)(?![A-Za-z])", r"\\symest\1", latex)


def _width(text: str) -> float:
    """Of a line in ems, erring on the narrow side."""
    head = "".join(re.findall(r"\\documentclass\s*(?:\[[^\]]*\])?\s*\{[^{}]*\}", _seen(text))[:1])
    if is_beamer(text):
        return 35.0 if "aspectratio=16" in head else 27.0
    return 21.0 if re.search("twocolumn|IEEEtran", head) and "onecolumn" not in head else 32.0


def _with_packages(page: str, written: str, macros: str) -> str:
    """They come after the author's own, which may have options, but before those that must be last."""
    seen = _seen(page)
    start = seen.find("\\begin{document}")
    wanted = {"amsmath": True, "array": "\\arraybackslash" in written, "graphicx": "\\symestshrunk" in written}
    wanted["kotex"] = bool(HANGUL.search(written)) and not re.search(_KOREAN, seen)
    packages = [name for name, needed in wanted.items() if needed]
    if start < 0:  # a chapter, which another file reads
        return f"% Needs the packages {', '.join(packages)}, amssymb.\n{macros}{page}"
    last = re.search(r"\\usepackage\s*(?:\[[^\]]*\])?\s*\{[^{}]*(?:hyperref|cleveref|unicode-math)", seen[:start])
    at = last.start() if last else start
    symbols = "\\ifdefined\\mathbb\\else\\usepackage{amssymb}\\fi\n"  # which clashes with some fonts
    return f"{page[:at]}\\usepackage{{{','.join(packages)}}}\n{page[at:start]}{symbols}{macros}{page[start:]}"
