"""What `check` found, for a terminal, a program, GitHub or a notebook."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ..notes.report import VERDICTS, Finding, Report, Symbol

MAX_QUOTE = 300
SHOWN = 10  # annotations of one level, by GitHub


def summary(reports: Sequence[Report]) -> str:
    """It always says how much was left unchecked."""
    tally = Counter(finding.verdict for report in reports for finding in report.findings)
    files = f" in {len(reports)} files" if len(reports) > 1 else ""
    if not tally:
        return f"no steps were found{files}, so nothing was checked"
    counts = ", ".join(f"{tally[kind]} {kind}" for kind in VERDICTS if tally[kind] or kind in ("wrong", "unchecked"))
    suspects = sum(finding.suspect for report in reports for finding in report.findings)
    counts += f" ({suspects} of them suspect)" * bool(suspects)
    nothing = "" if tally.keys() - {"given", "unchecked"} else "; nothing was checked"
    return f"{tally.total()} step{'s' * (tally.total() != 1)}{files}: {counts}{nothing}"


def _one_line(text: str) -> str:
    """Without the control characters with which a document could drive the terminal."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= MAX_QUOTE else line[:MAX_QUOTE] + " …"


def _label(finding: Finding) -> str:
    return "suspect" if finding.suspect else finding.verdict


def _notable(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if _label(finding) in ("wrong", "suspect")]


def _place(report: Report, finding: Finding | Symbol) -> str:
    return f"{finding.file or report.path}:{f'cell {finding.cell}:' if finding.cell else ''}{finding.line}"


def _details(finding: Finding) -> Iterator[str]:
    yield f"    {_one_line(finding.latex)}"
    if finding.witness:
        yield f"  {_one_line(finding.witness)}"
    if finding.suggestion:
        yield f"  did you mean  {_one_line(finding.suggestion)} ?"


def text(reports: Sequence[Report], verbose: bool = False) -> str:
    lines = []
    for report in reports:
        for symbol in report.symbols if verbose else ():
            lines.append(_one_line(f"{_place(report, symbol)}: symbol: {symbol.name} is {symbol.meaning}"))
        for finding in report.findings if verbose else _notable(report):
            label = "warning: suspect" if finding.suspect else finding.verdict
            lines += [_one_line(f"{_place(report, finding)}: {label}: {finding.reason}"), *_details(finding)]
    return "\n".join([*lines, summary(reports), ""])


def as_json(reports: Sequence[Report], verbose: bool = False) -> str:
    return json.dumps({"files": [report.to_dict() for report in reports]}, indent=2, ensure_ascii=False) + "\n"


def _encoded(text: str, special: str = "") -> str:
    return re.sub(f"[%\r\n{special}]", lambda match: f"%{ord(match[0]):02X}", text)


def github(reports: Sequence[Report], verbose: bool = False) -> str:
    """An error for a wrong step, a warning for a suspect one and, if `verbose`, a notice for an unchecked one."""
    levels = {"wrong": "error", "suspect": "warning"} | ({"unchecked": "notice"} if verbose else {})
    lines = []
    for report in reports:
        for finding in (finding for finding in report.findings if _label(finding) in levels):
            # A notebook's lines count within a cell, so they are not lines of the file.
            span = "" if finding.cell else f",line={finding.line},endLine={finding.end_line}"
            cell = f"cell {finding.cell}, line {finding.line}: " if finding.cell else ""
            where = f"file={_encoded(finding.file or report.path, ':,')}{span},title={_label(finding)} step"
            message = "\n".join([cell + _one_line(finding.reason), *_details(finding)])
            lines.append(f"::{levels[_label(finding)]} {where}::{_encoded(message)}")
    crowded = [level for level in levels.values() if sum(line.startswith(f"::{level} ") for line in lines) > SHOWN]
    if crowded:  # at a level of its own, which still has room
        level = "notice" if "warning" in crowded else "warning"
        told = f"{summary(reports)}. GitHub shows {SHOWN} annotations of each kind; the log has all {len(lines)}."
        lines.insert(0, f"::{level} title=symest check::{told}")
    return "\n".join([*lines, summary(reports), ""])


def markdown(report: Report) -> str:
    from .markdown import escaped

    def display(latex: str) -> str:
        """With nothing in it that could end the maths or open a tag."""
        inert = _one_line(latex).replace("$", "").replace("<", r"\lt ").replace(">", r"\gt ")
        return f"$$\n\\begin{{aligned}} {inert} \\end{{aligned}}\n$$"

    blocks = []
    for finding in _notable(report):
        blocks += [
            escaped(_one_line(f"{_place(report, finding)}: {_label(finding)}: {finding.reason}")),
            display(finding.latex),
        ]
        blocks += [escaped(_one_line(finding.witness))] if finding.witness else []
        blocks += ["Did you mean", display(finding.suggestion)] if finding.suggestion else []
    return "\n\n".join([*blocks, summary([report])]) + "\n"


FORMATS: dict[str, Callable[[Sequence[Report], bool], str]] = {"text": text, "json": as_json, "github": github}
