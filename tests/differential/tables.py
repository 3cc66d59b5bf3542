"""Seeded tables and their rows."""

from typing import NamedTuple

from wire import Binary, Unsigned

from .literals import literal
from .monitor import DEEP_ROWS

INTEGER_BITS = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "BIGINT": 64}
COLLATIONS = [
    "utf8mb4_0900_ai_ci",
    "utf8mb4_0900_bin",
    "utf8mb4_bin",
    "utf8mb4_general_ci",
    "utf8mb3_general_ci",
    "latin1_swedish_ci",
    "latin1_german2_ci",
    "utf16_general_ci",
    "ucs2_bin",
    "gbk_chinese_ci",
    "sjis_japanese_ci",
]
STRINGS = ["", " ", "a", "A", "a ", "ab", "abcd", "abcd ", "abcde", "ä", "ae", "ß", "ss", "1", "😀"]
STRINGS += ["a\0", "a\0\0\0", "ääää", "a" + " " * 20, "'", "a'b", '"', "\\", "a\\", "\n", "%", "?"]
STRINGS += ["表", "十a"]  # In Shift JIS, their second byte is a backslash.
OTHER_TYPES = {
    "DECIMAL(4,1)": [1, 1.5, "2.0", 1000],
    "DOUBLE": [1, 0.5, "1e2"],
    "DATE": ["2020-01-01", 20200101, "2020-13-01"],
    "DATETIME(3)": ["2020-01-01 10:00:00.5", "2020-01-01", 20200101100000, "x"],
    "TIMESTAMP": ["2020-01-01 10:00:00", "2020-01-01 11:00:00", "1960-01-01"],
    "YEAR": [2001, 1, 1900],
    "BIT(9)": [1, 300, 600],
    "ENUM('a','b')": ["a", "b", 1, "c"],
}
PAYLOAD = (
    "note TEXT, amount DECIMAL(8,2) DEFAULT 1.5, doc JSON, hidden INT INVISIBLE DEFAULT 7, "
    "filled INT(4) ZEROFILL DEFAULT 4, ratio FLOAT DEFAULT 1.1, flags SET('x', 'é') DEFAULT 'é', "
    "seen TIMESTAMP(3) DEFAULT '2020-01-01', spot POINT DEFAULT (POINT(1, 2)), "
    "tripled DECIMAL(9,2) AS (amount * 3) STORED, doubled DECIMAL(9,2) AS (amount * 2) VIRTUAL"
)
ROW_FORMATS = ["DYNAMIC"] * 3 + ["COMPACT", "REDUNDANT", "COMPRESSED"]


class Column(NamedTuple):
    name: str
    type: str
    values: list


class Table(NamedTuple):
    name: str
    keys: list
    rows: list  # Values of the key columns, most of which are in the table.
    number: Column
    text: Column
    readable: list
    setup: list


def random_column(random, name):
    kind = random.choices(["integer", "text", "bytes", "other"], [5, 4, 2, 1])[0]
    if kind == "integer":
        type_name, bits = random.choice(list(INTEGER_BITS.items()))
        unsigned = random.random() < 0.4
        low, high = (0, 2**bits - 1) if unsigned else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        numbers = [n for n in (low - 1, low, -1, 0, 1, 2, high, high + 1) if -(2**63) <= n < 2**64]
        values = [Unsigned(n) if n >= 2**63 or (unsigned and n > 1) else n for n in numbers]
        return Column(name, type_name + " UNSIGNED" * unsigned, values)
    if kind == "text":
        type_name = f"{random.choice(['CHAR', 'VARCHAR'])}(4) COLLATE {random.choice(COLLATIONS)}"
        return Column(name, type_name, STRINGS)
    if kind == "bytes":
        values = [*STRINGS, Binary(b"\xff\xfe"), Binary(b"\xff\xfe\0\0")]
        return Column(name, random.choice(["BINARY(4)", "VARBINARY(4)"]), values)
    return Column(name, *random.choice(list(OTHER_TYPES.items())))


