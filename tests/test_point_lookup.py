"""The lookup shortcut gives the reference server's bytes, and leaves the same traces."""

import os
import random as random_module
from collections import Counter
from contextlib import closing

import lookup_cases as cases
import pytest
from wire import Wire, counter, error_code, query_packet, wait_until

SEEDS = int(os.environ.get("MYSQL_POWER_SEEDS", "100"))
SEEDS_PER_BATCH = 20
STEPS = 150
HITS, FALLBACKS = "Power_point_lookup_hits", "Power_point_lookup_fallbacks"
INSTRUMENT_STAGES = [
    "UPDATE performance_schema.setup_consumers SET enabled = 'YES' WHERE name LIKE '%stages%'",
    "UPDATE performance_schema.setup_instruments SET enabled = 'YES' "
    "WHERE name RLIKE '^stage/sql/(optimizing|statistics|preparing|executing)$'",
]
# What monitoring can read about a session. Another connection asks, so as not to add to it.
COUNTERS = (
    "SELECT variable_name, variable_value FROM performance_schema.status_by_thread "
    "WHERE thread_id = {thread} AND variable_name RLIKE '^(Handler_|Select_|Sort_|Bytes_)'"
)
TRACES = [
    "SELECT variable_name, variable_value FROM performance_schema.status_by_thread "
    "WHERE thread_id = {thread} AND variable_name LIKE 'Last_query%' ORDER BY 1",
    "SELECT rows_sent, rows_examined, no_index_used, warnings, mysql_errno "
    "FROM performance_schema.events_statements_current WHERE thread_id = {thread}",
    "SELECT event_name FROM performance_schema.events_stages_history WHERE thread_id = {thread} "
    "ORDER BY event_id DESC LIMIT 4",
    "SELECT index_name, lock_mode, lock_data FROM performance_schema.data_locks "
    "WHERE thread_id = {thread} AND index_name <> 'GEN_CLUST_INDEX' AND lock_data NOT LIKE '%0x0%' "
    "ORDER BY 1, 2, 3",
]


class Observed(Wire):
    def __init__(self, server):
        for statement in [*INSTRUMENT_STAGES, "DROP DATABASE IF EXISTS d", "CREATE DATABASE d"]:
            server.sql(statement)
        super().__init__(server, database="d")
        self.monitor = server.connect().cursor()
        self.monitor.execute(
            f"SELECT thread_id FROM performance_schema.threads WHERE processlist_id = {self.id}"
        )
        [self.thread] = self.monitor.fetchone()

    def close(self):
        self.monitor.connection.close()
        super().close()

    def _ask(self, question):
        self.monitor.execute(question.format(thread=self.thread))
        return self.monitor.fetchall()

    def _counters(self):
        # The answer is sent before the statement's instrumentation ends.
        ended = "SELECT end_event_id FROM performance_schema.events_statements_current WHERE "
        while self._ask(ended + "thread_id = {thread}") == ((None,),):
            pass
        return Counter({name: int(value) for name, value in self._ask(COUNTERS)})

    def traces(self, method, *arguments, **options):
        before = self._counters()
        getattr(self, method)(*arguments, **options)
        return [self._counters() - before, *map(self._ask, TRACES)]

    def hits(self):
        return self._ask(f"SHOW GLOBAL STATUS LIKE '{HITS}'")


class Pair:
    """Does everything on both servers, and checks that they answer alike."""

    def __init__(self, server, reference):
        self.sessions = [Observed(server), Observed(reference)]
        self.history = []

    def close(self):
        for session in self.sessions:
            session.close()

    def both(self, method, *arguments, **options):
        self.history.append(f"{method} {arguments} {options or ''}")
        ours, theirs = (getattr(s, method)(*arguments, **options) for s in self.sessions)
        assert ours == theirs, "\n".join(self.history)
        return ours

    def check(self, *request, **options):
        hits = self.sessions[0].hits()
        self.both(*request, **options)
        self.both("query", "SHOW WARNINGS")
        # Other plans depend on statistics, which differ between servers. And only a second run is
        # sure not to read the data dictionary, of which each server has cached other parts.
        if self.sessions[0].hits() != hits:
            self.both("traces", *request, **options)
            self.both("query", "SELECT FOUND_ROWS(), ROW_COUNT()")


@pytest.fixture
def pair(server, reference):
    with closing(Pair(server, reference)) as pair:
        yield pair


@pytest.mark.parametrize("batch", range(0, SEEDS, SEEDS_PER_BATCH))
def test_random_lookups_match_reference(server, reference, batch):
    before = counter(server, HITS)
    for seed in range(batch, batch + SEEDS_PER_BATCH):
        with closing(Pair(server, reference)) as pair:
            pair.history.append(f"seed {seed}")
            play(pair, random_module.Random(seed))
    assert counter(server, HITS) > before + STEPS, "the cases hardly reach the shortcut"


def play(pair, random):
    table = cases.random_table(random)
    for statement in table.setup:
        pair.both("query", statement)
    lookups = [cases.random_lookup(random, table) for _ in range(6)]
    prepared = [(lookup, pair.both("prepare", lookup.template)) for lookup in lookups]

    def look_up():
        lookup, statement_id = random.choice(prepared)
        values = cases.random_values(random, table, lookup)
        if statement_id is None or random.random() < 0.3:
            pair.check("query", cases.as_text(lookup, values))
        elif random.random() < 0.03:
            # Stock garbles a plain execution that follows one with a cursor, so prepare anew.
            if statement_id := pair.both("prepare", lookup.template):
                pair.check("execute", statement_id, *values, cursor=True)
        else:
            pair.check("execute", statement_id, *values)

    for _ in range(STEPS):
        dice = random.random()
        if dice < 0.1:
            pair.both("query", random.choice(cases.SESSION_CHANGES))
        elif dice < 0.13:
            enter, leave = random.choice(cases.DETOURS)
            pair.both("query", enter)
            look_up()
            pair.both("query", leave)
        else:
            look_up()


