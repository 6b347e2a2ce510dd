"""The catalogue of sentences: from a key and its slots to prose in one language."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import tomli
from jinja2 import FunctionLoader, UndefinedError

from ..derivation import Phrase, Sentence, Transcript
from ..errors import ExportError, Place, SymestWarning
from ..formula.tree import Array, Formula, Listing, Transpose, free_names, kinds
from . import spans
from .jinja import blaming, environment
from .korean import in_vocabulary, particle
from .notation import Notation
from .options import TEMPLATES, Options

_SLOT = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class Prose:
    """Calling it gives a phrase in the form that `spans` describes."""

    def __init__(self, options: Options, transcript: Transcript | None = None) -> None:
        self.options = options
        self._notation = Notation(options, transcript)
        self._goals = transcript.goals if transcript else ()
        self._overrides = _overrides(options)

    def __call__(self, *phrases: Phrase) -> str:
        return " ".join(text for phrase in phrases if (text := str(self._slot(phrase))))

    def plain(self, *phrases: Phrase) -> str:
        """With maths between dollars, as in JSON and in messages."""
        return spans.plain(self(*phrases))

    def latex(self, formula: Formula) -> str:
        return self._localised(self._notation.latex(formula))

    def has_form(self, form: str, said: Sentence) -> bool:
        return _our_entry(_form_key(form, said), self.options.lang) is not None

    def is_dropped(self, form: str, key: str) -> bool:
        short = _form_key(form, Sentence(key))
        return self._overrides.get(short, _our_entry(short, self.options.lang)) == ""

    @property
    def asked(self) -> tuple[str, ...]:
        """The goals and the parts. A Bayes factor is a ratio of evidences, so a test asks for the evidence too."""
        return (*self._goals, *self.options.parts, *["evidence"] * ("test" in self._goals))

    @property
    def alone(self) -> bool:
        """Whether nothing leads up to what is shown."""
        return bool(self.options.parts) or self.options.detail == "result"

    def shortened(self, said: Sentence, *forms: str, part: str = "", **shown: Formula | None) -> Sentence:
        """In the first of the forms that it has: the entry `topic-name` of `brief.toml`, for one.

        A short form also has the slots `part`, `asked` and `alone`. If its display is short enough to be taken into the
        sentence, that is `line`, and `tail` is the same without its left side.
        """
        slots = {
            name: self.shortened(slot, *forms) if isinstance(slot, Sentence) else slot
            for name, slot in said.slots.items()
        }
        if not (form := next((form for form in forms if self.has_form(form, said)), None)):
            return Sentence(said.key, slots)
        key = _form_key(form, said)
        slots = {"part": part, "asked": self.asked, "alone": self.alone, "line": None, "tail": None, **shown, **slots}
        entries = (self._overrides.get(key), _our_entry(key, self.options.lang), _our_entry(key, "en"))
        used = re.findall(r"\w+", " ".join(re.findall(r"\{[{%].*?[%}]\}", " ".join(filter(None, entries)), re.S)))
        return Sentence(key, {name: slot for name, slot in slots.items() if name in used})

    def _localised(self, source: str) -> str:
        if r"\text{otherwise}" not in source:
            return source
        return source.replace(r"\text{otherwise}", rf"\text{{{self._fill('document.otherwise', {})}}}")

    def _slot(self, phrase: Phrase) -> Any:
        if isinstance(phrase, Formula):
            return spans.math(self.latex(_in_line(phrase)).replace("\n", " "))
        if isinstance(phrase, Sentence):
            return self._fill(phrase.key, {name: self._slot(value) for name, value in phrase.slots.items()})
        if isinstance(phrase, tuple):
            return _List(tuple(map(self._slot, phrase)), self._fill)
        return "" if phrase is None else spans.literal(phrase) if isinstance(phrase, str) else phrase

    def _fill(self, key: str, slots: Mapping[str, Any]) -> str:
        """An author's sentence may have been written for slots that ours no longer has."""
        ours = _our_entry(key, self.options.lang)
        with blaming(f"the sentence {key}"):
            if key in self._overrides:
                try:
                    return self._filled(self._overrides[key], slots)
                except UndefinedError as error:
                    if ours is None:
                        raise
                    cause = f"{error}, and its slots are {', '.join(slots) or 'none'}"
                    warnings.warn(f"your sentence {key} is not used: {cause}", SymestWarning, stacklevel=1)
            if ours is None:
                raise ExportError(f"the language {self.options.lang} has no sentence {key}")
            return self._filled(ours, slots)

    def _filled(self, entry: str, slots: Mapping[str, Any]) -> str:
        source = self._notation.styled(in_vocabulary(entry, self.options.vocabulary))
        return re.sub(r"[ \n]+", " ", _template(source)(slots)).strip(" ")


def _form_key(form: str, said: Sentence) -> str:
    return f"{form}.{said.key.replace('.', '-')}"


def in_full(said: Sentence) -> str:
    """The key of the sentence that this one shortens, or else its own."""
    name = said.key.partition(".")[2]
    return name.replace("-", ".") if "-" in name else said.key


def _our_entry(key: str, lang: str) -> str | None:
    topic, _, name = key.partition(".")
    return _our_entries(lang, topic).get(name)


def _overrides(options: Options) -> dict[str, str]:
    """The author's own sentences, by key."""
    files = sorted(Path(options.templates, "sentences", options.lang).glob("*.toml")) if options.templates else []
    overrides: dict[str, str] = {}
    for file in files:
        entries = {f"{file.stem}.{name}": entry for name, entry in _entries(file).items()}
        if gone := ", ".join(key for key in entries if _our_entry(key, options.lang) is None):
            message = f"{file}: symest has no sentence {gone}, so your wording is not used; delete it, or rename it"
            warnings.warn(f"{message} after a key in symest/templates/sentences", SymestWarning, stacklevel=1)
        overrides |= entries
    return overrides


def _in_line(formula: Formula) -> Formula:
    """A column of numbers as a transposed row, which is lower, and needs no `\\\\` for Markdown to swallow."""
    match formula:
        case Array(rows) if len(rows[0]) == 1 and not free_names(formula):
            return Transpose(Listing(tuple(entry for (entry,) in rows)))
    return formula.map(_in_line) if Array in kinds(formula) else formula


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


@cache
def _our_entries(lang: str, topic: str) -> dict[str, str]:
    return _entries(TEMPLATES / "sentences" / lang / f"{topic}.toml")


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
