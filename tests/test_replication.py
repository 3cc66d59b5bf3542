"""Replication and clone, which use a connection's socket in ways of their own."""

import pytest
from wire import Wire, counter, wait_until


@pytest.fixture(params=[0, 1], ids=["plain", "tls"])
def tls(request):
    return request.param


def start_source(start_server, *options):
    source = start_server(*options)
    with Wire(source) as admin:
        admin.run(
            "CREATE USER copier",
            "GRANT REPLICATION SLAVE, BACKUP_ADMIN ON *.* TO copier",
            "CREATE DATABASE d",
            "CREATE TABLE d.t (id INT PRIMARY KEY)",
        )
    return source


def test_semisync_replica_acknowledges_every_commit(start_server, tls):
    source = start_source(start_server, "--plugin-load=semisync_source.so")
    replica = start_server("--plugin-load=semisync_replica.so", "--rpl-semi-sync-replica-enabled")
    source.sql("SET GLOBAL rpl_semi_sync_source_enabled = ON")
    replica.sql(
        f"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {source.port}, "
        f"SOURCE_USER = 'copier', SOURCE_SSL = {tls}"
    )
    replica.sql("START REPLICA")
    wait_until(lambda: counter(source, "Rpl_semi_sync_source_clients") == 1)
    with Wire(source) as writer:
        writer.run(*(f"INSERT INTO d.t VALUES ({number})" for number in range(100)))
    assert counter(source, "Rpl_semi_sync_source_yes_tx") == 100
    assert counter(source, "Rpl_semi_sync_source_no_tx") == 0
    wait_until(lambda: replica.sql("SHOW DATABASES LIKE 'd'") and replica.sql("SHOW TABLES IN d"))
    wait_until(lambda: replica.sql("SELECT COUNT(*) FROM d.t") == [(100,)])


def test_clone_copies_a_donor(start_server, tmp_path, tls):
    donor = start_source(start_server, "--plugin-load=mysql_clone.so")
    donor.sql("INSERT INTO d.t VALUES (41), (42)")
    address = f"127.0.0.1:{donor.port}"
    recipient = start_server("--plugin-load=mysql_clone.so", f"--clone-valid-donor-list={address}")
    recipient.sql(
        f"CLONE INSTANCE FROM copier@'127.0.0.1':{donor.port} IDENTIFIED BY '' "
        f"DATA DIRECTORY = '{tmp_path}/copy' REQUIRE {'' if tls else 'NO'} SSL"
    )
    copy = start_server(f"--datadir={tmp_path}/copy")
    assert copy.sql("TABLE d.t") == [(41,), (42,)]
