"""Prose before it has a format: a string in which control characters fence off maths and code.

A user's text is stripped of those characters on the way in, so nothing in it can become markup.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

MATH, END_MATH, CODE, END_CODE = "\x02", "\x03", "\x0e", "\x0f"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FENCE = re.compile(f"([{MATH}{END_MATH}{CODE}{END_CODE}])")
# Pandoc's rule, by which "$5 and $6" is no formula.
_MARKUP = re.compile(r"\$(?!\s)([^$]+)(?<!\s)\$(?!\d)|`([^`]+)`")


def literal(text: str) -> str:
    return _CONTROL.sub(" ", text)


def math(latex: str) -> str:
    return MATH + latex + END_MATH


def marked(text: str) -> str:
    """From text that has maths between dollars and code between backticks."""
    return _MARKUP.sub(lambda found: math(found[1]) if found[1] else CODE + found[2] + END_CODE, literal(text))


def spans(prose: str) -> Iterator[tuple[str, str]]:
    """Each run with its kind: `text`, `math` or `code`. A formula inside another is part of it."""
    depth, kind, run = 0, "text", ""
    for piece in _FENCE.split(prose):
        if piece in (MATH, CODE):
            if not depth:
                yield kind, run
                kind, run = "math" if piece == MATH else "code", ""
            depth += 1
        elif piece in (END_MATH, END_CODE):
            depth -= 1
            if not depth:
                yield kind, run.strip()
                kind, run = "text", ""
        else:
            run += " " + piece if run and piece[:1].isalpha() and re.search(r"\\[A-Za-z]+$", run) else piece
    yield kind, run


def written(prose: str, **writers: Callable[[str], str]) -> str:
    return "".join(writers[kind](run) for kind, run in spans(prose) if run)


def plain(prose: str) -> str:
    """The inverse of `marked`."""
    return written(prose, text=str, math="${}$".format, code="`{}`".format)


def rewritten(prose: str, change: Callable[[str], str]) -> str:
    """With `change` applied to each formula."""
    return written(prose, text=str, math=lambda latex: math(change(latex)), code=lambda code: CODE + code + END_CODE)
