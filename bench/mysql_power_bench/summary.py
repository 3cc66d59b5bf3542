"""Boils the rounds down to a row for each server and account, and the ratios between them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from statistics import median

from . import stats
from .plan import Plan
from .runner import Measurements, Series

_FULL = 0.9  # The share of its CPUs from which a process counts as the limit.


@dataclass(frozen=True)
class Row:
    label: str
    qps: float
    spread: float | None
    p99_ms: float
    cpu_us_per_query: float
    server_busy: float
    client_busy: float
    limited_by: str
    resident_bytes: int
    syscalls_per_query: float | None


@dataclass(frozen=True)
class Comparison:
    label: str
    baseline: str
    qps: stats.Ratio
    cpu_per_query: stats.Ratio
    resident: float


@dataclass(frozen=True)
class Summary:
    rows: list[Row]
    comparisons: list[Comparison]


def limited_by(server_busy: float, client_busy: float) -> str:
    if server_busy >= _FULL:
        return "server"
    return "client" if client_busy >= _FULL else "neither"


def summarise(plan: Plan, measurements: Measurements) -> Summary:
    entries = [(series, _row(plan, measurements, series)) for series in measurements.series]
    comparisons = []
    for earlier, later in combinations(entries, 2):
        # Only one thing may differ. The first server is the subject; the first account, the base.
        if earlier[0].account == later[0].account:
            comparisons.append(_compare(*earlier, *later))
        elif earlier[0].server == later[0].server:
            comparisons.append(_compare(*later, *earlier))
    return Summary([row for _, row in entries], comparisons)


def _qps(series: Series) -> list[float]:
    return [sample.totals.qps for sample in series.samples]


def _cpu_us_per_query(series: Series) -> list[float]:
    return [1e6 * sample.server_cpu_seconds / sample.totals.queries for sample in series.samples]


def _row(plan: Plan, measurements: Measurements, series: Series) -> Row:
    samples = series.samples
    server = median(s.server_cpu_seconds / s.totals.seconds for s in samples) / len(
        plan.cpus.server
    )
    client = median(s.client_cpu_seconds / s.totals.seconds for s in samples) / len(
        plan.cpus.client
    )
    return Row(
        label=plan.label(series.server, series.account),
        qps=median(_qps(series)),
        spread=stats.spread(_qps(series)),
        p99_ms=median(sample.totals.p99_ms for sample in samples),
        cpu_us_per_query=median(_cpu_us_per_query(series)),
        server_busy=server,
        client_busy=client,
        limited_by=limited_by(server, client),
        resident_bytes=measurements.servers[series.server].resident_bytes,
        syscalls_per_query=series.syscalls.per_query if series.syscalls else None,
    )


def _compare(series: Series, row: Row, base_series: Series, base_row: Row) -> Comparison:
    return Comparison(
        label=row.label,
        baseline=base_row.label,
        qps=stats.paired_ratio(_qps(series), _qps(base_series)),
        cpu_per_query=stats.paired_ratio(_cpu_us_per_query(series), _cpu_us_per_query(base_series)),
        resident=row.resident_bytes / base_row.resident_bytes,
    )
