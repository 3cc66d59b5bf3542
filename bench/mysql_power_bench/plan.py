"""What a run measures."""

from __future__ import annotations

from dataclasses import dataclass

from .cpus import Placement
from .installation import Installation


@dataclass(frozen=True)
class ServerSpec:
    name: str
    installation: Installation
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Workload:
    script: str
    tables: int
    rows: int
    connections: int
    protocol: str
    transport: str


@dataclass(frozen=True)
class Plan:
    servers: tuple[ServerSpec, ...]
    accounts: tuple[str, ...]
    workload: Workload
    performance_schema: bool
    rounds: int
    seconds: float
    warmup_seconds: int
    count_syscalls: bool
    cpus: Placement

    def label(self, server: str, account: str) -> str:
        return f"{server}:{account}" if len(self.accounts) > 1 else server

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
