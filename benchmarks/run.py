"""Prints symest's speed as ratios measured side by side: `python benchmarks/run.py [WORK…]`.

Every measurement is a fresh process with its bytecode compiled, so no result is cached. The exit status is 1 if a
target is missed.
"""

import argparse
import importlib.util
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
IMPORT = [sys.executable, "-c", "import sympy"]
SYMEST = [sys.executable, "-m", "symest"]
NORMAL = "x ~ Normal(mu, sigma^2)"
CLASSICAL = {
    "moments": ["x ~ Gamma(alpha, beta)", "x ~ Uniform(a, b)", "x ~ Laplace(0, s)"],
    "umvue": ["x ~ Poisson(l); tau = exp(-l)", "x ~ Uniform(0, theta)", "x ~ Normal(mu, v)"],
    "interval": ["x ~ Normal(mu, v)", "x ~ Uniform(0, theta)", "x ~ Exponential(l)"],
    "test": ["x ~ Poisson(l); test l = 1.2", "x ~ Normal(mu, v); test mu = 0", "x ~ Normal(mu, 4); test mu <= 0"],
}
MIXTURE = "z[n] ~ Categorical(p); latent z; x[n] ~ "
HIDDEN = {
    "EM, a Poisson mixture": MIXTURE + "Poisson(l[z[n]])",
    "EM, a normal mixture": MIXTURE + "Normal(mu[z[n]], v[z[n]])",
    "EM, a mixture of normal vectors": MIXTURE + "MVN(mu[z[n]], Sigma[z[n]])",
    "Gibbs, a normal sample": "x ~ Normal(mu, v); mu ~ Normal(m, s); v ~ InverseGamma(a, b); derive gibbs",
    "the Kalman smoother": "z[0] ~ Normal(m, s); z[t] ~ Normal(a*z[t-1], q); y[t] ~ Normal(c*z[t], r); latent z; "
    "known m, s, a, q, c, r; derive smoother",
}


def seconds(command):
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, encoding="utf-8")
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stderr}")
    return time.perf_counter() - start


def ratio(command, baseline=IMPORT, repeats=5):
    """The median over pairs run in turn, so that a change in load falls on both."""
    return statistics.median(seconds(command) / seconds(baseline) for _ in range(repeats))


def own_clock(script, who, work):
    return json.loads(subprocess.check_output([sys.executable, ROOT / "benchmarks" / script, who, work]))


def against_peer(work, peer, repeats, script):
    pairs = ((own_clock(script, "symest", work), own_clock(script, peer, work)) for _ in range(repeats))
    return statistics.median(ours / theirs for ours, theirs in pairs)


def deriving(model, repeats=3):
    """Against the import. It is infinite unless everything is decided, since giving up is quick."""
    command = [*SYMEST, "derive", model]
    output = subprocess.run([*command, "--to", "json"], capture_output=True, encoding="utf-8").stdout
    if not output or any(result["status"] == "undecided" for result in json.loads(output)["results"].values()):
        return float("inf")
    return ratio(command, repeats=repeats)


def table(folder, rows):
    draws, path = random.Random(0), folder / f"{rows}.csv"
    path.write_text("x\n" + "".join(f"{draws.gauss(170, 8):.4f}\n" for _ in range(rows)))
    return [*SYMEST, "derive", NORMAL, "--data", path]


def vectors(folder, rows):
    """With all the digits of a float, as pandas writes them."""
    draws, path = random.Random(0), folder / "vectors.csv"
    with path.open("w") as file:
        file.write("x1,x2,x3,x4,x5\n")
        file.writelines(",".join(repr(draws.gauss(0, 1)) for _ in range(5)) + "\n" for _ in range(rows))
    return [*SYMEST, "derive", "x ~ MVN(mu, Sigma)", "--data", path, "--timeout", "600"]


def peak_megabytes(command):
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    return os.wait4(child.pid, 0)[2].ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


# Each work yields what was measured, the figure, its unit, and its target: the most that it may be, or `AtLeast`.


class AtLeast(float):
    pass


def start(folder, options):
    coin = "x ~ Bernoulli(theta); theta ~ Uniform(0, 1); x = [1, 0, 1, 1]"
    yield "derive, Bernoulli", deriving("x ~ Bernoulli(theta)", 9), "× import sympy", 1.7
    yield "derive, the coin", deriving(coin, 9), "× import sympy", 1.7


def peers(folder, options):
    """Our speed over the peer's. Each problem's time is its median over seven rounds, in which all take turns."""
    names = {"sympy": "SymPy", **({"maxima": "Maxima"} if shutil.which("maxima") else {})}
    for work, least in (("estimates", 1.2), ("evidence", 5)):
        rounds = [{who: own_clock("peers.py", who, work) for who in ("symest", *names)} for _ in range(7)]
        times = {who: list(map(statistics.median, zip(*(each[who] for each in rounds)))) for who in rounds[0]}
        for who, name in names.items():
            ours, theirs, unit = times["symest"], times[who], f"× {name}'s speed"
            target = AtLeast(least) if who == "sympy" else None
            yield f"{work}, all {len(ours)} problems", sum(theirs) / sum(ours), unit, target
            yield f"{work}, the median problem", statistics.median(b / a for a, b in zip(ours, theirs)), unit, None


def regression(folder, options):
    mean = " + ".join(f"b{k}*x{k}[n]" for k in range(1, 11))
    yield "regression on 10 named covariates", deriving(f"y[n] ~ Normal(b0 + {mean}, v)"), "× import sympy", 10


