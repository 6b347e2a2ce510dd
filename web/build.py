"""Writes the static site in which symest runs in the browser. It needs pip, Node.js and npm."""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

WEB = Path(__file__).resolve().parent
ROOT = WEB.parent
COMPILED = ("numpy", "scipy")  # which need a build for Pyodide
UNUSED = ("rich", "pyyaml")  # for terminals and lectures
# What is fetched only when a job first imports it. All else is the core.
DEFERRED = {"sympy": ("sympy",), "openpyxl": ("openpyxl", "et_xmlfile")}
RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")
FONTS = ("serif-500-roman", "serif-500-italic", "serif-700-roman", "typewriter-text-500-roman")
EXAMPLE = "x ~ Bernoulli(theta)\ntheta ~ Beta(2, 2)\nx = [1, 0, 1, 1]\nderive mmse"
WARM_UP = "x ~ Normal(mu, sigma^2); derive mle, fisher, bias"  # so that what most models import has its bytecode
MANIFEST = "site.json"


def build(target: Path, distribution: Path | None) -> None:
    """The site is made apart, so that a failure leaves the last one whole."""
    if target.exists() and not (target / MANIFEST).is_file() and (target.is_file() or any(target.iterdir())):
        sys.exit(f"{target} holds something other than this site; name a new or empty folder")
    if not shutil.which("npm"):
        sys.exit("the site's runtime and typesetter come from npm; install Node.js")
    with tempfile.TemporaryDirectory() as folder:
        work, site = Path(folder), Path(folder, "site")
        shutil.copytree(WEB / "site", site)
        modules = _from_npm(work, site)
        packages = _python_packages(work / "packages")
        examples = _examples(work, packages)
        files = _archives(packages, site) | _wheels(modules / "pyodide", distribution, site)
        sizes = {path.relative_to(site).as_posix(): path.stat().st_size for path in sorted(site.glob("py*/*"))}
        manifest = {"packages": files, "sizes": sizes, "gallery": _gallery(), "examples": examples}
        (site / MANIFEST).write_text(json.dumps(manifest, ensure_ascii=False), "utf-8")
        shutil.copytree(site, target, dirs_exist_ok=True)


def _run(*command: str | Path, folder: Path | None = None) -> None:
    subprocess.run([shutil.which(command[0]) or command[0], *command[1:]], cwd=folder, check=True)


def _pip(*arguments: str | Path) -> None:
    _run(sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments)