@pytest.fixture
def accounts(pair):
    pair.both(
        "run",
        "CREATE TABLE t (id INT PRIMARY KEY, shop INT UNSIGNED, mail VARCHAR(40), token BINARY(2), "
        "body LONGBLOB, UNIQUE (shop, mail), UNIQUE (token))",
        "INSERT INTO t VALUES (1, 5, 'Ann@example.org', 0x0102, 'one'), (2, 5, 'b', NULL, 'two')",
    )
    return pair


@pytest.mark.parametrize(
    ("where", "values", "rows"),
    [
        ("id = ?", [1], 1),
        ("id = ?", [3], 0),
        ("id = ?", ["1"], 1),
        ("id = ? LIMIT 1", [1], 1),
        ("id = ? FOR UPDATE", [1], 1),
        ("mail = ? AND shop = 5", ["ann@EXAMPLE.org"], 1),
        ("mail = ? AND shop = ?", ["b ", 5], 0),
        ("token = ?", [cases.Binary(b"\x01\x02")], 1),
    ],
)
def test_everyday_lookups_take_the_shortcut(server, accounts, where, values, rows):
    lookup = cases.Lookup(f"SELECT body FROM t WHERE {where}", [])
    statement_id = accounts.both("prepare", lookup.template)
    before = counter(server, HITS)
    packets = accounts.both("execute", statement_id, *values)
    assert len(packets) == 4 + rows
    assert counter(server, HITS) == before + 1
    assert len(accounts.both("query", cases.as_text(lookup, values))) == 4 + rows


def test_text_lookup_takes_the_shortcut(server, accounts):
    before = counter(server, HITS)
    accounts.both("query", "/* app */ SELECT a.body AS b FROM d.t a WHERE `a`.`id` = 2")
    assert counter(server, HITS) == before + 1


@pytest.mark.parametrize("value", [None, 2**31])
def test_value_that_the_column_cannot_hold_falls_back(server, accounts, value):
    statement_id = accounts.both("prepare", "SELECT body FROM t WHERE id = ?")
    before = counter(server, FALLBACKS)
    accounts.both("execute", statement_id, value)
    assert counter(server, FALLBACKS) == before + 1


@pytest.mark.parametrize(
    "expression", ["UNIX_TIMESTAMP('2020-01-01')", "'1x' + 0", "IFNULL(1 / 0, 1)", "'1'", "-1"]
)
def test_constant_expression_is_evaluated_as_often_as_on_reference(pair, expression):
    """For a BIGINT column, resolving turns such an expression into what looks like a literal."""
    pair.both(
        "run",
        "CREATE TABLE t (id BIGINT PRIMARY KEY)",
        "INSERT INTO t VALUES (-1), (1), (1577833200), (1577836800)",
        "SET time_zone = '+00:00'",
    )
    statement = f"SELECT id FROM t WHERE id = {expression}"
    statement_id = pair.both("prepare", statement)
    pair.both("run", "SET time_zone = '+01:00'")
    pair.check("execute", statement_id)
    pair.check("query", statement)


def test_snapshot_hides_later_commits(server, reference, accounts):
    statement_id = accounts.both("prepare", "SELECT body FROM t WHERE id = ?")
    accounts.both("run", "START TRANSACTION WITH CONSISTENT SNAPSHOT")
    for each in (server, reference):
        each.sql("UPDATE d.t SET body = 'new' WHERE id = 1")
    assert b"one" in accounts.both("execute", statement_id, 1)[3]
    accounts.both("run", "COMMIT")
    assert b"new" in accounts.both("execute", statement_id, 1)[3]


@pytest.mark.parametrize("ending", ["timeout", "kill", "commit"])
def test_wait_for_a_row_lock_ends_as_on_reference(server, reference, accounts, ending):
    outcomes = []
    for each, session in zip((server, reference), accounts.sessions):
        with Wire(each, database="d") as holder:
            holder.run("BEGIN", "DELETE FROM t WHERE id = 1")
            session.run(f"SET innodb_lock_wait_timeout = {1 if ending == 'timeout' else 60}")
            session.send(query_packet("SELECT body FROM t WHERE id = 1 FOR UPDATE"))
            plan = None
            if ending != "timeout":
                wait_until(lambda e=each: e.sql("TABLE performance_schema.data_lock_waits"))
                plan = holder.query(f"EXPLAIN FOR CONNECTION {session.id}")
                holder.run("COMMIT" if ending == "commit" else f"KILL QUERY {session.id}")
            outcomes.append((session.response(), plan))
    assert outcomes[0] == outcomes[1]
    assert error_code(outcomes[0][0]) == {"timeout": 1205, "kill": 1317, "commit": None}[ending]


def test_slow_client_does_not_keep_its_read_open(server, accounts):
    session = accounts.sessions[0]
    session.run("UPDATE t SET body = REPEAT('x', 15000000) WHERE id = 1")
    session.send(query_packet("SELECT body FROM t WHERE id = 1"))
    sending = f"SELECT 1 FROM information_schema.processlist WHERE id = {session.id} AND state = "
    wait_until(lambda: server.sql(sending + "'Sending to client'"))
    [(_, _, status)] = server.sql("SHOW ENGINE INNODB STATUS")
    assert "tables in use 1" not in status
    assert len(session.response()[3]) > 15000000
