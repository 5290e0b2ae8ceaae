"""The table of routes. A row names its code as MODULE:CLASS, so that reading nnship.yaml imports none of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

COMMON_SETTINGS = ("threads", "cpus", "timeout")
ARMNN_SETTINGS = ("backends", "fp16", "fast_math", "gemm")


@dataclass(frozen=True)
class Runtime:
    """What does the computing on a route."""

    name: str  # a verdict's `winner`
    title: str


ARMNN = Runtime("armnn", "Arm NN")
LITERT = Runtime("litert", "TF Lite")
ONNXRUNTIME = Runtime("onnxruntime", "ONNX Runtime")


@dataclass(frozen=True)
class RouteSpec:
    name: str
    factory: str  # a BaseRoute
    runtime: Runtime
    formats: tuple[str, ...] = ("tflite",)
    components: tuple[str, ...] = ()  # that the bundle must hold
    settings: tuple[str, ...] = COMMON_SETTINGS  # the fields of Settings that it heeds
    summary: str = ""  # for --help, where the name is not enough
    chosen_as: str = ""  # the --via that leads to it for its formats, if that is not its name
    needs_setting: str = ""  # without which it cannot run, and which alone chooses it

    @property
    def via(self) -> str:
        return self.chosen_as or self.name


_ALL = (*COMMON_SETTINGS, *ARMNN_SETTINGS)
# The first is the default.
_ROWS = (
    RouteSpec("parser", "nnship.routes.parser:ParserRoute", ARMNN, settings=_ALL),
    RouteSpec("onnx", "nnship.routes.onnx:OnnxRoute", ARMNN, ("onnx",), ("onnx",), _ALL, chosen_as="parser"),
    RouteSpec(
        "delegate", "nnship.routes.delegate:DelegateRoute", ARMNN, components=("delegate", "litert"), settings=_ALL
    ),
    RouteSpec("nnapi", "nnship.routes.nnapi:NnapiRoute", ARMNN, components=("nnapi-client",), settings=_ALL),
    RouteSpec(
        "litert", "nnship.routes.litert:LiteRtRoute", LITERT, components=("litert",), summary="TF Lite without Arm NN"
    ),
    RouteSpec("onnxruntime", "nnship.routes.onnxruntime:OnnxRuntimeRoute", ONNXRUNTIME, ("onnx",), ("onnxruntime",)),
    RouteSpec(
        "external",
        "nnship.routes.external:ExternalRoute",
        Runtime("external", "the external delegate"),
        components=("litert",),
        # fp16 tells the judge that the delegate computes so.
        settings=(*COMMON_SETTINGS, "fp16", "external_delegate", "external_option"),
        summary="--external-delegate",
        needs_setting="external_delegate",
    ),
)
ROUTE_SPECS = {row.name: row for row in _ROWS}
ROUTES = tuple(dict.fromkeys(row.via for row in _ROWS))  # what --via takes, besides AUTO
AUTO = "auto"  # every route that fits, of which one must be right
DEFAULT_ROUTE = ROUTES[0]
BASELINE_ROUTE = "litert"  # what people have without nnship, which the other routes are weighed against


def route_spec(name: str) -> RouteSpec:
    """A route that the table lacks, as in a program's own code or a newer release's results, is its own runtime."""
    return ROUTE_SPECS.get(name) or RouteSpec(name, "nnship.routes.route:BaseRoute", Runtime(name, name), settings=_ALL)


def routes_named(settings: Mapping[str, Any]) -> tuple[str, ...]:
    implied = [row.via for row in _ROWS if settings.get(row.needs_setting)]
    via = settings.get("via") or implied or DEFAULT_ROUTE
    return (via,) if isinstance(via, str) else tuple(dict.fromkeys(via))


def via_help() -> str:
    *others, last = (f"{name} for {summary}" if (summary := route_spec(name).summary) else name for name in ROUTES[1:])
    return ", ".join([f"{DEFAULT_ROUTE} (the default)", *others, f"or {last}; {AUTO} tries them all"])
