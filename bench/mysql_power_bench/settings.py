"""The settings that every server runs with, spelt as each release needs them.

They level the defaults that differ between releases. They are not fit for production.
"""

from __future__ import annotations

from . import capacity, workloads
from .installation import Installation
from .plan import Case, Plan


def server_options(installation: Installation, plan: Plan, case: Case) -> list[str]:
    tables = len(workloads.table_names(plan.cases, plan.dataset))
    statements = max(workloads.prepared_statements(each, plan.dataset) for each in plan.cases)
    settings: dict[str, object] = {
        "character-set-server": "utf8mb4",
        "collation-server": "utf8mb4_general_ci",  # The 0900 collations are not in every server.
        "performance-schema": "ON" if plan.performance_schema else "OFF",
        "innodb-buffer-pool-size": case.buffer_pool_bytes or capacity.buffer_pool_bytes(plan),
        "innodb-buffer-pool-dump-at-shutdown": "OFF",
        "innodb-buffer-pool-load-at-startup": "OFF",
        "innodb-adaptive-hash-index": "OFF",
        "innodb-log-buffer-size": 16 * capacity.MIB,
        "innodb-io-capacity": 2000,
        # Writes then measure the server and not the disk.
        "innodb-flush-log-at-trx-commit": 2,
        "innodb-flush-method": "fsync",
        "max-connections": max(151, 2 * plan.connections),
        "max-prepared-stmt-count": min(max(16382, 2 * statements), 2**20),
        "table-open-cache": max(4000, 2 * plan.connections * tables),
        "table-definition-cache": 2000 + tables,
    }
    if not installation.is_mariadb:
        settings["innodb-buffer-pool-instances"] = 1
        settings["innodb-change-buffering"] = "none"
    if not installation.is_mysql(8):
        settings["query-cache-type"] = settings["query-cache-size"] = 0
    if installation.is_mysql(8, 0, 30):
        settings["innodb-redo-log-capacity"] = plan.redo_bytes
    else:
        files = 1 if installation.is_mariadb and installation.version >= (10, 5) else 2
        settings["innodb-log-file-size"] = plan.redo_bytes // files

    options = [f"--{name}={value}" for name, value in settings.items()]
    options.append("--skip-log-bin")
    if plan.transports == {"socket"}:
        options.append("--skip-networking")
    if case.transport == "tls":
        # Keeps the client from falling back to plain TCP unnoticed, where the server has it.
        options.append("--loose-require-secure-transport=ON")
    if "tls" not in plan.transports:
        options.append("--tls-version=" if installation.is_mysql(8, 4) else "--skip-ssl")
    return options
