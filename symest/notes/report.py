"""What checking a document finds: one finding for each step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal, NamedTuple

from ..frozen import frozen

Kind = Literal["proved", "sampled", "wrong", "given", "unchecked"]
VERDICTS: tuple[Kind, ...] = ("proved", "sampled", "wrong", "given", "unchecked")


@frozen
class Finding:
    """One relation sign with its two sides. The lines are those of the sign and the right side.

    `cell` counts a notebook's cells from 1, and `file` names the `\\input` file that holds the step. `witness` says the
    counter-example in one line, and `suggestion` is LaTeX for a right side that makes the step true. An `unchecked`
    step is `suspect` if it fails as written, and only something that the page does not say would save it.
    """

    line: int
    end_line: int
    verdict: Kind
    latex: str
    reason: str
    counterexample: Mapping[str, str] = field(default_factory=dict)
    witness: str = ""
    suggestion: str = ""
    cell: int | None = None
    file: str | None = None
    suspect: bool = False

    @property
    def holds(self) -> bool:
        return self.verdict in ("proved", "sampled")

    def to_dict(self) -> dict[str, Any]:
        always = {name: getattr(self, name) for name in ("line", "end_line", "verdict", "latex", "reason")}
        optional = {name: getattr(self, name) for name in ("witness", "suggestion", "cell", "file", "suspect")}
        if self.verdict == "wrong":
            always["counterexample"] = dict(self.counterexample)
        return always | {name: value for name, value in optional.items() if value}


class Symbol(NamedTuple):
    """What a symbol was taken to be, in the section where it first stands on `line`."""

    line: int
    name: str
    meaning: str
    cell: int | None = None
    file: str | None = None


@frozen
class Report:
    """The findings of one document, in reading order. `unread` says which of its files could not be read."""

    path: str
    findings: tuple[Finding, ...] = ()
    unread: tuple[str, ...] = ()
    symbols: tuple[Symbol, ...] = ()

    @property
    def wrong(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.verdict == "wrong")

    def counts(self) -> dict[str, int]:
        """How many steps have each verdict."""
        tally = Counter(finding.verdict for finding in self.findings)
        return {verdict: tally[verdict] for verdict in VERDICTS}

    def to_dict(self) -> dict[str, Any]:
        unread = {"unread": list(self.unread)} if self.unread else {}
        return {"path": self.path, "steps": [finding.to_dict() for finding in self.findings], **unread}
