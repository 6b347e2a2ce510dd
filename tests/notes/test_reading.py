"""Finding the maths, and reading it. Each identity is a textbook's, and true only under the right reading."""

import json

import pytest

import symest
from symest.checker import Checker
from symest.notes.check import check_text

check_formula = Checker(None, timeout=60).formula

TRUE = [
    r"\log 2\pi = \log 2 + \log \pi",
    r"\tau/2\pi = \frac{\tau}{2\pi}",
    r"\sum_i (x_i - \bar x) = 0",
    r"\prod_{i=1}^n e^{-\lambda x_i} = e^{-\lambda \sum_{i=1}^n x_i}",
    r"x_1 + \dots + x_n = n \bar x",
    r"{n \choose k} = \frac{n!}{k!(n-k)!}",
    r"\frac{d}{d\sigma^2} \log \sigma^2 = \frac{1}{\sigma^2}",
    r"\frac{d}{da} \log \Gamma(a) = \frac{\Gamma'(a)}{\Gamma(a)}",
    r"\int_0^\infty e^{-u} \frac{du}{b} = \frac1b",
    r"\int \ln x \, dx = x \ln x - x + C",
    r"\left[ \frac{\theta^2}{2} \right]_0^1 = \frac12",
    r"\|y - Xw\|^2 = y^T y - 2 w^T X^T y + w^T X^T X w",
    r"\log |\Sigma^{-1}| = -\log |\Sigma| + \operatorname{tr}(\Sigma - \Sigma^\top)",
    r"\mathrm{Var}(aX + b) = a^2 \mathrm{Var}(X)",
    r"p(\theta \mid x) = \frac{p(x \vert \theta) p(\theta)}{p(x)}",
    r"\mathcal{N}(x; 0, 1) = \frac{1}{\sqrt{2\pi}} e^{-x^2/2}",
    r"\mathop{\rm arg\,max}\limits_\mu \prod_i e^{-(x_i-\mu)^2} = \arg\min_\mu \frac1n \sum_i (x_i-\mu)^2",
    r"2\frac12 = 2.5",
    r"\binom{10}{3} 0.5^{10} = 0{,}117",
    r"2 \cdot 1,5 = 3",
    r"2^{10} = 1{,}024",
    r"1e-3 = 1/1000",
    r"\frac{45}{60} = 75\%",
    "(a − b) × (a + b) = a^2 − b^2",
    "2 × a × b ≤ a^2 + b^2",
    "(θ − 1)² = θ² − 2θ + 1",
]
SLIP = "(a + b)^2 = a^2 + ab + b^2"


def verdicts(report):
    return [(finding.line, finding.verdict) for finding in report.findings]


@pytest.mark.parametrize("latex", TRUE)
def test_an_identity_is_read_as_it_is_meant(latex):
    assert [finding.holds for finding in check_formula(latex).findings] == [True]


@pytest.mark.parametrize(
    ("ending", "page", "line"),
    [
        (".md", "Text.\n\n$$\n@\n$$\n", 4),
        (".md", "In a sentence $$@$$ too.", 1),
        (".md", "It is 50% of $5, or $7.\n```math\n@\n```\n", 3),
        (".md", "> $$\n> @\n> $$\n", 2),
        (".md", "\\\\[ @ \\\\]", 1),
        (".md", "An unclosed $$ sign.\n\nAnd then a whole paragraph of words goes by.\n\n$$@$$", 5),
        (".md", "One.\r\nTwo.\r\n$$@$$\r\n", 3),
        (".qmd", "---\ntitle: $$1 = 2 + 3$$\n---\n$$@$$ {#eq-square}", 4),
        (".Rmd", "```{r}\nx$a = y$b\n```\n\\begin{align}\n@\n\\end{align}", 5),
        (".tex", "% $$1 = 2 + 3$$\n\\verb|$|\n\\[ @ \\]", 3),
        (".tex", "\\def\\be{\\begin{equation}}\\def\\ee{\\end{equation}}\n\\be @ \\ee", 2),
    ],
)
def test_a_slip_is_found_on_its_line(ending, page, line):
    assert verdicts(check_text(page.replace("@", SLIP), ending)) == [(line, "wrong")]


def test_a_chain_goes_on_in_the_next_display():
    assert verdicts(check_text("$$y = (a + b)^2$$\n$$= a^2 - 2ab + b^2$$")) == [(1, "given"), (2, "wrong")]


def test_a_notebook_counts_lines_within_cells():
    cells = [("code", ["'$$1 = 2 + 3$$'"]), ("markdown", ["Text.\n", f"$${SLIP}$$"])]
    notebook = json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})
    assert [(finding.cell, finding.line) for finding in check_text(notebook, ".ipynb").wrong] == [(2, 2)]


def test_macros_come_from_input_files_and_local_packages(tmp_path):
    (tmp_path / "mine.sty").write_text(r"\newcommand{\sq}[1]{\left(#1\right)^2}")
    (tmp_path / "part.tex").write_text("\\input{main}\n\\[ \\sq{a + b} = a^2 + ab + b^2 \\]")
    (tmp_path / "main.tex").write_text(r"\usepackage{amsmath,mine} \input{part} \input{absent}")
    (finding,) = symest.check(tmp_path / "main.tex").findings
    assert (finding.verdict, finding.line, finding.file) == ("wrong", 2, str(tmp_path / "part.tex"))


def test_input_reads_only_tex_sources(tmp_path):
    (tmp_path / "private.txt").write_text(f"$${SLIP}$$")
    (tmp_path / "main.tex").write_text(r"\input{private.txt}")
    assert symest.check(tmp_path / "main.tex").findings == ()


@pytest.mark.parametrize(("ending", "comment"), [(".md", "<!-- symest: {} -->"), (".tex", "% symest: {}")])
def test_a_comment_switches_checking_off_and_on(ending, comment):
    page = "\n".join([comment.format("off"), f"$${SLIP}$$", comment.format("on"), r"$$(x - y)^2 = x^2 + 2xy + y^2$$"])
    assert verdicts(check_text(page, ending)) == [(2, "unchecked"), (4, "wrong")]
