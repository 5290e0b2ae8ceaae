"""The table of operators in docs/operators.md, from the outcomes of whole sweeps."""

import re
from collections.abc import Sequence

from nnship.results.qualify import SweepCheck, SweepRow

GPU_HEADING = "On GpuAcc, by the parser"
# A row: the operator and the two routes' cells, and then perhaps the GPU's.
_ROW = re.compile(r"^(\| (\S+) \|[^|\n]*\|[^|\n]*\|).*$", re.M)


def markdown_table(checks: Sequence[SweepCheck]) -> str:
    """A row for each single operator, and a column for each check's route."""
    operators = dict.fromkeys(row["operator"] for row in checks[0]["operators"])
    lines = [["Operator", *(f"By the {check['route']}" for check in checks)], ["---"] * (len(checks) + 1)]
    for operator in (name for name in operators if "+" not in name and not name.islower()):
        rows = ([row for row in check["operators"] if row["operator"] == operator] for check in checks)
        lines.append([operator, *(", ".join(filter(None, map(_entry, each))) or "none" for each in rows)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def with_gpu_column(page: str, check: SweepCheck) -> str:
    """The page with the last column of its table written from a sweep on GpuAcc, which needs another build."""
    cells = {"Operator": GPU_HEADING, "---": "---"}
    for operator in dict.fromkeys(row["operator"] for row in check["operators"]):
        rows = [row for row in check["operators"] if row["operator"] == operator]
        cells[operator] = ", ".join(filter(None, map(_gpu_entry, rows))) or "none"
    return _ROW.sub(lambda row: f"{row[1]} {cells.get(row[2], 'none')} |", page)


def without_gpu_column(page: str) -> str:
    return _ROW.sub(r"\1", page)


def _gpu_entry(row: SweepRow) -> str:
    taken = row["backends"].get("GpuAcc", 0)
    return row["type"] + ("‡" if taken < row["right"] + row["refused"] else "") if taken else ""


def _entry(row: SweepRow) -> str:
    marks = "*" * bool(row["refused"]) + "†" * ("CpuRef" in row["backends"])
    return row["type"] + marks.replace("*", r"\*") if row["right"] else ""
