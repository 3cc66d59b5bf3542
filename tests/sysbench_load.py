"""sysbench as a source of everyday traffic."""

from mysql_power_bench import processes

TABLES = ["sbtest.sbtest1", "sbtest.sbtest2"]


def sysbench(server, workload, command, *options, cwd=None):
    """It goes through the socket unless the options name another host."""
    login = [f"--mysql-socket={server.socket}", f"--mysql-port={server.port}", "--mysql-user=root"]
    size = [f"--tables={len(TABLES)}", "--table-size=1000", "--time=0"]
    return processes.run(["sysbench", workload, *login, *size, *options, command], cwd=cwd)


def fill(server):
    server.sql("CREATE DATABASE sbtest")
    sysbench(server, "oltp_read_write", "prepare")


def write(server, transactions):
    for mode in ("auto", "disable"):
        options = [f"--events={transactions // 2}", "--threads=4", f"--db-ps-mode={mode}"]
        sysbench(server, "oltp_read_write", "run", *options)


def contents(server):
    return [server.sql(f"TABLE {table} ORDER BY id") for table in TABLES]
