"""What the CPUs keep for themselves is exact when read, and is given up when it is in the way."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from load import meanwhile
from wire import Wire, counter, error_code, numbers, shortcut_hits, text_rows, wait_until

LOOKUP = "SELECT v FROM t WHERE id = 1"
SESSIONS, EACH = 8, 500
LOCK_WAIT_TIMEOUT = 1205
OF_LOOKUP = (
    "WHERE DIGEST IN (SELECT DIGEST FROM performance_schema.events_statements_summary_by_digest "
    "WHERE DIGEST_TEXT = 'SELECT `v` FROM `t` WHERE `id` = ?')"
)


@pytest.fixture
def admin(server):
    with Wire(server) as session:
        session.run(
            "SET lock_wait_timeout = 1",
            "CREATE DATABASE d",
            "USE d",
            "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
            "INSERT INTO t VALUES (1, 10)",
        )
        yield session
    server.sql("DROP DATABASE d")


def thread_of(server, session):
    threads = f"performance_schema.threads WHERE PROCESSLIST_ID = {session.id}"
    return server.sql(f"SELECT THREAD_OS_ID FROM {threads}")[0][0]


def run_on_every_cpu(server, statement, times=EACH):
    """Moves a session's thread from CPU to CPU, so that each of them has a share."""

    def run(first_cpu):
        with Wire(server, database="d") as session:
            thread = thread_of(server, session)
            for cpu in (first_cpu, cpus[0]):
                os.sched_setaffinity(thread, {cpu})
                session.run(*[statement] * (times // 2))
            os.sched_setaffinity(thread, cpus)

    cpus = sorted(os.sched_getaffinity(0))
    with ThreadPoolExecutor(SESSIONS) as pool:
        list(pool.map(run, itertools.islice(itertools.cycle(reversed(cpus)), SESSIONS)))


def total(server, column, table, where=""):
    return server.sql(f"SELECT SUM({column}) FROM performance_schema.{table} {where}")[0][0] or 0


@pytest.mark.parametrize(
    ("column", "table"),
    [
        ("COUNT_STAR", "events_statements_summary_by_digest"),
        ("SUM_ROWS_SENT", "events_statements_summary_by_digest"),
        ("COUNT_BUCKET", "events_statements_histogram_by_digest"),
    ],
)
def test_digests_are_exact_and_start_again_at_truncate(server, admin, column, table):
    for _ in range(2):
        run_on_every_cpu(server, LOOKUP, times=10)
        admin.run(f"TRUNCATE performance_schema.{table}")
        run_on_every_cpu(server, LOOKUP)
        assert total(server, column, table, OF_LOOKUP) == SESSIONS * EACH
    assert shortcut_hits(server)["digest_batch"] > SESSIONS * EACH


def test_a_truncated_digest_leaves_nothing_to_the_next_owner_of_its_row(server, admin):
    digests = "performance_schema.events_statements_summary_by_digest"
    admin.run(f"TRUNCATE {digests}", *[LOOKUP] * 100, f"TRUNCATE {digests}")
    admin.run(*(f"SELECT 1 AS once{number}" for number in range(20)))
    counts = f"SELECT COUNT_STAR FROM {digests} WHERE DIGEST_TEXT LIKE '%once%'"
    assert server.sql(counts) == [(1,)] * 20


def test_the_global_histogram_counts_every_statement(server, admin):
    table = "events_statements_histogram_global"
    admin.run(*[LOOKUP] * EACH, f"TRUNCATE performance_schema.{table}", *[LOOKUP] * EACH)
    # TRUNCATE itself ends after it has emptied the table.
    count = f"SELECT SUM(COUNT_BUCKET) FROM performance_schema.{table}"
    assert numbers(admin.query(count)) == [(EACH + 1,)]


def test_a_digest_is_last_seen_at_its_last_statement(server, admin):
    admin.run(*[LOOKUP] * 5)
    [(before,)] = server.sql("SELECT NOW(6)")
    admin.run(LOOKUP)
    table = "performance_schema.events_statements_summary_by_digest"
    assert server.sql(f"SELECT LAST_SEEN FROM {table} {OF_LOOKUP}")[0][0] >= before


def test_counters_are_exact(server, admin):
    def read():
        idle = "events_waits_summary_global_by_event_name", "WHERE EVENT_NAME = 'idle'"
        return [
            counter(server, "Innodb_rows_read"),
            counter(server, "option_tracker_usage:Traditional Optimizer"),
            total(server, "COUNT_STAR", *idle),
        ]

    before = read()
    run_on_every_cpu(server, LOOKUP)
    rows, optimized, idle = (new - old - SESSIONS * EACH for old, new in zip(before, read()))
    assert rows == 0
    # The rest are the test's own statements and connections.
    assert 0 <= optimized <= 3 * SESSIONS
    assert 0 <= idle <= 12 * SESSIONS


def test_threads_running_counts_each_statement_once(server, admin):
    run_on_every_cpu(server, LOOKUP, times=10)
    alone = 2  # The event scheduler, and the statement that asks
    wait_until(lambda: counter(server, "Threads_running") == alone)
    admin.run("DO GET_LOCK('gate', 0)")
    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(SESSIONS))
        stack.callback(admin.run, "DO RELEASE_LOCK('gate')")
        for _ in range(SESSIONS):
            pool.submit(server.sql, "DO GET_LOCK('gate', 60)")
        wait_until(lambda: counter(server, "Threads_running") == alone + SESSIONS)
    wait_until(lambda: counter(server, "Threads_running") == alone)


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE t ADD w INT",
        "DROP TABLE t",
        "LOCK TABLES t READ",
        "LOCK TABLES t WRITE",
        "FLUSH TABLES t FOR EXPORT",
        "FLUSH TABLES WITH READ LOCK",
    ],
)
def test_a_conflicting_lock_waits_for_a_transaction_and_not_for_what_is_parked(
    server, admin, statement
):
    before = shortcut_hits(server)
    run_on_every_cpu(server, "UPDATE t SET v = v + 1 WHERE id = 1", times=20)
    after = shortcut_hits(server)
    assert all(after[name] > before[name] for name in ("parked_locks", "parked_tables"))

    with Wire(server, database="d") as writer, ThreadPoolExecutor(1) as pool:
        writer.run("DO GET_LOCK('gate', 0)")
        waiting = "UPDATE t SET v = GET_LOCK('gate', 60) WHERE id = 1"
        done = pool.submit(server.sql, waiting.replace(" t ", " d.t "))
        wait_until(lambda: any("User lock" in row for row in server.sql("SHOW PROCESSLIST")))
        assert error_code(admin.query(statement)) == LOCK_WAIT_TIMEOUT
        writer.run("DO RELEASE_LOCK('gate')")
        done.result()
    run_on_every_cpu(server, "UPDATE t SET v = v + 1 WHERE id = 1", times=20)
    admin.run("SET lock_wait_timeout = 30", statement, "UNLOCK TABLES")


