"""The tasks probe, deploy, rollback, status, run and virtual."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from nnship.commands import console
from nnship.commands.checks import DAY, integer, writable_folder
from nnship.commands.declarations import Flag, FlagValues
from nnship.commands.device_flags import KEEP, LOCKING, REACH, select_targets
from nnship.commands.flag_sets import APPLICATION, BUILD, BUNDLE, PROFILE
from nnship.commands.fleet_results import partial_results
from nnship.commands.frame import Call, task
from nnship.errors import CheckError, InputError
from nnship.paths import expanded

if TYPE_CHECKING:
    from nnship.results.tasks import DeployJson, ProbeJson, RollbackJson, RunJson, StatusJson, VirtualJson
    from nnship.workflows.deploy import Models
    from nnship.workflows.targets import TargetSelection


def _profile_path(name: str) -> Path | None:
    from nnship.workflows.probe import profile_path

    if not name:
        return None
    path = profile_path(name)
    writable_folder("save", str(path.parent))
    return path


@task(REACH, save=Flag("Write the device's profile to board_profiles/NAME.yaml, or to a path.", check=_profile_path))
def probe(call: Call[ProbeJson]) -> None:
    """Read a live board, and name the profile that matches it, or write a new one."""
    from nnship.commands import device_views
    from nnship.workflows import probe as workflow

    targets, path = real_targets(call.flags, "probe"), call.flags["save"]
    if call.dry:
        return call.would(*for_each(targets, "read"), *([f"write {path}"] if path else []))
    with partial_results(call, lambda: workflow.probe(targets, path, call.progress)) as results:
        call.result["results"] = results
        for result in results:
            call.show(device_views.draw_probe, result)


@task(
    PROFILE,
    REACH,
    LOCKING,
    KEEP,
    BUILD,
    APPLICATION,
    BUNDLE,
    require_signature=Flag("An allowed_signers file. --bundle must have a .sig beside it by one of its keys."),
    judge_models=Flag("Judge the project's models on the board before the switch.", True),
)
def deploy(call: Call[DeployJson]) -> None:
    """Send a bundle, check it, the project's models and its application there, and only then make it live."""
    from nnship.commands import device_views
    from nnship.workflows import releases
    from nnship.workflows.application import application_in, checked_inputs

    bundle, signers_name = call.flags["bundle"], call.flags["require_signature"]
    if bundle and call.flags["board"]:
        raise InputError("a bundle names its own board", "give --bundle or --board, not both")
    # An empty value, as an unset variable gives, must not turn the check off.
    if signers_name is not None and not (bundle and signers_name):
        raise InputError("--require-signature needs a file of allowed signers, and --bundle", "give both")
    signers = expanded(signers_name) if signers_name else None
    targets = real_targets(call.flags, "deploy", needs_boards=not bundle)
    if call.dry:
        steps = [f"verify {bundle}" if bundle else "build what is missing"]
        if not bundle and (application := application_in(targets.build)):
            checked_inputs(application)
            steps.append(f"build {application.name}, which goes live only if this passes: {application.health}")
        return call.would(*steps, *for_each(targets, "deploy to"))
    drop, models = not call.flags["application"], _project_models(call)
    work = partial(releases.deploy, targets, bundle, call.progress, drop, signers, models)
    with partial_results(call, work) as results:
        call.result["results"] = results
        if results:
            call.show(device_views.draw_deploys, results)


@task(REACH, LOCKING, to=Flag("A release's name or number, as `status` lists it.", otherwise="the one live before"))
def rollback(call: Call[RollbackJson]) -> None:
    """Make an earlier release live again."""
    from nnship.commands import device_views
    from nnship.workflows import releases

    targets, to = real_targets(call.flags, "rollback"), call.flags["to"]
    if call.dry:
        return call.would(*for_each(targets, f"go back to {f'release {to}' if to else 'the previous release'} on"))
    with partial_results(call, lambda: releases.rollback(targets, to, call.progress)) as results:
        call.result["results"] = results
        call.show(device_views.draw_rollbacks, results)


@task(REACH, health=Flag("Also run the live application's health command.", False))
def status(call: Call[StatusJson]) -> None:
    """Tell what each board holds, whether it is whole, and whether the board has changed under it."""
    from nnship.commands import device_views
    from nnship.workflows import releases

    targets, health = real_targets(call.flags, "status"), call.flags["health"]
    if call.dry:
        return call.would(*for_each(targets, "run the health command on" if health else "read"))
    with partial_results(call, lambda: releases.status(targets, call.progress, health)) as results:
        call.result["results"] = results
        call.show(device_views.draw_statuses, results)
    if lines := [f"{each['device']}: {', '.join(each['damaged'][:5])}" for each in results if each["damaged"]]:
        raise CheckError("\n  ".join(["the live release is damaged:", *lines]), "`deploy` sends those files again")
    if problems := [problem for each in results if (problem := each.get("health_problem"))]:
        raise CheckError("\n".join(problems), "`deploy` a release that works, or `rollback`")


