"""What a run measures."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Union

from .installation import Installation
from .tuning import Tuning


@dataclass(frozen=True)
class ServerSpec:
    """A server that the harness makes and throws away."""

    name: str
    installation: Installation
    options: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    wrapper: tuple[str, ...] = ()
    tuning: Tuning = field(default_factory=Tuning)  # In force whenever this server works.


@dataclass(frozen=True)
class RemoteSpec:
    """A server that already runs."""

    name: str
    user: str
    host: str
    port: int


@dataclass(frozen=True)
class EchoSpec:
    name: str = "echo"


TargetSpec = Union[ServerSpec, RemoteSpec, EchoSpec]


@dataclass(frozen=True)
class Dataset:
    tables: int
    rows: int


@dataclass(frozen=True)
class Case:
    """One workload at one number of connections."""

    name: str
    workload: str
    connections: int
    protocol: str = "prepared"
    transport: str = "socket"
    distribution: str = "uniform"
    range_size: int = 100
    rate: int = 0  # Events per second, or 0 for a closed loop.
    buffer_pool_bytes: int = 0  # 0 for enough to hold the data.


@dataclass(frozen=True)
class Plan:
    title: str
    servers: tuple[TargetSpec, ...]
    dataset: Dataset
    cases: tuple[Case, ...]
    driver: str
    pinning: str
    rounds: int
    seconds: float
    warmup_seconds: float
    accounts: tuple[str, ...] = ("root",)
    performance_schema: bool = False
    count_syscalls: bool = False
    busy_poll: bool = False
    redo_bytes: int = 256 * 2**20
    server_options: tuple[str, ...] = ()  # For every server, ahead of its own.

    @property
    def connections(self) -> int:
        return max(case.connections for case in self.cases)

    @property
    def transports(self) -> set[str]:
        return {case.transport for case in self.cases}

    def order(self, round_number: int) -> list[tuple[str, str]]:
        """The (server, account) pairs of a round.

        Both rotate, so that nobody always runs first. A server's accounts stay next to each other
        in time, where the machine's drift affects them alike.
        """
        servers = _rotated([server.name for server in self.servers], round_number)
        accounts = _rotated(list(self.accounts), round_number)
        return [(server, account) for server in servers for account in accounts]


def _rotated(items: list[str], steps: int) -> list[str]:
    steps %= len(items)
    return items[steps:] + items[:steps]
