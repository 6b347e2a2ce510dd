"""Finds the maths in a document, each piece with its line and the prose that leads up to it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ... import maths
from ...errors import FileError, Place
from ...frozen import frozen
from . import lexicon
from .packages import DEFINER
from .project import TEX_ENDINGS, Project, Stretch

ENDINGS = (*TEX_ENDINGS, ".md", ".markdown", ".mdx", ".txt", ".qmd", ".rmd", ".ipynb")

_OPENER = re.compile(rf"(?P<define>{DEFINER})|{maths.OPENER}")
_WORD = re.compile(r"[A-Za-z]{2,}|[가-힣]+")
_SWITCH = re.compile(r"(?:%|<!--)\s*symest:?\s*(on|off)\b")


@frozen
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
    plain: bool = False  # typed as plain text, with no backslashes

    def line_at(self, offset: int) -> int:
        return self.line + self.tex.count("\n", 0, offset)


def passages(text: str, ending: str, path: str) -> tuple[list[Passage], list[str]]:
    """The maths of a document in reading order, and a message for each of its files that could not be read."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if ending.lower() in TEX_ENDINGS:
        project, scanner = Project(Path(path), text), _Scanner(markdown=False)
        found = [p for one in project.stretches for p in scanner.scan(one) if p.kind == "macro" or not one.macros_only]
        return _joined(found), project.unread
    if ending.lower() == ".txt" and not re.search(r"\$|\\[\[(]|\\begin", text):
        return _joined(list(typed(text))), []
    cells = _cells(text, path) if ending.lower() == ".ipynb" else [(None, text)]
    return _joined([replace(p, cell=cell) for cell, source in cells for p in _Scanner().markdown(source)]), []


def typed(text: str) -> Iterator[Passage]:
    """The maths of plain text: each run of a line that has a relation sign, and no word of prose."""
    prose = 0
    without_prose = _WORD.sub(lambda word: word[0] if _is_maths(word) else "\n" * len(word[0]), text)
    for run in re.finditer(r"[^\n]+", without_prose):
        found = re.fullmatch(r"(\s*(?:[-*•]\s|\(?\w[.)]\s|[,.:;])*\s*)(.*?)[\s,.:;]*", run[0])
        if found and re.search(r"[=<>≤≥≈∝~]", found[2]):
            start, line = run.start() + found.end(1), text.count("\n", 0, run.start()) + 1
            yield Passage("display", found[2], line, text[prose:start], plain="\\" not in found[2])
            prose = start + len(found[2])
    yield Passage("inline", "", before=text[prose:])


def _is_maths(word: re.Match[str]) -> bool:
    """A word is prose unless it is a function or a letter's name, or touches an operator."""
    start, end = word.span()
    text, before, after = word[0], word.string[max(start - 3, 0) : start], word.string[end : end + 3]
    is_known = re.sub("(hat|bar)$", "", text) in (*lexicon.GREEK, *lexicon.WORDS, *lexicon.CONSTANTS, *"xyp")
    is_operand = re.match(r"[(^_/*\[']|-?\w*=|\s*[=+*/]", after) or before.endswith(tuple("(^_/*\\"))
    is_operand = is_operand or len(text) < 4 and before.rstrip().endswith(tuple("=+*/-"))
    return text.isascii() and bool(is_known or is_operand) and text.lower() not in lexicon.CONNECTIVES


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


def _balanced(text: str, start: int) -> int:
    """The end of the group whose opening brace is at `start`."""
    depth = 0
    for brace in re.compile(r"\\.|[{}]", re.S).finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.end()
    return len(text)


class _Scanner:
    def __init__(self, markdown: bool = True) -> None:
        self.in_markdown = markdown
        # Such as \beq for \begin{equation}.
        self.shorthands = {r"\begin{empheq}": r"\begin{align}", r"\end{empheq}": r"\end{align}"}

    def markdown(self, text: str) -> Iterator[Passage]:
        return (replace(p, tex=maths.unescaped(p.tex)) for p in self.scan(Stretch(maths.visible(text), text)))

    def scan(self, stretch: Stretch) -> Iterator[Passage]:
        source, file, line = stretch.source, stretch.file, stretch.line
        switches = [(source.count("\n", 0, found.start()) + 1, found[1]) for found in _SWITCH.finditer(source)]
        text = self.spelt_out(stretch.text)
        position = prose = counted = 0
        while opener := _OPENER.search(text, position):
            position = opener.end()
            if opener["define"]:
                position = _definition_end(text, opener)
                passage, start = Passage("macro", text[opener.start() : position]), opener.start()
            elif found := maths.opened_by(opener, markdown=self.in_markdown):
                passage, start, position = Passage(found.kind, found.tex), found.inside, found.end
            else:
                continue
            line, counted = line + text.count("\n", counted, start), start
            off = [state for at, state in switches if at <= line][-1:] == ["off"]
            yield replace(passage, line=line, before=text[prose : opener.start()], file=file, switched_off=off)
            prose = position
        yield Passage("inline", "", before=text[prose:])

    def spelt_out(self, text: str) -> str:
        """Without the macros and environments that only open or close a display."""
        edge = rf"\s*\{{\s*(\\(?:begin|end)\{{{maths.DISPLAYS}\}}|\\[\[\]])\s*\}}"
        macro, environment = rf"{DEFINER}\s*\{{?(\\[a-zA-Z]+)\}}?{edge}", rf"\\newenvironment\{{(\w+)\}}{edge}{edge}"
        self.shorthands.update(re.findall(macro, text))
        for name, opening, closing in re.findall(environment, text):
            self.shorthands |= {rf"\begin{{{name}}}": opening, rf"\end{{{name}}}": closing}
        options = r"(?<=\\begin\{empheq\})\s*(?:\[[^\]]*\])?\s*\{[^{}]*\}"
        text = re.sub(f"{macro}|{environment}|{options}", lambda match: "\n" * match[0].count("\n") or " ", text)
        command = r"\\\\|\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+"
        return re.sub(command, lambda match: self.shorthands.get(match[0], match[0]), text)


def _definition_end(text: str, opener: re.Match[str]) -> int:
    if opener[0] == r"\let":
        alias = re.compile(r"\s*\\[a-zA-Z]+\s*=?\s*\\[a-zA-Z]+").match(text, opener.end())
        return alias.end() if alias else opener.end()
    head = re.compile(r"\*?\s*(?:\{\s*\\[a-zA-Z@]+\s*\}|\\[a-zA-Z@]+|\{?\\.\}?)(?:\s*\[[^\]]*\]|\s*#\d)*\s*").match
    end = found.end() if (found := head(text, opener.end())) else opener.end()
    for _ in range(2 if re.search("Paired|Document", opener[0]) else 1):
        if part := re.compile(r"\s*(\{|\\[a-zA-Z]+)").match(text, end):
            end = _balanced(text, end) if part[1] == "{" else part.end()
    return end
