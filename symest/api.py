"""`derive`, and the derivation that it returns."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import field
from pathlib import Path
from typing import Any

from .derivation import Result, Transcript
from .frozen import frozen
from .limits import DEFAULT_SECONDS, seldom_collecting, time_limit
from .methods.plan import transcribe
from .model import read_model
from .model.problem import Notation, Problem
from .render.formats import export
from .render.options import Options, format_of
from .render.output import Output
from .render.prose import Prose
from .render.record import record


def derive(
    model: Any, data: Any = None, *, timeout: float | None = DEFAULT_SECONDS, file: str = "", **options: Any
) -> Derivation:
    """Derives what the model asks for, and judges every step.

    `model` is text in the model language, or a `Model`. `data` maps names to lists or arrays, or is a data frame.
    Whatever is not reached in `timeout` seconds is `undecided`. `file` names the text in messages.
    The options, such as `lang`, `detail`, `parts` and `figures`, are listed in docs/formats.md.
    """
    chosen = Options(timeout=timeout).updated(**options)
    return Derivation(solved(model, data, chosen, file)[1], chosen)


def solved(model: Any, data: Any, options: Options, file: str = "", line: int = 1) -> tuple[Problem, Transcript]:
    with seldom_collecting(), time_limit(options.timeout):
        problem = read_model(model, data, file=file, line=line, notation=Notation(**options.notation))
        return problem, transcribe(problem)


@frozen
class Answer:
    """One result, with the fields that it has in JSON. A field that does not apply is None, or empty."""

    status: str
    value: Any
    latex: str | None
    conditions: tuple[str, ...]
    interval: tuple[float, float] | None
    maximum: str | None
    reason: str | None
    _result: Result = field(repr=False, compare=False)

    @property
    def sympy(self) -> Any:
        """In the model's own names. It is built on first use, since no document needs it."""
        return self._result.sympy

    @staticmethod
    def of(result: Result, prose: Prose) -> Answer:
        return Answer(
            status=result.status,
            value=result.value,
            latex=prose.latex(result.formula) if result.formula else None,
            conditions=tuple(map(prose.latex, result.conditions)),
            interval=result.interval,
            maximum=result.maximum,
            reason=prose.plain(result.reason) or None,
            _result=result,
        )

    def _repr_latex_(self) -> str | None:
        return self.latex and rf"$\displaystyle {self.latex}$"


class Derivation(Mapping[str, Answer]):
    """A checked derivation, and a mapping from keys such as `mle.theta` to its results.

    Each method takes the options of `derive`, but for `size` and `index`, which are fixed once it is derived.
    """

    def __init__(self, transcript: Transcript, options: Options | None = None) -> None:
        self._transcript = transcript
        self._options = options or Options()

    def __getitem__(self, key: str) -> Answer:
        if key not in self._transcript.results:
            raise KeyError(f"{key}: the results are {', '.join(self)}")
        return Answer.of(self._transcript.results[key], Prose(self._options, self._transcript))

    def __iter__(self) -> Iterator[str]:
        return iter(self._transcript.results)

    def __len__(self) -> int:
        return len(self._transcript.results)

    def to_dict(self, **options: Any) -> dict[str, Any]:
        return record(self._transcript, Prose(self._options.restyled(**options), self._transcript))

    def to_markdown(self, **options: Any) -> str:
        return self.export("md", **options).content.decode()

    def to_latex(self, fragment: bool = False, **options: Any) -> str:
        """A whole document, or a fragment to `\\input`."""
        return self.export("tex-fragment" if fragment else "tex", **options).content.decode()

    def to_text(self, **options: Any) -> str:
        return self.export("text", **options).content.decode()

    def save(self, path: str | os.PathLike[str], format: str | None = None, **options: Any) -> None:
        """In the format that the ending implies, unless one is given."""
        self.export(format or format_of(Path(path)), Path(path), **options).save()

    def export(self, format: str, target: Path | None = None, **options: Any) -> Output:
        """The bytes that `save` would write to `target`."""
        with seldom_collecting():
            return export(self._transcript, format, target, self._options.restyled(**options))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Derivation of {', '.join(self)}>"

    def _repr_markdown_(self) -> str:
        return self.to_markdown()
