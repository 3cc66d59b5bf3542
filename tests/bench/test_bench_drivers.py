"""The load generator and sysbench, each on a real server."""

import math
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from bench_helpers import wait_for
from conftest import needs_sysbench

from mysql_power_bench import paths, sbtest, workloads
from mysql_power_bench.driver import Login, Turn
from mysql_power_bench.errors import BenchError
from mysql_power_bench.native import Native
from mysql_power_bench.plan import Case, Dataset, Plan
from mysql_power_bench.sysbench import Sysbench
from mysql_power_bench.topology import Topology

ROWS = 300
PROTOCOLS = pytest.mark.parametrize("protocol", ["prepared", "text"])
COUNTERS = ("select", "update", "delete", "insert", "begin", "commit")


class Bench:
    """A driver with tables of its own."""

    def __init__(self, server, folder, *names, kind=Native, rows=ROWS, tables=1, **plan):
        self.server = server
        self.database = f"bench_{time.monotonic_ns()}"
        server.sql(f"CREATE DATABASE {self.database}")
        self.login = Login("root", "", self.database, port=server.port, socket=server.socket)
        cases = tuple(Case(name, name, 2) for name in names)
        plan = Plan("", (), Dataset(tables, rows), cases, "", "none", 1, 1, 1, **plan)
        self.driver = kind(plan, folder)
        self.driver.load(self.login)

    def run(self, name, connections=2, seconds=600, events=30, login=None, **case):
        placement = Topology.read().place("none", connections)
        case = Case(name, name, connections, **case)
        turn = Turn(case, login or self.login, placement, self.server.pid, seconds, events)
        return self.driver.run(turn).totals

    def sql(self, statement):
        return self.server.sql(statement.format(self.database))

    def counted(self, name, **arguments):
        """The totals of a run, and the statements of each kind that the server saw."""

        def read():
            status = dict(self.server.sql("SHOW GLOBAL STATUS LIKE 'Com%'"))
            return {kind: int(status[f"Com_{kind}"]) for kind in (*COUNTERS, "stmt_execute")}

        before, totals = read(), self.run(name, **arguments)
        return totals, {kind: count - before[kind] for kind, count in read().items()}


def blocked(server):
    waiting = "SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE '%lock%'"
    return server.sql(waiting)[0][0]


@needs_sysbench
@PROTOCOLS
def test_both_drivers_send_the_same_statements(server, tmp_path, protocol):
    names = [name for name in workloads.NAMES if name not in ("lookups", "join", "table_scan")]
    native, sysbench = (Bench(server, tmp_path, *names, kind=kind) for kind in (Native, Sysbench))
    for name in names:
        totals, ours = native.counted(name, connections=1, events=5, protocol=protocol)
        their_totals, theirs = sysbench.counted(name, connections=1, events=5, protocol=protocol)
        assert totals.events == 5
        assert totals.queries == sum(ours[kind] for kind in COUNTERS) == their_totals.queries
        assert [ours[kind] for kind in COUNTERS] == [theirs[kind] for kind in COUNTERS], name
        assert (ours["stmt_execute"] > 0) == (protocol == "prepared")
    # What all those writes left is still predicted.
    for range_size in (100, 250):  # Short and long answers are read in different ways.
        assert native.run("read_only", protocol=protocol, range_size=range_size).events == 30


@PROTOCOLS
def test_lookups_find_their_rows_in_every_table(server, tmp_path, protocol):
    bench = Bench(server, tmp_path, "lookups", tables=2)
    totals, seen = bench.counted("lookups", events=300, protocol=protocol)
    assert seen["select"] + seen["begin"] + seen["commit"] == totals.queries
    assert seen["begin"] > 0
    bench.sql("UPDATE {}.customers2 SET phone = '' WHERE phone IS NULL")
    with pytest.raises(BenchError, match=r"wrong answer to .*customers2"):
        bench.run("lookups", events=3000, protocol=protocol)


@PROTOCOLS
@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("point_select", "UPDATE {}.sbtest1 SET c = CONCAT('x', MID(c, 2))", "not in the row"),
        ("point_select", "UPDATE {}.sbtest1 SET id = id + 1 ORDER BY id DESC", "wrong answer"),
        ("hot_points", "DELETE FROM {}.sbtest1 WHERE id = 200", "99 rows instead of 100"),
        ("join", "DELETE FROM {}.sbtest1 WHERE id = 150", "99 rows instead of 100"),
        ("table_scan", "DELETE FROM {}.sbtest1 WHERE id = 150", "99 rows instead of 100"),
        ("read_only", "UPDATE {}.sbtest1 SET k = k + 1", r"SUM\(k\).* instead of"),
        ("update_index", "DELETE FROM {}.sbtest1", "0 rows changed instead of 1"),
        ("point_select", "DROP TABLE {}.sbtest1", "doesn't exist"),
    ],
)
def test_a_wrong_answer_ends_the_run(server, tmp_path, protocol, name, damage, message):
    bench = Bench(server, tmp_path, name)
    bench.sql(damage)
    with pytest.raises(BenchError, match=message):
        bench.run(name, protocol=protocol)


