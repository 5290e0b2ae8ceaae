"""From a plan and the user's application to one audited bundle that holds both."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from nnship.boards.profile import Profile
from nnship.build.application.settings import Application
from nnship.cache import Area, locked
from nnship.errors import CheckError, InputError
from nnship.files import digest, sha256_file
from nnship.plan.components import why_not
from nnship.plan.fingerprints import memo
from nnship.plan.fingerprints.closure import modules_key
from nnship.plan.plan import Plan
from nnship.progress import SILENT, Progress
from nnship.workflows.build import DEFAULT_OPTIONS, BuildOptions, Bundle, ensure_bundle

if TYPE_CHECKING:
    from nnship.build.application.cmake import Installed
    from nnship.build.application.wheels import UnpackedWheel
    from nnship.bundle.application import Payload
    from nnship.results.applications import SizePart
    from nnship.workflows.payload import DebianShare

CACHE = Area.APPLICATIONS.value
_BUNDLES_KEPT = 3  # of each application and board; a deploy may still be reading the one before


@dataclass(frozen=True)
class ApplicationOptions(BuildOptions):
    """Build options with the project's application, which every workflow that builds then adds to its bundle."""

    application: Application | None = None


@dataclass(frozen=True)
class ApplicationBuild:
    name: str
    compiled: int  # source files
    unchanged: bool
    build_folder: Path | None  # these two only with a CMake project
    log: Path | None
    size: "Sequence[SizePart]" = ()
    wheels: Sequence[str] = ()  # their files' names


@dataclass(frozen=True)
class ApplicationBundle(Bundle):
    application: ApplicationBuild | None = None


def with_application(options: BuildOptions, application: Application | None) -> BuildOptions:
    return replace(ApplicationOptions(**vars(options)), application=application) if application else options


def application_in(options: BuildOptions) -> Application | None:
    return options.application if isinstance(options, ApplicationOptions) else None


def check_runtime(application: Application | None, board: Profile) -> None:
    """Raises if the board cannot have the application's Python runtime. The planner's own hint would be about --via."""
    if application and application.components and (reason := why_not(board, application.components)):
        raise InputError(
            f"{application.name} cannot have the runtime {application.runtime} on {board.name}: {reason}",
            "use a 64-bit OS image, or another `application.runtime`, such as tflite-runtime; see docs/python.md",
        )


def ensure_release(plan: Plan, options: BuildOptions = DEFAULT_OPTIONS, progress: Progress = SILENT) -> Bundle:
    """The plan's bundle, with the application inside when `options` has one."""
    if (application := application_in(options)) is None:
        return ensure_bundle(plan, options, progress)
    # Imported here, since a build without an application must not pay for them.
    from nnship.build.application import stale
    from nnship.build.application.libraries import unpacked_packages
    from nnship.workflows import payload, python_payload

    # What can be refused comes first, so that a typo or a missing wheel costs no build.
    data = checked_inputs(application)
    wheels = python_payload.resolved_wheels(application, plan.board, progress) if application.is_python else []
    if application.convert:
        data = payload.with_models_converted(application, data, progress)
    packages = unpacked_packages(application.packages, plan.toolchain, progress) if application.packages else None
    bundle = ensure_bundle(plan, options, progress)
    key = digest([application.folder.resolve(), application.source, plan.board.name])
    work = Area.APPLICATIONS.path(f"{plan.board.name}-{key}")
    with locked(f"{CACHE}-{work.name}", progress):
        installed = (
            _compiled(application, plan, bundle, packages, work, options, progress) if application.is_compiled else None
        )
        programs: Payload = payload.files_in(installed.folder) if installed else {}
        provided = application.provided
        if application.is_python:
            programs = {**python_payload.wheel_files(wheels), **programs}
            provided = (*provided, *python_payload.ALWAYS_PROVIDED)
        debians, in_bundle = payload.DebianShare(), sorted(path.name for path in bundle.root.glob("lib/*.so*"))
        if packages:
            loaders = [each for each in programs.values() if isinstance(each, Path)]
            read = stale.inputs_of(work / "build") if installed else ()
            debians = payload.debian_share(loaders, packages, [*provided, *in_bundle], read)
        if wheels:  # no run path of theirs leads to lib/, but Python always starts with that in LD_LIBRARY_PATH
            provided = (*provided, *debians.libraries)
        contents = _Contents(
            payload.joined(application.name, programs, debians.files, data), wheels, debians, installed
        )
        return _packed(replace(application, provided=provided), plan, bundle, contents, work, progress)


def checked_inputs(application: Application) -> "Payload":
    """The code, models and other files, once they, the requirements and the CMake project are known to be there."""
    from nnship.workflows import payload, python_payload

    if application.is_compiled and not (application.source / "CMakeLists.txt").is_file():
        raise InputError(
            f"there is no CMakeLists.txt in {application.source}",
            "name the project's folder with `application.cmake` in nnship.yaml, or its code with `application.python`",
        )
    python_payload.requirements_of(application)
    return payload.joined(application.name, python_payload.code_files(application), payload.data_files(application))


