"""The results of check, smoke, bench, tune and compare, and the stored run that holds them. docs/reports.md has more.

A float that may be None here is null where the number is NaN or infinite, since JSON has neither.
"""

from typing import Literal, NotRequired, TypedDict, final

from nnship.results.answers import AnswerResult, ClassScore, ClassShare
from nnship.results.devices import FailedDevice

Outcome = Literal["right", "wrong", "cannot tell", "no answer"]
Event = Literal["instructions", "cycles", "cache_misses"]
Measure = Literal["instructions", "time"]


class Identity(TypedDict):
    model: str
    board: str
    device: str
    route: str


class Findings(TypedDict):
    passed: bool
    problems: list[str]
    warnings: list[str]
    dropped: NotRequired[bool]  # --via auto tried this route in vain, and another passed


class Refusal(TypedDict):
    by: str
    reason: str


class PartitionResult(TypedDict):
    device: str | None
    backend: str
    operators: list[int]
    inferences: NotRequired[int]


class Delegation(TypedDict):
    """Who ran what, on a route that shares a model out. A result holds it under the name of its route."""

    devices: list[str]
    partitions: list[PartitionResult]
    wholly_delegated: bool
    refusals: list[Refusal]
    runtime: NotRequired[str]


class Delegations(TypedDict, total=False):
    nnapi: Delegation
    delegate: Delegation
    litert: Delegation
    external: Delegation


class Quantization(TypedDict):
    scale: float | None
    zero_point: int
    channels: int


class TensorDescription(TypedDict):
    name: str
    type: str
    shape: list[int]
    constant: bool
    quantization: Quantization | None


class PlacedLayer(TypedDict):
    operator: int
    name: str
    type: str
    backend: str | None
    removed: bool
    refusals: list[Refusal]
    inputs: list[TensorDescription]
    outputs: list[TensorDescription]


class BackendSpan(TypedDict):
    backend: str | None
    first: int
    last: int
    operators: int


class GpuResult(TypedDict):
    """What a run that opened an OpenCL driver adds to its result."""

    driver: str
    software: bool  # the driver computes on the CPU
    at_fault: bool  # the run crashed or hung, and does not on the CPU alone
    partitions: list[BackendSpan]
    copies: int  # between backends
    # From `bench`: those copies, with the ones of the inputs and outputs, and their share of the layers' time.
    copies_ms: NotRequired[float]
    copies_share: NotRequired[float]


class NeededOperator(TypedDict):
    type: str
    count: int


class FaultResult(TypedDict):
    operator: int
    name: str
    type: str
    backend: str | None
    problem: str
    cpuref_agrees: bool | None


class UnjudgedOperator(TypedDict):
    operator: int
    name: str
    type: str
    reason: str


class FailingPartResult(TypedDict):
    operators: list[int]
    problem: str
    model: str  # the paths where it is saved
    input: str


class OperatorCheckResult(TypedDict):
    ran: bool
    inputs: list[str]
    judged: int
    unjudged: list[UnjudgedOperator]
    smallest_part: FailingPartResult | None


class CheckResult(Identity, Findings, Delegations):
    inputs: list[TensorDescription]
    outputs: list[TensorDescription]
    layers: list[PlacedLayer]
    partitions: list[BackendSpan]
    needs: list[NeededOperator]
    operator_check: OperatorCheckResult
    gpu: NotRequired[GpuResult]
    mended: NotRequired[str]
    converted: NotRequired[str]  # the path of the TF Lite copy that was used


class SettingsResult(TypedDict):
    backends: list[str]
    threads: int
    cpus: str
    fp16: bool
    fast_math: bool
    timeout: int
    gemm: NotRequired[str]  # unless it is auto
    pinned: NotRequired[list[int]]


class OutputResult(TypedDict):
    name: str
    type: str
    shape: list[int]
    unit: str
    error: float | None
    tolerance: float | None
    spread: float | None
    commonest: NotRequired[list[ClassShare]]


class CaseCounts(TypedDict):
    count: int
    agreeing: int
    wrong: list[str]
    same_top1: NotRequired[int]
    labelled: NotRequired[int]
    accuracy: NotRequired[float]
    reference_accuracy: NotRequired[float]


class LayerTimes(TypedDict, total=False):
    kernels: list[str]
    mean_ms: float | None
    share: float | None
    times_ms: list[float]


class LayerCosts(TypedDict, total=False):
    """A count is null where the runtime does not tell the layer apart. The runtime's own layers have no work."""

    instructions: int | None  # on the emulator
    cycles: int | None  # on a board that allows perf events
    cache_misses: int | None
    multiply_adds: int
    bytes: int


class TypeTotal(LayerCosts):
    type: str
    layers: int
    share: float  # of the layers' instructions, or else of their time
    mean_ms: NotRequired[float]


class Advice(TypedDict):
    text: str
    share: float  # that the layers take, which is the most that the change can gain
    operators: list[int]


class SustainedWindow(TypedDict):
    seconds: float  # at its end
    runs: int
    p50_ms: float
    clock_mhz: float | None
    celsius: float | None


