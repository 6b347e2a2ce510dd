"""Maths that pandoc's converters would lose or garble."""

import io
import re
import zipfile

import pytest

from symest.lecture import build
from symest.render.mending import mended, prepared


@pytest.fixture
def built(tmp_path):
    def built(source, format):
        (tmp_path / "in.md").write_text(source, "utf-8")
        content = build(tmp_path / "in.md", format).content
        return zipfile.ZipFile(io.BytesIO(content)).read("word/document.xml") if format == "docx" else content

    return built


@pytest.mark.parametrize(
    ("latex", "spaced"),
    [
        (r"S \log \theta", r"S {\,\log\,} \theta"),
        (r"\theta \log(1 - x)", r"\theta {\,\log}(1 - x)"),
        (r"a = \log(x)", r"a = \log(x)"),
        (r"\le \max_{1 \le n} x_n", r"\le {\max_{1 \le n}\,} x_n"),
        (r"\underset{x}\max f", r"\underset{x}{\,\max\,} f"),
        (r"\infty \lnot", r"\infty \lnot"),
    ],
)
def test_an_operator_has_the_spaces_that_tex_gives_it(latex, spaced):
    assert prepared(latex, "html") == spaced


@pytest.mark.parametrize(
    "latex", [r"\sqrt[3]{x}", r"\text{(a)}", r"\left( x \right)", r"\biggl( x", r"( {x)}", r"( x \\[2pt] y )"]
)
def test_brackets_that_are_no_pair_stay_as_they_are(latex):
    assert prepared(latex, "docx") == latex


def test_in_word_a_power_and_a_sum_take_the_whole_bracket(built):
    xml = built(r"$$(1 - \theta)^2 \sum_n (x_n - \mu)$$", "docx").decode()
    assert "<m:sSup><m:e><m:d>" in xml and "</m:sup><m:e><m:d>" in xml and "<m:t>(</m:t>" not in xml


def test_in_word_a_broken_display_keeps_its_lines(built):
    xml = built(r"$$\begin{aligned} a &= b \\ &= c \\ &\quad + d \end{aligned}$$", "docx").decode()
    rows = ["".join(re.findall("<m:t>(.*?)</m:t>", row)) for row in re.findall("<m:mr>.*?</m:mr>", xml)]
    assert ["".join(row.split()) for row in rows] == ["a=b", "=c", "+d"]


def test_a_browser_keeps_a_particle_with_its_formula(built):
    assert re.search('<span class="tied"><math.*?</math>의</span> 값', built("$x$의 값", "html").decode())


def test_typst_sets_what_lecturers_commonly_write(built):
    symbols = r"\cap \bigcap \otimes \odot \oplus \langle \rangle \partial \nabla \perp \mid \| \implies ⟦ ⟧"
    others = r"\big\{ a \big\} {\rm tr} \begin{vmatrix} a \end{vmatrix} \begin{Vmatrix} a \end{Vmatrix} \mathbb{1}"
    assert built(f"- [ ] $a {symbols} {others}$", "pdf").startswith(b"%PDF")


def test_a_determinant_does_not_become_a_norm():
    assert prepared(r"\begin{vmatrix} a \end{vmatrix}", "typst") == r"\left|\begin{matrix} a \end{matrix}\right|"


def test_typsts_text_and_code_are_not_mended():
    page = r"dot.circle \$ `$dot.circle$` $a dot.circle b$"
    assert mended(page, "typst") == r"dot.circle \$ `$dot.circle$` $a dot.o b$"
