"""Draws every ratio as a dot, with a row for each group of operations and a lane for each size."""

import math
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

LEFT, RIGHT, TOP, ROW = 110, 740, 50, 44
TICKS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32)
FONT = 'font-family="sans-serif" font-size="13"'
COLORS = ("#e69f00", "#56b4e9", "#009e73", "#0072b2", "#cc79a7")


class Point(NamedTuple):
    group: str
    rows: int
    ratio: float


def across(ratio: float) -> float:
    part = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + (RIGHT - LEFT) * min(max(part, 0), 1), 1)


def label(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def upright(x: float, top: float, bottom: float, color: str, width: int = 1) -> str:
    return f'<path d="M{x} {top}V{bottom}" stroke="{color}" stroke-width="{width}"/>'


def draw(points: list[Point], path: Path) -> None:
    groups = list(dict.fromkeys(point.group for point in points))
    sizes = sorted({point.rows for point in points})
    bottom = TOP + ROW * len(groups)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{RIGHT + 30}" height="{bottom + 50}" {FONT}>',
        '<rect width="100%" height="100%" fill="white"/>',
        label(LEFT - 12, 28, "unknowns", "end"),
        label((LEFT + RIGHT) / 2, bottom + 40, "times as fast as PETSc (bars: geometric means)"),
    ]
    for lane, rows in enumerate(sizes):
        parts.append(f'<circle cx="{LEFT + 6 + 105 * lane}" cy="24" r="5" fill="{COLORS[lane]}"/>')
        parts.append(label(LEFT + 16 + 105 * lane, 28, f"{rows:,}", "start"))
    for row, group in enumerate(groups):
        top = TOP + ROW * row
        members = [point for point in points if point.group == group]
        if row % 2 == 0:
            parts.append(f'<rect x="{LEFT}" y="{top}" width="{RIGHT - LEFT}" height="{ROW}" fill="#f3f3f3"/>')
        parts.append(label(LEFT - 12, top + ROW / 2 + 4, group, "end"))
        for lane, rows in enumerate(sizes):
            y = top + ROW * (lane + 1) // (len(sizes) + 1)
            dots = "".join(f"M{across(point.ratio)} {y}h0" for point in members if point.rows == rows)
            parts.append(f'<path d="{dots}" stroke="{COLORS[lane]}" stroke-width="6" stroke-linecap="round"/>')
        mean = geometric_mean(point.ratio for point in members)
        parts.append(upright(across(mean), top + 3, top + ROW - 3, "black", 3))
    for tick in TICKS:
        parts.append(upright(across(tick), TOP, bottom, "#d55e00" if tick == 1 else "#ccc"))
        parts.append(label(across(tick), bottom + 18, f"{tick}+" if tick == TICKS[-1] else str(tick)))
    path.write_text("\n".join([*parts, "</svg>\n"]))
