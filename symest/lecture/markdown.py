"""Reads a lecture in Markdown or Quarto."""

from __future__ import annotations

import re
from pathlib import Path

from markdown_it import MarkdownIt

from ..errors import Place, SymestError
from ..render.apparatus.boxes import divisions
from .blocks import Block, placed, request
from .front_matter import front_matter
from .source import Source

_OPENING = re.compile(r"\{?\.?symest(?![\w.-])[}, ]*(.*?)\}?", re.I)
_CELL_OPTION = re.compile(r"^#\| *([\w-]+): *(.*?) *$", re.M)  # Quarto's, and a comment to the model


def read(text: str, file: Path, solutions: bool, foreign: bool = False) -> Source:
    front = front_matter(text, file, foreign)
    body, first_line = text[len(front.text) :], front.text.count("\n") + 1

    def place(line: int) -> Place:
        return Place(str(file), first_line + line)

    boxes = [box for box in divisions(body, place) if box.kind]
    hidden = {k for box in boxes if box.kind == "solution" and not solutions for k in range(box.first, box.last + 1)}
    lines = re.findall(r"[^\n]*\n|[^\n]+", body)
    shown = ["" if k in hidden else line for k, line in enumerate(lines)]
    for box in boxes:  # what stands beside an environment on its line, such as the question, is no part of it
        if box.first in hidden and box.kind == "solution" and box.first - 1 not in hidden | {box.last}:
            before, opening, _ = lines[box.first].partition("\\begin{solution")
            shown[box.first] = (before if opening else box.margin.rstrip()) + "\n"
        if box.last in hidden and (after := lines[box.last].partition("\\end{solution}")[2]).strip():
            shown[box.last] = shown[box.last].rstrip("\n") + after * (box.kind == "solution")

    pieces: list[str | Block] = []
    levels, done = [0], 0
    for token in MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(_without_comments(body)):
        start, end = token.map or (0, 0)
        nested = any(box.first < start < box.last for box in boxes)
        # A lone = or - inside display maths is no underline.
        if token.type == "heading_open" and ("#" in token.markup or end - start == 2 and "$$" not in lines[start]):
            levels += [int(token.tag[1])] * (not nested)
        elif token.type == "fence" and (opening := _OPENING.fullmatch(token.info.strip())):
            if end - start < 2 or not lines[end - 1].strip("> \t").startswith(token.markup):
                raise SymestError(f"this block is never closed; end it with {token.markup}", place(start))
            lead = lines[start].partition(token.markup)[0] if token.level else ""
            prefix = re.sub(r"[^>\t]", " ", lead)
            options = "".join(f" {name}={value}" for name, value in _CELL_OPTION.findall(token.content))
            with placed(place(start)):
                asked = request(opening[1] + options)
            model = _CELL_OPTION.sub("", token.content)
            block = Block(model, asked, place(start), levels[-1], prefix, nested or bool(prefix), start in hidden)
            pieces += ["".join(shown[done:start]) + (lead + "\n" if lead != prefix and not block.hidden else ""), block]
            done = end
    exercises = tuple(first_line + box.first for box in boxes if box.kind == "exercise")
    return Source(text, front, (*pieces, "".join(shown[done:])), min(levels[1:], default=2), exercises)


def _without_comments(text: str) -> str:
    """Line for line, so that a block that is commented out stays so."""
    return re.sub(r"^ {0,3}<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text, flags=re.S | re.M)
