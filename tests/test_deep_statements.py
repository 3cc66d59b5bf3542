"""A deeply nested statement works or is refused, however the compiler lays out the stack."""

import pymysql
import pytest
from conftest import REFERENCE, full_only

TOO_DEEP = {1064, 1436, 3157, 3950}
SHAPES = {
    "sum": lambda depth: "n" + " + n" * depth,
    "decimal": lambda depth: "d" + " - d" * depth,
    "if": lambda depth: "IF(n > 1, 0, " * depth + "n" + ")" * depth,
    "concat": lambda depth: "CONCAT(" * depth + "s" + ", '')" * depth,
    "date": lambda depth: "w" + " + INTERVAL n SECOND" * depth,
    "json-extract": lambda depth: "JSON_EXTRACT(" * depth + "j" + ", '$')" * depth,
    "json-object": lambda depth: "JSON_OBJECT(s, " * depth + "n" + ")" * depth + " IS NULL",
    "conv": lambda depth: "CONV(" * depth + "n" + ", 10, 10)" * depth,
    "case": lambda depth: "CASE WHEN n THEN " * depth + "n" + " END" * depth,
}
CRASH_STOCK = {"json-object"}


def start(start_module_server, **arguments):
    server = start_module_server(**arguments)
    server.sql("CREATE DATABASE d")
    server.sql(
        "CREATE TABLE d.t (n INT PRIMARY KEY, d DECIMAL(9, 2), s CHAR(9), w DATETIME, j JSON)"
    )
    server.sql("INSERT INTO d.t VALUES (1, 1, 'a', NOW(), '1'), (2, 2, 'b', NOW(), '1')")
    return server


@pytest.fixture(scope="module")
def server(start_module_server):
    return start(start_module_server)


@pytest.fixture(scope="module")
def reference(start_module_server):
    return start(start_module_server, basedir=REFERENCE)


def greatest_depth(server, shape):
    works, fails = 0, 40000
    while fails - works > works / 50 + 1:
        depth = (works + fails) // 2
        try:
            server.sql(f"SELECT 1 FROM d.t WHERE {SHAPES[shape](depth)}")
            works = depth
        except pymysql.Error as error:
            assert error.args[0] in TOO_DEEP, f"at depth {depth}"
            fails = depth
    return works


@pytest.mark.parametrize("shape", SHAPES)
def test_no_depth_crashes_the_server(server, shape):
    assert 300 < greatest_depth(server, shape) < 30000


@full_only
@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape not in CRASH_STOCK])
def test_stocks_depth_is_reached(server, reference, report, shape):
    ours, theirs = greatest_depth(server, shape), greatest_depth(reference, shape)
    report(f"{ours} levels, against {theirs}")
    assert ours >= 0.95 * theirs
