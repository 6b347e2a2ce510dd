"""The GitHub Action's own script, run as a runner would run it."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ACTION = yaml.safe_load((Path(__file__).parents[1] / "action.yml").read_text("utf-8"))


@pytest.mark.skipif(os.name != "posix" or not shutil.which("bash"), reason="needs bash")
def test_a_wrong_step_fails_the_job_and_is_annotated(tmp_path):
    def run(**inputs):
        step = ACTION["runs"]["steps"][-1]
        given = {name: entry["default"] for name, entry in ACTION["inputs"].items()} | inputs
        variables = {name: given[value.strip("${} ").removeprefix("inputs.")] for name, value in step["env"].items()}
        script = f'symest() {{ {shlex.quote(sys.executable)} -m symest "$@"; }}\n{step["run"]}'
        done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | variables, capture_output=True)
        return done.returncode, done.stdout.decode()

    (tmp_path / "week 1.md").write_text(r"$$\hat\lambda = \bar x$$")
    (tmp_path / "slip.md").write_text("$$(a+b)^2 = a^2 + ab + b^2$$")
    status, printed = run()
    assert status == 1 and "::error file=slip.md,line=1" in printed
    assert run(paths="week 1.md\n\n")[0] == 0
    assert run(paths="week 1.md", model="x ~ Exponential(lambda)")[0] == 1
