"""The folder of one job in runner protocol 1: writing what a runner reads, and reading what it left."""

import json
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np

from nnship.devices.device import describe_signal
from nnship.errors import InputError
from nnship.models.model import Model, Tensors
from nnship.results.runner import RunnerResult
from nnship.routes.armnn_layers import EDGE_COPIES, Event, model_layers, read_profile
from nnship.routes.armnn_messages import plain, read_refusals
from nnship.routes.result import Failure, Layer, Partition, Run, Settings
from nnship.routes.route import Job, Payload

MODEL_FILE = "model.tflite"  # whatever its format
# From a model, a result, the text of its profile and the number of profiled runs to leave out.
LayerReader = Callable[[Model, RunnerResult, str, int], tuple[Layer, ...]]
_TYPES = {
    "Float32": "float32",
    "Float16": "float16",
    "Signed32": "int32",
    "Signed64": "int64",
    "Boolean": "bool",
    "QAsymmU8": "uint8",
    "QAsymmS8": "int8",
    "QSymmS8": "int8",
    "QSymm16": "int16",
    "QSymmS16": "int16",
}


def write_job(job: Job, payload: Payload, folder: Path) -> None:
    (folder / "in").mkdir(parents=True)
    (folder / MODEL_FILE).write_bytes(payload.data)
    for name, data in payload.files.items():
        (folder / name).write_bytes(data)
    for number, case in enumerate(job.cases):
        for binding, values in zip(payload.inputs, case, strict=True):
            (folder / "in" / f"{number}-{binding}.bin").write_bytes(values.tobytes())


def armnn_layers(model: Model, result: RunnerResult, profile: str, skip: int) -> tuple[Layer, ...]:
    """The LayerReader for a runner that names layers and writes profiles as Arm NN does."""
    profiles = profile.split("\f")  # one for each network
    events: dict[str, Event] = {}
    for each in profiles:
        for name, event in read_profile(each, skip).items():
            if name == EDGE_COPIES and name in events:
                event.add(events[name].times_ms)
            events[name] = event
    return model_layers(model, result.get("layers", []), events)


def read_run(
    job: Job,
    payload: Payload,
    folder: Path,
    settings: Settings,
    refusal: re.Pattern[str],
    layers: LayerReader = armnn_layers,
) -> Run:
    result: RunnerResult = {}
    for line in _text(folder / "out" / "result.jsonl").split("\n"):
        with suppress(ValueError):  # a crash can cut a line short
            result.update(json.loads(line))
    failure = _failure(result, _text(folder / "out" / "log.txt"), settings)
    if failure and failure.stage == "pin" and not failure.crashed:
        raise InputError(f"--cpus {settings.cpus}: {failure.cause}", "name cores that the device has, or big or all")
    outputs = [_read_outputs(job.model, payload, result, folder / "out", number) for number in range(len(job.cases))]
    # The first profiled run also pays for starting the profiler.
    skip = int(len(result.get("profiled_ms", ())) > 1)
    return Run(
        failure=failure,
        outputs=[case for case in outputs if case],
        layers=layers(job.model, result, _text(folder / "out" / "profile.txt"), skip),
        refusals=read_refusals(result.get("messages", ()), refusal),
        unavailable=tuple((each["backend"], plain(each["reason"])) for each in result.get("unavailable", ())),
        partitions=_partitions(job.model, result),
        runtime=result.get("runtime", ""),
        threads=result.get("threads", 0),
        cpus=tuple(result.get("cpus", ())),
        load_ms=result.get("load_ms"),
        first_ms=result.get("first_ms"),
        times_ms=tuple(result.get("times_ms", ())),
        profiled_ms=tuple(result.get("profiled_ms", ())[skip:]),
        peak_kb=result.get("peak_kb"),
        conditions=tuple(filter(None, (result.get("before"), result.get("after")))),
        device_copy=(folder / MODEL_FILE).read_bytes() if job.read_back else None,
        sustained=tuple(result.get("sustained", ())),
        gpu_driver=plain(result.get("gpu_driver", "")),
    )


def _partitions(model: Model, result: RunnerResult) -> tuple[Partition, ...]:
    partitions = [
        Partition(part["device"], part["backend"], tuple(part["operators"]), part.get("inferences"))
        for part in result.get("partitions", ())
    ]
    layers = result.get("layers", [])
    for _, group in groupby((layer for layer in layers if "partition" in layer), lambda layer: layer["partition"]):
        members = list(group)
        operators = [layer.operator for layer in model_layers(model, members, {}) if layer.operator is not None]
        partitions.append(Partition(members[0]["device"], members[0]["backend"], tuple(operators)))
    return tuple(partitions)


def _read_outputs(model: Model, payload: Payload, result: RunnerResult, folder: Path, number: int) -> Tensors | None:
    described = {output["tensor"]: output for output in result.get("outputs", ())}
    outputs = []
    for tensor, binding in zip(model.outputs, payload.outputs, strict=True):
        path = folder / f"{number}-{binding}.bin"
        if binding not in described or not path.is_file():
            return None
        values = np.fromfile(path, _TYPES.get(described[binding]["type"], tensor.type))
        shape = described[binding]["shape"]
        if values.size != np.prod(shape):
            return None
        # Arm NN has no scalars, and may keep axes of one that the model drops.
        outputs.append(values.reshape(tensor.shape if values.size == np.prod(tensor.shape) else shape))
    return tuple(outputs)


def _failure(result: RunnerResult, log: str, settings: Settings) -> Failure | None:
    stage = result.get("stage", "pin")
    if "error" in result:
        return Failure(stage, plain(result["error"]))
    driver = f", with the OpenCL driver {plain(result['gpu_driver'])}" if result.get("gpu_driver") else ""
    if result.get("signal") == signal.SIGALRM:
        return Failure(stage, f"it timed out after {settings.timeout} s{driver}", crashed=True, timed_out=True)
    if result.get("signal") == 0 and result.get("exit") == 0:
        return None
    cause = describe_signal(result["signal"]) if result.get("signal") else f"exit code {result.get('exit')}"
    last_words = [line for line in log.splitlines() if line.strip() and not line.startswith(("qemu:", "Warning:"))]
    said = "".join(f" ({plain(line)})" for line in last_words[-1:])
    return Failure(stage, f"it died of {cause}{said}{driver}", crashed=True)


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""
