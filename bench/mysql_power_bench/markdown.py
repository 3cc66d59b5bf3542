"""A report as Markdown, laid out to be read in a terminal too."""

from __future__ import annotations

import re

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from .report import Report, Table


def render(report: Report) -> str:
    blocks = [f"# {_escape(report.title)}", _bullets(report.description)]
    for table in report.tables:
        blocks += [f"## {table.title}", render_table(table)]
    blocks.append(_bullets([f"Note: {note}" for note in report.notes]))
    return "\n\n".join(filter(None, blocks)) + "\n"


def render_table(table: Table) -> str:
    layout = RichTable(box=box.MARKDOWN)
    for number, heading in enumerate(table.headings):
        layout.add_column(
            _escape(heading), justify="left" if number < table.text_columns else "right"
        )
    for row in table.rows:
        layout.add_row(*map(_escape, row))
    # A narrow terminal may wrap the lines, but must not cut figures short.
    console = Console(width=1000, markup=False, highlight=False, emoji=False, color_system=None)
    with console.capture() as capture:
        console.print(layout)
    return capture.get().strip()


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {_escape(line)}" for line in lines)


def _escape(text: str) -> str:
    # An underscore within a word has no meaning.
    return re.sub(r"[\\`*|<\[&~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
