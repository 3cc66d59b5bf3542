"""Resets a server before a script, and reads the traces that the script leaves."""

import re
from collections import Counter, defaultdict

from pymysql.constants import FIELD_TYPE
from wire import wait_until

UUID = "11111111-1111-1111-1111-111111111111"
OPTIONS = [
    "--server-id=1",
    "--general-log-file=general.log",
    "--slow-query-log-file=slow.log",
    "--long-query-time=1000",
    "--log-slow-extra",
    "--table-open-cache-instances=1",  # Connections then inherit each other's open tables.
    # Scripts avoid waiting for locks, but one that is being shrunk may not.
    "--lock-wait-timeout=1",
    "--innodb-lock-wait-timeout=1",
    # Plans must not depend on background work or on sampling.
    "--innodb-stats-auto-recalc=OFF",
    "--innodb-stats-persistent-sample-pages=10000",
    "--innodb-flush-method=nosync",
    "--innodb-doublewrite=OFF",
    "--innodb-buffer-pool-size=128M",
    "--performance-schema-events-statements-history-long-size=4000",
    "--performance-schema-events-transactions-history-long-size=4000",
    "--performance-schema-events-stages-history-long-size=60000",
]
INTEGERS = {FIELD_TYPE.LONG: int, FIELD_TYPE.LONGLONG: int}  # The rest stays bytes.
DEEP_ROWS = 2600
ONCE = [
    "SET sql_log_off = ON, long_query_time = 1000, lock_wait_timeout = 60, sql_log_bin = OFF, "
    "min_examined_row_limit = 1000000000, "
    "innodb_lock_wait_timeout = 60, cte_max_recursion_depth = 10000, group_concat_max_len = 99999",
    "UPDATE performance_schema.threads SET instrumented = 'NO'",
    "UPDATE mysql.engine_cost SET cost_value = 0.25",  # Whether or not a page is in memory.
    "FLUSH OPTIMIZER_COSTS",
    "INSTALL COMPONENT 'file://component_query_attributes'",
    # Two rows fill a page, so this B-tree has three levels. Scripts only read it.
    "CREATE DATABASE fixed",
    "CREATE TABLE fixed.deep (id INT PRIMARY KEY, k INT, c CHAR(9), pad VARBINARY(7000))",
    f"INSERT INTO fixed.deep WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n "
    f"WHERE i < {DEEP_ROWS}) SELECT 2 * i, i % 7, i % 11, REPEAT('x', 7000) FROM n",
    "ANALYZE TABLE fixed.deep",
    "CREATE USER app, guest",
    "CREATE ROLE reader",
]
RESET = [
    "COMMIT",
    "SET GLOBAL general_log = OFF, GLOBAL slow_query_log = OFF, GLOBAL read_only = OFF, "
    "GLOBAL log_queries_not_using_indexes = OFF, GLOBAL long_query_time = 1000",
    *(f"{verb} DATABASE {name}" for name in "de" for verb in ("DROP", "CREATE")),
    "ALTER USER app IDENTIFIED BY '' WITH MAX_QUERIES_PER_HOUR 0",
    "REVOKE ALL, GRANT OPTION FROM app, guest, reader",
    "SET GLOBAL partial_revokes = OFF",
    "GRANT SELECT ON d.* TO reader",
    "GRANT reader TO app, guest",
    "GRANT SHOW VIEW ON d.* TO guest",
    "GRANT SESSION_VARIABLES_ADMIN, REPLICATION_APPLIER, RELOAD ON *.* TO app",
    *(f"GRANT ALL ON {name}.* TO app" for name in ("d", "e", "fixed")),
    "RESET BINARY LOGS AND GTIDS",
    "FLUSH TABLES",
    "UPDATE performance_schema.setup_consumers SET enabled = 'NO' "
    "WHERE name RLIKE '_long|_stages_|_waits_'",
    "UPDATE performance_schema.setup_instruments SET enabled = 'NO' WHERE name LIKE 'stage/sql/%'",
]
# An old snapshot holds purge back, whose timing would show in row estimates and in locks.
HOLD_PURGE = "START TRANSACTION WITH CONSISTENT SNAPSHOT"

