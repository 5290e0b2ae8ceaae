"""Results of `qualify`, drawn for the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from nnship.commands.console import is_verbose, say, table, tell
from nnship.commands.screen import Screen

if TYPE_CHECKING:
    from nnship.results.qualify import CasesCheck, CoverageCheck, QualifyResult, SweepCheck

_PROBLEM_LINES = 10


def draw_qualification(result: QualifyResult) -> None:
    score, label = result["score"], " (emulated)" if result["emulated"] else ""
    if result.get("software_gpu"):
        label = " (emulated, software GPU)"
    verdict = "PASS" if result["passed"] else "FAIL"
    tell(f"{verdict}  {result['board']} on {result['device']}{label}: {score['passed']} of {score['of']} checks")
    rows = [(check["name"], "pass" if check["passed"] else "FAIL", check["summary"]) for check in result["checks"]]
    table(("check", "verdict", f"found{label}"), rows)
    if result["checks"][0]["name"] == "cases":
        _draw_cases(cast("CasesCheck", result["checks"][0]))
    elif "devices" in result["checks"][0]:
        _draw_devices(cast("CoverageCheck", result["checks"][0]))
    else:
        _draw_backends(cast("list[SweepCheck]", result["checks"]))
    screen = Screen(_PROBLEM_LINES)
    screen.findings("problem", result["problems"])
    screen.draw()
    say()


def _draw_devices(coverage: CoverageCheck) -> None:
    rows = [(each["name"], each["type"], f"{each['right']} of {each['of']}") for each in coverage["devices"]]
    table(("NNAPI device", "type", "operation and type pairs that it takes"), rows)


def _draw_cases(cases: CasesCheck) -> None:
    names = [device["name"] for device in cases["devices"]]
    rows = [
        (row["operation"], f"{row['right']} of {row['of']}", *(row["devices"].get(name, 0) for name in names))
        for row in cases["operations"]
        if is_verbose() or row["right"] < row["of"]
    ]
    screen = Screen(_PROBLEM_LINES)
    screen.table(("operation", "right", *names), rows, ("right", *names), "operations that fail")
    screen.draw()
    counts = ("cases that it supports", "cases that it ran wholly")
    table(
        ("NNAPI device", *counts),
        [(each["name"], each["supported"], each["wholly"]) for each in cases["devices"]],
        right=counts,
    )


def _draw_backends(sweeps: list[SweepCheck]) -> None:
    rows = [
        (sweep["route"], backend, sum(row["backends"].get(backend, 0) for row in sweep["operators"]))
        for sweep in sweeps
        for backend in sweep["backends"]
    ]
    table(("route", "backend", "cases right"), rows, right=("cases right",))
