"""One of the point-select records that were set on POWER8 in 2014"""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import tomli

from .. import arguments, paths, planning, recording, selection, topology, tuning
from ..plan import Case, ServerSpec, TargetSpec
from ..results import Published
from ..topology import Topology
from ..tuning import Tuning

_FOLDER = paths.BENCH / "records"
_COMMON = "common"
_ORIGINAL_CORES = {"split": 6, "none": 24}  # The server's: one NUMA node, or all four
_ORIGINAL_THREADS = 192
_FULL = {"rounds": 6, "warmup": 10}
_QUICK = {"rows": 10_000, "connections": (8, 64), "seconds": 0.5, "warmup": 1}

# The common settings suit one core. These suit many.
_SERVER_OPTIONS = (
    "--table-open-cache-instances=64",
    "--loose-innodb-buffer-pool-instances=8",
)


@dataclass(frozen=True)
class Record:
    server: str
    qps: int
    settings: dict[str, Any]
    assumed: list[str]
    variants: dict[str, dict[str, Any]]

    @classmethod
    def named(cls, name: str) -> Record:
        common, own = (tomli.loads((_FOLDER / f"{n}.toml").read_text()) for n in (_COMMON, name))
        stated = own.get("stated", {})
        settings = {**common["assumed"], **own.get("assumed", {}), **stated}
        assumed = [key for key in settings if key not in stated]
        return cls(own["server"], own["qps"], settings, assumed, own["variants"])


def configure(parser: argparse.ArgumentParser) -> None:
    names = sorted(file.stem for file in _FOLDER.glob("*.toml") if file.stem != _COMMON)
    parser.add_argument("record", choices=names, type=str.lower)
    arguments.add_tuning(parser)
    arguments.add_servers(parser, default="patched and stock")
    arguments.add_measurement(parser, _FULL, _QUICK, others="the record's")


def propose(options: argparse.Namespace) -> planning.Proposal:
    record, machine = Record.named(options.record), Topology.read()
    settings = record.settings
    wanted = Tuning(settings["smt"], settings["dscr"], "performance")
    applied = _applicable(wanted) if options.tune else Tuning()
    servers = [
        replace(spec, tuning=applied) if isinstance(spec, ServerSpec) else spec
        for spec in _variants(record, selection.servers(options, selection.BUILDS))
    ]

    threads = len(machine.cores) * tuning.threads_per_core()
    most = max(64, max(settings["connections"]) * threads / _ORIGINAL_THREADS)
    scaled = {
        "tables": settings["tables"],
        "pinning": settings["pinning"],
        "connections": tuple(n for n in settings["connections"] if n <= most),
        "seconds": math.ceil(settings["seconds"] / (options.rounds or _FULL["rounds"])),
    }
    arguments.fill_defaults(options, scaled)
    planning.fit_rows(options, settings["rows"], servers)

    transport = "tcp" if options.remote else settings["transport"]
    account = "root" if options.remote else settings["account"]
    protocol = settings["protocol"]
    name = f"point_select, {protocol}, {transport}"
    cases = [Case(name, "point_select", n, protocol, transport) for n in options.connections]
    plan = planning.make_plan(
        options, f"The {options.record} run of 2014", servers, cases, [account]
    )
    # Memory comes from the node that first touches it, so pinned threads keep it on their own.
    local = ("--loose-innodb-numa-interleave=OFF",) if plan.pinning == "split" else ()
    plan = replace(plan, server_options=(*_SERVER_OPTIONS, *local))

    actual = {
        **settings,
        "smt": applied.smt or machine.smt,
        "dscr": tuning.current_dscr() if applied.dscr is None else applied.dscr,
        "tables": options.tables,
        "rows": options.rows,
        "pinning": options.pinning,
        "connections": list(options.connections),
        "seconds": min(options.rounds * options.seconds, settings["seconds"]),
        "transport": transport,
        "account": account,
    }
    notes = [
        *_departures(record, actual, machine, options.tune),
        *_missing_variants(record, servers),
    ]
    published = Published(
        f"2014: {record.server}", record.qps, _ORIGINAL_CORES[settings["pinning"]]
    )
    return planning.Proposal(plan, notes, published)


def run(options: argparse.Namespace) -> None:
    recording.carry_out(options, propose(options))


def _applicable(wanted: Tuning) -> Tuning:
    return Tuning(
        smt=min(wanted.smt or 1, tuning.threads_per_core()),
        dscr=None if tuning.current_dscr() is None else wanted.dscr,
        governor=wanted.governor if tuning.current_governors() else None,
    )


def _variants(record: Record, servers: list[TargetSpec]) -> Iterator[TargetSpec]:
    """The product, then the record's A/B on our builds, then any other server as it is."""
    builds = {
        s.name: s for s in servers if s.name in selection.BUILDS and isinstance(s, ServerSpec)
    }
    if "patched" in builds:
        yield builds["patched"]
    for name, variant in record.variants.items():
        if build := builds.get(variant["build"]):
            options: tuple[str, ...] = ()
            if "shortcuts" in variant:
                every = selection.shortcuts(build.installation)
                options = selection.turning_off([s for s in every if s not in variant["shortcuts"]])
            yield replace(build, name=name, options=options)
    shown = {"patched", *record.variants} & builds.keys()
    yield from (spec for spec in servers if spec.name not in shown)


def _missing_variants(record: Record, servers: list[TargetSpec]) -> Iterator[str]:
    names = {spec.name for spec in servers}
    for name, variant in record.variants.items():
        if name not in names and names & selection.BUILDS.keys():
            yield f"the A/B lacks '{name}', which needs {selection.BUILDS[variant['build']]}."


def _departures(
    record: Record, actual: dict[str, Any], machine: Topology, tuned: bool
) -> Iterator[str]:
    def show(value: object) -> str:
        if isinstance(value, list):
            return "/".join(map(str, value))
        return value if isinstance(value, str) else f"{value:,.10g}"

    settings = record.settings
    assumptions = ", ".join(f"{key} {show(settings[key])}" for key in record.assumed)
    yield f"not published, and so assumed: {assumptions}, uniform keys, and all of my.cnf."

    differences = []
    model = topology.cpu_model()
    if "POWER8" not in model or (len(machine.cores), len(machine.nodes)) != (24, 4):
        differences.append(
            f"the original was a POWER8 with 24 cores in 4 NUMA nodes; this is {model} with "
            f"{len(machine.cores)} in {len(machine.nodes)}"
        )
    if actual["pinning"] == "split" and len(machine.nodes) == 1:
        differences.append("server and client split one NUMA node instead of having one each")
    for key, value in settings.items():
        if actual[key] is None:
            differences.append(f"this machine has no {key.upper()}")
        elif actual[key] != value:
            can_tune = key == "dscr" or (key == "smt" and tuning.threads_per_core() >= value)
            remedy = " (--tune sets it)" if can_tune and not tuned else ""
            differences.append(f"{key} is {show(actual[key])}, not {show(value)}{remedy}")
    if differences:
        yield f"this run does not reproduce the record: {'; '.join(differences)}."
        yield "QPS per core is only for orientation."
