"""How much memory, disk and how many files a plan needs."""

from __future__ import annotations

import math
import resource
import shutil
import tempfile
from pathlib import Path

import psutil

from . import workloads
from .errors import BenchError
from .plan import Dataset, Plan, ServerSpec
from .topology import read_setting

MIB = 2**20
BYTES_PER_ROW = 250  # A sysbench row with its index entry

_ROOM_TO_GROW = 1.6
_BUFFER_POOL_CHUNK = 128 * MIB
_USABLE_MEMORY = 0.65  # Percona's 150 GB pool fits its 256 GB machine.


def memory_bytes() -> int:
    limit = read_setting(Path("/sys/fs/cgroup/memory.max")) or ""
    total = psutil.virtual_memory().total
    return min(total, int(limit)) if limit.isdecimal() else total


def data_bytes(dataset: Dataset) -> int:
    return dataset.tables * dataset.rows * BYTES_PER_ROW


def buffer_pool_bytes(plan: Plan) -> int:
    """Enough to hold all the data."""
    kinds = len(workloads.tables_of(plan.cases, plan.dataset))
    needed = kinds * data_bytes(plan.dataset) * _ROOM_TO_GROW
    return math.ceil(needed / _BUFFER_POOL_CHUNK) * _BUFFER_POOL_CHUNK


def rows_that_fit(dataset: Dataset, servers: int) -> int:
    """The rows of each table, cut down until all servers can cache theirs at once."""
    share = memory_bytes() * _USABLE_MEMORY / servers / (data_bytes(dataset) * _ROOM_TO_GROW)
    return min(dataset.rows, max(1000, int(dataset.rows * share) // 1000 * 1000))


def open_file_limit() -> int:
    """Raises ours, which servers and drivers inherit, as far as we may."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return most


def check(plan: Plan) -> None:
    files = plan.connections + 100
    if (limit := open_file_limit()) < files:
        raise BenchError(
            f"{plan.connections} connections need {files} open files, and `ulimit -Hn` is {limit}"
        )
    servers = sum(isinstance(spec, ServerSpec) for spec in plan.servers)
    needed = servers * (buffer_pool_bytes(plan) + plan.redo_bytes)
    folder = tempfile.gettempdir()
    if (free := shutil.disk_usage(folder).free) < needed:
        raise BenchError(
            f"the servers need {needed // MIB:,} MiB in {folder}, which has {free // MIB:,}; "
            "set TMPDIR, or lower --rows"
        )
