"""A rule that returns something false must stop the run. The whole measurement is in `sabotage.py`."""

import multiprocessing
import subprocess
import sys
from ast import literal_eval
from pathlib import Path

import pytest

MODELS = [
    *("bernoulli", "normal", "bernoulli-information", "poisson-gamma", "student-interval", "three-tests"),
    *("em-poisson-mixture", "gibbs-normal", "mean-field", "laplace-approximation", "weighted-loss", "kalman-smoother"),
]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="each trial is a fork")
def test_corrupted_rules_stop_the_run():
    """In an interpreter of its own, since a result that another test left in a cache would hide the corruption."""
    command = [sys.executable, "-m", "tests.kernel.sabotage", "3", *MODELS]
    printed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True).stdout
    tally = literal_eval(printed.splitlines()[-1].partition(" stopped ")[0])
    assert tally["stopped"] >= 25, printed
    assert tally.keys() <= {"stopped", "harmless"}, printed
