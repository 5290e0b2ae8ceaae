"""One self-contained HTML page. It has no script, and loads nothing."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import jinja2
import numpy as np

from nnship import text
from nnship.reports import cost_tables
from nnship.reports.answer_pictures import class_colour
from nnship.reports.answer_tables import answer_sentences, answer_table, name_of
from nnship.reports.gpu import gpu_lines
from nnship.reports.stored import absent_devices
from nnship.reports.titles import badge_of, operator_check_line, title_of
from nnship.results.models import LayerResult, StoredRun
from nnship.routes.table import BASELINE_ROUTE

_BINS = 24
_COST_HELPERS = (
    *(cost_tables.cost_columns, cost_tables.cost_cell, cost_tables.share_cell),
    *(cost_tables.work_lines, cost_tables.advice_lines, cost_tables.compared_cells, cost_tables.compared_unit),
)


def html_page(document: StoredRun) -> str:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
    )
    pages.filters |= {"ms": text.milliseconds, "short_name": text.short_name, "short_kernel": text.short_kernel}
    pages.globals |= {"title_of": title_of, "amount": text.amount, "histogram": _histogram, "partitions": _partitions}
    pages.filters |= {"name_of": name_of, "colour": lambda index: f"#{bytes(class_colour(index)).hex()}"}
    pages.globals |= {"answer_table": answer_table, "answer_sentences": answer_sentences}
    pages.globals |= {"badge_of": badge_of, "operator_check_line": operator_check_line, "gpu_lines": gpu_lines}
    pages.filters |= {"quantity": text.quantity, "cost": cost_tables.cost_of}
    pages.globals |= {"not_a_time": cost_tables.NOT_A_TIME, **{each.__name__: each for each in _COST_HELPERS}}
    return pages.get_template("page.html").render(document, absent=absent_devices(document), baseline=BASELINE_ROUTE)


def _histogram(*series: Sequence[float]) -> dict[str, object]:
    """Bar heights in percent, for each series, over bins that they share."""
    edges = np.histogram_bin_edges([time for times in series for time in times], _BINS)
    counts = [np.histogram(times, edges)[0] for times in series]
    tallest = max(int(each.max()) for each in counts)
    bins = [
        {"from": edges[at], "to": edges[at + 1], "bars": [(int(each[at]), 100 * each[at] / tallest) for each in counts]}
        for at in range(_BINS)
    ]
    return {"bins": bins, "low": edges[0], "high": edges[-1]}


def _partitions(layers: list[LayerResult]) -> list[dict[str, object]]:
    own = [layer for layer in layers if layer["operator"] is not None]
    runs = [(backend, list(run)) for backend, run in groupby(own, lambda layer: layer["backend"])]
    return [
        {"backend": backend, "count": len(run), "first": run[0]["operator"], "last": run[-1]["operator"]}
        for backend, run in runs
    ]
