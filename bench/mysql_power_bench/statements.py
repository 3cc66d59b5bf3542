"""How tables and statements are described to the load generator. See bench/loadgen/job.h."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Column:
    """Its value in any row follows from the row's number, so every answer can be predicted."""

    name: str
    definition: str
    kind: str = "text"
    pattern: str = ""  # '#' is a random digit, or byte if binary. '%' is the row's number.
    divisor: int = 1
    modulus: int = 0
    offset: int = 0
    null_every: int = 0
    changing_prefix: int = 0
    salt: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "salt", zlib.crc32(self.name.encode()))


@dataclass(frozen=True)
class Table:
    name: str  # "{table}" stands for its number.
    columns: tuple[Column, ...]
    primary_key: str
    indexes: tuple[str, ...] = ()

    def pick(self, names: str) -> list[Column]:
        by_name = {column.name: column for column in self.columns}
        return list(self.columns) if names == "*" else [by_name[name] for name in names.split()]

    def create_sql(self, number: int) -> str:
        columns = ", ".join(f"{column.name} {column.definition}" for column in self.columns)
        name = self.name.format(table=number)
        return f"CREATE TABLE {name} ({columns}, PRIMARY KEY ({self.primary_key})) ENGINE=InnoDB"

    def index_sql(self, number: int) -> list[str]:
        return [f"ALTER TABLE {self.name.format(table=number)} ADD {i}" for i in self.indexes]


@dataclass(frozen=True)
class Parameter:
    column: Column
    key: int = 0  # Which of the statement's drawn rows gives the value.


@dataclass(frozen=True)
class Statement:
    sql: str
    keys: str = "none"
    parameters: Sequence[Parameter] = ()
    answer: str = "nothing"
    columns: Sequence[Column] = ()
    count: int = 1
    first_row: int = 0
    repeat: int = 1


Event = list[Statement]

BEGIN = Statement("BEGIN")
COMMIT = Statement("COMMIT")


def lookup(table: Table, sql: str, key: str, columns: str) -> Statement:
    """A statement that finds one random row by the columns in `key`."""
    return Statement(
        sql, "random", list(map(Parameter, table.pick(key))), "rows", table.pick(columns)
    )