GLOBAL_COUNTERS = re.compile(
    "Com_|Created_tmp_(disk_)?tables|Innodb_rows_|Max_execution_|Queries|Questions|Select_|"
    "Sort_|Table_locks_|Binlog_.*cache|Prepared_stmt_count|Aborted_"
)
STATEMENT_COUNTS = (  # noqa: SIM905
    "errors warnings rows_affected rows_sent rows_examined created_tmp_disk_tables "
    "created_tmp_tables select_full_join select_full_range_join select_range select_range_check "
    "select_scan sort_merge_passes sort_range sort_rows sort_scan no_index_used no_good_index_used"
).split()
SUMS = ", ".join(f"sum_{name}" for name in STATEMENT_COUNTS)
OURS = "object_schema IN ('d', 'e', 'fixed')"
# SHOW STATUS reads every status variable, and stock has fewer.
NOT_STATUS = "NOT LIKE 'SHOW SESSION STATUS%'"
TRANSACTION = "state, access_mode, isolation_level, autocommit, gtid, xid_gtrid, xa_state, " + (
    "number_of_savepoints, number_of_rollback_to_savepoint, nesting_event_type"
)
LIVE_TABLES = {
    "data_locks": "object_name, index_name, lock_mode, "
    "REGEXP_REPLACE(lock_data, '0x0000[0-9A-F]{{8}}$', 'row id') AS data FROM {table} "
    "WHERE thread_id = {thread} ORDER BY 1, 2, 3, 4",
    "metadata_locks": "object_type, object_schema, object_name, lock_type, lock_duration "
    "FROM {table} WHERE owner_thread_id = {thread} ORDER BY 1, 2, 3, 4, 5",
    "events_transactions_current": TRANSACTION + " FROM {table} WHERE thread_id = {thread}",
    "prepared_statements_instances": f"sql_text, statement_id, count_reprepare, count_execute, "
    f"{SUMS} FROM {{table}} WHERE owner_thread_id = {{thread}} ORDER BY 2",
}
HISTORY_TABLES = {
    "events_statements_history_long": "sql_text, event_name, digest, digest_text, current_schema, "
    f"mysql_errno, message_text, nesting_event_type, {', '.join(STATEMENT_COUNTS)} FROM {{table}} "
    f"WHERE IFNULL(sql_text, '') {NOT_STATUS} ORDER BY thread_id, event_id",
    "events_stages_history_long": "sql_text, stages FROM events_statements_history_long JOIN "
    "(SELECT thread_id, nesting_event_id AS event_id, GROUP_CONCAT(SUBSTR(event_name, 11) "
    "ORDER BY event_id) AS stages FROM {table} WHERE event_name LIKE 'stage/sql/%' GROUP BY 1, 2) "
    "AS s USING (thread_id, event_id) WHERE sql_text IS NOT NULL OR event_name LIKE '%/Execute' "
    "ORDER BY thread_id, event_id",
    "events_transactions_history_long": TRANSACTION + " FROM {table} ORDER BY thread_id, event_id",
    "events_statements_summary_by_digest": f"digest_text, schema_name, digest, count_star, {SUMS} "
    f"FROM {{table}} WHERE digest_text {NOT_STATUS} ORDER BY 3, 2",
    "events_statements_summary_global_by_event_name": f"event_name, count_star, {SUMS} "
    "FROM {table} WHERE count_star AND event_name NOT LIKE '%/show_status'",
    "events_statements_histogram_global": "SUM(count_bucket) AS statements FROM {table}",
    "events_transactions_summary_global_by_event_name": "count_read_write, count_read_only "
    "FROM {table}",
    "events_errors_summary_global_by_error": "error_name, sum_error_raised FROM {table} "
    "WHERE sum_error_raised",
    "table_io_waits_summary_by_index_usage": "object_schema, object_name, index_name, count_fetch, "
    f"count_insert, count_update, count_delete FROM {{table}} WHERE {OURS} AND count_star "
    "ORDER BY 1, 2, 3",
    "table_lock_waits_summary_by_table": "object_schema, object_name, count_read, count_write, "
    f"count_read_external, count_write_external FROM {{table}} WHERE {OURS} AND count_star "
    "ORDER BY 1, 2",
}
# The sample is the slowest statement, so which one it is can differ, but not where it is from.
STRAY_SAMPLES = (
    "SELECT query_sample_text FROM events_statements_summary_by_digest AS s "
    "WHERE count_star = 1 OR BINARY query_sample_text NOT IN (SELECT BINARY sql_text "
    "FROM events_statements_history_long AS h WHERE h.digest = s.digest AND sql_text IS NOT NULL) "
    "AND count_star = (SELECT COUNT(*) FROM events_statements_history_long AS h "
    "WHERE h.digest = s.digest AND sql_text IS NOT NULL AND h.current_schema <=> s.schema_name) "
    "ORDER BY digest, schema_name"
)
GENERAL_ENTRY = re.compile(rb"^\d{4}-\S+Z\t *(\d+) ", re.MULTILINE)
SLOW_ENTRY = re.compile(rb"^# Time: .*\n# User@Host: .* Id: *(\d+)\n", re.MULTILINE)
# Commands such as a ping can take less than a microsecond, which is not above any threshold.
NEVER_SURELY_SLOW = re.compile(rb"SHOW SESSION STATUS|# administrator command")
SLOW_NOISE = re.compile(rb"(_time|Thread_id|Start|End): \S+|^(SET timestamp=|use ).*\n", re.M)


