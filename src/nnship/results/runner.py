"""What a runner writes, in protocol 1. docs/runner.md describes each field."""

from typing import NotRequired, TypedDict


class Clock(TypedDict):
    governor: str | None
    khz: int | None
    max_khz: int | None


class Reading(TypedDict):
    """The board's clocks and temperature at one moment."""

    clocks: list[Clock]
    millicelsius: int | None
    pi_throttled: str | None


class Window(TypedDict):
    """A stretch of a sustained run, and the board's state at its end."""

    seconds: float
    runs: int
    p50_ms: float
    conditions: Reading


class RunnerLayer(TypedDict):
    name: str
    type: str
    backend: str
    device: NotRequired[str | None]
    partition: NotRequired[int]


class RunnerTensor(TypedDict):
    tensor: int
    type: str
    shape: list[int]


class RunnerPartition(TypedDict):
    device: str | None
    backend: str
    operators: list[int]
    inferences: NotRequired[int | None]


class KernelTimes(TypedDict):
    operators: list[int]  # that it stands for; none for a kernel inside a delegate
    kernel: str
    times_ms: list[float]


class UnavailableBackend(TypedDict):
    backend: str
    reason: str


class RunnerResult(TypedDict, total=False):
    """The lines of result.jsonl, merged. A crash can leave out any field."""

    stage: str
    unavailable: list[UnavailableBackend]
    gpu_driver: str
    cpus: list[int]
    threads: int
    runtime: str
    layers: list[RunnerLayer]
    partitions: list[RunnerPartition]
    messages: list[str]
    inputs: list[RunnerTensor]
    outputs: list[RunnerTensor]
    load_ms: float
    first_ms: float
    times_ms: list[float]
    before: Reading
    after: Reading
    peak_kb: int
    sustained: list[Window]
    profiled_ms: list[float]
    kernel_times: list[KernelTimes]
    error: str
    signal: int
    exit: int
