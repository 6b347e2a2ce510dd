"""LaTeX for a written formula, in the subset that pdflatex, KaTeX and GitHub's Markdown all leave intact."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from itertools import groupby

from ..frozen import frozen
from . import tree as t
from .names import GREEK, spelling
from .tree import Formula


class Binding(IntEnum):
    """How tightly a formula holds together in print."""

    RELATION = 0
    SUM = 1
    REACHING = 2  # Σ and log x take in whatever follows them
    PRODUCT = 3
    POWER = 4
    ATOM = 5


SIGNS = {"!=": r"\ne", "<=": r"\le", ">=": r"\ge", "approx": r"\approx", "propto": r"\propto"}
SIGNS |= {"sim": r"\sim", "to": r"\to", "in": r"\in", "=": "=", "<": "<", ">": ">"}
CONSTANTS = {"pi": r"\pi", "e": "e", "infinity": r"\infty", "zero": r"\mathbf 0", "const": r"\mathrm{const}"}
CONSTANTS |= {"dots": r"\dots", "euler": r"\gamma_{\mathrm{E}}"}
ACCENTS = {"hat": r"\hat", "bar": r"\bar", "tilde": r"\tilde", "check": r"\check", "dot": r"\dot"}
ACCENTS |= {"cal": r"\mathcal", "bb": r"\mathbb"}
WIDE_ACCENTS = {"hat": r"\widehat", "bar": r"\overline", "tilde": r"\widetilde"}
# These are written without brackets before a single symbol.
OPERATORS = {name: "\\" + name for name in ("log", "sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "det")}
OPERATORS |= {"log2": r"\log_2", "log10": r"\log_{10}"}
FUNCTIONS = {"gamma": r"\Gamma", "beta": "B", "digamma": r"\psi", "trigamma": r"\psi'", "Phi": r"\Phi"}
FUNCTIONS |= {"Phi_inverse": r"\Phi^{-1}"}
FUNCTIONS |= {"lowergamma": r"\gamma", "uppergamma": r"\Gamma", "max": r"\max", "min": r"\min", "exp": r"\exp"}
FENCES = {"abs": (r"\lvert", r"\rvert"), "norm": (r"\lVert", r"\rVert")}
FENCES |= {"floor": (r"\lfloor", r"\rfloor"), "ceil": (r"\lceil", r"\rceil")}
LARGE = {"sum": r"\sum", "prod": r"\prod", "max": r"\max", "min": r"\min", "sup": r"\sup"}
LARGE |= {"argmax": r"\mathop{\mathrm{arg\ max}}\limits", "argmin": r"\mathop{\mathrm{arg\ min}}\limits"}
LARGE |= {"median": r"\mathop{\mathrm{median}}\limits"}
BRACES = {"{": r"\lbrace", "}": r"\rbrace"}
TALL = re.compile(r"\\(frac|sum|prod|int|binom|begin|left)(?![a-z])")


@frozen
class Conventions:
    """A member of one of the `sequences` is written x[n]. A condition on the `fixed` names follows a semicolon."""

    log: str = "log"
    sequences: frozenset[str] = frozenset()
    fixed: frozenset[str] = frozenset()


def latex(formula: Formula, conventions: Conventions = Conventions()) -> str:  # noqa: B008 (it is frozen)
    """Rows of a matrix or of cases end their lines; all else is one line."""
    text = _Printer(conventions).print(formula)
    # Markdown takes an underscore after punctuation for the start of emphasis, unless a space follows it.
    return re.sub(r"(?<![A-Za-z0-9])_", "_ ", text).replace("](", "] (")


def binding(formula: Formula) -> Binding:
    match formula:
        case t.Name(text) if ":" not in text and "^" not in text:  # by far the commonest
            return Binding.ATOM
        case t.Relation() | t.Listing(_, "") | t.Cases():
            return Binding.RELATION
        case t.Add() | t.Neg():
            return Binding.SUM
        case t.Fold() | t.Integral() | t.Limit() | t.Optimum() | t.Differential():
            return Binding.REACHING
        case t.Derivative(body):
            return Binding.PRODUCT if isinstance(body, t.Name | t.Apply) else Binding.REACHING
        case t.Call(function, (argument,)) if function in OPERATORS:
            return Binding.REACHING if _is_bare(argument) else Binding.PRODUCT
        case t.Mul(factors):
            return Binding.REACHING if binding(factors[-1]) == Binding.REACHING else Binding.PRODUCT
        case t.Div() | t.Call("exp" | "sqrt" | "factorial") | t.At() | t.Between():
            return Binding.PRODUCT
        case t.Pow() | t.Transpose():
            return Binding.POWER
        case t.Name(text) | t.Index(t.Name(text)) if text.endswith("^2") or text.startswith(("star:", "prime:")):
            return Binding.POWER
        case t.Name(text) if text.startswith("d:"):
            return Binding.PRODUCT
    return Binding.ATOM


def _is_bare(argument: Formula) -> bool:
    """Whether log or det needs no brackets round it."""
    match argument:
        case t.Name() | t.Index(t.Name()) | t.Number() | t.Constant() | t.Apply() | t.Div(slash=False):
            return True
        case t.Call(function, arguments):
            return (
                function in ("gamma", "beta", "binomial", "abs", "sqrt") or function == "det" and _is_bare(*arguments)
            )
        case t.Pow(t.Name(bold=True)):
            return True
    return False


def _braced(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z0-9]|\\[A-Za-z]+", text) else "{" + text + "}"


def _fenced(text: str, left: str = "(", right: str = ")") -> str:
    left, right = BRACES.get(left, left), BRACES.get(right, right)
    inner = f" {text} " if left.startswith("\\") else text
    return rf"\left{left}{inner}\right{right}" if TALL.search(text) else left + inner + right


def _marked(command: str, text: str) -> str:
    if re.fullmatch(r"\\[A-Za-z]+", text):
        return command + text
    return f"{command} {text}" if re.fullmatch("[A-Za-z]", text) else f"{command}{{{text}}}"


def _word(word: str, upright: bool) -> str:
    if word in GREEK:
        return "\\" + word
    word = "".join(filter(str.isalnum, word))
    if not word.isascii():
        return rf"\text{{{word}}}"
    return rf"\mathrm{{{word}}}" if upright else word


def _subscript(text: str) -> str:
    """Labels such as `new` are upright; pairs of letters such as `xy` are not."""
    punctuation = {"|": r" \mid ", ",": ", ", "(": "(", ")": ")", "+": " + ", "-": " - "}
    words = re.findall(r"[^\W\d_]+|\d+|.", text)
    printed = [_word(w, len(w) > 2 and w.isalpha()) if w.isalnum() else punctuation.get(w, "") for w in words]
    return "".join(word + " " * (word.strip("\\") in GREEK) for word in printed).strip()


@lru_cache(maxsize=1024)
def _plain_name(text: str, bold: bool) -> str:
    """With no index, it is the same under all conventions."""
    return _Printer(Conventions()).name(t.Name(text, bold))


class _Printer:
    def __init__(self, conventions: Conventions, small: bool = False) -> None:
        self.conventions = conventions
        self.small = small  # in an exponent or a limit, where fractions take a slash

    def print(self, formula: Formula) -> str:
        match formula:
            case t.Name():
                return _plain_name(formula.text, formula.bold)
            case t.Number(value, 0):
                return str(int(value))
            case t.Number(value, decimals):
                digits = str(int(value * 10**decimals)).rjust(decimals + 1, "0")
                return f"{digits[:-decimals]}.{digits[-decimals:]}"
            case t.Constant(name):
                return CONSTANTS[name]
            case t.Identity():
                return r"\mathbf I"
            case t.Index(t.Name() as name, indices):
                return self.name(name, indices)
            case t.Index(t.Index(t.Name() as name, first), indices):
                return self.name(name, first + indices)
            case t.Index(base, indices):
                return f"{self.within(base, Binding.ATOM)}_{_braced(self.script(*indices))}"
            case t.Add(terms):
                return self.sum(terms)
            case t.Neg(body):
                return "-" + self.within(body, Binding.REACHING)
            case t.Mul():
                return self.product(formula)
            case t.Div(numerator, denominator, slash):
                if slash or self.small:
                    top = self.print(numerator) if isinstance(numerator, t.Neg) else self.factor(numerator)
                    return f"{top}/{self.within(denominator, Binding.POWER)}"
                return rf"\frac{{{self.print(numerator)}}}{{{self.print(denominator)}}}"
            case t.Pow(base, exponent):
                return self.power(base, exponent)
            case t.Group(body):
                return _fenced(self.print(body))
            case t.Transpose(body):
                return self.within(body, Binding.ATOM) + r"^\top"
            case t.Call():
                return self.call(formula)
            case t.Apply(function, arguments, given):
                return self.within(function, Binding.POWER) + _fenced(self.conditional(arguments, given))
            case t.Moment("E", arguments, given):
                return r"\mathbb E" + _fenced(self.conditional(arguments, given), "[", "]")
            case t.Moment(operator, arguments, given):
                return rf"\mathrm{{{operator}}}" + _fenced(self.conditional(arguments, given))
            case t.Derivative():
                return self.derivative(formula)
            case t.Differential(body):
                inner = self.within(body, Binding.REACHING if isinstance(body, t.Call) else Binding.ATOM)
                return r"\mathrm d " + r"\ " * inner.startswith(r"\mathrm") + inner
            case t.Array(rows):
                lines = [" & ".join(map(self.print, row)) for row in rows]
                return _environment("pmatrix", lines)
            case t.Cases(cases):
                conditions = [r"\text{otherwise}" if when is None else self.print(when) for _, when in cases]
                return _environment("cases", [f"{self.print(v)} & {c}" for (v, _), c in zip(cases, conditions)])
            case t.Listing(items, brackets):
                return _fenced(self.list(items), brackets[0], brackets[1]) if brackets else self.list(items)
            case t.Relation(sides, signs):
                rest = [f" {SIGNS[sign]} {self.print(side)}" for sign, side in zip(signs, sides[1:])]
                return self.print(sides[0]) + "".join(rest)
        return self.operator(formula)

    def within(self, formula: Formula, least: Binding) -> str:
        text = self.print(formula)
        return text if binding(formula) >= least else _fenced(text)

    def factor(self, formula: Formula) -> str:
        slashed = isinstance(formula, t.Div) and (formula.slash or self.small)
        return self.within(formula, Binding.ATOM if slashed else Binding.PRODUCT)

    def script(self, *formulas: Formula) -> str:
        return _Printer(self.conventions, small=True).list(formulas)

    def list(self, formulas: Iterable[Formula]) -> str:
        return ", ".join(map(self.print, formulas))

    def conditional(self, arguments: tuple[Formula, ...], given: tuple[Formula, ...]) -> str:
        simple = all(not isinstance(a, t.Div) or binding(a.numerator) == binding(a.denominator) for a in arguments)
        short = simple and sum(1 for argument in arguments for _ in argument.walk()) <= 3 * len(arguments)
        text = self.script(*arguments) if short else self.list(arguments)
        fixed = [item for item in given if isinstance(item, t.Name) and item.text in self.conventions.fixed]
        random = [item for item in given if item not in fixed]
        return text + (r" \mid " + self.list(random) if random else "") + (f"; {self.list(fixed)}" if fixed else "")

    def name(self, name: t.Name, indices: tuple[Formula, ...] = (), power: int = 1) -> str:
        accents, letter, subscript, squared = spelling(name.text)
        text = (
            rf"\mathrm{{{letter}}}"
            if "rm" in accents and letter in GREEK
            else _word(letter, len(letter) > 1 or "rm" in accents)
        )
        if name.bold:
            text = _marked(r"\boldsymbol" if letter in GREEK else r"\mathbf", text)
        for accent in reversed(accents):
            marks = ACCENTS | WIDE_ACCENTS if len(letter) > 1 and letter not in GREEK else ACCENTS
            text = _marked(marks[accent], text) if accent in marks else text
        member = ""
        if indices and name.text in self.conventions.sequences:
            entry = name.bold and len(indices) > 1
            member, indices = f"[{self.script(*indices[: 1 if entry else None])}]", indices[1:] if entry else ()
        if below := ", ".join(filter(None, [_subscript(subscript), self.script(*indices)])):
            text += "_" + _braced(below)
        above = [r"\ast"] * ("star" in accents) + [str(2 * power)] * squared
        if "prime" in accents:
            text += "'" * accents.count("prime")
        if above:
            text += "^" + _braced(" ".join(above))
        return r"\mathrm d " * ("d" in accents) + text + member

    def sum(self, terms: tuple[Formula, ...]) -> str:
        text = self.print(terms[0]) if isinstance(terms[0], t.Neg) else self.within(terms[0], Binding.REACHING)
        for term in terms[1:]:
            sign, body = ("-", term.body) if isinstance(term, t.Neg) else ("+", term)
            text += f" {sign} " + (r"\cdots" if body == t.DOTS else self.within(body, Binding.REACHING))
        return text

    def product(self, product: t.Mul) -> str:
        text = ""
        for factor, following in zip(product.factors, [*product.factors[1:], None]):
            if factor == t.DOTS:
                printed = r"\cdots"
            elif binding(factor) == Binding.REACHING and (following is None or _is_differential(factor)):
                printed = self.print(factor)
            else:
                printed = self.factor(factor)
            if text:
                # Side by side, 2 and 3 would read as 23, and 2 and ½ as a mixed number.
                mixed = text[-1].isdigit() and printed.startswith(r"\frac") and "^" not in text[-3:]
                dot = product.dots or printed[0].isdigit() or mixed or re.match(r"\\frac\{\d+\}\{\d+\}", printed)
                text += r" \cdot " if dot else r" \ " if _is_differential(factor) else " "
            text += printed
        return text

    def power(self, base: Formula, exponent: Formula) -> str:
        name, indices = (base.base, base.indices) if isinstance(base, t.Index) else (base, ())
        whole = isinstance(exponent, t.Number) and not exponent.decimals
        if whole and isinstance(exponent, t.Number) and isinstance(name, t.Name) and name.text.endswith("^2"):
            return self.name(name, indices, int(exponent.value))
        return f"{self.within(base, Binding.ATOM)}^{_braced(self.script(exponent))}"

    def call(self, call: t.Call) -> str:
        function, (first, *others) = call.function, call.arguments
        if function in OPERATORS:
            command = "\\" + self.conventions.log if function == "log" else OPERATORS[function]
            return f"{command} {self.print(first)}" if _is_bare(first) else command + _fenced(self.print(first))
        if function in FENCES:
            return _fenced(self.print(first), *FENCES[function])
        match function:
            case "exp" if not TALL.search(text := self.print(first)) and len(re.sub(r"\\[A-Za-z]+|\s", "", text)) < 16:
                return "e^" + _braced(text)
            case "sqrt":
                return rf"\sqrt{{{self.print(first)}}}"
            case "binomial":
                return rf"\binom{{{self.print(first)}}}{{{self.list(others)}}}"
            case "factorial":
                return self.within(first, Binding.ATOM) + "!"
            case "indicator":
                return r"\mathbb I" + _fenced(self.print(first), "[", "]")
            case "incbeta":
                return "B" + _fenced(f"{self.print(first)}; {self.list(others)}")
        return FUNCTIONS.get(function, rf"\mathrm{{{function}}}") + _fenced(self.list(call.arguments))

    def derivative(self, derivative: t.Derivative) -> str:
        body, variables, style = derivative.body, derivative.variables, derivative.style
        if style == "prime" and isinstance(body, t.Apply):
            return self.print(body.function) + "'" * len(variables) + _fenced(self.list(body.arguments))
        order = f"^{len(variables)}" if len(variables) > 1 else ""
        if style == "nabla":
            return rf"\nabla_{{{self.print(variables[0])}}}{order} {self.within(body, Binding.REACHING)}"
        d = r"\partial" if style == "partial" else "d"
        repeats = [(variable, len(list(run))) for variable, run in groupby(variables)]
        below = " ".join(
            f"{d} {self.print(v)}" if times == 1 else f"{d} {self.within(v, Binding.ATOM)}^{times}"
            for v, times in repeats
        )
        if isinstance(body, t.Name) or isinstance(body, t.Apply) and not body.given:
            return rf"\frac{{{d}{order} {self.print(body)}}}{{{below}}}"
        return rf"\frac{{{d}{order}}}{{{below}}} {self.within(body, Binding.REACHING)}"

    def operator(self, formula: Formula) -> str:
        """What binds a variable."""
        match formula:
            case t.Fold(operator, body, index, low, high, where):
                if operator in ("sum", "prod"):
                    below, above = f"{self.print(index)}={self.script(low)}", f"^{{{self.script(high)}}}"
                else:
                    below, above = self.script(t.chain(low, "<=", index, "<=", high)), ""
                below += rf",\ {self.script(where)}" if where else ""
                return f"{LARGE[operator]}_{{{below}}}{above} {self.within(body, Binding.REACHING)}"
            case t.Integral(body, variable, low, high):
                limits = self.limits(low, high) if low and high else ""
                return rf"\int{limits} {self.within(body, Binding.REACHING)} \ d{self.print(variable)}"
            case t.Between(body, _, low, high):
                return rf"\left[{self.print(body)}\right]{self.limits(low, high)}"
            case t.Limit(body, variable, point, side):
                target = self.script(point) + {0: "", 1: "^+", -1: "^-"}[side if point != t.INFINITY else 0]
                return rf"\lim_{{{self.print(variable)} \to {target}}} {self.within(body, Binding.REACHING)}"
            case t.At(body, variable, value):
                place = self.script(t.chain(variable, "=", value))
                return rf"\left. {self.within(body, Binding.REACHING)} \right\rvert_{{{place}}}"
            case t.Optimum(operator, body, variables):
                return f"{LARGE[operator]}_{{{self.list(variables)}}} {self.within(body, Binding.REACHING)}"
        raise TypeError(f"no LaTeX for {formula!r}")

    def limits(self, low: Formula, high: Formula) -> str:
        return f"_{_braced(self.script(low))}^{_braced(self.script(high))}"


def _is_differential(formula: Formula) -> bool:
    return isinstance(formula, t.Differential) or isinstance(formula, t.Name) and formula.text.startswith("d:")


def _environment(name: str, lines: list[str]) -> str:
    return rf"\begin{{{name}}} " + " \\\\\n".join(lines) + rf" \end{{{name}}}"
