import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

import symest
from symest.cli import main

COIN = "x ~ Bernoulli(theta); x = [1, 0, 1, 1]"
SLIP = "Let\n$$\\ell(p) = k \\log p + (n-k) \\log(1-p)$$\nThen\n$$\\ell'(p) = \\frac{k}{p} + \\frac{n-k}{1-p}$$\n"
SOUND = SLIP.replace("{p} +", "{p} -")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        return main(arguments), *capsys.readouterr()

    return run


def process(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "symest", *arguments], stderr=subprocess.PIPE, **options)


def test_text_a_file_and_standard_input_are_the_same_model(run, tmp_path):
    (tmp_path / "coin.model").write_text(COIN)
    markdown = symest.derive(COIN).to_markdown()
    assert run("derive", COIN) == run("derive", "coin.model") == run("derive", "-", stdin=COIN) == (0, markdown, "")


def test_json_is_to_dict(run):
    assert json.loads(run("derive", COIN, "--to", "json")[1]) == symest.derive(COIN).to_dict()


def test_the_ending_implies_the_format(run, tmp_path):
    assert run("derive", COIN, "-o", "coin.tex") == (0, "", "")
    assert "\\documentclass" in (tmp_path / "coin.tex").read_text()


def test_a_column_of_another_name(run, tmp_path):
    (tmp_path / "tosses.csv").write_text("trial,head\n1,1\n2,0\n3,1\n4,1\n")
    out = run("derive", "x ~ Bernoulli(p)", "--data", "tosses.csv", "--column", "x=head", "--to", "json")[1]
    assert json.loads(out)["results"]["mle.p"]["value"] == 0.75


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["derive", "x ~ Bernouli(theta)"], "Bernoulli"),
        (["derive", "coin.modle"], "coin.modle"),
        (["derive", ""], "model"),
        (["derive", COIN, "-o", "coin.xyz"], ".xyz"),
        (["derive", COIN, "--data", "absent.csv"], "absent.csv"),
        (["derive", COIN, "--column", "x=head"], "--data"),
        (["derive", COIN, "--timeout", "0"], "positive"),
        (["derive", COIN, "--timeout", "nan"], "positive"),
        (["derive", "kept.md", "-o", "kept.md"], "overwritten"),
        (["derive", "x ~ Bernoulli(theta); x = [2]", "-o", "kept.md"], "2"),
        (["check"], "-e"),
        (["check", "absent.md"], "absent.md"),
        (["check", "kept.md", "--model", "x ~"], "x ~"),
        (["build", "absent.md"], "absent.md"),
        (["build", "kept.md", "--check"], "-o"),
    ],
)
def test_bad_input_gets_one_message_and_damages_nothing(run, tmp_path, arguments, cause):
    (tmp_path / "kept.md").write_text("kept")
    status, out, error = run(*arguments)
    assert (status, out, error.count("symest: ")) == (2, "", 1)
    assert cause in error
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept.md", "kept")]


def test_check_reports_the_place_a_counterexample_and_a_correction(run, tmp_path):
    (tmp_path / "notes.md").write_text(SLIP)
    status, out, _ = run("check", "notes.md")
    place, _, witness, correction, summary = out.splitlines()
    assert status == 1 and place.startswith("notes.md:4: wrong: ") and witness.startswith("  at ")
    assert correction.replace(" ", "") == r"didyoumean\frac{k}{p}-\frac{n-k}{1-p}?"
    assert summary == "2 steps: 1 wrong, 1 given, 0 unchecked"
    assert json.loads(run("check", "notes.md", "--format", "json")[1]) == {
        "files": [symest.check("notes.md").to_dict()]
    }


def test_check_says_when_nothing_was_checked(run):
    assert run("check", "-", stdin="$$y = a x$$")[:2] == (
        0,
        "1 step: 0 wrong, 1 given, 0 unchecked; nothing was checked\n",
    )


def test_verbose_lists_every_step(run):
    out = run("check", "-v", "-", stdin=SOUND)[1]
    kinds = [line.split(": ")[1] for line in out.splitlines() if line.startswith("-:")]
    assert kinds in (["symbol"] * 4 + ["given", "proved"], ["symbol"] * 4 + ["given", "sampled"])