@task(REACH, LOCKING, timeout=Flag("Seconds after which the command is stopped.", "3600", check=integer(1, 30 * DAY)))
def run(call: Call[RunJson]) -> None:
    """Run the command that follows -- on the device, inside the live release."""
    from nnship.commands import device_views
    from nnship.workflows import releases

    # invoke's own remainder is joined with spaces, which loses where each word ends.
    argv = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    if not argv:
        raise InputError("no command was given", "put it after --, as in: run --device D -- nnship-runner info")
    targets, seconds = real_targets(call.flags, "run"), call.flags["timeout"]
    if call.dry:
        return call.would(*for_each(targets, f"run {shlex.join(argv)} on"))
    alone = len(targets.entries) == 1 and not call.json
    sinks = (_passing_to(sys.stdout.buffer), _passing_to(sys.stderr.buffer)) if alone else None
    with partial_results(call, lambda: releases.run_command(targets, argv, seconds, sinks, call.progress)) as results:
        call.result["results"] = results
        if not alone:
            call.show(device_views.draw_runs, results)
    if failed := [result for result in results if result["exit_code"]]:
        call.exit_code = failed[0]["exit_code"]
        if call.json:
            message = f"the command failed on {', '.join(result['device'] for result in failed)}"
            call.result["error"] = {"message": message, "hint": "results[].stderr has what it printed"}


@task(
    board=Flag("The profile whose CPU it has.", check=lambda name: name or None, fallback="rpi4"),
    adb=Flag("Also start adbd, which gives anyone on this host a root shell in the board.", False),
    systemd=Flag("Start the larger variant, with systemd, Python and dpkg, in which to try a service.", False),
    stop=Flag("Stop it. Its disk is kept.", False),
    erase=Flag("Stop it, and empty its disk.", False),
)
def virtual(call: Call[VirtualJson]) -> None:
    """Start the virtual board, an emulated arm64 Linux to use as --device virtual."""
    from nnship.boards.catalog import load_profile
    from nnship.devices.virtual.board import NAMES, VirtualBoard

    adb, stop, erase = call.flags["adb"], call.flags["stop"], call.flags["erase"]
    machine, profile = VirtualBoard(), load_profile(call.flags["board"])
    if call.dry:
        return call.would(f"{'erase' if erase else 'stop' if stop else 'start'} the virtual board in {machine.folder}")
    if stop or erase:
        machine.erase() if erase else machine.stop()
        call.result["running"] = False
        return call.show(console.say, f"The virtual board is stopped{', and its disk is empty' if erase else ''}")
    running = machine.start(profile, adb, progress=call.progress, systemd=call.flags["systemd"])
    lacks = (adb and "adb" not in running.ports) or (call.flags["systemd"] and not running.systemd)
    if lacks or ("board" in call.flags.given and running.board != profile.name):
        raise InputError("the virtual board is already running, with other settings", "run `virtual --stop` first")
    call.result |= {"running": True, "board": running.board, "ports": running.ports, "ssh_config": machine.ssh_config}
    call.result["systemd"] = running.systemd
    rows = [(name, kind, f"127.0.0.1:{running.ports[kind]}") for name, kind in NAMES.items() if kind in running.ports]
    call.show(console.table, ("--device", "server", "address"), rows)
    call.show(console.say, f"For a shell: ssh -F {shlex.quote(str(machine.ssh_config))} virtual")


def real_targets(flags: FlagValues, task_name: str, needs_boards: bool = True) -> TargetSelection:
    """The targets of a task that cannot use the emulator."""
    from nnship.devices.inventory import EMULATOR
    from nnship.workflows.project import load_project
    from nnship.workflows.targets import TargetSelection

    project = load_project()
    # A project that also tests on the emulator means its other devices here.
    listed = [device for device in project.values.get("devices", ()) if device != EMULATOR]
    devices = flags["device"] or listed or [EMULATOR]
    if EMULATOR in devices:
        TargetSelection([], devices).real_devices(task_name)
    return select_targets(flags, project, devices, needs_boards)


def for_each(targets: TargetSelection, doing: str) -> list[str]:
    return [f"{doing} {entry.name}" for entry in targets.entries]


def _passing_to(stream: BinaryIO) -> Callable[[bytes], None]:
    def write(data: bytes) -> None:
        stream.write(data)
        stream.flush()

    return write


def _project_models(call: Call[DeployJson]) -> Models | None:
    from nnship.workflows.project import load_project

    project = load_project()
    wanted = call.flags["judge_models"] and project.values.get("judge_models", True)
    if not wanted or not (project.models or project.application or call.flags["bundle"]):
        return None
    from nnship.workflows.project_models import ProjectModels  # slow to import

    return ProjectModels(project, call.progress)