@PROTOCOLS
def test_a_lost_connection_ends_the_run(server, tmp_path, protocol):
    bench = Bench(server, tmp_path, "update_one")
    waiting = "SELECT id FROM information_schema.processlist WHERE state = 'updating'"
    with ThreadPoolExecutor() as pool, bench.login.connect() as holder:
        holder.begin()
        holder.query("DELETE FROM sbtest1")
        run = pool.submit(bench.run, "update_one", 1, protocol=protocol)
        wait_for(lambda: server.sql(waiting))
        server.sql(f"KILL {server.sql(waiting)[0][0]}")
        with pytest.raises(BenchError, match=r"UPDATE sbtest1 .*: error \d+"):
            run.result(60)


def test_answers_are_still_checked_after_writes(server, tmp_path):
    bench = Bench(server, tmp_path, "delete")
    bench.run("update_inlist")
    bench.run("delete")
    bench.run("random_points")
    bench.sql("UPDATE {}.sbtest1 SET c = CONCAT(LEFT(c, 118), 'x')")
    with pytest.raises(BenchError, match="not in the row"):
        bench.run("random_points")


@pytest.mark.parametrize("rows_per_answer", [1, 250])
@pytest.mark.parametrize("transport", ["socket", "tcp", "tls"])
def test_every_connection_has_a_query_under_way(
    server, tmp_path, monkeypatch, transport, rows_per_answer
):
    statement = sbtest.select_list(rows_per_answer)
    monkeypatch.setattr(sbtest, "point_select", lambda repeat=1: statement)
    bench = Bench(server, tmp_path, "point_select")
    security = "SSL" if transport == "tls" else "NONE"
    server.sql(f"CREATE USER IF NOT EXISTS {transport}_user REQUIRE {security}")
    bench.sql(f"GRANT SELECT ON {{}}.* TO {transport}_user")
    socket = server.socket if transport == "socket" else ""
    login = replace(bench.login, user=f"{transport}_user", socket=socket, tls=transport == "tls")
    with ThreadPoolExecutor() as pool, bench.login.connect() as holder:
        holder.query("LOCK TABLES sbtest1 WRITE")
        run = pool.submit(bench.run, "point_select", 20, events=100, login=login, protocol="text")
        wait_for(lambda: run.done() or blocked(server) == 20)
    assert run.result().queries == 100


def test_at_a_fixed_rate_a_stall_counts_against_every_event_that_fell_due(server, tmp_path):
    bench = Bench(server, tmp_path, "point_select")

    def stalled(**arguments):
        with ThreadPoolExecutor() as pool, bench.login.connect() as holder:
            holder.query("LOCK TABLES sbtest1 WRITE")
            run = pool.submit(bench.run, "point_select", 1, protocol="text", **arguments)
            wait_for(lambda: run.done() or blocked(server))
            time.sleep(0.6)
        return run.result()

    # 200 events fall due in 0.2 s, and each waits for at least the rest of the stall.
    assert stalled(events=200, rate=1000).latency_ms["50"] >= 400
    closed_loop = stalled(events=200).latency_ms
    assert closed_loop["50"] < 400 < closed_loop["100"]
    cut_short = stalled(seconds=0.5, events=0, rate=1000)
    assert (cut_short.events, cut_short.backlog) == (1, 499)
    assert cut_short.latency_ms["50"] >= 300


def test_a_fixed_rate_holds_the_client_back(server, tmp_path):
    totals = Bench(server, tmp_path, "point_select").run("point_select", 8, 0.5, 0, rate=200)
    assert totals.events + totals.backlog == 100
    assert totals.seconds >= 0.5


@pytest.mark.parametrize(("distribution", "share"), [("uniform", 0.2), ("pareto", 0.8)])
def test_keys_follow_their_distribution(server, tmp_path, distribution, share):
    bench = Bench(server, tmp_path, "update_index", busy_poll=True)
    bench.sql("UPDATE {}.sbtest1 SET k = 0")
    bench.run("update_index", events=500, distribution=distribution)
    [(low, every)] = bench.sql(f"SELECT SUM(k * (id <= {ROWS // 5})), SUM(k) FROM {{}}.sbtest1")
    assert every == 500
    assert float(low / every) == pytest.approx(share, abs=0.06)


def test_deadlocks_are_counted_and_retried(server, tmp_path):
    totals = Bench(server, tmp_path, "write_only", rows=3).run("write_only", 4, events=100)
    assert totals.events == 100
    assert totals.deadlocks > 0


def test_percentiles_match_those_of_the_sorted_values(tmp_path):
    source = paths.REPOSITORY / "tests/bench/percentiles.cc"
    program = tmp_path / "percentiles"
    subprocess.run(["g++", "-std=c++17", f"-I{paths.BENCH}", source, "-o", program], check=True)
    generator = random.Random(1)
    for count in (1, 2, 10, 1000, 20_000):
        values = sorted(int(2 ** generator.uniform(0, 50)) for _ in range(count))
        text = " ".join(map(str, values))
        answer = subprocess.run([program], input=text, text=True, capture_output=True, check=True)
        found_values = answer.stdout.split()
        assert len(found_values) == 4
        for per_mille, found in zip((500, 990, 999, 1000), found_values):
            exact = values[math.ceil(per_mille * count / 1000) - 1]
            assert exact <= int(found) <= exact * (1 + 1 / 256)
