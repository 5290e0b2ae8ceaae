"""The ways to try a model: each route that --via leads to, with the model or its converted copy."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import yaml

from nnship.devices import software_gpu
from nnship.errors import BuildError, CheckError, InputError, NnshipError, RouteMissing, nearest
from nnship.evaluation.spec import BUILTIN
from nnship.evaluation.vectors import TestVectors, make_vectors
from nnship.plan.components import why_not
from nnship.progress import SILENT, Progress
from nnship.results.models import Findings
from nnship.routes import selection
from nnship.routes.result import Settings
from nnship.routes.route import Route, route_class
from nnship.routes.table import DEFAULT_ROUTE, route_spec, routes_named
from nnship.workflows.targets import Target, TargetSelection

_Findings = TypeVar("_Findings", bound=Findings)


@dataclass(frozen=True)
class Candidate:
    route: str
    vectors: TestVectors
    optional: bool = False  # --via auto tries it, and may drop it
    refusals: tuple[str, ...] = ()  # why it cannot run, where the host can tell; the last is the way forward

    @property
    def components(self) -> tuple[str, ...]:
        return route_spec(self.route).components


def candidates_for(
    models: Sequence[TestVectors], chosen: Mapping[str, Any], progress: Progress = SILENT
) -> list[list[Candidate]]:
    """The candidates of each model, which is converted here if one needs that. It comes before any build.

    `chosen` holds the user's fields of Settings, and perhaps `via`, which a model's own replaces.
    """
    for via in dict.fromkeys(each.spec.via for each in models):
        sharing = [(each.model, each.spec.convert) for each in models if each.spec.via == via]
        selection.check_routes(sharing, via or routes_named(chosen), chosen)
    return [_candidates(vectors, chosen, progress) for vectors in models]


def with_components(where: TargetSelection, candidates: Sequence[Candidate]) -> TargetSelection:
    """Adds the components that the candidates need. A board that cannot have an optional one goes without."""
    viable = [each for each in candidates if not each.refusals]
    needed = dict.fromkeys(name for each in viable if not each.optional for name in each.components)
    optional = dict.fromkeys(each.components for each in viable if each.optional)
    return replace(where, components=(*where.components, *needed), optional_components=tuple(optional))


def opened(
    candidate: Candidate, target: Target, chosen: Mapping[str, Any], progress: Progress
) -> tuple[Route, Settings] | list[str]:
    """The candidate's route on the target with its settings, or else why it cannot run there."""
    if candidate.refusals:
        return list(candidate.refusals)
    try:
        route = selection.open_route(candidate.route, target.board, target.device, target.root, progress)
    except RouteMissing as missing:
        if not candidate.optional:
            raise
        return [why_not(target.board, candidate.components) or f"{missing.message}; {missing.hint}"]
    return route, settings_for(target, chosen, candidate.route)


def settings_for(target: Target, chosen: Mapping[str, Any], route: str = DEFAULT_ROUTE) -> Settings:
    if absent := [backend for backend in chosen.get("backends", ()) if backend not in target.board.backends]:
        raise InputError(
            f"{target.board.name} has no backend {absent[0]}; {nearest(absent[0], target.board.backends)}",
            "correct the name, or add it to the profile's `backends`",
        )
    # The rest are passed over, so that one command can set several runtimes side by side.
    applying = {name: it for name, it in chosen.items() if name in route_spec(route).settings}
    if target.has_software_gpu:
        applying.setdefault("timeout", software_gpu.TIMEOUT)
    return replace(Settings(selection.default_backends(route, target.board)), **applying)


def with_failures_dropped(candidates: Sequence[Candidate], results: list[_Findings]) -> list[_Findings]:
    """One model's results, in which a route that --via auto tried does not count as a failure if another passed."""
    for candidate, result in zip(candidates, results, strict=True):
        if candidate.optional and not result["passed"] and any(each["passed"] for each in results):
            result["dropped"] = True
    return results


def pin(candidate: Candidate, chosen: Mapping[str, Any]) -> str:
    """The lines for nnship.yaml that run the model by this candidate alone."""
    vectors, route = candidate.vectors, route_spec(candidate.route)
    spec, original = vectors.spec, vectors.original
    entry: dict[str, object] = {"path": os.path.relpath(spec.path, spec.folder), "via": route.via}
    if spec.shape:
        entry["shape"] = list(spec.shape)
    if [each.route for each in selection.choose_routes(original, [route.via], given=chosen)] != [candidate.route]:
        entry["convert"] = "always"
    lines: dict[str, object] = {"components": list(route.components)} if route.components else {}
    if route.needs_setting:
        lines |= {name: _as_yaml(it) for name, it in chosen.items() if name.startswith(f"{route.name}_")}
    lines |= {"via": route.via} if spec.path == BUILTIN else {"models": [entry]}
    return str(yaml.safe_dump(lines, sort_keys=False, allow_unicode=True))


def _as_yaml(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def _candidates(vectors: TestVectors, chosen: Mapping[str, Any], progress: Progress) -> list[Candidate]:
    model, spec = vectors.model, vectors.spec
    choices = selection.choose_routes(model, spec.via or routes_named(chosen), spec.convert, chosen)
    copy = _converted(vectors, chosen, progress) if any(each.converted for each in choices) else vectors
    candidates = []
    for choice in choices:
        if not choice.converted:
            candidates.append(Candidate(choice.route, vectors, choice.optional))
        elif isinstance(copy, TestVectors):
            candidates.append(Candidate(choice.route, copy, choice.optional))
        else:
            own = next(iter(selection.routes_taking(model.format, route_spec(choice.route).via)), None)
            refusal = route_class(own).payload(model).refusal if own else None
            refusals = (*([str(refusal)] if refusal else []), f"it cannot be converted: {copy.message}", copy.hint)
            candidates.append(Candidate(own if own and refusal else choice.route, vectors, choice.optional, refusals))
    return candidates


def _converted(vectors: TestVectors, chosen: Mapping[str, Any], progress: Progress) -> TestVectors | NnshipError:
    from nnship.conversion.judging import SECONDS, converted_vectors  # most runs need none of its imports

    answered = vectors if vectors.cases else make_vectors(vectors.spec, vectors.model)
    try:
        return converted_vectors(answered, max(SECONDS, chosen.get("timeout", 0)), progress)
    except (CheckError, BuildError) as error:
        return error
