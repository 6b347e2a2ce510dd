import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from symest import LimitError
from symest.limits import seldom_collecting, time_limit


def spin():
    with time_limit(0.05):
        while True:
            try:
                sum(range(1000))
            except Exception:
                continue


def test_an_endless_loop_is_stopped():
    with pytest.raises(LimitError, match="--timeout"):
        spin()


def test_the_limit_holds_in_a_thread():
    with ThreadPoolExecutor(1) as pool, pytest.raises(LimitError):
        pool.submit(spin).result()


def test_nothing_is_raised_once_the_block_has_ended():
    with time_limit(0.5):
        finished = True
    for _ in range(70):
        time.sleep(0.01)
    assert finished


@pytest.mark.parametrize("seconds", [0, -1, float("nan")])
def test_the_limit_is_a_positive_number(seconds):
    with pytest.raises(LimitError, match="positive"), time_limit(seconds):
        pass


def test_cycles_whose_collection_is_put_off_do_not_pile_up():
    class Knot:
        pass

    with seldom_collecting():
        knot = Knot()
        knot.itself, gone = knot, weakref.ref(knot)
        del knot
    for _ in range(1000):
        with seldom_collecting():
            for _ in range(20_000):
                (loop := []).append(loop)
        if gone() is None:
            break
    assert gone() is None