def test_a_folder_is_checked_in_order_past_an_unreadable_file(run, tmp_path):
    (tmp_path / "course" / ".hidden").mkdir(parents=True)
    for name, text in {"b.md": SLIP, "a.Rmd": SOUND, "c.ipynb": "{", ".hidden/d.md": SLIP, "e.py": SLIP}.items():
        (tmp_path / "course" / name).write_text(text)
    status, out, error = run("check", "course", "--format", "json")
    assert [os.path.basename(file["path"]) for file in json.loads(out)["files"]] == ["a.Rmd", "b.md"]
    assert status == 2 and "c.ipynb" in error


def test_an_annotation_keeps_the_authors_text_as_text(run, tmp_path):
    (tmp_path / "a,b%.md").write_text("$$\n1 + 1 = 3\n$$\n")
    annotation, _ = run("check", "a,b%.md", "--format", "github")[1].splitlines()
    assert annotation.startswith("::error file=a%2Cb%25.md,line=2,endLine=2,title=wrong step::")


def test_a_closed_pipe_ends_quietly():
    with process("derive", COIN, stdout=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe, to know when the command is waiting")
def test_an_interrupt_ends_quietly(tmp_path):
    os.mkfifo(pipe := tmp_path / "waiting.model")
    with (
        process("derive", pipe, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child,
        open(pipe, "w"),
    ):
        time.sleep(0.1)
        child.send_signal(signal.SIGINT)
        assert (child.stderr.read(), child.wait()) == (b"", 130)


def test_the_common_path_imports_nothing_heavy():
    script = (
        "import sys, symest\n"
        "for prior in '', '; theta ~ Uniform(0, 1)': symest.derive(sys.argv[1] + prior).to_markdown()\n"
        "print(*{'numpy', 'scipy', 'matplotlib', 'rich'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script, COIN]).strip() == b""


@pytest.mark.parametrize("module", ["argparse", "dataclasses", "typing", "sympy"])
def test_an_interrupt_during_start_up_ends_quietly(module):
    script = (
        "import sys\n"
        "class Interrupt:\n"
        "    def find_spec(self, name, *_):\n"
        f"        if name == {module!r}: raise KeyboardInterrupt\n"
        f"sys.modules.pop({module!r}, None); sys.meta_path.insert(0, Interrupt())\n"
        "from symest.cli import run; sys.exit(run())"
    )
    done = subprocess.run([sys.executable, "-c", script, "derive", COIN], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_the_package_works_from_the_root_of_a_clone_with_nothing_installed(tmp_path):
    """A copy of its folder alone, so that no file outside it is needed."""
    shutil.copytree(os.path.dirname(symest.__file__), tmp_path / "symest")
    script = f"import symest; print(symest.__file__, symest.derive({COIN!r}).to_markdown())"
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", script], cwd=tmp_path, encoding="utf-8")
    assert str(tmp_path) in printed and "0.75" in printed


def test_text_is_not_written_under_the_name_of_a_pdf(tmp_path):

    assert main(["derive", "x ~ Poisson(a)", "--to", "tex", "-o", str(tmp_path / "notes.pdf")]) == 2
    assert not list(tmp_path.iterdir())


def test_what_the_command_leaves_of_sympy_unloaded_is_there_when_asked_for():
    script = (
        "import sys; from symest.cli import main; main(['derive', sys.argv[1]])\n"
        "assert 'sympy.combinatorics.polyhedron' not in sys.modules\n"
        "from sympy.combinatorics import SymmetricGroup, cube\n"
        "assert SymmetricGroup(4).order() == 24 and cube.size == 8"
    )
    subprocess.run([sys.executable, "-c", script, COIN], check=True, capture_output=True)


@pytest.mark.parametrize("before", [True, False])
def test_what_is_to_be_done_at_exit_is_done(before):
    duty = "atexit.register(print, 'done', end='')"
    lines = ["import atexit, sys", "from symest.cli import run", duty * before, "status = run()", duty * (not before)]
    script = "\n".join([*lines, "sys.exit(status)"])
    done = subprocess.run([sys.executable, "-c", script, "derive", "x ~"], capture_output=True)
    assert (done.returncode, done.stdout) == (2, b"done")
