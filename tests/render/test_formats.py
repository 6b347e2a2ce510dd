import io
import re
import sys
import zipfile
from html import unescape
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import symest
from symest.cli import main
from symest.derivation import Result, Section, Table, Transcript, sentence
from symest.formula.tree import Cases, Name, chain, number
from symest.formula.unicode import columns
from symest.render import markdown

COIN = "x ~ Bernoulli(theta)\ntheta ~ Uniform(0, 1)\nx = [1, 0, 1, 1]"


@pytest.fixture(scope="module")
def coin():
    return symest.derive(COIN)


def test_markdown_keeps_to_what_github_leaves_intact():
    page = symest.derive("y[i] ~ Normal(w*x[i] + b, sigma^2)").to_markdown()
    displays = re.findall(r"(?<=\n\n)\$\$\n(.*?)\n\$\$\n(?=\n|\Z)", page, re.S)
    assert page.count("$$") == 2 * len(displays) > 10
    for line in "\n".join(displays).split("\n"):
        assert line and not re.search(r"^[-+>] |^=+$|\\[^\w\s]", line.removesuffix("\\\\"))


@pytest.mark.parametrize("text", [r"a_b_ % & &amp; <i> \* \ $x$ *a* `b` [c](d) ![e](f) | # ~~g~~", "- a", "> a"])
def test_text_stays_text_in_markdown(text):
    html = MarkdownIt("commonmark").enable("strikethrough").render(markdown.escaped(text))
    assert html.count("<") == 2 and unescape(html) == f"<p>{text}</p>\n"


def test_a_comment_cannot_close_the_listing():
    source = "x ~ Bernoulli(p) # ```\n````"
    (fence,) = MarkdownIt().parse(markdown.listing(source))
    assert fence.content == source + "\n"


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_terminal_text_has_no_latex_and_fits(coin, lang):
    text = coin.to_text(width=70, lang=lang)
    assert "20θ³(1 − θ)" in text and not re.search(r"[\\$]", text)
    assert max(map(columns, text.splitlines())) <= 70


def test_a_display_ends_the_sentence_that_runs_into_it():
    page = symest.derive("x ~ Normal(mu, sigma^2); x = [1, 2, 4]").to_markdown()
    steps = re.findall(r"(\S)\n\n\$\$\n[^$]*?(\S)\n\$\$(?=\n)", page)
    assert {before == "." for before, _ in steps} == {True, False}
    assert all((end in ".,") == (before != ".") for before, end in steps)


def test_a_part_alone_has_no_heading(coin):
    page = coin.to_markdown(parts="evidence")
    assert r"\frac{1}{20}" in page and "#" not in page and "MAP" not in page


def test_labels_name_the_file_and_the_part(coin, tmp_path):
    coin.save(tmp_path / "my coin.tex", "tex-fragment")
    fragment = (tmp_path / "my coin.tex").read_text("utf-8")
    labels = re.findall(r"\\label\{(.*?)\}", fragment)
    assert {"my-coin:prior", "my-coin:evidence", "my-coin:result"} <= set(labels) and len(set(labels)) == len(labels)
    assert r"\documentclass" not in fragment


def test_an_authors_folder_overrides_only_what_it_holds(coin, tmp_path):
    (tmp_path / "article.tex.j2").write_text("MINE << title | text >>\n<< body >>")
    (tmp_path / "sentences" / "en").mkdir(parents=True)
    (tmp_path / "sentences" / "en" / "page.toml").write_text("result = 'Upshot'")
    page = coin.to_latex(templates=tmp_path)
    assert page.startswith("MINE ") and r"\section*{Upshot}" in page and "Evidence" in page


@pytest.mark.parametrize("template", ["{{ nothing }}", "{% for %}", "{{ document.__class__.__init__.__globals__ }}"])
def test_a_faulty_template_is_an_error(coin, tmp_path, template):
    (tmp_path / "derivation.md.j2").write_text(template)
    with pytest.raises(symest.ExportError, match="derivation.md.j2"):
        coin.to_markdown(templates=tmp_path)


def test_docx_has_native_equations(coin):
    xml = zipfile.ZipFile(io.BytesIO(coin.export("docx").content)).read("word/document.xml").decode()
    outside_tables = re.sub("(?s)<w:tbl>.*?</w:tbl>", "", xml)
    assert outside_tables.count("<m:oMathPara>") == len(coin.to_dict()["steps"]) and "\\" not in xml


