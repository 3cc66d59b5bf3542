"""Finds the servers that the command line names."""

from __future__ import annotations

import argparse
import ctypes.util
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from . import paths, peers, processes
from .errors import BenchError
from .installation import Installation
from .plan import EchoSpec, ServerSpec, TargetSpec

EVERY_SERVER = "all"
BUILDS = {"patched": "./build.sh", "stock": "./build.sh --stock"}
MAKERS = {**BUILDS, **dict.fromkeys(peers.NAMES, "bench/run --install-peers")}
KNOWN_NAMES = (*MAKERS, EchoSpec().name)


def existing() -> dict[str, Path]:
    builds = {n: paths.DIST / n for n in BUILDS if (paths.DIST / n / "bin" / "mysqld").exists()}
    return {**builds, **peers.installed()}


def servers(
    options: argparse.Namespace, default: Collection[str] = KNOWN_NAMES
) -> list[TargetSpec]:
    """Those asked for, or else the first of `default` and the others that exist."""
    known = existing()
    requested = options.server
    if not (requested or options.remote):
        # The first is the subject, so its absence is an error.
        subject, *others = default
        requested = [(name, None) for name in (subject, *(n for n in others if n in known))]
    return [*(_find(name, path, known) for name, path in requested), *options.remote]


def _find(name: str, path: str | None, known: dict[str, Path]) -> TargetSpec:
    if path:
        # The shell does not expand ~ after NAME=.
        return ServerSpec(name, Installation.at(Path(path).expanduser()))
    if name == EchoSpec().name:
        return EchoSpec()
    if name not in known:
        make = f"run {MAKERS[name]}, or " if name in MAKERS else ""
        raise BenchError(f"there is no server '{name}': {make}pass --server {name}=PATH")
    return ServerSpec(name, Installation.at(known[name]))


def with_options(
    specs: Sequence[TargetSpec], options: Sequence[tuple[str, str]]
) -> tuple[TargetSpec, ...]:
    """Adds what --server-option says."""
    names = [spec.name for spec in specs]
    for name in names:
        if names.count(name) > 1:
            raise BenchError(f"two servers are named '{name}'")
    ours = [spec.name for spec in specs if isinstance(spec, ServerSpec)]
    for name, _ in options:
        if not (name in ours or (name == EVERY_SERVER and ours)):
            choices = ", ".join(ours) or "the servers that the harness starts"
            raise BenchError(f"--server-option: '{name}' is not among {choices}")
    return tuple(
        replace(
            spec,
            options=(*spec.options, *(o for n, o in options if n in (spec.name, EVERY_SERVER))),
        )
        if isinstance(spec, ServerSpec)
        else spec
        for spec in specs
    )


def shortcuts(installation: Installation) -> list[str]:
    """The server's own switches that are on by default."""
    command = [*installation.base_command(), "--verbose", "--help"]
    text = processes.run(command, env=installation.environment, timeout=120)
    return [name.replace("-", "_") for name in re.findall(r"^power-(\S+) +TRUE$", text, re.M)]


def turning_off(names: Collection[str]) -> tuple[str, ...]:
    return tuple(f"--power-{name.replace('_', '-')}=OFF" for name in names)


def jemalloc() -> str | None:
    return ctypes.util.find_library("jemalloc")
