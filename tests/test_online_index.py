"""An index that is built online survives a ROLLBACK that comes just before it is published."""

from concurrent.futures import ThreadPoolExecutor

from wire import Wire, error_code, numbers, wait_until

ROWS = 1 << 19


def test_rolled_back_deletes_are_not_duplicates(start_server):
    server = start_server("--skip-log-bin")

    def wait_for_blocked(statements):
        blocked = (
            "SELECT COUNT(*) FROM performance_schema.processlist "
            "WHERE state = 'Waiting for table metadata lock'"
        )
        wait_until(lambda: server.sql(blocked) == [(statements,)])

    with (
        ThreadPoolExecutor() as pool,
        Wire(server) as admin,
        Wire(server) as gate,
        Wire(server) as writer,
    ):
        admin.run(
            "CREATE DATABASE d",
            "CREATE TABLE d.t (id INT PRIMARY KEY, k INT)",
            f"SET cte_max_recursion_depth = {ROWS}",
            "INSERT INTO d.t WITH RECURSIVE n (i) AS "
            f"(SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS}) SELECT i, i FROM n",
        )
        # The DELETE queues behind the ALTER, and so runs as soon as the build has begun.
        gate.run("BEGIN", "SELECT id FROM d.t LIMIT 1")
        alter = pool.submit(admin.query, "ALTER TABLE d.t ADD KEY by_k (k)")
        wait_for_blocked(1)
        delete = pool.submit(writer.run, "BEGIN", "DELETE FROM d.t WHERE id < 30000 AND id % 3 = 0")
        wait_for_blocked(2)
        gate.run("COMMIT")
        delete.result()
        wait_for_blocked(1)
        writer.run("ROLLBACK")

        assert error_code(alter.result()) is None
        counted = admin.query("SELECT COUNT(k) FROM d.t FORCE INDEX (by_k) WHERE k > 0")
        assert numbers(counted) == [(ROWS,)]
    assert server.sql("CHECK TABLE d.t")[0][3] == "OK"
