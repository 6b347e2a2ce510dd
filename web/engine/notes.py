"""A person's notes as HTML, with the verdict beside each step, and where in their text each correction goes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from html import escape

from .sheet import Formula, Step, formulas, maths, message, sheet

Correction = tuple[int, int, str]  # the span of the text, and what replaces it
Setting = Callable[..., str]  # from a formula, and whether it is displayed, to its HTML

VERDICTS = ("wrong", "suspect", "unchecked", "sampled", "proved", "given")
_RELATION = re.compile(r"[{}()\[\]]|\\(?:approx|propto|[lg]eq?|neq?|equiv|sim|simeq|lt|gt)(?![a-zA-Z])|\\.|[=<>≈≤≥∝≠]")
_LAYOUT = r"(?:\s|&|\\\\|\\nonumber|\\notag|\\q?quad)*"
_DEFINITION = re.compile(
    r"\\(?:(?:provide|new|renew)command|(DeclareMathOperator)|(def))(\*?)\s*\{?(\\[a-zA-Z]+)\}?([^{\n]*)\{"
)
_TEX_PROSE = [
    (r"(?s)\A.*?\\begin\{document\}|\\end\{document\}.*", ""),
    (r"\\(?:chapter|section)\*?\{(.*)\}", r"\n\n## \1\n\n"),
    (r"\\(?:sub)+section\*?\{(.*)\}", r"\n\n### \1\n\n"),
    (r"\\(?:label|usepackage|documentclass)(?:\[.*?\])?\{.*?\}|\\(?:maketitle|noindent|par)\b", ""),
    (r"\\begin\{(theorem|lemma|proof|definition|example|exercise|solution)\}", lambda m: f"\n\n**{m[1].title()}.** "),
    (r"\\(?:begin|end)\{.*?\}", "\n\n"),
    (r"\\(?:emph|textit)\{([^{}]*)\}", r"*\1*"),
    (r"\\(?:textbf|paragraph)\{([^{}]*)\}", r"**\1**"),
    (r"\\(?:eqref|ref|cite[pt]?)\{([^{}]*)\}", r"(\1)"),
    (r"\\item\b", "\n- "),
    ("``(.*?)''", r"“\1”"),
    ("~", "\u00a0"),
]
_MARKDOWN_PROSE = [(r"(?s)\A---[ \t]*\n[\w-]+:.*?\n---[ \t]*\n|<!--.*?-->", "")]
# The environments that the typesetter lacks, or would number afresh.
_ENVIRONMENTS = {"equation|displaymath|multline|gather": "gathered", "align|flalign|eqnarray": "aligned"}


def marked_notes(text: str, steps: Sequence[Step], unread: Sequence[str], ending: str) -> tuple[str, list[Correction]]:
    """Plain text is shown as it was typed, line by line."""
    is_tex, is_plain = ending == ".tex", ending == ".txt"
    if is_tex:
        text = re.sub(r"(?<!\\)%.*", lambda comment: " " * len(comment[0]), text)
    text, definitions = _without_definitions(text)
    lines = (Formula(line[0], True, *line.span()) for line in re.finditer(r".*\S.*", text))
    found, corrections = list(lines if is_plain else formulas(text)), list[Correction]()
    starts = [0, *(line.end() for line in re.finditer("\n", text + "\n"))]
    placed: dict[Formula | None, list[tuple[Step, str]]] = {}
    searched = 0
    for step in steps:
        first, last = starts[step["line"] - 1], starts[step["end_line"]]
        near = [formula for formula in found if formula.start < last and first < formula.end]
        span = _right_side(step["latex"], text, max(first, searched), last)
        formula = next((each for each in near if span and each.start <= span[0] < each.end), near[0] if near else None)
        searched = span[1] if span else searched
        button = ""
        if span and step.get("suggestion"):
            button = f'<button type="button" data-correction="{len(corrections)}">Correct it</button>'
            corrections.append((*span, step["suggestion"]))
        placed.setdefault(formula, []).append((step, button))

    def prose(source: str) -> str:
        for pattern, replacement in _TEX_PROSE if is_tex else _MARKDOWN_PROSE:
            source = re.sub(pattern, replacement, source)  # type: ignore[call-overload]
        return source

    setting = _as_typed if is_plain else maths
    body = sheet(text, found, [_written(formula, placed.get(formula, []), setting) for formula in found], prose)
    macros = "".join(f'<span class="maths" hidden>{escape(definition)}</span>' for definition in definitions)
    warnings = "".join(f'<p class="notice">{message(warning)}</p>' for warning in unread)
    strays = "".join(_remark(*stray, setting) for stray in placed.get(None, []))
    return macros + _tally(steps) + warnings + body + strays, corrections


def _as_typed(text: str, display: bool = False) -> str:
    if "\\" in (text := text.removeprefix(r"\displaystyle ")):
        return maths(text, display)
    return f'<code class="{"typed" * display}">{escape(text)}</code>'


def _verdict(step: Step) -> str:
    return "suspect" if step.get("suspect") else str(step["verdict"])


def _tally(steps: Sequence[Step]) -> str:
    if not steps:
        return '<p class="tally">No steps were found, so nothing was checked. Put the mathematics between $ signs.</p>'
    counts = Counter(map(_verdict, steps))
    shown = [verdict for verdict in VERDICTS if counts[verdict] or verdict in ("wrong", "unchecked")]
    parts = ", ".join(
        f'<span class="{verdict * bool(counts[verdict])}">{counts[verdict]} {verdict}</span>' for verdict in shown
    )
    caution = " Steps that are given or unchecked may still be wrong." * (
        not counts["wrong"] and bool(counts["given"] + counts["unchecked"])
    )
    return f'<p class="tally">{len(steps)} step{"s" * (len(steps) > 1)}: {parts}.{caution}</p>'


def _written(formula: Formula, steps: Sequence[tuple[Step, str]], setting: Setting) -> tuple[str, str]:
    tex = re.sub(r"\\label\{[^{}]*\}|\\(?:nonumber|notag)\b", "", formula.tex)
    for names, known in _ENVIRONMENTS.items():
        tex = re.sub(rf"\\(begin|end)\{{(?:{names})\*?\}}", rf"\\\1{{{known}}}", tex)
    verdicts = [_verdict(step) for step, _ in steps]
    worst = min(verdicts, key=VERDICTS.index, default="")
    remarks = "".join(_remark(step, button, setting, len(steps) > 1 or not formula.display) for step, button in steps)
    if not formula.display:
        mark = f'<sup class="mark {worst}">{worst}</sup>' * (worst not in ("", "given"))
        return f'<span class="claim {worst}">{maths(tex)}</span>{mark}', remarks
    marks = "".join(
        f'<span class="mark {verdict}" title="{escape(step["reason"])}">{verdict}</span>'
        for verdict, (step, _) in zip(verdicts, steps)
    )
    return f'<span class="step {worst}">{setting(tex, True)}<span class="margin">{marks}</span></span>{remarks}', ""


def _remark(step: Step, button: str, setting: Setting, quoted: bool = True) -> str:
    """The step is `quoted` where its place does not show which one is meant."""
    verdict = _verdict(step)
    place = f'<button type="button" data-line="{step["line"]}">Line {step["line"]}</button>'
    lines = [f"<b>{place}: {verdict}.</b> {message(step['reason']).rstrip('.')}."]
    if verdict in ("wrong", "suspect"):
        lines += [setting(rf"\displaystyle {step['latex']}")] * quoted
        lines += [message(witness.replace(" -", " −")) + "."] if (witness := step.get("witness")) else []
        if suggestion := step.get("suggestion"):
            lines += ["Did you mean " + setting(rf"\displaystyle {suggestion}") + f"? {button}"]
    return f'<span class="remark {verdict}">{"".join(f"<span>{line}</span>" for line in lines)}</span>'


def _right_side(latex: str, text: str, start: int, end: int) -> tuple[int, int] | None:
    """Where it stands between `start` and `end`, however the author broke it into lines, unless that is in doubt."""

    def loosely(tex: str) -> str:
        return _LAYOUT.join(map(re.escape, re.findall(r"\\[a-zA-Z]+|\\.|\S", tex)))

    for sign in list(_relation_signs(latex))[-1:]:
        right = rf"{_LAYOUT}({loosely(latex[sign.end() :])})(?!\s*[\w^(+*/-]|\.\d)"
        for left in (latex[: sign.end()], sign[0]):
            if len(found := list(re.compile(loosely(left) + right).finditer(text, start, end))) == 1:
                return found[0].span(1)
    return None


def _relation_signs(latex: str) -> Iterator[re.Match[str]]:
    """Those outside all brackets."""
    depth = 0
    for token in _RELATION.finditer(latex):
        depth += (token[0][-1] in "{([") - (token[0][-1] in "})]")
        if not depth and token[0][-1] not in "})]" and len(token[0]) != 2:  # nor an escaped character
            yield token


def _without_definitions(text: str) -> tuple[str, list[str]]:
    """The text with blanks for the author's macros, and those as the typesetter takes them, over any of its own."""
    definitions = []
    for found in list(_DEFINITION.finditer(text)):
        depth = 1
        for brace in re.compile(r"\\.|[{}]").finditer(text, found.end()):
            if not (depth := depth + (brace[0] == "{") - (brace[0] == "}")):
                operator, plain, star, name, arguments = found.groups()
                body = text[found.end() : brace.start()]
                count = re.match(r"\[(\d)\]", arguments)
                arguments = arguments if plain else "".join(f"#{k + 1}" for k in range(int(count[1]) if count else 0))
                body = rf"\operatorname{star}{{{body}}}" if operator else body
                definitions.append(rf"\gdef{name}{arguments}{{{body}}}")
                blank = re.sub(r"[^\n]", " ", text[found.start() : brace.end()])
                text = text[: found.start()] + blank + text[brace.end() :]
                break
    return text, definitions
