"""A read view that is opened without the mutex sees what stock's would, and holds purge back."""

from contextlib import ExitStack

import pytest
from conftest import debug_only
from load import meanwhile, stopped_at
from wire import Wire, numbers, shortcut_hits, wait_until

ALL = "SELECT v FROM t ORDER BY id"


@pytest.fixture
def connect(server):
    """Sessions that have a view to open again."""
    with ExitStack() as sessions:

        def session(*statements):
            made = sessions.enter_context(Wire(server, database="d"))
            made.run(ALL, *statements)
            return made

        server.sql("CREATE DATABASE d")
        server.sql("CREATE TABLE d.t (id INT PRIMARY KEY, v INT)")
        server.sql("INSERT INTO d.t VALUES (1, 0), (2, 0)")
        yield session
    server.sql("DROP DATABASE d")


def values(session):
    return [value for (value,) in numbers(session.query(ALL))]


def unpurged(server):
    """Rows that are deleted and not yet purged."""
    pages = "information_schema.INNODB_BUFFER_PAGE WHERE TABLE_NAME = '`d`.`t`'"
    return server.sql(f"SELECT SUM(NUMBER_RECORDS) FROM {pages}")[0][0] - 2


@pytest.mark.parametrize(
    ("level", "sees_commit"), [("REPEATABLE READ", False), ("READ COMMITTED", True)]
)
def test_isolation(server, connect, level, sees_commit):
    reader = connect(f"SET SESSION TRANSACTION ISOLATION LEVEL {level}")
    early, late = connect("BEGIN", "UPDATE t SET v = 1 WHERE id = 1"), connect()
    before = shortcut_hits(server)["shared_snapshot"]
    assert values(reader) == [0, 0]
    late.run("UPDATE t SET v = 2 WHERE id = 2")
    reader.run("BEGIN")
    assert values(reader) == [0, 2]
    assert shortcut_hits(server)["shared_snapshot"] >= before + 2
    early.run("COMMIT")
    assert values(reader) == [int(sees_commit), 2]
    reader.run("UPDATE t SET v = 3 WHERE id = 2")
    assert values(reader) == [int(sees_commit), 3]
    reader.run("ROLLBACK")
    assert values(reader) == [1, 2]


def test_purge_obeys_the_oldest_view_wherever_it_is_in_the_list(server, connect):
    writer, young, old = connect(), connect(), connect()
    writer.run("INSERT INTO t VALUES (3, 3), (4, 4)")
    old.run("BEGIN", ALL)
    writer.run("DELETE FROM t WHERE id = 3")
    young.run("BEGIN", ALL)
    writer.run("DELETE FROM t WHERE id = 4")
    for _ in range(20):  # Commits wake purge.
        writer.run("UPDATE t SET v = v + 1 WHERE id = 1", "DO SLEEP(0.05)")
    assert (values(old), values(young)) == ([0, 0, 3, 4], [0, 0, 4])
    old.run("COMMIT")
    wait_until(lambda: unpurged(server) == 1)
    assert values(young) == [0, 0, 4]


def test_a_view_does_not_hold_back_what_was_committed_before_it(server, connect):
    writer, reader = connect("INSERT INTO t VALUES (3, 3)"), connect()
    writer.run("DELETE FROM t WHERE id = 3")
    reader.run("BEGIN", ALL)
    wait_until(lambda: unpurged(server) == 0)


def test_more_writers_than_are_published(start_server):
    server = start_server("--skip-log-bin")
    with Wire(server) as writer, Wire(server) as reader:
        writer.run("CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY)")
        count = "SELECT COUNT(*) FROM d.t WHERE id >= 0"
        for key in range(1030):
            name = f"'x{key}'"
            writer.run(f"XA START {name}", f"INSERT INTO d.t VALUES ({key})")
            writer.run(f"XA END {name}", f"XA PREPARE {name}")
        for committed, key in enumerate(range(1029, 1015, -1)):
            assert numbers(reader.query(count)) == [(committed,)]
            writer.run(f"XA COMMIT 'x{key}'")


def test_readers_see_whole_commits_in_order(server, connect):
    acknowledged = 0

    def read(session, random):
        least = acknowledged
        session.run(random.choice(["BEGIN", "DO 1"]))
        first, second = values(session)
        session.run("COMMIT")
        assert first == second >= least

    writer = connect()
    with meanwhile(server, *[read] * 6):
        for version in range(1, 500):
            writer.run("BEGIN", f"UPDATE t SET v = {version} WHERE id = 1")
            writer.run("DELETE FROM t WHERE id = 2", f"INSERT INTO t VALUES (2, {version})")
            writer.run("COMMIT")
            acknowledged = version


@debug_only
def test_purge_waits_for_a_view_that_is_being_opened(server, connect):
    writer, reader = connect("INSERT INTO t VALUES (3, 3)"), connect()
    server.sql("SET GLOBAL innodb_purge_stop_now = ON")
    with stopped_at(server, reader, "snapshot_copied", ALL) as answer:
        writer.run("DELETE FROM t WHERE id = 3")
        writer.run("SET GLOBAL innodb_purge_run_now = ON", "DO SLEEP(3)")
    assert numbers(answer.result()) == [(0,), (0,), (3,)]
    wait_until(lambda: unpurged(server) == 0)
