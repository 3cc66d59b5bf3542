"""Mark Callaghan's sysbench sequence, or Percona's matrix"""

from __future__ import annotations

import argparse
import shutil
from dataclasses import replace
from itertools import product

from .. import arguments, capacity, planning, recording, selection
from ..capacity import MIB
from ..plan import Case, Dataset, ServerSpec
from ..planning import Proposal
from ..topology import Topology

_QUICK = {"rounds": 6, "seconds": 0.2, "warmup": 0.2}

# The name, workload and range size, in his order. ".pre" runs before any write.
_CALLAGHAN = [
    ("point-query.pre", "point_select", 100),
    ("read-only.pre.range10000", "read_only", 10_000),
    ("random-points.pre", "random_points", 100),
    ("update-inlist", "update_inlist", 100),
    ("update-one", "update_one", 100),
    ("update-index", "update_index", 100),
    ("update-nonindex", "update_non_index", 100),
    ("delete", "delete", 100),
    ("read-write.range100", "read_write", 100),
    ("read-write.range10000", "read_write", 10_000),
    ("read-only.range100", "read_only", 100),
    ("read-only.range10000", "read_only", 10_000),
    ("point-query", "point_select", 100),
    ("random-points", "random_points", 100),
    ("hot-points", "hot_points", 100),
    ("insert", "insert", 100),
]
_ROWS = 4_000_000  # In both suites

_PERCONA_REDO = 20 * 1024 * MIB
_PERCONA_OPTIONS = (
    "--innodb-flush-log-at-trx-commit=1",
    "--innodb-flush-method=O_DIRECT",  # Or the kernel's cache would hold what the pool cannot.
    "--innodb-log-buffer-size=128M",
    "--innodb-io-capacity=10000",
    "--innodb-io-capacity-max=20000",
    "--loose-innodb-buffer-pool-instances=8",
    "--loose-innodb-page-cleaners=8",
)


def configure(parser: argparse.ArgumentParser) -> None:
    suites = parser.add_subparsers(dest="suite", required=True)
    full = {"rounds": 6, "seconds": 30, "warmup": 5, "pinning": "none"}
    for name, about, propose, size, quick in (
        (
            "callaghan",
            "16 tests in a fixed order, on one cached table",
            _callaghan,
            {"tables": 1, "connections": (1, 2, 8)},
            {"rows": 50_000},
        ),
        (
            "percona",
            "read-only and read-write, in memory and I/O-bound, over TCP and the socket",
            _percona,
            {"tables": 100, "connections": (1, 8, 64, 128)},
            {"tables": 8, "rows": 40_000, "seconds": 0.5, "warmup": 0.5},
        ),
    ):
        suite = suites.add_parser(name, help=about, description=about)
        suite.set_defaults(propose=propose)
        arguments.add_servers(suite, default="patched and stock")
        rows = f"{_ROWS}, or what fits in memory"
        arguments.add_measurement(suite, {**full, **size}, {**_QUICK, **quick}, others=rows)


def run(options: argparse.Namespace) -> None:
    recording.carry_out(options, options.propose(options))


def _callaghan(options: argparse.Namespace) -> Proposal:
    arguments.fill_defaults(options)
    servers = selection.servers(options, selection.BUILDS)
    notes = planning.fit_rows(options, _ROWS, servers)
    transport = planning.local_transport(options)
    cases = [
        Case(name, workload, connections, transport=transport, range_size=range_size)
        for (name, workload, range_size), connections in product(_CALLAGHAN, options.connections)
    ]
    plan = planning.make_plan(options, "Callaghan's suite", servers, cases)
    redo = max(plan.redo_bytes, capacity.buffer_pool_bytes(plan))
    notes += _smaller(plan.dataset, Dataset(1, _ROWS))
    return Proposal(
        replace(plan, redo_bytes=redo, server_options=("--innodb-doublewrite=0",)), notes
    )


def _percona(options: argparse.Namespace) -> Proposal:
    arguments.fill_defaults(options)
    servers = selection.servers(options, selection.BUILDS)
    notes = planning.fit_rows(options, _ROWS, servers)
    dataset = Dataset(options.tables, options.rows)
    notes += _smaller(dataset, Dataset(100, _ROWS))

    pools = {"in-memory": 0, "io-bound": max(16 * MIB, capacity.data_bytes(dataset) // 4)}
    transports = ["tcp", "socket"]
    if options.remote:
        pools, transports = {"as configured": 0}, ["tcp"]
        notes.append("a remote server has no socket, and its buffer pool cannot be resized.")
    else:
        notes.append(
            "the I/O-bound pool's size was not published. It is a quarter of the data here."
        )
    cases = [
        Case(
            f"{workload}, {pool}, {transport}",
            workload,
            connections,
            transport=transport,
            distribution="pareto",
            buffer_pool_bytes=pools[pool],
        )
        for pool, workload, transport, connections in product(
            pools, ("read_only", "read_write"), transports, options.connections
        )
    ]

    environment = {}
    wrapper: tuple[str, ...] = ()
    if allocator := selection.jemalloc():
        environment["LD_PRELOAD"] = allocator
    else:
        notes.append("jemalloc is not installed, so it was not preloaded.")
    if len(Topology.read().nodes) > 1:
        if shutil.which("numactl"):
            wrapper = ("numactl", "--interleave=all")
        else:
            notes.append("numactl is not installed, so memory was not interleaved.")
    servers = [
        replace(spec, environment=environment, wrapper=wrapper)
        if isinstance(spec, ServerSpec)
        else spec
        for spec in servers
    ]
    plan = planning.make_plan(options, "Percona's suite", servers, cases)
    # Their 20 GB of redo log went with 100 GB of data.
    redo = min(_PERCONA_REDO, max(plan.redo_bytes, capacity.data_bytes(dataset) // 5 // MIB * MIB))
    return Proposal(replace(plan, redo_bytes=redo, server_options=_PERCONA_OPTIONS), notes)


def _smaller(dataset: Dataset, original: Dataset) -> list[str]:
    if dataset == original:
        return []
    return [f"the original has {original.tables} x {original.rows:,} rows."]
