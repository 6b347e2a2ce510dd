"""One EM iteration for a normal mixture on 100,000 points, by symest's derived updates or by scikit-learn.

Run as `mixtures.py WHO DIMENSION`, it prints the processor seconds of an iteration, the log-likelihood included.
"""

import sys
import time
import warnings

import numpy as np

ROWS, COMPONENTS, ROUNDS = 100_000, 3, 30


def problem(dimension):
    """The data, and the starting weights, means and covariances. The components overlap, so EM does not settle soon."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(COMPONENTS, dimension))
    data = np.round(centres[random.integers(COMPONENTS, size=ROWS)] + random.normal(size=(ROWS, dimension)), 4)
    return data, np.full(COMPONENTS, 1 / COMPONENTS), data[:COMPONENTS], np.array([np.eye(dimension)] * COMPONENTS)


def by_symest(data, weights, means, covariances):
    import symest
    from symest.numerics import iteration

    seconds, iterate = [], iteration.iterate

    def timed(advance, height, start, rounds):
        began = time.process_time()
        run = iterate(advance, height, start, ROUNDS)
        seconds.append((time.process_time() - began) / run.rounds)
        return run

    iteration.iterate = timed
    family = "MVN" if data.shape[1] > 1 else "Normal"
    starts = {"mu": means, "V": covariances} if data.shape[1] > 1 else {"mu": means.ravel(), "V": covariances.ravel()}
    lines = [f"z[n] ~ Categorical(p); x[n] ~ {family}(mu[z[n]], V[z[n]]); latent z; start p = [1/3, 1/3, 1/3]"]
    lines += [f"start {name} = {value.tolist()}" for name, value in starts.items()]
    symest.derive("\n".join(lines), {"x": data.squeeze()}, timeout=600)
    return seconds[0]


def by_sklearn(data, weights, means, covariances):
    from sklearn.mixture import GaussianMixture

    def fit(rounds):
        start = {"weights_init": weights, "means_init": means, "precisions_init": np.linalg.inv(covariances)}
        mixture = GaussianMixture(COMPONENTS, tol=0, reg_covar=0, max_iter=rounds, init_params="random", **start)
        began = time.process_time()
        mixture.fit(data)
        return time.process_time() - began

    warnings.simplefilter("ignore")
    fit(1)
    return (fit(ROUNDS + 1) - fit(1)) / ROUNDS


if __name__ == "__main__":
    print({"symest": by_symest, "sklearn": by_sklearn}[sys.argv[1]](*problem(int(sys.argv[2]))))
