"""What sysbench and the load generator have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import pymysql

from .plan import Case
from .results import Sample
from .topology import Placement


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(repr=False)
    database: str
    host: str = "127.0.0.1"
    port: int = 0
    socket: str = ""  # Used in place of host and port.
    tls: bool = False

    def connect(self) -> pymysql.Connection[Any]:
        return pymysql.connect(
            user=self.user,
            password=self.password.encode(),
            database=self.database or None,
            host=self.host,
            port=self.port,
            unix_socket=self.socket or None,
            ssl_disabled=bool(self.socket),
            autocommit=True,
        )


@dataclass(frozen=True)
class Turn:
    """One run of a driver. It ends after `seconds`, or after `events` if that is not 0."""

    case: Case
    login: Login
    placement: Placement
    server_pid: int | None
    seconds: float
    events: int = 0
    seed: int = 1
    echo: bool = False  # The server is the echo server.
    wrapper: Sequence[str] = ()


class Driver(Protocol):
    version: str
    counts_whole_seconds: bool

    def load(self, login: Login) -> None:
        """Create and fill the plan's tables."""

    def threads(self, case: Case, placement: Placement) -> int: ...

    def run(self, turn: Turn) -> Sample: ...
