"""What common packages define, and what authors leave to a preamble that we cannot see. Their own definitions win."""

from __future__ import annotations

import re

DEFINER = (
    r"\\(?:(?:re)?newcommand|providecommand|Declare(?:MathOperator|PairedDelimiter|RobustCommand)"
    r"|(?:New|Renew|Provide|Declare)DocumentCommand|[gex]?def|let)(?![a-zA-Z])"
)
PRELUDE = r"""
\def\R{\mathbb{R}} \def\E{\mathbb{E}} \def\dd{\mathrm{d}} \def\diff{\mathrm{d}} \def\T{\top}
\def\abs#1{\left|#1\right|} \def\norm#1{\left\|#1\right\|} \let\nicefrac\frac \let\sfrac\frac
\newcommand\dv[3][]{\frac{d^{#1} #2}{d #3^{#1}}} \newcommand\pdv[3][]{\frac{\partial^{#1} #2}{\partial #3^{#1}}}
\def\pm{+\plusminus} \def\mp{-\plusminus} \def\argmax{\arg\max} \def\argmin{\arg\min}
\def\cancelto#1#2{\underbrace{#2}_{=#1}} \def\mathchoice#1#2#3#4{#1} \newcommand\xrightarrow[2][]{\overset{#2}{\to}}
\DeclarePairedDelimiter\floor\lfloor\rfloor \DeclarePairedDelimiter\ceil\lceil\rceil
\let\underbracket\underbrace \let\overbracket\overbrace \let\hskip\space \def\splitfrac#1#2{#1#2}
\newcommand\xlongequal[2][]{\overset{#2}{=}}

% What is placed or revealed. It may hold whole rows.
\def\shown#1{#1} \let\ensuremath\shown \let\lefteqn\shown \let\Aboxed\shown \let\shoveleft\shown \let\shoveright\shown
\let\eqalign\shown \let\displaylines\shown \def\scalebox#1#2{#2} \def\resizebox#1#2#3{#3} \newcommand\MoveEqLeft[1][]{}
\newcommand\smashoperator[2][]{#2}

% What is coloured or framed as one piece.
\newcommand\textcolor[3][]{{#3}} \let\colorbox\textcolor \def\fcolorbox#1#2#3{{#3}} \newcommand\smash[2][]{{#2}}
\let\bbox\smash \let\tcbhighmath\smash \def\fbox#1{{#1}} \let\alert\fbox \let\structure\fbox

\newcommand\color[2][]{} \let\footnote\color \let\tikzmark\color \let\require\color \newcommand\rule[3][]{}
"""
_LENGTH = r"[-+]? ?(?:[\d.]+ ?(?:pt|ex|em|mm|cm|in|mu)|[\d.]*\\(?:jot|nulldelimiterspace|[a-z]+skip(?:amount)?))"
# An equation's number at the end of its row. After a bracket or an operator, dots leave something out: n(n - 1)⋯(1).
_NUMBER = r"(?:\\#|-{3,20}|(?<![-+,)\s])\s{0,9}(?:\\[cl]?dots ?|\.{3,20}){1,9}) ?\(\d+[a-z]?\)(?=\s*(?:$|\\\\|\\end))"
# What \only shows to the last slide is as good as uncovered.
_PLACING = re.compile(
    r"(?P<reveals>\\(?:uncover|(?:in)?visible|onslide)\s*<[^<>]{0,40}>|\\only\s*<[^<>]{0,40}->)"
    r"|(?P<styles>\\(?!only|alt|temporal)[a-zA-Z]+)<[-+.,\d]{1,40}>"
    r"|(?P<opens>\\begin\{(?:\w+ed(?:at)?|array|dmath\*?)\})(?:\[[a-z\d.]{1,20}\]){1,2}"
    rf"|(?P<breaks>\\\\)\*?(?:\s*\[{_LENGTH}\])?|(?P<skips>\\hskip)\s*{_LENGTH}|\\m?kern\s*{_LENGTH}"
    r"|\\qty(?=\s*[(\[|])|\\num(?=\s*\{[-\d.])"  # with nothing after it, either may be the author's name for a number
    rf"|{_NUMBER}|\(\\#eq:[\w/-]+\)|[\u200b-\u200d\u2060-\u2064]"
)


def without_placing(tex: str) -> str:
    """At its own length, without the numbers of slides and equations, spaces, and the options of environments."""

    def command(found: re.Match[str]) -> str:
        kept = r"\shown" if found["reveals"] else found[found.lastgroup] if found.lastgroup else ""
        return kept.ljust(len(found[0]))

    return _PLACING.sub(command, tex)
