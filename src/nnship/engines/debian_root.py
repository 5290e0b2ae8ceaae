"""A Debian root file system, made from packages with no root. No package's script is run."""

import platform
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from nnship import archives
from nnship.debian import debs
from nnship.debian.control import read_control
from nnship.debian.loader import loader_command
from nnship.engines.packages import DebianPackages, downloaded
from nnship.files import temporary_directory

_MERGED = ("bin", "sbin", "lib", "lib64")


def unpack_root(root: Path, suite: str, packages: Sequence[str], architecture: str, left_out: re.Pattern[str]) -> str:
    """Unpacks the packages and all that they depend on, with a merged /usr. Returns dpkg's status file for them."""

    def place(name: str) -> str | None:
        if name in _MERGED:
            return None
        name = f"usr/{name}" if name.split("/")[0] in _MERGED else name
        return None if left_out.search(name) else name

    with downloaded(suite, packages, architecture) as files:
        for deb in files:
            with debs.contents(deb) as archive:
                archives.extract(archive, root, place)
        status = "".join(f"{read_control(deb).text.strip()}\nStatus: install ok installed\n\n" for deb in files)
    for name in _MERGED:
        if (root / "usr" / name).is_dir():
            (root / name).symlink_to(f"usr/{name}")
    return status


def compile_python_library(root: Path, suite: str, version: str) -> None:
    """Does what Python's install script would, with the same Python built for this host. Else every start compiles."""
    with temporary_directory() as folder:
        DebianPackages(suite, [f"python{version}-minimal"]).unpack(host := Path(folder))
        python = [*loader_command(host, folder, platform.machine()), f"{host}/usr/bin/python{version}"]
        options = ("-q", "--invalidation-mode", "unchecked-hash", "-s", str(root), "-p", "/")
        argv = [*python, "-B", "-S", "-m", "compileall", *options, str(root / f"usr/lib/python{version}")]
        subprocess.run(
            argv, env={"PYTHONHOME": str(root / "usr"), "PYTHONHASHSEED": "0"}, capture_output=True, check=True
        )
