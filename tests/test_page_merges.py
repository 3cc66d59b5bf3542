"""Index pages do not split and merge in turns, and still merge when they empty."""

import pytest
from wire import Wire


@pytest.fixture
def session(server):
    with Wire(server) as session:
        session.run(
            "SET GLOBAL innodb_monitor_enable = module_index",
            "DROP DATABASE IF EXISTS d",
            "CREATE DATABASE d",
            "USE d",
            "SET cte_max_recursion_depth = 20000",
            "CREATE TABLE t (id INT PRIMARY KEY, k INT NOT NULL) STATS_PERSISTENT = 0",
        )
        yield session


def fill(session):
    session.run(
        "INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
        "WHERE i < 20000) SELECT i, i * 7919 % 20000 FROM n"
    )


def count(server, metric):
    query = f"SELECT count FROM information_schema.innodb_metrics WHERE name = '{metric}'"
    return server.sql(query)[0][0]


def test_rows_that_come_and_go_split_a_full_page_once(server, session):
    fill(session)
    session.run("CREATE INDEX k ON t (k)")
    before = count(server, "index_page_splits")
    for _ in range(100):
        session.run("BEGIN", "INSERT INTO t VALUES (30000, 9000), (30001, 9001)", "ROLLBACK")
    assert 1 <= count(server, "index_page_splits") - before < 10


def test_pages_that_empty_are_merged(server, session):
    session.run("CREATE INDEX k ON t (k)", "BEGIN")
    fill(session)
    before = count(server, "index_page_merge_successful")
    session.run("ROLLBACK")
    assert count(server, "index_page_merge_successful") - before >= 10
