"""An error names a table as its own statement does, whichever open copy of it is used."""

from wire import Wire


def test_unknown_partition_does_not_show_an_earlier_alias(server):
    with Wire(server) as session:
        session.run(
            "CREATE DATABASE d",
            "CREATE TABLE d.t (id INT, twice INT AS (2 * id)) PARTITION BY HASH (id) PARTITIONS 2",
        )
        for _ in range(50):  # Enough for the table to be parked.
            session.run("SELECT * FROM d.t AS earlier")
            [error] = session.query("SELECT * FROM d.t PARTITION (nowhere) AS mine")
            assert error.endswith(b"Unknown partition 'nowhere' in table 'mine'")
