"""Copying files to and from the folder on a board that outlives its releases."""

import os
import posixpath
import secrets
import shlex
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from shlex import quote

from nnship import archives
from nnship.devices.releases.extras import DATA
from nnship.devices.remote import RemoteDevice
from nnship.devices.tar_stream import tar_stream
from nnship.errors import DeviceError, InputError
from nnship.files import temporary_directory

_NAMES_A_COMMAND = 200


def inner_name(flag: str, text: str) -> str:
    """A path below the data folder, or `.` for the folder itself."""
    name = posixpath.normpath(text)
    if not text or name.split("/")[0] in ("", "..", "~"):
        raise InputError(
            f"--{flag}: '{text}' is not inside the data folder", "give a path such as pictures/a.png, or ."
        )
    return name


def files_to_put(paths: Sequence[Path], folder: str) -> dict[str, Path]:
    """Each file with its name below the data folder. A folder keeps its own name, and links are followed."""
    found: dict[str, Path] = {}
    for path in paths:
        walked = [Path(parent, name) for parent, _, names in os.walk(path, followlinks=True) for name in names]
        if path.is_dir() and not walked:
            raise InputError(f"--put: {path} holds no file", "check the path")
        for file in sorted(walked) or [path]:
            if not file.is_file():
                raise InputError(f"--put: there is no file {file}", "check the path")
            name = posixpath.normpath(posixpath.join(folder, path.name.removeprefix(".."), file.relative_to(path)))
            if found.setdefault(name, file.resolve()) != file.resolve():
                raise InputError(f"--put: {found[name]} and {file} would both be {name}", "copy them to two folders")
    return found


def put_files(device: RemoteDevice, prefix: str, files: Mapping[str, Path]) -> None:
    """Each file appears whole, by a rename, so a program that watches a folder never reads half of one."""
    incoming, by_folder = f".incoming-{secrets.token_hex(6)}", dict[str, list[str]]()
    for name in files:
        by_folder.setdefault(f"./{posixpath.dirname(name)}", []).append(f"{incoming}/{name}")
    steps = [f"mkdir {incoming}", f"tar -xmf - -C {incoming}", "sync -f . 2>/dev/null || sync"]
    for folder, names in by_folder.items():
        steps.append(f"mkdir -p {quote(folder)}")
        for start in range(0, len(names), _NAMES_A_COMMAND):
            steps.append(f"mv -f {shlex.join(names[start : start + _NAMES_A_COMMAND])} {quote(folder)}")
    data = quote(f"{prefix}/{DATA}")
    work = "\n".join(["(set -e", *steps, ")"])
    script = f"mkdir -p {data} && cd {data} || exit 1\ntrap '' PIPE HUP\n{work}\ncode=$?; rm -rf {incoming}; exit $code"
    device.script(script, "copy the files", tar_stream(files))


def get_files(device: RemoteDevice, prefix: str, names: Sequence[str], local: Path) -> dict[str, int]:
    """Copies files or folders to the same names below `local`, with their times. Returns each file's size."""
    data, members = f"{prefix}/{DATA}", shlex.join(f"./{name}" for name in names)
    check = f"cd {quote(data)} 2>/dev/null || {{ echo ./; exit 0; }}\n"
    check += f'for it in {members}; do [ -e "$it" ] || echo "$it"; done'
    if lacking := device.script(check, "look for the files").decode(errors="replace").splitlines():
        raise InputError(
            f"{device.name} has no {posixpath.normpath(posixpath.join(data, lacking[0]))}",
            "list the folder with: run -- sh -c 'ls -R \"$NNSHIP_DATA\"'",
        )
    # GNU tar exits 1 for a file that grows while it is read, as a log does. BusyBox exits 1 for an error.
    send = f"tar -cf - {members} || {{ [ $? = 1 ] && tar --version 2>/dev/null | grep -q GNU; }}"
    local.mkdir(parents=True, exist_ok=True)
    with temporary_directory(local) as temporary:
        archive, unpacked = Path(temporary, "archive"), Path(temporary, "files")
        with archive.open("wb") as file:
            device.script(f"cd {quote(data)} || exit 1\n{send}", "fetch the files", output=file.write)
        try:
            archives.extract_file(archive, unpacked)
            with tarfile.open(archive) as listing:
                times = {posixpath.normpath(each.name): each.mtime for each in listing if each.isfile() or each.islnk()}
        except archives.DAMAGE as error:
            raise DeviceError(f"{device.name} sent what cannot be unpacked: {error}", "fetch less at once") from None
        sizes = {name: (unpacked / name).lstat().st_size for name in times if not name.startswith(".incoming-")}
        for name in sizes:
            os.utime(unpacked / name, (times[name], times[name]), follow_symlinks=False)
            (local / name).parent.mkdir(parents=True, exist_ok=True)
            (unpacked / name).replace(local / name)
    return sizes
