"""Drives our load generator, bench/loadgen."""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from pathlib import Path

from . import meter, processes, programs, sbtest, workloads
from .driver import Login, Turn
from .plan import Case, Plan
from .results import Sample, Totals
from .topology import Placement, Topology


class Native:
    counts_whole_seconds = False

    def __init__(self, plan: Plan, folder: Path) -> None:
        self._program = programs.loadgen()
        self.version = f"loadgen {self._program.parent.name}"
        self._plan = plan
        self._folder = folder
        self._values_changed = self._rows_deleted = False

    def load(self, login: Login) -> None:
        dataset = self._plan.dataset
        schema = workloads.tables_of(self._plan.cases, dataset)
        tables = [(table, n) for table in schema for n in range(1, dataset.tables + 1)]
        threads = min(dataset.tables, max(2, len(Topology.read().cores)))
        _execute(login, [table.create_sql(number) for table, number in tables])
        command = self._command("load", login, schema=schema, threads=threads)
        processes.run(command, cwd=self._folder, env={"MYSQL_PWD": login.password})
        _execute(login, [sql for table, number in tables for sql in table.index_sql(number)])

    def threads(self, case: Case, placement: Placement) -> int:
        # A thread has a CPU's worth of work, so where it shares them it leaves half to the server.
        cpus = len(placement.client) // (2 if placement.is_shared else 1)
        return min(case.connections, max(1, cpus))

    def run(self, turn: Turn) -> Sample:
        case = turn.case
        workload = workloads.of(case, self._plan.dataset)
        self._values_changed |= workload.writes
        self._rows_deleted |= workload.deletes
        echoed = [[replace(sbtest.point_select(), columns=[sbtest.ECHOED])]]
        command = self._command(
            "run",
            turn.login,
            events=echoed if turn.echo else workload.events,
            connections=case.connections,
            threads=self.threads(case, turn.placement),
            seconds=turn.seconds,
            event_limit=turn.events,
            rate=case.rate,
            prepared=case.protocol == "prepared",
            pareto=case.distribution == "pareto",
            busy_poll=self._plan.busy_poll,
            values_changed=self._values_changed,
            rows_deleted=self._rows_deleted,
            seed=turn.seed,
        )
        return meter.measure(
            [*turn.wrapper, *command],
            lambda output: Totals(**json.loads(output.splitlines()[-1])),
            self._folder,
            turn.placement.client,
            turn.server_pid,
            env={"MYSQL_PWD": turn.login.password},
        )

    def _command(self, action: str, login: Login, **job: object) -> list[str]:
        job.update(address=replace(login, password=""), dataset=self._plan.dataset)
        (self._folder / "job.json").write_text(json.dumps(job, default=asdict))
        return [str(self._program), action, "job.json"]


def _execute(login: Login, statements: list[str]) -> None:
    with login.connect() as connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
