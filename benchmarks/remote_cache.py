"""A new machine whose packages are all in a Conan remote: a real conan_server on the loopback address.

    .venv/bin/python benchmarks/remote_cache.py

The machine has the toolchain's image and the emulator, and an otherwise empty cache.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nnship import paths

sys.path.append(str(paths.DATA / "tests"))
from support.conan_server import PASSWORD, USER, conan_server

TARGET_SECONDS = 30


def nnship(task: str, folder: Path, **settings: str) -> dict:
    argv = [sys.executable, "-P", "-m", "nnship", task, "--board", "rpi4", "--json"]
    environment = os.environ | {"no_proxy": "127.0.0.1"} | {f"NNSHIP_{name}": it for name, it in settings.items()}
    return json.loads(subprocess.run(argv, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary, conan_server(Path(temporary)) as address:
        folder = Path(temporary)
        nnship("push", folder, REMOTE=address, REMOTE_USER=USER, REMOTE_PASSWORD=PASSWORD)
        shutil.copytree(paths.cache("emulator"), folder / "cache/emulator", symlinks=True)
        start = time.monotonic()
        (built,) = nnship("build", folder, REMOTE=address, CACHE=str(folder / "cache"))["bundles"]
        taken = time.monotonic() - start
    print(f"{taken:.1f} s, {len(built['compiled'])} packages compiled; the target is {TARGET_SECONDS} s and none")
    sys.exit(taken > TARGET_SECONDS or bool(built["compiled"]))


if __name__ == "__main__":
    main()
