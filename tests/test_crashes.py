"""No acknowledged commit is lost, and no transaction is half there, after a crash."""

import itertools
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

import pytest
from conftest import FULL
from wire import Wire, error_code, wait_until

ROUNDS = 100 if FULL else 3
WRITERS = 8
DURABLE = ["--innodb-flush-log-at-trx-commit=1", "--sync-binlog=1"]


class Ledger:
    """Each writer's transaction adds an entry, deletes its draft and counts the entry."""

    def __init__(self, server, padding):
        self.server, self.padding = server, padding
        self.acknowledged, self.refused = set(), []
        self._numbers = itertools.count(1)
        with Wire(server) as admin:
            admin.run(
                "CREATE DATABASE d",
                "CREATE TABLE d.entries (id INT PRIMARY KEY, writer INT, pad TEXT, KEY (writer))",
                "CREATE TABLE d.drafts (id INT PRIMARY KEY)",
                "CREATE TABLE d.totals (writer INT PRIMARY KEY, entries INT)",
                *(f"INSERT INTO d.totals VALUES ({writer}, 0)" for writer in range(WRITERS)),
            )
        self.drafted = set()

    def _write(self, session, writer):
        prepared = {}

        def do(template, *values):
            if writer % 2 or template == "BEGIN":  # It cannot be prepared.
                packets = session.query(template.replace("?", "{}").format(*values))
            else:
                prepared[template] = prepared.get(template) or session.prepare(template)
                packets = session.execute(prepared[template], *values)
            if error_code(packets):
                self.refused.append(packets[-1])
                raise ConnectionAbortedError

        with session, suppress(OSError):
            for number in self._numbers:
                do("INSERT INTO drafts VALUES (?)", number)
                self.drafted.add(number)
                do("BEGIN")
                do(f"INSERT INTO entries VALUES (?, ?, '{'x' * self.padding}')", number, writer)
                do("DELETE FROM drafts WHERE id = ?", number)
                do("UPDATE totals SET entries = entries + 1 WHERE writer = ?", writer)
                do("COMMIT")
                self.acknowledged.add(number)

    @contextmanager
    def writing_until_killed(self):
        sessions = [Wire(self.server, database="d") for _ in range(WRITERS)]
        with ThreadPoolExecutor(WRITERS) as pool:
            writers = [pool.submit(self._write, s, writer) for writer, s in enumerate(sessions)]
            try:
                yield
            finally:
                self.server.kill()
        for writer in writers:
            writer.result()

    def wait_for(self, commits):
        goal = len(self.acknowledged) + commits
        wait_until(lambda: len(self.acknowledged) >= goal, seconds=300)

    def check(self):
        sql = self.server.sql
        entries, drafts = (
            {n for (n,) in sql(f"SELECT id FROM d.{t}")} for t in ("entries", "drafts")
        )
        assert self.acknowledged - entries == set()
        assert self.drafted - entries - drafts == set()
        assert entries & drafts == set()
        counted = sql("SELECT writer, COUNT(*) FROM d.entries GROUP BY 1 ORDER BY 1")
        assert counted == sql("SELECT writer, entries FROM d.totals WHERE entries ORDER BY 1")
        assert {row[3] for row in sql("CHECK TABLE d.entries, d.drafts, d.totals")} == {"OK"}
        # A replica would get these same transactions: one for a draft, and one for its entry.
        [(executed,)] = sql("SELECT @@gtid_executed")
        assert int(executed.split(":1-")[1]) == 4 + WRITERS + len(drafts) + 2 * len(entries)


def test_kill_9_under_writes(start_server, report):
    server = start_server(*DURABLE)
    ledger, random = Ledger(server, padding=200), Random(0)
    for _ in range(ROUNDS):
        with ledger.writing_until_killed():
            ledger.wait_for(random.randrange(20, 400))
        server.start()
        ledger.check()
    assert ledger.refused == []
    report(f"{len(ledger.acknowledged)} acknowledged commits kept over {ROUNDS} kills")


@pytest.fixture
def small_disk(tmp_path):
    """A tmpfs in a private namespace: its path there, its path from here, and the way in."""
    mount = tmp_path / "disk"
    mount.mkdir()
    script = 'mount -t tmpfs -o size=320m tmpfs "$0" && echo mounted && read -r _'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, mount]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine allows no mount in a user namespace")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        yield mount, Path(f"/proc/{holder.pid}/root{mount}"), enter


@pytest.mark.parametrize("spare", [0, 3 << 20, 20 << 20] if FULL else [1 << 20])
def test_full_disk(small_disk, start_server, spare):
    mount, outside, enter = small_disk
    server = start_server(*DURABLE, "--user=root")
    ledger = Ledger(server, padding=6000)
    server.stop()
    shutil.copytree(server.datadir, outside, dirs_exist_ok=True)
    server.datadir, server.wrapper = mount, enter
    server.start()
    ballast = outside / "ballast"

    def is_full():
        return "No space left on device" in server.error_log.read_text() or ledger.refused

    with ledger.writing_until_killed():
        ledger.wait_for(20)
        size = shutil.disk_usage(outside).free - spare
        with suppress(OSError):  # The writers may take the last of the space first.
            ballast.write_bytes(bytes(size))
        wait_until(is_full, seconds=300)
    assert shutil.disk_usage(outside).free < 8 << 20
    ballast.unlink()
    server.start()
    ledger.check()
    with ledger.writing_until_killed():
        ledger.wait_for(20)
