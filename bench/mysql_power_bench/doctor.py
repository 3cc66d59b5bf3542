"""What on this machine limits a run, or makes its figures hard to trust."""

from __future__ import annotations

import os
import resource
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import capacity, paths, programs, selection, topology, tuning
from .errors import BenchError
from .topology import Topology, format_list, read_setting

_MOST_CONNECTIONS = 1024  # Of the records' sweep
_AIO_EVENTS_PER_SERVER = 256 * (64 + 4 + 1)
_GIB = 2**30


@dataclass(frozen=True)
class Finding:
    subject: str
    state: str
    advice: str = ""  # Empty if all is well


def _finding(subject: str, state: object, is_limit: object, advice: str) -> Finding:
    return Finding(subject, str(state), advice if is_limit else "")


def examine_host() -> list[Finding]:
    return [*_processors(), *_memory_and_disk(), *_limits()]


def examine_tools() -> Iterator[Finding]:
    sysbench = shutil.which("sysbench")
    yield _finding("sysbench", sysbench or "missing", not sysbench, "Runs use the native driver.")
    try:
        programs.loadgen_flags()
        yield Finding("Native driver", "its libraries are installed")
    except BenchError:
        yield Finding("Native driver", "cannot be built", programs.LOADGEN_NEEDS)
    existing = selection.existing()
    for name, remedy in selection.MAKERS.items():
        state = existing.get(name, "missing")
        yield _finding(f"Server {name}", state, name not in existing, f"Run {remedy}")


def _processors() -> Iterator[Finding]:
    machine = Topology.read()
    cores = len(machine.cores)
    state = f"{topology.cpu_model()}, {cores} cores"
    yield _finding("Processor", state, cores < 2, "Server and client share one core.")
    nodes = "; ".join(
        f"{node}: CPU {format_list(cpu for core in members for cpu in core)}"
        for node, members in machine.nodes.items()
    )
    yield Finding("NUMA nodes", nodes)
    most = tuning.threads_per_core()
    state = f"{machine.smt} of {most} threads a core"
    yield _finding("SMT", state, machine.smt < most, "record --tune sets the record's mode.")
    if (dscr := tuning.current_dscr()) is not None:
        yield _finding("DSCR", dscr, dscr != 1, "The records used 1. record --tune sets it.")
    governors = tuning.current_governors()
    yield _finding(
        "CPU governor",
        ", ".join(sorted(governors)) or "none",
        governors - {"performance"},
        "The clock varies with the load. record --tune sets 'performance'.",
    )
    load = os.getloadavg()[0]
    yield _finding("Load average", f"{load:.2f}", load > 0.5, "Other work will disturb the run.")
    quota, _, period = (read_setting(Path("/sys/fs/cgroup/cpu.max")) or "max").partition(" ")
    if quota != "max":
        share = int(quota) / int(period)
        advice = "The container is paused whenever it has used its quota."
        yield _finding("CPU quota", f"{share:g} CPUs", share < len(machine.cpus), advice)
    mitigations = [
        file.name
        for file in sorted(paths.SYSTEM.glob("cpu/vulnerabilities/*"))
        if (read_setting(file) or "").startswith("Mitigation")
    ]
    yield Finding("Mitigations", ", ".join(mitigations) or "none")
    balancing = read_setting(Path("/proc/sys/kernel/numa_balancing")) or "0"
    if len(machine.nodes) > 1:
        advice = "The kernel moves pages during a run: sysctl kernel.numa_balancing=0"
        yield _finding("NUMA balancing", balancing, balancing != "0", advice)


def _memory_and_disk() -> Iterator[Finding]:
    memory = capacity.memory_bytes() / _GIB
    advice = "The records run on fewer rows than assumed."
    yield _finding("Memory", f"{memory:.0f} GiB", memory < 14, advice)
    huge_pages = read_setting(Path("/sys/kernel/mm/transparent_hugepage/enabled"))
    yield Finding("Transparent huge pages", huge_pages or "none")
    folder = tempfile.gettempdir()
    free = shutil.disk_usage(folder).free / _GIB
    advice = "A record needs about 10 GiB. Set TMPDIR to a larger disk."
    yield _finding("Disk", f"{free:.0f} GiB free in {folder}", free < 10, advice)


def _limits() -> Iterator[Finding]:
    for subject, kind, needed, option in (
        ("Open files", resource.RLIMIT_NOFILE, 18 * _MOST_CONNECTIONS, "-n"),  # With 8 tables
        ("Threads", resource.RLIMIT_NPROC, 4 * _MOST_CONNECTIONS, "-u"),
    ):
        limit = resource.getrlimit(kind)[1]
        unlimited = limit == resource.RLIM_INFINITY
        advice = f"{_MOST_CONNECTIONS} connections want {needed}: raise ulimit -H {option}"
        state = "unlimited" if unlimited else limit
        yield _finding(subject, state, not unlimited and limit < needed, advice)
    if most := read_setting(Path("/proc/sys/fs/aio-max-nr")):
        left = int(most) - int(read_setting(Path("/proc/sys/fs/aio-nr")) or 0)
        advice = "Four servers on a large machine need more: sysctl fs.aio-max-nr=1048576"
        too_few = left < 4 * _AIO_EVENTS_PER_SERVER and len(topology.cpu_folders()) >= 64
        yield _finding("Native AIO", f"{left} of {most} events free", too_few, advice)
