"""128 connections check every row that they read, while all that can change under them does."""

import itertools
import struct
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from random import Random
from threading import Event

from conftest import FULL, STEADY_SHORTCUTS
from wire import Wire, error_code, shortcut_hits, text_rows, wait_until

SECONDS = 600 if FULL else 10
LEAST_ROUNDS = 12
STALL_SECONDS = 180
# Writers move money within a group, so each group's balances add up to zero.
GROUPS, GROUP_SIZE, HOT_GROUPS = 1000, 6, 20
LOOKUP = "SELECT id, balance, version, seal FROM accounts WHERE id = ?"
TABLE_CHANGES = [
    "ALTER TABLE accounts ADD extra INT DEFAULT 1 FIRST, ALGORITHM INSTANT",
    "ALTER TABLE accounts ADD KEY by_version (version)",
    "FLUSH TABLES accounts",
    "ALTER TABLE accounts DROP extra, ALGORITHM INSTANT",
    "RENAME TABLE accounts TO away, away TO accounts",
    "ALTER TABLE accounts DROP KEY by_version",
    "ALTER TABLE accounts FORCE, LOCK SHARED",
    "ANALYZE TABLE accounts",
]
GRANTS = ["SELECT ON d.accounts", "SELECT ON d.*", "SELECT (id) ON d.accounts"]
DEADLOCK, INTERRUPTED, TABLE_REBUILT, REPREPARE, NO_SUCH_THREAD = 1213, 1317, 1412, 1615, 1094
LOCK_WAIT_TIMEOUT, INTERRUPTED_IN_PRIVILEGE_CHECK = 1205, 3547
DENIED = {1142, 1143}


def seal(key, balance, version):
    return key * 1000003 + balance * 101 + version


class TryAgain(Exception):
    """The statement ended in one of the ways that the disturbances allow."""


class Client(Wire):
    def __init__(self, bank, random, **login):
        super().__init__(bank.server, random.choice(["socket", "socket", "tcp", "tls"]), **login)
        self.socket.settimeout(STALL_SECONDS)
        self.bank, self.random = bank, random
        self._prepared = {}

    def ask(self, template, *values):
        """Returns rows of BIGINTs. Half of the statements are prepared."""
        as_text = self.random.random() < 0.5 or template == "BEGIN"  # It cannot be prepared.
        if as_text:
            packets = self.query(template.replace("?", "{}").format(*values))
        else:
            if not self._prepared.get(template):
                self._prepared[template], packets = self.describe(template)
            if self._prepared[template]:
                packets = self.execute(self._prepared[template], *values)
        error = error_code(packets)
        if error in (DEADLOCK, LOCK_WAIT_TIMEOUT, TABLE_REBUILT, REPREPARE):
            raise TryAgain
        if error in (INTERRUPTED, INTERRUPTED_IN_PRIVILEGE_CHECK) and self.id in self.bank.killed:
            raise TryAgain
        if error in DENIED:
            raise PermissionError(packets[-1])
        assert error is None, (template, values, packets[-1])
        if as_text:
            return [tuple(map(int, row)) for row in text_rows(packets)]
        rows = (packet[2:] for packet in packets if packet.kind == "row")
        return [struct.unpack(f"<{len(row) // 8}q", row) for row in rows]

    def group(self):
        first = GROUP_SIZE * self.random.randrange(self.random.choice([HOT_GROUPS, GROUPS]))
        return range(first, first + GROUP_SIZE)

    def account(self, key, tail=""):
        committed = self.bank.versions[key]
        [(found, balance, version, stored_seal)] = self.ask(LOOKUP + tail, key)
        assert (found, stored_seal) == (key, seal(key, balance, version))
        return balance, version, version >= committed


