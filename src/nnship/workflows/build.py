"""From a plan to a bundle that has passed its audit and its smoke run."""

import json
import platform
import shutil
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from nnship import __version__, paths
from nnship.boards.profile import ANDROID
from nnship.build.keys import built_folder
from nnship.build.remote import Remote
from nnship.bundle.manifest import SBOM
from nnship.errors import BuildError, CheckError, InputError
from nnship.files import cached_folder, digest, replacing, sha256_file, tree_sha256
from nnship.plan.components import components_of
from nnship.plan.ndk import no_ndk
from nnship.plan.plan import Plan
from nnship.progress import SILENT, Progress

if TYPE_CHECKING:
    from nnship.build.builder import Built

_STAMP = "stamp.json"


@dataclass(frozen=True)
class BuildOptions:
    """How to build. None of it changes the bytes."""

    engine: str = "auto"
    jobs: int = 0
    sources: Path | None = None
    remote: Remote | None = None


@dataclass(frozen=True)
class Bundle:
    board: str
    path: Path  # the .tar.gz
    sha256: str
    root: Path  # the same, unpacked in the cache
    debug_path: Path | None = None
    built: "Built | None" = None  # None when the bundle was already there
    sbom: Path | None = field(default=None, kw_only=True)  # once it is published


DEFAULT_OPTIONS = BuildOptions()


def bundle_folder(plan: Plan) -> Path:
    """It exists only once the bundle in it has passed, so it is also the stamp of an unchanged build."""
    key = digest([built_folder(plan).name, plan.board.to_json(), _checks_key(), __version__])
    return paths.cache("bundles", f"{plan.board.name}-{key}")


@cache
def _checks_key() -> str:
    return tree_sha256(paths.PACKAGE, ("bundle", "audit"))


def require_buildable(plan: Plan) -> None:
    """What this host lacks for it. Planning does not mind, so that `show` works anywhere."""
    if plan.board.abi == ANDROID and not plan.toolchain.ndk:
        raise no_ndk()
    if plan.board.abi == "amd64" and platform.machine() != "x86_64":
        raise InputError(
            f"{plan.board.name} is for x86-64 desktops, and this host is {platform.machine()}",
            "use an Arm board's profile, such as rpi4",
        )


def ensure_bundle(plan: Plan, options: BuildOptions = DEFAULT_OPTIONS, progress: Progress = SILENT) -> Bundle:
    require_buildable(plan)
    if any(source.is_unlocked for source in plan.sources):
        from nnship.workflows.locking import lock_sources

        plan = lock_sources(plan, options.sources, progress)
    folder, built = bundle_folder(plan), None

    def fill(partial: Path) -> None:
        nonlocal built
        built = _make(plan, partial, options, progress)

    if folder.is_dir() and not _is_whole(plan, folder):
        shutil.rmtree(folder, ignore_errors=True)
    cached_folder(folder, fill, progress)
    archive, debug = _archives(plan, folder)
    sha256 = json.loads((folder / _STAMP).read_text())["sha256"]
    return Bundle(plan.board.name, archive, sha256, _root(plan, folder), debug if debug.exists() else None, built)


def publish(bundle: Bundle, out: Path) -> Bundle:
    """Copies the archives out of the cache, unless they are already there."""

    def copy(source: Path, name: str = "") -> Path:
        target = out.resolve() / (name or source.name)
        if not target.is_file() or sha256_file(target) != sha256_file(source):
            with replacing(target) as partial:
                shutil.copyfile(source, partial)
            Path(f"{target}.sig").unlink(missing_ok=True)  # it was of the file that has gone
        return target

    path = copy(bundle.path)  # first, so that a failure leaves the old bundle with its own SBOM
    sbom = copy(bundle.root / SBOM, path.name.replace(".tar.gz", ".cdx.json"))
    return replace(bundle, path=path, debug_path=bundle.debug_path and copy(bundle.debug_path), sbom=sbom)


def _root(plan: Plan, folder: Path) -> Path:
    return folder / f"nnship-{plan.board.name}"


def _archives(plan: Plan, folder: Path) -> tuple[Path, Path]:
    return Path(f"{_root(plan, folder)}.tar.gz"), Path(f"{_root(plan, folder)}-debug.tar.gz")


def _is_whole(plan: Plan, folder: Path) -> bool:
    from nnship.bundle import manifest

    try:
        recorded = json.loads((folder / _STAMP).read_text())["sha256"]
        return bool(recorded == sha256_file(_archives(plan, folder)[0])) and not any(
            manifest.differences(_root(plan, folder))
        )
    except (OSError, ValueError, InputError):
        return False


def _make(plan: Plan, folder: Path, options: BuildOptions, progress: Progress) -> "Built":
    # Imported here, since an unchanged build must not pay for them.
    from nnship import archives
    from nnship.audit.audit import audit
    from nnship.build.builder import build_packages
    from nnship.bundle import pack
    from nnship.devices.emulator import Emulator
    from nnship.workflows.prove import prove

    # First, so that a host which cannot have an emulator learns it before compiling.
    emulator = None if plan.board.abi == ANDROID else Emulator(plan.board, progress)
    built = build_packages(plan, progress, options.engine, options.jobs, options.sources, options.remote)
    (archive, debug), root = _archives(plan, folder), _root(plan, folder)
    with progress.step(f"Packing and auditing the bundle for {plan.board.name}"):
        pack.pack_bundle(plan, built.folder / "files", archive)
        if plan.debug_symbols:
            pack.pack(built.folder / "debug", root.name, debug)
        # The checks see what a user would unpack.
        archives.extract_file(archive, folder)
        for component in components_of(plan.board):
            if lacking := [name for name in component.files if not (root / name).is_file()]:
                raise BuildError(f"the recipe {component.name} left out {lacking[0]}", "run `clean`, and build again")
        if findings := audit(root, plan.board).findings:
            lines = [
                f"the bundle does not fit {plan.board.name}:",
                *(f"{each.file}: {each.message}" for each in findings),
            ]
            raise CheckError(
                "\n  ".join(lines), "check the toolchain's file against the profile; `show` gives the plan"
            )
    if emulator:
        place = f"an emulated {emulator.cpu}" if emulator.emulated else "this host"
        with progress.step(f"Running the built-in model on {place}"):
            for warning in prove(plan.board, emulator, str(root)):
                progress.note(warning)
    (folder / _STAMP).write_text(json.dumps({"sha256": sha256_file(archive)}))
    return built
