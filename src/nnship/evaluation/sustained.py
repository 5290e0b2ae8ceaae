"""What a long run says about throttling."""

from collections.abc import Sequence
from statistics import median

from nnship.results.models import Sustained, SustainedWindow
from nnship.results.runner import Window

_SLOWER, _LOWER_CLOCK = 0.05, 0.95


def describe_sustained(windows: Sequence[Window], emulated: bool) -> Sustained:
    """Under emulation the sensors are the host's, so they are left out, and nothing is concluded."""
    rows = [_row(window, emulated) for window in windows]
    start, end = rows[0], rows[-max(len(rows) // 4, 1) :]
    slowdown = median(row["p50_ms"] for row in end) / (start["p50_ms"] or 1) - 1
    change = f"over {rows[-1]['seconds']:.0f} s the median time changed by {slowdown:+.1%}"
    if emulated:
        text = f"{change}; that is the host's load, and only a board can show throttling"
        return {"windows": rows, "slowdown": slowdown, "throttled": None, "text": text}
    clocks = [row["clock_mhz"] for row in rows if row["clock_mhz"]]
    lowest = median([row["clock_mhz"] for row in end if row["clock_mhz"]] or [0])
    signs = []
    if lowest and lowest < _LOWER_CLOCK * max(clocks):
        signs.append(f"the clock fell from {max(clocks):.0f} to {lowest:.0f} MHz")
    # A Pi's firmware lowers the clock without telling the kernel.
    if any(int(window["conditions"]["pi_throttled"] or "0", 16) & 0xF for window in windows):
        signs.append("the firmware reports under-voltage or a capped clock")
    heat = [f"it reached {max(hot):.0f} °C" for hot in [[row["celsius"] for row in rows if row["celsius"]]] if hot]
    if signs:
        verdict = "it throttles, so give it a heat sink, a fan or a better supply"
    elif slowdown > _SLOWER:
        verdict = "the clocks show no throttling, so look for other work on the board"
    else:
        verdict = "it does not throttle"
    if slowdown > _SLOWER:
        onset = next(row for row in rows if row["p50_ms"] > start["p50_ms"] * (1 + _SLOWER))
        change += f", from {onset['seconds']:.0f} s on"
    text = f"{'; '.join([change, *signs, *heat])}: {verdict}"
    return {"windows": rows, "slowdown": slowdown, "throttled": bool(signs), "text": text}


def _row(window: Window, emulated: bool) -> SustainedWindow:
    heat = None if emulated else window["conditions"]["millicelsius"]
    clocks = [] if emulated else [khz / 1000 for clock in window["conditions"]["clocks"] if (khz := clock["khz"])]
    return {
        "seconds": window["seconds"],
        "runs": window["runs"],
        "p50_ms": window["p50_ms"],
        "clock_mhz": max(clocks, default=None),
        "celsius": None if heat is None else heat / 1000,
    }