class Bank:
    def __init__(self, server):
        self.server = server
        self.stop = Event()
        self.rounds = Counter()
        self.last_round = {}
        self.versions = Counter()  # Of each account, no later than the last acknowledged one.
        self.victims, self.killed = [], set()
        self.grant_phase = 3  # Modulo 4: 1 once a GRANT has returned, 3 once a REVOKE has.
        self.table_changes = itertools.cycle(TABLE_CHANGES)
        self.grants = itertools.cycle(GRANTS)
        self.pool_sizes = itertools.cycle([8 << 20, 32 << 20])

    def work(self, role, seed, login):
        random = Random(seed)
        while not self.stop.is_set():
            with Client(self, random, **login) as client:
                if login.get("user") == "teller":
                    self.victims.append(client.id)
                try:
                    self._repeat(role, client)
                except OSError as error:
                    if client.id not in self.killed or type(error) in (
                        TimeoutError,
                        PermissionError,
                    ):
                        raise

    def _repeat(self, role, client):
        while not self.stop.is_set():
            try:
                role(self, client)
                self.rounds[role.__name__] += 1
                self.last_round[role.__name__] = time.monotonic()
            except TryAgain:
                while error_code(client.query("ROLLBACK")) == INTERRUPTED:
                    pass

    def transfer(self, client):
        random, versions = client.random, {}
        client.ask("BEGIN")
        amount = random.randrange(100)
        for key, change in zip(sorted(random.sample(client.group(), 2)), (amount, -amount)):
            balance, version, is_current = client.account(key, " FOR UPDATE")
            assert is_current
            row = balance + change, version + 1, seal(key, balance + change, version + 1)
            if random.random() < 0.5:
                update = "UPDATE accounts SET balance = ?, version = ?, seal = ? WHERE id = ?"
                client.ask(update, *row, key)
            else:  # Rows that change size split and merge pages.
                client.ask("DELETE FROM accounts WHERE id = ?", key)
                insert = (
                    "INSERT INTO accounts (balance, version, seal, id, pad) "
                    "VALUES (?, ?, ?, ?, SPACE(?))"
                )
                client.ask(insert, *row, key, random.randrange(4000))
            versions[key] = version + 1
        if random.random() < 0.1:
            client.ask("ROLLBACK")
        else:
            client.ask("COMMIT")
            dict.update(self.versions, versions)

    def read_latest(self, client):
        assert client.account(client.random.choice(client.group()))[2], "a commit is not seen"

    def read_snapshot(self, client):
        client.ask("BEGIN")
        assert sum(client.account(key)[0] for key in client.group()) == 0
        client.ask("COMMIT")

    def read_range(self, client):
        group = client.group()
        where = "FROM accounts WHERE id BETWEEN ? AND ?"
        [(count, total)] = client.ask(
            f"SELECT COUNT(*), CAST(SUM(balance) AS SIGNED) {where}", group[0], group[-1]
        )
        assert (count, total) == (GROUP_SIZE, 0)
        for rows in (
            client.ask(f"SELECT balance, id {where} ORDER BY balance", group[0], group[-1]),
            client.ask("SELECT balance, id FROM accounts WHERE id IN (?, ?, ?, ?, ?, ?)", *group),
        ):
            balances, keys = zip(*rows)
            assert (sum(balances), sorted(keys)) == (0, list(group))

    def audit(self, client):
        phase, allowed = self.grant_phase, True
        try:
            assert client.ask("SELECT id FROM d.accounts WHERE id = ?", 7) == [(7,)]
        except PermissionError:
            allowed = False
        if phase == self.grant_phase and phase % 2:
            assert allowed == (phase % 4 == 1), "a stale privilege"
            self.rounds["allowed" if allowed else "denied"] += 1

    def reconnect(self, client):
        with Client(self, client.random, user="teller", database="d") as visitor:
            for _ in range(3):
                self.read_latest(visitor)
            visitor.ask("BEGIN")
            visitor.account(visitor.group()[0], " FOR UPDATE")

    def grant_and_revoke(self, client):
        what = next(self.grants)
        for statement in (
            f"GRANT {what} TO auditor, auditors",
            f"REVOKE {what} FROM auditor, auditors",
        ):
            self.grant_phase += 1
            client.run(statement)
            self.grant_phase += 1
            self.stop.wait(0.2)

    def change_table(self, client):
        statement = next(self.table_changes)
        while (error := error_code(client.query(statement))) == DEADLOCK:
            pass
        assert error is None, statement
        self.stop.wait(0.3)

    def kill(self, client):
        victim = client.random.choice(self.victims[-100:] or [0])
        self.killed.add(victim)
        what = client.random.choice(["QUERY", "QUERY", "CONNECTION"])
        assert error_code(client.query(f"KILL {what} {victim}")) in (None, NO_SUCH_THREAD)
        self.stop.wait(0.05)

    def resize_buffer_pool(self, client):
        client.run(f"SET GLOBAL innodb_buffer_pool_size = {next(self.pool_sizes)}")
        status = "SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_resize_status_code'"
        while not self.stop.wait(0.3) and text_rows(client.query(status))[0][1] != b"0":
            pass