class Monitor:
    def __init__(self, server):
        self.server = server
        self.connect(*ONCE)

    def connect(self, *statements):
        self._cursor = self.server.connect(
            database="performance_schema", use_unicode=False, conv=INTEGERS
        ).cursor()
        self._run(*(statements or ONCE[:2]))
        self._holder = self.server.connect().cursor()
        self._holder.execute(ONCE[0])
        self._run(ONCE[1], "CREATE DATABASE IF NOT EXISTS d", "CREATE DATABASE IF NOT EXISTS e")

    def _run(self, *statements):
        for statement in statements:
            self._cursor.execute(statement)
        return self._cursor.fetchall()

    def _lines(self, statement):
        """Each row as a tuple of names and values, without zeros and NULLs."""
        rows = self._run(statement)
        names = [column[0].lower() for column in self._cursor.description]
        return [tuple(pair for pair in zip(names, row) if pair[1]) for row in rows]

    def _status(self):
        rows = ((name.decode(), value) for name, value in self._run("SHOW GLOBAL STATUS"))
        return Counter({name: int(value) for name, value in rows if value.isdigit()})

    def reset(self):
        """Returns the number of the last statement."""
        for _, _, _, xid in self._run("XA RECOVER"):
            self._run(f"XA ROLLBACK X'{xid.hex()}'")
        self._run(*RESET, *(f"TRUNCATE {table}" for table in HISTORY_TABLES))
        self._holder.execute(HOLD_PURGE)
        for name in ("general.log", "slow.log"):
            (self.server.datadir / name).write_bytes(b"")
        return self._run("SELECT @@statement_id")[0][0]

    def begin(self, skipped):
        """Session trackers and the binary log show statement numbers, so the servers level them."""
        self._run(*["DO 0"] * skipped)
        self._before = self._status()

    def instrument(self, consumers):
        """Not a step's own statement, as it examines more rows on a patched server."""
        self._run(
            f"UPDATE setup_consumers SET enabled = 'YES' WHERE name RLIKE '{consumers}'",
            "UPDATE setup_instruments SET enabled = 'YES' WHERE name LIKE 'stage/sql/%'",
        )

    def inspect(self, connection_id):
        thread = f"(SELECT thread_id FROM threads WHERE processlist_id = {connection_id})"
        return {
            table: self._lines("SELECT " + rest.format(table=table, thread=thread))
            for table, rest in LIVE_TABLES.items()
        }

    def counters(self):
        """Returns how the global counters have risen, and the hits of each shortcut."""
        status = self._status()
        status.subtract(self._before)
        lines = [f"{name} {n:+}" for name, n in status.items() if n and GLOBAL_COUNTERS.match(name)]
        hits = {
            m[1]: status[m[0]] for name in status if (m := re.fullmatch("Power_(.*)_hits", name))
        }
        return lines, hits

    def traces(self):
        """To be read when the script's connections have been told to end."""
        connected = "SHOW GLOBAL STATUS LIKE 'Threads_connected'"
        wait_until(lambda: self._run(connected)[0][1] == b"2")
        seen = {
            table: self._lines("SELECT " + rest.format(table=table))
            for table, rest in HISTORY_TABLES.items()
        }
        seen["query_sample_text"] = self._lines(STRAY_SAMPLES)
        seen["general log"] = self._log("general.log", GENERAL_ENTRY)
        slow = (SLOW_NOISE.sub(b"", entry) for entry in self._log("slow.log", SLOW_ENTRY))
        seen["slow log"] = [entry for entry in slow if not NEVER_SURELY_SLOW.search(entry)]
        seen["binary log"] = [
            (kind, end - start, re.sub(rb"table_id: \d+", b"", text))
            for _, start, kind, _, end, text in self._run("SHOW BINLOG EVENTS")[1:]
        ]
        return seen

    def _log(self, name, entry_start):
        """The entries by connection, since those of two connections can pass each other."""
        _, *parts = entry_start.split((self.server.datadir / name).read_bytes())
        entries = defaultdict(list)
        for connection_id, text in zip(parts[::2], parts[1::2]):
            entries[int(connection_id)].append(text)
        return [text for connection_id in sorted(entries) for text in entries[connection_id]]
