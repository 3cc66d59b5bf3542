"""The machine's cores and NUMA nodes, and which of them the server and the client get."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from . import paths

PINNINGS = ("core", "split", "none")

Core = tuple[int, ...]  # Its hardware threads


@dataclass(frozen=True)
class Placement:
    server: tuple[int, ...]
    client: tuple[int, ...]
    server_cores: int

    @property
    def is_shared(self) -> bool:
        return self.server == self.client


@dataclass(frozen=True)
class Topology:
    nodes: dict[int, list[Core]]  # Only those with CPUs. POWER8 numbers them 0, 1, 16 and 17.
    distances: dict[int, dict[int, int]]

    @classmethod
    def read(cls, allowed: Collection[int] | None = None) -> Topology:
        """The online CPUs among `allowed`, which by default are those that we may run on."""
        folders = cpu_folders()
        usable = {
            cpu
            for cpu in (os.sched_getaffinity(0) if allowed is None else allowed)
            if read_setting(folders[cpu] / "online") != "0"
        }
        nodes: dict[int, list[Core]] = {}
        for cpu in sorted(usable):
            siblings = read_setting(folders[cpu] / "topology/thread_siblings_list") or str(cpu)
            core = tuple(sorted(parse_list(siblings) & usable))
            if cpu == core[0]:
                nodes.setdefault(min(_numbered(folders[cpu], "node"), default=0), []).append(core)
        # A node's distances are listed in the order of all nodes, those without CPUs included.
        every_node = _numbered(paths.SYSTEM / "node", "node")
        distances = {
            node: dict(zip(every_node, map(int, (folder / "distance").read_text().split())))
            for node, folder in every_node.items()
        }
        return cls(nodes, distances)

    @property
    def cores(self) -> list[Core]:
        return [core for cores in self.nodes.values() for core in cores]

    @property
    def cpus(self) -> tuple[int, ...]:
        return _threads(self.cores)

    @property
    def smt(self) -> int:
        return max(map(len, self.cores))

    def place(self, pinning: str, connections: int) -> Placement:
        if pinning == "core":
            return self._one_cpu_for_the_server(connections)
        if pinning == "none" or len(self.cores) == 1:
            return Placement(self.cpus, self.cpus, len(self.cores))
        if len(self.nodes) > 1:
            first, *others = self.nodes
            # POWER8 calls each chip a package, so only the distance tells which share a socket.
            nearest = min(others, key=self.distances[first].__getitem__)
            server, client = self.nodes[first], self.nodes[nearest]
        else:
            half = len(self.cores) // 2
            server, client = self.cores[half:], self.cores[:half]
        return Placement(_threads(server), _threads(client), len(server))

    def _one_cpu_for_the_server(self, connections: int) -> Placement:
        # The server takes the last, since the first tends to serve the interrupts.
        *other_cores, (*siblings, server) = self.cores
        # A client on another hardware thread of the server's core would slow the server down.
        client = _threads(other_cores) or tuple(siblings) or (server,)
        return Placement((server,), client[:connections], 1)


def cpu_folders() -> dict[int, Path]:
    return _numbered(paths.SYSTEM / "cpu", "cpu")


def cpu_model() -> str:
    model = re.search(r"^(?:model name|cpu)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return model[1] if model else os.uname().machine


def read_setting(path: Path) -> str | None:
    """A file of /sys or /proc, or None where this kernel or machine has no such thing."""
    try:
        return path.read_text().strip()
    except OSError:
        return None


def parse_list(text: str) -> set[int]:
    ranges = (part.split("-") for part in text.split(","))
    return {n for ends in ranges for n in range(int(ends[0]), int(ends[-1]) + 1)}


def format_list(cpus: Iterable[int]) -> str:
    members = set(cpus)
    firsts = sorted(cpu for cpu in members if cpu - 1 not in members)
    lasts = sorted(cpu for cpu in members if cpu + 1 not in members)
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts))


def _numbered(folder: Path, prefix: str) -> dict[int, Path]:
    entries = folder.glob(f"{prefix}[0-9]*")
    return dict(sorted((int(entry.name.removeprefix(prefix)), entry) for entry in entries))


def _threads(cores: Iterable[Core]) -> tuple[int, ...]:
    return tuple(sorted(cpu for core in cores for cpu in core))
