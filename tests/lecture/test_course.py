"""The course builds without a warning. `SYMEST_UPDATE=1 pytest` rewrites its Markdown in `notes`."""

import os
import re
from pathlib import Path

import pytest

from symest.lecture import build

COURSE = Path(__file__).parents[2] / "derivations" / "course"
NAMES = ("likelihood", "bayes", "exercises")


@pytest.mark.parametrize(
    ("source", "output"), [*zip(NAMES, NAMES), ("exercises", "solutions")], ids=[*NAMES, "solutions"]
)
@pytest.mark.parametrize("ending", [".md", ".ko.md"])
def test_the_course_builds(source, output, ending, monkeypatch):
    target = COURSE / "notes" / (output + ending)
    if not os.environ.get("SYMEST_UPDATE"):
        monkeypatch.setattr("symest.render.figures.draw", lambda *_: b"")
    built = build(COURSE / (source + ending), "md", target, solutions=output == "solutions")
    if os.environ.get("SYMEST_UPDATE"):
        built.save()
    assert built.warnings == ()
    assert "```symest" not in built.content.decode() and "$" in built.content.decode()


@pytest.mark.parametrize("name", NAMES)
def test_both_languages_work_the_same_models(name):
    english, korean = ((COURSE / (name + ending)).read_text("utf-8") for ending in (".md", ".ko.md"))
    assert re.findall("(?s)```.*?```", english) == re.findall("(?s)```.*?```", korean)
