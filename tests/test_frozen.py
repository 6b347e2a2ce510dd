import pickle
import pprint
from dataclasses import FrozenInstanceError, asdict, field, replace

import pytest

from symest.frozen import frozen


@frozen
class Pair:
    left: int
    right: int = 2
    notes: list = field(default_factory=list, compare=False)


def test_it_behaves_as_a_frozen_dataclass():
    assert Pair(1) == Pair(right=2, left=1, notes=["a"]) != Pair(1, 3)
    assert len({Pair(1), Pair(1, 2, ["a"])}) == 1 and Pair(1).notes is not Pair(1).notes
    assert repr(replace(Pair(1), right=5)) == "Pair(left=1, right=5, notes=[])"
    assert pickle.loads(pickle.dumps(Pair(1))) == Pair(1) and Pair.__match_args__ == ("left", "right", "notes")
    with pytest.raises(FrozenInstanceError):
        Pair(1).left = 2


def test_a_subclass_adds_its_fields_and_the_library_takes_it_for_a_dataclass():
    @frozen
    class Triple(Pair):
        right: int = 3
        last: int = field(default=4, repr=False)

    assert asdict(Triple(1)) == {"left": 1, "right": 3, "notes": [], "last": 4} and Triple.last == 4
    assert pprint.pformat(Triple(1), width=5).endswith("Triple(left=1, right=3, notes=[])")


@pytest.mark.parametrize("arguments, keywords", [((), {}), ((1, 2, [], 4), {}), ((1,), {"left": 1}), ((1,), {"up": 1})])
def test_wrong_arguments_are_refused(arguments, keywords):
    with pytest.raises(TypeError):
        Pair(*arguments, **keywords)
