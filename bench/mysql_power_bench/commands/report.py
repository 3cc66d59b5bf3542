"""Markdown, CSV, plots and an HTML page from a saved run"""

from __future__ import annotations

import argparse
from pathlib import Path

from .. import csv_export, html_page, markdown, paths, plots, report, results, summary
from ..errors import BenchError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, help="(default: the newest in bench/results/)")
    add("--against", type=Path, metavar="FILE", help="an earlier run to compare it with")
    add("--output", type=Path, metavar="FOLDER", help="(default: FILE-report, beside the file)")


def run(options: argparse.Namespace) -> None:
    file = options.file or _newest()
    result = results.load(file)
    baseline = results.load(options.against) if options.against else None
    if not result.series:
        raise BenchError(f"{file} holds no measurement")
    figures = summary.against(result, baseline) if baseline else summary.summarise(result)
    document = report.compose(result, figures, baseline)
    drawings = plots.draw(figures, result.unit)
    contents = {
        "report.md": markdown.render(document),
        "report.html": html_page.render(document, figures, drawings),
        "figures.csv": csv_export.figures(figures),
        "ratios.csv": csv_export.ratios(figures),
        **{f"{plot.file_stem}.svg": plot.svg for plot in drawings},
    }
    folder = options.output or file.with_name(f"{file.stem}-report")
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in contents.items():
        (folder / name).write_bytes(text.encode())
    print(contents["report.md"])
    print(f"Wrote {folder / 'report.html'} and {len(contents) - 1} files beside it")


def _newest() -> Path:
    files = list(paths.RESULTS.glob("*.json"))
    if not files:
        raise BenchError(f"{paths.RESULTS} holds no run; name a file")
    return max(files, key=lambda file: file.stat().st_mtime)
