"""The memory of text lookups is bounded, and whoever watches statements still sees them all."""

from contextlib import ExitStack

import pytest
from conftest import USAGE
from wire import Wire, counter, error_code, wait_until

MIB = 2**20
# Near the longest statement that is kept, so that few of them fill a cache.
FILLER = "x" * 7000


def lookup(shape, key=1):
    return f"SELECT /* {shape} {FILLER} */ v FROM d.t WHERE id = {key}"


@pytest.fixture
def loaded(start_server):
    server = start_server()
    server.sql("CREATE DATABASE d")
    server.sql("CREATE TABLE d.t (id INT PRIMARY KEY, v INT)")
    server.sql("INSERT INTO d.t VALUES (1, 10), (2, 20)")
    return server


def cache_bytes(server):
    [(used,)] = server.sql(
        "SELECT current_number_of_bytes_used FROM performance_schema."
        "memory_summary_global_by_event_name WHERE event_name = 'memory/sql/power::Text_cache'"
    )
    return used


def test_a_session_keeps_about_a_mebibyte_and_goes_on_learning(loaded):
    with Wire(loaded) as session:
        most = 0
        for batch in range(25):
            session.run(*(lookup((batch, shape)) for shape in range(20)))
            most = max(most, cache_bytes(loaded))
        assert MIB / 2 < most < 2 * MIB
        session.run(lookup("new", 1), lookup("new", 2))
        assert counter(loaded, "Power_text_lookup_hits") == 1
    wait_until(lambda: cache_bytes(loaded) == 0)


@pytest.mark.skipif("-asan" in USAGE, reason="under ASan each object has a header of its own")
def test_all_sessions_together_keep_about_64_mebibytes(loaded):
    with ExitStack() as sessions:
        for _ in range(120):
            sessions.enter_context(Wire(loaded)).run(*map(lookup, range(90)))
        assert 60 * MIB < cache_bytes(loaded) < 66 * MIB


def test_a_rewrite_rule_applies_to_a_text_that_was_learnt_before(loaded, basedir):
    with Wire(loaded) as session:
        session.run("SELECT v FROM d.t WHERE id = 1", "SELECT v FROM d.t WHERE id = 2")
        assert counter(loaded, "Power_text_lookup_hits") == 1
        script = (basedir / "share/install_rewriter.sql").read_text()
        loaded.sql("CREATE DATABASE query_rewrite")
        loaded.sql(script[script.index("CREATE TABLE") :].split(";")[0])
        loaded.sql(
            "INSERT INTO query_rewrite.rewrite_rules (pattern, replacement) "
            "VALUES ('SELECT v FROM d.t WHERE id = ?', 'SELECT v + 1 FROM d.t WHERE id = ?')"
        )
        loaded.sql("INSTALL PLUGIN rewriter SONAME 'rewriter.so'")
        loaded.sql("CREATE FUNCTION load_rewrite_rules RETURNS STRING SONAME 'rewriter.so'")
        loaded.sql("SELECT load_rewrite_rules()")
        loaded.sql("REVOKE SKIP_QUERY_REWRITE ON *.* FROM root@localhost")
        assert b"\x0221" in session.query("SELECT v FROM d.t WHERE id = 2")


def test_an_hourly_limit_counts_repeated_lookups(loaded):
    loaded.sql("CREATE USER limited WITH MAX_QUERIES_PER_HOUR 10")
    loaded.sql("GRANT SELECT ON d.* TO limited")
    with Wire(loaded, user="limited") as session:
        codes = [error_code(session.query("SELECT v FROM d.t WHERE id = 1")) for _ in range(11)]
    assert (codes[0], codes[-1]) == (None, 1226)


@pytest.mark.parametrize(
    ("condition", "change"),
    [
        ("DAYNAME('2020-01-01') = 'Wednesday'", "SET lc_time_names = 'de_DE'"),
        ("CURRENT_ROLE() <> 'NONE'", "SET ROLE NONE"),
    ],
)
def test_a_condition_that_was_true_once_is_evaluated_again(loaded, condition, change):
    with Wire(loaded) as session:
        session.run("CREATE ROLE r", "GRANT r TO root@localhost", "SET ROLE r")
        text = f"SELECT v FROM d.t WHERE id = 1 AND {condition}"
        assert b"\x0210" in session.query(text)
        session.run(change)
        assert b"\x0210" not in session.query(text)


def test_logging_to_a_table_does_not_use_the_previous_statement(loaded):
    """The text of a long lookup overwrites the memory that held the statement before it."""
    loaded.sql("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
    with Wire(loaded) as session:
        for length in range(200, 7800, 200):
            text = f"SELECT v FROM d.t WHERE id = 1 /* {'x' * length} */"
            session.run(text, "SELECT 1", text)
    assert counter(loaded, "Power_text_lookup_hits") == 38
