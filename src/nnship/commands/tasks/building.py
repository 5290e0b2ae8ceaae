"""The tasks build and gather."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from nnship.commands import build_views, lazy
from nnship.commands.checks import writable_folder
from nnship.commands.declarations import Flag
from nnship.commands.flag_sets import APPLICATION, BUILD, PROFILE, VARIANT
from nnship.commands.frame import Call, task
from nnship.errors import InputError
from nnship.paths import expanded

if TYPE_CHECKING:
    from nnship.plan.plan import Plan
    from nnship.progress import Progress
    from nnship.results.builds import ApplicationRow, BundleRow, CompiledRow
    from nnship.results.tasks import BuildJson, GatherJson
    from nnship.workflows.build import Bundle


def _signing_key(name: str) -> Path:
    from nnship.bundle.signing import require_key

    return require_key(expanded(name))


def _formats(names: list[str]) -> object:
    kind = lazy.schema.one_of(("tar", "deb", "oci"), "format", {"tar.gz": "tar", "docker": "oci"})
    return tuple(dict.fromkeys(lazy.schema.listing(kind, split=True)(",".join(names))))


def _version(text: str) -> object:
    from nnship.build.application.settings import FIELDS

    return FIELDS["version"](text)


def _summary_path(name: str) -> Path | None:
    if not name:
        return None
    path = expanded(name)
    if path.suffix.lower() != ".md" or path.is_dir():
        raise InputError(f"--report: `build` writes only Markdown, and {path} is no .md file", "end its name with .md")
    writable_folder("report", str(path.parent))
    return path


@task(
    PROFILE,
    BUILD,
    VARIANT,
    APPLICATION,
    out=Flag("The folder for the bundles.", "dist", check=lambda name: writable_folder("out", name)),
    format=Flag("tar; deb, a Debian package; or oci, a container image. Repeats.", (), check=_formats, otherwise="tar"),
    package_version=Flag("The version of a deb or an image.", check=_version, otherwise="the application's"),
    sign=Flag("An SSH key with which to sign each bundle.", check=_signing_key),
    report=Flag("A .md file to write a job summary to.", check=_summary_path),
)
def build(call: Call[BuildJson]) -> None:
    """Compile what is missing, package, audit, and run the built-in model on the emulator."""
    from nnship.commands import build_flags
    from nnship.files import write_text
    from nnship.workflows.application import checked_inputs, ensure_release, with_application
    from nnship.workflows.build import publish
    from nnship.workflows.project import load_project

    flags, project = call.flags, load_project()
    application = build_flags.application(flags, project)
    options, folder = with_application(build_flags.build_options(flags), application), flags["out"]
    plans, call.result["skipped"] = build_flags.chosen_plans(flags, project, call.progress)
    call.result["bundles"] = []
    formats, version = (
        flags["format"] or ("tar",),
        flags["package_version"] or (application.version if application else ""),
    )
    if packaged := [kind for kind in formats if kind != "tar"]:
        from nnship.workflows.system_packages import check_format, publish_package

        for plan, kind in product(plans, packaged):
            check_format(kind, plan.board, application)
    if call.dry:
        steps = [_step(plan, folder) for plan in plans]
        if application:
            checked_inputs(application)
            steps.append(f"build what has changed of {application.name}, add it to each bundle, and audit it")
        return call.would(*steps, *(f"pack each as {kind}" for kind in packaged))
    for plan in plans:
        built = ensure_release(plan, options, call.progress)
        for kind in formats:
            if kind == "tar":
                bundle = publish(built, folder)
            else:
                bundle = publish_package(kind, built, application, version, folder, call.progress)
            row = _row(
                plan, bundle, kind, _signed(bundle.path, flags["sign"], call.progress) if flags["sign"] else None
            )
            call.result["bundles"].append(row)
            call.show(build_views.draw_bundle, row)
    if flags["report"]:
        from nnship.reports.markdown import build_summary

        write_text(flags["report"], build_summary(call.result["bundles"]))


@task(
    PROFILE,
    {"jobs": BUILD["jobs"], "sources": BUILD["sources"]},
    APPLICATION,
    out=Flag("The folder to fill.", "nnship-sources", check=lambda name: writable_folder("out", name)),
)
def gather(call: Call[GatherJson]) -> None:
    """Put all that a build downloads in a folder, for a machine with no network. It builds once to find out."""
    from nnship.commands import build_flags, console
    from nnship.files import files_below
    from nnship.workflows import gather as workflow
    from nnship.workflows.application import with_application
    from nnship.workflows.boards import plan_each
    from nnship.workflows.project import load_project

    flags, project = call.flags, load_project()
    options = with_application(build_flags.build_options(flags), build_flags.application(flags, project))
    boards, folder = build_flags.chosen_boards(flags, project), flags["out"]
    plans, call.result["skipped"] = plan_each(boards, build_flags.wants_all(flags["board"], project), call.progress)
    if call.dry:
        return call.would(*(f"build for {plan.board.name}, and put what that downloads in {folder}" for plan in plans))
    workflow.gather(plans, folder, options, call.progress)
    call.result["folder"], call.result["bytes"] = folder, sum(path.stat().st_size for path in files_below(folder))
    size = f"{call.result['bytes'] / 2**20:.0f} MB"
    call.show(console.say, f"{folder} holds {size}; on the other machine, name it in NNSHIP_SOURCES")


def _step(plan: Plan, folder: Path) -> str:
    from nnship.workflows.build import is_proved

    if is_proved(plan):
        return f"copy the finished bundle for {plan.board.name} to {folder}"
    return (
        f"compile what is missing of {', '.join(f'{each.name} {each.version}' for each in plan.packages)} "
        f"with {plan.toolchain.name}; pack, audit and run the bundle for {plan.board.name}; put it in {folder}"
    )


def _signed(archive: Path, key: Path, progress: Progress) -> Path:
    from nnship.bundle.signing import sign

    with progress.paused():  # ssh-keygen may ask for a passphrase
        return sign(archive, key)


def _row(plan: Plan, bundle: Bundle, kind: str, signature: Path | None) -> BundleRow:
    from nnship.workflows.application import ApplicationBundle
    from nnship.workflows.evidence import level_after_build

    built, own = bundle.built, bundle.application if isinstance(bundle, ApplicationBundle) else None
    compiled: list[CompiledRow] = [
        {
            "package": each.package,
            "files": each.files,
            "compiler_runs": each.compiler_runs,
            "critical_seconds": each.critical_seconds,
            "fetched": each.fetched,
            "fallbacks": each.fallbacks,
            "cpu_seconds": each.cpu_seconds,
        }
        for each in (built.compiled if built else ())
    ]
    application: ApplicationRow | None = (
        None
        if own is None
        else {
            "name": own.name,
            "compiled": own.compiled,
            "unchanged": own.unchanged,
            "build_folder": own.build_folder,
            "log": own.log,
            "wheels": own.wheels,
            "size": own.size,
        }
    )
    return {
        "board": bundle.board,
        "format": kind,
        "path": str(bundle.path),
        "sha256": bundle.sha256,
        "debug_path": bundle.debug_path,
        "sbom": bundle.sbom,
        "signature": signature,
        "evidence": level_after_build(plan.board),
        "unchanged": built is None and (own is None or own.unchanged),
        "engine": built.engine if built else None,
        "compiled": compiled,
        "pulled": built.pulled if built else [],
        "log": built.log if built else None,
        "application": application,
    }
