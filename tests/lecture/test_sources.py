"""Lectures in LaTeX, Quarto and Jupyter, and a lecture that is being watched."""

import json
import re
from importlib import import_module

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from symest import SymestError
from symest.cli import main
from symest.lecture import build

TEX = r"""\documentclass[12pt]{report}
\usepackage[fleqn]{amsmath}
\usepackage{hyperref}
\newcommand{\rate}{\lambda}
\symestsetup{log=ln, names={S=T}}
\begin{document}
\section{Waiting}
%\begin{symest}x ~ Nothing\end{symest}
\begin{symest}[label=wait, part=log-likelihood,result]
  x ~ Exponential(lambda) % a comment
\end{symest}
By \eqref{eq-wait-result}, $\rate$ is found.
\begin{solution}SECRET\end{solution}
\input{more}
\end{document}
"""
BLOCK = "```symest label=wait\nx ~ Exponential(a)\n```\n"


def test_latex_changes_only_in_its_blocks(built, lecture):
    lecture("\\begin{symest}[continue]\nderive fisher\n\\end{symest}\n", "more.tex")
    page = built(TEX, "tex", "notes.tex")
    kept = [line for line in TEX.splitlines() if not re.search(r"^\\\w+\{?sym|^\\symest|Expon|SECRET|input", line)]
    assert [line for line in page.splitlines() if line in kept] == kept
    assert r"N \ln \lambda - \lambda T" in page and r"\subsection*{Result}" in page and "Fisher" in page
    assert r"\label{eq-wait-result}" in page and page.count(r"\begin{equation}") == 1 + page.count(r"\eqref{eq-wait-l")
    assert page.index(r"\usepackage{amsmath") < page.index("{hyperref}")
    assert "SECRET" not in page and "SECRET" in built(TEX, "tex", "notes.tex", solutions=True)


@pytest.mark.parametrize(
    ("source", "format", "message"),
    [
        ("a\n\\begin{symest}\nx ~ Poisson(a)\ny ~ Poison(a)\n\\end{symest}", "tex", "notes.tex:4:.*Poisson"),
        ("a\n\\begin{symest}x ~ Poison(a)\\end{symest}", "tex", "notes.tex:2:.*Poisson"),
        ("a\n\\begin{symest}[figur]\nx ~ Poisson(a)\\end{symest}", "tex", "notes.tex:2: .*figure"),
        ("a\n\\begin{symest}\nx ~ Poisson(a)", "tex", "notes.tex:2: .*never closed"),
        ("a\n\\symestsetup{log=ln, detial=brief}", "tex", "notes.tex:2: .*detail"),
        ("a\n\\input{notes}", "tex", "inside itself"),
        ("a", "pdf", "compile"),
    ],
)
def test_a_fault_in_latex_is_named_with_its_line(built, source, format, message):
    with pytest.raises(SymestError, match=message):
        built(source, format, "notes.tex")


def test_quarto_keeps_its_own_apparatus_and_code(built):
    own = (
        "---\ntitle: T\nauthor:\n  - name: A\n    url: b\n---\n\nSee [@kay] and @thm-x.\n\n```{python}\n1 + 1\n```\n\n"
    )
    cell = "```{symest}\n#| label: wait\n#| part: result\nx ~ Exponential(a)\n```\n"
    page = built(f"{own}{cell}\nBy @eq-wait-result.\n", "qmd", "notes.qmd")
    label = re.search(r"\n\$\$ \{#(eq-wait-result[-\d]*)\}\n", page)[1]
    assert page.startswith(own) and page.endswith(f"By @{label}.\n") and "\\label" not in page


def test_a_notebook_keeps_its_cells(lecture, tmp_path):
    cells = [
        new_markdown_cell("---\nlog: ln\ntoc: true\n---"),
        new_markdown_cell("# Waiting\n\n" + BLOCK),
        new_code_cell("print(1)", outputs=[nbformat.v4.new_output("stream", text="1\n")]),
        new_code_cell("%%symest --parts result --figures\nx ~ Poisson(a); x = [1, 2]"),
        new_code_cell("%%symest kept\nx ~ Poisson(a)"),
        new_code_cell("SECRET", metadata={"tags": ["solution"]}),
        *(new_markdown_cell("::: solution"), new_code_cell("SECRET"), new_markdown_cell(":::")),
        new_markdown_cell("By @eq-wait-result.\n"),
    ]
    source = lecture(nbformat.writes(new_notebook(cells=cells)), "notes.ipynb")
    assert main(["build", str(source), "-o", str(tmp_path / "out.ipynb")]) == 0
    nbformat.validate(notebook := nbformat.read(tmp_path / "out.ipynb", 4))
    front, contents, derived, code, magic, live, last = notebook.cells
    assert (front, code, live) == (cells[0], cells[2], cells[4]) and "Contents" in contents.source
    assert r"\ln a" in derived.source and derived.id == cells[1].id and last.source == "By Equation (1)."
    assert "attachment:" in magic.source and len(magic.attachments) == 1
    assert {path.name for path in tmp_path.iterdir()} == {"notes.ipynb", "out.ipynb"}
    with pytest.raises(SymestError, match="cell 3: a cell of code would be lost"):
        build(source, "html")


def test_a_fault_in_a_notebook_is_named_with_its_cell(built):
    cells = [new_markdown_cell("a"), new_markdown_cell("b\n\n```symest\nx ~ Poison(a)\n```")]
    with pytest.raises(SymestError, match="notes.ipynb:cell 2:4"):
        built(json.dumps(new_notebook(cells=cells)), "ipynb", "notes.ipynb")
    with pytest.raises(SymestError, match="not a Jupyter notebook"):
        built("[]", "ipynb", "notes.ipynb")


def test_watching_derives_only_what_changed_and_outlives_a_mistake(lecture, tmp_path, monkeypatch, capsys):
    table = "```symest data=x.csv part=result\nx ~ Poisson(b)\n```\n"
    inserts, derived, seen = import_module("symest.lecture.inserts"), [], []
    edits = [
        (f"New words.\n\n{BLOCK}\n{table}", "lecture.md"),
        ("x\n700\n900\n", "x.csv"),
        ("```symest\nx ~\n```\n", "lecture.md"),
        (f"Mended.\n\n{BLOCK}", "lecture.md"),
    ]

    def pause(_):
        if (printed := capsys.readouterr().err) and edits:
            seen.append(((tmp_path / "out.md").read_text("utf-8"), len(derived), printed))
            lecture(*edits.pop(0))
        elif printed:
            raise KeyboardInterrupt

    solved = inserts.solved
    monkeypatch.setattr(inserts, "solved", lambda *given: derived.append(given) or solved(*given))
    monkeypatch.setattr("time.sleep", pause)
    lecture("x\n1\n2\n", "x.csv")
    assert main(["build", str(lecture(f"{BLOCK}\n{table}")), "-o", str(tmp_path / "out.md"), "--watch"]) == 130
    first, reworded, with_data, mistaken = seen
    assert (first[1], reworded[1], with_data[1], len(derived)) == (2, 2, 3, 4)
    assert reworded[0].startswith("New words.") and "800" in with_data[0]
    assert mistaken[0] == with_data[0] and "lecture.md:2" in mistaken[2]
    assert (tmp_path / "out.md").read_text("utf-8").startswith("Mended.")
