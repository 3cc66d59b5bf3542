"""A summary as CSV, unrounded."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable
from dataclasses import fields

from .stats import Ratio
from .summary import Row, Summary

_RATIOS = ("qps", "cpu_per_query", "p99")
_PARTS = ("ratio", "low", "high", "differs")


def figures(summary: Summary) -> str:
    names = [field.name for field in fields(Row) if field.name != "timeline"]
    return _text(names, ([getattr(row, name) for name in names] for row in summary.rows))


def ratios(summary: Summary) -> str:
    names = ["case", "connections", "label", "baseline", "resident"]
    rows = (
        [
            *(getattr(entry, name) for name in names),
            *(part for name in _RATIOS for part in _parts(getattr(entry, name))),
        ]
        for entry in summary.comparisons
    )
    return _text([*names, *(f"{name}_{part}" for name in _RATIOS for part in _PARTS)], rows)


def _parts(ratio: Ratio | None) -> tuple[object, ...]:
    if ratio is None or ratio.interval is None:
        return (ratio and ratio.estimate, None, None, None)
    return (ratio.estimate, *ratio.interval, ratio.is_difference)


def _text(headings: list[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([headings, *(map(_inert, row) for row in rows)])
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet would take such text for a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
