"""What only places, colours or reveals a formula changes no verdict."""

import pytest

from symest.notes.check import check_text

from .steps import last

# The same chain in each, with @ for the sign of its last term.
SQUARE, EXPANDED = "(a + b)^2", "a^2 + 2 a b @ b^2"
ROWS = [
    r"z &= LEFT \\ \onslide<2->{&= RIGHT}",
    r"z &= LEFT \\ \onslide<2-> &= RIGHT \onslide<1->",
    r"z &= LEFT \uncover<+->{\\ &= RIGHT}",
    r"z &= LEFT \\ \visible<2-4>{&= RIGHT}",
    r"z &= LEFT \only<2->{\\ &= RIGHT}",
    r"z &= LEFT \pause \\ &= RIGHT",
    r"z &= \alert<2>{LEFT} \\ &= \structure{RIGHT}",
    r"z &= \textcolor<2,3>{red}{LEFT} \\ &= \color<3->{blue} RIGHT",
    r"z &= \textcolor[rgb]{1,0,0}{LEFT} \\ &= \color[HTML]{00FF00} RIGHT",
    r"z &= LEFT \\ \Aboxed{&= RIGHT}",
    r"\MoveEqLeft z = LEFT \\ &= RIGHT",
    r"\MoveEqLeft[3] z = LEFT \\ &= RIGHT",
    r"\shoveleft{z = LEFT} \\ \shoveright{= RIGHT}",
    r"z &= LEFT \\ &= \mathrlap{RIGHT}",
    r"z &= LEFT \\* &= \smash[b]{RIGHT}",
    r"z &= LEFT \\[-.5\baselineskip] &= RIGHT \numberthis",
    r"z &= LEFT \\ [2pt] &= RIGHT \IEEEnonumber",
    r"z &= \underbracket{LEFT}_{\text{a square}} \\ &= \overbracket{RIGHT}^{\text{three terms}}",
    r"z &= LEFT \mkern-2mu \\ &= \kern 0.5em RIGHT \hskip 1cm",
    r"z &= \scriptsize LEFT \\ &= \scriptscriptstyle RIGHT \negthinspace",
    r"z &= LEFT \rule[-1ex]{0pt}{3ex} \\ &= RIGHT \footnote{Expand the square.}",
    r"z &= \tikzmark{a} LEFT \\ &= \tcbhighmath[boxed]{RIGHT}",
]
DISPLAYS = [
    r"z = LEFT = \fbox{$RIGHT$}",
    r"z = LEFT = \colorbox{yellow}{$\displaystyle RIGHT$}",
    r"z = LEFT = \fcolorbox{red}{white}{$RIGHT$}",
    r"\resizebox{.9\linewidth}{!}{$z = LEFT = RIGHT$}",
    r"\scalebox{0.8}{$z = LEFT = RIGHT$}",
    r"\require{bbox} \bbox[5px,border:2px solid red]{z = LEFT = RIGHT}",
    r"\eqalign{z &= LEFT \cr &= RIGHT}",
    r"\displaylines{z = LEFT \\ = RIGHT}",
    r"z = LEFT = \begin{aligned}[t] &RIGHT \end{aligned}",
    r"\begin{multlined}[b][5cm] z = LEFT \\ = RIGHT \end{multlined}",
    r"\begin{matrix} z & = LEFT \\ & = RIGHT \end{matrix}",
    r"z = LEFT \xlongequal{\text{expand}} RIGHT",
    r"z = LEFT = RIGHT (\#eq:square)",
    r"z = LEFT = RIGHT \#(3)",
    r"z = LEFT = RIGHT \cdots (1)",
    r"z = LEFT = RIGHT \quad --- (1)",
    r"z = LEFT = RIGHT \leqno(1)",
    "z = （𝑎 + 𝑏）^2 =\u200b RIGHT",
    r"\underline{z = LEFT = RIGHT}",
]
PAGES = [rf"\begin{{align}} {rows} \end{{align}}" for rows in ROWS] + [rf"\[ {one} \]" for one in DISPLAYS]
PAGES += [
    r"\begin{empheq}[box=\fbox]{align*} z &= LEFT \\ &= RIGHT \end{empheq}",
    r"\begin{dmath*}[compact] z = LEFT = RIGHT \end{dmath*}",
    r"\newenvironment{eq}{\begin{equation}}{\end{equation}} \begin{eq} z = LEFT = RIGHT \end{eq}",
    r"\DeclareRobustCommand{\sq}[1]{(#1)^2} \[ z = \sq{a + b} = RIGHT \]",
    r"\NewDocumentCommand{\add}{m m} {(#1 + #2)} \[ z = \add{a}{b}^2 = RIGHT \]",
    r"\NewDocumentCommand\pow{O{2} m}{(#2)^{#1}} \[ z = \pow{a + b} = \pow[1]{RIGHT} \]",
    r"\newcommand{\alert}{a} \[ z = (\alert + b)^2 = RIGHT \]",
]


