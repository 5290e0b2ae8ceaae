"""deploy, rollback, status and run, on each device."""

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from shlex import quote

from nnship.devices.releases import hooks
from nnship.devices.releases.extras import DATA, environment
from nnship.devices.releases.history import History, Release
from nnship.devices.releases.shipment import opened
from nnship.devices.releases.strays import RESCUED
from nnship.devices.remote import Sink
from nnship.errors import CheckError, DeviceError, InputError
from nnship.progress import SILENT, Progress
from nnship.results.devices import DeployResult, ReleaseSummary, RollbackResult, RunResult, StatusResult
from nnship.workflows.activation import Activator
from nnship.workflows.deploy import Models, deployed
from nnship.workflows.fleet import Session, on_each_device
from nnship.workflows.shipments import Shipments
from nnship.workflows.targets import TargetSelection, live_release


def deploy(
    where: TargetSelection,
    bundle: Path | None = None,
    progress: Progress = SILENT,
    drop_application: bool = False,
    allowed_signers: Path | None = None,
    models: Models | None = None,
) -> list[DeployResult]:
    """Makes a bundle live on each device: `bundle`, or else the device's own, which is built if it is missing."""
    entries = where.real_devices("deploy")
    shipments = Shipments(where.boards, where.build, progress, where.components)
    with ExitStack() as stack:
        with progress.step(f"Checking {bundle}") if bundle else nullcontext():
            given = stack.enter_context(opened(bundle, allowed_signers)) if bundle else None
        if not given:
            shipments.prepare(entries)

        def work(session: Session) -> list[DeployResult]:
            shipment = given or shipments.for_session(session)
            with deployed(
                session, shipment, where.fleet, progress, drop_application=drop_application, models=models, revive=True
            ) as outcome:
                result: DeployResult = {
                    "device": session.entry.name,
                    "emulated": session.facts.emulated,
                    **_summary(session, outcome.release),
                    "changed": outcome.changed,
                    "smoked": outcome.smoked,
                    "pruned": list(outcome.pruned),
                    "health_checked": outcome.health_checked,
                    "restarted": outcome.restarted,
                    "sent_files": list(outcome.sent),
                    "sent_bytes": session.device.sent_bytes,
                    "judged": list(outcome.judged.right),
                    "warnings": [*outcome.judged.warnings, *outcome.activation.warnings, *_rescues(session)],
                    "service": outcome.activation.service,
                }
                return [result]

        return on_each_device(entries, where.fleet, work, progress)


def rollback(where: TargetSelection, to: str | None = None, progress: Progress = SILENT) -> list[RollbackResult]:
    """Goes back to the release that was live before this one, or to the one named or numbered `to`."""

    def work(session: Session) -> list[RollbackResult]:
        with live_release(session, where.fleet, progress) as (history, live):
            target = _rollback_target(session.entry.name, history, live, to)
            if damage := session.store.damage(target):
                raise DeviceError(
                    f"release {target.name} on {session.entry.name} is damaged: {', '.join(damage[:5])}",
                    "choose another with --to, or deploy its bundle again",
                )
            activator = Activator(session, progress)
            activator.prepare(target.application)
            if target.name in history.moved:
                session.store.relocate(target)
            session.store.switch(target)
            try:
                activation = activator.activate(target, live, going_back=True)
            except CheckError as error:
                raise CheckError(f"{error.message}\n  {target.name} is live all the same", error.hint) from None
        result: RollbackResult = {
            "device": session.entry.name,
            "emulated": session.facts.emulated,
            **_summary(session, target),
            "from": live.name,
            "restarted": activation.restarted,
            "stopped": activation.stopped,
            "service": activation.service,
            "warnings": list(activation.warnings),
            "changes": target.changes_since_smoke(session.facts.system),
        }
        return [result]

    return on_each_device(where.real_devices("rollback"), where.fleet, work, progress)


