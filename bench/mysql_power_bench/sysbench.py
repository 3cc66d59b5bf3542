"""Drives sysbench, and reads what it prints."""

from __future__ import annotations

import math
import re
from pathlib import Path

from . import meter, processes, workloads
from .driver import Login, Turn
from .errors import BenchError, tail
from .plan import Case, Plan
from .results import Sample, Totals
from .topology import Placement, Topology

_OVERTIME_SECONDS = 120
_DEADLOCK = 1213


def version() -> str:
    processes.require_tool("sysbench", "install the sysbench package")
    return processes.run(["sysbench", "--version"]).strip()


def figure(output: str, pattern: str) -> float:
    match = re.search(rf"^\s*{pattern}", output, re.MULTILINE)
    if not match:
        raise BenchError(f"sysbench printed no statistics:\n{tail(output)}")
    return float(match[1])


def latencies(output: str) -> dict[str, float]:
    return {
        "99": figure(output, r"99th percentile:\s+([\d.]+)"),
        "100": figure(output, r"max:\s+([\d.]+)"),
    }


def parse(output: str) -> Totals:
    if reconnects := figure(output, r"reconnects:\s+(\d+)"):
        raise BenchError(f"sysbench reported {reconnects:.0f} reconnects")
    queries = int(figure(output, r"queries:\s+(\d+)"))
    qps = figure(output, r"queries:\s+\d+\s+\(([\d.]+) per sec")
    if not (queries and qps):
        raise BenchError("sysbench ran no queries")
    backlogs = re.findall(r"queue length: (\d+)", output)
    return Totals(
        events=int(figure(output, r"total number of events:\s+(\d+)")),
        queries=queries,
        seconds=queries / qps,
        latency_ms=latencies(output),
        qps_by_second=[float(n) for n in re.findall(r"^\[ \d+s \].* qps: ([\d.]+)", output, re.M)],
        deadlocks=int(figure(output, r"ignored errors:\s+(\d+)")),
        backlog=int(backlogs[-1]) if backlogs else 0,
    )


class Sysbench:
    counts_whole_seconds = True

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.version = version()
        self._dataset = plan.dataset
        self._folder = folder  # Private: it holds the password, and the certificate for TLS.

    def load(self, login: Login) -> None:
        threads = min(self._dataset.tables, max(2, len(Topology.read().cores)))
        command = [*self._command("oltp_point_select", login), f"--threads={threads}", "prepare"]
        meter.refuse_fatal("sysbench", processes.run(command, cwd=self._folder))

    def threads(self, case: Case, placement: Placement) -> int:
        return case.connections

    def run(self, turn: Turn) -> Sample:
        case = turn.case
        script, *options = workloads.of(case, self._dataset).sysbench
        command = [
            *turn.wrapper,
            *self._command(script, turn.login),
            *options,
            f"--threads={case.connections}",
            f"--db-ps-mode={'auto' if case.protocol == 'prepared' else 'disable'}",
            f"--rand-type={case.distribution}",  # By default most draws hit 1% of the rows.
            f"--rand-seed={turn.seed}",  # The default, the time, repeats within a second.
            f"--rate={case.rate}",
            f"--time={math.ceil(turn.seconds)}",
            f"--events={turn.events}",
            f"--forced-shutdown={_OVERTIME_SECONDS}",  # A hung server must not hang the run.
            "--percentile=99",
            "--report-interval=1",
            "run",
        ]
        return meter.measure(command, parse, self._folder, turn.placement.client, turn.server_pid)

    def _command(self, script: str, login: Login) -> list[str]:
        # On the command line, the password would show in `ps` and in the saved results. The
        # file has no way to quote it.
        if not re.fullmatch(r"[\w!$%&*+./:?@^~-]*", login.password, re.ASCII):
            raise BenchError("sysbench cannot read this password; use --driver native")
        settings = self._folder / "login.conf"
        settings.write_text(f"mysql-password={login.password}\n" if login.password else "")
        if login.socket:
            address = [f"--mysql-socket={login.socket}"]
        else:
            # The client library takes "localhost" to mean the default socket.
            host = "127.0.0.1" if login.host == "localhost" else login.host
            address = [f"--mysql-host={host}", f"--mysql-port={login.port}"]
        return [
            "sysbench",
            script,
            f"--config-file={settings.name}",
            "--db-driver=mysql",
            *address,
            f"--mysql-ssl={'on' if login.tls else 'off'}",
            f"--mysql-user={login.user}",
            f"--mysql-db={login.database}",
            f"--mysql-ignore-errors={_DEADLOCK}",
            f"--tables={self._dataset.tables}",
            f"--table-size={self._dataset.rows}",
        ]
