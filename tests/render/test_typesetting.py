"""Our output in the real typesetters. A test whose tool is absent is skipped, or fails if CI_TYPESET is set."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from functools import cache
from html import unescape
from importlib import import_module
from pathlib import Path

import pytest

import symest
from symest.api import solved
from symest.cli import main
from symest.lecture import build
from symest.render.fonts import SANS_FONTS

DERIVATIONS = Path(__file__).parents[2] / "derivations"
MODELS = sorted(DERIVATIONS.glob("*.model"))
LECTURES = sorted(path for path in (DERIVATIONS / "course").iterdir() if path.suffix in (".md", ".tex"))
FORMATS = dict.fromkeys(("likelihood", "em", "exercises"), ("tex", "slides", "html", "pdf", "docx"))
FORMATS |= {"bayes": ("pdf", "slides"), "kalman": ("tex",)}
AWKWARD = r"a_b 5% R&D <c> \d"
KATEX = """
const katex = require("katex"), faults = [];
for (const latex of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
  try { katex.renderToString(latex, {displayMode: true, strict: "error"}); } catch (e) { faults.push(e.message); }
}
console.log(JSON.stringify(faults));
"""
# Appended to a page, this reports what the browser laid out.
PROBE = """<script>addEventListener("load", () => {
  const all = query => [...document.querySelectorAll(query)];
  document.body.textContent = JSON.stringify({
    formulas: all("math").filter(e => e.getBoundingClientRect().height > 0).length,
    wide: all("html, math[display=block], table").filter(e => e.scrollWidth > e.clientWidth + 2)
      .map(e => e.textContent),
    broken: all("img").filter(e => !e.naturalWidth).length + all("merror").length,
    fetched: performance.getEntriesByType("resource").length,
  });
})</script>"""


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=600, **options)


@cache
def present(program, *probe):
    return bool(shutil.which(program)) and (not probe or run(program, *probe).returncode == 0)


def need(what, found):
    if not found:
        (pytest.fail if os.environ.get("CI_TYPESET") else pytest.skip)(f"{what} is not installed")


def need_korean_font():
    import typst

    need("a Korean font", set(SANS_FONTS) & set(typst.Fonts().families()))


def compiled(file, engine="pdflatex"):
    """The PDF, which has no overfull box, missing character or clash of labels."""
    need(engine, present(engine))
    for package in ("beamer.cls", "kotex.sty", "lmodern.sty"):
        if package.partition(".")[0] in file.read_text("utf-8"):
            need(package, present("kpsewhich", package))
    result = run(engine, "-interaction=nonstopmode", "-halt-on-error", file.name, cwd=file.parent)
    log = file.with_suffix(".log").read_text("utf-8", "replace")
    assert re.findall(r"^(?:!|Overfull|Missing character|.*multiply.defined).*\n.*", log, re.M) == []
    assert result.returncode == 0
    return file.with_suffix(".pdf")


def text_of(pdf):
    need("pdftotext", present("pdftotext"))
    return run("pdftotext", pdf, "-").stdout


@cache
def derived(model):
    return symest.derive(model.read_text("utf-8"))


@pytest.fixture
def derive_once(monkeypatch, known={}):  # noqa: B006
    """Each block of the course is derived once for all the formats."""

    def once(model, data, options, *place):
        if model not in known:
            known[model] = solved(model, data, options, *place)
        return known[model]

    monkeypatch.setattr(import_module("symest.lecture.inserts"), "solved", once)


def test_katex_sets_every_formula_of_the_gallery_and_the_course():
    need("KaTeX (npm install katex, and set NODE_PATH)", present("node", "-e", "require('katex')"))
    pages = [derived(model).to_markdown(lang=lang) for model in MODELS for lang in ("en", "ko")]
    pages += [notes.read_text("utf-8") for notes in sorted((DERIVATIONS / "course" / "notes").glob("*.md"))]
    prose = re.sub(r"(?s)```.*?```", "", "".join(pages))
    formulas = sorted({display or inline for display, inline in re.findall(r"\$\$([^$]+)\$\$|\$([^$]+)\$", prose)})
    assert len(formulas) > 100
    assert json.loads(run("node", "-e", KATEX, input=json.dumps([*formulas, r"\nosuch"])).stdout)[:-1] == []


@pytest.mark.parametrize(("format", "lang"), [("tex", "en"), ("tex", "ko"), ("slides", "en")])
def test_pdflatex_sets_the_gallery(tmp_path, format, lang):
    """As one document, which spares starting TeX for each model."""
    need("pdflatex", present("pdflatex"))
    pages = [derived(model).export(format, model, lang=lang).content.decode() for model in MODELS]
    bodies = [page.partition("\\begin{document}")[2].removesuffix("\\end{document}\n") for page in pages[1:]]
    (tmp_path / "all.tex").write_text(pages[0].replace("\\end{document}", "".join(bodies) + "\\end{document}"), "utf-8")
    compiled(tmp_path / "all.tex")


def test_a_fragment_fits_a_plain_article_and_its_labels_resolve(tmp_path):
    symest.derive("y[i] ~ Normal(w*x[i] + b, sigma^2)").save(tmp_path / "line.tex", "tex-fragment")
    body = r"\begin{document}\input{line}See step \ref{line:likelihood}.\end{document}"
    (tmp_path / "host.tex").write_text(r"\documentclass{article}\usepackage{amsmath,amssymb,array,graphicx}" + body)
    compiled(tmp_path / "host.tex")
    text = text_of(compiled(tmp_path / "host.tex"))
    assert f"See step {re.search(r'(.)[.] Likelihood', text)[1]}." in text


@pytest.mark.parametrize(
    "preamble",
    [
        r"\documentclass{report}\usepackage[fleqn]{amsmath}\usepackage{hyperref}",
        r"\documentclass[twocolumn]{article}",
        r"\documentclass{beamer}",
    ],
)
def test_a_lecture_in_latex_compiles_and_keeps_its_numbering(tmp_path, preamble):
    block = "\\begin{symest}[label=a, detail=brief]\nx ~ Exponential(a)\n\\end{symest}\n"
    own = r"\begin{equation}\label{own} z = 1 \end{equation} See \eqref{eq-a-result}, \ref{a:result}, \eqref{own}."
    own = rf"\begin{{frame}}{own}\end{{frame}}" if "beamer" in preamble else own
    (tmp_path / "in.tex").write_text(f"{preamble}\n\\begin{{document}}\n{block}{own}\n\\end{{document}}\n")
    assert main(["build", str(tmp_path / "in.tex"), "-o", str(tmp_path / "out.tex")]) == 0
    compiled(tmp_path / "out.tex")
    assert "See (1), 1, (2)." in text_of(compiled(tmp_path / "out.tex"))


def test_long_tables_and_large_matrices_fit_on_slides(tmp_path):
    rows = [[(3 * i + 1) ** (j + 1) % 101 for j in range(12)] for i in range(30)]
    symest.derive("x ~ MVN(mu, Sigma)", {"x": rows}).save(tmp_path / "matrix.tex", "slides")
    compiled(tmp_path / "matrix.tex")
    chain = "z[0] ~ N(0, 1); z[t] ~ N(z[t-1], 1); y[t] ~ N(z[t], 1); latent z"
    symest.derive(chain, {"y": list(range(18))}).save(tmp_path / "table.tex", "slides")
    compiled(tmp_path / "table.tex")


@pytest.mark.parametrize(
    ("lecture", "format"),
    [(lecture, format) for lecture in LECTURES for format in FORMATS.get(lecture.stem.partition(".")[0], ["slides"])],
    ids=lambda value: getattr(value, "stem", value),
)
def test_the_course(lecture, format, tmp_path, derive_once):
    korean = lecture.stem.endswith(".ko")
    if korean:
        need_korean_font()
    file = tmp_path / f"notes.{'tex' if format == 'slides' else format}"
    output = build(lecture, format, file, solutions=True)
    assert output.warnings == ()
    output.save()
    if format == "html":
        layout = in_chromium(file)
        assert layout.pop("formulas") > 100 and layout == {"wide": [], "broken": 0, "fetched": 0}
    elif format == "docx":
        xml = zipfile.ZipFile(file).read("word/document.xml").decode()
        assert xml.count("<m:oMath>") > 100 and "\\" not in xml and "<w:drawing>" in xml
    else:
        text = text_of(file if format == "pdf" else compiled(file))
        assert ("가능도" if korean else "likelihood") in text and not re.search(r"\\[a-z]{2}|\$", text)


def test_a_brief_lecture_of_five_small_blocks_is_short(tmp_path):
    models = [
        "x ~ Bernoulli(theta)",
        "x ~ Exponential(lambda); derive mle, fisher",
        "x ~ Normal(mu, sigma^2)",
        "x ~ Bernoulli(theta); theta ~ Beta(a, b)",
        "x ~ Normal(mu, sigma^2); known sigma; mu ~ Normal(m, s^2)",
    ]
    blocks = (
        f"## Example {k}\n\nA line of the lecturer's.\n\n```symest\n{text}\n```\n" for k, text in enumerate(models)
    )
    (source := tmp_path / "five.md").write_text("---\ntitle: Five\ndetail: brief\n---\n" + "\n".join(blocks))
    for format, most in (("tex", 6), ("slides", 22)):
        build(source, format, tmp_path / "five.tex").save()
        assert text_of(compiled(tmp_path / "five.tex")).count("\f") <= most


def test_xelatex_sets_korean(tmp_path):
    symest.derive("x ~ Bernoulli(θ)  # θ ≤ 1", lang="ko").save(tmp_path / "coin.tex")
    assert "가능도" in text_of(compiled(tmp_path / "coin.tex", "xelatex"))


def in_chromium(file):
    need("chromium", present("chromium"))
    file.write_text(file.read_text("utf-8") + PROBE, "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --window-size=1000,800 --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    page = run("chromium", *flags.split(), f"--user-data-dir={file.parent / 'profile'}", file.as_uri()).stdout
    return json.loads(unescape(re.search(r"<body>(.*)</body>", page, re.S)[1]))


@pytest.mark.parametrize("format", ["md", "tex", "slides", "html", "pdf", "docx"])
def test_awkward_characters_stay_text(format, tmp_path):
    """In a title, a heading, a comment and a column's name."""
    (tmp_path / "data.csv").write_text(f"trial,{AWKWARD}\n1,1\n2,0\n")
    model = f'```symest data=data.csv column="x={AWKWARD}"\nx ~ Bernoulli(p)  # {AWKWARD} \\end{{frame}}\n```\n'
    (tmp_path / "in.md").write_text(f"---\ntitle: '{AWKWARD}'\n---\n# {AWKWARD}\n\n{model}")
    file = tmp_path / f"out.{'tex' if format == 'slides' else format}"
    assert main(["build", str(tmp_path / "in.md"), "--to", format, "-o", str(file)]) == 0
    if format in ("html", "docx"):
        markup = zipfile.ZipFile(file).read("word/document.xml") if format == "docx" else file.read_bytes()
        text = unescape(re.sub(r"<[^>]*>", "", markup.decode()))
    else:
        text = file.read_text("utf-8") if format == "md" else text_of(file if format == "pdf" else compiled(file))
    assert text.count(AWKWARD) >= 3
