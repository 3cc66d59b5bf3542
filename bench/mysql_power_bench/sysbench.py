"""Drives sysbench against one server, and reads what it prints."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import accounts, cpus, processes
from .errors import BenchError, tail
from .plan import Workload
from .server import Server

# oltp_delete is left out: it empties the tables, so later rounds would measure misses.
SCRIPTS = (
    "point_select",
    "read_only",
    "read_write",
    "write_only",
    "update_index",
    "update_non_index",
    "insert",
)

_OVERTIME_SECONDS = 120


@dataclass(frozen=True)
class Totals:
    events: int
    queries: int
    qps: float
    p99_ms: float

    @property
    def seconds(self) -> float:
        return self.queries / self.qps


@dataclass(frozen=True)
class Sample:
    totals: Totals
    server_cpu_seconds: float
    client_cpu_seconds: float
    command: list[str]
    output: str


def version() -> str:
    processes.require_tool("sysbench", "install the sysbench package")
    return processes.run(["sysbench", "--version"]).strip()


def parse(output: str) -> Totals:
    """The totals of a run. One that had errors or did nothing is refused."""

    def field(pattern: str) -> str:
        match = re.search(rf"^\s*{pattern}", output, re.MULTILINE)
        if not match:
            raise BenchError(f"sysbench printed no statistics:\n{tail(output)}")
        return match[1]

    for name in ("ignored errors", "reconnects"):
        if count := int(field(rf"{name}:\s+(\d+)")):
            raise BenchError(f"sysbench reported {count} {name}")
    totals = Totals(
        events=int(field(r"total number of events:\s+(\d+)")),
        queries=int(field(r"queries:\s+(\d+)")),
        qps=float(field(r"queries:\s+\d+\s+\(([\d.]+) per sec")),
        p99_ms=float(field(r"99th percentile:\s+([\d.]+)")),
    )
    if not (totals.queries and totals.qps):
        raise BenchError("sysbench ran no queries")
    return totals


@dataclass(frozen=True)
class Sysbench:
    server: Server
    workload: Workload
    client_cpus: Collection[int]
    folder: Path  # Private: it holds the password, and the certificate for TLS.

    def load(self) -> None:
        """Create and fill the tables."""
        self.server.sql(f"CREATE DATABASE {accounts.DATABASE}")
        threads = min(self.workload.tables, 2)  # One fills its buffer while the other's is stored.
        command = [*self._command("root", "socket"), f"--threads={threads}", "prepare"]
        self._check(processes.run(command, cwd=self.folder))

    def run(
        self, account: str, seconds: float, events: int = 0, wrapper: Sequence[str] = ()
    ) -> Sample:
        """Run for `seconds`, rounded up, or until `events` are done if that comes first."""
        limit = math.ceil(seconds)
        command = [
            *wrapper,
            *self._command(account, self.workload.transport),
            f"--threads={self.workload.connections}",
            f"--db-ps-mode={'auto' if self.workload.protocol == 'prepared' else 'disable'}",
            f"--time={limit}",
            f"--events={events}",
            f"--forced-shutdown={_OVERTIME_SECONDS}",  # A hung server must not hang the run.
            "--percentile=99",
            "run",
        ]
        server_pid = self.server.pid
        server_start = client_start = 0.0
        reaped = cpus.reaped_children_seconds()
        lines = []
        process = processes.spawn(command, cwd=self.folder, cpus=self.client_cpus)
        try:
            for line in process.stdout or ():
                lines.append(line)
                # Connecting and preparing are over, and sysbench starts its own clock.
                if line.startswith("Threads started!"):
                    server_start = cpus.process_seconds(server_pid)
                    client_start = cpus.process_seconds(process.pid)
            process.wait()
        finally:
            processes.kill(process)
        output = "".join(lines)
        self._check(output)
        if process.returncode != 0:
            ending = processes.describe_exit(process.returncode)
            raise BenchError(f"{command[0]} {ending}:\n{tail(output)}")
        return Sample(
            totals=parse(output),
            server_cpu_seconds=cpus.process_seconds(server_pid) - server_start,
            client_cpu_seconds=cpus.reaped_children_seconds() - reaped - client_start,
            command=command,
            output=output,
        )

    def _command(self, account: str, transport: str) -> list[str]:
        # On the command line, the password would show in `ps` and in the saved results.
        login = self.folder / "login.conf"
        login.write_text(f"mysql-password={self.server.root_password}\n")
        if transport == "socket":
            address = [f"--mysql-socket={self.server.socket}"]
        else:
            address = ["--mysql-host=127.0.0.1", f"--mysql-port={self.server.port}"]
        return [
            "sysbench",
            f"oltp_{self.workload.script}",
            f"--config-file={login.name}",
            "--db-driver=mysql",
            *address,
            f"--mysql-ssl={'on' if transport == 'tls' else 'off'}",
            f"--mysql-user={accounts.user_name(account)}",
            f"--mysql-db={accounts.DATABASE}",
            "--mysql-ignore-errors=0",  # No error has this code. By default deadlocks are hidden.
            f"--tables={self.workload.tables}",
            f"--table-size={self.workload.rows}",
            "--rand-type=uniform",
        ]

    @staticmethod
    def _check(output: str) -> None:
        # The exit status misses some failures, and every thread repeats the same message.
        fatal = dict.fromkeys(line for line in output.splitlines() if line.startswith("FATAL"))
        if fatal:
            raise BenchError("sysbench failed:\n" + tail("\n".join(list(fatal)[:4])))
