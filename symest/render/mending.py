"""What pandoc loses of LaTeX's maths, put back before it converts a formula, or in what it writes."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..formula.atoms import CLOSING, OPENING, atoms, source, split
from .extra import needed
from .fonts import HANGUL

Rule = tuple[str, str | Callable[[re.Match[str]], str]]  # a pattern and its replacement

_NAMES = r"\\(?:log|ln|exp|sin|cos|tan|arctan|sinh|cosh|tanh|det|max|min|sup|inf|lim|arg)(?![A-Za-z])"
_OPERATOR = re.compile(
    rf"({_NAMES}|\\mathop\{{\\mathrm\{{[^{{}}]*\}}\}}(?:\\limits)?)"
    r"(_\s*(?:\{(?:[^{}]|\{[^{}]*\})*\}|\\[A-Za-z]+|\w))?"
)
_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_ENDS_OPERAND = re.compile(
    rf"(?:[)\]}}!'\d]|(?<![\\A-Za-z])[A-Za-z]+|\\(?:var)?(?:{_GREEK.replace(' ', '|')}|ell|top|rvert))\s*$", re.I
)
# A bracket that is text, has a size already, or holds an option stays inside its token.
_TOKEN = re.compile(
    r"\\(?:text\w*|operatorname)\s*\{[^{}]*\}|\\(?:left|right|[Bb]igg?[lr]?)\b\s*(?:\\[A-Za-z]+|\\?.)"
    r"|(?:\\sqrt|\\x\w+arrow|\\\\)\[[^\]]*\]|\\[A-Za-z]+|\\?.",
    re.S,
)
_TYPST_RUN = re.compile(r"(`+).*?\1|\\.|\$(?:\\.|[^$\\])*\$", re.S)  # code, an escaped character, or a formula
# Pandoc's box holds a display, which would fill the line.
_TYPST_BOX = r"#box(stroke: 0.5pt, inset: (x: 3pt), outset: (y: 8pt), [$display(\1)$])"
_NEEDS_NO_SPACE = re.compile(r"\s*(?:[(\[^,.}&]|\\[\\,; ]|\\limits|\\nolimits|$)")

_ALWAYS = (
    (r"\{\s*\\(rm|bf|it|cal|sf|tt)\b\s*([^{}]*)\}", r"{\\math\1{\2}}"),
    (r"\\tag\*?\{([^{}]*)\}", r"\\qquad \\text{(\1)}"),
)
_UPRIGHT_BOLD = (r"\\mathbf\s*(?:\{([A-Za-z]+)\}|([A-Za-z]))", r"{\\textbf{\1\2}}")
_DETERMINANT = (r"(?s)\\begin\{vmatrix\}(.*?)\\end\{vmatrix\}", r"\\left|\\begin{matrix}\1\\end{matrix}\\right|")
_EVALUATED_AT = (r"\\left\. (.*?) \\right\\rvert_", r"\1 \\biggr|_")
_AFTER_FRACTION = (rf"(?<=\}}) (?={_NAMES})", r" \\, ")
# LibreOffice knows none of Word's upright letters, bars and spaces, and takes no sign without an operand.
_FOR_LIBREOFFICE: tuple[Rule, ...] = (
    (r"(?<!\\mathop\{)\\mathrm\{([A-Za-z]{2,})\}", r"\\text{\1}"),
    (r"\\bar(?![A-Za-z])", r"\\overline"),
    (r"\\(q?)quad\b", lambda space: r"\text{" + "\u2003" * (1 + len(space[1])) + "}"),
    (r"^\s*(?=[=<>]|\\(?:le|ge|approx|propto|times|sim)\b)", "\\\\text{\u200b} "),
    (r"\^(?:([-+])|\\ast\b)", lambda sign: rf"^{{\text{{{(sign[1] or '∗').replace('-', '−')}}}}}"),
)
_ALIGNED = re.compile(r"\\begin\{(aligned|align\*?|split)\}(.*?)\\end\{\1\}", re.S)
_LEADING_SIGN = (r"(?<=\\quad )(?=[-+] )", r"\\text{} ")  # or it is spaced as the sign of a number
_BEFORE: dict[str, tuple[Rule, ...]] = {
    "html": (_UPRIGHT_BOLD,),
    "docx": (_UPRIGHT_BOLD, *_FOR_LIBREOFFICE),
    "typst": (_DETERMINANT, _EVALUATED_AT, _AFTER_FRACTION, _LEADING_SIGN),
}
_AFTER: dict[str, tuple[Rule, ...]] = {
    "html": (
        (r"<(m[io])>([′″‴])</\1></msup>", r'<\1 style="font-feature-settings: &quot;ssty&quot;">\2</\1></msup>'),
        # Chromium has no menclose.
        (r'<menclose notation="([a-z ]+)">', lambda tag: f'<mrow style="{_enclosure(tag[1])}">'),
        ("</menclose>", "</mrow>"),
        (r"<mtext[^>]*>&#57344;([#\w]+)</mtext>", r'<mstyle mathcolor="\1">'),
        (r"<mtext[^>]*>&#57345;</mtext>", "</mstyle>"),
        ('<mo accent="true">\u0302</mo>', '<mo accent="true" stretchy="false">ˆ</mo>'),
        # A browser would break the line between a formula and the comma, bracket or Korean particle that touches it.
        (r'\(?<math display="inline"(?:[^<]|<(?!/math>))*</math>[^\s<]+', r'<span class="tied">\g<0></span>'),
    ),
    "typst": (
        (r'upright\("\ue000([#\w]+)"\)', lambda colour: f'text(fill: #rgb("{_in_hex(colour[1])}"), '),
        (r'upright\("\ue002"\)', "display("),
        (r'upright\("\ue001"\)', ")"),
        (r'"(arg\smax|arg\smin|median)"_', r'op("\1", limits: #true)_'),
        (r"#scale\(x: (\d+%), y: \1\)\[\\?(.)\]", r"stretch(\\\2, size: #\1)"),
        (r'delim: "\|\|"', 'delim: "‖"'),
        (r" ?\\\| ?", r"\\|"),  # Typst keeps the spaces round a bar
        # Symbols that Typst has renamed.
        (r"\b(dot|times|plus|minus|dash|ast)\.circle\b", r"\1.o"),
        (r"\b(bracket\.[lr])\.double\b", r"\1.stroked"),
    ),
}


def prepared(latex: str, writer: str) -> str:
    latex = _replaced(latex, _ALWAYS)
    latex = _coloured(re.sub(r"\\textcolor\s*(\{[^{}]*\})\s*\{", r"{\\color\1 ", latex), marked=writer != "docx")
    if writer == "typst":
        latex = re.sub(r"(?s)\\begin\{cases\}.*?\\end", lambda cases: cases[0].replace("&", r"& \quad "), latex)
        if r"\dfrac" in latex and "&" not in latex:  # pandoc takes it for a \frac
            latex = f"\\text{{\ue002}} {latex} \\text{{\ue001}}"
    else:
        latex = _OPERATOR.sub(_spaced, latex)
    if writer == "docx":
        latex = _ALIGNED.sub(_in_one_column, _paired(latex))
    return _replaced(latex, _BEFORE[writer])


def mended(page: str, writer: str) -> str:
    if writer == "html":
        return _replaced(page, _AFTER[writer])
    page = re.sub(r"#box\(stroke: black, inset: 3pt, \[\$ (.*?) \$\]\)", _TYPST_BOX, page)
    return _TYPST_RUN.sub(_typst_formula, page)


def _coloured(latex: str, marked: bool) -> str:
    """Pandoc drops `\\color`, so private characters mark where each colour starts and ends: at the end of its group."""
    while switch := [*re.finditer(r"\\color\s*\{\s*(#?\w+)[^{}]*\}", latex)][-1:]:
        start, end, depth = switch[0].end(), len(latex), 0
        for token in re.compile(r"\\(?:left|right|begin|end)\b|\\?.", re.S).finditer(latex, start):
            depth += (token[0] in ("{", r"\left", r"\begin")) - (token[0] in ("}", r"\right", r"\end"))
            if depth < 0 or depth == 0 and token[0] in ("&", "\\\\"):
                end = token.start()
                break
        inside = f"\\text{{\ue000{switch[0][1]}}} {latex[start:end]} \\text{{\ue001}}" if marked else latex[start:end]
        latex = f"{latex[: switch[0].start()]}{{{inside}}}{latex[end:]}"
    return latex


def _in_hex(colour: str) -> str:
    colours = needed("matplotlib.colors", "a colour")
    return str(colours.to_hex(colour if colours.is_color_like(colour) else "black"))


def _enclosure(notation: str) -> str:
    stroke = "transparent calc(50% - 0.8px), currentColor, transparent calc(50% + 0.8px)"
    corners = [corner for way, corner in (("up", "top left"), ("down", "top right")) if f"{way}diagonal" in notation]
    strokes = ", ".join(f"linear-gradient(to {corner}, {stroke})" for corner in corners)
    return f"background: {strokes}; print-color-adjust: exact" if strokes else "border: 1px solid; padding: 0.25em"


def _typst_formula(run: re.Match[str]) -> str:
    """A word joiner keeps a Korean particle on the formula's line."""
    if not run[0].startswith("$"):
        return run[0]
    return _replaced(run[0], _AFTER["typst"]) + "\u2060" * bool(HANGUL.match(run.string, run.end()))


