"""Theorems, definitions, proofs and solutions, written as pandoc's fenced divs or as LaTeX's environments."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from ... import maths
from ...errors import ExportError, Place
from ...frozen import frozen
from .labels import KINDS, Labels

NUMBERED = (
    *("theorem", "lemma", "corollary", "proposition", "conjecture"),
    *("definition", "example", "exercise", "remark", "algorithm"),
)
CALLOUTS = ("note", "tip", "warning", "caution", "important")
_OPEN = ("proof", "solution")  # these run on without a frame
_ALL = (*NUMBERED, *CALLOUTS, *_OPEN)
_MARGIN = r"(?P<margin>(?:[ \t>\0]|[-*+] |\d+[.)] )*)"
_FENCE = re.compile(_MARGIN + r":{3,}[ \t]*(?P<attributes>.*?)[ \t:]*$")
_TAG = re.compile(r"<(/?)div\b[^>]*>")
_ENVIRONMENT = re.compile(rf"\\(begin|end)\{{({'|'.join(_ALL)})\*?\}}(?:\[([^\]\n]*)\])?(?:\s*\\label\{{(.*?)\}})?")
_GAP = "\x1a"  # marks a blank line of ours
_BLANK_LINES = re.compile(rf"(?m)^(?:[ \t>{_GAP}]*(?:\n|\Z))+")
_STARTS_BLOCK = re.compile(r"\s*(?:$|[#>|]|[-*+] |\d+[.)] |```|~~~|:::|\$\$|!\[)")


@frozen
class Division:
    """`first` and `last` are the lines of its fences, from 0. `kind` is empty for a div that is none of ours."""

    kind: str
    label: str
    name: str
    margin: str
    first: int
    last: int = 0


def divisions(text: str, place: Callable[[int], Place]) -> list[Division]:
    """In order of their openings. An environment may start and end in the middle of a line."""
    if ":::" not in text and "<div" not in text and not _ENVIRONMENT.search(text):
        return []
    found, still_open, tags = [], list[Division](), list[Division]()
    for number, (seen, line) in enumerate(zip(maths.prose(text).split("\n"), text.split("\n"))):
        fence = _FENCE.match(seen) and _FENCE.match(line)
        if fence and fence["attributes"]:
            still_open.append(Division(*_attributes(fence["attributes"]), fence["margin"], number))
        elif fence and still_open:
            found.append(replace(still_open.pop(), last=number))
        for tag in _TAG.finditer(seen):
            kind = "solution" * bool(re.search(r"""class=["'][^"']*\bsolution\b""", tag[0], re.I))
            if kind and seen.strip() != tag[0]:
                raise ExportError("put the tag that opens a solution on a line of its own", place(number))
            if not tag[1]:
                tags.append(Division(kind, "", "", "", number))
            elif tags:
                found.append(replace(tags.pop(), last=number))
        for edge in _ENVIRONMENT.finditer(seen):
            if edge[1] == "begin":
                still_open.append(Division(edge[2], "", "", "", number))
            elif still_open:
                found.append(replace(still_open.pop(), last=number))
    for division in still_open + tags:
        if division.kind:
            raise ExportError(f"this {division.kind} is never closed", place(division.first))
    return sorted(found, key=lambda division: division.first)


def _attributes(text: str) -> tuple[str, str, str]:
    """The kind, label and name in `theorem`, `{.theorem #id name="…"}`, `{#thm-id}` or `{.callout-note}`."""
    name = re.search(r"""\b(?:name|title)=(["'])(.*?)\1""", text)
    text = re.sub(r"""\S+=(?:(["']).*?\1|[^\s}]*)""", "", text)
    (label,) = re.findall(r"#([^\s{}]+)", text)[:1] or [""]
    words = [word.removeprefix("callout-") for word in re.findall(r"[\w-]+", re.sub(r"#\S+", "", text).lower())]
    words += [KINDS.get(re.split("[-:]", label)[0], "")]
    kinds = [word.removesuffix("s") for word in words if word.removesuffix("s") in _ALL]
    return "solution" if "solution" in kinds else kinds[0] if kinds else "", label, name[2] if name else ""


def boxed(text: str, labels: Labels) -> str:
    """Each under its name and number: as a quotation in plain Markdown, and otherwise as a div of the class `box`."""
    text = _as_fences(text)
    lines = text.split("\n")
    exercises = iter(labels.manuscript.apparatus.exercises)
    found = [box for box in divisions(text, lambda _: labels.manuscript.place()) if box.kind]
    numbers = [
        labels.enter(box.kind, [box.label], str(next(exercises, "")) if box.kind == "exercise" else "")
        if box.kind in NUMBERED or box.label.startswith("sol")
        else ""
        for box in found
    ]
    for box, number in reversed([*zip(found, numbers)]):
        _set(box, labels.name(box.kind, number), lines, labels.plain)
    return _BLANK_LINES.sub(_one_line, "\n".join(lines)) if found else text


def _one_line(blank: re.Match[str]) -> str:
    """Of a run of blank lines that we have added to, the one that is least deep in quotations."""
    if _GAP not in blank[0]:
        return blank[0]
    return (
        min((line.rstrip() for line in blank[0].replace(_GAP, "").splitlines()), key=lambda line: line.count(">"))
        + "\n"
    )


def _as_fences(text: str) -> str:
    pieces, done = [], 0
    for seen in _ENVIRONMENT.finditer(maths.prose(text)) if _ENVIRONMENT.search(text) else ():
        if not (edge := _ENVIRONMENT.match(text, seen.start())):
            continue
        name = ' name="{}"'.format(edge[3].replace('"', "”")) if edge[3] else ""
        attributes = f" {{.{edge[2]}{f' #{edge[4]}' if edge[4] else ''}{name}}}" if edge[1] == "begin" else ""
        pieces += [text[done : edge.start()].rstrip(" \t").removesuffix("\n"), f"\n:::{attributes}\n"]
        done = edge.end() + len(re.findall(r"^[ \t]*\n?", text[edge.end() : edge.end() + 80])[0])
    return "".join(pieces) + text[done:]


def _set(box: Division, title: str, lines: list[str], plain: bool) -> None:
    """Rewrites its lines in place. An entry may come to hold several lines, so that the others keep their numbers."""
    margin, name = re.sub(r"[^>\t]", " ", box.margin), box.name
    gap = margin + _GAP
    inside = [k for k in range(box.first + 1, box.last) if lines[k][len(margin) :].strip()]
    if not name and inside and (heading := re.match(r"\s*#+ +(.*)", lines[inside[0]][len(margin) :])):
        name, lines[inside.pop(0)] = heading[1], margin
    start = inside[0] if inside else box.first
    lead = f"**{name}**" if name and box.kind in CALLOUTS else f"**{title}** ({name})." if name else f"**{title}.**"
    opening = lines[start][len(margin) :] if inside else ""
    lines[box.first : start], lines[box.last] = [gap] * (start - box.first), gap
    apart = _STARTS_BLOCK.match(opening)
    lines[start] = f"{margin}{lead}\n{gap}\n{margin}{opening}" if apart else f"{margin}{lead} {opening.lstrip()}"
    if box.kind == "proof" and inside:
        ends_block = re.search(r"(?:\$\$|```|~~~|:::|\|)\s*$", lines[inside[-1]])
        lines[inside[-1]] += f"\n{gap}\n{margin}□" if ends_block else " □"
    if box.kind not in _OPEN and plain:
        for k in range(start, box.last):
            lines[k] = "\n".join(f"{margin}> {row[len(margin) :]}" for row in lines[k].split("\n"))
    elif box.kind not in _OPEN:
        lines[start] = f"{margin}::: {{.box .{box.kind}}}\n{lines[start]}"
        lines[box.last] = f"{gap}\n{margin}:::\n{gap}"
    if box.margin != margin:  # it opens an item of a list
        lines[start] = box.margin + lines[start][len(margin) :]
