"""From a plan to a bundle that has passed its audit and its smoke run."""

import json
import os
import platform
import shutil
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nnship import __version__
from nnship.abi import Abi
from nnship.boards.components import COMPONENT_SPECS
from nnship.boards.profile import ANDROID
from nnship.build.compile.object_cache import ObjectCache
from nnship.build.keys import built_folder
from nnship.build.remote import Remote
from nnship.bundle.application import APPLICATION_SBOM
from nnship.bundle.manifest import SBOM
from nnship.cache import Area, cached_folder, locked
from nnship.errors import InputError
from nnship.files import digest, replacing, sha256_file
from nnship.plan.components import components_of
from nnship.plan.fingerprints import memo
from nnship.plan.fingerprints.closure import modules_key
from nnship.plan.ndk import no_ndk
from nnship.plan.plan import Plan
from nnship.plan.releases import choose_release, has_its_cmake
from nnship.plan.toolchains import choose_toolchain
from nnship.progress import SILENT, Progress

if TYPE_CHECKING:
    from nnship.build.builder import Built

_STAMP = "stamp.json"
_PROOF = "nnship.workflows.bundle_proof"


@dataclass(frozen=True)
class BuildOptions:
    """How to build. None of it changes the bytes."""

    engine: str = "auto"
    jobs: int = 0
    sources: Path | None = None
    remote: Remote | None = None
    object_cache: ObjectCache | None = field(default=None, kw_only=True)  # a subclass's fields keep their places


@dataclass(frozen=True)
class Bundle:
    """An archive that has passed its proof."""

    board: str
    path: Path  # the .tar.gz
    sha256: str
    root: Path  # the same, unpacked in the cache
    debug_path: Path | None = None
    built: "Built | None" = None  # None when the bundle was already there, and proved
    sbom: Path | None = field(default=None, kw_only=True)  # once it is published


DEFAULT_OPTIONS = BuildOptions()


def bundle_folder(plan: Plan) -> Path:
    """Where the plan's bundle is cached. The name follows all that the archive holds, its manifest and SBOM too."""
    origins = [(each.project, each.upstream, each.debian, each.sha256) for each in plan.sources]
    described = plan.board.to_json(), plan.build_inputs(), origins, __version__
    key = digest([plan.build_key, described, modules_key("nnship.bundle.pack")])
    return Area.BUNDLES.path(f"{plan.board.name}-{key}")


def proof_key(plan: Plan) -> str:
    """A digest of the audit, the smoke run and the self-tests of the plan's components."""
    components = components_of(plan.board)
    self_tests = sorted({COMPONENT_SPECS[each.name].self_test for each in components})
    modules = [name.partition(":")[0] for name in self_tests]
    return digest([self_tests, [each.files for each in components], modules_key(_PROOF, *modules)])


def is_proved(plan: Plan) -> bool:
    """Whether the cache has the plan's bundle, and it has passed today's proof."""
    try:
        # Most boards have no bundle at all, and `boards` need not work out their keys to see that.
        has_any = any(name.startswith(f"{plan.board.name}-") for name in os.listdir(Area.BUNDLES.path()))
        return has_any and _pass_mark(plan, bundle_folder(plan)).exists()
    except OSError:
        return False


