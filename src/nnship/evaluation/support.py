"""Which backend takes each operator, found by asking the built runtime."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby

from nnship.evaluation.operator_check import OperatorCheck
from nnship.models.formats import Slice, format_of, slice_operators
from nnship.models.model import Model, Operator, Tensor
from nnship.results.models import BackendSpan, NeededOperator, PlacedLayer, Quantization, TensorDescription
from nnship.routes.armnn_layers import slowest
from nnship.routes.armnn_messages import NO_BACKEND
from nnship.routes.result import Run, Settings
from nnship.routes.route import Job, Route, route_class
from nnship.routes.table import route_spec


@dataclass(frozen=True)
class Placement:
    operator: Operator
    backend: str | None  # None when no backend takes it
    refusals: tuple[tuple[str, str], ...] = ()  # who refused it, and why
    removed: bool = False  # the optimiser needs no layer for it

    def to_json(self) -> PlacedLayer:
        return {
            "operator": self.operator.index,
            "name": self.operator.name,
            "type": self.operator.type,
            "backend": self.backend,
            "removed": self.removed,
            "refusals": [{"by": by, "reason": reason} for by, reason in self.refusals],
            "inputs": [describe(tensor) for tensor in self.operator.inputs],
            "outputs": [describe(tensor) for tensor in self.operator.outputs],
        }

    def __str__(self) -> str:
        return f"{self.operator}: {self.reasons}"

    @property
    def reasons(self) -> str:
        """Each refuser once, with all that it said."""
        said: dict[str, list[str]] = {}
        for by, reason in self.refusals:
            said.setdefault(by, []).append(reason.rstrip("."))
        return "; ".join(f"{by}: {'. '.join(reasons)}" for by, reasons in said.items())


def describe(tensor: Tensor) -> TensorDescription:
    quantization: Quantization | None = None
    if tensor.quantized:
        quantization = {"scale": tensor.scales[0], "zero_point": tensor.zero_points[0], "channels": len(tensor.scales)}
    return {
        "name": tensor.name,
        "type": tensor.type,
        "shape": list(tensor.shape),
        "constant": tensor.constant,
        "quantization": quantization,
    }


def place_operators(model: Model, route: Route, settings: Settings) -> tuple[list[Placement], Run]:
    """Finds each operator's backend. A parser stops at its first error, so each is also asked about alone."""
    pieces = slice_operators(model)
    asked = [replace(piece, model=format_of(model).as_used(model, piece)) for piece in pieces]
    whole, *runs = route.run([Job(model), *(Job(piece.model) for piece in asked)], settings)
    alone = {piece.operator.index: run for piece, run in zip(pieces, runs, strict=True)}
    if whole.failure:
        refused = [(piece, run) for piece, run in zip(asked, runs, strict=True) if run.failure]
        alone |= _blame_preparers(model, refused, route, settings)
    in_whole = {layer.operator: layer.backend for layer in whole.layers}
    placements = []
    for operator in model.operators:
        run = alone.get(operator.index, Run())
        backends = [layer.backend for layer in run.layers if layer.operator is not None]
        backend = in_whole.get(operator.index) or slowest(backends or settings.backends[:1])
        if run.failure and whole.failure:
            placements.append(Placement(operator, None, _refusals(run, operator, route.name)))
        else:
            refusals = run.refusals if backend != settings.backends[0] else ()
            removed = operator.index not in (in_whole if not whole.failure else alone)
            placements.append(Placement(operator, backend, refusals, removed))
    return placements, whole


def without_wrong_answers(placements: list[Placement], check: OperatorCheck) -> list[Placement]:
    """The placements, in which no backend takes an operator that the check found wrong."""
    reasons = {fault.operator: f"it fails on seeded inputs: {fault.problem}" for fault in check.faults}
    together = check.part.operators if check.part else ()
    reasons |= {each.index: "it is right alone, and wrong among its neighbours" for each in together}
    return [
        Placement(each.operator, None, (*each.refusals, (each.backend, reasons[each.operator.index])))
        if each.backend and each.operator.index in reasons
        else each
        for each in placements
    ]


def partitions(placements: list[Placement]) -> list[BackendSpan]:
    """Runs of consecutive operators on one backend. Each border costs a copy."""
    kept = [placement for placement in placements if not placement.removed]
    runs = [
        (backend, [each.operator.index for each in run]) for backend, run in groupby(kept, lambda each: each.backend)
    ]
    return [
        {"backend": backend, "first": indices[0], "last": indices[-1], "operators": len(indices)}
        for backend, indices in runs
    ]


def needed_operators(placements: list[Placement]) -> list[NeededOperator]:
    """The kinds of operator that nobody takes, commonest first."""
    counts = Counter(placement.operator.type for placement in placements if placement.backend is None)
    return [{"type": kind, "count": count} for kind, count in counts.most_common()]


def _refusals(run: Run, operator: Operator, route: str) -> tuple[tuple[str, str], ...]:
    assert run.failure
    cause = run.failure.cause
    if run.failure.stage == "read":
        cause = run.failure.detail or cause
    elif cause == NO_BACKEND and run.refusals:
        return run.refusals
    cause = re.sub(r"^at operator \d+, ", "", cause)
    by = route_class(route).who_failed(run.failure.stage) or route_spec(route).runtime.title
    # Arm NN has no name for a custom operator, nor for one that is newer than itself.
    return *run.refusals, (by, f"it does not know {operator.type}" if cause.startswith("it does not know") else cause)


def _blame_preparers(
    model: Model, refused: list[tuple[Slice, Run]], route: Route, settings: Settings
) -> dict[int, Run]:
    """Tells an operator's own failure from that of the operators that prepare its constants, such as DENSIFY.

    Their work is done on the host, a type at a time. A type is to blame if the failure changes once it is gone.
    """
    makers = {tensor: operator for operator in model.operators for tensor in operator.outputs}
    doubtful = [(piece, run) for piece, run in refused if _preparers(piece, makers)]
    variants = format_of(model).fold_constants([piece for piece, _ in doubtful])
    jobs = [Job(variant) for by_type in variants for variant in by_type.values()]
    runs = iter(route.run(jobs, settings) if jobs else ())
    blamed: dict[int, Run] = {}
    for (piece, run), by_type in zip(doubtful, variants, strict=True):
        for kind in by_type:
            before, run = run, next(runs)
            if before.failure and _gist(before) != _gist(run):
                blamed |= {each.index: before for each in _preparers(piece, makers) if each.type == kind}
        blamed[piece.operator.index] = run
    return blamed


def _preparers(piece: Slice, makers: dict[Tensor, Operator]) -> list[Operator]:
    found = [piece.operator]
    for operator in found:
        made = (makers[tensor] for tensor in operator.inputs if tensor in makers and tensor not in piece.inputs)
        found += [each for each in dict.fromkeys(made) if each not in found]
    return found[1:]


def _gist(run: Run) -> str | None:
    """A failure without its numbers, which change with the operator's place in a slice."""
    return re.sub(r"\d+", "", str(run.failure)) if run.failure else None
