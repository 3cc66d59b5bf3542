"""A report as one HTML file that needs nothing else."""

from __future__ import annotations

import base64
import math
from pathlib import Path

import jinja2

from .plots import Plot
from .report import Report, format_ratio
from .summary import Summary

_TEMPLATE = Path(__file__).with_name("report.html.j2")


def render(report: Report, summary: Summary, plots: list[Plot]) -> str:
    ratios = [entry.qps for entry in summary.comparisons]
    ends = [math.log(end) for r in ratios for end in r.interval or (r.estimate,)]
    low, high = min([-0.05, *ends]), max([0.05, *ends])

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        report=report,
        comparisons=summary.comparisons,
        plots=[(plot, base64.b64encode(plot.svg.encode()).decode()) for plot in plots],
        format_ratio=format_ratio,
        # On a logarithmic axis, twice as fast and half as fast are equally far from 1.
        position=lambda ratio: f"{3 + 94 * (math.log(ratio) - low) / (high - low):.2f}%",
    )
