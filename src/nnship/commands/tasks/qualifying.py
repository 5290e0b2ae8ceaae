"""The task qualify."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nnship.commands import lazy
from nnship.commands.checks import DAY, integer, optional_folder, project_setting, report_paths
from nnship.commands.declarations import Flag, FlagValues, spelling
from nnship.commands.device_flags import DEVICE, SOFTWARE_GPU, select_targets
from nnship.commands.flag_sets import BUILD, PROFILE, RUNNING
from nnship.commands.fleet_results import partial_results
from nnship.commands.frame import SCHEMA, Call, task
from nnship.errors import CheckError, InputError
from nnship.paths import expanded

if TYPE_CHECKING:
    from nnship.results.tasks import QualifyJson

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": DAY}
_LONGEST_SOAK = 14 * DAY


def _seconds(text: str) -> int:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *(?:(s)(?:ec)?|(m)(?:in)?|(h)|(d))?", text.strip().lower(), re.ASCII)
    seconds = float(found[1]) * _UNITS[next(filter(None, found.groups()[1:]), "s")] if found else 0
    if not 1 <= seconds <= _LONGEST_SOAK:
        raise InputError(
            f"--soak: expected a time from 1s to 14d, not '{text[:80]}'", "give one such as 90s, 30m or 8h"
        )
    return round(seconds)


def _report_path(name: str) -> Path:
    if not name.lower().endswith(".json"):
        raise InputError(f"--report: qualify writes JSON, not '{name}'", "name a file that ends in .json")
    return report_paths([name])[0]


def _operators(names: list[str]) -> list[str]:
    from nnship.qualify.sweep.catalog import operators_named

    named = [name.strip() for name in ",".join(names).split(",")]
    operators_named(named)
    return named


def _cases_folder(name: str) -> Path | None:
    if name and not expanded(name).is_dir():
        raise InputError(f"--cases: there is no folder {name}", "name the folder that holds the .jsonl files")
    return expanded(name) if name else None


_CASES = {
    "cases": Flag("A folder of Android's operation tests to run, in place of the NNAPI checks.", check=_cases_folder),
    "open_shapes": Flag("For --cases: declare no dimension that a run can supply.", False),
}
# The fields of QualifyOptions.
_OPTIONS = {
    "threads": Flag(
        "How many threads send requests at once.",
        check=integer(1, 256),
        fallback=lambda: lazy.qualify.QualifyOptions.threads,
    ),
    "executions": Flag(
        "How many requests they send in all.",
        check=integer(1, 10_000_000),
        fallback=lambda: lazy.qualify.QualifyOptions.executions,
    ),
    "soak": Flag(
        "How long to watch memory under load: seconds, or a time such as 90s, 30m or 8h.",
        check=_seconds,
        fallback=lambda: lazy.qualify.QualifyOptions.soak,
    ),
    "max_growth": Flag(
        "How many KB the heap may grow in the soak.",
        check=integer(0, 2**30),
        fallback=lambda: lazy.qualify.QualifyOptions.max_growth,
    ),
}
# The fields of SweepOptions, and then of Settings.
_SWEEP = {
    "operator": Flag("For --sweep: only this operator, such as CONV_2D. Repeats.", (), check=_operators),
    "one_in": Flag("For --sweep: run only one case in this many.", check=integer(1, 1000)),
    "seed": Flag("For --sweep: draws other shapes, options and values.", check=project_setting("seed"), fallback=0),
    "outputs": Flag("For --sweep: a folder for the cases that fail.", check=optional_folder("outputs")),
}
_SETTINGS = {
    "via": replace(RUNNING["via"], help="For --sweep: parser (the default) or delegate. Repeats.", choices=None),
    **{
        name: replace(flag, help=f"For --sweep: {flag.help[0].lower()}{flag.help[1:]}")
        for name, flag in RUNNING.items()
        if name in ("backends", "fp16", "fast_math")
    },
}


def _refuse_idle_flags(flags: FlagValues) -> None:
    if flags["cases"] and (others := [*flags.given_among(_OPTIONS), *["sweep"] * flags["sweep"]]):
        raise InputError(f"{spelling(min(others))} is for other checks than --cases runs", "leave it out")
    if flags["open_shapes"] and not flags["cases"]:
        raise InputError("--open-shapes is for a folder of cases", "add --cases")
    if flags["sweep"] and (idle := flags.given_among(_OPTIONS)):
        raise InputError(f"{spelling(min(idle))} is for the NNAPI checks, which --sweep does not run", "leave it out")
    if not flags["sweep"] and (idle := flags.given_among(_SWEEP | _SETTINGS)):
        raise InputError(f"{spelling(min(idle))} is for the sweep of TF Lite's operators", "add --sweep")


@task(
    PROFILE,
    DEVICE,
    SOFTWARE_GPU,
    BUILD,
    _OPTIONS,
    {"report": Flag("A .json file to write.", check=_report_path)},
    {"sweep": Flag("Try every TF Lite operator against its definition, in place of the NNAPI checks.", False)},
    _SWEEP,
    _SETTINGS,
    _CASES,
)
def qualify(call: Call[QualifyJson]) -> None:
    """Score a board's NNAPI stack under load, time and SIGKILL, or sweep Arm NN's TF Lite operators."""
    from nnship.commands import qualify_views
    from nnship.files import write_text
    from nnship.workflows.project import load_project
    from nnship.workflows.qualify import QualifyOptions, qualify_boards

    flags = call.flags
    _refuse_idle_flags(flags)
    targets = select_targets(flags, load_project())
    if flags["sweep"]:
        from nnship.workflows.sweep import SweepOptions, sweep_boards

        sweep = SweepOptions(**flags.given_among(_SWEEP))
        work, doing = partial(sweep_boards, targets, sweep, flags.given_among(_SETTINGS)), "sweeping the operators"
    elif flags["cases"]:
        from nnship.qualify.android_cases import load_cases
        from nnship.workflows.nnapi_cases import run_cases

        cases = load_cases(flags["cases"], flags["open_shapes"])
        work, doing = partial(run_cases, targets, cases), f"running {len(cases)} cases"
    else:
        options = QualifyOptions(**flags.given_among(_OPTIONS))
        work, doing = partial(qualify_boards, targets, options), f"soaking {options.soak} s"
    if call.dry:
        boards, devices = ", ".join(board.name for board in targets.boards), ", ".join(targets.devices)
        return call.would(f"build what is missing for {boards or 'each device'}", f"qualify it on {devices}, {doing}")
    with partial_results(call, lambda: work(call.progress)) as results:
        call.result["results"] = results
        failed = [result for result in results if not result["passed"]]
        for result in results:
            call.show(qualify_views.draw_qualification, result)
        if path := call.flags["report"]:
            ok = not failed and "failed" not in call.result
            write_text(
                path, json.dumps({"schema": SCHEMA, "kind": "qualify", "ok": ok, **call.result}, indent=1) + "\n"
            )
            call.progress.note(f"Wrote {path}")
    if failed:
        first = failed[0]
        raise CheckError(
            f"{first['board']} on {first['device']} does not qualify: {first['problems'][0]}",
            "`smoke --via auto` tells which routes are right for your own model; docs/qualify.md explains each check",
        )
