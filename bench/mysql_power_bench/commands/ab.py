"""One server with and without one thing"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import replace

from .. import arguments, planning, recording, selection, tuning
from ..errors import BenchError
from ..plan import ServerSpec
from ..topology import cpu_folders
from ..tuning import Tuning
from . import point_select


def _on_and_off(base: ServerSpec, *options: str) -> list[ServerSpec]:
    return [replace(base, name="on", options=options), replace(base, name="off")]


def _nothing(base: ServerSpec) -> list[ServerSpec]:
    return [replace(base, name="a"), replace(base, name="b")]


def _jemalloc(base: ServerSpec) -> list[ServerSpec]:
    library = selection.jemalloc()
    if not library:
        raise BenchError("jemalloc is not installed: install libjemalloc2 or jemalloc")
    # Whichever library comes first provides malloc and operator new, whatever was linked in.
    preloads = {"jemalloc": library, "glibc": "libc.so.6 libstdc++.so.6"}
    return [replace(base, name=n, environment={"LD_PRELOAD": p}) for n, p in preloads.items()]


def _query_cache(base: ServerSpec) -> list[ServerSpec]:
    if base.installation.is_mysql(8):
        raise BenchError(f"{base.installation} has no query cache; try --server mysql-5.7")
    return _on_and_off(base, "--query-cache-type=1", "--query-cache-size=64M")


def _thread_pool(base: ServerSpec) -> list[ServerSpec]:
    if base.installation.is_mariadb:
        return _on_and_off(base, "--thread-handling=pool-of-threads")
    plugin = next(base.installation.basedir.glob("lib*/**/plugin/thread_pool.so"), None)
    if not plugin:
        raise BenchError(f"{base.installation.basedir} has no lib/plugin/thread_pool.so")
    # Without FORCE, a server whose plug-in does not load would start anyway.
    load = (f"--plugin-dir={plugin.parent}", f"--plugin-load-add={plugin.name}")
    return _on_and_off(base, *load, "--thread-pool=FORCE")


def _smt(base: ServerSpec) -> list[ServerSpec]:
    modes = [mode for mode in (8, 4, 2, 1) if mode <= tuning.threads_per_core()]
    if len(modes) < 2:
        raise BenchError("this machine's cores run one thread each")
    return [replace(base, name=f"smt{mode}", tuning=Tuning(smt=mode)) for mode in modes]


def _dscr(base: ServerSpec) -> list[ServerSpec]:
    if tuning.current_dscr() is None:
        raise BenchError("this machine has no DSCR; only POWER has")
    return [replace(base, name=f"dscr{value}", tuning=Tuning(dscr=value)) for value in (1, 0)]


def _shortcuts(base: ServerSpec, name: str) -> list[ServerSpec]:
    every = selection.shortcuts(base.installation)
    chosen = every if name == "shortcuts" else [s for s in every if s == name.replace("-", "_")]
    if not chosen:
        choices = [*_THINGS, *(["shortcuts"] if every else []), *every]
        raise BenchError(f"{base.name} has no '{name}' to vary; choose from {', '.join(choices)}")
    return [
        replace(base, name="on"),
        replace(base, name="off", options=selection.turning_off(chosen)),
    ]


_THINGS: dict[str, Callable[[ServerSpec], list[ServerSpec]]] = {
    "nothing": _nothing,
    "jemalloc": _jemalloc,
    "query-cache": _query_cache,
    "skip-grant-tables": lambda base: _on_and_off(base, "--skip-grant-tables"),
    "thread-pool": _thread_pool,
    "smt": _smt,
    "dscr": _dscr,
}
_DEFAULT_SERVERS = {"nothing": "stock", "query-cache": "mysql-5.7"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "thing",
        help=f"{', '.join(_THINGS)}, shortcuts (all of them), or one, such as point_lookup",
    )
    arguments.add_tuning(parser)
    others = ", ".join(f"{server} for {thing}" for thing, server in _DEFAULT_SERVERS.items())
    arguments.add_servers(parser, default=f"patched; {others}")
    arguments.add_workload(parser)
    arguments.add_measurement(parser, point_select.FULL, point_select.QUICK)


def propose(options: argparse.Namespace) -> planning.Proposal:
    thing = options.thing
    base, *others = selection.servers(options, [_DEFAULT_SERVERS.get(thing, "patched")])
    if others or not isinstance(base, ServerSpec):
        raise BenchError("an A/B varies one server that the harness starts: give one --server")
    servers = _THINGS[thing](base) if thing in _THINGS else _shortcuts(base, thing)
    if any(spec.tuning != Tuning() for spec in servers) and not options.tune:
        raise BenchError(f"this changes the whole host's {thing.upper()} while it runs; add --tune")
    if thing == "smt":  # One hardware thread would not notice the mode.
        options.pinning = options.pinning or "split"
        options.connections = options.connections or (2 * len(cpu_folders()),)
    arguments.fill_defaults(options)
    cases = planning.cases_asked_for(options)
    if thing == "skip-grant-tables" and any(case.transport != "socket" for case in cases):
        raise BenchError("anyone could log in over TCP without grant tables; use the socket")
    title = f"A/B of {thing} on {base.name}"
    plan = planning.make_plan(options, title, servers, cases, options.account or ["root"])
    return planning.Proposal(plan)


def run(options: argparse.Namespace) -> None:
    recording.carry_out(options, propose(options))