TELLER, ROOT = {"user": "teller", "database": "d"}, {"database": "d"}
CONNECTIONS = [
    *[(Bank.transfer, TELLER)] * 24,
    *[(Bank.read_latest, TELLER)] * 36,
    *[(Bank.read_snapshot, TELLER)] * 24,
    *[(Bank.read_range, TELLER)] * 20,
    *[(Bank.audit, {"user": "auditor"})] * 8,
    *[(Bank.audit, {"user": "deputy"})] * 8,
    *[(Bank.reconnect, ROOT)] * 4,
    (Bank.grant_and_revoke, ROOT),
    (Bank.change_table, ROOT),
    (Bank.kill, ROOT),
    (Bank.resize_buffer_pool, ROOT),
]


def test_no_stale_privilege_wrong_row_crash_or_stall(start_server, report):
    server = start_server(
        "--innodb-buffer-pool-size=32M",
        "--innodb-buffer-pool-chunk-size=4M",
        "--max-connections=400",
        # As on stock, only this ends a cycle of waits through FLUSH TABLES and a row lock.
        "--innodb-lock-wait-timeout=2",
        "--skip-log-bin",
    )
    with Wire(server) as admin:
        admin.run(
            "CREATE DATABASE d",
            "CREATE TABLE d.accounts (id BIGINT PRIMARY KEY, balance BIGINT, version BIGINT, "
            "seal BIGINT, pad VARBINARY(4000))",
            f"SET cte_max_recursion_depth = {GROUPS * GROUP_SIZE}",
            "INSERT INTO d.accounts WITH RECURSIVE n (i) AS (SELECT 0 UNION SELECT i + 1 FROM n "
            f"WHERE i < {GROUPS * GROUP_SIZE - 1}) SELECT i, 0, 0, i * {seal(1, 0, 0)}, "
            "SPACE(1500) FROM n",
            "CREATE ROLE auditors",
            "CREATE USER teller, auditor",
            "CREATE USER deputy DEFAULT ROLE auditors",
            "GRANT SELECT, INSERT, UPDATE, DELETE ON d.accounts TO teller",
        )
    bank = Bank(server)
    expected = {role.__name__: LEAST_ROUNDS for role, _ in CONNECTIONS}
    expected |= {"allowed": LEAST_ROUNDS, "denied": LEAST_ROUNDS, "resize_buffer_pool": 2}
    expected |= {"change_table": len(TABLE_CHANGES), "grant_and_revoke": len(GRANTS)}
    end = time.monotonic() + SECONDS
    with ThreadPoolExecutor(len(CONNECTIONS)) as pool:
        workers = [
            pool.submit(bank.work, role, seed, login)
            for seed, (role, login) in enumerate(CONNECTIONS)
        ]
        try:
            while not wait(workers, 0.5, FIRST_EXCEPTION).done:
                behind = [name for name, least in expected.items() if bank.rounds[name] < least]
                if time.monotonic() > end and not behind:
                    break
                oldest = min([end if behind else time.monotonic(), *bank.last_round.values()])
                assert time.monotonic() < oldest + STALL_SECONDS, server.sql("SHOW PROCESSLIST")
        finally:
            bank.stop.set()
    server.check_alive()
    for worker in workers:
        worker.result()

    assert server.sql("CHECK TABLE d.accounts")[0][3] == "OK"
    wait_until(lambda: not server.sql("TABLE performance_schema.data_locks"))
    assert server.sql("SELECT COUNT(*), SUM(balance) FROM d.accounts") == [(GROUPS * GROUP_SIZE, 0)]
    hits = shortcut_hits(server)
    report(f"rounds {dict(sorted(bank.rounds.items()))}; hits {hits}")
    assert [name for name in STEADY_SHORTCUTS if not hits[name]] == []
