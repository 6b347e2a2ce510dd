"""The parts of a name's spelling, for the printers."""

from __future__ import annotations

import re
from typing import NamedTuple

_LOWER = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi"
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_OTHER = "omega varepsilon vartheta varphi varrho varsigma varpi ell"
GREEK = dict(zip(f"{_LOWER} {_UPPER} {_OTHER}".split(), "αβγδεζηθικλμνξπρστυφχψΓΔΘΛΞΠΣΥΦΨΩωεϑφϱςϖℓ", strict=True))


class Spelling(NamedTuple):
    accents: tuple[str, ...]  # outermost first
    letter: str
    subscript: str
    squared: bool


def spelling(text: str) -> Spelling:
    """Digits at the end of a letter are a subscript, so `mu0` is spelt as `mu_0` is."""
    *accents, rest = text.removesuffix("^2").split(":")
    letter, _, subscript = rest.partition("_")
    if "rm" not in accents and (numbered := re.fullmatch(r"(\D+)(\d+)", letter)):
        letter, subscript = numbered[1], ",".join(filter(None, [numbered[2], subscript]))
    return Spelling(tuple(accents), letter, subscript.replace("_", ","), text.endswith("^2"))
