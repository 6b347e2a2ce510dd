"""The catalogue of sentences: from a key and its slots to prose in one language."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import tomli
from jinja2 import FunctionLoader

from ..derivation import Phrase, Sentence
from ..errors import ExportError, Place
from ..formula.latex import latex
from ..formula.tree import Array, Formula, Listing, Transpose, free_names
from . import spans
from .jinja import blaming, environment
from .korean import in_vocabulary, particle
from .options import TEMPLATES, Options

_SLOT = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class Prose:
    """Calling it gives a phrase in the form that `spans` describes."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._topics: dict[str, dict[str, str]] = {}

    def __call__(self, *phrases: Phrase) -> str:
        return " ".join(text for phrase in phrases if (text := str(self._slot(phrase))))

    def plain(self, *phrases: Phrase) -> str:
        """With maths between dollars, as in JSON and in messages."""
        return spans.plain(self(*phrases))

    def latex(self, formula: Formula) -> str:
        return self._localised(latex(formula, log=self.options.log))

    def _localised(self, source: str) -> str:
        return source.replace(r"\text{otherwise}", rf"\text{{{self._entry('document.otherwise')}}}")

    def _slot(self, phrase: Phrase) -> Any:
        if isinstance(phrase, Formula):
            return spans.math(self.latex(_in_line(phrase)).replace("\n", " "))
        if isinstance(phrase, Sentence):
            return self._fill(phrase.key, {name: self._slot(value) for name, value in phrase.slots.items()})
        if isinstance(phrase, tuple):
            return _List(tuple(map(self._slot, phrase)), self._fill)
        return "" if phrase is None else spans.literal(phrase) if isinstance(phrase, str) else phrase

    def _fill(self, key: str, slots: Mapping[str, Any]) -> str:
        source = in_vocabulary(self._entry(key), self.options.vocabulary)
        if self.options.log == "ln":
            source = re.sub(r"\\log(?![_A-Za-z])", r"\\ln", source)
        with blaming(f"the sentence {key}"):
            return re.sub(r"[ \n]+", " ", _template(source)(slots)).strip(" ")

    def _entry(self, key: str) -> str:
        topic, _, name = key.partition(".")
        if topic not in self._topics:
            file = Path("sentences", self.options.lang, f"{topic}.toml")
            self._topics[topic] = dict(_our_entries(TEMPLATES / file))
            if self.options.templates is not None:
                self._topics[topic].update(_entries(Path(self.options.templates) / file))
        if name not in self._topics[topic]:
            raise ExportError(f"the language {self.options.lang} has no sentence {key}")
        return self._topics[topic][name]


def _in_line(formula: Formula) -> Formula:
    """A column of numbers as a transposed row, which is lower, and needs no `\\\\` for Markdown to swallow."""
    match formula:
        case Array(rows) if len(rows[0]) == 1 and not free_names(formula):
            return Transpose(Listing(tuple(entry for (entry,) in rows)))
    return formula.map(_in_line)


class _List(tuple[Any, ...]):
    """A tuple to a template's loops and tests, and "a, b and c" in print."""

    fill: Callable[[str, Mapping[str, Any]], str]

    def __new__(cls, items: tuple[Any, ...], fill: Callable[[str, Mapping[str, Any]], str]) -> _List:
        listed = super().__new__(cls, items)
        listed.fill = fill
        return listed

    def joined(self, key: str) -> str:
        if len(self) < 2:
            return "".join(map(str, self))
        return self.fill(key, {"others": ", ".join(map(str, self[:-1])), "last": self[-1], "count": len(self)})

    def __str__(self) -> str:
        return self.joined("document.and")


def _entries(path: Path) -> dict[str, str]:
    try:
        entries = tomli.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
    except (OSError, ValueError) as error:
        raise ExportError(f"the sentences cannot be read: {error}", Place(str(path))) from error
    if odd := [name for name, entry in entries.items() if not isinstance(entry, str)]:
        raise ExportError(f"the sentence {odd[0]} must be a string", Place(str(path)))
    return entries


_our_entries = cache(_entries)
FILTERS = {
    "particle": particle,
    "either": lambda items: items.joined("document.or"),
    "capital": lambda text: str(text)[:1].upper() + str(text)[1:],
}
# Only a template that has a name is kept compiled, so a sentence is named by its own bytes.
_JINJA = environment(FILTERS, loader=FunctionLoader(lambda name: bytes.fromhex(name).decode()))


@cache
def _template(source: str) -> Callable[[Mapping[str, Any]], str]:
    """Most sentences have only plain slots, and need no compiling."""
    source = spans.marked(source)
    if re.search(r"\{[{%#]", _SLOT.sub("", source)):
        return _JINJA.get_template(source.encode().hex()).render
    return lambda slots: _SLOT.sub(lambda slot: str(slots.get(slot[1], _JINJA.undefined(name=slot[1]))), source)
