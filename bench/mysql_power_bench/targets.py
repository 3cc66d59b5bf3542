"""The three kinds of server that a run can measure: our own, someone else's, and the echo."""

from __future__ import annotations

import os
import secrets
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from . import accounts, meter, processes, programs, settings, tls, workloads
from .driver import Driver, Login
from .errors import BenchError
from .plan import Case, Plan, RemoteSpec, ServerSpec, TargetSpec
from .progress import say
from .results import ServerState
from .server import Server
from .topology import Placement
from .tuning import Tuning


class Target(ABC):
    tuning = Tuning()

    def __init__(self, name: str, plan: Plan, placement: Placement) -> None:
        self.name = name
        self.plan = plan
        self.placement = placement

    @property
    def pid(self) -> int | None:
        return None

    @abstractmethod
    def start(self, cleanup: ExitStack) -> None: ...

    @abstractmethod
    def load(self, driver: Driver) -> None: ...

    @abstractmethod
    def get_ready(self, case: Case) -> None: ...

    @abstractmethod
    def login(self, account: str, transport: str) -> Login: ...

    @abstractmethod
    def state(self) -> ServerState: ...

    def check_alive(self) -> None:
        """Raise if the server is known to have died."""
        return

    def resident_bytes(self) -> int | None:
        return psutil.Process(self.pid).memory_info().rss if self.pid else None

    def settle(self, at_most: float) -> None:
        """Wait for purge and flushing to die down, which would slow the next server's turn."""
        step, deadline = 0.05, time.monotonic() + at_most
        while (pid := self.pid) and time.monotonic() < deadline:
            before = meter.process_seconds(pid)
            time.sleep(step)
            if meter.process_seconds(pid) - before < step / 10:
                return

    def _state(self, release: str, **details: Any) -> ServerState:
        server, client = list(self.placement.server if self.pid else ()), self.placement.client
        return ServerState(release, server, list(client), self.placement.server_cores, **details)


class _Database(Target):
    """A real server."""

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        login = self.login("root", "socket")
        with login.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall())

    def _fill(self, driver: Driver) -> None:
        names, rows = (
            workloads.table_names(self.plan.cases, self.plan.dataset),
            self.plan.dataset.rows,
        )
        say(f"{self.name}: loading {len(names)} x {rows:,} rows")
        driver.load(self.login("root", "socket"))

    def _read_through(self) -> None:
        for name in workloads.table_names(self.plan.cases, self.plan.dataset):
            self.sql(f"CHECK TABLE {name} QUICK")  # This reads the secondary indexes too.

    def _check_limits(self, login: Login) -> None:
        """A server lowers these unasked when it may not open enough files."""
        statements = max(
            workloads.prepared_statements(c, self.plan.dataset) for c in self.plan.cases
        )
        needs = {"max_connections": self.plan.connections, "max_prepared_stmt_count": statements}
        with login.connect() as connection, connection.cursor() as cursor:
            cursor.execute(f"SELECT {', '.join(f'@@{name}' for name in needs)}")
            limits = cursor.fetchall()[0]
        for (name, needed), limit in zip(needs.items(), limits):
            if limit < needed:
                raise BenchError(
                    f"{name} is {limit}, and this run needs {needed}; "
                    "raise it and the open-file limit, or use fewer connections"
                )

    def _shown(self) -> dict[str, dict[str, str]]:
        return {what: dict(self.sql(f"SHOW GLOBAL {what}")) for what in ("variables", "status")}


