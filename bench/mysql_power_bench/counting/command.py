"""What the contention and barriers commands share: their options, and the course of a run."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path

from .. import (
    arguments,
    capacity,
    markdown,
    paths,
    planning,
    processes,
    results,
    selection,
    workloads,
)
from ..errors import BenchError
from ..plan import Case, Dataset, Plan, ServerSpec
from ..progress import say
from ..report import Report, Table
from . import emulation, measuring
from .emulation import Guest
from .measuring import Count, Method

_CROSS_BUILDS = {
    f"{name}-{emulation.POWER}": f"{command} --arch {emulation.POWER}"
    for name, command in selection.BUILDS.items()
}
_MAKERS = {**selection.MAKERS, **_CROSS_BUILDS}


def configure(
    parser: argparse.ArgumentParser, servers: Sequence[str], workload_names: Sequence[str]
) -> None:
    parser.set_defaults(default_servers=servers, default_workloads=workload_names)
    default = f"{servers[0]}, and {servers[1]} if it exists"
    arguments.add_servers(parser, default, names=_MAKERS, remote=False)
    arguments.add_workload(parser, default=" and ".join(workload_names), timed=False)
    add = parser.add_argument_group("measurement").add_argument
    for option, usual, meaning in (
        ("--tables", 1, "how many"),
        ("--rows", 10_000, "in each table"),
        ("--queries", 2000, "to count, after a warm-up"),
        ("--top", 30, "rows in each detailed table"),
    ):
        add(
            option,
            type=arguments.count,
            default=usual,
            metavar="N",
            help=f"{meaning} (default: {usual})",
        )
    add(
        "--connections",
        type=arguments.counts,
        default=(4,),
        metavar="N[,N...]",
        help="each in turn (default: 4)",
    )
    add(
        "--writer",
        choices=measuring.WRITERS,
        help="one more connection, which holds an update uncommitted or commits one in each round",
    )
    add(
        "--cpu",
        choices=emulation.POWER_CPUS,
        default=emulation.POWER_CPUS[0],
        help="the CPU that a ppc64le server sees (default: %(default)s)",
    )
    arguments.add_output(parser)


def run(
    options: argparse.Namespace,
    title: str,
    tabulate: Callable[[Sequence[Count], int], list[Table]],
    only: str | None = None,
) -> None:
    """`only` is the architecture that the servers must have."""
    cases = _cases(options)
    method = Method(options.queries, options.writer, options.cpu)
    with processes.scratch_directory() as scratch:
        guests = []
        for number, (name, location) in enumerate(_servers(options)):
            (folder := scratch / str(number)).mkdir()
            guest = Guest.at(location, folder)
            if only and guest.architecture != only:
                raise BenchError(f"{name} is built for {guest.architecture}, not for {only}")
            guests.append((name, guest, folder))
        plan = _plan(options, title, [ServerSpec(n, g.installation) for n, g, _ in guests], cases)
        # In a folder of their own, since bench/run report takes the newest file in bench/results.
        path = results.destination(options.output, f"counts/{options.command}")
        counts: list[Count] = []
        for spec, (_, guest, folder) in zip(plan.servers, guests):
            assert isinstance(spec, ServerSpec)
            for count in measuring.measure(plan, method, spec, guest, folder):
                counts.append(count)
                saved = {"command": ["bench/run", *sys.argv[1:]], "counts": [*map(asdict, counts)]}
                path.write_text(json.dumps(results.as_saved(saved)) + "\n")
    description = [
        f"{plan.dataset.tables} x {plan.dataset.rows:,} rows, "
        f"performance_schema {'on' if plan.performance_schema else 'off'}, "
        f"{method.writer or 'no'} writer, counted under QEMU",
        *dict.fromkeys(f"{c.server} is {c.release} for {c.architecture}" for c in counts),
    ]
    print("\n" + markdown.render(Report(title, description, tabulate(counts, options.top), [])))
    say(f"Saved {path}")


def _servers(options: argparse.Namespace) -> list[tuple[str, Path]]:
    known = selection.existing()
    known.update({n: paths.DIST / n for n in _CROSS_BUILDS if (paths.DIST / n / "bin").exists()})
    subject, *others = options.default_servers
    default = [(name, None) for name in (subject, *(n for n in others if n in known))]
    servers = []
    for name, path in options.server or default:
        if not path and name not in known:
            make = f"run {_MAKERS[name]}, or " if name in _MAKERS else ""
            raise BenchError(f"there is no server '{name}': {make}pass --server {name}=PATH")
        servers.append((name, Path(path).expanduser() if path else known[name]))
    return servers


def _cases(options: argparse.Namespace) -> list[Case]:
    names = dict.fromkeys(options.workload or options.default_workloads)
    protocols = dict.fromkeys(options.protocol or ["prepared"])
    cases = [
        Case(f"{name}, {protocol}", name, connections, protocol)
        for name, protocol, connections in product(names, protocols, options.connections)
    ]
    if not options.writer:
        return cases
    for case in cases:
        if workloads.of(case, Dataset(options.tables, options.rows)).writes:
            raise BenchError(f"--writer is for workloads that only read, unlike {case.workload}")
    return [*cases, measuring.WRITER_CASE]  # So that its tables are loaded too.


def _plan(
    options: argparse.Namespace, title: str, servers: list[ServerSpec], cases: list[Case]
) -> Plan:
    plan = Plan(
        title=title,
        servers=selection.with_options(servers, options.server_option),
        dataset=Dataset(options.tables, options.rows),
        cases=tuple(cases),
        driver="native",
        pinning="none",
        rounds=1,
        seconds=0,
        warmup_seconds=0,
        accounts=tuple(dict.fromkeys(options.account or ["root"])),
        performance_schema=options.performance_schema,
    )
    for spec in plan.servers:
        planning.check_server(spec, plan)
    capacity.check(plan)
    return plan