def odd_table(random):
    """Keys of any type, and columns of every kind."""
    columns = [random_column(random, f"k{index}") for index in range(3)]
    keys = [
        random.sample(columns, random.choice([1, 1, 2, 3])) for _ in range(random.randint(1, 3))
    ]

    def key_part(column):
        prefix = "(2)" if "(4)" in column.type and random.random() < 0.1 else ""
        return column.name + prefix + " DESC" * (random.random() < 0.1)

    kinds = [f"UNIQUE KEY u{index}" for index in range(len(keys))]
    kinds[-1] = random.choice(["PRIMARY KEY", "PRIMARY KEY", kinds[-1]])
    kinds[0] = random.choice([kinds[0]] * 9 + ["KEY u0"])
    definitions = [f"{column.name} {column.type}" for column in columns]
    definitions += [PAYLOAD + random.choice(["", " INVISIBLE"])]
    definitions += [f"{kind} ({', '.join(map(key_part, key))})" for kind, key in zip(kinds, keys)]
    storage = random.choice([f"ROW_FORMAT {name}" for name in ROW_FORMATS] * 3 + ["ENGINE MyISAM"])
    rows = [{column.name: random.choice(column.values) for column in columns} for _ in range(20)]
    # The long notes are stored off the page.
    values = ", ".join(
        f"({', '.join(map(literal, row.values()))}, "
        f"REPEAT('row {index:02} é', {random.choice([1] * 19 + [2000])}), '[{index}]')"
        for index, row in enumerate(rows)
    )
    setup = [
        f"CREATE TABLE t ({', '.join(definitions)}) {storage}",
        f"INSERT IGNORE INTO t (k0, k1, k2, note, doc) VALUES {values}",
    ]
    number = Column("amount", "DECIMAL", [0, 1, 2.5, -3, 10**7, None])
    readable = ["k0", "k1", "k2", "note", "amount", "doc", "hidden", "doubled", "tripled"]
    readable += ["filled", "ratio", "flags", "seen", "spot"]
    return Table("t", keys, rows, number, Column("note", "TEXT", STRINGS), readable, setup)


def numbered_table(random, name, ids, setup):
    ids = [*ids[:2], *ids[-2:], *random.choices(ids, k=12)]
    near = [number + offset for number in ids for offset in (-1, 1)]
    key = Column("id", "INT", [*near, 0, 2**31 - 1, 2**31, -(2**31)])
    number = Column("k", "INT", [0, 1, 5, 77, -4, 2**31 - 1, None])
    rows = [{"id": each} for each in ids]
    return Table(name, [[key]], rows, number, Column("c", "CHAR", STRINGS), ["id", "k", "c"], setup)


# Stock merges fuller pages than speed/merge-slack does, which would show in estimates and in locks.
SAME_PAGES = "COMMENT 'MERGE_THRESHOLD=1'"


def plain_table(random):
    """Like sysbench's, over one page or several."""
    count, stride = random.choice([(5, 1), (40, 3), (300, 1), (300, 2)])
    key = random.choice(["INT"] * 4 + ["BIGINT", "INT UNSIGNED", "SMALLINT", "BIGINT UNSIGNED"])
    first = 1 if "UNSIGNED" in key else random.choice([1, 1, -3 * stride])
    key += " AUTO_INCREMENT" * (first == 1 and random.random() < 0.6)
    null = random.choice(["NOT NULL", "NOT NULL", "NULL"])
    text = random.choice(["CHAR(120)", "CHAR(120)", "VARCHAR(120)"])
    collation = random.choice(COLLATIONS[:1] * 6 + COLLATIONS[:7])
    index = random.choice([", KEY u0 (k)"] * 3 + ["", ", KEY u0 (k, id)", ", KEY u0 (c)"])
    storage = random.choice(
        [f"ROW_FORMAT {name}" for name in ROW_FORMATS] * 3 + ["PARTITION BY KEY () PARTITIONS 2"]
    )
    setup = [
        f"CREATE TABLE s (id {key} PRIMARY KEY, k INT {null} DEFAULT 0, c {text} {null} "
        f"DEFAULT '', pad CHAR(60) NOT NULL DEFAULT 'p'{index}) COLLATE {collation} "
        f"{SAME_PAGES} {storage}",
        f"INSERT IGNORE INTO s (id, k, c) WITH RECURSIVE n (i) AS (SELECT 0 UNION SELECT i + 1 "
        f"FROM n WHERE i < {count - 1}) SELECT {first} + {stride} * i, NULLIF(i * 37 % 23, 5), "
        "CONCAT(ELT(1 + i % 6, 'a', 'A', 'b ', 'ä', 'b', NULL), "
        "LEFT(SHA2(i, 256), i % 4 * 9)) FROM n",
    ]
    table = numbered_table(random, "s", range(first, first + count * stride, stride), setup)
    return table._replace(readable=[*table.readable, "pad"])


def deep_table(random):
    return numbered_table(random, "fixed.deep", range(2, 2 * DEEP_ROWS + 1, 2), [])
