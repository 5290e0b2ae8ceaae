"""The tasks check, smoke, bench, tune and compare."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from nnship.commands import console, lazy
from nnship.commands.checks import integer, optional_folder, optional_path, writable_folder
from nnship.commands.declarations import Flag
from nnship.commands.device_flags import DEVICE, SOFTWARE_GPU
from nnship.commands.flag_sets import BUILD, JUDGING, MODEL, OPERATOR_CHECK, PLACEMENT, PROFILE, REPORT, RUNNING, TIMING
from nnship.commands.fleet_results import partial_results
from nnship.commands.frame import Call, task
from nnship.errors import CheckError, InputError
from nnship.text import printable

if TYPE_CHECKING:
    from nnship.results.models import CheckResult, Comparison, GpuResult, RunResult, StoredContent, TuneResult
    from nnship.results.tasks import BenchJson, CheckJson, CompareJson, SmokeJson, TuneJson

_Json = TypeVar("_Json", bound="SmokeJson")


@task(
    PROFILE,
    MODEL,
    PLACEMENT,
    OPERATOR_CHECK,
    SOFTWARE_GPU,
    BUILD,
    mended=Flag("A folder to save ONNX models in, as Arm NN's parser needs them.", check=optional_folder("mended")),
)
def check(call: Call[CheckJson]) -> None:
    """Tell which backend takes each operator, whether it is right, and why a faster one refuses. Needs no board."""
    from nnship.commands import result_views
    from nnship.commands.model_flags import model_request
    from nnship.devices.inventory import EMULATOR
    from nnship.workflows.check import check_models

    request = model_request(call.flags, [EMULATOR])
    if call.dry:
        return call.would(*request.describe("check"))
    results = check_models(request.where, request.specs, request.settings, call.progress, call.flags["mended"])
    call.result |= {"layers": results[0]["layers"], "partitions": results[0]["partitions"], "results": results}
    for result in results:
        call.show(result_views.draw_check, result)
    _fail_unless_passed(
        results, call.json, "try `check --via auto`, or replace those operators in the model, and export it again"
    )


@task(
    PROFILE,
    DEVICE,
    MODEL,
    JUDGING,
    RUNNING,
    SOFTWARE_GPU,
    REPORT,
    BUILD,
    outputs=Flag("A folder to save the device's outputs in.", check=optional_folder("outputs")),
)
def smoke(call: Call[SmokeJson]) -> None:
    """Run a model, and judge the answer."""
    from nnship.commands import device_views, result_views, route_views
    from nnship.commands.model_flags import model_request
    from nnship.reports import verdict, writers
    from nnship.workflows.models import run_models

    request, folder = model_request(call.flags), call.flags["outputs"]
    writers.refuse_traces(request.reports)
    if call.dry:
        return call.would(*request.describe("run"))
    work = partial(run_models, request.where, request.specs, request.settings, outputs=folder, progress=call.progress)
    with partial_results(call, work) as results:
        call.result["results"] = results
        plain = []
        for group in verdict.side_by_side(results):
            if len(group) > 1 and any("pin" in result for result in group):
                call.show(route_views.draw_tried, group)
            else:
                plain += group
        call.show(result_views.draw_results, plain)
        if console.is_verbose():  # otherwise the results are themselves a summary
            call.show(device_views.draw_summary, results)
        _write_reports(call, "smoke", {"results": results}, request.reports)
    _fail_unless_passed(results, call.json)


@task(
    PROFILE,
    DEVICE,
    MODEL,
    JUDGING,
    RUNNING,
    TIMING,
    REPORT,
    BUILD,
    sustain=Flag("Also run for this many seconds without a pause, to show throttling.", check=integer(1, 86400)),
    out=Flag(
        "The folder where the run is stored for `compare`.", "results", check=lambda name: writable_folder("out", name)
    ),
)
def bench(call: Call[BenchJson]) -> None:
    """Time a model, end to end and layer by layer, and judge the answer. Several --via are set side by side."""
    from nnship.commands import device_views, result_views, route_views
    from nnship.commands.model_flags import model_request
    from nnship.reports import stored, verdict
    from nnship.workflows.models import run_models

    request, folder = model_request(call.flags), call.flags["out"]
    if call.dry:
        return call.would(*request.describe("time"))
    work = partial(run_models, request.where, request.specs, request.settings, request.timing, progress=call.progress)
    with partial_results(call, work) as results:
        call.result |= {"stored": stored.new_path(folder), "results": results}
        verdicts = []
        for group in verdict.side_by_side(results):
            if len(group) > 1:
                verdicts.append(verdict.verdict(group))
                call.show(route_views.draw_verdict, verdicts[-1], group)
            else:
                call.show(result_views.draw_result, group[0])
        content: StoredContent = {"results": results}
        if verdicts:
            call.result["verdicts"] = content["verdicts"] = verdicts
        else:
            call.show(device_views.draw_summary, results)
        _write_reports(call, "bench", content, [call.result["stored"], *request.reports])
    _fail_unless_passed(results, call.json)


@task(PROFILE, DEVICE, MODEL, JUDGING, RUNNING, TIMING, BUILD)
def tune(call: Call[TuneJson]) -> None:
    """Find the fastest settings that still give the right answer. A setting that you give stays fixed."""
    from nnship.commands import result_views
    from nnship.commands.model_flags import model_request
    from nnship.workflows.tune import tune_models

    request = model_request(call.flags)
    if call.dry:
        return call.would(*request.describe("tune"))
    # Settings in nnship.yaml are where the sweep starts; only flags fix one.
    fixed = list(call.flags.given_among(request.settings))
    work = partial(tune_models, request.where, request.specs, request.settings, fixed, request.timing, call.progress)
    with partial_results(call, work) as results:
        call.result["results"] = results
        for result in results:
            call.show(result_views.draw_tuning, result)
    _fail_unless_passed(results, call.json, "`smoke` with the same model tells more")


@task(
    REPORT,
    base=Flag("The stored run to compare against.", check=optional_path),
    new=Flag("The stored run to judge.", check=optional_path),
    threshold=Flag(
        "The rise in instructions, in percent, that is a regression. A rise in time must also be beyond noise.",
        "5",
        check=lambda text: lazy.schema.number(0)(text.removesuffix("%")),
    ),
)
def compare(call: Call[CompareJson]) -> None:
    """Set two stored bench runs side by side, and fail on a regression."""
    from nnship.commands import result_views
    from nnship.reports import stored, writers
    from nnship.reports.compare import compare_runs

    base, new, reports = call.flags["base"], call.flags["new"], call.flags["report"]
    if not base or not new:
        raise InputError("compare needs two stored runs", "give --base and --new; `bench` stores runs in results/")
    writers.refuse_traces(reports)
    comparisons = compare_runs(stored.load(base), stored.load(new), call.flags["threshold"] / 100)
    call.result["comparisons"] = comparisons
    for path in () if call.dry else reports:
        writers.write(path, stored.document("compare", comparisons=comparisons))
    for comparison in comparisons:
        call.show(result_views.draw_comparison, comparison)
    _fail_unless_passed(comparisons, call.json, "the layer table shows where the time went")


def _write_reports(call: Call[_Json], kind: str, content: StoredContent, paths: Sequence[Path]) -> None:
    """Writes each report, which also names the devices that gave no result."""
    from nnship.reports import stored, writers

    if "failed" in call.result:
        content = {**content, "failed": call.result["failed"], "skipped": call.result["skipped"]}
    for path in paths:
        writers.write(path, stored.document(kind, **content))
        call.progress.note(f"Wrote {path}")


def _fail_unless_passed(
    results: Sequence[CheckResult | RunResult | TuneResult | Comparison],
    as_json: bool,
    hint: str = "",
) -> None:
    from nnship.reports.titles import has_failed, title_of

    if failed := [result for result in results if has_failed(result)]:
        first = failed[0]
        more = f" ({len(failed)} of {len(results)} failed)" if len(results) > 1 else ""
        what = "could not be judged" if first.get("verdict") == "cannot tell" else "failed"
        lines = [f"{printable(title_of({**first, 'emulated': False}))} {what}{more}"]
        if as_json:  # otherwise the problems have just been printed
            lines += first["problems"]
        raise CheckError("\n  ".join(lines), hint or _way_forward(first, results))


def _way_forward(failed: Mapping[str, object], results: Sequence[Mapping[str, object]]) -> str:
    if cast("GpuResult", failed.get("gpu", {})).get("at_fault"):
        return "leave GpuAcc out of --backends to run on the CPU; `probe` describes the board's driver"
    if failed.get("verdict") == "cannot tell":
        return "give --input with inputs of yours, or --expected with their right outputs"
    if failed.get("verdict") == "right":
        return "--allow-fallback accepts a slow layer, and `bench --via auto` looks for a faster route"
    tried = [each for each in results if each["model"] == failed["model"]]
    if passing := next(
        (
            each
            for each in tried
            if each["passed"] and each["device"] == failed["device"] and each["board"] == failed["board"]
        ),
        None,
    ):
        return f"--via {lazy.routes.route_spec(str(passing['route'])).via} passes"
    if len({each["route"] for each in tried}) > 2:
        return "no route runs it rightly; `check` names the operators to replace before you export it again"
    return "try --via auto, which finds the routes that run it rightly"
