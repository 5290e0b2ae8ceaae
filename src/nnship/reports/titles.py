"""The title and headlines of a result, in the terminal and in every report."""

from collections.abc import Mapping

from nnship.results.models import OperatorCheckResult
from nnship.routes.table import DEFAULT_ROUTE, route_spec


def title_of(result: Mapping[str, object]) -> str:
    route = str(result.get("route", DEFAULT_ROUTE))
    via = "" if route_spec(route).via == DEFAULT_ROUTE else f" via {route}"
    emulated = " (emulated)" if result["emulated"] else ""
    if isinstance(gpu := result.get("gpu"), Mapping) and gpu["software"]:
        emulated = " (emulated, software GPU)" if result["emulated"] else " (software GPU)"
    return f"{result['model']}{via} for {result['board']} on {result['device']}{emulated}"


def badge_of(result: Mapping[str, object]) -> str:
    if result.get("dropped"):
        return "dropped"
    return "pass" if result["passed"] else "cannot tell" if result.get("verdict") == "cannot tell" else "fail"


def operator_check_line(check: OperatorCheckResult | None) -> str:
    if not check or not check["judged"]:
        return ""
    total, inputs = check["judged"] + len(check["unjudged"]), len(check["inputs"])
    return f"operators: {check['judged']} of {total} judged, on {inputs} input{'s' if inputs > 1 else ''}"


def has_failed(result: Mapping[str, object]) -> bool:
    return not result["passed"] and not result.get("dropped")
