"""gather: all that a build downloads, in one folder. A real build in an empty cache finds out what that is."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from nnship import paths
from nnship.abi import Abi
from nnship.cache import Area, scratch
from nnship.debian.mirror import without_passwords
from nnship.devices.qemu import counting_plugin
from nnship.errors import BuildError
from nnship.fetch import gathered
from nnship.plan.plan import Plan
from nnship.progress import Progress
from nnship.workflows.application import ensure_release
from nnship.workflows.build import BuildOptions


def gather(plans: Sequence[Plan], folder: Path, options: BuildOptions, progress: Progress) -> None:
    """Adds to `folder`. It changes this process's environment meanwhile, so no other thread may build."""
    folder, objects = folder.resolve(), Area.OBJECTS.path()
    for each in (folder, objects):
        each.mkdir(parents=True, exist_ok=True)
    with scratch() as cache, _environment({"NNSHIP_CACHE": str(cache), gathered.FILLING: str(folder)}):
        Area.OBJECTS.path().symlink_to(objects)  # what was compiled before need not be again
        for plan in plans:
            ensure_release(plan, replace(options, engine="host", remote=None), progress)
            if plan.board.abi in (Abi.ARM64, Abi.ARMHF):
                counting_plugin(plan.board, progress)  # which only `bench` needs
    if (lock := paths.DATA / "requirements.lock").is_file():  # in a checkout, whose ./invoke needs them
        with progress.step("Fetching nnship's own Python packages"):
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-input", "--no-deps", "--require-hashes"]
            done = subprocess.run([*pip, "-r", lock, "-d", folder / gathered.WHEELS], capture_output=True, text=True)
        if done.returncode:
            said = without_passwords(done.stderr.strip()[-300:])
            raise BuildError(f"pip could not get the packages of {lock}: {said}", "check pip and its network settings")


@contextmanager
def _environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(changes)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
