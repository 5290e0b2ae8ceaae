"""The folder of releases on a board. docs/devices.md has its layout."""

import json
import posixpath
import re
import secrets
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from shlex import quote
from typing import cast

from nnship.bundle import manifest
from nnship.bundle.application import LIBRARY_TREES
from nnship.devices.releases import strays
from nnship.devices.releases.extras import ENVIRONMENT, RECORD, SUMS, VERIFIED, VERIFY, extras
from nnship.devices.releases.history import FORMAT, NAME, History, Release, is_whole
from nnship.devices.releases.lock import CLAIMS, board_lock
from nnship.devices.releases.shipment import OURS, Shipment
from nnship.devices.remote import RemoteDevice
from nnship.devices.scripts import load_script
from nnship.devices.tar_stream import gzipped, tar_stream
from nnship.errors import DeviceError
from nnship.progress import Progress
from nnship.results.release import ReleaseRecord

_WORK = f"{OURS}/work"
_SYNC = "sync -f . 2>/dev/null || sync"
_LIST = f"""if [ -h current ]; then echo "live $(readlink current)"; elif [ -e current ]; then echo "live ?"; fi
for folder in releases/*; do
[ -d "$folder/{OURS}" ] || continue
record=
{{ read -r record <"$folder/{RECORD}"; }} 2>/dev/null
printf 'release %s %s\\n' "${{folder#*/}}" "$record"
line=
{{ {{ read -r _; read -r line; }} <"$folder/{ENVIRONMENT}"; }} 2>/dev/null
case $line in "export NNSHIP_RELEASE="*)
command eval "$line" && [ "$NNSHIP_RELEASE" -ef "$folder" ] || echo "moved ${{folder#*/}}" ;; esac
done"""
_HOLDERS = f'for other in {OURS}/locks/*; do alive "$other" && echo "holder ${{other#*locks/*.*.*.}}"; done; true'


@dataclass(frozen=True)
class Staged:
    folder: str  # relative to the prefix
    sent: tuple[str, ...]  # the bundle's files that the board lacked