def _copy(files: Iterable[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copy(file, folder)


def _from_npm(work: Path, site: Path) -> Path:
    _copy([WEB / "package.json", WEB / "prepare.mjs"], work)
    _run("npm", "install", "--loglevel=error", "--ignore-scripts", "--no-audit", "--no-fund", folder=work)
    modules = work / "node_modules"
    katex, fonts = modules / "katex", modules / "computer-modern"
    _copy((modules / "pyodide" / name for name in RUNTIME), site / "pyodide")
    _copy([katex / "dist/katex.min.js", katex / "dist/katex.min.css", katex / "LICENSE"], site / "katex")
    _copy(katex.glob("dist/fonts/*.woff2"), site / "katex/fonts")
    _copy([fonts / "OFL.txt", *(fonts / f"fonts/cmu-{name}.woff2" for name in FONTS)], site / "fonts")
    return modules


def _python_packages(folder: Path) -> Path:
    """symest and its dependencies, each of which also runs without its compiled parts."""
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    pure = [each for each in needed if re.split(r"[^\w-]", each)[0] not in (*COMPILED, *UNUSED)]
    _pip("install", "--no-compile", "--no-warn-conflicts", "--target", folder, *pure)
    for source in (ROOT / "symest", WEB / "engine"):
        shutil.copytree(source, folder / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in [*folder.rglob("tests"), folder / "bin", folder / "share"]:
        shutil.rmtree(path, ignore_errors=True)
    for path in [*folder.rglob("*.so"), *folder.rglob("*.pyd"), *folder.glob("*.dist-info/RECORD")]:
        path.unlink()
    return folder


def _examples(work: Path, packages: Path) -> dict[str, Any]:
    """What the page shows while its engine loads."""
    requests = [
        {"job": "derive", "model": EXAMPLE},
        {"job": "check", "notes": (WEB / "example.md").read_text("utf-8")},
        {"job": "families"},
        {"job": "derive", "model": WARM_UP},
    ]
    (file := work / "requests.json").write_text(json.dumps(requests), "utf-8")
    _run("node", "prepare.mjs", packages, file, folder=work)
    answers = json.loads(file.read_text("utf-8"))
    if failed := [answer for answer in answers if "html" not in answer]:
        sys.exit(f"an example does not work: {failed[0]}")
    return {request["job"]: {"request": request, "answer": answer} for request, answer in zip(requests[:-1], answers)}


def _archives(packages: Path, site: Path) -> dict[str, list[str]]:
    """A module that has bytecode goes as that alone, since compiling would be most of the start-up."""
    for cached in list(packages.rglob("__pycache__/*.pyc")):
        source = cached.parents[1] / f"{cached.name.partition('.')[0]}.py"
        code = cached.read_bytes()
        source.with_suffix(".pyc").write_bytes(code[:8] + bytes(4) + code[12:])  # without the source's date
        source.unlink()
        cached.unlink()
    homes = {top: name for name, tops in DEFERRED.items() for top in tops}
    (site / "python").mkdir()
    for name in ("core", *DEFERRED):
        with zipfile.ZipFile(site / f"python/{name}.zip", "w") as archive:
            for path in sorted(path.relative_to(packages) for path in packages.rglob("*") if path.is_file()):
                if homes.get(path.parts[0], "core") == name:
                    archive.writestr(
                        zipfile.ZipInfo(path.as_posix()), (packages / path).read_bytes(), zipfile.ZIP_DEFLATED
                    )
    return {name: [f"python/{name}.zip"] for name in ("core", *DEFERRED)}


def _wheels(runtime: Path, distribution: Path | None, site: Path) -> dict[str, list[str]]:
    """The files of each compiled package, its dependencies first. Only Pyodide's full distribution has SciPy."""
    info = json.loads((runtime / "pyodide-lock.json").read_text("utf-8"))["info"]
    if distribution is None:
        platform = f"--platform=pyemscripten_{info['abi_version']}_wasm32", f"--python-version={info['python']}"
        _pip("download", "--no-deps", "--only-binary=:all:", *platform, "--dest", site / "python", "numpy")
        return {"numpy": [f"python/{wheel.name}" for wheel in site.glob("python/numpy-*.whl")], "scipy": []}
    lock = json.loads((distribution / "pyodide-lock.json").read_text("utf-8"))
    if lock["info"]["abi_version"] != info["abi_version"]:
        version = json.loads((runtime / "package.json").read_text("utf-8"))["version"]
        sys.exit(f"{distribution} is for another Pyodide; use the full distribution of version {version}")

    def files(name: str) -> list[str]:
        package = lock["packages"][name]
        return list(
            dict.fromkeys([*(file for each in package["depends"] for file in files(each)), package["file_name"]])
        )

    _copy((distribution / file for name in COMPILED for file in files(name)), site / "python")
    return {name: [f"python/{file}" for file in files(name)] for name in COMPILED}


def _gallery() -> list[dict[str, str]]:
    """Each model with the comment that it opens with."""
    entries = []
    for path in sorted((ROOT / "derivations").glob("*.model"), key=lambda path: path.stem):
        lines = path.read_text("utf-8").splitlines()
        comment = list(takewhile(lambda line: line.startswith("#"), lines))
        about = " ".join(line.lstrip("# ") for line in comment).rstrip(".")
        entries.append({"name": path.stem, "about": about, "model": "\n".join(lines[len(comment) :])})
    return entries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the site")
    parser.add_argument(
        "--pyodide", metavar="FOLDER", type=Path, help="Pyodide's full distribution, unpacked, for SciPy"
    )
    options = parser.parse_args()
    try:
        build(options.folder, options.pyodide)
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"the site was not built: {error}")


if __name__ == "__main__":
    main()
