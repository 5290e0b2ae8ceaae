"""Files that a program or a person left in a release's folder. Pruning moves them to the data folder."""

import json
import posixpath
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from nnship.bundle import manifest
from nnship.bundle.application import LIBRARY_TREES
from nnship.devices.releases.extras import DATA, ENVIRONMENT
from nnship.devices.releases.shipment import OURS

RESCUED = f"{DATA}/rescued"
_NAMES_A_COMMAND = 200
# Prints each name and a NUL, with no other process.
_WALK = f"""walk() {{ for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
case $entry in ./{OURS}|*/__pycache__|{"|".join(f"./{tree}" for tree in LIBRARY_TREES)}) continue ;; esac
if [ -h "$entry" ] || [ -f "$entry" ]; then printf '%s\\0' "$entry"; elif [ -d "$entry" ]; then walk "$entry"; fi
done; }}"""


def survey_script(names: Sequence[str]) -> str:
    """Shell code, for the prefix, that prints each release's manifest and then its files."""
    each = f"cat {manifest.NAME} 2>/dev/null; printf '\\0'; walk ."
    return "\n".join([_WALK, *(f"printf '\\0/\\0'; (cd releases/{name} && {{ {each}; }})" for name in names), "true"])


def strays_in(names: Sequence[str], printed: bytes) -> dict[str, list[str]]:
    """By release, the files that its manifest does not list. With a damaged manifest, that is all of them."""
    found = {}
    for name, part in zip(names, printed.split(b"\0/\0")[1:], strict=False):
        text, _, walked = part.partition(b"\0")
        listed = {manifest.NAME, ENVIRONMENT}
        with suppress(ValueError, KeyError, TypeError):
            listed.update(json.loads(text)["files"])
        files = [each.decode(errors="surrogateescape")[2:] for each in walked.split(b"\0") if each.startswith(b"./")]
        if left := [file for file in files if file not in listed]:
            found[name] = left
    return found


def rescue_steps(name: str, files: Sequence[str]) -> list[str]:
    """Shell commands, for the prefix, that move those files of a release, and keep their paths."""
    by_folder: dict[str, list[str]] = {}
    for file in files:
        by_folder.setdefault(posixpath.dirname(file), []).append(f"./releases/{name}/{file}")
    steps = []
    for folder, paths in by_folder.items():
        target = shlex.quote(str(PurePosixPath(RESCUED, name, folder)))
        steps.append(f"mkdir -p {target}")
        for start in range(0, len(paths), _NAMES_A_COMMAND):
            steps.append(f"mv -f {shlex.join(paths[start : start + _NAMES_A_COMMAND])} {target}/")
    return steps
