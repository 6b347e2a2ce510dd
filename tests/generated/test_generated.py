"""Whatever is stated of a generated model agrees with SciPy, and little is left undecided."""

import pytest

from .maxima import incomplete, maximum
from .posteriors import several_modes
from .run import trial

BATCH = 16


@pytest.mark.parametrize("first", range(0, 4 * BATCH, BATCH))
def test_nothing_is_false_and_little_is_undecided(first, monkeypatch):
    monkeypatch.delenv("SYMEST_DEBUG")
    found = [trial(seed) for seed in range(first, first + BATCH)]
    assert [each for each in found if each[0] in ("false", "internal error")] == []
    assert sum(outcome != "right" for outcome, _ in found) <= 3, found


# Incomplete Gamma and Beta functions in their shapes; a long decimal in an exponent; many surds in a variance;
# a second peak that is a pole of the prior; a range that other data would leave empty; a root that is not real;
# a median at an open end; a truncated mass with no value at an end of the range; a plateau that another end may cut;
# a condition that held before its stage broke off; a candidate outside the domain; no candidate that is attained;
# a limit with a pole at 0.
@pytest.mark.parametrize(
    "kind, seed",
    [
        (incomplete, 418),
        (incomplete, 808),
        (incomplete, 898),
        (incomplete, 358),
        (several_modes, 266),
        (several_modes, 1796),
        (maximum, 3931),
        (maximum, 4097),
        (maximum, 4459),
        (incomplete, 2578),
        (maximum, 562),
        (maximum, 1074),
        (maximum, 2512),
        (maximum, 3215),
        (incomplete, 4028),
    ],
)
def test_what_once_failed(kind, seed):
    assert trial(seed, kind) == ("right", "")
