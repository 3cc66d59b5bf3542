"""Data moves between stock and patched servers: as a data directory, binary log or replication.

Under ./test.sh --full --arch ppc64le, stock runs on this CPU and patched on POWER.
"""

import re
import subprocess

import pytest
import sbtest_load as load
from conftest import BASEDIR, FULL, REFERENCE, SHORTCUTS, SMALL, full_only
from wire import Wire, error_code, shortcut_hits

from mysql_power_bench.installation import Installation
from mysql_power_bench.server import Server

TRANSACTIONS = 2000 if FULL else 200
BASEDIRS = {"stock": REFERENCE, "patched": BASEDIR}
# Types whose bytes or arithmetic could depend on the CPU: byte order, the sign of char, rounding.
TYPES = (
    "id INT PRIMARY KEY, tiny TINYINT, big BIGINT UNSIGNED, single FLOAT, twice DOUBLE, "
    "exact DECIMAL(30, 10), bits BIT(13), moment DATETIME(6), span TIME(3), choice ENUM('a', 'b'), "
    "latin VARCHAR(20) CHARSET latin1, words TEXT, bytes BLOB, document JSON, place POINT"
)
VALUES = (
    "{n}, -{n}, ~{n}, {n} / 7e0, {n} / 3e0 * 0.1e0 + 0.7e0, -{n} / 7, {n} * 31, "
    "'2001-02-03 04:05:06.789012' + INTERVAL {n} DAY, SEC_TO_TIME(-{n} * 1.001), 1 + {n} % 2, "
    "_latin1 X'E9FF80', REPEAT(_utf8mb4 X'F09F9880', {n}), REPEAT(X'80FF00', {n} * 100), "
    "JSON_OBJECT('n', -{n}, 'third', {n} / 3e0), POINT({n} / 3e0, -{n})"
)

both_ways = pytest.mark.parametrize(
    ("maker", "other"), [("stock", "patched"), ("patched", "stock")]
)


def assert_is(server, kind):
    assert bool(shortcut_hits(server)) == (kind == "patched"), "MYSQL_POWER_REFERENCE must be stock"


def checksums(server, tables=load.TABLES):
    sums = dict(server.sql(f"CHECKSUM TABLE {', '.join(tables)}"))
    assert all(sums.values()), "a table is missing or empty"
    return sums


@full_only
@pytest.mark.parametrize("ending", ["stop", "kill"])
@both_ways
def test_data_directory_goes_there_and_back(tmp_path, maker, other, ending):
    options = [*SMALL, "--innodb-flush-log-at-trx-commit=1"]
    with Server(BASEDIRS[maker], tmp_path, options) as server:
        load.fill(server)
        server.sql("CREATE USER app IDENTIFIED BY 'secret'")
        server.sql("GRANT SELECT ON sbtest.sbtest1 TO app")
        for kind in (other, maker):
            load.write(server, TRANSACTIONS)
            written = load.contents(server), checksums(server)
            with Wire(server) as unfinished:
                unfinished.run("BEGIN", "DELETE FROM sbtest.sbtest1")
                getattr(server, ending)()
            server.installation = Installation.at(BASEDIRS[kind])
            assert_is(server.start(), kind)
            assert (load.contents(server), checksums(server)) == written
            assert {row[3] for row in server.sql(f"CHECK TABLE {', '.join(load.TABLES)}")} == {"OK"}
            with Wire(server, user="app", password="secret") as app:
                assert [error_code(app.query(f"TABLE {t}")) for t in load.TABLES] == [None, 1142]
        errors = re.findall(r"\[ERROR\] \[(\S+)\]", server.error_log.read_text())
        assert set(errors) <= {"MY-012585"}  # No native AIO, as under QEMU.
        assert "upgrad" not in server.error_log.read_text().lower()


