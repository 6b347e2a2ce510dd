"""A finished derivation, as plain frozen data. It holds the keys of sentences, never prose."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from functools import cached_property, partial
from typing import Any, Literal, Union

from .formula.context import Context, Range
from .formula.tree import Formula, Name
from .frozen import frozen

Status = Literal["closed", "numeric", "reduced", "not unique", "none", "undecided"]
Check = Literal["proved", "sampled", "given", "cited"]
Maximum = Literal["global", "local", "unproved"]
# A formula is set as inline maths, a string is escaped text, and a tuple is listed as "a, b and c".
Phrase = Union[Formula, "Sentence", str, int, None, tuple["Phrase", ...]]


@frozen
class Sentence:
    """The key `topic.name` is the entry `name` of `templates/sentences/<language>/<topic>.toml`."""

    key: str
    slots: Mapping[str, Phrase] = field(default_factory=dict)


def sentence(key: str, /, **slots: Phrase) -> Sentence:
    return Sentence(key, slots)


@frozen
class Paragraph:
    sentences: tuple[Sentence, ...]


@frozen
class Step:
    """The reason, then one display. Its formulas stand side by side. A brief account leaves out what is `routine`."""

    reason: tuple[Sentence, ...]
    formulas: tuple[Formula, ...]
    check: Check
    routine: bool = False


@frozen
class Table:
    header: tuple[Phrase, ...]
    rows: tuple[tuple[Phrase, ...], ...]


Block = Paragraph | Step | Table


@frozen
class Section:
    """`part` is the stable name by which a label or a lecture's block refers to it. The opening has no heading."""

    part: str
    heading: Sentence | None
    blocks: tuple[Block, ...]
    numbered: bool = True


@frozen
class Result:
    """`formula` is as shown; `expression` is the SymPy expression in the model's own names, where there is one.

    No document needs that, so it may be left as a `partial` that builds it. `sympy` gives it either way.
    """

    status: Status
    formula: Formula | None = None
    expression: Any = field(default=None, compare=False)
    value: Any = None
    interval: tuple[float, float] | None = None
    maximum: Maximum | None = None
    conditions: tuple[Formula, ...] = ()
    reason: Sentence | None = None

    @cached_property
    def sympy(self) -> Any:
        return self.expression() if isinstance(self.expression, partial) else self.expression


@frozen
class Curve:
    """With `logarithmic`, the formula is the logarithm of what is drawn; with `scaled`, only its shape matters."""

    label: Phrase
    formula: Formula
    logarithmic: bool = False
    scaled: bool = False


@frozen
class Series:
    """Points that are joined by a line, with a band of these half-widths about it if there are any."""

    label: Phrase
    points: tuple[tuple[float, float], ...]
    widths: tuple[float, ...] = ()


@frozen
class Plot:
    """Derived formulas to draw against `axes`, one name or two; `context` fixes every other name.

    `kind` is `likelihood`, `posterior` or `classes`. A mark is a labelled point on the axes, and a cloud is a labelled
    set of such points.
    """

    kind: str
    axes: tuple[Name, ...]
    ranges: tuple[Range, ...]
    curves: tuple[Curve, ...]
    marks: tuple[tuple[Phrase, tuple[float, ...]], ...]
    context: Context
    clouds: tuple[tuple[Phrase, tuple[tuple[float, ...], ...]], ...] = ()
    series: tuple[Series, ...] = ()  # drawn in place of curves
    held: tuple[Formula, ...] = ()  # values that were chosen for the drawing


@frozen
class Transcript:
    """All that a method wrote. `source` is the model in the model language, with long data abridged."""

    title: Sentence
    source: str
    goals: tuple[str, ...]
    sections: tuple[Section, ...]
    results: Mapping[str, Result]
    warnings: tuple[Sentence, ...] = ()
    plots: tuple[Plot, ...] = ()
    context: Context = field(default_factory=Context)  # defines the abbreviations in the results
