import re
from importlib import import_module

import pytest

from symest import SymestError
from symest.cli import main
from symest.lecture import build
from symest.limits import TimeUp

COIN = "x ~ Bernoulli(theta)\nx = [1, 0, 1, 1]\n"


def block(options="", model=COIN):
    return f"```symest {options}\n{model}```\n"


def test_prose_passes_through_untouched(built):
    before, after = "---\ntitle: A_b\n---\n# One  \n\n*a* _b_ $x_1$ <b>\\&</b>\t\n\n", "\n1) end  \nno line end"
    page = built(before + block() + after)
    assert page.startswith(before) and page.endswith(after)
    assert "\n## 1. " in page and "0.75" in page and "```symest" not in page


@pytest.mark.parametrize("quoted", ["````markdown\n{}````\n", "<!--\n{}-->\n", "~~~\n{}~~~\n"])
def test_a_quoted_block_is_left_alone(built, quoted):
    assert built(quoted.format(block())) == quoted.format(block())


@pytest.mark.parametrize(("opening", "prefix"), [("1. First\n\n", "   "), ("> Note\n", "> ")])
def test_a_block_stays_in_its_list_or_quotation(built, opening, prefix):
    page = built(opening + "".join(prefix + line for line in block("part=result").splitlines(True)))
    assert "0.75" in page and all(line.startswith(prefix.rstrip() or prefix) for line in page.splitlines()[1:] if line)


def test_the_front_matter_sets_the_notation_and_the_command_line_overrides_it(built):
    source = "---\nlang: ko-KR\nvocabulary: 우도\nsize: n\nindex: i\nlog: ln\n---\n" + block()
    page = built(source)
    assert all(part in page for part in ("로그우도", r"_{i=1}^{n}", r"\ln")) and "가능도" not in page
    assert "likelihood" in built(source, lang="en")


def test_a_data_file_is_found_beside_the_lecture(built, tmp_path):
    (tmp_path / "my tosses.csv").write_text("trial,heads up\n1,1\n2,0\n3,0\n4,0\n5,0\n")
    assert "0.2" in built(block('data="my tosses.csv" column="x=heads up" part=result', "x ~ Bernoulli(theta)\n"))


def test_the_sheet_asks_and_the_solutions_answer(built):
    source = block("exercise") + "\n" + block("exercise", "x ~ Poisson(lambda)\n")
    sheet, solutions = built(source), built(source, solutions=True)
    assert re.search(
        r"Exercise 2.*Poisson.*\n\n\*\*\(a\)\*\* .*\n\n\*\*\(b\)\*\* Find .* estimator of .\\lambda", sheet
    )
    assert "$$" not in sheet and "0.75" not in sheet and "~" not in sheet + solutions
    assert solutions.count("**Solution.**") == 2 and "0.75" in solutions and solutions.count("**(b)**") == 4


def test_an_exercise_states_a_density_that_has_no_name(built):
    sheet = built(block("exercise", "x ~ density(a*x^(a - 1), 0 < x < 1); a > 0\n"))
    assert r"p(x_n \mid a) = a x_n^{a - 1}" in sheet


def test_a_step_serves_as_a_hint(built):
    sheet = built(block("exercise hint=log-likelihood", "x ~ Exponential(a)\n"))
    assert re.search(r"(?s)\(a\).*Hint.*N \\log a - a S.*S = \\sum.*\(b\)", sheet) and sheet.count("Hint") == 1
    hinted = built(block("exercise", "x ~ Exponential(a)\n"), hints=True)
    assert hinted.count("Hint") == 2 and r"\frac{N}{S}" not in hinted


def test_a_wrong_formula_of_the_authors_is_a_warning_with_its_line(lecture):
    source = "---\ntitle: T\n---\n" + block("part=result") + "\n$$\n\\frac{d}{dp} \\log(1 - p) = \\frac{1}{1 - p}\n$$\n"
    output = build(lecture(source))
    (warning,) = output.warnings
    assert "lecture.md:10: wrong" in warning and rb"= \frac{1}{1 - p}" in output.content


def test_a_misspelt_key_is_a_warning(lecture):
    (warning,) = build(lecture("---\nlayout: post\ntemplate: mine\n---\n")).warnings
    assert warning.endswith("lecture.md:3: template is ignored; did you mean templates?")


