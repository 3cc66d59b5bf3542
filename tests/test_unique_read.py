"""A read by a unique key returns every row that the transaction sees."""

from wire import Wire


def test_a_snapshot_row_and_an_own_row_can_share_a_unique_key(server):
    with Wire(server) as session:
        session.run(
            "CREATE DATABASE d",
            "USE d",
            "CREATE TABLE t (id INT PRIMARY KEY, u INT UNIQUE)",
            "INSERT INTO t VALUES (1, 5), (9, 9), (10, 10)",
            "CREATE TABLE wanted SELECT 5 AS u",
            "START TRANSACTION WITH CONSISTENT SNAPSHOT",
        )
        server.sql("DELETE FROM d.t WHERE id = 1")
        session.run("INSERT INTO t VALUES (2, 5)")
        packets = session.query(
            "SELECT t.id FROM wanted STRAIGHT_JOIN t FORCE INDEX (u) ON t.u <=> wanted.u"
        )
    assert packets[3:-1] == [b"\x011", b"\x012"]
