"""The package as users install it, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from support.cli import NNSHIP, ROOT

TASKS = """
from invoke import Collection, task
from nnship.commands.program import namespace as nnship

@task
def release(context):
    nnship["boards"](context)
    print("and then ours")

namespace = Collection(release, arm=nnship)
"""


def run(*argv, cwd, **environment):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | environment
    done = subprocess.run(list(map(str, argv)), cwd=cwd, env=clean, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout


def builds_and_smokes(folder, bundle):
    program = folder / "environment/bin/nnship"
    (built,) = json.loads(run(program, "build", "--board", "rpi4", "--json", cwd=folder))["bundles"]
    assert built["sha256"] == bundle.sha256
    assert json.loads(run(program, "smoke", "--board", "rpi4", "--json", cwd=folder))["ok"]
    where = run(folder / "environment/bin/python", "-c", "import nnship.paths as p; print(p.DATA)", cwd=folder)
    assert where.startswith(str(folder))


def test_a_wheel_holds_all_that_a_build_needs(bundle, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "--without-pip", "environment", cwd=tmp_path)
    python = tmp_path / "environment/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"), cwd=tmp_path)
    # The dependencies are borrowed, which the next test does not do.
    (site,) = tmp_path.glob("environment/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    builds_and_smokes(tmp_path, bundle)


@pytest.mark.full
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_pip_alone_makes_a_clean_environment_that_compiles(origin, bundle, tmp_path):
    run(sys.executable, "-m", "venv", "environment", cwd=tmp_path)
    pip = (tmp_path / "environment/bin/python", "-m", "pip", "--quiet")
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
    run(*pip, "install", next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"), cwd=tmp_path)
    builds_and_smokes(tmp_path, bundle)
    # A flag that no earlier build had makes it run the recipes too.
    (tmp_path / "mine.yaml").write_text(
        f"schema: 1\nextends: rpi4\nlinker_flags: -Wl,--defsym=at_{os.getpid()}_{origin}=0\n"
    )
    built = json.loads(
        run(tmp_path / "environment/bin/nnship", "build", "--board", "mine.yaml", "--json", cwd=tmp_path)
    )
    assert "armnn" in [each["package"] for each in built["bundles"][0]["compiled"]]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(("typed", "offered"), [("bu", "build"), ("build --gl", "--glibc")])
def test_bash_completes_tasks_and_flags(typed, offered, tmp_path):
    script = f"""nnship() {{ "$0" {" ".join(NNSHIP[1:])} "$@"; }}
        source <(nnship --print-completion-script bash)
        COMP_WORDS=(nnship {typed})
        $(complete -p nnship | sed 's/.*-F \\([^ ]*\\).*/\\1/') nnship {typed.split()[-1]}
        echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script, NNSHIP[0], cwd=tmp_path).split() == [offered]


def test_a_teams_own_tasks_can_import_the_collection(tmp_path):
    (tmp_path / "tasks.py").write_text(TASKS)
    assert json.loads(run(sys.executable, "-m", "invoke", "arm.show", "--board", "rpi4", "--json", cwd=tmp_path))["ok"]
    printed = run(sys.executable, "-m", "invoke", "release", cwd=tmp_path)
    assert "Raspberry Pi 4" in printed and printed.endswith("and then ours\n")
