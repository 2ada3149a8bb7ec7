"""The geometry of the overview's charts, in percent, so that they take any width and their text keeps its size."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

_COMPACT = ((10**9, "G"), (10**6, "M"), (10**3, "k"))


def bars(days: Sequence[date], series: Mapping[str, Sequence[int]]) -> dict[str, Any]:
    """The series are stacked."""
    totals = [sum(values) for values in zip(*series.values(), strict=True)]
    top, slot, marks = _round_up(max(totals)), 100 / len(days), []
    for at, day in enumerate(days):
        below = 0
        for number, (name, values) in enumerate(series.items()):
            if value := values[at]:
                below += value
                box = {"x": (at + 0.15) * slot, "width": 0.7 * slot, "y": 100 - 100 * below / top}
                marks.append(
                    box | {"height": 100 * value / top, "series": number, "hint": f"{_day(day)}: {value:,} {name}"}
                )
    shown = {name: [f"{value:,}" for value in values] for name, values in series.items()}
    return _frame(days, shown, [_compact(top), _compact(top / 2), "0"], any(totals)) | {"bars": marks}


def lines(days: Sequence[date], series: Mapping[str, Sequence[float | None]]) -> dict[str, Any]:
    """Of shares. A day with none is passed over."""
    dots: list[dict[str, Any]] = []
    for number, (name, values) in enumerate(series.items()):
        before = None
        for at, value in enumerate(values):
            if value is not None:
                place = {"x": (at + 0.5) * 100 / len(days), "y": 100 - 100 * value}
                dots.append(
                    place | {"before": before, "series": number, "hint": f"{_day(days[at])}: {value:.0%} {name}"}
                )
                before = place
    shown = {name: ["" if one is None else f"{one:.0%}" for one in values] for name, values in series.items()}
    # Lines with the same values hide each other, so the legend has the newest of each.
    latest = {name: cell for name, cells in shown.items() for cell in cells if cell}
    return _frame(days, shown, ["100%", "50%", "0"], bool(dots)) | {"dots": dots, "latest": latest}


def _frame(days: Sequence[date], shown: Mapping[str, list[str]], scale: list[str], has_data: bool) -> dict[str, Any]:
    rows = [(_day(day), *cells) for day, *cells in zip(days, *shown.values(), strict=True)]
    ticks = [_day(days[at]) for at in (0, len(days) // 2, -1)]
    unmarked: dict[str, Any] = {"bars": [], "dots": [], "latest": {}}
    return unmarked | {"names": list(shown), "rows": rows, "scale": scale, "ticks": ticks, "has_data": has_data}


def _round_up(value: int) -> int:
    """To a number whose half is round too."""
    step: int = 10 ** max(int(math.log10(max(value, 1))), 0)
    return next(times * step for times in (2, 4, 6, 8, 10) if times * step >= value)


def _compact(value: float) -> str:
    return next((f"{value / size:g}{unit}" for size, unit in _COMPACT if value >= size), f"{value:g}")


def _day(day: date) -> str:
    return f"{day.day} {day:%b}"
