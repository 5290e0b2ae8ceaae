"""What a release's size is made of."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from nnship.build.application.loading import loading_of
from nnship.build.application.wheels import UnpackedWheel
from nnship.bundle import manifest
from nnship.bundle.application import SITE_PACKAGES, runtime_of
from nnship.files import files_below
from nnship.results.applications import SizePart


def size_parts(root: Path, wheels: Sequence[UnpackedWheel], libraries: Collection[str]) -> list[SizePart]:
    """The parts, largest first. `libraries` names those from Debian's packages, which are in lib/."""
    listed = manifest.read(root)
    sizes = {name: entry.get("size", 0) for name, entry in listed["files"].items()}
    runtime, shipped, totals = runtime_of(listed)["files"], {f"lib/{name}" for name in libraries}, Counter[str]()
    for name in sizes.keys() - shipped:
        totals["runtime" if name in runtime else "models" if name.startswith("models/") else "application"] += sizes[
            name
        ]
    found = []
    for wheel in wheels:
        found.append(_part(wheel.name, "wheel", sum(path.stat().st_size for path in files_below(wheel.folder))))
        totals["application"] -= found[-1]["bytes"]
    titles = {"runtime": "Arm NN and its components", "models": "models", "application": "the application's own files"}
    found += [_part(titles[kind], kind, size) for kind, size in totals.items() if size > 0]
    if libraries:
        needs = {name: loading_of(root / "lib" / name).needed for name in libraries}
        own = (
            name
            for name in sizes.keys() - runtime.keys() - shipped
            if ".so" in name or not name.startswith(SITE_PACKAGES)
        )
        direct = {needed for name in own for needed in loading_of(root / name).needed}
        found += library_parts(direct, needs, {name: sizes[f"lib/{name}"] for name in libraries})
    return sorted(found, key=lambda part: (-part["bytes"], part["name"]))


def library_parts(
    direct: Collection[str], needs: Mapping[str, Sequence[str]], sizes: Mapping[str, int]
) -> list[SizePart]:
    """Each library is charged with those that nothing would load without it."""

    def lost_without(absent: str) -> set[str]:
        left, pending = set(needs) - {absent}, list(direct)
        while pending:
            if (name := pending.pop()) in left:
                left.remove(name)
                pending += needs[name]
        return left

    brings = {name: lost_without(name) for name in needs}
    cost = {name: sizes[name] + sum(sizes[other] for other in brings[name]) for name in needs}
    found = []
    for name in needs.keys() - set().union(*brings.values()):
        heaviest = max(sorted(brings[name]), key=cost.__getitem__, default=None)
        found.append(
            _part(name, "library", cost[name], heaviest if heaviest and 3 * cost[heaviest] > cost[name] else None)
        )
    return found


def _part(name: str, kind: str, size: int, through: str | None = None) -> SizePart:
    return {"name": name, "kind": kind, "bytes": size, "through": through}
