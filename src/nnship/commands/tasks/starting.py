"""The task init."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from nnship.commands.device_flags import REACH, select_targets
from nnship.commands.flag_sets import BOARD, MODEL
from nnship.commands.frame import Call, task
from nnship.errors import InputError

if TYPE_CHECKING:
    from nnship.results.tasks import InitJson

_FIRST_BOARD = "rpi4"


@task(
    {name: REACH[name] for name in ("device", "inventory", "accept_host_key", "ssh_config", "connect_timeout")},
    board=replace(BOARD["board"], otherwise=f"what --device is, or else {_FIRST_BOARD}"),
    model=replace(MODEL["model"], otherwise="those in and below this folder"),
)
def init(call: Call[InitJson]) -> None:
    """Write a commented nnship.yaml for the models and the device at hand."""
    from nnship.commands.build_flags import chosen_boards
    from nnship.files import write_text
    from nnship.workflows import init as workflow
    from nnship.workflows.project import Project

    flags, folder = call.flags, Path.cwd()
    path, boards, devices = workflow.new_project_file(folder), list(flags["board"]), list(flags["device"])
    if boards:
        chosen_boards(flags, Project())  # refuses a misspelt name
    if absent := [each for each in flags["model"] if not each.is_file()]:
        raise InputError(f"there is no model file {absent[0]}", "check the path")
    models = list(dict.fromkeys(Path(os.path.relpath(each)) for each in flags["model"])) or workflow.find_models(folder)
    if call.dry:
        return call.would(*(f"read {each}" for each in (*devices, *models)), f"write {path}")
    remarks: list[str] = []
    if not boards:
        boards, remarks = _boards_of_devices(call)
    draft = workflow.draft_project(models, boards, devices, remarks, call.progress)
    write_text(path, draft.text)
    call.result |= {"path": path, "boards": boards, "devices": devices}
    call.result |= {"models": draft.models, "left_out": draft.left_out, "warnings": remarks}
    call.show(_draw, call.result)


def _boards_of_devices(call: Call[InitJson]) -> tuple[list[str], list[str]]:
    """The profiles that match the devices, and what the user should know of that choice."""
    from nnship.devices.inventory import EMULATOR
    from nnship.workflows.probe import probe
    from nnship.workflows.project import Project

    if not (real := [each for each in call.flags["device"] if each != EMULATOR]):
        return [_FIRST_BOARD], [f"no board or device was named, so {_FIRST_BOARD} stands in for yours"]
    results = probe(select_targets(call.flags, Project(), real, needs_boards=False), None, call.progress)
    remarks = [f"{each['device']}: {warning}" for each in results for warning in each["warnings"]]
    remarks += [
        f"no profile matches {each['device']}; `probe --save` writes one" for each in results if not each["match"]
    ]
    return list(dict.fromkeys(each["match"] for each in results if each["match"])), remarks


def _draw(result: InitJson) -> None:
    from nnship.commands.screen import Screen

    screen, where = Screen(), ", ".join(result["devices"]) or "the emulator"
    screen.say(f"Wrote {result['path'].name} for {', '.join(result['boards']) or 'no board yet'}, on {where}")
    screen.some((f"  model: {each}" for each in result["models"] or ["none, so the built-in one runs"]), "models")
    left_out = [f"{each['path']} is left as a comment: {each['reason']}" for each in result["left_out"]]
    screen.findings("warning", [*result["warnings"], *left_out], weight=2)
    screen.say("Next, read that file, and then run `smoke` with no flags.")
    screen.draw()