class Local(_Database):
    def __init__(self, spec: ServerSpec, plan: Plan, placement: Placement, folder: Path) -> None:
        super().__init__(spec.name, plan, placement)
        self.tuning = spec.tuning
        self._spec = spec
        self._folder = folder
        self._server = Server(
            spec.installation,
            folder / f"server{plan.servers.index(spec)}",
            env=spec.environment,
            wrapper=spec.wrapper,
            cpus=placement.server,
        )

    @property
    def pid(self) -> int:
        return self._server.pid

    def start(self, cleanup: ExitStack) -> None:
        say(f"{self.name}: starting {self._spec.installation}")
        server = self._server
        cleanup.callback(server.kill)
        # No TCP port while root has no password, and grant tables while accounts are made.
        options = self._options(self.plan.cases[0])
        server.options = [o for o in options if "skip-grant-tables" not in o.replace("_", "-")]
        server.options.append("--skip-networking")
        server.start()
        accounts.secure_root(server, secrets.token_hex(12))
        server.sql(f"CREATE DATABASE {accounts.DATABASE}")
        self._check_limits(self.login("root", "socket"))
        if "tls" in self.plan.transports:
            tls.check_enabled(server)

    def load(self, driver: Driver) -> None:
        self._fill(driver)
        tables = workloads.tables_of(self.plan.cases, self.plan.dataset)
        for account in self.plan.accounts:
            accounts.create(self._server, account, tables, self.plan.dataset.tables)
        # A restart leaves no dirty pages to flush during the rounds, and no memory from the load.
        self._server.stop()

    def get_ready(self, case: Case) -> None:
        server, options = self._server, self._options(case)
        if server.options == options and server.running:
            return
        server.stop()
        server.options = options
        server.start()
        for account in self.plan.accounts:
            accounts.log_in_once(server, account)
        self._read_through()

    def login(self, account: str, transport: str) -> Login:
        server = self._server
        return Login(
            accounts.user_name(account),
            server.root_password,
            accounts.DATABASE,
            port=server.port,
            socket=server.socket if transport == "socket" else "",
            tls=transport == "tls",
        )

    def state(self) -> ServerState:
        command = [*self._spec.wrapper, *self._server.command()]
        return self._state(str(self._spec.installation), command=command, **self._shown())

    def check_alive(self) -> None:
        self._server.check_alive(grace=1)  # Its connections close before it can be reaped.

    def _options(self, case: Case) -> list[str]:
        return [
            *settings.server_options(self._spec.installation, self.plan, case),
            *(tls.server_options(self._folder) if "tls" in self.plan.transports else []),
            *self.plan.server_options,
            *self._spec.options,
        ]


class Remote(_Database):
    """Works in a new schema, which is all that it ever drops."""

    def __init__(self, spec: RemoteSpec, plan: Plan, placement: Placement) -> None:
        super().__init__(spec.name, plan, placement)
        schema = f"mysql_power_bench_{secrets.token_hex(6)}"
        password = os.environ.get("MYSQL_PWD", "")
        self._login = Login(spec.user, password, schema, spec.host, spec.port)

    def start(self, cleanup: ExitStack) -> None:
        schema, outside = self._login.database, replace(self._login, database="")
        say(f"{self.name}: creating the schema {schema} on {outside.host}")
        # PyMySQL uses TLS where it can, which lets caching_sha2_password take plain logins later.
        self._check_limits(outside)
        with outside.connect() as connection, connection.cursor() as cursor:
            cursor.execute(f"CREATE DATABASE {schema} CHARACTER SET utf8mb4")
        cleanup.callback(self.sql, f"DROP DATABASE {schema}")

    def load(self, driver: Driver) -> None:
        self._fill(driver)
        self._read_through()

    def get_ready(self, case: Case) -> None:
        return

    def login(self, account: str, transport: str) -> Login:
        # There is no socket. Loading asks for one, and gets what the whole run allows.
        only_tls = self.plan.transports == {"tls"}
        return replace(self._login, tls=transport == "tls" or only_tls)

    def state(self) -> ServerState:
        shown = self._shown()
        return self._state(f"{shown['variables']['version']} on {self._login.host}", **shown)


class Echo(Target):
    """bench/micro/echo_server.cc"""

    _pid: int | None = None

    @property
    def pid(self) -> int | None:
        return self._pid

    def start(self, cleanup: ExitStack) -> None:
        socket = cleanup.enter_context(processes.scratch_directory(Path("/tmp"))) / "echo.sock"
        command = [programs.micro("echo_server"), socket]
        process = processes.spawn(command, cpus=self.placement.server)
        cleanup.callback(processes.kill, process)
        port = process.stdout.readline().strip() if process.stdout else ""
        if not port.isdecimal():
            raise BenchError(f"the echo server did not start: {port}")
        self._pid = process.pid
        self._login = Login("echo", "", "echo", port=int(port), socket=str(socket))

    def load(self, driver: Driver) -> None:
        return

    def get_ready(self, case: Case) -> None:
        return

    def login(self, account: str, transport: str) -> Login:
        return self._login if transport == "socket" else replace(self._login, socket="")

    def state(self) -> ServerState:
        return self._state("the echo server")


def make(spec: TargetSpec, plan: Plan, placement: Placement, folder: Path) -> Target:
    if isinstance(spec, ServerSpec):
        return Local(spec, plan, placement, folder)
    if isinstance(spec, RemoteSpec):
        return Remote(spec, plan, placement)
    return Echo(spec.name, plan, placement)
