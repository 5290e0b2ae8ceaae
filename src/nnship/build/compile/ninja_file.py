"""The Ninja file that compiles batches."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from nnship.build.compile import prelude
from nnship.build.compile.batches import BATCH_FOLDER, Batch
from nnship.build.compile.prelude import Prelude

# A precompiled header is some 70 MB, which a remote engine would send back.
_RUN = f'ninja -f compile.ninja "$@"; code=$?; rm -f {BATCH_FOLDER}/*.gch; exit $code'
_LOG = ".ninja_log"


def write_ninja_file(batches: Sequence[Batch], preludes: Mapping[str, Prelude], folder: Path) -> list[str]:
    """Writes the file, and returns the command that runs it. Each step's description is the file that it makes."""
    (folder / BATCH_FOLDER).mkdir(exist_ok=True)
    (folder / _LOG).unlink(missing_ok=True)
    lines = ["rule compile", "  command = $line", "  description = $object"]
    used = {batch.object: preludes[batch.object] for batch in batches if batch.text and batch.object in preludes}
    for each in {each.header: each for each in used.values()}.values():
        (folder / each.header).write_text(prelude.TEXT)
        made = f"{each.header}.gch"
        line = shlex.join([*each.command, "-w", "-MD", "-x", "c++-header", each.header, "-o", made])
        # The batches then read the text, and any error is reported as theirs.
        lines += _step(made, f"{line} >/dev/null 2>&1 || rm -f {made}")
    # Heaviest first, so that no core idles at the end.
    for batch in sorted(batches, key=lambda batch: -batch.weight):
        if batch.text:
            (folder / batch.source).write_text(batch.text)
        (folder / batch.object).unlink(missing_ok=True)
        after = [f"{used[batch.object].header}.gch"] if batch.object in used else []
        # ccache must learn of the headers inside the precompiled one.
        dependencies = ["-MD", "-fpch-deps"] if after else ["-MD"]
        line = shlex.join(["ccache", *batch.members[0].command, *dependencies, "-c", batch.source, "-o", batch.object])
        lines += _step(batch.object, line, *after)
    (folder / "compile.ninja").write_text("\n".join(lines) + "\n")
    return ["sh", "-c", _RUN, "sh"]


def step_seconds(folder: Path) -> dict[str, float]:
    """The wall time of each step that the latest run finished, by the file that it made."""
    lines = (folder / _LOG).read_text(errors="replace") if (folder / _LOG).exists() else ""
    steps = re.findall(r"^(\d+)\t(\d+)\t\d+\t(.*)\t\w+$", lines, re.M)
    return {name: (int(end) - int(start)) / 1000 for start, end, name in steps}


def _step(output: str, line: str, *after: str) -> list[str]:
    name = re.sub(r"([$ :])", r"$\1", output)
    return [f"build {name}: compile || {' '.join(after)}", f"  line = {line.replace('$', '$$')}", f"  object = {name}"]
