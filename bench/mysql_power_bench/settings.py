"""The settings that every server runs with, spelt as each release needs them.

They level the defaults that differ between releases. They are not fit for production.
"""

from __future__ import annotations

import math

from .installation import Installation
from .plan import Plan

_MIB = 1024 * 1024
_BYTES_PER_ROW = 400  # A sysbench row with its index entry takes about 250.
_BUFFER_POOL_CHUNK = 128 * _MIB
_REDO_LOG = 256 * _MIB
_STATEMENTS_PER_TABLE = 10  # oltp_read_write prepares nine, and two more for each connection.


def server_options(installation: Installation, plan: Plan) -> list[str]:
    workload = plan.workload
    chunks = math.ceil(workload.tables * workload.rows * _BYTES_PER_ROW / _BUFFER_POOL_CHUNK)
    handles = workload.connections * workload.tables
    settings: dict[str, object] = {
        "character-set-server": "utf8mb4",
        "collation-server": "utf8mb4_general_ci",  # The 0900 collations are not in every server.
        "performance-schema": "ON" if plan.performance_schema else "OFF",
        "innodb-buffer-pool-size": chunks * _BUFFER_POOL_CHUNK,
        "innodb-buffer-pool-dump-at-shutdown": "OFF",
        "innodb-buffer-pool-load-at-startup": "OFF",
        "innodb-adaptive-hash-index": "OFF",
        "innodb-log-buffer-size": 16 * _MIB,
        "innodb-io-capacity": 2000,
        # Writes then measure the server and not the disk.
        "innodb-flush-log-at-trx-commit": 2,
        "innodb-flush-method": "fsync",
        "max-connections": max(151, 2 * workload.connections),
        "max-prepared-stmt-count": min(max(16382, 2 * handles * _STATEMENTS_PER_TABLE), 2**20),
        "table-open-cache": max(4000, 2 * handles),
        "table-definition-cache": 2000 + workload.tables,
    }
    if not installation.is_mariadb:
        settings["innodb-buffer-pool-instances"] = 1
        settings["innodb-change-buffering"] = "none"
    if not installation.is_mysql(8):
        settings["query-cache-type"] = settings["query-cache-size"] = 0
    if installation.is_mysql(8, 0, 30):
        settings["innodb-redo-log-capacity"] = _REDO_LOG
    else:
        files = 1 if installation.is_mariadb and installation.version >= (10, 5) else 2
        settings["innodb-log-file-size"] = _REDO_LOG // files

    options = [f"--{name}={value}" for name, value in settings.items()]
    options.append("--skip-log-bin")
    if workload.transport == "socket":
        options.append("--skip-networking")
    if workload.transport == "tls":
        # Keeps the client from falling back to plain TCP unnoticed, where the server has it.
        options.append("--loose-require-secure-transport=ON")
    else:
        options.append("--tls-version=" if installation.is_mysql(8, 4) else "--skip-ssl")
    return options
