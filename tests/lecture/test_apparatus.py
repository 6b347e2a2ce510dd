import io
import re
import zipfile
from html import unescape

import pytest

from symest import SymestError, maths
from symest.lecture import build

BOOK = "@book{kay, author={Kay, Steven M.}, title={Estimation Theory}, year=1993}"
NOTES = r"""---
bibliography: books.bib
toc: true
---
## Bounds {#sec-bounds}

::: {#thm-bound}
## Cramér
$$
v \ge b
$$ {#eq-bound}
:::

\begin{definition}[Score]\label{score} It is a slope. \end{definition}

::: proof
Clear.
:::

| a |
|---|
| 1 |

: Values {#tbl:values}

By @thm-bound, [@eq-bound], [-@eq-bound], @sec-bounds, @tbl:values and Definition \ref{score} [@kay, p. 3].
Write to a@b.org, or `@thm-none`.
"""


def words(content, format):
    if format == "docx":
        content = zipfile.ZipFile(io.BytesIO(content)).read("word/document.xml")
    return " ".join(unescape(re.sub(r"<[^>]*>|\\textbf|[*{}]", "", content.decode())).replace("~", " ").split())


@pytest.mark.parametrize("format", ["md", "html", "docx", "tex", "slides"])
def test_the_apparatus_works_in_every_format(lecture, format):
    lecture(BOOK, "books.bib")
    text = words(build(lecture(NOTES), format).content, format)
    equation = r"\eqrefeq-bound, \refeq-bound" if format in ("tex", "slides") else "(1), 1"
    table = r"\reftbl:values" if format == "tex" else "1"
    assert f"By Theorem 1, Equation {equation}, Section 1, Table {table} and Definition 1 (Kay 1993, 3)." in text
    for part in ("Theorem 1 (Cramér).", "Definition 1 (Score). It is a slope.", "Proof. Clear.", "Estimation Theory"):
        assert part in text
    assert "Contents" in text and "a@b.org" in text and "@thm-none" in text and not re.search(":::|#eq|#thm", text)


def test_a_pdf_has_the_apparatus_too(lecture):
    lecture(BOOK, "books.bib")
    assert build(lecture(NOTES), "pdf").content.startswith(b"%PDF")


def test_a_numbered_style_is_not_taken_for_maths(built, lecture):
    lecture(BOOK, "books.bib")
    layout = '<layout prefix="[" suffix="]"><text variable="citation-number"/></layout>'
    style = '<style xmlns="http://purl.org/net/xbiblio/csl" class="in-text" version="1.0"><info/>'
    lecture(f"{style}<citation>{layout}</citation></style>", "numbers.csl")
    assert "See [1]." in built("---\nbibliography: books.bib\ncsl: numbers.csl\n---\nSee [@kay].\n", "html")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a\n\nSee [@kay].", "3: .*bibliography: "),
        ("---\nbibliography: books.bib\n---\nSee @rao.", "4: .*no entry rao"),
        ("a\n\nSee @thm-none.", "3: nothing has the label thm-none"),
        ("$$a$$ {#eq-a}\n\n$$b$$ {#eq-a}", "1: two things have the label eq-a"),
        ("a\n\n::: solution\nb", "3: this solution is never closed"),
    ],
)
@pytest.mark.parametrize("format", ["md", "tex"])
def test_what_cannot_be_resolved_is_an_error(built, lecture, source, message, format):
    lecture(BOOK, "books.bib")
    with pytest.raises(SymestError, match=f"lecture.md:{message}"):
        built(source, format)


@pytest.mark.parametrize(
    "solution",
    [
        "::: solution\nSECRET\n:::",
        "::: {.solution}\n::: note\nSECRET\n:::\nSECRET\n:::",
        ":::: {#sol-one}\nSECRET\n::::",
        ":::{Solution}\n```symest part=result\nSECRET ~ Poisson(a)\n```\n:::",
        '<div class="solution">\n<div>SECRET</div>\nSECRET\n</div>',
        "- ::: solution\n  SECRET\n  :::",
        "\\begin{solution} SECRET \\end{solution}",
        "::: solution\n```\n:::\n```\nSECRET\n:::",
    ],
)
def test_a_solution_is_only_in_the_solutions(built, solution):
    source = f"Question.\n\n{solution}\n\nNext.\n"
    for format in ("md", "qmd", "html"):
        sheet = built(source, format)
        assert "SECRET" not in sheet and "Question." in sheet and "Next." in sheet
    solved = built(source, solutions=True)
    assert "SECRET" in solved and "**Solution" in solved


def test_exercises_by_hand_and_from_models_share_their_numbers(built):
    block = "```symest exercise\nx ~ Poisson(a)\n```\n"
    page = built(f"{block}\n::: {{#exr-own}}\nOwn.\n:::\n\n{block}\nSee @exr-own.\n")
    assert re.findall(r"Exercise (\d)", page) == ["1", "2", "3", "2"]


@pytest.mark.parametrize(
    "written",
    [
        "```math\nx^2\n```",
        "$`x^2`$",
        "$ x^2 $",
        "$$\nx\n\n^2\n$$",
        "> $$\n> x^2\n> $$",
        "1. a\n\n    $ x^2 $",
        r"\\(x^2\\)",
    ],
)
def test_build_takes_for_maths_what_check_does(built, written):
    (formula,) = maths.in_markdown(written)
    assert "".join(formula.tex.split()) == "x^2"
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in built(written + "\n", "html")
    assert built(written + "\n") == written + "\n"


@pytest.mark.parametrize("text", ["From $5 to $6.", "US$ 5 or US$ 6", "$HOME and $PATH", "a\n\n    $ x $", "`$ x $`"])
def test_prices_and_code_are_not_maths(text):
    assert list(maths.in_markdown(text)) == []


def test_markdown_keeps_a_reference_that_another_page_may_define(built):
    with pytest.warns(UserWarning, match="lecture.md:1: nothing has the label far"):
        assert built("See $\\eqref{far}$.\n") == "See $\\eqref{far}$.\n"


def test_a_comment_in_a_display_hides_only_its_line(built):
    source = "$$\na % note\n+ b % end\n$$ {#eq-a}\n\nFor $5.\n"
    assert r"+ b \qquad (1)" in built(source) and "<mi>b</mi>" in built(source, "html")


def test_the_words_beside_a_solution_stay(built):
    assert built("Why? \\begin{solution}SECRET\\end{solution} Next.\n").split() == ["Why?", "Next."]
