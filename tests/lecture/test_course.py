"""The course builds without a warning. `SYMEST_UPDATE=1 pytest` rewrites it in `notes`."""

import os
import re
from pathlib import Path

import pytest

from symest.lecture import build

COURSE = Path(__file__).parents[2] / "derivations" / "course"
SOURCES = sorted(path for path in COURSE.iterdir() if path.suffix in (".md", ".tex"))
BLOCK = re.compile(r"(?s)```symest.*?```|\\begin\{symest\}.*?\\end\{symest\}")


@pytest.mark.parametrize(
    ("source", "solutions"),
    [(path, solutions) for path in SOURCES for solutions in (False, True)[: 1 + ("exercises" in path.name)]],
    ids=lambda value: getattr(value, "name", "solutions" * (value is True)),
)
def test_the_course_builds(source, solutions, monkeypatch):
    target = COURSE / "notes" / (source.name.replace("exercises", "solutions") if solutions else source.name)
    if not os.environ.get("SYMEST_UPDATE"):
        monkeypatch.setattr("symest.render.figures.draw", lambda *_: b"")
    built = build(source, source.suffix[1:], target, solutions=solutions)
    if os.environ.get("SYMEST_UPDATE"):
        built.save()
    assert built.warnings == ()
    assert not BLOCK.search(built.content.decode()) and target.is_file()


@pytest.mark.parametrize("korean", [path for path in SOURCES if ".ko." in path.name], ids=lambda path: path.name)
def test_both_languages_work_the_same_models(korean):
    english = korean.with_name(korean.name.replace(".ko.", "."))
    assert BLOCK.findall(english.read_text("utf-8")) == BLOCK.findall(korean.read_text("utf-8")) != []
