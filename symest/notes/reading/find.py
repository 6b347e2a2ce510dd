"""Finds the maths in a document, each piece with its line and the prose that leads up to it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ...errors import FileError, Place, SymestError
from ...files import read_text

TEX_ENDINGS = (".tex", ".ltx")
ENDINGS = (*TEX_ENDINGS, ".md", ".markdown", ".mdx", ".txt", ".qmd", ".rmd", ".ipynb")
MAX_INPUTS = 200

_DISPLAYS = r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|dmath|IEEEeqnarray|aligned)\*?"
_DEFINERS = r"(?:(?:re)?newcommand|providecommand|DeclareMathOperator|DeclarePairedDelimiter|[gex]?def|let)(?![a-zA-Z])"
_OPENER = re.compile(
    rf"(?P<define>\\{_DEFINERS})"
    r"|\\(?P<reads>input|include|subfile|usepackage|RequirePackage)\s*(?:\[[^\]\n]*\])?\{(?P<names>[^{}\n]*)\}"
    rf"|\\begin\s*\{{(?P<environment>{_DISPLAYS})\}}"
    r"|(?P<delimiter>\$\$|\$|\\\[|\\\()"
    r"|\\[\\$]"
)
_CLOSERS = {"$$": r"\$\$", r"\[": r"\\\]", r"\(": r"\\\)"}
_SWITCH = re.compile(r"(?:%|<!--)\s*symest:?\s*(on|off)\b")
_TEX_HIDDEN = re.compile(
    r"\\begin\{(verbatim\*?|Verbatim|lstlisting|minted|comment|alltt|tikzpicture)\}.*?(?:\\end\{\1\}|\Z)"
    r"|\\verb\*?([^a-zA-Z\s])[^\n]*?\2|\\iffalse\b.*?(?:\\fi\b|\Z)|\\end\{document\}.*|%[^\n]*|(?P<kept>\\[\\%])",
    re.S,
)
_MARKDOWN_HIDDEN = re.compile(
    r"\A---[ \t]*\n(?=[\w-]+:).*?\n(?:---|\.\.\.)[ \t]*$"
    r"|^[ \t>]*(?P<fence>`{3,}|~{3,})(?P<language>[^\n`]*)(?P<body>\n.*?)(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|<!--.*?(?:-->|\Z)|<(?P<tag>pre|code|script|style)\b.*?(?:</(?P=tag)>|\Z)"
    r"|(?:\$|\{math\})`(?P<inline>[^`\n]+)`\$?|(?<!`)(?P<ticks>`{1,2})(?P<code>[^`\n]+)(?P=ticks)",
    re.S | re.M,
)
_MATH_FENCE = re.compile(r"\s*\{?math\}?\s*")
_SENTENCE = re.compile(r"^#{1,6} |(?<![\\\w{])(?:[^\W\d_]{2,}[ ,]+){5}", re.M)


@dataclass(frozen=True)
class Passage:
    """A piece of maths, or the definition of a macro. `before` is the prose since the last piece."""

    kind: Literal["display", "inline", "macro"]
    tex: str
    line: int = 1
    before: str = ""
    after: str = ""
    cell: int | None = None
    file: str | None = None
    switched_off: bool = False

    def line_at(self, offset: int) -> int:
        return self.line + self.tex.count("\n", 0, offset)


def passages(text: str, ending: str, path: str) -> list[Passage]:
    """The maths of a document, in reading order."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if ending.lower() == ".ipynb":
        found = [replace(p, cell=cell) for cell, source in _cells(text, path) for p in _Scanner().markdown(source)]
    elif ending.lower() in TEX_ENDINGS:
        found = list(_Scanner(Path(path)).tex(text))
    else:
        found = list(_Scanner().markdown(text))
    return _joined(found)


def _joined(found: list[Passage]) -> list[Passage]:
    """Hands prose that leads up to no formula on to the next one."""
    kept, prose = [], ""
    for passage, following in zip(found, [*found[1:], Passage("inline", "")]):
        prose += passage.before
        if passage.kind == "macro":
            kept.append(passage)
        elif passage.tex.strip():
            kept.append(replace(passage, before=prose, after=following.before))
            prose = ""
    return kept


def _cells(text: str, path: str) -> Iterator[tuple[int, str]]:
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise FileError("this is not a Jupyter notebook; save it again from Jupyter", Place(path)) from error
    return ((number, source + "\n\n") for number, (kind, source) in enumerate(cells, 1) if kind == "markdown")


def _blank(text: str) -> str:
    return "\n" * text.count("\n") or " "


def _balanced(text: str, start: int) -> int:
    """The end of the group whose opening brace is at `start`."""
    depth = 0
    for brace in re.compile(r"\\.|[{}]", re.S).finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.end()
    return len(text)