def findings(page, sign):
    return check_text(page.replace("LEFT", SQUARE).replace("RIGHT", EXPANDED).replace("@", sign), ".tex").findings


@pytest.mark.parametrize("page", PAGES)
def test_the_chain_is_read_through_it(page):
    definition, step = findings(page, "+")
    assert (definition.verdict, step.holds) == ("given", True)
    definition, step = findings(page, "-")
    assert (definition.verdict, step.verdict) == ("given", "wrong")
    assert step.latex.count("2 a b") == 1


@pytest.mark.parametrize(
    "side", [r"\only<1>{LEFT} \only<2>{RIGHT}", r"\alt<2>{LEFT}{RIGHT}", r"\temporal<2>{LEFT}{RIGHT}{LEFT}"]
)
def test_what_takes_turns_on_a_slide_is_no_product(side):
    _, step = findings(f"$$z = LEFT = {side}$$", "+")
    assert (step.verdict, step.suspect) == ("unchecked", False)
    assert "slide" in step.reason


@pytest.mark.parametrize(
    ("page", "right", "slip"),
    [
        (r"$$\pdv[2]{(x^3 y)}{x} = @ x y$$", "6", "3"),
        (r"$$\dv[2]{(x^3)}{x} = @ x$$", "6", "3"),
        (r"$$z = \int_0^1 x^2 \dd{x} = \frac{1}{@}$$", "3", "2"),
        (r"$$z = 2 \qty(a + b) = 2 a @ 2 b$$", "+", "-"),
        (r"$$z = \num{12} \cdot \num{12} = \num{@}$$", "144", "124"),
        (r"$$z = (\upmu + 1)^2 = \mu^2 + @ \mu + 1$$", "2", "3"),
        (r"$$z = µ (ϵ + 𝜎) = \mu \epsilon @ \mu \sigma$$", "+", "-"),
        (r"$$z = \sum_{1 \le i \le n - 1} i = \frac{n (n @ 1)}{2}$$", "-", "+"),
        (r"$$z = \sum_{i=1}^n (x_i + 1) = \stackrel[i=1]{n}{\sum} x_i @ n$$", "+", "-"),
        (r"$$z = \int_0^1 \mathrm{d}x \, (2 x + a) = 1 @ a$$", "+", "-"),
        (r"$$z = \left< \vec x, \vec a + \vec b \right> = \vec x^T \vec a @ \vec x^T \vec b$$", "+", "-"),
        (r"$$z = \varGamma(a + 1) + 1 = a \varGamma(a) @ 1$$", "+", "-"),
        (
            r"$$z = {(2 a + 2 b) \mathord{\left/ {\vphantom{a}} \right. \kern-\nulldelimiterspace} 2} = a @ b$$",
            "+",
            "-",
        ),
    ],
)
def test_the_commands_of_common_packages_are_read(page, right, slip):
    assert last(page, right).holds
    assert last(page, slip).verdict == "wrong"


@pytest.mark.parametrize(
    "page", [r"$$n! = n (n - 1) \cdots (1)$$", r"$$z = \frac{1}{1 - x} = 1 + x + x^2 + \cdots (1)$$"]
)
def test_dots_that_leave_something_out_lead_to_no_equation_number(page):
    step = last(page)
    assert step.verdict != "wrong"
    assert not step.suspect
