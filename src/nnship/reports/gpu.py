"""What a result says of the GPU: its driver, the model's partitions, and the copies between them."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import mean

from nnship.results.models import BackendSpan, GpuResult
from nnship.routes.armnn_layers import EDGE_COPIES
from nnship.routes.result import Layer, Run
from nnship.text import milliseconds, time_unit

_SOFTWARE = re.compile(r"llvmpipe|oclgrind|swiftshader", re.I)


def gpu_record(run: Run, at_fault: bool = False) -> GpuResult:
    copies = [layer for layer in run.layers if layer.type in ("MemCopy", "MemImport")]
    record: GpuResult = {
        "driver": run.gpu_driver,
        "software": bool(_SOFTWARE.search(run.gpu_driver)),
        "at_fault": at_fault,
        "partitions": _partitions(run.layers),
        "copies": sum(layer.name != EDGE_COPIES for layer in copies),
    }
    if spent := _time(copies):
        record["copies_ms"], record["copies_share"] = spent, spent / _time(run.layers)
    return record


def gpu_lines(gpu: GpuResult | None, emulated: bool) -> list[str]:
    """The record in words, for the terminal and every report."""
    if not gpu:
        return []
    software = "; it computes on the CPU, so it says nothing of a GPU's speed" if gpu["software"] else ""
    lines = [f"OpenCL driver: {gpu['driver']}{software}"]
    if len(gpu["partitions"]) > 1:
        spans = ", ".join(f"{part['first']}-{part['last']} {part['backend']}" for part in gpu["partitions"])
        copies = f"; copies between Arm NN's backends: {gpu['copies']}" if gpu["copies"] else ""
        lines.append(f"partitions: {spans}{copies}")
    if "copies_ms" in gpu:
        cost = f"{milliseconds(gpu['copies_ms'])} {time_unit(emulated)}, {gpu['copies_share']:.1%} of the layers' time"
        lines.append(f"copies, with those of the inputs and outputs: {cost}")
    return lines


def _partitions(layers: Sequence[Layer]) -> list[BackendSpan]:
    placed = [(layer.operator, layer.backend) for layer in layers if layer.operator is not None]
    spans = [(backend, [index for index, _ in run]) for backend, run in groupby(placed, lambda each: each[1])]
    return [{"backend": name, "first": run[0], "last": run[-1], "operators": len(run)} for name, run in spans]


def _time(layers: Sequence[Layer]) -> float:
    return sum(mean(layer.times_ms) for layer in layers if layer.times_ms)