@pytest.mark.parametrize(
    ("source", "format", "message"),
    [
        ("a\n\n" + block("", "x ~ Bernoulli(p)\ny ~ Bernouli(p)\n"), "md", r"lecture.md:5:.*Bernoulli"),
        ("a\n\n" + block("figur"), "md", r"lecture.md:3: .*figure"),
        ("a\n\n" + block("part=nothing"), "md", r"lecture.md:3: .*its parts are"),
        ("a\n\n" + block("data=none.csv"), "md", r"lecture.md:3: .*none.csv"),
        (block("label=a") + block("label=a"), "md", r"lecture.md:5: .*label a"),
        ("a\n\n```symest\nx ~ Bernoulli(p)\n", "md", r"lecture.md:3: .*never closed"),
        ("---\ntitle: a: b\n---\n", "md", r"lecture.md:2: .*quotes"),
        ("---\ntitle: a\nlang: fr\n---\n", "md", r"lecture.md:3: .*en, ko"),
        ("a\n\n$$\\nosuch{x}$$\n", "html", r"lecture.md:3: the formula \\nosuch"),
        ("a\n\nsee \\eqref{none}\n", "pdf", r"lecture.md:3: nothing has the label none"),
        ("a\n\n$S \\log (x) \\nosuch$\n", "docx", r"lecture.md:3: the formula S \\log \(x\) \\nosuch"),
        ("a\n\nsome \\textbf{bold}\n", "docx", r"lecture.md:3: .*would be lost"),
        ("a\n\nsome <b>bold</b>\n", "pdf", r"lecture.md:3: .*would be lost"),
        ('a\n\n<img src="a.png">\n', "html", r"lecture.md:3: .*would be lost"),
        ("a\n\n![A](none.png)\n", "tex", r"lecture.md:3: .*no image none.png"),
        ("a\n\n\U000f1234\n", "pdf", r"no font has"),
        (block("figure"), "tex", "name the output file"),
        ("a\n\n" + block("continue"), "md", r"lecture.md:3: .*no earlier block"),
        (block() + "\n" + block("continue", "\ny ~ Bernouli(p)\n"), "md", r"lecture.md:8:.*Bernoulli"),
        ("a\n\n" + block("exercise hint=none"), "md", r"lecture.md:3: .*the parts are"),
        ("---\ndensity: q\n---\n", "md", r"lecture.md:2: .*f\(x"),
        ("a\n", "ipynb", "cannot be built"),
        ("a\n", "json", "cannot be built"),
    ],
)
def test_bad_input_is_named_with_its_line(built, source, format, message):
    with pytest.raises(SymestError, match=message):
        built(source, format)


@pytest.mark.parametrize("macro", ["\\newcommand{\\R}{\\mathbb{R}}\n", "$$\n\\newcommand{\\R}{\\mathbb{R}}\n$$\n"])
def test_the_authors_macros_and_environments_are_converted(built, macro):
    page = built(macro + "\n\\begin{align}\nx &\\in \\R \\tag{7}\n\\end{align}\n\nand \\(\\R\\)\n", "html")
    assert page.count("ℝ") == 2 and "<span>(7)</span>" in page


def test_references_to_equations_and_steps_get_their_numbers(built):
    equations = r"$$a \label{a}$$ $$b \tag{*} \label{b}$$ \begin{align} c \label{c} \\ d \label{d} \end{align}"
    references = r"See \eqref{a} \eqref{b} \ref{coin:score}."
    source = "\n\n".join([equations, block("label=coin part=likelihood,score"), references])
    page = built(source, "html")
    assert "See (1) (*) 2." in page and re.findall(r"\((.)\)</(?:mtext|span)>", page) == ["1", "*", "2", "3"]
    assert re.search(r"\\begin\{equation\}\s*a \\label\{a\}\s*\\end\{equation\}", built(source, "tex"))


def test_an_exercise_shows_the_data_of_a_short_file_and_names_a_long_one(built, tmp_path):
    for name, rows in (("short.csv", 3), ("long.csv", 300)):
        (tmp_path / name).write_text("x\n" + "1.5\n" * rows)
    assert "x = (1.5, 1.5, 1.5)" in built(block("exercise data=short.csv", "x ~ Exponential(a)\n"))
    assert "`long.csv`" in built(block("exercise data=long.csv", "x ~ Exponential(a)\n"))


def test_a_check_that_runs_out_of_time_does_not_stop_the_build(lecture, monkeypatch):
    def slow(*_):
        raise TimeUp

    monkeypatch.setattr(import_module("symest.lecture.build"), "check_text", slow)
    assert "were not checked" in build(lecture("$$a = a$$\n")).warnings[0]


