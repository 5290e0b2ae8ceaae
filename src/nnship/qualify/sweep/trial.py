"""Runs the sweep's cases by a route, and judges each against LiteRT and its operator's definition."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nnship.evaluation.operator_limits import Precision, breaks_ties_otherwise, mismatch
from nnship.models.model import Model, Tensors
from nnship.models.reference import ALTERNATIVES, REFERENCE, CannotRun, Request
from nnship.models.tflite.reference import run_litert
from nnship.qualify.sweep.case import ModelCase
from nnship.qualify.sweep.writer import model_of, samples_of
from nnship.routes.armnn_layers import slowest
from nnship.routes.interpreter import TF_LITE_BACKENDS
from nnship.routes.result import Run, Settings, Timing
from nnship.routes.route import Job, Route

Answers = Sequence[Tensors]  # the outputs for each sample


@dataclass(frozen=True)
class Trial:
    """A case, with its file and inputs."""

    case: ModelCase = field(repr=False)
    model: Model
    inputs: Sequence[Tensors]

    @classmethod
    def of(cls, case: ModelCase) -> "Trial":
        return cls(case, model_of(case), samples_of(case.inputs))

    def fault(
        self, got: Answers, wanted: Answers | None = None, precision: Precision = Precision.FULL, share: float = 0
    ) -> str | None:
        """How answers differ from those that are wanted, or else from the definition's.

        A quantized output may also be off by this share of its type's range.
        """
        makers = {tensor.index: operator for operator in self.model.operators for tensor in operator.outputs}
        for sample, (ours, theirs) in enumerate(zip(got, wanted or samples_of(self.case.outputs), strict=True)):
            for at, (tensor, value) in enumerate(zip(self.model.outputs, self.case.outputs, strict=True)):
                operator = makers.get(tensor.index, self.model.operators[0])
                slack = value.inherited
                if value.steps:
                    slack = slack / float(value.steps[0]) + share * 256**value.samples.itemsize
                found = mismatch(operator, tensor, ours[at], theirs[at], precision, slack)
                if found and not breaks_ties_otherwise(operator, self._operands(sample), ours[at], theirs[at]):
                    return f"output {at} for input {sample} {found}"
        return None

    def _operands(self, sample: int) -> Tensors:
        return [value.samples[sample] for value in self.case.nodes[-1].inputs if value]


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    verdict: str  # right, refused, wrong or crashed
    backend: str = ""  # the slowest that ran a layer
    detail: str = ""


def run_trials(route: Route, trials: Sequence[Trial], settings: Settings, batch: int = 1) -> list[Outcome]:
    runs = route.run([Job(trial.model, trial.inputs) for trial in trials], settings, Timing(batch=batch))
    precision = Precision.REDUCED if settings.fp16 else Precision.FAST_MATH if settings.fast_math else Precision.FULL
    ran = [(trial, run) for trial, run in zip(trials, runs, strict=True) if _answered(trial, run)]
    faults = _faults([trial for trial, _ in ran], [run.outputs for _, run in ran], precision)
    return [_outcome(trial, run, faults.get(trial.model.name)) for trial, run in zip(trials, runs, strict=True)]


def _answered(trial: Trial, run: Run) -> bool:
    return not run.failure and len(run.outputs) == len(trial.inputs)


def _faults(trials: list[Trial], answers: list[Answers], precision: Precision) -> dict[str, str]:
    """By the case's name. An answer is right if it is the definition's, or that of a sound set of LiteRT's kernels."""
    found = [(trial, got, trial.fault(got, None, precision)) for trial, got in zip(trials, answers, strict=True)]
    disputed = [(trial, got, fault) for trial, got, fault in found if fault]
    for kernels in (REFERENCE, *ALTERNATIVES):
        theirs = litert_answers([trial for trial, _, _ in disputed], kernels)
        disputed = [
            (trial, got, fault)
            for (trial, got, fault), wanted in zip(disputed, theirs, strict=True)
            if isinstance(wanted, CannotRun) or is_overruled(trial, wanted) or trial.fault(got, wanted, precision)
        ]
    return {trial.model.name: fault for trial, _, fault in disputed}


def litert_answers(trials: Sequence[Trial], kernels: str = REFERENCE) -> Sequence[Answers | CannotRun]:
    return run_litert([Request(trial.model, trial.inputs, kernels) for trial in trials]) if trials else []


def is_overruled(trial: Trial, answers: Answers) -> bool:
    """Whether LiteRT's answers are further from the definition's than any arithmetic explains."""
    return bool(trial.fault(answers, None, Precision.REDUCED, Precision.REDUCED.value))


def _outcome(trial: Trial, run: Run, fault: str | None) -> Outcome:
    backends = [layer.backend for layer in run.layers]
    backend = slowest([name for name in backends if name not in TF_LITE_BACKENDS] or [""])
    left = any(name in TF_LITE_BACKENDS for name in backends)
    # Where Arm NN took at most the RESHAPE that feeds the operator, a crash or a wrong answer is TF Lite's own.
    own = {layer.type for layer in run.layers if layer.backend not in TF_LITE_BACKENDS}
    if left and own <= {"RESHAPE"} - set(trial.case.operator.split("+")):
        return Outcome(trial, "refused", "", run.first_refusal.strip(" ()"))
    if run.failure:
        # A model that loads and then cannot run was not refused in time for a fallback.
        late = run.failure.crashed or run.failure.is_from_opencl or (run.failure.stage == "run" and not left)
        return Outcome(trial, "crashed" if late else "refused", backend, f"{run.failure}{run.first_refusal}")
    if not _answered(trial, run):
        fault = "an output is missing, or has the wrong size"
    if fault:
        return Outcome(trial, "wrong", backend, fault)
    return Outcome(trial, "refused", "", run.first_refusal.strip(" ()")) if left else Outcome(trial, "right", backend)