class Sustained(TypedDict):
    windows: list[SustainedWindow]
    slowdown: float  # of the last quarter against the first window
    throttled: bool | None  # null under emulation
    text: str


class Costs(TypedDict, total=False):
    """What `bench` adds about where the cost lies. Counts are of one warm inference on one thread."""

    instructions: int
    first_instructions: int | None
    load_instructions: int | None
    cycles: int
    cache_misses: int
    no_counts: str  # why there are none
    multiply_adds: int
    bytes: int
    by_type: list[TypeTotal]
    advice: list[Advice]
    sustained: Sustained


class LayerResult(LayerTimes, LayerCosts):
    operator: int | None
    name: str
    type: str
    backend: str
    fused_into: int | None


class Latency(TypedDict):
    p50: float
    p90: float
    p99: float
    mean: float
    min: float
    max: float
    spread: float


class Conditions(TypedDict):
    """The board's state. Each list holds the readings before and after the timed runs."""

    governor: str | None
    clock_mhz: list[float | None]
    max_clock_mhz: float | None
    celsius: list[float | None]


class Times(TypedDict, total=False):
    """What `bench` adds to a result, all or nothing."""

    load_ms: float | None
    first_ms: float | None
    latency_ms: Latency
    times_ms: list[float]
    round_medians_ms: list[float]
    profiled_ms: float | None
    peak_memory_mb: float
    conditions: Conditions | None


@final
class RunResult(Identity, Findings, Delegations, Times, Costs):
    """One model on one route of one device, from `smoke` or `bench`."""

    emulated: bool
    model_sha256: str
    faults: list[FaultResult]
    reference: str
    settings: SettingsResult
    input: str
    top: list[ClassScore]
    outputs: list[OutputResult]
    cases: CaseCounts
    layers: list[LayerResult]
    # Runs that earlier releases stored lack the next three.
    verdict: NotRequired[Outcome]
    operator_check: NotRequired[OperatorCheckResult]
    answer: NotRequired[AnswerResult]
    gpu: NotRequired[GpuResult]
    bundle_sha256: NotRequired[str]
    saved: NotRequired[list[str]]
    converted: NotRequired[str]  # the path of the TF Lite copy that ran
    size_mb: NotRequired[float]  # of the model and its runtime, where routes are timed side by side
    pin: NotRequired[str]  # the lines for nnship.yaml that choose this route, under --via auto


class RouteRow(TypedDict):
    route: str
    passed: bool
    load_ms: float | None
    first_ms: float | None
    peak_memory_mb: float | None
    p50_ms: float | None
    p90_ms: float | None
    spread_ms: float | None
    operators: dict[str, int]  # by backend
    speedup: float | None
    size_mb: NotRequired[float | None]
    backend_ms: NotRequired[dict[str, float]]  # the profiled time on each backend
    instructions: NotRequired[int | None]
    load_instructions: NotRequired[int | None]


class Ranking(TypedDict):
    """The routes that passed, best first."""

    speed: list[str]
    memory: list[str]
    size: list[str]


class RouteVerdict(TypedDict):
    model: str
    model_sha256: str
    board: str
    device: str
    emulated: bool
    routes: list[RouteRow]
    fastest: str | None
    winner: str | None  # a runtime's name, or "tie"
    conclusive: bool
    text: str
    ranking: NotRequired[Ranking]
    measure: NotRequired[Measure]  # that `fastest`, `speedup` and the ranking by speed go by
    pin: NotRequired[str]  # of the fastest, under --via auto


class TrialResult(TypedDict):
    settings: SettingsResult
    flags: str
    p50_ms: float | None
    spread_ms: float | None
    verdict: str


class TuneResult(Identity, Findings):
    emulated: bool
    trials: list[TrialResult]
    recommended: TrialResult | None
    reason: str


class Difference(TypedDict):
    """Where the comparison goes by instructions, `change` and `verdict` are theirs, and there is no noise."""

    base_instructions: NotRequired[int | None]
    new_instructions: NotRequired[int | None]
    base_ms: float | None
    new_ms: float | None
    change: float | None
    noise_ms: float | None
    verdict: str


class LayerDifference(Difference):
    name: str
    type: str
    backends: list[str]


@final
class Comparison(Identity, Findings):
    emulated: bool
    verdict: str
    threshold: float
    measure: NotRequired[Measure]
    total: Difference
    layers: list[LayerDifference]
    base_times_ms: list[float]
    new_times_ms: list[float]


@final
class AbsentDevice(Findings):
    """A device that gave no result, as a failed entry of a report."""

    model: str
    board: str
    device: str
    emulated: None
    layers: list[LayerResult]


ReportEntry = RunResult | Comparison | AbsentDevice


class StoredContent(TypedDict, total=False):
    results: list[RunResult]
    comparisons: list[Comparison]
    verdicts: list[RouteVerdict]
    failed: list[FailedDevice]
    skipped: list[str]


class StoredRun(StoredContent):
    """The document from which every report is made."""

    schema: int
    kind: str
    nnship: str
    created: str
