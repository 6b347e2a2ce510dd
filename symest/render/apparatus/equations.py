"""Numbers the displays that have labels, and gives pandoc each formula between delimiters that it knows."""

from __future__ import annotations

import re

from ... import maths
from .labels import Labels, edited

LABEL = re.compile(r"\s*\\label\{([^{}]*)\}")
TAG = re.compile(r"\\tag\*?\{([^{}]*)\}")
NUMBERED = re.compile(r"\s*\\begin\{(equation|align|gather|multline|eqnarray|alignat|flalign)\*?\}")
_COMMENT = re.compile(r"(?<!\\)%.*(?=\n)")
_ATTRIBUTES = re.compile(r"[ \t]*\{#(eq[-:][^\s{}]+)[^{}\n]*\}")
_END = re.compile(r"(?=\s*(?:\\end\{(?:equation|align|gather|multline|eqnarray|alignat|flalign)\*?\}\s*)?\Z)")


def numbered(text: str, labels: Labels) -> str:
    dollars = () if labels.plain else re.finditer(r"(?<!\\)\$", maths.prose(text))
    edits = [(*price.span(), r"\$") for price in dollars]
    for formula in maths.in_markdown(text):
        tex, end = _COMMENT.sub("", formula.tex), formula.end
        if formula.kind == "inline":
            if not labels.plain:
                edits.append((formula.start, end, rf"\({' '.join(tex.split())}{' ' * _ends_in_space(tex)}\)"))
            continue
        if attributes := _ATTRIBUTES.match(text, end):
            tex, end = _END.sub(rf" \\label{{{attributes[1]}}}", tex, count=1), attributes.end()
        if LABEL.search(tex):
            tex = _for_latex(tex, labels) if labels.native else _tagged(tex, labels)
        elif labels.plain:
            continue
        margin = re.sub(r"[^>\t]", " ", re.findall(r"^(?:[ \t>]|[-*+] |\d+[.)] )*", _line(text, formula.start))[0])
        lines = [line.strip() for line in tex.split("\n") if line.strip()]
        edits.append((formula.start, end, f"\n{margin}".join(["$$", *lines, "$$"])))
    return edited(text, edits)


def _line(text: str, position: int) -> str:
    return text[text.rfind("\n", 0, position) + 1 : position]


def _ends_in_space(tex: str) -> bool:
    return tex.endswith(" ") and bool(re.search(r"(?<!\\)\\$", tex.rstrip()))


def _for_latex(tex: str, labels: Labels) -> str:
    """`\\[` has no number, and `aligned` only one."""
    found = LABEL.findall(tex)
    labels.enter("equation", found)
    if NUMBERED.match(tex):
        return tex
    if len(found) > 1 and (rows := re.fullmatch(r"(?s)\s*\\begin\{aligned\}(.*)\\end\{aligned\}\s*", tex)):
        lines = (line if LABEL.search(line) else rf"{line} \notag " for line in rows[1].split("\\\\"))
        return r"\begin{align}" + "\\\\".join(lines) + r"\end{align}"
    return rf"\begin{{equation}}{tex}\end{{equation}}"


def _tagged(tex: str, labels: Labels) -> str:
    """Labels on several lines number those lines."""
    lines = tex.split("\\\\")
    if sum(bool(LABEL.search(line)) for line in lines) > 1:
        return "\\\\".join(_line_tagged(line, labels) for line in lines)
    found, own = LABEL.findall(tex), TAG.search(tex)
    number = labels.enter("equation", found, own[1] if own else "")
    mark = rf" \qquad ({number})" if labels.plain else rf" \tag{{{number}}}"  # GitHub garbles a tag
    return LABEL.sub("", tex) if own else _END.sub(lambda _: mark, LABEL.sub("", tex), count=1)


def _line_tagged(line: str, labels: Labels) -> str:
    if not (found := LABEL.findall(line)):
        return line
    own = TAG.search(line)
    number = labels.enter("equation", found, own[1] if own else "")
    mark = rf" {'&& ' * ('&' in line)}\qquad \text{{({number})}} "
    return re.sub(
        r"(?=\s*(?:\\end\{(?!\w*matrix|cases)[\w*]+\}\s*)*\Z)",
        lambda _: mark,
        TAG.sub("", LABEL.sub("", line)),
        count=1,
    )
