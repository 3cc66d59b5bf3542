"""Carries out a plan: makes the servers, loads them, and measures them in turn."""

from __future__ import annotations

import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pymysql

from . import accounts, processes, settings, syscalls, tls
from .errors import BenchError
from .plan import Plan, ServerSpec
from .progress import say
from .server import Server, ServerError
from .sysbench import Sample, Sysbench


@dataclass
class Series:
    """What was measured on one server with one account. Sample n belongs to round n."""

    server: str
    account: str
    samples: list[Sample] = field(default_factory=list)
    syscalls: syscalls.SyscallCount | None = None


@dataclass(frozen=True)
class ServerState:
    """A server after the last round."""

    release: str
    command: list[str]
    resident_bytes: int
    variables: dict[str, str]
    status: dict[str, str]


@dataclass(frozen=True)
class Measurements:
    servers: dict[str, ServerState]
    series: list[Series]


def measure(plan: Plan) -> Measurements:
    syscall_tool = syscalls.choose_tool() if plan.count_syscalls else None
    with ExitStack() as stack:
        folder = stack.enter_context(processes.scratch_directory())
        shared = tls.make_certificate(folder) if plan.workload.transport == "tls" else []
        # All start before any is loaded, so that a mistyped option shows early.
        drivers = {}
        for number, spec in enumerate(plan.servers):
            server = _make_server(spec, plan, folder / f"server{number}", shared)
            stack.callback(server.kill)
            with _blaming(spec.name):
                say(f"{spec.name}: starting {spec.installation}")
                _start_privately(server)
                if plan.workload.transport == "tls":
                    tls.check_enabled(server)
            drivers[spec.name] = Sysbench(server, plan.workload, plan.cpus.client, folder)
        for name, driver in drivers.items():
            with _blaming(name, driver.server):
                say(f"{name}: loading {plan.workload.tables} x {plan.workload.rows:,} rows")
                _load(driver, plan)

        series = {key: Series(*key) for key in plan.order(0)}
        _run_rounds(plan, drivers, series)
        states = {}
        for name, driver in drivers.items():
            with _blaming(name, driver.server):
                states[name] = _state_of(driver.server)
        if syscall_tool:
            for (name, account), entry in series.items():
                with _blaming(name, drivers[name].server):
                    say(f"{plan.label(name, account)}: counting system calls with {syscall_tool}")
                    entry.syscalls = syscalls.count(syscall_tool, drivers[name], account)
        return Measurements(states, list(series.values()))


def _make_server(spec: ServerSpec, plan: Plan, workdir: Path, shared: list[str]) -> Server:
    options = [*settings.server_options(spec.installation, plan), *shared, *spec.options]
    return Server(spec.installation, workdir, options, cpus=plan.cpus.server)


def _start_privately(server: Server) -> None:
    """Start with no TCP port, since root has no password yet."""
    server.options.append("--skip-networking")
    server.start()
    server.options.pop()
    accounts.secure_root(server, secrets.token_hex(12))


def _load(driver: Sysbench, plan: Plan) -> None:
    server = driver.server
    driver.load()
    for account in plan.accounts:
        accounts.create(server, account, plan.workload.tables)
    # A restart leaves no dirty pages to flush during the rounds, and no memory from the load.
    server.stop()
    server.start()
    for account in plan.accounts:
        accounts.log_in_once(server, account)
    for number in range(1, plan.workload.tables + 1):
        server.sql(f"SELECT SUM(k) FROM {accounts.DATABASE}.sbtest{number} FORCE INDEX (PRIMARY)")


def _run_rounds(
    plan: Plan, drivers: dict[str, Sysbench], series: dict[tuple[str, str], Series]
) -> None:
    events = {}
    for name, account in series:
        with _blaming(name, drivers[name].server):
            say(f"{plan.label(name, account)}: warming up")
            totals = drivers[name].run(account, plan.warmup_seconds).totals
        # sysbench's clock takes whole seconds, so other rounds end after a number of events. A
        # server's accounts get the same number.
        estimate = max(1, round(plan.seconds * totals.events / totals.seconds))
        events[name] = estimate if plan.seconds % 1 else 0

    started = time.monotonic()
    for done in range(1, plan.rounds + 1):
        for name, account in plan.order(done - 1):
            with _blaming(name, drivers[name].server):
                sample = drivers[name].run(account, plan.seconds, events[name])
            series[name, account].samples.append(sample)
        left = (time.monotonic() - started) / done * (plan.rounds - done)
        rates = (f"{plan.label(*key)} {s.samples[-1].totals.qps:,.0f}" for key, s in series.items())
        say(f"round {done}/{plan.rounds}, {left:.0f} s left: {'  '.join(rates)}")


def _state_of(server: Server) -> ServerState:
    return ServerState(
        release=str(server.installation),
        command=server.command(),
        resident_bytes=psutil.Process(server.pid).memory_info().rss,
        variables=dict(server.sql("SHOW GLOBAL VARIABLES")),
        status=dict(server.sql("SHOW GLOBAL STATUS")),
    )


@contextmanager
def _blaming(name: str, server: Server | None = None) -> Iterator[None]:
    """Name the server in any failure. If it has died, that is the cause to report."""
    try:
        yield
    except (BenchError, OSError, psutil.Error, pymysql.Error) as error:
        cause: Exception = error
        if server:
            try:
                server.check_alive(grace=1)  # Its connections close before it can be reaped.
            except ServerError as death:
                cause = death
        raise BenchError(f"{name}: {cause}") from error
