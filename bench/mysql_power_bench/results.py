"""A run as it is saved: the evidence, from which every report is computed."""

# Loading evaluates these annotations, which Python 3.9 cannot do for `X | None`.
# ruff: noqa: UP045

from __future__ import annotations

import json
import os
import re
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Optional

import dacite

from . import paths
from .errors import BenchError

FORMAT_VERSION = 1

# Options and variables that hold a secret, as opposed to those that configure password rules.
_SECRET = r"[\w.-]*(?:password|pwd|secret|sst[_-]auth)"


@dataclass(frozen=True)
class Totals:
    """What the driver counted in one turn."""

    events: int
    queries: int
    seconds: float
    latency_ms: dict[str, float] = field(default_factory=dict)  # Of events, by percentile
    qps_by_second: list[float] = field(default_factory=list)
    deadlocks: int = 0
    backlog: int = 0  # Events that fell due at a fixed rate and never started
    polling_share: float = 0  # Of the client's time, in busy polls that found nothing

    @property
    def qps(self) -> float:
        return self.queries / self.seconds


@dataclass(frozen=True)
class Usage:
    """What one turn cost. All but the first two count the client's whole machine."""

    server_cpu_seconds: Optional[float]
    client_cpu_seconds: float
    host_busy_seconds: float
    host_idle_seconds: float
    context_switches: float
    disk_reads: float
    disk_read_bytes: float
    disk_written_bytes: float


@dataclass(frozen=True)
class Sample:
    totals: Totals
    usage: Usage
    command: list[str]
    output: str


@dataclass(frozen=True)
class SyscallCount:
    tool: str
    per_query: float
    output: str


@dataclass
class Series:
    """One case on one server with one account. Sample n belongs to round n."""

    case: str
    connections: int
    server: str
    account: str
    client_threads: int = 1
    rate: int = 0
    samples: list[Sample] = field(default_factory=list)
    resident_bytes: Optional[int] = None
    syscalls: Optional[SyscallCount] = None


@dataclass(frozen=True)
class ServerState:
    """A server after the last case."""

    release: str
    server_cpus: list[int]  # Empty for one that we did not start
    client_cpus: list[int]
    server_cores: int
    command: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    status: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Published:
    """Someone else's figure, to show beside ours."""

    label: str
    qps: int
    cores: int


@dataclass(frozen=True)
class Unit:
    """What a microbenchmark counts in place of queries."""

    name: str
    per_operation: float = 1


@dataclass
class Run:
    title: str
    description: list[str]
    started: str
    command: list[str]
    driver: str
    machine: dict[str, Any]
    plan: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    published: Optional[Published] = None
    unit: Optional[Unit] = None
    complete: bool = False
    servers: dict[str, ServerState] = field(default_factory=dict)
    series: list[Series] = field(default_factory=list)


def destination(requested: Path | None, name: str) -> Path:
    """Where to save. It is checked now, so that a long run is not lost at its end."""
    path = requested or paths.RESULTS / f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}.json"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BenchError(f"cannot make {path.parent}: {error.strerror}; see --output") from error
    if (path.exists() and not path.is_file()) or not os.access(path.parent, os.W_OK):
        raise BenchError(f"cannot write the file {path}; see --output")
    return path


def save(path: Path, run: Run, summary: dict[str, Any]) -> None:
    document = {"format_version": FORMAT_VERSION, "summary": summary, **asdict(run)}
    # An interruption must not cost the cases that were saved before.
    unfinished = path.with_name(f".{path.name}.unfinished")
    unfinished.write_text(json.dumps(as_saved(document), indent=1) + "\n")
    unfinished.replace(path)


def load(path: Path) -> Run:
    try:
        document = json.loads(path.read_bytes())
        if (version := document["format_version"]) != FORMAT_VERSION:
            raise BenchError(f"{path} has format {version}; this harness reads {FORMAT_VERSION}")
        return dacite.from_dict(Run, document)
    except OSError as error:
        raise BenchError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, dacite.DaciteError) as error:
        raise BenchError(f"{path} is not a result of bench/run ({error})") from error


def as_saved(value: Any) -> Any:
    """Plain JSON without secrets. Ours never gets this far, but an option can hold the user's."""
    if isinstance(value, dict):
        return {
            key: "***" if item and re.fullmatch(_SECRET, key) else as_saved(item)
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)):
        return [as_saved(item) for item in value]
    if isinstance(value, (str, Path)):
        return re.sub(rf"(--{_SECRET}=).*", r"\1***", str(value))
    return value
