"""Every way to explain a step, with its cost. The cheapest explanation under which the step holds is the verdict.

A cost is roughly the negative logarithm of how often authors mean that. Prose and layout only choose among these rows.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..formula.tree import Formula
from ..frozen import frozen


class Row(NamedTuple):
    """A `reading` confirms the step, a `custom` lets it pass unchecked, and an `assumption` makes it suspect.

    A `slip` makes it wrong if it costs less than the `doubt` that the step is meant as an identity at all.
    """

    kind: Literal["reading", "custom", "assumption", "slip", "doubt"]
    cost: float
    wording: str = ""


# What favours the author, as a value that makes a term vanish does, costs more than the commonest slips. Those are
# therefore looked for first, and cannot hide behind it.
LENIENT = 4.9
GENEROUS = 2.0  # the most that such things add to the cost of a slip that shows in spite of them
MARGIN = 1.3  # a slip that costs up to this much more than the doubt makes the step suspect

TABLE = {
    # How the step is read
    "worked": Row("reading", 0.05),
    "notation": Row("reading", 1.0, "reading a side as {}"),
    "limit": Row("reading", 0.0, "as {} grows without bound"),
    "series": Row("reading", 0.0, "as {}"),
    "support": Row("reading", 0.3, "within the support"),
    "row": Row("reading", 0.6),
    "earlier row": Row("reading", 0.7),
    "moments of a law": Row("reading", 0.1),
    "dimension": Row("reading", 1.0, "with {} as the dimension"),
    "shapes": Row("reading", 0.0),  # those of the mended step, where none fit the one written
    "both constants": Row("reading", 3.9),  # between logarithms, ∝ may drop a term and a factor at once
    "signed": Row("reading", 0.0),  # a letter with no stated range may be negative
    "layout": Row("reading", LENIENT, "up to the layout of a derivative"),
    "fewer": Row("reading", LENIENT),  # a constant may depend on some of the function's arguments
    "constants": Row("reading", LENIENT, "with the letters that are not random taken as constants"),
    # What the page says
    "definition": Row("reading", 0.1),
    "convention": Row("reading", 0.5),
    "where": Row("reading", 0.4),
    "other side": Row("reading", 0.6),
    "other section": Row("reading", 0.7),
    "far": Row("reading", 1.5),
    "theorem": Row("reading", 0.7),
    "model": Row("reading", 1.0),
    "case": Row("reading", 3.0),
    "ended": Row("reading", 1.5),
    "guess": Row("reading", 3.5),
    "fixed": Row("reading", LENIENT),
    "equation": Row("reading", LENIENT),
    "structure": Row("reading", LENIENT, "with what the page says of {}"),
    "moments": Row("reading", LENIENT, "with the stated means and variances"),
    "apart": Row("reading", LENIENT + 0.1, "given the independence that the page states"),
    "alike": Row("reading", LENIENT + 0.1, "with one law for the whole sample"),
    "stated": Row("reading", LENIENT + 0.1),  # one of the assumptions below, which the words mention
    # What authors knowingly write, though it is false as it stands
    "carried": Row("custom", 0.02, "it agrees with the side before the slip"),
    "open": Row("custom", 0.6, "it holds up to the constant, which the page had left open"),
    "copied": Row("custom", 9.9, "a part is written in another way, and then as before"),
    "scaled": Row("custom", 3.5, "a factor is left out of something that is set to zero"),
    "rounded": Row("custom", 3.5, "it holds only roughly, as after rounding on the way"),
    "round": Row("custom", 3.5, "an approximation whose accuracy is not stated"),
    "truncated": Row("custom", 2.0, "it holds as an expansion for {}, which the page does not mention"),
    "turned over": Row("custom", LENIENT, "it holds if the derivative changes its layout here"),
    "per cent": Row("custom", 3.5, "it holds if the sign for per cent is only a unit"),
    "maximisers": Row("custom", 3.5, "it holds for where the extremes are reached, if not for their values"),
    "capital": Row("custom", 1.5, "it holds if a capital stands for its small letter"),
    "misfit": Row("custom", 5.0, "it holds for numbers, but the shapes of its matrices could not be made to fit"),
    "factorised": Row("custom", 5.6, "it holds if some of its variables are independent"),
    "in part": Row("custom", LENIENT, "it holds as a function of {} alone"),
    "scalars": Row("custom", 9.9, "it holds for numbers, but was not shown for matrices"),
    "binary": Row("custom", 5.6, "it holds for data that are 0 or 1"),
    "projection": Row("custom", 5.05, "it holds if its square matrices are projections"),
    "diagonal": Row("custom", 5.45, "it holds if its square matrices are diagonal"),
    "dropped": Row("custom", 5.3, "it holds only up to a constant that it does not mention"),
    # What the page does not say
    "positive": Row("assumption", 5.2, "its letters are positive"),
    "unrounded": Row("assumption", 3.6, "it was worked out with more digits than are shown"),
    "turned": Row("assumption", 5.2, "the inequality before was multiplied by something of the other sign"),
    "symmetric": Row("assumption", 5.4, "its square matrices are symmetric"),
    "mirrored": Row("assumption", 5.4, "the order of the indices on {} does not matter"),
    "independent": Row("assumption", 5.4, "its random variables are independent"),
    "continuous": Row("assumption", 5.4, "its random variable is continuous"),
    "whole": Row("assumption", 5.4, "its random variable is a count"),
    "even": Row("assumption", 5.4, "its random variable is continuous, and symmetric about 0"),
    "base": Row("assumption", 5.4, "its logarithms are to base {}"),
    "numerator": Row("assumption", 5.5, "a derivative by a matrix has the shape of that matrix's transpose"),
    "rescaled": Row("assumption", 8.0, "a constant may change from one side to the other"),
    "two values": Row("assumption", 6.9, "{}"),
    "centred": Row("assumption", 6.9, "they have mean zero"),
    "total": Row("assumption", 5.6, "{}"),
    "orthogonal": Row("assumption", 5.6, "the columns of {} are orthonormal"),
    # Slips, by the edit that undoes them
    "sign": Row("slip", 4.0),
    "digit": Row("slip", 4.0),
    "direction": Row("slip", 4.0),
    "lost power": Row("slip", 4.2),
    "stray power": Row("slip", 4.8),
    "negation": Row("slip", 4.1),
    "transpose": Row("slip", 4.5),  # the shapes do not fit without it
    "transposed": Row("slip", 5.7),  # they do, since the matrices may be square
    "lost sum": Row("slip", 5.5),
    "factor": Row("slip", 5.5),
    "operator": Row("slip", 5.7),
    "order": Row("slip", 5.7),
    "offset": Row("slip", 6.0),
    "index": Row("slip", 6.4),
    "brackets": Row("slip", 6.42),
    "miscopy": Row("slip", 6.45),
    "symbol": Row("slip", 6.5),
    "stray part": Row("slip", 6.8),
    "lost part": Row("slip", 7.0),
    "arithmetic": Row("slip", 6.0),
    "unmended": Row("slip", 9.0),
    # What makes an edit less telling
    "on the left": Row("slip", 0.3),
    "short": Row("slip", 1.5),  # a short formula may be one edit from another by chance
    "long": Row("slip", -1.7),
    "neighbours": Row("slip", -1.5),  # the mended row also equals the next one
    "opposite": Row("slip", 1.4),  # a whole side may have the other sign by convention, unless it is a solution
    "other letters": Row("slip", 1.5),  # the edit puts one letter for another, which may be equal to it
    "may vanish": Row("slip", 3.5),
    "special": Row("slip", 5.0),  # the row is simpler than it should be, after words that may say why
    "unsure": Row("slip", 1.2),  # a matrix may be orthogonal, or weights may sum to 1
    "one-signed": Row("slip", 5.0),  # the opposite inequality holds for positive letters, but these may be negative
    "leaning": Row("slip", 0.7),  # on a definition, which may be meant for another case
    "elsewhere": Row("slip", 1.0),  # on one from another section
    "mentioned": Row("slip", 2.0),  # within a sentence, on what was said within another
    "guessed": Row("slip", 2.0),  # under a convention on which authors differ
    "inside": Row("slip", 6.0),  # a function with no formula, which may have any symmetry
    "variant": Row("slip", 4.6),  # the same formula but for one detail, as the other root is
    "alternative": Row("slip", 4.6),  # the same, where new words bring it in
    # That the step is no identity
    "chain": Row("doubt", 9.9, "something holds of {} that the page does not say"),
    "operation": Row("doubt", 8.8, "it is an equation being imposed, or something unsaid holds of {}"),
    "solution": Row("doubt", 9.9, "it is not meant to follow from the equation before"),
    "proved": Row("doubt", 9.7, "the proof is of something else"),
    "lawful": Row("doubt", 10.0, "the stated law is not meant here, or only a special case of it"),
    "resumed": Row("doubt", 8.6, "the left side has a new meaning here"),
    "identity": Row("doubt", 7.2, "it is an equation being imposed"),
    "expansion": Row("doubt", 6.6, "it is not meant as a Taylor expansion"),
    "restated": Row("doubt", 7.0, "the left side has a new meaning here"),
    "next row": Row("doubt", 6.8, "it is a second equation, and does not follow from the row above"),
    "imposed": Row("doubt", 3.5, "it is an equation being imposed"),
    "named": Row("doubt", 3.0),
    "denied": Row("doubt", 0.0),
    "hedged": Row("doubt", -2.5),  # the words announce a case, an approximation or something else
    "unannounced": Row("doubt", -0.7),  # nothing says that a letter is small
    "foreign": Row("doubt", -0.7),  # there are words that we cannot read
    "in passing": Row("doubt", -1.0),
}


@frozen
class Change:
    """One row of the table, about `subject`. It is `stated` if it is an assumption that the page's words mention."""

    name: str
    subject: Formula | None = None
    stated: bool = False

    @property
    def row(self) -> Row:
        return TABLE["stated" if self.stated else self.name]


def cost(*names: str) -> float:
    return sum(TABLE[name].cost for name in names if name)