class Store:
    def __init__(self, device: RemoteDevice, prefix: str) -> None:
        self.device = device
        self.prefix = prefix
        self.rescued: dict[str, list[str]] = {}  # by pruned release, the files that were moved to the data folder
        self._fence: str | None = None
        self._listed: dict[str, list[str]] = {}  # each release's files, once `reusable` has read them

    def path(self, release: Release) -> str:
        return f"{self.prefix}/releases/{release.name}"

    @contextmanager
    def locked(self, wait: float, progress: Progress) -> Iterator[None]:
        """Holds the board's lock, which every change needs. Taking it clears what dead jobs left."""
        with board_lock(self.device, self.prefix, wait, progress) as self._fence:
            self.device.scratch_parent = f"{self.prefix}/{_WORK}"
            try:
                yield
            finally:
                self._fence = None

    def history(self) -> History:
        holders = "" if self._fence else f"{load_script(CLAIMS)}\n{_HOLDERS}"
        script = f"[ -d {quote(self.prefix)} ] || exit 0\ncd {quote(self.prefix)} || exit 1\n{_LIST}\n{holders}"
        printed = self.device.script(script, "list the releases").decode(errors="replace")
        listed = re.findall(r"^release (\S+) (.*)$", printed, re.M)
        releases = [Release(name, self._record(text)) for name, text in listed if NAME.fullmatch(name)]
        releases.sort(key=lambda release: release.number, reverse=True)
        said = dict(re.findall(r"^(live|holder) (.*)$", printed, re.M))
        if "live" in said and not NAME.fullmatch(said["live"].removeprefix("releases/")):
            raise DeviceError(
                f"{self.prefix}/current on {self.device.name} is not nnship's", "choose another folder with --prefix"
            )
        live = next((release for release in releases if f"releases/{release.name}" == said.get("live")), None)
        return History(tuple(releases), live, said.get("holder"), frozenset(re.findall(r"^moved (.*)$", printed, re.M)))

    def damage(self, release: Release) -> list[str]:
        """The files that are no longer as they were sent."""
        script = f"cd {quote(self.path(release))} && sh {VERIFY}; true"
        return _failures(self.device.script(script, "check the release"))

    def reusable(self, shipment: Shipment, history: History) -> dict[str, str]:
        """Maps each file of the bundle that the board already has to a release that holds it."""
        if not history.releases:
            return {}
        folders = shlex.join(f"releases/{release.name}" for release in history.releases)
        script = f"for each in {folders}; do printf '\\0'; cat $each/{manifest.NAME} 2>/dev/null; done; true"
        texts = self._in_prefix(script, "read the releases").split(b"\0", len(history.releases))[1:]
        found: dict[str, str] = {}
        for release, text in zip(history.releases, texts, strict=True):
            with suppress(ValueError, KeyError, TypeError, AttributeError):  # a damaged one offers nothing
                held = json.loads(text)["files"]
                self._listed[release.name] = list(held)
                for name, entry in shipment.files.items():
                    if "sha256" in entry and held.get(name) == entry:
                        found.setdefault(name, release.name)
        return found

    def stage(self, shipment: Shipment, release: Release, reusable: Mapping[str, str], compress: bool) -> Staged:
        """Builds the release out of sight, and checks every hash there."""
        folder = f"{_WORK}/release-{secrets.token_hex(6)}"
        lacking = [name for name in shipment.files if name not in reusable]
        files: dict[str, Path | bytes] = {name: shipment.root / name for name in lacking}
        files |= extras(shipment, self.path(release)) | {RECORD: _line(release.record)}
        trees = self._unchanged_trees(shipment, reusable)
        steps = [
            f"cd {quote(self.prefix)} && mkdir {folder} && cd {folder} || exit 1",
            *(_copy_tree_step(tree, holder) for tree, holder in trees.items()),
            "gzip -dc | tar -xf - || exit 1" if compress else "tar -xf - || exit 1",
            *_link_steps({name: at for name, at in reusable.items() if not name.startswith(tuple(trees))}),
            f"sh {VERIFY}; true",
        ]
        try:
            archive = gzipped(tar_stream(files)) if compress else tar_stream(files)
            wrong = _failures(self.device.script("\n".join(steps), "copy the release", archive))
        except DeviceError:
            self.discard(folder)
            raise
        if not wrong:
            return Staged(folder, tuple(name for name in lacking if "sha256" in shipment.files[name]))
        self.discard(folder)
        if set(wrong) <= set(reusable):
            return self.stage(shipment, release, {n: at for n, at in reusable.items() if n not in wrong}, compress)
        raise DeviceError(
            f"{self.device.name} does not hold what was sent: {', '.join(wrong[:5])}",
            "run this again; if it happens twice, suspect the board's card or memory",
        )

    def _unchanged_trees(self, shipment: Shipment, reusable: Mapping[str, str]) -> dict[str, str]:
        """The largest folders of Python libraries that one release holds exactly, each with a slash, and that release.

        One command links such a folder, and brings along the bytecode that the board's Python has made in it.
        """
        found: dict[str, str] = {}
        pending = [f"{tree}/" for tree in LIBRARY_TREES]
        while pending:
            tree = pending.pop()
            names = [name for name in shipment.files if name.startswith(tree)]
            holders = {reusable.get(name, "") for name in names if "sha256" in shipment.files[name]}
            holder = holders.pop() if len(holders) == 1 else ""
            if holder and {name for name in self._listed.get(holder, ()) if name.startswith(tree)} == set(names):
                found[tree] = holder
            elif tree[:-1] in LIBRARY_TREES:  # one wheel has changed, and the others may not have
                inner = (PurePosixPath(name.removeprefix(tree)).parts for name in names)
                pending += sorted({f"{tree}{parts[0]}/" for parts in inner if len(parts) > 1})
        return found

    def discard(self, folder: str) -> None:
        """Removes a staged release. If the board is gone, the next job does."""
        with suppress(DeviceError):
            self._in_prefix(f"rm -rf {folder}", "clean up")

    def switch(self, release: Release, staged: Staged | None = None, prune: Sequence[str] = ()) -> None:
        """Makes `release` live. Its files reach the disk before the link does, and one rename replaces the link."""
        final = f"releases/{release.name}"
        # A power cut can leave a folder of that name which holds no release.
        room = f"if [ -e {final} ]; then rm -rf {final}; elif [ ! -d releases ]; then mkdir releases; fi"
        arrive = [room, f"mv {staged.folder} {final}", _SYNC] if staged else []
        # `mv link current` would move it into the live folder, and BusyBox may lack -T.
        link = [f"ln -sfn {final} {_WORK}/current", f"mv -f {_WORK}/current ./", _SYNC]
        self._change([*arrive, *link, *self._prune_steps(prune)], "switch releases")

    def prune(self, names: Sequence[str]) -> None:
        if names:
            self._change(self._prune_steps(names), "remove old releases")

    def relocate(self, release: Release) -> None:
        """Mends the env.sh of a whole release whose prefix has been moved or copied, and that file's hash."""
        folder, line = f"releases/{release.name}", quote(f"export NNSHIP_RELEASE={quote(self.path(release))}")
        old, new = f"{folder}/{ENVIRONMENT}", f"{_WORK}/{ENVIRONMENT}"
        steps = [
            f"{{ read -r first; read -r _; printf '%s\\n' \"$first\" {line}; cat; }} <{old} >{new}",
            f"sum=$(cd {_WORK} && sha256sum ./{ENVIRONMENT})",
            f'while IFS= read -r line; do [ "${{line#*  }}" != ./{ENVIRONMENT} ] || line=$sum',
            f"printf '%s\\n' \"$line\"; done <{folder}/{SUMS} >{_WORK}/sums",
            _SYNC,
            f"mv -f {new} {old} && mv -f {_WORK}/sums {folder}/{SUMS}",
        ]
        self._change(steps, "mend the release's env.sh")

    def update_record(self, release: Release) -> None:
        text, new = quote(_line(release.record).decode()), f"{_WORK}/record"
        steps = [f"printf %s {text} >{new}", _SYNC, f"mv -f {new} releases/{release.name}/{RECORD}"]
        self._change(steps, "update the release's record")

    def _prune_steps(self, names: Sequence[str]) -> list[str]:
        """Shell code that removes releases, out of sight first so that no half of one is listed. It never fails.

        Files that did not come with a release move to the data folder, or else nothing is removed.
        """
        if not names:
            return []
        left = strays.strays_in(names, self._in_prefix(strays.survey_script(names), "read the old releases"))
        self.rescued |= left
        old, moved = (" ".join(f"{folder}/{name}" for name in names) for folder in ("releases", _WORK))
        rescues = [step for name, files in left.items() for step in strays.rescue_steps(name, files)]
        return [" && ".join([*rescues, f"mv {old} {_WORK}/", f"rm -rf {moved}"]) + " || true"]

    def _change(self, steps: Sequence[str], doing: str) -> None:
        assert self._fence, "the store is not locked"
        self._in_prefix("\n".join([self._fence, "set -e", *steps, 'rm -f "$mine"']), doing)

    def _in_prefix(self, script: str, doing: str) -> bytes:
        return self.device.script(f"cd {quote(self.prefix)} || exit 1\n{script}", doing)

    def _record(self, text: str) -> ReleaseRecord:
        """Reads a release.json. A damaged one is empty."""
        try:
            record = cast(ReleaseRecord, dict(json.loads(text)))
            newer = record["schema"] > FORMAT
        except (ValueError, KeyError, TypeError):
            return {}
        if newer:
            raise DeviceError(
                f"{self.device.name} holds a release of format {record['schema']}, newer than this nnship reads",
                "upgrade nnship",
            )
        return record if is_whole(record) else {}


