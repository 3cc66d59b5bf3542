"""Runs a program under the QEMU plugin in bench/probe, and reads what it counted."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import paths, processes, programs
from . import emulation
from .symbols import Symbols

SOURCES = paths.BENCH / "probe"
BARRIERS = ("hwsync", "lwsync", "isync")
ARENAS = 768  # jemalloc's number for 192 CPUs


@dataclass(frozen=True)
class Totals:
    instructions: int
    transfers: int
    upgrades: int  # Those transfers in which a thread wrote to a line that it had read
    barriers: list[int]  # In the order of BARRIERS


@dataclass(frozen=True)
class Line:
    address: int
    transfers: int  # To the connections' threads
    writing_turns: int  # The queries that wrote to it
    offsets: list[int]  # Where in it the writes started
    data: list[str]  # The symbols at those places; none on the heap
    writers: list[str]  # The function with the most writes first
    readers: list[str]  # Likewise, of those whose reads fetched it


@dataclass(frozen=True)
class Tally:
    threads: int  # Those that served the connections
    connections: Totals
    others: Totals
    lines: list[Line]  # The shared ones, hottest first
    barriers: dict[str, list[int]]  # By function, for the connections' threads
    instructions: dict[str, int]  # Likewise


class Probe:
    def __init__(self, folder: Path, architecture: str, power_cpu: str) -> None:
        for tool in ("nm", "readelf"):
            processes.require_tool(tool, "install binutils")
        files = [file for file in sorted(SOURCES.iterdir()) if file.name != "turns.cc"]
        plugin = programs.build("probe.so", files, ["-shared", "-fPIC"])
        settings = (f"file={plugin}", f"folder={folder}")
        self.folder = folder
        self.wrapper = [
            *emulation.qemu_with_plugins(architecture, power_cpu),
            # Allocators size themselves by the number of CPUs.
            *("-E", f"MALLOC_CONF=narenas:{ARENAS}", "-E", f"MALLOC_ARENA_MAX={ARENAS}"),
            *("-plugin", ",".join(setting.replace(",", ",,") for setting in settings)),
        ]

    def read(self) -> Tally:
        """The report that a driver last asked for."""
        raw = json.loads((self.folder / "tally.json").read_bytes())
        symbols = Symbols((self.folder / "maps").read_text())
        lines = [_line(line, symbols) for line in raw["lines"]]
        lines.sort(key=lambda line: (-line.transfers, line.address))
        by_function = defaultdict(list)
        for address, call, counts in raw["barriers"]:
            by_function[symbols.function(address, call)].append(counts)
        barriers = {name: list(map(sum, zip(*sites))) for name, sites in by_function.items()}
        return Tally(
            raw["threads"],
            Totals(**raw["connections"]),
            Totals(**raw["others"]),
            lines,
            dict(sorted(barriers.items(), key=lambda entry: entry[1], reverse=True)),
            _by_function(raw["instructions"], symbols),
        )


def _by_function(sites: list[list[int]], symbols: Symbols) -> dict[str, int]:
    """The largest count comes first."""
    counts: Counter[str] = Counter()
    for address, call, count in sites:
        counts[symbols.function(address, call)] += count
    return dict(counts.most_common())


def _line(raw: dict[str, Any], symbols: Symbols) -> Line:
    data: dict[str, str] = {}
    for address in (raw["address"] + offset for offset in raw["offsets"]):
        if (name := symbols.name(address)) and (place := symbols.name(address, with_offset=True)):
            data.setdefault(name, place)
    return Line(
        raw["address"],
        raw["transfers"],
        raw["writing_turns"],
        raw["offsets"],
        list(data.values()),
        list(_by_function(raw["writes"], symbols)),
        list(_by_function(raw["fetches"], symbols)),
    )
