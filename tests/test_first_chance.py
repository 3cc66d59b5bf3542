"""With power_first_chance, a lookup's first answer comes from its short path."""

import pytest
from wire import LongData, Wire, shortcut_hits


@pytest.fixture(scope="module")
def servers(start_module_server, reference):
    both = start_module_server("--power-first-chance"), reference
    for server in both:
        server.sql("CREATE DATABASE d")
        server.sql("CREATE TABLE d.t (name VARCHAR(9) PRIMARY KEY, v INT)")
        server.sql("INSERT INTO d.t VALUES ('a', 1)")
    return both


def prepared(value):
    return lambda session: session.execute(session.prepare("SELECT v FROM t WHERE name = ?"), value)


@pytest.mark.parametrize(
    ("shortcut", "hits", "ask"),
    [
        ("text_lookup", 1, lambda session: session.query("SELECT v FROM t WHERE name = 'a'")),
        ("prepared_lookup", 1, prepared("a")),
        ("prepared_lookup", 0, prepared(LongData(b"a"))),
    ],
)
def test_the_first_answer_and_its_counts_are_the_reference_s(servers, shortcut, hits, ask):
    before, seen = shortcut_hits(servers[0])[shortcut], []
    counts = "SHOW SESSION STATUS WHERE Variable_name RLIKE '^(Com_s|Questions|Handler_read_key)'"
    for server in servers:
        with Wire(server, database="d") as session:
            session.run("FLUSH STATUS")
            seen.append([ask(session), session.query(counts)])
    assert seen[0] == seen[1]
    assert shortcut_hits(servers[0])[shortcut] == before + hits
