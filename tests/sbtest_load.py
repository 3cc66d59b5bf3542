"""Everyday traffic on sysbench's tables. Our own generator sends it, as POWER has no sysbench."""

import itertools

from mysql_power_bench import processes
from mysql_power_bench.driver import Login, Turn
from mysql_power_bench.native import Native
from mysql_power_bench.plan import Case, Dataset, Plan
from mysql_power_bench.topology import Topology

TABLES = ["sbtest.sbtest1", "sbtest.sbtest2"]
ROWS = 1000
PATIENCE = 1800
seeds = itertools.count(1)


def sysbench(server, workload, command, *options, cwd=None):
    """It goes through the socket unless the options name another host."""
    login = [f"--mysql-socket={server.socket}", f"--mysql-port={server.port}", "--mysql-user=root"]
    size = [f"--tables={len(TABLES)}", f"--table-size={ROWS}", "--time=0"]
    return processes.run(["sysbench", workload, *login, *size, *options, command], cwd=cwd)


def generator(server, case):
    plan = Plan("", (), Dataset(len(TABLES), ROWS), (case,), "", "none", 1, 1, 1)
    login = Login("root", "", "sbtest", port=server.port, socket=server.socket)
    return Native(plan, server.datadir.parent), login


def fill(server):
    server.sql("CREATE DATABASE sbtest")
    driver, login = generator(server, Case("fill", "read_write", 1))
    driver.load(login)


def run(server, workload, connections, events, protocol="prepared"):
    case = Case(workload, workload, connections, protocol=protocol)
    driver, login = generator(server, case)
    placement = Topology.read().place("none", connections)
    turn = Turn(case, login, placement, server.pid, PATIENCE, events, next(seeds))
    assert driver.run(turn).totals.events == events


def write(server, transactions):
    for protocol in ("prepared", "text"):
        run(server, "read_write", 4, transactions // 2, protocol)


def contents(server):
    return [server.sql(f"TABLE {table} ORDER BY id") for table in TABLES]
