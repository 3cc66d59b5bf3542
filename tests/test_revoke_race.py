"""A privilege that was found just before a REVOKE does not outlive it."""

from load import meanwhile
from wire import Wire, error_code

QUERY = "SELECT id FROM d.t"


def test_a_database_privilege_found_during_revoke_is_not_cached(start_server):
    server = start_server("--skip-log-bin")
    with Wire(server) as admin:
        admin.run(
            "CREATE DATABASE d",
            "CREATE TABLE d.t (id INT)",
            "CREATE USER reader",
            # These make a search of the grants slow enough for a REVOKE to arrive during it.
            "SET cte_max_recursion_depth = 5000",
            "INSERT INTO mysql.db (host, db, user) WITH RECURSIVE n (i) AS (SELECT 1 UNION "
            "SELECT i + 1 FROM n WHERE i < 4000) SELECT '%', CONCAT('other', i), 'reader' FROM n",
            "FLUSH PRIVILEGES",
        )
        askers = [lambda session, _: session.query(QUERY)] * 4
        with (
            meanwhile(server, *askers, user="reader", database=None),
            Wire(server, user="reader") as session,
        ):
            for _ in range(300):
                admin.run("GRANT SELECT ON d.* TO reader", "REVOKE SELECT ON d.* FROM reader")
                for _ in range(3):
                    assert error_code(session.query(QUERY)) == 1142