def status(where: TargetSelection, progress: Progress = SILENT, health: bool = False) -> list[StatusResult]:
    """Lists each device's releases, and takes no lock. With `health`, it runs the application's health command."""

    def work(session: Session) -> list[StatusResult]:
        history = session.store.history()
        live = history.live
        running = Activator(session, progress).observe(live)
        moved = ["the prefix has been moved, so env.sh and any service name the old folder; `deploy` mends them"]
        result: StatusResult = {
            "device": session.entry.name,
            "emulated": session.facts.emulated,
            "prefix": session.store.prefix,
            "release": live.name if live else None,
            "releases": [{**_summary(session, release), "live": release is live} for release in history.releases],
            "damaged": session.store.damage(live) if live else [],
            "changes": live.changes_since_smoke(session.facts.system) if live else [],
            "locked_by": history.holder,
            "free_bytes": session.facts.free_bytes,
            "data": f"{session.store.prefix}/{DATA}",
            "service": running.service,
            "warnings": [*running.warnings, *(moved if live and live.name in history.moved else [])],
        }
        if health:
            problem = _health_problem(session, live)
            if not problem and running.service and running.service["state"] != "running":
                problem = f"the service on {session.entry.name} is {running.service['state']}"
            result["healthy"], result["health_problem"] = problem is None, problem
        return [result]

    return on_each_device(where.real_devices("status"), where.fleet, work, progress)


def run_command(
    where: TargetSelection,
    argv: Sequence[str],
    timeout: float,
    sinks: tuple[Sink, Sink] | None,
    progress: Progress = SILENT,
) -> list[RunResult]:
    """Runs a command in the live release's folder and environment. Its output goes to `sinks`, or into the results."""

    def work(session: Session) -> list[RunResult]:
        captured = None
        with live_release(session, where.fleet, progress) as (_, live):
            folder = session.store.path(live)
            enter = f'cd {quote(folder)} || exit\n{environment(folder, live.application)}exec "$@"'
            command = ["sh", "-c", enter, "sh", *argv]
            if sinks:
                code = session.device.stream(command, timeout, *sinks)
            else:
                captured = session.device.run(command, timeout)
                code = None if captured.timed_out else captured.code
        if code is None:
            raise DeviceError(f"the command on {session.entry.name} was stopped after {timeout:g} s", "raise --timeout")
        result: RunResult = {
            "device": session.entry.name,
            "emulated": session.facts.emulated,
            "release": live.name,
            "exit_code": code,
            "passed": code == 0,
        }
        if captured:
            result["stdout"], result["stderr"] = captured.stdout, captured.stderr
        return [result]

    return on_each_device(where.real_devices("run"), where.fleet, work, progress)


def _rescues(session: Session) -> list[str]:
    return [
        f"{files[0]}{f' and {len(files) - 1} more' if files[1:] else ''} had been left in the pruned release {name}, "
        f"and went to {session.store.prefix}/{RESCUED}/{name}; keep such files in $NNSHIP_DATA"
        for name, files in session.store.rescued.items()
    ]


def _health_problem(session: Session, live: Release | None) -> str | None:
    if not (live and live.application):
        return f"{session.entry.name} has no live application"
    try:
        hooks.check_health(session.device, session.store.path(live), live.application)
    except CheckError as error:
        return error.message
    return None


def _rollback_target(device: str, history: History, live: Release, to: str | None) -> Release:
    held = f"it holds {', '.join(release.name for release in history.releases)}"
    if to:
        named = next((each for each in history.releases if to.strip() in (each.name, str(each.number))), None)
        if named is None:
            raise InputError(f"{device} has no release '{to}'; {held}", "give --to one of those, or its number")
        return named
    if earlier := history.named(live.previous):
        return earlier
    raise DeviceError(f"{device} has no release from before {live.name}; {held}", "deploy the bundle that you want")


def _summary(session: Session, release: Release) -> ReleaseSummary:
    record, application = release.record, release.application
    board, smoke = record.get("board"), record.get("smoke")
    return {
        "release": release.name,
        "path": session.store.path(release),
        "board": board.get("name") if board else None,
        "application": application.name if application else None,
        "bundle_sha256": record.get("bundle_sha256"),
        "previous": release.previous,
        "deployed": record.get("deployed"),
        "smoke_passed": smoke.get("passed") if smoke else None,
    }