def test_nothing_parked_is_shown_as_in_use(server, admin):
    run_on_every_cpu(server, LOOKUP, times=100)
    locks = "SELECT * FROM performance_schema.metadata_locks WHERE OBJECT_NAME = 't'"
    assert server.sql(locks) == []
    assert server.sql("SHOW OPEN TABLES FROM d") == [("d", "t", 0, 0)]
    admin.run("SET lock_wait_timeout = 30", "FLUSH TABLES")
    assert server.sql("SHOW OPEN TABLES FROM d") == []


def test_a_session_that_moves_to_another_cpu_does_not_open_its_table_again(server, admin):
    thread, cpus = thread_of(server, admin), os.sched_getaffinity(0)
    for cpu in sorted(cpus):
        os.sched_setaffinity(thread, {cpu})
        admin.run(*[LOOKUP] * 50)
    os.sched_setaffinity(thread, cpus)
    handles = "SELECT COUNT(*) FROM performance_schema.table_handles WHERE OBJECT_NAME = 't'"
    assert server.sql(handles) == [(1,)]


def test_readers_neither_starve_ddl_nor_use_a_table_from_before_it(server, admin):
    """Each version of the table has another first column, which a stale TABLE would not show."""
    acknowledged = 0

    def read(session, _):
        least = acknowledged
        [(first, *_)] = numbers(session.query("SELECT * FROM t WHERE id = 1"))
        assert first > least

    admin.run("SET lock_wait_timeout = 60")
    with meanwhile(server, *[read] * SESSIONS):
        for version in range(1, 21):
            so_far = shortcut_hits(server)["parked_tables"]
            wait_until(lambda: shortcut_hits(server)["parked_tables"] > so_far)  # noqa: B023
            admin.run(f"ALTER TABLE t ADD c{version} INT DEFAULT {version + 1} FIRST")
            acknowledged = version
            admin.run(["FLUSH TABLES", "ANALYZE TABLE t", "DO 1"][version % 3])


def test_parked_tables_leave_room_in_a_small_cache(start_server):
    server = start_server("--table-open-cache=100", "--table-open-cache-instances=1")
    names = [f"t{number}" for number in range(150)]
    with Wire(server) as session:
        session.run("CREATE DATABASE d", "USE d", *(f"CREATE TABLE {t} (id INT)" for t in names))
        for name in names:
            session.run(*[f"SELECT id FROM {name}"] * 40)
        assert counter(server, "Open_tables") <= 100

        busy = [f"SELECT id FROM {name}" for name in names[-60:]]
        session.run(*busy)
        misses = "SHOW SESSION STATUS LIKE 'Table_open_cache_misses'"
        session.run(misses)
        before = text_rows(session.query(misses))
        session.run(*busy)
        assert text_rows(session.query(misses)) == before