@dataclass(frozen=True)
class _Contents:
    files: "Payload"
    wheels: "Sequence[UnpackedWheel]"
    debians: "DebianShare"
    installed: "Installed | None"


def _compiled(
    application: Application,
    plan: Plan,
    bundle: Bundle,
    packages: Path | None,
    work: Path,
    options: BuildOptions,
    progress: Progress,
) -> "Installed":
    from nnship.build.application.cmake import CMakeBuild
    from nnship.engines.capacity import jobs_for
    from nnship.engines.choose import choose_engine

    engine = choose_engine(plan.toolchain, options.engine)
    engine.prepare(progress)
    with progress.step(f"Compiling {application.name} for {plan.board.name}"):
        build = CMakeBuild(application, plan, bundle.root, packages, work)
        return build.run(engine, options.jobs or jobs_for(engine.capacity()), progress)


def _packed(
    application: Application, plan: Plan, bundle: Bundle, contents: _Contents, work: Path, progress: Progress
) -> ApplicationBundle:
    from nnship.bundle import application_sbom, manifest
    from nnship.bundle.application import APPLICATION_SBOM, ShippedApplication, assemble
    from nnship.bundle.checksum_files import is_intact, write_checksum
    from nnship.bundle.parts import pack_release
    from nnship.workflows.python_payload import python_path
    from nnship.workflows.release_size import size_parts

    name, partial = f"{bundle.root.name}-{application.name}", work / "partial"
    shutil.rmtree(partial, ignore_errors=True)
    commands = (application.health, application.restart, application.timeout, application.provided)
    shipped = ShippedApplication(
        application.name, *commands, application.service, application.settle, python_path(application)
    )
    wheels, debians, installed = contents.wheels, contents.debians, contents.installed
    bill = application_sbom.make(bundle.root, application.name, application.version, wheels, debians.packages)
    assemble(bundle.root, {**contents.files, APPLICATION_SBOM: bill}, shipped, partial / name)
    # It gets this name only once it has passed.
    # This module imports the audit, and the code that packs.
    key = digest([bundle.root.parent.name, sha256_file(partial / name / manifest.NAME), modules_key(__name__)])
    folder = work / "bundles" / key
    archive = folder / f"{name}.tar.gz"
    unchanged = is_intact(archive) and not any(manifest.differences(folder / name))
    if not unchanged:
        with progress.step(f"Auditing and packing {application.name} with the bundle for {plan.board.name}"):
            _audit(application, plan, partial / name, contents.files, work / "audited")
            pack_release(partial / name, partial / archive.name, work / "deflated")
            write_checksum(partial / archive.name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(exist_ok=True)
        partial.rename(folder)
    folder.touch()
    memo.save()
    for old in (partial, *sorted(folder.parent.iterdir(), key=lambda each: each.stat().st_mtime)[:-_BUNDLES_KEPT]):
        shutil.rmtree(old, ignore_errors=True)
    size, files = size_parts(folder / name, wheels, debians.libraries), [wheel.file for wheel in wheels]
    compiled, build, log = (installed.compiled, work / "build", installed.log) if installed else (0, None, None)
    both = replace(bundle, path=archive, sha256=sha256_file(archive), root=folder / name)
    return ApplicationBundle(
        **vars(both), application=ApplicationBuild(application.name, compiled, unchanged, build, log, size, files)
    )


def _audit(application: Application, plan: Plan, root: Path, files: "Payload", mark: Path) -> None:
    """`mark` remembers the binaries that last passed, so a change to code or a model does not read them again."""
    from nnship.abi import ELF_MAGIC
    from nnship.audit.audit import audit
    from nnship.audit.elf import ARCHIVE_MAGIC
    from nnship.devices.releases.extras import ENVIRONMENT
    from nnship.devices.releases.shipment import shipment_of, unsafe_files

    def is_binary(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(8).startswith((ELF_MAGIC, ARCHIVE_MAGIC))

    shipment = shipment_of(root, "")
    problems = [f"{name}: {how}" for name, how in unsafe_files(shipment)]
    if ENVIRONMENT in files:
        problems.append(f"{ENVIRONMENT}: each release has its own file of that name")
    binaries = {name: it for name in files if "link" in (it := shipment.files[name]) or is_binary(root / name)}
    key = digest([shipment.runtime, binaries, application.provided, modules_key(__name__)])
    if not mark.is_file() or mark.read_text() != key:
        findings = audit(root, plan.board, application.provided, "`application.provided`").findings
        problems += [f"{each.file}: {each.message}" for each in findings]
    if problems:
        hint = "mend each of these; docs/audit.md explains the rules"
        if any("opencv_python.libs/" in problem or "/cv2/" in problem for problem in problems):
            hint = "on a board with no desktop, require opencv-python-headless; docs/audit.md explains the rules"
        raise CheckError("\n  ".join([f"{application.name} does not fit {plan.board.name}:", *problems[:20]]), hint)
    mark.write_text(key)
