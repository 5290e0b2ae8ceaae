"""Several routes side by side, drawn for the terminal."""

from typing import Any

from nnship.commands.console import say, table
from nnship.text import milliseconds, where

Record = dict[str, Any]


def draw_verdict(verdict: Record, results: list[Record]) -> None:
    say(where(verdict))
    rows = [
        (
            row["route"],
            "PASS" if row["passed"] else "FAIL",
            ", ".join(f"{count} {backend}" for backend, count in row["operators"].items()) or "-",
            *(milliseconds(row[f"{key}_ms"]) for key in ("p50", "p90", "spread", "load", "first")),
            "-" if row["peak_memory_mb"] is None else f"{row['peak_memory_mb']:.0f}",
            "-" if row["speedup"] is None else f"{row['speedup']:.2f}x",
        )
        for row in verdict["routes"]
    ]
    figures = ("p50 ms" + " (emulated)" * verdict["emulated"], "p90", "spread", "load", "first", "MB", "speed")
    table(("via", "answer", "operators", *figures), rows, right=figures)
    for kind in ("warning", "problem"):
        for text in dict.fromkeys(text for result in results for text in result[f"{kind}s"]):
            routes = [result["route"] for result in results if text in result[f"{kind}s"]]
            say(f"{kind}: {text}" if len(routes) == len(results) else f"{kind}: via {', '.join(routes)}: {text}")
    say(f"verdict: {verdict['text']}")
    say()
