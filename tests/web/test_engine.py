"""The page's Python, run without a browser."""

import json
import runpy
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

import symest

WEB = Path(__file__).parents[2] / "web"
COIN = "x ~ Bernoulli(theta); x = [1, 0, 1, 1]"


@pytest.fixture
def ask(monkeypatch):
    monkeypatch.syspath_prepend(WEB)
    from engine import answer

    return lambda job, table=b"", **fields: json.loads(answer(json.dumps({"job": job, **fields}), table))


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def marks(answer):
    classes = (attributes.get("class", "") for _, attributes in Elements(answer["html"]).found)
    return [names.split()[1] for names in classes if names.startswith("mark ")]


def test_each_step_has_its_standing(ask):
    derivation = symest.derive(COIN)
    for lang in ("en", "ko"):
        answer = ask("derive", model=COIN, lang=lang)
        assert marks(answer) == [step["check"] for step in derivation.to_dict()["steps"]]
        assert answer["tex"] == derivation.to_latex(lang=lang)
        assert "$" not in answer["html"]
    assert len(ask("derive", model=COIN, detail="brief")["html"]) < len(ask("derive", model=COIN)["html"])


def test_an_error_has_its_place(ask):
    answer = ask("derive", model="x ~ Normal(mu, 1)\nmu ~ Nromal(0, 1)")
    assert (answer["line"], answer["column"]) == (2, 6) and "<code>Normal</code>" in answer["error"]


def test_a_table_and_its_options(ask):
    fields = {"model": "x ~ Poisson(r)", "table": b"day,my count\n1,2\n2,5\n", "file": "calls.csv"}
    assert ask("derive", **fields)["file"] == "calls.csv"
    assert r"\frac{7}{2}" in ask("derive", reading='--column "x=my count"', **fields)["md"]
    for reading in ("x=day", "--column", "--column day", '"'):
        assert "the table&#x27;s options" in ask("derive", reading=reading, **fields)["error"]


@pytest.mark.parametrize(
    "notes",
    [
        (WEB / "example.md").read_text("utf-8"),
        r"(a+b)^2 = a^2 + ab + b^2",
        r"\frac{1}{a} + \frac{1}{b} = \frac{a - b}{ab}",
        "The log-likelihood is\nl(p) = k*log(p) + (n-k)*log(1-p)\nl'(p) = k/p + (n-k)/(1-p)",
        "f(x) = \\log x\nf'(x) = -\\frac{1}{x}",
        "𝜃 aside, $2 + 3 = 6$ and $2 \\cdot 3 = 6$.",
        "$$\\begin{aligned}\n(a+b)^2 &= (a+b)(a+b) \\\\\n&= a^2 + ab \\\\\n&\\quad + b^2.\n\\end{aligned}$$",
        "\\documentclass{article}\\newcommand{\\sq}[1]{{#1}^2}\n\\begin{document}\n\\section{Squares} % $1 = 2$\n"
        "\\begin{equation}\\label{s} (a-b)^2 = \\sq a + 2ab + \\sq b \\end{equation}\n\\end{document}",
    ],
    ids=["example", "bare", "bare LaTeX", "typed", "lines of LaTeX", "inline", "broken", "tex"],
)
def test_a_correction_mends_the_notes(notes, ask):
    answer = ask("check", notes=notes)
    assert marks(answer).count("wrong") == 1
    ((start, end, new),) = answer["corrections"]
    mended = marks(ask("check", notes=notes[:start] + new + notes[end:]))
    assert len(mended) == len(marks(answer)) and "wrong" not in mended


def test_notes_are_marked_against_a_model(ask):
    notes = r"$$\hat\lambda = \bar x$$"
    assert marks(ask("check", notes=notes, model="x ~ Exponential(lambda)")) == ["wrong"]
    assert marks(ask("check", notes=notes, model="x ~ Poisson(lambda)")) == ["proved"]


def test_a_suspect_step_is_a_warning(ask):
    from engine.notes import marked_notes

    step = {"line": 1, "end_line": 1, "verdict": "unchecked", "suspect": True, "latex": "a = b", "reason": "unsaid"}
    html, _ = marked_notes("$$a = b$$", [step], [], ".md")
    assert marks({"html": html}) == ["suspect"] and "1 suspect" in html and "0 wrong" in html


def test_text_stays_text(ask):
    markup = '<img src="a.png"> <b onclick="f()">'
    notes = f'{markup} [link](a.html "$x$") ![figure](a.png)\n\n```a"b\n{markup}\n```\n$$1 + 1 = 3 \\text{{{markup}}}$$'
    answers = [
        ask("check", notes=notes)["html"],
        ask("check", notes=f"{markup}\n1 + 1 = 3")["html"],
        ask("derive", model=f"# {markup}\nx ~ Poisson(r)", table=b"x\n1\n", file=f"`{markup}.csv")["html"],
        ask("derive", model="x ~ Poisson(r)", table=f"{markup}\n1\n".encode(), file="a.csv")["error"],
    ]
    for html in answers:
        assert "&lt;img" in html
        for tag, attributes in Elements(html).found:
            assert tag not in ("img", "a") and attributes.keys() <= {
                "class",
                "title",
                "type",
                "data-line",
                "data-correction",
            }


def test_an_absent_package_is_asked_for():
    script = (
        "import engine; engine.find_spec = lambda name: None; engine.defer(['sympy'])\n"
        """print(engine.answer('{"job": "check", "notes": "$1 + 1 = 2$"}')[:7])\n"""
        """print(engine.answer('{"job": "derive", "model": "x ~ Poisson(r)"}'))"""
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=WEB, text=True)
    assert printed.splitlines() == ['{"html"', '{"needs": "sympy"}']


def test_the_build_does_not_write_over_other_files(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    run = subprocess.run([sys.executable, WEB / "build.py", tmp_path], capture_output=True, text=True)
    assert run.returncode == 1 and "name a new or empty folder" in run.stderr
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_display_may_break_only_outside_brackets(ask):
    from engine.sheet import derivation_sheet

    long = r"a = \alpha \beta \gamma \delta \epsilon \zeta (x + y) "
    html = derivation_sheet(rf"$${long}= -(b - c) + \frac{{1}}{{d + e}}, \qquad f = g$$", [])
    pieces = [f"{{{long}}}", "{{}= -(b - c) }", r"{{}+ \frac{1}{d + e}, }", r"{\qquad}", "{ f = g}"]
    assert r"\allowbreak".join(pieces) in html


def test_scipy_is_taken_from_a_full_distribution_of_the_same_version(tmp_path):
    wheels = runpy.run_path(str(WEB / "build.py"))["_wheels"]
    packages = {
        name: {"file_name": f"{name}.whl", "depends": ["numpy"] * (name != "numpy")} for name in ("numpy", "scipy")
    }
    for folder, abi in (("runtime", "1"), ("full", "1"), ("other", "2")):
        (tmp_path / folder).mkdir()
        lock = {"info": {"abi_version": abi}, "packages": packages}
        for name, content in {
            "pyodide-lock.json": lock,
            "package.json": {"version": abi},
            "numpy.whl": 0,
            "scipy.whl": 0,
        }.items():
            (tmp_path / folder / name).write_text(json.dumps(content))
    files = wheels(tmp_path / "runtime", tmp_path / "full", tmp_path / "site")
    assert files["scipy"] == ["python/numpy.whl", "python/scipy.whl"] and (tmp_path / "site/python/scipy.whl").exists()
    with pytest.raises(SystemExit, match="full distribution of version 1"):
        wheels(tmp_path / "runtime", tmp_path / "other", tmp_path / "site")
