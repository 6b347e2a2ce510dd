"""The examples in the README and the docs are run, in a folder that has a copy of the gallery."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import symest
from symest.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(`{3,})(\w*)([^\n]*)\n(.*?)^\1$", re.M | re.S)


def run_session(session, capsys):
    """`...` stands for output left out, and `$ cat FILE` supplies a file that is not there yet."""
    for entry in re.split(r"^\$ ", session, flags=re.M)[1:]:
        command, _, shown = entry.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        if program == "cat":
            if not (path := Path(*arguments)).exists():
                path.write_text(shown, "utf-8")
            printed = path.read_text("utf-8")
        else:
            assert program == "symest", f"only symest and cat are run: {command}"
            status = main(arguments)
            printed = "".join(capsys.readouterr())
            assert status == 0 or shown.strip(), printed
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
        assert re.fullmatch(pattern, " ".join(printed.split())), f"{command}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "derivations", tmp_path / "derivations")
    monkeypatch.chdir(tmp_path)
    names = {}
    for _, language, _, text in FENCE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(text, names)
            capsys.readouterr()
        elif language == "console":
            run_session(text, capsys)
        elif language == "symest":
            assert symest.derive(text).to_dict()["steps"]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links(page):
    prose = re.sub("`[^`]*`", "", FENCE.sub("", page.read_text("utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "line", re.findall(r"^\|[^|`]*\| `(.*)` \|", (ROOT / "docs/start.md").read_text("utf-8"), re.M)
)
def test_each_line_of_the_table_of_requests_is_answered(line):
    statuses = [answer.status for answer in symest.derive(line).values()]
    assert "closed" in statuses and "undecided" not in statuses
