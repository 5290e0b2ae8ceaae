"""The evaluation of test vectors on a route: what was right, wrong or slow. docs/judging.md has the rules."""

import math
from dataclasses import dataclass, field, replace

from nnship.evaluation.end_to_end import OutputCheck, check_outputs, cleared, worst_first, wrong_cases
from nnship.evaluation.fallback import fallback_problems
from nnship.evaluation.faults import Fault, fault_lines, find_faults, rig_for
from nnship.evaluation.gpu_faults import blame_gpu, is_worth_dissecting
from nnship.evaluation.judge import Verdict
from nnship.evaluation.operator_check import OperatorCheck, check_operators
from nnship.evaluation.refusals import explain_refusal
from nnship.evaluation.running import run_job
from nnship.evaluation.support import place_operators
from nnship.evaluation.tolerance import Tolerance
from nnship.evaluation.vectors import TestVectors
from nnship.models.formats import reference_outputs
from nnship.models.model import Tensors
from nnship.models.reference import CannotRun
from nnship.results.models import Outcome
from nnship.routes.result import Run, Settings, Timing
from nnship.routes.route import UNTIMED, Job, Route, route_class
from nnship.routes.table import route_spec
from nnship.text import amount

_FIRST_CHECKED, _THEN_CHECKED = 3, 16  # inputs that get the operator check at a time


@dataclass
class Evaluation:
    exam: TestVectors
    settings: Settings
    run: Run
    wanted: list[Tensors] = field(default_factory=list)
    tolerances: list[Tolerance] = field(default_factory=list)  # for each output
    verdicts: list[Verdict] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    outcome: Outcome = "no answer"  # of the answer alone, whatever its speed
    operator_check: OperatorCheck | None = None
    checked: list[int] = field(default_factory=list)  # the cases that got the operator check
    gpu_fault: str | None = None  # also among the problems


def evaluate(
    exam: TestVectors, route: Route, settings: Settings, timing: Timing = UNTIMED, diagnose: bool = True
) -> Evaluation:
    """Runs and judges the model. `diagnose` looks for the cause when it is refused or crashes."""
    job = Job(exam.model, [case.tensors for case in exam.cases], read_back=True)
    run = run_job(job, route, settings, timing)
    evaluation = Evaluation(exam, settings, run, gpu_fault=blame_gpu(run, job, route, settings))
    if run.failure:
        evaluation.problems += filter(None, (str(run.failure), evaluation.gpu_fault))
    if len(run.outputs) == len(exam.cases):
        _judge(evaluation, route)
    elif diagnose and is_worth_dissecting(run):
        _explain_failure(evaluation, route)
    if run.device_copy not in (None, route_class(route.name).payload(exam.model).data) and evaluation.problems:
        evaluation.problems.append("the device's copy of the model differs from the file that was sent")
    evaluation.problems += fallback_problems(run, settings, exam.spec.allow_fallback, exam.model)
    evaluation.problems += route_class(route.name).problems(run, exam.spec.allow_fallback)
    return evaluation


def ignored_settings(run: Run, settings: Settings) -> list[str]:
    """The settings that had no effect. Arm NN passes over a backend that cannot start, and drops FP16, silently."""
    ignored = [f"{backend} was not used: {reason}" for backend, reason in run.unavailable]
    converts = any(layer.type == "ConvertFp32ToFp16" for layer in run.layers)
    if settings.fp16 and run.layers and not converts and not settings.external_delegate:
        ignored.append("--fp16 has no effect: no layer runs in float16 with this bundle and model")
    return ignored


def _judge(evaluation: Evaluation, route: Route) -> None:
    vectors, settings, got = evaluation.exam, evaluation.settings, evaluation.run.outputs
    evaluation.wanted = _right_answers(vectors, route, settings)
    outputs = check_outputs(vectors, settings, got, evaluation.wanted) if evaluation.wanted else []
    if vectors.spec.operator_check:
        _check_operators(evaluation, route, worst_first(outputs, len(got))[:_FIRST_CHECKED])
        outputs = _without_magnified_rounding(evaluation, route, outputs)
    check = evaluation.operator_check or OperatorCheck(0)
    evaluation.tolerances, evaluation.verdicts = (
        [each.tolerance for each in outputs],
        [each.verdict for each in outputs],
    )
    evaluation.faults = check.faults
    wrong = [
        f"{verdict.problem} (input: {vectors.cases[verdict.wrong_cases[0]].name})"
        for verdict in evaluation.verdicts
        if verdict.problem
    ]
    if wrong and not check.problems:
        wrong.append(_suspicion(evaluation, route))
    wrong += check.problems
    doubts = [] if wrong else _doubts(vectors, outputs, check)
    evaluation.problems += [*wrong, *doubts]
    evaluation.outcome = "wrong" if wrong else "cannot tell" if doubts else "right"


