"""Which CPUs the server and the client get, and how much of them they use."""

from __future__ import annotations

import os
import resource
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Placement:
    server: tuple[int, ...]
    client: tuple[int, ...]


def _threads_of_core(cpu: int) -> set[int]:
    try:
        text = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
    except OSError:
        return {cpu}
    ranges = (part.split("-") for part in text.split(","))
    return {n for ends in ranges for n in range(int(ends[0]), int(ends[-1]) + 1)}


def place(
    connections: int,
    allowed: Collection[int] | None = None,
    threads_of_core: Callable[[int], set[int]] = _threads_of_core,
) -> Placement:
    """One CPU for the server, and up to one for each connection for the client."""
    # The server takes the last, since the first tends to serve the interrupts.
    *others, server = sorted(allowed or os.sched_getaffinity(0))
    # A client on another hardware thread of the server's core would slow the server down.
    shared = threads_of_core(server)
    client = [cpu for cpu in others if cpu not in shared] or others or [server]
    return Placement((server,), tuple(client[:connections]))


def process_seconds(pid: int) -> float:
    """User and system time of all threads. /proc counts in ticks, too coarse for short rounds."""
    return time.clock_gettime(~pid << 3 | 2)  # Linux's clock_getcpuclockid(), which Python lacks.


def reaped_children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
