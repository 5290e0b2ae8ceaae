"""Results of the device tasks, drawn for the terminal."""

import posixpath
from collections.abc import Sequence
from pathlib import PurePosixPath

from nnship.commands.console import say, table, tell
from nnship.reports.titles import badge_of
from nnship.results import models
from nnship.results.applications import LogLine
from nnship.results.devices import (
    CopyResult,
    DeployResult,
    DeviceResult,
    ProbeResult,
    RollbackResult,
    RunResult,
    StatusResult,
)
from nnship.text import milliseconds


def device_label(result: DeviceResult) -> str:
    """The device's name, marked if it is emulated."""
    return f"{result['device']} (emulated)" if result["emulated"] else result["device"]


def draw_probe(result: ProbeResult) -> None:
    cores = " + ".join(
        f"{len(each['cpus'])} {each['core']}" + (f" at {each['max_mhz']} MHz" if each["max_mhz"] else "")
        for each in result["clusters"]
    )
    rows = [
        ("model", result["model"] or "unknown"),
        ("cores", cores),
        ("features", ", ".join(result["features"])),
        ("userland", f"{result['abi']}, glibc {result['glibc']}, GLIBCXX {result['libstdcxx']}"),
        ("Python", result["python"] or "none"),
        ("pages", f"{result['page_size'] // 1024} KB"),
        ("memory", f"{result['memory_mb']:,} MB"),
        ("free", f"{_size(result['free_bytes'])} for {result['prefix']}"),
        ("system", f"{result['os'] or 'unknown'}, Linux {result['kernel']}"),
        ("OpenCL", result["opencl"]["state"]),
        *(("", problem["message"]) for problem in result["opencl"]["problems"]),
        ("profile", result["match"] or "none matches"),
    ]
    table(("device", device_label(result)), rows)
    if result["saved"]:
        tell(f"wrote {result['saved']}")
    elif not result["match"] or result["match"].startswith("generic-"):
        say(f"\n`probe --save NAME` writes this profile:\n{result['profile']}")
    for warning in result["warnings"]:
        tell(f"warning: {warning}")
    say()


def draw_deploys(results: Sequence[DeployResult]) -> None:
    with_application = any(result["application"] for result in results)
    rows = [
        (
            device_label(result),
            result["board"],
            result["release"],
            "deployed" if result["changed"] else "unchanged",
            "passed" if result["smoked"] else "passed earlier",
            *([_health(result)] if with_application else []),
            len(result["sent_files"]),
            _size(result["sent_bytes"]),
        )
        for result in results
    ]
    application = ["application"] if with_application else []
    table(
        ("device", "board", "release", "state", "smoke", *application, "files", "sent"), rows, right=["files", "sent"]
    )
    for result in results:
        if result["judged"]:
            tell(f"{result['device']} gives right answers for {', '.join(result['judged'])}")
        _draw_service(result)


def draw_rollbacks(results: Sequence[RollbackResult]) -> None:
    for result in results:
        tell(f"{device_label(result)}: {result['release']} is live, in place of {result['from']}")
        if result["restarted"]:
            tell(f"{result['application']} was restarted")
        elif result["stopped"]:
            tell(f"what {result['from']} had started was stopped")
        _draw_service(result)
        _draw_changes(result)


def draw_statuses(results: Sequence[StatusResult]) -> None:
    with_application = any(each["application"] for result in results for each in result["releases"])
    rows = [
        (
            device_label(result),
            each["release"],
            "live" if each["live"] else "",
            each["board"] or "?",
            *([each["application"] or "-"] if with_application else []),
            each["smoke_passed"] or "?",
        )
        for result in results
        for each in result["releases"]
    ]
    if rows:
        application = ["application"] if with_application else []
        table(("device", "release", "state", "board", *application, "smoke passed"), rows)
    for result in results:
        if not result["release"]:
            tell(f"{result['device']} has no live release in {result['prefix']}")
        _draw_service(result)
        if result.get("healthy"):
            tell(f"{result['device']} is healthy")
        if result["locked_by"]:
            tell(f"{result['device']} is busy with a job of {result['locked_by']}")
        _draw_changes(result)


def draw_runs(results: Sequence[RunResult]) -> None:
    for result in results:
        tell(f"== {result['device']}: exit {result['exit_code']}")
        for line in (*result["stdout"].splitlines(), *result["stderr"].splitlines()):
            say(line.expandtabs())


def draw_log_line(device: str, width: int, line: LogLine) -> None:
    """`width` is that of the devices' column, which one device alone does not have."""
    start = f"{line['time'][:19].replace('T', ' ')}  {f'{device:{width}}  ' if width else ''}"
    for text in line["message"].expandtabs().split("\n"):
        say(f"{start}{'systemd: ' if line['source'] == 'systemd' else ''}{text}")


def draw_copies(results: Sequence[CopyResult]) -> None:
    for result in results:
        names = result["files"]
        files = posixpath.basename(names[0]) if len(names) == 1 else f"{len(names):,} files"
        folder = PurePosixPath(result["folder"], posixpath.commonpath([*map(posixpath.dirname, names)] or [""]))
        tell(f"{result['device']}: copied {files} ({_size(result['bytes'])}) into {folder}")


def draw_summary(results: Sequence[models.RunResult]) -> None:
    """Draws one line for each model on each device, when there are several devices."""
    if len({result["device"] for result in results}) < 2:
        return
    rows = [
        (
            device_label(result),
            result["board"],
            result["model"],
            badge_of(result).upper(),
            milliseconds(result["latency_ms"].get("p50") if "latency_ms" in result else None),
        )
        for result in results
    ]
    table(("device", "board", "model", "verdict", "p50 ms"), rows, right=["p50 ms"])


def _draw_service(result: DeployResult | RollbackResult | StatusResult) -> None:
    if service := result["service"]:
        since = f" since {service['since']}" if service["since"] else ""
        restarts = "1 restart" if service["restarts"] == 1 else f"{service['restarts']} restarts"
        boot = "starts at boot" if service["starts_at_boot"] else "does not start at boot"
        unit = f"the {service['scope']} unit {service['unit']}"
        tell(f"{result['device']}: {unit} is {service['state']}{since}; {restarts}; {boot}")
    for warning in result["warnings"]:
        tell(f"warning: {result['device']}: {warning}")


def _draw_changes(result: RollbackResult | StatusResult) -> None:
    for change in result["changes"]:
        tell(f"warning: {result['device']} has changed since its last passing smoke test: {change}")


def _health(result: DeployResult) -> str:
    if not result["application"]:
        return "-"
    health = "healthy" if result["health_checked"] else "healthy earlier"
    restarted = ", restarted" if result["restarted"] else ""
    return f"{result['application']}: {health}{restarted}"


def _size(count: int | None) -> str:
    return "?" if count is None else f"{count / 2**20:,.1f} MB" if count >= 2**20 else f"{count / 1024:.1f} KB"
