"""Maps Arm NN's layers and profiler events back to the model's own operators."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from nnship.models.model import Model
from nnship.results.runner import RunnerLayer
from nnship.routes.result import Layer

COPIES = ("MemCopy", "MemImport", "Convert")  # what the runtime puts between backends or types
EDGE_COPIES = "inputs and outputs"  # the name of the row for copying those to and from the GPU
_NOT_WORK = ("Input", "Output", "Constant")
# The parser names a layer TYPE:SUBGRAPH:OPERATOR, and the optimiser joins such names when it fuses layers.
_OPERATOR = re.compile(r"[A-Za-z0-9]:0:(\d+)")
_OPENING = re.compile(r'"?(.*)_#\d+": \{$')
_WORKLOAD = re.compile(r"(.*)_(?:Neon|Ref|Cl|CopyMem)[A-Z]\w*|CopyMemGeneric_Execute")


@dataclass
class Event:
    """What the profiler holds for one layer."""

    times_ms: list[float] = field(default_factory=list)
    kernels: list[str] = field(default_factory=list)

    def add(self, times_ms: list[float]) -> None:
        self.times_ms = [sum(pair) for pair in zip_longest(self.times_ms, times_ms, fillvalue=0.0)]


def model_layers(model: Model, armnn_layers: list[RunnerLayer], events: dict[str, Event]) -> tuple[Layer, ...]:
    """A row for each operator that left a layer, in the model's order, then the runtime's own layers."""
    owned: dict[int, list[RunnerLayer]] = {}
    fused: dict[int, tuple[int, str]] = {}
    helpers: dict[str, list[RunnerLayer]] = {}
    # The parser leaves a few layers, such as LSTMs, without a name. They are matched by type, in order.
    named = {int(index) for layer in armnn_layers for index in _OPERATOR.findall(layer["name"])}
    unnamed: dict[str, list[int]] = {}
    for operator in model.operators:
        if operator.index not in named:
            unnamed.setdefault(operator.type.replace("_", ""), []).append(operator.index)
    for layer in armnn_layers:
        indices = [int(index) for index in _OPERATOR.findall(layer["name"]) if int(index) < len(model.operators)]
        if layer["type"] in _NOT_WORK:
            continue
        if not indices and (alike := unnamed.get(layer["type"].upper())):
            indices = [alike.pop(0)]
        if not indices or layer["type"].startswith(COPIES):
            helpers.setdefault(layer["name"], []).append(layer)
            continue
        *absorbed, owner = indices
        owned.setdefault(owner, []).append(layer)
        fused |= dict.fromkeys(absorbed, (owner, layer["backend"]))
    rows = []
    for operator in model.operators:
        if operator.index in owned:
            rows.append(_row(operator.index, operator.name, operator.type, owned[operator.index], events))
        elif operator.index in fused:
            owner, backend = fused[operator.index]
            rows.append(Layer(operator.index, operator.name, operator.type, backend, fused_into=owner))
    rows += [_row(None, name or same[0]["type"], same[0]["type"], same, events) for name, same in helpers.items()]
    if EDGE_COPIES in events and any(row.backend == "GpuAcc" for row in rows):
        rows.append(Layer(None, EDGE_COPIES, "MemCopy", "GpuAcc", times_ms=tuple(events[EDGE_COPIES].times_ms)))
    return tuple(rows)


def slowest(backends: Sequence[str]) -> str:
    """The backend to name for work that several share, so that none is credited with more than it took."""
    return min(backends, key=lambda name: {"CpuRef": 0, "GpuAcc": 2}.get(name, 1))


def read_profile(text: str, skip: int = 0) -> dict[str, Event]:
    """Events by layer name, without their first `skip` runs.

    Read line by line, since the profiler's JSON has repeated keys and unescaped names.
    """
    events: dict[str, Event] = {}
    opened: list[str] = []
    samples: list[float] = []
    for line in map(str.strip, text.partition('"inference_measurements')[2].split("\n")[1:]):
        if opening := _OPENING.match(line):
            opened.append(opening[1])
            samples = []
        elif re.fullmatch(r"\d+\.\d+,?", line):
            samples.append(float(line.rstrip(",")) / 1000)
        elif line in ("}", "},") and opened:
            name = opened.pop()
            if workload := len(opened) > 1 and _WORKLOAD.fullmatch(opened[1]):
                event = events.setdefault(EDGE_COPIES if workload[1] is None else workload[1], Event())
                if "KernelTimer/" in name:
                    event.kernels.append(name.partition(": ")[2])
                elif len(opened) == 2 and name == "Wall clock time":
                    event.add(samples[skip:])
    return events


def _row(operator: int | None, name: str, kind: str, layers: list[RunnerLayer], events: dict[str, Event]) -> Layer:
    total = Event()
    for armnn_name in dict.fromkeys(layer["name"] for layer in layers):
        event = events.get(armnn_name, Event())
        total.add(event.times_ms)
        total.kernels += event.kernels
    backends = [layer["backend"] for layer in layers]
    # A timer that reads zero did not measure.
    times = tuple(total.times_ms) if any(total.times_ms) else ()
    backend = slowest(backends)
    return Layer(operator, name, kind, backend, tuple(dict.fromkeys(total.kernels)), times)
