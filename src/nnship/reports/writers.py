"""Report files, in the format that their name ends with. Names stay text in each."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from nnship.errors import InputError
from nnship.files import write_text
from nnship.reports.markdown import summary
from nnship.reports.page import html_page
from nnship.reports.stored import absent_devices
from nnship.text import printable, where

Record = dict[str, Any]
_IDENTITY = ("model", "board", "device", "emulated")
_LAYER_COLUMNS = ("operator", "name", "type", "backend", "kernels", "mean_ms", "share")
_COMPARED_COLUMNS = ("name", "type", "backends", "base_ms", "new_ms", "change", "verdict")


def format_of(path: Path) -> Callable[[Record], str]:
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


def write(path: Path, document: Record) -> None:
    write_text(path, format_of(path)(document))


def _entries(document: Record) -> list[Record]:
    """Devices that gave no result count as failed entries, so that no report looks all green without them."""
    blank: Record = {"model": "", "board": "", "emulated": None, "passed": False, "warnings": [], "layers": []}
    absent = [blank | {"device": device, "problems": [why]} for device, why in absent_devices(document)]
    return [*(document.get("results") or document.get("comparisons") or []), *absent]


def _markdown(document: Record) -> str:
    return summary(document["kind"], _entries(document))


def _json(document: Record) -> str:
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def _csv(document: Record) -> str:
    def cell(value: object) -> object:
        text = " ".join(value) if isinstance(value, list) else value
        if not isinstance(text, str):
            return text
        # A leading apostrophe keeps a spreadsheet from reading a name as a formula.
        return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)

    columns = _COMPARED_COLUMNS if document["kind"] == "compare" else _LAYER_COLUMNS
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow((*_IDENTITY, "passed", *columns, "route"))
    for entry in _entries(document):
        for layer in entry["layers"] or [{}]:
            cells = [*(entry[key] for key in (*_IDENTITY, "passed")), *map(layer.get, columns), entry.get("route")]
            writer.writerow(map(cell, cells))
    return text.getvalue()


def _junit(document: Record) -> str:
    entries = _entries(document)
    counts = {"tests": str(len(entries)), "failures": str(sum(not entry["passed"] for entry in entries))}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=f"nnship {document['kind']}")
    for entry in entries:
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname=printable(entry["board"]),
            name=printable(where(entry) if entry["model"] else entry["device"]),
        )
        if "latency_ms" in entry:
            case.set("time", f"{entry['latency_ms']['p50'] / 1000:.6f}")
        if not entry["passed"]:
            problems = [printable(problem) for problem in entry["problems"]]
            ElementTree.SubElement(case, "failure", message="".join(problems[:1])).text = "\n".join(problems)
        lines = [
            f"{layer['name']}: {layer['type']} on {layer.get('backend') or layer['backends'][-1]}"
            for layer in entry["layers"]
        ]
        ElementTree.SubElement(case, "system-out").text = "\n".join(map(printable, [*entry["warnings"], *lines]))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"


def _trace(document: Record) -> str:
    """Chrome's trace format: the mean time of each layer, laid end to end."""
    events: list[Record] = []
    for process, result in enumerate(document["results"], 1):
        events.append({"ph": "M", "pid": process, "name": "process_name", "args": {"name": where(result)}})
        start = 0.0
        for layer in result["layers"]:
            if length := 1000 * (layer.get("mean_ms") or 0):
                details = {key: layer[key] for key in ("type", "backend", "kernels")} | {"emulated": result["emulated"]}
                timing = {"ph": "X", "pid": process, "tid": 1, "ts": start, "dur": length}
                events.append(timing | {"name": layer["name"], "cat": layer["backend"], "args": details})
                start += length
    return _json({"traceEvents": events, "displayTimeUnit": "ms"})