def _right_answers(vectors: TestVectors, route: Route, settings: Settings) -> list[Tensors]:
    """One for each case, or none."""
    if vectors.reference != "CpuRef":
        return [answer for answer in vectors.wanted if answer is not None]
    if settings.backends[0] == "CpuRef" or "CpuRef" not in route.backends():
        return []
    job = Job(vectors.model, [case.tensors for case in vectors.cases])
    run = run_job(job, route, Settings(("CpuRef",), timeout=settings.timeout))
    return [] if run.failure else run.outputs


def _check_operators(evaluation: Evaluation, route: Route, cases: list[int]) -> None:
    vectors, run = evaluation.exam, evaluation.run
    rig = rig_for(vectors.model, run.device_copy, route, evaluation.settings)
    whole = replace(run, outputs=[run.outputs[case] for case in cases])
    evaluation.operator_check = check_operators(rig, [vectors.cases[case].tensors for case in cases], whole)
    evaluation.checked += cases


def _without_magnified_rounding(evaluation: Evaluation, route: Route, outputs: list[OutputCheck]) -> list[OutputCheck]:
    """Clears outputs that pass nnship's own limit only on inputs for which every operator is proved right.

    With FP16 or fast math the outputs decide, since right operators can then still add up to a useless answer.
    """
    settings, failed = evaluation.settings, [each for each in outputs if each.verdict.problem]
    if not failed or settings.fp16 or settings.fast_math or not _is_proved(evaluation):
        return outputs
    if any(each.is_users or not all(map(math.isfinite, each.verdict.errors)) for each in failed):
        return outputs
    beyond = _cases_that_the_reference_passes(evaluation, outputs)
    while _is_proved(evaluation) and (left := [case for case in beyond if case not in evaluation.checked]):
        _check_operators(evaluation, route, left[:_THEN_CHECKED])
    if not beyond or not _is_proved(evaluation):
        return outputs
    evaluation.warnings += [
        f"{each.verdict.problem}; every operator is right on those inputs, so the model magnifies rounding"
        for each in failed
    ]
    return list(map(cleared, outputs))


def _is_proved(evaluation: Evaluation) -> bool:
    return bool(evaluation.operator_check and evaluation.operator_check.proved)


def _cases_that_the_reference_passes(evaluation: Evaluation, outputs: list[OutputCheck]) -> list[int]:
    """The wrong cases, unless the reference fails as well, as it does against the outputs of another model."""
    vectors, swapped = evaluation.exam, dict[int, Tensors]()
    while fresh := [case for case in wrong_cases(outputs) if case not in swapped]:
        try:
            answers = reference_outputs(vectors.model, [vectors.cases[case].tensors for case in fresh])
        except CannotRun:
            return []
        swapped |= zip(fresh, answers, strict=True)
        got = [swapped.get(case, own) for case, own in enumerate(evaluation.run.outputs)]
        outputs = check_outputs(vectors, evaluation.settings, got, evaluation.wanted)
    return [] if wrong_cases(outputs) else list(swapped)


def _suspicion(evaluation: Evaluation, route: Route) -> str:
    """Where to look when the answer is wrong and no operator is."""
    check, settings = evaluation.operator_check, evaluation.settings
    if not check:
        return "to find the faulty layer, run this with the operator check"
    suspects = ["the expected output"] if evaluation.exam.reference == "expected" else []
    if check.unjudged:
        suspects.append("the operators that could not be judged")
    elif settings.fp16 or settings.fast_math:
        suspects.append(f"the precision of {'--fp16' if settings.fp16 else '--fast-math'}")
    else:
        suspects.append("the tolerance" if check.proved else f"how {route_spec(route.name).runtime.title} joins them")
    return f"each operator {'that was judged ' if check.unjudged else ''}is right, so suspect {', or '.join(suspects)}"


def _doubts(vectors: TestVectors, outputs: list[OutputCheck], check: OperatorCheck) -> list[str]:
    if not outputs:
        return [
            f"neither {vectors.model.reference} nor CpuRef can give a second answer to compare with; use --expected"
        ]
    if check.judged:
        return []
    way = "give inputs of yours, or --tolerance" if vectors.spec.operator_check else "run this with the operator check"
    return [
        f"cannot tell whether output '{tensor.name}' is right: no operator was judged, and even a flat answer "
        f"is within its tolerance of {amount(each.tolerance.limit, each.tolerance.unit)}; {way}"
        for tensor, each in zip(vectors.model.outputs, outputs, strict=True)
        if each.too_wide
    ]


def _explain_failure(evaluation: Evaluation, route: Route) -> None:
    vectors, run, settings = evaluation.exam, evaluation.run, evaluation.settings
    if run.failure and run.failure.stage in ("read", "parse", "optimize", "load"):
        placements, _ = place_operators(vectors.model, route, settings)
        evaluation.problems += explain_refusal(vectors.model, placements, route.name)
        return
    case = vectors.cases[len(run.outputs)].tensors  # the one that it failed on
    evaluation.faults = find_faults(vectors.model, run.device_copy or vectors.model.data, case, route, settings)
    joiner = route_spec(route.name).runtime.title
    evaluation.problems += fault_lines(evaluation.faults) or [
        f"each operator runs alone, so suspect how {joiner} joins them"
    ]
