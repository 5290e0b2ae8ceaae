"""Runs the command line as a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NNSHIP = [sys.executable, "-P", "-m", "nnship"]
COMPONENTS = ("nnapi-client", "delegate", "litert", "onnx", "onnxruntime")
EQUIPPED = ("--board", "rpi4", "--with", ",".join(COMPONENTS))  # the flags that name `equipped_bundle`


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*arguments, cwd, env=None, code=0, stdin=""):
    """Asserts the exit code, and that only a fault of ours shows a traceback."""
    done = subprocess.run(
        [*NNSHIP, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    assert "Traceback" not in done.stderr.replace("| Traceback", "") or code == 1  # a bar quotes a user's program
    return Ran(done.returncode, done.stdout, done.stderr)


def public_file(folder, name):
    """A public file that is not ours to commit, from the folder in NNSHIP_TEST_DATA; see docs/testing.md."""
    if not (data := os.environ.get("NNSHIP_TEST_DATA")):
        pytest.skip("NNSHIP_TEST_DATA is not set")
    if not (path := Path(data, folder, name)).exists():
        pytest.skip(f"{folder}/{name} is not in NNSHIP_TEST_DATA")
    return path.resolve()
