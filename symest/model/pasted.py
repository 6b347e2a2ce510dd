"""What people paste from notes or from other languages and cannot be read as it stands, each with its rewrite.

A pattern is matched against a statement with no spaces, but for one between two words.
"""

# ruff: noqa: E501
from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ..errors import ModelError
from .tokens import Token

MAX_PASTED = 120  # tokens of a statement that are looked at

_VARIATE = r"\w+(?:\[\w+\])?"
_DENSITY = (
    r"a density is declared with `~`: write `\1 ~ density(\2)`, or `pmf` for whole numbers, with the support last"
)
_COUNT = "put the count at the end of the distribution's own line, as in `y[i] ~ Poisson(lambda) for i in 1..n`"
_INNER = "write an inner product as `w'*x[i]`, and a matrix product with `*`"

# fmt: off
# The grammar would take these, for something that was not meant.
MISLEADING = {
    r"^[fp]\((\w+)\)=([^,]+,[^,()]*\b\1\b[^,()]*)$": _DENSITY,
    r"^logit\((\w+\[\w+\])\)=(.+)": r"solve for the name: `\1 = sigmoid(\2)`",
    r"^(\w+)(?:=|<-)c\(([-\d.]+,[-\d.,…]+)\)?$": r"write a list in square brackets: `\1 = [\2]`",
    r"^([-\d./]+)(<=?)(\w+),([a-zA-Z]\w*)(<=?)([-\d./]+)$": r"this has two readings: write `\1 \2 \3 \5 \6; \1 \2 \4 \5 \6` if both lie between the ends, or else separate the two with `;`",
    r"[<>].*\bor\b": "a range is one interval; derive the model once for each",
    r"\),1<=[ijk]<=|^\w=1,[\d,]*\.\.": _COUNT,
    r"^\w+[<>]=?-?\d+,\d+$": "write a decimal with a point, as in `0.5`",
    r"\bdot\(": _INNER,
    r"^(test\b.*?) ?\b(?:vs|versus|against)\b": r"write the null hypothesis alone, `\1`; the rest of the range is the alternative, so for two simple hypotheses add `theta in {0, 1}`",
}
# The grammar refuses these.
UNGRAMMATICAL = {
    r"^\w+\((\w+)[|;][^=]*\)=(.+)": _DENSITY,
    r"^Pr?\(\w+=(\w+)[^=]*\)=(.+)": r"a probability function is declared with `~`: write `\1 ~ pmf(\2)`, with the support last",
    rf"^(?:log|ln)\(({_VARIATE})\)=(.+)": r"solve for the name, `\1 = exp(\2)`; if that has normal noise in it, write `\1 ~ LogNormal(mean, variance)`",
    rf"^(?:log|ln)\(({_VARIATE})\)~": r"the left of `~` is the name that is observed; for a normal logarithm, write `\1 ~ LogNormal(mean, variance)`",
    r"^(?:\\sum|∑|Sigma \w).*=([^=]+)$": r"write a sum of the data as `sum(x) = \1`, or `sum(x^2) = \1`",
    r"~\w+\(\w+[|;][^|]*\)$": "separate the arguments with commas, and leave the variate out of them, as in `x ~ Normal(mu, 1)`",
    r"~(?i:u|unif|uniform)\(?\{(\w+),.*\.\.,?(\w+)\}": r"for whole numbers, write `DiscreteUniform(\1, \2)`",
    r"^(\w+)~\w+(?:[+*]\w+)+$": r"the right of `~` is a distribution; a regression is `\1[i] ~ Normal(a + b*x[i], sigma^2)`",
    r"~N_\w+\(": "for vectors, write `MVN(mean, covariance)`",
    r"~t_(\w+)$": r"write `StudentT(\1, location, scale)`",
    r"~chi_(\w+)\^2$": r"write `ChiSquared(\1)`",
    r"^for |^\w+(?:=| in )1\.\.\w+$|\bfor (?:all|each|\w+ in range)\b|\)\(\w+=1,": _COUNT,
    r"\[[^\]]*\.\.": "list every value, or give summaries such as `sum(x) = 7; N = 10`",
    r"^(\w+) in R\^\{?(\w+)\}?$": r"declare a vector as `\1: vector(\2)`",
    r"@": _INNER,
    r"\^\{?\*": "a name has no star; give it a subscript, as in `theta_0`",
    r"^[-+*/][^<>=~]*$|[-+*/]$": "a line break ends a statement; to go on in the next line, put the formula in brackets",
    r"=([<>])": r"write `\1=`",
    r"\bunknown\b": "leave out `unknown`: a name is estimated unless it has a value or is declared `known`",
    r"^(?i:find|compute|calculate|estimate|show) |^(?i:mle|map|mmse|posterior|fisher|bias)$": "say what to derive as in `derive mle, fisher`",
    r"^classify[ \[-]*\d": "name what is classified, as in `classify x = 1`",
    r"\d%": "write a percentage as a decimal or a fraction, such as `0.5`",
    r"\.model$": "this is the name of a file, not a model; in Python, pass it as a `pathlib.Path`",
    r"//|%": "a comment starts with `#`",
    r"^[\"'“‘`]": "leave out the quotation marks",
}
# fmt: on


def rewrite(statement: Sequence[Token], patterns: Mapping[str, str]) -> ModelError | None:
    text = " ".join(token.text[:60] for token in statement[:MAX_PASTED])
    text = re.sub(r"(?<!\w) | (?!\w)", "", text) + "…" * (len(statement) > MAX_PASTED)
    for pattern, advice in patterns.items():
        if match := re.search(pattern, text):
            return ModelError(match.expand(advice), statement[0].place)
    return None
