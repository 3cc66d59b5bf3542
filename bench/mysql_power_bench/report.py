"""What a report says: its tables and notes, in no particular format."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from . import stats
from .results import Published, Run, Unit
from .summary import Comparison, Row, Summary
from .topology import format_list

_WARNINGS = {
    "client": "the client was the limit, so QPS understates the server. Compare CPU per query.",
    "neither": "no CPU was full. Too few connections, other work on this machine, locks or I/O "
    "held the server back.",
    "both": "server and client filled the CPUs that they shared, so QPS includes the client's "
    "cost. Compare CPU per query.",
}

_Item = TypeVar("_Item", Row, Comparison)


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    text_columns: int  # The others hold figures.


@dataclass(frozen=True)
class Report:
    title: str
    description: list[str]
    tables: list[Table]
    notes: list[str]


def compose(run: Run, summary: Summary, baseline: Run | None = None) -> Report:
    if run.unit:
        tables = [_operations(summary, run.unit)]
    else:
        tables = [_throughput(summary)]
        if len({(row.case, row.connections) for row in summary.rows}) > 1:
            tables.append(_costs(summary))
    if summary.comparisons:
        tables.append(_ratios(summary, run.unit))
    if run.published:
        tables.insert(0, _beside_published(summary, run.published))
    description = [*run.description, *_circumstances(run)]
    if baseline:
        description += [f"Baseline: {line}" for line in _circumstances(baseline)]
    return Report(run.title, description, tables, list(_notes(run, summary, baseline)))


def _circumstances(run: Run) -> Iterator[str]:
    machine = run.machine
    hardware = f"{machine['cpu']}, {machine['cpus']} CPUs"
    yield f"{run.started}, {hardware}, {machine['platform']}, {run.driver}"
    if not run.unit:
        for name, state in run.servers.items():
            where = f" on CPU {format_list(state.server_cpus)}" if state.server_cpus else ""
            client = f"client on CPU {format_list(state.client_cpus)}"
            yield f"{name} is {state.release}{where}, {client}"


def _table(
    title: str,
    items: Sequence[_Item],
    name: tuple[str, Callable[[_Item], str]],
    figures: dict[str, Callable[[_Item], str | None]],
) -> Table:
    """Leaves out the columns in which no row has a figure."""
    columns: dict[str, Callable[[_Item], str | None]] = {}
    if len({item.case for item in items}) > 1:
        columns["Case"] = lambda item: item.case
    if len({item.connections for item in items}) > 1:
        columns["Clients"] = lambda item: str(item.connections)
    columns[name[0]] = name[1]
    text_columns = len(columns)
    columns.update({h: cell for h, cell in figures.items() if any(map(cell, items))})
    rows = [[cell(item) or "-" for cell in columns.values()] for item in items]
    return Table(title, list(columns), rows, text_columns)


def _figure(field: str, form: str, scale: float = 1) -> Callable[[Row], str | None]:
    return lambda row: None if (v := getattr(row, field)) is None else format(v * scale, form)


def _throughput(summary: Summary) -> Table:
    figures = {
        "QPS": _figure("qps", ",.0f"),
        "Spread": _figure("spread", ".1%"),
        "p50 ms": _figure("p50_ms", ".3f"),
        "p99 ms": _figure("p99_ms", ".3f"),
        "p99.9 ms": _figure("p999_ms", ".3f"),
        "CPU us/query": _figure("cpu_us_per_query", ".2f"),
        "Client us/query": _figure("client_cpu_us_per_query", ".2f"),
        "Busy": _figure("server_busy", ".0%"),
        "Limit": lambda row: row.limited_by,
        "RSS MiB": _figure("resident_bytes", ",.0f", 2**-20),
        "Syscalls/query": _figure("syscalls_per_query", ".2f"),
        "Deadlocks": lambda row: f"{row.deadlocks:,}" if row.deadlocks else None,
    }
    return _table("Throughput", summary.rows, ("Server", lambda r: r.label), figures)


def _operations(summary: Summary, unit: Unit) -> Table:
    figures = {
        unit.name: _figure("qps", ",.1f", unit.per_operation),
        "Spread": _figure("spread", ".1%"),
        "p99 ms": _figure("p99_ms", ".2f"),
    }
    return _table("Throughput", summary.rows, ("Machine", lambda r: r.label), figures)


def _costs(summary: Summary) -> Table:
    figures = {
        "CPU us": _figure("host_cpu_us_per_query", ".1f"),
        "Context switches": _figure("context_switches_per_query", ".3f"),
        "Disk reads": _figure("disk_reads_per_query", ".3f"),
        "KiB read": _figure("disk_read_kib_per_query", ".3f"),
        "KiB written": _figure("disk_written_kib_per_query", ".3f"),
    }
    title = "The whole machine's cost per query"
    return _table(title, summary.rows, ("Server", lambda r: r.label), figures)


def _ratios(summary: Summary, unit: Unit | None) -> Table:
    figures: dict[str, Callable[[Comparison], str | None]] = {
        unit.name if unit else "QPS": lambda entry: format_ratio(entry.qps),
        "CPU/query": lambda entry: format_ratio(entry.cpu_per_query),
        "p99": lambda entry: format_ratio(entry.p99),
        "RSS": lambda entry: f"{entry.resident:.3f}" if entry.resident else None,
    }
    title = f"Ratios, with {stats.CONFIDENCE:.0%} intervals"
    name = ("Ratio", lambda entry: f"{entry.label} / {entry.baseline}")
    return _table(title, summary.comparisons, name, figures)


def format_ratio(ratio: stats.Ratio | None) -> str | None:
    if ratio is None:
        return None
    if ratio.interval is None:
        return f"{ratio.estimate:.3f}"
    low, high = ratio.interval
    estimate = f"{ratio.estimate:.3f}" if ratio.is_difference else "no difference"
    return f"{estimate} ({low:.3f} to {high:.3f})"


def _beside_published(summary: Summary, published: Published) -> Table:
    best = {row.label: row for row in sorted(summary.rows, key=lambda row: row.qps)}
    per_core = f"{published.qps / published.cores:,.0f}"
    rows = [[published.label, "-", f"{published.qps:,}", per_core, "-", "-"]]
    for row in (best[label] for label in dict.fromkeys(row.label for row in summary.rows)):
        figures = (f"{row.qps:,.0f}", _figure("qps_per_core", ",.0f")(row) or "-")
        rows.append(
            [row.label, str(row.connections), *figures, f"{row.host_idle:.0%}", row.limited_by]
        )
    headings = ["Server", "Clients", "QPS", "QPS per core", "Idle CPU", "Limit"]
    return Table("Best of the sweep, beside the published figure", headings, rows, 1)


def _notes(run: Run, summary: Summary, baseline: Run | None) -> Iterator[str]:
    yield from run.notes
    if not run.complete:
        yield "this run did not finish. Repeat its command with --resume and its file."
    for name, server in run.servers.items():
        if server.variables.get("version_comment", "").endswith(" untuned"):
            yield f"{name} was built without tuning. Plain ./build.sh gives a faster server."
    if baseline:
        yield "the intervals cover the noise within each run, and not the drift between the two."
        if differences := [k for k in run.plan if run.plan[k] != baseline.plan.get(k)]:
            yield f"the two runs' plans differ in: {', '.join(differences)}."
    ratios = [entry.qps for entry in summary.comparisons]
    if any(ratio.interval is None for ratio in ratios):
        yield "an interval needs at least 6 rounds. A ratio without one may be noise."
    elif len(ratios) >= 10:
        yield "about one interval in 20 shows a difference by chance."
    if run.unit:
        return
    for limit, warning in _WARNINGS.items():
        limited = [row for row in summary.rows if row.limited_by == limit]
        if limited:
            yield f"where the limit is '{limit}', {warning}"
    if any(row.limited_by != "rate" for row in summary.rows) and any(s.rate for s in run.series):
        yield "where the limit is not 'rate', the rate was missed and latency grows with the turn."
    if any(s.syscalls and s.syscalls.tool == "strace" for s in run.series):
        yield "under strace a server waits for the client less often, and may make fewer calls."
