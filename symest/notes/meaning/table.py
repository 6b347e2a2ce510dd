"""The table of symbols that the verbose report shows."""

from __future__ import annotations

from collections.abc import Iterator

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import estimated, letters, name_of, parts
from ..reading.document import Line
from ..report import Symbol
from ..wording import is_written, spoken
from .definitions import key
from .page import Page
from .ranges import whole_numbers


def table(page: Page) -> Iterator[Symbol]:
    """Each symbol of the displays, on the line where it first stands and wherever its meaning changes."""
    known: dict[Name, str] = {}
    for line in (line for line in page.lines if not line.inline):
        passage = line.statement.passage
        for name in letters(*line.formulas):
            if is_written(name.text) and (meaning := _meaning(page, line, name)) not in known.get(name, ""):
                known[name] = f"{known.get(name, '')}|{meaning}"
                yield Symbol(line.members[0].number, spoken(name), meaning, passage.cell, passage.file)


def _meaning(page: Page, line: Line, name: Name) -> str:
    roles, text = page.symbols[line.section], estimated(name).text
    use = next(node for node in parts(Formula, *line.formulas) if name_of(node) == name and not isinstance(node, t.Pow))
    kind = roles.evidence.kinds.get(text + "[]" * len(getattr(use, "indices", ())), "vector" if name.bold else "number")
    kind = "whole number" if name.text in whole_numbers(line.formulas) else "number" if kind == "scalar" else kind
    kind = f"random {kind}" if name.text in roles.random else kind
    uses: dict[type, str] = {t.Apply: "a function", t.Index: f"a sequence of {kind}s"}
    words = [uses.get(type(use), f"a {kind}")]
    if (allowed := page.ranges.declared(name, line)) and (relation := allowed.relation(name)):
        words.append(f"with {spoken(relation)}")
    defined = page.glossary.entries.get(key(use), [])
    earlier = [one for one in defined if one.line.position <= line.position and not one.backward]
    words += [f"given on line {definition.line.members[0].number}" for definition in earlier[-1:]]
    return ", ".join(words).replace("matrixs", "matrices")
