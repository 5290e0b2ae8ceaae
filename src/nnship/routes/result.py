"""What one run of one model gives, whatever the route."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nnship.models.model import Tensors
from nnship.results.runner import Reading, Window
from nnship.text import short_name

GEMM_FAMILIES = ("auto", "hybrid", "interleaved")  # of Compute Library's matrix kernels


@dataclass(frozen=True)
class Settings:
    backends: tuple[str, ...]
    threads: int = 0  # 0 is one for each core in use
    cpus: str = "big"
    fp16: bool = False
    fast_math: bool = False
    timeout: int = 300  # seconds, for loading and for each inference
    external_delegate: str = ""  # a library
    external_option: tuple[str, ...] = ()  # KEY=VALUE
    gemm: str = "auto"  # one of GEMM_FAMILIES


@dataclass(frozen=True)
class Timing:
    warmup: int = 0
    runs: int = 0
    profiled_runs: int = 0
    batch: int = 1  # jobs that share a process, which saves an emulator from translating the runtime for each
    sustain: int = 0  # seconds of inferences without a pause, after the timed ones


@dataclass(frozen=True)
class Layer:
    """One of the model's operators, or a helper that the runtime added (`operator` is then None)."""

    operator: int | None
    name: str
    type: str
    backend: str
    kernels: tuple[str, ...] = ()
    times_ms: tuple[float, ...] = ()  # one for each profiled run; empty where no timer gave a reading
    fused_into: int | None = None

    def is_among(self, names: Sequence[str]) -> bool:
        """Tells whether --allow-fallback with these names covers the layer."""
        own = ("all", self.type.lower(), self.name.lower(), short_name(self.name).lower())
        return any(name.lower() in own for name in names)


def first_layers(layers: Sequence[Layer]) -> str:
    """The first three layers, for a message."""
    names = [f"{layer.type} '{short_name(layer.name)}'" for layer in layers[:3]]
    return ", ".join([*names, "..."] if len(layers) > 3 else names)


@dataclass(frozen=True)
class Partition:
    """Operators that an NNAPI device or a delegate runs as one network."""

    device: str | None  # None where TF Lite ran them itself
    backend: str
    operators: tuple[int, ...]
    inferences: int | None = None  # that Arm NN's runtime was seen to finish, under the delegate


@dataclass(frozen=True)
class Failure:
    stage: str  # read (on the host), pin, opencl, parse, optimize, load, run or profile
    cause: str
    crashed: bool = False  # by a signal or a time-out, rather than with an error message
    detail: str = ""  # the cause without the operator that it names, where the host refused one
    reader: str = "Arm NN's ONNX parser"  # on whose behalf the host refused it
    timed_out: bool = False

    @property
    def is_from_opencl(self) -> bool:
        """Whether the driver turned down a call, after GpuAcc had taken the layer."""
        return "CL error: " in self.cause

    def __str__(self) -> str:
        if self.stage == "read":
            return f"{self.reader} cannot run this model: {self.cause}"
        doing = {"pin": "starting", "parse": "parsing", "optimize": "optimising", "load": "loading"}
        doing["opencl"] = "starting OpenCL for"
        return f"the runner failed while {doing.get(self.stage, 'running')} the model: {self.cause}"


@dataclass(frozen=True)
class Run:
    failure: Failure | None = None
    outputs: list[Tensors] = field(default_factory=list)  # for each case that finished
    layers: tuple[Layer, ...] = ()
    refusals: tuple[tuple[str, str], ...] = ()  # a backend, and why it turned a layer down
    unavailable: tuple[tuple[str, str], ...] = ()  # a backend that was asked for, and why it could not start
    partitions: tuple[Partition, ...] = ()  # only through TF Lite
    runtime: str = ""  # the TF Lite that the board's Python ran
    threads: int = 0
    cpus: tuple[int, ...] = ()
    load_ms: float | None = None
    first_ms: float | None = None
    times_ms: tuple[float, ...] = ()
    round_medians_ms: tuple[float, ...] = ()  # where the timed runs were taken in several rounds
    profiled_ms: tuple[float, ...] = ()
    peak_kb: int | None = None
    conditions: tuple[Reading, ...] = ()  # before and after the timed runs
    device_copy: bytes | None = field(default=None, repr=False)  # the model as read back, if asked for
    sustained: tuple[Window, ...] = ()
    gpu_driver: str = ""  # the OpenCL driver that it opened: the GPU's name, or the files if it got no further

    @property
    def first_refusal(self) -> str:
        """The first refusal in brackets, to end a message with, or nothing."""
        return "".join(f" ({by}: {reason})" for by, reason in self.refusals[:1])
