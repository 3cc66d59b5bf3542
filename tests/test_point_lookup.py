"""Which lookups take the shortcut, and how it waits. test_differential.py has the random cases."""

import pytest
from differential.literals import literal
from wire import Binary, Wire, counter, error_code, query_packet, wait_until

HITS, FALLBACKS = "Power_point_lookup_hits", "Power_point_lookup_fallbacks"


class Pair:
    """Does everything on both servers, and checks that they answer alike."""

    def __init__(self, *sessions):
        self.sessions = sessions

    def both(self, method, *arguments):
        ours, theirs = (getattr(session, method)(*arguments) for session in self.sessions)
        assert ours == theirs
        return ours


@pytest.fixture
def pair(server, reference):
    for each in (server, reference):
        each.sql("DROP DATABASE IF EXISTS d")
        each.sql("CREATE DATABASE d")
    with Wire(server, database="d") as ours, Wire(reference, database="d") as theirs:
        yield Pair(ours, theirs)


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
        ("token = ?", [Binary(b"\x01\x02")], 1),
    ],
)
def test_everyday_lookups_take_the_shortcut(server, accounts, where, values, rows):
    lookup = f"SELECT body FROM t WHERE {where}"
    statement_id = accounts.both("prepare", lookup)
    before = counter(server, HITS)
    packets = accounts.both("execute", statement_id, *values)
    assert len(packets) == 4 + rows
    assert counter(server, HITS) == before + 1
    text = lookup.replace("?", "{}").format(*map(literal, values))
    assert len(accounts.both("query", text)) == 4 + rows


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
