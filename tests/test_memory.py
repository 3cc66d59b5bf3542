"""The shortcuts leak nothing, and hold little for each connection."""

import itertools
import resource
import time
from contextlib import ExitStack
from random import Random
from statistics import median

import psutil
import pytest
import sbtest_load as load
from conftest import FULL, REFERENCE, SHORTCUTS, SHORTCUTS_OFF
from wire import COM_RESET_CONNECTION, Wire, counter, error_code, shortcut_hits, wait_until

CHURN_SECONDS, LEAST_ROUNDS = (1800 if FULL else 0), 36
ALLOWED_GROWTH = 3 << 20
CONNECTIONS, STATEMENTS = 1000, 100
MEASURED_CONNECTIONS = CONNECTIONS if FULL else 50
# Freed pages go back to the system at once, so that the resident size shows what is in use.
EXACT_SIZE = {"MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0"}
READS = [
    "SELECT c AS c{} FROM sbtest1 WHERE id = ?",
    "SELECT id, k AS k{}, c, pad FROM sbtest2 WHERE id = ?",
    "SELECT c AS c{} FROM sbtest1 WHERE id BETWEEN ? AND 505",
    "SELECT SUM(k) AS k{} FROM sbtest1 WHERE id BETWEEN ? AND 505",
    "SELECT DISTINCT c AS c{} FROM sbtest2 WHERE id IN (?, 2, 3) ORDER BY c",
]
WRITES = [
    "UPDATE sbtest1 AS s{} SET k = k + 1 WHERE id = ?",
    "DELETE FROM sbtest2 s{} WHERE id = -?",
]


def resident(server):
    return psutil.Process(server.pid).memory_info().rss


def mebibytes(size):
    return f"{size / 2**20:.1f} MiB"


def prepare_and_run(session, template):
    statement_id = session.prepare(template)
    for key in (500, 501, 502):
        assert error_code(session.execute(statement_id, key)) is None
    return statement_id


def visit(server, random):
    with Wire(
        server, random.choice(["socket", "tcp", "tls"]), user="app", database="sbtest"
    ) as app:
        for _ in range(12):
            template = random.choice(READS + WRITES).format(random.randrange(10**6))
            app.run("BEGIN")
            statement_id = prepare_and_run(app, template)
            app.run(*(template.replace("?", str(key)) for key in range(500, 504)), "COMMIT")
            assert error_code(app.query(template.replace("?", "absent")))
            random.choice(
                [
                    lambda: None,
                    lambda: None,
                    lambda: app.deallocate(statement_id),  # noqa: B023
                    lambda: app.command(COM_RESET_CONNECTION),
                    lambda: app.change_user("app", "sbtest"),
                    lambda: server.sql("FLUSH LOCAL TABLES"),
                ]
            )()


def test_size_is_flat_under_churn(start_server, report):
    # Stock's own buffers are small or off, so that they have filled by the end of the warm-up.
    server = start_server(
        "--innodb-buffer-pool-size=5M",
        "--innodb-log-buffer-size=1M",
        "--performance-schema-digests-size=200",
        "--skip-log-bin",
        env=EXACT_SIZE,
    )
    load.fill(server)
    with Wire(server) as admin:
        admin.run("CREATE ROLE r", "CREATE USER app DEFAULT ROLE r", "GRANT ALL ON sbtest.* TO r")
        admin.run("GRANT SELECT ON sbtest.sbtest1 TO app")
    random, sizes = Random(0), []
    end = time.monotonic() + CHURN_SECONDS
    with Wire(server, database="sbtest") as stayer:
        while len(sizes) < LEAST_ROUNDS or time.monotonic() < end:
            for _ in range(4):
                visit(server, random)
            for number in range(40):
                template = random.choice(READS).format(f"{len(sizes)}_{number}")
                stayer.deallocate(prepare_and_run(stayer, template))
                stayer.run(*(template.replace("?", str(key)) for key in range(500, 503)))
            stayer.run(f"ALTER TABLE sbtest1 COMMENT '{len(sizes)}'", "FLUSH PRIVILEGES")
            wait_until(lambda: counter(server, "Threads_connected") == 2)
            sizes.append(resident(server))
    sixth = len(sizes) // 6
    early, late = median(sizes[2 * sixth : 3 * sixth]), median(sizes[-sixth:])
    report(f"{mebibytes(early)} after warm-up, {mebibytes(late)} after {len(sizes)} rounds")
    assert late - early < ALLOWED_GROWTH, list(map(mebibytes, sizes[:: max(sixth // 3, 1)]))
    assert sum(map(bool, shortcut_hits(server).values())) > len(SHORTCUTS) / 2


@pytest.fixture
def many_files():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2 * CONNECTIONS), limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def size_with_prepared_statements(server):
    """The quick size measures fewer connections, and scales up what they add."""
    load.fill(server)
    with ExitStack() as sessions:

        def connect():
            session = sessions.enter_context(Wire(server, database="sbtest"))
            for number, template in zip(range(STATEMENTS), itertools.cycle(READS)):
                prepare_and_run(session, template.format(number))

        connect()
        first = resident(server)
        for _ in range(MEASURED_CONNECTIONS - 1):
            connect()
        assert counter(server, "Prepared_stmt_count") == MEASURED_CONNECTIONS * STATEMENTS
        added = resident(server) - first
    server.kill()
    return first + added * (CONNECTIONS - 1) / (MEASURED_CONNECTIONS - 1)


def test_prepared_statements_take_at_most_5_percent_more(many_files, start_server, report):
    options = [
        f"--max-connections={CONNECTIONS + 10}",
        f"--max-prepared-stmt-count={CONNECTIONS * STATEMENTS}",
    ]
    ours = size_with_prepared_statements(start_server(*options, env=EXACT_SIZE))
    theirs = size_with_prepared_statements(
        start_server(*options, *SHORTCUTS_OFF, basedir=REFERENCE, env=EXACT_SIZE)
    )
    report(
        f"{mebibytes(ours)} against {mebibytes(theirs)} ({ours / theirs - 1:+.1%}), "
        f"from {MEASURED_CONNECTIONS} connections"
    )
    assert ours <= 1.05 * theirs