class _Scanner:
    def __init__(self, path: Path | None = None) -> None:
        self.folder = path.parent if path else None
        self.seen = {path.resolve()} if path else set()
        self.shorthands: dict[str, str] = {}  # such as \beq for \begin{equation}

    def markdown(self, text: str) -> Iterator[Passage]:
        ticks_are_maths = "```math" in text  # as in Julia's documentation

        def shown(match: re.Match[str]) -> str:
            if match["fence"] and _MATH_FENCE.fullmatch(match["language"]):
                return "$$" + re.sub(r"(?m)^:\w+:.*$|\$\$", "", match["body"]) + "$$"
            if match["inline"] or (ticks_are_maths and match["ticks"] == "``"):
                return rf"\({match['inline'] or match['code']}\)"
            return _blank(match[0])

        visible = re.sub(r"(?m)^(?:>[ \t]?)+", "", _MARKDOWN_HIDDEN.sub(shown, text))
        visible = re.sub(
            r"(?<!\\)\\\\([(\[])(?!\s*-?[\d.]+\s*[a-z]{2}\])(.{1,2000}?)\\\\([)\]])", r"\\\1\2\\\3", visible
        )
        for passage in self.scan(visible, text, None):
            unescaped = re.sub(r"\\([_*])", r"\1", passage.tex).replace("&lt;", "<").replace("&gt;", ">")
            yield replace(passage, tex=unescaped.replace("&amp;", "&"))

    def tex(self, text: str, file: str | None = None) -> Iterator[Passage]:
        return self.scan(_TEX_HIDDEN.sub(lambda match: match["kept"] or _blank(match[0]), text), text, file)

    def scan(self, text: str, source: str, file: str | None) -> Iterator[Passage]:
        switches = [(n, m[1]) for n, row in enumerate(source.split("\n"), 1) if (m := _SWITCH.search(row))]
        text = self.spelt_out(text)
        position = prose = counted = 0
        line = 1
        while opener := _OPENER.search(text, position):
            position = opener.end()
            if opener["reads"]:
                yield Passage("inline", "", before=text[prose : opener.start()])
                yield from self.included(opener["reads"], opener["names"])
                text, prose = text[:position] + self.spelt_out(text[position:]), position
            elif span := self.extent(text, opener):
                kind, start, end, position = span
                line, counted = line + text.count("\n", counted, start), start
                off = [state for at, state in switches if at <= line][-1:] == ["off"]
                yield Passage(kind, text[start:end], line, text[prose : opener.start()], file=file, switched_off=off)
                prose = position
        yield Passage("inline", "", before=text[prose:])

    def spelt_out(self, text: str) -> str:
        """Without the macros that only open or close a display."""
        definition = rf"\\{_DEFINERS}\s*\{{?(\\[a-zA-Z]+)\}}?\s*\{{\s*(\\(?:begin|end)\{{{_DISPLAYS}\}}|\\[\[\]])\s*\}}"
        self.shorthands.update(re.findall(definition, text))
        if not self.shorthands:
            return text
        text = re.sub(definition, lambda match: _blank(match[0]), text)
        return re.sub(r"\\\\|\\[a-zA-Z]+", lambda match: self.shorthands.get(match[0], match[0]), text)

    def extent(
        self, text: str, opener: re.Match[str]
    ) -> tuple[Literal["display", "inline", "macro"], int, int, int] | None:
        """The kind of passage that opens here, its start and end, and where the prose resumes."""
        start, delimiter = opener.end(), opener["delimiter"]
        if opener["define"]:
            end = _definition_end(text, opener)
            return "macro", opener.start(), end, end
        if opener["environment"]:
            closer = re.compile(rf"\\end\s*\{{{re.escape(opener['environment'])}\}}").search(text, start)
            return ("display", opener.start(), closer.end(), closer.end()) if closer else None
        if delimiter == "$":
            closer = re.compile(r"((?:\\.|[^$\\\n]|\n(?![ \t]*\n)){1,3000})\$", re.S).match(text, start)
            if not closer or (self.folder is None and _is_money(closer[1], text[closer.end() : closer.end() + 1])):
                return None
            return "inline", start, closer.end() - 1, closer.end()
        closer = re.compile(_CLOSERS[delimiter]).search(text, start, start + 100_000) if delimiter else None
        if not closer or _is_prose(text[start : closer.start()]):
            return None
        return "inline" if delimiter == r"\(" else "display", start, closer.start(), closer.end()

    def included(self, command: str, names: str) -> Iterator[Passage]:
        """The passages of the TeX sources that a command reads. Of a package, only the macros count."""
        package = "ackage" in command
        if self.folder is None:
            return
        for name in map(str.strip, names.split(",")):
            path = self.folder / (name if name.endswith((".tex", ".sty")) else name + (".sty" if package else ".tex"))
            try:
                real = path.resolve()
                if real in self.seen or len(self.seen) > MAX_INPUTS or real.suffix not in (".tex", ".sty"):
                    continue
                self.seen.add(real)
                source = read_text(path) if real.is_file() else ""
            except (SymestError, OSError, ValueError, RuntimeError):
                continue
            yield from (p for p in self.tex(source, str(path)) if p.kind == "macro" or not package)


def _definition_end(text: str, opener: re.Match[str]) -> int:
    if opener[0] == r"\let":
        alias = re.compile(r"\s*\\[a-zA-Z]+\s*=?\s*\\[a-zA-Z]+").match(text, opener.end())
        return alias.end() if alias else opener.end()
    head = re.compile(r"\*?\s*(?:\{\s*\\[a-zA-Z@]+\s*\}|\\[a-zA-Z@]+|\{?\\.\}?)(?:\s*\[[^\]]*\]|\s*#\d)*\s*").match
    end = found.end() if (found := head(text, opener.end())) else opener.end()
    for _ in range(2 if "Paired" in opener[0] else 1):
        word = re.compile(r"\\[a-zA-Z]+").match(text, end)
        end = _balanced(text, end) if text.startswith("{", end) else word.end() if word else end
    return end


def _is_money(content: str, following: str) -> bool:
    """Whether the text between two dollar signs lies between two prices."""
    return following.isdigit() or (content[-1].isspace() and _is_wordy(content)) or _is_prose("\n\n" + content)


def _is_wordy(content: str) -> bool:
    return content[0].isdigit() and not re.search(r"[\\=^_<>]", content)


def _is_prose(content: str) -> bool:
    """Whether a delimiter was left unclosed, so that what seems to be maths runs on into the next paragraph."""
    paragraphs = re.split(r"\n[ \t]*\n", re.sub(r"\\(?:[a-z]*text[a-z]*|mbox)\s*\{[^}]*\}", "", content))
    return len(paragraphs) > 1 and any(map(_SENTENCE.search, paragraphs))
