"""The command line, and the plan that it asks for."""

from __future__ import annotations

import argparse
import math
import re
from pathlib import Path

from . import accounts, cpus, paths, peers, processes, sysbench
from .errors import BenchError
from .installation import Installation
from .plan import Plan, ServerSpec, Workload

_BUILDS = {"patched": "./build.sh", "stock": "./build.sh --stock"}
_EVERY_SERVER = "all"
_FULL_SIZE = {"rows": 100_000, "rounds": 30, "seconds": 1, "warmup": 3}
_QUICK_SIZE = {"rows": 10_000, "rounds": 6, "seconds": 0.5, "warmup": 1}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench/run", description="Benchmarks throw-away servers side by side."
    )
    scenarios = parser.add_subparsers(dest="scenario", title="scenarios")
    about = "sysbench's oltp_point_select, with the server on one core"
    point_select = scenarios.add_parser("point-select", help=about, description=about)
    for each, default in ((parser, False), (point_select, argparse.SUPPRESS)):
        each.add_argument(
            "--install-peers",
            action="store_true",
            default=default,
            help="first install MySQL 5.7.20 and MariaDB into the cache",
        )
    _add_server_arguments(point_select)
    _add_workload_arguments(point_select)
    _add_measurement_arguments(point_select)
    return parser


def _add_server_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("servers").add_argument
    add(
        "--server",
        action="append",
        default=[],
        type=_server,
        metavar="NAME[=PATH]",
        help="a base directory or mysqld binary; repeat for each server. "
        f"{', '.join([*_BUILDS, *peers.NAMES])} need no path (default: those that exist)",
    )
    add(
        "--server-option",
        action="append",
        default=[],
        type=_server_option,
        metavar="NAME=--OPTION",
        help=f"an extra mysqld option for one server, or for '{_EVERY_SERVER}'",
    )
    add("--performance-schema", action="store_true", help="turn it on in every server")


def _add_workload_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("workload").add_argument
    default = "(default: %(default)s)"
    add(
        "--workload",
        choices=sysbench.SCRIPTS,
        default="point_select",
        type=lambda name: name.replace("-", "_").removeprefix("oltp_"),
        metavar="SCRIPT",
        help=f"%(choices)s {default}",
    )
    add("--protocol", choices=("prepared", "text"), default="prepared", help=default)
    add("--transport", choices=("socket", "tcp", "tls"), default="socket", help=default)
    add(
        "--account",
        action="append",
        choices=accounts.KINDS,
        help="root, or an account with this kind of grant; repeat to compare (default: root)",
    )
    add("--tables", type=_count, default=8, metavar="N", help=default)
    add("--rows", type=_count, metavar="N", help=_sized("in each table", "rows"))
    add("--connections", type=_count, default=8, metavar="N", help=default)


def _add_measurement_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("measurement").add_argument
    add("--rounds", type=_count, metavar="N", help=_sized("turns for each server", "rounds"))
    add("--seconds", type=_seconds, metavar="S", help=_sized("length of a turn", "seconds"))
    add("--warmup", type=_count, metavar="S", help=_sized("length of the discarded turn", "warmup"))
    add("--quick", action="store_true", help="a small, short run")
    add("--syscalls", action="store_true", help="count system calls per query in an extra pass")
    add("--output", type=Path, metavar="FILE", help="JSON file (default: in bench/results/)")


def _sized(meaning: str, name: str) -> str:
    return f"{meaning} (default: {_FULL_SIZE[name]}; {_QUICK_SIZE[name]} with --quick)"


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {2**31 - 1}")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0.1 <= seconds <= 86400:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 0.1 to 86400")
    return seconds


def _server(text: str) -> tuple[str, str | None]:
    match = re.fullmatch(r"([\w.+-]+)(?:=(.+))?", text)
    if not match or match[1] == _EVERY_SERVER:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not NAME=PATH, with a NAME of letters, digits and ._+- "
            f"other than '{_EVERY_SERVER}'"
        )
    return match[1], match[2]


def _server_option(text: str) -> tuple[str, str]:
    name, _, option = text.partition("=")
    if not option.startswith("--"):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=--OPTION")
    return name, option


def make_plan(arguments: argparse.Namespace) -> Plan:
    for name, value in (_QUICK_SIZE if arguments.quick else _FULL_SIZE).items():
        if getattr(arguments, name) is None:
            setattr(arguments, name, value)
    if arguments.transport == "tls":
        processes.require_tool("openssl", "--transport tls makes its certificate with it")
    servers = _servers(arguments.server, arguments.server_option)
    kinds = tuple(dict.fromkeys(arguments.account or ["root"]))
    for server in servers:
        for kind in kinds:
            if not accounts.is_supported(kind, server.installation):
                raise BenchError(
                    f"{server.name} is {server.installation}, which has no {kind} accounts; "
                    "choose the servers with --server"
                )
    return Plan(
        servers=servers,
        accounts=kinds,
        workload=Workload(
            script=arguments.workload,
            tables=arguments.tables,
            rows=arguments.rows,
            connections=arguments.connections,
            protocol=arguments.protocol,
            transport=arguments.transport,
        ),
        performance_schema=arguments.performance_schema,
        rounds=arguments.rounds,
        seconds=arguments.seconds,
        warmup_seconds=arguments.warmup,
        count_syscalls=arguments.syscalls,
        cpus=cpus.place(arguments.connections),
    )


def _servers(
    requested: list[tuple[str, str | None]], options: list[tuple[str, str]]
) -> tuple[ServerSpec, ...]:
    builds = {n: paths.DIST / n for n in _BUILDS if (paths.DIST / n / "bin" / "mysqld").exists()}
    known = {**builds, **peers.installed()}
    if not requested and not builds:
        raise BenchError("nothing is built: run ./build.sh, or pass --server NAME=PATH")

    locations: dict[str, Path] = {}
    for name, path in requested or [(name, None) for name in known]:
        if name in locations:
            raise BenchError(f"two servers are named '{name}'")
        if path is None and name not in known:
            remedies = {**_BUILDS, **dict.fromkeys(peers.NAMES, "bench/run --install-peers")}
            remedy = f"run {remedies[name]}" if name in remedies else f"pass --server {name}=PATH"
            raise BenchError(f"there is no server '{name}': {remedy}")
        # The shell does not expand ~ after NAME=.
        locations[name] = Path(path).expanduser() if path else known[name]
    for name, _ in options:
        if name != _EVERY_SERVER and name not in locations:
            raise BenchError(f"--server-option: '{name}' is not among {', '.join(locations)}")

    return tuple(
        ServerSpec(
            name,
            Installation.at(location),
            tuple(option for target, option in options if target in (name, _EVERY_SERVER)),
        )
        for name, location in locations.items()
    )
