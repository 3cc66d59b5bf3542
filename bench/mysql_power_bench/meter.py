"""Runs a driver, and reads what the server, the client and the machine spend meanwhile."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import astuple
from pathlib import Path

import psutil

from . import processes
from .errors import BenchError, tail
from .results import Sample, Totals, Usage

# Both drivers print the first once they have connected and prepared. Only ours prints the second,
# before it disconnects.
_STARTED = "Threads started!"
_FINISHED = "Threads finished"


def measure(
    command: list[str],
    parse: Callable[[str], Totals],
    folder: Path,
    cpus: Collection[int] | None = None,
    server_pid: int | None = None,
    env: Mapping[str, str] | None = None,
) -> Sample:
    lines = []
    process = processes.spawn(command, cwd=folder, cpus=cpus, env=env)
    try:
        # Until it is reaped, even a process that has ended can tell its CPU time.
        start, end = _read(process.pid, server_pid), None
        for line in process.stdout or ():
            lines.append(line)
            if line.startswith(_STARTED):
                start = _read(process.pid, server_pid)
            elif line.startswith(_FINISHED):
                end = _read(process.pid, server_pid)
        end = end or _read(process.pid, server_pid)
        process.wait()
    finally:
        processes.kill(process)
    output = "".join(lines)
    name = Path(command[0]).name
    refuse_fatal(name, output)
    if process.returncode != 0:
        raise BenchError(f"{name} {processes.describe_exit(process.returncode)}:\n{tail(output)}")
    totals = parse(output)
    if not totals.queries:
        raise BenchError(f"{name} ran no queries")
    server, *others = (after - before for after, before in zip(astuple(end), astuple(start)))
    return Sample(totals, Usage(server if server_pid else None, *others), command, output)


def refuse_fatal(name: str, output: str) -> None:
    # sysbench's exit status misses some failures, and every thread repeats the same message.
    fatal = dict.fromkeys(line for line in output.splitlines() if line.startswith("FATAL"))
    if fatal:
        raise BenchError(f"{name} failed:\n" + tail("\n".join(list(fatal)[:4])))


def process_seconds(pid: int) -> float:
    """User and system time of all threads. /proc counts in ticks, too coarse for short rounds."""
    return time.clock_gettime(~pid << 3 | 2)  # Linux's clock_getcpuclockid(), which Python lacks.


def _read(client_pid: int, server_pid: int | None) -> Usage:
    server = process_seconds(server_pid) if server_pid else 0
    client = process_seconds(client_pid)
    host = psutil.cpu_times()
    disk = psutil.disk_io_counters()
    return Usage(
        server,
        client,
        host.user + host.nice + host.system + host.irq + host.softirq,
        host.idle + host.iowait,
        psutil.cpu_stats().ctx_switches,
        *((disk.read_count, disk.read_bytes, disk.write_bytes) if disk else (0, 0, 0)),
    )
