"""Real clients and drivers work over each transport, and their lookups take the shortcuts."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import mysql.connector
import pytest
import sbtest_load as load
from conftest import BASEDIR, full_only, needs_sysbench
from wire import TRANSPORTS, counter, shortcut_hits

from mysql_power_bench.tls import make_certificate

CLIENTS = Path(__file__).parent / "clients"
CONNECTOR_J = "com.mysql:mysql-connector-j:9.4.0"
PASSWORD = "secret"
# Every driver does the same for ids 0 to 19: an UPDATE in a transaction, then the lookup twice.
LOOKUP = "SELECT name, body FROM items WHERE id = "
UPDATE = "UPDATE items SET visits = visits + 1 WHERE id = "
IDS = range(20)
ITEMS = {key: (f"größe '{key}' 😀", f"{key:02}" * key**4) for key in IDS[1:]}
HOW_CONNECTED = (
    "SELECT connection_type, variable_value FROM performance_schema.threads, "
    "performance_schema.session_status "
    "WHERE processlist_id = CONNECTION_ID() AND variable_name = 'Compression'"
)


class Route(NamedTuple):
    transport: str
    compressed: bool

    def __str__(self):
        return self.transport + "-compressed" * self.compressed


ROUTES = [Route(transport, compressed) for transport in TRANSPORTS for compressed in (False, True)]


def lookup_hits(server):
    return sum(hits for name, hits in shortcut_hits(server).items() if name.endswith("_lookup"))


def output_of(*command, **options):
    return subprocess.check_output(command, encoding="utf-8", **options)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return tmp_path_factory.mktemp("certificates")


@pytest.fixture(scope="module")
def shop(start_module_server, certificates):
    server = start_module_server(*make_certificate(certificates))
    load.fill(server)
    with server.connect() as connection, connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE shop")
        cursor.execute(
            "CREATE TABLE shop.items (id INT PRIMARY KEY, name VARCHAR(20), body MEDIUMTEXT, "
            "visits INT DEFAULT 0)"
        )
        rows = [(key, *item) for key, item in ITEMS.items()]
        cursor.executemany("INSERT INTO shop.items VALUES (%s, %s, %s, 0)", rows)
        cursor.execute(f"CREATE USER app IDENTIFIED BY '{PASSWORD}'")
        cursor.execute("GRANT ALL ON shop.* TO app")
        cursor.execute("GRANT SELECT ON performance_schema.* TO app")
    return server


@pytest.fixture
def check_driver(shop):
    """Checks the lines that a driver printed, and what it did to the server."""
    shop.sql("UPDATE shop.items SET visits = 0")
    shop.sql("FLUSH PRIVILEGES")  # The next login has to send its password in full.
    before = lookup_hits(shop)

    def check(lines, route):
        kind = {"socket": "Socket", "tcp": "TCP/IP", "tls": "SSL/TLS"}[route.transport]
        assert lines.pop() == f"{kind}\t{'ON' if route.compressed else 'OFF'}"
        assert lines == ["\t".join(item) for item in ITEMS.values() for _ in range(2)]
        assert shop.sql("SELECT DISTINCT visits FROM shop.items") == [(1,)]
        assert lookup_hits(shop) - before >= len(IDS)

    return check


def client_command(program, server, route, user="app"):
    command = [BASEDIR / "bin" / program, "--no-defaults", f"--user={user}"]
    command += ["--default-character-set=utf8mb4", "--get-server-public-key"]
    if route.transport == "socket":
        command += [f"--socket={server.socket}"]
    else:
        command += ["--host=127.0.0.1", f"--port={server.port}"]
    command += [f"--ssl-mode={'REQUIRED' if route.transport == 'tls' else 'DISABLED'}"]
    command += [f"--password={PASSWORD}"] * (user == "app")
    return command + ["--compression-algorithms=zstd"] * route.compressed


@pytest.mark.parametrize("route", ROUTES, ids=str)
def test_mysql_client(shop, check_driver, route):
    script = "".join(f"BEGIN; {UPDATE}{n}; COMMIT; {LOOKUP}{n}; {LOOKUP}{n};\n" for n in IDS)
    command = [*client_command("mysql", shop, route), "--skip-column-names", "shop"]
    check_driver(output_of(*command, input=script + HOW_CONNECTED).splitlines(), route)


@pytest.mark.parametrize("route", ROUTES, ids=str)
def test_mysqldump_restores(shop, route):
    def checksum(database):
        return shop.sql(f"CHECKSUM TABLE {database}.items")[0][1]

    options = ["--single-transaction", "--set-gtid-purged=OFF", "shop"]
    dump = output_of(*client_command("mysqldump", shop, route, "root"), *options)
    shop.sql(f"CREATE DATABASE `{route}`")
    output_of(*client_command("mysql", shop, route, "root"), str(route), input=dump)
    assert checksum(f"`{route}`") == checksum("shop")


@needs_sysbench
@pytest.mark.parametrize("prepared", ["auto", "disable"])
@pytest.mark.parametrize("route", ROUTES, ids=str)
def test_sysbench(shop, certificates, route, prepared):
    options = [f"--mysql-host={'localhost' if route.transport == 'socket' else '127.0.0.1'}"]
    options += [f"--mysql-ssl={'on' if route.transport == 'tls' else 'off'}"]
    options += [f"--mysql-compression={'on' if route.compressed else 'off'}"]
    options += [f"--db-ps-mode={prepared}", "--events=30"]
    hits, handshakes = lookup_hits(shop), counter(shop, "Ssl_finished_accepts")
    output = load.sysbench(shop, "oltp_read_write", "run", *options, cwd=certificates)
    assert re.findall(r"(?:transactions|errors|reconnects): +(\d+)", output) == ["30", "0", "0"]
    assert lookup_hits(shop) - hits >= 250
    assert (counter(shop, "Ssl_finished_accepts") > handshakes) == (route.transport == "tls")


def run_python_driver(connection, prepared):
    def lines(cursor, *statement):
        cursor.execute(*statement)
        return ["\t".join(row) for row in cursor.fetchall()]

    text, lookup, found = connection.cursor(), LOOKUP + "%s", []
    for key in IDS:
        text.execute("BEGIN")
        text.execute(UPDATE + "%s", [key])
        connection.commit()
        found += lines(prepared, lookup, [key]) + lines(text, lookup, [key])
    return found + lines(text, HOW_CONNECTED)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_pymysql(shop, check_driver, transport):
    """It has no compression, and needs another package to send a password over plain TCP."""
    with shop.connect(database="shop", **TRANSPORTS[transport]) as connection:
        check_driver(run_python_driver(connection, connection.cursor()), Route(transport, False))


@pytest.mark.parametrize("route", ROUTES, ids=str)
def test_connector_python(shop, check_driver, route):
    # Over plain TCP it can only log in once the server has cached the password.
    shop.connect("app", password=PASSWORD).close()
    address = {"host": "127.0.0.1", "port": shop.port}
    with mysql.connector.connect(
        user="app",
        password=PASSWORD,
        database="shop",
        autocommit=True,
        ssl_disabled=route.transport != "tls",
        compress=route.compressed,
        **({"unix_socket": shop.socket} if route.transport == "socket" else address),
    ) as connection:
        check_driver(run_python_driver(connection, connection.cursor(prepared=True)), route)


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "lookups"
    output_of("go", "build", "-buildvcs=false", "-o", program, cwd=CLIENTS / "go")
    return program


@full_only
@pytest.mark.parametrize("route", ROUTES, ids=str)
def test_go_driver(shop, go_program, check_driver, route):
    address = (
        f"unix({shop.socket})" if route.transport == "socket" else f"tcp(127.0.0.1:{shop.port})"
    )
    tls = "skip-verify" if route.transport == "tls" else "false"
    source = f"app:{PASSWORD}@{address}/shop?tls={tls}&compress={int(route.compressed)}"
    check_driver(output_of(go_program, source, HOW_CONNECTED).splitlines(), route)


@pytest.fixture(scope="module")
def java_command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    copy = ["dependency:copy", f"-Dartifact={CONNECTOR_J}", f"-DoutputDirectory={folder}"]
    output_of("mvn", "--batch-mode", "--quiet", *copy, cwd=folder)
    output_of("javac", "-d", folder, CLIENTS / "java/Lookups.java")
    return ["java", "-cp", f"{folder}:{folder}/*", "Lookups"]


@full_only
@pytest.mark.parametrize("route", [r for r in ROUTES if r.transport != "socket"], ids=str)
def test_connector_j(shop, java_command, check_driver, route):
    """It has no Unix sockets."""
    url = (
        f"jdbc:mysql://127.0.0.1:{shop.port}/shop?user=app&password={PASSWORD}"
        f"&useServerPrepStmts=true&allowPublicKeyRetrieval=true&useCompression={route.compressed}"
        f"&sslMode={'REQUIRED' if route.transport == 'tls' else 'DISABLED'}"
    )
    lines = output_of(*java_command, url, HOW_CONNECTED, env={**os.environ, "LC_ALL": "C.UTF-8"})
    check_driver(lines.splitlines(), route)