def classical(folder, options):
    """The typical model of each goal is the median of three."""
    for goal, models in CLASSICAL.items():
        figure = statistics.median(deriving(f"{model}; derive {goal}") for model in models)
        yield f"{goal}, a typical model", figure, "× import sympy", 5


def slowest(folder, options):
    """Of the reference models, each with its data and, where it has a general formula, again without."""
    script = "import sys, symest\nfor name in sys.argv[1:]: symest.derive(open(name).read()).to_dict()"
    commands = {}
    for case in json.loads((ROOT / "tests" / "reference" / "models.json").read_text("utf-8")):
        if "expect" in case:
            values = "".join(f"\n{name} = {json.dumps(value)}" for name, value in case["data"].items())
            general = any("general" in expected for expected in case["expect"].values())
            paths = [folder / f"{case['id']}{suffix}.model" for suffix in ("", "-general")[: 1 + general]]
            for path, text in zip(paths, (case["model"] + values, case["model"])):
                path.write_text(text)
            commands[case["id"]] = [sys.executable, "-c", script, *paths]
    name = max(commands, key=lambda name: seconds(commands[name]))
    yield f"the slowest of {len(commands)} models ({name})", ratio(commands[name], repeats=3), "× import sympy", 15


def check(folder, options):
    pages = sorted(options.pages.glob("*.md"))
    times = {page: seconds([*SYMEST, "check", page]) for page in pages}
    typical = sorted(pages, key=times.get)[len(pages) // 2]
    yield f"check, the median of {len(pages)} pages", ratio([*SYMEST, "check", typical]), "× import sympy", 3
    share = seconds([*SYMEST, "check", *pages]) / sum(times.values())
    yield f"check, all at once on {os.cpu_count()} cores", share, "× one by one", None
    commands = []
    for count in (40, 4):
        (copies := folder / f"{count} pages").mkdir()
        for k in range(count):
            shutil.copy(typical, copies / f"{k}.md")
        commands.append([*SYMEST, "check", copies])
    yield "check, 40 pages", ratio(*commands, repeats=3), "× 4 pages", 12
    for count in (20, 2):
        (folder / f"{count}.md").write_text("\n\n".join([typical.read_text("utf-8")] * count), "utf-8")
    long, short = ([*SYMEST, "check", folder / f"{count}.md"] for count in (20, 2))
    yield "check, one file of 20 pages", ratio(long, short, repeats=3), "× 2 pages", 12


def rows(folder, options):
    million = table(folder, 1_000_000)
    yield "a million rows", ratio(million, table(folder, 100_000), repeats=3), "× 100,000 rows", 12
    yield "a million rows", ratio(million, repeats=3), "× import sympy", 20
    if hasattr(os, "wait4"):
        yield "a million rows", peak_megabytes(million), "MB at the peak", 500
        yield "a million rows of 5-vectors", peak_megabytes(vectors(folder, 1_000_000)), "MB at the peak", 500


def hidden(folder, options):
    for what, model in HIDDEN.items():
        yield f"{what}, with no data", deriving(model), "× import sympy", 8


def em(folder, options):
    for dimension in ("1", "5") if importlib.util.find_spec("sklearn") else ():
        figure = against_peer(dimension, "sklearn", 3, "mixtures.py")
        yield f"an EM iteration, 100,000 points in {dimension}-d", figure, "× scikit-learn", 3


def watch(folder, options):
    """From saving a change to a lecture's prose until its Markdown is written."""
    shutil.copytree(ROOT / "derivations" / "course", course := folder / "course")
    source, output = course / "likelihood.md", folder / "notes.md"
    command = [*SYMEST, "build", source, "-o", output, "--watch"]
    text, ratios = source.read_text("utf-8"), []

    def wait_for(words):
        while not (output.exists() and words in output.read_text("utf-8")):
            if child.poll() is not None:
                sys.exit("the watching build has ended")
            time.sleep(0.005)

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
        try:
            wait_for("$$")
            for k in range(7):
                time.sleep(3)  # an author's pause, in which their own formulas are checked
                baseline, start = seconds(IMPORT), time.perf_counter()
                source.write_text(f"{text}\nChange {k}.\n", "utf-8")
                wait_for(f"Change {k}.")
                ratios.append((time.perf_counter() - start) / baseline)
        finally:
            child.terminate()
    yield "a rebuild under --watch, nine blocks", statistics.median(ratios), "× import sympy", 1


WORKS = {work.__name__: work for work in (start, peers, regression, classical, hidden, slowest, check, rows, em, watch)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"{', '.join(WORKS)} (default: all)")
    parser.add_argument("--pages", type=Path, default=ROOT / "derivations", help="a folder of Markdown pages to check")
    options, missed = parser.parse_args(), False
    if unknown := set(options.works) - WORKS.keys():
        parser.error(f"no such work: {', '.join(sorted(unknown))}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "symest"], check=True)
    seconds([*SYMEST, "derive", NORMAL])
    print(f"import sympy takes {statistics.median(seconds(IMPORT) for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.works or WORKS:
            for what, figure, unit, target in WORKS[name](Path(folder), options):
                verdict = ""
                if target is not None:
                    side, met = (
                        ("least", figure >= target) if isinstance(target, AtLeast) else ("most", figure <= target)
                    )
                    verdict, missed = f"at {side} {target:g}: {'met' if met else 'MISSED'}", missed or not met
                print(f"{what:52}{figure:7.3g} {unit:22}{verdict}".rstrip(), flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
