"""Line plots of a summary, as SVG that needs no script."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

import pygal  # type: ignore[import-untyped]

from .results import Unit
from .summary import Row, Summary

# Okabe and Ito's colours, which colour-blind readers can tell apart
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_STYLE = pygal.style.Style(
    background="white",
    plot_background="white",
    foreground="#333",
    font_family="sans-serif",
    colors=_COLOURS,
    title_font_size=15,
    label_font_size=12,
    major_label_font_size=12,
    legend_font_size=13,
    stroke_width=2,
    stroke_opacity=1,
    opacity=1,
    guide_stroke_color="#ccc",
    major_guide_stroke_color="#ccc",
)

_Lines = dict[str, list[tuple[float, float]]]


@dataclass(frozen=True)
class Plot:
    case: str
    title: str
    svg: str

    @property
    def file_stem(self) -> str:
        return re.sub(r"\W+", "-", f"{self.case} {self.title}".lower()).strip("-")


def draw(summary: Summary, unit: Unit | None) -> list[Plot]:
    cases: dict[str, list[Row]] = {}
    for row in summary.rows:
        cases.setdefault(row.case, []).append(row)
    return [
        plot for case, rows in cases.items() for plot in _plots(case, rows, unit or Unit("QPS"))
    ]


def _plots(case: str, rows: list[Row], unit: Unit) -> Iterator[Plot]:
    counts = sorted({row.connections for row in rows})
    if len(counts) > 1:
        ticks = {math.log2(count): str(count) for count in counts}
        for name, field in (("QPS", "qps"), ("p99 ms", "p99_ms")):
            lines: _Lines = {row.label: [] for row in rows}
            for row in sorted(rows, key=lambda row: row.connections):
                lines[row.label].append((math.log2(row.connections), getattr(row, field)))
            yield _plot(case, f"{name} against clients", "Clients", lines, ticks)

    busiest = [row for row in rows if row.connections == counts[-1]]
    clients = f"{counts[-1]} {'threads' if unit.name != 'QPS' else 'clients'}"
    lines = {r.label: [(at, qps * unit.per_operation) for at, qps in r.timeline] for r in busiest}
    yield _plot(case, f"{unit.name} over time, {clients}", "Seconds of its own turns", lines)

    percentiles = {"p50_ms": "50%", "p99_ms": "99%", "p999_ms": "99.9%", "max_ms": "Slowest"}
    known = [field for field in percentiles if all(getattr(row, field) for row in busiest)]
    if len(known) > 1:
        lines = {r.label: [(n, getattr(r, f)) for n, f in enumerate(known)] for r in busiest}
        ticks = {n: percentiles[field] for n, field in enumerate(known)}
        yield _plot(case, f"Latency in ms, {clients}", "Percentile", lines, ticks)


def _plot(
    case: str, title: str, x_title: str, lines: _Lines, ticks: dict[float, str] | None = None
) -> Plot:
    points = [point for line in lines.values() for point in line]
    chart = pygal.XY(
        title=f"{case}: {title}",
        x_title=x_title,
        width=560,
        height=360,
        style=_STYLE,
        js=[],
        range=(0, 1.05 * max(y for _, y in points) or 1),
        max_scale=8,
        show_dots=len(points) <= 40 * len(lines),
        legend_at_bottom=True,
        legend_at_bottom_columns=min(len(lines), 3 if len(lines) != 4 else 2),
        truncate_legend=-1,
        truncate_label=-1,
        value_formatter=lambda y: f"{y:,.0f}" if y >= 100 else f"{y:.3g}",
    )
    if ticks:
        chart.x_labels = [{"value": x, "label": label} for x, label in ticks.items()]
    for label, line in lines.items():
        chart.add(label, line)
    return Plot(case, title, _without_scripts(chart.render()))


def _without_scripts(svg: bytes) -> str:
    """pygal embeds its settings for a script that draws tooltips, which we do not load."""
    namespace = "http://www.w3.org/2000/svg"
    ElementTree.register_namespace("", namespace)
    root = ElementTree.fromstring(svg)
    for parent in root.iter():
        for script in parent.findall(f"{{{namespace}}}script"):
            parent.remove(script)
    return ElementTree.tostring(root, encoding="unicode")
