"""Turns the options that all measuring commands share into a plan, and refuses what cannot run."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

from . import accounts, capacity, selection, workloads
from .errors import BenchError
from .plan import Case, Dataset, EchoSpec, Plan, RemoteSpec, ServerSpec, TargetSpec
from .results import Published


@dataclass(frozen=True)
class Proposal:
    plan: Plan
    notes: list[str] = field(default_factory=list)  # Where it departs from what it imitates
    published: Published | None = None


def make_plan(
    options: argparse.Namespace,
    title: str,
    servers: Sequence[TargetSpec],
    cases: Sequence[Case],
    account_kinds: Sequence[str] = ("root",),
) -> Plan:
    dataset = Dataset(options.tables, options.rows)
    plan = Plan(
        title=title,
        servers=selection.with_options(servers, options.server_option),
        dataset=dataset,
        cases=tuple(cases),
        driver=_driver(options, cases, dataset),
        pinning=options.pinning,
        rounds=options.rounds,
        seconds=options.seconds,
        warmup_seconds=options.warmup,
        accounts=tuple(dict.fromkeys(account_kinds)),
        performance_schema=options.performance_schema,
        count_syscalls=options.syscalls,
        busy_poll=options.busy_poll,
    )
    for spec in plan.servers:
        check_server(spec, plan)
    if plan.busy_poll and plan.pinning == "none":
        raise BenchError("--busy-poll would take the server's CPUs; add --pinning core or split")
    return plan


def cases_asked_for(options: argparse.Namespace) -> list[Case]:
    """Every combination of the workload options."""
    names, protocols, transports = (
        dict.fromkeys(values or [default])
        for values, default in (
            (options.workload, "point_select"),
            (options.protocol, "prepared"),
            (options.transport, local_transport(options)),
        )
    )
    return [
        Case(f"{name}, {protocol}, {transport}", name, n, protocol, transport, rate=options.rate)
        for name, protocol, transport, n in product(
            names, protocols, transports, options.connections
        )
    ]


def local_transport(options: argparse.Namespace) -> str:
    return "tcp" if options.remote else "socket"


def fit_rows(options: argparse.Namespace, rows: int, servers: Sequence[TargetSpec]) -> list[str]:
    """Unless --rows was given, takes as many of `rows` as memory holds. Returns a note if fewer."""
    if options.rows is not None:
        return []
    ours = sum(isinstance(spec, ServerSpec) for spec in servers)
    options.rows = capacity.rows_that_fit(Dataset(options.tables, rows), ours) if ours else rows
    if options.rows == rows:
        return []
    return [f"this machine's memory holds {options.rows:,} rows a table for each server."]


def describe(plan: Plan) -> list[str]:
    first, names = plan.cases[0], {case.name for case in plan.cases}
    counts = dict.fromkeys(str(case.connections) for case in plan.cases)
    what = f"{first.name if len(names) == 1 else f'{len(names)} cases'}, {'/'.join(counts)} clients"
    if first.rate:
        what += f", {first.rate:,} events a second"
    return [
        f"{what}, account {' and '.join(plan.accounts)}, "
        f"performance_schema {'on' if plan.performance_schema else 'off'}",
        f"{plan.dataset.tables} x {plan.dataset.rows:,} rows, {plan.rounds} x {plan.seconds:g} s, "
        f"{plan.driver} driver{', busy polling' if plan.busy_poll else ''}",
    ]


def minutes(plan: Plan) -> float:
    turns = len(plan.cases) * len(plan.servers) * len(plan.accounts)
    return turns * (plan.rounds * plan.seconds + plan.warmup_seconds) / 60


def _driver(options: argparse.Namespace, cases: Sequence[Case], dataset: Dataset) -> str:
    lacks = [f"--workload {c.workload}" for c in cases if not workloads.of(c, dataset).sysbench]
    lacks += ["--busy-poll"] if options.busy_poll else []
    if options.remote and any(case.transport == "tls" for case in cases):
        lacks.append("TLS to a remote server")  # sysbench would insist on our certificate.
    if options.driver == "sysbench" and lacks:
        raise BenchError(f"{lacks[0]} needs --driver native")
    return options.driver or ("sysbench" if shutil.which("sysbench") and not lacks else "native")


def check_server(spec: TargetSpec, plan: Plan) -> None:
    if isinstance(spec, EchoSpec):
        if any(c.workload != "point_select" or c.transport == "tls" for c in plan.cases):
            raise BenchError("the echo server answers only point_select, without TLS")
    elif isinstance(spec, RemoteSpec):
        if "socket" in plan.transports:
            raise BenchError(f"{spec.name} is remote, so it has no socket")
        if plan.accounts != ("root",):
            raise BenchError(f"{spec.name} is remote, and the harness makes no accounts there")
    else:
        for kind in plan.accounts:
            if not accounts.is_supported(kind, spec.installation):
                raise BenchError(
                    f"{spec.name} is {spec.installation}, which has no {kind} accounts; "
                    "choose the servers with --server"
                )
