"""The commands in docs/getting-started.md work as they are typed, and print what the page shows."""

import os
import re
import subprocess

import pytest
from support.cli import ROOT

SECTIONS = re.split(r"^## ", (ROOT / "docs/getting-started.md").read_text(), flags=re.M)[1:]


def follow(sections, folder, **environment):
    """Runs the sections' commands in one shell, in a stand-in for the checkout."""
    (folder / "nnship").mkdir(exist_ok=True)
    if not (folder / "nnship/invoke").exists():
        (folder / "nnship/invoke").symlink_to(ROOT / "invoke")
    text = "".join(sections)
    done = subprocess.run(
        ["sh", "-ec", "".join(re.findall(r"```sh\n(.*?)```", text, re.S))],
        cwd=folder / "nnship",
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout, "".join(re.findall(r"```text\n(.*?)```", text, re.S))


def verdicts(text):
    return set(re.findall(r"^PASS .*", text, re.M))


def test_the_steps_that_need_no_board(bundle, tmp_path):
    printed, shown = follow([each for each in SECTIONS if "./invoke virtual" not in each], tmp_path)
    assert verdicts(shown) and verdicts(shown) <= verdicts(printed)
    for made in ("nnship/dist/nnship-rpi4.tar.gz", "nnship/bench.html", "my-project/nnship.yaml"):
        assert (tmp_path / made).stat().st_size


@pytest.mark.full
def test_the_steps_on_the_virtual_board(bundle, nnship, tmp_path):
    own = {"NNSHIP_VIRTUAL_BOARD": str(tmp_path / "board")}
    try:
        printed, _ = follow([each for each in SECTIONS if "./invoke virtual" in each], tmp_path, **own)
    finally:
        nnship("virtual", "--stop", env=own)
    assert re.search(r"^virtual \(emulated\) .* deployed +passed", printed, re.M) and '"CpuAcc"' in printed