def _line(record: ReleaseRecord) -> bytes:
    return json.dumps(record).encode() + b"\n"


def _failures(printed: bytes) -> list[str]:
    lines = printed.decode(errors="replace").splitlines()
    wrong = [line.rpartition(": FAILED")[0].removeprefix("./") for line in lines if ": FAILED" in line]
    wrong = list(dict.fromkeys(wrong))
    return wrong if VERIFIED in lines else [*wrong, VERIFY]


def _link_steps(reusable: Mapping[str, str]) -> list[str]:
    """Shell code that hard-links the reusable files, or copies them. What goes wrong shows in the hashes."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, release in reusable.items():
        folder, file = posixpath.split(name)
        groups.setdefault((release, f"./{folder}"), []).append(f"./{file}")
    if not groups:
        return []
    steps = [
        f"new=$PWD; mkdir -p {shlex.join(sorted({folder for _, folder in groups}))} || exit 1",
        'share() { to=$new/$2; cd "$new/../../../releases/$1/$2" && shift 2 &&',
        '{ ln "$@" "$to" || cp -pn "$@" "$to"; }; }',
    ]
    steps += [f"share {shlex.join([*place, *files])} 2>/dev/null" for place, files in groups.items()]
    return [*steps, 'cd "$new"']


def _copy_tree_step(tree: str, release: str) -> str:
    source, parent = quote(f"../../../releases/{release}/{tree[:-1]}"), quote(posixpath.dirname(tree[:-1]))
    return f"mkdir -p {parent} && {{ cp -al {source} {parent} || cp -a {source} {parent}; }} 2>/dev/null </dev/null"
