"""sysbench's table and statements, for the load generator."""

from __future__ import annotations

from dataclasses import replace

from .statements import Column, Event, Parameter, Statement, Table, lookup

_GROUP = "#" * 11
_ID = Column("id", "INTEGER NOT NULL AUTO_INCREMENT", "sequence")
_C = Column(
    "c", "CHAR(120) NOT NULL DEFAULT ''", pattern="-".join([_GROUP] * 10), changing_prefix=11
)
_PAD = Column("pad", "CHAR(60) NOT NULL DEFAULT ''", pattern="-".join([_GROUP] * 5))
_RANGE_ENDS = (Parameter(_ID, 0), Parameter(_ID, 1))

# What bench/micro/echo_server.cc answers with.
ECHOED = Column("c", _C.definition, pattern="0" * len(_C.pattern))


def table(rows: int) -> Table:
    k = Column("k", "INTEGER NOT NULL DEFAULT 0", "random_integer", modulus=rows, offset=1)
    return Table("sbtest{table}", (_ID, k, _C, _PAD), "id", ("KEY k (k)",))


def point_select(repeat: int = 1) -> Statement:
    return replace(
        lookup(table(1), "SELECT c FROM sbtest{table} WHERE id=?", "id", "c"), repeat=repeat
    )


def reads(rows: int, range_size: int) -> Event:
    """The 14 selects of a read-only transaction."""

    def scan(what: str, column: str, answer: str, order: str = "") -> Statement:
        sql = f"SELECT {what} FROM sbtest{{table}} WHERE id BETWEEN ? AND ?{order}"
        return Statement(sql, "range", _RANGE_ENDS, answer, table(rows).pick(column), range_size)

    return [
        point_select(repeat=10),
        scan("c", "c", "rows"),
        scan("SUM(k)", "k", "sum"),
        scan("c", "c", "sorted_rows", " ORDER BY c"),
        scan("DISTINCT c", "c", "sorted_rows", " ORDER BY c"),
    ]


def join(range_size: int) -> Statement:
    sql = (
        "SELECT b.c FROM sbtest{table} a JOIN sbtest{table} b ON b.id = a.id AND b.k = a.k "
        "WHERE a.id BETWEEN ? AND ?"
    )
    return Statement(sql, "range", _RANGE_ENDS, "rows", [_C], range_size)


def table_scan(range_size: int) -> Statement:
    """The sum keeps the server from using the key."""
    sql = "SELECT c FROM sbtest{table} WHERE id + 0 BETWEEN ? AND ?"
    return Statement(sql, "range", _RANGE_ENDS, "rows", [_C], range_size)


def _write(sql: str, *columns: Column) -> Statement:
    return Statement(sql, "random", list(map(Parameter, columns)), "changed_rows")


UPDATE_INDEX = _write("UPDATE sbtest{table} SET k=k+1 WHERE id=?", _ID)
UPDATE_NON_INDEX = _write("UPDATE sbtest{table} SET c=? WHERE id=?", _C, _ID)
DELETE = _write("DELETE FROM sbtest{table} WHERE id=?", _ID)


def insert(rows: int) -> Statement:
    sql = "INSERT INTO sbtest{table} (id, k, c, pad) VALUES (0, ?, ?, ?)"
    return _write(sql, *table(rows).pick("k c pad"))


def writes(rows: int) -> Event:
    """The four writes of a read-write transaction."""
    sql = "INSERT INTO sbtest{table} (id, k, c, pad) VALUES (?, ?, ?, ?)"
    put_back = replace(_write(sql, *table(rows).columns), keys="previous")
    return [UPDATE_INDEX, UPDATE_NON_INDEX, DELETE, put_back]


def select_list(size: int, first_row: int = 0) -> Statement:
    """The rows are random, or those from `first_row`."""
    sql = f"SELECT c FROM sbtest{{table}} WHERE id IN ({','.join('?' * size)})"
    ids = [Parameter(_ID, key) for key in range(size)]
    return Statement(sql, "fixed" if first_row else "random", ids, "rows", [_C], size, first_row)


def update_list(size: int) -> Statement:
    """Sets c of each row to the same expression of the row's c.

    With a literal, as sysbench sends, later answers could no longer be predicted.
    """
    sql = (
        f"UPDATE sbtest{{table}} SET c=CONCAT(?, SUBSTRING(c, {_C.changing_prefix + 1})) "
        f"WHERE id IN ({','.join('?' * size)})"
    )
    prefix = Parameter(replace(_C, pattern=_GROUP))
    ids = select_list(size).parameters
    return Statement(sql, "random", [prefix, *ids], "changed_rows", count=size)
