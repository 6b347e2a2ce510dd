"""Documents of several files, and what the command says of them."""

import multiprocessing
from types import SimpleNamespace

import pytest

import symest
from symest import checker
from symest.cli import main
from symest.notes.check import check_text

SLIP = r"\[ \sq{a + b} = a^2 + ab + b^2 \]"
MAIN = (
    r"\documentclass{book} \newcommand{\sq}[1]{(#1)^2} \input{glyphtounicode}"
    + "\n\\begin{document}\n@\n\\end{document}"
)


def book(folder, reads, chapter=SLIP):
    (folder / "ch").mkdir()
    (folder / "ch" / "one.tex").write_text(chapter)
    (folder / "main.tex").write_text(MAIN.replace("@", reads))
    return folder / "main.tex"


@pytest.mark.parametrize(
    "reads", [r"\input ch/one", r"\import{ch/}{one}", r"\subimport{ch}{one.tex}", r"\include{ch/one}"]
)
def test_each_way_to_read_a_chapter(tmp_path, reads):
    report = symest.check(book(tmp_path, reads))
    assert [finding.file for finding in report.wrong] == [str(tmp_path / "ch" / "one.tex")] and not report.unread


def test_an_imported_chapter_reads_files_beside_itself(tmp_path):
    path = book(tmp_path, r"\import{ch/}{one}", r"\input{two}")
    (tmp_path / "ch" / "two.tex").write_text(SLIP)
    assert len(symest.check(path).wrong) == 1


def test_a_missing_chapter_is_reported(tmp_path, capsys):
    assert main(["check", str(book(tmp_path, r"\input{missing}"))]) == 2
    assert "main.tex:3: missing was not checked: there is no such file" in capsys.readouterr().err


def test_a_folder_reports_each_error_once(tmp_path, capsys):
    book(tmp_path, r"\input{ch/one}")
    assert main(["check", str(tmp_path)]) == 1
    assert capsys.readouterr().out.count(": wrong:") == 1


@pytest.mark.parametrize(
    ("reads", "first"), [(r"\input{ch/one} \[ 1 + 1 = 3 \]", ""), ("", "% !TEX root = ../main.tex")]
)
def test_a_chapter_alone_has_the_macros_of_its_main_file(tmp_path, reads, first):
    book(tmp_path, reads, f"{first}\n{SLIP}")
    assert [(finding.line, finding.verdict) for finding in symest.check(tmp_path / "ch" / "one.tex").findings] == [
        (2, "wrong")
    ]


def test_marking_a_page_with_no_steps_fails(tmp_path, capsys):
    (tmp_path / "empty.md").write_text("The estimate is the mean.")
    assert main(["check", str(tmp_path / "empty.md"), "--model", "x ~ Poisson(lambda)"]) == 2
    assert "nothing was marked" in capsys.readouterr().err


def test_github_is_told_how_many_findings_it_does_not_show(capsys):
    main(["check", "--format", "github", *(f"-e{k} + 10 = {k}" for k in range(1, 13))])
    assert capsys.readouterr().out.startswith("::warning title=symest check::12 steps in 12 files: 12 wrong")


def test_the_pool_is_no_larger_than_windows_allows(monkeypatch, tmp_path):
    def pool(workers, *_):
        raise MemoryError(workers)

    monkeypatch.setattr(checker.os, "cpu_count", lambda: 128)
    monkeypatch.setattr(multiprocessing, "get_context", lambda _: SimpleNamespace(Pool=pool))
    with pytest.raises(MemoryError, match="60"):
        checker.Checker(None, 45).files([tmp_path / f"{k}.md" for k in range(200)])


@pytest.mark.parametrize(
    ("page", "verdict"),
    [
        (r"$$\sum_{n=0}^{N-1} (x[n] - A)^2 = \sum_{n=0}^{N-1} (x^2[n] - 2 A x[n]) + N A^2$$", "holds"),
        (r"$$x[n] + x[n+2] = 2x[n+1]$$", "open"),
        ("$$2 + 2 = 4 % = 5\n$$", "holds"),
        (r"$$30 \cdot 4 = 10$$", "wrong"),
        (r"It is not hard to see that $$(a + b)^2 = a^2 - 2ab + b^2$$", "wrong"),
        (r"$$\frac{d \log f}{d \lambda} = 0$$", "open"),
    ],
)
def test_notation_is_not_misread(page, verdict):
    (finding,) = check_text(page).findings
    assert ("holds" if finding.holds else "wrong" if finding.verdict == "wrong" else "open") == verdict
