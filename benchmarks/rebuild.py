"""A one-line change in a local checkout of Arm NN, from saving the file to a bundle that has passed.

    .venv/bin/python benchmarks/rebuild.py

The line is in Network.cpp, the largest source file of the library.
"""

import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nnship.boards.catalog import load_profile
from nnship.build import sources
from nnship.plan.plan import make_plan
from nnship.progress import SILENT

TARGET_SECONDS = 120
LINE = "Invoked Optimize with no backends specified"


def build(folder: Path) -> float:
    start = time.monotonic()
    subprocess.run([sys.executable, "-P", "-m", "nnship", "build", "--board", "mine.yaml"], cwd=folder, check=True)
    return time.monotonic() - start


def main() -> None:
    (pinned,) = [source for source in make_plan(load_profile("rpi4")).sources if source.name == "armnn"]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        edited = shutil.copytree(sources.fetch(pinned, "bookworm", SILENT), folder / "armnn") / "src/armnn/Network.cpp"
        (folder / "mine.yaml").write_text("schema: 1\nextends: rpi4\narmnn_source: armnn\n")
        build(folder)
        edited.write_text(edited.read_text().replace(LINE, f"{LINE} {secrets.token_hex(4)}"))
        taken = build(folder)
    print(f"rebuilt in {taken:.0f} s; the target is under {TARGET_SECONDS}")
    sys.exit(taken >= TARGET_SECONDS)


if __name__ == "__main__":
    main()
