"""Generated models against SciPy. To run the first 5,000, from the root of the project:

python -m tests.generated.run 5000 [FIRST SEED] [PROCESSES] [STEP]

The seed modulo 32 fixes the kind of model, so a step of 32 keeps to one kind.
"""

import multiprocessing
import os
import sys
import warnings
from collections import Counter

import symest

from .arrays import categories, covariance
from .course import conditional_and_laplace, em, likelihood_ratio, mean_field, smoother
from .maxima import incomplete, maximum
from .posteriors import decision, posterior, several_modes
from .vectors import logistic, normal_vectors, regression

COMMON = [*[maximum] * 5, *[posterior] * 3, regression, logistic, normal_vectors]
KINDS = [*COMMON, em, conditional_and_laplace, likelihood_ratio, smoother]
KINDS += [*COMMON, several_modes, decision, incomplete, mean_field, covariance, categories]


def trial(seed, kind=None):
    """`right`, `undecided`, `refused`, `false` or `internal error`, and the particulars."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        case = (kind or KINDS[seed % len(KINDS)])(seed)
        try:
            found = symest.derive(case.text, timeout=120).to_dict()
        except symest.SymestError as error:
            return "refused", f"{case.text}: {error}"
        if faults := [each for each in found["warnings"] if "fault in symest" in each or "algebra failed" in each]:
            return "internal error", f"{case.text}: {faults[0]}"
        if lost := [key for key in case.keys if key not in found["results"]]:
            return "undecided", f"{case.text}: no result for {lost}"
        if fault := case.fault(found["results"]):
            return "false", f"{case.text}: {fault}"
    reasons = [result["reason"] for key in case.keys if (result := found["results"][key])["status"] == "undecided"]
    return ("undecided", f"{case.text}: {reasons[0]}") if reasons else ("right", "")


if __name__ == "__main__":
    count, first, processes, step = [*map(int, sys.argv[1:]), *(5000, 0, os.cpu_count(), 1)[len(sys.argv) - 1 :]]
    seeds, tally = range(first, first + count * step, step), Counter()
    with multiprocessing.Pool(processes, maxtasksperchild=50) as pool:
        for seed, (outcome, particulars) in zip(seeds, pool.imap(trial, seeds)):
            tally[outcome] += 1
            if outcome != "right":
                print(f"{seed} {outcome}: {particulars}", flush=True)
    print(dict(tally))
    sys.exit(tally["false"] + tally["internal error"] > 0 or tally["undecided"] > 0.08 * count)
