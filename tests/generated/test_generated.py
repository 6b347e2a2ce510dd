"""Whatever is stated of a generated model agrees with SciPy, and little is left undecided."""

import pytest

from .run import trial

BATCH = 15


@pytest.mark.parametrize("first", range(0, 4 * BATCH, BATCH))
def test_nothing_is_false_and_little_is_undecided(first, monkeypatch):
    monkeypatch.delenv("SYMEST_DEBUG")
    found = [trial(seed) for seed in range(first, first + BATCH)]
    assert [each for each in found if each[0] in ("false", "internal error")] == []
    assert sum(outcome != "right" for outcome, _ in found) <= 3, found


# Incomplete Gamma and Beta functions in their shapes; a long decimal in an exponent; many surds in a variance;
# a second peak that is a pole of the prior; a range that other data would leave empty; a root that is not real;
# a median at an open end; a truncated mass with no value at an end of the range.
@pytest.mark.parametrize("seed", [418, 808, 898, 358, 266, 1796, 3931, 4097, 4459, 2578])
def test_what_once_failed(seed):
    assert trial(seed) == ("right", "")