def test_each_heading_and_each_idea_has_its_frame(built):
    page = built(
        "# One\n\n" + block() + "\nNext.\n\n" + block("", "x ~ Poisson(a)\n") + "\n# Two\n\nWords.\n", "slides"
    )
    titles = re.findall(r"\\begin\{frame\}\[.*?\]\{(.*)\}", page)
    assert titles == [*["One", "Finding the maximum"] * 2, "Two"]  # a short result stays with its argument
    assert re.search(r"\{One\}\n\\relax Next", page) and "ttfamily" not in page
    assert not re.search(r"\\relax\s*\\\w+break|break\s*\\end\{frame\}", page)


def test_check_finds_a_stale_document_or_figure(lecture, tmp_path):
    output, figure = tmp_path / "out.md", tmp_path / "out-figures" / "coin-1.svg"
    command = ["build", str(lecture(block("figure label=coin"))), "-o", str(output)]
    assert (main([*command, "--check"]), output.exists()) == (1, False)
    assert (main(command), main([*command, "--check"])) == (0, 0)
    assert "](out-figures/coin-1.svg)" in output.read_text("utf-8")
    figure.unlink()
    assert (main([*command, "--check"]), main(command)) == (1, 0)
    lecture("New words.\n\n" + block("figure label=coin"))
    assert main([*command, "--check"]) == 1


def test_a_failed_build_leaves_the_previous_output(lecture, tmp_path):
    command = ["build", str(lecture(block("figure"))), "-o", str(tmp_path / "out.md")]
    assert main(command) == 0
    lecture(block("figure", "x ~ Bernoulli(p); x = [0, 0, 1]\n") + block("", "x ~\n"))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert main(command) == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_the_output_never_replaces_the_lecture(lecture):
    with pytest.raises(SymestError, match="overwritten"):
        build(lecture("a\n"), "md", lecture("a\n"))


@pytest.mark.parametrize("format", ["html", "docx", "pdf", "tex"])
@pytest.mark.parametrize("name", ["private.txt", "private.png", "private.svg"])
def test_only_an_image_is_embedded(lecture, tmp_path, format, name):
    (tmp_path / name).write_text("the marks")
    for address in (f"../{tmp_path.name}/{name}", (tmp_path / name).as_posix()):
        with pytest.raises(SymestError, match=r"lecture.md:3: .*not an image"):
            build(lecture(f"a\n\n![a]({address})\n"), format)


def test_an_image_is_embedded(built, tmp_path):
    (tmp_path / "a.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    import_module("PIL.Image").new("RGB", (2, 2)).save(tmp_path / "b.png")
    assert re.findall("data:(.*?);", built("![a](a.svg) ![b](b.png)", "html")) == ["image/svg+xml", "image/png"]


@pytest.mark.parametrize(("name", "cause"), [("tosses.txt", "is an input"), ("kept.md", "is read-only")])
def test_the_output_never_replaces_data_or_a_read_only_file(lecture, tmp_path, capsys, name, cause):
    for file in ("tosses.txt", "kept.md"):
        (tmp_path / file).write_text("x\n1\n0\n")
    (tmp_path / "kept.md").chmod(0o444)
    source = lecture(block("data=tosses.txt", "x ~ Bernoulli(p)\n"))
    assert main(["build", str(source), "--to", "md", "-o", str(tmp_path / name)]) == 2
    assert cause in capsys.readouterr().err and (tmp_path / name).read_text() == "x\n1\n0\n"


def test_a_fault_of_ours_fails_the_build(built, monkeypatch):
    def faulty(*_):
        raise KeyError

    monkeypatch.delenv("SYMEST_DEBUG")
    monkeypatch.setattr("symest.methods.plan.opening", faulty)
    with pytest.raises(SymestError, match="lecture.md:1: this block cannot be built"):
        built(block("", "x ~ Poisson(faulty)\n"))


def test_cancellation_boxes_and_colour_are_in_what_every_browser_has(built):
    page = built(r"$$\cancel{x} + \boxed{y} + {\color{red} a + b} + c + \textcolor{blue}{d} + e$$", "html")
    assert "menclose" not in page and "linear-gradient(to top left" in page and "border: 1px solid; p" in page
    coloured = re.findall(r'mathcolor="(\w+)">(.*?)</mstyle>', page)
    assert [(colour, re.sub("<.*?>", "", inside)) for colour, inside in coloured] == [("red", "a+b"), ("blue", "d")]


def test_a_display_under_a_heading_is_no_part_of_the_frames_title(built):
    assert "]{One}\n\\relax \\[" in built("# One\n\n$$a$$\n", "slides")
