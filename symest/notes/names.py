"""Names as the reader spells them, and what their decorations conventionally mean."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Set
from fractions import Fraction
from functools import lru_cache
from typing import TypeVar

from ..formula import tree as t
from ..formula.tree import Formula, Name

Kind = TypeVar("Kind", bound=Formula)
Fact = TypeVar("Fact")
CONSTANT = Name("const")
COMPLEMENT, PLUS_MINUS = Name("not"), Name("plusminus")
ONES = Name("ones", bold=True)
INDEX, DUMMY = Name("i'"), Name("u'")  # bound letters that no page can spell
UNKNOWN_SIZE = Name("#i")  # the end of a sum that does not show its range
UNKNOWN_COUNT = Name("#times")  # of the terms in a + ⋯ + a
SAMPLE_SIZES = Name("n"), Name("N")
LIKELIHOODS = ("L", "cal:L", "Lik", "lik")
LOG_LIKELIHOODS = ("ell", "l", "LL", "cal:l", "loglik")
_ESTIMATE = re.compile(r"^(?:hat|star):|[_,]\^?(?:mle?|map|ols|ls|opt|ridge|mom?|mm)(?=,|$)", re.I)


def letter(name: Name) -> str:
    """`mu` for `hat:mu_0`."""
    return name.stem.rpartition(":")[2]


def name_of(formula: Formula) -> Name | None:
    """The name in `x`, `x_i`, `f(x)` or `σ²`."""
    match formula:
        case Name():
            return formula
        case t.Index(inner) | t.Apply(inner) | t.Pow(inner, t.Number(value=2)):
            return name_of(inner)
    return None


def label_of(formula: Formula) -> str:
    """`X` for `f_X(x)`."""
    return name.label if (name := name_of(formula)) else ""


def sample_of(member: Formula) -> str:
    """`X` for X, Xᵢ and X₁."""
    text = getattr(name_of(member), "text", "")
    return re.sub(r"_\d$", "", text) if isinstance(member, Name) else text


def estimated(name: Name) -> Name:
    """The parameter of which a hat, a star or a label such as MLE marks the estimate."""
    text = unmarked(name.text)
    return name if text == name.text else Name(text, name.bold)


@lru_cache(maxsize=4096)
def unmarked(text: str) -> str:
    bare = _ESTIMATE.sub("", text)
    return bare if bare == text or "_" in bare else bare.replace(",", "_", 1)


def is_estimate(name: Name) -> bool:
    return estimated(name) is not name


def without_hats(formula: Formula) -> Formula:
    return estimated(formula) if isinstance(formula, Name) else formula.map(without_hats)


def is_probability(call: t.Apply) -> bool:
    """Whether the letter names a different function for each list of arguments, as `p` does."""
    name = name_of(call.function)
    if name is None or letter(name) in ("p", "P", "Pr", "q", "pi", "Prob"):
        return True
    return letter(name) in ("f", "g", "h", "r") and bool(call.given)


def is_a_part(spelt: str, variable: str) -> bool:
    """Whether a set holds only some values of the variable, as A and ℛ₁ do of x. The 𝒜 of a holds them all."""
    found = re.fullmatch(r"(?:cal)?([A-Z])_?(\d?)", spelt)
    return found is not None and found[1].lower() != variable[:1] and bool(found[2] or found[1] in "ABCER")


def is_likelihood(formula: Formula) -> bool:
    """Whether it is a likelihood or its logarithm, from which authors drop constants without a word."""
    if isinstance(formula, t.Neg) or (isinstance(formula, t.Call) and formula.function == "log"):
        return is_likelihood(formula.children()[0])
    name = name_of(formula)
    return name is not None and name.stem in (*LIKELIHOODS, *LOG_LIKELIHOODS, "J", "Q")


def integrated(body: Formula, variables: tuple[Formula, ...]) -> Formula:
    for variable in variables:
        body = t.Integral(body, variable) if isinstance(variable, Name) else body
    return body


def remembered(work: Callable[[Formula], Fact]) -> Callable[[Formula], Fact]:
    """Keeps the answer on the node itself."""
    slot = f"_{work.__name__}"

    def recall(formula: Formula) -> Fact:
        if (found := formula.__dict__.get(slot)) is None:
            found = formula.__dict__[slot] = work(formula)
        return found

    return recall


@remembered
def size(formula: Formula) -> int:
    return 1 + sum(map(size, formula.children()))


def contains(formula: Formula, *kinds: type) -> bool:
    return not t.kinds(formula).isdisjoint(kinds)


def parts(kind: type[Kind], *formulas: Formula) -> Iterator[Kind]:
    """All of that kind, the outermost first."""
    return (node for formula in formulas for node in formula.walk() if isinstance(node, kind))


def operands(formula: Formula, *kinds: type) -> list[Formula]:
    """What operations of these kinds put it together from."""
    return [x for child in formula.children() for x in operands(child, *kinds)] if type(formula) in kinds else [formula]


def free(*formulas: Formula) -> frozenset[str]:
    return frozenset().union(*map(t.free_names, formulas))


def letters(*formulas: Formula) -> tuple[Name, ...]:
    """The free names, in the order written."""
    wanted = free(*formulas) - {CONSTANT.text}
    return tuple(dict.fromkeys(name for name in parts(Name, *formulas) if name.text in wanted))


def is_only_an_argument(variable: Formula, formula: Formula) -> bool:
    inside = () if isinstance(formula, t.Apply) else formula.children()
    return formula != variable and all(is_only_an_argument(variable, child) for child in inside)


def degree(formula: Formula, texts: Set[str]) -> float:
    """As a polynomial in these letters, or infinite. A moment is a constant."""
    match formula:
        case _ if texts.isdisjoint(free(formula)) or isinstance(formula, t.Moment):
            return 0
        case Name() | t.Index(Name()):
            return 1
        case t.Add() | t.Neg() | t.Transpose() | t.Fold("sum") | t.Call("tr"):
            return max(degree(part, texts) for part in formula.children())
        case t.Mul(factors):
            return sum(degree(factor, texts) for factor in factors)
        case t.Div(top, bottom) if not degree(bottom, texts):
            return degree(top, texts)
        case t.Pow(base, t.Number(power)) if power > 0 and power.denominator == 1:
            return int(power) * degree(base, texts)
    return math.inf


def is_remainder(call: t.Apply) -> bool:
    """Such as O(h²), o(1) and O_p(1/n)."""
    return isinstance(call.function, Name) and letter(call.function) in ("O", "o")


def remainders(*formulas: Formula) -> list[t.Apply]:
    return list(filter(is_remainder, parts(t.Apply, *formulas)))


def trails_off(formula: Formula) -> bool:
    return isinstance(formula, t.Add) and formula.terms[-1] == t.DOTS


def numeral(text: str) -> t.Number:
    """With as many decimals as are written."""
    return t.Number(Fraction(text), len(text.partition(".")[2]))


def is_numeric(*formulas: Formula) -> bool:
    return free(*formulas) <= {PLUS_MINUS.text}


def has_decimals(*formulas: Formula) -> bool:
    return any(number.decimals for number in parts(t.Number, *formulas))


def bound_by(binder: t.Fold | t.Integral | t.Between | t.Limit) -> Formula:
    """Its variable, which in a sum over x₁ is a member of the sequence x."""
    members = parts(t.Index, binder.body) if "_" in binder.variable.text else ()
    return next((member for member in members if as_name(member) == binder.variable), binder.variable)


def as_name(formula: Formula) -> Name | None:
    match formula:
        case t.Index(Name() as name, (t.Number(label) | Name(label),)):
            return name.labelled(str(label))
    return formula if isinstance(formula, Name) else None


def shifted(index: Formula, by: int) -> Formula:
    base, offset = offset_of(index)
    if isinstance(base, t.Number):
        return t.number(int(base.value) + offset + by)
    return base if offset + by == 0 else t.Add((base, t.number(offset + by)))


def offset_of(index: Formula) -> tuple[Formula, int]:
    match index:
        case t.Add((first, t.Number(value) | t.Neg(t.Number(value)) as last)):
            base, offset = offset_of(first)
            return base, offset + int(-value if isinstance(last, t.Neg) else value)
    return index, 0
