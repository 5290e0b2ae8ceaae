"""build."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nnship.commands import console
from nnship.commands.device_flags import APPLICATION
from nnship.commands.flag_sets import ENGINE, PROFILE, REMOTE, VARIANT
from nnship.commands.frame import Call, Flag, task
from nnship.errors import InputError
from nnship.files import write_text


@task(
    PROFILE,
    ENGINE,
    REMOTE,
    VARIANT,
    APPLICATION,
    out=Flag("The folder for the bundles. Default: dist.", "dist"),
    jobs=Flag("Compilers to run at once. Default: by cores and memory."),
    sources=Flag("A folder of source archives, tried before any download."),
    sign=Flag("An SSH key with which to sign each bundle."),
    report=Flag("A .md file to write a job summary to."),
)
def build(call: Call, board: Sequence[str], out: str, batch: bool, debug_symbols: bool, **values: Any) -> None:
    """Compile what is missing, package, audit, and run the built-in model on the emulator."""
    from nnship.commands import device_flags, flags
    from nnship.workflows.application import ApplicationBundle, checked_inputs, ensure_release, with_application
    from nnship.workflows.boards import level_after_build, plan_each
    from nnship.workflows.build import bundle_folder, publish
    from nnship.workflows.project import load_project

    project = load_project()
    application = device_flags.application(values, project)
    options = with_application(
        flags.build_options(*map(values.get, ("engine", "jobs", "sources", "remote"))), application
    )
    key, report = _signing_key(values["sign"]), _summary_path(values["report"])
    folder = flags.writable_folder("out", out)
    profiles = flags.boards(board, project, values)
    plans, call.result["skipped"] = plan_each(
        profiles, flags.wants_all(board, project), call.progress, batch=batch, debug_symbols=debug_symbols
    )
    records = call.result["bundles"] = []
    if call.dry:
        steps = [
            f"copy the finished bundle for {plan.board.name} to {folder}"
            if bundle_folder(plan).is_dir()
            else f"compile what is missing of {', '.join(f'{each.name} {each.version}' for each in plan.packages)} "
            f"with {plan.toolchain.name}; pack, audit and run the bundle for {plan.board.name}; put it in {folder}"
            for plan in plans
        ]
        if application:
            checked_inputs(application)
            steps.append(f"compile what has changed of {application.name}, add it to each bundle, and audit it")
        return call.would(*steps)
    for plan in plans:
        bundle = publish(ensure_release(plan, options, call.progress), folder)
        built, own = bundle.built, bundle.application if isinstance(bundle, ApplicationBundle) else None
        records.append(
            {
                "board": bundle.board,
                "path": str(bundle.path),
                "sha256": bundle.sha256,
                "debug_path": bundle.debug_path,
                "sbom": bundle.sbom,
                "signature": key and _signed(bundle.path, key, call),
                "evidence": level_after_build(plan.board),
                "unchanged": built is None and (own is None or own.unchanged),
                "engine": built and built.engine,
                "compiled": [asdict(each) for each in built.compiled] if built else [],
                "pulled": built.pulled if built else [],
                "log": built and built.log,
                "application": own and asdict(own),
            }
        )
        call.show(_draw_bundle, records[-1])
    if report:
        from nnship.reports.markdown import build_summary

        write_text(report, build_summary(records))


def _signing_key(given: str | None) -> Path | None:
    if given is None:
        return None
    from nnship.bundle.signing import require_key

    return require_key(Path(given).expanduser())


def _signed(archive: Path, key: Path, call: Call) -> Path:
    from nnship.bundle.signing import sign

    with call.progress.paused():  # ssh-keygen may ask for a passphrase
        return sign(archive, key)


def _summary_path(given: str | None) -> Path | None:
    from nnship.commands import flags

    if not given:
        return None
    path = Path(given).expanduser()
    if path.suffix.lower() != ".md" or path.is_dir():
        raise InputError(f"--report: `build` writes only Markdown, and {path} is no .md file", "end its name with .md")
    flags.writable_folder("report", str(path.parent))
    return path


def _draw_bundle(record: dict[str, Any]) -> None:
    seconds = sum(each["cpu_seconds"] for each in record["compiled"])
    how = (
        "unchanged"
        if record["unchanged"]
        else f"compiled in {seconds:.0f} CPU seconds"
        if seconds
        else "nothing compiled"
    )
    ran = {"emulated": "run under emulation", "hardware": "run on this host"}.get(record["evidence"], "not run")
    console.say(f"{record['path']}\n  {record['board']}: {how}; audited, and {ran}")
    if own := record["application"]:
        how = (
            "unchanged" if own["unchanged"] else f"{own['compiled']} source file{'s' * (own['compiled'] != 1)} compiled"
        )
        console.say(f"  {own['name']}: {how}; audited; `deploy` runs its health command")
    console.say(f"  sha256 {record['sha256']}")
    for path in filter(None, (record["debug_path"], record["signature"])):
        console.say(str(path))
