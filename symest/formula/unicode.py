"""Our own LaTeX as one line of text for a terminal: `θ̂_MLE = S/N = (1/N) ∑ₙ₌₁ᴺ xₙ`."""

from __future__ import annotations

import re
import unicodedata
from itertools import groupby

from . import atoms as kinds
from .atoms import Atom, Row, atoms

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho varsigma sigma tau"
_LETTERS = dict(zip(f"{_GREEK} upsilon phi chi psi omega".split(), map(chr, range(ord("α"), ord("ω") + 1))))
SYMBOLS = {
    **{rf"\{name}": letter for name, letter in _LETTERS.items()},
    **{rf"\{name.title()}": letter.upper() for name, letter in _LETTERS.items() if letter.upper() in "ΓΔΘΛΞΠΥΦΨΩ"},
    **{r"\Sigma": "Σ", r"\varepsilon": "ε", r"\varphi": "φ", r"\vartheta": "ϑ", r"\ell": "ℓ", r"\infty": "∞"},
    **{r"\partial": "∂", r"\nabla": "∇", r"\cdots": "⋯", r"\dots": "…", r"\ldots": "…", r"\top": "ᵀ", r"\ast": "*"},
    **{r"\prime": "′", "'": "′", r"\mid": "|", r"\vert": "|", r"\_": "_", r"\%": "%", r"\vdots": "⋮"},
    **kinds.RELATIONS,
    **kinds.SIGNS,
    **kinds.TIMES,
    **kinds.LARGE,
    **kinds.OPENING,
    **kinds.CLOSING,
}
ABOVE = dict(zip("0123456789+−=()abcdeghijkmnprstuvwxyzDKMNTᵀ*′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᵍʰⁱʲᵏᵐⁿᵖʳˢᵗᵘᵛʷˣʸᶻᴰᴷᴹᴺᵀᵀ*′"))
BELOW = dict(zip("0123456789+−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"))
_BLACKBOARD = {"R": "ℝ", "N": "ℕ", "Z": "ℤ"}
_SEPARATORS = {*kinds.RELATIONS, *kinds.SIGNS, r"\mid", ",", ";", r"\quad", r"\qquad"}
_SPACES = dict.fromkeys(kinds.SPACES, " ") | {r"\quad": "  ", r"\qquad": "   "}


def unicode(latex: str) -> str:
    return text(atoms(latex))


def columns(line: str) -> int:
    """How many columns of a terminal the text takes."""
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in line)


def text(row: Row) -> str:
    line = ""
    for separating, run in groupby(row, lambda atom: atom.head in _SEPARATORS):
        if not separating:
            line += _product(tuple(run))
            continue
        for atom in run:
            unary = atom.head in kinds.SIGNS and (not line or line.endswith((" ", "(", "["))) and not line.isspace()
            if unary or atom.head in _SPACES:
                line += _atom(atom)
            else:
                line = line.rstrip() + ("" if atom.head in ",;" else " ") + _atom(atom) + " "
    return line.strip()


def _product(factors: Row) -> str:
    """A fraction on one line needs brackets as soon as it has a neighbour."""
    alone = sum(atom.head not in (".", *kinds.SPACES) for atom in factors) == 1
    line = ""
    for before, atom in zip((None, *factors), factors):
        written = _atom(atom)
        if atom.head in kinds.FRACTIONS and not alone:
            written = f"({written})"
        line += " " + written if before and _apart(before, atom) and " " not in (line[-1:], written[:1]) else written
    return line


def _apart(left: Atom, right: Atom) -> bool:
    if left.head.startswith((r"\bigl", r"\biggl")) or right.head.startswith(r"\big"):
        return False
    if left.head in kinds.NAMED or left.head in kinds.WORDS:
        return right.head not in ("(", "[", "'", "/", ".") or bool(left.below) and not left.head.startswith(r"\log")
    if right.head in ("!", "'", "/", ".") or left.head == "/":
        return False
    if left.head in kinds.TIMES or right.head in kinds.TIMES or left.head in kinds.LARGE or right.head in kinds.LARGE:
        return True
    if right.head in kinds.NAMED or right.head in kinds.WORDS or left.head in (*kinds.FRACTIONS, r"\sqrt", "!"):
        return True
    if left.bracketed:
        return not right.bracketed or bool(left.scripts)
    return bool(re.search("[_^]", _scripts(left))) and left.source.endswith(" ") or right.head in kinds.FRACTIONS


def _atom(atom: Atom) -> str:
    return _nucleus(atom) + _scripts(atom)


def _nucleus(atom: Atom) -> str:
    head, arguments = atom.head, atom.arguments
    if atom.environment:
        return _environment(atom)
    if head in kinds.FRACTIONS:
        return f"{_operand(arguments[0], numerator=True)}/{_operand(arguments[1])}"
    if head == r"\binom":
        return f"C({text(arguments[0])}, {text(arguments[1])})"
    if head == r"\sqrt":
        return f"√{_operand(arguments[0])}"
    if head in kinds.WORDS:
        return re.sub(r"\\[A-Za-z]+ ?|\\.", lambda found: _symbol(found[0].rstrip()), kinds.source(arguments[0]))
    if head == r"\overline":
        return "".join(letter + "\u0305" for letter in text(arguments[0]))
    if head in kinds.ACCENTS:
        return text(arguments[0]) + kinds.ACCENTS[head]
    if head == r"\mathbb":
        return _BLACKBOARD.get(text(arguments[0]), text(arguments[0]))
    if atom.bracketed:
        return _symbol(head).strip(".") + text(arguments[0]) + _symbol(atom.closing).strip(".")
    return text(arguments[0]) if arguments else _symbol(head)


def _symbol(token: str) -> str:
    token = re.sub(r"^\\bigg?[lr]", "", token)
    return SYMBOLS.get(token) or _SPACES.get(token) or token.lstrip("\\") or " "


def _operand(row: Row, numerator: bool = False) -> str:
    """In brackets, unless it is one number or symbol, a function's value, a differential, or a plain product above."""
    written = text(row)
    value = len(row) == 2 and row[1].bracketed and not row[1].scripts and not row[0].source.endswith(" ")
    single = len(row) == 1 and row[0].head not in kinds.FRACTIONS
    product = numerator and not any(
        atom.head in (*_SEPARATORS, *kinds.LARGE, *kinds.FRACTIONS, *kinds.NAMED, "/") for atom in row
    )
    differential = len(row) == 2 and row[0].head in ("d", r"\partial") and not row[1].bracketed
    return (
        written if single or value or product or differential or re.fullmatch(r"[\d.]+!?", written) else f"({written})"
    )


def _scripts(atom: Atom) -> str:
    return _script(atom.below, BELOW, "_") + _script(atom.above, ABOVE, "^")


def _script(row: Row, small: dict[str, str], mark: str) -> str:
    written = text(row)
    if set(tight := written.replace(" ", "")) <= small.keys():
        return "".join(small[character] for character in tight)
    if mark == "_" and " | " in written:
        return f"_({tight})"
    single = len(row) == 1 and row[0].head not in kinds.FRACTIONS and not re.search("[_^ ]", written)
    return mark + (written if single or (mark == "_" and written.isalnum()) else f"({written})")


def _environment(atom: Atom) -> str:
    rows = [[text(cell) for cell in row] for row in atom.cells()]
    if atom.environment == "cases":
        return "{ " + "; ".join(", ".join(row) for row in rows) + " }"
    return "[" + "; ".join(", ".join(row) for row in rows) + "]"
