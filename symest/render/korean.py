"""Korean particles, which agree with the last sound of whatever they follow, and the author's word for likelihood."""

from __future__ import annotations

import re

from ..formula.atoms import Atom, atoms
from .spans import spans

# Each particle after a consonant, and after a vowel.
PARTICLES = (
    ("을", "를"),
    ("은", "는"),
    ("이", "가"),
    ("과", "와"),
    ("으로", "로"),
    ("이다", "이다"),
    ("이라", "라"),
    ("이나", "나"),
)
# How a symbol is read, for those that end in a consonant. 0 also ends 십, 백, 천 and 만.
READINGS = {
    **dict(zip("013678lmnr", "영일삼육칠팔엘엠엔알")),
    **{r"\ell": "엘", r"\epsilon": "엡실론", r"\varepsilon": "엡실론", r"\upsilon": "입실론"},
    **{r"\hat": "햇", r"\dot": "닷", r"\prime": "프라임", "'": "프라임", "!": "팩토리얼"},
}
_ACCENTS = (r"\hat", r"\bar", r"\tilde", r"\check", r"\dot")
_RIEUL = 8  # the final consonant ㄹ, after which 으로 is 로


def particle(subject: object, which: str) -> str:
    """The subject, followed by the right form of the particle."""
    after_consonant, after_vowel = next(pair for pair in PARTICLES if which in pair)
    kind, run = [span for span in spans(str(subject)) if span[1]][-1]
    word = _last_read(atoms(run)) if kind == "math" else re.sub(r"\([^()]*\)$", "", run).rstrip(")")[-1:]
    syllable = READINGS.get(word.lower(), word)[-1:]
    final = (ord(syllable) - ord("가")) % 28 if "가" <= syllable <= "힣" else 0
    return f"{subject}{after_vowel if final == 0 or (final == _RIEUL and after_vowel == '로') else after_consonant}"


def _last_read(row: tuple[Atom, ...]) -> str:
    """A power ends in 제곱, and a fraction is read from the denominator up."""
    if not row:
        return ""
    last = row[-1]
    if last.above:
        return _last_read(last.above) if last.above[-1].head in (r"\ast", r"\prime", r"\top") else "제곱"
    if last.below:
        return _last_read(last.below)
    if last.arguments and last.head not in _ACCENTS:
        return _last_read(last.arguments[0])
    return last.head


def in_vocabulary(source: str, word: str) -> str:
    """Both words end in 도, so the particles around them stand."""
    return source if word == "가능도" else re.sub(r"가능도(\(우도\))?", word, source)
