"""Seeded schemas, lookups, and changes to the world between lookups."""

from typing import NamedTuple

from wire import Binary, Unsigned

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
]
STRINGS = ["", " ", "a", "A", "a ", "ab", "abcd", "abcd ", "abcde", "ä", "ae", "ß", "ss", "1", "😀"]
STRINGS += ["a\0", "a\0\0\0", "ääää", "a" + " " * 20]
OTHER_TYPES = {
    "DECIMAL(4,1)": [1, 1.5, "2.0", 1000],
    "DOUBLE": [1, 0.5, "1e2"],
    "DATE": ["2020-01-01", 20200101, "2020-13-01"],
    "YEAR": [2001, 1, 1900],
    "BIT(9)": [1, 300, 600],
    "ENUM('a','b')": ["a", "b", 1, "c"],
}
ODD_VALUES = [None, 0, 1, -1, Unsigned(1), Unsigned(2**64 - 1), 1.0, 1.5, "1", "1x", "a", "-1"]
ODD_VALUES += [Binary(b"a"), Binary(b"\xff\xfe")]
PAYLOAD = (
    "note TEXT, amount DECIMAL(8,2) DEFAULT 1.5, doc JSON, hidden INT INVISIBLE DEFAULT 7, "
    "doubled DECIMAL(9,2) AS (amount * 2) VIRTUAL, tripled DECIMAL(9,2) AS (amount * 3) STORED"
)
HINTS = [f"/*+ {hint} */" for hint in ["NO_INDEX(t u0)", "INDEX(t u1)", "JOIN_ORDER(t, absent)"]]
PAYLOAD_NAMES = ["note", "amount", "doc", "hidden", "doubled", "tripled"]

SESSION_CHANGES = [
    *(f"SET character_set_results = {name}" for name in ["latin1", "NULL", "utf8mb4", "utf16"]),
    *(f"SET NAMES {name}" for name in ["latin1", "utf8mb4", "utf8mb4 COLLATE utf8mb4_bin"]),
    *(
        f"SET SESSION TRANSACTION ISOLATION LEVEL {level}"
        for level in ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]
    ),
    *["BEGIN", "BEGIN", "COMMIT", "ROLLBACK", "SET autocommit = 0", "SET autocommit = 1"],
    "SET sql_mode = 'PAD_CHAR_TO_FULL_LENGTH'",
    "SET sql_mode = DEFAULT",
    "SET optimizer_switch = 'use_invisible_indexes=on'",
    "UPDATE t SET amount = amount + 1",
    "DELETE FROM t ORDER BY note LIMIT 1",
    "ALTER TABLE t MODIFY note MEDIUMTEXT CHARACTER SET latin1",
    "ALTER TABLE t ADD COLUMN extra INT DEFAULT 3 FIRST",
    "ALTER TABLE t DROP COLUMN extra",
    "ALTER TABLE t ALTER INDEX u0 INVISIBLE",
    "ALTER TABLE t ALTER INDEX u0 VISIBLE",
    "ALTER TABLE t ADD UNIQUE KEY later (k0)",
    "ALTER TABLE t DROP KEY later",
    "FLUSH TABLES",
]
# States that rule the shortcut out, each with the statement that ends it.
DETOURS = [
    ("SET sql_select_limit = 0", "SET sql_select_limit = DEFAULT"),
    ("SET max_join_size = 1", "SET max_join_size = DEFAULT, sql_big_selects = 1"),
    ("SET sql_buffer_result = 1", "SET sql_buffer_result = 0"),
    ("SET optimizer_trace = 'enabled=on'", "SET optimizer_trace = 'enabled=off'"),
    ("SET profiling = 1", "SET profiling = 0"),
    ("SET optimizer_switch = 'subquery_to_derived=on'", "SET optimizer_switch = DEFAULT"),
    ("SET optimizer_switch = 'hypergraph_optimizer=on'", "SET optimizer_switch = DEFAULT"),
    ("LOCK TABLES t READ", "UNLOCK TABLES"),
    ("CREATE TEMPORARY TABLE t SELECT * FROM t LIMIT 2", "DROP TEMPORARY TABLE t"),
]


class Column(NamedTuple):
    name: str
    type: str
    values: list


class Table(NamedTuple):
    columns: list
    keys: list
    rows: list
    setup: list


class Lookup(NamedTuple):
    template: str
    columns: list


def literal(value):
    if value is None:
        return "NULL"
    if isinstance(value, Unsigned):
        return str(value.value)
    if isinstance(value, Binary):
        return f"X'{value.value.hex()}'"
    return f"'{value}'" if isinstance(value, str) else repr(value)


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


def random_table(random):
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
    definitions = [f"{column.name} {column.type}" for column in columns] + [PAYLOAD]
    definitions += [f"{kind} ({', '.join(map(key_part, key))})" for kind, key in zip(kinds, keys)]
    engine = random.choice(["InnoDB"] * 15 + ["MyISAM"])
    rows = [{column.name: random.choice(column.values) for column in columns} for _ in range(20)]
    setup = [f"CREATE TABLE t ({', '.join(definitions)}) ENGINE {engine} STATS_AUTO_RECALC 0"]
    setup += [
        f"INSERT IGNORE INTO t (k0, k1, k2, note, doc) VALUES "
        f"({', '.join(map(literal, row.values()))}, 'row {index:02} é', '[{index}]')"
        for index, row in enumerate(rows)
    ]
    return Table(columns, keys, rows, [*setup, "CREATE VIEW v AS SELECT * FROM t"])


def random_lookup(random, table):
    def mostly(usual, *others):
        return usual if random.random() < 0.92 else random.choice(others)

    key = random.choice(table.keys)
    key = mostly(key, key[:1], [*key, random.choice(table.columns)])
    key = random.sample(key, len(key))
    names = [column.name for column in table.columns] + PAYLOAD_NAMES
    selected = random.choice(
        ["*", ", ".join(column.name for column in key), ", ".join(random.choices(names, k=3))]
    )
    selected = mostly(selected, "note AS `größe`", "amount + 1", "COUNT(*)", "DISTINCT note")
    forms = ["{} = ?", "? = {}", "`{}`=?"]
    terms = [mostly(random.choice(forms), "{} <=> ?", "{} >= ?").format(c.name) for c in key]
    modifier = mostly("", "SQL_CALC_FOUND_ROWS", "HIGH_PRIORITY", *HINTS)
    source = mostly("t", "t AS alias", "v", "t IGNORE INDEX (u0)", "t FORCE INDEX (u0)")
    tail = random.choice(["", "", "", "LIMIT 1", "FOR UPDATE", "FOR SHARE SKIP LOCKED"])
    tail = mostly(tail, "LIMIT 0", "LIMIT 1, 1", "ORDER BY note", "HAVING 0", "INTO @a, @b, @c")
    where = mostly(" AND ", " OR ").join(terms)
    return Lookup(f"SELECT {modifier} {selected} FROM {source} WHERE {where} {tail}", key)


def random_values(random, table, lookup):
    row = random.choice(table.rows)
    return [
        random.choices(
            [row[column.name], random.choice(column.values), random.choice(ODD_VALUES)], [8, 3, 1]
        )[0]
        for column in lookup.columns
    ]


def as_text(lookup, values):
    return lookup.template.replace("?", "{}").format(*map(literal, values))
