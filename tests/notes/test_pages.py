"""Whole pages, as students and authors write them, and as symest does."""

import re
from pathlib import Path
from random import Random

import pytest

import symest
from symest.notes.check import check_text

PAGES = sorted((Path(__file__).parent / "pages").iterdir())
GALLERY = sorted((Path(__file__).parents[2] / "derivations").glob("*.model"))
MARK = re.compile(r"⟦(.*?)¦(.*?)⟧")
CORRUPTIONS = {
    "sign": (r"(?<= )[+-](?= (?!\\mathrm\{const))", {"+": "-", "-": "+"}.get),
    "exponent": (r"(?<=\^)\d|(?<=\^\{)\d(?=\})", lambda digit: str(int(digit) + 1)),
    "factor": (r"(?<=\\frac\{)(?=[^\\}d])", lambda _: r"3 \cdot "),
}


def clean(source):
    return MARK.sub(r"\1", source)


def planted(source):
    """Each mark gives the page with that slip alone, and the slip's line."""
    for mark in MARK.finditer(source):
        yield (
            clean(source[: mark.start()]) + mark[2] + clean(source[mark.end() :]),
            source.count("\n", 0, mark.start()) + 1,
        )


def corrupted(page, derived):
    """Each way to change one sign, exponent or factor after the first `=` of one of the `derived` lines.

    Bounds and the signs of constants are left alone, since a change there often leaves the line true.
    """
    rows = page.split("\n")
    for number in derived:
        row = re.split(r"\\qquad| \\[lg]e (?![^{]*\})", rows[number - 1])[0]
        start = re.sub(r"\{\w ?= ?\d\}", lambda m: " " * len(m[0]), row).find("=")
        for pattern, change in CORRUPTIONS.values():
            for found in re.compile(pattern).finditer(row, max(start, 0)):
                changed = row[: found.start()] + change(found[0]) + rows[number - 1][found.end() :]
                yield "\n".join([*rows[: number - 1], changed, *rows[number:]]), number


def is_caught(page, line, ending=".md"):
    return any(finding.line <= line <= finding.end_line for finding in check_text(page, ending).wrong)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_a_right_page_raises_no_alarm(path):
    report = check_text(clean(path.read_text("utf-8")), path.suffix)
    assert [(finding.line, finding.latex) for finding in report.wrong] == []
    assert any(finding.holds for finding in report.findings)


@pytest.mark.parametrize("path", [path for path in PAGES if "⟦" in path.read_text("utf-8")], ids=lambda path: path.name)
def test_each_planted_slip_is_found(path):
    slips = planted(path.read_text("utf-8"))
    assert [line for page, line in slips if not is_caught(page, line, path.suffix)] == []


@pytest.mark.parametrize("model", GALLERY, ids=lambda path: path.stem)
def test_the_gallery_reads_back(model):
    report = check_text(model.with_suffix(".md").read_text("utf-8"))
    assert [(finding.line, finding.latex) for finding in report.wrong] == []
    assert any(finding.holds for finding in report.findings)


@pytest.mark.parametrize("model", GALLERY[::8], ids=lambda path: path.stem)
def test_the_latex_reads_back(model):
    report = check_text(symest.derive(model.read_text("utf-8")).to_latex(), ".tex")
    assert [(finding.line, finding.latex) for finding in report.wrong] == []
    assert any(finding.holds for finding in report.findings)


def test_most_corruptions_of_the_gallery_are_found():
    """About 85 in 100 are. The draw changes with what is confirmed, so the bound is two standard errors less."""
    mutants = []
    for model in GALLERY[::3]:
        page = model.with_suffix(".md").read_text("utf-8")
        rows = page.split("\n")
        derived = {finding.line for finding in check_text(page).findings if finding.holds}
        mutants += corrupted(page, [line for line in sorted(derived) if "$" not in rows[line - 1]])
    assert sum(is_caught(page, line) for page, line in Random(0).sample(mutants, 100)) >= 78
