"""Boils the rounds down to a row for each case, server and account, and the ratios between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import median

from . import stats
from .errors import BenchError
from .results import Run, Sample, Series

_FULL = 0.9  # The share of its CPUs from which a process counts as the limit.


@dataclass(frozen=True)
class Row:
    case: str
    connections: int
    label: str
    qps: float
    qps_per_core: float | None
    spread: float | None
    p50_ms: float | None
    p99_ms: float | None
    p999_ms: float | None
    max_ms: float | None
    cpu_us_per_query: float | None
    client_cpu_us_per_query: float
    server_busy: float | None
    client_busy: float
    host_idle: float
    limited_by: str
    resident_bytes: int | None
    syscalls_per_query: float | None
    deadlocks: int
    host_cpu_us_per_query: float
    context_switches_per_query: float
    disk_reads_per_query: float
    disk_read_kib_per_query: float
    disk_written_kib_per_query: float
    timeline: list[tuple[float, float]]  # QPS at each time into its own turns


@dataclass(frozen=True)
class Comparison:
    case: str
    connections: int
    label: str
    baseline: str
    qps: stats.Ratio
    cpu_per_query: stats.Ratio | None
    p99: stats.Ratio | None
    resident: float | None


@dataclass(frozen=True)
class Summary:
    rows: list[Row]
    comparisons: list[Comparison]


_Entry = tuple[Series, Row]
_Estimator = Callable[[Sequence[float], Sequence[float]], stats.Ratio]


def limited_by(server_busy: float | None, client_busy: float) -> str:
    if server_busy is not None and server_busy >= _FULL:
        return "server"
    if client_busy >= _FULL:
        return "client"
    return "unknown" if server_busy is None else "neither"


def label(run: Run, series: Series) -> str:
    several_accounts = len({each.account for each in run.series}) > 1
    return f"{series.server}:{series.account}" if several_accounts else series.server


def summarise(run: Run) -> Summary:
    entries = [(series, _row(run, series)) for series in run.series]
    return Summary([row for _, row in entries], list(_comparisons(entries)))


def against(run: Run, baseline: Run) -> Summary:
    """Compares what two runs, such as one for each kernel, have in common."""

    def entries(of: Run, suffix: str) -> dict[tuple[str, int, str, str], _Entry]:
        return {
            (s.case, s.connections, s.server, s.account): (
                s,
                replace(_row(of, s), label=label(of, s) + suffix),
            )
            for s in of.series
        }

    new, old = entries(run, ""), entries(baseline, " (baseline)")
    pairs = [(entry, old[key]) for key, entry in new.items() if key in old]
    if not pairs:
        raise BenchError("the two runs have no case with the same server name and connections")
    return Summary(
        [row for pair in pairs for _, row in pair],
        [_compare(*pair, stats.unpaired_ratio) for pair in pairs],
    )


def _comparisons(entries: list[_Entry]) -> Iterator[Comparison]:
    for earlier, later in combinations(entries, 2):
        first, second = earlier[0], later[0]
        if (first.case, first.connections) != (second.case, second.connections):
            continue
        # Only one thing may differ. The first server is the subject; the first account, the base.
        if first.account == second.account:
            yield _compare(earlier, later, stats.paired_ratio)
        elif first.server == second.server:
            yield _compare(later, earlier, stats.paired_ratio)


def _qps(sample: Sample) -> float:
    return sample.totals.qps


def _cpu_us_per_query(sample: Sample) -> float | None:
    seconds = sample.usage.server_cpu_seconds
    return None if seconds is None else 1e6 * seconds / sample.totals.queries


def _p99_ms(sample: Sample) -> float | None:
    return sample.totals.latency_ms.get("99")


def _client_work_seconds(sample: Sample) -> float:
    return sample.usage.client_cpu_seconds * (1 - sample.totals.polling_share)


def _row(run: Run, series: Series) -> Row:
    samples, state = series.samples, run.servers[series.server]
    queries = sum(sample.totals.queries for sample in samples)

    def typical(figure: Callable[[Sample], float | None]) -> float | None:
        values = [value for sample in samples if (value := figure(sample)) is not None]
        return median(values) if values else None

    def total(counter: str) -> float:
        return float(sum(getattr(sample.usage, counter) for sample in samples))

    qps = median(map(_qps, samples))
    server_cpus = typical(lambda s: (cpu := s.usage.server_cpu_seconds) and cpu / s.totals.seconds)
    server_busy = server_cpus and server_cpus / len(state.server_cpus)
    client_cpus = median(_client_work_seconds(s) / s.totals.seconds for s in samples)
    client_busy = client_cpus / min(len(state.client_cpus), series.client_threads)
    limit = limited_by(server_busy, client_busy)
    shared = state.server_cpus == state.client_cpus
    if (
        limit == "neither"
        and shared
        and client_cpus + (server_cpus or 0) >= _FULL * len(state.client_cpus)
    ):
        limit = "both"
    # A few events are always under way when a turn ends.
    if series.rate and median(s.totals.backlog / s.totals.events for s in samples) < 0.01:
        limit = "rate"
    host_seconds = total("host_idle_seconds") + total("host_busy_seconds")
    return Row(
        case=series.case,
        connections=series.connections,
        label=label(run, series),
        qps=qps,
        qps_per_core=qps / state.server_cores if state.server_cpus else None,
        spread=stats.spread(list(map(_qps, samples))),
        p50_ms=typical(lambda s: s.totals.latency_ms.get("50")),
        p99_ms=typical(_p99_ms),
        p999_ms=typical(lambda s: s.totals.latency_ms.get("99.9")),
        max_ms=typical(lambda s: s.totals.latency_ms.get("100")),
        cpu_us_per_query=typical(_cpu_us_per_query),
        client_cpu_us_per_query=median(
            1e6 * _client_work_seconds(s) / s.totals.queries for s in samples
        ),
        server_busy=server_busy,
        client_busy=client_busy,
        host_idle=total("host_idle_seconds") / host_seconds if host_seconds else 0,
        limited_by=limit,
        resident_bytes=series.resident_bytes,
        syscalls_per_query=series.syscalls.per_query if series.syscalls else None,
        deadlocks=sum(sample.totals.deadlocks for sample in samples),
        host_cpu_us_per_query=1e6 * total("host_busy_seconds") / queries,
        context_switches_per_query=total("context_switches") / queries,
        disk_reads_per_query=total("disk_reads") / queries,
        disk_read_kib_per_query=total("disk_read_bytes") / 1024 / queries,
        disk_written_kib_per_query=total("disk_written_bytes") / 1024 / queries,
        timeline=list(_timeline(samples)),
    )


def _timeline(samples: list[Sample]) -> Iterator[tuple[float, float]]:
    start = 0.0
    for totals in (sample.totals for sample in samples):
        if len(totals.qps_by_second) > 1:
            yield from ((start + n, qps) for n, qps in enumerate(totals.qps_by_second, 1))
        else:
            yield start + totals.seconds, totals.qps
        start += totals.seconds


def _compare(subject: _Entry, base: _Entry, estimator: _Estimator) -> Comparison:
    (series, row), (base_series, base_row) = subject, base

    def ratio(figure: Callable[[Sample], float | None]) -> stats.Ratio | None:
        ours, theirs = ([figure(s) or 0 for s in each.samples] for each in (series, base_series))
        return estimator(ours, theirs) if all(ours) and all(theirs) else None

    ours, theirs = row.resident_bytes, base_row.resident_bytes
    return Comparison(
        case=row.case,
        connections=row.connections,
        label=row.label,
        baseline=base_row.label,
        qps=estimator(list(map(_qps, series.samples)), list(map(_qps, base_series.samples))),
        cpu_per_query=ratio(_cpu_us_per_query),
        p99=ratio(_p99_ms),
        resident=ours / theirs if ours and theirs else None,
    )