def _replaced(text: str, rules: tuple[Rule, ...]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _spaced(operator: re.Match[str]) -> str:
    """With TeX's thin spaces, without which a browser and Word print `S log θ` as one word."""
    before, after = operator.string[: operator.start()][-20:], operator.string[operator.end() :]
    left = r"\," if _ENDS_OPERAND.search(before) else ""
    right = "" if _NEEDS_NO_SPACE.match(after) else r"\,"
    return f"{{{left}{operator[0]}{right}}}" if left or right else operator[0]


def _paired(latex: str) -> str:
    """With `\\left` and `\\right`, so that a power or a sum takes the whole bracket, and not just one end of it."""
    tokens = _TOKEN.findall(latex)
    groups: list[list[int]] = [[]]  # where the brackets that are still open stand, in each enclosing group
    for k, token in enumerate(tokens):
        if token == "{" or re.match(r"\\(?:left|begin)\b", token):
            groups.append([])
        elif token == "}" or re.match(r"\\(?:right|end)\b", token):
            groups = groups[:-1] or [[]]
        elif token == "&" or token.startswith("\\\\"):
            groups[-1].clear()
        elif token in OPENING:
            groups[-1].append(k)
        elif token in CLOSING and groups[-1]:
            start = groups[-1].pop()
            tokens[start], tokens[k] = rf"\left{tokens[start]}", rf"\right{token}"
    return "".join(tokens)


def _in_one_column(aligned: re.Match[str]) -> str:
    """LibreOffice prints the mark at which Word aligns equations, so the later lines are only indented."""
    lines = [
        source(first) + "".join(map(source, rest)) if first else r"\qquad " + "".join(map(source, rest))
        for first, *rest in (split(line, "&") for line in split(atoms(aligned[2]), "\\\\"))
    ]
    return r"\begin{array}{l} " + r" \\ ".join(lines) + r" \end{array}"
