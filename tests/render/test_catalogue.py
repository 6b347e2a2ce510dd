"""The code and the sentence files agree, in every language."""

import ast
import fnmatch
import re
from functools import cache
from pathlib import Path

import pytest
import tomli
from jinja2 import Environment, meta

import symest
from symest.render.fonts import HANGUL
from symest.render.options import LANGUAGES, TEMPLATES
from symest.render.prose import FILTERS

JINJA = Environment()
JINJA.filters.update(FILTERS)
CATALOGUE = {
    language: {
        f"{file.stem}.{name}": entry
        for file in sorted((TEMPLATES / "sentences" / language).glob("*.toml"))
        for name, entry in tomli.loads(file.read_text("utf-8")).items()
    }
    for language in LANGUAGES
}
SHORT_FORMS = ("brief.", "again.", "assumed.")
SOURCES = {file: ast.parse(file.read_text("utf-8")) for file in sorted(Path(symest.__file__).parent.rglob("*.py"))}


def patterns(node):
    """The keys that an expression may give, with * for whatever is computed."""
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.IfExp(_, body, orelse):
            return patterns(body) + patterns(orelse)
        case ast.JoinedStr(parts):
            return ["".join(part.value if isinstance(part, ast.Constant) else "*" for part in parts)]
        case ast.BinOp(left, ast.Add(), right):
            return [a + b for a in patterns(left) for b in patterns(right)]
    return ["*"]


def calls():
    for file, tree in SOURCES.items():
        for node in ast.walk(tree):
            name = isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", ""))
            if name in ("say", "sentence", "Sentence") and node.args:
                # A key with no topic goes to a method's own `say`, which supplies one.
                keys = [key if "." in key else f"*.{key}" for key in patterns(node.args[0])]
                yield from ((f"{file.name}:{node.lineno}", key, node) for key in keys)


@cache
def slots(entry):
    return meta.find_undeclared_variables(JINJA.parse(entry))


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_language_lacks_a_sentence(language):
    assert sorted({key for entries in CATALOGUE.values() for key in entries} - CATALOGUE[language].keys()) == []


def test_every_key_that_the_code_names_exists():
    named = list(calls())
    assert len(named) > 100
    assert [(at, key) for at, key, _ in named if not fnmatch.filter(CATALOGUE["en"], key)] == []


def test_every_sentence_is_used():
    nodes = [node for tree in SOURCES.values() for node in ast.walk(tree)]
    strings = {text for node in nodes for text in patterns(node) if re.fullmatch(r"[\w.*]*\w[\w.*]*", text)}
    used = {key for text in strings if "." in text.rstrip("*.") for key in fnmatch.filter(CATALOGUE["en"], text)}
    # Where the code computes the whole name, as in f"exercise.{goal}", that name stands somewhere in a string.
    texts = " ".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    for key in CATALOGUE["en"].keys() - used:
        topic, _, name = key.partition(".")
        parts = all(part in texts for part in name.split("_"))
        used |= {key} if f"{topic}.*" in strings and parts else set()
    assert sorted(key for key in CATALOGUE["en"].keys() - used if not key.startswith(SHORT_FORMS)) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_slot_is_given(language):
    entries, lacking = CATALOGUE[language], []
    for at, key, call in calls():
        given = {keyword.arg for keyword in call.keywords}
        if key in entries and len(call.args) == 1 and None not in given:
            optional = set(re.findall(r"(\w+) is (?:not )?defined", entries[key]))
            lacking += [(at, key, slot) for slot in slots(entries[key]) - given - optional]
    assert lacking == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_dollars_and_backticks_are_paired(language):
    from symest.render.spans import marked

    assert [key for key, entry in CATALOGUE[language].items() if re.search("[$`]", marked(entry))] == []


def test_korean_is_korean_and_in_one_vocabulary():
    def has_words(entry):
        return re.search(r"[a-z]{3,} [a-z]{3,}", re.sub(r"\{[{%].*?[}%]\}|\$.*?\$|`.*?`", "", entry))

    korean = CATALOGUE["ko"]
    assert [key for key, entry in korean.items() if has_words(entry) and not HANGUL.search(entry)] == []
    others = r"(?<![경(])우도|파라미터|매개변수|데이터|추정치|기대치|관찰값|모델"
    assert [key for key, entry in korean.items() if re.search(others, entry)] == []


def test_no_korean_particle_is_guessed_after_a_slot():
    guessed = re.compile(r"\{\{ *\w+ *\}\}(?:[은는이가을를와과]|으?로)(?![가-힣])")
    assert [key for key, entry in CATALOGUE["ko"].items() if guessed.search(entry)] == []


def test_a_short_form_has_its_sentence_and_no_slot_that_this_lacks():
    english, strays, named = CATALOGUE["en"], [], list(calls())

    def given(key):
        return {
            word.arg
            for _, name, call in named
            if name == key.partition(".")[2].replace("-", ".")
            for word in call.keywords
        }

    for entries in CATALOGUE.values():
        for key in (key for key in entries if key.startswith(SHORT_FORMS)):
            full = english.get(key.partition(".")[2].replace("-", "."))
            if full is None or slots(entries[key]) - slots(full) - {"part", "asked", "alone", "line", "tail"} - given(
                key
            ):
                strays.append(key)
    assert strays == []
