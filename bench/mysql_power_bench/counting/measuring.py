"""Loads a server, restarts it under the probe, and counts each case."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from .. import capacity, paths, processes, programs, sbtest, workloads
from ..driver import Login
from ..errors import BenchError
from ..native import Native
from ..plan import Case, Plan, ServerSpec
from ..progress import say
from ..runner import blaming
from ..targets import Local
from ..topology import Topology
from .emulation import Guest
from .probe import SOURCES, Probe, Tally

WRITERS = ("open", "running")
WRITER_CASE = Case("writer", "update_non_index", connections=1)

_SESSION_SOURCES = ("checker", "column", "connection", "job", "session", "*_protocol")


@dataclass(frozen=True)
class Method:
    queries: int  # To count; at least as many go before, to warm up
    writer: str | None
    power_cpu: str


@dataclass(frozen=True)
class Count:
    server: str
    release: str
    architecture: str
    case: Case
    account: str
    events: int
    queries: int
    tally: Tally


def measure(
    plan: Plan, method: Method, spec: ServerSpec, guest: Guest, folder: Path
) -> Iterator[Count]:
    probe = Probe(folder, guest.architecture, method.power_cpu)
    driver = _Turns(plan, folder)
    target = _Probed(spec, plan, Topology.read().place(plan.pinning, plan.connections), folder)
    with ExitStack() as cleanup:
        with blaming(target, check_alive=False):
            target.start(cleanup)
        with blaming(target):
            target.load(driver)
            say(f"{spec.name}: restarting under QEMU")
            target.attach(probe, guest)
            for case, account in product(plan.cases, plan.accounts):
                if case is WRITER_CASE:
                    continue
                target.get_ready(case)
                say(f"{spec.name}: counting {case.name}, {case.connections} clients, {account}")
                root, login = target.login("root", "socket"), target.login(account, "socket")
                with _open_writer(root) if method.writer == "open" else ExitStack():
                    writer = root if method.writer == "running" else None
                    events, queries = driver.count(case, login, method.queries, writer)
                tally = probe.read()
                if tally.threads != case.connections:
                    raise BenchError(
                        f"{tally.threads} threads answered {case.connections} connections; "
                        "the count needs a thread for each, and so no thread pool"
                    )
                release = str(spec.installation)
                yield Count(
                    spec.name, release, guest.architecture, case, account, events, queries, tally
                )


class _Probed(Local):
    def attach(self, probe: Probe, guest: Guest) -> None:
        self._server.installation = replace(guest.installation, mysqld=guest.mysqld)
        self._server.wrapper = list(probe.wrapper)

    def _options(self, case: Case) -> list[str]:
        options = [
            "--innodb-use-native-aio=OFF",  # QEMU has none.
            "--innodb-lock-wait-timeout=86400",  # A lock's holder may wait long for its turn.
        ]
        if self._spec.installation.is_mariadb:  # It would reserve 8 TiB.
            largest = capacity.buffer_pool_bytes(self.plan)
            options.append(f"--loose-innodb-buffer-pool-size-max={largest}")
        return [*options, *super()._options(case)]


class _Turns(Native):
    """Loads as the load generator does, and runs bench/probe/turns.cc."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        super().__init__(plan, folder)
        loadgen = paths.BENCH / "loadgen"
        files = [SOURCES / "turns.cc", SOURCES / "control.h", *sorted(loadgen.glob("*.h"))]
        files += [file for name in _SESSION_SOURCES for file in sorted(loadgen.glob(f"{name}.cc"))]
        self._turns = programs.build("turns", files, programs.loadgen_flags())
        self._jobs = 0

    def count(self, case: Case, login: Login, queries: int, writer: Login | None) -> list[int]:
        """Returns the numbers of events and queries that were counted."""
        events = workloads.of(case, self._plan.dataset).events
        length = sum(statement.repeat for event in events for statement in event) / len(events)
        # Whole rounds, and enough of them for every connection to be past its first statements.
        each = max(round(queries / length / case.connections), 1)
        warmup = max(each, round(4 * self._plan.dataset.tables * len(events) / length), 2)
        # The writer's job comes first, so that the readers' job allows for its changes.
        writers = [self._job(WRITER_CASE, writer)] if writer else []
        dataset = self._plan.dataset
        # Enough to visit every leaf, and every table from every connection.
        run_in = round(dataset.tables * max(dataset.rows / 10, 12 * case.connections) / length)
        sizes = map(str, [run_in, warmup * case.connections, each * case.connections])
        output = processes.run(
            [self._turns, self._folder, *sizes, self._job(case, login), *writers],
            env={"MYSQL_PWD": login.password},
        )
        return list(map(int, output.splitlines()[-1].split()))

    def _job(self, case: Case, login: Login) -> Path:
        workload = workloads.of(case, self._plan.dataset)
        self._values_changed |= workload.writes
        self._rows_deleted |= workload.deletes
        self._jobs += 1
        *_, name = self._command(
            "run",
            login,
            events=workload.events,
            connections=case.connections,
            prepared=case.protocol == "prepared",
            values_changed=self._values_changed,
            rows_deleted=self._rows_deleted,
            seed=self._jobs,
            **dict.fromkeys(("threads", "seconds", "event_limit", "rate"), 0),
            **dict.fromkeys(("pareto", "busy_poll"), False),
        )
        return (self._folder / name).rename(self._folder / f"job{self._jobs}.json")


@contextmanager
def _open_writer(login: Login) -> Iterator[None]:
    with login.connect() as connection, connection.cursor() as cursor:
        connection.begin()
        cursor.execute(sbtest.UPDATE_INDEX.sql.format(table=1).replace("?", "1"))
        yield
        connection.rollback()
