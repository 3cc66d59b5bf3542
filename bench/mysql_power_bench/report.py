"""Prints a summary as tables, which are valid Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table

from . import stats
from .plan import Plan
from .runner import Measurements
from .summary import Summary

_WARNINGS = {
    "client": "the client was the limit, so QPS understates the server. Compare CPU per query.",
    "neither": "no CPU was full. Other work on this machine, locks or I/O held the server back.",
}


def describe(plan: Plan) -> str:
    workload = plan.workload
    server, client = (",".join(map(str, cpus)) for cpus in (plan.cpus.server, plan.cpus.client))
    return (
        f"oltp_{workload.script}, {workload.protocol}, {workload.transport}, "
        f"account {' and '.join(plan.accounts)}, "
        f"performance_schema {'on' if plan.performance_schema else 'off'}\n"
        f"{workload.tables} x {workload.rows:,} rows, {workload.connections} connections, "
        f"{plan.rounds} x {plan.seconds:g} s, server on CPU {server}, client on CPU {client}"
    )


def show(plan: Plan, measurements: Measurements, summary: Summary) -> None:
    # A narrow terminal may wrap the lines, but must not cut figures short.
    console = Console(width=1000, markup=False, highlight=False, emoji=False)
    console.print(f"\n{describe(plan)}")
    console.print(", ".join(f"{name} is {s.release}" for name, s in measurements.servers.items()))
    console.print(_rows(plan, summary))
    if summary.comparisons:
        console.print(_comparisons(summary))
    for note in _notes(plan, measurements, summary):
        console.print(f"Note: {note}")


def _table(first: str, *figures: str) -> Table:
    table = Table(first, box=box.MARKDOWN)
    for heading in figures:
        table.add_column(heading, justify="right")
    return table


def _rows(plan: Plan, summary: Summary) -> Table:
    table = _table("Server", "QPS", "Spread", "p99 ms", "CPU us/query", "Busy", "Limit", "RSS MiB")
    if plan.count_syscalls:
        table.add_column("Syscalls/query", justify="right")
    for row in summary.rows:
        table.add_row(
            row.label,
            f"{row.qps:,.0f}",
            "-" if row.spread is None else f"{row.spread:.1%}",
            f"{row.p99_ms:.2f}",
            f"{row.cpu_us_per_query:.2f}",
            f"{row.server_busy:.0%}",
            row.limited_by,
            f"{row.resident_bytes / 2**20:,.0f}",
            *([] if row.syscalls_per_query is None else [f"{row.syscalls_per_query:.2f}"]),
        )
    return table


def _comparisons(summary: Summary) -> Table:
    interval = f"({stats.CONFIDENCE:.0%} interval)"
    table = _table("Ratio", f"QPS {interval}", f"CPU/query {interval}", "RSS")
    for entry in summary.comparisons:
        table.add_row(
            f"{entry.label} / {entry.baseline}",
            _ratio(entry.qps),
            _ratio(entry.cpu_per_query),
            f"{entry.resident:.3f}",
        )
    return table


def _ratio(ratio: stats.Ratio) -> str:
    if ratio.interval is None:
        return f"{ratio.estimate:.3f}"
    low, high = ratio.interval
    return f"{'' if ratio.is_difference else '~'}{ratio.estimate:.3f} ({low:.3f} to {high:.3f})"


def _notes(plan: Plan, measurements: Measurements, summary: Summary) -> Iterator[str]:
    ratios = [r for entry in summary.comparisons for r in (entry.qps, entry.cpu_per_query)]
    if any(ratio.interval is None for ratio in ratios):
        yield "an interval needs at least 6 rounds."
    elif not all(ratio.is_difference for ratio in ratios):
        yield "~ marks a difference that is within the noise."
    if plan.cpus.server == plan.cpus.client:
        yield "server and client shared the only CPU. Compare CPU per query, not QPS."
    else:
        for limit, warning in _WARNINGS.items():
            if labels := [row.label for row in summary.rows if row.limited_by == limit]:
                yield f"for {', '.join(labels)}, {warning}"
    if any(s.syscalls and s.syscalls.tool == "strace" for s in measurements.series):
        yield "under strace a server waits for the client less often, and may make fewer calls."
