"""What can change between two executions of a statement. {t} stands for the statement's table."""

CHARACTER_SETS = ["latin1", "gbk", "sjis", "utf8mb3", "binary", "ascii", "utf8mb4", "utf8mb4"]
ISOLATION_LEVELS = ["READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
SQL_MODES = ["PAD_CHAR_TO_FULL_LENGTH", "NO_BACKSLASH_ESCAPES", "ANSI_QUOTES", "ANSI", ""]
SQL_MODES += ["HIGH_NOT_PRECEDENCE,NO_AUTO_VALUE_ON_ZERO", "TRADITIONAL"]
OTHER_UUID = "22222222-2222-2222-2222-222222222222"

# Each with a value other than the default.
SETTINGS = [
    *(("character_set_results", name) for name in ["latin1", "NULL", "utf16", "gbk", "binary"]),
    *(("character_set_client", name) for name in ["latin1", "gbk", "sjis", "binary"]),
    *(
        ("collation_connection", name)
        for name in ["utf8mb4_bin", "latin1_german2_ci", "utf16_general_ci", "gbk_bin", "'binary'"]
    ),
    *(("sql_mode", f"'{mode}'") for mode in SQL_MODES * 2),
    *(
        ("optimizer_switch", f"'{switch}'")
        for switch in [
            "use_invisible_indexes=on",
            "subquery_to_derived=on",
            "hypergraph_optimizer=on",
            "index_condition_pushdown=off",
            "mrr_cost_based=off",
        ]
    ),
    *(("session_track_transaction_info", level) for level in ["STATE", "CHARACTERISTICS"] * 2),
    *(("session_track_system_variables", names) for names in ["'*'", "'statement_id'", "''"]),
    *(("session_track_gtids", which) for which in ["OWN_GTID", "ALL_GTIDS"]),
    ("session_track_state_change", "ON"),
    ("default_collation_for_utf8mb4", "utf8mb4_general_ci"),
    ("resultset_metadata", "NONE"),
    *[("max_execution_time", "600000")] * 2,
    *(("sql_select_limit", rows) for rows in "012"),
    ("max_join_size", "1"),
    ("sql_buffer_result", "ON"),
    ("sql_safe_updates", "ON"),
    ("sql_auto_is_null", "ON"),
    ("sql_notes", "OFF"),
    ("sql_log_off", "ON"),
    ("sql_log_bin", "OFF"),
    ("max_error_count", "0"),
    ("max_sort_length", "4"),
    ("big_tables", "ON"),
    ("eq_range_index_dive_limit", "1"),
    ("range_optimizer_max_mem_size", "1"),
    ("min_examined_row_limit", "1"),
    ("optimizer_trace", "'enabled=on'"),
    ("profiling", "ON"),
    ("time_zone", "'+01:00'"),
    ("transaction_read_only", "ON"),
    ("binlog_format", "STATEMENT"),
    ("binlog_row_image", "MINIMAL"),
    ("binlog_rows_query_log_events", "ON"),
    ("foreign_key_checks", "OFF"),
    ("auto_increment_increment", "5"),
    ("div_precision_increment", "1"),
    ("sql_big_selects", "OFF"),
    ("use_secondary_engine", "FORCED"),
    ("secondary_engine_cost_threshold", "0"),
    ("require_row_format", "ON"),
    ("lc_messages", "de_DE"),
]
# Statements that read what the one before them left behind, or leave something for the next.
AFTERMATH = [
    *["SHOW WARNINGS", "SELECT FOUND_ROWS(), ROW_COUNT(), LAST_INSERT_ID()"] * 3,
    "SELECT @@warning_count, @@error_count, @a",
    "GET DIAGNOSTICS @a = ROW_COUNT",
    "SELECT query FROM information_schema.optimizer_trace",
    "SELECT absent",
    "DO 1 / 0",
    "EXPLAIN FORMAT = TRADITIONAL SELECT c FROM s WHERE id = 1",
    "SELECT /*+ SET_VAR(sql_select_limit = 0) */ c FROM s",
    "SELECT c FROM s WHERE id = 1 INTO @a",
    "SELECT SQL_CALC_FOUND_ROWS id FROM s LIMIT 1",
    "SELECT c FROM w WHERE id = 1 UNION SELECT 2",
    "DO LAST_INSERT_ID(7)",
    "SHOW CREATE VIEW w",
    "SIGNAL SQLSTATE '01000'",
]
TRANSACTION_STARTS = [
    *[["BEGIN"]] * 4,
    ["begin work"],
    ["START TRANSACTION READ ONLY"],
    ["START TRANSACTION WITH CONSISTENT SNAPSHOT"],
    ["SET autocommit = 0"],
    ["SET autocommit = 0"],
    ["SET TRANSACTION READ ONLY", "BEGIN"],
    ["SET completion_type = CHAIN", "BEGIN"],
    *([f"SET TRANSACTION ISOLATION LEVEL {level}", "BEGIN"] for level in ISOLATION_LEVELS),
]
WITHIN_TRANSACTION = ["SAVEPOINT p", "ROLLBACK TO p", "RELEASE SAVEPOINT p", "COMMIT", "BEGIN"]
WITHIN_TRANSACTION += ["SAVEPOINT p", "ROLLBACK TO p", "COMMIT AND CHAIN", "ROLLBACK AND CHAIN"]
WITHIN_TRANSACTION += ["SET TRANSACTION READ ONLY"]

# Statements run before the first of these, between them, and after the last.
DETOURS = [
    *(
        [f"SET TRANSACTION {characteristic}", "BEGIN", "COMMIT"]
        for characteristic in ["READ ONLY", *(f"ISOLATION LEVEL {n}" for n in ISOLATION_LEVELS)]
    ),
    ["XA START 'x'", "XA END 'x'", "XA PREPARE 'x'", "XA COMMIT 'x'"],
    ["XA START 'x'", "XA END 'x'", "XA COMMIT 'x' ONE PHASE"],
    [
        "SET xa_detach_on_prepare = OFF",
        "XA START 'x'",
        "XA END 'x'",
        "XA PREPARE 'x'",
        "XA ROLLBACK 'x'",
        "SET xa_detach_on_prepare = ON",
    ],
    *[[f"SET gtid_next = '{OTHER_UUID}:1'", "BEGIN", "COMMIT", "SET gtid_next = AUTOMATIC"]] * 2,
    ["LOCK TABLES {t} READ", "UNLOCK TABLES"],
    ["LOCK TABLES {t} WRITE", "UNLOCK TABLES"],
    ["LOCK TABLES {t} AS other READ", "BEGIN", "COMMIT"],
    ["HANDLER {t} OPEN AS h", "HANDLER h READ FIRST", "HANDLER h READ NEXT", "HANDLER h CLOSE"],
    ["FLUSH TABLES WITH READ LOCK", "UNLOCK TABLES"],
    ["CREATE TEMPORARY TABLE {t} SELECT * FROM {t} LIMIT 2", "DROP TEMPORARY TABLE {t}"],
    [
        "CREATE TEMPORARY TABLE other LIKE {t}",
        "ALTER TABLE other RENAME {t}",
        "DROP TEMPORARY TABLE IF EXISTS {t}, other",
    ],
    *[["USE e", "USE d"]] * 2,
    ["CREATE DATABASE e2", "USE e2", "DROP DATABASE e2", "USE d"],
    ["SET ROLE reader", "SET ROLE NONE"],
    ["SET insert_id = 900", "SET timestamp = 1", "SET timestamp = DEFAULT"],
    ["PREPARE p FROM 'SELECT c FROM s WHERE id = ?'", "SET @a = 1", "EXECUTE p USING @a"],
    ["CALL look(1)", "CALL look(2)"],
]
# The same for changes that either connection can make.
TABLE_CHANGES = [
    ["FLUSH TABLES"],
    ["FLUSH TABLES {t}"],
    ["ANALYZE TABLE {t}"],
    [
        "ANALYZE TABLE {t} UPDATE HISTOGRAM ON {number}",
        "ANALYZE TABLE {t} DROP HISTOGRAM ON {number}",
    ],
    ["ALTER TABLE {t} FORCE"],
    ["ALTER TABLE {t} MODIFY {text} MEDIUMTEXT CHARACTER SET latin1"],
    ["ALTER TABLE {t} MODIFY {number} BIGINT"],
    ["ALTER TABLE s MODIFY id BIGINT"],
    ["ALTER TABLE s MODIFY id VARCHAR(9)", "ALTER TABLE s MODIFY id INT"],
    *[["ALTER TABLE {t} ADD extra INT DEFAULT 3 FIRST", "ALTER TABLE {t} DROP extra"]] * 2,
    *[["ALTER TABLE {t} ADD added VARCHAR(9) DEFAULT 'new', ALGORITHM INSTANT"]] * 2,
    ["ALTER TABLE {t} DROP {text}", "ALTER TABLE {t} ADD {text} VARCHAR(30) DEFAULT 'back'"],
    [
        "ALTER TABLE {t} RENAME COLUMN {text} TO away",
        "ALTER TABLE {t} RENAME COLUMN away TO {text}",
    ],
    ["ALTER TABLE {t} ALTER INDEX u0 INVISIBLE", "ALTER TABLE {t} ALTER INDEX u0 VISIBLE"],
    ["ALTER TABLE {t} ADD UNIQUE KEY later ({key})", "ALTER TABLE {t} DROP KEY later"],
    [
        "ALTER TABLE {t} ADD CONSTRAINT small CHECK ({number} < 70)",
        "ALTER TABLE {t} DROP CHECK small",
    ],
    ["RENAME TABLE {t} TO away", "RENAME TABLE away TO {t}"],
    [
        "RENAME TABLE {t} TO away",
        "CREATE VIEW {t} AS SELECT * FROM away",
        "DROP VIEW {t}",
        "RENAME TABLE away TO {t}",
    ],
    ["RENAME TABLE s TO e.away, e.s TO s, e.away TO e.s"],
    [
        "CREATE TRIGGER bump BEFORE UPDATE ON {t} FOR EACH ROW SET NEW.{number} = 8",
        "DROP TRIGGER bump",
    ],
    [
        "CREATE TABLE child (FOREIGN KEY (id) REFERENCES s (id) ON DELETE CASCADE) "
        "SELECT id FROM s",
        "DROP TABLE child",
    ],
]
ADMINISTRATION = [
    [
        "REVOKE ALL ON d.* FROM app",
        "GRANT SELECT ON d.{t} TO app",
        "REVOKE SELECT ON d.{t} FROM app",
        "GRANT ALL ON d.* TO app",
    ],
    [
        "REVOKE ALL ON d.* FROM app",
        "GRANT SELECT ({key}, {text}), UPDATE ({text}) ON d.{t} TO app",
        "REVOKE SELECT ({text}) ON d.{t} FROM app",
        "GRANT ALL ON d.* TO app",
    ],
    ["REVOKE ALL ON fixed.* FROM app", "GRANT ALL ON fixed.* TO app"],
    ["REVOKE SELECT ON d.* FROM reader", "GRANT SELECT ON d.* TO reader"],
    [
        "REVOKE ALL ON fixed.* FROM app",
        "GRANT SELECT (id, c) ON fixed.deep TO app",
        "GRANT SELECT ON fixed.deep TO reader",
        "REVOKE SELECT ON fixed.deep FROM reader",
        "GRANT ALL ON fixed.* TO app",
    ],
    [
        "SET GLOBAL partial_revokes = ON",
        "GRANT SELECT ON *.* TO app",
        "REVOKE SELECT ON d.* FROM app",
        "REVOKE SELECT ON d.* FROM app",  # The second one restricts the global grant.
        "GRANT SELECT ({key}, {text}) ON d.{t} TO app",
        "REVOKE SELECT ON *.* FROM app",
        "GRANT ALL ON d.* TO app",
    ],
    ["FLUSH PRIVILEGES"],
    ["SET GLOBAL read_only = ON", "SET GLOBAL read_only = OFF"],
]
# Consumers of performance_schema to turn on, as regular expressions.
CONSUMERS = ["(statements|transactions)_history", "."]
LOGS = [
    "SET GLOBAL general_log = ON",
    "SET GLOBAL slow_query_log = ON, GLOBAL long_query_time = 0",
    "SET GLOBAL slow_query_log = ON, GLOBAL log_queries_not_using_indexes = ON",
]
