"""Report files, in the format that their name ends with. Names stay text in each."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from nnship.errors import InputError
from nnship.files import write_text
from nnship.reports.cost_tables import count_lines
from nnship.reports.markdown import summary
from nnship.reports.page import html_page
from nnship.reports.stored import absent_devices
from nnship.reports.titles import has_failed, title_of
from nnship.results.models import AbsentDevice, ReportEntry, StoredRun
from nnship.text import printable

_IDENTITY = ("model", "board", "device", "emulated")
_LAYER_COLUMNS = ("operator", "name", "type", "backend", "kernels", "mean_ms", "share")
_COMPARED_COLUMNS = ("name", "type", "backends", "base_ms", "new_ms", "change", "verdict")
# After the released columns, which keep their places.
_COST_COLUMNS = ("instructions", "cycles", "cache_misses", "multiply_adds", "bytes")
_COMPARED_COUNTS = ("base_instructions", "new_instructions")


def format_of(path: Path) -> Callable[[StoredRun], str]:
    formats = {
        ".trace.json": _trace,
        ".json": _json,
        ".csv": _csv,
        ".xml": _junit,
        ".html": html_page,
        ".md": _markdown,
    }
    for suffix, writer in formats.items():
        if f".{path.name.lower()}".endswith(suffix):
            return writer
    raise InputError(f"--report: unknown format of {path}", f"end its name with one of {', '.join(formats)}")


def refuse_traces(reports: Sequence[Path]) -> None:
    if any(format_of(path) is _trace for path in reports):
        raise InputError("--report: only `bench` can write a trace", "use `bench`, or another format")


def write(path: Path, document: StoredRun) -> None:
    write_text(path, format_of(path)(document))


def _entries(document: StoredRun) -> list[ReportEntry]:
    """The results, and a failed entry for each device that gave none, so that no report looks all green."""
    absent = [
        AbsentDevice(
            model="", board="", device=device, emulated=None, passed=False, problems=[why], warnings=[], layers=[]
        )
        for device, why in absent_devices(document)
    ]
    return [*document.get("results", ()), *document.get("comparisons", ()), *absent]


def _markdown(document: StoredRun) -> str:
    return summary(document["kind"], _entries(document))


def _json(document: Mapping[str, object]) -> str:
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _csv(document: StoredRun) -> str:
    def cell(value: object) -> object:
        text = " ".join(value) if isinstance(value, list) else value
        if not isinstance(text, str):
            return text
        # A leading apostrophe keeps a spreadsheet from reading a name as a formula.
        return f"'{printable(text)}" if text.lstrip().startswith(("=", "+", "-", "@")) else printable(text)

    columns = _COMPARED_COLUMNS if document["kind"] == "compare" else _LAYER_COLUMNS
    later = {"compare": _COMPARED_COUNTS, "bench": _COST_COLUMNS}.get(document["kind"], ())
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow((*_IDENTITY, "passed", *columns, "route", *later))
    for entry in _entries(document):
        layers: Sequence[Mapping[str, object]] = entry["layers"]
        for layer in layers or [{}]:
            cells = [*map(entry.get, (*_IDENTITY, "passed")), *map(layer.get, columns), entry.get("route")]
            writer.writerow(map(cell, [*cells, *map(layer.get, later)]))
    return text.getvalue()


def _junit(document: StoredRun) -> str:
    entries = _entries(document)
    counts = {"tests": str(len(entries)), "failures": str(sum(map(has_failed, entries)))}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=f"nnship {document['kind']}")
    for entry in entries:
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname=printable(entry["board"]),
            name=printable(title_of(entry) if entry["model"] else entry["device"]),
        )
        if "latency_ms" in entry:
            case.set("time", f"{entry['latency_ms']['p50'] / 1000:.6f}")
        if not entry["passed"]:
            problems = [printable(problem) for problem in entry["problems"]]
            kind = "failure" if has_failed(entry) else "skipped"
            ElementTree.SubElement(case, kind, message="".join(problems[:1])).text = "\n".join(problems)
        if "total" in entry:
            lines = [f"{each['name']}: {each['type']} on {each['backends'][-1]}" for each in entry["layers"]]
        else:
            lines = [f"{each['name']}: {each['type']} on {each['backend']}" for each in entry["layers"]]
        lines[:0] = count_lines(entry) if "latency_ms" in entry else []
        ElementTree.SubElement(case, "system-out").text = "\n".join(map(printable, [*entry["warnings"], *lines]))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"


def _trace(document: StoredRun) -> str:
    """Chrome's trace format: the mean time of each layer, laid end to end."""
    events: list[object] = []
    for process, result in enumerate(document["results"], 1):
        events.append({"ph": "M", "pid": process, "name": "process_name", "args": {"name": title_of(result)}})
        start = 0.0
        for layer in result["layers"]:
            if length := 1000 * (layer.get("mean_ms") or 0):
                details = {
                    key: layer.get(key) for key in ("type", "backend", "kernels", *_COST_COLUMNS) if key in layer
                } | {"emulated": result["emulated"]}
                timing = {"ph": "X", "pid": process, "tid": 1, "ts": start, "dur": length}
                events.append(timing | {"name": layer["name"], "cat": layer["backend"], "args": details})
                start += length
    return _json({"traceEvents": events, "displayTimeUnit": "ms"})