@full_only
@both_ways
def test_binary_log_replays_on_the_other_server(start_server, maker, other):
    source, target = (start_server(basedir=BASEDIRS[kind]) for kind in (maker, other))
    assert_is(source, maker)
    assert_is(target, other)
    load.fill(source)
    tables = list(load.TABLES)
    for binlog_format, compressed in [("ROW", 0), ("ROW", 1), ("STATEMENT", 0)]:
        source.sql(f"SET GLOBAL binlog_format = {binlog_format}")
        source.sql(f"SET GLOBAL binlog_transaction_compression = {compressed}")
        load.write(source, 20)
        table = f"sbtest.types_{len(tables)}"
        tables.append(table)
        rows = ", ".join(f"({VALUES.format(n=n)})" for n in range(100))
        source.sql(f"CREATE TABLE {table} ({TYPES})")
        source.sql(f"INSERT INTO {table} VALUES {rows}")
        source.sql(f"UPDATE {table} SET twice = twice * single + twice WHERE tiny < -20")
        source.sql(f"DELETE FROM {table} WHERE id % 7 = 0")
        source.sql("FLUSH BINARY LOGS")

    programs = BASEDIRS[other] / "bin"
    logs = [source.datadir / name for name, *_ in source.sql("SHOW BINARY LOGS")]
    decode = [programs / "mysqlbinlog", "--no-defaults", "--verify-binlog-checksum", *logs]
    replay = [programs / "mysql", "--no-defaults", "--binary-mode", "-uroot", f"-S{target.socket}"]
    subprocess.run(replay, input=subprocess.check_output(decode), check=True)
    assert checksums(target, tables) == checksums(source, tables)


@full_only
def test_stock_starts_despite_a_persisted_switch(start_server):
    server = start_server()
    variable = f"power_{SHORTCUTS[0]}"
    server.sql(f"SET PERSIST {variable} = OFF")
    server.stop()
    server.installation = Installation.at(REFERENCE)
    # Under --no-defaults, a server would not read what was persisted.
    program, _, *options = server.command()
    server.command = lambda: [program, "--defaults-file=/dev/null", *options]
    assert_is(server.start(), "stock")
    assert variable in server.error_log.read_text()
    server.sql(f"RESET PERSIST {variable}")
    assert server.sql("TABLE performance_schema.persisted_variables") == []


@pytest.mark.parametrize(
    "kinds",
    [
        ("patched", "patched", "patched"),
        pytest.param(("stock", "patched"), marks=full_only),
        pytest.param(("patched", "stock"), marks=full_only),
    ],
    ids="-".join,
)
def test_replicas_follow_their_source(start_server, kinds):
    source, *replicas = servers = [start_server(basedir=BASEDIRS[kind]) for kind in kinds]
    for server, kind in zip(servers, kinds):
        assert_is(server, kind)
    for replica in replicas:
        replica.sql(
            f"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {source.port}, "
            "SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1"
        )
        replica.sql("START REPLICA")

    def catch_up():
        [(executed,)] = source.sql("SELECT @@gtid_executed")
        for replica in replicas:
            waited = replica.sql(f"SELECT WAIT_FOR_EXECUTED_GTID_SET('{executed}', 300)")
            assert waited == [(0,)], replica.sql("SHOW REPLICA STATUS")

    load.fill(source)
    catch_up()
    # These sessions stay open, so what they remember meets the applier's rows and DDL.
    lookup = "SELECT * FROM sbtest.sbtest1 WHERE id = ?"
    sessions = [Wire(server) for server in servers]
    prepared = [session.prepare(lookup) for session in sessions]
    for binlog_format in ("ROW", "STATEMENT"):
        for server in servers:
            server.sql("STOP REPLICA SQL_THREAD")
            server.sql(f"SET GLOBAL binlog_format = {binlog_format}")
        for replica in replicas:
            replica.sql("START REPLICA")
        load.write(source, TRANSACTIONS)
        source.sql(f"ALTER TABLE sbtest.sbtest1 ADD after_{binlog_format} INT DEFAULT 1")
        catch_up()
        assert [load.contents(each) for each in replicas] == [load.contents(source)] * len(replicas)
        for key in range(490, 510):
            first, *others = (
                (session.execute(statement_id, key), session.query(lookup.replace("?", str(key))))
                for session, statement_id in zip(sessions, prepared)
            )
            assert others == [first] * len(replicas)
    for session in sessions:
        session.close()
