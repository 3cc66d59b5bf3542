"""Many clients at once, which crashed the POWER server of 2014 although its suite passed.

The clients are this machine's own sysbench, and the server's own mysqlslap.
"""

import re

import sbtest_load as load
from conftest import BASEDIR, FULL, needs_sysbench
from wire import counter

from mysql_power_bench import processes

TRANSACTIONS = 5000 if FULL else 200
CLIENTS = 128
ROUNDS = 100 if FULL else 5


def assert_sound(server, tables):
    assert {row[3] for row in server.sql(f"CHECK TABLE {', '.join(tables)}")} == {"OK"}


@needs_sysbench
def test_sysbench_reads_and_writes_over_tcp(server):
    load.fill(server)
    before, commits = load.contents(server), counter(server, "Com_commit")
    options = ["--mysql-host=127.0.0.1", "--threads=16", f"--events={TRANSACTIONS}"]
    output = load.sysbench(server, "oltp_read_write", "run", *options, "--rand-type=uniform")
    assert re.findall(r"(?:transactions|reconnects): +(\d+)", output) == [str(TRANSACTIONS), "0"]
    assert counter(server, "Com_commit") - commits == TRANSACTIONS
    # A transaction puts back the row that it deletes.
    for old, new in zip(before, load.contents(server)):
        assert [row[0] for row in new] == [row[0] for row in old]
        assert new != old
    assert_sound(server, load.TABLES)


def test_mysqlslap_with_128_clients_loses_no_write(server):
    server.sql("CREATE DATABASE slap")
    server.sql("CREATE TABLE slap.total (id INT PRIMARY KEY, visits INT) SELECT 1 id, 0 visits")
    server.sql("CREATE TABLE slap.visits (id SERIAL, client BIGINT, KEY (client))")
    queries = [
        "INSERT INTO visits (client) VALUES (CONNECTION_ID())",
        "UPDATE total SET visits = visits + 1 WHERE id = 1",
        "SELECT visits FROM total WHERE id = 1",
    ]
    command = [BASEDIR / "bin/mysqlslap", "--no-defaults", "-uroot", f"-S{server.socket}"]
    command += ["--create-schema=slap", f"--concurrency={CLIENTS}", "--delimiter=;"]
    processes.run([*command, f"--query={';'.join(queries * ROUNDS)}"], timeout=1800)
    # mysqlslap exits with 0 even if a client's query fails.
    visits = server.sql("SELECT COUNT(*) FROM slap.visits GROUP BY client")
    assert visits == [(ROUNDS,)] * CLIENTS
    assert server.sql("SELECT visits FROM slap.total") == [(CLIENTS * ROUNDS,)]
    assert_sound(server, ["slap.total", "slap.visits"])