def test_html_is_one_file(coin):
    page = coin.export("html", figures=True).content.decode()
    assert "<math" in page and "<script" not in page
    assert {address[:5] for address in re.findall(r'(?:src|href)="(.*?)"', page)} == {"data:"}


@pytest.mark.parametrize("format", ["md", "slides", "docx", "pdf"])
def test_a_rerun_gives_the_same_bytes(coin, format, tmp_path, monkeypatch):
    first = coin.export(format, tmp_path / "coin", figures=True)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1000000000")
    assert symest.derive(COIN).export(format, tmp_path / "coin", figures=True) == first


@pytest.mark.parametrize(("module", "format"), [("pypandoc", "html"), ("typst", "pdf"), ("matplotlib.style", "md")])
def test_without_the_extra_the_message_gives_the_command(coin, monkeypatch, module, format):
    monkeypatch.setitem(sys.modules, module, None)
    assert r"\begin{frame}" in coin.export("slides").content.decode()
    with pytest.raises(symest.ExportError, match=r'pip install "\.\[export\]"'):
        coin.export(format, figures=format == "md")


def test_a_missing_korean_font_says_what_to_install(coin, monkeypatch):
    import typst

    embedded = typst.Fonts(include_system_fonts=False)
    monkeypatch.setattr(typst, "Fonts", lambda: embedded)
    assert coin.export("pdf").content.startswith(b"%PDF")
    with pytest.raises(symest.ExportError, match="fonts-nanum"):
        coin.export("pdf", lang="ko")


def test_a_missing_korean_font_for_figures_too(coin, monkeypatch):
    monkeypatch.setattr("symest.render.figures.SANS_FONTS", ())
    with pytest.raises(symest.ExportError, match="fonts-nanum"):
        coin.to_markdown(lang="ko", figures=True)


def tabled(*rows):
    table = Table(("Quantity", "Value"), rows)
    return symest.Derivation(Transcript(sentence("page.result"), "", (), (Section("result", None, (table,)),), {}))


def test_a_formula_of_several_lines_stands_outside_its_table():
    x = Name("x")
    page = tabled(("MAP", Cases(((x, chain(x, ">", 0)), (number(0), None))))).to_markdown()
    assert "|" not in page and "MAP:\n\n$$\n\\begin{cases} x & x > 0 \\\\\n" in page


def test_a_fraction_in_a_table_is_of_full_size():
    derivation = tabled(("MLE", Name("S") / Name("N")))
    assert r"\dfrac{S}{N}" in derivation.to_markdown() and r"\dfrac{S}{N}" in derivation.to_latex()
    assert "S/N" in derivation.to_text() and b'displaystyle="true"' in derivation.export("html").content


def test_the_result_of_a_derivation_that_stopped_early_is_why_it_stopped():
    results = {"mle.p": Result("undecided", reason=sentence("page.time"))}
    stopped = symest.Derivation(Transcript(sentence("page.result"), "", (), (), results))
    assert "time limit" in stopped.to_markdown(parts="result")
    with pytest.raises(symest.ExportError, match="no part 'score'.*time limit"):
        stopped.to_markdown(parts="score")


@pytest.mark.parametrize(
    ("entry", "message"), [("gone = 'Upshot'", "no sentence page.gone"), ("result = '{{ lost }}'", "page.result.*lost")]
)
def test_a_sentence_of_the_authors_that_no_longer_fits_is_named(coin, tmp_path, capsys, entry, message):
    (tmp_path / "sentences" / "en").mkdir(parents=True)
    (tmp_path / "sentences" / "en" / "page.toml").write_text(entry)
    with pytest.warns(UserWarning, match=message):
        assert coin.to_markdown(templates=tmp_path) == coin.to_markdown()
    assert main(["derive", "x ~ Poisson(a)", "--templates", str(tmp_path)]) == 0
    assert len(re.findall(message, capsys.readouterr().err)) == 1


@pytest.mark.parametrize("format", ["text", "md", "tex", "tex-fragment", "slides", "html", "pdf"])
def test_the_templates_of_the_first_release_still_work(coin, format):
    content = coin.export(format, templates=Path(__file__).with_name("templates-0.1")).content
    assert content.startswith(b"%PDF") if format == "pdf" else b"MMSE" in content