def require_buildable(plan: Plan) -> None:
    """Raises if this host lacks something for the plan. Planning does not mind, so that `show` works anywhere."""
    if plan.board.abi == ANDROID and not plan.toolchain.ndk:
        raise no_ndk()
    if plan.board.abi == Abi.AMD64 and Abi.of_host() != Abi.AMD64:
        raise InputError(
            f"{plan.board.name} is for x86-64 desktops, and this host is {platform.machine()}",
            "use an Arm board's profile, such as rpi4",
        )
    release = choose_release(plan.board.armnn, plan.board.compute_library)
    if not has_its_cmake(release, plan.toolchain.suite):
        raise InputError(
            f"Arm NN {release['armnn']} needs CMake {release['cmake']}, and {plan.toolchain.name} has an older one",
            "use the default release, or a toolchain of Debian 12 or later",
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

    cached_folder(folder, fill, progress, lambda _: _damage(plan, folder))
    if not _pass_mark(plan, folder).exists():
        built = _prove_again(plan, folder, progress)
    memo.save()
    _note_lacking_patches(plan, _root(plan, folder), progress)
    archive, debug = _archives(plan, folder)
    sha256 = json.loads((folder / _STAMP).read_text())["sha256"]
    return Bundle(plan.board.name, archive, sha256, _root(plan, folder), debug if debug.exists() else None, built)


def publish(bundle: Bundle, out: Path) -> Bundle:
    """Copies the archives out of the cache, unless they are already there."""

    def copy(source: Path, name: str = "", sha256: str = "") -> Path:
        target = out.resolve() / (name or source.name)
        if not target.is_file() or sha256_file(target) != (sha256 or sha256_file(source)):
            with replacing(target) as partial:
                shutil.copyfile(source, partial)
            Path(f"{target}.sig").unlink(missing_ok=True)  # it was of the file that has gone
        return target

    path = copy(bundle.path, sha256=bundle.sha256)  # first, so that a failure leaves the old bundle with its own SBOM
    fullest = next(each for each in (bundle.root / APPLICATION_SBOM, bundle.root / SBOM) if each.is_file())
    sbom = copy(fullest, f"{bundle.root.name}.cdx.json")
    return replace(bundle, path=path, debug_path=bundle.debug_path and copy(bundle.debug_path), sbom=sbom)


def _note_lacking_patches(plan: Plan, root: Path, progress: Progress) -> None:
    for source in plan.sources:
        if source.name == source.project and source.series and (source.without_series or source.patches):
            from nnship.build.patch_status import lacking_note
            from nnship.bundle import manifest

            if note := lacking_note(source, manifest.read(root)["patches"][source.project]):
                progress.note(f"warning: {note}; `show` lists them, and docs/patches.md says more")


def _root(plan: Plan, folder: Path) -> Path:
    return folder / f"nnship-{plan.board.name}"


def _archives(plan: Plan, folder: Path) -> tuple[Path, Path]:
    return Path(f"{_root(plan, folder)}.tar.gz"), Path(f"{_root(plan, folder)}-debug.tar.gz")


def _damage(plan: Plan, folder: Path) -> str | None:
    """The first damage to a cached bundle. Its seal would not do, since pass marks come and go."""
    from nnship.bundle import manifest

    try:
        if json.loads((folder / _STAMP).read_text()) != _stamp(plan, folder):
            return "its archive has changed"
        return next((f"{name}: {how}" for name, how in manifest.differences(_root(plan, folder))), None)
    except (OSError, ValueError, InputError):
        return "an archive, its stamp or its manifest cannot be read"


def _stamp(plan: Plan, folder: Path) -> dict[str, str | None]:
    archive, debug = _archives(plan, folder)
    return {"sha256": sha256_file(archive), "debug_sha256": sha256_file(debug) if plan.debug_symbols else None}


def _pass_mark(plan: Plan, folder: Path) -> Path:
    return folder / f"passed-{proof_key(plan)}"


def _make(plan: Plan, folder: Path, options: BuildOptions, progress: Progress) -> "Built":
    # Imported here, since an unchanged build must not pay for them.
    from nnship import archives
    from nnship.build import sources
    from nnship.build.builder import build_packages
    from nnship.bundle import pack
    from nnship.devices import emulator_files
    from nnship.workflows import bundle_proof

    # The smallest download goes first and alone, so that a host which can get none learns it at once.
    if plan.board.abi in (Abi.ARM64, Abi.ARMHF):
        emulator_files.runtime(choose_toolchain(plan.board), progress)
    get_emulator = partial(bundle_proof.emulator_for, plan.board, progress)
    how = options.engine, options.jobs, options.sources, options.remote, options.object_cache
    built, emulator = build_packages(plan, progress, *how, meanwhile=get_emulator), get_emulator()
    for source in plan.sources:
        if source.user_decides_series:  # the manifest says which it has, even if nothing was compiled
            sources.fetch(source, plan.toolchain.suite, progress, options.sources)
    (archive, debug), root = _archives(plan, folder), _root(plan, folder)
    with progress.step(f"Packing and auditing the bundle for {plan.board.name}"):
        pack.pack_bundle(plan, built.folder / "files", archive)
        if plan.debug_symbols:
            pack.pack(built.folder / "debug", root.name, debug)
        # The checks see what a user would unpack.
        archives.extract_file(archive, folder)
        bundle_proof.audit_bundle(plan.board, root)
    if emulator:
        bundle_proof.run_bundle(plan.board, root, emulator, progress)
    (folder / _STAMP).write_text(json.dumps(_stamp(plan, folder)))
    _pass_mark(plan, folder).touch()
    return built


def _prove_again(plan: Plan, folder: Path, progress: Progress) -> "Built":
    """Gives a cached bundle today's proof. Nothing is compiled or packed."""
    from nnship.build.builder import Built
    from nnship.workflows import bundle_proof

    root = _root(plan, folder)
    with locked(f"{folder.parent.name}-{folder.name}", progress):
        if not _pass_mark(plan, folder).exists():
            with progress.step(f"Auditing the bundle for {plan.board.name} again, since its checks have changed"):
                bundle_proof.audit_bundle(plan.board, root)
            if emulator := bundle_proof.emulator_for(plan.board, progress):
                bundle_proof.run_bundle(plan.board, root, emulator, progress)
            _pass_mark(plan, folder).touch()
    return Built(built_folder(plan))
